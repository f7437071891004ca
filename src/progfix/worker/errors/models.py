"""What Django's live models say. A project that has not loaded Django is not made to."""

from __future__ import annotations

import contextlib
import importlib
import re
import sys
from typing import Any

from .records import Field


def fields() -> tuple[Field, ...]:
    found = []
    with contextlib.suppress(Exception):  # the outcome stands without this evidence
        for model in _apps().get_models():
            for each in model._meta.get_fields():
                related = getattr(each.related_model, "__name__", "")
                lookups = tuple(each.get_lookups()) if hasattr(each, "get_lookups") else ()
                found.append(Field(model.__name__, each.name, type(each).__name__, related, lookups))
    return tuple(found)


def unmigrated(error: BaseException | None) -> str:
    """If a database's error names a field or a model that no migration makes, what to do about it."""
    if not type(error).__module__.startswith("django.db"):
        return ""
    words = set(re.findall(r"\w+", str(error)))
    with contextlib.suppress(Exception):
        loader, detector, state = (
            importlib.import_module(f"django.db.migrations.{each}")
            for each in ("loader", "autodetector", "state")
        )
        written, live = loader.MigrationLoader(None), state.ProjectState.from_apps(_apps())
        changes = detector.MigrationAutodetector(written.project_state(), live)
        for app, migrations in changes.changes(written.graph, trim_to_apps=written.migrated_apps).items():
            for step in (step for each in migrations for step in each.operations):
                name = getattr(step, "name", "").lower()
                if words & {name, f"{name}_id", f"{app}_{name}"} and type(step).__name__ != "AlterField":
                    command = f"python manage.py makemigrations {app}"
                    return f'no migration makes the change "{step.describe()}"; run `{command}`'
    return ""


def _apps() -> Any:
    return sys.modules["django.apps"].apps
