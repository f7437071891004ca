"""A piece of text in the source that differs from what a test expects just where the result does."""

import ast
import contextlib
import difflib
import itertools
import re
from collections.abc import Iterator, Sequence

from progfix.program.expectation import RAISING, Expectation
from progfix.program.wording import FIELD, LONGEST_TEXT, TOKEN, Difference, differences, unequal
from progfix_mutators.code import syntax, trees
from progfix_mutators.code.editing import Editor, Splice, difference
from progfix_mutators.code.writing import literal
from progfix_mutators.evidence import Features, Offer

SUSPECTS, PAIRS, OCCURRENCES = 400, 4, 8
WORD = re.compile(r"\w+")
ODD = re.compile(r"[^\w -~\n]")  # a rare sign, which says as much as a word
LEAST_KEPT = 0.5  # difflib's ratio; texts less alike are not one text reworded
SHORT = 3  # characters; a text so short occurs in a result by chance


def _compared(test: Expectation) -> Iterator[tuple[str, str]]:
    """Pairs of texts, the expected and the actual. Where a test asks for a part, the rest is the same."""
    yield from unequal(test.outcome.expected, test.outcome.actual)
    pieces = test.raises.pieces if test.raises and test.outcome.stack else ()
    for piece, text in (*((each, test.error[1]) for each in pieces), *_sought(test)):
        if piece not in text and len(text) <= LONGEST_TEXT:
            tokens, wanted = TOKEN.findall(text), TOKEN.findall(piece)
            blocks = difflib.SequenceMatcher(None, tokens, wanted, False).get_matching_blocks()
            if kept := [each for each in blocks if WORD.search("".join(tokens[each.a : each.a + each.size]))]:
                start, end = max(kept[0].a - kept[0].b, 0), kept[-1].a + len(wanted) - kept[-1].b
                yield "".join([*tokens[:start], piece, *tokens[end:]]), text


def _sought(test: Expectation) -> Iterator[tuple[str, str]]:
    """Each text that the failed assertion looks for, with the text that it looks in."""
    for node in test.failed:
        match node:
            case (
                ast.Compare(part, [ast.In()], [whole])
                | ast.Call(ast.Attribute(_, "assertIn"), [part, whole])
                | ast.Call(ast.Attribute(whole, "startswith" | "endswith"), [part])
            ):
                yield test.text(part) or "", test.text(whole) or test.error[1]


def wordings(
    test: Expectation, suspects: Sequence[tuple[Editor, trees.Statement]], material: Sequence[object]
) -> Iterator[Offer]:
    pairs = [(*pair, differences(*pair)) for pair in itertools.islice(_compared(test), PAIRS)]
    given = _given_words(test, [expected for expected, _, _ in pairs], material)
    for ed, statement in suspects[:SUSPECTS] if pairs else ():
        for (node, piece), (expected, actual, found) in itertools.product(_pieces(ed, statement), pairs):
            for new, is_whole in dict(_rewordings(piece, expected, actual, found)).items():
                features = _features(ed, node, piece, new, given)
                if not features or _is_said_beside(ed, node, new):
                    continue
                if splice := _reworded(ed, node, piece, new):
                    why = f"the wording that {test.name} expects"
                    yield Offer("reword", why, [splice], (), {**features, "wording is partial": not is_whole})


def _is_said_beside(ed: Editor, node: ast.expr, wording: str) -> bool:
    """If the function has those words elsewhere, the test wants that branch, and not this one reworded."""
    others = (x for x in trees.statements(ed.function_of(node) or node) if x.lineno != ed.line(node))
    texts = (text for each in others for _, text in _pieces(ed, each))
    return bool(WORD.search(wording)) and any(each.startswith(wording) for each in texts)


def _pieces(ed: Editor, statement: trees.Statement) -> Iterator[tuple[ast.expr, str]]:
    """The stretches of plain text in a statement's strings, each with the literal that holds it."""
    for node in trees.walk(trees.children(statement)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            parent = ed.parents[node]
            is_key = isinstance(parent, ast.Compare | ast.Subscript) or node in getattr(parent, "keys", ())
            if not isinstance(parent, ast.JoinedStr):
                yield from ((node, piece) for piece in FIELD.split(node.value) if piece and not is_key)
            elif not isinstance(ed.parents[parent], ast.FormattedValue):
                yield parent, node.value


def _rewordings(
    piece: str, expected: str, actual: str, found: Sequence[Difference]
) -> Iterator[tuple[str, bool]]:
    """What the piece should be, going by each of its occurrences, and whether that leaves no difference."""
    places = (each.span() for each in re.finditer(re.escape(piece), actual))
    touching = (
        (start, end) for start, end in places if any(x.start <= end and start <= x.end for x in found)
    )
    for start, end in itertools.islice(touching, OCCURRENCES):
        within = [x for x in (_narrowed(each, actual) for each in found) if start <= x.start and x.end <= end]
        # Text that is added at either end may belong to this piece or to the next.
        for chosen in (within, [x for x in within if x.start < end], [x for x in within if start < x.end]):
            new = piece
            for each in reversed(chosen):
                new = new[: each.start - start] + each.text + new[each.end - start :]
            if new != piece:
                yield new, expected in (actual[:start] + new + actual[end:], actual.replace(piece, new))


def _narrowed(found: Difference, actual: str) -> Difference:
    """Without the letters that the old word and the new one share, since a piece may be part of a word."""
    start, end, text = difference(actual[found.start : found.end], found.text)
    return Difference(found.start + start, found.start + end, text)


def _given_words(test: Expectation, expected: Sequence[str], material: Sequence[object]) -> set[str]:
    """The words of the test's inputs. In a result they come from the input, and must not be written out."""
    calls = [each for each in test.failed if isinstance(each, ast.Call)]
    calls = [each for each in calls if not trees.callee(each).startswith(("assert", *RAISING))]
    given = [test.text(node) for call in calls for node in trees.walk([*call.args, *call.keywords])]
    if not test.outcome.test:
        given = [each for each in material if isinstance(each, str)]
    inputs = "\n".join(text for text in given if text and text not in expected)
    return {*WORD.findall(inputs), *ODD.findall(inputs)}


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
    is_entry = isinstance(ed.parents[node], ast.Dict | ast.List | ast.Tuple)
    is_as_long = len(new.split()) <= len(old.split()) + 1
    return features | {"wording has other words": 1.0} if is_entry and is_as_long else None


def _reworded(ed: Editor, node: ast.expr, old: str, new: str) -> Splice | None:
    """Change as little of the literal as will do, and check that it then means what it should."""
    (start, end), wanted = ed.span(node), _texts(node)
    at = next(index for index, text in enumerate(wanted) if old in text)
    wanted[at] = wanted[at].replace(old, new, 1)
    pairs = [*((_escaped(old, mark), _escaped(new, mark)) for mark in "\"'"), (old, new)]
    for code in (*(ed.text[start:end].replace(*each, 1) for each in pairs), literal(ed, wanted[0])):
        with contextlib.suppress(SyntaxError):
            if _texts(made := syntax.parse_expression(f"({code})")) == wanted and type(made) is type(node):
                return ed.splice(start, end, code, node)
    return None


def _texts(node: ast.expr) -> list[str]:
    return [str(each.value) for each in ast.walk(node) if isinstance(each, ast.Constant)]


def _escaped(text: str, mark: str) -> str:
    return "".join(repr(each)[1:-1] for each in text).replace(mark, f"\\{mark}")
