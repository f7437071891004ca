"""Fit the corrections to the mutators' set costs, and check them on fixes they were not fitted on.

    python benchmarks/costs.py STYLE --fit FIXES.jsonl... --test FIXES.jsonl... [--write] [--cache FOLDER]

STYLE is `projects` or `exercises`. The files come from benchmarks/mine_fixes.py. A logistic regression
tells each real fix from the other edits of its statement, starting from the set costs.
"""

import argparse
import builtins
import collections
import difflib
import functools
import gc
import json
import math
import pickle
import random
import re
import statistics
from pathlib import Path
from typing import NamedTuple

import libcst as cst
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from mine_fixes import versions
from progfix_mutators import costs as table
from progfix_mutators import kinds
from progfix_mutators.engine import applicable
from progfix_mutators.outline import Unparsable
from progfix_mutators.registry import TIER_COSTS
from progfix_mutators.source import Source

LONGEST_FILE, LONGEST_STATEMENT = 2000, 120  # lines and nodes; beyond them a fix takes long and adds little
FIXES_READ = 800  # the newest of each repository, so that no one project sets the tone
MOST_TOKENS = 8  # that a fix adds; single edits hardly make more
REGULARISATION = 0.3  # the inverse of its strength, chosen among the repositories that are fitted on
PRIOR_SCALE = 100  # the set cost's column is this much larger, so that its weight is not regularised
WRONG_KEPT = 80  # of a fix's wrong edits, a weighted sample stands for all
SMALLEST_WEIGHT, SLOPES = 0.1, (-0.3, 1.5)  # a run adds evidence to the passed cost that history lacks
# A run tells these whether a value is a number or a sequence, so they are fitted only where that is plain.
NEED_A_KIND = {
    "add_one",
    "flip_unary",
    "add_subscript",
}
# History is full of deletions that no test needed, and a wrong deletion often passes. These get no cheaper.
DISCARDING = {"delete_statement", "reshape_branches", "drop_operand", "drop_call"}
TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#.*|\w+|\S""")
KNOWN = {
    *dir(builtins),
    *dir(str),
    *dir(dict),
    *dir(list),
    *dir(set),
    "decode",
    "encoding",
    '"utf-8"',
    '"wb"',
    '"rb"',
}
FORMATTING = str.maketrans("", "", " \t\r\n'\"(),")


class Offer(NamedTuple):
    rule: str
    tag: str
    setting: tuple[str, ...]
    cost: float
    is_fix: bool


def tokens(lines):
    return [each.replace("'", '"') for line in lines for each in TOKEN.findall(line) if each[0] != "#"]


def tidy(text):
    """Its lines, less comments, trailing commas and the spacing within them."""
    lines = ((len(line) - len(line.lstrip()), "".join(tokens([line]))) for line in text.split("\n"))
    return [(indent, code.replace(",)", ")").removesuffix(",")) for indent, code in lines if code]


def is_within_reach(fix, text):
    """A quick test that spares the parse. An untested change of strings alone is mostly a message."""
    old, new = tokens(fix["old"]), tokens(fix["new"])
    changes = [each for each in difflib.SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
    removed = [token for _, start, end, _, _ in changes for token in old[start:end]]
    added = [token for _, _, _, start, end in changes for token in new[start:end]]
    if text.count("\n") > LONGEST_FILE or {"import", "def", "class", "print"} & {*old, *new}:
        return False
    if sorted(old) == sorted(new):
        return True
    if len(removed) == len(added) == 1 and removed[0][0] == added[0][0] == '"':
        return fix["tested"] and (added[0][1:-1] in text or abs(len(added[0]) - len(removed[0])) <= 1)
    if not old and new[0] not in ("if", "return", "break", "continue"):
        return len(fix["new"]) == 1 and f" {fix['new'][0].strip()}\n" in text
    invented = [
        each
        for each in added
        if each.replace('"', "'") not in text and each not in text and each not in KNOWN
    ]
    paired = len(changes) == 2 and changes[0][0] == changes[1][0] and min(len(added), len(removed)) <= 2
    return (len(changes) == 1 or paired) and len(added) <= MOST_TOKENS and not invented


def guess_kinds(source):
    """Fixes come without runs, so types are read off assignments, defaults and arithmetic."""
    known = {}

    def kind(node):
        return known.get(node.value, "") if isinstance(node, cst.Name) else kinds.infer(node, kind)

    for site in source.root.find(
        cst.Assign, cst.For, cst.Param, cst.BinaryOperation, cst.Comparison, cst.AugAssign
    ):
        match site.node:
            case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)], value=value):
                found = kind(value)
            case cst.Param(name=name, default=value) if value:
                found = kind(value)
            case cst.For(target=cst.Name() as name, iter=value):
                found = kinds.element(kind(value))
            case (
                cst.BinaryOperation(left=cst.Name() as name, right=cst.Integer())
                | cst.AugAssign(target=cst.Name() as name, value=cst.Integer())
                | cst.Comparison(
                    left=cst.Name() as name, comparisons=[cst.ComparisonTarget(comparator=cst.Integer())]
                )
            ):
                found = "int"
            case _:
                continue
        if found:
            known[name.value] = found
            line = site.function.line if isinstance(site.node, cst.Param) and site.function else site.line
            source.seen.setdefault(name.value, {}).setdefault(line, []).append(found)


