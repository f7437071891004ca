"""A small shop in a git repository."""

import subprocess

from projects import lay_out

SHOP = """
    LIMIT = 50


    def subtotal(prices):
        total = 0
        for price in prices:
            total += price
        return total


    def postage(amount):
        return 0 if amount >= LIMIT else 5


    def due(prices, rebate):
        amount = subtotal(prices)
        net = amount - rebate
        return net + postage(net)
"""
TESTS = """
    from shop import due, postage

    def test_due():
        assert due([10, 20], 4) == 31

    def test_postage():
        assert [postage(49), postage(50)] == [5, 0]
"""
SLIP = "amount - rebate", "amount + rebate"
MEND = ["net = amount - rebate"]


def git(folder, *args, **settings):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *args]
    return subprocess.check_output(command, cwd=folder, **settings).decode().strip()


def commit_all(folder):
    """Start a repository with what the folder holds."""
    for command in ("init -q", "add -A", "commit -qm start"):
        git(folder, *command.split())


class Repository:
    def __init__(self, folder, files=None):
        self.folder = folder
        lay_out(folder, files or {"shop.py": SHOP, "test_shop.py": TESTS})
        self.git("init", "-qb", "main")
        self.commit("Open the shop")

    def git(self, *args, **settings):
        return git(self.folder, *args, **settings)

    def edit(self, old, new, name="shop.py"):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def commit(self, title, *edits):
        for edit in edits:
            self.edit(*edit)
        self.git("add", "-A")
        self.git("commit", "-qm", title)
        return self.git("rev-parse", "HEAD")

    def note(self, count):
        """Commits that change nothing that runs."""
        for number in range(count):
            self.commit(f"Note {number}", ("def postage", f"# note {number}\ndef postage"))

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
