"""The error that users can act on, and help in wording it."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """A fault in the data, the settings or the machine. Commands print it without a traceback."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> UserError:
    """Name a value that is not among `valid`, with the nearest one that is."""
    choices = sorted(valid)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0)
    message = f"Unknown {kind} '{name}'."
    if nearest:
        message += f" Did you mean '{nearest[0]}'?"
    if 1 < len(choices) <= 8:
        message += f" The choices are: {', '.join(choices)}."
    return UserError(message)


def one_of(kind: str, name: str, valid: Iterable[str]) -> str:
    """Return `name` if it is valid."""
    choices = list(valid)
    if name not in choices:
        raise unknown(kind, name, choices)
    return name
