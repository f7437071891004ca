"""The repair loop, through the installed command and the library."""

import dataclasses
import json
import os
import pty
import subprocess

import pytest

import progfix as library
from conftest import COMMAND
from progfix.assess.static_checks import text_signs
from progfix.core.variant import Candidate, Variant
from progfix_mutators import Edit
from support import added, apply_diff, write

AREA = "def area(width, height):\n    # in square metres\n    return width + height\n"
AREA_CASES = [[[2, 3], 6], [[4, 5], 20], [[1, 7], 7], [[6, 6], 36]]
REPAIR = ("repair", "prog.py", "cases.jsonl")


@pytest.fixture
def area(tmp_path):
    write(tmp_path, {"prog.py": AREA, "cases.jsonl": AREA_CASES})
    return tmp_path


def repaired(folder, program, cases, **options):
    write(folder, {"prog.py": program, "cases.jsonl": cases})
    result = library.repair(folder / "prog.py", folder / "cases.jsonl", **options)
    assert result.status == "repaired", result
    return result


def behaves_as(folder, result, name, reference, inputs):
    dataclasses.replace(result.patch, confidence="high").apply()  # what it does is checked here
    names = {}
    exec((folder / "prog.py").read_text(), names)
    assert [names[name](*each) for each in inputs] == [reference(*each) for each in inputs]


def test_standard_output_is_a_diff_and_nothing_changes(progfix, area, either_worker):
    run = progfix(*REPAIR, cwd=area)
    assert run.returncode == 0
    assert (area / "prog.py").read_text() == AREA
    assert sorted(os.listdir(area)) == ["cases.jsonl", "prog.py"]
    assert b"`return width + height` becomes `return width * height`" in run.stderr
    assert b"Confidence: high" in run.stderr
    apply_diff(run.stdout, area)
    assert (area / "prog.py").read_text() == AREA.replace("+", "*")


def test_apply_writes_the_patch_and_a_second_run_finds_nothing_to_do(progfix, area, either_worker):
    assert progfix(*REPAIR, "--apply", cwd=area).returncode == 0
    assert (area / "prog.py").read_text() == AREA.replace("+", "*")
    again = progfix(*REPAIR, cwd=area)
    assert (again.returncode, again.stdout) == (0, b"")
    assert b"Nothing to repair" in again.stderr


def test_json_for_each_status(progfix, area):
    record = json.loads(progfix(*REPAIR, "--json", cwd=area).stdout)
    assert (record["schema_version"], record["status"], record["failing"]) == (1, "repaired", 4)
    assert record["patch"]["changes"][0]["line"] == 3
    assert record["patch"]["monotone"]
    assert record["ranking"][0]["line"] == 3
    apply_diff(record["patch"]["diff"].encode(), area)
    assert json.loads(progfix(*REPAIR, "--json", cwd=area).stdout)["status"] == "already_passing"
    missing = progfix("repair", "prog.py", "absent.jsonl", "--json", cwd=area)
    assert (missing.returncode, json.loads(missing.stdout)["status"]) == (2, "error")


@pytest.mark.parametrize(
    "flags", [("--budget", "0"), ("--jobs", "-1"), ("--tolerance", "nan"), ("--html", "no/r.html")]
)
def test_bad_options_are_refused(progfix, area, flags):
    run = progfix(*REPAIR, *flags, cwd=area)
    assert run.returncode == 2
    assert run.stderr.startswith(b"progfix: ")


def test_without_a_patch_the_user_gets_lines_a_case_and_the_best_partial_edit(progfix, tmp_path):
    program = "def double(n):\n    return n + 2\n\n\ndef code(n):\n    return 'none'\n"
    cases = [{"call": f"double({n})", "output": 2 * n} for n in (3, 5, 9)]
    cases += [
        {"call": f"code({n})", "output": word}
        for n, word in ((1, "qzx"), (2, "kvw"), (3, "jjy"), (4, "pm"), (5, "bb"))
    ]
    write(tmp_path, {"prog.py": program, "cases.jsonl": cases})
    run = progfix(*REPAIR, "--budget", "2", cwd=tmp_path)
    assert (run.returncode, run.stdout) == (1, b"")
    for part in (
        b"the time ran out, so a larger --budget may help",
        b"expected: 6",
        b"actual:   5",
        b"prog.py:2  return n + 2",
    ):
        assert part in run.stderr


def test_the_library_prints_nothing(area, capfd):
    result = library.repair(area / "prog.py", area / "cases.jsonl")
    assert added(result.patch.diff) == ["return width * height"]
    assert capfd.readouterr() == ("", "")
    with pytest.raises(library.InputError, match=r"absent\.py"):
        library.repair(area / "absent.py", area / "cases.jsonl")


def test_a_terminal_gets_a_live_line_and_colours(area):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [COMMAND, *REPAIR],
        cwd=area,
        stdout=theirs,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": ""},
    ):
        os.close(theirs)
        shown = b""
        while b"Confidence" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"\r\x1b[K" in shown
    assert b"\x1b[32m+    return width * height" in shown


def test_the_patch_does_not_depend_on_the_number_of_workers(tmp_path):
    program = "def span(items):\n    low = min(items)\n    high = min(items)\n    return high + low\n"
    cases = [
        [[items], max(items) - min(items)] for items in ([3, 9, 4], [5, 1], [2, 2, 8, 7], [6], [10, 4, 13])
    ]
    results = [repaired(tmp_path, program, cases, jobs=jobs) for jobs in (1, 2, 5)]
    assert len({(each.patch.diff, each.confidence, len(each.alternatives)) for each in results}) == 1


