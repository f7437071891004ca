"""An uncommitted change that missed a place is finished there."""

import ast
import math
import random
import subprocess
import textwrap

import pytest

import progfix
from progfix.core.clock import Clock
from progfix.core.observation import Observation, Outcome
from progfix.core.options import Options
from progfix.core.source import Context
from progfix.core.variant import Variant
from progfix.program import git
from progfix.program.history import History
from progfix.program.source import read_source
from progfix.program.undoing import undone
from progfix.propose.diff import finish
from progfix.propose.templates import templates
from repositories import commit_all
from support import write

AMONG_FIRST = 10
# Each is a diff: `-` and `+` are the user's change, and `<` and `>` are the part that they missed.
CHANGES = {
    "rename, in another file": """
        = shop/tax.py
        - def vat(net):
        + def sales_tax(net):
              return net / 5
        = shop/bill.py
        < from shop.tax import vat
        > from shop.tax import sales_tax
          def bill(net):
        <     return net + vat(net)
        >     return net + sales_tax(net)
    """,
    "new parameters, before the old ones": """
        - def label(style):
        -     return style
        + def label(first_name, last_name, style):
        +     return style.format(first_name, last_name)
          def badge(last, size, first, form):
        <     return label(form) * size
        >     return label(first, last, form) * size
    """,
    "rename, of a keyword": """
        - def pad(text, n=1):
        -     return text * n
        + def pad(text, times=1):
        +     return text * times
          def rule():
        <     return pad("é", n=9)
        >     return pad("é", times=9)
    """,
    "rename, of a key": """
          def make(n):
        -     return {"qty": n}
        +     return {"count": n}
          def twice(row):
        <     return 2 * row["qty"]
        >     return 2 * row["count"]
    """,
    "move to another module": """
        = shop/old.py
        - def slug(text):
        -     return text.lower()
          LIMIT = 3
        = shop/new.py
        + def slug(text):
        +     return text.lower()
        = shop/page.py
        < from shop.old import slug
        > from shop.new import slug
          print(slug)
    """,
    "a new variable for old code": """
          def label(row):
        +     title = row.name.strip().title()
              size = len(row.items)
        <     return f"{row.name} ({size})"
        >     return f"{title} ({size})"
    """,
    "a statement that was copied and not cut": """
          def send(queue, item):
        +     queue.count += 1
              if item.empty:
                  return
              queue.put(item)
        <     queue.count += 1
    """,
    "an import that is brought up to date": """
        < from typing import Callable, List
        > from typing import Iterable, List, Union
        - def first(items: List[int], pick: Callable) -> int:
        -     return pick(items)
        + def first(items: Union[List[int], Iterable[int]]) -> int:
        +     return min(items)
    """,
    "a variable that may have no value": """
          def last(items):
        >     found = None
              for item in items:
        +         found = item
                  print(item)
        +     return found
    """,
    "declare a parameter": """
        < def split(text: str, limit: int = 0) -> list:
        > def split(text: str, limit: int = 0, strict: bool = False) -> list:
        +     if strict:
        +         return []
              return [text]
          def first(text):
        -     return split(text)
        +     return split(text, strict=True)
    """,
    "pass a parameter": """
        - def price(item):
        + def price(item, region):
              return item
          def total(item, region):
        <     return price(item)
        >     return price(item, region)
    """,
    "drop an argument": """
        - def show(text, colour, width):
        + def show(text, width):
              return text[:width]
        < show("a", "red", 3)
        > show("a", 3)
    """,
    "reorder arguments": """
        - def cut(text, width):
        + def cut(width, text):
              return text[:width]
        < cut("a", 3)
        > cut(3, "a")
    """,
    "store a parameter": """
          class Pool:
        -     def __init__(self, size, name=""):
        +     def __init__(self, size, grace=5, name=""):
                  self.size = size
        >         self.grace = grace
                  self.name = name
    """,
    "start a variable before its loop": """
          def unique(rows):
              kept = []
        >     seen = set()
              for row in rows:
        -         kept.append(row)
        +         if row not in seen:
        +             seen.add(row)
        +             kept.append(row)
              return kept
    """,
    "name what was replaced": """
          def area(shape):
        >     width = shape.right - shape.left
        -     return (shape.right - shape.left) * shape.height
        +     return width * shape.height
    """,
    "export": """
        = shop/units.py
          def grams(): ...
          def litres(): ...
        + def inches(): ...
        = shop/__init__.py
        < from .units import grams, litres
        < __all__ = ["grams", "litres"]
        > from .units import grams, inches, litres
        > __all__ = ["grams", "inches", "litres"]
    """,
    "register": """
          def read_csv(): ...
          def read_json(): ...
        + def read_toml(): ...
        - KINDS = ("csv", "json")
        + KINDS = ("csv", "json", "toml")
        < READERS = {"csv": read_csv, "json": read_json}
        > READERS = {"csv": read_csv, "json": read_json, "toml": read_toml}
    """,
    "copy a new attribute": """
          class Pen:
              def __init__(self):
                  self.ink = 1
        +         self.nib = 2
              def copy(self):
                  other = Pen()
                  other.ink = self.ink
        >         other.nib = self.nib
                  return other
    """,
    "a guard that each parameter has": """
          class Job:
        -     def setup(self, retries=None):
        +     def setup(self, retries=None, delay=None):
                  if retries is not None:
                      self._retries = retries
        >         if delay is not None:
        >             self._delay = delay
    """,
    "a branch for a new tag and its reader": """
          TAG_CSV = "c"
        + TAG_TOML = "t"
          def read_csv(): ...
        + def read_toml(): ...
          def reader(tag):
              if tag == TAG_CSV:
                  return read_csv
        >     elif tag == TAG_TOML:
        >         return read_toml
              else:
                  raise KeyError(tag)
    """,
    "write a key that is now read": """
          def dump(rule, data):
              data["pattern"] = rule.pattern
        >     data["flags"] = rule.flags
          def load(data):
        -     return Rule(data["pattern"])
        +     return Rule(data["pattern"], data.get("flags"))
    """,
    "repeat an edit with other names": """
          def names(people):
        -     return ", ".join(people)
        +     return ", ".join(sorted(people))
          def tags(post):
        <     return ", ".join(post.tags)
        >     return ", ".join(sorted(post.tags))
    """,
    "repeat an insertion": """
          def add(cart, item):
              cart.rows.insert(0, item)
        +     cart.save()
          def add_gift(basket, item):
              basket.rows.insert(0, item)
        >     basket.save()
    """,
    "use a new variable": """
          def greet(name):
        +     clean = name.strip()
        <     return f"Hello {name}"
        >     return f"Hello {clean}"
    """,
    "use a new helper": """
        + def _quote(title):
        +     return title.replace("'", "")
          def link(url, title):
        <     return url + title
        >     return url + _quote(title)
    """,
    "allow for a wider type": """
        - def lines(text: str | list):
        + def lines(text: str | bytes | list):
        <     return [text] if isinstance(text, str) else text
        >     return [text] if isinstance(text, (str, bytes)) else text
    """,
    "keep one of the dropped alternatives": """
          import os
        > from functools import cache
        - try:
        -     from functools import cache
        - except ImportError:
        -     cache = None
          home = cache(os.getcwd)
    """,
    "remove what is left": """
        = shop/kinds.py
          class Lamp: ...
        - class Candle: ...
        = shop/__init__.py
        < from .kinds import Candle, Lamp
        < __all__ = ["Candle", "Lamp"]
        > from .kinds import Lamp
        > __all__ = ["Lamp"]
    """,
}


