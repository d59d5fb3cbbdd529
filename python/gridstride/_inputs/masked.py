"""Masked values. Each is a pair of ordinary values: the data, and a mask that is true in the gaps.

Their operators are in masked_rules.py.
"""

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .. import _core
from .._array.allocation import new_like
from .._array.layout import axes_in, order_of
from .._array.primitives import (
    NUMBERS,
    PLAIN_TYPES,
    download,
    evaluate,
    filled,
    is_array,
    is_scalar,
    lend,
)
from .._array.protocols import FUNCTIONS, INSPECTORS, StandIn, run_function
from .._array.value import Value
from .metadata import without_unit
from .sources import Source, StandsForStore, source_of, store_behind
from .stores import Store, masked_error, masked_store_error, open_store

_NUMBER_TYPES = frozenset(NUMBERS)
# NumPy's functions that give what ours do for a masked array. Most others ignore its mask.
_HONOUR_MASKS = {
    "all", "amax", "amin", "any", "around", "clip", "conj", "cumprod", "cumsum", "max",
    "mean", "min", "prod", "ravel", "reshape", "round", "squeeze", "std", "sum", "swapaxes",
    "transpose", "var", "where",
}  # fmt: skip


def arrays_within(x: list[Any] | tuple[Any, ...]) -> Iterator[Any]:
    """Yield the items of nested lists, but skip each list that holds only Python's numbers."""
    if _NUMBER_TYPES.issuperset(map(type, x)):
        return
    for item in x:
        yield from arrays_within(item) if isinstance(item, list | tuple) else [item]


def has_mask_set(x: Any) -> bool:
    mask = getattr(x, "mask", None)
    return isinstance(mask, np.ndarray | np.bool) and mask.dtype == bool and bool(mask.any())


def is_masked(x: Any) -> bool:
    """Whether an operand has masked values, or is of a kind whose results should have a mask."""
    if type(x) in PLAIN_TYPES or isinstance(x, _core.Value):
        return False
    if isinstance(x, list | tuple):
        return any(map(is_masked, arrays_within(x)))
    if isinstance(x, Masked | np.ma.MaskedArray):
        return True
    source = store_behind(x)
    return source.may_be_masked if source else has_mask_set(x)


def _lent(part: Any) -> Any:
    """Return the ndarray of some data or mask. One that has been spilled to a store is read."""
    memory = lend(part) if isinstance(part, Value) else part
    return download(memory) if isinstance(memory, Value) else memory


def _view(name: str) -> Any:
    """A method that does the same to the data and the mask."""

    def view(self: "Masked", /, *args: Any, **kwargs: Any) -> "Masked":
        data, mask = (getattr(part, name)(*args, **kwargs) for part in (self.data, self.mask))
        return self.like(data, mask)

    return view


def _forward(name: str) -> Callable[..., Any]:
    """Make a method that calls the public function of this name."""

    def method(self: "Masked", /, *args: Any, **kwargs: Any) -> Any:
        self.check_like_np_ma(name)
        return _without_invalid(name, FUNCTIONS[name](self, *args, **kwargs))

    return method


def _without_invalid(name: str, result: Any) -> Any:
    """Mask the means and deviations along an axis that are not finite, as np.ma's division does."""
    if name not in ("mean", "std", "var") or not isinstance(result, Masked):
        return result
    if result.stores is not None or not result.has_mask or not result.ndim:
        return result
    return result.like(result.data, result.mask | ~_core.isfinite(result.data))


