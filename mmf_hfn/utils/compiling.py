"""Numba's compiler, with its cache in the user's own folder."""

from collections.abc import Callable
from typing import Any

import numba
from numba.misc.appdirs import AppDirs


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Left alone, Numba caches beside the source. An uninstall leaves that folder, which then hides a checkout."""

    def compile_(function: Callable[..., Any]) -> Any:
        chosen = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = chosen or AppDirs("numba", appauthor=False).user_cache_dir
        try:
            return numba.njit(function, cache=True, **options)
        finally:
            numba.config.CACHE_DIR = chosen

    return compile_
