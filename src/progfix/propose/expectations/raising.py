"""The exception or the warning that a test waits for."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterator

from progfix.program.expectation import Asked
from progfix.propose.expectations.conditions import Condition, conditions, state
from progfix.propose.expectations.scene import Scene, first_statement, sites_in
from progfix.propose.neighbours.index import Site
from progfix.propose.neighbours.variables import BUILTINS, bindings, bound_names, free_names, visible_names
from progfix.propose.offers import Offer
from progfix.worker.values import summary
from progfix_mutators.code import trees
from progfix_mutators.code.editing import Splice
from progfix_mutators.code.imports import Import, add_import, module_name, refer
from progfix_mutators.code.trees import Function
from progfix_mutators.code.writing import literal

SUSPECTS, CHECKS_AT_ONE_PLACE = 12, 6
OPENING_COST, INNER_COST = 1.6, 3.0  # of a check in the function that the test calls, and further in
OWN_WORDS_COST = 0.3  # of a message that neither the test nor the file gives
CLASS_COST, MESSAGE_COST, CONVERSION_COST, UNCONDITIONAL_COST = 1.5, 3.0, 4.0, 2.0
STACK_DEPTH = 3
# These show a fault in the code, not in its input, so no other exception should hide them.
FAULTS = frozenset({"NameError", "UnboundLocalError", "RecursionError", "ImportError", "AssertionError"})


def checks(scene: Scene) -> Iterator[Offer]:
    """Refuse, or warn of, an input like the test's."""
    test = scene.test
    asked = test.warns or test.raises
    if asked is None or (not test.warns and test.error[0] == asked.name and scene.raiser):
        return
    verb = "give a" if test.warns else "raise"
    for seen, gap, after, base in _gaps(scene):
        if (spelt := _spelt(scene, gap, asked.name)) is None:
            continue
        name, needs = spelt
        act, more = _warning(scene, gap, name) if test.warns else (f"raise {name}({{}})", [])
        insert = gap.editor.insert_after if after else gap.editor.insert_before
        subjects = list(scene.observation.statements[seen.editor.file][seen.node.lineno].writes)
        if base == INNER_COST:  # far from the test, only what the test handed in is worth refusing
            values, given = state(scene, scene.outcome, seen), _given(scene)
            subjects = [each for each in subjects if repr(values.get(each, ...)) in given]
        found = sorted(conditions(scene, seen, subjects, " ".join(asked.pieces)), key=lambda each: each.cost)
        for condition in found[:CHECKS_AT_ONE_PLACE]:
            for message, cost in _messages(gap, asked, condition):
                code = f"if {condition.code}:\n{gap.indented(act.replace('{}', message, 1))}"
                why = f"{verb} `{asked.name}` when `{condition.code}`, as {test.name} expects"
                yield Offer((*needs, *more, insert(gap.node, code)), base + condition.cost + cost, why)
        if test.warns and isinstance(seen.node, Function) and base == OPENING_COST:
            subject = seen.owner.name if seen.owner and seen.node.name == "__init__" else seen.node.name
            if asked.pieces or "Deprecat" in asked.name:
                message = literal(gap.editor, " ".join(asked.pieces) or f"{subject} is deprecated")
                why = f"give the `{asked.name}` that {test.name} expects of `{subject}`"
                splice = insert(gap.node, act.replace("{}", message, 1))
                yield Offer((*needs, *more, splice), base + UNCONDITIONAL_COST, why)


