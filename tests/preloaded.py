"""What the server of `commands` loads once, for all its forks."""

import gc
import importlib

import workers
from progfix.tuning import tune
from progfix_mutators import costs, registry
from progfix_mutators.templates import library

PARTS = """
    assess.reference batch.running cli.app cli.locate cli.repair locating propose.sources repairing
    report.listing suites.project.replays suites.project.suite updating
"""

tune()
workers.install()
for part in PARTS.split():
    importlib.import_module(f"progfix.{part}")
for table in (registry.mutators, costs.weights, library.general, library.traps):
    table()
gc.freeze()
