"""What the engine's reductions lack: `where`, `initial` and masks.

Each replaces the elements that take no part by a value that changes nothing, and then reduces.
"""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._array.layout import reduced_axes
from .._array.primitives import converted
from .._array.value import Value
from .._fuse.gaps import WithGaps
from .._runtime.types import Axes, DType
from .numbers import extreme_of, fill_gaps, without_nan


class Reducer(NamedTuple):
    """The engine's reduction for a ufunc."""

    reduce: Callable[..., Value]
    identity: int | None  # the value that changes nothing; None for minimum and maximum
    reduce_without_nan: Callable[..., Value] | None = None


def _every_bit(a: Value, **keywords: Any) -> Value:
    return _core.invert(_core.any_bits(_core.invert(a), **keywords))


REDUCERS = {
    "add": Reducer(_core.sum, 0, _core.nansum),
    "multiply": Reducer(_core.prod, 1),
    "minimum": Reducer(_core.min, None, _core.nanmin),
    "maximum": Reducer(_core.max, None, _core.nanmax),
    "logical_and": Reducer(_core.all, 1),
    "logical_or": Reducer(_core.any, 0),
    "logical_xor": Reducer(_core.odd_bits, 0),
    "bitwise_and": Reducer(_every_bit, -1),
    "bitwise_or": Reducer(_core.any_bits, 0),
    "bitwise_xor": Reducer(_core.odd_bits, 0),
}


def _selected(a: Value, where: Value | None, other: object) -> Value:
    if where is None:
        return a
    if np.broadcast_shapes(a.shape, where.shape) != a.shape:
        raise ValueError(f"where, of shape {where.shape}, does not broadcast to shape {a.shape}")
    return _core.where(where, a, other)


def _as_initial(initial: Any, dtype: DType) -> Any:
    if np.ndim(initial):
        raise ValueError(f"initial must be one number, not of shape {np.shape(initial)}")
    if isinstance(initial, Value):
        return converted(initial, dtype)
    return np.array([initial], dtype)[0, ...]  # in a list, a number that does not fit is refused


def _with_nan(a: Value, mask: Value) -> Value:
    return fill_gaps(a if a.dtype.kind in "fc" else a.astype(float), mask, math.nan)


