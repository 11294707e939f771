"""This process's place in a distributed run."""

from typing import TypeVar

from torch import distributed

Value = TypeVar("Value")


def _joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def rank() -> int:
    return distributed.get_rank() if _joined() else 0


def process_count() -> int:
    return distributed.get_world_size() if _joined() else 1


def from_first_process(value: Value) -> Value:
    box = [value]
    if _joined():
        distributed.broadcast_object_list(box, src=0)
    return box[0]
