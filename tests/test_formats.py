"""Every format of case file gives the same cases, or a message that names the cause."""

import contextlib
import functools
import json
import random
import sys
from pathlib import Path

import pytest

import progfix
from progfix.core.case import Case
from progfix.core.options import Options
from progfix.inputs import appending
from progfix.inputs.entry import Program
from progfix.inputs.read import read_cases
from progfix.program.source import parse, read_source
from progfix.suites.opening import is_case_file
from support import added, write

pytestmark = pytest.mark.usefixtures("home")

REPEAT = "def repeat(word, times, gap=''):\n    return gap.join([word] * times)\n"
PAIRS = [[["né", 2], "néné"], [["a, b", 1], "a, b"], [["x", 0], ""]]
OBJECTS = [{"args": args, "output": output} for args, output in PAIRS]
TABLE = 'word,times,expected\nné,2,néné\n"a, b",1,"a, b"\nx,0,\n'
YAML = "- args: [né, 2]\n  output: néné\n- [['a, b', 1], 'a, b']\n- {args: [x, 0], output: ''}\n"
SAME = {
    "pairs.json": json.dumps(PAIRS),
    "indented pairs.json": json.dumps(PAIRS, indent=1),
    "pairs.jsonl": json.dumps(PAIRS),
    "under a key.json": json.dumps({"title": "x", "tags": ["a"], "tests": OBJECTS, "n": 3}, indent=1),
    "named.json": json.dumps(dict(zip("abc", PAIRS, strict=True))),
    "named under a key.json": json.dumps({"cases": dict(zip("abc", OBJECTS, strict=True))}),
    "list.yaml": YAML,
    "under a key.yml": "function: repeat\ncases:\n" + YAML,
    "documents.yaml": "\n---\n".join(map(json.dumps, OBJECTS)),
    "aliases.yaml": "a: &a {args: [né, 2], output: néné}\nb: {<<: *a, args: ['a, b', 1], output: 'a, b'}\n"
    "c: {args: !!python/tuple [x, 0], output: ''}\n",
    "plain.csv": TABLE,
    "excel.CSV": "\ufeffsep=;\r\nWeek 1;;\r\n;;\r\nTimes;Word;Result\r\n2;né;néné\r\n1;a, b;a, b\r\n0;x;\r\n",
    "tabs.tsv": "word\ttimes\tanswer\nné\t2\tnéné\na, b\t1\ta, b\nx\t0\t\n",
    "other names.csv": TABLE.replace("word,times,expected", "text,n,repeated"),
    "no header.csv": TABLE.partition("\n")[2],
    "pandas.csv": ',word,times,expected,note\n0,né,2,néné,twice\n1,"a, b",1,"a, b",\n2,x,0,,\n',
    "typed.csv": 'word, times, expected\nné, 2, néné\n"a, b", 1, "a, b"\nx, 0, \n',
}


def program_of(text):
    write(Path(), {"prog.py": text})
    file = read_source(Path("prog.py"))
    return Program(file, parse(file), Options())


def cases_for(offered, name, content):
    write(Path(), {name: content})
    return offered.resolve(read_cases(Path(name), program=offered), Path(name))


def resolved(name, content, program=REPEAT):
    return cases_for(program_of(program), name, content)


