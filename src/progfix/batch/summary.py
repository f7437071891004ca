"""What a batch's rows come to: the class by mistake, and how well the faults were ranked."""

from __future__ import annotations

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field

from progfix.batch.rows import Row

TOPS = (1, 3, 5, 10)


@dataclass
class Summary:
    mistakes: dict[str, list[str]] = field(default_factory=dict)  # ids by kind, the commonest first
    ranks: list[int | None] = field(default_factory=list)  # of each failing bug whose fault is known
    exams: list[float] = field(default_factory=list)

    @property
    def localisation(self) -> dict[str, float]:
        if not self.ranks:
            return {}
        tops = {f"top_{top}": sum(rank is not None and rank <= top for rank in self.ranks) for top in TOPS}
        return {"bugs": len(self.ranks), **tops} | (
            {"exam": round(statistics.fmean(self.exams), 4)} if self.exams else {}
        )


def summarise(rows: Iterable[Row]) -> Summary:
    summary = Summary()
    for row in rows:
        for kind in row.get("groups", []):
            summary.mistakes.setdefault(kind, []).append(row["id"])
        if row.get("fault_lines") and row.get("failing"):
            summary.ranks.append(row["fault_rank"])
            summary.exams += [row["exam"]] if row.get("exam") is not None else []
    ordered = sorted(summary.mistakes.items(), key=lambda each: (-len(each[1]), each[0]))
    summary.mistakes = {kind: sorted(ids) for kind, ids in ordered}
    return summary


def groups(row: Row) -> list[str]:
    """A row's kinds of mistake. Without a patch, programs are grouped by the first test that they fail."""
    if row["status"] == "not_repaired" and row.get("first_failure"):
        return [f"Not repaired; first fails {row['first_failure']['case']}"]
    return list(dict.fromkeys(each["kind"] for each in row.get("mistakes", [])))
