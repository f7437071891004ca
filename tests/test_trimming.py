"""A patch keeps only the edits that it needs."""

from dataclasses import replace

import pytest

from progfix.assess.trimming import trimmed
from progfix.search.loop import Finding
from projects import opened

SOURCE = "def double(n):\n    seen = set()\n    return n + 2 + len(seen - {n})\n"
TEST = "from calc import double\n\ndef test_double():\n    assert double(5) == 10\n"
IDLE = [("set()", "list(set())"), ("list(set())", "set(list(set()))")]


def test_needless_edits_that_build_on_each_other_go_together(tmp_path):
    mended = SOURCE.replace("n + 2", "n * 2")
    with opened(tmp_path, {"calc.py": SOURCE, "test_calc.py": TEST}) as sample:
        root = sample.suite.observe(sample.variant)
        for place in range(3):
            variant = sample.variant
            for old, new in [*IDLE[:place], ("n + 2", "n * 2"), *IDLE[place:]]:
                step = sample.candidate(old, new, variant)
                variant = variant.after(replace(step, edit=replace(step.edit, why=new)))
            found = trimmed(sample.suite, root, Finding(variant, 3.0))
            assert (found.variant.texts["calc.py"], found.cost) == (mended, 1.0), place


def test_an_offer_of_several_places_is_no_cheaper_for_losing_some(tmp_path):
    with opened(tmp_path, {"calc.py": SOURCE, "test_calc.py": TEST}) as sample:
        variant = sample.variant
        for old, new in [IDLE[0], ("n + 2", "n * 2")]:
            variant = variant.after(sample.candidate(old, new, variant))
        found = trimmed(sample.suite, sample.suite.observe(sample.variant), Finding(variant, 1.5))
        assert (len(found.variant.steps), found.cost) == (1, 1.5)


@pytest.mark.parametrize(
    ("old", "kept"),
    [('"gif"', '("gif", "jpg", "png")'), ('"pgn"', '("png", "jpg")')],
    ids=["item", "spelling"],
)
def test_an_item_is_not_given_up_where_the_new_one_can_stand_beside_it(tmp_path, old, kept):
    files = {
        "calc.py": f'def is_image(kind):\n    return kind in ({old}, "jpg")\n',
        "test_calc.py": "from calc import is_image\n\ndef test_png():\n    assert is_image('png')\n",
    }
    with opened(tmp_path, files) as sample:
        finding = Finding(sample.variant.after(sample.candidate(old, '"png"')), 3.0)
        found = trimmed(sample.suite, sample.suite.observe(sample.variant), finding)
        assert found.variant.texts["calc.py"].endswith(f"kind in {kept}\n")
