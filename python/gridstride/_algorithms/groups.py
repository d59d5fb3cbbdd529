"""Counts, sums and extremes of the elements that have the same label.

Floats are summed as integers, so that their order cannot matter. One pass finds each group's
largest term. The next cuts every term into integer limbs on that group's scale, and adds those.
"""

import math
import typing
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._array.primitives import converted, evaluate
from .._array.value import Value
from .._runtime.types import DType
from .numbers import by_parts
from .sort_keys import from_keys, in_opposite_order, keys_of
from .tables import scatter_add

LIKELY_GROUPS = 4096  # that `count_labels` makes room for before it knows
ROUNDER = 1.5 * 2**52  # adding it leaves a small number's nearest integer in the low bits
ROUNDER_BITS = int(np.float64(ROUNDER).view("u8"))

# Gives the labels anew for each pass, so that they are computed again and never stored.
Labels: TypeAlias = Callable[[], Value]


def _largest_magnitudes(labels: Labels, terms: Value, groups: int) -> Value:
    bits = _core.reinterpret(abs(terms.astype(float)), dtype=np.uint64)
    return _core.reinterpret(scatter_add("max", labels(), bits, groups), dtype=float)


def _real_sums(labels: Labels, terms: Value, largest: Value, dtype: DType) -> Value:
    """Return float64 sums, within 2 eps of `dtype` times the sum of the magnitudes."""
    evaluate(largest)
    are_finite = _core.all(_core.isfinite(largest))
    evaluate(are_finite, are_summaries=True)
    groups, label = len(largest), labels()
    headroom = math.prod(np.broadcast_shapes(label.shape, terms.shape)).bit_length()
    width = min(50, 62 - headroom)  # of a limb, in bits
    # The scale is applied as two factors, as one would overflow for the least subnormal.
    root = _core.ldexp(1.0, (width - _core.INTERNAL_OPS["exponent"](largest)) >> 1)
    factor = _core.lookup(root, label)
    rest, limbs = terms.astype(float) * factor * factor, []
    for _ in range(-(-(np.finfo(dtype).nmant + headroom) // width)):
        rounded = rest + ROUNDER
        limb = _core.reinterpret(rounded, dtype="u8") - ROUNDER_BITS
        limbs.append(scatter_add("sum", label, limb, groups))
        rest = (rest - (rounded - ROUNDER)) * 2.0**width
    total: Any = sum(
        limb.astype("i8") * 2.0 ** (-width * i) for i, limb in reversed([*enumerate(limbs)])
    )
    total = total / root / root
    if are_finite:
        return typing.cast(Value, total)

    def infinity_if_any(infinity: float) -> Value:
        return _core.where(scatter_add("max", label, terms == infinity, groups) > 0, infinity, 0)

    infinite = infinity_if_any(math.inf) + infinity_if_any(-math.inf)
    return _core.where(_core.isfinite(largest), total, _core.where(largest > 0, infinite, largest))


def group_sums(labels: Labels, terms: Value, groups: int, dtype: DType) -> Value:
    """Sum the terms of each group. Labels that are past the last, as uint32, are left out."""
    if terms.dtype.kind in "biu":
        return scatter_add("sum", labels(), terms, groups).astype(dtype)
    if terms.dtype.kind == "c":
        real = np.finfo(dtype).dtype
        return by_parts(lambda part: group_sums(labels, part, groups, real), terms)
    if not groups or not terms.size:
        return scatter_add("count", labels(), None, groups).astype(dtype)
    largest = _largest_magnitudes(labels, terms, groups)
    return _real_sums(labels, terms, largest, dtype).astype(dtype)


def count_labels(labels: Value, weights: Value | None, min_groups: int) -> Value:
    """Count or weigh each label from 0 to the greatest, which is not known beforehand."""
    if not labels.size:
        return scatter_add("count", labels, None, min_groups).astype(np.int64)

    def first_pass(groups: int) -> Value:
        if weights is None:
            return scatter_add("count", labels, None, groups)
        return _largest_magnitudes(lambda: labels, weights, groups)

    # The same pass finds the greatest label. Seen as unsigned, that is a negative one if any is.
    table = first_pass(min_groups or LIKELY_GROUPS)
    greatest = _core.max(converted(labels, f"u{labels.itemsize}"))
    evaluate(table, greatest)
    groups = int(greatest) + 1
    if labels.dtype.kind == "i" and groups - 1 > np.iinfo(labels.dtype).max:
        raise ValueError("bincount() takes no negative elements")
    groups = max(groups, min_groups)
    table = table[:groups] if groups <= len(table) else first_pass(groups)
    if weights is None:
        return table.astype(np.int64)
    return _real_sums(lambda: labels, weights, table, np.dtype(float))


def combine_groups(op: _core.Op, old: Value, labels: Value, terms: Value) -> Value:
    """Combine each element of `old` with the terms whose label is its position.

    The operation is add, minimum or maximum.
    """
    if op is _core.add:
        totals = group_sums(lambda: labels, terms, old.size, np.result_type(terms.dtype, old.dtype))
        totals = totals.reshape(old.shape)
        return _core.where(totals == 0, old, old + totals)  # which leaves -0 alone

    def turn(x: Value) -> Value:
        return in_opposite_order(x) if op is _core.minimum else x

    keys = scatter_add("max", labels, keys_of(turn(terms)), old.size).reshape(old.shape)
    return turn(from_keys(_core.maximum(keys, keys_of(turn(old.astype(terms.dtype)))), terms.dtype))
