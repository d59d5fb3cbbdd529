"""Keys: unsigned integers in the order that NumPy sorts real numbers in, which has NaN last."""

from typing import Any

import numpy as np

from . import _core


def key_bits(x: Any) -> int:
    return 8 * int(x.itemsize)


def keys_of(x: Any) -> Any:
    """Of 32 bits or 64, of which `key_bits` count. -0 comes before 0, and all NaN are alike."""
    unsigned, signed = (np.dtype(f"{kind}{x.itemsize}") for kind in "ui")
    if x.dtype.kind == "f":  # negative numbers have all their bits flipped, and others their sign
        bits = _core._reinterpret(x, dtype=signed)
        flips = bits >> key_bits(x) - 1 | np.iinfo(signed).min
        x = _core._where(_core.isnan(x), -1, bits ^ flips)
    elif x.dtype.kind == "i":
        x = x ^ np.iinfo(signed).min
    return x.astype(unsigned, copy=False).astype(np.result_type(unsigned, "u4"), copy=False)


def from_keys(keys: Any, dtype: np.dtype[Any]) -> Any:
    if dtype.kind in "bu":
        return keys.astype(dtype)
    bits = keys.astype(f"i{dtype.itemsize}")
    sign = np.iinfo(bits.dtype).min
    if dtype.kind == "i":
        return bits ^ sign
    return _core._reinterpret(bits ^ (~bits >> key_bits(bits) - 1 | sign), dtype=dtype)


def mirrored(x: Any) -> Any:
    """Numbers in the opposite order, but for NaN. It is its own inverse."""
    return -x if x.dtype.kind in "fc" else ~x


def nan_rank(x: Any) -> Any:
    """What complex numbers are sorted by before their parts."""
    return _core.isnan(x.real).astype("u1") * 2 + _core.isnan(x.imag)


def comparable(x: Any, other: Any) -> Any:
    """`x` in the dtype that it has in common with `other`. Integers stay as they are: the engine
    compares int64 with uint64 exactly, though their common dtype is float64."""
    are_integers = x.dtype.kind in "iu" and other.dtype.kind in "iu"
    return _core._copy(x, dtype=x.dtype if are_integers else np.result_type(x.dtype, other.dtype))
