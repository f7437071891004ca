"""What happens when several patches pass."""

import json

import pytest

from support import added, write

REPAIR = ("repair", "prog.py", "cases.jsonl")
# Nothing between 45 and 80 is tested, so the threshold could lie anywhere.
SHIPPING = "def shipping(total):\n    if total > 100:\n        return 0\n    return 5\n"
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
    (crashing,) = [
        each for each in record["alternatives"] if added(each["diff"].encode()) == ["if len(items) < 1:"]
    ]
    assert "IndexError" in crashing["doubts"][0]
