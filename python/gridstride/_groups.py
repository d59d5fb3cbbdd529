"""Counts, sums and extremes of the elements that have the same label.

Floats are summed as integers, so that their order cannot matter. One pass finds each group's
largest term, and the next cuts every term into a few limbs on that group's scale.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from . import _core, _keys, _tables, _views
from ._composite import check_meaning, composite, fused
from ._elementwise import from_parts
from ._indexing import Selection, fitted
from ._masked import Masked, data_of, masked_like
from ._operands import as_updated, as_weak
from ._order import from_keys, keys_of, mirrored
from ._sets import unique
from ._slabs import settle
from ._tables import COUNT, MAX, SUM, tally
from ._types import Bare, Launch, Operand

__all__ = ["bincount"]

LIKELY_GROUPS = 4096  # that bincount makes room for before it knows
ROUNDER = 1.5 * 2**52  # adding it leaves a small number's nearest integer in the low bits
ROUNDER_BITS = int(np.float64(ROUNDER).view("u8"))

# Gives the labels anew for each pass, so that they are computed again and never stored.
Labels = Callable[[], Any]


def _largest(labels: Labels, terms: Any, groups: int) -> Any:
    bits = _core._reinterpret(abs(terms.astype(float)), dtype=np.uint64)
    return _core._reinterpret(tally(MAX, labels(), bits, groups), dtype=float)


def _real_sums(labels: Labels, terms: Any, largest: Any, dtype: Any) -> Any:
    """As float64, with an error of 2 eps of `dtype` times the sum of a group's magnitudes."""
    settle(largest)
    settle(are_finite := _core.all(_core.isfinite(largest)), are_summaries=True)
    groups, label = len(largest), labels()
    headroom = math.prod(np.broadcast_shapes(label.shape, terms.shape)).bit_length()
    width = min(50, 62 - headroom)
    # Two factors reach from the least subnormal, where one would overflow.
    root = _core.ldexp(1.0, (width - _core._steps["exponent"](largest)) >> 1)
    factor = _core._lookup(root, label)
    rest, limbs = terms.astype(float) * factor * factor, []
    for _ in range(-(-(np.finfo(dtype).nmant + headroom) // width)):
        rounded = rest + ROUNDER
        limbs.append(
            tally(SUM, label, _core._reinterpret(rounded, dtype="u8") - ROUNDER_BITS, groups)
        )
        rest = (rest - (rounded - ROUNDER)) * 2.0**width
    total = sum(
        limb.astype("i8") * 2.0 ** (-width * i) for i, limb in reversed([*enumerate(limbs)])
    )
    total = total / root / root
    if are_finite:
        return total
    signs = (tally(MAX, label, terms == end, groups) > 0 for end in (math.inf, -math.inf))
    infinite = _core._where(next(signs), math.inf, 0) + _core._where(next(signs), -math.inf, 0)
    return _core._where(
        _core.isfinite(largest), total, _core._where(largest > 0, infinite, largest)
    )


def sums(labels: Labels, terms: Any, groups: int, dtype: Any) -> Any:
    """Of each group. Labels that are past the last, as uint32, are left out."""
    if terms.dtype.kind in "biu":
        return tally(SUM, labels(), terms, groups).astype(dtype)
    if terms.dtype.kind == "c":
        real = np.finfo(dtype).dtype
        return from_parts(*(sums(labels, p, groups, real) for p in (terms.real, terms.imag)))
    if not groups or not terms.size:
        return tally(COUNT, labels(), None, groups).astype(dtype)
    return _real_sums(labels, terms, _largest(labels, terms, groups), dtype).astype(dtype)


@composite("count_nonzero", masked="x weights")
def bincount(
    x: Bare, /, weights: Operand = None, minlength: int = 0, **launch: Unpack[Launch]
) -> Any:
    """How often each of 0, 1, 2 and so on occurs; or the sum of its `weights`.

    >>> gs.bincount([1, 3, 1], weights=[0.5, 7, 2])
    array([0. , 2.5, 0. , 7. ])
    """
    if x.ndim != 1:
        raise ValueError(f"bincount() takes a vector, not shape {x.shape}")
    if x.size and x.dtype.kind not in "biu":
        raise TypeError(f"bincount() takes integers, not {x.dtype}")
    if (minlength := operator.index(minlength)) < 0:
        raise ValueError("'minlength' must not be negative")
    if weights is not None and weights.dtype.kind == "c":
        raise TypeError("the weights of bincount() must be real")
    if weights is not None and weights.shape != x.shape:
        raise ValueError("The weights and list don't have the same length.")
    if isinstance(x, Masked) or isinstance(weights, Masked):
        is_missing = Masked.of(masked_like(data_of(x), x, weights)).mask
        ones = 1.0 if weights is None else data_of(weights)
        totals = bincount(
            _core._where(is_missing, False, data_of(x)),
            _core._where(is_missing, 0, ones),
            minlength,
        )
        return totals.astype(np.int64) if weights is None else totals
    if not x.size:
        return tally(COUNT, x, None, minlength).astype(np.int64)

    def first_pass(groups: int) -> Any:
        return (
            tally(COUNT, x, None, groups)
            if weights is None
            else _largest(lambda: x, weights, groups)
        )

    # The same pass finds the greatest label. Seen as unsigned, that is a negative one if any is.
    table = first_pass(minlength or LIKELY_GROUPS)
    greatest = _core.max(_core._copy(x, dtype=f"u{x.itemsize}"))
    settle(table, greatest)
    greatest = int(greatest)
    if x.dtype.kind == "i" and greatest > np.iinfo(x.dtype).max:
        raise ValueError("'list' argument must have no negative elements")
    groups = max(greatest + 1, minlength)
    table = table[:groups] if groups <= len(table) else first_pass(groups)
    return (
        table.astype(np.int64) if weights is None else _real_sums(lambda: x, weights, table, float)
    )


def _joined(ufunc: Any, old: Any, labels: Any, terms: Any) -> Any:
    """Each of `old` with the terms whose label is its position."""
    if ufunc is _core.add:
        totals = sums(lambda: labels, terms, old.size, np.result_type(terms.dtype, old.dtype))
        totals = totals.reshape(old.shape)
        return _core._where(totals == 0, old, old + totals)  # which leaves -0 alone
    turn = mirrored if ufunc is _core.minimum else lambda x: x
    keys = tally(MAX, labels, keys_of(turn(terms)), old.size).reshape(old.shape)
    return turn(from_keys(_core.maximum(keys, keys_of(turn(old.astype(terms.dtype)))), terms.dtype))


def _at(ufunc: Any, x: Any, b: Any, *items: Any) -> None:
    common = np.result_type(x.dtype, getattr(b, "dtype", b))
    if not np.can_cast(common, x.dtype, "same_kind") and common.kind not in "iu":
        raise TypeError(f"{ufunc.__name__}.at cannot cast {common} to {x.dtype} at each step")
    if common.kind == "c" and ufunc is not _core.add:
        raise TypeError(f"{ufunc.__name__}.at takes real numbers")
    if not any(map(_keys.is_array, items)):  # then no element is selected twice
        view = x[(*items, *[...] * (... not in items))]
        _core._copy(ufunc(view, b), view)
        return
    _core._check_writeable(x)
    s = Selection(_keys.parse(x, list(items)))
    terms = fitted(b.astype(common) if hasattr(b, "dtype") else np.array(b, common), s.shape)
    s.check()
    if not math.prod(s.shape):
        return
    strides = [math.prod(s.x.shape[a + 1 :]) for a in range(s.x.ndim)]
    offsets = sum(s.index(a) * stride for a, stride in enumerate(strides))
    if s.x.size <= min(4 * math.prod(s.shape), _tables.MAX_BINS):
        _core._copy(_joined(ufunc, s.x, offsets, terms), s.x)
        return
    touched, labels = unique(_views.broadcast_to(offsets, s.shape), return_inverse=True)
    key = tuple(touched // stride % n for stride, n in zip(strides, s.x.shape, strict=True))
    s.x[key] = _joined(ufunc, s.x[key], labels, terms)


def at(ufunc: Any, a: Any, indices: Any, b: Any, /, **launch: Unpack[Launch]) -> None:
    check_meaning(ufunc.__name__, [a, b])
    fused(_at, ufunc, as_updated(a), as_weak(b), *_keys.read_items(indices), **launch)
