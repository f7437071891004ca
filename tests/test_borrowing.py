"""The least that is needed is taken from a program that passes, in the names of the one that fails."""

import itertools

import pytest

import progfix
from progfix.propose.borrowing.grafts import grafts
from progfix_mutators.code.editing import editor
from support import write

# Ways to add up the items above a limit, some of them wrong.
WAYS = [
    "def f(xs, low):\n    total = 0\n    for x in xs:\n"
    "        if x > low:\n            total += x\n    return total\n",
    "def f(a, b):\r\n\treturn sum(n for n in a if n > b)",
    "import math\ndef keep(n, low): return n * (n > low)\n"
    "def f(v, m):\n    return math.floor(sum([keep(n, m) for n in v]))\n",
    "def f(v, x):\n  if not v:\n    return 0\n  elif v[0] > x:\n"
    "    return v[0] + f(v[1:], x)\n  else:\n    return f(v[1:], x)\n",
    'def f(xs, k):\n    """Doc."""\n    sum = i = 0\n    while i < len(xs):\n'
    "        if xs[i] > k: sum += xs[i]\n        i += 1\n    return sum\n",
    "def f(xs, low):\n    for x in xs:\n        if x:\n"
    "            return -x * 2\n        else:\n            pass",
    "def f(xs):\n    pass\n",
]


@pytest.mark.parametrize(("own", "donor"), [*itertools.product(range(len(WAYS)), range(5))])
def test_all_the_grafts_together_give_the_donors_behaviour(own, donor):
    text, names = WAYS[own], {}
    found = [graft.splice for unit in grafts(editor("p.py", text), WAYS[donor], False) for graft in unit]
    for splice in sorted(found, key=lambda each: (each.start, each.end))[::-1]:
        text = text[: splice.start] + splice.text + text[splice.end :]
    exec(text, names)
    assert [names["f"]([5, 1, 9, 3], 3), names["f"]([], 0)] == [14, 0], text
    assert (own == donor) == (not found)


OWN = """\
def runs(word):
    found = []  # so far
    size = 1
    for at in range(1, len(word)):
        if word[at] == word[at - 1]:
            size += 1
        else:
            found.append((word[at - 1], size))
            size = 1
    return found
"""
ENDING = "    if word:\n        found.append((word[-1], size))\n"
DONOR = OWN.replace("    return", ENDING + "    return").replace("size += 1", "size = 1 + size")
for old, new in (("word", "s"), ("found", "out"), ("size", "n"), ("at", "i")):
    DONOR = DONOR.replace(old, new)


def test_only_the_missing_block_is_taken(home):
    words = ("", "a", "aab", "abba", "ccc")
    cases = [[[word], [[key, len([*run])] for key, run in itertools.groupby(word)]] for word in words]
    write(home, {"prog.py": OWN, "cases.jsonl": cases})
    progfix.repair("prog.py", "cases.jsonl", peers=(DONOR,), first=True).patch.apply()
    assert (home / "prog.py").read_text() == OWN.replace("    return", ENDING + "    return")


@pytest.mark.parametrize(
    ("own", "donor"),
    [("a * b", "a * (b + 1)"), ("a + b", "a + b * 2"), ("a.real", "(a - b).real"), ("not a", "not (a or b)")],
)
def test_a_graft_has_the_brackets_that_it_needs(own, donor):
    text, other = (f"def f(a, b):\n    return {each}\n" for each in (own, donor))
    [[(splice, _)]] = grafts(editor("p.py", text), other, False)
    assert text[: splice.start] + splice.text + text[splice.end :] == other
