"""Doubts about patches that pass a pytest suite by luck."""

import pytest

from progfix.assess import luck
from progfix.core.observation import Observation, Outcome
from progfix.core.variant import Candidate, Variant
from progfix.worker.errors.records import Fault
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


@pytest.mark.parametrize(("new", "kinds"), [("name", ["unwritten"]), ("max_size", [])])
def test_a_new_name_that_is_not_defined_yet_is_not_swapped_for_a_stranger(new, kinds):
    old = "max_size = 3\ndef cut(name):\n    return name\n"
    text = old.replace("return name", "return name[:max_sise]")
    failure = Outcome(0, RAISED, errors=[Fault("raised", ("NameError",), "", (), missing="max_sise")])
    root = Observation(Variant({"a.py": text}), [failure], {}, {}, {}, old_texts={"a.py": old})
    start = text.index("max_sise")
    patched = root.variant.after(Candidate("a.py", Edit(start, start + len("max_sise"), new, 3, 1.0, "")))
    assert [each.kind for each in luck.luck_signs(root, patched)] == kinds
