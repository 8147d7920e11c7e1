"""How every Numba kernel is compiled: once, cached on disk, and free to run beside other threads."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
ZERO: Any = np.float32(0)  # choosing between float32 values before widening them vectorises better


def kernel(function: Function) -> Function:
    """The function compiled, with its arithmetic in the order written."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc"})


def fusing_kernel(function: Function) -> Function:
    """Like `summing_kernel`, and its products may fuse with its sums. Its last bits depend on the kind of CPU."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"}, forceinline=True)


def inlined(function: Function) -> Function:
    """A part of a kernel. Unlike a kernel, it can be handed to another part without spoiling the cache."""
    return register_jitable(error_model="numpy", forceinline=True)(function)


def _compile(function: Function, **options: Any) -> Function:
    # Numba watches only the kernel's own file, but names the cache after the function.
    function.__qualname__ += f"_{_imports_digest(function)}"
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return numba.njit(**options)(function)


def _imports_digest(function: Callable[..., Any]) -> str:
    """A hash of the modules, ours or its own package's, that its file imports from. Their code may be part of it."""
    packages = ("alphaloom.", function.__module__.partition(".")[0] + ".")
    modules = {getattr(value, "__module__", None) or "" for value in function.__globals__.values()}
    own = sorted(module for module in modules - {function.__module__} if module.startswith(packages))
    return hashlib.sha256(b"".join(map(_source, own))).hexdigest()[:8]


@cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()


@kernel
def rounded(value: float) -> np.float32:
    """The value as float32, with NaN for whatever isn't finite there."""
    single = np.float32(value)
    return single + (single - single)  # inf - inf is NaN


def start_numba() -> Any:
    """Load the compiler's tables, which a process's first kernel waits for even when it is cached."""
    return rounded(0.0)
