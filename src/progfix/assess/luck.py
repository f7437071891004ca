"""Signs that a patch passes a loose suite by luck, for where no generated inputs can show it."""

import ast
import functools
import keyword
import re
from collections import Counter
from collections.abc import Iterator

from progfix.assess.model import Sign
from progfix.assess.static_checks import excerpts, nodes_of
from progfix.core.observation import Observation
from progfix.core.variant import Variant
from progfix.localise.changed import just_written
from progfix.program.expectation import expectations
from progfix.worker.errors.records import MODULE, Fault
from progfix_mutators.code.imports import module_name
from progfix_mutators.code.scopes import module_scope
from progfix_mutators.code.spelling import are_numbered, nearest
from progfix_mutators.code.syntax import tree_of

MISSPELT = 0.75
BLANKS = {"None", "True", "False", "0", "1", "set"}  # the words of an empty or a trivial value
WORD = re.compile(r"\w+")
TOKEN = re.compile(r"\w+|[^\w\s]")

Mark = tuple[str, object]


def luck_signs(root: Observation, variant: Variant) -> Iterator[Sign]:
    before, after = Counter[Mark](), Counter[Mark]()
    for file in variant.files:
        text = root.variant.texts[file]
        old, patched = (_counted(each, text) for each in excerpts(text, variant.texts[file]))
        before += _counted(text, text)
        after += _counted(text, text) + patched - old
    gone, new = before - after, after - before
    if gone["statement", ""]:
        yield Sign("deletion", "It deletes code that may serve a purpose which no test checks.")
    elif dropped := _dropped(root, variant):
        yield Sign("deletion", f"It drops `{dropped}`, which you have just written.")
    if lost := _undefined(root, variant):
        yield Sign("unwritten", f"It drops `{lost}`, which you have just written and not yet defined.")
    elif lost := _dodged(root, variant):
        yield Sign("unwritten", f"It steers the tests round `{lost}`, which is still not defined.")
    elif lost := _made_up(root, variant):
        yield Sign("unwritten", f"It makes up a value for `{lost}`, which you have not yet defined.")
    if _is_by_heart(root, gone, new):
        yield Sign("by heart", "It writes a test's expected result in place of computing it.")
    if new["fixed test", ""]:
        yield Sign("fixed test", "It makes a condition that always comes out the same.")
    for name in sorted(str(name) for kind, name in new if kind == "private" and not before[kind, name]):
        yield Sign("private", f"It takes the private name {name} from another module.")


def _is_by_heart(root: Observation, gone: Counter[Mark], new: Counter[Mark]) -> bool:
    """A literal that a test looks for takes the place of a variable, or of a text that is nothing like it."""
    failed = (node for test in expectations(root) for node in test.failed if isinstance(node, ast.Compare))
    sought = [each.left.value for each in failed if isinstance(each.left, ast.Constant)]
    expected = [*(each.expected for each in root.failing), *sought]
    written = [value for kind, value in new if kind == "literal" and _is_part(value, expected)]
    old = [str(value) for kind, value in gone if kind == "literal"]
    is_stranger = any(each in sought and not nearest(str(each), old) for each in written)
    return is_stranger or bool(written and any(kind == "read" for kind, _ in gone))


def _dropped(root: Observation, variant: Variant) -> str:
    """A word of the change that the patch takes out, with none in its place."""
    if variant.places.isdisjoint(just_written(root)):
        return ""
    gone, new = (list(filter(WORD.match, each.elements())) for each in tokens_changed(root, variant))
    dropped = [word for word in gone if not keyword.iskeyword(word)]
    return dropped[0] if dropped and len(gone) > len(new) else ""


def _missing(root: Observation) -> dict[object, str]:
    """The project's own names that errors miss, each with its file, if there is a change to blame."""
    faults = (fault for each in root.failing for fault in each.errors if _is_own_name(root, fault))
    return {each.missing: each.frames[-1].file if each.frames else "" for each in faults if root.old_texts}


