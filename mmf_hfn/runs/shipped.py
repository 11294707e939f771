"""The configs and sweeps under `projects/hfn`, which an installed wheel also holds."""

from pathlib import Path

import mmf_hfn

_PROJECT = "projects/hfn/"
PREFIX = _PROJECT + "configs/"
_PACKAGE = Path(mmf_hfn.__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / PREFIX).is_dir() else _PACKAGE.parent
_BASELINES = _ROOT / PREFIX / "mmf_baselines"
_INCLUDED = {"shared", "mmf_baselines"}


def shipped_name(path: str) -> str | None:
    """What follows the prefix in `path`, such as `text_classifier/yelp.yaml`."""
    _, prefix, name = Path(path).as_posix().rpartition(PREFIX)
    return name if prefix else None


def shipped_configs() -> list[str]:
    """Those that run."""
    files = sorted((_ROOT / PREFIX).rglob("*.yaml"))
    names = [file.relative_to(_ROOT / PREFIX).as_posix() for file in files if not _INCLUDED & {*file.parts[-3:-1]}]
    models, datasets = (sorted((_BASELINES / part).glob("*.yaml")) for part in (".", "datasets"))
    return [PREFIX + name for name in (*names, *(f"{model.stem}/{data.name}" for model in models for data in datasets))]


def config_files(path: str) -> list[str]:
    """The files to merge for `path`. `mmbt/yelp.yaml` stands for a dataset's fragment and one of MMF's own models."""
    model, _, dataset = (shipped_name(path) or "").partition("/")
    parts = [_BASELINES / "datasets" / dataset, _BASELINES / f"{model}.yaml"]
    is_baseline = not Path(path).exists() and all(part.is_file() for part in parts)
    return [*map(str, parts)] if is_baseline else [find_config(path)]


def find_config(path: str) -> str:
    """`path` if it exists, else the shipped file of that name if there is one."""
    _, project, name = Path(path).as_posix().rpartition(_PROJECT)
    if project and not Path(path).exists() and (_ROOT / project / name).is_file():
        return str(_ROOT / project / name)
    return path
