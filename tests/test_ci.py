"""`pytest --progfix`, and the reports for pull requests."""

import dataclasses
import json
import os
import random
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from progfix.core.results import Change, Failure, Patch, RankedLine, RepairResult
from progfix.program.source import read_source
from progfix.report import markdown, sarif
from support import added, write
from trials import snapshot

pytestmark = pytest.mark.usefixtures("plugins")
ROOT = Path(__file__).parent.parent
PLUGIN = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"][
    "progfix"
]
MEND = "if amount >= FREE_SHIPPING_FROM:"
HOSTILE = "\n```\n# @everyone <img src=x> [a](b) {0}\r````\n~~~\n</pre>\x1b[2J\udc80"
FAILURE = Failure(f"test{HOSTILE}", HOSTILE, HOSTILE, HOSTILE)


@pytest.fixture
def shop(home):
    return shutil.copytree(ROOT / "examples" / "shop", home / "shop")


def run_pytest(*args, cwd, **variables):
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", PLUGIN, *args]
    return subprocess.run(command, cwd=cwd, env=environment | variables, capture_output=True, timeout=300)


def findings(run):
    return run.stdout.partition(b"= progfix =")[2]


def test_the_flag_shows_a_patch_under_a_red_run_and_changes_nothing(shop):
    before = snapshot(shop)
    flags = ("--progfix-options=--first", "-pno:cacheprovider")
    run = run_pytest(*flags, "shop", cwd=shop.parent, PYTEST_ADDOPTS="--progfix")
    assert (run.returncode, added(findings(run))) == (1, [MEND])
    assert run.stdout.count(b"= progfix =") == 1 and b"1 failed, 4 passed" not in findings(run)
    assert snapshot(shop) == before


def test_a_rerun_of_the_last_failures_is_still_held_to_every_test(shop):
    assert not findings(run_pytest(cwd=shop))
    run = run_pytest("--lf", "--progfix", "--progfix-options=--first", cwd=shop)
    assert b"1 of 5 cases" in findings(run) and added(findings(run)) == [MEND]


def test_the_flag_works_under_xdist(shop):
    pytest.importorskip("xdist")
    run = run_pytest("-p", "xdist.plugin", "-n2", "--progfix", "--progfix-options=--first", cwd=shop)
    assert run.stdout.count(b"= progfix =") == 1 and added(findings(run)) == [MEND]


def test_a_green_run_loads_nothing_of_progfix(shop):
    write(
        shop, {"tests/test_light.py": "import sys\ndef test_light(): assert 'progfix' not in sys.modules\n"}
    )
    run = run_pytest("--progfix", "-k", "light", cwd=shop)
    assert (run.returncode, findings(run)) == (0, b"")


def fixed(text, replacements):
    """Applies a fix as a reader of SARIF would."""
    starts = [0, *(at + 1 for at, mark in enumerate(text) if mark == "\n")]
    for each in reversed(replacements):
        region = each["deletedRegion"]
        start, end = (starts[region[f"{at}Line"] - 1] + region[f"{at}Column"] - 1 for at in ("start", "end"))
        text = text[:start] + each["insertedContent"]["text"] + text[end:]
    return text


def test_one_run_writes_both_reports_and_a_second_may_replace_them(shop, progfix):
    (shop.parent / ".git").mkdir()
    for _ in range(2):
        run = progfix("repair", "--first", "--markdown", "c.md", "--sarif", "c.sarif", cwd=shop)
        assert run.returncode == 0, run.stderr
    blocks = [
        each.content for each in MarkdownIt().parse((shop / "c.md").read_text()) if each.type == "fence"
    ]
    assert blocks[0] == run.stdout.decode() and "test_shipping_is_free_from_fifty" in blocks[1]
    (result,) = json.loads((shop / "c.sarif").read_text())["runs"][0]["results"]
    (change,) = result["fixes"][0]["artifactChanges"]
    source = (shop / "shop.py").read_text()
    assert change["artifactLocation"]["uri"] == "shop/shop.py"
    assert fixed(source, change["replacements"]) == source.replace("amount > FREE", "amount >= FREE")


@pytest.mark.parametrize("flag", ["--markdown", "--sarif"])
def test_a_report_never_lands_on_the_source(shop, progfix, flag):
    before = snapshot(shop)
    run = progfix("repair", flag, "shop.py", cwd=shop)
    assert (run.returncode, snapshot(shop)) == (2, before) and b"shop.py" in run.stderr


def repaired(folder, old, new):
    write(folder, {"a b.py": old})
    file = read_source(folder / "a b.py", folder)
    patch = Patch(b"+" + new.encode(), (Change(file.name, 1, "", HOSTILE),), _rewrites=((file, new),))
    return RepairResult(status="repaired", patch=patch, confidence="low", first_failure=FAILURE)


def test_any_fix_gives_the_patched_text(tmp_path):
    rng = random.Random(0)
    for _ in range(200):
        old, new = (
            "".join(rng.choices(["a", "\U0001f600", "\n", "\r\n", "\f"], k=rng.randrange(12))) for _ in "ab"
        )
        (result,) = sarif.log(repaired(tmp_path, old, new), tmp_path)["runs"][0]["results"]
        (change,) = result["fixes"][0]["artifactChanges"]
        assert (change["artifactLocation"]["uri"], fixed(old, change["replacements"])) == ("a%20b.py", new)


UNREPAIRED = RepairResult(
    status="not_repaired",
    first_failure=FAILURE,
    ranking=(RankedLine("a.py", 1, 0.5, HOSTILE),),
    sources={"a.py": "x = '```'\n"},
    notes=(HOSTILE,),
)


def test_with_no_patch_the_suspects_are_reported_as_plain_text(tmp_path):
    (result,) = sarif.log(UNREPAIRED, tmp_path)["runs"][0]["results"]
    assert (result["ruleId"], result["locations"][0]["physicalLocation"]["region"]) == (
        "suspect",
        {"startLine": 1},
    )
    assert "fixes" not in result and r"\[a\](b) {{0}}" in result["message"]["text"]
    assert sarif.log(RepairResult(status="already_passing"), tmp_path)["runs"][0]["results"] == []


@pytest.mark.parametrize(
    "more", ["", "@everyone\n" * 9000, "`" * 9000 + "\n@everyone", "`" * 90_000], ids=len
)
def test_a_tests_text_stays_inside_its_block(tmp_path, more):
    for result in (UNREPAIRED, repaired(tmp_path, "", f"\n```\n@everyone{more}")):
        comment = markdown.comment(dataclasses.replace(result, notes=(more, HOSTILE)))
        live = [each for each in MarkdownIt().parse(comment) if each.type != "fence"]
        assert not any(mark in each.content for each in live for mark in "@<`[")
        assert len(comment) < 65_536 and b"progfix" in comment.encode()[:100]
