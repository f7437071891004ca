"""What a reviewer sees in a patch, and how one is written out."""

import pytest

from progfix.assess.polishing import polished
from progfix.assess.review import review
from progfix.core.variant import Candidate, Variant
from progfix.search.loop import Finding
from progfix_mutators import Edit
from projects import opened

CRATES = '''
    import math


    def heaviest(crates: list[int], spare: int) -> int:
        """The greatest weight, rounded up."""
        total = crates.top()
        return math.ceil(total) + spare


    class Van:
        def load(self):
            return 0 if self.full else 1
'''
SIGNS = [
    ("crates.top()", "max(crates)", {"type error gone", "at the error"}),
    ("crates.top()", "crates.top() if spare else 0", {"guards the error", "new branch"}),
    ("math.ceil(total)", "total", {"new lint"}),
    ("+ spare", "+ spare.real.imaginary", {"new type error"}),
    (" + spare", "", {"new lint", "ignored", "only drops"}),
    ("total = crates.top()", "crates = crates; total = crates.top()", {"idle", "new lint"}),
    ("if self.full", "if self.load", {"unreachable"}),
]


def test_each_sign_is_seen(tmp_path):
    test = "from crates import heaviest\n\ndef test_it():\n    assert heaviest([1, 3], 0) == 3\n"
    with opened(tmp_path, {"crates.py": CRATES, "test_crates.py": test}) as sample:
        root = sample.suite.observe(sample.variant)
        findings = [Finding(sample.variant.after(sample.candidate(old, new)), 1.0) for old, new, _ in SIGNS]
        found = [{each.kind for each in signs} for signs in review(root, findings)]
    assert [wanted - kinds for (*_, wanted), kinds in zip(SIGNS, found, strict=True)] == [set()] * len(SIGNS)
    assert found[0].isdisjoint({"new lint", "new type error", "guards the error"})


LONG = "first_of_the_arguments, second_of_the_arguments, third_of_the_arguments"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "written"),
    [
        ("a in b", "not a in b", "a not in b"),
        ("a == b", "not a == b", "a != b"),
        ("(-x for x in b)", "list(-x for x in b)", "[-x for x in b]"),
        (f"g({LONG})", f"g({LONG}, 'more')", f"g(\n        {LONG}, 'more'\n    )"),
    ],
)
def test_a_patch_is_written_plainly_and_within_the_files_width(old, new, written, newline):
    form = "def f(a, b):\n    c  =  not a is b\n    return {}\n"
    text = form.format(old).replace("\n", newline)
    original, start = Variant({"a.py": text}), text.rindex(old)
    patched = original.after(Candidate("a.py", Edit(start, start + len(old), new, 3, 1.0, "")))
    assert polished(original, patched).texts["a.py"] == form.format(written).replace("\n", newline)


STACK = """
    def is_open(stack, depth, mark):
        return stack[-2] == "(" or depth == mark
"""


def test_a_comparison_of_unlike_types_is_a_fixed_test(tmp_path):
    test = "from marks import is_open\n\ndef test_it():\n    assert not is_open(['(', '['], 1, 2.0)\n"
    edits = {"stack[-2:] ==": True, "depth ==": True, "stack[-1] ==": False, "stack[0][1:] ==": False}
    with opened(tmp_path, {"marks.py": STACK, "test_marks.py": test}) as sample:
        root = sample.suite.observe(sample.variant)
        findings = [Finding(sample.variant.after(sample.candidate("stack[-2] ==", x)), 1.0) for x in edits]
        found = [any(each.kind == "fixed test" for each in signs) for signs in review(root, findings)]
    assert found == list(edits.values())


def test_a_complaint_that_the_checker_already_makes_is_not_held_against_a_patch(tmp_path):
    source = "def size(table: dict | None, other: dict):\n    return table['a'] + other['b']\n"
    test = "from sizes import size\n\ndef test_it():\n    assert size({'a': 1, 'b': 2}, {'b': 0}) == 3\n"
    with opened(tmp_path, {"sizes.py": source, "test_sizes.py": test}) as sample:
        patched = Finding(sample.variant.after(sample.candidate("other['b']", "table['b']")), 1.0)
        (signs,) = review(sample.suite.observe(sample.variant), [patched])
    assert "new type error" not in {each.kind for each in signs}
