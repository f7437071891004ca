"""The progress curve beside the source lines, as SVG or PNG."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progfix.core.errors import InputError
from progfix.core.results import Progress, ProgressPoint, Stage
from progfix.report.listing import one_line
from progfix.worker.layout import split_lines

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

SUFFIXES = (".svg", ".png")
ROWS, COLUMNS = 60, 64  # of source text in a panel
ROW_INCHES, COLUMN_INCHES, CURVE_INCHES, MARGIN_INCHES = 0.24, 0.078, 2.6, 1.0
FONT_POINTS, DOTS_PER_INCH = 9, 130
BLUE, RED, GREEN, YELLOW = "#2b6cb0", "#c53030", "#2f855a", "#fefcbf"


def check(path: Path) -> None:
    """Refuse a bad name before any work is done."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"--plot: {path} must end in .svg or .png")
    if not path.parent.is_dir():
        raise InputError(f"--plot: the folder {path.parent} does not exist; create it first")


def save(
    path: str | Path,
    sources: Mapping[str, str],
    before: Progress,
    after: Progress | None = None,
    patched: Mapping[str, str] | None = None,
    stages: Sequence[Stage] = (),
) -> None:
    """Draw one panel, and one more for each edit of a repair. `patched` holds the changed files' texts."""
    check(Path(path))
    import matplotlib
    from matplotlib.figure import Figure

    new = {**sources, **(patched or {})}
    panels = [("Progress" if after is None else "Before the patch", BLUE, _rows(before, sources, new))]
    for number, stage in enumerate(stages, 1):
        rows = _rows(stage.progress, {**sources, **stage.sources}, sources)
        panels.append((f"After edit {number}", BLUE, rows))
    if after is not None:
        panels.append(("After the patch", GREEN, _rows(after, new, sources)))
    widths = [
        max((len(row[0]) for row in rows), default=0) * COLUMN_INCHES + CURVE_INCHES for _, _, rows in panels
    ]
    height = max(len(rows) for _, _, rows in panels) * ROW_INCHES + MARGIN_INCHES
    # Source text is not mathematics, and the same input should give the same file.
    settings: Any = {
        "text.parse_math": False,
        "text.usetex": False,
        "font.size": FONT_POINTS,
        "svg.hashsalt": "progfix",
    }
    with (
        matplotlib.rc_context(settings),
        warnings.catch_warnings(action="ignore"),
    ):  # of glyphs that the font lacks
        figure = Figure(figsize=(sum(widths), height), layout="constrained", facecolor="white")
        parts = figure.subfigures(1, len(panels), width_ratios=widths, squeeze=False)[0]
        for part, panel in zip(parts, panels, strict=True):
            _draw(part, *panel)
        try:
            figure.savefig(path, dpi=DOTS_PER_INCH, metadata={"Date": None, "Creator": "progfix"})
        except OSError as error:
            raise InputError(f"--plot: {path} could not be written: {error.strerror}") from None


Row = tuple[str, ProgressPoint, bool]  # the label, the point, and whether the patch changes the line


def _rows(progress: Progress, texts: Mapping[str, str], others: Mapping[str, str]) -> list[Row]:
    points = [point for point in progress.points if point.file in texts]
    lines = {file: split_lines(texts[file]) for file in {point.file for point in points}}
    unchanged = {file: set(split_lines(others.get(file, texts[file]))) for file in lines}
    changed = [lines[point.file][point.line - 1] not in unchanged[point.file] for point in points]
    dips = [point.dip for point in points]
    centre = changed.index(True) if any(changed) else dips.index(True) if any(dips) else 0
    start = max(min(centre - ROWS // 2, len(points) - ROWS), 0)
    shown = list(zip(points, changed, strict=True))[start : start + ROWS]
    several = len({point.file for point, _ in shown}) > 1
    places = [f"{Path(point.file).name}:{point.line}" if several else str(point.line) for point, _ in shown]
    rows = []
    for place, (point, is_changed) in zip(places, shown, strict=True):
        source = one_line(lines[point.file][point.line - 1].rstrip())
        source = source if len(source) <= COLUMNS else source[: COLUMNS - 1] + "…"
        rows.append((f"{one_line(place):>{max(map(len, places))}}  {source}", point, is_changed))
    return rows


def _draw(figure: SubFigure, title: str, colour: str, rows: list[Row]) -> None:
    axes = figure.subplots()
    axes.set_title(title, loc="left", fontweight="bold")
    axes.set(xlim=(-0.04, 1.04), ylim=(max(len(rows), 1) - 0.5, -0.5), xticks=[0, 0.5, 1], xlabel="progress")
    width = max((len(label) for label, _, _ in rows), default=0)
    axes.set_yticks(range(len(rows)), [label.ljust(width) for label, _, _ in rows], fontfamily="monospace")
    for label in axes.get_yticklabels():
        label.set_horizontalalignment("left")
    axes.tick_params(axis="y", length=0, pad=width * COLUMN_INCHES * 72 + 6)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.grid(color="#e8e8e8", linewidth=0.6)
    axes.plot([point.value for _, point, _ in rows], range(len(rows)), "o-", color=colour, markersize=4)
    for row, (label, (_, point, changed)) in enumerate(zip(axes.get_yticklabels(), rows, strict=True)):
        if changed:
            label.set_bbox({"facecolor": YELLOW, "edgecolor": "none", "pad": 1.5})
        if point.dip:
            label.set_color(RED)
            axes.plot(point.value, row, "o", color=RED, markersize=7)
            side = -1 if point.value > 0.25 else 1
            place = {
                "xytext": (8 * side, 0),
                "textcoords": "offset points",
                "ha": "right" if side < 0 else "left",
            }
            axes.annotate("dip", (point.value, row), color=RED, va="center", **place)  # type: ignore[arg-type]
