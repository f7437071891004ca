"""Make a template of an example. What the edit keeps becomes a hole, and so does each name and literal.

Mining then gives back to a hole the word on which its examples agree, and `learnt` gives back all but the
variables.
"""

import ast
import copy
import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.trees import shape
from progfix_mutators.templates import template as holes
from progfix_mutators.templates.matching import kind_of_node
from progfix_mutators.templates.template import HOLE, Template

KEPT, GONE, CALLEE = "value", "old", "callee"  # stems of holes that match any expression
LISTINGS = (ast.Call, ast.List, ast.Tuple, ast.Set, ast.Dict)
MOST_ITEMS = 2  # that an edit of a call or a collection adds or drops


class Example(NamedTuple):
    """Old code and what took its place. Among new statements, the old one stands for itself."""

    old_ed: Editor
    old: ast.AST
    new_ed: Editor
    new: tuple[ast.AST, ...]


class Abstraction(NamedTuple):
    before: str
    after: str
    originals: dict[str, ast.AST | str]  # by hole, what the example has there

    def given(self, words: Mapping[str, str]) -> tuple[str, str]:
        """The two patterns, with code for some of the holes."""
        before, after = (re.sub(r"\$(\w+)", lambda x: words.get(x[1], x[0]), each) for each in self[:2])
        return before, after


def narrowest(example: Example) -> Example:
    """The smallest expressions that hold all that differs between two statements or expressions."""
    old, new = example.old, example.new[0]
    while trees.label(old) == trees.label(new) and len(trees.children(old)) == len(trees.children(new)):
        pairs = zip(trees.children(old), trees.children(new), strict=True)
        differing = [pair for pair in pairs if shape(pair[0]) != shape(pair[1])]
        if len(differing) != 1 or isinstance(old, ast.JoinedStr):
            break
        old, new = differing[0]
        if is_value(old) and is_value(new):
            example = example._replace(old=old, new=(new,))
    return example


def is_value(node: ast.AST) -> bool:
    return trees.is_whole(node) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


