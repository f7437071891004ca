"""Read and write the tables of ranker.json, which three scripts fit."""

import json

from progfix_mutators.ranker import MODEL

SMALLEST_WEIGHT = 0.02


def table(name):
    return json.loads(MODEL.read_bytes())[name]


def rounded(weights):
    """In the order of their names, and without those that are too small to matter."""
    return {name: round(float(x), 2) for name, x in sorted(weights.items()) if abs(x) >= SMALLEST_WEIGHT}


def write(**tables):
    MODEL.write_text(json.dumps(json.loads(MODEL.read_bytes()) | tables, indent=0) + "\n")
