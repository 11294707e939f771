"""What happens as each of MMF's modules loads."""

import importlib
import pkgutil
import sys
from contextlib import AbstractContextManager, nullcontext

from mmf_hfn.host import aliases
from mmf_hfn.host.patching import apply_mends

_REGISTERING_PACKAGES = ("models", "losses", "metrics", "optimizers", "datasets")


def importing(name: str) -> AbstractContextManager[None]:
    if name == "mmf":
        aliases.for_mmf_import()
    return aliases.scikit_learn_deferred() if name == "mmf.modules.metrics" else nullcontext()


def after_import(name: str) -> None:
    if name == "mmf.utils.env":
        aliases.import_by_package_name(sys.modules[name])
    elif name == "mmf.utils.patch":
        aliases.leave_transformers_alone(sys.modules[name])
    elif name == "mmf":
        aliases.for_mmf_runs()
        for package in ("host.mends", *_REGISTERING_PACKAGES):
            _import_modules_of(f"mmf_hfn.{package}")
    apply_mends(after=name)


def _import_modules_of(package: str) -> None:
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{module.name}")
