"""Produce texts from a Fandango grammar."""

from __future__ import annotations

import functools
import importlib
import itertools
import logging
import os
import random
import time
from typing import Any

from ..server import Server
from ..wire import Items, Results
from .messages import PRODUCE, Grammar, Produced

REPEATS_IN_A_ROW = 500  # then the grammar is taken to have no more texts
GENERATIONS_AT_LEAST = 200


def main(server: Server, _: None) -> None:
    library = importlib.import_module("fandango")
    server.serve(lambda: [PRODUCE.by(functools.partial(_produce, server, library))])


def _produce(server: Server, library: Any, request: Grammar, items: Items[int]) -> Results[Produced]:
    for item, count in items:
        texts: dict[str, None] = {}
        problem, seconds = "", request.seconds
        server.arm(item, 2 * seconds)
        deadline = time.monotonic() + seconds
        try:
            random.seed(request.seed)
            folder = os.path.dirname(request.path)
            grammar = library.Fandango(
                request.text, use_cache=False, logging_level=logging.CRITICAL, includes=[folder]
            )
            grammar.init_population(random_seed=request.seed)
            repeats = 0
            for tree in itertools.takewhile(
                lambda _: time.monotonic() < deadline,  # noqa: B023
                grammar.generate_solutions(GENERATIONS_AT_LEAST + count),
            ):
                repeats = repeats + 1 if str(tree) in texts else 0
                texts[str(tree)] = None
                if len(texts) >= count or repeats > REPEATS_IN_A_ROW:
                    break
        except Exception as error:
            problem = str(error) or type(error).__name__
        server.disarm()
        yield item, Produced(list(texts), problem)
