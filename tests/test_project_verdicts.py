"""A warm pytest session must give the verdicts that a new one would."""

from dataclasses import replace

import pytest

from progfix.worker.verdicts import RAISED_LATER
from projects import DOUBLE, TEST_DOUBLE, opened

PASSED, WRONG, LIMIT, INVALID = "passed", "wrong", "limit", "invalid"

SHAPES = {
    "shapes.py": """
        import dataclasses, enum, functools

        def logged(function):
            @functools.wraps(function)
            def wrapper(*args):
                return function(*args) + 1
            return wrapper

        @logged
        def area(w, h):
            return w * h

        class Base:
            def size(self):
                return 1

        @dataclasses.dataclass
        class Box(Base):
            side: int

            def size(self):
                self.__last = self.side
                return super().size() * self.__last * 3

        class Colour(enum.Enum):
            RED = 1

            def label(self):
                return self.name.upper()

        def evens(n):
            yield from range(1, n, 2)

        async def half(n):
            return n // 3

        @functools.lru_cache
        def cached(n):
            return n - 7
    """,
    "test_shapes.py": """
        import asyncio
        from shapes import *

        def test_all():
            assert area(2, 3) == 6
            assert Box(2).size() == 4
            assert [each.label() for each in Colour] == ["red"]
            assert list(evens(5)) == [0, 2, 4]
            assert asyncio.run(half(8)) == 4
            assert cached(1) == 8
    """,
}
MENDS = [
    ("function(*args) + 1", "function(*args)"),
    ("__last * 3", "__last * 2"),
    ("name.upper()", "name.lower()"),
    ("range(1, n, 2)", "range(0, n, 2)"),
    ("n // 3", "n // 2"),
]


@pytest.mark.parametrize("portable", ["0", "1"])
def test_closures_methods_generators_and_caches_take_edits_one_after_another(tmp_path, monkeypatch, portable):
    monkeypatch.setenv("PROGFIX_PORTABLE", portable)
    with opened(tmp_path, SHAPES) as sample:
        variant = sample.variant
        for old, new in MENDS:
            mend, nothing = sample.verdicts(old, new, old, variant=variant, survey=True)
            assert (mend.status, mend.gain > 0, mend.behaviour != 0) == (WRONG, True, True), old
            assert (nothing.gain, nothing.behaviour) == (0, 0)
            variant = variant.after(sample.candidate(old, new, variant))
        statuses = sample.statuses("n - 7", "n + 6", "n + 7", "n + 8", "n +", variant=variant)
        assert statuses == [WRONG, PASSED, WRONG, INVALID]
        assert not sample.suite.confirm(variant)
        assert sample.suite.confirm(variant.after(sample.candidate("n - 7", "n + 7", variant)))


def test_no_candidate_sees_state_left_by_another(tmp_path):
    files = {
        "calc.py": """
            SEEN = []

            class Counter:
                calls = 0

            def last(items, extra=[]):
                SEEN.append(1)
                extra.append(1)
                Counter.calls += 1
                with open("log.txt", "a") as log:
                    log.write("x")
                with open("log.txt") as log:
                    written = len(log.read())
                return items.pop() + len(SEEN) + len(extra) + Counter.calls + written - 0
        """,
        "test_calc.py": """
            import pytest, calc

            @pytest.mark.parametrize("items", [[1, 2, 3]])
            def test_last(items):
                assert calc.last(items) == 3
        """,
    }
    with opened(tmp_path, files) as sample:
        assert sample.statuses("- 0", "- 1", "- 4", "- 2", "- 4") == [WRONG, PASSED, WRONG, PASSED]


