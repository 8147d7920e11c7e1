"""Where torch code runs, and the global random generators that it draws on."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from alphaloom.compute.memory import keep_freed_memory
from alphaloom.compute.sharing import WORKER_NUMBER, openmp_threads
from alphaloom.errors import InputError


def torch_device(name: str) -> torch.device:
    """Resolve the `device` param, and hold torch to the `threads` param. Local workers take the GPUs in turn."""
    keep_freed_memory()
    if torch.get_num_threads() != openmp_threads():  # the call also lets MKL nest its threads, which slows attention
        torch.set_num_threads(openmp_threads())
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and WORKER_NUMBER in os.environ and torch.cuda.device_count():
        name = f"cuda:{int(os.environ[WORKER_NUMBER]) % torch.cuda.device_count()}"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"device: {name} was asked for, but torch sees {torch.cuda.device_count()} GPUs")
    return device


def is_bfloat16_cpu(device: torch.device) -> bool:
    """Whether it is a CPU that multiplies bfloat16 in hardware, at several times the speed of float32."""
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()  # older releases don't say
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16"))


def require_finite(tensors: Iterable[torch.Tensor], learning_rate: str) -> None:
    """Refuse to go on from losses or weights that have blown up. `learning_rate` is the param to blame."""
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise InputError(f"training diverged, and its numbers are no longer finite: lower {learning_rate}")


def random_state() -> dict[str, Any]:
    numpy: Any = np.random.get_state(legacy=False)
    numpy["state"]["key"] = numpy["state"]["key"].tolist()
    cuda = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
    return {"numpy": numpy, "torch": torch.get_rng_state(), "cuda": cuda}


def restore_random_state(state: dict[str, Any]) -> None:
    np.random.set_state(state["numpy"])
    torch.set_rng_state(state["torch"])
    torch.cuda.set_rng_state_all(state["cuda"])
