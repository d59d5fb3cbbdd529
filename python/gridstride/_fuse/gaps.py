"""Puts masks back on the results of algorithms, which see only plain data and plain masks."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._array.allocation import new_like
from .._array.layout import axes_in
from .._array.primitives import evaluate, filled, is_array
from .._array.value import Value
from .._inputs.masked import Masked, stores_of, with_mask

PEEKED_ELEMENTS = 1024


@dataclasses.dataclass(repr=False, eq=False)
class WithGaps:
    """What an algorithm returns if it can be given a mask. The caller gets a masked array."""

    data: Value
    mask: Value | None  # true where the result has no value; None if no operand had a mask
    # For a reduction: it has a value as soon as more than so many elements are not masked.
    needs_more_than: float | None = None
    shows_fill_value: bool = False  # whether np.ma leaves its fill value under the mask


def _has_values_at_start(x: Masked, count: float) -> bool:
    """Whether the first few elements already show that more than `count` are not masked."""
    if not x.ndim or not x.size:
        return False
    rows = -(-PEEKED_ELEMENTS * len(x) // x.size)
    is_enough = _core.sum(~x.mask[:rows]) > count
    evaluate(is_enough, are_summaries=True)
    return bool(is_enough)


def as_masked(result: WithGaps, operands: Sequence[Masked], is_in_fused_function: bool) -> Any:
    """Return a result as a Masked, or as plain data if it cannot have a gap."""
    data, mask, needed = result.data, result.mask, result.needs_more_than
    if mask is None:
        return data
    x = operands[0]
    if result.shows_fill_value and data.ndim and x.dtype.kind != "b":
        data = _core.where(mask, np.asarray(x.fill_value).astype(data.dtype), data)
    # One number is either np.ma.masked or plain. Knowing which, without computing it, lets it share
    # a pass with what the fused function does next.
    may_peek = is_in_fused_function and not data.ndim and x.has_mask
    if needed is not None and may_peek and _has_values_at_start(x, needed):
        return data
    masked = with_mask(data, mask, *operands)
    if isinstance(masked, Masked) and needed is not None and x.size > needed:
        masked.has_mask = x.has_mask
    return masked


def with_mask_in_order(x: Masked, order: str) -> Masked:
    """Give the mask the layout of the data, since the orders "A" and "K" go by the layout."""
    axes = list(axes_in(x.data, order))
    if axes == list(axes_in(x.mask, order)):
        return x
    return x.like(x.data, filled(new_like(x.data, x.shape, bool, axes), x.mask))


def with_moved_masks(data: Any, move_masks: Callable[[], Any], operands: list[Masked]) -> Any:
    """Mask the results of a function that moves elements. `move_masks` runs it on the masks."""
    stores, is_deferred = stores_of(operands), _core.is_tracing()
    if stores is not None and not is_deferred and not any(s.has_shown_mask for s in stores):
        return data

    def paired(data: Any, mask: Any) -> Any:
        if is_array(data):
            return with_mask(data, mask)  # which refuses any gap
        pair = operands[0].like(data, mask)
        pair.stores, pair.has_mask = stores, any(x.has_mask for x in operands)
        return pair.or_scalar() if is_deferred else pair.finished(data, mask)

    if isinstance(data, list | tuple):
        return type(data)(map(paired, data, move_masks()))
    return paired(data, move_masks())


def refuse_gaps(data: Value, mask: Value) -> None:
    """Refuse masked values, if there are any, in a case where an algorithm cannot honour them."""
    Masked(data, mask).unmasked()
