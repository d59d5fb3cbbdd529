"""Running sums, products and extremes."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from . import _core, _meaning, _shards, _slabs, _tables
from ._array import Array
from ._composite import check_meaning, deliver, explains, fused, is_on_host
from ._dispatch import serves_numpy
from ._elementwise import from_parts, without_nan
from ._joining import concatenate
from ._operands import as_checked, as_operand, as_out, ndim_of
from ._placement import at_least, devices_of, filled, new_like, order_of
from ._shards import along
from ._types import Launch

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "nancumprod", "nancumsum"]

# In the order of core/library_op.h.
_OPERATIONS = ("add", "multiply", "minimum", "maximum", "and", "or", "xor")
_ON_BOOLS = {"add": "or", "multiply": "and", "minimum": "and", "maximum": "or"}


def _by_pairs(ufunc: Any, x: Any, axis: int) -> Any:
    """The scan of any operation, from that of the pairs of neighbours."""
    result = _core._copy(x)
    if x.shape[axis] > 1:
        evens, odds = (x[along(axis, s)] for s in (slice(0, -1, 2), slice(1, None, 2)))
        result[along(axis, slice(1, None, 2))] = _by_pairs(ufunc, ufunc(evens, odds), axis)
        rest = result[along(axis, slice(2, None, 2))]
        ufunc(result[along(axis, slice(1, -1, 2))], rest, out=rest)
    return result


def _scan_whole(ufunc: Any, x: Any, axis: int, dtype: np.dtype[Any]) -> Any:
    """Of something on one device, in terms of the scans that the engine has."""
    name = ufunc.__name__.rpartition("_")[2]
    is_extreme = name in ("minimum", "maximum")
    if is_extreme or dtype.kind not in "iu" or x.dtype.kind not in "biu" or not x.size:
        x = x.astype(dtype, copy=False)
    if not x.size:
        return _core._copy(x)
    if dtype.kind == "c" and name == "add":
        return from_parts(*(_scan_whole(ufunc, p, axis, p.dtype) for p in (x.real, x.imag)))
    if dtype.kind == "c" and is_extreme:
        return _by_pairs(ufunc, x, axis)
    if dtype == np.uint64 and is_extreme:
        top = np.uint64(1 << 63)
        return _scan_whole(ufunc, x ^ top, axis, np.dtype("i8")).astype(dtype) ^ top
    if wider := {"e": "f4", "F": "c16"}.get(dtype.char):
        return _scan_whole(ufunc, x, axis, np.dtype(wider)).astype(dtype)
    option = _OPERATIONS.index(_ON_BOOLS.get(name, name) if dtype.kind == "b" else name)
    order = order_of(x)
    result = _core._scan(x.transpose(order), axis=order.index(axis), dtype=dtype, _option=option)
    return result.transpose([order.index(a) for a in range(x.ndim)])


def _add_exactly(total: Any, error: Any, term: Any) -> tuple[Any, Any]:
    """Knuth's two-sum, so that the error does not grow with the number of terms."""
    new = total + term
    taken = new - total
    lost = (total - (new - taken)) + (term - taken)
    return new, error + _core._where(_core.isfinite(lost), lost, 0)


def _scan_in_turn(ufunc: Any, parts: Iterable[Any], axis: int, dtype: Any) -> Iterator[Any]:
    """Of consecutive parts of some lines. Only the totals go from one to the next."""
    total, error, last = None, 0, along(axis, slice(-1, None))
    for x in parts:
        if total is not None and isinstance(x, Array):
            total = _shards.on_device(total, devices_of(x)[0])
            error = _shards.on_device(error, devices_of(x)[0]) if np.ndim(error) else error
        if total is None or not x.size:
            result = _scan_whole(ufunc, x, axis, dtype)
            total = _core._copy(result[last]) if x.size else total
        elif dtype.kind in "fc" and ufunc is _core.add:
            own, wide = _scan_whole(ufunc, x, axis, dtype), np.result_type(dtype, float)
            total = total.astype(wide)
            result = (own + _core._where(error == 0, total, total + error)).astype(dtype)
            total, error = _add_exactly(total, error, own[last].astype(wide))
        else:  # not joined afterward, as the part's own product might overflow
            x = x.astype(dtype)
            is_first = _tables.positions([x.shape[axis], *[1] * (x.ndim - 1 - axis)]) == 0
            result = _scan_whole(ufunc, _core._where(is_first, ufunc(total, x), x), axis, dtype)
            total = _core._copy(result[last])
        x = own = None
        yield result