def test_three_faults_at_once(tmp_path):
    program = (
        "def stats(items):\n    total = 2\n    for item in items:\n        total += item\n"
        "    evens = [item for item in items if item % 2 == 1]\n    return [total, len(evens), min(items)]\n"
    )

    def right(items):
        return [sum(items), sum(item % 2 == 0 for item in items), max(items)]

    given = ([1, 2, 4], [5], [8, 3, 6, 10], [7, 7, 2], [12, 9], [4, 6], [3, 11, 5, 2, 9])
    result = repaired(tmp_path, program, [[[each], right(each)] for each in given])
    assert len(result.patch.changes) == 3
    behaves_as(tmp_path, result, "stats", right, [([20, 1, 14],), ([9, 9],)])


def test_a_coupled_pair_where_neither_half_helps(tmp_path, either_worker):
    program = "def both(a, b):\n    first = a < 0\n    second = b < 0\n"
    program += "    return 'yes' if first and second else 'no'\n"
    grid = [(a, b) for a in (0, 1, 4) for b in (0, 1, 7)]
    result = repaired(
        tmp_path, program, [[list(each), "yes" if min(each) > 0 else "no"] for each in grid], first=True
    )
    behaves_as(
        tmp_path, result, "both", lambda a, b: "yes" if a > 0 and b > 0 else "no", [(2, 9), (0, 3), (5, 0)]
    )


def test_an_expression_that_no_template_offers_is_synthesised(tmp_path):
    def right(a, b, c):
        return a * b - c % a

    given = [(3, 5, 7), (4, 9, 2), (7, 2, 30), (2, 8, 5), (9, 3, 22), (5, 5, 13), (6, 1, 10), (11, 4, 50)]
    result = repaired(
        tmp_path,
        "def f(a, b, c):\n    return 0\n",
        [[list(each), right(*each)] for each in given],
        first=True,
    )
    behaves_as(tmp_path, result, "f", right, [(8, 13, 21), (12, 7, 100)])


def test_a_right_program_that_runs_far_longer_than_the_wrong_one_is_found(tmp_path):
    program = "def squares(n):\n    total = 0\n    while n < 0:\n"
    program += "        total += n * n % 7\n        n -= 1\n    return total\n"
    cases = [[[n], sum(i * i % 7 for i in range(n + 1))] for n in (20_000, 30_001, 25_003)]
    assert added(repaired(tmp_path, program, cases, first=True).patch.diff) == ["while n > 0:"]


def test_a_patch_that_rests_on_the_order_of_a_set_fails_its_confirmation(tmp_path):
    from progfix.core.clock import Clock
    from progfix.core.options import Options
    from progfix.suites.opening import open_suite

    words = list("abcdefghij")
    command = [COMMAND.with_name("python"), "-c", f"print(''.join(set({words})))"]
    order = subprocess.run(
        command, env={"PYTHONHASHSEED": "0"}, capture_output=True, text=True
    ).stdout.strip()
    write(
        tmp_path,
        {"prog.py": "def f(words):\n    return ''.join(set(words))\n", "cases.jsonl": [[[words], order]]},
    )
    suite = open_suite(tmp_path / "prog.py", [tmp_path / "cases.jsonl"], Options(), Clock(60))
    try:
        assert suite.baseline().failing == 0
        assert not suite.confirm(Variant({suite.file.name: suite.file.text}))
    finally:
        suite.close()


def test_a_patch_that_leaves_a_dead_store_is_doubted():
    text = "def f(a, b):\n    size = a * b\n    size = size + a\n    return size\n"
    at = text.index("size + a")
    original = Variant({"prog.py": text})
    patched = original.after(Candidate("prog.py", Edit(at, at + len("size"), "b", 3, 1.0, "")))
    (doubt,) = text_signs(original, patched)
    assert doubt.sentence == "It leaves a dead store: nothing reads the size that line 2 sets."


def test_mutants_lists_edits_likeliest_first(progfix, area):
    rows = progfix("mutants", "prog.py", "--line", "3", cwd=area).stdout.decode().splitlines()
    costs = [float(row.split()[1]) for row in rows]
    assert costs == sorted(costs)
    assert any(row.endswith("return width * height") for row in rows[:15])
    assert progfix("mutants", "prog.py", "--line", "2", cwd=area).returncode == 2


@pytest.mark.parametrize("redirection", [">&-", "2>&- <&-", "| true", "2>&1 | true"])
def test_apply_does_not_depend_on_anyone_reading(area, redirection):
    command = f"set -o pipefail; {COMMAND} {' '.join(REPAIR)} --apply {redirection}"
    run = subprocess.run(["bash", "-c", command], cwd=area, capture_output=True)
    assert (run.returncode, b"Traceback" in run.stderr) == (0, False)
    assert (area / "prog.py").read_text() == AREA.replace("+", "*")


def test_a_file_outside_the_current_folder_is_named_from_where_git_can_apply_it(progfix, tmp_path):
    write(tmp_path, {"lib/prog.py": AREA, "checks/cases.jsonl": AREA_CASES})
    run = progfix("repair", "../lib/prog.py", "cases.jsonl", cwd=tmp_path / "checks")
    assert f"names its files from {tmp_path};".encode() in run.stderr
    apply_diff(run.stdout, tmp_path)
    assert (tmp_path / "lib/prog.py").read_text() == AREA.replace("+", "*")


def test_a_statement_is_open_if_any_of_its_lines_is(tmp_path):
    program = "def area(width, height):\n    return (\n        width\n        + height\n    )\n"
    assert added(repaired(tmp_path, program, AREA_CASES, lines="4").patch.diff) == ["* height"]
