"""Reads whatever users pass as an ndarray or an Array, unless that would change its values."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core, _dispatch, _exchange, _meaning, _stores
from ._array import Array
from ._errors import UnreadableError
from ._masked import Masked, StandsForStore, arrays_within, has_mask_set, is_masked, store_behind
from ._sources import source_of


def _is_lazy(x: Any) -> bool:
    return _dispatch.is_dask(type(x)) and x.__dask_graph__() is not None


def _refuse_masked(part: Any, given: Any) -> None:
    """`part` is the operand that was `given`, an item of it, or what it has been read as."""
    if not has_mask_set(part):
        return
    if hasattr(type(given), "filled"):
        masked = "a"
    elif isinstance(given, list | tuple):
        masked = "np.ma.stack([np.ma.array(item) for item in a])"
    else:
        masked = "a.compute()" if _is_lazy(given) else "np.asanyarray(a)"
    raise _stores.masked_error(type(given).__name__, masked, part.dtype)


def _refuse_rounded_by_nulls(x: Any, numbers: NDArray[Any]) -> None:
    """A column of integers with nulls is read as floats, so that the nulls can be NaN."""
    declared = next((getattr(x, n) for n in ("dtype", "type", "schema") if hasattr(x, n)), "")
    if numbers.dtype.kind != "f" or "int" not in str(declared).lower() or not numbers.size:
        return
    table = numbers.reshape(len(numbers), -1)
    at_risk = (np.abs(table) >= 2.0 ** (np.finfo(table.dtype).nmant + 1)) & np.isnan(table).any(0)
    for j in np.flatnonzero(at_risk.any(axis=0)):
        column = x.columns[j] if hasattr(x, "columns") else x
        values = list(x[column] if isinstance(column, str) else column)
        for i in np.flatnonzero(at_risk[:, j] & np.isfinite(table[:, j])):
            if int(values[i]) != int(table[i, j]):
                raise TypeError(
                    f"this {type(x).__name__} has nulls, so it is read as {table.dtype}, which "
                    f"cannot hold its value {values[i]}: fill or drop the nulls first"
                )


def _unreadable(x: Any, objects: NDArray[Any]) -> UnreadableError:
    name = type(x).__name__
    if hasattr(x, "toarray"):
        return UnreadableError(f"a {name} is sparse, not an array of numbers: pass x.toarray()")
    if objects.ndim == 0:
        return UnreadableError(f"a {name} (dtype object) is not an array of numbers")
    held = sorted({type(item).__name__ for item in objects.flat})
    nulls = "fill or drop its nulls, and " * bool({"NAType", "NoneType"} & set(held))
    return UnreadableError(
        f"this {name} is read as dtype object, holding {', '.join(held) or 'nothing'}: "
        f"{nulls}convert it, as np.asarray(x, float) does"
    )


def _read(given: Any, dtype: DTypeLike | None) -> NDArray[Any]:
    x = given.compute() if _is_lazy(given) else given  # np.asarray would drop its chunks' masks
    for part in arrays_within(x) if isinstance(x, list | tuple) else [x]:
        _refuse_masked(part, given)
    try:
        numbers = np.asanyarray(_meaning.bare(x), None if hasattr(x, "dtype") else dtype)
    except (TypeError, RuntimeError) as error:
        if not _dispatch.overrides_numpy(type(x)):
            raise
        raise UnreadableError(
            f"a {type(x).__name__} cannot be read as an array: {error}"
        ) from error
    _refuse_masked(numbers, given)
    if numbers.dtype == object:
        raise _unreadable(x, numbers)
    _refuse_rounded_by_nulls(x, numbers)
    return np.asarray(numbers)


def as_operand(x: Any, dtype: DTypeLike | None = None) -> Any:
    """Called by the engine: an ndarray, Array or store. `dtype` is for numbers and lists."""
    if type(x) is np.ndarray or isinstance(x, _core._Value):
        return x
    if isinstance(x, Masked):
        return x.unmasked()
    if isinstance(x, StandsForStore):
        return as_operand(x.read())
    if (source := source_of(x)) is not None:
        if not source.has_slabs:
            return _read(source.read_whole(), dtype)
        return _stores.opened(source).operand()
    x = _exchange.with_true_sign(x)
    borrowed = None if isinstance(x, np.ndarray) else _exchange.borrow(x)
    return _read(x, dtype) if borrowed is None else borrowed


def as_checked(x: Any, dtype: DTypeLike | None = None) -> Any:
    """As `as_operand`, for a call that writes. A store's masked values, which would otherwise be
    found only after earlier slabs had been written, are looked for first."""
    source = source_of(x)
    if source is not None and source.may_be_masked:
        Masked.of(x).unmasked()
    return as_operand(x, dtype)


def ndim_of(x: Any) -> int:
    """Without reading it."""
    return len(x.shape) if hasattr(x, "shape") else np.ndim(x)


def as_weak(x: Any) -> Any:
    """As `as_checked`, but Python's numbers stay what they are, and so have no dtype."""
    return x if type(x) in (int, float, complex) else as_checked(x)


def as_maskable(x: Any) -> Any:
    """As `as_weak`, but a mask is kept."""
    return Masked.of(x) if is_masked(x) else as_weak(x)


def in_memory(x: Any) -> Any:
    """As `as_operand`, for what gives a view. A store has none, and so is read."""
    x = as_operand(x)
    return _core._copy(x, device="cpu") if _core._is_store(x) else x


def as_assigned(x: Any, dtype: DTypeLike) -> Any:
    """Called by the engine. A NumPy scalar's range is checked only if it is in a list."""
    with np.errstate(all="ignore"):
        return as_checked([x] if isinstance(x, np.generic) else x, dtype)


def as_data(x: Any, dtype: DTypeLike | None = None) -> Array | NDArray[Any]:
    """An Array, or an ndarray or what stands for one in a fused function."""
    data: Array | NDArray[Any] = as_operand(x, dtype)
    return data


def as_out(x: Any) -> Any:
    """Called by the engine."""
    if isinstance(x, Masked):
        x.check_writeable()
        return x.unmasked()
    if isinstance(x, np.ndarray | _core._Value):
        return as_operand(x)
    if (source := store_behind(x)) is not None:
        if not source.has_slabs:
            raise ValueError(f"a store of shape {source.shape} cannot be an out: assign to it")
        return _stores.opened(source).operand(for_writing=True)
    if _exchange.has_hidden_sign(x):
        raise ValueError("out is a negated or conjugated view: pass x.resolve_conj().resolve_neg()")
    borrowed = _exchange.borrow(x)
    if borrowed is None:
        raise UnreadableError(
            f"out must be an ndarray, an Array or a store, not {type(x).__name__}"
        )
    return borrowed


def as_updated(x: Any) -> Any:
    """As `as_out`, for an array that is read as well as written."""
    if (source := store_behind(x)) is not None:
        as_checked(source.x)
    return as_out(x)


def as_target(x: Any) -> Any:
    """As `as_out`, but a masked array keeps its mask."""
    if isinstance(x, np.ma.MaskedArray) and x.mask is np.ma.nomask:
        x.mask = False  # which gives it memory for one
    if isinstance(x, Masked) and not x.has_mask:
        x.write_mask(..., np.False_)
    return Masked.of(x) if isinstance(x, np.ma.MaskedArray | Masked) else as_out(x)