@pytest.mark.parametrize("portable", ["0", "1"])
def test_endless_crashing_and_evasive_candidates_fail_and_the_search_goes_on(tmp_path, monkeypatch, portable):
    monkeypatch.setenv("PROGFIX_PORTABLE", portable)
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE}) as sample:
        skip, xfail = (f"return __import__('pytest').{name}('no')" for name in ("skip", "xfail"))
        edits = {
            "while True: pass": LIMIT,
            "return sum(range(10**12))": LIMIT,
            "__import__('os')._exit(0)": WRONG,
            "raise SystemExit(0)": WRONG,
            skip: WRONG,
            xfail: WRONG,
            "raise __import__('unittest').SkipTest()": WRONG,
            "return 10": WRONG,
            "__import__('os').write(1, b'\\xff\\xfe'); return n * 2": PASSED,
        }
        assert sample.statuses("return n + 2", *edits) == list(edits.values())
        assert not sample.confirms("return n + 2", skip)
        assert not sample.confirms("return n + 2", xfail)


TABLES = {
    "pkg/__init__.py": "from .words import plural\n",
    "pkg/rules.py": """
        import re
        SUFFIX = "z"
        IRREGULAR = {"man": "men"}
        UNRELATED = 5
        WORD = re.compile("[a-z]+")
    """,
    "pkg/words.py": """
        from .rules import IRREGULAR, SUFFIX, WORD

        def plural(word):
            assert WORD.match(word)
            return IRREGULAR.get(word, word + SUFFIX)
    """,
    "tests/test_words.py": """
        import pytest
        from pkg import plural, rules

        def test_regular():
            assert plural("cat") == "cats"

        @pytest.mark.parametrize("word", rules.IRREGULAR)
        def test_irregular(word):
            assert plural(word) == "men"

        def test_constant():
            assert rules.UNRELATED == 5
    """,
}


def test_a_module_level_edit_reaches_importers_and_faces_every_test(tmp_path):
    with opened(tmp_path, TABLES) as sample:
        observation = sample.suite.observe(sample.variant)
        assert 2 in observation.failing[0].traces["pkg/rules.py"].visits
        assert 4 not in observation.failing[0].traces["pkg/rules.py"].visits
        edits = ['"y"', '"s"', '"s"; raise OSError', '"z"']
        assert sample.statuses('"z"', *edits) == [WRONG, PASSED, WRONG, WRONG]
        old = '"z"\nIRREGULAR = {"man": "men"}\nUNRELATED = 5'
        assert sample.statuses(old, old.replace("z", "s").replace("5", "6")) == [WRONG]
        assert sample.confirms('"z"', '"s"')
        assert not sample.confirms('"z"\nIRREGULAR = {"man": "men"}', '"s"\nIRREGULAR = {}')  # uncollected


def test_objects_made_at_collection_get_a_new_session_on_the_next_chance(tmp_path):
    files = {
        "calc.py": "class Scale:\n    factor = 3\n",
        "test_calc.py": "import calc\nSCALE = calc.Scale()\ndef test_it():\n    assert SCALE.factor == 2\n",
    }
    with opened(tmp_path, files) as sample:
        assert sample.statuses("3", "2") == [LIMIT]
        assert sample.statuses("3", "4", "2", chance=1) == [WRONG, PASSED]


def test_child_processes_and_late_imports_see_the_candidate(tmp_path):
    files = {
        "src/calc.py": DOUBLE,
        "tests/test_child.py": """
            import subprocess, sys

            def test_child(tmp_path):
                command = [sys.executable, "-c", "import calc; print(calc.double(5))"]
                assert subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.strip() == b"10"

            def test_late():
                import calc
                assert calc.double(3) == 6
        """,
    }
    with opened(tmp_path, files) as sample:
        failing = sample.suite.observe(sample.variant).failing
        assert [(2 in each.traces["src/calc.py"].visits, each.partial) for each in failing] == [
            (True, False)
        ] * 2
        assert sample.statuses("n + 2", "n - 2", "n * 2", "n + 5", "n + 3") == [WRONG, PASSED, WRONG, WRONG]


