"""Results as JSON objects. docs/usage.md describes the fields."""

from collections.abc import Callable, Collection
from dataclasses import asdict, is_dataclass, replace
from typing import Any

from progfix.core.results import LocateResult, Patch, Progress, RepairResult

SCHEMA_VERSION = 1
RANKED_LINES = 200
OF_PATCH = "changes progress undoes doubts".split()

Json = dict[str, Any]


def error_record(message: str) -> Json:
    return {"schema_version": SCHEMA_VERSION, "status": "error", "error": message}


def repair_record(result: RepairResult) -> Json:
    record = result_record(replace(result, ranking=result.ranking[:RANKED_LINES]))
    record["candidates"] = record.pop("effort")
    return record | {"measure": result.progress.measure}


def result_record(result: LocateResult | RepairResult) -> Json:
    head = {"schema_version": SCHEMA_VERSION, "status": result.status}
    fields = {name: _plain(value) for name, value in vars(result).items() if name != "sources"}
    return head | fields | {"seconds": round(result.seconds, 3)}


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


def rewritten(value: Any, change: Callable[[str], str], keys: Collection[str] = (), key: str = "") -> Any:
    """A record with a change made to its texts at any depth: to all, or to those under these keys."""
    if isinstance(value, dict):
        return {name: rewritten(each, change, keys, name) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [rewritten(each, change, keys, key) for each in value]
    return change(value) if isinstance(value, str) and (key in keys or not keys) else value
