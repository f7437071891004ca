"""No value that the environment or a .env file keeps secret is in any output, or in a patch."""

import base64
import json
import os
import random
import reprlib
import string
import threading
from pathlib import Path
from urllib.parse import quote_plus

import pytest

from progfix import InputError, locate, repair
from progfix.core import secrets
from progfix.core.masking import Mask
from progfix.program.screen import Screen
from support import added, apply_diff, write
from trials import BUDGET, SLIP, SUMS

pytestmark = pytest.mark.usefixtures("home")
TOKEN, PASSWORD = "tk_made_up_9f8e7d6c5b4aQ3xZ", 'ple\'ase\\let me "in" é'
CLIENT = """import os

def headers(retries):
    token = os.environ["API_TOKEN"]
    password = open(".env").read().partition("=")[2].strip()
    return {"Authorization": "Bearer " + token, "X-Tries": retries - 1, "X-Pass": password}
"""
SHOWINGS = [
    repr,
    ascii,
    json.dumps,
    quote_plus,
    reprlib.repr,
    lambda text: repr(text.encode()),
    lambda text: repr([repr({"'\"": text})]),
    lambda text: f"{text[:12]}...{text[-5:]}",
]


def pieces(value, length=8):
    return [value[at : at + length] for at in range(len(value) - length + 1)]


def assert_hidden(*outputs):
    text = "".join(each.decode() if isinstance(each, bytes) else each for each in outputs)
    assert not [piece for piece in (*pieces(TOKEN), "ase\\", "let me") if piece in text]


def test_any_value_is_masked_however_it_is_shown():
    chance = random.Random(0)
    for _ in range(300):
        letters = chance.choices(string.ascii_letters + "0123456789'\"\\/+\né", k=chance.randrange(12, 90))
        value, before = "".join(letters), "=" * chance.randrange(1, 9)
        mask = Mask([value])
        assert mask(f"{before}{value}!").replace("*", "").replace("\n", "") == f"{before}!"
        assert mask(value).count("\n") == value.count("\n")
        for show in SHOWINGS:
            shown = mask(before + show(value))
            assert not [each for each in pieces(value) if each in shown and "..." not in each], shown
        header = base64.b64encode(f"{before}:{value}".encode()).decode()
        assert len(mask(header).replace("*", "")) <= len(before) * 4 // 3 + 12


def test_other_text_is_left_alone():
    mask = Mask(["django-insecure-development-only", "s3cr", "hunter"])
    text = "test_development fails: hunters = ['s3cret', ...]"
    assert (mask(text), mask("user:s3cr@host, 'hunter'")) == (text, "user:***@host, '***'")


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("GITHUB_TOKEN", "plainwords", "plainwords"),
        ("PGPASSWORD", "two words", "two words"),
        ("db_pass", "s3cr", "s3cr"),
        ("STRIPE", TOKEN, TOKEN),
        ("DATABASE_URL", "postgresql://app:op%40en@db.example/shop", "op@en"),
        ("ODBC", "Server=db;Pwd=sesame;Database=shop", "sesame"),
        ("CONFIG", '{"user": "ann", "api_key": "open sesame"}', "open sesame"),
        ("CHAT_URL", "https://chat.example/hooks/a1b2c3d4e5f6", "a1b2c3d4e5f6"),
        ("APP_ENV", "production", None),
        ("GIT_AUTHOR_NAME", "Ann Author", None),
        ("GITHUB_SHA", "3f786850e387550fdab836ed7e6dc881de23001b", None),
        ("AUTH_ENABLED", "false", None),
        ("TOKEN_TTL", "604800", None),
        ("PWD", os.path.dirname(os.__file__), None),
    ],
)
def test_which_values_are_secret(monkeypatch, name, value, secret):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # it quotes the value
    before = secrets.in_environment()
    monkeypatch.setenv(name, value)
    found = secrets.in_environment() - before
    assert secret in found if secret else not found


@pytest.mark.parametrize("place", ["../.env", ".env.local", "config/prod.env", ".envrc"])
def test_files_of_settings_are_read_as_people_write_them(home, place):
    lines = (
        "\ufeffexport A_KEY='one two' # why\nB_KEY=\"three\nfour\"\nC KEY is=broken1\nMAIL=hunter2hunter\n"
    )
    write(home, {place: (lines + "MODE=production\nDOOR=open sesame please\n").replace("\n", "\r\n")})
    os.mkfifo(".env")
    text = "one two, three\nfour, broken1, hunter2hunter, production, open sesame please"
    assert Screen(home).masked(text) == "***, ***\n***, ***, ***, production, ***"