class Masked(NDArrayOperatorsMixin, StandIn):
    """What the engine has in place of a masked array. The mask has the data's shape.

    `stores` holds the stores that the mask comes from, or is None if a real masked array has a part
    in it. A result from stores that turn out to have no gaps is returned as a plain ndarray.
    """

    # Like np.ma's, an array that was made without a mask gets one when it first needs one. Until
    # then, `mask` is all false and is not written.
    has_mask = True

    def __init__(self, data: Any, mask: Any, stores: frozenset[Store] | None = None) -> None:
        self.data: Value = data
        self._gaps: Value = mask
        self.stores = stores
        self.hardmask = False
        self.fill: Any = None  # the fill value, or None for NumPy's default

    def like(self, data: Any, mask: Any) -> "Masked":
        """Pair other data and another mask, with this array's settings."""
        other = Masked(data, mask, self.stores)
        other.has_mask, other.hardmask = self.has_mask, self.hardmask
        other.fill = self.fill if data.dtype == self.dtype else None
        return other

    @property
    def mask(self) -> Value:
        return self._gaps

    @mask.setter
    def mask(self, mask: Any) -> None:
        self.write_mask(..., mask)

    @property
    def fill_value(self) -> Any:
        return np.ma.default_fill_value(self.dtype) if self.fill is None else self.fill

    @classmethod
    def of(cls, x: Any) -> "Masked":
        """Read any operand, masked or not, as a pair of ndarrays, stores or placeholders."""
        if isinstance(x, Masked):
            return x
        if isinstance(x, StandsForStore):
            return cls.of(x.read())
        if isinstance(x, list | tuple) and is_masked(x):
            items, stack = list(map(cls.of, x)), FUNCTIONS["stack"]
            data, masks = ([getattr(item, part) for item in items] for part in ("data", "mask"))
            return cls(stack(data), stack(masks), stores_of(items))
        if (source := source_of(x)) is not None:
            return cls.of_store(source) if source.has_slabs else cls.of(source.read_whole())
        values = x if isinstance(x, _core.Value) else np.asarray(without_unit(x))
        mask = x.mask if is_masked(x) else np.ma.nomask
        pair = cls(values, mask, None if is_masked(x) else frozenset())
        if np.shape(mask) != values.shape or not isinstance(mask, np.ndarray):
            pair = cls(values, np.broadcast_to(mask, values.shape), pair.stores)
            pair.has_mask = bool(np.any(mask))
        if isinstance(x, np.ma.MaskedArray) and x is not np.ma.masked:
            pair.fill, pair.hardmask = x._fill_value, x.hardmask  # type: ignore[attr-defined]
        return pair

    @classmethod
    def of_store(cls, source: Source) -> "Masked":
        numbers, gaps = open_store(source, "data"), open_store(source, "mask")
        return cls(numbers.operand(), gaps.operand(), frozenset([numbers]))

    def finished(self, data: Any, mask: Any) -> Any:
        """Return what the caller gets, given the computed data and mask."""
        is_plain = self.stores is not None and not any(s.has_shown_mask for s in self.stores)
        if is_plain and not np.any(mask):
            return data
        if not isinstance(data, np.ndarray):
            return np.ma.masked if mask else data
        mask = mask if self.has_mask else np.ma.nomask
        return np.ma.MaskedArray(data, mask, fill_value=self.fill, hard_mask=self.hardmask)

    def as_real(self, data: Any, mask: Any, given: Any) -> Any:
        """As `finished`, but an argument is `given` back, with any mask that it has gained."""
        if given is None:
            return self.finished(data, mask)
        if self.has_mask and given.mask is np.ma.nomask:
            given._mask = mask  # which views that were made meanwhile share
        return given

    def lend(self, given: Any) -> Any:
        data, mask = map(_lent, (self.data, self.mask))
        return self.as_real(data[()] if is_scalar(self.data) else data, mask, given)

    def attribute(self, name: str) -> object:
        if name == "mask" and not self.has_mask:
            return np.ma.nomask
        if name not in ("data", "mask", "T", "real", "imag"):
            raise AttributeError(name)
        return getattr(self, name)

    real_class = property(lambda self: np.ma.MaskedArray)
    bytes_to_lend = property(lambda self: self.nbytes)

    def or_scalar(self) -> Any:
        """Return a single element as np.ma does: as a plain scalar, or as np.ma.masked itself."""
        if not is_scalar(self.data):
            return self
        if self.has_mask:
            evaluate(self.data, self.mask)
        return np.ma.masked if self.has_mask and self.mask else self.data

    def without_mask(self) -> Value:
        return self.data

    def unmasked(self) -> Value:
        """Return the data, for a use that cannot honour a mask. Refuse if anything is masked."""
        if self.has_mask and _core.any(self.mask):
            if sources := [store.source for store in self.stores or ()]:
                raise masked_store_error(sources[0])
            raise masked_error("array", "a", self.dtype)
        return self.data

    def filled(self, fill_value: Any = None) -> Value:
        """The data, with a value in place of what is masked."""
        if not self.has_mask:  # np.ma then returns the data itself
            return self.data
        value: Any = self.fill_value if fill_value is None else fill_value
        value = value if isinstance(value, _core.Value) else np.asarray(value)
        return _core.where(self.mask, value.astype(self.dtype), self.data)

    def count(self, axis: Any = None, keepdims: bool = False) -> Any:
        """How many elements are not masked."""
        masked = _core.sum(self.mask, axis, keepdims=keepdims)
        return self.size // max(masked.size, 1) - masked

    def compressed(self) -> Any:
        """The elements that are not masked, as a vector."""
        return self.data[_core.logical_not(self.mask)]

    shape = property(lambda self: self.data.shape)
    ndim = property(lambda self: self.data.ndim)
    size = property(lambda self: self.data.size)
    dtype = property(lambda self: self.data.dtype.newbyteorder("="))
    itemsize = property(lambda self: self.data.itemsize)
    nbytes = property(lambda self: self.data.nbytes)
    T = property(lambda self: self.transpose())
    real = property(lambda self: self.like(self.data.real, self.mask))
    imag = property(lambda self: self.like(self.data.imag, self.mask))
    copy, squeeze, swapaxes, transpose = map(_view, ("copy", "squeeze", "swapaxes", "transpose"))
    sum, prod, min, max, mean, var, std = map(
        _forward, ("sum", "prod", "min", "max", "mean", "var", "std")
    )
    argmin, argmax, any, all, clip = map(_forward, ("argmin", "argmax", "any", "all", "clip"))
    argsort, conj, cumsum, round = map(_forward, ("argsort", "conj", "cumsum", "round"))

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

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.unmasked(), dtype, copy=copy)

    if TYPE_CHECKING:  # masked_rules.py defines it

        def __array_ufunc__(
            self, ufunc: Any, method: Any, /, *inputs: Any, **kwargs: Any
        ) -> Any: ...

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        self.check_like_np_ma(function.__name__)
        result = run_function(self, function, types, args, kwargs)
        return _without_invalid(function.__name__, result)

    def check_like_np_ma(self, name: str) -> None:
        """Leave a function to NumPy if ours would treat a real masked array in another way."""
        if self.stores is None and name not in _HONOUR_MASKS and name not in INSPECTORS:
            raise TypeError(f"NumPy's {name} has its own way with a masked array")