def _gaps(scene: Scene) -> Iterator[tuple[Site, Site, bool, float]]:
    """Where the tested variables are set, what the check goes beside, whether after it, and the cost."""
    suspects = list(scene.suspects(SUSPECTS))
    frames = [scene.site(*each) for each in scene.outcome.stack[-STACK_DEPTH:]]
    inner = [
        scene.site(each.editor.file, each.function.lineno)
        for each in [*frames, *suspects]
        if each and each.function
    ]
    for site in dict.fromkeys([*scene.entry_points, *filter(None, inner)]):
        if isinstance(site.node, Function) and (first := first_statement(site)):
            cost = OPENING_COST if site in scene.entry_points else INNER_COST
            refusals = _opening_checks(first)
            yield site, refusals[-1] if refusals else first, bool(refusals), cost
            if refusals:
                yield site, first, False, cost + OWN_WORDS_COST
    # A value is best checked where it is made, and the one that set off an exception is the likeliest.
    read = {word for each in frames if each for word in each.words}
    earlier = [site for each in frames if each and each.function for site in sites_in(each, each.function)]
    for site in dict.fromkeys([*suspects, *(each for each in earlier if bound_names([each.node]) & read)]):
        if isinstance(site.node, ast.Assign) and site.function:
            yield site, site, True, OPENING_COST if bound_names([site.node]) & read else INNER_COST


def _given(scene: Scene) -> set[str]:
    """The values that the failing statement spells out or names, as a trace would show them."""
    values = [*scene.test.values.values(), *scene.observation.material]
    for node in scene.test.failed:
        with contextlib.suppress(ValueError, TypeError):
            values += [ast.literal_eval(node)] if isinstance(node, ast.expr) else []
    return {repr(summary(each)) for each in values}


def _opening_checks(first: Site) -> list[Site]:
    found = []
    for site in sites_in(first, first.scope):
        if site.node.col_offset == first.node.col_offset:
            if not (
                isinstance(site.node, ast.If)
                and trees.is_guard(site.node)
                and isinstance(site.node.body[-1], ast.Raise)
            ):
                break
            found.append(site)
    return found


def _messages(gap: Site, asked: Asked, condition: Condition) -> Iterator[tuple[str, float]]:
    if asked.pieces:
        words = " ".join(asked.pieces)
        lacks_subject = words.startswith(("must ", "cannot ", "should ", "is "))
        yield literal(gap.editor, f"{condition.subject} {words}" if lacks_subject else words), 0.0
        return
    # The nearest refusal of the same variable has the words for it.
    visible = visible_names(gap.editor, gap.node, after=True)
    for site in sorted(sites_in(gap, gap.scope), key=lambda each: abs(each.node.lineno - gap.node.lineno)):
        match site.node:
            case ast.Raise(ast.Call(func, [ast.JoinedStr() as message])) if (
                trees.last_word(func) == asked.name
            ):
                names = free_names([message])
                if condition.subject in names and visible.issuperset(names):
                    code = gap.editor.source(message)
                    yield (f"\n{gap.indented(code)}\n" if "\n" in code else code), 0.0
                    return
    yield literal(gap.editor, f"{condition.subject} must be {condition.requirement}"), OWN_WORDS_COST


def _warning(scene: Scene, site: Site, category: str) -> tuple[str, list[Splice]]:
    """The call that warns, with braces for its message, and the import that it needs."""
    names = bindings(site.editor.tree)
    if "warn" in names:
        return f"warn({{}}, {category}, stacklevel=2)", []
    return f"warnings.warn({{}}, {category}, stacklevel=2)", add_import(
        site.editor, Import("warnings"), scene.texts
    )


def _spelt(scene: Scene, site: Site, name: str) -> tuple[str, list[Splice]] | None:
    """How the file writes the class, and the import that this needs."""
    if name in BUILTINS or name in bindings(site.editor.tree):
        return name, []
    for other in scene.near(site).home.by_word.get(f".{name}", ()):
        for each in other.expressions:
            if isinstance(each, ast.Attribute) and each.attr == name:
                return trees.spelling(each), []
    for defined in scene.definitions(name):
        return refer(
            site.editor, module_name(defined.editor.file, scene.texts, site.editor), name, scene.texts
        )
    return None