def versions(diff, newline="\n"):
    """The files in HEAD, in the work tree, and once the change is finished."""
    found = ({}, {}, {})
    file = "shop/a.py"
    for line in textwrap.dedent(diff).strip("\n").splitlines():
        if line.startswith("="):
            file = line[2:]
            continue
        for texts, marks in zip(found, (" -<", " +<", " +>"), strict=True):
            texts[file] = texts.get(file, "") + (line[2:] + newline) * (line[:1] in marks)
    return found


def offered(head, texts, suspects=(), source=finish):
    """With no run to go by, what is wrong is the type checker's to say."""
    committed = {file: text for file, text in head.items() if text != texts[file]}
    observation = Observation(Variant(texts), [Outcome(0, "raised")], {}, {}, {}, old_texts=committed)
    context = Context(observation, dict.fromkeys(suspects, 0.0), None, Options(), Clock(math.inf))
    for each in sorted(source(context).take(1000 if source is finish else 50), key=lambda each: each.cost):
        yield each.candidate.edit.family, observation.variant.after(each.candidate).texts


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", CHANGES)
def test_the_missed_part_is_among_the_first_proposals(kind, newline):
    head, texts, finished = versions(CHANGES[kind], newline)
    pairs = (enumerate(zip(texts[x].splitlines(), finished[x].splitlines(), strict=False), 1) for x in texts)
    suspects = [
        (file, line)
        for file, rows in zip(texts, pairs, strict=True)
        for line, (old, new) in rows
        if old != new
    ][:1]
    found = (
        [patched for family, patched in offered(head, texts, suspects, source) if family != "undo"]
        for source in (finish, templates)
    )
    assert any(finished in each[:AMONG_FIRST] for each in found)
    assert not undone(head, texts, finished)


