"""Patches from other tools: read, judged, cut down and mended."""

import json
import shlex
import sys

import pytest

import progfix
from progfix.program.source import read_source
from progfix.propose.suggestions import command, parts
from progfix.propose.suggestions.answers import understand
from support import write

STUB = """\
import math


def double(n):
    return 2 * n  # keep this


def initials(name):
    raise NotImplementedError
"""
BODY = 'return ".".join(word[0].upper() for word in name.split())'
RIGHT = STUB.replace("raise NotImplementedError", BODY)
DIFF = "--- a/prog.py\n+++ b/prog.py\n@@ -1,9 +1,2 @@\n"
DIFF += f" def initials(name):\n-    raise NotImplementedError\n+    {BODY}\n"
CASES = [["ada king", "A.K"], ["bo", "B"], ["cy de el", "C.D.E"], ["fay gu", "F.G"]]


def repair(folder, program=STUB, answer=None, **options):
    (folder / "prog.py").write_bytes(program.encode())
    lines = [json.dumps({"function": "initials", "args": [given], "output": want}) for given, want in CASES]
    (folder / "cases.jsonl").write_text("\n".join(lines))
    if answer is not None:
        (folder / "answer.txt").write_text(answer)
        options["suggest"] = ("answer.txt",)
    return progfix.repair("prog.py", "cases.jsonl", root=folder, **{"budget": 60} | options)


def patched(folder, result):
    result.patch.apply()
    return (folder / "prog.py").read_bytes().decode()


def python(code):
    return f"{shlex.quote(sys.executable)} -c {shlex.quote(code)}"


