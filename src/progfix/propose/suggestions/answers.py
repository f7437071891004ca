"""From the text of an answer to new texts of the program's files."""

import ast
import os
import textwrap
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

from progfix.core.files import SourceFile
from progfix.program.mending import readings
from progfix.program.mending.tokens import newline_of
from progfix.propose.suggestions import diffs
from progfix.propose.suggestions.definitions import defined, everywhere, merged
from progfix_mutators.code import syntax, trees
from progfix_mutators.code.syntax import tree_of

BLOCKS = 8  # the most fenced blocks of one answer that are read; the last are likeliest to be its conclusion
LEAST_SHARED = 0.3  # of a text's lines, for it to be a file's new text when the two define nothing alike


@dataclass
class Answer:
    versions: list[dict[str, str]] = field(default_factory=list)  # each maps files to their new texts
    problems: list[str] = field(default_factory=list)  # why some or all of it is of no use


def understand(text: str, files: Mapping[str, SourceFile]) -> Answer:
    answer = Answer()
    blocks = [each.content for each in MarkdownIt().parse(text) if each.type == "fence"][-BLOCKS:]
    # Bare code or a bare diff can have fences of its own, in a docstring.
    bare = not blocks or tree_of(text) is not None or text.startswith(diffs.OPENINGS)
    together: dict[str, str] = {}
    for block in [text] if bare else blocks:
        found = _diffed(block, files, answer) if diffs.is_diff(block) else _written(block, files, bare)
        for version in found:
            answer.versions.append(version)
            together |= version
    if len(together) > max(map(len, answer.versions), default=0):  # a block for each file
        answer.versions.append(together)
    answer.versions.reverse()
    if not answer.versions and not answer.problems:
        answer.problems.append("it holds neither a diff nor new code for a file that may be edited")
    return answer


def _compiling(text: str) -> str | None:
    """A suggestion may have a syntax slip of its own."""
    if tree_of(text):
        return text
    return next((each.text for each in readings(text) if not each.guessed), None)


def _diffed(block: str, files: Mapping[str, SourceFile], answer: Answer) -> Iterator[dict[str, str]]:
    version = {}
    for header, hunks in diffs.read(block).items():
        file = _named(header, files, hunks)
        if file is None:
            path = (header.old if header.new == diffs.NO_FILE else header.new) or "a file"
            answer.problems.append(f"its change to {path} was left out, as only existing source is edited")
            continue
        # The two differ if progfix has mended the file's syntax.
        bases = (file.text, file.raw.decode(file.encoding))
        applied = next(filter(None, (diffs.applied(base, hunks) for base in bases)), None)
        if applied is None:
            answer.problems.append(f"its diff does not fit {file.name}")
        elif (text := _compiling(applied)) is None:
            answer.problems.append(f"{file.name} does not parse after its diff")
        else:
            version[file.name] = text
    if version:
        yield version


def _named(
    header: diffs.Header, files: Mapping[str, SourceFile], hunks: list[diffs.Hunk]
) -> SourceFile | None:
    """A diff may have been made from another folder or of a copy, but is never moved to a different file."""
    if diffs.NO_FILE in header:
        return None
    # A hunk with no old line would fit anywhere.
    anchored = all(any(sign != "+" and line.strip() for sign, line in each.lines) for each in hunks)
    fitting = [file for file in files.values() if anchored and diffs.applied(file.text, hunks)]
    some = next(iter(files.values()))
    root = Path(str(some.path).removesuffix(str(Path(some.name))))
    meant = [name for path in header if (name := _meant(path, root, files, fitting))]
    if meant:
        return next((files[name] for name in meant if name in files), None)
    is_test = any(part.startswith(("test", "conftest")) for part in header.new.split("/")[-2:])
    return fitting[0] if fitting and not is_test else None


def _meant(path: str, root: Path, files: Collection[str], fitting: list[SourceFile]) -> str:
    """The file of the project, editable or not, that the longest end of a path names."""
    parts = path.split("/")
    for tail in filter(None, ("/".join(parts[start:]).lstrip("/") for start in range(len(parts)))):
        if tail in files or os.path.lexists(root / tail):
            return tail
        deeper = [*(file.name for file in fitting), *(files if "/" in tail else ())]
        if name := next((name for name in deeper if name.endswith(f"/{tail}")), ""):
            return name
    return ""


def _written(block: str, files: Mapping[str, SourceFile], bare: bool) -> Iterator[dict[str, str]]:
    """Code is a file's whole new text, or new versions of some of its definitions."""
    block = textwrap.dedent(block.replace("\r\n", "\n"))
    likeness = {name: _shared_lines(block, file.text) for name, file in files.items()}
    code = _compiling(block) if tree_of(block) or max(likeness.values()) > 0 else None
    if code is None or not (new := syntax.parse(code)).body:
        return
    names, alike = everywhere(new).keys(), Counter[str]()
    for name, file in files.items():
        # The test on the text spares a large project the parsing of every file.
        if any(each in file.text for each in names) and (tree := tree_of(file.text)):
            alike[name] = len(names & everywhere(tree))
    name = max(files, key=lambda each: (alike[each], likeness[each]))
    old, texts = files[name].text, []
    is_script = not bare or any(map(trees.callee, ast.walk(new)))  # a lone word is valid Python too
    if alike[name]:
        texts.append(merged(old, code))
        # Less than this would delete definitions that the answer merely left out.
        if defined(syntax.parse(old).body).keys() <= defined(new.body).keys():
            texts.append(code)
    elif likeness[name] >= LEAST_SHARED or (len(files) == 1 and is_script):
        texts.append(code)
    for text in filter(tree_of, dict.fromkeys(texts)):
        yield {name: text.replace("\r\n", "\n").replace("\n", newline_of(old))}


def _shared_lines(new: str, old: str) -> float:
    lines = {each.strip() for each in new.splitlines()} - {""}
    return len(lines & {each.strip() for each in old.splitlines()}) / max(len(lines), 1)
