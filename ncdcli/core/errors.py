"""What the library raises and warns. Each message is one line: where, why, and what to try."""

import warnings


class NcdError(Exception):
    """A job could not be done."""


class DataError(NcdError):
    """An input is damaged, ambiguous or past a limit."""


class UnreadableDocument(DataError, OSError):
    """A document is damaged, encrypted or too large. It is skipped like an unreadable file."""


class UsageError(NcdError):
    """The options are wrong, whatever the input."""


class MissingLibrary(NcdError):
    """A job needs an optional library that is not installed."""

    def __init__(self, what: str, library: str, extra: str) -> None:
        super().__init__(f'{what} needs {library}; install it with: pip install ".[{extra}]"')


class NcdWarning(UserWarning):
    """The job continues, but its result may be misleading."""


def warn(message: str) -> None:
    warnings.warn(message, NcdWarning, stacklevel=2)
