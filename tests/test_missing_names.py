"""A change uses a name that nothing defines yet."""

import pytest

import progfix
from projects import lay_out
from repositories import commit_all


def repaired(folder, base, change):
    lay_out(folder, base)
    commit_all(folder)
    lay_out(folder, change)
    result = progfix.repair(root=folder, budget=4)
    diff = result.patch.diff.decode() if result.patch else ""
    return [line for line in diff.splitlines() if line[:1] in "+-" and line[:3] not in ("+++", "---")]


def test_attributes_that_nothing_sets_are_set_together_as_their_uses_ask(tmp_path):
    start = "class Shelf:\n    def __init__(self, size):\n        self.size = size\n"
    method = """
    def put(self, key):
        self.places[key] = len(self.order)
        self.order.append(key)
        return self.places[key]
"""
    test = "from shelf import Shelf\n\ndef test_put():\n    assert Shelf(2).put('a') == 0\n"
    changed = repaired(tmp_path, {"shelf.py": start}, {"shelf.py": start + method, "test_shelf.py": test})
    assert sorted(changed) == ["+        self.order = []", "+        self.places = {}"]


def test_a_module_that_lists_a_name_gets_its_import(tmp_path):
    head, own = '__all__ = ["suppress"]\n', "class suppress:\n    pass\n"
    test = "from flow import *\n\ndef test_it():\n    with suppress(KeyError):\n        {}[1]\n"
    changed = repaired(tmp_path, {"flow.py": head + own}, {"flow.py": head, "test_flow.py": test})
    assert [each for each in changed if each != "+"] == ["+from contextlib import suppress"]


def test_what_a_file_imports_only_within_functions_is_imported_so_again(tmp_path):
    old = "def load(text):\n    import json\n    return json.loads(text)\n"
    new = old + "\ndef save(data):\n    return json.dumps(data)\n"
    test = "from store import save\n\ndef test_save():\n    assert save([1]) == '[1]'\n"
    changed = repaired(tmp_path, {"store.py": old}, {"store.py": new, "test_store.py": test})
    assert [each for each in changed if each != "+"] == ["+    import json"]


@pytest.mark.parametrize("name", ["PY313", "PY312_OR_LATER", "PYTHON312"])
def test_a_definition_that_is_in_use_is_not_renamed_to_its_missing_sibling(tmp_path, name):
    base = {"compat.py": "import sys\n\nPY312 = sys.version_info >= (3, 12)\nOLD = not PY312\n"}
    test = f"from compat import {name}\n\ndef test_flag():\n    assert {name} in (True, False)\n"
    assert repaired(tmp_path, base, {"test_compat.py": test}) == []


def test_a_missing_argument_is_not_made_up_against_its_annotation(tmp_path):
    old = """
        from collections.abc import Callable

        FILTERS = {}

        def register(name: str, function: Callable[[str], str]) -> None:
            FILTERS[name] = function
    """
    new = f"""{old}
        def squish(text: str) -> str:
            return text.strip()

        register("squish")
    """
    test = "import filters\n\ndef test_it():\n    assert 'squish' in filters.FILTERS\n"
    changed = repaired(tmp_path, {"filters.py": old}, {"filters.py": new, "test_filters.py": test})
    assert changed == ['-register("squish")', '+register("squish", squish)']


def test_a_new_attribute_that_nothing_defines_is_not_swapped_for_an_old_one(tmp_path):
    old = """
        from dataclasses import dataclass, field

        @dataclass
        class Visit:
            aliases: set = field(default_factory=set)
    """
    new = f"""{old}
        def enter(visit, name):
            is_new = name not in visit.open_records
            visit.open_records.add(name)
            return is_new
    """
    test = "from walk import *\n\ndef test_enter():\n    visit = Visit()\n    assert enter(visit, 'a')\n"
    test += "    assert not enter(visit, 'a')\n"
    changed = repaired(tmp_path, {"walk.py": old}, {"walk.py": new, "test_walk.py": test})
    assert not any("visit.aliases" in each for each in changed)


def test_an_attribute_is_looked_up_by_its_name_as_its_siblings_are(tmp_path):
    old = """
        class Bump:
            def __init__(self, arguments):
                self.dry_run = arguments["dry_run"]
    """
    new = f"""{old}
            def stream(self):
                return "err" if self.quiet else "out"
    """
    test = "from bump import Bump\n\ndef test_it():\n"
    test += "    assert [Bump({'dry_run': 0, 'quiet': x}).stream() for x in (0, 1)] == ['out', 'err']\n"
    changed = repaired(tmp_path, {"bump.py": old}, {"bump.py": new, "test_bump.py": test})
    assert changed == ['+        self.quiet = arguments["quiet"]']


def test_an_attribute_that_getattr_refuses_is_set_from_its_parameter_after_the_base_class(tmp_path):
    old = """
        class Tag:
            def __getattr__(self, key):
                raise AttributeError(f"no such thing: {key}")

        class Text(Tag):
            def __init__(self, escape):
                super().__init__()
    """
    new = f"""{old}
        def is_raw(text):
            return not text.escape
    """
    test = "from tags import *\n\ndef test_it():\n    assert is_raw(Text(False))\n"
    assert repaired(tmp_path, {"tags.py": old}, {"tags.py": new, "test_tags.py": test}) == [
        "+        self.escape = escape"
    ]
    assert "super().__init__()\n+" in progfix.repair(root=tmp_path, budget=4).patch.diff.decode()


