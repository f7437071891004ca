"""The first candidate from an error that passes is the mend that a person would make.

In each sample, `<<wrong|right>>` marks the mistake.
"""

import json
import re
import textwrap

import pytest

from progfix import api
from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.propose.error import errors
from progfix.worker.wire import PASSED
from projects import opened
from support import PYTHONS, version, write

TRIED = 8  # a mend that comes later than this does not count as read from the error

# A program, and the result of its `f()`.
PROGRAMS = {
    "import": ("<<|from statistics import median\n\n\n>>def f():\n    return median([1, 2, 9])\n", 2),
    "through a module": ("import math\ndef f():\n    return <<|math.>>floor(2.5)\n", 2),
    "spelling": ("def f():\n    total = 4\n    return <<totl|total>>\n", 4),
    "global": ("n = 0\ndef f():\n<<|    global n\n>>    n += 1\n    return n\n", 1),
    "moved name": ("from <<fractions|math>> import gcd\ndef f():\n    return gcd(4, 6)\n", 2),
    "method, untested too": (
        "def f():\n    return len({}.<<iteritems|items>>())\ndef g(d):\n    return d.<<iteritems|items>>()\n",
        0,
    ),
    "key for attribute": ('def f(u={"age": 3}):\n    return <<u.age|u["age"]>>\n', 3),
    "key": ('def f(u={"port": 3}):\n    return u["<<prot|port>>"]\n', 3),
    "another form of a key": ('def f(u={"1": 3}, n=1):\n    return u[<<n|str(n)>>]\n', 3),
    "a function for a method": ("def f(xs=(2, 1)):\n    return <<xs.sorted()|sorted(xs)>>\n", [1, 2]),
    "a handler": (
        "def f(v='inf'):\n    try:\n        return int(float(v))\n"
        "    except <<ValueError|(ValueError, OverflowError)>>:\n        return -7\n",
        -7,
    ),
    "a caller's handler": (
        "def g(xs):\n    return xs.pop()\ndef f():\n    try:\n        return g([])\n"
        "    except (KeyError, TypeError<<|, IndexError>>):\n        return -7\n",
        -7,
    ),
    "a length": ("def f(xs=(2, 1)):\n    return <<xs.length|len(xs)>>\n", 2),
    "a class for its module": (
        "from datetime import datetime<<|, timedelta>>\nA = datetime.min\n"
        "def f():\n    return <<datetime.|>>timedelta(2).days\n",
        2,
    ),
    "an enum's value": (
        "import enum\nclass A(enum.Enum):\n    X = 'x'\ndef f(a=A.X):\n    return a<<|.value>> + '!'\n",
        "x!",
    ),
    "caught": (
        "def f():\n    try:\n        return 'a'.<<uper|upper>>()\n    except Exception:\n        pass\n",
        "A",
    ),
    "self": ("class A:\n    def g(<<|self, >>n):\n        return n\ndef f():\n    return A().g(1)\n", 1),
    "base class": (
        "class A:\n    def __init__(self, n):\n        self.n = n\nclass B(A):\n    def __init__(self, n):\n"
        "<<|        super().__init__(n)\n>>        self.m = 1\ndef f():\n    return B(2).n\n",
        2,
    ),
    "argument": ("def g(a, b):\n    return a - b\ndef f(a=3, b=1):\n    return g(<<|a, >>b)\n", 2),
    "at the source": ("def f(row=('20',)):\n    age = <<row[0]|int(row[0])>>\n    return age + 1\n", 21),
    "at the use": ("def f(n=1):\n    m = n + 1\n    return 'n=' + <<m|str(m)>>\n", "n=2"),
    "not called": ("def f():\n    parts = 'a b'.split<<|()>>\n    return len(parts)\n", 2),
    "no return": ("def g():\n    out = [1]\n<<|    return out\n>>def f():\n    return len(g())\n", 1),
    "no return of a call": ("def g():\n    <<|return >>list('a')\ndef f():\n    return len(g())\n", 1),
    "a key in another case": ('def f(u={"a": 3}, k="a".upper()):\n    return u[k<<|.lower()>>]\n', 3),
    "a number for a key": ('def f(u={1: 3}):\n    return u[<<"1"|1>>]\n', 3),
    "no key, no items": ('def f(page={}):\n    return [x for x in page<<["rows"]|.get("rows", [])>>]\n', []),
    "None for no items": ("def f(tags=None):\n    return sorted(tags<<| or []>>)\n", []),
    "nothing to divide by": ("def f(used=0, total=0):\n    return used / total<<| if total else 0>>\n", 0),
    "await": ("async def g():\n    return 1\nasync def f():\n    return <<|await >>g() + 1\n", 2),
    "json": (
        "import datetime, json\ndef f(day=datetime.datetime(2020, 1, 2)):\n"
        "    return json.dumps({'a': day<<|.isoformat()>>})\n",
        '{"a": "2020-01-02T00:00:00"}',
    ),
    "zone": (
        "from datetime import datetime, timezone\nEND = datetime(2000, 1, 1, tzinfo=timezone.utc)\n"
        "def f():\n    now = datetime.now(<<|timezone.utc>>)\n    return now > END\n",
        True,
    ),
    "enter": (
        "class A:\n    def <<__entr__|__enter__>>(self):\n        return 1\n    def __exit__(self, *_):\n"
        "        pass\ndef f():\n    with A() as n:\n        return n\n",
        1,
    ),
    "plain with": (
        "import asyncio\nasync def f():\n    <<|async >>with asyncio.Lock():\n        return 1\n",
        1,
    ),
    "membership": (
        "class A:\n    def <<__itr__|__iter__>>(self):\n        yield 1\ndef f():\n    return 1 in A()\n",
        True,
    ),
    "unhashable": (
        "from dataclasses import dataclass\n@dataclass<<|(frozen=True)>>\nclass A:\n    n: int\n"
        "def f():\n    return len({A(1), A(1)})\n",
        1,
    ),
    "needless await": ("def g():\n    return 1\nasync def f():\n    return <<await |>>g()\n", 1),
    "abstract": (
        "import abc\nclass A(abc.ABC):\n    @abc.abstractmethod\n    def area(self): ...\nclass B(A):\n"
        "    def <<get_area|area>>(self):\n        return 1\ndef f():\n    return B().area()\n",
        1,
    ),
    "built-in's keyword": ("def f():\n    return sorted([1, 2], <<reversed|reverse>>=True)\n", [2, 1]),
    "annotation for a checker": (
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from decimal import Decimal\n"
        "def g(n: HIDDEN, scale=1):\n    return n * scale\ndef f():\n    return g(2, <<scael|scale>>=3)\n",
        6,
    ),
    "a property now": (
        "class A:\n    @property\n    def n(self):\n        return 1\ndef f():\n    return A().n<<()|>>\n",
        1,
    ),
    "one more value": ("def f():\n    a, b<<|, _>> = 1, 2, 3\n    return b\n", 2),
    "another collection": ("def f():\n    seen = <<[]|set()>>\n    seen.add(1)\n    return len(seen)\n", 1),
    "private attribute": (
        "class A:\n    def __init__(self):\n        self.n = 1\n<<|        self.__rows = []\n>>"
        "    def g(self):\n        self.__rows.append(1)\n        return self.__rows\n"
        "def f():\n    return A().g()\n",
        [1],
    ),
    "mutable field": (
        "from dataclasses import dataclass<<|, field>>\n@dataclass\nclass A:\n"
        "    xs: list = <<[]|field(default_factory=list)>>\ndef f():\n    return A().xs\n",
        [],
    ),
}

