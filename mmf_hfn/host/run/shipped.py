"""The configs under `projects/hfn/configs`, which an installed wheel also holds."""

from pathlib import Path

import mmf_hfn

PREFIX = "projects/hfn/configs/"
_PACKAGE = Path(mmf_hfn.__file__).parent
FOLDER = _PACKAGE / PREFIX if (_PACKAGE / PREFIX).is_dir() else _PACKAGE.parent / PREFIX


def shipped_name(path: str) -> str | None:
    """What follows the prefix in `path`, such as `text_classifier/yelp.yaml`."""
    _, prefix, name = Path(path).as_posix().rpartition(PREFIX)
    return name if prefix else None


def shipped_configs() -> list[str]:
    return [PREFIX + file.relative_to(FOLDER).as_posix() for file in FOLDER.rglob("*.yaml")]


def find_config(path: str) -> str:
    """`path` if it exists, else the shipped config of that name if there is one."""
    name = shipped_name(path)
    if name and not Path(path).exists() and (FOLDER / name).is_file():
        return str(FOLDER / name)
    return path
