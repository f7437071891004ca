"""`progfix repair` in a pytest project, from the red run to the green one."""

import subprocess
import sys

import pytest

from projects import lay_out
from repositories import Repository
from support import added, apply_diff

SHOP = {
    "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['src']\n",
    "src/shop/__init__.py": "",
    "src/shop/rates.py": "def with_tax(net, percent):\n    return net * (100 - percent) // 100\n",
    "src/shop/cart.py": """
        from shop.rates import with_tax

        def total(prices):
            return sum(with_tax(price, 20) for price in prices)
    """,
    "tests/test_cart.py": """
        import pytest
        from shop.cart import total
        from shop.rates import with_tax

        def test_tax():
            assert with_tax(200, 5) == 210

        def test_empty():
            assert total([]) == 0

        @pytest.mark.parametrize("prices, due", [([100], 120), ([50, 250], 360), ([15], 18)])
        def test_total(prices, due):
            assert total(prices) == due
    """,
}


def is_green(folder):
    return (
        subprocess.run(
            [sys.executable, "-B", "-m", "pytest", "-q"], cwd=folder, capture_output=True
        ).returncode
        == 0
    )


@pytest.mark.parametrize("paths", [(), ("src/shop", "tests/test_cart.py")])
def test_the_printed_diff_turns_the_tests_green(progfix, tmp_path, paths):
    lay_out(tmp_path, SHOP)
    run = progfix("repair", *paths, "--first", "--jobs", 2, cwd=tmp_path)
    assert (run.returncode, added(run.stdout)) == (0, ["return net * (100 + percent) // 100"])
    assert b"4 of 5 cases failed" in run.stderr
    assert not is_green(tmp_path)
    apply_diff(run.stdout, tmp_path)
    assert is_green(tmp_path)


def test_a_mock_may_be_asked_for_any_method(progfix, tmp_path):
    show = "def show(report, form):\n    if form == 'xml':\n        return report.as_xml()\n    return None\n"
    test = """
        from unittest import mock
        from show import show

        def test_page():
            report = mock.Mock()
            show(report, "page")
            report.as_page.assert_called_once_with()
    """
    shop = Repository(tmp_path, {"show.py": show, "test_show.py": test})
    shop.edit(
        "    return None", "    if form == 'page':\n        return report.text()\n    return None", "show.py"
    )
    lay_out(tmp_path, {"reports.py": "class Report:\n    def as_page(self):\n        return '<p>'\n"})
    assert added(progfix("repair", "--first", cwd=tmp_path).stdout) == ["return report.as_page()"]
