"""Produce texts from a Fandango grammar."""

import importlib
import logging
import random
import time
from typing import Any, NamedTuple

from ..server import Server
from ..wire import Task

REPEATS_IN_A_ROW = 500  # then the grammar is taken to have no more texts
GENERATIONS_AT_LEAST = 200


class Grammar(NamedTuple):
    text: str
    folder: str  # in which to look for what it includes
    seed: int
    seconds: float


PRODUCE: Task[Grammar, int, list[str] | str] = Task("produce")  # for a count, texts or a problem


def main(server: Server, _: None) -> None:
    library = importlib.import_module("fandango")

    def produce(request: Grammar, count: int) -> list[str] | str:
        server.arm(2 * request.seconds)
        try:
            return _texts(library, request, count)
        except Exception as error:
            return str(error) or type(error).__name__

    server.serve(lambda: [server.each(PRODUCE, produce)])


def _texts(library: Any, request: Grammar, count: int) -> list[str]:
    deadline = time.monotonic() + request.seconds
    random.seed(request.seed)
    grammar = library.Fandango(
        request.text, use_cache=False, logging_level=logging.CRITICAL, includes=[request.folder]
    )
    grammar.init_population(random_seed=request.seed)
    texts: dict[str, None] = {}
    repeats = 0
    for text in map(str, grammar.generate_solutions(GENERATIONS_AT_LEAST + count)):
        repeats = repeats + 1 if text in texts else 0
        texts[text] = None
        if len(texts) >= count or repeats > REPEATS_IN_A_ROW or time.monotonic() > deadline:
            break
    return list(texts)
