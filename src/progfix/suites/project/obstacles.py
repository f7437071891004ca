"""Recognise the failures that no edit can mend, and say what would."""

from __future__ import annotations

import re

from progfix.core.errors import InputError
from progfix.program.source import parse
from progfix.suites.pool import Died
from progfix.suites.project import django
from progfix.suites.project.discovery import Project
from progfix.worker.project.messages import SKIPPED, Inventory, Report

DECLARATIONS = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "*requirements*.txt")  # of libraries
NO_LOCALE = "Error: unsupported locale setting"
ANOTHER_PYTHON = "or name the project's interpreter with --python"


def checked(project: Project, inventory: Inventory | Died) -> Inventory:
    """Raises InputError if it is the set-up that keeps the tests from being collected."""
    python = project.python
    if isinstance(inventory, Died):
        raise InputError(f"importing the tests {inventory.cause}; see why with `{python} -m pytest`")
    is_django = any(each.startswith(f"{django.FLAG}=") for each in project.args)
    if is_django and (inventory.lack or f"arguments: {django.FLAG}" in inventory.complaint):
        raise InputError(
            f"this Django project's tests need pytest-django; run `{python} -m pip install pytest-django`, "
            f"{ANOTHER_PYTHON}"
        )
    if inventory.lack:
        raise InputError(f"{python} {inventory.lack}; install pytest there, {ANOTHER_PYTHON}")
    if inventory.complaint:
        said = [line.strip() for line in inventory.complaint.splitlines() if line.strip()]
        gist = next((line for line in said if "error:" in line), said[0]).removeprefix("ERROR: ")
        raise InputError(
            f"pytest under {python} refused to start: {gist}; mend its arguments or settings, "
            "or name an interpreter that has the project's plugins with --python"
        )
    for case, each in inventory.errors.items():
        place = case or "conftest.py"
        if case and inventory.tests and obstacle(project, case, each):
            continue  # it is set aside, and the other files' tests can be mended
        if each.denial:
            raise InputError(f"{place} cannot be imported: {each.denial}")
        if found := obstacle(project, place, each):
            raise InputError(found)
        if each.shown.startswith(("SyntaxError", "IndentationError", "TabError")):
            raise InputError(f"{place} cannot be imported: {each.shown}; mend the syntax first")
        if not (inventory.imported or project.edits_tests):
            raise InputError(f"{place} fails before it imports any source: {each.shown}; mend that first")
    if not (inventory.tests or inventory.errors or inventory.denied):
        raise InputError(
            f"pytest found no tests in {project.folder}; name the test files, or a case file, "
            "after the program"
        )
    return inventory


def obstacle(project: Project, case: str, failure: Report) -> str:
    """The permission or library that a test needs, if any. Raises if it met source that does not parse."""
    if failure.unparsed:
        parse(project.files[failure.unparsed])
    if failure.denial:
        return f"{case} {'is skipped' if failure.shown == SKIPPED else 'fails'} because {failure.denial}"
    if failure.shown.startswith(NO_LOCALE):
        return f"{case} fails because it asks for a locale that this machine lacks; install that locale"
    if failure.unmigrated:
        return f"{case} fails because {failure.unmigrated}"
    if project.edits_tests and "." in (failure.missing or ""):  # the package is there, so a module has moved
        return ""
    if failure.fixture:
        what = f"the fixture {failure.fixture}"
    elif failure.missing and (not failure.similar or _is_declared(project, failure.missing)):
        what = f"the module {failure.missing}"
        what += ", imported at {}:{}".format(*failure.stack[-1]) if failure.stack else ""
    else:
        return ""
    return f"{case} needs {what}, which {project.python} lacks; install it there, {ANOTHER_PYTHON}"


def _is_declared(project: Project, module: str) -> bool:
    paths = [path for pattern in DECLARATIONS for path in project.root.glob(pattern) if path.is_file()]
    return any(module.lower().encode() in re.findall(rb"\w+", path.read_bytes().lower()) for path in paths)