def _is_own_name(root: Observation, fault: Fault) -> bool:
    """What a library's module or class lacks is a wrong guess at its names, and no work still to do."""
    texts, owner = root.variant.texts, fault.owner
    if fault.kinds[0] != "AttributeError" or owner is None:
        return fault.kinds[0] == "NameError"
    if owner.role == MODULE:
        return any(module_name(file, texts) == owner.name for file in texts)
    return bool(owner.defined)


def _dodged(root: Observation, variant: Variant) -> str:
    """A name that the change left undefined, if the patch neither defines it nor takes out a use of it."""
    for name, file in _missing(root).items():
        old, new = root.old_texts.get(file), variant.texts.get(file, "")
        if old is not None and tree_of(old) and name not in tokens_changed(root, variant)[0]:
            if name in module_scope(new).unbound - module_scope(old).unbound and "*" not in _imported(new):
                return str(name)
    return ""


def _undefined(root: Observation, variant: Variant) -> str:
    """A new name that the error says is missing, if the patch puts nothing like it in its place."""
    if not (missing := _missing(root)):
        return ""
    gone, new = tokens_changed(root, variant)
    for name in (each for each in gone if each in missing):
        old = root.old_texts.get(missing[name])
        is_new = old is not None and name not in TOKEN.findall(old)
        if is_new and not nearest(name, (each for each in new if not are_numbered(name, each)), MISSPELT):
            return name
    return ""


def _made_up(root: Observation, variant: Variant) -> str:
    """A missing constant that the patch quotes, or sets to a blank that no code fills.

    Of 138 such constants that commits added, 10 were blank.
    """
    gone, new = tokens_changed(root, variant)
    for name, file in _missing(root).items():
        is_blank = set(filter(WORD.match, new)) - {name} <= BLANKS
        if str(name).isupper() and name not in gone and is_blank:
            if not any(_fills(node, name) for node in nodes_of(variant.texts.get(file, ""))):
                return str(name)
    return ""


def _fills(node: ast.AST, name: object) -> bool:
    match node:
        case ast.Subscript(ast.Name(holder), _, ast.Store()):
            return holder == name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(holder)))):
            return holder == name
    return isinstance(node, ast.Global) and name in node.names


def tokens_changed(root: Observation, variant: Variant) -> tuple[Counter[str], Counter[str]]:
    """Those that a patch takes out, and those that it brings in. To move one is neither."""
    current, gone, new = root.variant, Counter[str](), Counter[str]()
    for step in variant.steps:
        gone.update(TOKEN.findall(current.texts[step.file], step.edit.start, step.edit.end))
        new.update(TOKEN.findall(step.edit.text))
        current = current.after(step)
    return gone - new, new - gone


@functools.lru_cache(maxsize=8)
def _counted(part: str, whole: str) -> Counter[Mark]:
    return Counter(_marks(part, _imported(whole) | _imported(part)))


@functools.lru_cache(maxsize=8)
def _imported(text: str) -> set[str]:
    return {node.asname or node.name for node in nodes_of(text) if isinstance(node, ast.alias)}


def _marks(text: str, imported: set[str]) -> Iterator[Mark]:
    for node in nodes_of(text):
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner in imported and _is_private(name):
                yield "private", name
            case ast.ImportFrom(names=names):
                yield from (("private", each.name) for each in names if _is_private(each.name))
            case ast.Name(name, ast.Load()):
                yield "read", name
            case ast.Constant(value) if not isinstance(value, bool) and value not in (None, "", 0, 1):
                yield "literal", value
            case (
                ast.Compare(ast.Constant(), _, [ast.Constant()])
                | ast.If(ast.Constant())
                | ast.IfExp(ast.Constant())
            ):
                yield "fixed test", ""
            case ast.Compare(left, [sign], [right]) if not isinstance(sign, ast.NotEq):  # `x != x` finds NaN
                if ast.dump(left) == ast.dump(right):
                    yield "fixed test", ""
        if isinstance(node, ast.stmt) and not isinstance(node, ast.Pass | ast.Import | ast.ImportFrom):
            yield "statement", ""


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("_")


def _is_part(value: object, expected: list[object]) -> bool:
    texts = (each for each in expected if isinstance(each, str))
    return value in expected or (isinstance(value, str) and any(value in each for each in texts))
