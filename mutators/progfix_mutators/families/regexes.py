"""Regular expressions that match too much or too little."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import kinds, material
from progfix_mutators.edit import Facts
from progfix_mutators.families.arguments import appended
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

TAKE_PATTERNS = frozenset("compile match fullmatch search sub subn split findall finditer".split())
PATTERN_CHARACTERS = 400
WORDS_TRIED, CHARACTERS_TRIED = 8, 6
_LOOKS_LIKE_ONE = re.compile(r"\\[dwsbDWSAZ]|\(\?[:iPxms=!<]|\[[^\]]+\][+*{]|^\^|[^\\]\$$|\(\w+\|")
_TOKEN = re.compile(
    r"(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\])|(?P<open>\((?:\?(?:P<\w+>|<?[=!]|[a-zA-Z]*[:)]))?)|(?P<close>\))"
    r"|(?P<count>(?:[*+?]|\{\d*,?\d*\})\??)|(?P<anchor>[$^]|\\[AZbB])|(?P<bar>\|)|(?P<atom>\\.|\S)"
)
_WORD_GROUP = re.compile(r"(\w*)\((?:\?:|\?P<\w+>)?(\w+(?:\|\w+)*)\)(\w*)(?![*?{])")
_INSTEAD = {
    "$": [r"\Z"], r"\Z": ["$"], "^": [r"\A"], "+": ["*", "+?"], "*": ["+", "*?", "?"], "?": ["*"],
    "+?": ["+"], "*?": ["*"], ".": [r"\.", r"\S"], r"\.": ["."], r"\d": [r"\w", "[0-9]"],
    r"\w": [r"\S", r"\d", "[a-zA-Z]"], r"\s": [r"\S"], r"\S": [r"\w", r"\s", "."], r"\W": [r"\w", r"\s"],
    r"\D": [r"\d"], "[0-9]": [r"\d", "[1-9]"], "[1-9]": ["[0-9]"], "[a-z]": [r"\w", "[A-Z]"],
    "[A-Z]": [r"\w", "[a-z]"], "[a-zA-Z]": [r"\w"], "[A-Za-z]": [r"\w"], "(": ["(?:"], "(?:": ["("],
}  # fmt: skip
_RANGES = ("a-z", "A-Z", "0-9")

Change = tuple[int, int, str, float, str]  # a span of the pattern, its new text, the cost and a tag


def _pattern(site: Site) -> str | None:
    """The text of a literal that is used as a pattern, or looks like one."""
    text = material.string_value(site)
    if not text or len(text) > PATTERN_CHARACTERS or site.quotes:
        return None
    call = site.up.up.node if isinstance(site.up.node, cst.Arg) else None
    passed = isinstance(call, cst.Call) and call.args[0] is site.up.node and _is_re_call(call)
    return text if passed or _LOOKS_LIKE_ONE.search(text) else None


def _is_re_call(node: cst.Call) -> bool:
    owner = getattr(node.func, "value", None)
    return kinds.callee(node) in TAKE_PATTERNS and getattr(owner, "value", "") in ("re", "regex")


def _proposals(site: Site, pattern: str, changes: Iterator[Change]) -> Iterator[Proposal]:
    node = site.node
    assert isinstance(node, cst.SimpleString)
    distance = _distance(site, pattern)
    for start, end, new, cost, tag in changes:
        edited = pattern[:start] + new + pattern[end:]
        if not _compiles(edited) or (node.quote[0] in new):
            continue
        if "r" in node.prefix or ("\\" not in node.value and "\\" in new and not node.prefix):
            literal = f"{site.text[: len(node.prefix)] or 'r'}{node.quote}{edited}{node.quote}"
        else:
            literal = site.source.quoted(edited, node.quote[0])
        yield site.splice(*site.inner, literal, cost + distance, tag)


def _compiles(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return False
    return True


def _distance(site: Site, pattern: str) -> float:
    """In a table of patterns, those with the letters of the failing values come first."""
    key = (_distance, site.line)
    if key not in site.source.memo:
        here = site.source.by_line.get(site.line, ())
        site.source.memo[key] = sum(_pattern(each) is not None for each in here)
    crowd = math.log(max(site.source.memo[key], 1))
    letters = re.findall(r"[^\W\d]+", re.sub(r"\\.|\(\?\w+\)", " ", pattern))
    words = material.words(site.source)[:WORDS_TRIED]
    alike = max((material.likeness(one, other) for one in letters for other in words), default=0.0)
    return crowd * (1 - alike)


@mutator(
    cst.SimpleString,
    Example(r"p = re.compile(r'^\d+$')", r"p = re.compile(r'^\d+\Z')"),
    Example(r"p = re.compile(r'\d+')", r"p = re.compile(r'\d*')"),
    Example("re.sub('a.b', '', s)", r"re.sub(r'a\.b', '', s)"),
    Example("re.match('[a-z]{2}', s)", "re.match('[a-z]{2,}', s)"),
    Example("re.match('[a-z]+', s)", "re.match('[a-z]+$', s)"),
    Example("re.match('[a-z]+', s)", "re.match('[a-z_]+', s)", Facts(material=["a_b"])),
    Example("x = 'plain text'", None),
)
def mend_pattern(site: Site, node: cst.SimpleString) -> Iterator[Proposal]:
    """The wrong anchor, repeat or character class in a regular expression."""
    if pattern := _pattern(site):
        yield from _proposals(site, pattern, _changes(site, pattern))


def _changes(site: Site, pattern: str) -> Iterator[Change]:
    tokens = list(_TOKEN.finditer(pattern))
    crowd = math.log(len(tokens) + 1) / 2
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        (start, end), text, sort = token.span(), token[0], token.lastgroup
        for rank, new in enumerate(_INSTEAD.get(text, ())):
            yield start, end, new, 3.2 + crowd + 0.5 * rank + 1.5 * (sort == "open"), "swap"
        if sort in ("anchor", "count"):
            yield start, end, "", 3.8 + crowd, "drop"
        if sort == "count" and text[0] == "{":
            yield from ((start, end, new, 3.6 + crowd, "count") for new in _counts(text))
        if sort in ("set", "close", "atom") and not (following and following.lastgroup == "count"):
            literal = 1.5 * (len(text) == 1 and text.isalnum())
            yield from ((end, end, new, 4.0 + crowd + literal, "repeat") for new in "?+*")
        if sort == "set":
            yield from ((start, end, new, cost + crowd, "set") for new, cost in _sets(site, text))
        elif text in (r"\w", r"\d", r"\s"):
            for character in _characters(site):
                yield start, end, f"[{text}{_member(character)}]", 4.6 + crowd, "set"
    flags = tokens[0].end() if tokens and re.fullmatch(r"\(\?[a-zA-Z]+\)", tokens[0][0]) else 0
    ends = ((flags, "^", 4.0), (flags, r"\b", 5.0), (len(pattern), "$", 3.8), (len(pattern), r"\b", 5.0))
    for at, anchor, cost in ends:
        if not (pattern[flags:].startswith(anchor) if at == flags else pattern.endswith((anchor, r"\Z"))):
            yield at, at, anchor, cost, "anchor"
    yield (0, flags, "", 5.0, "flag") if flags else (0, 0, "(?i)", 5.6, "flag")


def _counts(text: str) -> Iterator[str]:
    for number in re.finditer(r"\d{1,6}", text):
        for value in (int(number[0]) - 1, int(number[0]) + 1):
            yield f"{text[: number.start()]}{value}{text[number.end() :]}"
    if "," not in text:
        yield from (text.replace("}", ",}"), text.replace("{", "{1,"))
    yield "+"


def _sets(site: Site, text: str) -> Iterator[tuple[str, float]]:
    negated = text[1] == "^"
    head, body = text[: 1 + negated], text[1 + negated : -1]
    yield ("[" if negated else "[^") + body + "]", 5.0
    tail = "-" if body.endswith("-") and not body.endswith("\\-") else ""
    extras = [(each, 4.0) for each in _RANGES if each not in body]
    extras += [(_member(each), 3.8) for each in _characters(site) if each not in body]
    for extra, cost in extras:
        yield f"{head}{body.removesuffix(tail)}{extra}{tail}]", cost
    members = list(re.finditer(r"\w-\w|\\.|.", body))
    for member in members if len(members) > 1 else ():
        yield f"{head}{body[: member.start()]}{body[member.end() :]}]", 4.8


def _member(character: str) -> str:
    return "\\" + character if character in "\\]^-[" else character


def _characters(site: Site) -> list[str]:
    """Those of the failing values, punctuation first."""
    found = dict.fromkeys(each for word in material.words(site.source) for each in word if each.isprintable())
    return sorted(found, key=str.isalnum)[:CHARACTERS_TRIED]


@mutator(
    cst.SimpleString,
    Example("re.match('(cat|rat)s', x)", "re.match('(cat|dog|rat)s', x)", Facts(material=["dogs"])),
    Example("re.match('(rat|cat)s', x)", "re.match('(rat)s', x)"),
    Example("re.match('on|off', x)", "re.match('on|off|auto', x)", Facts(material=["auto"])),
)
def change_alternatives(site: Site, node: cst.SimpleString) -> Iterator[Proposal]:
    """An alternative missing from a regular expression, or one too many."""
    if pattern := _pattern(site):
        yield from _proposals(site, pattern, _alternatives(site, pattern))


def _alternatives(site: Site, pattern: str) -> Iterator[Change]:
    words = [word for text in material.words(site.source) for word in re.findall(r"\w+", text)]
    words = list(dict.fromkeys(words))[:WORDS_TRIED]
    groups = [(each.span(2), each[1], each[3]) for each in _WORD_GROUP.finditer(pattern)]
    groups += [((0, len(pattern)), "", "")] if re.fullmatch(r"\w+(\|\w+)+", pattern) else []
    for (start, end), before, after in groups:
        options = pattern[start:end].split("|")
        before = before[1:] if pattern[: start - len(before) - 1].endswith("\\") else before
        for word in words:
            new = word.removeprefix(before).removesuffix(after)
            if new and before + new + after == word and new not in options:
                merged = sorted([*options, new]) if options == sorted(options) else [*options, new]
                cost = 4.4 - 2.0 * bool(before or after) + 1.2 * (len(options) == 1)
                yield start, end, "|".join(merged), cost, "add"
        for option in options if len(options) > 1 else ():
            yield start, end, "|".join(each for each in options if each != option), 5.4, "drop"


@mutator(
    cst.Call,
    Example("m = re.match(p, s)", "m = re.match(p, s, flags=re.IGNORECASE)"),
    Example("p = re.compile(p, re.I)", "p = re.compile(p, re.I | re.DOTALL)"),
    Example("m = re.sub(p, '', s)", "m = re.sub(re.escape(p), '', s)"),
    Example("m = text.split(p)", None),
)
def mend_re_call(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """A regular expression used without a flag, or without escaping."""
    if not _is_re_call(node) or not node.args:
        return
    source = site.source
    module = site.text.partition(".")[0]
    values = [source[each.value] for each in node.args]
    given = next((each for each in values[1:] if re.fullmatch(rf"({module}\.[A-Z]+[ |]*)+", each.text)), None)
    for flag, cost in (("IGNORECASE", 4.4), ("DOTALL", 4.8), ("MULTILINE", 4.8), ("ASCII", 6.0)):
        if given is None:
            yield appended(site, node, f"flags={module}.{flag}", cost, "flag")
        elif flag not in given.text:
            yield given.replace(f"{given.text} | {module}.{flag}", cost, "flag")
    for part in values[0].descendants():
        if isinstance(part.node, cst.Name) and part.is_value and part.kind in ("str", ""):
            yield part.replace(f"{module}.escape({part.text})", 4.6, "escape")
