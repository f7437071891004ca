"""Doubts about patches that pass a pytest suite by luck."""

import pytest

from progfix.assess import luck
from progfix.core.observation import Observation, Outcome
from progfix.core.variant import Candidate, Variant
from progfix.worker.errors.records import MODULE, Fault, Frame, Value
from progfix.worker.wire import RAISED, WRONG
from progfix_mutators import Edit

TEXT = """\
from urllib.parse import quote

def link(name):
    log(name)
    if name == "..":
        return None
    return "/file/" + quote(name)
"""


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("quote(name)", '"a%2Fb"', ["by heart"]),
        ('name == ".."', '"." == ".."', ["fixed test"]),
        ('name == ".."', "name == name", ["fixed test"]),
        ("    log(name)\n", "", ["deletion"]),
        ("log(name)", "quote._cache.add(name)", ["private"]),
        ('"/file/"', '"/files/"', []),
        ("quote(name)", 'quote(name, safe="")', []),
    ],
)
def test_what_a_person_would_not_write_is_doubted(old, new, kinds):
    root = Observation(Variant({"a.py": TEXT}), [Outcome(0, WRONG, expected="/files/a%2Fb")], {}, {}, {})
    start = TEXT.index(old)
    patched = root.variant.after(Candidate("a.py", Edit(start, start + len(old), new, 1, 1.0, "")))
    assert [each.kind for each in luck.luck_signs(root, patched)] == kinds


def lacking(name):
    fault = Fault("raised", ("NameError",), "", (Frame("a.py", 3, None, "", {}, {}),), missing=name)
    return Outcome(0, RAISED, errors=[fault])


@pytest.mark.parametrize(
    ("use", "old", "new", "kinds"),
    [
        ("x in KNOWN", "def f", "KNOWN = []\ndef f", ["unwritten"]),
        ("x in KNOWN", "def f", "KNOWN = set()\ndef f", ["unwritten"]),
        ("x in KNOWN", "KNOWN", '"KNOWN"', ["unwritten"]),
        ("x in KNOWN", "def f", "from tables import KNOWN\ndef f", []),
        ("KNOWN.append(x)", "def f", "KNOWN = []\ndef f", []),
        ("KNOWN[x] = x", "def f", "KNOWN = {}\ndef f", []),
    ],
)
def test_no_value_is_made_up_for_a_new_constant(use, old, new, kinds):
    text = f"def f(x):\n    x = g(x)\n    {use}\n"
    base = {"a.py": text.replace(use, "pass")}
    root = Observation(Variant({"a.py": text}), [lacking("KNOWN")], {}, {}, {}, old_texts=base)
    start = text.index(old)
    patched = root.variant.after(Candidate("a.py", Edit(start, start + len(old), new, 1, 1.0, "")))
    assert [each.kind for each in luck.luck_signs(root, patched)] == kinds


@pytest.mark.parametrize(("new", "kinds"), [("name", ["unwritten"]), ("max_size", [])])
def test_a_new_name_that_is_not_defined_yet_is_not_swapped_for_a_stranger(new, kinds):
    old = "max_size = 3\ndef cut(name):\n    return name\n"
    text = old.replace("return name", "return name[:max_sise]")
    base = {"a.py": old, "b.py": "def other(max_sise):\n    pass\n"}
    root = Observation(Variant({"a.py": text}), [lacking("max_sise")], {}, {}, {}, old_texts=base)
    start = text.index("max_sise")
    patched = root.variant.after(Candidate("a.py", Edit(start, start + len("max_sise"), new, 3, 1.0, "")))
    assert [each.kind for each in luck.luck_signs(root, patched)] == kinds


@pytest.mark.parametrize(
    ("before", "old", "new", "kinds"),
    [
        ("pass", "if member", "if member and not prices", ["unwritten"]),
        ("pass", "def total", "from log import record\ndef total", []),
        ("record(prices)", "if member", "if not member", []),  # the name was no more defined at the base
    ],
)
def test_a_name_that_the_change_left_undefined_is_not_steered_round(before, old, new, kinds):
    text = "def total(prices, member):\n    if member:\n        record(prices)\n    return sum(prices)\n"
    base = {"a.py": text.replace("record(prices)", before)}
    root = Observation(Variant({"a.py": text}), [lacking("record")], {}, {}, {}, old_texts=base)
    start = text.index(old)
    patched = root.variant.after(Candidate("a.py", Edit(start, start + len(old), new, 2, 1.0, "")))
    assert [each.kind for each in luck.luck_signs(root, patched)] == kinds


@pytest.mark.parametrize(
    ("module", "missing", "kinds"),
    [("compat", "PY313", ["unwritten"]), ("compat", "PYY312", []), ("library", "PY313", [])],
)
def test_a_new_name_in_an_own_module_with_another_number_is_no_misspelling(module, missing, kinds):
    old = f"import {module}\nif True:\n    pass\n"
    text, owner = old.replace("True", f"{module}.{missing}"), Value(MODULE, (), module, (), None, None)
    fault = Fault(
        "raised", ("AttributeError",), "", (Frame("a.py", 2, None, "", {}, {}),), missing=missing, owner=owner
    )
    variant = Variant({"a.py": text, "compat.py": "PY312 = True\n"})
    root = Observation(variant, [Outcome(0, RAISED, errors=[fault])], {}, {}, {}, old_texts={"a.py": old})
    start = text.index(missing)
    patched = variant.after(Candidate("a.py", Edit(start, start + len(missing), "PY312", 2, 1.0, "")))
    assert [each.kind for each in luck.luck_signs(root, patched)] == kinds
