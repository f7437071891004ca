"""The findings as a comment for a pull request."""

import re

from progfix.core.results import RepairResult
from progfix.report import text

BLOCK_CHARACTERS = 20_000  # three blocks then fit in a comment on GitHub, which holds 65,536
FENCE = 3  # the fewest backticks that open a block


def comment(result: RepairResult) -> str:
    """Text from the project goes only into fenced blocks, where no markup, link or mention is live."""
    if result.patch:
        parts = [f"### progfix proposes a patch, with {result.confidence} confidence"]
    elif result.status == "already_passing":
        parts = ["### progfix found nothing to repair"]
    else:
        parts = ["### progfix has no patch to propose"]
        parts += ["This edit came nearest. Some cases still fail with it:"] if result.partial else []
    if patch := result.patch or result.partial:
        parts.append(_block(patch.diff.decode(errors="replace"), "diff"))
    return "\n\n".join([*parts, _block(text.summary(result))]) + "\n"


def of_error(message: str) -> str:
    return f"### progfix could not start\n\n{_block(message)}\n"


def fence(content: str, least: int = FENCE) -> str:
    """More backticks than the content has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def fenced(content: str, language: str) -> str:
    """The content ends with a newline, unless it is empty."""
    return f"{fence(content)}{language}\n{content}{fence(content)}"


def _block(content: str, language: str = "text") -> str:
    shown = whole = text.printable(content).removesuffix("\n")
    while len(block := fenced(f"{shown}\n", language)) > BLOCK_CHARACTERS:
        shown = shown[: min(len(shown) * 9 // 10, BLOCK_CHARACTERS)]
    more = len(whole) - len(shown)
    return f"{block}\n\n{more:,} more characters are left out." if more else block