@pytest.mark.parametrize("name", SAME)
def test_each_format_gives_the_same_cases(name):
    assert [[case.payload[0], case.want] for case in resolved(name, SAME[name])] == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "program", "shown"),
    [
        ("c.json", "[[[1, 2], 3], [[4, 5], 9]]", "def f(a, b): ...", "f(4, 5) 9"),
        ("c.jsonl", "[[[1, 2], 3], 9]", "def f(a, b): ...", "f([1, 2], 3) 9"),
        ("c.csv", 'xs,flag,expected\n"[1, 2]",TRUE,"(1,)"', "def f(xs, flag): ...", "f([1, 2], True) (1,)"),
        ("c.csv", "code,expected\n007,7", "def f(code: str): ...", "f('007') 7"),
        ("c.csv", "n,expected:str\n3,Fizz\n4,4", "def f(n): ...", "f(4) '4'"),
        ("c.csv", "n,expected\n3,'Fizz'\n4,4", "def f(n): ...", "f(4) 4"),
        ("c.csv", "n,expected\n3,odd\n4,None", "def f(n): ...", "f(4) None"),
        ("c.csv", "a;expected\n2,5;0,125", "def f(a): ...", "f(2.5) 0.125"),
        ("c.csv", "a,b,c,expected\n1,,3,4", "def f(a, b=0, c=0): ...", "f(1, c=3) 4"),
        ("c.csv", "a,expected,raises\n1,2,\n-1,,KeyError", "def f(a): ...", "f(-1) raises KeyError"),
        ("c.csv", "name,answer,expected\nal,1,2", "def f(name, answer): ...", "f('al', 1) 2"),
        ("c.csv", "name,expected\nal,2", "def f(who): ...", "f('al') 2"),
        ("c.csv", "function,a,b,output\ng,1,,2", "def f(a, b): ...\ndef g(a): ...", "g(1) 2"),
        ("c.csv", "b,a,expected\n1,5,4", "d = a - b", "b = 1, a = 5 4"),
        ("c.csv", 'input,output\n"3\n4",7', "print(int(input()))", "stdin '3\\n4' '7'"),
        ("c.yaml", "- {stdin: 007, stdout: Yes}", "print(input())", "stdin '007' 'Yes'"),
        (
            "c.yaml",
            "- {args: [2024-01-02, 1e3], output: {1: 2}}",
            "def f(a, b): ...",
            "f('2024-01-02', 1000.0) {'1': 2}",
        ),
    ],
)
def test_what_a_case_means(name, content, program, shown):
    case = resolved(name, content, program)[-1]
    assert f"{case.shown_input()} {case.shown_want()}" == shown


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.jsonl", "[[[1, 2], 3], [[4, 5], 9]]", ":1: this may be one case or an array of two"),
        ("c.json", json.dumps({"a": OBJECTS, "b": OBJECTS}), '"a" and "b" both hold cases'),
        ("c.json", '{"cases": [\n[["a", 1], "a"],\n{"args": ["b", 1]}]}', ":3: the case has no expected"),
        ("c.csv", "word,times,expected\na,1,a\n7,1,b", ':2: column "word" has both text .* line 3'),
        ("c.csv", 'word,times,expected\na,"1,234",a', ":2: 1,234 .* may be a number or text"),
        ("c.csv", "word,times,expected\na,b,1,a", ":2: the row has 4 cells for 3 columns"),
        ("c.csv", "word,times,expected\na,,a\nb,1,b", ':2: column "times" is blank'),
        ("c.csv", "word,times\na,1", ":2: the row has no expected result"),
        ("c.csv", "times,text,expected\n1,a,a", ":2: the columns times, text do not fit repeat"),
        ("c.csv", "word,times,output,expected\na,1,a,a", "may each be the expected result"),
        ("c.csv", 'word,times,expected\n"a,1,a\n', ":2: .* double quote"),
        ("c.csv", "word,times,expected\na,1,a\nb,2,bb\nTotal,3,", ":4: this row adds up the others"),
        ("c.csv", "ab,ba\ncd,dc", ":1: it is unclear whether this row is a header"),
        ("c.yaml", "- args: [a, 1]\n  output: no", ":2: no may or may not be text"),
        ("c.yaml", "- args: [a, 010]\n  output: 1", ":1: 010 may or may not be text"),
        ("c.yaml", "- args: [a, 1]\n  output:\n", ':2: "output" is left empty'),
        ("c.yaml", "- args: [a, 1]\n  output: 1\n  output: 2", ':3: the key "output" appears twice'),
        ("c.yaml", "- args: [a, 1\n", "not valid YAML"),
        ("c.yaml", "- args: !!python/object/apply:os.getcwd []\n  output: 1", "is not plain data"),
        ("c.yaml", BOMB + "cases: [{args: *a40, output: 1}]", "too much data|both hold cases"),
        ("c.yaml", "- args: &a [*a]\n  output: 1", "nests deeper"),
        ("c.xlsx", "PK", "save it as CSV"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(name, content, message):
    with pytest.raises(progfix.InputError, match=f"{name}.*{message}"):
        resolved(name, content)


def test_a_damaged_file_of_any_format_is_read_or_refused():
    chance, read, offered = random.Random(0), 0, program_of(REPEAT)
    for _ in range(1500):
        name = chance.choice(list(SAME))
        text, at = SAME[name], chance.randrange(len(SAME[name]))
        noise = "".join(chance.choices("{}[]\"',;:\n\t -&*!?1e", k=chance.randrange(3)))
        with contextlib.suppress(progfix.InputError):
            read += bool(cases_for(offered, name, text[:at] + noise + text[at + chance.randrange(4) :]))
    assert 300 < read < 1400


SAMPLES = {f"io/{n}.in": f"{n} 3\r\n" for n in (10, 2, 7)} | {
    f"io/{n}.out": f"{n + 3}\r\n" for n in (10, 2, 7)
}


def test_a_folder_of_samples_repairs_a_script(home):
    write(home, SAMPLES | {"add.py": "a, b = map(int, input().split())\nprint(a - b)\n"})
    result = progfix.repair("add.py", "io", first=True)
    assert added(result.patch.diff) == ["print(a + b)"]
    assert "2.in" in result.first_failure.case


def test_a_folder_needs_whole_pairs_and_no_tests(home):
    write(home, SAMPLES | {"io/4.in": "4 3\n"})
    with pytest.raises(progfix.InputError, match=r"4\.in has no 4\.out"):
        read_cases(Path("io"))
    assert is_case_file(["io"])
    write(home, {"io/test_golden.py": ""})
    assert not is_case_file(["io"])


@pytest.mark.parametrize("spelling", ["output", "output_py"])
def test_integers_of_any_length_are_compared(home, spelling, request):
    request.addfinalizer(functools.partial(sys.set_int_max_str_digits, sys.get_int_max_str_digits()))
    huge = '"0x' + "f" * 5000 + '"' if spelling == "output_py" else "9" * 5000
    base = 16 if spelling == "output_py" else 10
    lines = [f'{{"args": [5000], "{spelling}": {huge}}}', *(f"[[{n}], {base**n - 1}]" for n in (1, 2, 3))]
    write(home, {"prog.py": f"def f(n):\n    return {base} ** n + 1\n", "c.jsonl": "\n".join(lines)})
    result = progfix.repair("prog.py", "c.jsonl")
    assert (result.failing, added(result.patch.diff)) == (4, [f"return {base} ** n - 1"])


ANSWER = Case(0, "args", "repeat", (["q", 3], {}), "json", "qqq")


@pytest.mark.parametrize("name", SAME)
def test_an_answer_is_added_in_the_files_own_format_or_not_at_all(name):
    before = [(case.payload, case.want) for case in resolved(name, SAME[name])]
    addable = not name.lower().endswith("sv") and not name.startswith("named")
    assert appending.can_append(Path(name), ANSWER) == addable
    if addable:
        appending.append(Path(name), ANSWER)
        after = resolved(name, Path(name).read_bytes())
        assert [(case.payload, case.want) for case in after] == [*before, (ANSWER.payload, "qqq")]
        assert not name.endswith(".json") or json.loads(Path(name).read_bytes())


def test_an_answer_is_added_to_a_folder(home):
    write(home, SAMPLES)
    appending.append(Path("io"), Case(0, "stdin", "", "1 1\n", "stdout", "2"))
    assert [(case.payload, case.want) for case in read_cases(Path("io"))][3:] == [("1 1\n", "2")]


POSTCODES = "code,expected\n90210,90\n10115,10\n75001,75\n"


@pytest.mark.parametrize(
    ("body", "headings"),
    [
        ("code[:2]", '"code:str", "expected:str"'),
        ("str(code)[:2]", 'columns "expected:str"'),
        ("code[:3]", '"code:str"'),
    ],
)
def test_digits_that_may_be_text_are_not_guessed(body, headings):
    write(Path(), {"prog.py": f"def region(code):\n    return {body}\n", "c.csv": POSTCODES})
    with pytest.raises(progfix.InputError, match=headings):
        progfix.repair("prog.py", "c.csv")


@pytest.mark.parametrize(
    ("header", "body", "status"),
    [
        ("code:str,expected:str", "code[:2]", "already_passing"),
        ("code,expected:number", "str(code // 1000)", "repaired"),
        ("code,expected", "code % 1000", "repaired"),
    ],
)
def test_digits_that_are_declared_or_plainly_numbers_are_taken(header, body, status):
    table = POSTCODES.replace("code,expected", header)
    write(Path(), {"prog.py": f"def region(code):\n    return {body}\n", "c.csv": table})
    assert progfix.repair("prog.py", "c.csv", first=True).status == status


@pytest.mark.parametrize("text", ["-.5", "+.5", ".5e3", "-.5E-3", "1e3", "1.e3", "-1.5e3", "5."])
def test_a_yaml_number_of_either_version_is_one_unless_it_is_marked(text):
    (case,) = resolved("c.yaml", f"- {{args: ['{text}', !!str {text}], output: {text}}}")
    assert (case.payload[0], case.want) == ([text, text], float(text))


@pytest.mark.parametrize("text", ["09", "0o17", "-08"])
def test_a_yaml_integer_that_the_versions_dispute_is_refused(text):
    with pytest.raises(progfix.InputError, match=f"c.yaml:1: {text} may or may not be text"):
        resolved("c.yaml", f"- {{args: [a, {text}], output: a}}")
