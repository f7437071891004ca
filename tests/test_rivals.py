"""What happens when several patches pass."""

import json
import subprocess
import sys

import pytest

from support import added, apply_diff, write

REPAIR = ("repair", "prog.py", "cases.jsonl")
# The comparison is the wrong way round, and nothing tests which side 50 itself is on.
SHIPPING = "def shipping(total):\n    if total < 50:\n        return 0\n    return 5\n"
SHIPPING_CASES = [[[20], 5], [[45], 5], [[80], 0], [[150], 0]]


@pytest.fixture
def shipping(tmp_path):
    write(tmp_path, {"prog.py": SHIPPING, "cases.jsonl": SHIPPING_CASES})
    return tmp_path


def test_disagreeing_rivals_give_an_input_and_a_line_to_add(progfix, shipping):
    run = progfix(*REPAIR, "--json", "--top", "3", cwd=shipping)
    record = json.loads(run.stdout)
    assert record["confidence"] != "high"
    answers = record["question"]["answers"]
    assert {each["result"] for each in answers} == {"0", "5"}
    assert all(json.loads(each["case_line"])["output"] == int(each["result"]) for each in answers)
    assert b"Alternative 2" in run.stderr
    assert answers[0]["case_line"].encode() in run.stderr


@pytest.mark.parametrize("array", [False, True])
def test_ask_takes_answers_until_one_behaviour_is_left(progfix, shipping, array):
    if array:
        cases = [{"args": args, "output": output} for args, output in SHIPPING_CASES]
        write(shipping, {"cases.jsonl": json.dumps(cases, indent=1)})
    run = progfix(*REPAIR, "--ask", "--apply", cwd=shipping, input=b"nonsense\n0\ny\n")
    assert run.returncode == 0
    assert b"neither a letter" in run.stderr
    stored = (shipping / "cases.jsonl").read_text()
    last = json.loads(stored)[-1] if array else json.loads(stored.splitlines()[-1])
    assert last["output"] == 0
    assert 45 < last["args"][0] < 150
    assert b"Nothing to repair: 5 cases" in progfix(*REPAIR, cwd=shipping).stderr


def test_first_looks_no_further_and_never_claims_high_confidence(progfix, shipping):
    record = json.loads(progfix(*REPAIR, "--first", "--json", cwd=shipping).stdout)
    assert record["status"] == "repaired"
    assert record["confidence"] != "high"


def test_a_patch_that_crashes_on_nearby_inputs_loses_to_one_that_does_not(progfix, tmp_path):
    program = (
        "def last_two(items):\n    if len(items) < 3:\n        return 0\n    return items[-1] + items[-2]\n"
    )
    cases = [[[[]], 0], [[[4, 5]], 9], [[[1, 2, 3]], 5], [[[7, 1]], 8], [[[2, 2, 9, 6]], 15]]
    write(tmp_path, {"prog.py": program, "cases.jsonl": cases})
    record = json.loads(progfix(*REPAIR, "--json", cwd=tmp_path).stdout)
    assert added(record["patch"]["diff"].encode()) == ["if len(items) < 2:"]
    crashing = [
        "IndexError" in "".join(each["doubts"]) for each in (record["patch"], *record["alternatives"])
    ]
    assert any(crashing) and not any(crashing[:3])


def shipping_tests(call):
    checks = (f"def test_{n}():\n    assert {call.format(n)} == {due}\n" for (n,), due in SHIPPING_CASES)
    return "from prog import *\n" + "".join(checks)


ORDER = """\
from dataclasses import dataclass

@dataclass
class Order:
    total: int

    def shipping(self):
        if self.total < 50:
            return 0
        return 5
"""


def repaired(progfix, folder, program, tests):
    write(folder, {"pytest.ini": "", "prog.py": program, "test_prog.py": tests})
    return json.loads(progfix("repair", "--json", "--doubtful", "--budget", "20", cwd=folder).stdout)


@pytest.mark.parametrize(("program", "call"), [(SHIPPING, "shipping({})"), (ORDER, "Order({}).shipping()")])
def test_under_pytest_each_answer_is_a_test_to_paste(progfix, tmp_path, program, call):
    record = repaired(progfix, tmp_path, program, shipping_tests(call))
    answers = record["question"]["answers"]
    assert {each["result"] for each in answers} == {"0", "5"}
    apply_diff(record["patch"]["diff"].encode(), tmp_path)
    write(tmp_path, {"test_ours.py": answers[0]["case_line"], "test_theirs.py": answers[1]["case_line"]})
    run = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True)
    assert b"1 failed, 5 passed" in run.stdout
    assert b"FAILED test_theirs.py" in run.stdout


