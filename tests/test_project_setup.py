"""Layouts, interpreters and settings, and what the user is told when the set-up is at fault."""

import os
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import progfix_pytest
from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.options import Options
from progfix.program.narrowing import allowed_lines
from progfix.program.source import read_source
from progfix.suites.project.discovery import discover
from projects import DOUBLE, TEST_DOUBLE, lay_out, opened
from repositories import commit_all

FLAT = {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE}


def environment(folder, with_pytest=True):
    """A new venv, and its site-packages. It borrows our pytest, and the plugin that pytest then looks for."""
    venv.create(folder, symlinks=os.name != "nt")
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    if with_pytest:
        homes = (Path(package.__file__).parent.parent for package in (pytest, progfix_pytest))
        (site / "borrowed.pth").write_text("\n".join(map(str, homes)))
    return site


@pytest.mark.parametrize("install", ["editable", "ordinary"])
def test_an_installed_src_layout_runs_the_edited_copy_under_the_local_venv(tmp_path, monkeypatch, install):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    site = environment(tmp_path / ".venv")
    lay_out(site, {"dependency.py": "TWO = 2\n"})
    if install == "editable":
        (site / "calc.pth").write_text(str(tmp_path / "src"))
    else:
        lay_out(site, {"calc/__init__.py": DOUBLE})
    files = {"src/calc/__init__.py": "import dependency\n" + DOUBLE, "tests/test_calc.py": TEST_DOUBLE}
    with opened(tmp_path, files) as sample:
        assert list(sample.suite.files) == ["src/calc/__init__.py"]
        assert sample.statuses("n + 2", "n * 3", "n * dependency.TWO") == ["wrong", "passed"]
        assert sample.confirms("n + 2", "n * 2")


def test_coverage_and_xdist_options_are_dropped_and_other_arguments_reach_pytest(tmp_path, plugins):
    settings = "[pytest]\naddopts = --cov calc --cov-report=xml --cov-fail-under 100 -n auto --dist load -x\n"
    files = FLAT | {"pytest.ini": settings, "broken.py": "def (:\n"}
    with opened(tmp_path, files, pytest_args=("-k", "five")) as sample:
        assert (sample.baseline.cases, sample.baseline.failing) == (1, 1)
        failure = sample.baseline.first_failure
        assert (failure.case, failure.expected, failure.actual) == ("test_calc.py::test_five", "10", "7")
        assert any("broken.py:1" in note for note in sample.baseline.notes)
        assert sample.confirms("n + 2", "10")


def test_flaky_and_denied_tests_are_set_aside_by_name(tmp_path):
    more = f"""
    def test_flaky():
        import random
        assert random.random() < 0.5

    def test_writes():
        open({str(tmp_path / "outside.txt")!r}, "w")
    """
    project = tmp_path / "project"
    with opened(project, FLAT | {"test_calc.py": TEST_DOUBLE + more}) as sample:
        notes = " ".join(sample.baseline.notes)
        assert "flaky, for passing in one run and failing in another: test_calc.py::test_flaky" in notes
        assert f"--allow-write {tmp_path}" in notes
        assert (sample.baseline.cases, sample.baseline.failing) == (2, 1)
        assert sample.confirms("n + 2", "n * 2")
    assert not (tmp_path / "outside.txt").exists()


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"calc.py": "import no_such_library\n"}, {}, "needs the module no_such_library, .* --python"),
        ({"calc.py": "<<<<<<< HEAD\na = 1\n=======\n"}, {}, "does not parse|mend the syntax"),
        ({"test_calc.py": "import calc\n"}, {}, "found no tests"),
        ({"test_calc.py": "def test_it(database): pass\n"}, {}, "needs the fixture database"),
        ({"test_calc.py": "def test_it():\n    assert 1 == 2\n"}, {}, "did not notice"),
        ({"test_calc.py": "import os\nos._exit(3)\n"}, {}, "importing the tests ended the process"),
        ({}, {"pytest_args": ("--no-such-flag",)}, "refused to start.*--no-such-flag"),
    ],
)
def test_a_set_up_problem_is_explained(tmp_path, files, options, message):
    with pytest.raises(InputError, match=message), opened(tmp_path, FLAT | files, **options):
        pass


