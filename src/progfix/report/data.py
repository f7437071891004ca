"""Results as JSON objects. docs/usage.md describes the fields."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from progfix.core.results import Patch, Progress, RepairResult

SCHEMA_VERSION = 1
RANKED_LINES = 200


def error_record(message: str) -> dict[str, Any]:
    return {"schema_version": SCHEMA_VERSION, "status": "error", "error": message}


def repair_record(result: RepairResult) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "status": result.status,
        "cases": result.cases,
        "failing": result.failing,
        "first_failure": result.first_failure and asdict(result.first_failure),
        "patch": result.patch and patch_record(result.patch),
        "confidence": result.confidence,
        "evidence": list(result.evidence),
        "question": result.question and asdict(result.question),
        "alternatives": [patch_record(each) for each in result.alternatives],
        "partial": result.partial and patch_record(result.partial),
        "stopped": result.stopped,
        "ranking": [asdict(each) for each in result.ranking[:RANKED_LINES]],
        "progress": progress_record(result.progress),
        "measure": result.progress.measure,
        "set_aside": list(result.set_aside),
        "causes": [asdict(each) for each in result.causes],
        "values": [asdict(each) for each in result.values],
        "still_failing": list(result.still_failing),
        "candidates": asdict(result.effort),
        "seconds": round(result.seconds, 3),
        "notes": list(result.notes),
    }


def patch_record(patch: Patch) -> dict[str, Any]:
    return {
        "diff": patch.diff.decode(errors="surrogateescape"),
        "changes": [asdict(each) for each in patch.changes],
        "monotone": patch.progress.monotone,
        "progress": progress_record(patch.progress),
        "stages": [progress_record(each.progress) for each in patch.stages],
        "undoes": patch.undoes,
        "doubts": list(patch.doubts),
    }


def progress_record(progress: Progress) -> list[dict[str, Any]]:
    return [asdict(point) for point in progress.points]
