"""A piece of text in the source that differs from what a test expects just where the result does."""

from __future__ import annotations

import ast
import difflib
import itertools
import re
from collections.abc import Iterator, Sequence

from progfix.program.expectation import RAISING, Expectation
from progfix.program.wording import FIELD, LONGEST_TEXT, TOKEN, Difference, differences, unequal
from progfix_mutators.code import syntax, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.trees import children
from progfix_mutators.code.writing import literal
from progfix_mutators.evidence import Features, Offer

SUSPECTS, PAIRS, OCCURRENCES = 400, 4, 8
WORD = re.compile(r"\w+")
ODD = re.compile(r"[^\w -~\n]")  # a rare sign, which says as much as a word
LEAST_KEPT = 0.5  # difflib's ratio; texts less alike are not one text reworded
SHORT = 3  # characters; a text so short occurs in a result by chance


def compared(test: Expectation) -> Iterator[tuple[str, str]]:
    """Pairs of texts, the expected and the actual. Where a test asks for a part, the rest is the same."""
    outcome = test.outcome
    yield from unequal(outcome.expected, outcome.actual)
    parts = [(piece, test.error[1]) for piece in test.raises.pieces] if test.raises and outcome.stack else []
    for node in test.failed:
        match node:
            case ast.Compare(part, [ast.In()], [whole]) | ast.Call(
                ast.Attribute(_, "assertIn"), [part, whole]
            ):
                parts.append((test.text(part) or "", test.text(whole) or test.error[1]))
            case ast.Call(ast.Attribute(whole, "startswith" | "endswith"), [part]):
                parts.append((test.text(part) or "", test.text(whole) or test.error[1]))
    for piece, text in parts:
        if piece not in text and len(text) <= LONGEST_TEXT:
            blocks = difflib.SequenceMatcher(
                None, TOKEN.findall(text), TOKEN.findall(piece), False
            ).get_matching_blocks()
            tokens = TOKEN.findall(text)
            if kept := [each for each in blocks if WORD.search("".join(tokens[each.a : each.a + each.size]))]:
                start = max(kept[0].a - kept[0].b, 0)
                end = kept[-1].a + len(TOKEN.findall(piece)) - kept[-1].b
                yield "".join([*tokens[:start], piece, *tokens[end:]]), text


def wordings(
    test: Expectation, suspects: Sequence[tuple[Editor, trees.Statement]], material: Sequence[object]
) -> Iterator[Offer]:
    pairs = [(*pair, differences(*pair)) for pair in itertools.islice(compared(test), PAIRS)]
    given = _given_words(test, [expected for expected, _, _ in pairs], material)
    for ed, statement in suspects[:SUSPECTS] if pairs else ():
        for (node, piece), (expected, actual, found) in itertools.product(_pieces(ed, statement), pairs):
            for new, is_whole in dict(_rewordings(piece, expected, actual, found)).items():
                features = _features(ed, node, piece, new, given)
                if features and (splice := _reworded(ed, node, piece, new)):
                    why = f"the wording that {test.name} expects"
                    yield Offer("reword", why, [splice], (), {**features, "wording is partial": not is_whole})


