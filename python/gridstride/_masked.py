"""Masked values, which are a pair of ordinary ones: the data, and a mask that is true where a value
is missing."""

import functools
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import _core, _dispatch, _meaning, _stores
from ._placement import axes_in, download, filled, new_like, order_of
from ._sources import Source, source_of
from ._value import method

_NUMBERS = {int, float, complex, bool}
_PLAIN = {np.ndarray, type(None), *_NUMBERS}


class StandsForStore:
    """The base of StoreArgument, for the modules below that one."""

    source: Source

    def read(self) -> Any:
        raise NotImplementedError


def store_behind(x: Any) -> Source | None:
    """Describe a store, or the one that an argument of a fused function stands for."""
    return x.source if isinstance(x, StandsForStore) else source_of(x)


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
    source = store_behind(x)
    return source.may_be_masked if source else has_mask_set(x)


def _view(name: str) -> Any:
    """A method that does the same to the data and the mask."""

    def view(self: "Masked", /, *args: Any, **kwargs: Any) -> "Masked":
        data, mask = (getattr(part, name)(*args, **kwargs) for part in (self.data, self.mask))
        return self.like(data, mask)

    return view


def _operator(name: str, is_reflected: bool = False) -> Any:
    def apply(self: "Masked", other: Any) -> Any:
        operands = (other, self) if is_reflected else (self, other)
        # A NumPy scalar on the left calls the ufunc, where an ndarray would defer to np.ma.
        is_ufunc = is_reflected and getattr(other, "_is_scalar", False)
        return _dispatch.MASKED_RULES["ufunc" if is_ufunc else "operator"](name, *operands)

    return apply


def _in_place(name: str) -> Any:
    def apply(self: "Masked", other: Any) -> Any:
        return _dispatch.MASKED_RULES["in_place"](name, self, other)

    return apply


def _all_three(name: str) -> tuple[Any, Any, Any]:
    return _operator(name), _operator(name, is_reflected=True), _in_place(name)


