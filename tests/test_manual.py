"""Every command in the manual runs, and every link leads somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from progfix.cli import settings
from projects import DOUBLE, lay_out
from repositories import Repository
from support import write

ROOT = Path(__file__).parent.parent
PAGES = sorted(ROOT.glob("docs/*.md"))
PLAIN = re.compile(r"progfix [\w ./-]+( #.*)?")  # a command that needs nothing of a shell
CASES = [[[2], 4], [[5], 10], [[7], 14], [[0], 0], [[-3], -6]]
CART = "def shipping(amount):\n    return 0 if amount >= 50 else 5\n"
MEAN = "def mean(xs):\n    return sum(xs) / len(xs)\n"
# What the manual's commands take for granted.
SHOP = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]\ntestpaths = ["tests"]\n',
    "src/shop/__init__.py": "",
    "src/shop/cart.py": CART,
    "tests/test_cart.py": """
        from shop.cart import shipping

        def test_shipping():
            assert [shipping(49), shipping(50), shipping(51)] == [5, 0, 0]
    """,
    "tally.py": "import sys\nprint(open(sys.argv[1]).read().uper())\n",
    "orders.txt": "tea\n",
    "fix.diff": "--- a/src/shop/cart.py\n+++ b/src/shop/cart.py\n@@ -1,2 +1,2 @@\n def shipping(amount):\n"
    "-    return 0 if amount > 50 else 5\n+    return 0 if amount >= 50 else 5\n",
    "prog.py": DOUBLE,
    "model.py": DOUBLE.replace("+", "*"),
    "bugs/double/prog.py": DOUBLE,
    "bugs/double/fixed.py": DOUBLE.replace("+", "*"),
    "submissions/ann.py": MEAN,
    "submissions/bob.py": MEAN.replace("/", "//"),
    "test_mean.py": "from stats import mean\ndef test_mean():\n    assert mean([4, 5, 7, 7]) == 5.75\n",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [each for each in PAGES if blocks(each, "sh")], ids=lambda page: page.stem)
def test_each_command_runs(progfix, tmp_path, monkeypatch, page):
    repository = Repository(tmp_path, SHOP)
    repository.edit(">=", ">", "src/shop/cart.py")
    write(tmp_path, {"cases.jsonl": CASES, "bugs/double/cases.jsonl": CASES})
    monkeypatch.setenv("PYTEST_PLUGINS", "progfix_pytest")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for command in "".join(blocks(page, "sh")).splitlines():
        if PLAIN.fullmatch(command):
            done = progfix(*shlex.split(command, comments=True)[1:], cwd=tmp_path)
        else:
            done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True)
        assert done.returncode == (1 if command.startswith("pytest") else 0), (command, done.stderr)
        if re.match(r"progfix repair(?! --help)|pytest", command):
            assert b"\n+++ b/" in done.stdout, command


def test_the_settings_and_the_cases_that_it_shows_are_valid(tmp_path):
    (table,) = blocks(ROOT / "docs/ci.md", "toml")
    lay_out(tmp_path, {"pyproject.toml": table})
    assert settings.defaults(tmp_path) == {"budget": 120, "edit_tests": True}
    assert tomllib.loads(*blocks(ROOT / "docs/researchers.md", "toml"))["faulty"]
    assert all(map(json.loads, "".join(blocks(ROOT / "docs/cases.md", "json")).splitlines()))


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "README.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.stem
)
def test_each_link_and_script_exists(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.is_file(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]
    for script in re.findall(r"benchmarks/\w+\.py", page.read_text()):
        assert (ROOT / script).is_file()
