"""Inputs from a Fandango grammar, which needs the optional extra `grammar`."""

import contextlib
import importlib.util
import sys
from pathlib import Path

from progfix.core import limits
from progfix.core.clock import Clock
from progfix.core.errors import InputError
from progfix.core.files import read_text
from progfix.core.options import Options
from progfix.suites.pool import Died, Pool, common_context
from progfix.worker.grammar.host import PRODUCE, Grammar

BUDGET_SHARE = 0.4  # the rest is for running the reference


def grammar_texts(path: Path, count: int, options: Options, clock: Clock) -> list[str]:
    if importlib.util.find_spec("fandango") is None:
        raise InputError("--grammar needs Fandango; install it with: pip install 'progfix[grammar]'")
    text = read_text(path, limits.PROGRAM_BYTES)
    context = common_context("grammar", options.folder, False, options, None)
    request = Grammar(text, str(path.resolve().parent), options.seed, BUDGET_SHARE * clock.left)
    with contextlib.closing(Pool(sys.executable, context, {"PYTHONHASHSEED": "0"}, 1, clock)) as pool:
        (reply,) = pool.run(PRODUCE, request, [[count]])
    if isinstance(reply, Died):
        raise InputError(
            f"{path}: Fandango {reply.cause}; loosen the constraints, or raise --budget or --memory"
        )
    if isinstance(reply, str) or not reply:
        cause = str(reply or "no text meets its constraints").strip().partition("\n")[0]
        raise InputError(f"{path}: Fandango cannot use the grammar: {cause}")
    return reply