class Masked(NDArrayOperatorsMixin):
    """What a fused function sees in place of a masked array. The mask has the data's shape.

    If all masks behind it are those of `stores`, and these show none, it ends as a plain ndarray.
    """

    # Like np.ma's, an array that was made without a mask gets one when it first needs one. Until
    # then, `mask` is all false and is not written.
    has_mask = True

    def __init__(self, data: Any, mask: Any, stores: frozenset[Any] | None = None) -> None:
        self.data, self._gaps, self.stores = data, mask, stores
        self.hardmask = False
        self.fill: Any = None  # unless it is NumPy's default

    def like(self, data: Any, mask: Any) -> "Masked":
        """Other parts, with what else is known of this array."""
        other = Masked(data, mask, self.stores)
        other.has_mask, other.hardmask = self.has_mask, self.hardmask
        other.fill = self.fill if data.dtype == self.dtype else None
        return other

    @property
    def mask(self) -> Any:
        return self._gaps

    @mask.setter
    def mask(self, mask: Any) -> None:
        self.write_mask(..., mask)

    @property
    def fill_value(self) -> Any:
        return np.ma.default_fill_value(self.dtype) if self.fill is None else self.fill

    @classmethod
    def of(cls, x: Any) -> "Masked":
        """Any operand as a pair of ndarrays, stores or placeholders."""
        if isinstance(x, Masked):
            return x
        if isinstance(x, StandsForStore):
            return cls.of(x.read())
        if isinstance(x, list | tuple) and is_masked(x):
            items, stack = list(map(cls.of, x)), _dispatch.FUNCTIONS["stack"]
            data, masks = ([getattr(item, part) for item in items] for part in ("data", "mask"))
            return cls(stack(data), stack(masks), stores_of(items))
        if (source := source_of(x)) is not None:
            if not source.has_slabs:
                return cls.of(source.read_whole())
            numbers, gaps = _stores.opened(source, "data"), _stores.opened(source, "mask")
            return cls(numbers.operand(), gaps.operand(), frozenset([numbers]))
        values = x if isinstance(x, _core._Value) else np.asarray(_meaning.bare(x))
        mask = x.mask if is_masked(x) else np.ma.nomask
        pair = cls(values, mask, None if is_masked(x) else frozenset())
        if np.shape(mask) != values.shape or not isinstance(mask, np.ndarray):
            pair._gaps, pair.has_mask = np.broadcast_to(mask, values.shape), bool(np.any(mask))
        if isinstance(x, np.ma.MaskedArray) and x is not np.ma.masked:
            pair.fill, pair.hardmask = x._fill_value, x.hardmask  # type: ignore[attr-defined]
        return pair

    def finished(self, data: Any, mask: Any) -> Any:
        """What the caller gets, once the two have been computed."""
        is_plain = self.stores is not None and not any(s.has_shown_mask for s in self.stores)
        if is_plain and not np.any(mask):
            return data
        if not isinstance(data, np.ndarray):
            return np.ma.masked if mask else data
        mask = mask if self.has_mask else np.ma.nomask
        return np.ma.MaskedArray(data, mask, fill_value=self.fill)

    def or_scalar(self) -> Any:
        """Where np.ma gives one element, that is a plain scalar or else np.ma.masked itself."""
        if not getattr(self.data, "_is_scalar", isinstance(self.data, np.generic)):
            return self
        if self.has_mask:
            _core._settle((self.data, self.mask), False)
        return np.ma.masked if self.has_mask and self.mask else self.data

    def unmasked(self) -> Any:
        """The data, for what has no meaning for masks."""
        if self.has_mask and _core.any(self.mask):
            if sources := [store.source for store in self.stores or ()]:
                raise _stores.masked_store_error(sources[0])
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

    # The functions and operators of np.ma read these two, and need real ndarrays.
    _data = property(lambda self: np.asarray(self.data))
    _mask = property(lambda self: np.asarray(self.mask) if self.has_mask else np.ma.nomask)
    shape = property(lambda self: self.data.shape)
    ndim = property(lambda self: self.data.ndim)
    size = property(lambda self: self.data.size)
    dtype = property(lambda self: self.data.dtype.newbyteorder("="))
    itemsize = property(lambda self: self.data.itemsize)
    T = property(lambda self: self.transpose())
    real = property(lambda self: self.like(self.data.real, self.mask))
    imag = property(lambda self: self.like(self.data.imag, self.mask))
    copy, squeeze, swapaxes, transpose = map(_view, ("copy", "squeeze", "swapaxes", "transpose"))
    sum, prod, min, max, mean, var, std = map(
        method, ("sum", "prod", "min", "max", "mean", "var", "std")
    )
    argmin, argmax, any, all, clip = map(method, ("argmin", "argmax", "any", "all", "clip"))
    argsort, conj, cumsum, round = map(method, ("argsort", "conj", "cumsum", "round"))

    def _one_order(self, order: str) -> str:
        """The order for both parts, whose own layouts may differ."""
        if order not in ("A", "K"):
            return order
        return "C" if axes_in(self.data, "A") == range(self.ndim) else "F"

    def ravel(self, order: str = "C") -> Any:
        return _view("ravel")(self, self._one_order(order))

    def flatten(self, order: str = "C") -> Any:
        return _view("flatten")(self, self._one_order(order))

    def reshape(self, *shape: Any, order: str = "C") -> Any:
        return _view("reshape")(self, *shape, order=self._one_order(order))

    def astype(self, *args: Any, **kwargs: Any) -> "Masked":
        return self.like(self.data.astype(*args, **kwargs), self.mask.copy("K"))

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        key = _data_of_key(key)
        return self.like(self.data[key], self.mask[key]).or_scalar()

    def __setitem__(self, key: Any, values: Any) -> None:
        self.check_writeable()
        if values is np.ma.masked:
            self.write_mask(key, True)
        elif is_masked(values):
            given = Masked.of(values)
            self.data[_data_of_key(key)] = given.data
            self.write_mask(key, given.mask if given.has_mask else False)
        else:
            self.data[_data_of_key(key)] = values
            if not isinstance(key, Masked | np.ma.MaskedArray):  # which in np.ma unmasks nothing
                self.write_mask(key, False)

    def check_writeable(self) -> None:
        if self.hardmask:
            raise TypeError("an array with a hard mask cannot be written: call a.soften_mask()")

    def write_mask(self, key: Any, mask: Any) -> None:
        self.check_writeable()
        if not self.has_mask and mask is not False:
            blank = new_like(self.data, self.shape, bool, order_of(self.data))
            self._gaps, self.has_mask = filled(blank, False), True
        if self.has_mask:
            self.mask[_data_of_key(key)] = data_of(mask)

    # Of the other operators, np.ma leaves the binary ones to NumPy's ufuncs.
    __add__, __radd__, __iadd__ = _all_three("add")
    __sub__, __rsub__, __isub__ = _all_three("subtract")
    __mul__, __rmul__, __imul__ = _all_three("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _all_three("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _all_three("floor_divide")
    __pow__, __rpow__, __ipow__ = _all_three("power")
    __lt__, __le__, __eq__ = map(_operator, ("less", "less_equal", "equal"))
    __gt__, __ge__, __ne__ = map(_operator, ("greater", "greater_equal", "not_equal"))
    __iand__, __ior__, __ixor__ = map(_in_place, ("bitwise_and", "bitwise_or", "bitwise_xor"))
    __imod__, __ilshift__, __irshift__ = map(_in_place, ("remainder", "left_shift", "right_shift"))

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
        ours = _dispatch.ufunc_like(ufunc)
        if method == "__call__" and isinstance(ours, _core._Ufunc) and not kwargs:
            return _dispatch.MASKED_RULES["ufunc"](ours.__name__, *inputs)
        return _dispatch.run_ufunc(self, ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _dispatch.run_function(self, function, types, args, kwargs)

    def _unsupported(self, what: str) -> TypeError:
        return TypeError(f"{what} is not implemented for masked values in a fused function")


def _data_of_key(key: Any) -> Any:
    """As in np.ma, the mask of an index plays no part."""
    if isinstance(key, tuple):
        return tuple(map(_data_of_key, key))
    return key.data if isinstance(key, Masked | np.ma.MaskedArray) else key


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
    order = order_of(data) if data.ndim else None
    return Masked(data, filled(new_like(data, data.shape, bool, order), mask), stores)


def masked_like(data: Any, *operands: Any, also: Any = None) -> Any:
    """An elementwise result, which is masked where any operand is, and where `also` is true."""
    pairs = [x for x in operands if isinstance(x, Masked)]
    if not pairs:
        return data
    masks = [x.mask for x in pairs if x.has_mask] + ([] if also is None else [also])
    mask = functools.reduce(_core.logical_or, masks) if masks else False
    result = with_mask(data, mask, *operands)
    if isinstance(result, Masked):
        result.has_mask = bool(masks)
        result.fill = pairs[0].fill if result.dtype == pairs[0].dtype else None
    return result
