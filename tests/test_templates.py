"""Templates: the examples beside the written ones, and what the matcher and the filler promise."""

import ast
import itertools
import random
import re
from pathlib import Path

import pytest

from progfix_mutators import ranker
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.project import Project
from progfix_mutators.evidence import Evidence
from progfix_mutators.naturalness import Naturalness
from progfix_mutators.templates import library
from progfix_mutators.templates.abstraction import Example, abstracted, narrowest
from progfix_mutators.templates.engine import Engine, editable
from progfix_mutators.templates.rendering import code_of
from progfix_mutators.templates.template import Template

ENTRIES = [
    (name, entry) for name in ("slips", "traps", "errors", "checks") for entry in library.entries(name)
]
IDS = [f"{name}: {entry['before']} -> {entry['after']}"[:70] for name, entry in ENTRIES]


def engine_for(text, evidence=None):
    project = Project({"a.py": text})
    return Engine(ranker.Ranker(project, evidence or Evidence()), project.editor("a.py"))


def edited(text, offer):
    for _, start, end, code, _ in sorted(offer.splices, key=lambda each: each[1:3], reverse=True):
        text = text[:start] + code + text[end:]
    return text


def results(templates, text, evidence=None, given=None):
    """What the templates make of the text, wherever they apply."""
    seen, shelf = {}, library.Shelf(templates, lambda *_: {})
    engine = engine_for(text, evidence or Evidence(kinds={"a.py": seen}))
    nodes = [node for each in engine.ed.by_line.values() for node in editable(engine.ed, each)]
    drafts = [each._replace(bound=(given or {}) | each.bound) for each in engine.drafts(nodes, shelf, {})]
    for draft in drafts:  # as if a run had seen what the template asks for
        for name, kinds in draft.template.kinds.items():
            codes = [code_of(engine.ed, draft.bound[name])] if name in draft.bound else engine.ed.named
            seen.update({(draft.node.lineno, code): min(kinds) for code in codes})
    return [edited(text, each) for each in itertools.islice(engine.offers(drafts), 500)]


@pytest.mark.parametrize(("name", "entry"), ENTRIES, ids=IDS)
def test_a_written_template_does_what_its_examples_say(name, entry):
    templates, (before, after) = library.templates_of(entry), entry["example"]
    given = {"name1": "n", "number1": "3", "action": "act()"} if name == "checks" else {}
    assert after in results(templates, before, given=given)
    if entry["before"] not in ("$value", "$statement", "$code1") or "never" in entry:
        assert results(templates, entry["never"]) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import re\nre.sub(a, b, s, F)", "import re\nre.sub(a, b, s, flags=F)"),
        ("import re as rx\nrx.sub(a, b, s, F)", "import re as rx\nrx.sub(a, b, s, flags=F)"),
        (
            "from re import sub as swap\nswap(a, b, s, F)",
            "from re import sub as swap\nswap(a, b, s, flags=F)",
        ),
        (
            "from itertools import groupby\ngroupby(key=f, iterable=x)",
            "from itertools import groupby\ngroupby(key=f, iterable=sorted(x, key=f))",
        ),
    ],
)
def test_a_call_matches_by_what_it_means(before, after):
    assert after in results(library.written("traps"), before)


@pytest.mark.parametrize(
    ("template", "before", "after"),
    [
        (("$value", "$value.lower()"), "x = a + b", "x = (a + b).lower()"),
        (("$one * $other", "$one + $other"), "x = -(a * b)", "x = -(a + b)"),
        (("$value", "list($value)"), "f(x for x in y)", "f(list(x for x in y))"),
        (("f()", "f('a', 'b', n=1)"), "x = f()", 'x = f("a", "b", n=1)'),
        (("$f(*$rest)", "$f(*$rest, 1, 2)"), "x = g()", "x = g(1, 2)"),
        (("[]", "[1, 2]"), "x = []", "x = [1, 2]"),
        (("$value", "$value or ''"), 'x = f"{a}"', "x = f\"{a or ''}\""),
        (
            ("$f(*$rest)", "$f(*$rest, n=1)"),
            "g(\r\n  a,  # one\r\n)\r\n",
            "g(\r\n  a,  # one\r\n  n=1,\r\n)\r\n",
        ),
        (
            ("$statement", "if ok:\n    $statement"),
            "def f():\n\tg(1,\n\t  2)\n",
            "def f():\n\tif ok:\n\t\tg(1,\n\t\t  2)\n",
        ),
    ],
)
def test_new_code_is_written_as_the_file_would(template, before, after):
    assert after in results([Template(*template, "", "")], before)


