"""Every public function, called as people call it.

`xp` is the library. The other parameters of a call name its operands, which `operand` makes.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np


def operand(name: str, size: int, seed: int = 0) -> Any:
    """Make an ndarray of about `size` elements, or a small one that goes with such."""
    rng, side = np.random.default_rng([seed, *name.encode()]), math.isqrt(size)
    makers: dict[str, Callable[[], Any]] = {
        "x": lambda: rng.uniform(0.1, 0.9, size),
        "y": lambda: rng.uniform(0.1, 0.9, size),
        "out": lambda: rng.random(size),  # for the calls that write
        "z": lambda: rng.random(size) + 1j * rng.random(size),
        "ascending": lambda: np.sort(rng.random(size)),
        "repeats": lambda: rng.integers(4, size=size).astype(float),  # many equal values
        "mask": lambda: rng.random(size) < 0.5,
        "i": lambda: rng.integers(size, size=size),  # as many bins as elements
        "k": lambda: rng.integers(1, 100, size),
        "a": lambda: rng.random((side, side)),
        "b": lambda: rng.random((side, side)),
        "columns": lambda: rng.integers(side, size=(side, side)),
        "v": lambda: rng.random(side),
        "thin": lambda: rng.random((size // 3, 3)),
        "triples": lambda: rng.integers(30, size=(size // 3, 3)),
        "small": lambda: rng.random((3, 3)),
        "taps": lambda: rng.random(5),
        "long_taps": lambda: rng.random(min(size // 2, 1000)),
        "bytes": lambda: rng.integers(256, size=size // 8, dtype="u1"),
        "few": lambda: rng.integers(side, size=10),
        "table": lambda: np.linspace(0, 1, 100),
    }
    return makers[name]()


def assign(x: Any, key: Any, values: Any) -> Any:
    x[key] = values
    return x


def written(x: Any, returned: None) -> Any:
    return x


UNARY = """abs arccos arcsin arcsinh arctan arctanh cbrt ceil cos cosh degrees exp exp2 expm1 fabs
    floor frexp isfinite isinf isnan log log10 log1p log2 modf nan_to_num negative positive radians
    reciprocal rint sign signbit sin sinc sinh spacing sqrt square tan tanh trunc argmax argmin
    argsort average copy count_nonzero cumprod cumsum cumulative_prod cumulative_sum diff ediff1d
    gradient max mean median min nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian
    nanmin nanprod nanstd nansum nanvar prod ptp sort std sum trapezoid unique var array asarray
    atleast_1d atleast_2d atleast_3d empty_like flip ones_like zeros_like asanyarray
    fix i0 isneginf isposinf isreal sort_complex trim_zeros unwrap polyder polyint
    histogram_bin_edges asarray_chkfinite"""
BINARY = """add arctan2 copysign divide divmod float_power floor_divide fmax fmin fmod heaviside
    hypot logaddexp logaddexp2 maximum minimum multiply nextafter power remainder subtract equal
    greater greater_equal less less_equal not_equal allclose array_equal isclose append
    broadcast_arrays corrcoef cov dot inner may_share_memory vdot vecdot array_equiv polyadd polysub
    shares_memory"""
OF_INTEGERS = "bitwise_and bitwise_or bitwise_xor gcd lcm left_shift right_shift"
OF_SETS = "intersect1d setdiff1d setxor1d union1d"
OF_MASKS = "all any argwhere flatnonzero invert logical_not nonzero"
OF_MATRICES = """diag diagonal fliplr flipud matrix_transpose ravel rot90 squeeze trace transpose
    tril triu asfortranarray diag_indices_from tril_indices_from triu_indices_from"""
JOINS = "column_stack concatenate dstack hstack stack vstack"


def _by_name(name: str) -> Callable[..., Any]:
    if name in UNARY.split():
        return lambda xp, x: getattr(xp, name)(x)
    if name in BINARY.split():
        return lambda xp, x, y: getattr(xp, name)(x, y)
    if name in OF_INTEGERS.split():
        return lambda xp, i, k: getattr(xp, name)(i, k % 8)
    if name in OF_SETS.split():
        return lambda xp, i: getattr(xp, name)(i[::2], i[1::2])
    if name in OF_MASKS.split():
        return lambda xp, mask: getattr(xp, name)(mask)
    if name in OF_MATRICES.split():
        return lambda xp, a: getattr(xp, name)(a)
    return lambda xp, x, y: getattr(xp, name)([x, y])


# The first word of each title is the function's name, unless the call is an operator.
CALLS: dict[str, Callable[..., Any]] = {
    name: _by_name(name)
    for names in (UNARY, BINARY, OF_INTEGERS, OF_SETS, OF_MASKS, OF_MATRICES, JOINS)
    for name in names.split()
} | {
    "x * y + 1": lambda xp, x, y: x * y + 1,
    "x[1:] - x[:-1]": lambda xp, x: x[1:] - x[:-1],
    "x[i]": lambda xp, x, i: x[i],
    "x[mask]": lambda xp, x, mask: x[mask],
    "x[i] = 0": lambda xp, out, i: assign(out, i, 0),
    "x[i] = y": lambda xp, out, i, y: assign(out, i, y),
    "x[mask] = 0": lambda xp, out, mask: assign(out, mask, 0),
    "k // 7": lambda xp, k: k // 7,
    "abs of complex": lambda xp, z: xp.abs(z),
    "add.accumulate": lambda xp, x: xp.add.accumulate(x),
    "add.at": lambda xp, out, i, y: written(out, xp.add.at(out, i, y)),
    "add.outer": lambda xp, v: xp.add.outer(v, v),
    "add.reduce": lambda xp, a: xp.add.reduce(a),
    "add.reduceat": lambda xp, x: xp.add.reduceat(x, xp.arange(0, x.size, 100)),
    "angle": lambda xp, z: xp.angle(z),
    "apply_along_axis": lambda xp, thin: xp.apply_along_axis(xp.cumsum, 0, thin),
    "apply_over_axes": lambda xp, a: xp.apply_over_axes(xp.sum, a, [0, 1]),
    "arange": lambda xp, x: xp.arange(x.size),
    "arccosh": lambda xp, k: xp.arccosh(k),
    "argpartition": lambda xp, x: xp.argpartition(x, x.size // 2)[x.size // 2],
    "array_split": lambda xp, x: xp.array_split(x, 3),
    "ascontiguousarray": lambda xp, a: xp.ascontiguousarray(a.T),
    "astype": lambda xp, x: x.astype("f4"),
    "bartlett": lambda xp, x: xp.bartlett(x.size),
    "bincount": lambda xp, k: xp.bincount(k),
    "bincount with weights, many bins": lambda xp, i, x: xp.bincount(i, x),
    "bitwise_count": lambda xp, i: xp.bitwise_count(i),
    "blackman": lambda xp, x: xp.blackman(x.size),
    "block": lambda xp, a, b: xp.block([[a, b], [b, a]]),
    "broadcast_to": lambda xp, v: xp.broadcast_to(v, (v.size, v.size)),
    "choose": lambda xp, mask, x, y: xp.choose(mask.astype(int), xp.stack([x, y])),
    "clip": lambda xp, x: xp.clip(x, 0.3, 0.6),
    "compress": lambda xp, mask, x: xp.compress(mask, x),
    "conj": lambda xp, z: xp.conj(z),
    "convolve": lambda xp, x, taps: xp.convolve(x, taps, "same"),
    "convolve with a long kernel": lambda xp, x, long_taps: xp.convolve(x, long_taps, "same"),
    "copyto": lambda xp, out, y: written(out, xp.copyto(out, y)),
    "correlate": lambda xp, x, taps: xp.correlate(x, taps),
    "cross": lambda xp, thin: xp.cross(thin, thin[::-1]),
    "delete": lambda xp, a, few: xp.delete(a, few, 0),
    "diag_indices": lambda xp, x: xp.diag_indices(x.size),
    "diagflat": lambda xp, v: xp.diagflat(v),
    "digitize": lambda xp, x, table: xp.digitize(x, table),
    "dsplit": lambda xp, thin: xp.dsplit(thin[None], 3),
    "einsum": lambda xp, a, b: xp.einsum("ij,ij->i", a, b),
    "einsum of three": lambda xp, v, a: xp.einsum("i,ij,j", v, a, v),
    "empty": lambda xp, x: xp.empty(x.size).shape,
    "expand_dims": lambda xp, x: xp.expand_dims(x, 1),
    "extract": lambda xp, mask, x: xp.extract(mask, x),
    "eye": lambda xp, v: xp.eye(v.size),
    "fill_diagonal": lambda xp, a: written(a, xp.fill_diagonal(a, 1)),
    "fromfunction": lambda xp, a: xp.fromfunction(lambda i, j: i + j, a.shape),
    "full": lambda xp, x: xp.full(x.size, 2.0),
    "full_like": lambda xp, x: xp.full_like(x, 2),
    "geomspace": lambda xp, x: xp.geomspace(1, 10, x.size),
    "hamming": lambda xp, x: xp.hamming(x.size),
    "hanning": lambda xp, x: xp.hanning(x.size),
    "histogram": lambda xp, x: xp.histogram(x, 100),
    "histogram2d": lambda xp, x, y: xp.histogram2d(x, y, 30),
    "histogramdd": lambda xp, thin: xp.histogramdd(thin, 10)[0],
    "hsplit": lambda xp, thin: xp.hsplit(thin, 3),
    "identity": lambda xp, v: xp.identity(v.size),
    "imag": lambda xp, z: xp.imag(z),
    "indices": lambda xp, a: xp.indices(a.shape),
    "insert": lambda xp, a, v: xp.insert(a, 1, v, 0),
    "interp": lambda xp, x, table: xp.interp(x, table, table),
    "iscomplex": lambda xp, z: xp.iscomplex(z),
    "isin": lambda xp, i, k: xp.isin(i, k[:50]),
    "ix_": lambda xp, a, few: a[xp.ix_(few, few)],
    "kaiser": lambda xp, x: xp.kaiser(x.size, 8),
    "kron": lambda xp, a, small: xp.kron(a[::3, ::3], small),
    "ldexp": lambda xp, x, k: xp.ldexp(x, k.astype("i4")),
    "lexsort": lambda xp, x, repeats: xp.lexsort(xp.stack([x, repeats])),
    "linalg.norm": lambda xp, thin: xp.linalg.norm(thin, axis=1),
    "linalg.vector_norm": lambda xp, x: xp.linalg.vector_norm(x),
    "linspace": lambda xp, x: xp.linspace(0, 1, x.size),
    "logical_and": lambda xp, mask: xp.logical_and(mask, mask[::-1]),
    "logical_or": lambda xp, mask: xp.logical_or(mask, mask[::-1]),
    "logical_xor": lambda xp, mask: xp.logical_xor(mask, mask[::-1]),
    "logspace": lambda xp, x: xp.logspace(0, 1, x.size),
    "mask_indices": lambda xp, v: xp.mask_indices(v.size, xp.triu),
    "matmul": lambda xp, a, b: a @ b,
    "matmul of a thin matrix": lambda xp, thin, small: thin @ small,
    "matmul of two thin matrices": lambda xp, thin: thin.T @ thin,
    "matmul with a vector": lambda xp, a, v: a @ v,
    "matvec": lambda xp, small, thin: xp.matvec(small, thin),
    "max of complex": lambda xp, z: z.max(),
    "mean along rows": lambda xp, a: a.mean(axis=1),
    "median of equal values": lambda xp, repeats: xp.median(repeats),
    "meshgrid": lambda xp, v: xp.meshgrid(v, v),
    "moveaxis": lambda xp, a: xp.moveaxis(a, 0, 1),
    "nanpercentile": lambda xp, x: xp.nanpercentile(x, 90),
    "nanquantile": lambda xp, x: xp.nanquantile(x, 0.9),
    "ones": lambda xp, x: xp.ones(x.size),
    "outer": lambda xp, v: xp.outer(v, v),
    "packbits": lambda xp, mask: xp.packbits(mask),
    "pad": lambda xp, a: xp.pad(a, 1),
    "partition": lambda xp, x: xp.partition(x, x.size // 2)[x.size // 2],
    "percentile": lambda xp, a: xp.percentile(a, 90, axis=0),
    "piecewise": lambda xp, x: xp.piecewise(x, [x < 0.3, x > 0.6], [1, 2]),
    "place": lambda xp, out, mask, taps: written(out, xp.place(out, mask, taps)),
    "poly": lambda xp, taps: xp.poly(taps),
    "polydiv": lambda xp, taps: xp.polydiv(taps, taps[:2]),
    "polyfit": lambda xp, x, y: xp.polyfit(x, y, 3),
    "polymul": lambda xp, x, taps: xp.polymul(x, taps),
    "polyval": lambda xp, taps, x: xp.polyval(taps, x),
    "put": lambda xp, out, i: written(out, xp.put(out, i, 0)),
    "put_along_axis": lambda xp, a, columns: written(a, xp.put_along_axis(a, columns, 0.5, 1)),
    "putmask": lambda xp, out, mask: written(out, xp.putmask(out, mask, 0.0)),
    "quantile": lambda xp, x: xp.quantile(x, 0.9),
    "ravel_multi_index": lambda xp, k: xp.ravel_multi_index((k, k), (100, 100)),
    "real": lambda xp, z: xp.real(z),
    "real_if_close": lambda xp, z: xp.real_if_close(z),
    "repeat": lambda xp, x: xp.repeat(x, 2),
    "require": lambda xp, a: xp.require(a, requirements="F"),
    "reshape": lambda xp, a: a.reshape(-1),
    "resize": lambda xp, v: xp.resize(v, (v.size, v.size + 1)),
    "roll": lambda xp, a: xp.roll(a, 1, axis=0),
    "rollaxis": lambda xp, a: xp.rollaxis(a, 1),
    "roots": lambda xp, taps: xp.roots(taps),
    "round": lambda xp, x: xp.round(x, 2),
    "searchsorted": lambda xp, ascending, x: xp.searchsorted(ascending, x),
    "select": lambda xp, x, y: xp.select([x < 0.3, y < 0.5], [x, y]),
    "sliding_window_view": lambda xp, x: xp.lib.stride_tricks.sliding_window_view(x, 3),
    "sort of equal values": lambda xp, repeats: xp.sort(repeats),
    "split": lambda xp, x: xp.split(x, 2),
    "sum down columns": lambda xp, thin: thin.sum(axis=0),
    "swapaxes": lambda xp, a: xp.swapaxes(a, 0, 1),
    "take": lambda xp, x, i: xp.take(x, i),
    "take_along_axis": lambda xp, a, columns: xp.take_along_axis(a, columns, 1),
    "tensordot": lambda xp, a, v: xp.tensordot(a, v, 1),
    "tile": lambda xp, x: xp.tile(x, 2),
    "tri": lambda xp, v: xp.tri(v.size),
    "tril_indices": lambda xp, v: xp.tril_indices(v.size),
    "triu_indices": lambda xp, v: xp.triu_indices(v.size),
    "unique of equal values": lambda xp, repeats: xp.unique(repeats, return_counts=True),
    "unique of rows": lambda xp, triples: xp.unique(triples, axis=0),
    "unique_all": lambda xp, k: xp.unique_all(k),
    "unique_counts": lambda xp, k: xp.unique_counts(k),
    "unique_inverse": lambda xp, k: xp.unique_inverse(k),
    "unique_values": lambda xp, k: xp.sort(xp.unique_values(k)),
    "unpackbits": lambda xp, bytes: xp.unpackbits(bytes),
    "unravel_index": lambda xp, k: xp.unravel_index(k, (10, 10)),
    "unstack": lambda xp, thin: xp.unstack(thin, axis=1),
    "vander": lambda xp, x: xp.vander(x[::4], 4),
    "vecmat": lambda xp, v, a: xp.vecmat(v, a),
    "vsplit": lambda xp, a: xp.vsplit(a, [1]),
    "where": lambda xp, mask, x, y: xp.where(mask, x, y),
    "zeros": lambda xp, x: xp.zeros(x.size),
}

# The parameters of some functions of `random`.
DRAWS = {
    "gamma": (2.5,), "beta": (2, 3), "chisquare": (3,), "standard_t": (5,), "lognormal": (0, 1),
    "laplace": (0, 1), "poisson": (30,), "binomial": (100, 0.3), "geometric": (0.2,),
    "choice": (1000,),
}  # fmt: skip
