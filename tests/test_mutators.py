import ast
import pprint
import random
import re
import warnings

import pytest

import programs
from progfix_mutators import Facts
from progfix_mutators.costs import SET_COSTS, set_cost, weights
from progfix_mutators.engine import Engine, applicable
from progfix_mutators.registry import mutators
from progfix_mutators.source import Source
from support import added, write

MATCH = """\
def route(command, limit):
    match command:  # the first that fits
        case 200 | -1 | "ok":
            return limit
        case ["go", (1 | 2) as steps, *rest] if steps < limit:
            return steps, rest
        case [first, * _]:
            return first
        case {"kind": Kind.BIG, **others}:
            return others
        case Point(x=0, y=None):
            return True
        case a, b:
            return a - b
"""
EXAMPLES = [
    pytest.param(mutator, example, id=f"{mutator.name}-{number}")
    for mutator in mutators()
    for number, example in enumerate(mutator.examples)
]


@pytest.mark.parametrize(("mutator", "example"), EXAMPLES)
def test_example(mutator, example):
    source = Source(example.before, example.facts)
    proposals = [
        each
        for line in source.by_line
        for site, rule in applicable(source, line, mutator.tier)
        if rule is mutator
        for each in mutator.function(site, site.node)
        if each.cost < float("inf")
    ]
    # A tag that costs.json lacks would make its edits nearly free.
    assert all(each.cost + set_cost(mutator.name, each.tag) > 0 for each in proposals)
    offered = {example.before[: each.start] + each.text + example.before[each.end :] for each in proposals}
    offered -= {example.before}
    if example.after is None:
        assert not offered
    else:
        assert example.after in offered


LOCAL = ("operators", "statements")  # these take nothing from the rest of the file
WITHIN_A_STATEMENT = ("literals", "operators", "regexes", "tables")


def comments(text):
    return re.findall(r"  # [\w ]+", text)


def edited(text, line, facts=None):
    return {edit.apply(text): edit for edit in Engine(Source(text, facts, {line})).edits(line)}


def styles(text):
    yield text
    yield text.replace("\n", "\r\n").replace("    ", "\t").removesuffix("\r\n")


@pytest.mark.parametrize("text", [*styles(programs.VARIED), *styles(programs.SCRIPT), MATCH], ids=range(5))
def test_every_edit_compiles_and_keeps_the_rest_of_the_file(text):
    generator = random.Random(text)
    kinds = ["int", "str", "list[int]", "list[tuple[int]]", "dict[str]", "bool", "float"]
    names = sorted(set(re.findall(r"[a-z_]+", text)))
    lines = range(1, text.count("\n") + 2)
    seen = {name: generator.choice(kinds) for name in names}
    facts = Facts(
        kinds=[(line, name, seen[name]) for line in lines for name in names],
        errors=[(line, "NameError: name 'total' is not defined") for line in lines[::3]],
        mismatches=[('it\'s "x"\n', "x y"), (3, 4)],
        material=["a\\b {c}"],
    )
    broken, count = {}, 0
    drawn = 1 if len(lines) > 50 else 3  # the long program has many more statements, each slower to check
    for known in (None, facts):
        engine = Engine(Source(text, known))
        by_rule = {}
        for line in lines:
            for edit in engine.edits(line):
                by_rule.setdefault((line, edit.rule), []).append(edit)
        for edit in (
            each for edits in by_rule.values() for each in generator.sample(edits, min(len(edits), drawn))
        ):
            count += 1
            patched = edit.apply(text)
            assert patched != text
            if edit.family in WITHIN_A_STATEMENT:
                assert comments(patched) == comments(text), edit
            if "\r\n" in text:
                assert "\n" not in patched.replace("\r\n", "")
            try:
                with warnings.catch_warnings(action="ignore"):
                    compile(patched, "patched", "exec", dont_inherit=True)
            except SyntaxError as error:
                if "nonlocal" in error.msg:
                    continue  # it parses; only the compiler knows this, and workers rule the candidate out
                broken.setdefault(edit.rule, (error.msg, text[edit.start : edit.end], edit.text))
                continue
            if slot := edit.slot:
                holed = f"{text[: slot.start]}{slot.before}({edit.filling}){slot.after}{text[slot.end :]}"
                if ast.dump(ast.parse(holed)) != ast.dump(ast.parse(patched)):
                    broken.setdefault(
                        edit.rule, ("its filling means something else", edit.filling, edit.text)
                    )
    assert count > 250
    assert not broken, pprint.pformat(broken, width=200)


def test_a_long_file_is_parsed_only_around_the_lines_in_question():
    text = "".join(f"def f{number}(a, b):\n    return a - b\n\n" for number in range(100))
    source = Source(text, lines={152})
    assert len(source.by_line) < 5
    assert text.replace("f50(a, b):\n    return a - b", "f50(a, b):\n    return b - a") in {
        edit.apply(text) for edit in Engine(source).edits(152)
    }


def test_an_excerpt_gets_the_same_edits_in_the_same_places():
    method = "    def m{0}(self, a):\n        if a:\n            return a - {0}\n\n        return 0\n\n"
    text = "class A:\n" + "".join(map(method.format, range(40))) + "x = A().m1(2) - 1"
    for line in (123, 124, 126, 242):
        part, whole = (Engine(Source(text, lines=lines)) for lines in ({line}, None))
        found = [
            {(each.start, each.end, each.text) for each in engine.edits(line) if each.family in LOCAL}
            for engine in (part, whole)
        ]
        assert found[0] == found[1] != set()
        assert len(part.source.tree.code) < len(text) / 2


