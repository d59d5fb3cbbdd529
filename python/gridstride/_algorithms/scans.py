"""Running sums, products and extremes along an axis."""

import functools
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from .. import _core
from .._array.allocation import devices_of
from .._array.layout import along, order_of
from .._array.primitives import evaluate, iota_along, is_array, materialize
from .._array.shards import on_device
from .._array.value import Value
from .._fuse.parts import scan_parts, slab_size
from .._inputs.metadata import NanRule
from .._runtime.types import DType
from .numbers import by_parts, without_nan

_ON_BOOLS = {"add": "or", "multiply": "and", "minimum": "and", "maximum": "or"}
_WIDER = {"e": "f4", "F": "c16"}  # dtypes that the engine scans as others


def _by_pairs(op: _core.Op, x: Value, axis: int) -> Value:
    """Scan with any operation, by scanning the results for pairs of neighbours."""
    result = _core.copy(x)
    if x.shape[axis] > 1:
        evens, odds = (x[along(axis, s)] for s in (slice(0, -1, 2), slice(1, None, 2)))
        result[along(axis, slice(1, None, 2))] = _by_pairs(op, op(evens, odds), axis)
        rest = result[along(axis, slice(2, None, 2))]
        op(result[along(axis, slice(1, -1, 2))], rest, out=rest)
    return result


def _scan_whole(op: _core.Op, x: Value, axis: int, dtype: DType) -> Value:
    """Scan something on one device, in terms of the scans that the engine has."""
    name = op.__name__.rpartition("_")[2]  # "logical_and" and "bitwise_and" are both "and"
    is_extreme = name in ("minimum", "maximum")
    if is_extreme or dtype.kind not in "iu" or x.dtype.kind not in "biu" or not x.size:
        x = x.astype(dtype, copy=False)  # the engine widens only integers by itself
    if not x.size:
        return _core.copy(x)
    if dtype.kind == "c" and name == "add":
        return by_parts(lambda part: _scan_whole(op, part, axis, part.dtype), x)
    if dtype.kind == "c" and is_extreme:
        return _by_pairs(op, x, axis)
    if dtype == np.uint64 and is_extreme:  # the engine compares them as signed
        top = np.uint64(1 << 63)
        return _scan_whole(op, x ^ top, axis, np.dtype("i8")).astype(dtype) ^ top
    if wider := _WIDER.get(dtype.char):
        return _scan_whole(op, x, axis, np.dtype(wider)).astype(dtype)
    kind = _core.SCAN_KINDS[_ON_BOOLS.get(name, name) if dtype.kind == "b" else name]
    if x.ndim == 1:
        return _core.scan(x, axis=0, dtype=dtype, kind=kind)
    order = order_of(x)
    result = _core.scan(x.transpose(order), axis=order.index(axis), dtype=dtype, kind=kind)
    return result.transpose([order.index(a) for a in range(x.ndim)])


def _add_exactly(total: Value, error: Any, term: Value) -> tuple[Value, Value]:
    """Add by Knuth's two-sum, so that the error does not grow with the number of terms."""
    new = total + term
    taken = new - total
    lost = (total - (new - taken)) + (term - taken)
    return new, error + _core.where(_core.isfinite(lost), lost, 0)


class _Carry:
    """Scans consecutive parts of some lines. Only the totals go from one part to the next."""

    def __init__(self, op: _core.Op, axis: int, dtype: DType) -> None:
        self.op, self.axis, self.dtype = op, axis, dtype
        self.total: Value | None = None
        self.error: Any = 0  # what rounding has lost of a sum of floats

    def __call__(self, x: Value) -> Value:
        result = self._scan(x)
        evaluate(result, self.total, self.error)  # or each later part would scan this one again
        return result

    def _scan(self, x: Value) -> Value:
        op, axis, dtype, total = self.op, self.axis, self.dtype, self.total
        last = along(axis, slice(-1, None))
        if total is None or not x.size:
            result = _scan_whole(op, x, axis, dtype)
            self.total = _core.copy(result[last]) if x.size else total
            return result
        if is_array(x):
            total = on_device(total, devices_of(x)[0])
            if np.ndim(self.error):
                self.error = on_device(self.error, devices_of(x)[0])

        if dtype.kind in "fc" and op is _core.add:
            own, wide = _scan_whole(op, x, axis, dtype), np.result_type(dtype, float)
            total = total.astype(wide)
            result = (own + _core.where(self.error == 0, total, total + self.error)).astype(dtype)
            self.total, self.error = _add_exactly(total, self.error, own[last].astype(wide))
            return result
        # The total joins the first element, as the part's own product might overflow without it.
        x = x.astype(dtype)
        is_first = iota_along(x.shape[axis], x.ndim - 1 - axis) == 0
        result = _scan_whole(op, _core.where(is_first, op(total, x), x), axis, dtype)
        self.total = _core.copy(result[last])
        return result


def scan_along(op: _core.Op, x: Value, axis: int, dtype: DType, out: Value | None = None) -> Value:
    """Combine each element with all before it. Large host data goes straight to `out`, if given."""
    scan_whole = functools.partial(_scan_whole, op, axis=axis, dtype=dtype)
    return scan_parts(scan_whole, lambda: _Carry(op, axis, dtype), x, axis, dtype, out)


def running_total(x: Value) -> Value:
    """Return the cumulative sum of a vector of integers or bools, as int64."""
    return scan_along(_core.add, x, 0, np.dtype(np.int64))


def _may_write_by_slabs(out: Value | None, a: Value) -> bool:
    """Whether writing a slab of `out` leaves the later slabs of `a` as they are."""
    if out is None or is_array(out) or is_array(a) or a.size <= slab_size(a):
        return False
    first, second = materialize(out), materialize(a)
    return not _core.may_overlap(first, second) or _core.coincide(first, second)


def accumulated(
    op: _core.Op,
    a: Value,
    axis: int | None,
    dtype: DTypeLike | None,
    out: Value | None,
    skipna: NanRule = NanRule.SPREAD,
) -> Value:
    """Scan with NumPy's rules for the axis and the dtype. The result may be `out` itself."""
    x = a.reshape(a.size) if axis is None or not a.ndim else a
    axis = normalize_axis_index(axis or 0, x.ndim)
    wanted = getattr(np, op.__name__).accumulate(np.zeros(1, a.dtype), dtype=dtype).dtype
    if out is not None and dtype is None and wanted.kind != "b":
        wanted = np.result_type(wanted if out.dtype.kind == "b" else a.dtype, out.dtype)

    terms = x if skipna is NanRule.SPREAD else without_nan(x, op is _core.multiply)
    if skipna is NanRule.SKIP_AND_KEEP and x.dtype.kind == "f":
        return _core.where(_core.isnan(x), x.astype(wanted), scan_along(op, terms, axis, wanted))
    goes_to_out = out is not None and out.shape == x.shape and _may_write_by_slabs(out, a)
    return scan_along(op, terms, axis, wanted, out if goes_to_out else None)
