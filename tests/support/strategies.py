"""Hypothesis strategies for dtypes, shapes, layouts, placements and launch options."""

import numpy as np
from hypothesis import strategies as st

import gridstride as gs
from support.data import DTYPES

dtypes = st.sampled_from(DTYPES)

# The kinds of placement that give an Array, for the `kinds` of `placed`.
RESIDENT = ("resident", "view", "split")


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
