"""StoreArgument: what the engine has behind the proxy of a store."""

import math
import operator
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import _core
from .._array.primitives import evaluate, is_array, materialize
from .._array.value import Value
from .._inputs.identity import Identity, identify_memory_map, is_instance
from .._inputs.masked import Masked, data_of
from .._inputs.rows import RowsInFront, streamable_rows
from .._inputs.sources import Source, StandsForStore, source_of
from .._inputs.stores import forget_blocks, open_store
from .reach import module_of
from .store_writes import assign_in_slabs, assign_to_store, computed_on_host, finish_reading

_LIBRARIES = {"h5py", "netCDF4", "zarr"}
_OF_MASKED_ARRAYS = {"compressed", "count", "data", "filled", "mask"}
_WRITING_METHODS = {"fill", "sort"}  # of an ndarray
_WRITING_FUNCTIONS = {np.copyto, np.putmask, np.fill_diagonal}  # to their first argument


class StoreArgument(StandsForStore):
    """As with the store itself, whatever is read from it is a copy, and only assignment writes.

    A copy costs nothing until its values are needed, and they are then streamed from the file.
    """

    def __init__(self, trace: object, source: Source) -> None:
        self._trace, self._is_exposed = trace, False
        self._open(source)

    def _open(self, source: Source) -> None:
        self.source = source
        self._readers: list[Any] = []  # read-only placeholders, of the data and perhaps the mask
        self._stores: frozenset[Any] = frozenset()
        if not source.has_slabs:
            return
        if source.may_be_masked:
            pair = Masked.of_store(source)
            parts, self._stores = [pair.data, pair.mask], pair.stores or frozenset()
        else:
            parts = [open_store(source).operand()]
        self._readers = [_core.placeholder(self._trace, part) for part in parts]

    def beware_of(self, objects: Iterable[Any], are_all: bool) -> None:
        """If the function could write to the file through one of these, which the engine would not
        see, then from now on each read is made when its statement runs."""
        if is_instance(self.source.x, "h5py", "Dataset") and self.source.is_read_only:
            return  # HDF5 does not open a file for writing while it is open for reading
        self._is_exposed |= not are_all or any(map(self._may_write, objects))

    def _may_write(self, x: Any) -> bool:
        if (other := source_of(x)) is not None:
            return not other.is_read_only and other.identity.may_be(self.source.identity)
        if isinstance(x, np.memmap):
            file, _ = identify_memory_map(x)
            return x.flags.writeable and Identity(file).may_be(self.source.identity)
        # A file or a group, or something that opens one.
        if isinstance(x, types.ModuleType):
            home = x.__name__
        else:
            home = module_of(x if isinstance(x, types.FunctionType | type) else type(x))
        return home.partition(".")[0] in _LIBRARIES

    def _copies(self, key: Any) -> list[Any]:
        if self._is_exposed:
            forget_blocks()
            for reader in self._readers:
                materialize(reader)  # so that it is not kept on a GPU
        copies = [_core.copy(reader[key]) for reader in self._readers]
        if self._is_exposed:
            evaluate(*copies)
        return copies

    def read(self) -> Any:
        """Return a copy of the whole store, in which missing values are masked."""
        if not self._readers:
            return self.source.read_whole()
        data, *mask = self._copies(...)
        return Masked(data, mask[0], self._stores) if mask else data

    def __getitem__(self, key: Any) -> Any:
        if not self._readers or not _follows_numpy(key) or self._selects_little(key):
            return self.source.x[computed_on_host(key)]
        if isinstance(key, Masked):
            key = key.data
        selected = self._streamed_rows(key)
        return self._read(key) if selected is None else selected

    def _read(self, key: Any) -> Any:
        data, *mask = self._copies(key)
        if not self.source.library_masks:
            return data
        return Masked(data, mask[0]).or_scalar()

    def _streamed_rows(self, key: Any) -> Any:
        """Return `self[key]` if it selects rows that can stay in the file until they are used."""
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        is_vector = isinstance(first, np.ndarray | Value) and first.ndim == 1
        if not is_vector or is_array(first) or self._is_exposed or self.ndim < 2:
            return None
        if not all(item is ... or type(item) is slice for item in rest):
            return None
        if (rows := streamable_rows(self.source, computed_on_host(first))) is None:
            return None
        in_front = StoreArgument(self._trace, RowsInFront(self.source, rows))
        return in_front._read((slice(len(rows)), *rest))

    def _selects_little(self, key: Any) -> bool:
        """Whether the key is one that any library takes, and its elements are NumPy's work."""
        items = key if isinstance(key, tuple) else (key,)
        is_plain = all(
            isinstance(item, int | np.integer | types.EllipsisType)
            or (type(item) is slice and (item.step or 1) > 0)
            for item in items
        )
        return is_plain and self._readers[0][key].size < _core.min_size()

    def is_of_values(self, name: str) -> bool:
        """Whether an attribute is to be taken from a copy of the values, as `mean` is."""
        is_of_arrays = name in _OF_MASKED_ARRAYS or hasattr(Value, name)
        if not is_of_arrays or name.startswith("_") or name in _WRITING_METHODS:
            return False
        return callable(getattr(self.source.x, name, callable))  # Its own data comes first.

    def attribute(self, name: str) -> object:
        found = getattr(self.source.x, name)
        if name != "attrs" and not self.source.is_read_only and self._may_write(found):
            self.lend(self.source.x)  # Its file or group is another name for it.
        return found

    def lend(self, given: Any) -> object:
        finish_reading(self.source)
        self.beware_of([given], True)
        return given

    def __setitem__(self, key: Any, values: Any) -> None:
        values = values[...] if isinstance(values, StoreArgument) else values
        box = self._box_for(key, values)
        if box is None:
            assign_to_store(self.source, key, values)
            if (grown := source_of(self.source.x)) and grown.shape != self.source.shape:
                self._open(grown)  # netCDF extends an unlimited dimension
        elif not isinstance(values, Masked) and np.can_cast(values.dtype, self.dtype):
            open_store(self.source).operand(for_writing=True)[key] = values
            forget_blocks(self.source)
        else:
            values = values if self.source.library_masks else data_of(values)
            assign_in_slabs(self.source, box, values)

    def _box_for(self, key: Any, values: Any) -> list[range | int] | None:
        """Return what the key selects, if that is a box and the values are worth streaming."""
        items = list(key) if isinstance(key, tuple) else [key]
        if not self._readers or not isinstance(data_of(values), _core.Value) or not values.ndim:
            return None
        if not all(item is ... or type(item) in (int, slice) for item in items):
            return None
        at = items.index(...) if ... in items else len(items)
        items[at : at + 1] = [slice(None)] * (self.ndim - len(items) + (... in items))
        try:
            box = [range(n)[item] for n, item in zip(self.shape, items, strict=True)]
            shape = tuple(len(r) for r in box if isinstance(r, range))
            fits = np.broadcast_shapes(shape, values.shape) == shape
        except (IndexError, TypeError, ValueError):  # the library may know better
            return None
        ascends = all(isinstance(r, int) or (r and r.step > 0) for r in box)
        return box if fits and ascends else None

    shape = property(lambda self: self.source.shape)
    dtype = property(lambda self: self.source.dtype)
    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: math.prod(self.shape))
    itemsize = property(lambda self: self.dtype.itemsize)
    nbytes = property(lambda self: self.size * self.itemsize)

    def __len__(self) -> int:
        return len(self.source.x)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.read(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method == "at" and isinstance(inputs[0], StoreArgument):
            raise _not_an_ndarray(f"{ufunc.__name__}.at")
        if any(isinstance(x, StoreArgument) for x in kwargs.get("out", ())):
            return self.read().__array_ufunc__(ufunc, method, *_read_all(inputs), **kwargs)
        return getattr(ufunc, method)(*_read_all(inputs), **_read_keywords(kwargs))

    def __array_function__(self, function: Any, kinds: Any, args: Any, kwargs: Any) -> Any:
        if function in _WRITING_FUNCTIONS and isinstance((*args, self)[0], StoreArgument):
            raise _not_an_ndarray(function.__name__)
        value = self.read()
        if not isinstance(data_of(value), _core.Value):
            return function(*_read_all(args), **_read_keywords(kwargs))
        return value.__array_function__(function, [type(value)], args, kwargs)


def _not_an_ndarray(function: str) -> TypeError:
    return TypeError(f"numpy.{function} writes only to an ndarray: assign to the store by index")


def _read_all(x: Any) -> Any:
    if type(x) in (tuple, list):
        return type(x)(map(_read_all, x))
    return x.read() if isinstance(x, StoreArgument) else x


def _read_keywords(keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: x if name == "out" else _read_all(x) for name, x in keywords.items()}


def _follows_numpy(key: Any) -> bool:
    """Whether every library that takes this index means by it what NumPy does.

    They disagree about several arrays, and about where an array's axis goes beside an integer.
    """
    items = key if isinstance(key, tuple) else (key,)
    indices = [x for x in items if x is not None and x is not ... and not isinstance(x, slice)]
    return len(indices) <= 1 or not any(map(np.ndim, indices))


def _operator(function: Callable[..., Any], is_reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        return function(*_read_all(operands[::-1] if is_reflected else operands))

    return method


# Stores have no in-place operators, so `t -= 1` makes a new array and leaves the file alone.
_BINARY = "add sub mul truediv floordiv mod divmod pow matmul and or xor lshift rshift"
for _name in _BINARY.split():
    _function = divmod if _name == "divmod" else getattr(operator, f"__{_name}__")
    setattr(StoreArgument, f"__{_name}__", _operator(_function))
    setattr(StoreArgument, f"__r{_name}__", _operator(_function, is_reflected=True))
for _name in ("lt", "le", "eq", "ne", "gt", "ge", "neg", "pos", "abs", "invert"):
    setattr(StoreArgument, f"__{_name}__", _operator(getattr(operator, _name)))
