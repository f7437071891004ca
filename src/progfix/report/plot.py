"""The progress curve beside the source lines, as SVG or PNG."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progfix.core.errors import InputError
from progfix.core.results import Patch, Progress, ProgressPoint
from progfix.report.text import one_line, shortened
from progfix.worker.layout import split_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure, SubFigure

SUFFIXES = (".svg", ".png")
ROWS, COLUMNS = 60, 64  # of source text in a panel
ROW_INCHES, COLUMN_INCHES, CURVE_INCHES, MARGIN_INCHES = 0.24, 0.078, 2.6, 1.0
FONT_POINTS, DOTS_PER_INCH = 9, 130
BLUE, RED, GREEN, YELLOW = "#2b6cb0", "#c53030", "#2f855a", "#fefcbf"


def check(path: Path) -> None:
    """Refuse a bad name before any work is done."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"--plot: {path} must end in .svg or .png")


@contextlib.contextmanager
def drawing(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure of so many inches, which is saved when the block ends."""
    import matplotlib
    from matplotlib.figure import Figure

    # Source text is not mathematics, and the same input should give the same file.
    settings: Any = {"text.parse_math": False, "text.usetex": False, "svg.hashsalt": "progfix"}
    quiet = warnings.catch_warnings(action="ignore")  # of glyphs that the font lacks
    with matplotlib.rc_context(settings | {"font.size": FONT_POINTS}), quiet:
        figure = Figure(figsize=(width, height), layout="constrained", facecolor="white")
        yield figure
        figure.savefig(path, dpi=DOTS_PER_INCH, metadata={"Date": None, "Creator": "progfix"})


def save(path: Path, sources: Mapping[str, str], before: Progress, patch: Patch | None = None) -> None:
    """Draw one panel, and one more for each edit of a patch."""
    new = {**sources, **{file.name: text for file, text in patch._rewrites}} if patch else sources
    panels = [("Before the patch" if patch else "Progress", BLUE, _rows(before, sources, new))]
    if patch:
        for number, stage in enumerate(patch.stages, 1):
            rows = _rows(stage.progress, {**sources, **stage.sources}, sources)
            if rows:  # none while the program does not parse
                panels.append((f"After edit {number}", BLUE, rows))
        panels.append(("After the patch", GREEN, _rows(patch.progress, new, sources)))
    columns = [max((len(row[0]) for row in rows), default=0) for _, _, rows in panels]
    widths = [each * COLUMN_INCHES + CURVE_INCHES for each in columns]
    height = max(len(rows) for _, _, rows in panels) * ROW_INCHES + MARGIN_INCHES
    with drawing(path, sum(widths), height) as figure:
        parts = figure.subfigures(1, len(panels), width_ratios=widths, squeeze=False)[0]
        for part, panel in zip(parts, panels, strict=True):
            _draw(part, *panel)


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
        source = shortened(one_line(lines[point.file][point.line - 1].rstrip()), COLUMNS)
        rows.append((f"{one_line(place):>{max(map(len, places))}}  {source}", point, is_changed))
    return rows


def _draw(figure: SubFigure, title: str, colour: str, rows: list[Row]) -> None:
    axes = figure.subplots()
    axes.set_title(title, loc="left", fontweight="bold")
    axes.set(xlim=(-0.04, 1.04), ylim=(max(len(rows), 1) - 0.5, -0.5), xticks=[0, 0.5, 1], xlabel="progress")
    width = max((len(label) for label, _, _ in rows), default=0)
    axes.set_yticks(range(len(rows)), [label.ljust(width) for label, _, _ in rows], fontfamily="monospace")
    axes.tick_params(axis="y", length=0, pad=width * COLUMN_INCHES * 72 + 6)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.grid(color="#e8e8e8", linewidth=0.6)
    axes.plot([point.value for _, point, _ in rows], range(len(rows)), "o-", color=colour, markersize=4)
    for row, (label, (_, point, changed)) in enumerate(zip(axes.get_yticklabels(), rows, strict=True)):
        label.set_horizontalalignment("left")
        if changed:
            label.set_bbox({"facecolor": YELLOW, "edgecolor": "none", "pad": 1.5})
        if point.dip:
            label.set_color(RED)
            axes.plot(point.value, row, "o", color=RED, markersize=7)
            offset, side = ((-8, 0), "right") if point.value > 0.25 else ((8, 0), "left")
            style: Any = {"textcoords": "offset points", "color": RED, "ha": side, "va": "center"}
            axes.annotate("dip", (point.value, row), offset, **style)
