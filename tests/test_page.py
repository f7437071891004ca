"""The HTML report, in headless Chromium."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest

from batches import CASES, SLIPPED
from progfix import RepairResult
from progfix.report.page import save_batch, save_repair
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
    """Opens a file, and fails if it complains or asks for anything else. One tab serves all the tests."""
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page(offline=True)
        faults, asked = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: asked.append(request.url))

        @contextlib.contextmanager
        def visiting(path, fragment="", viewport=None, color_scheme="light"):
            if page.url.startswith(path.as_uri()):  # or only the fragment would change
                page.goto("about:blank")
            faults.clear()
            asked.clear()
            page.set_viewport_size(viewport or {"width": 1280, "height": 720})
            page.emulate_media(color_scheme=color_scheme)
            page.goto(path.as_uri() + fragment)
            yield page
            assert faults + [url for url in asked if not url.startswith(path.as_uri())] == []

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
        assert page.get_attribute(".source tr:has(.tag)", "data-heat") == "3"
        assert page.locator(".source .shades span").count() == 3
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


@pytest.fixture
def report(tmp_path):
    rows = [STORED["ann"] | {"id": name, "groups": ["Off by one"]} for name in ("al", "ann/answer", "bo b")]
    save_batch(tmp_path / "index.html", "class", [*rows, STORED["eve"]], 4, ["notes.pdf"])
    return tmp_path / "index.html"


def shown(page):
    return page.inner_text("#detail h2"), page.url.partition("#")[2]


def test_the_address_and_the_history_follow_the_reader(visit, report):
    with visit(report, "#ann/answer") as page:
        assert shown(page) == ("ann/answer", "ann/answer")
        page.click("td:text('bo b')")
        page.fill("#search", "eve")
        assert shown(page) == ("eve", "eve?search=eve")
        page.go_back()
        assert (shown(page), page.input_value("#search")) == (("bo b", "bo%20b"), "")
        page.click("#by-mistake button")
        assert (len(names(page)), page.inner_text("#left-out")) == (3, "Left out: notes.pdf")
    with visit(report, "#nobody%") as page:
        assert "No bug is called “nobody%”" in page.inner_text("#detail")
        assert page.locator(".selected").count() == 0


def test_filter_order_and_open_item_survive_back_and_reload(visit, report):
    def state(page):
        return names(page), page.inner_text("#detail h2"), page.input_value("#mistake")

    with visit(report) as page:
        page.select_option("#mistake", "Off by one")
        page.click("th:has-text('Bug') button")
        page.click("td:text('ann/answer')")
        wanted = ["bo b", "ann/answer", "al"], "ann/answer", "Off by one"
        page.reload()
        assert state(page) == wanted
        page.select_option("#mistake", "")
        page.click("td:text('eve')")
        page.go_back()
        page.go_back()
        assert state(page) == wanted


def test_a_narrow_window_can_be_sorted_by_a_column_that_it_hides(visit, tmp_path):
    rows = [
        STORED["ann"] | {"id": name, "seconds": seconds}
        for name, seconds in zip("abc", (2, 3, 1), strict=True)
    ]
    save_batch(tmp_path / "index.html", "class", rows, 3)
    with visit(tmp_path / "index.html", viewport={"width": 360, "height": 640}) as page:
        page.select_option("#order", "-Time")
        assert names(page) == ["b", "a", "c"]


def test_both_sides_of_a_diff_have_line_numbers(visit, tmp_path):
    diff = "--- a/p.py\n+++ b/p.py\n@@ -7,3 +7,4 @@\n a = 1\n+x = 0\n-c = 3\n+c = 4\n d = 4\n"
    save_batch(
        tmp_path / "index.html",
        "one",
        [STORED["ann"] | {"patch": STORED["ann"]["patch"] | {"diff": diff}}],
        1,
    )
    with visit(tmp_path / "index.html") as page:
        drawn = page.locator(".patch .diff [data-lines]").evaluate_all(
            "rows => rows.map(row => getComputedStyle(row, '::before').content)"
        )
        assert [each.strip('"') for each in drawn[3:]] == [
            "   7   7",
            "       8",
            "   8    ",
            "       9",
            "   9  10",
        ]


@pytest.mark.parametrize(
    ("typed", "found"),
    [("jose nunez", "Nu\u0301n\u0303ez_Jose\u0301_41"), ("Lovelace, Ada", "s1002"), ("kim", "s1003")],
)
def test_a_student_is_found_by_name_whatever_the_filter(visit, tmp_path, typed, found):
    rows = [
        STORED["ann"] | {"id": "Nu\u0301n\u0303ez_Jose\u0301_41"},
        STORED["ann"] | {"id": "s1002", "program": "p.py", "sources": {"p.py": "# Ada Lovelace\nx = 1\n"}},
        STORED["ann"] | {"id": "s1003", "program": "kim_week1.py"},
        STORED["eve"],
    ]
    save_batch(tmp_path / "index.html", "class", rows, 4)
    with visit(tmp_path / "index.html", "#?outcome=not_repaired") as page:
        page.fill("#search", typed)
        page.click("#matches button")
        assert names(page) == [found]


def test_mistakes_come_commonest_first_with_an_example_and_their_students(visit, tmp_path):
    kinds = {"al": "A wrong step", "bo": "Off by one", "cy": "Off by one"}
    save_batch(
        tmp_path / "index.html", "class", [STORED["ann"] | {"id": x, "groups": [kinds[x]]} for x in kinds], 3
    )
    with visit(tmp_path / "index.html") as page:
        assert page.locator(".group summary").all_inner_texts() == [
            "Off by one · 2 students",
            "A wrong step · 1 student",
        ]
        first = page.locator(".group").first
        assert first.locator("a").all_inner_texts() == ["bo", "cy"]
        assert first.locator(".diff .added").is_visible()
        first.locator("a").last.click()
        playwright.expect(page.locator("#detail h2")).to_have_text("cy")
        assert names(page) == ["bo", "cy"]


def test_rows_are_reached_by_keyboard(visit, report):
    with visit(report) as page:
        page.locator("#bugs th button").last.focus()
        for key in ("Tab", "ArrowDown", "ArrowDown"):
            page.keyboard.press(key)
        assert shown(page) == ("bo b", "bo%20b")


def test_a_narrow_window_shows_the_results(visit, report):
    with visit(report, viewport={"width": 360, "height": 640}) as page:
        playwright.expect(page.locator("#bugs .badge").last).to_be_in_viewport(ratio=1)
        page.click("td:text('eve')")
        playwright.expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def luminance(colour):
    parts = [int(each) / 255 for each in colour[4:-1].split(",")]
    linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in parts]
    return 0.05 + sum(weight * each for weight, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_shaded_lines_stand_out_and_can_be_read(visit, report, scheme):
    colours = "cell => [cell.closest('.code'), cell.parentNode].map(x => getComputedStyle(x).backgroundColor)"
    with visit(report, color_scheme=scheme) as page:
        cell = page.locator("tr[data-heat='3'] .line").first
        plain, shade, ink = map(
            luminance, [*cell.evaluate(colours), cell.evaluate("x => getComputedStyle(x).color")]
        )
        assert max(plain / shade, shade / plain) > 1.9
        assert max(ink / shade, shade / ink) > 4.5


def test_an_unrepaired_entry_says_what_fails_and_what_to_read(visit, tmp_path):
    ranking = [{"file": "p.py", "line": line, "score": 1 / line, "reason": ""} for line in (1, 3)]
    row = STORED["eve"] | {"sources": {"p.py": "DAYS = (1, 2)\ndef f():\n    return 0\n"}, "ranking": ranking}
    row |= {"cases": 5, "failing": 2, "stopped": "budget", "alternatives": [STORED["ann"]["patch"]]}
    save_batch(tmp_path / "index.html", "one", [row], 1)
    with visit(tmp_path / "index.html") as page:
        verdict = page.inner_text(".verdict")
        assert verdict.startswith(
            "2 of 5 cases fail. Read line 3 first. A patch that passes every case was withheld"
        )
        assert "budget" not in verdict
        assert page.locator(".source tr[data-heat='3'] .text").all_inner_texts() == ["    return 0"]


def test_tags_stand_on_the_lines_that_the_diff_touches(visit, tmp_path):
    diff = "--- a/p.py\n+++ b/p.py\n@@ -1,4 +1,6 @@\n a = 1\n+x = 0\n+y = 0\n b = 2\n-c = 3\n+c = 4\n d = 4\n"
    patch = STORED["ann"]["patch"] | {"diff": diff, "changes": []}
    hidden = {"case": "hidden.jsonl:2", "input": "f(-8)", "expected": "0", "actual": "1"}
    row = STORED["ann"] | {"sources": {"p.py": "a = 1\nb = 2\nc = 3\nd = 4\n"}, "ranking": [], "patch": patch}
    save_batch(tmp_path / "index.html", "one", [row | {"correct": False, "hidden_failure": hidden}], 1)
    with visit(tmp_path / "index.html") as page:
        assert page.locator(".source .tags").all_inner_texts() == ["added below", "", "patched", ""]
        assert "f(-8)" in page.inner_text(".hidden-failure")


def test_a_project_is_headed_by_its_folders_name(visit, home):
    save_repair(home / "r.html", ".", RepairResult(status="already_passing", cases=1))
    with visit(home / "r.html") as page:
        assert page.inner_text("h1") == page.inner_text("#detail h2") == "home"