class Reduction(NamedTuple):
    """The elements that a reduction takes, and the axes that it reduces."""

    a: Value
    axis: Axes = None
    keepdims: bool = False
    where: Value | None = None
    mask: Value | None = None
    skips_nan: bool = False

    def _over_axes(self, reduce: Callable[..., Value], x: Value, **keywords: Any) -> Value:
        return reduce(x, axis=self.axis, keepdims=self.keepdims, **keywords)

    def _left_out(self) -> Value:
        assert self.mask is not None
        return self.mask if self.where is None else self.mask | ~self.where

    def count_valid(self) -> Value:
        """Count the elements that take part in each result. There must be a mask."""
        left_out = self._over_axes(_core.sum, self._left_out())
        return self.a.size // max(left_out.size, 1) - left_out

    def _with_gaps(self, data: Value, is_gap: Value, needed: float = 0, **more: bool) -> WithGaps:
        return WithGaps(data, is_gap, needed if self.where is None else None, **more)

    def combine(
        self,
        ufunc: str,
        dtype: DTypeLike | None = None,
        initial: object = None,
        exact: bool = False,
    ) -> WithGaps:
        """Reduce with a ufunc of REDUCERS."""
        if exact and initial is not None:
            raise TypeError("a sum would round twice with exact and initial: leave one out")
        if self.mask is None:
            return WithGaps(self._combine(ufunc, dtype, initial, exact), None)
        filler: float | None = REDUCERS[ufunc].identity
        is_extreme = filler is None
        if is_extreme:
            may_be_nan = self.skips_nan and self.a.dtype.kind in "fc"
            filler = math.nan if may_be_nan else extreme_of(self.a.dtype, ufunc == "minimum")
        a = fill_gaps(self.a, self._left_out(), filler)
        dense = Reduction(a, self.axis, self.keepdims, skips_nan=self.skips_nan)
        return self._with_gaps(
            dense._combine(ufunc, dtype, initial, exact),
            (self.count_valid() == 0) & (initial is None),
            shows_fill_value=is_extreme and not self.skips_nan,
        )

    def _combine(self, ufunc: str, dtype: DTypeLike | None, initial: object, exact: bool) -> Value:
        a = self.a
        keywords: dict[str, Any] = {}
        reduce, identity, reduce_without_nan = REDUCERS[ufunc]
        if self.skips_nan and reduce_without_nan:
            reduce = reduce_without_nan
        elif self.skips_nan and identity is not None:
            a = without_nan(a, identity)
        if ufunc in ("add", "multiply"):
            keywords = {"dtype": dtype, "exact": True} if exact else {"dtype": dtype}
        elif dtype is not None or identity is not None:
            a = converted(a, getattr(np, ufunc).reduce(np.zeros(1, a.dtype), dtype=dtype).dtype)

        if identity is not None:
            a = _selected(a, self.where, np.array(identity).astype(a.dtype))
        elif initial is not None and not a.size:
            return _core.where(self._over_axes(_core.all, a), _as_initial(initial, a.dtype), False)
        elif initial is not None:
            a = _selected(a, self.where, _as_initial(initial, a.dtype))
        elif self.where is not None:
            raise ValueError(f"{ufunc} has no identity, so with where it needs initial")
        result = self._over_axes(reduce, a, **keywords)
        if initial is None:
            return result
        if self.skips_nan:
            ufunc = {"minimum": "fmin", "maximum": "fmax"}.get(ufunc, ufunc)
        return _core.NUMPY_OPS[ufunc](result, _as_initial(initial, result.dtype))

    def position(self, extreme: Literal["min", "max"]) -> WithGaps:
        """Find the index of the first minimum or maximum."""
        find, reduce = (_core.argmin, _core.min) if extreme == "min" else (_core.argmax, _core.max)
        worst = extreme_of(self.a.dtype, is_greatest=extreme == "min")
        a = fill_gaps(without_nan(self.a, worst) if self.skips_nan else self.a, self.mask, worst)
        index = self._over_axes(find, a)
        is_gap = None
        if self.mask is not None:
            # Where all that is left equals the worst value, the answer is the first of those.
            is_tie = self._over_axes(reduce, a) == worst
            index = _core.where(is_tie, self._over_axes(_core.argmin, self.mask), index)
            is_gap = self.count_valid() == 0
        if self.skips_nan and self.a.dtype.kind in "fc":
            are_nan = _core.all(fill_gaps(_core.isnan(self.a), self.mask, True), self.axis)
            if _core.any(are_nan if is_gap is None else are_nan & ~is_gap.reshape(are_nan.shape)):
                raise ValueError("All-NaN slice encountered")
        return WithGaps(index, is_gap, 0)

    def _moment_dtype(self, dtype: DTypeLike | None, is_masked_array: bool) -> DType:
        """np.ma divides by an int64 count, which makes float64 of a float32 mean."""
        wanted: DType = np.mean(np.zeros(1, self.a.dtype), dtype=dtype).dtype
        is_widened = is_masked_array and wanted.kind in "fc" and wanted != "f2"
        return np.result_type(wanted, float) if is_widened else wanted

    def mean(self, dtype: DTypeLike | None = None, is_masked_array: bool = False) -> WithGaps:
        if self.mask is None:
            return WithGaps(self._moment("mean", dtype), None)
        count = self.count_valid()
        if self.skips_nan and self.a.dtype.kind in "fc":
            data = self._over_axes(_core.nanmean, _with_nan(self.a, self._left_out()), dtype=dtype)
        else:
            wanted = self._moment_dtype(dtype, is_masked_array)
            terms = fill_gaps(self.a, self._left_out(), 0)
            summed_as = "f4" if wanted == "f2" else self._moment_dtype(dtype, False)
            total = self._over_axes(_core.sum, terms, dtype=summed_as)
            data = _core.divide(total, count).astype(wanted)
        return self._with_gaps(data, count == 0)

    def spread(
        self,
        name: Literal["var", "std"],
        dtype: DTypeLike | None = None,
        ddof: float = 0,
        is_masked_array: bool = False,
    ) -> WithGaps:
        if self.mask is None:
            return WithGaps(self._moment(name, dtype, ddof=ddof), None)
        left_out, count = self._left_out(), self.count_valid()
        dtype = np.finfo(self._moment_dtype(dtype, is_masked_array)).dtype
        reduce = _core.nanvar if name == "var" else _core.nanstd
        data = self._over_axes(reduce, _with_nan(self.a, left_out), dtype=dtype, ddof=ddof)
        if self.a.dtype.kind in "fc" and not self.skips_nan:
            has_nan = self._over_axes(_core.any, _core.isnan(self.a) & ~left_out)
            data = _core.where(has_nan, math.nan, data)
        needed = float(max(ddof, 0))
        return self._with_gaps(data, count <= needed, needed)

    def _moment(self, name: str, dtype: DTypeLike | None, **ddof: float) -> Value:
        """Compute a mean, a variance or a deviation of data with no mask."""
        a, name = self.a, f"nan{name}" if self.skips_nan else name
        if self.where is None:
            return self._over_axes(getattr(_core, name), a, dtype=dtype, **ddof)

        # With `where` it takes a pass for the mean and one for the squares, both in float64.
        def total(x: Value) -> Value:
            return _core.sum(x, self.axis, keepdims=True)

        wanted = getattr(np, name)(np.ones(1, a.dtype), dtype=dtype).dtype
        takes_part = _selected(_core.equal(a, a) | (not self.skips_nan), self.where, False)
        wide = converted(a, np.result_type(a.dtype, np.float64))
        count = total(takes_part)
        result = _core.divide(total(_core.where(takes_part, wide, 0)), count)
        if ddof:
            deviations = _core.where(takes_part, _core.subtract(wide, result), 0)
            freedom = _core.subtract(count, ddof["ddof"])
            squares = total(_core.square(_core.abs(deviations)))
            result = _core.divide(squares, _core.maximum(freedom, 0))
            if self.skips_nan:
                result = _core.where(_core.greater(freedom, 0), result, math.nan)
            if name.endswith("std"):
                result = _core.sqrt(result)
        if not self.keepdims:
            reduced = reduced_axes(self.axis if a.ndim else None, a.ndim)
            result = result[tuple(0 if i in reduced else slice(None) for i in range(a.ndim))]
        return converted(result, wanted)
