"""Regular expressions that match too much or too little."""

import math
import re
import warnings
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, constants, mutator
from progfix_mutators.code import spelling
from progfix_mutators.costs import tags
from progfix_mutators.ingredients import NEARBY
from progfix_mutators.memo import per_place

TAKE_PATTERNS = frozenset("compile match fullmatch search sub subn split findall finditer".split())
PATTERN_CHARACTERS = 400  # a longer pattern has too many edits, each slow to compile
CHARACTERS_TRIED = 6  # of the failing values, for each set
_LOOKS_LIKE_ONE = re.compile(r"\\[dwsbDWSAZ]|\(\?[:iPxms=!<]|\[[^\]]+\][+*{]|^\^|[^\\]\$$|\(\w+\|")
_TOKEN = re.compile(
    r"(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\])|(?P<open>\((?:\?(?:P<\w+>|<?[=!]|[a-zA-Z]*[:)]))?)|(?P<close>\))"
    r"|(?P<count>(?:[*+?]|\{\d*,?\d*\})\??)|(?P<anchor>[$^]|\\[AZbB])|(?P<bar>\|)|(?P<atom>\\.|\S)"
)
_WORD_GROUP = re.compile(r"\((?:\?:|\?P<\w+>)?(\w+(?:\|\w+)*)\)|^(\w+(?:\|\w+)+)$")
_INSTEAD = {
    "$": [r"\Z"], r"\Z": ["$"], "^": [r"\A"], "+": ["*", "+?"], "*": ["+", "*?", "?"], "?": ["*"],
    "+?": ["+"], "*?": ["*"], ".": [r"\.", r"\S"], r"\.": ["."], r"\d": [r"\w", "[0-9]"],
    r"\w": [r"\S", r"\d", "[a-zA-Z]"], r"\s": [r"\S"], r"\S": [r"\w", r"\s", "."], r"\W": [r"\w", r"\s"],
    r"\D": [r"\d"], "[0-9]": [r"\d", "[1-9]"], "[1-9]": ["[0-9]"], "[a-z]": [r"\w", "[A-Z]"],
    "[A-Z]": [r"\w", "[a-z]"], "[a-zA-Z]": [r"\w"], "[A-Za-z]": [r"\w"], "(": ["(?:"], "(?:": ["("],
}  # fmt: skip
_RANGES = ("a-z", "A-Z", "0-9")


def _pattern(site: Site) -> str | None:
    """The text of a literal that is used as a pattern, or looks like one."""
    text = constants.string_value(site)
    if not text or len(text) > PATTERN_CHARACTERS or site.quotes:
        return None
    match site.up.up.node:
        case cst.Call(cst.Attribute(cst.Name("re" | "regex"), cst.Name(name)), [first, *_]):
            if name in TAKE_PATTERNS and first is site.up.node:
                return text
    return text if _LOOKS_LIKE_ONE.search(text) else None