def test_only_the_last_argument_can_become_a_keyword():
    template = Template("$f(*$rest, $value)", "$f(*$rest, n=$value)", "", "")
    assert results([template], "g(a, b)") == ["g(a, n=b)"]


def test_a_hole_takes_no_variable_that_is_set_only_later():
    text = "def f(a):\n    g(1)\n    late = 2\n"
    found = results([Template("$number1", "$name1", "", "")], text)
    assert text.replace("1", "a") in found and text.replace("1", "late") not in found


def test_the_run_rules_out_what_an_object_lacks():
    templates, text = (
        [Template("$name1", "$name1.lower()", "", ""), Template("$name1", "$name1.$attribute1", "", "")],
        "def f(p):\n    g(p)\n",
    )
    seen = Evidence(kinds={"a.py": {(2, "p"): "Point"}}, members={"Point": ["x", "move("]})
    assert results(templates, text, seen) == [text.replace("g(p)", "g(p.x)")]


@pytest.mark.parametrize(
    ("old", "new", "patterns"),
    [
        ("y = f(a, b)", "y = f(a, b, key=k)", ("$callee1(*$rest)", "$callee1(*$rest, $keyword1=$name1)")),
        ("y = d[k] + 1", "y = d.get(k) + 1", ("$value1[$value2]", "$value1.$attribute1($value2)")),
        ("y = s", "y = s.strip('/')", ("$name1", "$name1.$attribute1($text1)")),
    ],
)
def test_an_example_is_abstracted_to_what_it_changes(old, new, patterns):
    one, other = Editor("", old), Editor("", new)
    assert abstracted(narrowest(Example(one, one.tree.body[0], other, other.tree.body)))[:2] == patterns


def test_mined_templates_recur_and_hold_no_project_s_text():
    history = library.history()
    assert len(history["source"]) >= 150
    for before, after, repositories, _ in history["templates"]:
        assert repositories >= 4 and not re.search(r"['\"][^'\",)]", f"{before} {after}".replace("''", ""))


@pytest.mark.parametrize("seed", range(3))
def test_offers_for_real_code_parse(seed):
    text = Path(ranker.__file__).read_text()
    engine, chosen = engine_for(text), random.Random(seed)
    original = ast.dump(engine.ed.tree)
    for statement in chosen.sample(list(engine.ed.by_line.values()), 4):
        drafts = engine.drafts(editable(engine.ed, statement), library.general(), {})
        for offer in itertools.islice(engine.offers(drafts), 60):
            assert ast.dump(ast.parse(edited(text, offer))) != original, offer.rule


@pytest.mark.parametrize("line", ["if a == b: pass", "a = b", "print(a or b)"])
def test_no_operand_is_set_against_itself(line):
    found = results([Template("$name1", "$name2", "", "")], f"def f(a, b, c):\n    {line}\n")
    assert f"def f(a, b, c):\n    {line.replace('b', 'c')}\n" in found
    assert f"def f(a, b, c):\n    {line.replace('b', 'a')}\n" not in found


def general_offers(text, line, count=12):
    engine = engine_for(text)
    drafts = engine.drafts(editable(engine.ed, engine.ed.by_line[line]), library.general(), {})
    return [edited(text, each) for each in itertools.islice(engine.offers(drafts), count)]


def test_passing_a_name_on_reads_naturally_though_that_name_never_was():
    text = "def f(self, a, b, size):\n    self.a = a\n    self.b = b\n    self.size = a\n"
    start = text.rindex("self")
    assert Naturalness(text, start, len(text), []).gain(len(text) - 2, len(text) - 1, "size") > 0


def test_a_private_helper_that_nothing_calls_is_a_likely_callee():
    helpers = "".join(f"def {name}(x): ...\n" for name in ("_add", "_bend", "_cut", "_dye", "_zip"))
    text = helpers + "g = _add, _bend, _cut, _dye\ndef f(a):\n    return hold(a)\n"
    found = [each for each in general_offers(text, 8, 40) if re.search(r"return _\w+\(a\)", each)]
    assert found[0] == text.replace("hold", "_zip")


def test_no_offer_calls_a_module_or_breaks_a_call():
    found = general_offers("import os\ndef f(a, b):\n    return divmod(a, b)\n", 3, 300)
    assert found and not any(re.search(r"\bos\(|divmod\(\w\)$", each) for each in found)


def test_an_edit_that_was_made_in_many_roles_is_tried_in_another():
    text = "def has(name): ...\ndef f():\n    if 'x':\n        return has('y')\n"
    assert text.replace("if 'x'", "if has('x')") in general_offers(text, 3, 100)