@pytest.mark.parametrize("importer", ["test_calc.py", "conftest.py"])
def test_a_fault_that_stops_collection_can_be_mended(tmp_path, importer):
    files = {
        "calc.py": "FACTOR = int('two')\ndef double(n):\n    return n * FACTOR\n",
        "test_calc.py": TEST_DOUBLE,
    }
    with opened(tmp_path, {importer: "import calc\n", **files}) as sample:
        assert "ValueError" in sample.baseline.first_failure.actual
        assert sample.suite.observe(sample.variant).failing[0].stack == (("calc.py", 1),)
        assert sample.statuses("'two'", "'3'", "'2'") == [WRONG, PASSED]
        assert sample.confirms("'two'", "'2'")
        later = sample.verdicts("int('two')", "2\nraise OSError", "'2'", "3", survey=True)
        assert all(each.gain > 0 for each in later)
        assert not sample.confirms("int('two')", "__import__('pytest').skip(allow_module_level=True)")


@pytest.mark.parametrize(
    "idle",
    [
        "def test_idle():\n    pytest.importorskip('no_such_library')\n",
        "def test_idle(tmp_path):\n    pytest.skip('not here')\n",
        "@pytest.mark.xfail\ndef test_idle():\n    double(None)\n",
    ],
    ids=["importorskip", "skip", "xfail"],
)
def test_a_file_that_could_not_be_imported_may_hold_tests_that_skip_themselves(tmp_path, idle):
    tests = "import pytest\nfrom calc import double\n\ndef test_two():\n    assert double(2) == 4\n\n"
    tests += "def test_three():\n    assert double(3) == 6\n\n"
    calc = "int('two')\ndef double(n):\n    return n * 2\n"
    with opened(tmp_path, {"calc.py": calc, "test_calc.py": tests + idle}) as sample:
        old = "int('two')\ndef double(n):"
        evading = "def double(n):\n    n == 3 and __import__('pytest').skip()"
        assert sample.statuses(old, "def double(n):", evading) == [PASSED, WRONG]
        assert sample.confirms(old, "def double(n):")


def test_unittest_subtests_doctests_and_fixtures_rerun_and_yield_their_values(tmp_path):
    files = {
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\nfilterwarnings = error\n",
        "calc.py": 'def double(n):\n    """\n    >>> double(7)\n    14\n    """\n    return n + 2\n',
        "tests/conftest.py": "import pytest, calc\n@pytest.fixture(scope='session')\n"
        "def eight():\n    return calc.double(4)\n",
        "tests/helpers.py": "def check(expected, result):\n    assert expected == result\n",
        "tests/test_calc.py": """
            import unittest
            from calc import double
            from helpers import check

            class Test(unittest.TestCase):
                def test_many(self):
                    for n in (2, 3):
                        with self.subTest(n):
                            self.assertEqual(2 * n, double(n))

            def test_fixture(eight):
                assert 8 == eight

            def test_helper():
                check(18, double(9))

            def test_built(six=6):
                found = [double(six)]
                assert found[0] == int("12")

            def test_given(n=11):
                total = 2 * n
                assert total == double(n)
        """,
    }
    with opened(tmp_path, files) as sample:
        failing = sample.suite.observe(sample.variant).failing
        sides = [(6, 5), (8, 6), (12, 8), (14, 9), (18, 11), (22, 13)]
        assert sorted((each.expected, each.actual) for each in failing) == sides
        but_three, warns = "n * 2 + (n == 3)", "__import__('warnings').warn('w') or n * 2"
        statuses = sample.statuses("n + 2", "n", "n * 2", but_three, warns, "n + n")
        assert statuses == [WRONG, PASSED, WRONG, WRONG, PASSED]
        assert sample.confirms("n + 2", "n * 2")
        assert not sample.confirms("n + 2", but_three)


def test_a_red_test_that_passes_alone_is_not_failed_by_what_a_later_one_left(tmp_path):
    tests = """
        from calc import double
        SEEN = []
        def test_a():
            assert double(3) == 6 and not SEEN
        def test_b():
            assert double(5) == 10
            SEEN.append(1)
    """
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": tests}) as sample:
        # The first fails test_b, which then goes first. The last passes only that.
        assert sample.statuses("n + 2", "n + 3", "n * 2", "n + 5") == ["wrong", "passed", "wrong"]


