"""Sort keys: unsigned integers in the order in which NumPy sorts real numbers, with NaN last."""

import numpy as np

from .. import _core
from .._array.layout import Strided
from .._array.primitives import converted
from .._array.value import Value
from .._runtime.types import DType


def key_bits(x: Value) -> int:
    return 8 * x.itemsize


def keys_of(x: Value) -> Value:
    """Return keys of 32 or 64 bits, of which the lowest `key_bits` count.

    -0 comes before 0, and every NaN has the same key.
    """
    unsigned, signed = (np.dtype(f"{kind}{x.itemsize}") for kind in "ui")
    if x.dtype.kind == "f":  # negative numbers have all their bits flipped, and others their sign
        bits = _core.reinterpret(x, dtype=signed)
        flips = (bits >> (key_bits(x) - 1)) | np.iinfo(signed).min
        x = _core.where(_core.isnan(x), -1, bits ^ flips)
    elif x.dtype.kind == "i":
        x = x ^ np.iinfo(signed).min
    return x.astype(unsigned, copy=False).astype(np.result_type(unsigned, "u4"), copy=False)


def from_keys(keys: Value, dtype: DType) -> Value:
    """Return the numbers that have these keys."""
    if dtype.kind in "bu":
        return keys.astype(dtype)
    bits = keys.astype(f"i{dtype.itemsize}")
    sign = np.iinfo(bits.dtype).min
    if dtype.kind == "i":
        return bits ^ sign
    flips = (~bits >> (key_bits(bits) - 1)) | sign
    return _core.reinterpret(bits ^ flips, dtype=dtype)


def in_opposite_order(x: Value) -> Value:
    """Return numbers that sort the other way round, except for NaN. This is its own inverse."""
    return -x if x.dtype.kind in "fc" else ~x


def nan_rank(x: Value) -> Value:
    """Return what complex numbers are sorted by before their parts: which of those are NaN."""
    return _core.isnan(x.real).astype("u1") * 2 + _core.isnan(x.imag)


def comparable(x: Value, other: Strided) -> Value:
    """Return `x` in the dtype that it has in common with `other`.

    Integers stay as they are. The engine compares int64 with uint64 exactly, although their common
    dtype is float64.
    """
    are_integers = x.dtype.kind in "iu" and other.dtype.kind in "iu"
    return converted(x, x.dtype if are_integers else np.result_type(x.dtype, other.dtype))