# It stands for an installed package, which cannot be edited.
LIBRARY = """
    import warnings

    def fetch(url, follow=False):
        return url, follow

    def head(url, follow=False):
        return follow

    def bucket(unit):
        if unit == "M":
            raise ValueError("'M' is no longer supported. Please use 'month' instead.")
        return unit

    def configure(**settings):
        if "strict" in settings:
            warnings.warn("`strict` has been renamed to `exact`")
        return settings.get("exact")

    class Time:
        ZONE = "utc"
        def now(zone=None):
            return zone
        def utcnow():
            warnings.warn("utcnow() is deprecated. Use lib.Time.now(lib.Time.ZONE) instead.")
    def serve(view):
        try:
            return 200, view()
        except Exception:
            return 500, None
"""
# The project's files, and what its test asserts of `app.main`.
PROJECTS = {
    "keyword in every file": (
        {
            "main": "import lib\ndef f():\n    return lib.fetch('u', <<allow|follow>>=True)\n",
            "other": "import lib\ndef g():\n    return lib.head('u', <<allow|follow>>=True)\n",
            "unrelated": "def h(policy):\n    return policy.fetch('u', allow=True)\n",
        },
        "f() == ('u', True)",
    ),
    "message at import": ({"main": "import lib\nUNIT = lib.bucket('<<M|month>>')\n"}, "UNIT"),
    "warning at import": ({"main": "import lib\nON = lib.configure(<<strict|exact>>=True)\n"}, "ON"),
    "advice with an argument": (
        {"main": "import lib\ndef f():\n    return lib.Time.<<utcnow()|now(lib.Time.ZONE)>>\n"},
        "f() == 'utc'",
    ),
    "turned into a 500": (
        {"main": "<<|import json\n\n>>import lib\ndef f():\n    return lib.serve(lambda: json.dumps(1))\n"},
        "f() == (200, '1')",
    ),
    "await under another name": (
        {
            "main": "import asyncio\nasync def tell(send):\n    <<|await >>send(7)\n"
            "def f():\n    q = asyncio.Queue()\n    asyncio.run(tell(q.put))\n    return q.qsize()\n"
        },
        "f() == 1",
    ),
    "relative import": (
        {"main": "from .util import a<<|, b>>\ndef f():\n    return a + b\n", "util": "a = b = 1\n"},
        "f() == 2",
    ),
}


