"""Shared values and shared prefixes give the verdicts of plain runs, whatever a test holds open."""

import random
import subprocess
import sys

import pytest

from progfix import api
from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.propose.mutators import SingleEdits
from progfix.worker.wire import LIMIT, MERGED, PASSED
from projects import opened

STOCK = """
    import collections

    class Shelf:
        def __init__(self, least):
            self.least, self.looks, self.sold = least, 0, collections.defaultdict(int)

        @property
        def floor(self):
            self.looks += 1
            return self.least

    def restock(shelf, counts, save):
        for count in (stream := iter(counts)):
            if count < shelf.least and count + shelf.looks >= 0:
                save(count + shelf.least)
        return len(shelf.sold) + shelf.looks + shelf.floor
"""
# Each fixture gives a way to save a number, and one to read back all that were saved.
STORES = {
    "memory": """
        saved = []
        yield saved.append, saved.copy
    """,
    "open file": """
        with open(tmp_path / "log", "w+", buffering=1) as file:
            print(0, file=file)
            def read():
                return [*map(int, (tmp_path / "log").read_text().split())][1:]
            yield lambda n: print(n, file=file), read
    """,
    "new files": """
        def save(n):
            (tmp_path / str(len(os.listdir(tmp_path)))).write_text(str(n))
        yield save, lambda: [int(each.read_text()) for each in sorted(tmp_path.iterdir())]
    """,
    "project's file": """
        def save(n):
            with open("log", "a") as file:
                print(n, file=file)
        yield save, lambda: [*map(int, pathlib.Path("log").read_text().split())]
    """,
    "database": """
        db = sqlite3.connect(tmp_path / "db", isolation_level=None)
        db.execute("pragma synchronous=off")
        db.execute("create table t (n)")
        def read():
            return [n for n, in db.execute("select n from t")]
        yield lambda n: db.execute("insert into t values (?)", [n]), read
        db.close()
    """,
    "transaction": """
        db = sqlite3.connect(tmp_path / "db", timeout=0)
        db.execute("pragma synchronous=off")
        db.execute("create table t (n)")
        db.execute("insert into t values (0)")
        def read():
            db.commit()
            return [n for n, in db.execute("select n from t")][1:]
        yield lambda n: db.execute("insert into t values (?)", [n]), read
        db.close()
    """,
    "socket": """
        near, far = socket.socketpair()
        near.setblocking(False)  # an endless edit would wait for room
        near.sendall(b"0 ")
        with near, far:
            yield lambda n: near.sendall(b"%d " % n), lambda: [*map(int, far.recv(999).split())][1:]
    """,
    "idle pool": """
        saved, pool = [], vars(os).setdefault("kept_pool", concurrent.futures.ThreadPoolExecutor(1))
        yield lambda n: pool.submit(saved.append, n).result(), saved.copy
    """,
    "thread": """
        saved = []
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(int).result()
            yield lambda n: pool.submit(saved.append, n).result(), saved.copy
    """,
}
TEST = """
    import concurrent.futures, os, pathlib, random, socket, sqlite3
    import pytest
    from stock import Shelf, restock

    @pytest.fixture
    def started():
        if os.path.exists({starts!r}):  # it is slow only while its starts are counted
            with open({starts!r}, "a") as file:
                file.write(".")
            os.seconds_ahead += 0.035
        random.seed(5)

    @pytest.fixture
    def store(started, tmp_path):{store}
    def test_low_counts_are_topped_up(store):
        save, read = store
        assert restock(Shelf(3), [5, 3, 1, 4], save) == 3
        assert (read(), random.random()) == ([6, 4], random.Random(5).random())
"""
# The clocks by which progfix times a test. The test puts them forward, which is cheaper than being slow.
CONFTEST = """
    import os, time
    os.seconds_ahead = 0.0
    for name in ("perf_counter", "process_time"):
        setattr(time, name, lambda clock=getattr(time, name): clock() + os.seconds_ahead)
"""
# Forks a pytest that has loaded, but not yet collected, for each text of the source.
PLAIN = """
import ast, os, pathlib, signal, sys, pytest
for text in ast.literal_eval(sys.stdin.read()):
    pathlib.Path("stock.py").write_text(text)
    pathlib.Path("log").unlink(missing_ok=True)
    if not os.fork():
        signal.alarm(120)
        os._exit(pytest.main(["-p", "no:terminal", "-p", "no:cacheprovider", "--assert=plain"]))
    print(os.wait()[1], file=sys.stderr)
"""
CANDIDATES, RUN_PLAINLY = 40, 2
ATTEMPTS = 4  # a batch runs in full if its test does not pass the chosen moment again


def passes_plainly(folder, texts):
    done = subprocess.run(
        ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-Bc", PLAIN],
        cwd=folder,
        input=repr(texts),
        text=True,
        capture_output=True,
    )
    return [status == "0" for status in done.stderr.split()]


@pytest.mark.parametrize("store", STORES)
def test_short_cuts_give_the_verdicts_of_plain_runs(tmp_path, store):
    folder, starts = tmp_path / "project", tmp_path / "outside" / "starts"
    starts.parent.mkdir()
    starts.touch()
    files = {"stock.py": STOCK, "test_stock.py": TEST.format(store=STORES[store], starts=str(starts))}
    with opened(folder, files | {"conftest.py": CONFTEST}, allow_write=[starts.parent]) as sample:
        root = sample.suite.observe(sample.variant)
        context = api.assemble(sample.suite, Options(), Clock(600)).context(root)
        candidates = [entry.candidate for entry in SingleEdits(context).take(CANDIDATES)]
        most = CANDIDATES / 2 if store not in ("memory", "project's file", "idle pool") else CANDIDATES * 1.2
        for _ in range(ATTEMPTS):
            starts.write_text("")
            shared = list(sample.suite.validate(root, candidates, survey=False))
            if (set_ups := len(starts.read_text())) < most:
                break
        starts.unlink()
        decided = [index for index, verdict in enumerate(shared) if verdict.status != LIMIT]
        again = [candidates[index] for index in decided]
        alone = list(sample.suite.validate(root, again, survey=False, chance=1))  # nothing is shared
    assert [shared[index].status for index in decided] == [each.status for each in alone]
    passing = [index for index in decided if shared[index].status == PASSED]
    assert passing and sum(verdict.how == MERGED for verdict in shared) > CANDIDATES / 10
    assert set_ups < most
    chosen = [passing[0], *random.Random(store).sample(decided, RUN_PLAINLY)]
    texts = [sample.variant.after(candidates[index]).texts["stock.py"] for index in chosen]
    assert passes_plainly(folder, texts) == [index in passing for index in chosen]
