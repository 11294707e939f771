"""What happens as each of MMF's modules loads."""

import importlib
import pkgutil
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from mmf_hfn.host import aliases
from mmf_hfn.host.patching import wrap

_REGISTERING_PACKAGES = ("models", "losses", "metrics", "optimizers", "datasets")


def importing(name: str) -> AbstractContextManager[None]:
    if name == "mmf":
        aliases.for_mmf_import()
    return aliases.scikit_learn_deferred() if name == "mmf.modules.metrics" else nullcontext()


def after_import(name: str) -> None:
    module: Any = sys.modules[name]
    if name == "mmf.utils.env":
        aliases.import_by_package_name(module)
    elif name == "mmf.utils.patch":
        aliases.leave_transformers_alone(module)
    elif name == "mmf":
        aliases.for_mmf_runs()
        importlib.import_module("mmf_hfn.host.fixes").apply()
        _register_parts()
    elif name == "mmf_cli.run":
        wrap(module, "run")(importlib.import_module("mmf_hfn.launch.command").run)
    elif name == "mmf_cli.predict":

        @wrap(module, "predict")  # given options, MMF's drops them and reads `sys.argv`
        def _(original: Any, opts: list[str] | None = None) -> None:
            return original() if opts is None else module.run([*opts, "evaluation.predict=true"], predict=True)


def _register_parts() -> None:
    for package in _REGISTERING_PACKAGES:
        for module in pkgutil.iter_modules(importlib.import_module(f"mmf_hfn.{package}").__path__):
            importlib.import_module(f"mmf_hfn.{package}.{module.name}")
    from mmf_hfn.host.version import IS_MAIN

    importlib.import_module(f"mmf_hfn.trainer.{'rc12' if IS_MAIN else 'rc10'}")