def _scan(ufunc: Any, x: Any, axis: int, dtype: np.dtype[Any], out: Any = None) -> Any:
    """Host data goes by slabs, and each of those straight to `out` if there is one."""
    if (split := _shards.split_axis(x)) == axis:
        return _shards.joined(_scan_in_turn(ufunc, _slabs.shards_of(x), axis, dtype), axis)
    if split is not None:
        parts = (_scan_whole(ufunc, shard, axis, dtype) for shard in _slabs.shards_of(x))
        return _shards.joined(parts, split)
    is_at_hand = isinstance(x, Array) or (
        out is None and _slabs.device_of(x) < 0 and x.dtype == dtype and not _core._chunks(x)
    )
    if is_at_hand or x.size <= _slabs.slab_size(x):
        return _scan_whole(ufunc, x, axis, dtype)
    result = new_like(x, x.shape, dtype, order_of(x)) if out is None else out
    cuts = _slabs.cuts(x, result)
    for box in itertools.product(*cuts[:axis], [None], *cuts[axis + 1 :]):
        boxes = [(*box[:axis], span, *box[axis + 1 :]) for span in cuts[axis]]
        scans = _scan_in_turn(ufunc, (x[each] for each in boxes), axis, dtype)
        for each in boxes:
            _core._copy(next(scans), _slabs.memory_of(result)[each])
    return result


def _may_take_slabs(out: Any, a: Any) -> bool:
    """Whether writing a slab of `out` leaves the later slabs of `a` as they are."""
    if out is None or not is_on_host(out, a):
        return False
    return not _core._may_overlap(out, a) or _core._coincide(out, a)


def _run(
    ufunc: Any,
    a: Any,
    axis: int | None,
    dtype: DTypeLike | None,
    given_out: Any,
    launch: Launch,
    prepare: Callable[[Any], Any] = lambda x: x,
    keeps_nan: bool = False,
) -> Any:
    (given_out,) = given_out if isinstance(given_out, tuple) else (given_out,)
    check_meaning({"add": "sum", "multiply": "prod"}.get(ufunc.__name__, "max"), [a], given_out)
    a = as_operand(a) if given_out is None else as_checked(a)
    out: Any = None if given_out is None else as_out(given_out)
    shape = (a.size,) if axis is None else a.shape or (1,)
    at = normalize_axis_index(axis or 0, len(shape))
    wanted = getattr(np, ufunc.__name__).accumulate(np.zeros(1, a.dtype), dtype=dtype).dtype
    if out is not None and dtype is None and wanted.kind != "b":
        wanted = np.result_type(wanted if out.dtype.kind == "b" else a.dtype, out.dtype)
    by_slabs = _may_take_slabs(out, a) and out.shape == shape and not keeps_nan

    def run(x: Any, to: Any) -> Any:
        given = x.reshape(shape)
        x = prepare(given)
        result = _scan(ufunc, x, at, wanted, to if by_slabs and x.shape == shape else None)
        if keeps_nan and given.dtype.kind == "f":
            result = _core._where(_core.isnan(given), given.astype(wanted), result)
        if to is None:
            return result
        if result is not to:  # unlike others, a scan is cast to any out
            deliver(result.astype(to.dtype, copy=False), to, f"{ufunc.__name__}.accumulate")
        return None

    result = fused(run, a, out, **launch)
    return result if out is None else given_out