def _compiles(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return False
    return True


def _distance(site: Site, pattern: str) -> float:
    """In a table of patterns, those with the letters of the failing values come first."""
    letters = re.findall(r"[^\W\d]+", re.sub(r"\\.|\(\?\w+\)", " ", pattern))
    words = constants.words(site)[:NEARBY]
    alike = max((spelling.resemblance(one, other) for one in letters for other in words), default=0.0)
    return _crowd(site) * (1 - alike)


@per_place
def _crowd(site: Site) -> float:
    return math.log(max(sum(_pattern(each) is not None for each in site.source.by_line[site.line]), 1))


@mutator(
    cst.SimpleString,
    Example(r"p = re.compile(r'^\d+$')", r"p = re.compile(r'^\d+\Z')"),
    Example(r"p = re.compile(r'\d+')", r"p = re.compile(r'\d*')"),
    Example("re.sub('a.b', '', s)", r"re.sub(r'a\.b', '', s)"),
    Example("re.match('[a-z]{2}', s)", "re.match('[a-z]{2,}', s)"),
    Example("re.match('[a-z]+', s)", "re.match('[a-z]+$', s)"),
    Example("re.match('[a-z]+', s)", "re.match('[a-z_]+', s)", Facts(material=["a_b"])),
    Example("re.match('(cat|rat)s', x)", "re.match('(cat|dog|rat)s', x)", Facts(material=["dog"])),
    Example("re.match('(rat|cat)s', x)", "re.match('(rat)s', x)"),
    Example("re.match('on|off', x)", "re.match('on|off|auto', x)", Facts(material=["auto"])),
    Example("x = 'plain text'", None),
)
def mend_pattern(site: Site, node: cst.SimpleString) -> Iterator[Proposal]:
    """The wrong anchor, repeat, class or alternative in a regular expression."""
    if not (pattern := _pattern(site)):
        return
    distance = _distance(site, pattern)
    for start, end, new, cost, tag, *_ in (*_changes(site, pattern), *_alternatives(site, pattern)):
        edited = pattern[:start] + new + pattern[end:]
        if not _compiles(edited) or node.quote[0] in new:
            continue
        if "r" in node.prefix or (node.raw_value == pattern and "\\" in new and not node.prefix):
            literal = f"{site.text[: len(node.prefix)] or 'r'}{node.quote}{edited}{node.quote}"
        else:
            literal = site.source.quoted(edited, node.quote[0])
        yield site.splice(*site.inner, literal, cost + distance, tag)


def _changes(site: Site, pattern: str) -> Iterator[Proposal]:
    tokens = list(_TOKEN.finditer(pattern))
    crowd = math.log(len(tokens) + 1) / 2
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        text, sort = token[0], token.lastgroup
        instead = enumerate(_INSTEAD.get(text, ()))
        choices = [(new, tags("swap", rarer=rank, open=sort == "open")) for rank, new in instead]
        if sort in ("anchor", "count"):
            choices.append(("", "drop"))
        if sort == "count" and text[0] == "{":
            choices += [(new, "count") for new in _counts(text)]
        if sort in ("set", "close", "atom") and not (following and following.lastgroup == "count"):
            choices += [(text + new, tags("repeat", letter=text.isalnum())) for new in "?+*"]
        if sort == "set":
            choices += _sets(site, text)
        elif text in (r"\w", r"\d", r"\s"):
            choices += [(f"[{text}{_member(character)}]", "class") for character in _characters(site)]
        yield from (Proposal(*token.span(), new, crowd, tag) for new, tag in choices)
    flags = tokens[0].end() if tokens and re.fullmatch(r"\(\?[a-zA-Z]+\)", tokens[0][0]) else 0
    for at, anchor in ((flags, "^"), (flags, r"\b"), (len(pattern), "$"), (len(pattern), r"\b")):
        if not (pattern[flags:].startswith(anchor) if at == flags else pattern.endswith((anchor, r"\Z"))):
            yield Proposal(at, at, anchor, tag=anchor)
    yield Proposal(0, flags, "", tag="unflag") if flags else Proposal(0, 0, "(?i)", tag="flag")


def _counts(text: str) -> Iterator[str]:
    for number in re.finditer(r"\d{1,6}", text):
        for value in (int(number[0]) - 1, int(number[0]) + 1):
            yield f"{text[: number.start()]}{value}{text[number.end() :]}"
    if "," not in text:
        yield from (text.replace("}", ",}"), text.replace("{", "{1,"))
    yield "+"


def _sets(site: Site, text: str) -> Iterator[tuple[str, str]]:
    negated = text[1] == "^"
    head, body = text[: 1 + negated], text[1 + negated : -1]
    yield ("[" if negated else "[^") + body + "]", "negate"
    tail = "-" if body.endswith("-") and not body.endswith("\\-") else ""
    for extra in (each for each in (*_RANGES, *_characters(site)) if each not in body):
        tag = "range" if extra in _RANGES else "member"
        yield f"{head}{body.removesuffix(tail)}{_member(extra)}{tail}]", tag
    members = list(re.finditer(r"\w-\w|\\.|.", body))
    for member in members if len(members) > 1 else ():
        yield f"{head}{body[: member.start()]}{body[member.end() :]}]", "fewer"


def _member(character: str) -> str:
    return "\\" + character if character in "\\]^-[" else character


def _characters(site: Site) -> list[str]:
    """Those of the failing values, punctuation first."""
    found = dict.fromkeys(each for word in constants.words(site) for each in word if each.isprintable())
    return sorted(found, key=str.isalnum)[:CHARACTERS_TRIED]


def _alternatives(site: Site, pattern: str) -> Iterator[Proposal]:
    words = dict.fromkeys(word for text in constants.words(site) for word in re.findall(r"\w+", text))
    for group in _WORD_GROUP.finditer(pattern):
        start, end = group.span(group.lastindex or 0)
        options = pattern[start:end].split("|")
        for word in [each for each in words if each not in options][:NEARBY]:
            merged = sorted([*options, word]) if options == sorted(options) else [*options, word]
            yield Proposal(start, end, "|".join(merged), tag=tags("alternative", first=len(options) == 1))
        for option in options if len(options) > 1 else ():
            yield Proposal(start, end, "|".join(each for each in options if each != option), tag="option")
