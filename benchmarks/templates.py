"""Mine templates from real changes by anti-unification, as Getafix (Bader et al.) does.

    python benchmarks/templates.py CHANGES.jsonl... [--write]

The files come from benchmarks/history.py. Each small edit is abstracted to a pattern in which every name and
literal is a hole. Among the edits with one pattern, any group that agrees on some holes gives a more concrete
pattern, with those words put back. An edit counts for the most concrete one that several repositories share.
Only words of the language, of its library and of methods can be put back, so no project's code is kept.
"""

import argparse
import ast
import builtins
import gc
import itertools
import json
import re
import sys
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

import history
from progfix_mutators.code import imports, names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.revision import compare
from progfix_mutators.templates import engine, habits, library
from progfix_mutators.templates import template as holes
from progfix_mutators.templates.abstraction import CALLEE, Example, abstracted, narrowest
from progfix_mutators.templates.matching import match

LEAST_REPOSITORIES = 4
MOST_OPEN_HOLES, MOST_WORDS = 3, 5  # each open hole multiplies the edits; each word, the groups
LONGEST_FUNCTION, SAMPLED_FUNCTIONS = 150, 600
IMPORT = re.compile(r"import [\w.]+(?: as \w+)?|from [\w.]+ import \w+(?:, \w+)*")
NOT_FILLED = (ast.Lambda, ast.comprehension, ast.JoinedStr, ast.Import, ast.ImportFrom, ast.AnnAssign)


def excerpts(change):
    """The function around the hunk, without and with it, under the file's imports. That is quick to parse."""
    fixed, faulty = change.with_and_without()
    i, j, k, m = change.hunk
    for top in range(k - 1, max(k - LONGEST_FUNCTION, -1), -1):
        if head := re.match(r"( *)(?:async )?def ", fixed[top]):
            outer = re.compile(rf" {{0,{len(head[1])}}}[^\s)#]")
            end = next((at for at in range(m, len(fixed)) if outer.match(fixed[at])), len(fixed))
            preamble = [line for line in fixed[:top] if IMPORT.fullmatch(line)]
            sides = (faulty[top : end + (j - i) - (m - k)], fixed[top:end])
            return [
                Editor("", "\n".join([*preamble, textwrap.dedent("\n".join(each)), ""])) for each in sides
            ]
    return None


def example_of(old, new):
    """The one edit between two versions, if a template can hold it."""
    revision = compare(old.text, old.tree, new.text, new.tree)
    added = [each for each in revision.added if new.parents[each] not in revision.added]
    if len(revision.edited) == 1 and not revision.added and not revision.removed:
        (statement,) = revision.edited
        found = narrowest(Example(old, revision.was[statement], new, [statement]))
        return None if hasattr(found.old, "body") and not isinstance(found.old, ast.expr) else found
    if not added or revision.edited or revision.removed or not all(isinstance(x, ast.stmt) for x in added):
        return None
    block = new.block(added[0])
    if any(each not in block for each in added) or new.is_elif(added[0]):
        return None
    enclosed = [each for each in trees.statements(added[0]) if each in revision.was]
    if enclosed:
        return Example(old, revision.was[enclosed[0]], new, added) if len(enclosed) == 1 else None
    first, last = block.index(added[0]), block.index(added[-1])
    beside = [each for each in (*block[last + 1 : last + 2], *block[:first][-1:]) if each in revision.was]
    words = {trees.name_of(each) for each in trees.walk(added)} - {"", "self"}
    anchor = max(beside, key=lambda x: len(words & set(map(trees.name_of, trees.parts(x)))), default=None)
    return anchor and Example(old, revision.was[anchor], new, sorted([*added, anchor], key=block.index))


def word_for(name, original, example):
    """What may be put back in a hole without shipping anything of the project's."""
    kind = holes.kind_of(name)
    if isinstance(original, str):
        return original
    if isinstance(original, ast.Constant):
        return repr(original.value) if original.value in ("", 0, 1, 2) else None
    ed = example.old_ed if original in example.old_ed.parents else example.new_ed
    dotted = imports.qualified(ed, original)
    is_standard = "." in dotted and dotted.partition(".")[0] in sys.stdlib_module_names
    if is_standard and trees.parts(original)[-1].id in imports.imported_names(ed):
        return dotted
    if hasattr(builtins, dotted) and (
        kind in (holes.FUNCTION, CALLEE) or isinstance(getattr(builtins, dotted), type)
    ):
        return dotted if dotted[0] != "_" else None
    return f"$receiver.{original.attr}" if kind == CALLEE and isinstance(original, ast.Attribute) else None


def edits(path, functions):
    """For each edit: its abstraction, the words that may be put back, and its role."""
    for change in history.read(path):
        try:
            sides = excerpts(change)
            example = sides and example_of(*sides)
        except (SyntaxError, ValueError, RecursionError):  # mostly Python 2
            continue
        if not example or names.is_annotation(example.old_ed, example.old):
            continue
        functions.append(sides[1].text)
        had = Counter(map(type, ast.walk(example.old)))
        if any(issubclass(each, NOT_FILLED) for each in Counter(map(type, trees.walk(example.new))) - had):
            continue
        known = {trees.shape(part) for each in trees.statements(sides[0].tree) for part in trees.parts(each)}
        found = abstracted(example, lambda node, known=known: trees.shape(node) in known)
        words = {name: word_for(name, original, example) for name, original in found.originals.items()}
        words = dict(itertools.islice(((x, word) for x, word in words.items() if word), MOST_WORDS))
        yield (
            found._replace(originals={}),
            words,
            habits.role(example.old_ed.parents[example.old], example.old),
        )