def offers(fix, text, fixed):
    """Every edit of the statements that the fix touches or lies between, with the ways it is offered."""
    first = fix["line"]
    touched = range(first, first + len(fix["old"])) or range(first - 1, first + 1)
    source = Source(text, lines=touched)
    guess_kinds(source)
    lines = {max((start for start in source.by_line if start <= line), default=0) for line in touched} - {0}
    sides = ["".join(tokens(fix[side])).translate(FORMATTING) for side in ("old", "new")]
    growth, found = len(sides[1]) - len(sides[0]), collections.defaultdict(list)
    for line in sorted(line for line in lines if len(source.by_line[line]) <= LONGEST_STATEMENT):
        for site, mutator in (
            pair for tier in range(len(TIER_COSTS)) for pair in applicable(source, line, tier)
        ):
            if site.kind or mutator.name not in NEED_A_KIND or isinstance(site.node, cst.UnaryOperation):
                for each in mutator.function(site, site.node):
                    if each.cost < math.inf and each.text != text[each.start : each.end]:
                        found[each[:3]].append((mutator.name, each.tag, site.setting, round(each.cost, 1)))
    low, high = (source.starts[min(max(at, 0), len(source.lines))] for at in (touched[0] - 1, touched[-1]))

    def is_fix(start, end, new):
        if len(new.translate(FORMATTING)) - len(text[start:end].translate(FORMATTING)) != growth:
            return False
        head, tail = (
            text.rfind("\n", 0, min(start, low)) + 1,
            text.find("\n", max(end, high)) % (len(text) + 1),
        )
        return tidy(text[head:start] + new + text[end:tail]) == tidy(
            fixed[head : tail + len(fixed) - len(text)]
        )

    return {edit: shared(tuple(ways), is_fix(*edit)) for edit, ways in found.items()}


@functools.lru_cache(maxsize=100_000)
def shared(ways, is_fix):
    """Millions of edits fit in memory, since most are alike."""
    return tuple(Offer(*way, is_fix) for way in ways)


def read(path, cache):
    """The number of fixes that change code, and the edits for each of them that a mutator makes."""
    kept = cache and cache / f"{path.stem}.pickle"
    if kept and kept.exists():
        return pickle.loads(kept.read_bytes())
    count, bugs = 0, []
    for fix in map(json.loads, path.read_text().splitlines()[:FIXES_READ]):
        if tidy("\n".join(fix["old"])) != tidy("\n".join(fix["new"])):
            count += 1
            text, fixed = versions(fix)
            try:
                edits = [*offers(fix, text, fixed).values()] if is_within_reach(fix, text) else []
            except (Unparsable, RecursionError):  # mostly Python 2
                continue
            if any(ways[0].is_fix for ways in edits):
                bugs.append(edits)
    if kept:
        kept.write_bytes(pickle.dumps((count, bugs)))
    return count, bugs


def set_cost(offer):
    return table.set_cost(offer.rule, offer.tag) + offer.cost


def fit(bugs, regularisation=REGULARISATION):
    generator, rows, seen = random.Random(0), [], set()
    for bug in bugs:
        edits = [min(ways, key=set_cost) for ways in bug]
        seen |= {(each.rule, trait) for ways in bug for each in ways for trait in table.traits(each.tag)}
        odds = np.exp([-set_cost(each) / 2 for each in edits])
        chances = np.minimum(WRONG_KEPT * odds / odds.sum(), 1)
        rows += [
            (each, 1 if each.is_fix else 1 / chance)
            for each, chance in zip(edits, chances, strict=True)
            if each.is_fix or generator.random() < chance
        ]
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform(
        {"|prior": set_cost(each) * PRIOR_SCALE, f"{each.rule}|{table.SLOPE}": each.cost}
        | {f"{each.rule}|{name}": 1 for name in (*table.traits(each.tag), *each.setting)}
        for each, _ in rows
    )
    model = LogisticRegression(C=regularisation, solver="newton-cg", tol=1e-7, max_iter=200)
    model.fit(table, [each.is_fix for each, _ in rows], sample_weight=[weight for _, weight in rows])
    fitted = dict(zip(vectorizer.feature_names_, model.coef_[0], strict=True))
    unit = fitted.pop("|prior") * PRIOR_SCALE
    weights = collections.defaultdict(dict)
    for rule, trait in sorted(seen):
        if trait in table.SET_COSTS.get(rule, ()):
            weights[rule][trait] = 0  # which tells the ranker that it was fitted
    for feature, weight in fitted.items():
        rule, _, name = feature.partition("|")
        if abs(weight / unit) >= SMALLEST_WEIGHT:
            weights[rule][name] = round(
                float(np.clip(weight / unit, *SLOPES) if name == table.SLOPE else weight / unit), 1
            )
    return dict(weights)