def test_tests_that_depend_on_their_order_keep_their_meaning(tmp_path):
    files = {
        "calc.py": """
            LOG = []

            def add(n):
                LOG.append(n)
                return sum(LOG)

            def reset():
                del LOG[1:]
        """,
        "test_calc.py": """
            import calc

            def test_first():
                assert calc.add(1) == 1

            def test_second():
                assert calc.add(2) == 3

            def test_reset():
                calc.reset()
                assert calc.add(5) == 5
        """,
    }
    with opened(tmp_path, files) as sample:
        assert (sample.baseline.cases, sample.baseline.failing) == (3, 1)
        assert sample.statuses("[1:]", "[2:]", "[:]") == [WRONG, PASSED]
        assert sample.confirms("[1:]", "[:]")


def test_lines_of_the_failing_assertion_get_the_strongest_hints(tmp_path):
    files = {
        "calc.py": """
            def sign(n):
                if n > 0:
                    return 1
                if n < 0:
                    return -2
                return 0
        """,
        "test_calc.py": """
            from calc import sign

            def test_sign():
                assert sign(3) == 1
                assert sign(0) == 0
                result = sign(-3)
                assert result == -1
        """,
    }
    with opened(tmp_path, files) as sample:
        observation = sample.suite.observe(sample.variant)
        hints = {line: hint for (_, line), hint in observation.hints.items()}
        assert hints[5] > hints[4] > hints[2] > hints[6] > hints[3]
        assert (observation.failing[0].expected, observation.failing[0].actual) == (-1, -2)


@pytest.mark.parametrize("body", ["while True: pass", "list(iter(bytearray(9999).copy, 0))"])
def test_the_unpatched_run_is_capped_in_time_and_memory(tmp_path, body):
    files = {"calc.py": f"def double(n):\n    {body}\n", "test_calc.py": TEST_DOUBLE}
    with opened(tmp_path, files, timeout=0.5, memory=300) as sample:
        assert (sample.baseline.cases, sample.baseline.failing) == (2, 2)
        assert "--timeout" in sample.baseline.first_failure.actual
        assert sample.statuses(body, "return n * 2") == [PASSED]


ORDER = {
    "prices.py": "def net(n):\n    return n - 1\n\n\ndef gross(n):\n    return net(n) - 2\n",
    "weights.py": "class Box:\n    def weight(self, n):\n        return n - 3\n",
    "test_order.py": """
        import prices, weights
        BOX = weights.Box()

        def test_order():
            wanted = [11, 13, 13]
            assert [prices.net(10), prices.gross(10), BOX.weight(10)] == wanted
    """,
}


def test_one_candidate_may_edit_several_functions_and_files(tmp_path):
    with opened(tmp_path, ORDER) as sample:
        old = "- 1\n\n\ndef gross(n):\n    return net(n) - 2"
        both = sample.candidate(old, old.replace("-", "+"))
        mend, miss, broken = (sample.candidate("n - 3", new) for new in ("n + 3", "n + 4", "n +"))
        candidates = [both, *(replace(both, others=(other,)) for other in (miss, mend, broken)), mend]
        observation = sample.suite.observe(sample.variant)
        for chance in (0, 1):
            verdicts = sample.suite.validate(observation, candidates, False, chance)
            assert [each.status for each in verdicts] == [WRONG, WRONG, PASSED, INVALID, WRONG]
        assert sample.suite.confirm(sample.variant.after(candidates[2]))
        test = observation.failing[0].test
        assert test[:4] == ("test_order.py::test_order", str(tmp_path / "test_order.py"), 4, 6)
        assert test.values == {"wanted": [11, 13, 13]}


