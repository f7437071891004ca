"""Write a batch folder of straight-line programs that each hold several slips.

    python benchmarks/tangles.py FOLDER [--slips 4 5] [--each 1]

The programs are model-written. A slip changes one operator, variable or number, on a line of its own.
"""

import argparse
import ast
import json
import random
from pathlib import Path

PROGRAMS = {
    "loan": "amount, rate, years, fee: grown = amount * rate; interest = grown * years;"
    "owed = amount + interest; whole = owed + fee; months = years * 12; monthly = whole / months",
    "box": "a, b, c, lid: front = a * b; side = b * c; top = a * c; half = front + side + top;"
    "area = half * 2; open_area = area - lid",
    "lerp": "x0, x1, y0, y1, x: rise = y1 - y0; run = x1 + x0; along = x - x0; part = along / run;"
    "lift = rise * part; y = y0 + lift",
    "wage": "hours, extra, pay, tips, dues: base = hours * pay; rate = pay * 1.5; over = extra * rate;"
    "gross = base + over + tips; tax = gross * 0.25; net = gross - tax; kept = net - dues",
    "throw": "height, speed, t, mass: fall = t * t; drop = fall * 4.9; climb = speed * t;"
    "up = height + climb; level = up - drop; weight = mass * 9.8; energy = weight * level",
    "cubic": "a, b, c, d, x: first = a * x; second = first + b; third = second * x;"
    "fourth = third + c; fifth = fourth * x; value = fifth + d",
    "grade": "quiz, lab, exam, late, bonus: q = quiz * 2; w = lab * 3; e = exam * 5; total = q + w + e;"
    "mean = total / 10; lost = late * 4; mark = mean - lost + bonus",
    "cross": "ax, ay, bx, by, cx, cy: ux = bx - ax; uy = by - ay; vx = cx - ax; vy = cy - ay;"
    "p = ux * vy; q = uy * vx; twice = p - q; area = twice / 2",
}
OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div)
GIVEN, HIDDEN = 30, 100


def source(recipe):
    parameters, _, body = recipe.partition(":")
    lines = [line.strip() for line in body.split(";")]
    return "\n    ".join([f"def compute({parameters}):", *lines, f"return {lines[-1].split()[0]}\n"])


def slipped(text, count, draw):
    function = ast.parse(text).body[0]
    for index in draw.sample(range(len(function.body) - 1), count):
        known = [each.arg for each in function.args.args] + [
            each.targets[0].id for each in function.body[:index]
        ]
        nodes = ast.walk(function.body[index].value)
        match draw.choice([each for each in nodes if isinstance(each, ast.expr)]):
            case ast.BinOp() as node:
                node.op = draw.choice([each for each in OPERATORS if not isinstance(node.op, each)])()
            case ast.Name() as node:
                node.id = draw.choice([each for each in known if each != node.id])
            case ast.Constant() as node:
                node.value = round(draw.choice([node.value + 1, node.value - 1, node.value * 10]), 6)
    return ast.unparse(function) + "\n"


def results(text, inputs):
    names = {}
    exec(text, names)
    return [names["compute"](*each) for each in inputs]


def write(folder, right, count, draw):
    width = right.partition(":")[0].count(",") + 1
    inputs = [[round(draw.uniform(1, 30), 2) for _ in range(width)] for _ in range(GIVEN + HIDDEN)]
    lines = [json.dumps(case) + "\n" for case in zip(inputs, results(right, inputs), strict=True)]
    folder.mkdir(parents=True)
    (folder / "prog.py").write_text(slipped(right, count, draw))
    (folder / "fixed.py").write_text(right)
    (folder / "cases.jsonl").write_text("".join(lines[:GIVEN]))
    (folder / "hidden.jsonl").write_text("".join(lines[GIVEN:]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--slips", type=int, nargs="+", default=[4, 5])
    parser.add_argument("--each", type=int, default=1, help="bugs for each program and number of slips")
    options = parser.parse_args()
    for name, recipe in PROGRAMS.items():
        for count in options.slips:
            for number in range(options.each):
                bug = f"{name}-{count}-{number}"
                write(options.folder / bug, source(recipe), count, random.Random(bug))


if __name__ == "__main__":
    main()
