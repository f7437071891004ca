"""A pytest plugin that spares collection the folders of data, in which pytest would weigh every file."""

from __future__ import annotations

import fnmatch
import os
from pathlib import Path
from typing import Any

from .. import survey

USUAL_DOCTESTS = ["test*.txt"]


def pytest_ignore_collect(collection_path: Path, config: Any) -> bool | None:
    """Only a linked folder that is sure to hold no test is passed over."""
    if not (collection_path.is_symlink() and collection_path.is_dir()) or survey.is_foreign(
        str(collection_path)
    ):
        return None
    collectors = config.hook.pytest_collect_file.get_hookimpls()
    if not all(each.function.__module__.startswith("_pytest.") for each in collectors):
        return None  # another plugin may take any file for a test
    patterns = ["*.py", *(config.getoption("doctestglob", None) or USUAL_DOCTESTS)]
    for folder, below, names in os.walk(os.path.realpath(collection_path)):
        if any(fnmatch.filter(names, os.path.basename(pattern)) for pattern in patterns):
            return None
        if any(os.path.islink(os.path.join(folder, name)) for name in below):
            return None
    return True
