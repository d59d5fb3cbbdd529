"""Masked values, which are a pair of ordinary ones: the data, and a mask that is true where a value
is missing."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import _core, _dispatch, _meaning, _stores
from ._placement import download, filled, new_like
from ._value import method

_NUMBERS = {int, float, complex, bool}
_PLAIN = {np.ndarray, type(None), *_NUMBERS}


def arrays_within(x: list[Any] | tuple[Any, ...]) -> Iterator[Any]:
    """The items of nested lists that are not plain numbers."""
    for item in () if _NUMBERS.issuperset(map(type, x)) else x:
        yield from arrays_within(item) if isinstance(item, list | tuple) else [item]


def has_mask_set(x: Any) -> bool:
    mask = getattr(x, "mask", None)
    return isinstance(mask, np.ndarray | np.bool) and mask.dtype == bool and bool(mask.any())


def is_masked(x: Any) -> bool:
    """Whether an operand has masked values, or is of a kind whose results should have a mask."""
    if type(x) in _PLAIN or isinstance(x, _core._Value):
        return False
    if isinstance(x, list | tuple):
        return any(map(is_masked, arrays_within(x)))
    if isinstance(x, Masked | np.ma.MaskedArray):
        return True
    return has_mask_set(x) or isinstance(_stores.probe(x), np.ma.MaskedArray)


def _view(name: str) -> Any:
    """A method that does the same to the data and the mask."""

    def view(self: "Masked", /, *args: Any, **kwargs: Any) -> "Masked":
        data, mask = (getattr(part, name)(*args, **kwargs) for part in (self.data, self.mask))
        return self.like(data, mask)

    return view


class Masked(NDArrayOperatorsMixin):
    """What a fused function sees in place of a masked array. The mask has the data's shape.

    If all masks behind it are those of `stores`, and these show none, it ends as a plain ndarray.
    """

    def __init__(self, data: Any, mask: Any, stores: frozenset[Any] | None = None) -> None:
        self.data, self._mask, self.stores = data, mask, stores
        self.is_file = self.hardmask = False
        self.fill: Any = None  # unless it is NumPy's default

    def like(self, data: Any, mask: Any) -> "Masked":
        """Other parts, with what else is known of this array."""
        other = Masked(data, mask, self.stores)
        other.hardmask = self.hardmask
        other.fill = self.fill if data.dtype == self.dtype else None
        return other

    @property
    def mask(self) -> Any:
        return self._mask  # which is also where np.ma looks

    @mask.setter
    def mask(self, mask: Any) -> None:
        self._write_mask(..., mask)

    @property
    def fill_value(self) -> Any:
        return np.ma.default_fill_value(self.dtype) if self.fill is None else self.fill

    @classmethod
    def of(cls, x: Any) -> "Masked":
        """Any operand as a pair of ndarrays, stores or placeholders."""
        if isinstance(x, Masked):
            return x
        if isinstance(x, list | tuple) and is_masked(x):
            items, stack = list(map(cls.of, x)), _dispatch.FUNCTIONS["stack"]
            data, mask = ([getattr(item, part) for item in items] for part in ("data", "mask"))
            return cls(stack(data), stack(mask), stores_of(items))
        if isinstance(empty := _stores.probe(x), np.ma.MaskedArray):
            numbers, gaps = (_stores.opened(x, empty.dtype, part) for part in ("data", "mask"))
            return cls(numbers.operand(), gaps.operand(), frozenset([numbers]))
        values = x if isinstance(x, _core._Value) else np.asarray(_meaning.bare(x))
        if not is_masked(x):
            return cls(values, np.broadcast_to(False, values.shape), frozenset())
        pair = cls(values, x.mask if np.ndim(x.mask) else np.broadcast_to(x.mask, values.shape))
        if isinstance(x, np.ma.MaskedArray) and x is not np.ma.masked:
            pair.fill, pair.hardmask = x._fill_value, x.hardmask  # type: ignore[attr-defined]
        return pair

    def finished(self, data: Any, mask: Any) -> Any:
        """What the caller gets, once the two have been computed."""
        is_plain = self.stores is not None and not any(s.has_shown_mask for s in self.stores)
        if is_plain or self.is_file:
            return data
        if not isinstance(data, np.ndarray):
            return np.ma.masked if mask else data
        return np.ma.MaskedArray(data, mask, fill_value=self.fill)

    def unmasked(self) -> Any:
        """The data, for what has no meaning for masks."""
        if _core.any(self.mask):
            raise _stores.masked_error("array", "a", self.dtype)
        return self.data

    def filled(self, fill_value: Any = None) -> Any:
        """The data, with a value in place of what is masked."""
        value: Any = self.fill_value if fill_value is None else fill_value
        value = value if isinstance(value, _core._Value) else np.asarray(value)
        return _core._where(self.mask, value.astype(self.dtype), self.data)

    def count(self, axis: Any = None, keepdims: bool = False) -> Any:
        """How many elements are not masked."""
        masked = _core.sum(self.mask, axis, keepdims=keepdims)
        return self.size // max(masked.size, 1) - masked

    def compressed(self) -> Any:
        """The elements that are not masked, as a vector."""
        return self.data[_core.logical_not(self.mask)]

    def _on_host(self) -> Any:
        return np.ma.MaskedArray(download(self.data), download(self.mask))

    def tolist(self) -> Any:
        return self._on_host().tolist()

    _data = property(lambda self: self.data)
    shape = property(lambda self: self.data.shape)
    ndim = property(lambda self: self.data.ndim)
    size = property(lambda self: self.data.size)
    dtype = property(lambda self: self.data.dtype.newbyteorder("="))
    itemsize = property(lambda self: self.data.itemsize)
    T = property(lambda self: self.transpose())
    real = property(lambda self: self.like(self.data.real, self.mask))
    imag = property(lambda self: self.like(self.data.imag, self.mask))
    copy, flatten, ravel, reshape = map(_view, ("copy", "flatten", "ravel", "reshape"))
    squeeze, swapaxes, transpose = map(_view, ("squeeze", "swapaxes", "transpose"))
    sum, prod, min, max, mean, var, std = map(
        method, ("sum", "prod", "min", "max", "mean", "var", "std")
    )
    argmin, argmax, any, all, clip = map(method, ("argmin", "argmax", "any", "all", "clip"))
    argsort, conj, cumsum, round = map(method, ("argsort", "conj", "cumsum", "round"))

    def astype(self, *args: Any, **kwargs: Any) -> "Masked":
        return self.like(self.data.astype(*args, **kwargs), self.mask.copy())

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        key = _without_masks(key)
        view = self.like(self.data[key], self.mask[key])
        return view.copy() if self.is_file else view

    def __setitem__(self, key: Any, values: Any) -> None:
        key, given = _without_masks(key), Masked.of(values) if is_masked(values) else None
        self.check_writeable()
        if values is not np.ma.masked:
            self.data[key] = values if given is None else given.data
        self._write_mask(key, False if given is None else given.mask)

    def check_writeable(self) -> None:
        if self.is_file:
            raise TypeError(
                "a fused function cannot write to a store that can have masked values: return the "
                "result, and give the store as out="
            )
        if self.hardmask:
            raise TypeError("an array with a hard mask cannot be written: call a.soften_mask()")

    def _write_mask(self, key: Any, mask: Any) -> None:
        """A masked array that was made with no mask has no memory for one."""
        self.check_writeable()
        is_value = isinstance(self.mask, _core._Value)
        if not self.ndim or any(_core._strides(self.mask) if is_value else self.mask.strides):
            self.mask[key] = _without_masks(mask)
        elif mask is not False and _core.any(mask):
            raise TypeError("this masked array has no mask to write to: first set a.mask = False")

    def __bool__(self) -> bool:
        return bool(self.filled(False))

    def __float__(self) -> float:
        return float(self.astype(float).filled(np.nan))

    def __int__(self) -> int:
        return int(self.unmasked())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.unmasked(), dtype, copy=copy)

    def __repr__(self) -> str:
        return repr(self._on_host())

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return _dispatch.run_ufunc(self, ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _dispatch.run_function(self, function, types, args, kwargs)

    def _unsupported(self, what: str) -> TypeError:
        return TypeError(f"{what} is not implemented for masked values in a fused function")


def _without_masks(key: Any) -> Any:
    """A masked truth value selects nothing."""
    if isinstance(key, tuple):
        return tuple(map(_without_masks, key))
    if isinstance(key, Masked):
        return key.filled(False) if key.dtype == bool else key.unmasked()
    return key


def stores_of(operands: list[Masked]) -> frozenset[Any] | None:
    sets = [x.stores for x in operands]
    return None if None in sets else frozenset().union(*sets)  # type: ignore[arg-type]


def data_of(x: Any) -> Any:
    return x.data if isinstance(x, Masked) else x


def with_mask(data: Any, mask: Any, *operands: Any) -> Any:
    """A result of the operands. The mask broadcasts to it."""
    stores = stores_of([x for x in operands if isinstance(x, Masked)])
    data = data if hasattr(data, "shape") else np.asarray(data)
    if hasattr(type(data), "devices"):
        return Masked(data, mask).unmasked()
    return Masked(data, filled(new_like(data, data.shape, bool), mask)[()], stores)


def masked_like(data: Any, *operands: Any) -> Any:
    """An elementwise result, which is masked where any operand is."""
    masks = [x.mask for x in operands if isinstance(x, Masked)]
    if not masks:
        return data
    while len(masks) > 1:
        masks.append(_core.logical_or(masks.pop(), masks.pop()))
    result = with_mask(data, masks[0], *operands)
    first = next(x for x in operands if isinstance(x, Masked))
    if isinstance(result, Masked) and result.dtype == first.dtype:
        result.fill = first.fill
    return result
