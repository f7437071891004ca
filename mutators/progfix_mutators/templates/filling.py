"""What may fill a hole: names in scope, live members, texts of the evidence, and the project's habits."""

import ast
import functools
import itertools
import keyword
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from progfix_mutators import ranker as model
from progfix_mutators.code import calls, names, precedence, references, spelling, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import imported_names
from progfix_mutators.code.writing import literal
from progfix_mutators.evidence import Features
from progfix_mutators.ranker import Ranker
from progfix_mutators.templates import template as holes
from progfix_mutators.templates.habits import LONGEST, Habits, Place, habits
from progfix_mutators.templates.matching import kind_of_node

MOST = 40  # of one origin, for one hole
SEPARATOR, MOST_SEPARATORS = re.compile(r"(?<=\w)[^\w\s](?=\w)"), 3  # of the test's texts
SMALL_NUMBERS = ("0", "1", "2")
DATA = ("bool", "int", "float", "str", "bytes", "list", "tuple", "set", "dict")
NONE: Counter[str] = Counter()
EVALUATED_ONCE = (ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.Starred, ast.Slice, ast.JoinedStr)


class Filling(NamedTuple):
    cost: float  # with that of its words, which the ranker adds to a whole edit
    code: str
    rank: int
    features: Features


class Opening(NamedTuple):
    """A hole where it stands."""

    kind: str
    place: Place
    old: str = ""  # the word that the filling takes the place of
    subject: str = ""  # the object of an attribute
    call: ast.Call | None = None  # that which gets a keyword or an argument


Pool = dict[str, dict[str, float]]  # by code, its features


@functools.lru_cache(maxsize=trees.NODES_KEPT)
def _needs(node: ast.expr) -> tuple[set[str], set[str]] | None:
    """The variables and the attributes of `self` that an expression reads. None if it cannot be repeated."""
    parts = trees.parts(node)
    if any(isinstance(each, EVALUATED_ONCE) for each in parts):
        return None
    variables = [each for each in parts if isinstance(each, ast.Name)]
    own = {each.id for each in variables if isinstance(each.ctx, ast.Store) and each is not node}
    return {each.id for each in variables} - own, {trees.name_of(x) for x in parts if trees.is_own(x)}


class Stock:
    """What the fillers of one file share."""

    def __init__(self, ranker: Ranker, ed: Editor) -> None:
        self.ranker, self.ed = ranker, ed
        self.functions: dict[str, list[trees.Function]] = {}
        for each in ed.by_line.values():
            if isinstance(each, trees.Function):
                self.functions.setdefault(each.name, []).append(each)
        self.count, self.mentions = functools.cache(self._count), functools.cache(self._mentions)
        self.members, self.evidence = functools.cache(self._members), functools.cache(self._evidence)

    @functools.cached_property
    def habits(self) -> list[Habits]:
        related = filter(None, map(self.ranker.project.editor, self.ranker.related(self.ed)))
        return [habits(each) for each in (self.ed, *related)]

    def takes(self, callee: str, call: ast.Call) -> bool:
        """False if the callee is known, and could not be given the arguments of that call."""
        owner, _, name = callee.rpartition(".")
        is_method = owner == "self"
        if name not in self.functions or (owner and not is_method):
            taken = None if callee in imported_names(self.ed) else calls.standard_signature(callee)
            return taken is None or taken.fits(call)
        return any(x.decorator_list or calls.signature(x, is_method).fits(call) for x in self.functions[name])

    def _count(self, *key: str) -> Counter[str]:
        own, *others = (each.counts.get(key, NONE) for each in self.habits)
        return sum(filter(None, others), own)

    def _mentions(self, scope: ast.stmt) -> dict[str, list[int]]:
        """The expressions of a function or a statement, each with the lines of its statements."""
        ed, found = self.ed, dict[str, list[int]]()
        for statement in (scope, *trees.statements(scope)):
            for node in trees.parts(statement):
                if isinstance(node, ast.arg):
                    found.setdefault(node.arg, []).append(statement.lineno)
                elif isinstance(node, ast.expr) and node.lineno == node.end_lineno:
                    found.setdefault(ed.text[slice(*ed.span(node))], []).append(statement.lineno)
        return found

    def _members(self, cls: ast.ClassDef) -> set[str]:
        used = (trees.name_of(each) for each in ast.walk(cls) if trees.is_own(each))
        lineage = self.ranker.project.lineage(self.ed, cls)
        return {*used, *(name for pair in lineage for name in references.members(*pair))}

    def _evidence(self, origin: str, kind: str) -> dict[str, ast.expr]:
        """The expressions of one origin that suit a kind of hole, as this file would write them."""
        found: dict[str, ast.expr] = {}
        for node in self.ranker.evidence.expressions[origin]:
            if isinstance(node, ast.Constant):
                if kind == kind_of_node(self.ed, node) and len(repr(node.value)) <= 2 * LONGEST:
                    found[literal(self.ed, node.value)] = node
            elif kind in ((holes.NAME, holes.FUNCTION) if trees.is_chain(node) else (holes.CODE,)):
                if len(code := trees.spelling(node)) <= LONGEST:
                    found.setdefault(code, node)
        return found


