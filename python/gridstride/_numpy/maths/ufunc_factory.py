"""Makes a public ufunc, with its methods, from one of the engine's operations."""

from collections.abc import Callable, Collection
from typing import Any, NoReturn, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from ... import _core
from ..._algorithms.reducing import REDUCERS, Reduction
from ..._algorithms.scans import accumulated
from ..._algorithms.scatter import combine_at
from ..._algorithms.segments import reduce_segments
from ..._array.layout import with_trailing_axes
from ..._array.primitives import converted
from ..._array.protocols import UFUNCS
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.gaps import WithGaps
from ..._fuse.outputs import ANY_DTYPE, BROADCASTS, check_fits, dtype_for_out
from ..._fuse.parameters import (
    IndexKey,
    Initial,
    Mask,
    Maskable,
    Operand,
    Out,
    Unitless,
    Updated,
    Weak,
    Where,
)
from ..._fuse.wrapper import Arguments, check_units
from ..._inputs.masked_rules import apply_as_np_ma, has_real_mask
from ..._inputs.operands import as_maskable, as_weak
from ..._runtime.types import Axes, Launch


def _only_where(
    op: _core.Op, operands: list[Any], out: Value | None, where: Value, dtype: DTypeLike | None
) -> Value:
    if op is _core.power:  # a negative exponent that is left out is not an error
        operands[1] = _core.where(where, operands[1], operands[1] ** 0)
    result = op(*operands, dtype=dtype)
    if out is None:
        return _core.where(where, result, False)
    check_fits(result, out, op.__name__, BROADCASTS)
    return _core.where(where, converted(result, out.dtype), out)


def _apply(
    op: _core.Op,
    operands: list[Any],
    out: Value | None,
    where: Value | None,
    dtype: DTypeLike | None,
) -> Any:
    """Make a call that the engine has declined: one with `where` or with masks."""
    if where is not None:
        return _only_where(op, list(map(as_weak, operands)), out, where, dtype)
    operands = list(map(as_maskable, operands))
    promotes = out is None and has_real_mask(*operands)  # an `out` has a dtype already
    return apply_as_np_ma(op.__name__, *operands, dtype=dtype, promotes=promotes)


def _docstring(op: _core.Op, name: str) -> str:
    formula, arguments, result = op.help
    reference = "SciPy" if name.startswith("special.") else "NumPy"
    accuracy = f"may differ from {reference}'s in the last bits" if op.ulps else "have NumPy's bits"
    return f"""Compute {formula}, for each element.

    out: Where to put the result. It may have a larger shape, to which the result is broadcast.
    where: Booleans that say where to compute. Elsewhere `out` is kept, and a new result is zero.
    returns: An array of the operands' broadcast shape, or a scalar if that has no axes.
    differs: Real results {accuracy}. There are no warnings of overflow or invalid values.

    >>> gs.{name}({arguments})
    array({result})
    """


def _outer(op: _core.Op, ufunc: _core.Function) -> _core.Function:
    def check(caller: str, arguments: Arguments) -> None:  # the operands' labels are not matched
        operands = (arguments["A"], arguments["B"])
        check_units(
            caller, op.__name__, [np.asarray(x) if hasattr(x, "axes") else x for x in operands]
        )

    @function(units=check, name=f"{op.__name__}.outer", fuses=False)
    def outer(
        A: Operand,
        B: Operand,
        /,
        *,
        out: Any = None,
        where: Any = None,
        dtype: DTypeLike | None = None,
        **launch: Unpack[Launch],
    ) -> Any:
        """Apply the function to every pair of an element of `A` and an element of `B`.

        A, B: The two arrays.
        returns: An array with the axes of `A`, and then those of `B`.

        >>> gs.add.outer([10, 20], [1])
        array([[11],
               [21]])
        """
        return ufunc(with_trailing_axes(A, B.ndim), B, out=out, where=where, dtype=dtype, **launch)

    return outer


def _reduce(op: _core.Op) -> _core.Function:
    name = op.__name__
    engine = {"add": _core.sum, "multiply": _core.prod}.get(name)

    def shortcut(array: Any, axis: Axes = 0, *args: Any, **kwargs: Any) -> Any:
        return engine(array, axis, *args, **kwargs) if engine else NotImplemented

    @function(
        units=_UNITS_AS.get(name, "max"),
        name=f"{name}.reduce",
        shortcut=shortcut,
        out_rule=ANY_DTYPE,
    )
    def reduce(
        array: Operand,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
        initial: Initial = None,
        where: Where = None,
        *,
        array_mask: Mask = None,
    ) -> WithGaps:
        """Combine the elements along axes with the function.

        axis: The axis or axes to reduce. None reduces all.
        returns: The results, as a scalar if no axes are left.

        >>> gs.bitwise_or.reduce([1, 4])
        np.int64(5)
        """
        if dtype is None and engine:
            dtype = dtype_for_out(engine.__name__, array, out)
        return Reduction(array, axis, keepdims, where, array_mask).combine(name, dtype, initial)

    return reduce