def other_exception(scene: Scene) -> Iterator[Offer]:
    """The code fails where the test wants it to, with another class or in other words."""
    asked, (raised, _) = scene.test.raises, scene.test.error
    if asked is None or (site := scene.raiser) is None or (spelt := _spelt(scene, site, asked.name)) is None:
        return
    (name, needs), editor = spelt, site.editor
    message = literal(site.editor, " ".join(asked.pieces)) if asked.pieces else ""
    why = f"raise the `{asked.name}` that {scene.test.name} expects"
    match site.node:
        case ast.Raise(ast.Call(func, arguments) as call) if trees.last_word(func) == raised:
            retyped = [*needs, editor.replace(func, name)] if trees.last_word(func) != asked.name else []
            if retyped:
                yield Offer(tuple(retyped), CLASS_COST, why)
            if message and all(isinstance(each, ast.Constant) for each in arguments):  # so no value is lost
                reworded = editor.replace(arguments[0], message) if arguments else editor.add(call, message)
                yield Offer((*retyped, reworded), MESSAGE_COST, why)
        case ast.Raise(None | ast.Name() as bare, None):
            code = f"raise {name}({message})" if message or bare is None else f"raise {name}"
            yield Offer((*needs, editor.replace(site.node, code)), CLASS_COST + (not message), why)
        case ast.Assert(test, words):
            refusal = f"raise {name}({message or (editor.source(words) if words else '')})"
            code = f"if {_negated(site, test)}:\n{site.indented(refusal)}"
            yield Offer((*needs, editor.replace(site.node, code)), CLASS_COST, why)
        case _ if raised != asked.name and raised not in FAULTS:
            yield from _conversions(scene, asked, raised)


def _conversions(scene: Scene, asked: Asked, raised: str) -> Iterator[Offer]:
    """Catch what a statement raises, and raise what the test expects."""
    for depth, place in enumerate(reversed(scene.outcome.stack[-STACK_DEPTH:])):
        site = scene.site(*place)
        if site is None or hasattr(site.node, "body"):
            continue
        wanted, caught = _spelt(scene, site, asked.name), _spelt(scene, site, raised)
        if wanted is None or caught is None:
            continue
        editor, outer = site.editor, site.editor.parents[site.node]
        message = literal(site.editor, " ".join(asked.pieces)) if asked.pieces else "str(error)"
        clause = f"except {caught[0]} as error:\n{site.indented(f'raise {wanted[0]}({message}) from error')}"
        if isinstance(outer, ast.Try) and site.node in outer.body and outer.handlers:
            splice = editor.replace(outer.handlers[0], f"{clause}\n{editor.source(outer.handlers[0])}")
        else:
            splice = editor.replace(site.node, f"try:\n{site.indented(editor.source(site.node))}\n{clause}")
        why = f"turn the `{raised}` into the `{asked.name}` that {scene.test.name} expects"
        yield Offer((*wanted[1], *caught[1], splice), CONVERSION_COST + depth, why)


def _negated(site: Site, test: ast.expr) -> str:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return trees.spelling(test.operand)
    return ast.unparse(ast.UnaryOp(ast.Not(), test))


def other_warning(scene: Scene) -> Iterator[Offer]:
    """The code prints, or warns in another category, where the test waits for a warning."""
    if (asked := scene.test.warns) is None:
        return
    for site in scene.suspects(len(scene.context.line_costs)):
        call = site.node.value if isinstance(site.node, ast.Expr) else None
        if not isinstance(call, ast.Call) or trees.callee(call) not in ("warn", "print") or not call.args:
            continue
        if (spelt := _spelt(scene, site, asked.name)) is None:
            continue
        (name, needs), editor = spelt, site.editor
        given = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "category")]
        if trees.callee(call) == "print":
            act, more = _warning(scene, site, name)
            splices = [*more, editor.replace(call, act.replace("{}", editor.source(call.args[0]), 1))]
        else:
            splices = [editor.replace(given[0], name) if given else editor.add(call, name)]
        yield Offer((*needs, *splices), CLASS_COST, f"give the `{asked.name}` that {scene.test.name} expects")
