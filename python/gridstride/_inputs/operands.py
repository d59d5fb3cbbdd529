"""Turns whatever users pass into operands for the engine, or refuses if values would change."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._array.exchange import borrow, has_hidden_sign, with_true_sign
from .._array.placeholder import StoreView
from .._array.primitives import PROXY_TYPES
from .._array.protocols import is_dask, overrides_numpy
from .._runtime.errors import UnreadableError
from .masked import Masked, arrays_within, has_mask_set, is_masked
from .metadata import NanRule, check_metadata, nan_rule, without_unit
from .sources import StandsForStore, source_of, store_behind
from .stores import masked_error, open_store


def _is_lazy(x: Any) -> bool:
    return is_dask(type(x)) and x.__dask_graph__() is not None


def _refuse_masked(part: Any, given: Any) -> None:
    """Refuse masked values in `part`, which is `given`, an item of it, or what was read from it."""
    if not has_mask_set(part):
        return
    if hasattr(type(given), "filled"):
        masked = "a"
    elif isinstance(given, list | tuple):
        masked = "np.ma.stack([np.ma.array(item) for item in a])"
    else:
        masked = "a.compute()" if _is_lazy(given) else "np.asanyarray(a)"
    raise masked_error(type(given).__name__, masked, part.dtype)


def _refuse_rounded_by_nulls(x: Any, numbers: NDArray[Any]) -> None:
    """Refuse a column of integers with nulls if reading it as floats has rounded any."""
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
        numbers = np.asanyarray(without_unit(x), None if hasattr(x, "dtype") else dtype)
    except (TypeError, RuntimeError) as error:
        if not overrides_numpy(type(x)):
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
    """Return `x` as an ndarray, an Array, a placeholder or a StoreView.

    Masked values are refused. `dtype` applies only to numbers and lists, which have none.
    """
    if type(x) is np.ndarray or isinstance(x, _core.Value):
        return x
    if type(x) in PROXY_TYPES:
        return as_operand(_core.operand_of(x), dtype)
    if isinstance(x, Masked):
        return x.unmasked()
    if isinstance(x, StandsForStore):
        return as_operand(x.read())
    if (source := source_of(x)) is not None:
        if not source.has_slabs:
            return _read(source.read_whole(), dtype)
        return open_store(source).operand()
    x = with_true_sign(x)
    borrowed = None if isinstance(x, np.ndarray) else borrow(x)
    return _read(x, dtype) if borrowed is None else borrowed


def as_checked(x: Any, dtype: DTypeLike | None = None) -> Any:
    """As `as_operand`, for a call that writes. A store's masked values, which would otherwise be
    found only after earlier slabs had been written, are looked for first."""
    source = source_of(x)
    if source is not None and source.may_be_masked:
        Masked.of(x).unmasked()
    return as_operand(x, dtype)


def ndim_of(x: Any) -> int:
    """Count the axes of anything that can be an operand, without reading a store."""
    return len(x.shape) if hasattr(x, "shape") else np.ndim(x)


def as_weak(x: Any) -> Any:
    """As `as_checked`, but a Python number stays one, and so takes the dtype of other operands."""
    return x if type(x) in (int, float, complex) else as_checked(x)


def as_maskable(x: Any) -> Any:
    """As `as_weak`, but an operand with a mask becomes a Masked."""
    if isinstance(x, StandsForStore):
        x = x.read()
    return Masked.of(x) if is_masked(x) else as_weak(x)


def in_memory(x: Any) -> Any:
    """As `as_operand`, for a function that returns a view. A store is read into memory."""
    x = as_operand(x)
    return _core.copy(x, device="cpu") if isinstance(x, StoreView) else x


def as_assigned(x: Any, dtype: DTypeLike) -> Any:
    """Read the right side of an assignment to an array of `dtype`, and refuse what does not fit."""
    # NumPy checks the range of its own scalars only if they are in a list.
    with np.errstate(all="ignore"):
        return as_checked([x] if isinstance(x, np.generic) else x, dtype)


def as_out(x: Any) -> Any:
    """Return an array that is to be written as an operand on the same memory, or the same file."""
    if isinstance(x, Masked):
        x.check_writeable()
        return x.unmasked()
    if isinstance(x, np.ndarray | _core.Value):
        return as_operand(x)
    if (source := store_behind(x)) is not None:
        if not source.has_slabs:
            raise ValueError(f"a store of shape {source.shape} cannot be an out: assign to it")
        return open_store(source).operand(for_writing=True)
    if has_hidden_sign(x):
        raise ValueError("out is a negated or conjugated view: pass x.resolve_conj().resolve_neg()")
    borrowed = borrow(x)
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
    """As `as_out`, but a masked array becomes a Masked, whose mask can be written too."""
    if isinstance(x, np.ma.MaskedArray) and x.mask is np.ma.nomask:
        x.mask = False  # which gives it memory for one
    if isinstance(x, Masked) and not x.has_mask:
        x.write_mask(..., np.False_)
    return Masked.of(x) if isinstance(x, np.ma.MaskedArray | Masked) else as_out(x)


def inspect_operands(function: str, operands: tuple[Any, ...], out: Any) -> Any:
    """Look at a call of the engine that has more than plain arrays and numbers.

    Return NotImplemented if only the public function can make it, and otherwise None.
    """
    has_masks = any(map(is_masked, operands)) or isinstance(out, np.ma.MaskedArray | Masked)
    if has_masks and function not in ("copy", "__setitem__"):  # which refuse masked values
        return NotImplemented
    if nan_rule(operands[0], function) is not NanRule.SPREAD:
        return NotImplemented
    check_metadata(function, operands, out)
    return None
