"""A test that is red for its surroundings gets their name, and no patch."""

import datetime

import pytest

from progfix import InputError
from projects import DOUBLE, TEST_DOUBLE, lay_out, opened
from repositories import commit_all

LAST_MONTH = datetime.date.today() - datetime.timedelta(30)
CIRCUMSTANCES = {
    "the environment variable APP_ENV is not set: it passes with APP_ENV=staging": (
        "import os\ndef f():\n    return os.environ.get('APP_ENV') == 'staging'\n"
    ),
    "the environment variable APP_MODE is not set: it passes with APP_MODE=quiet": (
        "import os\nMODE = os.getenv('APP_MODE', 'loud')\ndef f():\n    return MODE == 'quiet'\n"
    ),
    "the environment variable APP_KEY is not set": (
        "import os\ndef setting(name):\n    return os.environ[name]\n"
        "def f():\n    return setting('APP_KEY')\n"
    ),
    "the variable STRAY_FLAG is set in your environment": (
        "import os\ndef f():\n    return not os.getenv('STRAY_FLAG')\n"
    ),
    "today's date: it passes 40 days earlier": (
        f"import datetime\ndef f():\n    return datetime.date.today() < {LAST_MONTH!r}\n"
    ),
    "today's date: it passes 200 days earlier": (
        "from datetime import datetime as moment\ndef f():\n"
        f"    return moment.now().toordinal() < {LAST_MONTH.toordinal() - 60}\n"
    ),
    "the time zone: it passes with TZ=UTC": (
        "import time\ndef f():\n    return not time.localtime(0).tm_hour\n"
    ),
    "the locale: it passes with LC_ALL=C": (
        "import locale\ndef f():\n    return locale.setlocale(locale.LC_CTYPE, '') == 'C'\n"
    ),
    "a locale that this machine lacks": (
        "import locale\ndef f():\n    return locale.setlocale(locale.LC_ALL, 'xx_XX.UTF-8')\n"
    ),
    "the working folder: it passes when pytest starts in .*tests": (
        "def f():\n    return open('data.txt').read()\n"
    ),
}
TEST_F = "from app import f\ndef test_it():\n    assert f()\n"


@pytest.mark.parametrize("cause", CIRCUMSTANCES)
def test_the_surroundings_are_named(tmp_path, monkeypatch, cause):
    for name, value in (("STRAY_FLAG", "1"), ("TZ", "XXX-9"), ("LC_ALL", "C.UTF-8")):
        monkeypatch.setenv(name, value)
    files = {"app.py": CIRCUMSTANCES[cause], "tests/test_app.py": TEST_F, "tests/data.txt": "x"}
    with pytest.raises(InputError, match=f"test_it fails because .*{cause}"), opened(tmp_path, files):
        pass


def test_other_red_tests_are_still_mended(tmp_path):
    files = {"app.py": next(iter(CIRCUMSTANCES.values())), "test_app.py": TEST_F}
    with opened(tmp_path, files | {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE}) as sample:
        assert (sample.baseline.failing, sample.baseline.set_aside) == (1, ("test_app.py::test_it",))
        assert sample.confirms("n + 2", "n * 2")


def test_a_misspelt_variable_is_the_codes_fault(tmp_path):
    test = "from app import f\ndef test_it(monkeypatch):\n"
    test += "    monkeypatch.setenv('APP_DEBUG', '1')\n    assert f()\n"
    files = {"app.py": "import os\ndef f():\n    return os.getenv('APP_DEBGU')\n", "test_app.py": test}
    with opened(tmp_path, files) as sample:
        assert sample.baseline.failing == 1


def test_a_test_that_passed_before_the_change_is_red_for_the_change(tmp_path):
    source = "import os\ndef f():\n    return {}os.getenv('APP_OFF')\n"
    lay_out(tmp_path, {"app.py": source.format("not "), "test_app.py": TEST_F})
    commit_all(tmp_path)
    with opened(tmp_path, {"app.py": source.format("")}) as sample:
        assert sample.baseline.failing == 1


@pytest.mark.parametrize(
    ("name", "helper"),
    [
        ("checks", "from calc import double\ndef check(n):\n    assert double(n) == 2 * n\n"),
        ("checks", "import pytest, calc\ndef check(n):\n    calc.double(n) == 2 * n or pytest.fail()\n"),
        ("factories", "import calc\ndef check(n):\n    1 / (calc.double(n) == 2 * n)\n"),
    ],
)
def test_code_that_only_tests_import_is_not_edited(tmp_path, name, helper):
    test = f"from {name} import check\ndef test_it():\n    check(5)\n"
    with opened(tmp_path, {"calc.py": DOUBLE, f"{name}.py": helper, "test_calc.py": test}) as sample:
        assert (sample.baseline.failing, list(sample.suite.files)) == (1, ["calc.py"])


def test_source_that_asserts_is_still_source(tmp_path):
    files = {"calc.py": "import guard\n" + DOUBLE, "guard.py": "def check(n):\n    assert n\n"}
    with opened(tmp_path, files | {"test_calc.py": TEST_DOUBLE}) as sample:
        assert list(sample.suite.files) == ["calc.py", "guard.py"]


def test_a_project_that_the_users_pytest_cannot_import_is_not_called_green(tmp_path):
    files = {
        "pyproject.toml": "",
        "src/calc/__init__.py": DOUBLE.replace("+", "*"),
        "tests/test_it.py": TEST_DOUBLE,
    }
    with pytest.raises(InputError, match="cannot import the project from src"), opened(tmp_path, files):
        pass


def test_a_lone_flaky_test_is_called_flaky(tmp_path):
    runs = tmp_path / "runs"
    runs.mkdir()
    test = f"import os, tempfile, calc\ndef test_it():\n    tempfile.mkdtemp(dir={str(runs)!r})\n"
    test += f"    assert len(os.listdir({str(runs)!r})) > 2\n"
    files = {"calc.py": DOUBLE, "test_calc.py": test}
    with pytest.raises(InputError, match="is flaky"), opened(tmp_path / "project", files, allow_write=[runs]):
        pass


def test_a_test_that_sets_its_own_variables_is_not_excused_by_another(tmp_path):
    source = """
        import os

        def has_colour():
            if os.environ.get("FORCE_COLOUR") == "0":
                return True
            return os.environ.get("SCREEN_KIND") == "fancy"
    """
    test = """
        from screen import has_colour

        def test_forced(monkeypatch):
            monkeypatch.setenv("FORCE_COLOUR", "1")
            assert has_colour()
    """
    with opened(tmp_path, {"screen.py": source, "test_screen.py": test}) as sample:
        assert (sample.baseline.failing, sample.baseline.set_aside) == (1, ())