def _accumulate(op: _core.Op) -> _core.Function:
    name = op.__name__

    @function(units=_UNITS_AS.get(name, "max"), name=f"{name}.accumulate", out_rule=ANY_DTYPE)
    def accumulate(
        array: Operand, axis: int | None = 0, dtype: DTypeLike | None = None, out: Out = None
    ) -> Value:
        """Combine each element with all before it along an axis.

        returns: An array of the same shape.

        >>> gs.maximum.accumulate([1, 4, 2])
        array([1, 4, 4])
        """
        if not array.ndim:
            raise TypeError("cannot accumulate on a scalar")
        if axis is None and array.ndim > 1:
            raise ValueError("accumulate does not allow multiple axes")
        return accumulated(op, array, axis, dtype, out)

    return accumulate


def _reduceat(op: _core.Op) -> _core.Function:
    name = op.__name__

    @function(units=_UNITS_AS.get(name, "max"), name=f"{name}.reduceat", out_rule=ANY_DTYPE)
    def reduceat(
        array: Operand,
        indices: Unitless,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
    ) -> Value:
        """Combine the elements in each of several segments of an axis.

        indices: Where each segment starts. It ends where the next starts, or if that is no later,
            after one element. The last goes on to the end.
        returns: An array with an element along that axis for each segment.

        >>> gs.add.reduceat([1, 2, 3, 4], [0, 3])
        array([6, 4])
        """
        if not array.ndim:
            raise TypeError("cannot reduceat on a scalar")
        if indices.ndim != 1:
            raise ValueError(f"the indices of reduceat() must be a vector, not {indices.shape}")
        axis, starts = normalize_axis_index(axis, array.ndim), indices.astype(np.int64)
        if _core.any((starts < 0) | (starts >= array.shape[axis])):
            raise IndexError(
                f"an index is out-of-bounds in {name}.reduceat [0, {array.shape[axis]})"
            )
        sample_out = None if out is None else np.empty(1, out.dtype)
        sample = UFUNCS[name].reduceat(np.zeros(1, array.dtype), [0], 0, dtype, sample_out)
        return reduce_segments(name, array, starts, axis, np.dtype(dtype or sample.dtype))

    return reduceat


def _at(op: _core.Op) -> _core.Function:
    @function(units=op.__name__, name=f"{op.__name__}.at")
    def at(a: Updated, indices: IndexKey, b: Weak, /) -> None:
        """Combine `b` into `a[indices]` in place, once for each time that an index occurs.

        a: The array to change.
        indices: Any index into `a`.
        b: The values, which must broadcast to the shape of `a[indices]`.
        returns: None.
        differs: Sums of floats do not depend on their order, but may differ in the last bits.

        >>> a = np.zeros(2)
        >>> gs.add.at(a, [1, 1], 5)
        >>> a
        array([ 0., 10.])
        """
        combine_at(op, a, list(indices), b)

    return at


def _missing_method(op: _core.Op, method: str, owners: Collection[str]) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        if op.nin != 2:
            raise ValueError(f"{method} is only supported for binary functions")
        raise TypeError(
            f"{op.__name__}.{method} is not implemented; these ufuncs have {method}: "
            f"{', '.join(owners)}"
        )

    return refuse


_UNITS_AS = {"add": "sum", "multiply": "prod"}  # the function whose rules a reduction follows
_METHODS = {
    "reduce": (_reduce, REDUCERS),
    "accumulate": (_accumulate, REDUCERS),
    "reduceat": (_reduceat, REDUCERS),
    "at": (_at, ("add", "minimum", "maximum")),
}


def make_ufunc(op: _core.Op) -> _core.Function:
    def unary(
        x: Maskable, /, out: Out = None, *, where: Where = None, dtype: DTypeLike | None = None
    ) -> Any:
        return _apply(op, [x], out, where, dtype)

    def binary(
        x1: Maskable,
        x2: Maskable,
        /,
        out: Out = None,
        *,
        where: Where = None,
        dtype: DTypeLike | None = None,
    ) -> Any:
        return _apply(op, [x1, x2], out, where, dtype)

    name = op.__name__ if op.__name__ in _core.NUMPY_OPS else f"special.{op.__name__}"
    source: Callable[..., Any] = binary if op.nin == 2 else unary
    source.__doc__ = _docstring(op, name)
    ufunc = function(units=op.__name__, name=name, shortcut=op, out_rule=BROADCASTS)(source)
    ufunc._op, ufunc.nin = op, op.nin
    ufunc.outer = _outer(op, ufunc) if op.nin == 2 else _missing_method(op, "outer", ())
    for method, (make, owners) in _METHODS.items():
        has_it = op.__name__ in owners
        setattr(ufunc, method, make(op) if has_it else _missing_method(op, method, owners))
    return ufunc
