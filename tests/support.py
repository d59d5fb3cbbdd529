"""Data, layouts, placements and comparisons that the tests share."""

import contextlib
import os
import subprocess
import sys
import textwrap
import threading
import warnings

import numpy as np
from hypothesis import strategies as st

import gridstride as gs

DTYPES = [
    np.dtype(code)
    for code in ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]
]
dtypes = st.sampled_from(DTYPES)
IS_NUMPY_2_0 = np.__version__.startswith("2.0.")


def public_functions():
    """The engine's tables, as the module shows them, so that no row can go untested."""
    return [name for name in dir(gs._core) if not name.startswith("_") and hasattr(np, name)]


def values(shape, dtype, seed=0, special=False):
    """Random data. `special` mixes in extremes, zeros, subnormals, infinities and NaN."""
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
    decades = min(100, np.finfo(dtype).maxexp // 4)
    return (values(size, "f8") * 10.0 ** np.linspace(-decades, decades, size)).astype(dtype)


# Each takes a size and a dtype.
HARD_DATA = {
    "one value": lambda size, dtype: np.full(size, 0.7, dtype),
    "sorted": lambda size, dtype: np.sort(values(size, dtype)),
    "periodic": lambda size, dtype: np.resize(values(32, dtype), size),
    "mostly NaN": lambda *form: np.where(values(*form, 1) > 5, values(*form), np.nan),
    "wide": _wide,
}


def edges(dtype):
    """The values at which arithmetic has its exceptions."""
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


@st.composite
def shapes(draw, most=20_000, min_ndim=0, empty=True):
    """Tiny axes, axes about a warp and a pack, and now and then one that spans many tiles."""
    lengths = [1, 2, 3, 4, 5, 7, 16, 31, 33, 64, 130, 1025, 4096, 9001, 70_001, *[0] * empty]
    shape = []
    for _ in range(
        draw(st.sampled_from([n for n in (1, 2, 2, 2, 3, 3, 3, 4, 5, 0) if n >= min_ndim]))
    ):
        shape.append(draw(st.sampled_from([n for n in lengths if n <= most])))
        most //= max(1, shape[-1])
    return tuple(draw(st.permutations(shape)))


@st.composite
def broadcasting_to(draw, shape):
    if draw(st.booleans()):
        return shape
    return tuple(
        draw(st.sampled_from([n, n, 1])) for n in shape[draw(st.integers(0, len(shape))) :]
    )


def _embedded(draw, a, allocate):
    """The same values, as a permuted, reversed, strided and offset view of a larger array."""
    order = draw(st.permutations(range(a.ndim)))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -3])) for _ in order]
    margins = [draw(st.sampled_from([0, 0, 1, 3])) for _ in order]
    whole = allocate(
        [a.shape[i] * abs(s) + m for i, s, m in zip(order, steps, margins, strict=True)]
    )
    view = whole[(*(slice(m, None) for m in margins), ...)][
        (*(slice(None, None, s) for s in steps), ...)
    ]
    view = view.transpose(np.argsort(order).astype(int).tolist())
    view[...] = a
    return view