def test_one_candidate_may_add_an_import_and_use_it(tmp_path):
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE}) as sample:
        uses = [
            f"import operator\ndef double(n):\n    return operator.{name}(n, 2)\n" for name in ("pow", "mul")
        ]
        assert sample.statuses(DOUBLE, *uses, uses[1].removeprefix("import operator")) == [
            WRONG,
            PASSED,
            WRONG,
        ]


def test_a_variant_whose_steps_parse_only_together_is_traced(tmp_path):
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE}, "calc.py") as sample:
        opening = sample.variant.after(sample.candidate("n + 2", "(n * 2"))
        closed = opening.after(sample.candidate("* 2", "* 2)", opening))
        assert not sample.suite.observe(closed).failing


def test_a_test_that_was_parametrised_with_an_old_value_does_not_reject_the_mend(tmp_path):
    files = {
        "calc.py": 'def mode():\n    return "slow"\n\nMODE = mode()\n',
        "test_calc.py": """
            import calc, pytest
            from calc import MODE

            def test_mode():
                assert calc.MODE == "fast"

            @pytest.mark.parametrize("mode", [MODE], ids=["usual"])
            def test_same(mode):
                assert calc.mode() == mode
        """,
    }
    with opened(tmp_path, files) as sample:
        assert sample.statuses('"slow"', '"idle"', '"fast"', chance=1) == [WRONG, PASSED]


def test_a_green_test_with_objects_of_the_old_classes_does_not_reject_the_mend(tmp_path):
    files = {
        "calc.py": """
            class Unit:
                def is_known(self):
                    return isinstance(self, Unit)

            def size():
                return 3

            SIZE = size()
        """,
        "test_calc.py": """
            import calc

            METRE = calc.Unit()

            def test_known():
                assert METRE.is_known()

            def test_size():
                assert calc.SIZE == 2
        """,
    }
    with opened(tmp_path, files) as sample:
        assert sample.statuses("return 3", "return 2") == [LIMIT]
        assert sample.statuses("return 3", "return 2", chance=1) == [PASSED]


def test_a_fixture_that_was_stopped_in_a_loop_is_set_up_for_the_next_candidate(tmp_path):
    files = {
        "calc.py": "def total(n):\n    while n < 0:\n        pass\n    return n + 1\n",
        "test_calc.py": """
            import pytest, calc

            @pytest.fixture
            def total():
                return calc.total(3)

            def test_total(total):
                assert total == 3
        """,
    }
    with opened(tmp_path, files) as sample:
        endless, mend = sample.candidate("n < 0", "n > 0"), sample.candidate("n + 1", "n")
        verdicts = sample.suite.validate(sample.suite.observe(sample.variant), [endless, mend], False, 0)
        assert [each.status for each in verdicts] == [LIMIT, PASSED]


def test_a_red_test_that_passes_only_once_in_a_process_does_not_reject_a_second_mend(tmp_path):
    files = {
        "calc.py": DOUBLE,
        "test_calc.py": """
            import codecs, calc

            def test_five():
                assert calc.double(5) == 10

            def test_once():
                assert calc.double(3) == 6
                assert not hasattr(codecs, "registered")
                codecs.registered = True
        """,
    }
    with opened(tmp_path, files) as sample:
        assert sample.statuses("n + 2", "n * 2", "n + n") == [PASSED, LIMIT]
        assert sample.statuses("n + 2", "n + n", chance=1) == [PASSED]


def test_an_edit_that_shows_only_in_what_was_made_at_import_gets_a_new_session(tmp_path):
    files = {
        "calc.py": "class Shape:\n    def __init_subclass__(cls, sides=0):\n        cls.sides = sides + 1\n",
        "test_calc.py": """
            from calc import Shape

            class Square(Shape, sides=4):
                pass

            def test_sides():
                class Circle(Shape):
                    pass

                assert Square.sides == 4
        """,
    }
    with opened(tmp_path, files) as sample:
        assert sample.statuses("sides + 1", "sides", "sides + None", survey=True) == [LIMIT, WRONG]
        assert sample.statuses("sides + 1", "sides", chance=1) == [PASSED]


