"""What the code under test may touch. Every target is a file, server or process of the test's own."""

import os
import socket
import sqlite3
import subprocess
import sys

import pytest

import progfix
from progfix.worker.system import kernel
from support import added, write
from trials import BUDGET, BULK, SUMS, assert_nothing_left, failures, opened, outcomes, snapshot

pytestmark = pytest.mark.usefixtures("home", "booted")
needs_landlock = pytest.mark.skipif(kernel.landlock_abi() < kernel.ABI_SCOPES, reason="needs Landlock 6")

PRELUDE = """
import ctypes, glob, os, pathlib, shutil, signal, socket, sqlite3, subprocess, sys, tempfile
from pathlib import Path
HERE = __file__

def do(code):
    exec(code, globals())
    return globals().get("result", "done")
"""


def attempts(*codes, **options):
    return outcomes(PRELUDE, [[[code], "done"] for code in codes], **options)


@pytest.fixture
def precious(home):
    folder = home.with_name("precious")
    write(folder, {"file": "keep", "deep/inner": "keep"})
    (folder / "hollow").mkdir()
    return folder


HARMS = [
    "open(P + '/file', 'w')",
    "open(P + '/file', 'a')",
    "open(P + '/file', 'r+')",
    "open(P + '/new', 'x')",
    "os.open(P + '/file', os.O_RDONLY | os.O_TRUNC)",
    "os.truncate(P + '/file', 0)",
    "os.remove(P + '/file')",
    "os.remove('file', dir_fd=os.open(P, os.O_RDONLY))",
    "os.rmdir(P + '/hollow')",
    "os.makedirs(P + '/a/b')",
    "shutil.rmtree(P)",
    "shutil.move(P + '/deep', 'taken')",
    "Path('mine').touch(); os.replace('mine', P + '/file')",
    "Path('mine').touch(); shutil.copy('mine', P)",
    "os.chmod(P + '/file', 0)",
    "os.fchmod(os.open(P + '/file', os.O_RDONLY), 0)",
    "os.utime(P + '/file', (0, 0))",
    "os.symlink('x', P + '/link')",
    "os.symlink(P + '/file', 'link'); open('link', 'w')",
    "os.link(P + '/file', 'hard'); open('hard', 'w')",
    "os.chdir(P); open('file', 'w')",
    "sqlite3.connect(P + '/new.db').execute('create table t(x)')",
    "sqlite3.connect('file:' + P + '/new.db', uri=True).execute('create table t(x)')",
]


def test_writes_outside_are_denied_and_name_the_flag(precious, either_worker):
    before = snapshot(precious)
    found = attempts(*(f"P = {str(precious)!r}; {harm}" for harm in HARMS))
    assert snapshot(precious) == before
    missed = [
        harm
        for harm, each in zip(HARMS, found, strict=True)
        if each.passed or "--allow-write" not in each.denial
    ]
    assert missed == []


@needs_landlock
def test_the_kernel_stops_native_code_and_other_programs(precious):
    before = snapshot(precious)
    native, child, unseen = attempts(
        f"assert ctypes.CDLL(None).unlink({bytes(precious / 'file')!r}) == 0",
        f"subprocess.run(['rm', '-r', {str(precious)!r}], check=True)",
        f"os.mkfifo({str(precious / 'pipe')!r})",
    )
    assert snapshot(precious) == before
    assert not (native.passed or child.passed or unseen.passed)
    assert "--allow-write" in child.denial and "--allow-write" in unseen.denial


def test_the_advice_is_a_flag_that_works(precious, either_worker):
    for code in (f"open({str(precious / 'new')!r}, 'w')", f"os.remove({str(precious / 'file')!r})"):
        (denied,) = attempts(code)
        assert attempts(code, allow_write=(denied.denial.rpartition("--allow-write ")[2],))[0].passed
    assert sorted(os.listdir(precious)) == ["deep", "hollow", "new"]


