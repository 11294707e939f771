"""The configs and sweeps under `projects/hfn`, which an installed wheel also holds."""

from pathlib import Path

import mmf_hfn

_PROJECT = "projects/hfn/"
PREFIX = _PROJECT + "configs/"
_PACKAGE = Path(mmf_hfn.__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / PREFIX).is_dir() else _PACKAGE.parent


def shipped_name(path: str) -> str | None:
    """What follows the prefix in `path`, such as `text_classifier/yelp.yaml`."""
    _, prefix, name = Path(path).as_posix().rpartition(PREFIX)
    return name if prefix else None


def shipped_configs() -> list[str]:
    """Those that run. The ones in `shared/` are only included."""
    files = sorted((_ROOT / PREFIX).rglob("*.yaml"))
    return [file.relative_to(_ROOT).as_posix() for file in files if file.parent.name != "shared"]


def find_config(path: str) -> str:
    """`path` if it exists, else the shipped file of that name if there is one."""
    _, project, name = Path(path).as_posix().rpartition(_PROJECT)
    if project and not Path(path).exists() and (_ROOT / project / name).is_file():
        return str(_ROOT / project / name)
    return path
