"""A pytest plugin that keeps the files which pytest and its plugins write in the scratch area.

The user's own reports are of their own run, and writing over them would be denied besides.
"""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Generator
from typing import Any

import pytest

# By the name of an option or a setting, since any plugin may add one.
WRITTEN = re.compile(r"report|output|result|junit|xml_?path|html|log_?(file|path|dir)|cache_dir|^debug$")
READ = re.compile(r"input|expect|baseline|golden|template|config|css")


@pytest.hookimpl(hookwrapper=True, trylast=True)  # innermost, since pytest opens --debug's file here too
def pytest_cmdline_parse() -> Generator[None, Any, None]:
    outcome = yield
    if outcome.excinfo:
        return
    config = outcome.get_result()
    config.option.basetemp = config.option.pastebin = None
    for name, value in list(vars(config.option).items()):
        if _is_output(name):
            setattr(config.option, name, _moved(name, value))
    for name in filter(_is_output, config._parser._inidict):
        with contextlib.suppress(TypeError, ValueError):  # whoever reads a faulty setting reports it
            config._inicache[name] = _moved(name, config.getini(name))


def _is_output(name: str) -> bool:
    return bool(WRITTEN.search(name)) and not READ.search(name)


def _moved(name: str, value: Any) -> Any:
    """A relative path leads into the copy of the project, and stays."""
    if not isinstance(value, str | os.PathLike):
        return value
    path = os.path.expanduser(os.path.expandvars(value))
    if not os.path.isabs(path) or path == os.devnull:
        return value
    moved = os.path.join(tempfile.gettempdir(), f"{name}-{os.path.basename(path)}")
    return moved if isinstance(value, str) else type(value)(moved)  # type: ignore[call-arg]
