"""The one device setting of every model and encoder."""

from __future__ import annotations

import re
import shutil
from typing import TYPE_CHECKING

from graphdb.errors import InputError

if TYPE_CHECKING:
    import torch


def resolve_device(name: str) -> torch.device:
    """Turn `auto`, `cpu`, `cuda` or `cuda:N` into a device that exists. `auto` takes a GPU when there is one."""
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]*))?", name):
        raise InputError(f"'{name}' is no device; use auto, cpu, cuda or cuda:N.")
    import torch

    gpus = 0 if name == "cpu" or not torch.cuda.is_available() else torch.cuda.device_count()
    if name in ("auto", "cpu"):
        return torch.device("cuda" if gpus else "cpu")
    if int(name.partition(":")[2] or 0) >= gpus:
        raise InputError(f"There is no device '{name}', as PyTorch finds {gpus} GPUs here; use auto or cpu.")
    return torch.device(name)


def device_name(name: str) -> str:
    """The same as a name. Asking PyTorch costs seconds and 500 MB, so it is asked only where a driver is installed."""
    if name == "cpu" or (name == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    return str(resolve_device(name))


def half_precision(device: torch.device) -> torch.autocast:
    """Compute in bfloat16 where the hardware has it, which is several times faster. Elsewhere it is much slower."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