def _pieces(ed: Editor, statement: trees.Statement) -> Iterator[tuple[ast.expr, str]]:
    """The stretches of plain text in a statement's strings, each with the literal that holds it."""
    parents = ed.parents
    for node in trees.walk(children(statement)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            parent = parents[node]
            if isinstance(parent, ast.JoinedStr):
                if not isinstance(parents[parent], ast.FormattedValue):
                    yield parent, node.value
            elif not isinstance(parent, ast.Compare | ast.Subscript) and node not in getattr(
                parent, "keys", ()
            ):
                yield from ((node, piece) for piece in FIELD.split(node.value) if piece)


def _rewordings(
    piece: str, expected: str, actual: str, found: Sequence[Difference]
) -> Iterator[tuple[str, bool]]:
    """What the piece should be, going by each of its occurrences, and whether that leaves no difference."""
    places = (each.span() for each in re.finditer(re.escape(piece), actual))
    touching = (
        (start, end, inside)
        for start, end in places
        if (inside := [each for each in found if each.start <= end and start <= each.end])
    )
    for (start, end, inside), _ in zip(touching, range(OCCURRENCES), strict=False):
        narrowed = [_narrowed(each, actual) for each in inside]
        within = [each for each in narrowed if start <= each.start and each.end <= end]
        # Text that is added at either end may belong to this piece or to the next.
        for chosen in (
            within,
            [each for each in within if each.start < end],
            [each for each in within if start < each.end],
        ):
            new = piece
            for each in reversed(chosen):
                new = new[: each.start - start] + each.text + new[each.end - start :]
            if new != piece:
                yield new, expected in (actual[:start] + new + actual[end:], actual.replace(piece, new))


def _narrowed(difference: Difference, actual: str) -> Difference:
    """Without the letters that the old word and the new one share, since a piece may be part of a word."""
    start, end, text = difference
    while text and start < end and actual[start] == text[0]:
        start, text = start + 1, text[1:]
    while text and start < end and actual[end - 1] == text[-1]:
        end, text = end - 1, text[:-1]
    return Difference(start, end, text)


def _given_words(test: Expectation, expected: Sequence[str], material: Sequence[object]) -> set[str]:
    """The words of the test's inputs. In a result they come from the input, and must not be written out."""
    calls = [each for each in test.failed if isinstance(each, ast.Call)]
    calls = [each for each in calls if not trees.callee(each).startswith(("assert", *RAISING))]
    given = [test.text(node) for call in calls for node in trees.walk([*call.args, *call.keywords])]
    if not test.outcome.test:
        given = [each for each in material if isinstance(each, str)]
    return {
        word
        for text in given
        if text and text not in expected
        for word in WORD.findall(text) + ODD.findall(text)
    }


def _features(ed: Editor, node: ast.expr, old: str, new: str, given: set[str]) -> Features | None:
    """None if the change would write a result into the source rather than mend a wording."""
    added = set(WORD.findall(new)) - set(WORD.findall(old))
    if not given.isdisjoint(set(new) - set(old) - set("".join(added))):
        return None
    if not new or any(word in given or (word.isdigit() and not re.search(r"\d", old)) for word in added):
        return None
    likeness = difflib.SequenceMatcher(None, old, new, False).ratio()
    features = {
        "wording": 1.0,
        "wording differs": 1 - likeness,
        "wording is short": float(len(old) <= SHORT),
        "wording has other words": float(len(WORD.findall(new)) > len(WORD.findall(old))),
    }
    if not WORD.search(old):
        return None if added or len(new) > len(old) + SHORT else features
    if likeness >= LEAST_KEPT:
        return features
    is_entry = (
        isinstance(ed.parents[node], ast.Dict | ast.List | ast.Tuple)
        and len(new.split()) <= len(old.split()) + 1
    )
    return features | {"wording has other words": 1.0} if is_entry else None


def _reworded(ed: Editor, node: ast.expr, old: str, new: str) -> Splice | None:
    """Change as little of the literal as will do, and check that it then means what it should."""
    start, end = ed.span(node)
    source = ed.text[start:end]
    holder = next(
        each for each in ast.walk(node) if isinstance(each, ast.Constant) and old in str(each.value)
    )
    wanted = [
        str(each.value).replace(old, new, each is holder)
        for each in ast.walk(node)
        if isinstance(each, ast.Constant)
    ]
    tries = [source.replace(_escaped(old, mark), _escaped(new, mark), 1) for mark in "\"'"]
    tries += [source.replace(old, new, 1)] + (
        [literal(ed, wanted[0])] if isinstance(node, ast.Constant) else []
    )
    for code in tries:
        try:
            made = syntax.parse_expression(f"({code})")
        except SyntaxError:
            continue
        if [str(each.value) for each in ast.walk(made) if isinstance(each, ast.Constant)] == wanted:
            return ed.splice(start, end, code, node)
    return None


def _escaped(text: str, mark: str) -> str:
    return "".join(
        f"\\{each}" if each == mark else each if each in "\"'" else repr(each)[1:-1] for each in text
    )
