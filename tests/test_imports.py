"""Imports are added as the file writes its own."""

import ast
import random

import pytest

from progfix_mutators.code.editing import editor
from progfix_mutators.code.imports import Import, add_import, imports, module_name, refer

FILES = dict.fromkeys([f"src/shop/{name}.py" for name in ("__init__", "api", "db/__init__", "db/rows")], "")


def added(text, wanted):
    for splice in add_import(editor("src/shop/api.py", text), wanted, FILES):
        text = text[: splice.start] + splice.text + text[splice.end :]
    return text


@pytest.mark.parametrize(
    ("text", "wanted", "expected"),
    [
        ("import os\nimport sys\n", Import("re"), "import os\nimport re\nimport sys\n"),
        ("import os\r\n", Import("re"), "import os\r\nimport re\r\n"),
        ("import os\n", Import("os"), "import os\n"),
        ("import numpy\n", Import("os"), "import os\n\nimport numpy\n"),
        ("import os\n", Import("numpy", alias="np"), "import os\n\nimport numpy as np\n"),
        ("from a import B, d\n", Import("a", "c"), "from a import B, c, d\n"),
        ("from a import (\n    b,\n)\n", Import("a", "c"), "from a import (\n    b,\n    c,\n)\n"),
        ("from .db import x\n", Import("shop.db", "y"), "from .db import x, y\n"),
        ("from .db import x\n", Import("shop.db.rows", "y"), "from .db import x\nfrom .db.rows import y\n"),
        ('"""Doc."""\n\nx = 1\n', Import("os"), '"""Doc."""\n\nimport os\n\nx = 1\n'),
        ("#!/bin/python\ndef f(): pass\n", Import("os"), "#!/bin/python\nimport os\n\n\ndef f(): pass\n"),
        ("", Import("os"), "import os\n"),
    ],
)
def test_an_import_goes_where_the_file_would_put_it(text, wanted, expected):
    assert added(text, wanted) == expected


def test_imports_in_any_order_make_one_valid_file():
    wanted = [Import("os"), Import("os", "path"), Import("__future__", "annotations"), Import("yaml")]
    wanted += [Import("shop.db", "rows"), Import("os", "sep"), Import("numpy", alias="np")]
    texts = set()
    for seed in range(20):
        text = '"""Doc."""\n\nx = 1\n'
        for each in random.Random(seed).sample(wanted, len(wanted)):
            text = added(text, each)
        compile(ast.parse(text), "api.py", "exec")
        assert set(imports(editor("api.py", text))) == set(wanted)
        texts.add(text)
    assert len(texts) == 1


@pytest.mark.parametrize(
    ("text", "spelling", "needs_import"),
    [
        ("import datetime as dt\n", "dt.timezone", False),
        ("from datetime import timezone as tz\n", "tz", False),
        ("from datetime import date\n", "timezone", True),
        ("timezone = 1\n", "datetime.timezone", True),
    ],
)
def test_a_name_is_spelt_through_the_imports_at_hand(text, spelling, needs_import):
    expression, splices = refer(editor("a.py", text), "datetime", "timezone", {})
    assert (expression, bool(splices)) == (spelling, needs_import)


def test_module_names():
    assert [module_name(file, FILES) for file in FILES] == ["shop", "shop.api", "shop.db", "shop.db.rows"]
    assert module_name("app/a.py", [], editor("app/b.py", "import os")) == "a"
    assert module_name("app/a.py", [], editor("app/b.py", "from app.c import d")) == "app.a"
