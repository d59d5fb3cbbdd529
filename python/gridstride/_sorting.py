"""Sorting: by CUB on a GPU, and by NumPy on the CPU."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core, _errors, _html, _shards, _slabs, _tables, _views
from ._array import Array
from ._composite import composite
from ._device import CPU
from ._indexing import take_along_axis
from ._masked import Masked, with_mask
from ._order import from_keys, key_bits, keys_of, mirrored, nan_rank
from ._placement import allocate_as, at_least, copy_like, filled, laid_out, new_like, order_of
from ._types import Launch, Operand

__all__ = ["argsort", "sort"]

SORTING_NS = 8  # for an element, on one core
MAX_NUMBERED = 2**32  # elements of a line, whose positions are sorted as uint32


def _check_room(x: Any, axis: int, needs_order: bool) -> None:
    """A line must fit a GPU, with its keys thrice; and so must its positions, if they move too."""
    length, device = x.shape[axis], _slabs.device_of(x, SORTING_NS)
    if device == CPU:
        return
    needed = length * (3 * min(max(x.itemsize, 4), 8) + 12 * needs_order)
    room = _core._host_devices()[1] - (x.nbytes // len(x.devices) if isinstance(x, Array) else 0)
    if needed > room:
        message = (
            f"sorting {length} elements takes {_html.size(needed)} on one GPU, which has room for "
            f"{_html.size(max(room, 0))}: sort on the CPU. Quantiles need no sort"
        )
        raise _errors.build("OutOfMemoryError", message, 2, "cudaErrorMemoryAllocation", device, 0)
    if needs_order and length > MAX_NUMBERED:
        raise ValueError(f"a GPU orders at most {MAX_NUMBERED} elements in a line, not {length}")


def lexical_order(columns: Iterable[Any], axis: int) -> Any:
    """The stable order by several arrays, from the one that matters least."""
    order = None
    for x in columns:
        within = order_of_lines(x if order is None else take_along_axis(x, order, axis), axis)
        order = within if order is None else take_along_axis(order, within, axis)
    return order


def _stable_keys(x: Any) -> Any:
    return keys_of(x + 0 if x.dtype.kind == "f" else x)  # which makes -0 equal to 0


def _flat_order_on_gpu(rows: Any) -> Any:
    """Sorts all elements as one line, and then stably by their rows."""
    numbers = _tables.positions(rows.shape).astype("u4")
    order = _core._sort(_stable_keys(rows), numbers, axis=0, _option=key_bits(rows))
    if bits := (rows.size // rows.shape[-1] - 1).bit_length():
        order = _core._sort(order // rows.shape[-1], order, axis=0, _option=bits)
    return order


def _order_on_cpu(x: Any, axis: int) -> Any:
    if x.itemsize > 4 or x.shape[axis] > MAX_NUMBERED:
        order = np.argsort(_slabs.as_ndarray(x.astype(x.dtype)), axis, stable=True)
        return filled(new_like(x, x.shape, np.int64), order)
    # NumPy's fast sort is not stable, but with its position no key has an equal.
    numbers = _tables.positions([x.shape[axis], *[1] * (x.ndim - 1 - axis)]).astype("u8")
    return _sort_slab(_stable_keys(x).astype("u8") << 32 | numbers, axis).astype("u4").astype("i8")


def _order_slab(x: Any, axis: int) -> Any:
    if _slabs.device_of(x) == CPU:
        return _order_on_cpu(x, axis)
    if x.dtype.kind == "c":
        return lexical_order([x.imag, x.real, nan_rank(x)], axis)
    order = _flat_order_on_gpu(_views.moveaxis(x, axis, -1))
    order = order if x.size == x.shape[axis] else order % x.shape[axis]
    return _views.moveaxis(order, -1, axis).astype(np.int64)


def _sort_slab(x: Any, axis: int, stable: bool = False) -> Any:
    # Among equal numbers, only the signs of zeros and of NaN show the order.
    stable = stable and x.dtype.kind in "fc"
    stable = stable and (x.dtype.kind == "c" or bool(_core.any(_core.signbit(x) & ~(x < 0))))
    if _slabs.device_of(x) == CPU:
        result = copy_like(x, "K")
        _slabs.as_ndarray(result).sort(axis, stable=stable)
        return result
    if x.dtype.kind == "c":
        return take_along_axis(x, _order_slab(x, axis), axis)
    if x.size == x.shape[axis] and not stable:
        return from_keys(_core._sort(keys_of(x), None, axis=0, _option=key_bits(x)), x.dtype)
    rows = _views.moveaxis(x, axis, -1)
    return _views.moveaxis(_core._lookup(rows, _flat_order_on_gpu(rows)), -1, axis)


def _each_line(function: Callable[[Any], Any], x: Any, axis: int, dtype: Any) -> Any:
    result = _slabs.map_lines(function, x, [axis], x.shape, dtype)
    is_gathered = _shards.split_axis(x) == axis
    return filled(allocate_as(x, x.shape, dtype, order_of(x)), result) if is_gathered else result


def sorted_lines(x: Any, axis: int, stable: bool = False) -> Any:
    _check_room(x, axis, stable or x.dtype.kind == "c" or x.size > x.shape[axis])
    return _each_line(functools.partial(_sort_slab, axis=axis, stable=stable), x, axis, x.dtype)


def order_of_lines(x: Any, axis: int) -> Any:
    _check_room(x, axis, True)
    return _each_line(functools.partial(_order_slab, axis=axis), x, axis, np.int64)


def _lines(a: Any, axis: int | None, kind: Any, order: Any, stable: Any) -> tuple[Any, int]:
    np.empty(0).sort(kind=kind, order=order, stable=stable)  # which checks them
    a = a.reshape(-1) if axis is None else a
    return a, normalize_axis_index(axis or 0, a.ndim)


@composite("concatenate", masked="a")
def sort(
    a: Operand,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """A copy that is sorted along an axis, with NaN last, and masked values after.

    Each line must fit one device.

    >>> gs.sort([3, 1, 2])
    array([1, 2, 3])
    """
    a, axis = _lines(a, axis, kind, order, stable)
    stable = bool(stable) or str(kind)[0] in "smSM"
    if isinstance(a, Masked):
        indices = argsort(a, axis, descending=descending)
        data, mask = (take_along_axis(x, indices, axis) for x in (a.data, a.mask))
        return with_mask(laid_out(data, order_of(a.data)), mask, a)
    if descending:
        return laid_out(mirrored(sorted_lines(mirrored(a), axis, stable)), order_of(a))
    return laid_out(sorted_lines(a, axis, stable), order_of(a))


@composite("count_nonzero", masked="a")
def argsort(
    a: Operand,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    **launch: Unpack[Launch],
) -> Any:
    """The indices that would sort along an axis. Equal elements always keep their order.

    >>> gs.argsort([3, 1, 2])
    array([1, 2, 0])
    """
    a, axis = _lines(at_least(1, a), axis, kind, order, stable)
    a = mirrored(a) if descending else a
    if isinstance(a, Masked):
        return laid_out(lexical_order([a.filled(0), a.mask], axis), range(a.ndim))
    return laid_out(order_of_lines(a, axis), range(a.ndim))
