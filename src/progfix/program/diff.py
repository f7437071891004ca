"""Variants as patches: unified diffs that apply byte for byte, and their edits in words."""

import difflib
import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from progfix.core.files import SourceFile
from progfix.core.results import Change, Patch, Progress
from progfix.core.variant import Variant

CONTEXT_LINES = 3
QUOTED_CHARACTERS = 70
CONTEXT_BELOW = 8  # a shorter piece is quoted with the rest of its line


def patch(
    files: Mapping[str, SourceFile],
    variant: Variant,
    progress: Progress | None = None,
    doubts: tuple[str, ...] = (),
) -> Patch:
    rewrites = tuple((files[name], text) for name, text in variant.texts.items() if text != files[name].text)
    texts = {step.file: files[step.file].text for step in variant.steps}
    changes = []
    for index, step in enumerate(variant.steps):
        edit, text = step.edit, texts[step.file]
        old = text[edit.start : edit.end]
        at = edit.start + len(os.path.commonprefix([old, edit.text]))
        for earlier in (each.edit for each in variant.steps[:index][::-1] if each.file == step.file):
            past = at - earlier.start - len(earlier.text)  # lines are those of the user's file
            at = earlier.end + past if past >= 0 else min(at, earlier.start)
        line = files[step.file].text.count("\n", 0, at) + 1
        before = after = ""
        if "\n" not in old + edit.text and len(old) < CONTEXT_BELOW:
            before = text[text.rfind("\n", 0, edit.start) + 1 : edit.start]
            after = text[edit.end : edit.end + QUOTED_CHARACTERS].partition("\n")[0].partition("  #")[0]
        if len(before.strip() + edit.text + after) > QUOTED_CHARACTERS - CONTEXT_BELOW:
            before = after = ""
        done = action(before + old + after, before + edit.text + after)
        changes.append(Change(step.file, line, edit.family, f"{done} ({edit.why})"))
        texts[step.file] = edit.apply(text)
    return Patch(of_rewrites(rewrites), tuple(changes), progress or Progress(), doubts, rewrites)


def joined(texts: Iterable[tuple[SourceFile, str]], changes: Iterable[Change], later: Patch | None) -> Patch:
    """New texts that the suite was opened on, and a patch of those, as one patch of the user's own files."""
    later = later or Patch(b"", ())
    final = {file.name: (file, text) for file, text in (*texts, *later._rewrites)}.values()
    rewrites = tuple((replace(file, text=file.raw.decode(file.encoding)), text) for file, text in final)
    return replace(later, diff=of_rewrites(rewrites), changes=(*changes, *later.changes), _rewrites=rewrites)


def of_rewrites(rewrites: Sequence[tuple[SourceFile, str]], context: int = CONTEXT_LINES) -> bytes:
    """The diff that gives these files their new texts."""
    base = other_base([file for file, _ in rewrites])
    names = [file.path.relative_to(base).as_posix() if base else file.name for file, _ in rewrites]
    return b"".join(
        unified(name, file.raw, file.encode(text), context)
        for name, (file, text) in zip(names, rewrites, strict=True)
    )


def fits(files: Mapping[str, SourceFile], variant: Variant) -> bool:
    """Whether the files' encodings can hold the edits."""
    return all(files[step.file].can_hold(step.edit.text) for step in variant.steps)


def other_base(files: Sequence[SourceFile]) -> Path | None:
    """The folder that a diff must name its files from, if one lies outside the current folder.

    `git apply` and `patch` refuse a path that leaves the folder in which they run.
    """
    outside = [file for file in files if file.name.startswith("../") or Path(file.name).is_absolute()]
    if not outside:
        return None
    depths = [sum(part != ".." for part in Path(file.name).parts) for file in files]
    tops = [
        file.path.parents[min(depth, len(file.path.parents)) - 1]
        for file, depth in zip(files, depths, strict=True)
    ]
    common = Path(os.path.commonpath(tops))
    return next((folder for folder in (common, *common.parents) if (folder / ".git").exists()), common)


def action(old: str, new: str) -> str:
    before, after = " ".join(old.split()), " ".join(new.split())
    if max(len(before), len(after)) > QUOTED_CHARACTERS:  # so only the words that differ are quoted
        start = before.rfind(" ", 0, len(os.path.commonprefix([before, after]))) + 1
        shared = os.path.commonprefix([before[start:][::-1], after[start:][::-1]])
        end = len(shared.rpartition(" ")[0]) + (" " in shared)
        before, after = (each[start : len(each) - end] for each in (before, after))
    if max(len(before), len(after)) > QUOTED_CHARACTERS or (
        sorted(before.split()) == sorted(after.split()) and "\n" in old
    ):
        return "changed as the diff shows"
    if not before or not after:
        return f"added `{after}`" if after else f"removed `{before}`"
    return f"`{before}` becomes `{after}`"


def unified(name: str, old: bytes, new: bytes, context: int = CONTEXT_LINES) -> bytes:
    """Lines end at newlines only, as git sees them."""
    lines = difflib.diff_bytes(
        difflib.unified_diff,
        io.BytesIO(old).readlines(),
        io.BytesIO(new).readlines(),
        _label("a", name),
        _label("b", name),
        n=context,
    )
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def _label(side: str, name: str) -> bytes:
    label = os.fsencode(f"{side}/{name}")
    if (escaped := re.sub(rb'[\0-\37"\\]', lambda found: b"\\%03o" % ord(found[0]), label)) != label:
        return b'"%b"' % escaped
    return label + b"\t" * (b" " in label)  # without the tab, patch takes a space for the end of the name
