"""The means by which MMF is mended."""

import functools
import os
from collections.abc import Callable
from typing import Any

Mend = Callable[[], None]
MENDS: dict[str, tuple[str, Mend]] = {}
_applied: set[str] = set()


def mend(after: str = "mmf") -> Callable[[Mend], Mend]:
    """Declare a fix for one fault of MMF, to apply once the module `after` has loaded."""

    def declare(function: Mend) -> Mend:
        MENDS[function.__name__] = (after, function)
        return function

    return declare


def apply_mends(after: str) -> None:
    skipped = os.environ.get("MMF_HFN_SKIP_MENDS", "").split(",")
    for name, (module, function) in MENDS.items():
        if module == after and name not in _applied and name not in skipped and "all" not in skipped:
            _applied.add(name)
            function()


def wrap(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Route calls of `owner.name` to the decorated function, which gets the original first."""

    def install(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original, updated=())
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, wrapped)

    return install


class Overlay:
    """A module with a few names changed, so that one of MMF's modules sees a change and no one else."""

    def __init__(self, module: Any, **changed: Any) -> None:
        self.__dict__.update(changed, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def do_nothing(*args: Any, **kwargs: Any) -> None:
    pass