def _run_as_its_method(
    name: str, ufunc: Any, a: Any, axis: int | None, dtype: Any, out: Any, launch: Launch
) -> Any:
    """pandas and xarray skip NaN. pandas also leaves each in its place."""
    # NumPy's call of the method fails for pandas' nullable dtypes, and it then reads an ndarray.
    if not _meaning.skips_nan(a, name) or not isinstance(
        getattr(a, "dtype", np.dtype(float)), np.dtype
    ):
        return _run(ufunc, a, axis, dtype, out, launch)
    return _run(
        ufunc,
        a,
        axis,
        dtype,
        out,
        launch,
        prepare=lambda x: without_nan(x, ufunc is _core.multiply),
        keeps_nan=not hasattr(a, "dims"),
    )


def accumulate(
    ufunc: Any,
    /,
    array: Any,
    axis: int = 0,
    dtype: DTypeLike | None = None,
    out: Any = None,
    **launch: Unpack[Launch],
) -> Any:
    if not ndim_of(array):
        raise TypeError("cannot accumulate on a scalar")
    if axis is None and ndim_of(array) > 1:
        raise ValueError("accumulate does not allow multiple axes")
    return _run(ufunc, array, axis, dtype, out, launch)


@serves_numpy
@explains
def cumsum(
    a: Any,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    **launch: Unpack[Launch],
) -> Any:
    """The sum of each element and all before it along an axis; by default of the flattened array.

    >>> gs.cumsum([1, 2, 3])
    array([1, 3, 6])
    """
    return _run_as_its_method("cumsum", _core.add, a, axis, dtype, out, launch)


@serves_numpy
@explains
def cumprod(
    a: Any,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    **launch: Unpack[Launch],
) -> Any:
    """The product of each element and all before it along an axis.

    >>> gs.cumprod([2, 3, 4])
    array([ 2,  6, 24])
    """
    return _run_as_its_method("cumprod", _core.multiply, a, axis, dtype, out, launch)


@serves_numpy
@explains
def nancumsum(
    a: Any,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    **launch: Unpack[Launch],
) -> Any:
    """As `cumsum`, with NaN taken as zero.

    >>> gs.nancumsum([1, np.nan, 3])
    array([1., 1., 4.])
    """
    return _run(_core.add, a, axis, dtype, out, launch, lambda x: without_nan(x, 0))


@serves_numpy
@explains
def nancumprod(
    a: Any,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    **launch: Unpack[Launch],
) -> Any:
    """As `cumprod`, with NaN taken as one.

    >>> gs.nancumprod([2, np.nan, 3])
    array([2., 2., 6.])
    """
    return _run(_core.multiply, a, axis, dtype, out, launch, lambda x: without_nan(x, 1))


def _cumulative(
    ufunc: Any,
    x: Any,
    axis: int | None,
    dtype: Any,
    out: Any,
    include_initial: bool,
    launch: Launch,
) -> Any:
    if axis is None and ndim_of(x) > 1:
        raise ValueError("For arrays which have more than one dimension, axis is required.")

    def after_identity(x: Any) -> Any:
        x, at = at_least(1, x), normalize_axis_index(axis or 0, max(x.ndim, 1))
        first = new_like(x, [*x.shape[:at], 1, *x.shape[at + 1 :]], x.dtype)
        return concatenate([filled(first, ufunc is _core.multiply), x], at)

    return _run(
        ufunc, x, axis, dtype, out, launch, after_identity if include_initial else lambda x: x
    )


@serves_numpy
@explains
def cumulative_sum(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    include_initial: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """As `cumsum`, but it does not flatten, and can begin with the sum of nothing.

    >>> gs.cumulative_sum([1, 2], include_initial=True)
    array([0, 1, 3])
    """
    return _cumulative(_core.add, x, axis, dtype, out, include_initial, launch)


@serves_numpy
@explains
def cumulative_prod(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    include_initial: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """As `cumprod`, but it does not flatten, and can begin with the product of nothing.

    >>> gs.cumulative_prod([2, 3], include_initial=True)
    array([1, 2, 6])
    """
    return _cumulative(_core.multiply, x, axis, dtype, out, include_initial, launch)