@pytest.fixture
def client(home, monkeypatch):
    monkeypatch.setenv("API_TOKEN", TOKEN)
    test = "from client import headers\ndef test_tries():\n    sent = headers(2)\n"
    test += "    assert sent == {'X-Tries': 317}\n"
    write(home, {"client.py": CLIENT, "test_client.py": test, ".env": f"DB_PASSWORD={PASSWORD}\n"})


def test_no_report_holds_a_secret(home, client, progfix):
    reports = {"--html": "r.html", "--markdown": "r.md", "--sarif": "r.sarif"}
    flags = [each for pair in reports.items() for each in pair] + ["--suggest-from", "cat > ../brief"]
    run = progfix("repair", "--json", "--top", "5", *flags, cwd=home)
    outputs = [run.stdout, run.stderr, *(Path(name).read_bytes() for name in (*reports.values(), "../brief"))]
    assert all(b"Bearer ***" in each for each in outputs)
    assert_hidden(*outputs)


def test_nor_does_an_event_a_ranking_or_an_error(home, client):
    events = []
    result = locate(listener=events.append, tree=False)
    assert "token = '***'" in repr(result.ranking)
    write(home, {"conftest.py": "import os\nraise ValueError(os.environ['API_TOKEN'])\n"})
    with pytest.raises(InputError, match=r"ValueError: \*\*\*") as refusal:
        repair()
    assert_hidden(repr(events), repr(result), str(refusal.value))


@pytest.mark.parametrize("suggested", [False, True])
def test_a_patch_never_spells_out_a_secret(home, monkeypatch, suggested):
    monkeypatch.setenv("API_TOKEN", TOKEN)
    test = "import os\nfrom auth import token\ndef test_it():\n    assert token() == os.getenv('API_TOKEN')\n"
    write(home, {"auth.py": "def token():\n    return 'changeme'\n", "test_auth.py": test})
    write(home, {"../answer": f"def token():\n    return {TOKEN!r}\n"})
    cancel = threading.Event()

    def stop_after_the_likely_edits(event):
        if event.effort.tried > 100:
            cancel.set()

    options = {"cancel": cancel, "listener": stop_after_the_likely_edits}
    result = repair(doubtful=True, first=True, suggest=("../answer",) * suggested, **options)
    assert result.failing == 1
    assert_hidden(repr(result))


def test_a_diff_leaves_out_a_secret_that_is_in_the_source_and_still_applies(home, monkeypatch):
    monkeypatch.setenv("API_TOKEN", TOKEN)
    monkeypatch.setenv("DB_PASSWORD", "return")
    write(home, {"prog.py": f"KEY = {TOKEN!r}\n\n{SLIP}", "cases.jsonl": SUMS})
    result = repair("prog.py", "cases.jsonl", first=True, budget=BUDGET)
    assert added(result.patch.diff) == ["return a + b"] and "return" in result.patch.changes[0].description
    assert_hidden(repr(result), *result.sources.values())
    apply_diff(result.patch.diff, home)


def test_generated_cases_and_graded_batches_hold_none(home, progfix):
    leak = "import os\ndef add(a: int, b: int):\n    return os.environ['API_TOKEN'] if a > 50 else a + b\n"
    bug = {"prog.py": leak.replace("+", "-"), "cases.jsonl": SUMS, "hidden.jsonl": [[[60, 1], 61]]}
    write(home, {"right.py": leak} | {f"bugs/one/{name}": each for name, each in bug.items()})
    made = progfix("cases", "right.py", "-n", "50", cwd=home, env={"API_TOKEN": TOKEN})
    assert made.stdout and b"holding a secret" in made.stderr
    progfix("batch", "bugs", "--out", "out", "--first", cwd=home, env={"API_TOKEN": TOKEN})
    assert json.loads(Path("out/results.jsonl").read_text())["correct"] is False
    assert_hidden(made.stdout, *(each.read_bytes() for each in Path("out").glob("*.*")))
