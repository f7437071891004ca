"""The HTML report, in headless Chromium."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest

from batches import CASES, SLIPPED
from progfix.report.page import save_batch
from support import write

playwright = pytest.importorskip("playwright.sync_api", reason="it needs playwright, from progfix[dev]")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium on PATH")

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
MARKUP = "</script><b id=made>$title &amp; <!--"
STORED = {
    row["id"]: row
    for row in map(json.loads, Path(__file__).with_name("results-v1.jsonl").read_text().splitlines())
}


@pytest.fixture(scope="module")
def visit():
    """Opens a file, and fails if it complains or asks for anything else."""
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)

        @contextlib.contextmanager
        def visiting(path, fragment=""):
            page, faults = browser.new_page(offline=True), []
            page.on("pageerror", faults.append)
            page.on("console", lambda message: faults.append(message.text))
            page.on(
                "request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url)
            )
            page.goto(path.as_uri() + fragment)
            yield page
            page.close()
            assert faults == []

        yield visiting


def names(page):
    return page.locator("#bugs tbody td:first-child").all_inner_texts()


def test_one_repair_shows_its_evidence_and_text_stays_text(progfix, visit, tmp_path):
    program = SLIPPED.replace("height\n", f"height  # {MARKUP}\u202e\n")
    cases = [{"args": args, "output": output, "name": MARKUP} for args, output in CASES]
    write(tmp_path, {"<b>.py": program, "cases.jsonl": cases})
    assert progfix("repair", "<b>.py", "cases.jsonl", "--html", "r.html", cwd=tmp_path).returncode == 0
    with visit(tmp_path / "r.html") as page:
        assert page.inner_text("h1") == "<b>.py"
        assert page.inner_text(".patch .added") == f"+    size = width * height  # {MARKUP}\\u202e"
        assert page.inner_text(".patch .added mark") == "*"
        assert MARKUP in page.inner_text(".failure") and "area(3, 4)" in page.inner_text(".failure")
        assert MARKUP in page.inner_text(".source tr:has(.tag)")
        shade = page.locator(".source tr:has(.tag)").evaluate("row => row.style.getPropertyValue('--heat')")
        assert 0 < float(shade) <= 1
        assert page.inner_text(".confidence h3").split()[1] in ("high", "medium", "low")
        assert page.locator(".progress .curve").count() == 2
        assert page.locator("b").count() == 0
        assert page.is_hidden("#list")


def test_every_kind_of_row_is_explained(visit, tmp_path):
    rows = [*STORED.values(), {"id": MARKUP, "status": "error", "error": MARKUP}]
    save_batch(tmp_path / "index.html", MARKUP, rows, 9)
    with visit(tmp_path / "index.html") as page:
        assert page.inner_text("#subtitle") == "Unfinished: 6 of 9 bugs"
        page.click("#bugs tbody tr")
        details = []
        for _ in rows:
            details.append(page.inner_text("#detail"))
            page.keyboard.press("ArrowDown")
        expected = [
            MARKUP,
            "now none does",
            "identical to ann",
            "Nothing to repair",
            "does not parse",
            "Not repaired",
        ]
        assert [words for words, detail in zip(expected, details, strict=True) if words not in detail] == []
        assert page.locator("b").count() == 0


def test_two_thousand_bugs_can_be_sorted_filtered_and_linked(visit, tmp_path):
    def row(n):
        if n % 4 == 0:
            return STORED["eve"] | {"id": f"bug{n}", "seconds": n / 100}
        return STORED["ann"] | {"id": f"bug{n}", "seconds": n / 100, "correct": n % 100 != 1}

    save_batch(tmp_path / "index.html", "many", map(row, range(2000)), 2000)
    with visit(tmp_path / "index.html") as page:
        assert page.locator(".tile strong").all_inner_texts() == ["2,000", "1,500", "1,480", "20", "500"]
        assert page.locator("#by-time .curve").count() == 2
        assert page.inner_text("#by-family .bar").split() == ["operators", "1,500"]
        assert names(page) == [f"bug{n}" for n in range(100)]
        page.locator("#bugs tbody tr").last.scroll_into_view_if_needed()
        playwright.expect(page.locator("#bugs tbody tr")).to_have_count(200)

        page.dblclick("th:has-text('Time') button")
        assert names(page)[:2] == ["bug1999", "bug1998"]
        page.click(".tile.wrong")
        assert names(page) == [f"bug{n}" for n in range(1901, 0, -100)]
        assert "fails a hidden case" in page.inner_text(".verdict")
        page.fill("#search", "BUG13")
        assert names(page) == ["bug1301"]
        page.fill("#search", "no such bug")
        assert (names(page), page.inner_text("#matches")) == ([], "0 of 2,000")
        page.click("#by-family .bar")
        assert page.inner_text("#matches") == "1,500 of 2,000"
    with visit(tmp_path / "index.html", "#bug1234") as page:
        assert page.inner_text("#detail h2") == page.inner_text(".selected td") == "bug1234"


def test_a_long_file_is_shown_around_its_suspects(visit, tmp_path):
    text = "".join(f"name{n} = {n}\n" for n in range(1, 5001))
    ranking = [{"file": "big.py", "line": 4000, "score": 0.9, "reason": ""}]
    row = STORED["eve"] | {"sources": {"big.py": text}, "ranking": ranking, "partial": None}
    save_batch(tmp_path / "index.html", "long", [row], 1)
    with visit(tmp_path / "index.html") as page:
        assert page.locator(".source .text").all_inner_texts() == [
            f"name{n} = {n}" for n in range(3997, 4004)
        ]
