"""Users' own operators: registering them, carrying them to other processes, and noticing that they changed."""

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from alphaloom.errors import InputError, first_line
from alphaloom.formulas import powers
from alphaloom.formulas.kernels.functions import across_stocks, over_cells, over_windows
from alphaloom.formulas.operators import GRAMMARS, OPERATORS, Operator
from alphaloom.formulas.probes import find_fault

_KERNELS = {"cell": over_cells, "window": over_windows, "stocks": across_stocks}
_POWER_RULES: dict[str, powers.PowerRule] = {"ratio": powers.unitless, "kept": powers.kept, "erased": powers.erased}
_MOST_OPERANDS = 3


def register_operator(
    name: str,
    function: Callable[..., Any],
    *,
    over: Literal["cell", "window", "stocks"] = "cell",
    unit: Literal["ratio", "kept", "erased"] = "ratio",
    searched: bool = True,
    meaning: str = "",
) -> Operator:
    """Make a NumPy function an operator that formulas, searches and models can use.

    The function takes a float64 array for each of its one to three operands, and never sees a missing value.

    `over` says what one value is made from:
        "cell": the same cell of each operand. The function maps n values to n values.
        "window": a stock's last d bars. It maps n x d windows, oldest first, to n values.
            If it has an `axis` parameter, as `np.ptp` has, that is set for it.
        "stocks": one day's traded members. It maps their values to a value for each.
    `unit` tells a search where a formula would depend on a stock's price level:
        "ratio": the operands must have no unit, as for a logarithm. This is always safe.
        "kept": the result is in the operands' unit, as a mean is.
        "erased": the result ignores the operands' units, as a correlation does.
    `searched` lets searches write it, and `meaning` describes it to a language model.

    The function is tried at once, and refused if it fails, mixes days or stocks, or contradicts `unit`.
    A module or notebook may register its own name again, which replaces the operator.

        register_operator("Tanh", np.tanh)
        register_operator("Range", np.ptp, over="window", unit="kept")
        api.evaluate("Tanh(Range($close,20) / $close)", bars)
    """
    module = sys._getframe(1).f_globals.get("__name__", "__main__")
    _require_free(name, module)
    for setting, value, choices in (("over", over, _KERNELS), ("unit", unit, _POWER_RULES)):
        if value not in choices:
            raise InputError(f"{setting} should be one of {', '.join(choices)}, not {value!r}")
    arity, has_axis = _parameters(name, function)
    if has_axis and over == "window":
        function = partial(function, axis=-1)
    operator = Operator(
        name,
        arity,
        over,
        power=_POWER_RULES[unit],
        nonnegative=_unknown_sign,
        kernel=partial(_KERNELS[over], name, function),
        meaning=meaning,
        grammars=GRAMMARS if searched else (),
        module=module,
    )
    if fault := find_fault(operator):
        raise InputError(f"{name} can't be an operator: {fault}")
    OPERATORS.put(operator)
    return operator


def pack_operators() -> bytes:
    """Users' operators with their functions, for this program's own worker processes. Empty if there are none."""
    return _pickled(OPERATORS.custom()) if OPERATORS.custom() else b""


def unpack_operators(packed: bytes) -> None:
    """Register in a worker process what `pack_operators` gave in its parent."""
    for attributes in pickle.loads(packed) if packed else ():
        OPERATORS.put(Operator(**attributes))


def operators_fingerprint() -> str:
    """A hash of users' operators and their code, for cache keys. Empty if there are none."""
    operators = OPERATORS.custom()
    if not operators:
        return ""
    # A notebook's functions are pickled whole, but an importable one only by name.
    digest = hashlib.sha256(_pickled(operators))
    for path in sorted({path for operator in operators for path in _source_files(operator)}):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _require_free(name: str, module: str) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)):
        raise InputError(f"an operator's name is a letter and then letters, digits or _, not {name!r}")
    taken = OPERATORS.get(name)
    if name.lower() == "constant" or (taken and not taken.module):
        raise InputError(f"{name} is built in, whatever its letter case: choose another name")
    if taken and taken.module != module:
        raise InputError(f"{taken.module} has already registered {taken.name}: choose another name")


def _parameters(name: str, function: Callable[..., Any]) -> tuple[int, bool]:
    """How many operands the function takes, and whether it takes an `axis`."""
    if isinstance(function, np.ufunc):
        return function.nin, False
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        raise InputError(f"{name} needs a function whose parameters can be read, such as `lambda x: ...`") from None
    operands = [
        parameter
        for parameter in parameters.values()
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        and parameter.default is parameter.empty
        and parameter.name != "axis"
    ]
    if not 1 <= len(operands) <= _MOST_OPERANDS:
        raise InputError(f"{name}'s function should take 1 to {_MOST_OPERANDS} operands, not {len(operands)}")
    return len(operands), "axis" in parameters


def _unknown_sign(operands: object) -> bool:
    return False


def _pickled(operators: list[Operator]) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps([vars(operator) for operator in operators])  # an Operator pickles only its name
    except Exception as error:  # each kind of object raises its own
        names = ", ".join(operator.name for operator in operators)
        raise InputError(f"one of the operators {names} holds what can't be pickled: {first_line(error)}") from error


def _source_files(operator: Operator) -> list[Path]:
    """The package or module that registered it, and the module that defines its function."""
    assert isinstance(operator.kernel, partial)
    function = operator.kernel.args[1]
    while isinstance(function, partial):
        function = function.func
    package = sys.modules.get(operator.module.partition(".")[0])
    files = [path for folder in getattr(package, "__path__", ()) for path in Path(folder).rglob("*.py")]
    for name in {operator.module, getattr(function, "__module__", "")} - {"__main__"}:
        if file := getattr(sys.modules.get(name), "__file__", None):
            files.append(Path(file))
    return files
