"""A file that is also a script has its functions repaired, and its script left whole."""

import subprocess
import sys

import pytest

import progfix
from progfix.program import script
from progfix.propose.guarding import guarded
from support import added, write

HEAD = "import sys\nRATE = 2\ndef scale(n):\n    return n + RATE\n"
MAIN = "def main():\n    print(scale(int(input())))\n"
# What follows HEAD, and the lines of it that are script.
PARTS = {
    "a call of main": (MAIN + "main()\n", [3]),
    "an exit through main": (MAIN + "sys.exit(main())\n", [3]),
    "input and what uses it": ("n = int(input())\nm = scale(n)\nTOP = 9\nprint(m,\n  TOP)\n", [1, 2, 4, 5]),
    "a loop on input": ("while line := sys.stdin.readline():\n    print(line)\n", [1, 2]),
    "arguments": ("print(scale(int(sys.argv[1])))\n", [1]),
    "demonstrations": (
        "print(scale('a'))\nassert scale(1) == 5\nfor k in (1, 2):\n    print(k)\n",
        [1, 2, 3, 4],
    ),
    "an object that asks": ("class App:\n    def run(self):\n        input()\nApp().run()\n", [4]),
    "a guard": (MAIN + "if __name__ == '__main__':\n    main()\n", []),
    "set-up that prints": ("T = []\ndef fill():\n    print('filling')\n    T.append(1)\nfill()\n", []),
    "a checked import": ("try:\n    import json\nexcept ImportError:\n    input()\n", []),
    "a shared line": ("TOP = 9; print(TOP)\n", []),
}


@pytest.mark.parametrize("kind", PARTS)
def test_what_counts_as_script(kind):
    tail, lines = PARTS[kind]
    text = HEAD + tail
    assert sorted(line - HEAD.count("\n") for line in script.script_lines(text)) == lines
    hidden = script.without_script(text)
    assert [*map(len, hidden.split("\n"))] == [*map(len, text.split("\n"))]
    assert script.script_lines(hidden) == set()


@pytest.mark.parametrize("kind", [kind for kind, (_, lines) in PARTS.items() if lines][:4])
def test_the_function_is_repaired_and_the_script_is_left(home, kind):
    write(home, {"prog.py": HEAD + PARTS[kind][0], "cases.jsonl": [[[n], 2 * n] for n in (0, 3, 5, 8)]})
    result = progfix.repair("prog.py", "cases.jsonl", first=True)
    result.patch.apply()
    assert (home / "prog.py").read_text() == HEAD.replace("+", "*") + PARTS[kind][0]
    assert any("was not run" in note for note in result.notes)


def test_a_guard_leaves_the_script_as_it_behaved():
    text = HEAD + 'n = int(input())\n\n# shown\nprint("""a\nb""", n)\nTOP = 9\nprint(scale(n), TOP)'
    new = guarded(text).apply(text)
    runs = [subprocess.check_output([sys.executable, "-c", each], input=b"4\n") for each in (text, new)]
    assert runs == [b"a\nb 4\n6 9\n"] * 2
    assert (script.script_part(new), script.breaks_script(text, new)) == ((), False)


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [("\nmain()", "\npass", True), ("int(input())", "1", True), ("n + RATE", "n * RATE", False)],
)
def test_which_edits_break_a_script(old, new, breaks):
    text = HEAD + MAIN + "main()\n"
    assert script.breaks_script(text, text.replace(old, new)) == breaks


def test_under_pytest_the_script_gets_a_guard(home):
    test = "from prog import scale\n\ndef test_scale():\n    assert [scale(3), scale(5)] == [6, 10]\n"
    write(home, {"prog.py": HEAD.replace("+", "*") + MAIN + "main()\n", "test_prog.py": test})
    result = progfix.repair(first=True)
    assert added(result.patch.diff) == ['if __name__ == "__main__":', "main()"]


def test_a_script_that_never_starts_gets_its_call(home):
    cases = [{"stdin": f"{n}\n", "stdout": f"{n + 2}\n"} for n in (1, 5, 40)]
    write(home, {"prog.py": HEAD + MAIN, "cases.jsonl": cases})
    progfix.repair("prog.py", "cases.jsonl").patch.apply()
    assert (home / "prog.py").read_text() == HEAD + MAIN + "\n\nmain()\n"
