"""Which settings exist, and what kind of value each takes."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from mmf_hfn.errors import UserError, unknown

# Their keys are arguments of a class, or names that the user chooses.
_OPEN = (
    "optimizer.params.*",
    "scheduler.params.*",
    "checkpoint.pretrained_state_mapping.*",
    "model_config.*.losses.*.params*",
    "model_config.*.optimizer_groups.*",
    "evaluation.metrics.*.params*",
    "evaluation.reporter.params.*",
    "multitasking.*",
    "trainer.params.*",
    "training.wandb.*",
    "distributed.nccl*",
)
_COLUMNS = (["dataset_config", "posts", "text"], ["dataset_config", "posts", "label"])  # names, positions or lists
_NULLABLE = (
    "batch_size",
    "max_updates",
    "seed",
    "time_limit",
    "*_interval",
    "max_epochs",
    "image_encoder",
    "user_dir",
    "max_grad_l2_norm",
)
_KINDS: tuple[tuple[type | tuple[type, ...], type | tuple[type, ...], str], ...] = (
    (bool, bool, "true or false"),
    (int, int, "a whole number"),
    (float, (int, float), "a number"),
    (str, str, "text"),
    (list, list, "a list"),
    (dict, dict, "a mapping"),
)


def is_open(path: Sequence[str]) -> bool:
    return any(fnmatchcase(".".join(path), pattern) for pattern in _OPEN)


def leaves(tree: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key of nested mappings, with its value."""
    for name, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def unknown_key(key: str, known: Any) -> UserError:
    keys = [name for name, _ in leaves(known)]
    misplaced = [name for name in keys if name.rpartition(".")[2] == key.rpartition(".")[2]]
    return unknown("setting", key, misplaced or keys)


def check_settings(actual: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    """Refuse a key that `defaults` lacks, or a value of another kind than its default."""

    def check(node: Mapping[str, Any], known: Mapping[str, Any], path: list[str]) -> None:
        for name, value in node.items():
            key = [*path, str(name)]
            if (
                is_open(key)
                or key[:2] + key[-1:] in _COLUMNS
                or (name not in known and path in (["model_config"], ["dataset_config"]))
            ):
                continue
            if name not in known:
                first = next(leaves({".".join(key): value}))[0]
                raise unknown_key(first, defaults)
            _check_kind(key, value, known[name])
            if isinstance(value, Mapping) and isinstance(known[name], Mapping):
                check(value, known[name], key)

    check(actual, defaults, [])


def _check_kind(key: list[str], value: Any, default: Any) -> None:
    if default is None or (value is None and any(fnmatchcase(key[-1], name) for name in _NULLABLE)):
        return
    if isinstance(value, str) and "${" in value:
        return
    accepted, wanted = next(kind[1:] for kind in _KINDS if isinstance(default, kind[0]))
    if isinstance(default, str) and "${" in default:
        accepted = (str, int, float)
    if not isinstance(value, accepted) or isinstance(value, bool) != isinstance(default, bool):
        raise UserError(f"{'.'.join(key)} must be {wanted}, not {'null' if value is None else repr(value)}.")


def difference(tree: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The part of `tree` that `defaults` does not already say."""
    changed = {}
    for name, value in tree.items():
        if isinstance(value, Mapping) and isinstance(defaults.get(name), Mapping):
            if part := difference(value, defaults[name]):
                changed[name] = part
        elif name not in defaults or defaults[name] != value:
            changed[name] = value
    return changed
