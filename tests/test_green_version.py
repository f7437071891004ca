"""The last green version measures progress, supplies parts, and is a reference."""

import json

import pytest

import progfix as api
from progfix.assess.rivals import Rivals
from progfix.localise.agreement import agreement
from progfix.search.fitness import Fitness
from progfix.search.loop import Finding
from projects import lay_out, opened
from repositories import MEND, SHOP, SLIP, TESTS, Repository
from support import added


def partings(folder, **options):
    found = api.locate(root=folder, method="progress", tree=False, **options)
    return [(each.line, each.name, each.old, each.new) for each in found.partings]


@pytest.mark.parametrize(
    ("slip", "first"),
    [
        (("total += price", "total -= price"), (7, "total", "10", "-10")),
        (("total += price", "total += prices"), (7, "the exception", "none", "TypeError")),
        (("total += price", "half = price // 2\n        total += half"), (8, "total", "10", "5")),
        (("return total", "return total - 1"), (8, "the result", "30", "29")),
        (("in prices:", "in prices[:1]:"), (6, "price", "20", "10")),
        (
            ("return total", "if total > 25:\n        return 25\n    return total"),
            (8, "the next line", "10", "9"),
        ),
    ],
)
def test_the_first_values_that_part_are_found_through_loops_and_calls(tmp_path, slip, first):
    Repository(tmp_path).edit(*slip)
    assert partings(tmp_path)[0] == first


def test_locate_shows_old_beside_new_but_no_secret_and_no_value_that_varies(progfix, tmp_path):
    source = """
        import os, time

        def header(name):
            now = time.time_ns()
            token = os.environ["SHOP_TOKEN"]
            text = name + ":" + token
            return text
    """
    test = "from shop import header\n\ndef test_header():\n    assert header('a')[1] == ':'\n"
    Repository(tmp_path, {"shop.py": source, "test_shop.py": test}).edit('+ ":" +', '+ " " +')
    run = progfix("locate", "--method", "progress", cwd=tmp_path, env={"SHOP_TOKEN": "k3Jq9ZpW7vLm2Xc8"})
    assert b"green run:\n  shop.py:6  text: was 'a:***', is 'a ***'\n" in run.stdout


def test_without_progress_there_is_no_green_run(tmp_path):
    Repository(tmp_path).edit(*SLIP)
    assert partings(tmp_path, without=("progress",)) == []


def test_an_edit_that_carries_agreement_further_is_a_step_though_the_test_shows_nothing(tmp_path):
    shop = Repository(tmp_path)
    shop.edit("total += price", "total -= price")
    shop.edit("net + postage(net)", "net + postage()")
    with opened(tmp_path, {}) as sample:
        root = sample.suite.observe(sample.variant)
        right, wrong = (
            sample.suite.observe(sample.variant.after(sample.candidate("total -= price", new)))
            for new in ("total += price", "total *= price")
        )
    assert root.failing[0].checksum == right.failing[0].checksum
    assert agreement(right).total > agreement(root).total
    assert (
        Fitness.of(right).progress_over(Fitness.of(root))
        > 0
        > Fitness.of(wrong).progress_over(Fitness.of(root))
    )


def test_what_the_change_removed_is_offered_under_its_new_names(progfix, tmp_path):
    source = """
        def waiting(tickets):
            tickets = [each for each in tickets if each % 7 != 3]
            return sorted(tickets)
    """
    test = (
        "from shop import waiting\n\ndef test_waiting():\n    assert waiting([9, 3, 17, 1, 4]) == [1, 4, 9]\n"
    )
    shop = Repository(tmp_path, {"shop.py": source, "test_shop.py": test})
    lay_out(shop.folder, {"shop.py": "def waiting(queue):\n    return sorted(queue)\n"})
    run = progfix("repair", "--top", "3", cwd=tmp_path)
    assert b"+    queue = [each for each in queue if each % 7 != 3]\n" in run.stderr


def test_a_lucky_patch_is_doubted_for_differing_from_the_old_version(tmp_path):
    test = "from shop import due\n\ndef test_due():\n    assert due([10, 20], 1) == 34\n"
    Repository(tmp_path, {"shop.py": SHOP, "test_shop.py": test}).edit(*SLIP)
    with opened(tmp_path, {}) as sample:
        rivals = Rivals(sample.suite, sample.suite.observe(sample.variant), seed=0)
        edits = [sample.candidate("amount + rebate", new) for new in ("amount - 1", "amount - rebate")]
        rivals.weigh([Finding(sample.variant.after(each), 1.0) for each in edits])
    right, lucky = (
        [sign.sentence for sign in each.signs if sign.kind == "regression"] for each in rivals.ranked
    )
    assert rivals.ranked[0].variant.steps == (edits[1],)
    assert right == [] and "where the version before your change gave" in lucky[0]


@pytest.mark.parametrize("reference", ["model/shop.py", "model"])
def test_under_pytest_a_patch_must_agree_with_the_reference(progfix, tmp_path, reference):
    test = "from shop import due\n\ndef test_due():\n    assert due([10, 20], 4) == 31\n"
    wrong = SHOP.replace("amount - rebate", "amount")
    lay_out(tmp_path, {"shop.py": wrong, "test_shop.py": test, "model/shop.py": SHOP})
    run = progfix("repair", "--json", "--reference", reference, cwd=tmp_path)
    record = json.loads(run.stdout)
    assert added(record["patch"]["diff"].encode()) in (MEND, ["net -= rebate"])
    assert record["evidence"][0] == "No input was found on which it differs from the reference."


def test_a_reference_that_stands_for_no_one_file_is_refused(progfix, tmp_path):
    lay_out(tmp_path, {"shop.py": SHOP, "other.py": "", "test_shop.py": TESTS, "model/right.py": SHOP})
    run = progfix("repair", "--reference", "model/right.py", cwd=tmp_path)
    assert run.returncode == 2 and b"it is not clear which file model/right.py stands for" in run.stderr
