"""Which values of the environment and of .env files are secrets."""

import contextlib
import fnmatch
import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from progfix.worker import survey

FILE_NAMES = (".env*", "*.env", ".flaskenv", ".secrets*")
FILE_BYTES = 1 << 20  # a larger file is no list of settings
SHORTEST, SHORTEST_PLAIN = 4, 6  # a shorter value, word or number would be masked all over the output
LONG_SETTING = 12  # characters; longer than the usual names of modes, hosts and levels
_SECRET_WORD = (
    r"(?:TOKEN|SECRETS?|PASSWORD|PASSWD|PHRASE|PASSCODE|KEYS?|CREDENTIALS?"
    r"|(?<![A-Z])(?:PASS|PWD?|PIN|PAT|AUTH|AUTHORIZATION|BEARER|JWT|CREDS|COOKIE|SALT|PEPPER|PRIVATE"
    r"|SIG|SIGNATURE|DSN|WEBHOOK|TOKENS))(?![A-Z])"
)
SECRET_NAME = re.compile(_SECRET_WORD, re.IGNORECASE)
# Such a variable says something about a secret, or is a public identifier that looks like one.
PUBLIC_NAME = re.compile(
    r"(?:^|_)(?:TTL|SECONDS|MINUTES|DAYS|LENGTH|TYPE|NAME|USER|USERNAME|HOST|PORT|ALGORITHM|BACKEND|PREFIX"
    r"|SHA|COMMIT|REVISION|REF|BRANCH|REPOSITORY|VERSION|CURRENT_TEST)$|^HOSTNAME$|^MAX_",
    re.IGNORECASE,
)
# Within a value: the password of an address, and a field of a query, a connection string or JSON.
EMBEDDED = re.compile(
    rf"""://[^/:@\s]*:(\S+)@|{_SECRET_WORD}["']?\s*[=:]\s*(?:"([^"]+)"|'([^']+)'|([^\s&;,]+))""",
    re.IGNORECASE,
)
WORD = re.compile(r"[A-Za-z0-9]{8,}")
SWITCH = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z]{2})")
RANDOM_SWITCHES = 3  # between letters, digits and capitals in one word; a name such as sha256sum has fewer


def looks_random(value: str) -> bool:
    return any(map(_is_random, WORD.findall(value)))


def _is_random(word: str) -> bool:
    return len(SWITCH.findall(word)) >= RANDOM_SWITCHES


def in_environment() -> set[str]:
    return {each for name, value in os.environ.items() for each in _secrets(name, value, listed=False)}


def in_files(root: Path, folders: Iterable[Path]) -> set[str]:
    """From the files in these folders and above them, and in those directly beneath the root."""
    near = {root, *folders}
    above = {each for folder in near for each in folder.parents}
    near |= {each for each in above if each.is_relative_to(root)}
    near |= {Path(each) for each in survey.listing(str(root), survey.CROWD) if each.is_dir()}
    paths = {folder / ".env" for folder in above | near}
    for folder in near:
        names = [each.name for each in survey.listing(str(folder), survey.CROWD)]
        paths.update(folder / name for pattern in FILE_NAMES for name in fnmatch.filter(names, pattern))
    return {each for path in paths for pair in _settings(path) for each in _secrets(*pair, listed=True)}


def _settings(path: Path) -> Iterator[tuple[str, str]]:
    with contextlib.suppress(OSError):
        if path.is_file() and path.stat().st_size <= FILE_BYTES:  # `.env` may be an environment, or a pipe
            from dotenv.parser import parse_stream  # `dotenv_values` would log the lines that it cannot read

            for each in parse_stream(io.StringIO(path.read_text("utf-8-sig", "replace"))):
                # A program may read the file by itself, and so know nothing of escapes or comments.
                name, _, rest = each.original.string.strip().partition("=")
                if each.error or (each.key and "\\" in rest):
                    yield name.strip(), rest.strip().strip("\"'")
                if each.key and each.value:
                    yield each.key, each.value


def _secrets(name: str, value: str, listed: bool) -> list[str]:
    """A .env file is there to hold secrets, so less will do for one that is `listed` in it."""
    value = value.strip()
    if _is_path(value):
        return []
    parts = [part for found in EMBEDDED.findall(value) for part in found if part]
    parts += [*map(unquote, parts)]
    if not PUBLIC_NAME.search(name):
        words = WORD.findall(value)
        odd = [each for each in words if _is_random(each) or (listed and SWITCH.search(each))]
        compound = bool(parts) or "://" in value
        if compound:
            whole = bool(SECRET_NAME.search(name)) and not (parts or odd)
        else:
            is_long = listed and len(value) >= LONG_SETTING
            whole = bool(SECRET_NAME.search(name) or is_long or (odd and len(value.split()) == 1))
        parts += [value] if whole else odd
    return [
        each
        for each in parts
        if len(each) >= (SHORTEST_PLAIN if each.isalpha() or each.isdigit() else SHORTEST)
    ]


def _is_path(value: str) -> bool:
    return any(os.sep in each and os.path.exists(each) for each in value.split(os.pathsep) if each.strip("/"))