def side(text, which):
    return re.sub(r"<<(.*?)\|(.*?)>>", lambda match: match[which], text, flags=re.DOTALL)


def first_mend(sample):
    observation = sample.suite.observe(sample.variant)
    context = api.assemble(sample.suite, Options(), Clock(120)).context(observation)
    entries = errors(context).take(TRIED)
    verdicts = sample.suite.validate(observation, [entry.candidate for entry in entries], False, 1)
    return entries[[verdict.status for verdict in verdicts].index(PASSED)]


@pytest.mark.parametrize("python", [None, *PYTHONS])  # each version words some errors differently
@pytest.mark.parametrize("name", PROGRAMS)
def test_mistakes_under_a_case_file(tmp_path, name, python):
    text, result = PROGRAMS[name]
    text = text.replace("HIDDEN", "Decimal" if version(python) >= (3, 14) else "'Decimal'")
    files = {"prog.py": side(text, 1), "cases.jsonl": json.dumps({"call": "f()", "output": result})}
    with opened(tmp_path, files, "prog.py", "cases.jsonl", python=python) as sample:
        entry = first_mend(sample)
    assert sample.variant.after(entry.candidate).texts["prog.py"] == side(text, 2)
    assert entry.candidate.edit.family == "error"


@pytest.mark.parametrize("python", [None, *PYTHONS])
@pytest.mark.parametrize("name", PROJECTS)
def test_mistakes_under_pytest(tmp_path, monkeypatch, name, python):
    modules, claim = PROJECTS[name]
    write(tmp_path, {"site-packages/lib.py": textwrap.dedent(LIBRARY)})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    sources = {f"app/{module}.py": text for module, text in modules.items()}
    files = {file: side(text, 1) for file, text in sources.items()} | {"app/__init__.py": ""}
    files["test_app.py"] = f"from app.main import *\ndef test_it():\n    assert {claim}\n"
    with opened(tmp_path / "project", files, python=python) as sample:
        texts = sample.variant.after(first_mend(sample).candidate).texts
    assert {file: texts[file] for file in sources} == {file: side(text, 2) for file, text in sources.items()}


@pytest.mark.parametrize("python", [None, *PYTHONS])
def test_a_circle_of_loose_modules(tmp_path, python):
    util = "<<from main import N\n|>>def g():\n<<|    from main import N\n\n>>    return N\n"
    files = {"main.py": "from util import g\nN = 1\n", "util.py": side(util, 1)}
    files["test_main.py"] = "import main\ndef test_it():\n    assert main.g() == 1\n"
    with opened(tmp_path, files, python=python) as sample:
        assert sample.variant.after(first_mend(sample).candidate).texts["util.py"] == side(util, 2)


def test_an_object_that_resists_inspection_costs_only_the_evidence(tmp_path):
    text = "class A:\n    def __dir__(self):\n        raise SystemExit\ndef f():\n    return A().x\n"
    files = {"prog.py": text, "cases.jsonl": '{"call": "f()", "output": 1}'}
    with opened(tmp_path, files, "prog.py", "cases.jsonl") as sample:
        (outcome,) = sample.suite.observe(sample.variant).outcomes
    assert outcome.shown.startswith("AttributeError") and outcome.traces and not outcome.errors


def test_one_use_gets_the_right_name_and_no_alias(tmp_path):
    text = "def f(size=2):\n    return wanted + 1\n"
    files = {"prog.py": text, "cases.jsonl": json.dumps({"call": "f()", "output": 3})}
    with opened(tmp_path, files, "prog.py", "cases.jsonl") as sample:
        observation = sample.suite.observe(sample.variant)
        context = api.assemble(sample.suite, Options(), Clock(120)).context(observation)
        found = [sample.variant.after(each.candidate).texts["prog.py"] for each in errors(context).take(200)]
    assert text.replace("wanted", "size") in found
    assert not [each for each in found if "wanted = size\n" in each]
