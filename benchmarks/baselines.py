"""The two ways of trying candidates that benchmarks/speed.py compares progfix with.

Each runs in a process of its own, with memory capped but without confinement, and prints how
many candidates it decided and the CPU seconds that took.
"""

import contextlib
import copy
import importlib
import io
import json
import random
import resource
import signal
import sys
import time
from pathlib import Path

CASE_SECONDS = 0.005  # what stops an endless candidate
MEMORY_BYTES = 2 << 30


class Stopped(BaseException):
    pass


def passes(function, case):
    signal.setitimer(signal.ITIMER_REAL, CASE_SECONDS)
    try:
        return function(*copy.deepcopy(case["args"])) == case["want"]
    except (Exception, Stopped):
        return False
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def rebuild(job):
    """Replace the node with libcst, print the module, execute it, and stop at the first failing case."""
    import libcst as cst

    from progfix_mutators.source import Source

    source = Source(job["text"])
    nodes = {site.outer: site.node for site in source.root.find(cst.BaseExpression)}
    edits = [
        (nodes[start, end], cst.parse_expression(f"({new})"))
        for start, end, new in job["edits"]
        if (start, end) in nodes
    ]
    started = time.process_time()
    for old, new in edits:
        names = {}
        with contextlib.suppress(Exception, Stopped):
            exec(source.root.node.deep_replace(old, new).code, names)
            all(passes(eval(case["function"], names), case) for case in job["cases"])
    return len(edits), time.process_time() - started


def repairer(job):
    """The Debugging Book's genetic Repairer (Zeller et al.), counting the candidates that it tests."""
    from debuggingbook.Repairer import Repairer
    from debuggingbook.StatisticalDebugger import OchiaiDebugger

    name = job["cases"][0]["function"]
    test = f"\n\ndef check(index):\n    assert passes({name}, CASES[index])\n"
    Path("subject.py").write_text(job["text"] + test)
    sys.path.insert(0, "")
    subject = importlib.import_module("subject")
    subject.CASES, subject.passes = (
        job["cases"],
        lambda function, case: function(*copy.deepcopy(case["args"])) == case["want"],
    )
    debugger = OchiaiDebugger()
    signal.alarm(job["seconds"] * 3)
    for index in range(len(job["cases"])):
        with debugger:
            subject.check(index)
    subject.passes = passes
    count, started = 0, time.process_time()

    class Counting(Repairer):
        def run_tests(self, validate=False):
            nonlocal count
            count += 1
            if time.process_time() - started > job["seconds"]:
                raise Stopped
            return min(super().run_tests(), 0.999)  # never done, so that it keeps up its pace

    random.seed(0)
    with contextlib.suppress(Stopped):
        Counting(debugger, targets=[getattr(subject, name)], globals=vars(subject)).repair(iterations=10**6)
    return count, time.process_time() - started


def stop(*_):
    raise Stopped


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, stop)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    with contextlib.redirect_stdout(io.StringIO()):
        result = {"rebuild": rebuild, "repairer": repairer}[sys.argv[1]](json.load(sys.stdin))
    print(json.dumps(result))