def test_every_cost_and_weight_belongs_to_a_mutator():
    assert all(table.keys() <= {each.name for each in mutators()} for table in weights().values())
    assert SET_COSTS.keys() - {each.name for each in mutators()} == {"ingredients", "rates", "synthesise"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("200", "201"),
        ('"go"', '"Go"'),
        ("steps < limit", "steps <= limit"),
        ("y=None", "y=0"),
        ("a, b:", "b, a:"),
    ],
)
def test_slips_in_the_patterns_and_guards_of_match(old, new):
    assert MATCH.replace(old, new) in edited(MATCH, 2)


@pytest.mark.parametrize("padding", [0, 200])
@pytest.mark.parametrize("glue", [" + ", "\n        + "])
def test_a_very_long_statement_stops_no_edit_of_another(glue, padding):
    terms = glue.join(f"{n} * é" for n in range(1000))
    text = f"def f(é):\n    y = ({terms})  # fitted\n    return y - é\n" + "\n" * padding
    line = text.count("\n") - padding
    assert text.replace("y - é", "y + é") in edited(text, line)
    assert Source(text, lines={2, line}).skipped == {2: "it nests too deeply"}


@pytest.mark.parametrize("padding", [0, 200])
@pytest.mark.parametrize(
    "newer",
    [
        "type Pair[T] = tuple[T, T]",
        "def first[T = int](xs: list[T]) -> T: return xs[0]",
        """s = f"{"-".join(["a"])}" """,
        "s = t'{n} items'",
        "try: pass\nexcept KeyError, OSError: pass",
    ],
)
def test_syntax_of_any_newer_python(newer, padding):
    text = "def f[T](a: T, b):\n    return a - b\n" + "\n" * padding + newer + "\n"
    assert text.replace("a - b", "b - a") in edited(text, 2)
    edited(text, padding + 3)


@pytest.mark.parametrize("header", ["", "from . import units\n"])
@pytest.mark.parametrize(
    ("statement", "plausible", "absurd"),
    [
        ("total += step", "total += limit", "total += 0"),
        ("done = step < 5", "done = limit < 5", "done = 1 < 5"),
    ],
)
def test_edits_that_nobody_would_write_are_not_offered(header, statement, plausible, absurd):
    text = f"{header}def f(total, step, limit):\n    {statement}\n    return total\n"
    edits = edited(text, 2 + bool(header))
    assert text.replace(statement, plausible) in edits
    assert text.replace(statement, absurd) not in edits


def test_a_projects_file_is_priced_by_the_fixes_of_projects():
    text = "def f(size):\n    return wrap(size, strict=True)\n"
    alone, in_package = (edited(head + text, 3) for head in ("import units\n", "from . import units\n"))
    costs = [next(x.cost for x in each.values() if x.rule == "flip_constant") for each in (alone, in_package)]
    assert costs[1] < costs[0]


def test_words_in_strings_and_comments_decide_nothing():
    plain = "def f(a, b):\n    if a:\n        return b\n    return a + 'x'\n"
    wordy = plain.replace("return b", "return b  # yield input() lambda\n# global a")
    assert (
        {edit.text for edit in edited(plain, 2).values() if edit.rule == "add_guard"}
        == {edit.text for edit in edited(wordy, 2).values() if edit.rule == "add_guard"}
        != set()
    )


def test_types_rule_out_edits_that_can_only_raise():
    text = "def f(items, n):\n    return n - 1\n"
    typed = Engine(Source(text, Facts(kinds=[(1, "items", "list[int]"), (1, "n", "int")])))
    assert "items" in {edit.text for edit in Engine(Source(text)).edits(2)}
    assert "items - 1" not in {edit.filling for edit in typed.edits(2)}
    assert typed.ruled_out > 0


def test_another_package_adds_mutators_and_those_that_fail_are_left_out(progfix, tmp_path):
    plugin = """\
import libcst as cst
from progfix_mutators import Example, mutator

@mutator(cst.Name, Example("x", "y"))
def clumsy(site, node):
    "Never anything."
    yield 1 / 0

@mutator(cst.Name, Example("x = width", "x = width * 25.4"))
def convert_units(site, node):
    "A length left in inches."
    if site.is_value:
        yield site.replace(f"{site.text} * 25.4", cost=3)
"""
    write(
        tmp_path,
        {
            "site/units.py": plugin,
            "site/units-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: units\nVersion: 1\n",
            "site/units-1.dist-info/entry_points.txt": "[progfix.mutators]\nu = units\nn = not_there\n",
            "prog.py": "def area(width, height):\n    return width ** 2 * height\n",
            "cases.jsonl": [[[w, h], (w * 25.4) ** 2 * h] for w, h in ((1, 2), (3, 5), (7, 1))],
        },
    )
    run = progfix(
        "repair",
        "prog.py",
        "cases.jsonl",
        "--first",
        cwd=tmp_path,
        env={"PYTHONPATH": str(tmp_path / "site")},
    )
    assert added(run.stdout) == ["return (width * 25.4) ** 2 * height"]
    assert b"a length left in inches" in run.stderr
    listed = progfix("mutants", "prog.py", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})
    assert b" 3.0  units" in listed.stdout
    assert b"units.clumsy" in listed.stderr and b"ZeroDivisionError" in listed.stderr
    assert b"not_there" in listed.stderr and b"Traceback" not in listed.stderr


def test_ctrl_c_while_libcst_places_the_nodes_is_still_ctrl_c(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("libcst.Name._codegen_impl", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Source("def f(a):\n    if a:\n        return a\n")