class Filler:
    """For the holes of one scope of one statement."""

    def __init__(self, stock: Stock, node: ast.AST) -> None:
        self._stock, self._ranker, self._count, ed = stock, stock.ranker, stock.count, stock.ed
        self._ed, self._node, self._line = ed, node, ed.line(node)
        self._function, self._class = ed.function_of(node), ed.enclosing(node, ast.ClassDef)
        self._mentions = stock.mentions(self._function or names.statement_of(ed, node))
        self._ranks: dict[str, int] = {}
        self._words, self._is_usable = functools.cache(self._words_of), functools.cache(self.is_at_hand)
        self.fillings, self._pool = functools.cache(self._fillings), functools.cache(self._pool_of)
        self._is_set = functools.cache(self._find_is_set)

    def kind_seen(self, code: str) -> str:
        """The class that the run saw for a variable, here or else anywhere in the function."""
        seen = self._ranker.evidence.kinds.get(self._ed.file, {})
        lines = (self._line, *self._mentions.get(code, ()))
        return next((seen[line, code] for line in lines if (line, code) in seen), "")

    def members(self, code: str) -> list[str] | None:
        """The attributes of what was seen there, if those are known. Methods end in "("."""
        found = self._ranker.evidence.members.get(self.kind_seen(code))
        return list(found) if found and self.kind_seen(code) != "None" else None

    def _fillings(self, opening: Opening) -> list[Filling]:
        """The cheapest first."""
        kind, place, old, subject, call = opening
        anchor = self._parameter(opening) or place.anchor
        if kind == holes.ATTRIBUTE:
            pool, here, wider = self._attributes(subject, place.role), Counter[str](), Counter[str]()
        elif kind == holes.KEYWORD:
            pool, here, wider = self._keywords(call, place.anchor), Counter(), Counter()
        else:
            here, wider = self._count(kind, *place[:2]), self._count(kind, place.role, "", place.wider)
            usual = (code for code, _ in here.most_common(MOST) if self._is_usable(code))
            pool = {code: {} for code in usual} | self._pool(kind)
        found, size = [], math.log(len(pool) or 1)
        for code, own in pool.items():
            last, cost = self._words(code)
            last = last if kind != holes.CODE else ""
            features = {kind: 1.0, f"{kind} choices": size, **own}
            if code in wider or code in here:
                features[f"{kind} in like places"] = math.log1p(here[code])
                features[f"{kind} in like roles"] = math.log1p(wider[code])
            if anchor and last:
                features["like its anchor"] = spelling.overlap(last, anchor)
                features["named as its anchor"] = float(last.strip("_") == anchor.strip("_"))
            if old and last:
                features[f"{kind} like the old"] = spelling.overlap(last, old)
            rank = self._ranks.get(code, precedence.ATOM)
            found.append(Filling(cost + model.cost(features), code, rank, features))
        return sorted(found)

    def _words_of(self, code: str) -> tuple[str, float]:
        """The last, and what the ranker will make of them all."""
        words = model.WORD.findall(code)
        return "".join(words[-1:]), model.cost(self._ranker.at(self._ed, self._line).said("adds", words))

    def _parameter(self, opening: Opening) -> str:
        """The name of the parameter that an added argument is for."""
        call = opening.call
        if not call or not opening.place.anchor.endswith(f" {len(call.args)}"):
            return ""
        taken = calls.signature_at(self._ranker.project, self._ed, call)
        return "".join(taken.positional[len(call.args) :][:1]) if taken else ""

    def _find_is_set(self, name: str) -> bool:
        """Whether a name has a value by now. Within a loop, a later line may have given it one."""
        ed, node = self._ed, self._node
        if names.home(ed, node, name) is not self._function or not self._function:
            return names.is_known(ed, node, name)
        loop = ed.enclosing(node, ast.For, ast.While)
        last = (loop.end_lineno or 0) if loop else self._line - (not isinstance(node, ast.stmt))
        return min(self._mentions.get(name, [0])) <= last

    def is_at_hand(self, code: str, node: ast.expr | None = None) -> bool:
        node = node or next((each.nodes[code] for each in self._stock.habits if code in each.nodes), None)
        if node is None or (needs := _needs(node)) is None:
            return False
        self._ranks[code] = precedence.rank(node)
        return all(map(self._is_set, needs[0])) and (not needs[1] or needs[1] <= self._own_members)

    @functools.cached_property
    def _own_members(self) -> set[str]:
        live = (each.removesuffix("(") for each in self.members("self") or ())
        return self._stock.members(self._class).union(live) if self._class else set()

    def _pool_of(self, kind: str) -> Pool:
        """What suits a kind of hole, wherever that stands."""
        own = self._stock.habits[0]
        used = self._count(kind)
        near = [code for code in self._mentions if code in own.counts[kind,]]
        near.sort(key=lambda code: min(abs(line - self._line) for line in self._mentions[code]))
        common = [] if kind == holes.CODE else [code for code, _ in used.most_common(MOST)]
        pool: Pool = {code: {} for code in (*near[:MOST], *common) if self._is_usable(code)}
        for origin, code in self._declared(kind):
            pool.setdefault(code, {})[f"{kind} is {origin}"] = 1.0
        for origin in self._ranker.evidence.expressions:
            found = (x for x, node in self._stock.evidence(origin, kind).items() if self.is_at_hand(x, node))
            for code in itertools.islice(found, MOST):
                pool.setdefault(code, {})[f"{kind} from {origin}"] = 1.0
        if kind == holes.FUNCTION:
            pool = {code: features for code, features in pool.items() if self._may_be_called(code)}
        for code, features in pool.items():
            features[f"{kind} uses"] = math.log1p(used[code])
            if lines := self._mentions.get(code):
                features[f"{kind} in the function"] = 1.0
                features[f"{kind} in the statement"] = float(self._line in lines)
                features[f"{kind} distance"] = math.log1p(min(abs(line - self._line) for line in lines))
        return pool

    def _may_be_called(self, code: str) -> bool:
        imported = imported_names(self._ed).get(code)
        is_module = imported is not None and not imported.name
        return not is_module and self.kind_seen(code) not in DATA

    def _declared(self, kind: str) -> Iterator[tuple[str, str]]:
        """What is in scope, though it may never have been used in such a way."""
        ed = self._ed
        if kind == holes.NUMBER:
            yield from (("small", code) for code in SMALL_NUMBERS)
        if kind == holes.TEXT:
            new = self._likeliest(set(self._ranker.evidence.words.get("new", ())))
            yield from (("a new word", literal(ed, word)) for word in new[:MOST])
        if kind in (holes.TEXT, holes.SEPARATOR):
            given = (getattr(x, "value", None) for x in self._ranker.evidence.expressions.get("the test", ()))
            marks = Counter(x for each in given if isinstance(each, str) for x in SEPARATOR.findall(each))
            yield from (("a separator", literal(ed, each)) for each, _ in marks.most_common(MOST_SEPARATORS))
        if kind not in (holes.NAME, holes.FUNCTION):
            return
        scope, parameters = names.scope_at(ed, self._node), [*map(trees.name_of, trees.items(self._function))]
        functions = self._stock.functions
        while scope.parent:
            is_visible = kind == holes.NAME and not isinstance(scope.node, ast.ClassDef)
            bound = filter(self._is_set, sorted(scope.bound) if is_visible else ())
            variables = (name for name in bound if name in parameters or name not in functions)
            yield from (("a parameter" if name in parameters else "a variable", name) for name in variables)
            scope = scope.parent
        for name in self._likeliest(scope.bound):
            if name not in functions if kind == holes.NAME else not name.isupper():
                yield "a global", name
        if self._function and "self" in parameters:
            for name in self._likeliest(self._own_members):
                if (name in functions) == (kind == holes.FUNCTION) and not name.endswith("__"):
                    yield "of self", f"self.{name}"

    def _likeliest(self, found: set[str]) -> list[str]:
        """Of too many names, those of which the evidence speaks."""
        return sorted(found, key=lambda name: (self._words(name)[1], name))[: 2 * MOST]

    def _attributes(self, subject: str, role: str) -> Pool:
        end = "(" * (role == "callee")
        last = "".join(model.WORD.findall(subject)[-1:])
        counts = {
            "it": self._count(holes.ATTRIBUTE, subject),
            "a namesake": self._count(holes.ATTRIBUTE, last),
        }
        anywhere, live = self._count(holes.ATTRIBUTE, ""), self.members(subject)
        own = [name + end for name in sorted(self._own_members)] if subject == "self" else []
        spoken = [name + end for name in self._ranker.evidence.words.get("new", ()) if name.isidentifier()]
        found = [*counts["it"], *counts["a namesake"], *own]
        found += live or [*sorted(spoken), *(name for name, _ in anywhere.most_common(MOST))]
        pool: Pool = {}
        for name in found:
            if keyword.iskeyword(name.removesuffix("(")):
                continue
            if name.endswith("(") == bool(end) and (name in (live or [name]) or name in counts["it"]):
                uses = {f"attribute of {whose}": math.log1p(each[name]) for whose, each in counts.items()}
                pool[name.removesuffix("(")] = uses | {"attribute uses": math.log1p(anywhere[name])}
        return pool

    def _keywords(self, call: ast.Call | None, callee: str) -> Pool:
        taken = calls.signature_at(self._ranker.project, self._ed, call) if call else None
        used = self._count(holes.KEYWORD, callee)
        free = [name for name in taken.unfilled(call) if name in taken.keywords] if taken and call else []
        passed_on = [*map(trees.name_of, trees.items(self._function))]
        is_open = not taken or taken.more_keywords
        guesses = [*passed_on, *sorted(self._ranker.evidence.words.get("new", ()))[:MOST]] if is_open else []
        given = {each.arg for each in call.keywords} if call else set()
        return {
            name: {
                "keyword is taken": float(name in free),
                "keyword in like places": math.log1p(used[name]),
                "keyword is a parameter": float(name in passed_on),
            }
            for name in (*free, *used, *guesses)
            if name not in given | trees.RECEIVERS and name.isidentifier() and not keyword.iskeyword(name)
        }
