"""A batch replaces and deletes only what it wrote."""

import pytest

from batches import AREA, CASES, SLIPPED, rows_in
from progfix.batch.ledger import RECORD
from support import write

BATCH = ("batch", "class", "--cases", "c.jsonl", "--out", "out", "--first", "--feedback")
NAMES = ("results.csv", "index.html", "run.json", "patches/al.diff", "feedback/al.md")


@pytest.mark.parametrize("name", [*NAMES, "results.jsonl", ".lock"])
@pytest.mark.parametrize("linked", [False, True])
def test_a_file_of_the_users_is_not_overwritten(progfix, tmp_path, name, linked):
    own = tmp_path / ("own" if linked else f"out/{name}")
    write(tmp_path, {"class/al.py": SLIPPED, "c.jsonl": CASES, own: "marks from progfix"})
    if linked:
        (tmp_path / "out" / name).parent.mkdir(parents=True)
        (tmp_path / "out" / name).symlink_to(own)
    done = progfix(*BATCH, "fix", cwd=tmp_path)
    assert (done.returncode, name in done.stderr.decode()) == (2, True)
    assert own.read_text() == "marks from progfix"


@pytest.mark.parametrize("recorded", [True, False])
def test_own_files_are_replaced_until_they_are_edited(progfix, tmp_path, recorded):
    """The first release kept no record."""
    out = tmp_path / "out"
    write(tmp_path, {"class/al.py": SLIPPED, "class/bo.py": "# Bo\n" + SLIPPED, "c.jsonl": CASES})
    assert progfix(*BATCH, "fix", cwd=tmp_path).returncode == 0
    page = out / "feedback/bo.md"
    page.write_text(remarked := page.read_text() + "Well done.\n")
    if not recorded:
        (out / RECORD).unlink()
    assert b"bo.md would be overwritten" in progfix(*BATCH, "where", cwd=tmp_path).stderr

    (tmp_path / "class/bo.py").unlink()
    write(tmp_path, {"class/cy.py": AREA})
    assert b"(1 from an earlier run)" in progfix(*BATCH, "where", cwd=tmp_path).stderr
    assert rows_in(out).keys() == {"al", "cy"} and "cy" in (out / "results.csv").read_text()
    assert "A change" not in (out / "feedback/al.md").read_text()
    assert page.read_text() == remarked and not (out / "patches/bo.diff").exists()