@pytest.mark.parametrize("kind", CHANGES)
def test_a_return_to_head_is_called_an_undoing(kind):
    head, texts, _ = versions(CHANGES[kind])
    assert undone(head, texts, head)


def test_an_undoing_does_not_hide_the_same_edit_as_a_slips_mend():
    head, texts = {"a.py": "def f(a, b):\n    return a\n"}, {"a.py": "def f(a, b):\n    return b\n"}
    observation = Observation(Variant(texts), [Outcome(0, "raised")], {}, {}, {}, old_texts=head)
    context = Context(observation, {("a.py", 2): 0.0}, None, Options(), Clock(math.inf))
    entries = [each for source in (finish, templates) for each in source(context).take(1000)]
    variants = [observation.variant.after(each.candidate) for each in entries]
    first, *_, last = (each for each in variants if each.texts == head)
    assert first.puts_back and not last.puts_back and first.key != last.key


def test_undoing_comes_last():
    head, texts, _ = versions(CHANGES["repeat an edit with other names"])
    found = list(offered(head, texts))
    assert found[-1] == ("undo", head) and found[0][0] == "diff"


def test_a_rename_spares_other_things_of_that_name():
    head, texts, finished = versions("""
          import os
          class Job:
        -     def get(self):
        +     def fetch(self):
                  return os.environ.get("JOB")
              def run(self, options):
        <         return self.get() or options.get("job")
        >         return self.fetch() or options.get("job")
    """)
    assert next(offered(head, texts))[1] == finished


def test_a_companion_never_repeats_a_key():
    head, texts, _ = versions("""
          def show_list(): ...
        + def show_bytes(): ...
          SHOWN = {list: show_list}
          show(style=show_list)
    """)
    patched = [each["shop/a.py"] for _, each in offered(head, texts)]
    assert patched and all(each.count("list:") == each.count("style=") == 1 for each in patched[:-1])


def test_a_call_without_arguments_outlasts_a_dropped_parameter():
    head, texts, _ = versions("""
        - def show(colour=None, *, width):
        + def show(*, width):
              return width
        - def hide(colour=None):
        + def hide(*, colour):
              return colour
          hide()
    """)
    assert all(ast.parse(each["shop/a.py"]) for _, each in offered(head, texts))


def test_any_mixture_of_changes_gives_programs_that_parse():
    chance = random.Random(0)
    single = [each for each in CHANGES.values() if "= shop" not in each]
    found = []
    for _ in range(20):
        head, texts, _ = versions("".join(each.rstrip() for each in chance.sample(single, 3)))
        found += [patched["shop/a.py"] for family, patched in offered(head, texts) if family == "diff"]
    assert len(found) > 20 and all(map(ast.parse, found))


def commit(folder, files):
    write(folder, files)
    commit_all(folder)


def committed(folder):
    files = [read_source(path, folder) for path in sorted(folder.rglob("*.py"))]
    return History({file.name: file for file in files}).texts("HEAD")


def test_head_is_read_for_changed_and_new_files_only(tmp_path):
    write(tmp_path, {"pkg/same.py": "a = 1\n"})
    assert committed(tmp_path) == {}
    commit(tmp_path, {"pkg/é d.py": "b = 'é'\n", "pkg/ends.py": "c = 3\n"})
    write(tmp_path, {"pkg/é d.py": "b = 2\n", "pkg/new.py": "d = 4\n"})
    (tmp_path / "pkg/ends.py").write_bytes(b"c = 3\r\n")
    assert committed(tmp_path) == {"pkg/é d.py": "b = 'é'\n", "pkg/new.py": ""}


def test_a_refusal_keeps_the_words_of_git(tmp_path):
    commit(tmp_path, {"a.py": "a = 1\n"})
    with pytest.raises(git.GitError, match="no-such-branch"):
        git.run(tmp_path, "ls-tree", "no-such-branch")


def test_a_rename_is_finished_even_where_no_test_goes(tmp_path):
    head, texts, finished = versions("""
        = till.py
        - def net_price(gross):
        + def before_tax(gross):
              return gross - 2
          def receipt(gross):
        <     return f"net {net_price(gross)}"
        >     return f"net {before_tax(gross)}"
          def untested(gross):
        <     return net_price(gross) * 2
        >     return before_tax(gross) * 2
    """)
    test = "from till import receipt\ndef test_receipt():\n    assert receipt(9) == 'net 7'\n"
    commit(tmp_path, {**head, "test_till.py": test})
    write(tmp_path, texts)
    result = progfix.repair("till.py", "test_till.py", root=tmp_path, budget=60, jobs=1, first=True)
    subprocess.run(["git", "apply"], input=result.patch.diff, cwd=tmp_path, check=True)
    assert (tmp_path / "till.py").read_text() == finished["till.py"]
