import ast
import pprint
import random
import re
import warnings

import pytest

import programs
from progfix_mutators import Facts
from progfix_mutators.engine import Engine, applicable
from progfix_mutators.registry import mutators
from progfix_mutators.source import Source
from support import added, write

EXAMPLES = [
    pytest.param(mutator, example, id=f"{mutator.name}-{number}")
    for mutator in mutators()
    for number, example in enumerate(mutator.examples)
]


@pytest.mark.parametrize(("mutator", "example"), EXAMPLES)
def test_example(mutator, example):
    source = Source(example.before, example.facts)
    offered = {
        example.before[: each.start] + each.text + example.before[each.end :]
        for line in source.by_line
        for site, rule in applicable(source, line, mutator.tier)
        if rule is mutator
        for each in mutator.function(site, site.node)
        if each.cost < float("inf")
    } - {example.before}
    if example.after is None:
        assert not offered
    else:
        assert example.after in offered


def styles(text):
    yield text
    yield text.replace("\n", "\r\n").replace("    ", "\t").removesuffix("\r\n")


@pytest.mark.parametrize("text", [*styles(programs.VARIED), *styles(programs.SCRIPT)], ids=range(4))
def test_every_edit_compiles_and_keeps_the_rest_of_the_file(text):
    generator = random.Random(1)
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
    for known in (None, facts):
        engine = Engine(Source(text, known))
        by_rule = {}
        for line in lines:
            for edit in engine.edits(line):
                by_rule.setdefault((line, edit.rule), []).append(edit)
        for edit in (
            each for edits in by_rule.values() for each in generator.sample(edits, min(len(edits), 3))
        ):
            count += 1
            patched = edit.apply(text)
            assert patched.startswith(text[: edit.start]) and patched.endswith(text[edit.end :])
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
    assert count > 400
    assert not broken, pprint.pformat(broken, width=200)


def test_a_long_file_is_parsed_only_around_the_lines_in_question():
    text = "".join(f"def f{number}(a, b):\n    return a - b\n\n" for number in range(100))
    source = Source(text, lines={152})
    assert len(source.by_line) < 5
    assert text.replace("f50(a, b):\n    return a - b", "f50(a, b):\n    return b - a") in {
        edit.apply(text) for edit in Engine(source).edits(152)
    }


def test_types_rule_out_edits_that_can_only_raise():
    text = "def f(items, n):\n    return n - 1\n"
    typed = Engine(Source(text, Facts(kinds=[(1, "items", "list[int]"), (1, "n", "int")])))
    assert "items" in {edit.text for edit in Engine(Source(text)).edits(2)}
    assert "items - 1" not in {edit.filling for edit in typed.edits(2)}
    assert typed.ruled_out > 0


def test_another_package_adds_a_mutator_through_an_entry_point(progfix, tmp_path):
    plugin = """\
import libcst as cst
from progfix_mutators import Example, mutator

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
            "site/units-1.dist-info/entry_points.txt": "[progfix.mutators]\nunits = units\n",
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
