"""The part of a file that is a script: top-level statements that talk to the user and define nothing.

Cases that call a function leave that part out, as a `__main__` guard would. So a repair never has
a reason to delete it.
"""

import ast
import functools
from collections.abc import Iterable

from progfix.worker import layout
from progfix_mutators.code import syntax
from progfix_mutators.code.scopes import module_scope
from progfix_mutators.code.trees import Function, callee, last_word, methods, walk

DEFINITIONS = (*layout.FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom)
ASKING = frozenset({"input", "getpass", "parse_args"})
# A statement that is nothing but a call of one of these runs or ends a program.
RUNNING = frozenset("main exit quit mainloop exitonclick testmod serve_forever".split())


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT)
def script_part(text: str) -> tuple[ast.stmt, ...]:
    """Statements that ask for input, run the program or only show results, and those that depend on them."""
    try:
        body = syntax.parse(text).body
    except (SyntaxError, ValueError):
        return ()
    found: list[ast.stmt] = []
    unset: set[str] = set()  # names that only the script gives a value
    given: set[str] = set()
    for node in body:
        if isinstance(node, DEFINITIONS) or is_main_guard(node):
            continue
        defines = any(isinstance(each, DEFINITIONS) for each in ast.walk(node))
        depends = not unset.isdisjoint(_names([node], ast.Load))
        if not defines and (depends or is_interactive(node, text) or _only_shows(node, text)):
            found.append(node)
            unset |= _names([node], ast.Store) - given
        else:
            given |= _names([node], ast.Store)
            unset -= given
    kept = {line for node in body if node not in found for line in lines_of(node)}
    return tuple(node for node in found if kept.isdisjoint(lines_of(node)))


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT)
def without_script(text: str) -> str:
    """The text with its script part made comments. Every offset and line stays where it was."""
    if not (hidden := script_lines(text)):
        return text
    return "".join(
        "#" * len(code := line.rstrip("\r\n")) + line[len(code) :] if number in hidden else line
        for number, line in enumerate(layout.split_lines(text), 1)
    )


def script_lines(text: str) -> set[int]:
    return {line for node in script_part(text) for line in lines_of(node)}


def script_note(name: str, text: str) -> tuple[str, ...]:
    """What to tell the user of the part that was left out, if there is one."""
    if not (starts := [str(node.lineno) for node in script_part(text)]):
        return ()
    where = f"line {starts[0]}" if len(starts) == 1 else f"lines {', '.join(starts)}"
    return (f"The cases call functions, so the script at the top level of {name} ({where}) was not run.",)


def breaks_script(before: str, after: str) -> bool:
    """Whether an edit takes away what an unguarded script asks for, or a call that starts it."""
    starters = [node for node in script_part(before) if is_interactive(node, before)]
    if not starters:
        return False
    names = _called(starters) & (RUNNING | module_scope(before).bound)

    def counts(text: str) -> tuple[int, int]:
        tree = syntax.parse(text)
        top = walk(node for node in tree.body if not isinstance(node, DEFINITIONS))
        return sum(map(_asks, ast.walk(tree))), sum(callee(node) in names for node in top)

    return any(new < old for old, new in zip(counts(before), counts(after), strict=True))


def is_interactive(node: ast.stmt, text: str) -> bool:
    """Whether a top-level statement waits for the user, or ends the program. No import gets past one."""
    if isinstance(node, ast.Expr) and callee(node.value) in RUNNING:
        return True
    return any(map(_asks, walk(_reached(node, text))))


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in map(last_word, ast.walk(node.test))


def reads_stdin(tree: ast.AST) -> bool:
    return any(map(_is_stdin, ast.walk(tree)))


def _is_stdin(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("input")) | ast.Call(ast.Name("open"), [ast.Constant(0), *_]):
            return True
    return last_word(node) == "stdin"


def _asks(node: ast.AST) -> bool:
    return _is_stdin(node) or callee(node) in ASKING or getattr(node, "attr", "") == "argv"


def _only_shows(node: ast.stmt, text: str) -> bool:
    """A print or a check; or a loop or call that prints, and has no hand in what the functions read."""
    match node:
        case ast.Assert() | ast.Expr(ast.Call(ast.Name("print"))):
            return True
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            return False
    reached, module = _reached(node, text), module_scope(text)
    if "print" not in _called(reached):
        return False
    others = [each for each in syntax.parse(text).body if each is not node]
    variables = module.bound - {getattr(each, "name", "") for each in others}
    elsewhere = _names((each for each in others if not isinstance(each, DEFINITIONS)), ast.Load).union(
        name for scope in module.walk() if scope.parent for name in scope.read if scope.owner(name) is module
    )
    return (variables & elsewhere).isdisjoint(_names(reached, ast.Load) | _names(reached, ast.Store))


def _reached(node: ast.stmt, text: str) -> list[ast.AST]:
    """The statement, and the file's own functions and methods that it calls, directly or not."""
    reached: list[ast.AST] = [node]
    called: set[str] = set()
    for root in reached:
        names = _called([root]) - called
        called |= names
        reached += [function for name, function in _functions(text) if name in names]
    return reached


@functools.lru_cache(maxsize=1)
def _functions(text: str) -> list[tuple[str, Function]]:
    """Each with the name that calls it."""
    body = syntax.parse(text).body
    known = [(each.name, each) for each in body if isinstance(each, Function)]
    for cls in (each for each in body if isinstance(each, ast.ClassDef)):
        known += [(cls.name if name == "__init__" else name, each) for name, each in methods(cls).items()]
    return known


def _called(roots: Iterable[ast.AST]) -> set[str]:
    return set(map(callee, walk(roots)))


def _names(roots: Iterable[ast.AST], context: type[ast.expr_context]) -> set[str]:
    return {node.id for node in walk(roots) if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def lines_of(node: ast.stmt) -> range:
    return range(layout.first_line(node), (node.end_lineno or node.lineno) + 1)
