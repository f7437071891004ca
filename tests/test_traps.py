"""Each trap offers the mend that a person would make. `<<wrong|right>>` marks the mistake."""

import ast

import pytest

from progfix import repair
from progfix.propose.traps import TRAPS
from progfix_mutators.code.editing import editor
from projects import lay_out
from test_errors import side
from test_templates import edited

# Those of traps.toml stand beside their templates.
SAMPLES = [
    "class A:\n<<    xs = []\n\n|>>    def __init__(self):\n        self.n = 0\n<<|        self.xs = []\n>>"
    "    def f(self):\n        self.xs.append(1)\n",
    "class A:\n<<    xs = {}\n\n|    def __init__(self):\n        self.xs = {}\n\n>>"
    "    def f(self):\n        self.xs[1] = 2\n",
    "def f(at=<<now()|None>>):\n<<|    if at is None:\n        at = now()\n>>    return at\n",
    "fs = [lambda x<<|, n=n>>: x * n for n in ns]\n",
    "for n in ns:\n    def f(<<|n=n>>):\n        return n\n",
    "names = [\n    'é'<<|,>>\n    'b',\n]\n",
    "def f(a, b):\n    return (<<|f>>'{a} and ' 'so ' <<|f>>r'\"{b.__name__!r}\"' f'{a}')\n",
    "Thread(args=(name<<|,>>))\n",
]


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_mend_is_offered(sample):
    ed, offered = editor("a.py", side(sample, 1)), []
    for offer in (offer for node in ed.parents for trap in TRAPS for offer in trap(ed, node)):
        ast.parse(text := edited(ed.text, offer))
        offered.append(text)
    assert side(sample, 2) in offered


@pytest.mark.parametrize(
    "text",
    [
        "class A(B):\n    NAMES = {1: 2}\n    def f(self):\n        return self.NAMES.get(1)\n",
        "def f(a):\n    return '{b} {{a}} {}', b'{a}', f'{a}'\n",
    ],
)
def test_sound_code_is_left_alone(text):
    ed = editor("a.py", text)
    assert not [offer for node in ed.parents for trap in TRAPS for offer in trap(ed, node)]


@pytest.mark.parametrize(
    ("program", "claim", "line", "reason"),
    [
        (
            "def f(x, seen=[]):\n    seen.append(x)\n    return seen\n",
            "f(1) + f(2) == [1, 2]",
            "seen = []",
            "B006",
        ),
        (
            "import json\ndef f(x):\n    return json.dumps(x)\n",
            "f('é') == '\"é\"'",
            "ensure_ascii=False",
            "choices",
        ),
        (
            "from datetime import timedelta\ndef f(n):\n    return timedelta(hours=n).seconds\n",
            "(f(1), f(25)) == (3600, 90000)",
            "total_seconds()",
            "near-twin",
        ),
        (
            "import numpy\ndef f(n):\n    return numpy.full_like(range(n), 1 / n)\n",
            "list(f(2)) == [0.5, 0.5]",
            "dtype=float",
            "choices",
        ),
    ],
)
def test_a_project_is_mended_for_the_trap_s_own_reason(tmp_path, program, claim, line, reason):
    lay_out(tmp_path, {"m.py": program, "test_m.py": f"from m import f\ndef test_f():\n    assert {claim}\n"})
    result = repair(root=tmp_path, jobs=1, first=True)
    assert line in result.patch.diff.decode()
    assert reason in repr(result)


def test_a_name_that_differs_only_in_case_is_no_near_twin(tmp_path):
    program = "import copy\nlog = None\ndef f(x):\n    log.error('odd')\n    return copy.copy(x)\n"
    test = "import m\nfrom unittest import mock\ndef test_f():\n    m.log = mock.Mock()\n"
    test += "    assert m.f(1) == 1 and not m.log.error.called\n"
    lay_out(tmp_path, {"m.py": program, "test_m.py": test})
    result = repair(root=tmp_path, jobs=1, doubtful=True)
    diffs = b"".join(each.diff for each in (result.patch, *result.alternatives))
    assert b"log.Error" not in diffs  # `copy` has both, and a mock takes any name
