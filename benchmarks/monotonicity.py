"""How many correct programs the default progress measure finds monotone, and how many faulty ones dip.

    python benchmarks/monotonicity.py FOLDER [FOLDER ...]

A folder holds bugs as ID/prog.py, cases.jsonl and fixed.py.
"""

import argparse
from pathlib import Path

import progfix


def is_monotone(bug, name):
    result = progfix.locate(bug / name, bug / "cases.jsonl", method="progress", tree=False, timeout=1)
    return result.progress.monotone


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    options = parser.parse_args()
    print("| Set | Bugs | Correct and monotone | Faulty and dipping |\n|---|---|---|---|")
    for folder in options.folders:
        bugs = sorted(path.parent for path in folder.glob("*/fixed.py"))[:: options.every]
        monotone = sum(is_monotone(bug, "fixed.py") for bug in bugs)
        dipping = sum(not is_monotone(bug, "prog.py") for bug in bugs)
        print(f"| {folder.name} | {len(bugs)} | {monotone} | {dipping} |", flush=True)


if __name__ == "__main__":
    main()
