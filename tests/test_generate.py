"""`progfix cases` writes files that read back, pass on the reference and cover it."""

import json
import sys

import pytest

from progfix import repair
from progfix.core.clock import Clock
from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.generating import generate
from progfix.inputs.exploring import explore
from progfix.suites.opening import open_suite
from support import write

RARE = """\
def f(x, y):
    if x == 123:
        return "rare"
    if 3 * x + 7 == 30007:
        return "computed"
    if y < -1000:
        raise ValueError("too low")
    return x + y
"""


@pytest.fixture
def cases(progfix, tmp_path):
    """Runs the command, checks that the reference passes what it wrote, and returns the records."""

    def run(text, *flags, files=None):
        write(tmp_path, {"ref.py": text, **(files or {})})
        done = progfix("cases", "ref.py", *flags, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        write(tmp_path, {"out.jsonl": done.stdout})
        assert repair("ref.py", "out.jsonl", root=tmp_path).status == "already_passing"
        run.said = done.stderr.decode()
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def test_even_a_short_file_takes_every_branch(cases):
    records = cases(RARE, "-n", 6)
    assert len(records) == 6
    assert {"rare", "computed", "ValueError"} <= {each.get("output", each.get("raises")) for each in records}
    assert "x is int" in cases.said


def test_like_sets_the_form_and_the_constraints(cases):
    like = [{"stdin": "3\n5 1 4\n", "stdout": "5\n"}, {"stdin": "2\n7 9\n", "stdout": "9\n"}]
    script = "n = int(input())\na = list(map(int, input().split()))\n"
    script += "print('jackpot' if a[-1] == 7777 else max(a))\n"
    records = cases(script, "-n", 200, "--like", "like.jsonl", files={"like.jsonl": like})
    assert len({each["stdin"] for each in records}) == 200
    assert all(int(each["stdin"].split()[0]) == len(each["stdin"].split()) - 1 for each in records)
    assert any(each["stdout"] == "jackpot\n" for each in records)


def test_values_that_json_lacks_are_written_as_python(cases):
    program = (
        "def f(pairs: dict[int, tuple[int, str]]):\n    return {word for _, word in pairs.values()}, 1\n"
    )
    records = cases(program, "-n", 30)
    assert all("output_py" in each for each in records)
    assert sum("call" in each for each in records) >= 29


def test_doctests_show_the_input(cases):
    program = (
        'def f(day):\n    """\n    >>> f("2020-05")\n    5\n    """\n    return int(day.split("-")[1])\n'
    )
    assert len(cases(program, "-n", 40)) == 40
    assert "Guessed" not in cases.said


def test_a_script_with_a_free_name_and_a_chosen_function(cases):
    assert all("input" in each for each in cases("total = sum(inputValue)\n", "-n", 20))
    two = "def f(n: int): return n\ndef g(text: str): return text[::-1]\n"
    assert all(each["output"] == each["args"][0][::-1] for each in cases(two, "-n", 20, "--function", "g"))


def test_crashes_hangs_and_unsteady_results_are_left_out(cases):
    program = """\
def f(n: int):
    while n == 5:
        pass
    return hash("a") if n == 7 else 60 // (n - 3)
"""
    records = cases(program, "-n", 60)
    assert len(records) == 60
    assert {3, 5, 7}.isdisjoint(each["args"][0] for each in records)
    assert all(reason in cases.said for reason in ("crash", "too long", "second run"))


def test_a_small_domain_gives_fewer_cases_and_says_so(cases):
    assert len(cases("def f(a: bool, b: bool): return a and b\n", "-n", 10)) == 4
    assert "Only 4 of the 10" in cases.said


def test_the_seed_alone_decides(progfix, tmp_path):
    write(tmp_path, {"ref.py": "def f(words: set[str]): return {each[:1] for each in words}\n"})
    runs = [
        progfix("cases", "ref.py", "-n", 80, *flags, cwd=tmp_path).stdout
        for flags in (("--jobs", 1), ("--jobs", 2), ("--seed", 1))
    ]
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("def f(node): return node.left.value\n", (), "cannot guess what input f takes"),
        ("def f(x): return x\n", ("-n", 0), "-n must be at least 1"),
        ("def f(x): return x\n", ("--like", "like.jsonl"), "fails the case on line 1"),
        ("def f(x): return x\n", ("--like", "absent.jsonl"), "absent.jsonl"),
        ("def f(x): return x\ndef g(x): return x\n", (), "--function"),
        ("def f(x: int): return object()\n", (), "not plain data"),
        ("def f(:\n", (), "does not parse"),
    ],
)
def test_unusable_input_is_explained(progfix, tmp_path, text, flags, message):
    write(tmp_path, {"ref.py": text, "like.jsonl": [[[1], 2]]})
    done = progfix("cases", "ref.py", *flags, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr.decode()


def test_a_grammar_supplies_the_inputs(cases, progfix, tmp_path):
    pytest.importorskip("fandango")
    grammar = '<start> ::= <digit>{4} "-" <month>\n<month> ::= <digit>{2}\nwhere 1 <= int(<month>) <= 12\n'
    program = "def f(day):\n    return int(day.split('-')[1])\n"
    records = cases(program, "-n", 15, "--grammar", "day.fan", files={"day.fan": grammar})
    assert len(records) == 15
    assert all(1 <= each["output"] <= 12 for each in records)
    write(tmp_path, {"day.fan": "<start> ::= <undefined>\n"})
    done = progfix("cases", "ref.py", "--grammar", "day.fan", cwd=tmp_path)
    assert done.returncode == 2
    assert b"day.fan: Fandango cannot use the grammar" in done.stderr


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    write(tmp_path, {"ref.py": "def f(text): return text\n", "a.fan": '<start> ::= "a"\n'})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "fandango", None)
    with pytest.raises(InputError, match=r"progfix\[grammar\]"):
        generate(tmp_path / "ref.py", 5, None, tmp_path / "a.fan", Options())


@pytest.mark.parametrize(
    ("test", "row"),
    [
        ("a * a == 15129", [4]),
        ("sum(a) == 5000 + len(a)", [[1, 2, 3]]),
        ("len(a) == 23", ["abc"]),
        ("a[0] == 'G' and a[1:] == 'ET /index'", ["abc"]),
        ("a['k'] - 17 in (905, 906)", [{"k": 1, "name": "x"}]),
        ("400 < a < 403 and a % 2", [7]),
    ],
)
def test_branch_distance_leads_to_a_rare_branch(tmp_path, monkeypatch, test, row):
    text = f"def f(a):\n    if {test}:\n        return 1\n    return 0\n"
    write(tmp_path, {"prog.py": text, "cases.jsonl": [[row, 0]]})
    monkeypatch.chdir(tmp_path)
    suite = open_suite("prog.py", ["cases.jsonl"], Options(jobs=1), Clock(60))
    try:
        inputs = explore(suite, text, 30, seed=0, rounds=12)
        assert 1 in [outcome.actual for outcome in suite.probe(text, inputs, 1000)]
    finally:
        suite.close()
