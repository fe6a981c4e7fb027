"""The failures that users see as one message instead of a traceback."""


class CsrdError(Exception):
    """A failure whose message says all that the user needs."""

    exit_status = 1


class InputError(CsrdError, ValueError):
    """A config, file or argument cannot be used."""

    exit_status = 2


class RunError(CsrdError, RuntimeError):
    """The input was accepted, but the work could not be finished."""
