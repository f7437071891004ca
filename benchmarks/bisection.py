"""Time the search for the commit that turned a quick test red, in a long history.

python benchmarks/bisection.py [--commits N] [--ago N ...]
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import progfix
from tables import table

SOURCE = "VERSION = {}\n\n\ndef net(gross, rebate):\n    return gross {} rebate\n"
TEST = "from shop import net\n\n\ndef test_net():\n    assert net(9, 2) == 7\n"


def data(text):
    return f"data {len(text)}\n{text}\n"


def write_history(root, commits, ago):
    stream = [
        f"commit refs/heads/main\ncommitter t <t@example.invalid> {number + 1} +0000\n"
        f"{data(f'Step {number}')}"
        f"M 644 inline shop.py\n{data(SOURCE.format(number, '+' if number >= commits - ago else '-'))}"
        f"M 644 inline test_shop.py\n{data(TEST)}"
        for number in range(commits)
    ]
    subprocess.run(["git", "init", "-qb", "main"], cwd=root, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input="".join(stream), text=True, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--commits", type=int, default=10_000)
    parser.add_argument("--ago", type=int, nargs="+", default=[5, 300, 9000], help="where the fault came in")
    options = parser.parse_args()
    rows = []
    for ago in options.ago:
        with tempfile.TemporaryDirectory() as root:
            write_history(Path(root), options.commits, ago)
            found = progfix.locate(root=root, method="ochiai", tree=False)
        named = any(f'"Step {options.commits - ago}"' in note for note in found.notes)
        rows.append([ago, "yes" if named else "no", round(found.seconds, 1)])
    table(["Commits ago", "Named", "Seconds for all of `locate`"], rows)


if __name__ == "__main__":
    main()
