"""Turn a public bug set into a batch folder: ID/prog.py, cases.jsonl and fixed.py.

    python benchmarks/convert.py quixbugs CHECKOUT FOLDER
    python benchmarks/convert.py humanevalpack FILE.jsonl FOLDER [--even]

QuixBugs (Lin et al., MIT) gives the programs that have JSON cases. HumanEvalPack (Muennighoff et
al., MIT) gives its Python tasks; their cases are the calls that a task's test makes, with the
results of its canonical solution. Those tests run unconfined, so use a file that you trust.
A case is left out if the fixed program fails it or needs more than a second.
"""

import argparse
import ast
import contextlib
import copy
import io
import json
import multiprocessing
import random
import shutil
import sys
from pathlib import Path

from progfix.core.clock import Clock
from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.program.source import read_source
from progfix.suites.casefile.allowances import NO_STEP_LIMIT
from progfix.suites.opening import open_case_suite

CASE_SECONDS, TEST_SECONDS = 1, 20


def quixbugs(checkout):
    paths = sorted(checkout.glob("json_testcases/*.json"))
    if not paths:
        raise InputError(f"{checkout} has no json_testcases folder; name a checkout of QuixBugs")
    for path in paths:
        program, fixed = (
            (checkout / folder / f"{path.stem}.py").read_text(encoding="utf-8")
            for folder in ("python_programs", "correct_python_programs")
        )
        pairs = map(json.loads, filter(str.strip, path.read_text(encoding="utf-8").splitlines()))
        yield path.stem, program, fixed, [{"function": path.stem, "args": a, "output": b} for a, b in pairs]


def humanevalpack(path, even):
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            task = json.loads(line)
            index = int(task["task_id"].removeprefix("Python/"))
            if even and index % 2:
                continue
            program, fixed = (
                task["declaration"] + task[key] for key in ("buggy_solution", "canonical_solution")
            )
            arguments = (fixed, task["test"], task["entry_point"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}:{number} is not a Python task of HumanEvalPack ({error!r})") from None
        name = f"{index:03}_{task['entry_point']}"
        with multiprocessing.Pool(1) as pool:
            try:
                cases = pool.apply_async(recorded_calls, arguments).get(TEST_SECONDS)
            except Exception as error:
                print(f"{name}: skipped, because its test does not pass ({error!r})", file=sys.stderr)
                continue
        yield name, program, fixed, cases


def recorded_calls(fixed, test, entry):
    """Run the test on the fixed program. Each call that the test itself makes is a case."""
    namespace, cases = {"__name__": "task"}, {}
    exec(fixed, namespace)
    function = namespace[entry]

    def recording(*args, **kwargs):
        given = copy.deepcopy((list(args), kwargs))
        namespace[entry] = function
        try:
            result = function(*args, **kwargs)
        finally:
            namespace[entry] = recording
        cases.setdefault(repr(given), as_case(entry, *given, copy.deepcopy(result)))
        return result

    namespace[entry] = recording
    random.seed(0)
    with contextlib.redirect_stdout(io.StringIO()):
        exec(test, namespace)
        if not cases:  # the test only defined its check
            namespace["check"](recording)
    return list(filter(None, cases.values()))


def as_case(entry, args, kwargs, result):
    """JSON where it keeps the types, and else Python literals. None for values that have no literal."""
    try:
        ast.literal_eval(repr((args, kwargs, result)))
    except (ValueError, SyntaxError):
        return None
    if fits_json(args) and not kwargs:
        given = {"function": entry, "args": args}
    else:
        pieces = [*map(repr, args), *(f"{name}={value!r}" for name, value in kwargs.items())]
        given = {"call": f"{entry}({', '.join(pieces)})"}
    return given | ({"output": result} if fits_json(result) else {"output_py": repr(result)})


def fits_json(value):
    try:
        return repr(json.loads(json.dumps(value))) == repr(value)
    except TypeError:
        return False


def save(folder, program, fixed, cases):
    """Returns how many cases were kept."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "prog.py").write_text(program, encoding="utf-8")
    (folder / "fixed.py").write_text(fixed, encoding="utf-8")
    path = folder / "cases.jsonl"
    lines = [json.dumps(case) + "\n" for case in cases]
    path.write_text("".join(lines))
    options, clock = (
        Options(jobs=1, timeout=CASE_SECONDS),
        Clock(TEST_SECONDS + 3 * CASE_SECONDS * len(cases)),
    )
    with contextlib.closing(open_case_suite(read_source(folder / "fixed.py"), path, options, clock)) as suite:
        outcomes = suite.probe(fixed, suite.cases, NO_STEP_LIMIT)
        kept = [line for line, outcome in zip(lines, outcomes, strict=True) if outcome.passed]
    if not kept:
        raise InputError("the fixed program passes none of its cases")
    path.write_text("".join(kept))
    return len(kept)


def convert(bugs, out):
    count = 0
    for name, program, fixed, cases in bugs:
        try:
            kept = save(out / name, program, fixed, cases)
        except InputError as error:
            shutil.rmtree(out / name)
            print(f"{name}: skipped: {error}", file=sys.stderr)
            continue
        count += 1
        if kept < len(cases):
            print(f"{name}: left out {len(cases) - kept} of {len(cases)} cases", file=sys.stderr)
    print(f"Wrote {count} bugs to {out}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=["quixbugs", "humanevalpack"])
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--even", action="store_true", help="take HumanEvalPack's even-numbered tasks only")
    options = parser.parse_args()
    bugs = (
        quixbugs(options.source) if options.set == "quixbugs" else humanevalpack(options.source, options.even)
    )
    try:
        convert(bugs, options.folder)
    except (InputError, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
