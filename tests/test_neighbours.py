"""What neighbouring code has and a suspect lacks."""

import ast
import math
import random
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

import progfix
from progfix.core.clock import Clock
from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.core.source import Context
from progfix.core.variant import Variant
from progfix.program.source import statements_of
from progfix.propose.neighbours import neighbours

AMONG_FIRST = 6


def offered(text, *lines, most=1000):
    """Each text that is offered for these suspects, with its reason, the cheapest first."""
    variant = Variant({"a.py": text})
    observation = Observation(variant, [], {"a.py": statements_of(text)}, {}, {})
    context = Context(observation, {("a.py", line): 0.0 for line in lines}, None, Options(), Clock(math.inf))
    entries = neighbours(context).take(most, math.inf)
    return [(variant.after(each.candidate).texts["a.py"], each.candidate.edit.why) for each in entries]


class Change(NamedTuple):
    """In the text, `-` and `+` mark the lines that go and come, and `# suspect` the suspect."""

    text: str
    reason: str

    def side(self, dropped):
        lines = textwrap.dedent(self.text).lstrip("\n").splitlines(keepends=True)
        return "".join(line[2:] or "\n" for line in lines if line[0] != dropped)


CHANGES = {
    "a sibling's guard": Change(
        """
          def names(store):
              rows = store.read()
              if rows is None:
                  return []
              return sorted(rows)

          def count(store):
              found = store.read()  # suspect
        +     if found is None:
        +         return []
              if "all" not in found:
                  return 0
              return len(found["all"])
        """,
        "line 2",
    ),
    "a like call's keyword": Change(
        """
          def write(title, rows, out):
        -     print("# %s" % title)  # suspect
        +     print("# %s" % title, file=out)  # suspect
              for name, size in rows:
                  print("%s: %d" % (name, size), file=out)
        """,
        "line 4",
    ),
    "a sibling's last call": Change(
        """
          def add(pool, item):
              with pool.begin() as link:
                  link.insert(item)
                  link.commit()

          def rename(pool, item, name):
              with pool.begin() as link:
                  link.find(item).name = name  # suspect
        +         link.commit()
        """,
        "line 3",
    ),
    "a sibling's first statement, for another parameter": Change(
        """
          class Cache:
              def get(self, key):
                  key = key.casefold()
                  return self.items[key]

              def drop(self, name):
        +         name = name.casefold()
                  del self.items[name]  # suspect
        """,
        "line 4",
    ),
    "the other branch's statement": Change(
        """
          def put(box, item):
              if item.big:
                  box.count += 1
                  box.floor.append(item)
              else:
        +         box.count += 1
                  box.shelf.push(item.name)  # suspect
        """,
        "line 4",
    ),
    "another branch's formula": Change(
        """
          def start(when, unit, step):
              if unit == "day":
                  return (when.day - 1) % step + 1
        -     return when.month % step  # suspect
        +     return (when.month - 1) % step + 1  # suspect
        """,
        "line 3",
    ),
    "a wrapper, with the brackets that it needs": Change(
        """
          def first(state):
              return state.attempts - 1

          def wait(state):
        -     return 2 ** state.attempts  # suspect
        +     return 2 ** (state.attempts - 1)  # suspect
        """,
        "line 2",
    ),
    "the condition around a like statement": Change(
        """
          def stop(job):
              if job.log is not None:
                  job.log.close()
              job.done = True

          def abort(task):
              task.kill()
        -     task.log.close()  # suspect
        +     if task.log is not None:
        +         task.log.close()  # suspect
        """,
        "line 3",
    ),
}


def suspect(text):
    return next(number for number, line in enumerate(text.splitlines(), 1) if line.endswith("# suspect"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", CHANGES)
def test_offers(name, newline):
    change = CHANGES[name]
    before, after = (change.side(dropped).replace("\n", newline) for dropped in "+-")
    found = dict(offered(before, suspect(before))[:AMONG_FIRST])
    assert after in found
    assert change.reason in found[after]


def test_nothing_is_offered_without_a_neighbour():
    assert offered("def double(x):\n    return x * 2\n", 2) == []


def test_code_that_needs_what_the_suspect_lacks_stays_where_it_is():
    text = (
        "class A:\n    def f(self, rows):\n        rows.sort()\n        self.audit.note(rows)\n"
        "class B:\n    def f(self, rows):\n        rows.sort()\n"
    )
    assert not [new for new, _ in offered(text, 7) if new.count("audit") > 1]


@pytest.mark.parametrize("module", [textwrap, random, ast])
def test_every_offer_compiles_and_changes_the_text(module):
    text = Path(module.__file__).read_text()
    lines = random.Random(0).sample(sorted(statements_of(text)), 12)
    found = offered(text, *lines, most=40)
    assert found
    for new, why in found:
        assert new != text, why
        compile(new, why, "exec")


def test_repair_takes_a_call_from_a_sibling(tmp_path):
    (tmp_path / "shelf.py").write_text(
        "import functools\n\n\n"
        "class Shelf:\n"
        "    def __init__(self):\n        self.books = []\n"
        "        self.count = functools.cache(self._count)\n\n"
        "    def _count(self):\n        return len(self.books)\n\n"
        "    def add(self, book):\n        self.books.append(book)\n        self.count.cache_clear()\n\n"
        "    def lend(self, book):\n        self.books.remove(book)\n"
    )
    (tmp_path / "test_shelf.py").write_text(
        "from shelf import Shelf\n\n\n"
        "def test_lend():\n    shelf = Shelf()\n    shelf.add('a')\n    assert shelf.count() == 1\n"
        "    shelf.lend('a')\n    assert shelf.count() == 0\n"
    )
    result = progfix.repair("shelf.py", "test_shelf.py", root=tmp_path, budget=120, jobs=1)
    added = [line for line in result.patch.diff.decode().splitlines()[2:] if line.startswith(("+", "-"))]
    assert added == ["+        self.count.cache_clear()"]
