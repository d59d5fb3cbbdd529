"""Arrays of ordinary, extreme and awkward values."""

import numpy as np

DTYPES = [
    np.dtype(code)
    for code in ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]
]


def values(shape, dtype, seed=0, special=False):
    """Returns random data. `special` mixes in extremes, zeros, subnormals, infinities and NaN."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "c":
        part = np.finfo(dtype).dtype
        result = np.empty(shape, dtype)
        result.real, result.imag = values(shape, part, seed), values(shape, part, seed + 1)
        return result
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        ordinary = np.asarray(rng.standard_normal(shape) * 3).astype(dtype)
        odd = [0.0, -0.0, np.inf, -np.inf, np.nan, info.max, info.min, info.smallest_subnormal, 1]
    else:
        info = np.iinfo(dtype)
        ordinary = rng.integers(max(info.min, -100), 100, shape, dtype)
        odd = [0, 1, info.max, info.min, info.max - 1]
    if not special:
        return np.asarray(ordinary)
    return np.where(rng.random(shape) < 0.2, rng.choice(np.array(odd, dtype), shape), ordinary)


def _wide(size, dtype):
    """Returns values whose magnitudes span many powers of ten."""
    decades = min(100, np.finfo(dtype).maxexp // 4)
    return (values(size, "f8") * 10.0 ** np.linspace(-decades, decades, size)).astype(dtype)


def _mostly_nan(size, dtype):
    return np.where(values(size, dtype, 1) > 5, values(size, dtype), np.nan)


# These distributions are hard for sorts and histograms. Each function takes a size and a dtype.
HARD_DATA = {
    "one value": lambda size, dtype: np.full(size, 0.7, dtype),
    "sorted": lambda size, dtype: np.sort(values(size, dtype)),
    "periodic": lambda size, dtype: np.resize(values(32, dtype), size),
    "mostly NaN": _mostly_nan,
    "wide": _wide,
}


def edges(dtype):
    """Returns the values at which arithmetic has its exceptions."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "c":
        parts = [0.0, -0.0, 0.5, 1, -1, -2, 1e-30, np.inf, np.nan]
        return np.array([complex(re, im) for re in parts for im in parts], dtype)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        sizes = [0, info.smallest_subnormal, info.tiny, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 7, 100]
        sizes = np.array([*sizes, 1 / info.eps - 0.5, info.max, np.inf], dtype)
        return np.concatenate([sizes, -sizes, [np.nan]], dtype=dtype)
    info = np.iinfo(dtype)
    near = [*range(-3, 4), 6, -7, info.bits - 1, info.bits, info.bits + 1, 127]
    return np.array([x for x in (*near, info.min, info.min + 1, info.max) if x >= info.min], dtype)