def generalisations(abstraction, words):
    """The most concrete first."""
    for count in range(len(words), -1, -1):
        for chosen in itertools.combinations(words.items(), count):
            yield renumbered(*abstraction.given(dict(chosen)))


def renumbered(before, after):
    numbers, counts = {}, Counter()
    for name in dict.fromkeys(re.findall(r"\$([a-z]+\d+)", f"{before} {after}")):
        counts[holes.kind_of(name)] += 1
        numbers[name] = f"${holes.kind_of(name)}{counts[holes.kind_of(name)]}"
    return tuple(re.sub(r"\$([a-z]+\d+)", lambda x: numbers[x[1]], each) for each in (before, after))


def is_usable(before, after):
    template = holes.Template(before, after, "", "")
    try:
        steps, matched = template.steps, set(re.findall(r"\$(\w+)", before))
    except (SyntaxError, ValueError):
        return False
    unfilled = [
        holes.kind_of(holes.hole(node)) for node, _ in template.holes if holes.hole(node) not in matched
    ]
    has_text = any(
        isinstance(getattr(x, "value", 0), str | bytes) and x.value for x in ast.walk(template.written.tree)
    )
    # A word that only goes says nothing of what comes.
    is_blind = any(
        x.action == holes.RENAME and holes.hole(x.code[0]) and not holes.hole(x.target) for x in steps
    )
    is_blind |= isinstance(template.pattern, ast.Name) and not holes.hole(template.pattern) and bool(unfilled)
    return (
        steps
        and not has_text
        and not is_blind
        and len(unfilled) <= MOST_OPEN_HOLES
        and set(unfilled) <= set(holes.KINDS)
    )


def mined(rows):
    """`rows` has each edit's repository, patterns and role."""
    shared = defaultdict(set)
    for repository, patterns, _ in rows:
        for each in patterns:
            shared[each].add(repository)
    kept = {each for each, found in shared.items() if len(found) >= LEAST_REPOSITORIES and is_usable(*each)}
    repositories, roles = defaultdict(set), defaultdict(Counter)
    for repository, patterns, role in rows:
        if best := next((each for each in patterns if each in kept), None):
            repositories[best].add(repository)
            roles[best][role] += 1
    found = [each for each in roles if len(repositories[each]) >= LEAST_REPOSITORIES]
    found.sort(key=lambda each: (-roles[each].total(), each))
    return [[*each, len(repositories[each]), dict(roles[each].most_common())] for each in found]


def matches(templates, functions):
    """For each thousand statements of ordinary code, how often each `before` matches, by role."""
    shelf = library.Shelf({each.before: each for each in templates}.values(), lambda *_: {})
    counts, statements = defaultdict(Counter), 0
    for ed in (Editor("", text) for text in functions):
        for statement in trees.statements(ed.tree.body[-1]):
            statements += 1
            for node in engine.editable(ed, statement):
                role = habits.role(ed.parents[node], node)
                for pattern, priced in shelf.at(node, role):
                    if found := sum(1 for _ in match(ed, pattern, node, {})):
                        counts[priced[0][1].before][role] += found
    return {
        before: {role: round(1000 * count / statements, 1) for role, count in roles.most_common()}
        for before, roles in sorted(counts.items())
    }


def read(path):
    functions = []
    rows = [
        (path.stem, [*generalisations(found, words)], role) for found, words, role in edits(path, functions)
    ]
    return rows, functions[:SAMPLED_FUNCTIONS]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("changes", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, help="keeps the edits; empty it when the abstraction changes")
    parser.add_argument("--write", action="store_true", help="ship the templates")
    options = parser.parse_args()
    rows, functions = [], []
    gc.set_threshold(100_000)  # each parse makes many objects, and collecting often is slow
    for path in options.changes:
        found, own = history.cached(options.cache, path, read)
        rows += found
        functions += own[: SAMPLED_FUNCTIONS // len(options.changes) + 1]
    found = mined(rows)
    covered = sum(sum(roles.values()) for *_, roles in found)
    print(
        f"{len(rows)} edits from {len(options.changes)} repositories; {len(found)} templates cover {covered}"
    )
    if options.write:
        templates = [holes.Template(before, after, "", "") for before, after, *_ in found]
        templates += [
            holes.Template(x.before, x.after, "", "")
            for x in library.written("slips") + library.written("traps")
        ]
        credit = json.dumps([path.stem.replace("+", "/") for path in options.changes])
        listed = ",\n".join(map(json.dumps, found))
        rates = ",\n".join(
            f"{json.dumps(x)}: {json.dumps(y)}" for x, y in matches(templates, functions).items()
        )
        library.MINED.write_text(
            f'{{"source": {credit},\n"templates": [\n{listed}\n],\n"matches": {{\n{rates}\n}}}}\n'
        )


if __name__ == "__main__":
    main()
