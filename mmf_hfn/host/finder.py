"""Makes `import mmf` find a usable MMF, and prepares it as it loads.

A `.pth` file imports this at every start of Python, so that an `mmf_run` script which MMF's own
installer wrote works too. It therefore imports nothing slow until MMF is asked for.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import CodeType, ModuleType

BUNDLED = os.path.join(os.path.dirname(__file__), "_bundled")
_SIGNS = {"mmf": os.path.join("common", "registry.py"), "mmf_cli": "hm_convert.py"}
_WATCHED = (
    "mmf",
    "mmf.utils.env",
    "mmf.utils.patch",
    "mmf.modules.metrics",
    "mmf_cli",
    "mmf_cli.run",
    "mmf_cli.predict",
)


def install() -> None:
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Finder())
    for name in _WATCHED:  # where MMF was imported first
        if name in sys.modules and "mmf.common.registry" in sys.modules:
            from mmf_hfn.host.loading import after_import

            after_import(name)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _WATCHED:
            return None
        top = name.partition(".")[0]
        own = _usual_spec(top)
        if own and own.origin and not os.path.isfile(os.path.join(os.path.dirname(own.origin), _SIGNS[top])):
            return None  # the user's own module of that name
        spec = PathFinder.find_spec(name, path or [_home()])
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _Loader(name, spec.origin)
        return spec


def _usual_spec(name: str) -> ModuleSpec | None:
    """What `import` would find without us, unless that is a bare folder."""
    specs = [
        spec for finder in sys.meta_path if not isinstance(finder, _Finder) and (spec := finder.find_spec(name, None))
    ]
    return next((spec for spec in specs if spec.origin), None)


def _home() -> str:
    """The folder that holds `mmf` and `mmf_cli`. The user's own wins, unless it lacks its YAML."""
    spec = _usual_spec("mmf")
    for package in (spec and spec.submodule_search_locations) or ():
        if os.path.isfile(os.path.join(package, "configs", "defaults.yaml")):
            return os.path.dirname(package)
    if not os.path.isdir(BUNDLED):
        raise ModuleNotFoundError("This copy of mmf-hfn has no MMF yet. Install it with `pip install -e .`", name="mmf")
    return BUNDLED


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        from mmf_hfn.host.loading import after_import, importing

        with importing(self.name):
            exec(super().get_code(self.name) or "", module.__dict__)
        after_import(self.name)

    def get_code(self, fullname: str) -> CodeType:
        """What `python -m mmf_cli.run` executes: the imported command, which knows our parts."""
        command = fullname.rpartition(".")[2]
        return compile(f"from {fullname} import {command}\n{command}()", "<mmf_hfn>", "exec")
