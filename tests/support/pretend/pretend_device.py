"""An accelerator that computes on the CPU, but keeps track of what lies on it and refuses what a real one would.

It finds tensors on the wrong device, and float64 on MPS. It says nothing of kernels, NCCL, memory or speed.
"""

import importlib
import os
import weakref

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

CPU = torch.device("cpu")
MOVES = {"to", "cpu", "cuda", "type_as"}
# These take some operands from the CPU on a real device too, or mix in gradients, which autograd makes unseen.
LENIENT = {"copy_", "__setitem__", "__set__", "backward", "gru", "_has_compatible_shallow_copy_type"}
LENIENT |= {"_pack_padded_sequence", "_pad_packed_sequence"}


class PretendDevice(TorchFunctionMode):
    def __init__(self, kind):
        self.device = torch.device(kind, 0)
        self.storages = weakref.WeakSet()

    def holds(self, tensor):
        return tensor.layout == torch.strided and tensor.untyped_storage() in self.storages

    def named_by(self, value):
        return isinstance(value, str | torch.device) and str(value).partition(":")[0] == self.device.type

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, call = func.__name__, (args, kwargs or {})
        if func in (torch.device, torch._C._nn._parse_to):
            return func(*args, **call[1])
        values = pytree.tree_leaves(call)
        tensors = [value for value in values if isinstance(value, torch.Tensor)]
        here = any(map(self.holds, tensors))
        if here and name == "__get__":
            answers = {"device": self.device, "is_cpu": False}
            if func.__self__.__name__ in answers:
                return answers[func.__self__.__name__]
        if here:
            self.refuse_misuse(name, tensors, values)

        if name == "cuda" or any(map(self.named_by, values)):
            here, call = True, pytree.tree_map(lambda value: CPU if self.named_by(value) else value, call)
        elif name == "cpu" or any(isinstance(value, str | torch.device) and str(value) == "cpu" for value in values):
            here = False
        elif name in MOVES:
            here = self.holds(tensors[-1])
        result = args[0] if name == "cuda" else func(*call[0], **call[1])
        if name in MOVES and result is args[0] and self.holds(result) != here:
            result = result.clone()
        if here and name != "copy_":
            for tensor in pytree.tree_leaves(result):
                is_tensor = isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided
                if is_tensor and not (name == "_pack_padded_sequence" and not tensor.is_floating_point()):
                    self.storages.add(tensor.untyped_storage())
        return result

    def refuse_misuse(self, name, tensors, values):
        if name in ("numpy", "__array__"):
            raise TypeError(f"can't convert a tensor on {self.device} to numpy")
        if self.device.type == "mps" and (name == "double" or any(value is torch.float64 for value in values)):
            raise TypeError("MPS has no float64")
        indexes_from_cpu = name == "__getitem__" and self.holds(tensors[0])
        if name not in MOVES | LENIENT and not indexes_from_cpu and any(t.dim() and not self.holds(t) for t in tensors):
            raise RuntimeError(f"{name} was given tensors on both {self.device} and the CPU")


def install():
    """As `PRETEND_DEVICE` says, such as `cuda:2` for two GPUs."""
    kind, _, count = os.environ["PRETEND_DEVICE"].partition(":")
    if kind == "cuda":
        importlib.import_module("torch._dynamo")  # before the changes: it takes note of torch.cuda's functions

        answers = {
            "is_available": True,
            "is_initialized": True,
            "device_count": int(count),
            "current_device": 0,
            "get_device_name": "pretend",
            "get_device_capability": (9, 0),
            "mem_get_info": (2**33, 2**34),
            "max_memory_allocated": 0,
            **dict.fromkeys(("is_bf16_supported", "is_current_stream_capturing"), False),
            **dict.fromkeys(("init", "set_device", "empty_cache", "manual_seed", "manual_seed_all")),
        }
        for function, answer in answers.items():
            setattr(torch.cuda, function, lambda *args, answer=answer, **kwargs: answer)
        torch.optim.Optimizer._accelerator_graph_capture_health_check = lambda optimizer: None
        torch.serialization.default_restore_location = lambda storage, location: storage
        os.environ["PYTORCH_DDP_USE_SIDE_STREAM"] = "0"

    class Generator(torch.Generator):
        def __new__(cls, device="cpu"):
            return torch._C.Generator()

    torch.Generator = Generator
    PretendDevice(kind).__enter__()
