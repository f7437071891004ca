"""Results as JSON objects. docs/usage.md describes the fields."""

from dataclasses import asdict, is_dataclass, replace
from typing import Any

from progfix.core.results import LocateResult, Patch, Progress, RepairResult

SCHEMA_VERSION = 1
RANKED_LINES = 200
OF_BOTH = "status cases failing first_failure ranking progress notes".split()
OF_LOCATE = "partings explanation".split()
OF_REPAIR = (
    "patch confidence evidence question alternatives partial stopped set_aside causes values still_failing"
).split()
OF_PATCH = "changes progress undoes doubts".split()

Json = dict[str, Any]


def error_record(message: str) -> Json:
    return {"schema_version": SCHEMA_VERSION, "status": "error", "error": message}


def locate_record(result: LocateResult) -> Json:
    return _record(result, OF_LOCATE)


def repair_record(result: RepairResult) -> Json:
    record = _record(replace(result, ranking=result.ranking[:RANKED_LINES]), OF_REPAIR)
    return record | {"measure": result.progress.measure, "candidates": asdict(result.effort)}


def _record(result: LocateResult | RepairResult, own: list[str]) -> Json:
    fields = {name: _plain(getattr(result, name)) for name in OF_BOTH + own}
    return {"schema_version": SCHEMA_VERSION, **fields, "seconds": round(result.seconds, 3)}


def _plain(value: Any) -> Any:
    match value:
        case Patch():
            return {
                "diff": value.diff.decode(errors="surrogateescape"),
                **{name: _plain(getattr(value, name)) for name in OF_PATCH},
                "monotone": value.progress.monotone,
                "stages": [_plain(each.progress) for each in value.stages],
            }
        case Progress():
            return _plain(value.points)
        case tuple() | list():
            return [_plain(each) for each in value]
    return asdict(value) if is_dataclass(type(value)) else value