def _data_of_key(key: Any) -> Any:
    """As in np.ma, the mask of an index plays no part."""
    if isinstance(key, tuple):
        return tuple(map(_data_of_key, key))
    return key.data if isinstance(key, Masked | np.ma.MaskedArray) else key


def stores_of(operands: list[Masked]) -> frozenset[Store] | None:
    """Return the `stores` of a result of these operands."""
    if any(x.stores is None for x in operands):
        return None
    return frozenset(store for x in operands for store in x.stores or ())


def data_of(x: Any) -> Any:
    return x.data if isinstance(x, Masked) else x


def with_mask(data: Any, mask: Any, *operands: Any) -> Any:
    """Pair a result of the operands with a mask, which is broadcast to it."""
    stores = stores_of([x for x in operands if isinstance(x, Masked)])
    data = data if hasattr(data, "shape") else np.asarray(data)
    if is_array(data):
        if _core.any(mask):
            raise TypeError(
                "the result would have masked values, but an Array cannot have a mask: "
                "pass only host data, or fill the masked values first, as a.filled(np.nan) does"
            )
        return data
    order = order_of(data) if data.ndim else None
    return Masked(data, filled(new_like(data, data.shape, bool, order), mask), stores)


def masked_like(data: Any, *operands: Any, also: Any = None) -> Any:
    """Mask an elementwise result wherever any operand is masked, and wherever `also` is true."""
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
