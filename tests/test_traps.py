"""Each trap offers the mend that a person would make. `<<wrong|right>>` marks the mistake."""

import ast

import pytest

from progfix import repair
from progfix.propose.traps import TRAPS
from projects import lay_out
from progfix_mutators.code.editing import editor
from test_errors import side
from test_templates import edited, results
from progfix_mutators.templates import library

SAMPLES = [
    "class A:\n<<    xs = []\n\n|>>    def __init__(self):\n        self.n = 0\n<<|        self.xs = []\n>>",
    "class A:\n<<    xs = []\n\n|    def __init__(self):\n        self.xs = []\n\n>>"
    "    def f(self):\n        pass\n",
    "def f(at=<<now()|None>>):\n<<|    if at is None:\n        at = now()\n>>    return at\n",
    "class A:\n    at = Column(default=now<<()|>>)\n",
    "grid = <<[[0] * w] * h|[[0] * w for _ in range(h)]>>\n",
    "odd = <<filter(f, xs)|list(filter(f, xs))>>\n",
    "odd = <<(x for x in xs)|[x for x in xs]>>\n",
    "fs = [lambda x<<|, n=n>>: x * n for n in ns]\n",
    "for n in ns:\n    def f(<<|n=n>>):\n        return n\n",
    "for x in <<xs|list(xs)>>:\n    xs.remove(x)\n",
    "def f():\n    a = BASE<<|.copy()>>\n    a.update(b)\n",
    "<<|import copy\n\n>>a = <<b.copy()|copy.deepcopy(b)>>\na['k'].append(1)\n",
    "<<a = b = []|a = []\nb = []>>\n",
    "for x in xs:\n    row['x'] = x\n    rows.append(row<<|.copy()>>)\n",
    "names = [\n    'é'<<|,>>\n    'b',\n]\n",
    "Thread(args=(name<<|,>>))\n",
    "a = b<<,|>>\n",
    "ok = x == 'a' or <<|x == >>'b'\n",
    "ok = 'a'<<| in s>> and 'b' in s\n",
    "try:\n    f()\nexcept <<A or B|(A, B)>>:\n    pass\n",
    "try:\n    f()\nexcept <<Exception|KeyError>>:\n    <<a|b>>()\n"
    "except <<KeyError|Exception>>:\n    <<b|a>>()\n",
    "def f():\n    try:\n        g()\n    finally:\n        h()\n<<    |>>    return 1\n",
    "<<|import math\n\n>>ok = <<x == float('nan')|math.isnan(x)>>\n",
    "n = <<n or 5|5 if n is None else n>>\n",
    "if s.find('a')<<| != -1>>:\n    pass\n",
    "if s.isdigit<<|()>>:\n    pass\n",
    "<<|s = >>s.strip().lower()\n",
    "a.n <<==|=>> 1\n",
    "n <<=+|+=>> 1\n",
    "import functools\ndef d(f):\n<<|    @functools.wraps(f)\n>>    def g():\n        f()\n",
    "t.strftime('%Y-%<<M|m>> %H:%M')\n",
    "name.<<rstrip|removesuffix>>('.txt')\n",
    "re.sub(a, b, s, <<|flags=>>re.I)\n",
    "<<|import math\n\n>>n = <<a // b|math.ceil(a / b)>>\n",
    "groupby(<<xs|sorted(xs, key=f)>>, key=f)\n",
    "list(<<set|dict.fromkeys>>(xs))\n",
]


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_mend_is_offered(sample):
    ed, offered = editor("a.py", side(sample, 1)), []
    for offer in (offer for node in ed.parents for trap in TRAPS for offer in trap(ed, node)):
        ast.parse(text := edited(ed.text, offer))
        offered.append(text)
    assert side(sample, 2) in offered + results(library.written("traps"), ed.text)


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
    ],
)
def test_a_project_is_mended_for_the_trap_s_own_reason(tmp_path, program, claim, line, reason):
    lay_out(tmp_path, {"m.py": program, "test_m.py": f"from m import f\ndef test_f():\n    assert {claim}\n"})
    result = repair(root=tmp_path, jobs=1, first=True)
    assert line in result.patch.diff.decode()
    assert reason in repr(result)
