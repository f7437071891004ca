"""The readings of texts that do not compile. No case is run here."""

import ast
import io
import random
import tokenize
from pathlib import Path

import pytest

from progfix.program.mending import readings

MENDS = [
    ("if a > 1\n    b = 2\n", "if a > 1:\n    b = 2\n"),
    ("while a;  # go\n    a -= 1\n", "while a:  # go\n    a -= 1\n"),
    ("def f(a):\n    if a return 1\n", "def f(a):\n    if a: return 1\n"),
    ("if a % 2 = 0\n    print(a)\nelse\n    pass\n", "if a % 2 == 0:\n    print(a)\nelse:\n    pass\n"),
    ("while a < len(b\n    a += 1\n", "while a < len(b):\n    a += 1\n"),
    ("def f(a, b\n    return a\n", "def f(a, b):\n    return a\n"),
    ("If a = 'b\n    print(a)\n", "if a == 'b':\n    print(a)\n"),
    ("print('a' + str(b)\nprint('c'\nd = 1\n", "print('a' + str(b))\nprint('c')\nd = 1\n"),
    ("def main:\n    pass\n", "def main():\n    pass\n"),
    ("n = len(a\nm = 2\n", "n = len(a)\nm = 2\n"),
    ("if len(a == 0:\n    a = 1\n", "if len(a) == 0:\n    a = 1\n"),
    ("n = max(1, 2))\n", "n = max(1, 2)\n"),
    ("n = max(1, 2]\n", "n = max(1, 2)\n"),
    ("a = [\n    (1, 2,\n    (3, 4),\n]\n", "a = [\n    (1, 2),\n    (3, 4),\n]\n"),
    ("a = dict\n    b=1,\n)\n", "a = dict(\n    b=1,\n)\n"),
    ("a = {\n    'b': 1\n    'c': 2,\n}\n", "a = {\n    'b': 1,\n    'c': 2,\n}\n"),
    ("a = {'b' = 1}\n", "a = {'b' : 1}\n"),
    ("def f(a):\n    return 2 * b for b in a\n", "def f(a):\n    return [2 * b for b in a]\n"),
    ("print('hello)\n", "print('hello')\n"),
    ("a = 'hello\"\n", "a = 'hello'\n"),
    ("a = 'it's late'\n", "a = 'it\\'s late'\n"),
    ('a = "C:\\Users\\me"\n', 'a = r"C:\\Users\\me"\n'),
    ('b = 1\na = f"{b items"\n', 'b = 1\na = f"{b} items"\n'),
    (
        'def f():\n    """One."\n    return 1\ndef g():\n    """\n    Two of them.\n    """\n',
        'def f():\n    """One."""\n    return 1\ndef g():\n    """\n    Two of them.\n    """\n',
    ),
    ("if a = 1 and b = 2:\n    pass\n", "if a == 1 and b == 2:\n    pass\n"),
    ("if a =< 1 && !b || c !== 2:\n    pass\n", "if a <= 1 and not b or c != 2:\n    pass\n"),
    ("if (a) {\n    a++;\n} else if (b) {\n    b--;\n}\n", "if (a):\n    a += 1;\nelif (b):\n    b -= 1;\n"),
    ("for (int i = 0; i < 9; i++):\n    print(i)\n", "for i in range(0, 9):\n    print(i)\n"),
    ("b = a > 1 ? 2 : 3\n", "b = 2 if a > 1 else 3\n"),
    ("function f(a):\n    let b = a\n    retrun b\n", "def f(a):\n    b = a\n    return b\n"),
    ("For a in b:\n    pass\n", "for a in b:\n    pass\n"),
    ("if a:\n    pass\nelse b:\n    pass\n", "if a:\n    pass\nelif b:\n    pass\n"),
    ("import sqrt from math\n", "from math import sqrt\n"),
    ("// add them up\na = 1 // 2\n", "# add them up\na = 1 // 2\n"),
    ("/* add them\n   all up */\na = 1\n", "# add them\n#    all up\na = 1\n"),
    (
        "try:\n    print 'a', 1\nexcept OSError, e:\n    raise ValueError, 'b'\n",
        "try:\n    print('a', 1)\nexcept OSError as e:\n    raise ValueError('b')\n",
    ),
    ("mode = 0644\nday = 07\n", "mode = 0o644\nday = 7\n"),
    ("a = \u201cone \u2013 two\u201d\nb = 3 \u2212 1\n", 'a = "one \u2013 two"\nb = 3 - 1\n'),
    ("if a:\n\xa0\xa0b\u200b = '\xa0'\n", "if a:\n  b = '\xa0'\n"),
    ("```python\na = 1\n```\n", "a = 1\n"),
    ("if a:\n    b = 1\n\tc = 2\n    d = 3\n", "if a:\n    b = 1\n    c = 2\n    d = 3\n"),
    ("if a:\n    b = 1\n     c = 2\n", "if a:\n    b = 1\n    c = 2\n"),
    (
        "class A:\ndef f(self):\n    return 1\ndef g(self):\n    return '''\n'''\n",
        "class A:\n    def f(self):\n        return 1\n    def g(self):\n        return '''\n'''\n",
    ),
    ("def f(a):\n    b = a\nreturn b\n", "def f(a):\n    b = a\n    return b\n"),
    ("def f(a):\n    return await a\n", "async def f(a):\n    return await a\n"),
    ("a = 1\nprint a,\n", 'a = 1\nprint(a, end=" ")\n'),
    ("if a &lt; b:\n    c = `a`\n", "if a < b:\n    c = repr(a)\n"),
    (">>> if a:\n...     b = 2\n", "if a:\n    b = 2\n"),
    ("b = []\na = list(range('len(b')))\n", "b = []\na = list(range(len(b)))\n"),
    ('a = ["b", "c, "d"]\n', 'a = ["b", "c", "d"]\n'),
    ('def f():\n    ""Call g(a).\n    """\n', 'def f():\n    """Call g(a).\n    """\n'),
    ("if a not is None:\n    pass\n", "if a is not None:\n    pass\n"),
    ("a = 1 +\n    2\n", "a = 1 + \\\n    2\n"),
    ("def f(a)\r\n\treturn (a\r\n", "def f(a):\r\n\treturn (a)\r\n"),
]


