"""Where torch code runs."""

import torch

from alphaloom.runtime.errors import InputError
from alphaloom.runtime.threads import thread_count


def torch_device(name: str) -> torch.device:
    """Resolve the `device` param, and hold torch to the `threads` param."""
    torch.set_num_threads(thread_count())
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"device: {name} was asked for, but torch sees {torch.cuda.device_count()} GPUs")
    return device
