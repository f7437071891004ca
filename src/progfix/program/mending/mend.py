"""A small edit to a text that does not compile, and the prices of such edits."""

from dataclasses import dataclass

# A cost is roughly minus the log of the chance that an edit is the mend, given that the line then parses.
SURE = 0.3  # the text can mean nothing else, as with `&&`
LIKELY = 1.0
PLAUSIBLE = 2.0
POSSIBLE = 3.0
GUESS = 4.5  # it supplies something of which the text gives no sign


@dataclass(frozen=True, slots=True)
class Mend:
    """Put `text` in place of the characters start..end."""

    start: int
    end: int
    text: str
    cost: float
    why: str

    def apply(self, text: str) -> str:
        return text[: self.start] + self.text + text[self.end :]


def joined(text: str, splices: list[tuple[int, int, str]], cost: float, why: str) -> Mend:
    """One mend that makes several changes, which are in order and apart."""
    start = end = splices[0][0] if splices else 0
    pieces = []
    for first, last, new in splices:
        pieces += [text[end:first], new]
        end = last
    return Mend(start, end, "".join(pieces), cost, why)


@dataclass(frozen=True)
class Reading:
    """A text after some mends. Each is made to the text that the one before it left."""

    text: str
    mends: tuple[Mend, ...] = ()
    cost: float = 0.0  # of the mends, and of what is odd in the result

    def after(self, mend: Mend) -> "Reading":
        return Reading(mend.apply(self.text), (*self.mends, mend), self.cost + mend.cost)

    @property
    def guessed(self) -> bool:
        return any(mend.cost >= POSSIBLE for mend in self.mends)