@pytest.mark.parametrize(("broken", "meant"), MENDS)
def test_the_likeliest_reading_is_what_was_meant(broken, meant):
    assert readings(broken)[0].text == meant


def test_a_doubtful_slip_has_several_readings():
    texts = [each.text for each in readings("a = 1\nb = 2 * (a + 1 - 3\n")]
    assert texts[0] == "a = 1\nb = 2 * (a + 1 - 3)\n"
    assert "a = 1\nb = 2 * (a + 1) - 3\n" in texts


def test_the_syntax_of_a_newer_python_is_left_alone():
    assert readings("type A = int\ndef f[T](a: T):\n    if a\n        return a\n")[0].text.startswith(
        "type A = int\ndef f[T](a: T):\n    if a:\n"
    )


def test_what_is_no_slip_has_no_reading():
    assert not readings("#include <stdio.h>\nint main(void) { for (;;) puts(*argv++); return 0; }\n")


def test_a_long_file_with_many_faults_is_mended():
    meant = "".join(f"def f{n}(a):\n    print(a, {n})\n" for n in range(60))
    assert readings(meant.replace("print(", "print ").replace(")\nd", "\nd")[:-2] + "\n")[0].text == meant


def _names(text):
    return {each.string for each in tokenize.generate_tokens(io.StringIO(text).readline) if each.type == 1}


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("seed", range(25))
def test_a_lost_mark_is_mended_without_losing_code(seed):
    dice = random.Random(seed)
    text = (
        Path(tokenize.__file__).with_name(dice.choice(["bisect.py", "colorsys.py", "fnmatch.py"])).read_text()
    )
    rows = text.splitlines(keepends=True)
    marks = [each for each in tokenize.generate_tokens(iter(rows).__next__) if each.string in tuple(":,)]")]
    while True:
        row, column = dice.choice(marks).start
        broken = "".join(
            [*rows[: row - 1], rows[row - 1][:column] + rows[row - 1][column + 1 :], *rows[row:]]
        )
        try:
            ast.parse(broken)
        except SyntaxError:
            break
    found = readings(broken)
    assert ast.dump(ast.parse(text)) in [ast.dump(ast.parse(each.text)) for each in found]
    for reading in found:
        compile(reading.text, "", "exec")
        replayed = broken
        for mend in reading.mends:
            replayed = mend.apply(replayed)
        assert replayed == reading.text
    assert _names(text) <= _names(found[0].text)
    changed = [
        at
        for at, pair in enumerate(zip(rows, found[0].text.splitlines(True), strict=True))
        if len(set(pair)) > 1
    ]
    assert set(changed) <= {row - 1}
