"""The checks and the dtypes that NumPy's solvers have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ... import _core
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.wrapper import UnitRule
from ..._runtime.types import DType


def linalg_function(units: UnitRule, **options: Any) -> Callable[[Any], _core.Function]:
    return lambda source: function(units, name=f"linalg.{source.__name__}", **options)(source)


def check_matrices(a: Value) -> None:
    if a.ndim < 2:
        raise LinAlgError(
            f"{a.ndim}-dimensional array given. Array must be at least two-dimensional"
        )


def check_square(a: Value) -> None:
    check_matrices(a)
    if a.shape[-1] != a.shape[-2]:
        raise LinAlgError("Last 2 dimensions of the array must be square")


def result_dtype(*operands: Value) -> DType:
    """Return the dtype of a solver's result, which is narrow only if every operand is."""
    if any(x.dtype.kind == "f" and x.itemsize == 2 for x in operands):
        raise TypeError("array type float16 is unsupported in linalg")
    return np.result_type(*(x.dtype if x.dtype.kind in "fc" else float for x in operands))


def as_result(x: Value, dtype: DType) -> Value:
    """Round a result to the precision of a dtype. It stays real or complex, as it is."""
    real = np.finfo(dtype).dtype
    return x.astype(np.result_type(real, "c8") if x.dtype.kind == "c" else real, copy=False)
