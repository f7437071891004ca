"""What released programs rely on: these may be added to, and never lose a name."""

import dataclasses
import json
import re
import threading

import pytest

import progfix as library
import progfix_mutators
from projects import lay_out
from support import added, write
from trials import SLIP, SUMS

RUNNING = "budget timeout memory jobs seed function result tolerance python allow-write allow-network"
FLAGS = {
    "repair": f"{RUNNING} apply json html plot top ask lines since require-monotone first doubtful "
    "reference no-borrow symbolic",
    "locate": f"{RUNNING} method model plot json lines since",
    "mutants": "line",
    "batch": "out cases budget jobs reference",
}
FIELDS = {
    library.RepairResult: "status cases failing first_failure patch confidence evidence alternatives "
    "question partial stopped ranking progress effort seconds notes sources",
    library.LocateResult: "status cases failing first_failure ranking progress explanation seconds "
    "notes sources",
    library.Patch: "diff changes progress doubts",
    progfix_mutators.Edit: "start end text line cost why family rule slot filling",
    progfix_mutators.Facts: "kinds attributes mismatches errors material",
}
BOTH_KEYS = "schema_version status cases failing first_failure ranking progress seconds notes"
KEYS = {
    "repair": f"{BOTH_KEYS} patch confidence evidence question alternatives partial stopped candidates",
    "locate": f"{BOTH_KEYS} explanation",
}


@pytest.fixture
def slip(tmp_path):
    write(tmp_path, {"prog.py": SLIP, "cases.jsonl": SUMS})
    return tmp_path


def test_the_names_of_both_packages():
    assert {"InputError", "LocateResult", "Patch", "RepairResult", "locate", "repair"} <= {*library.__all__}
    assert {"Edit", "Example", "Facts", "Proposal", "Site", "mutator"} <= {*progfix_mutators.__all__}
    assert all(getattr(package, name) for package in (library, progfix_mutators) for name in package.__all__)


@pytest.mark.parametrize("kind", FIELDS)
def test_the_fields_of_results(kind):
    assert set(FIELDS[kind].split()) <= {field.name for field in dataclasses.fields(kind)}


@pytest.mark.parametrize("command", FLAGS)
def test_the_flags_of_commands(progfix, tmp_path, command):
    offered = re.findall(r"^  --([a-z-]+)", progfix(command, "--help", cwd=tmp_path).stdout.decode(), re.M)
    assert set(FLAGS[command].split()) <= set(offered)


@pytest.mark.parametrize("command", KEYS)
def test_the_keys_of_json(progfix, slip, command):
    record = json.loads(progfix(command, "prog.py", "cases.jsonl", "--json", cwd=slip).stdout)
    assert set(KEYS[command].split()) <= record.keys()


def test_paths_and_the_diff_count_from_the_root(slip):
    result = library.repair("prog.py", "cases.jsonl", root=slip, lines="prog.py:2")
    assert result.patch.diff.startswith(b"--- a/prog.py\n")
    assert library.locate("prog.py", "cases.jsonl", root=slip, tree=False).ranking[0].file == "prog.py"


def test_a_project_is_found_from_the_root(tmp_path):
    test = "from calc import add\n\ndef test_add():\n    assert [add(2, 3), add(7, 1)] == [5, 8]\n"
    lay_out(tmp_path, {"calc.py": SLIP, "test_calc.py": test})
    result = library.repair(root=tmp_path, first=True)
    assert result.patch.diff.startswith(b"--- a/calc.py\n")
    assert added(result.patch.diff) == ["return a + b"]


def test_a_listener_hears_each_stage_with_all_that_is_known(slip):
    events = []
    library.repair("prog.py", "cases.jsonl", root=slip, listener=events.append)
    assert [*dict.fromkeys(each.stage for each in events)] == [
        "running",
        "located",
        "searching",
        "confirming",
    ]
    assert (events[-1].ranking[0].line, events[-1].failing) == (2, len(SUMS))
    assert events[-1].passing


@pytest.mark.parametrize("stage", ["running", "searching"])
def test_cancelling_returns_what_was_learnt(tmp_path, stage):
    words = [[[n], word] for n, word in enumerate(["qzx", "kvw", "jjy", "pm", "bb"])]
    pause = "import time\ntime.sleep(0.1)\n" * (stage == "running")  # only a wait looks at the event
    write(tmp_path, {"prog.py": pause + "def code(n):\n    return 'none'\n", "cases.jsonl": words})
    cancel = threading.Event()
    result = library.repair(
        "prog.py",
        "cases.jsonl",
        root=tmp_path,
        cancel=cancel,
        listener=lambda e: e.stage == stage and cancel.set(),
    )
    assert (result.status, result.stopped) == ("not_repaired", "interrupted")
    assert bool(result.ranking) == (stage == "searching")
