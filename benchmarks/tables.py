"""Print results in the form that the docs use."""

import itertools


def table(header, rows):
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
