"""Regenerate Tables 1 and 2 of Johnson's paper, beside the published figures.

    python benchmarks/paper.py [--cases 50000] [--runs 100]

The paper does not give its inputs. These are words of 1 to 50 lower-case letters, and lists of
eight integers from 0 to 99.
"""

import argparse
import contextlib
import itertools
import json
import random
import string
import tempfile
import time
from collections import Counter
from pathlib import Path

from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.core.variant import Variant
from progfix.localise import downticks
from progfix.suites.opening import open_suite

NEAR_MONOTONE = 0.01
VOWELS = [
    *(f"{vowel} = 0" for vowel in "aeiou"),
    "phrase = inputValue",
    *(f"{vowel} = phrase.count('{vowel}')" for vowel in "aeiou"),
    "total = a + e + i + o + u",
]
ADDER = [
    *(f"a{pair} = inputValue[{2 * pair}] + inputValue[{2 * pair + 1}]" for pair in range(4)),
    "b0 = a0 + a1",
    "b1 = a2 + a3",
    "c0 = b0 + b1",
]
PROGRAMS = {"vowel counter": VOWELS, "adder": ADDER}
# The program, the line, its faulty text, and the published hits and rank by each rule (None: no figure).
FAULTS = [
    ("vowel counter", 9, "i = phrase.count('1')", (39, 1), (44, 1)),
    ("vowel counter", 9, "i = phrase.count('e')", (65, 1), (93, 1)),
    ("vowel counter", 9, "e = phrase.count('e')", (9, 1), (None, 2)),
    ("vowel counter", 12, "total = a - e + i + o + u", (42, 1), (87, 1)),
    ("adder", 6, "b1 = a2 + a1", (94, 1), (None, 2)),
    ("adder", 6, "b1 = a2 - a3", (None, 2), (None, 2)),
    ("adder", 3, "a2 = inputValue[2] + inputValue[5]", (None, 2), (None, 4)),
]


def make_case(program, chance):
    if program == "adder":
        numbers = [chance.randrange(100) for _ in range(8)]
        return {"input": numbers, "output": sum(numbers)}
    word = "".join(chance.choices(string.ascii_lowercase, k=chance.randint(1, 50)))
    return {"input": word, "output": sum(map(word.count, "aeiou"))}


def vectors_of(lines, cases, runs):
    """The progress vectors, and the seconds that they took."""
    started, program = time.monotonic(), cases.with_name("prog.py")
    program.write_text("\n".join(lines) + "\n")
    with contextlib.closing(open_suite(program, [cases], Options(), Clock(600))) as suite:
        suite.baseline()
        variant = Variant({name: file.text for name, file in suite.files.items()})
        rich = downticks.rich_spectrum(suite.observe(variant, downticks.CASES))
    return list(itertools.islice(downticks.progress_vectors(rich, None, 0), runs)), time.monotonic() - started


def ours(vectors, rule, line):
    votes = Counter(rule(vector) for vector in vectors)
    del votes[None]
    hits = votes[line - 1]
    return f"{hits} ({sum(count >= hits for count in votes.values())})" if hits else "0"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=downticks.CASES)
    parser.add_argument("--runs", type=int, default=downticks.RUNS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"{name}.jsonl") for name in PROGRAMS}
        for name, path in files.items():
            chance = random.Random(0)
            path.write_text("".join(json.dumps(make_case(name, chance)) + "\n" for _ in range(options.cases)))

        print(f"Table 1: near-monotone vectors in {options.runs} runs of {options.cases} cases.\n")
        print("| Program | Paper | progfix | Seconds |\n|---|---|---|---|")
        for name, lines in PROGRAMS.items():
            vectors, seconds = vectors_of(lines, files[name], options.runs)
            good = sum(all(a - b < NEAR_MONOTONE for a, b in itertools.pairwise(each)) for each in vectors)
            print(f"| {name} | 100 | {good} | {seconds:.1f} |", flush=True)

        print("\nTable 2: runs that chose the faulty line, and its rank by votes.\n")
        print("| Fault | First: paper | progfix | Largest: paper | progfix | Seconds |\n" + "|---" * 6 + "|")
        for name, line, fault, *published in FAULTS:
            lines = PROGRAMS[name].copy()
            lines[line - 1] = fault
            vectors, seconds = vectors_of(lines, files[name], options.runs)
            cells = [f"`{fault}`"]
            for (hits, rank), rule in zip(published, downticks.RULES.values(), strict=True):
                cells += [f"{hits or '-'} ({rank})", ours(vectors, rule, line)]
            print(f"| {' | '.join(cells)} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
