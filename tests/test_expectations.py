"""What a failing test asks for, read from real runs of pytest."""

import contextlib
import math
import textwrap
import threading

import pytest

from progfix import api
from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.propose.test import asked_for
from progfix.suites.opening import open_suite
from repositories import Repository

AMONG_FIRST = 3
HEAD = "import pytest\n\nimport lib\n\n"


def offered(folder, source, cases):
    """Each text that is offered, the cheapest first."""
    (folder / "lib.py").write_text(source)
    options, clock = Options(root=folder, jobs=1), Clock(120)
    with contextlib.closing(open_suite("lib.py", [cases], options, clock)) as suite:
        assert suite.baseline().failing
        setting = api.assemble(suite, options, clock)
        entries = asked_for(setting.context(suite.observe(setting.original))).take(1000, math.inf)
    return [setting.original.after(each.candidate).texts["lib.py"] for each in entries]


def sides(change):
    """The text before and after, where `-` and `+` mark the lines that go and come."""
    lines = textwrap.dedent(change).lstrip("\n").splitlines(keepends=True)
    return ["".join(line[2:] or "\n" for line in lines if line[0] != dropped) for dropped in "+-"]


def with_tests(folder, source, tests):
    (folder / "test_lib.py").write_text(HEAD + textwrap.dedent(tests))
    return offered(folder, source, "test_lib.py")


CHANGES = {
    "a check with the bound that the message states": (
        """
          def ring(size, label):
        +     if size < 3:
        +         raise ValueError("size must be at least 3")
              return [label] * size
        """,
        """
        def test_small():
            with pytest.raises(ValueError, match="must be at least 3"):
                lib.ring(1, "a")
        """,
    ),
    "another class of exception": (
        """
          def find(rows, key):
        -     raise Exception(key)
        +     raise LookupError(key)
        """,
        """
        def test_missing():
            with pytest.raises(LookupError):
                lib.find([], "a")
        """,
    ),
    "a message reworded around its value": (
        """
          def pay(amount):
        -     raise ValueError(f"cannot pay {amount} pounds")
        +     raise ValueError(f"cannot refund {amount} pounds")
        """,
        """
        def test_words():
            with pytest.raises(ValueError, match="cannot refund 3"):
                lib.pay(3)
        """,
    ),
    "a warning, with its import": (
        """
          import os
        + import warnings

          def old_join(a, b):
        +     warnings.warn("use join", DeprecationWarning, stacklevel=2)
              return os.path.join(a, b)
        """,
        """
        def test_warns():
            with pytest.warns(DeprecationWarning, match="use join"):
                lib.old_join("a", "b")
        """,
    ),
    "a table's word": (
        """
        - UNITS = {1: "metre", 1000: 'killometre'}
        + UNITS = {1: "metre", 1000: 'kilometre'}

          def name(count, scale):
              return f"{count} {UNITS[scale]}s"
        """,
        """
        def test_name():
            assert lib.name(4, 1000) == "4 kilometres"
        """,
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_offers(name, tmp_path):
    change, tests = CHANGES[name]
    before, after = sides(change)
    assert after in with_tests(tmp_path, before, tests)[:AMONG_FIRST]


def test_no_result_and_no_input_is_written_into_the_source(tmp_path):
    source = 'def label(name, count):\n    return "Order of " + str(count * 0 or "")\n'
    tests = """
    def test_name():
        assert lib.label("Ada", 0) == "Order of Ada"

    def test_count():
        assert lib.label("", 12) == "Order of 12"
    """
    assert with_tests(tmp_path, source, tests) == []


def test_a_text_is_not_reworded_as_that_of_another_branch(tmp_path):
    source = 'def plural(word):\n    if word[-1] == "s":\n        return word + "es"\n    return word + "s"\n'
    tests = """
    def test_fox():
        assert lib.plural("fox") == "foxes"
    """
    assert with_tests(tmp_path, source, tests) == []


def test_a_text_is_reworded_though_the_trace_ends_before_it(tmp_path):
    source = 'def greet(n):\n    for _ in range(n):\n        pass\n    return "Helo there"\n'
    tests = """
    def test_greet():
        assert lib.greet(100_000) == "Hello there"
    """
    assert source.replace("Helo", "Hello") in with_tests(tmp_path, source, tests)


def test_a_case_file_asks_for_an_exception(tmp_path):
    (tmp_path / "cases.jsonl").write_text(
        '{"args": [0], "output": 0}\n{"args": [2], "output": 4}\n{"args": [-1], "raises": "ValueError"}\n'
    )
    first, *_ = offered(tmp_path, "def area(side):\n    return side * side\n", "cases.jsonl")
    assert '    if side < 0:\n        raise ValueError("side must be at least 0")\n' in first


def test_a_slip_is_not_wrapped_in_the_exception_that_the_test_wants(tmp_path):
    shop = Repository(tmp_path)
    tests = "import pytest, shop\ndef test_a():\n    pytest.raises(KeyError, shop.due, ['a'], 0)\n"
    (tmp_path / "test_shop.py").write_text(tests)
    shop.edit("total += price", "total += price * 2")
    enough = threading.Event()
    result = api.repair(
        root=tmp_path, doubtful=True, cancel=enough, listener=lambda x: x.effort.tried > 500 and enough.set()
    )
    assert "TypeError" in result.first_failure.actual and "except TypeError" not in repr(result)
