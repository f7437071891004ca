"""The exception or the warning that a test waits for. The templates of checks.toml say when to give it."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence

from progfix.program.expectation import Asked, Expectation
from progfix.propose.proposer import Proposer
from progfix.worker.errors import places
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import module_name, refer, resolved
from progfix_mutators.code.writing import literal
from progfix_mutators.evidence import Offer
from progfix_mutators.templates import library
from progfix_mutators.templates.engine import Draft

FUNCTIONS, MOST_CHECKS, STACK_DEPTH = 3, 60, 3
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")
# These show a fault in the code, not in its input, so no check should hide them.
FAULTS = frozenset({"NameError", "UnboundLocalError", "RecursionError", "ImportError", "AssertionError"})

Suspect = tuple[Editor, trees.Statement]


def _frames(proposer: Proposer, test: Expectation) -> list[tuple[Editor, ast.stmt]]:
    """The statements that the test's exception came through, the innermost first."""
    editors = ((proposer.project.editor(file), line) for file, line in test.outcome.stack[::-1][:STACK_DEPTH])
    return [(ed, found) for ed, line in editors if ed and (found := places.statement_at(ed.tree, line))]


def _spelt(proposer: Proposer, ed: Editor, name: str) -> tuple[str, list[Splice]] | None:
    """How the file writes the class, and the import that this needs."""
    project = proposer.project
    if names.is_known(ed, ed.tree, name):
        return name, []
    for node in (each for each in names.spelt(ed, name) if isinstance(each, ast.Attribute)):
        return trees.spelling(node), []
    for home, _ in project.nodes(name, ast.ClassDef):
        return refer(ed, module_name(home.file, project.texts, ed), name, project.texts)
    return None


def checks(proposer: Proposer, test: Expectation, suspects: Sequence[Suspect]) -> Iterator[Offer]:
    """Refuse, or warn of, an argument like the test's."""
    asked = test.warns or test.raises
    if asked is None or (not test.warns and test.error[0] in (asked.name, *FAULTS) and test.outcome.stack):
        return
    ran = dict.fromkeys((ed, ed.function_of(each)) for ed, each in (*_frames(proposer, test), *suspects))
    functions = [(ed, each) for ed, each in ran if each]
    functions.sort(key=lambda x: test.named.isdisjoint(map(trees.name_of, (x[1], x[0].parents[x[1]]))))
    for index, (ed, function) in enumerate(functions[:FUNCTIONS]):
        if spelt := _spelt(proposer, ed, asked.name):
            found = _checks(proposer, ed, function, asked, spelt[0], bool(test.warns))
            for offer in itertools.islice(found, MOST_CHECKS):
                why = f"give the `{asked.name}` that {test.name} expects"
                splices = [*offer.splices, *spelt[1]]
                yield offer._replace(why=why, splices=splices).having({"inner check": float(bool(index))})


def _checks(
    proposer: Proposer, ed: Editor, function: trees.Function, asked: Asked, spelt: str, warns: bool
) -> Iterator[Offer]:
    body, message = trees.body(function), " ".join(asked.pieces)
    first = next((x for x in body if not _is_refusal(x)), body[0])
    warn, needed = resolved(ed, "warnings.warn", proposer.project.texts) if warns else ("", [])
    taken = [name for name in map(trees.name_of, trees.items(function)) if name not in trees.RECEIVERS]
    engine, drafts, words = proposer.engine(ed), list[Draft](), set(re.findall(r"\w+", message))
    numbers = NUMBER.findall(message)[:2] or ["0"]
    for template, name, number in itertools.product(library.written("checks"), taken or [""], numbers):
        kind, wanted = engine.filler(first).kind_seen(name), template.kinds.get("name1")
        if (kind and wanted and kind not in wanted) or (not warns and "$name1" not in template.after):
            continue
        text = f"{name} {message}" if re.match(r"must|cannot|should|is ", message) else message
        text = literal(ed, text or template.why.replace("$name1", name).replace("$number1", number))
        action = f"{warn}({text}, {spelt}, stacklevel=2)" if warns else f"raise {spelt}({text})"
        features = {
            "check": 1.0,
            "check is stated": float(bool(re.search(template.error, message.lower()))),
            "check's subject is named": float(name in words),
        }
        given = {"name1": name, "number1": number, "action": action}
        drafts += engine.apply(template, first, features, given)
    return (each._replace(splices=[*each.splices, *needed], family="") for each in engine.offers(drafts))


def _is_refusal(statement: ast.stmt) -> bool:
    return trees.is_guard(statement) and isinstance(vars(statement)["body"][-1], ast.Raise)


def other_exception(proposer: Proposer, test: Expectation) -> Iterator[Offer]:
    """The code fails where the test wants it to, with another class or in other words."""
    asked, raised = test.raises, test.error[0]
    for ed, statement in _frames(proposer, test)[:1]:
        if asked is None or (spelt := _spelt(proposer, ed, asked.name)) is None:
            return
        (name, needs), why = spelt, f"raise the `{asked.name}` that {test.name} expects"
        message = literal(ed, " ".join(asked.pieces)) if asked.pieces else ""
        match statement:
            case ast.Raise(ast.Call(_, given) as call) if trees.callee(call) == raised:
                retyped = [ed.replace(call.func, name), *needs] if raised != asked.name else []
                yield Offer("another exception", why, retyped)
                if message and all(isinstance(each, ast.Constant) for each in given):  # so no value is lost
                    reworded = ed.replace(given[0], message) if given else ed.add(call, message)
                    yield Offer("another exception", why, [reworded, *retyped])
            case ast.Raise(None | ast.Name(), None):
                splice = ed.replace(statement, f"raise {name}({message})")
                yield Offer("another exception", why, [splice, *needs])
