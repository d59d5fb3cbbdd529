"""Allocating Arrays, and copying into, between and out of them."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

from . import _core

# The modules below _array.py know Array only by its base class.
A = TypeVar("A", bound=_core._Value)
Order: TypeAlias = Sequence[int] | None


def devices_of(x: _core._Value) -> tuple[int, ...]:
    return _core._placement(x)[1]


def allocate(
    shape: Sequence[int], dtype: Any, order: Order, devices: Sequence[int], axis: int = 0
) -> Any:
    """An Array split evenly over the devices; on the first if it has no axis to split."""
    return _core._allocate(shape, dtype, order, devices if shape else devices[:1], axis, None)


def allocate_as(model: A, shape: Sequence[int], dtype: Any, order: Order) -> A:
    """An Array on the model's devices, split as the model is as far as its shape allows."""
    axis, devices, lengths = _core._placement(model)
    result: Any
    if 0 <= axis < len(shape):
        sizes = lengths if shape[axis] == model.shape[axis] else None
        result = _core._allocate(shape, dtype, order, devices, axis, sizes)
    else:
        result = allocate(shape, dtype, order, devices)
    return result  # type: ignore[no-any-return]


def filled(array: A, source: Any) -> A:
    _core._copy(source, array)
    return array


def copy_in_c_order(x: A) -> A:
    return filled(allocate_as(x, x.shape, x.dtype, None), x)


def copy_to(source: Any, devices: Sequence[int], dtype: Any) -> Any:
    """An ndarray or Array as a new Array, in its memory order and split along its axis."""
    axis = max(0, _core._placement(source)[0]) if isinstance(source, _core._Value) else 0
    return filled(allocate(source.shape, dtype, _core._order(source), devices, axis), source)


def download(x: _core._Value, out: NDArray[Any] | None = None) -> NDArray[Any]:
    result: NDArray[Any] = _core._copy(x, out, _to_host=True)
    return result
