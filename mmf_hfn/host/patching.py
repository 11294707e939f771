"""Small means of changing what one of MMF's modules sees."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


def wrap(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Route calls of `owner.name` to the decorated function, which gets the original first."""

    def install(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original, updated=())
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, wrapped)

    return install


@contextmanager
def replaced(module: Any, **names: Any) -> Iterator[None]:
    """For the length of one call, where MMF names a class or a function that a subclass cannot override."""
    before = {name: getattr(module, name) for name in names}
    vars(module).update(names)
    try:
        yield
    finally:
        vars(module).update(before)


class Overlay:
    """A module with a few names changed, so that one of MMF's modules sees a change and no one else."""

    def __init__(self, module: Any, **changed: Any) -> None:
        self.__dict__.update(changed, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def do_nothing(*args: Any, **kwargs: Any) -> None:
    pass
