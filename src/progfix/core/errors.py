"""The ways in which a run ends early."""


class InputError(Exception):
    """The program, the cases or an option cannot be used. The message says where, why and what to do."""


class MissingModule(InputError):
    """A test imports a module that is not there. It may be one that the user has renamed."""


class OutOfTime(Exception):
    """The budget ran out while workers were busy. It never leaves progfix."""


class Cancelled(KeyboardInterrupt):
    """The caller cancelled the run, which then ends as it does on Ctrl-C. It never leaves progfix."""
