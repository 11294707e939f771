"""The error that users can act on, and help in wording it."""

import difflib
import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class UserError(Exception):
    """A fault in the data, the settings or the machine. Commands print it without a traceback."""


@contextmanager
def plain_errors(interrupted: str, *also: type[Exception]) -> Iterator[None]:
    """End the process with one message, for a fault that its user can put right."""
    expected: tuple[type[Exception], ...] = (UserError, *also)
    try:
        yield
    except expected as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print(f"\n{interrupted}", file=sys.stderr)
        sys.exit(130)


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(f"This needs {error.name}. Install it with the extra: pip install 'mmf-hfn[{extra}]'") from None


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
