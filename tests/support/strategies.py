"""Hypothesis strategies for dtypes, shapes, layouts, placements and launch options."""

import numpy as np
from hypothesis import strategies as st

import gridstride as gs
from support.data import DTYPES

dtypes = st.sampled_from(DTYPES)

# With these as its `kinds`, `placed` always gives an Array.
RESIDENT = ("resident", "view", "split")


@st.composite
def shapes(draw, most=20_000, min_ndim=0, empty=True):
    """Draws a shape of at most `most` elements, which may have none if `empty` is true.

    Its axes are tiny, or about as long as a warp or a pack, or now and then span many tiles.
    """
    lengths = [1, 2, 3, 4, 5, 7, 16, 31, 33, 64, 130, 1025, 4096, 9001, 70_001]
    if empty:
        lengths.append(0)
    ndim = draw(st.sampled_from([n for n in (1, 2, 2, 2, 3, 3, 3, 4, 5, 0) if n >= min_ndim]))
    shape = []
    for _ in range(ndim):
        shape.append(draw(st.sampled_from([n for n in lengths if n <= most])))
        most //= max(1, shape[-1])
    return tuple(draw(st.permutations(shape)))


@st.composite
def broadcasting_to(draw, shape):
    """Draws a shape that broadcasts to `shape`."""
    if draw(st.booleans()):
        return shape
    dropped = draw(st.integers(0, len(shape)))
    return tuple(draw(st.sampled_from([n, n, 1])) for n in shape[dropped:])


def _embedded(draw, a, allocate):
    """Copies `a` into a permuted, reversed, strided and offset view of a larger array."""
    order = draw(st.permutations(range(a.ndim)))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -3])) for _ in order]
    margins = [draw(st.sampled_from([0, 0, 1, 3])) for _ in order]
    axes = zip(order, steps, margins, strict=True)
    whole = allocate([a.shape[axis] * abs(step) + margin for axis, step, margin in axes])
    # The ellipsis keeps the result a view when there are no axes.
    view = whole[(*(slice(margin, None) for margin in margins), ...)]
    view = view[(*(slice(None, None, step) for step in steps), ...)]
    view = view.transpose(np.argsort(order).astype(int).tolist())
    view[...] = a
    return view


@st.composite
def on_host(draw, a):
    """Draws an ndarray with the values of `a`, in some layout and byte order."""
    kind = draw(st.sampled_from(["clean", "fortran", "view", "view", "swapped", "field"]))
    if kind == "view":
        return _embedded(draw, a, lambda shape: np.zeros(shape, a.dtype))
    if kind == "field":  # A field is misaligned, and its stride is no multiple of its size.
        records = np.zeros(a.shape, [("before", "u1"), ("value", a.dtype)])
        records["value"] = a
        return records["value"]
    if kind == "swapped":
        return a.astype(a.dtype.newbyteorder(), "C")
    return a.astype(a.dtype, "F" if kind == "fortran" else "C")


@st.composite
def scattered(draw, a, backend):
    """Draws an Array with the values of `a`, split along some axis, perhaps unevenly."""
    if a.ndim == 0:
        return gs.asarray(a, device=draw(st.sampled_from(backend.four)))
    axis = draw(st.integers(0, a.ndim - 1))
    devices = draw(st.permutations(backend.four))[: draw(st.integers(1, 4))]
    cuts = sorted(draw(st.integers(0, a.shape[axis])) for _ in devices[1:])
    sizes = np.diff([0, *cuts, a.shape[axis]]).tolist() if draw(st.booleans()) else None
    return gs.scatter(a, devices, axis=axis, sizes=sizes)


@st.composite
def placed(draw, a, backend, kinds=("host", "host", "resident", "view", "split")):
    """Draws an operand with the values of `a`, in some place and layout."""
    kind = draw(st.sampled_from(kinds))
    if kind == "host":
        return draw(on_host(a))
    if kind == "resident":
        return gs.asarray(draw(on_host(a)))
    if kind == "view":
        return _embedded(draw, a, lambda shape: draw(scattered(np.zeros(shape, a.dtype), backend)))
    return draw(scattered(a, backend))


@st.composite
def launch_options(draw, backend, *operands):
    """Draws the keywords block= and grid=, and device= if every operand is on the host."""
    options = {}
    if draw(st.integers(0, 3)) == 3:
        options["block"] = draw(st.sampled_from([1, 31, 33, 64, 1000, 1024]))
    if draw(st.integers(0, 3)) == 3:
        options["grid"] = draw(st.sampled_from([1, 3, 2**31 - 1]))
    if not any(isinstance(x, gs.Array) for x in operands) and draw(st.integers(0, 2)) == 2:
        options["device"] = backend.four[draw(st.integers(0, 2)) :]
    return options
