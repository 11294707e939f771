"""Choosing the number format that this hardware computes fastest."""

from contextlib import AbstractContextManager, nullcontext

import torch

PRECISIONS = ("auto", "int8", "bfloat16", "float32")


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` is bfloat16 only where the hardware has it: emulated, it is slower than float32."""
    if precision not in ("auto", "int8"):
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and _cpu_has_bfloat16()
    return torch.bfloat16 if native else torch.float32


def encoder_dtype(precision: str, device: torch.device) -> torch.dtype:
    """What a frozen encoder multiplies in. Where int8 is not fast, it is `auto`."""
    has_int8 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512") and hasattr(
        torch.ops.onednn, "qlinear_prepack"
    )
    return torch.int8 if precision == "int8" and device.type == "cpu" and has_int8 else compute_dtype(precision, device)


def output_dtype(dtype: torch.dtype) -> torch.dtype:
    """Of an encoder that multiplies in `dtype`."""
    return torch.float32 if dtype == torch.int8 else dtype


def _cpu_has_bfloat16() -> bool:
    if hasattr(torch.cpu, "_is_avx512_bf16_supported"):
        return torch.cpu._is_avx512_bf16_supported()
    return hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def computing_in(dtype: torch.dtype, device: torch.device) -> AbstractContextManager[object]:
    """Mixed precision in `dtype`, unless the caller has already chosen a format."""
    if dtype == torch.float32 or torch.is_autocast_enabled(device.type):
        return nullcontext()
    return torch.autocast(device.type, dtype)
