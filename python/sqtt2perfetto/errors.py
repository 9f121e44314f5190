"""The exceptions and warnings. Their messages are the command's, so they name a keyword as its flag."""

import inspect
import warnings


class Error(Exception):
    """The base of all our exceptions. By itself it is a fault of this machine, such as a full temporary folder."""


class UsageError(Error, ValueError):
    """An argument is wrong."""


class InputError(Error):
    """An input is missing, cannot be read as a capture or a saved report, or lacks what a condition needs."""


class OutputError(Error):
    """An output cannot be written. An earlier file at its place is still whole."""


class NothingSelected(Error):
    """The filters keep nothing."""


class CaptureWarning(UserWarning):
    """Something was guessed or left out."""


class DamageWarning(CaptureWarning):
    """A capture is damaged, and the results hold what could be read."""


def _warn(text: str, is_damage: bool) -> None:
    """Warns in the name of the line that called into this package. The native part calls this."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(text, DamageWarning if is_damage else CaptureWarning, stacklevel=level)
