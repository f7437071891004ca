"""The source with each line's suspicion, progress and reason, for a terminal."""

from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from progfix.core.results import LocateResult, ProgressPoint, RankedLine
from progfix.report.text import one_line
from progfix.worker.layout import split_lines

WHOLE_FILE = 60  # lines; of a longer program, only the surroundings of the top lines are shown
TOP_LINES, CONTEXT = 8, 2
REASONS, WORTH_A_REASON = 5, 0.05  # the top lines that get one, if they score at least this
BAR_CELLS, BAR_PARTS = 6, " ▏▎▍▌▋▊▉█"
SOURCE_CELLS = 100
HEADING = "rank  score  progress  line"


def listing(result: LocateResult, width: int, plain: bool = False) -> Iterator[Text]:
    """The lines to print, best file first. With `plain`, the bars are ASCII."""
    ranking = result.ranking[:WHOLE_FILE]
    ranked = {(each.file, each.line): each for each in ranking}
    points = {(point.file, point.line): point for point in result.progress.points}
    for file, lines in _shown(result.ranking, result.sources).items():
        yield Text(f"{HEADING}  {one_line(file)}", "bold")
        column = max(map(cell_len, lines.values()), default=0)
        for number, source in lines.items():
            if number - 1 not in lines and number != min(lines):
                yield Text(f"{'...':>{len(HEADING)}}", "dim")
            marks, style, reason = _suspicion(ranked.get((file, number)), ranking)
            bar = _bar(points.get((file, number)), plain)
            row = Text.assemble((f"{marks:13}", style), bar, (f"{number:6}  ", "dim"), (source, style))
            fits = len(HEADING) + column + cell_len(reason) + 7 <= width
            if reason and fits:
                row.append(f"{' ' * (column - cell_len(source))}  <- {reason}", "cyan")
            row.rstrip()
            yield row
            if reason and not fits:
                indent = len(HEADING) + 2 + len(source) - len(source.lstrip())
                yield Text(f"{' ' * indent}^ {reason}", "cyan")
    if result.partings:
        yield Text("The first values that part from the green run:", "bold")
    for each in result.partings:
        yield Text(one_line(f"  {each.file}:{each.line}  {each.name}: was {each.old}, is {each.new}"))
    if result.explanation:
        yield Text(f"It {one_line(result.explanation)}.", "bold")


def _suspicion(line: RankedLine | None, ranking: Sequence[RankedLine]) -> tuple[str, str, str]:
    """Its rank and score, its style, and any reason worth giving. Lines with equal scores share a rank."""
    if line is None:
        return "", "dim", ""
    rank = 1 + sum(each.score > line.score for each in ranking)
    style = "bold red" if rank == 1 else "yellow" if line.score >= 0.25 else ""
    reason = one_line(line.reason) if rank <= REASONS and line.score >= WORTH_A_REASON else ""
    return f"{rank:4}  {line.score:5.2f}" if line.score else "", style, reason


def _cut(source: str) -> str:
    return set_cell_size(source, SOURCE_CELLS - 3) + "..." if cell_len(source) > SOURCE_CELLS else source


def _shown(ranking: Sequence[RankedLine], sources: Mapping[str, str]) -> dict[str, dict[int, str]]:
    texts = {file: split_lines(sources[file]) for file in dict.fromkeys(each.file for each in ranking)}
    whole = sum(map(len, texts.values())) <= WHOLE_FILE
    shown = {}
    for file, lines in texts.items():
        tops = [each.line for each in ranking[:TOP_LINES] if each.file == file]
        if whole or tops:
            shown[file] = {
                number: _cut(one_line(line.rstrip()))
                for number, line in enumerate(lines, 1)
                if whole or any(abs(number - top) <= CONTEXT for top in tops)
            }
    return shown


def _bar(point: ProgressPoint | None, plain: bool) -> Text:
    if point is None:
        return Text(" " * (BAR_CELLS + 2))
    full, part = divmod(round(point.value * BAR_CELLS * 8), 8)
    bar = "#" * round(point.value * BAR_CELLS) if plain else BAR_PARTS[-1] * full + BAR_PARTS[part].strip()
    mark = ("v" if plain else "▼") if point.dip else " "
    return Text(f"{bar or '.':{BAR_CELLS}} {mark}", "red" if point.dip else "green")