class Stored:
    """The least that is a store. It counts how often each chunk is read, and notes the threads."""

    def __init__(self, a, chunks=None):
        self._a, self.shape, self.dtype, self.chunks = a, a.shape, a.dtype, chunks
        grid = [-(-n // c) for n, c in zip(a.shape, chunks or a.shape, strict=True)]
        self.reads, self.elements_read, self.threads = np.zeros(grid, int), 0, set()

    def __getitem__(self, box):
        self.threads.add(threading.get_ident())
        block = self._a[box].copy()
        self.elements_read += block.size
        if self.chunks and block.size and box is not ...:
            spans = zip(box, self.shape, self.chunks, strict=True)
            self.reads[np.ix_(*(np.unique(np.arange(n)[s] // c) for s, n, c in spans))] += 1
        return block

    def __setitem__(self, box, block):
        self.threads.add(threading.get_ident())
        self._a[box] = block


@st.composite
def on_host(draw, a):
    kind = draw(st.sampled_from(["clean", "fortran", "view", "view", "swapped", "field"]))
    if kind == "view":
        return _embedded(draw, a, lambda shape: np.zeros(shape, a.dtype))
    if kind == "field":  # misaligned, with a stride that is no multiple of the size
        records = np.zeros(a.shape, [("before", "u1"), ("value", a.dtype)])
        records["value"] = a
        return records["value"]
    return a.astype(
        a.dtype.newbyteorder() if kind == "swapped" else a.dtype, "F" if kind == "fortran" else "C"
    )


@st.composite
def scattered(draw, a, backend):
    if a.ndim == 0:
        return gs.asarray(a, device=draw(st.sampled_from(backend.four)))
    axis = draw(st.integers(0, a.ndim - 1))
    devices = draw(st.permutations(backend.four))[: draw(st.integers(1, 4))]
    cuts = sorted(draw(st.integers(0, a.shape[axis])) for _ in devices[1:])
    sizes = np.diff([0, *cuts, a.shape[axis]]).tolist() if draw(st.booleans()) else None
    return gs.scatter(a, devices, axis=axis, sizes=sizes)


@st.composite
def placed(draw, a, backend, kinds=("host", "host", "resident", "view", "split")):
    """An operand with the values of `a`, somewhere and in some layout."""
    kind = draw(st.sampled_from(kinds))
    if kind == "host":
        return draw(on_host(a))
    if kind == "resident":
        return gs.asarray(draw(on_host(a)))
    return (
        _embedded(draw, a, lambda shape: draw(scattered(np.zeros(shape, a.dtype), backend)))
        if kind == "view"
        else draw(scattered(a, backend))
    )


@st.composite
def launch_options(draw, backend, *operands):
    options = {}
    if draw(st.integers(0, 3)) == 3:
        options["block"] = draw(st.sampled_from([1, 31, 33, 64, 1000, 1024]))
    if draw(st.integers(0, 3)) == 3:
        options["grid"] = draw(st.sampled_from([1, 3, 2**31 - 1]))
    if not any(isinstance(x, gs.Array) for x in operands) and draw(st.integers(0, 2)) == 2:
        options["device"] = backend.four[draw(st.integers(0, 2)) :]
    return options


@contextlib.contextmanager
def quietly():
    """For NumPy's side of a comparison: gridstride must raise none of these warnings."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def assert_same(got, want):
    """Shape, dtype and every bit but a NaN's payload."""
    got, want = np.asarray(got), np.asarray(want)
    np.testing.assert_array_equal(got, want, strict=True)
    if want.dtype.kind == "f":
        np.testing.assert_array_equal(
            np.signbit(got) & ~np.isnan(got), np.signbit(want) & ~np.isnan(want)
        )


def assert_within(got, reference, dtype, bound):
    """`reference` is more precise than `dtype`. What overflows that must overflow too."""
    got = np.asarray(got)
    assert (got.shape, got.dtype) == (np.shape(reference), dtype)
    with quietly():
        rounded = np.asarray(reference).astype(dtype)
        agrees = (got == rounded) | (np.isnan(got) & np.isnan(rounded))
        agrees |= np.abs(got - reference) <= bound + np.finfo(dtype).smallest_subnormal
    assert agrees.all(), f"got {got[~agrees][:5]}, wanted {np.asarray(reference)[~agrees][:5]}"


def extended(a):
    return np.asarray(a).astype(np.clongdouble if np.iscomplexobj(a) else np.longdouble)


def child_environment(**variables):
    folders = [
        os.environ.get("GRIDSTRIDE_SIM_BUILD"),
        os.path.dirname(__file__),
        os.path.join(os.path.dirname(__file__), "..", "benchmarks"),
        os.environ.get("PYTHONPATH"),
    ]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders)), **variables}


def run_python(*arguments, **variables):
    return subprocess.run(
        [sys.executable, *arguments],
        env=child_environment(**variables),
        capture_output=True,
        text=True,
        timeout=240,
    )


def in_child(code, **variables):
    """Runs `code` in a new process, where it must pass. Returns that process."""
    preamble = "import numpy as np, gridstride as gs, simulator\nfrom support_child import raises\n"
    done = run_python("-c", preamble + textwrap.dedent(code), **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