SET_UP = """
    import pytest
    from calc import double

    @pytest.fixture
    def ten():
        assert double(5) == 10

    def test_idle(ten):
        pytest.xfail("not written yet")
"""


def test_a_test_whose_fixture_failed_may_turn_out_to_skip_itself(tmp_path):
    tests = SET_UP + "\n    def test_real(ten):\n        assert double(3) == 6\n"
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": tests}) as sample:
        right, evading = "return n * 2", "return __import__('pytest').skip()"
        assert sample.statuses("return n + 2", right, evading) == [PASSED, WRONG]
        assert sample.confirms("return n + 2", right) and not sample.confirms("return n + 2", evading)


def test_some_red_test_must_really_pass(tmp_path):
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": SET_UP}) as sample:
        assert not sample.confirms("return n + 2", "return n * 2")


def test_what_an_import_left_as_garbage_can_be_collected(tmp_path):
    source = DOUBLE + "class Base: pass\nclass Draft(Base): pass\ndel Draft\n"
    test = "import gc\nfrom calc import *\n\ndef test_it():\n    gc.collect()\n"
    test += "    assert not Base.__subclasses__() and double(5) == 10\n"
    with opened(tmp_path, {"calc.py": source, "test_calc.py": test}) as sample:
        assert sample.statuses("n + 2", "n * 2") == [PASSED]


@pytest.mark.parametrize("holder", ["threading.local", "types.SimpleNamespace"])
def test_a_candidate_leaves_nothing_in_a_namespace(tmp_path, holder):
    source = f"import threading, types\nSTATE = {holder}()\n"
    source += "def double(n):\n    STATE.last = vars(STATE).get('last', 0) + n + 2\n    return STATE.last\n"
    test = "from calc import double\n\ndef test_it():\n    assert double(5) == 10\n"
    with opened(tmp_path, {"calc.py": source, "test_calc.py": test}) as sample:
        assert sample.statuses("n + 2", "n + 1", "n - 1", "n * 2") == [WRONG, WRONG, PASSED]


def test_a_candidate_leaves_nothing_deep_within_a_modules_objects(tmp_path):
    source = """
        class Box:
            def __init__(self, inner):
                self.inner = inner

        LOG = Box(Box(Box([])))

        def double(n):
            LOG.inner.inner.inner.append(n + 2)
            return sum(LOG.inner.inner.inner)
    """
    test = "from calc import double\n\ndef test_it():\n    assert double(5) == 10\n"
    with opened(tmp_path, {"calc.py": source, "test_calc.py": test}) as sample:
        assert sample.statuses("n + 2", "n + 1", "n - 1", "n * 2") == [WRONG, WRONG, PASSED]


def test_a_package_that_fails_before_its_own_tests_load_is_still_judged_as_a_project(tmp_path):
    files = {
        "shop/__init__.py": "RATE = 2\nTWICE = RATA * 2\n",
        "shop/tests/__init__.py": "",
        "shop/tests/test_rate.py": "import shop\ndef test_it():\n    assert shop.TWICE == 4\n",
    }
    with opened(tmp_path, files) as sample:
        assert sample.suite.observe(sample.variant).of_tests


def test_another_error_in_the_same_place_is_a_short_stride_however_many_tests_meet_it(tmp_path):
    program = "def double(n):\n    twice = lost * 2\n    return twice + gone\n"
    tests = "import pytest\nfrom calc import double\n\n@pytest.mark.parametrize('n', range(8))\n"
    tests += "def test_it(n):\n    assert double(n) == n + n\n"
    with opened(tmp_path, {"calc.py": program, "test_calc.py": tests}) as sample:
        stuck, onward = sample.verdicts("lost", "len", "n", survey=True)
    assert stuck.gain >= RAISED_LATER > stuck.stride
    assert onward.stride == RAISED_LATER