def test_under_pytest_an_answer_rules_out_rivals_and_no_file_is_written(progfix, tmp_path):
    files = {"pytest.ini": "", "prog.py": SHIPPING, "test_prog.py": shipping_tests("shipping({})")}
    write(tmp_path, files)
    run = progfix("repair", "--ask", "--doubtful", cwd=tmp_path, input=b"b\n")
    assert {name: (tmp_path / name).read_text() for name in files} == files
    kept = run.stderr.decode().partition("add this to your tests:\n")[2].splitlines()[:3]
    assert kept[0].startswith("def test_shipping")
    apply_diff(run.stdout, tmp_path)
    write(tmp_path, {"test_kept.py": "\n".join(kept)})
    assert b"Nothing to repair: 5" in progfix("repair", cwd=tmp_path).stderr


def test_under_pytest_a_new_crash_is_doubted(progfix, tmp_path):
    program = "def last_two(xs):\n    if len(xs) < 3:\n        return 0\n    return xs[-1] + xs[-2]\n"
    cases = [([], 0), ([4, 5], 9), ([1, 2, 3], 5), ([7, 1], 8), ([2, 2, 9, 6], 15)]
    tests = "".join(f"def test_{want}():\n    assert last_two({xs}) == {want}\n" for xs, want in cases)
    record = repaired(progfix, tmp_path, program, "from prog import last_two\n" + tests)
    assert added(record["patch"]["diff"].encode()) == ["if len(xs) < 2:"]
    doubts = {added(each["diff"].encode())[0]: each["doubts"] for each in record["alternatives"]}
    assert "IndexError" in doubts["if len(xs) < 1:"][0]


def test_under_pytest_a_raise_that_is_meant_is_not_doubted(progfix, tmp_path):
    program = "def share(n):\n    if n > 50:\n        raise ValueError(n)\n    return 100 // n\n"
    tests = (
        "import pytest\nfrom prog import share\n"
        "def test_some():\n    assert [share(2), share(10), share(49)] == [50, 10, 2]\n"
        "def test_many():\n    with pytest.raises(ValueError):\n        share(50)\n"
    )
    record = repaired(progfix, tmp_path, program, tests)
    assert added(record["patch"]["diff"].encode()) == ["if n >= 50:"]
    assert not record["patch"]["doubts"]


@pytest.mark.parametrize(
    ("program", "call"),
    [
        (SHIPPING.replace("(total):", "(ask):\n    total = ask()"), "shipping(lambda: {})"),
        (
            "import random\n" + SHIPPING.replace("return 5", "return 5 + random.random()"),
            "int(shipping({}))",
        ),
    ],
)
def test_calls_that_cannot_be_repeated_cost_no_patch_and_raise_no_question(progfix, tmp_path, program, call):
    record = repaired(progfix, tmp_path, program, shipping_tests(call))
    assert record["status"] == "repaired"
    assert record["question"] is None
    assert not any("generated inputs" in each for each in record["evidence"])


def test_a_patch_that_breaks_what_holds_of_every_expected_result_is_doubted(progfix, tmp_path):
    program = "def unique(items):\n    return items\n"
    rows = [[4, 4, 1], [2, 2, 7, 9], [5, 5, 5, 3], [8, 8, 6, 0]]
    write(tmp_path, {"prog.py": program, "cases.jsonl": [[[row], [*dict.fromkeys(row)]] for row in rows]})
    write(tmp_path, {"idea.py": program.replace("n items", "n items[items.count(items[0]) - 1 :]")})
    record = json.loads(progfix(*REPAIR, "--json", "--doubtful", "--suggest", "idea.py", cwd=tmp_path).stdout)
    (idea,) = (each for each in (record["patch"], *record["alternatives"]) if "count" in each["diff"])
    assert any("every expected result has no repeats" in each for each in idea["doubts"])


def test_a_patch_is_kept_as_found_if_its_plainer_form_fails(progfix, tmp_path):
    program = (
        "class Same:\n    __eq__ = __ne__ = lambda *_: True\n\n\ndef differs(a, b):\n    return not a != b\n"
    )
    cases = [
        {"call": "differs(1, 2)", "output": True},
        {"call": "differs(2, 1)", "output": True},
        {"call": "differs(3, 3)", "output": False},
        {"call": "differs(Same(), 3)", "output": False},
    ]
    write(tmp_path, {"prog.py": program, "cases.jsonl": "\n".join(map(json.dumps, cases))})
    run = progfix(*REPAIR, "--doubtful", cwd=tmp_path)
    assert added(run.stdout) == ["return not a == b"]
