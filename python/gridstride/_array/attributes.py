"""What an Array's `flags`, `flat` and `view` give."""

import dataclasses
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._runtime.types import DType
from .allocation import devices_of
from .layout import is_contiguous, strides_of
from .primitives import lend
from .protocols import FUNCTIONS
from .shards import split_axis_of

if TYPE_CHECKING:
    from .array import Array

_FLAGS_BY_LETTER = {
    "C": "c_contiguous", "F": "f_contiguous", "O": "owndata", "W": "writeable", "A": "aligned",
}  # fmt: skip


@dataclasses.dataclass(frozen=True)
class Flags:
    """The flags that the same ndarray would have. They cannot be set."""

    c_contiguous: bool
    f_contiguous: bool
    owndata: bool
    writeable: bool
    aligned: bool = True
    writebackifcopy: bool = False

    contiguous = property(lambda self: self.c_contiguous)
    fortran = property(lambda self: self.f_contiguous)
    fnc = property(lambda self: self.f_contiguous and not self.c_contiguous)
    forc = property(lambda self: self.f_contiguous or self.c_contiguous)

    def __getitem__(self, name: str) -> bool:
        flag = getattr(self, _FLAGS_BY_LETTER.get(name, name.lower()), None)
        if not isinstance(flag, bool):
            raise KeyError(f"Unknown flag {name!r}")
        return flag


def flags_of(x: "Array") -> Flags:
    try:
        _core.check_writeable(x)
    except (TypeError, ValueError):
        is_writeable = False
    else:
        is_writeable = True
    axes = range(x.ndim)
    return Flags(is_contiguous(x, axes), is_contiguous(x, axes[::-1]), x.base is None, is_writeable)


def _comparison(compare: Callable[[Any, Any], Any]) -> Any:
    return lambda flat, other: compare(flat.copy(), other)


class Flat:
    """An Array's elements in C order, to read and write as if it were a vector."""

    def __init__(self, base: "Array") -> None:
        self.base = base

    def _positions(self, key: Any) -> Any:
        device, size = self.base.devices[0], self.base.size
        if key is ... or isinstance(key, slice):
            return FUNCTIONS["arange"](
                *(slice(None) if key is ... else key).indices(size), device=device
            )
        key = FUNCTIONS["asarray"](key, None if np.size(key) else np.int64, device=device)
        if key.dtype == bool and key.shape != (size,):
            raise IndexError(f"a mask for `flat` must be a vector of length {size}")
        return key.nonzero()[0] if key.dtype == bool else key

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Any]:
        return (self.base[index] for index in np.ndindex(self.base.shape))

    def __getitem__(self, key: Any) -> Any:
        key = key[0] if isinstance(key, tuple) and len(key) == 1 else key
        if isinstance(key, int | np.integer):
            return self.base[np.unravel_index(range(len(self))[key], self.base.shape)]
        return self.base.take(self._positions(key))

    def __setitem__(self, key: Any, values: Any) -> None:
        FUNCTIONS["put"](self.base, self._positions(key), values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.copy().__array__(dtype, copy)

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def copy(self) -> "Array":
        return self.base.flatten()


def _shard_as(x: "Array", dtype: DType) -> "Array":
    if x.itemsize != dtype.itemsize and x.shape[-1] * x.itemsize % dtype.itemsize:
        raise ValueError(f"the last axis, in each shard, must have whole elements of {dtype}")
    view = _core.view_as(x, dtype)
    if view is None:
        raise ValueError(f"the elements are not aligned for {dtype}: copy the Array first")
    return view


def viewed_as(x: "Array", dtype: DType) -> "Array":
    """Return a view of the same bytes as another dtype."""
    if not dtype.isnative:
        raise TypeError(f"an Array cannot have the byte order of {dtype}: use byteswap()")
    strides = list(strides_of(x))
    if dtype.itemsize != x.itemsize:
        if not x.ndim or (x.size and x.shape[-1] > 1 and strides[-1] != x.itemsize):
            raise ValueError(
                "to change to a dtype of another size, the last axis must be contiguous"
            )
        strides[-1] = dtype.itemsize
    x = lend(x)  # A fused function could not follow writes through the view.
    if (axis := split_axis_of(x)) is None:
        return _shard_as(x, dtype)
    shards = (_shard_as(_core.shard(x, s), dtype) for s in range(len(devices_of(x))))
    return _core.join(tuple(shards), axis, strides)
