"""What a batch is asked to do."""

from dataclasses import dataclass
from pathlib import Path

from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.localise import methods

FEEDBACK_LEVELS = ("where", "why", "fix")


@dataclass(frozen=True)
class Plan:
    """Each is a flag of `progfix batch`."""

    folder: Path
    out: Path
    options: Options
    cases: Path | None = None
    tests: Path | None = None
    module: str | None = None
    feedback: str | None = None
    method: str | None = None  # of localisation, if lines are to be ranked and not repaired
    scheduler: str | None = None

    def __post_init__(self) -> None:
        methods.check(self.method or "fused", None)
        if self.cases and self.tests:
            raise InputError("give --cases or --tests, but not both")
        if self.module and not (self.tests and all(map(str.isidentifier, self.module.split(".")))):
            raise InputError("--module takes the name by which the file of --tests imports a submission")
        for path in self.options.allow_read:
            if not Path(path).exists():
                raise InputError(f"--allow-read: {path} does not exist")
        if self.feedback not in (None, *FEEDBACK_LEVELS):
            raise InputError(f"--feedback must be where, why or fix, not {self.feedback}")
        if self.method and self.feedback in FEEDBACK_LEVELS[1:]:
            raise InputError(f"--feedback {self.feedback} needs a repair, so it does not go with --locate")

    @property
    def is_class(self) -> bool:
        """Whether every program answers one exercise."""
        return bool(self.cases or self.tests)

    @property
    def given(self) -> list[Path]:
        """The inputs that are no bug's own."""
        return [Path(path) for path in (self.cases, self.tests, self.options.reference) if path]
