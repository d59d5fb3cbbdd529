"""Slides a vector of taps along a longer vector, and sums the products at each place.

A dot product with a view of the windows does that for any operands. It is slow for very few taps,
where the sums are too short for vectors, and for many, where it reads each element once for each
tap. Those two cases have ways of their own.
"""

import functools
import typing
from typing import Any

import numpy as np

from .. import _core
from .._array.primitives import evaluate, iota
from .._array.strided import window_view
from .._array.value import Value
from .._runtime.types import DType
from .matmul import has_blas, matrix_product
from .padding import padded

FEW_TAPS = 7  # A slice and a tap are an operand each, and a pass has at most 16.
MIN_BLOCK, MAX_BLOCK = 32, 256  # outputs in a row of the matrix products
MIN_ROWS = 64  # that pay for building the matrices of taps


def _is_finite(x: Value) -> bool:
    answer = _core.all(_core.isfinite(x))
    evaluate(answer, are_summaries=True)
    return bool(answer)


def _widened(dtype: DType) -> DType:
    """Return the dtype in which products of `dtype` are added."""
    return np.result_type(dtype, float) if dtype.kind in "fc" else dtype


def _by_slices(x: Value, taps: Value, dtype: DType) -> Value:
    """Add up shifted slices of `x`, each times its tap."""
    count, wide = len(x) - len(taps) + 1, _widened(dtype)
    terms = (
        _core.multiply(x[k : k + count], taps[k : k + 1], dtype=wide) for k in range(len(taps))
    )
    total: Value = functools.reduce(_core.add, terms, wide.type(0))
    return total.astype(dtype, copy=False)


def _by_blocks(x: Value, taps: Value, widths: tuple[int, int], block: int, dtype: DType) -> Value:
    """Fold `x` into rows of `block` elements, and multiply those by banded matrices of the taps.

    A row of the result depends on the same row of `x` and the next `reach`. There is one matrix
    product for each of those. The matrices hold zeros, so `x` must be finite.
    """
    count, wide = len(x) + sum(widths) - len(taps) + 1, _widened(dtype)
    rows, reach = -(-count // block), -(-(len(taps) - 1) // block)
    after = (rows + reach) * block - len(x) - widths[0]
    folded = padded(x.astype(wide, copy=False), [(widths[0], after)], "constant").reshape(-1, block)
    total: Any = 0
    for shift in range(reach + 1):
        tap = iota([block, 1]) + shift * block - iota([block])
        band = _core.where((tap >= 0) & (tap < len(taps)), _core.lookup(taps, tap), 0)
        total = total + matrix_product(folded[shift : shift + rows], band.astype(wide))
        evaluate(total)
    return typing.cast(Value, total).reshape(-1)[:count].astype(dtype, copy=False)


def sliding_products(x: Value, taps: Value, widths: tuple[int, int]) -> Value:
    """Sum the products of the taps with each window. `widths` is how far those pass each end."""
    dtype, count = np.result_type(x.dtype, taps.dtype), len(x) + sum(widths) - len(taps) + 1
    block = min(max(1 << (len(taps) - 1).bit_length(), MIN_BLOCK), MAX_BLOCK)
    suits_blas = len(taps) > FEW_TAPS and dtype.kind in "fc" and count >= MIN_ROWS * block
    if suits_blas and has_blas(x[:, None], taps[None, :1]) and _is_finite(x) and _is_finite(taps):
        return _by_blocks(x, taps, widths, block, dtype)

    if any(widths):
        length, x = len(x), padded(x, [widths], "constant")
        if dtype.kind in "fc" and not _is_finite(taps):
            # The padding stands for no element, and times an infinity it would give NaN.
            at = iota([count, 1]) + iota(taps.shape) - widths[0]
            taps = _core.where((at >= 0) & (at < length), taps, 0)
    if taps.ndim == 1 and len(taps) <= FEW_TAPS:
        return _by_slices(x, taps, dtype)
    return _core.dot(window_view(x, taps.shape[-1:], [0]), taps)