class _Abstractor:
    def __init__(self, example: Example, is_at_hand: Callable[[ast.AST], bool]) -> None:
        self._example, self._is_at_hand = example, is_at_hand
        self._holes: dict[tuple[str, str], str] = {}
        self.originals: dict[str, ast.AST | str] = {}
        new = {shape(each) for each in trees.walk(example.new) if isinstance(each, ast.expr)}
        dumps = (ast.dump(each) for each in trees.walk(example.new) if isinstance(each, ast.stmt))
        self.is_anchor = isinstance(example.old, ast.stmt) and ast.dump(example.old) in dumps
        self._kept = set() if self.is_anchor else set(self._shared(example.old, new))

    def _shared(self, node: ast.AST, new: set[str]) -> Iterator[str]:
        is_word = isinstance(node, ast.Constant) and not kind_of_node(self._example.old_ed, node)
        if trees.is_whole(node) and shape(node) in new:
            yield from () if is_word else [shape(node)]
        elif not isinstance(node, ast.JoinedStr):
            for child in trees.children(node):
                yield from self._shared(child, new)

    def _hole(self, stem: str, original: ast.AST | str) -> str:
        key = (stem, original) if isinstance(original, str) else ("", shape(original))
        if key not in self._holes:
            count = sum(holes.kind_of(each) == stem for each in self._holes.values())
            self._holes[key] = f"{stem}{count + 1}"
            self.originals[self._holes[key]] = original
        return HOLE + self._holes[key]

    def side(self, node: ast.AST, is_old: bool) -> str:
        ed = self._example.old_ed if is_old else self._example.new_ed
        rebuilt = self._listing(ed, node, is_old) or self._rebuilt(ed, node, is_old)
        return ast.unparse(rebuilt).replace(HOLE, "$")

    def _listing(self, ed: Editor, node: ast.AST, is_old: bool) -> ast.AST | None:
        """A call or a collection whose other items stay as they are, with a rest in place of those."""
        old, new = self._example.old, next(iter(self._example.new), node)
        if type(old) is not type(new) or not isinstance(node, LISTINGS):
            return None
        if isinstance(old, ast.Call) and shape(old.func) != shape(vars(new)["func"]):
            return None
        olds, news = (Counter(map(shape, trees.items(each))) for each in (old, new))
        if not 0 < (olds - news).total() + (news - olds).total() <= MOST_ITEMS or shape(old) in self._kept:
            return None
        row, own = trees.items(node), olds - news if is_old else news - olds
        items = [each for each in row if shape(each) in own]
        self._kept -= {shape(each) for each in row if each not in items}
        callee = [ast.Name(self._hole(CALLEE, node.func))] if isinstance(node, ast.Call) else []
        rest = ast.Name(HOLE + holes.REST)
        if isinstance(node, ast.Dict):
            pairs = [(key, node.values[row.index(key)]) for key in items if key in node.keys]
            keys, values = ([self._rebuilt(ed, pair[at], is_old) for pair in pairs] for at in (0, 1))
            return None if is_old and pairs else ast.Dict([None, *keys], [rest, *values])  # type: ignore[list-item]
        made = [self._rebuilt(ed, each, is_old) for each in items]
        keywords = [each for each in made if isinstance(each, ast.keyword)]
        plain = [each for each in made if isinstance(each, ast.expr)]
        is_first = row[:1] == items[:1] and any(isinstance(each, ast.expr) for each in row[len(items) :])
        listed = [*plain, ast.Starred(rest)] if is_first else [ast.Starred(rest), *plain]
        return ast.Call(callee[0], listed, keywords) if callee else type(node)(listed)  # type: ignore[arg-type,call-arg]

    def _rebuilt(self, ed: Editor, node: ast.AST, is_old: bool) -> ast.AST:
        if self.is_anchor and isinstance(node, ast.stmt) and ast.dump(node) == ast.dump(self._example.old):
            return ast.Expr(ast.Name(HOLE + holes.STATEMENT))
        if stem := self._stem(ed, node, is_old):
            return ast.Name(self._hole(stem, node))
        made = copy.copy(node)
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                parts = [self._rebuilt(ed, x, is_old) if isinstance(x, ast.AST) else x for x in value]
                setattr(made, field, parts)
            elif isinstance(value, ast.AST):
                setattr(made, field, self._rebuilt(ed, value, is_old))
        if isinstance(made, ast.Attribute):
            made.attr = self._hole(holes.ATTRIBUTE, made.attr)
        elif isinstance(made, ast.keyword) and made.arg:
            made.arg = self._hole(holes.KEYWORD, made.arg)
        return made

    def _stem(self, ed: Editor, node: ast.AST, is_old: bool) -> str:
        """That of the hole which takes an expression's place, if one does."""
        if not trees.is_whole(node) or not names.is_placed(ed, node):
            return ""
        kind, is_root = kind_of_node(ed, node), node is self._example.old
        if shape(node) in self._kept:
            return kind if is_root else KEPT
        if any(shape(each) in self._kept for each in trees.parts(node)):
            return ""
        if kind != holes.CODE:
            return kind
        if isinstance(getattr(ed.parents[node], "func", None), ast.Attribute) and names.call_of(ed, node):
            return ""
        if is_old:
            return holes.CODE if is_root else GONE
        return holes.CODE if self._is_at_hand(node) else ""


def abstracted(example: Example, is_at_hand: Callable[[ast.AST], bool] = lambda _: False) -> Abstraction:
    """A compound expression that `is_at_hand` is one hole, since the filler can find it whole."""
    abstractor = _Abstractor(example, is_at_hand)
    before = abstractor.side(example.old, is_old=True)
    after = "\n".join(abstractor.side(each, is_old=False) for each in example.new)
    return Abstraction(before, after, abstractor.originals)


@functools.lru_cache(maxsize=256)
def learnt(example: Example, why: str) -> Template:
    """The same edit, for other code. Its new variables and texts are holes that remember what they were."""
    found = abstracted(example)
    matched, used = (set(re.findall(r"\$(\w+)", each)) for each in found[:2])
    words, originals = {}, {}
    for name, original in found.originals.items():
        code, kind = original if isinstance(original, str) else trees.spelling(original), holes.kind_of(name)
        if name not in matched and kind in (holes.NAME, holes.FUNCTION, holes.TEXT):
            originals[name] = code
        elif name not in matched & used or kind in (holes.ATTRIBUTE, holes.KEYWORD, CALLEE):
            is_plain = isinstance(original, str) or trees.is_chain(original)
            words[name] = code if is_plain else f"({code})"
        elif found.before == f"${name}":  # whatever stands in a like place may be wrapped alike
            words[name] = f"${KEPT}"
    before, after = (ast.unparse(holes.parsed(each).tree).replace(HOLE, "$") for each in found.given(words))
    return Template(before, after, why, originals=originals)