def use(style, weights):
    table.HISTORY_SHARE = 1  # the weights are fitted and scored alone, before a repair blends them
    table.weights()[style] = weights
    table.price.cache_clear()


def cost(offer, style):
    price, factor = table.price(offer.rule, offer.tag, offer.setting, style)
    return price + factor * offer.cost


def costs(bug, style):
    return np.array([min(cost(each, style) for each in ways) for ways in bug])


def level(bugs, style, weights):
    """Shift the weights so that a statement's edits are as likely in all as at the set costs.

    Other sources of candidates, and the doubt that a patch is shown with, count on that scale.
    """

    def mass(table):
        use(style, table)
        return statistics.median(math.log(np.exp(-costs(bug, style)).sum()) for bug in bugs[::5])

    shifts = dict.fromkeys(weights, mass(weights) - mass({}))
    use(style, weights)
    for rule in DISCARDING & weights.keys():
        fixes = [each for bug in bugs for ways in bug if ways[0].is_fix for each in ways if each.rule == rule]
        shifts[rule] = max(shifts[rule], np.mean([set_cost(each) - cost(each, style) for each in fixes] or 0))
    return {rule: row | {"": round(float(row.get("", 0) + shifts[rule]), 1)} for rule, row in weights.items()}


def report(label, bugs, style):
    priced = ((costs(bug, style), [ways[0].is_fix for ways in bug]) for bug in bugs)
    ranks = [int((each <= each[right].min()).sum()) for each, right in priced]
    shares = ", ".join(f"{np.mean(np.array(ranks) <= top):.0%} within {top}" for top in (1, 10, 100))
    mean = statistics.geometric_mean(ranks)
    print(f"  {label}: median {statistics.median(ranks):g}, geometric mean {mean:.1f}; {shares}")


def write(style, credit):
    """One mutator a line, so that a new fit makes a readable diff."""
    sources = json.loads(table.WEIGHTS.read_bytes())["source"] | {style: credit}
    tables = (
        f'"{name}": {{\n'
        + ",\n".join(f'"{rule}": {json.dumps(row)}' for rule, row in sorted(table.items()))
        + "\n}"
        for name, table in sorted(table.weights().items())
    )
    table.WEIGHTS.write_text(f'{{"source": {json.dumps(sources)},\n"weights": {{{", ".join(tables)}}}}}\n')


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("style", choices=[table.PROJECTS, table.EXERCISES])
    parser.add_argument("--fit", type=Path, nargs="+", required=True)
    parser.add_argument("--test", type=Path, nargs="+", required=True)
    parser.add_argument("--cache", type=Path, help="keeps the edits; empty it when a mutator changes")
    parser.add_argument("--write", action="store_true", help="ship the weights")
    options = parser.parse_args()
    gc.set_threshold(100_000)  # each parse makes many objects, and collecting often is slow
    style, parts = options.style, []
    for label, paths in (("Fitted on", options.fit), ("Tested on", options.test)):
        counts, bugs = zip(*(read(path, options.cache) for path in paths), strict=True)
        parts.append([bug for each in bugs for bug in each])
        print(f"{label} {len(paths)} sources: {sum(counts)} fixes, {len(parts[-1])} made by one edit")
    fitted, tested = parts
    print("The rank of the tested fixes among the edits of their statements:")
    for shipped in filter(table.weights().get, table.weights()):
        report(f"as shipped for {shipped}", tested, shipped)
    use(style, {})
    report("at the set costs", tested, style)
    use(style, level(fitted, style, fit(fitted)))
    report("with this fit", tested, style)
    if options.write:
        write(style, "Fixes from " + ", ".join(path.stem.replace("+", "/") for path in options.fit))


if __name__ == "__main__":
    main()