def test_tests_that_import_the_original_by_its_path_are_caught(tmp_path):
    conftest = f"""
        import importlib.util, sys
        spec = importlib.util.spec_from_file_location("calc", {str(tmp_path / "src" / "calc.py")!r})
        sys.modules["calc"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["calc"])
    """
    files = {"src/calc.py": DOUBLE, "tests/conftest.py": conftest, "tests/test_calc.py": TEST_DOUBLE}
    with (
        pytest.raises(InputError, match=r"did not notice.*import .*src.calc\.py by a path"),
        opened(tmp_path, files),
    ):
        pass


def test_an_editable_install_with_a_finder_of_its_own_runs_the_edited_copy(tmp_path):
    """As setuptools makes for a package whose folder has another name."""
    project, site = tmp_path / "project", environment(tmp_path / "env")
    finder = f"""
        import importlib.util, sys
        class Finder:
            def find_spec(name, path=None, target=None):
                if name == "calc":
                    return importlib.util.spec_from_file_location(name, "{project}/code/__init__.py")
        sys.meta_path.append(Finder)
    """
    lay_out(site, {"calc_finder.py": finder, "calc.pth": "import calc_finder"})
    files = {"code/__init__.py": DOUBLE, "test_calc.py": TEST_DOUBLE}
    with opened(project, files, python=tmp_path / "env") as sample:
        assert sample.statuses("n + 2", "n * 3", "n * 2") == ["wrong", "passed"]


WORKSPACE = {
    ".git/HEAD": "",
    "libs/calc/pyproject.toml": "",
    "libs/calc/setup.py": "",
    "libs/calc/src/calc/__init__.py": DOUBLE,
    "libs/unused/src/unused.py": "",
    "apps/shop/pyproject.toml": "",
    "apps/shop/shop.py": "from calc import double\n",
    "apps/shop/tests/test_shop.py": TEST_DOUBLE.replace("from calc", "from shop"),
}


@pytest.mark.parametrize("link", ["the workspace's settings", "the member's settings", "an editable install"])
def test_a_member_of_a_workspace_brings_the_siblings_that_it_imports(tmp_path, monkeypatch, link):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    lay_out(tmp_path, WORKSPACE)
    site = environment(tmp_path / ".venv")
    path, text = {
        "the workspace's settings": ("pytest.ini", "[pytest]\npythonpath = libs/calc/src"),
        "the member's settings": (
            "apps/shop/pyproject.toml",
            "[tool.pytest.ini_options]\npythonpath = ['../../libs/calc/src']",
        ),
        "an editable install": (site / "calc.pth", str(tmp_path / "libs/calc/src")),
    }[link]
    lay_out(tmp_path, {path: text})
    with opened(tmp_path / "apps/shop", {}) as sample:
        assert list(sample.suite.files) == ["shop.py", "../../libs/calc/src/calc/__init__.py"]
        assert sample.statuses("n + 2", "n * 3", "n * 2") == ["wrong", "passed"]
        assert sample.confirms("n + 2", "n * 2")


def test_files_above_the_project_can_be_read(tmp_path):
    lay_out(tmp_path, {"rates.txt": "10"})
    test = TEST_DOUBLE.replace("== 10", "== int(open('../rates.txt').read())")
    with opened(tmp_path / "project", FLAT | {"test_calc.py": test}) as sample:
        assert sample.confirms("n + 2", "n * 2")


@pytest.mark.parametrize("name", ["usage.txt", "usage.rst", "README.md"])
def test_a_text_file_of_doctests_is_a_test(tmp_path, name):
    files = {"calc.py": DOUBLE, name: ">>> from calc import double\n>>> double(5)\n10\n"}
    with opened(tmp_path, files, name) as sample:
        assert (sample.baseline.cases, sample.baseline.failing) == (1, 1)
        assert sample.confirms("n + 2", "n * 2")


def test_source_and_tests_on_different_drives_are_refused_plainly(tmp_path, monkeypatch):
    def as_on_windows(paths):
        raise ValueError("Paths don't have the same drive")

    lay_out(tmp_path, {"d/calc.py": "", "c/test_calc.py": ""})
    monkeypatch.setattr(os.path, "commonpath", as_on_windows)
    with pytest.raises(InputError, match="different drives"):
        discover("../d/calc.py", ["test_calc.py"], Options(root=tmp_path / "c"))