def test_an_attribute_of_a_proxy_is_sought_in_the_proxy_and_not_in_what_it_wraps(tmp_path):
    old = """
        class Label:
            def __init__(self, text):
                self._text = text

            def __getattr__(self, name):
                return getattr(self._text, name)
    """
    new = f"""{old.replace("self, text", "self, text, width")}
            def padded(self):
                return self._text.ljust(self.width)
    """
    test = "from labels import Label\n\ndef test_it():\n"
    test += "    assert [Label('a', x).padded() for x in (2, 3)] == ['a ', 'a  ']\n"
    changed = repaired(tmp_path, {"labels.py": old}, {"labels.py": new, "test_labels.py": test})
    assert changed == ["+        self.width = width"]


def test_an_expression_that_reads_a_deleted_variable_gives_way_to_what_took_its_place(tmp_path):
    old = """
        def span(start, sizes):
            end, length = start, 0
            for size in sizes:
                end += size
                length += size
            return start, start + length
    """
    new = old.replace("end, length = start, 0", "end = start").replace("                length += size\n", "")
    test = "from spans import span\n\ndef test_it():\n    assert span(2, [3, 4]) == (2, 9)\n"
    changed = repaired(tmp_path, {"spans.py": old}, {"spans.py": new, "test_spans.py": test})
    assert changed == ["-    return start, start + length", "+    return start, end"]


@pytest.mark.parametrize(
    ("passed", "declared"), [("False", "mode: bool = True"), ("'wide'", "mode: str | None = None")]
)
def test_a_new_parameter_takes_its_form_from_what_the_test_passes(tmp_path, passed, declared):
    old = "def show(text: str) -> list:\n    return [text]\n"
    test = "from show import show\n\ndef test_it():\n"
    test += f"    assert show('a', mode={passed}) == ['a', {passed}]\n"
    change = {"show.py": old.replace("[text]", "[text, mode]"), "test_show.py": test}
    assert repaired(tmp_path, {"show.py": old}, change)[1] == f"+def show(text: str, {declared}) -> list:"


def test_an_import_that_only_a_type_comment_uses_is_kept(tmp_path):
    function = "\ndef first(rows):  # type: (Sequence[int]) -> int\n    return rows[0]\n"
    base = {"rows.py": f"from typing import Any, Sequence\n\nRows = Sequence[Any]\n{function}"}
    change = {
        "rows.py": f"from typing import Any, Sequence\n\nRows = List[Any]\n{function}",
        "test_rows.py": "from rows import first\n\ndef test_it():\n    assert first([4]) == 4\n",
    }
    assert repaired(tmp_path, base, change)[-1] == "+from typing import Any, List, Sequence"


@pytest.mark.parametrize("name", ["line_width", "lineWidth", "_width"])
def test_a_new_parameter_defaults_to_the_sentinel_that_it_is_compared_with(tmp_path, name):
    old = "UNSET = object()\n\ndef options(indent=UNSET):\n    found = []\n    return found\n"
    new = old.replace("    return", f"    if {name} is not UNSET:\n        found.append({name})\n    return")
    test = "from style import options\n\ndef test_it():\n"
    test += f"    assert (options(), options({name}=None)) == ([], [None])\n"
    changed = repaired(tmp_path, {"style.py": old}, {"style.py": new, "test_style.py": test})
    assert changed[1:] == [f"+def options(indent=UNSET, {name}=UNSET):"]


def test_a_change_is_repeated_on_the_lines_that_the_error_cut_off(tmp_path):
    old = """
        def codes(parts):
            found = []
            for i in range(len(parts)):
                if len(parts[i]) > 1 and parts[i].isalnum():
                    head = parts[i][0].upper()
                    tail = parts[i][1:]
                    found.append(head + tail)
            return found
    """
    new = old.replace("i in range(len(parts))", "part in parts").replace("parts[i]", "part", 2)
    test = "from codes import codes\n\ndef test_it():\n    assert codes(['ab', 'c', 'de']) == ['Ab', 'De']\n"
    changed = repaired(tmp_path, {"codes.py": old}, {"codes.py": new, "test_codes.py": test})
    assert [each[1:].strip() for each in changed[2:]] == ["head = part[0].upper()", "tail = part[1:]"]


def test_a_function_that_is_called_back_with_a_new_keyword_takes_it(tmp_path):
    old = """
        import functools

        def join(total, word):
            return total + word

        def joined(words):
            return functools.reduce(join, words)
    """
    new = old.replace("total + word", "total + glue + word")
    new = new.replace("reduce(join,", "reduce(functools.partial(join, glue='-'),")
    test = "from text import joined\n\ndef test_it():\n    assert joined(['a', 'b']) == 'a-b'\n"
    changed = repaired(tmp_path, {"text.py": old}, {"text.py": new, "test_text.py": test})
    assert changed[1:] == ["+def join(total, word, glue=None):"]


def test_a_variable_that_only_gathers_unions_starts_as_a_set(tmp_path):
    old = "def letters(words):\n    for word in words:\n        print(word)\n"
    new = old.replace("print(word)", "seen |= set(word)\n    return sorted(seen)")
    test = "from abc_ import letters\n\ndef test_it():\n    assert letters(['ba', 'ac']) == ['a', 'b', 'c']\n"
    assert repaired(tmp_path, {"abc_.py": old}, {"abc_.py": new, "test_abc.py": test}) == [
        "+    seen = set()"
    ]


def test_parameters_that_a_test_leaves_out_get_defaults(tmp_path):
    program = "def version(major, label, build):\n    return major, label, build\n"
    test = "from v import version\n\ndef test_it():\n    assert version(1) == (1, None, None)\n"
    lay_out(tmp_path, {"v.py": program, "test_v.py": test})
    result = progfix.repair(root=tmp_path, first=True)
    assert b"label=None, build=None" in result.patch.diff