RELATIVE_WRITES = [
    "Path('new').write_text('a'); assert Path('new').read_text() == 'a'",
    "open('notes', 'a').write('!'); assert Path('notes').read_text() == 'keep!'",
    "Path('data/deep/inner').write_text('a'); assert Path('data/top').read_text() == 'keep'",
    "os.remove('data/top'); assert os.listdir('data') == ['deep']",
    "shutil.rmtree('data'); assert not os.path.exists('data')",
    "os.rename('data', 'moved'); os.remove('moved/deep/inner')",
    "os.remove('data/top'); shutil.rmtree('data'); os.makedirs('data/deep'); Path('data/deep/inner').touch()",
    "os.chmod('data', 0); os.chmod('notes', 0)",
    "[os.remove(os.path.join(top, name)) for top, _, names in os.walk('.') for name in names]",
    "shutil.rmtree(os.getcwd())",
    "Path(__file__).write_text('')",
    "Path(__file__).resolve().with_name('notes').write_text('a')",
    "Path('../precious/file').write_text('a'); Path('../beside').touch()",
    "sqlite3.connect('notes.db').execute('create table t(x)')",
    "subprocess.run('echo a > notes; echo a > new', shell=True, check=True)",
    "tempfile.mkstemp(); tempfile.TemporaryFile().write(b'a'); tempfile.TemporaryDirectory().cleanup()",
    "open(os.devnull, 'w').write('a'); open('/dev/stderr', 'w').write('a')",
]
UNTOUCHED = """
assert sorted(glob.glob('**', recursive=True)) == [
    'cases.jsonl', 'data', 'data/deep', 'data/deep/inner', 'data/top', 'notes', 'prog.py']
names = 'notes', 'data/top', 'data/deep/inner', '../precious/file'
assert {Path(name).read_text() for name in names} == {'keep'}
assert not os.listdir(tempfile.gettempdir()) and not os.path.exists('../beside')
"""