@pytest.mark.parametrize(
    "answer",
    [
        RIGHT,
        DIFF,
        DIFF.replace("-1,9 +1,2 ", ""),
        DIFF.replace("b/prog.py", "/tmp/elsewhere/copy.py"),
        f"Try this:\n\n```diff\n{DIFF}```\nIt joins the first letters.",
        f"```python\n{RIGHT}```",
        f"1. Write it:\n\n   ```\n   def initials(name):\n       {BODY}\n\n   print(initials('a b'))\n   ```",
        RIGHT.replace("initials(name):", "initials(name)"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_form_of_answer_gives_the_same_text(tmp_path, answer, newline):
    (tmp_path / "prog.py").write_bytes(STUB.replace("\n", newline).encode())
    file = read_source(tmp_path / "prog.py", tmp_path)
    assert {"prog.py": RIGHT.replace("\n", newline)} in understand(answer, {"prog.py": file}).versions


def test_a_method_and_its_import_are_put_in_place(tmp_path):
    (tmp_path / "a.py").write_text(
        "import os\n\nclass A:\n    def f(self):\n        return 1\n\n    def g(self): ...\n"
    )
    (tmp_path / "b.py").write_text("def h(): ...\n")
    files = {name: read_source(tmp_path / name, tmp_path) for name in ("b.py", "a.py")}
    (version,) = understand("```\nimport math\ndef f(self):\n    return math.pi\n```", files).versions
    assert version == {
        "a.py": files["a.py"].text.replace("import os", "import math\nimport os").replace("1", "math.pi")
    }


def test_parts_that_parse_only_together_are_proposed(tmp_path):
    body = "    words = name.split()\n    letters = [word[0].upper() for word in words]\n"
    right = f"def initials(name):\n{body}    return '.'.join(letters)\n"
    quoted = right.replace(body, f"    '''\n{body}    '''\n")
    result = repair(tmp_path, quoted, right, without=("mutators",))
    assert patched(tmp_path, result) == right


def test_a_doctest_cannot_be_changed():
    old = 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 2\n'
    assert not parts.split({"a": old}, {"a": old.replace("    1\n", "    2\n")}, "")
    mixed = parts.split({"a": old}, {"a": "def f():\n    return 3\n"}, "")
    assert mixed
    assert not parts.usable({"a": old}, mixed)


def test_needless_parts_are_dropped_and_a_slip_is_mended(tmp_path):
    answer = RIGHT.replace("word[0]", "word[1]").replace("2 * n  # keep this", "n + n")
    result = repair(tmp_path, answer=answer)
    assert patched(tmp_path, result) == RIGHT
    assert "from answer.txt" in result.patch.changes[0].description


def test_a_suggestion_stands_in_for_a_program_that_has_no_reading(tmp_path):
    result = repair(tmp_path, STUB.replace("raise NotImplementedError", "return ??? to do !!!"), RIGHT)
    assert patched(tmp_path, result) == RIGHT


def test_the_command_is_asked_again_with_what_still_fails(tmp_path):
    script = (
        "import sys; brief = sys.stdin.read(); open('briefs', 'a').write(brief + '\\f');"
        f"print({RIGHT!r} if 'Earlier' in brief else {RIGHT.replace(BODY, 'return name * 2')!r})"
    )
    result = repair(tmp_path, suggest_from=python(script))
    first, second, _ = (tmp_path / "briefs").read_text().split("\f")
    assert all(each in first for each in ("initials('ada king')", "'A.K'", "prog.py:9", "def double"))
    assert "'ada kingada king'" in second
    assert patched(tmp_path, result) == RIGHT


@pytest.mark.parametrize(
    ("script", "share", "message"),
    [
        ("import sys; sys.exit('no key is set')", 0.5, "ended with status 1: no key is set"),
        ("print('I am sorry, but I cannot.')", 0.5, "holds neither a diff nor new code"),
        ("while True: print('y' * 9999)", 0.5, "printed more than"),
        ("import time; time.sleep(99)", 0.005, "had not ended after"),
    ],
)
def test_the_search_goes_on_after_a_bad_command(tmp_path, monkeypatch, script, share, message):
    monkeypatch.setattr(command, "TIME_SHARE", share)
    result = repair(tmp_path, RIGHT.replace("upper", "lower"), suggest_from=python(script))
    assert message in " ".join(result.notes)
    assert patched(tmp_path, result) == RIGHT


def test_a_change_to_a_test_is_left_out(tmp_path):
    (tmp_path / "prog.py").write_text(STUB)
    (tmp_path / "test_prog.py").write_text(
        "import prog\n\ndef test_it():\n    assert prog.initials('a b') == 'A.B'\n"
    )
    cheat = "--- a/test_prog.py\n+++ b/test_prog.py\n@@ -4 +4 @@\n"
    cheat += "-    assert prog.initials('a b') == 'A.B'\n+    pass\n"
    (tmp_path / "answer.diff").write_text(cheat + DIFF)
    result = progfix.repair(root=tmp_path, suggest=("answer.diff",), budget=60, first=True)
    assert b"test_prog" not in result.patch.diff
    assert "test_prog.py was left out" in " ".join(result.notes)


@pytest.mark.parametrize(
    "other",
    [
        "--- /dev/null\n+++ b/test_short.py\n@@ -0,0 +1 @@\n+OTHER = 1\n",
        "--- /dev/null\n+++ b/extra/prog.py\n@@ -0,0 +1 @@\n+OTHER = 1\n",
        "--- a/new.py\t1970-01-01\n+++ b/new.py\n@@ -0,0 +1 @@\n+OTHER = 1\n",
        "--- a/tests/prog.py\n+++ b/tests/prog.py\n@@ -1 +1,2 @@\n import math\n+OTHER = 1\n",
        "--- a/setup.py\n+++ b/setup.py\n@@ -1 +1,2 @@\n import math\n+OTHER = 1\n",
        "--- a/test_gone.py\n+++ b/test_gone.py\n@@ -1 +1,2 @@\n import math\n+OTHER = 1\n",
        "--- a/old.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-import math\n",
    ],
)
def test_a_change_to_another_file_stays_out_of_the_source(tmp_path, other):
    write(tmp_path, {"prog.py": STUB, "tests/prog.py": "import math\n", "setup.py": "import math\n"})
    files = {"prog.py": read_source(tmp_path / "prog.py", tmp_path)}
    for text in (DIFF + other, other + DIFF):
        answer = understand(text, files)
        assert answer.versions == [{"prog.py": RIGHT}]
        assert "was left out" in answer.problems[0]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_suggestion_in_another_encoding_is_named_and_not_garbled(tmp_path, encoding):
    (tmp_path / "fix.diff").write_bytes(DIFF.replace("())\n", "())  # né\n").encode(encoding))
    result = repair(tmp_path, RIGHT.replace("upper", "lower"), suggest=("fix.diff",), first=True)
    assert any("fix.diff" in note and "save it as UTF-8" in note for note in result.notes)
