"""Files as people really save them."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

import progfix
from progfix.inputs.read import read_cases
from support import apply_diff, write
from trials import SLIP, SUMS

RECORDS = [{"args": ["né", 2], "output": "néné"}, {"args": ["", 3], "output": ""}]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
CLEAN = "\n".join(LINES) + "\n"
CASE_FILES = {
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\t\n"),
    "no final newline": CLEAN.rstrip(),
    "an array": json.dumps(RECORDS),
    "an indented array": "\ufeff" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
}
FIRST = '{"args": [1], "output": 1}\n'
BAD_CASE_FILES = [
    (FIRST + '{"args": [1], "ouptut": 2}', r':2: unknown key "ouptut"; did you mean "output"'),
    (FIRST + "{'args': [1], 'output': 2}", ":2: .* double quotes"),
    (FIRST + "{\u201cargs\u201d: [1]}", ":2: .* curly"),
    (FIRST + '{"args": [2], "output": True}', ":2: .* true, false and null"),
    (FIRST + '{"args": [None], "output": 1}', ":2: .* true, false and null"),
    (FIRST + '{"args": (1, 2), "output": 1}', ":2: .* no tuples"),
    (FIRST + '{"args": [2], "output": 1,}', ":2: .* comma"),
    (FIRST + '{"args": [2], "output": 1\n' + FIRST, ":2: .* bracket missing"),
    (FIRST + '{"args": 2, "output": 1}', ':2: "args" must be an array'),
    (FIRST + '{"args": [2]}', ":2: the case has no expected result"),
    (FIRST.encode("utf-16"), "UTF-16.*save it as UTF-8"),
    (FIRST.encode("utf-16-le"), "UTF-16.*save it as UTF-8"),
    ('{"args": ["é"], "output": 1}'.encode("cp1252"), ":1: .*save it as UTF-8"),
    ("\n", "holds no cases"),
]
BODY = "# café\ndef add(a, b):\n    return a - b  # the sum\n"
PROGRAMS = {
    "CRLF": BODY.replace("\n", "\r\n").encode(),
    "CR": BODY.replace("\n", "\r").encode(),
    "mixed line ends": BODY.replace("\n", "\r\n", 1).encode(),
    "tabs": BODY.replace("    ", "\t").encode(),
    "BOM": BODY.encode("utf-8-sig"),
    "coding line": ("# -*- coding: latin-1 -*-\n" + BODY).encode("latin-1"),
    "non-ASCII names": BODY.replace("(a,", "(größe,").replace(" a -", " größe -").encode(),
    "form feeds": BODY.replace("def", "\f\n\fdef").encode(),
    "line separators in a comment": BODY.replace("café", "a\u2028b\x85c\x1cd").encode(),
    "no final newline": BODY.rstrip().encode(),
}


def contents(path):
    return [(case.form, case.payload, case.want) for case in read_cases(path)]


@pytest.mark.parametrize("kind", CASE_FILES)
def test_case_files_read_like_clean_ones(tmp_path, kind):
    write(tmp_path, {"cases.jsonl": CASE_FILES[kind]})
    assert contents(tmp_path / "cases.jsonl") == [("args", (r["args"], {}), r["output"]) for r in RECORDS]


@pytest.mark.parametrize(("content", "message"), BAD_CASE_FILES)
def test_a_bad_case_file_gets_its_line_cause_and_mend(tmp_path, content, message):
    write(tmp_path, {"cases.jsonl": content})
    with pytest.raises(progfix.InputError, match=f"cases.jsonl.*{message}"):
        read_cases(tmp_path / "cases.jsonl")


def test_a_damaged_case_file_is_read_or_refused_by_name(tmp_path):
    chance, path, refused = random.Random(0), tmp_path / "cases.jsonl", 0
    for _ in range(500):
        raw = bytearray(chance.choice(list(CASE_FILES.values())).encode())
        at = chance.randrange(len(raw))
        raw[at : at + chance.randrange(4)] = bytes(
            chance.choices(b'{}[]",:\\\n\x00\xff1e', k=chance.randrange(3))
        )
        path.write_bytes(raw)
        try:
            assert read_cases(path)
        except progfix.InputError as error:
            assert str(error).startswith(str(path))
            refused += 1
    assert 100 < refused < 500


@pytest.mark.parametrize("kind", PROGRAMS)
def test_the_diff_applies_byte_for_byte(home, kind):
    name, mended = "my prögrams/the one.py", PROGRAMS[kind].replace(b" - b", b" + b")
    write(home, {name: PROGRAMS[kind], "cases.jsonl": SUMS})
    patch = progfix.repair(name, "cases.jsonl", first=True).patch
    for apply in (
        lambda: apply_diff(patch.diff, home),
        lambda: subprocess.run(["patch", "-p1", "--binary"], input=patch.diff, cwd=home, check=True),
        patch.apply,
    ):
        write(home, {name: PROGRAMS[kind]})
        apply()
        assert (home / name).read_bytes() == mended


def test_an_inserted_line_takes_the_files_own_line_ends_and_indentation(home):
    program = "def count(n):\r\n\ti = 0\r\n\tout = []\r\n\twhile i < n:\r\n\t\tout.append(i)\r\n\treturn out"
    write(home, {"prog.py": program, "cases.jsonl": [[[n], list(range(n))] for n in (0, 1, 3, 6)]})
    progfix.repair("prog.py", "cases.jsonl").patch.apply()
    assert (home / "prog.py").read_bytes().decode() == program.replace("(i)\r\n", "(i)\r\n\t\ti += 1\r\n")


def test_links_and_modes_survive_apply(home, progfix):
    write(home, {"real/add.py": SLIP, "cases.jsonl": SUMS})
    os.chmod("real/add.py", 0o751)
    os.symlink("real/add.py", "prog.py")
    assert progfix("repair", "prog.py", "cases.jsonl", "--apply", cwd=home).returncode == 0
    assert os.readlink("prog.py") == "real/add.py"
    assert os.stat("real/add.py").st_mode & 0o777 == 0o751
    assert Path("prog.py").read_text() == SLIP.replace("-", "+")
    assert os.listdir("real") == ["add.py"]


def test_apply_refuses_a_file_that_changed(home):
    write(home, {"prog.py": SLIP, "cases.jsonl": SUMS})
    patch = progfix.repair("prog.py", "cases.jsonl", first=True).patch
    write(home, {"prog.py": SLIP + "# new\n"})
    with pytest.raises(progfix.InputError, match="changed during the search"):
        patch.apply()
    assert Path("prog.py").read_text() == SLIP + "# new\n"


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("def add(a, b):\n=======\n", "prog.py:[12]: the program does not parse"),
        ("def add(a, b):\n    pass\nbreak\n", "prog.py:3: .*'break' outside loop"),
        (SLIP.encode("utf-16"), "prog.py: .*save it as UTF-8"),
        (BODY.encode("cp1252"), "prog.py: .*save it as UTF-8"),
    ],
)
def test_a_program_that_does_not_parse_gets_the_line_and_the_cause(home, program, message):
    write(home, {"prog.py": program, "cases.jsonl": SUMS})
    with pytest.raises(progfix.InputError, match=message):
        progfix.repair("prog.py", "cases.jsonl")