def test_the_budget_bounds_the_search_for_source(tmp_path):
    lay_out(tmp_path, FLAT)
    with pytest.raises(OutOfTime):
        discover(None, [], Options(root=tmp_path), Clock(0).check)


def test_an_interpreter_without_pytest_is_named(tmp_path):
    environment(tmp_path / "bare", with_pytest=False)
    with (
        pytest.raises(InputError, match="has no pytest"),
        opened(tmp_path / "p", FLAT, python=tmp_path / "bare"),
    ):
        pass


def test_only_source_is_open_to_edits(tmp_path, monkeypatch):
    names = (
        "pkg/a.py pkg/tests/util.py pkg/conftest.py pkg/b_test.py pkg/_vendor/six.py tests/data.py setup.py"
    )
    names += " docs/conf.py build/lib/pkg/a.py env/pyvenv.cfg env/lib/x.py .tox/y.py tests/test_a.py"
    lay_out(tmp_path, dict.fromkeys(names.split(), ""))
    monkeypatch.chdir(tmp_path)
    options = Options(python=sys.executable)
    for program, tests in ((None, []), ("pkg", ["tests"]), ("tests", []), ("tests/test_a.py::test_x", [])):
        project = discover(program, tests, options)
        assert list(project.files) == ["pkg/a.py"]
        assert len(project.args) == (program is not None)
    monkeypatch.chdir(tmp_path / "tests")
    assert list(discover("test_a.py", [], options).files) == ["../pkg/a.py"]
    with pytest.raises(InputError, match=r"missing\.py: there is no such file"):
        discover("../pkg", ["missing.py"], options)


def test_paths_count_from_the_root_option_and_not_from_the_current_folder(tmp_path, monkeypatch):
    lay_out(tmp_path, {"shop/pkg/a.py": "", "shop/tests/test_a.py": "", "elsewhere/pkg/b.py": ""})
    environment(tmp_path / "shop" / "tools")
    monkeypatch.chdir(tmp_path / "elsewhere")
    for program, tests in (("pkg", ["tests"]), ("tests", [])):
        project = discover(program, tests, Options(root="../shop", python="tools"))
        assert (project.root, list(project.files)) == (tmp_path / "shop", ["pkg/a.py"])
        assert [Path(each).name for each in project.args] == ["tests"]
        assert Path(project.python).is_relative_to(tmp_path / "shop" / "tools")


@pytest.fixture
def two_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out(tmp_path, {"a.py": "a = 1\nb = 2\nc = 3\nd = 4\ne = 5\n", "b.py": "x = 1\n"})
    return lambda: {name: read_source(Path(name)) for name in sorted(map(str, Path().glob("*.py")))}


def test_lines_are_read_per_file(two_files):
    files = two_files()
    assert allowed_lines(files, Options()) is None
    assert allowed_lines(files, Options(lines="a.py:1-2, 4-99,./b.py:1")) == {
        "a.py": {1, 2, 4, 5},
        "b.py": {1},
    }
    assert allowed_lines({"a.py": files["a.py"]}, Options(lines="3")) == {"a.py": {3}}
    problems = {
        "3": "name one",
        "a.py:x": "not a line",
        "a.py:3-2": "holds no",
        "a.py:9": "ends at",
        "c.py:1": "not a file",
    }
    for listing, message in problems.items():
        with pytest.raises(InputError, match=message):
            allowed_lines(files, Options(lines=listing))


def test_since_takes_changed_lines_new_files_and_the_neighbours_of_deletions(two_files, tmp_path):
    with pytest.raises(InputError, match="not a git repository"):
        allowed_lines(two_files(), Options(since="HEAD"))
    commit_all(tmp_path)
    for ref, message in (("HEAD", "no line"), ("--output=x", "give a branch")):
        with pytest.raises(InputError, match=message):
            allowed_lines(two_files(), Options(since=ref))
    lay_out(tmp_path, {"a.py": "a = 0\nb = 2\nc = 3\ne = 5\n", "c.py": "y = 1\n"})
    assert allowed_lines(two_files(), Options(since="HEAD")) == {"a.py": {1, 3, 4}, "c.py": {1}}
    assert allowed_lines(two_files(), Options(since="HEAD", lines="a.py:2-3")) == {"a.py": {3}}
