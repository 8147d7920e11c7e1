"""Where torch code runs, and the global random generators that it draws on."""

from typing import Any

import numpy as np
import torch

from alphaloom.runtime.errors import InputError
from alphaloom.runtime.threads import thread_count


def torch_device(name: str) -> torch.device:
    """Resolve the `device` param, and hold torch to the `threads` param."""
    if torch.get_num_threads() != thread_count():  # the call also lets MKL nest its threads, which slows attention
        torch.set_num_threads(thread_count())
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"device: {name} was asked for, but torch sees {torch.cuda.device_count()} GPUs")
    return device


def random_state() -> dict[str, Any]:
    numpy: Any = np.random.get_state(legacy=False)
    numpy["state"]["key"] = numpy["state"]["key"].tolist()
    cuda = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
    return {"numpy": numpy, "torch": torch.get_rng_state(), "cuda": cuda}


def restore_random_state(state: dict[str, Any]) -> None:
    np.random.set_state(state["numpy"])
    torch.set_rng_state(state["torch"])
    torch.cuda.set_rng_state_all(state["cuda"])
