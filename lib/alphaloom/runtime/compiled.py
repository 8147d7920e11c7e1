"""How every Numba kernel is compiled: once, cached on disk, and free to run beside other threads."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Floats = NDArray[Any]  # float32 cells and float64 sums mix freely
Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]
ZERO: Any = np.float32(0)  # choosing between float32 values before widening them vectorises better


def kernel(function: Function) -> Function:
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise. NaN keeps its meaning."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})(function)


def fusing_kernel(function: Function) -> Function:
    """Like `summing_kernel`, and its products may fuse with its sums. Its last bits depend on the kind of CPU."""
    flags = {"reassoc", "contract", "nsz"}
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=flags, forceinline=True)(function)


def inlined(function: Function) -> Function:
    """A part of a kernel. Unlike a kernel, it can be handed to another part without spoiling the cache."""
    return register_jitable(error_model="numpy", forceinline=True)(function)


@kernel
def rounded(value: float) -> np.float32:
    """To float32, with NaN for whatever isn't finite there."""
    single = np.float32(value)
    return single + (single - single)  # inf - inf is NaN


def start_numba() -> Any:
    """A process's first kernel loads the compiler's tables, even when the kernel itself is cached."""
    return rounded(0.0)