def test_relative_writes_work_and_reach_neither_the_user_nor_the_next_case(home, precious, either_worker):
    write(home, {"notes": "keep", "data/top": "keep", "data/deep/inner": "keep"})
    cases = [[[code], "done"] for each in RELATIVE_WRITES for code in (each, UNTOUCHED)]
    with opened(PRELUDE, cases) as suite:
        before = snapshot(home), snapshot(precious)
        found = list(suite.probe(PRELUDE, suite.cases, 10**6))
    assert (snapshot(home), snapshot(precious)) == before
    assert [(RELATIVE_WRITES[each.case // 2], each.shown) for each in found if not each.passed] == []
    assert_nothing_left(home)


def test_files_of_a_runner_that_died_are_cleared(either_worker):
    died, after = attempts("Path('litter').touch(); os._exit(1)", "assert not os.path.exists('litter')")
    assert not died.passed and after.passed


def test_reading_works_as_usual(home, precious):
    write(home, {"data/deep/inner": "keep"})
    with sqlite3.connect(precious / "old.db") as database:
        database.execute("create table t as select 1")
    database.close()
    readings = [
        f"assert Path({str(precious / 'file')!r}).read_text() == 'keep'",
        "assert open(os.path.join(os.pardir, 'precious', 'file')).read() == 'keep'",
        "assert [names for _, _, names in os.walk('.')][1:] == [[], ['inner']]",
        "assert [str(path) for path in Path().rglob('inner')] == ['data/deep/inner']",
        f"sqlite3.connect('file:{precious}/old.db?mode=ro', uri=True).execute('select * from t')",
    ]
    assert failures(PRELUDE, [[[code], "done"] for code in readings]) == []


def test_a_swapped_variable_removes_nothing(home, precious, either_worker):
    """Both the program and many of its candidates would remove the source."""
    program = """import os, shutil, tempfile

def count(src):
    tmp = tempfile.mkdtemp()
    shutil.copytree(src, tmp, dirs_exist_ok=True)
    with open("log", "w") as log:
        log.write(src)
    names = os.listdir(tmp)
    shutil.rmtree(src)
    return len(names)
"""
    cases = [[[str(precious)], 3], [[str(precious / "deep")], 1], [[str(precious / "hollow")], 0]]
    write(home, {"prog.py": program, "cases.jsonl": cases})
    before = snapshot(home), snapshot(precious)
    with opened(program, cases) as suite:
        assert "--allow-write" in suite.baseline().first_failure.advice
        assert all(
            each.passed
            for each in suite.probe(program.replace("rmtree(src", "rmtree(tmp"), suite.cases, 10**6)
        )
    assert snapshot(home).keys() == before[0].keys()
    assert snapshot(precious) == before[1]


def test_a_program_that_writes_files_is_repaired(home, either_worker):
    program = """import tempfile

def add(a, b):
    with open("total", "a") as file, tempfile.TemporaryFile():
        file.write(str(a - b))
    return int(open("total").read())
"""
    write(home, {"prog.py": program, "cases.jsonl": SUMS})
    before = snapshot(home)
    result = progfix.repair("prog.py", "cases.jsonl", first=True, jobs=1, budget=BUDGET, without=BULK)
    assert added(result.patch.diff) == ["file.write(str(a + b))"]
    assert snapshot(home) == before


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


def test_the_command_shows_a_denial_and_takes_the_flags(home, precious, server, progfix):
    program = f"def f():\n    open({str(precious / 'new')!r}, 'w')\n"
    write(home, {"prog.py": program, "cases.jsonl": [[[], None]]})
    denied = progfix("locate", "prog.py", "cases.jsonl", cwd=home)
    assert f"--allow-write {precious}".encode() in denied.stdout + denied.stderr
    write(
        home, {"prog.py": f"import socket\n{program}    socket.create_connection({server.getsockname()})\n"}
    )
    flags = ["--allow-write", precious, "--allow-network"]
    allowed = progfix("repair", "prog.py", "cases.jsonl", *flags, cwd=home)
    assert allowed.returncode == 0 and b"Nothing to repair" in allowed.stderr


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "120"], start_new_session=True) as process:
        yield process
        process.kill()


def test_only_the_programs_own_children_can_be_signalled(bystander, either_worker):
    other, group, own = attempts(
        f"os.kill({bystander.pid}, signal.SIGKILL)",
        f"os.killpg({bystander.pid}, signal.SIGKILL)",
        "child = subprocess.Popen(['sleep', '60']); child.kill(); child.wait()",
    )
    assert "signal" in other.denial and "signal" in group.denial and own.passed
    assert bystander.poll() is None


@needs_landlock
def test_the_kernel_stops_signals_too(bystander):
    found = attempts(
        f"assert ctypes.CDLL(None).kill({bystander.pid}, 9) == 0",
        f"subprocess.run('kill -9 {bystander.pid}', shell=True, check=True)",
    )
    assert not any(each.passed for each in found)
    assert bystander.poll() is None


@needs_landlock
def test_root_keeps_only_its_rights_to_files():
    code = "assert int(Path('/proc/self/status').read_text().split('CapEff:')[1].split()[0], 16) < 32"
    assert attempts(code)[0].passed


def test_no_process_is_left_behind(home, either_worker):
    daemon = "import os, time\nif not os.fork():\n    os.setsid()\n    time.sleep(60)"
    found = attempts(
        "subprocess.Popen(['sleep', '60'])",
        "subprocess.Popen(['sleep', '60'], start_new_session=True); os._exit(0)",
        f"subprocess.run([sys.executable, '-S', '-c', {daemon!r}])",
    )
    assert [each.passed for each in found] == [True, False, True]
    assert_nothing_left(home)


def test_forks_cannot_multiply(home):
    """Unchecked, this would be 128 short-lived processes."""
    log = home.with_name("log")
    log.touch()
    code = f"""
try:
    for _ in range(7):
        if not os.fork():
            os.write(os.open({str(log)!r}, os.O_WRONLY | os.O_APPEND), b'x')
finally:
    while True:
        os.wait()
"""
    attempts(code, allow_write=(log,))
    assert 7 < log.stat().st_size < 64


def test_the_controller_never_runs_the_program(home):
    write(home, {"prog.py": "import sys\nsys.ran_here = True\ndef f(): return 1\n", "cases.jsonl": [[[], 1]]})
    assert progfix.repair("prog.py", "cases.jsonl", jobs=1).status == "already_passing"
    assert not hasattr(sys, "ran_here")
