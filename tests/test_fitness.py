"""Progress as fitness, and the options that switch parts of the search off or replace them."""

import json
import random
import runpy

import pytest

import progfix as library
from progfix.report.text import summary
from progfix.suites.casefile.allowances import LEAST_PATIENCE, MOST_PATIENCE, patience
from support import write
from trials import SLIP, SUMS

RIGHT = """\
def pay(hours, rate, bonus, dues):
    base = hours * rate
    gross = base + bonus * hours
    kept = gross * 3
    net = kept - dues
    return net
"""
TWO_WAYS = "def add(a, b):\n    b = -b\n    return a + b\n"


def repair(folder, program, cases, **options):
    write(folder, {"prog.py": program, "cases.jsonl": cases})
    return library.repair("prog.py", "cases.jsonl", root=folder, **options)


@pytest.mark.parametrize("count", [6, 30])
def test_slips_that_hide_each_other_are_mended_in_fewer_candidates(tmp_path, count):
    draw = random.Random(count)
    inputs = [[draw.randint(2, 60) for _ in range(4)] for _ in range(count)]
    cases = [[[h, r, b, d], (h * r + b * h) * 3 - d] for h, r, b, d in inputs]
    wrong = RIGHT.replace("base + bonus", "rate + bonus").replace("gross * 3", "dues * 3")
    guided, blind = (
        repair(tmp_path, wrong, cases, first=True, without=("synthesis", *more))
        for more in ((), ("progress",))
    )
    guided.patch.apply()
    assert runpy.run_path(tmp_path / "prog.py")["pay"](70, 100, 9, 1) == (70 * 100 + 9 * 70) * 3 - 1
    assert guided.effort.before_fix < blind.effort.before_fix
    assert len(guided.patch.stages) == len(guided.patch.changes) - 1
    assert guided.progress.measure != "nearness"
    assert summary(guided).splitlines()[1].startswith("And ")


def test_a_family_that_is_left_out_makes_no_edit(tmp_path):
    usual = repair(tmp_path, SLIP, SUMS, first=True)
    other = repair(tmp_path, SLIP, SUMS, first=True, without=("operators",))
    assert [each.family for each in usual.patch.changes] == ["operators"]
    assert "operators" not in [each.family for each in other.patch.changes]
    with pytest.raises(library.InputError, match=r"no family 'operator'; choose from .*operators"):
        repair(tmp_path, SLIP, SUMS, without=("operator",))


@pytest.mark.parametrize("line", [2, 3])
def test_a_given_ranking_decides_where_the_edit_goes(tmp_path, line):
    write(tmp_path, {"r.json": json.dumps({"ranking": [{"file": "./prog.py", "line": line, "score": 7}]})})
    result = repair(tmp_path, TWO_WAYS, SUMS, first=True, ranking="r.json")
    assert [each.line for each in result.patch.changes] == [line]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "is no ranking"), ("{}", "lacks the key 'ranking'"), ('{"ranking": []}', "names no statement")],
)
def test_a_bad_ranking_is_refused(tmp_path, text, cause):
    write(tmp_path, {"r.json": text})
    with pytest.raises(library.InputError, match=cause):
        repair(tmp_path, SLIP, SUMS, ranking="r.json")


def test_a_loop_is_given_the_steps_that_its_input_could_need():
    text = "def f(n):\n    while n:\n        n -= 1\n"
    assert [patience(text, [n]) for n in (127, 500_000, 10**400)] == [
        LEAST_PATIENCE,
        5_000_000,
        MOST_PATIENCE,
    ]


def test_a_plugged_in_signal_moves_the_ranking_and_a_broken_one_is_named(progfix, tmp_path):
    entries = "[progfix.signals]\nodd = mine:odd\nbroken = mine:absent\n"
    signal = "def odd(observation):\n    return {('prog.py', 2): (9, 'my hunch')}\n"
    plug_in = {"lib/mine.py": signal, "lib/mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n"}
    write(
        tmp_path,
        {
            "prog.py": TWO_WAYS,
            "cases.jsonl": SUMS,
            "lib/mine-1.dist-info/entry_points.txt": entries,
            **plug_in,
        },
    )
    run = progfix(
        "locate", "prog.py", "cases.jsonl", "--json", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "lib")}
    )
    record = json.loads(run.stdout)
    assert record["ranking"][0]["line"] == 2
    assert "The signal mine:absent was left out: AttributeError" in record["notes"][0]
