"""Programs that use much of the syntax, for property tests."""

VARIED = '''\
"""A module."""
from __future__ import annotations
import re, math as m
from dataclasses import dataclass

TABLE = {"a": (1, 2), 'b': [0x1F, -2.5e3],
         **{}}
WORD = re.compile(r"^\\w+$")
total: int = 0; count = 10_000


@dataclass(frozen=True)
class Box:
    size: int = 1

    @property
    def double(self):
        return(self.size+self.size)*2

    async def fetch(self, *rest, key=None, **more):
        async with more["lock"] as held:
            return await held.get(*rest, key=key) or (yield_ := 3) > 2


def walk(items, limit=3):
    global total
    first, *others = items
    for i, (a, b) in enumerate(zip(items, others)):  # a comment
        if not a and b or i % 2 == 0: continue
        elif (a < b <= limit):
            total += -a ** 2
            del items[i], others[0:1]
        else:
            print(f"{a!r:>{limit}} and {b + 1} é", 'x' "y", end="")
            break
    else:
        return
    while (n := len(items)) > limit:
        items = items[1:] if n else \\
            sorted(items, key=lambda v: (-v, v))[::2]
    try:
        yield sum(v * 2 for v in items if v is not None)
    except (ValueError, KeyError) as error:
        raise RuntimeError("no") from error
    finally:
        assert items, b"empty"
    match first:
        case -2 | [1, _] if limit > 0:
            return {k: [v for v in k] for k in {first, 2}}
        case _:
            pass


def counter():
    seen = 0
    def bump(step):
        nonlocal seen
        seen = seen + step
        return seen, 1if step else~seen
    return bump
'''

SCRIPT = """\
n, k = map(int, input().split())
values = [int(word) for word in input().split()]
best = 0
for i in range(n - 1):
    for j in range(i + 1, n):
        if values[i] + values[j] <= k and values[i] != 0:
            best = max(best, values[i] + values[j])
    if best == k:
        break
print("none" if best == 0 else best)
"""
