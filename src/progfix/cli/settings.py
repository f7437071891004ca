"""The defaults that a project keeps in `[tool.progfix]`. Anyone who can push to it may have written them."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

from progfix.cli.flags import FLAGS
from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import read_text
from progfix.core.options import Options

KEYS = "budget timeout tolerance memory jobs seed top function result lines since base without".split()
KEYS += "edit-tests ignore-prompts require-monotone first doubtful partial no-borrow symbolic".split()
KINDS = {float: "a number", int: "a whole number", str: "a text", bool: "true or false"}
# These are for the command line alone.
REFUSED = {
    **dict.fromkeys(("allow-write", "allow-network"), "loosen the confinement"),
    **dict.fromkeys(("python", "suggest-from"), "run a command"),
    **dict.fromkeys(("html", "plot", "markdown", "sarif", "ask"), "write a file"),
    **dict.fromkeys(("reference", "suggest", "ranking"), "read a file of their choice"),
    "apply": "apply a patch",
    "json": "change the output that a caller reads",
}


def defaults(folder: Path) -> dict[str, Any]:
    """By the names of the commands' parameters, from the nearest pyproject.toml within the repository."""
    for each in (folder, *folder.parents):
        if (path := each / "pyproject.toml").is_file():
            return {key.replace("-", "_"): _checked(path, key, value) for key, value in _table(path).items()}
        if (each / ".git").exists():
            break
    return {}


def _table(path: Path) -> dict[str, Any]:
    try:
        tools = tomllib.loads(read_text(path, limits.CASE_FILE_BYTES)).get("tool", {})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}; mend it, or give --isolated") from None
    table = tools.get("progfix", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise InputError(f"{path}: tool.progfix must be a table, headed [tool.progfix]")
    return table


def _checked(path: Path, key: str, value: object) -> object:
    name, where = key.replace("_", "-"), f"{path}: [tool.progfix]"
    if name in REFUSED:
        raise InputError(f"{where} sets {key}, but settings may not {REFUSED[name]}; give --{name} yourself")
    if name not in KEYS:
        (nearest,) = difflib.get_close_matches(name.lower(), KEYS, 1, 0.0)
        raise InputError(f"{where} has the unknown key {key}; did you mean {nearest}?")
    kind = FLAGS[name][0] if name in FLAGS else int  # as --top is
    given = list[str] if type(value) is list and {*map(type, value)} <= {str} else type(value)
    if given != kind and (given, kind) != (int, float):
        raise InputError(f"{where} {key} must be {KINDS.get(kind, 'a list of texts')}, not {value!r}")
    if name == "memory" and isinstance(value, int) and value > Options.memory:
        raise InputError(f"{where} may only lower memory from {Options.memory}; give --memory yourself")
    return value
