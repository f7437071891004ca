"""Child processes may change the modes, owners, times and attributes only of their own files."""

import os

import pytest

from progfix.worker.system import kernel
from support import write
from trials import outcomes

pytestmark = [
    pytest.mark.skipif(not kernel.landlock_abi(), reason="needs Landlock"),
    pytest.mark.usefixtures("booted"),
]
PROGRAM = """
import subprocess, sys

def attempt(folder, command):
    script = f'PYTHON={sys.executable}; mkdir -p {folder}; cd {folder}; [ -e f ] || : > f; {command}'
    return subprocess.run(script, shell=True).returncode == 0
"""
CHANGES = [
    "chmod 600 f",
    "chmod -R 700 .",
    "chmod 600 $PWD/f",
    "chmod 600 /dev/fd/5 5< f",
    "F=$PWD/f; cd $TMPDIR; ln -s $F link; chmod 600 link",
    "touch -c -d 2001-01-01 f",
    "touch -c -h -d 2001-01-01 f",
    "chown $(id -u):$(id -g) f",
    "chown -h $(id -u) f",
    *(
        f"$PYTHON -ISc 'import os; {code}'"
        for code in (
            'os.chmod(os.open("f", 0), 0o600)',
            'os.utime(os.open("f", 0), (0, 0))',
            'os.chown("f", os.getuid(), -1, dir_fd=os.open(".", 0))',
            'os.setxattr("f", "system.posix_acl_access", bytes([2, 0, 0, 0]))',
        )
    ),
]


@pytest.mark.parametrize(("namespaces", "network"), [("1", False), ("0", False), ("1", True)])
def test_they_change_only_in_the_scratch_area_and_where_writing_is_allowed(
    home, monkeypatch, namespaces, network
):
    monkeypatch.setenv("PROGFIX_NAMESPACES", namespaces)
    precious, allowed = home.with_name("precious"), home.with_name("allowed")
    write(home, {"../precious/f": "", "../allowed/f": "", "linked/f": ""})
    watched = [precious, precious / "f", home / "linked", home / "linked/f"]
    before = [os.stat(each).st_ctime_ns for each in watched]
    places = {str(precious): False, "linked": False, "new": True, "$TMPDIR/new": True, str(allowed): True}
    cases = [[[place, change], works] for place, works in places.items() for change in CHANGES]
    found = outcomes(PROGRAM, cases, allow_write=(allowed,), allow_network=network)
    assert [case for case, each in zip(cases, found, strict=True) if not each.passed] == []
    assert [os.stat(each).st_ctime_ns for each in watched] == before
