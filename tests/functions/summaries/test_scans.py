"""Cumulative sums, products and extremes, over many tiles, slabs and shards."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import needs_numpy_2_1, needs_one_placement, prepares_operands
from support.comparisons import assert_same, assert_within, extended
from support.data import values
from support.strategies import placed, shapes

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, a: xp.cumsum(a),
    lambda xp, b: xp.cumsum(b, 0),
    lambda xp, c: xp.cumsum(c, 1),
    lambda xp, u: xp.cumsum(u, -1),
    lambda xp, m: xp.cumsum(m),
    lambda xp, z: xp.cumsum(z, 1),
    lambda xp, i: xp.cumsum(i, 0, "i1"),
    lambda xp, a: xp.cumsum(a, 1, int),
    lambda xp, i: xp.cumsum(i, 0, "f4"),
    prepares_operands(lambda xp, h: xp.cumsum(h[:2], 0)),
    lambda a: a.cumsum(1),
    lambda xp, e: xp.cumsum(e, 0),
    lambda xp, e: xp.cumsum(e),
    prepares_operands(lambda xp, a: xp.cumsum(a[0, 0])),
    needs_one_placement(prepares_operands(lambda xp, i, a: xp.cumsum(i, 1, out=a * 0))),
    lambda xp, m: xp.cumsum(m, 0, bool),
    lambda xp, a: xp.cumprod(a, 0),
    lambda xp, i: xp.cumprod(i),
    lambda xp, z: xp.cumprod(z, 1),
    prepares_operands(lambda xp, z: xp.cumprod(z.astype("c8"), 0)),
    lambda b: b.cumprod(1),
    lambda xp, gaps: xp.nancumsum(gaps, 0),
    lambda xp, i: xp.nancumsum(i),
    lambda xp, gaps: xp.nancumprod(gaps, 1),
    needs_numpy_2_1(lambda xp, v: xp.cumulative_sum(v, include_initial=True)),
    needs_numpy_2_1(lambda xp, u: xp.cumulative_sum(u, axis=0, include_initial=True)),
    needs_numpy_2_1(lambda xp, a: xp.cumulative_prod(a, axis=1, dtype="f4")),
    needs_numpy_2_1(lambda xp, e: xp.cumulative_prod(e, axis=0, include_initial=True)),
    lambda xp, c: xp.add.accumulate(c),
    lambda xp, s: xp.maximum.accumulate(s),
    lambda xp, i: xp.minimum.accumulate(i, 1),
    lambda xp, u: xp.minimum.accumulate(u),
    prepares_operands(lambda xp, i: xp.maximum.accumulate(i.astype("u8"))),
    lambda xp, z: xp.maximum.accumulate(z),
    lambda xp, h: xp.minimum.accumulate(h, 1),
    lambda xp, m: xp.minimum.accumulate(m),
    lambda xp, i: xp.logical_and.accumulate(i),
    lambda xp, m: xp.logical_or.accumulate(m, 1),
    prepares_operands(lambda xp, a: xp.logical_xor.accumulate(a > 0)),
    prepares_operands(lambda xp, i: xp.bitwise_and.accumulate(i | 77)),
    lambda xp, u: xp.bitwise_or.accumulate(u, 1),
    lambda xp, i: xp.bitwise_xor.accumulate(i),
]

REFUSED = {
    ValueError: [
        lambda xp, a: xp.cumsum(a, 2),
        lambda xp, a, v: xp.cumsum(a, 0, out=v * 1),
        needs_numpy_2_1(lambda xp, a: xp.cumulative_sum(a)),
    ],
    TypeError: [
        lambda xp, a: xp.bitwise_or.accumulate(a),
        lambda xp, a: xp.add.accumulate(a[0, 0]),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@given(data=st.data())
def test_any_shape_axis_and_placement(backend, data):
    shape = data.draw(shapes(backend.many, min_ndim=1))
    axis = data.draw(st.sampled_from([None, *range(len(shape))]))
    a = values(shape, data.draw(st.sampled_from(["i1", "u4", "i8", "?", "f4", "f8", "c8"])))
    x = data.draw(placed(a, backend))
    if a.dtype.kind in "fc":
        bound = 8 * np.finfo(a.dtype).eps * np.cumsum(np.abs(extended(a)), axis)
        assert_within(gs.cumsum(x, axis), np.cumsum(extended(a), axis), a.dtype, bound)
    else:
        assert_same(gs.cumsum(x, axis), np.cumsum(a, axis))
        assert_same(gs.cumprod(x | True, axis), np.cumprod(a | True, axis))
    if a.dtype.kind != "c":
        assert_same(gs.maximum.accumulate(x, axis or 0), np.maximum.accumulate(a, axis or 0))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("columns", [1, 3, 40])
def test_the_error_does_not_grow_and_the_bits_repeat(backend, place, dtype, columns):
    a = np.full((backend.many // columns, columns), 0.1, dtype)
    want, x = np.arange(1, len(a) + 1)[:, None] * extended(a), place(a)
    got = gs.cumsum(x, 0)
    assert_within(got, want, dtype, 2 * np.finfo(dtype).eps * want)
    assert_same(gs.cumsum(x, 0), got)


def test_zeros_infinities_and_nan_go_as_in_numpy(backend, place):
    for line in ([-0.0] * 9, [1, np.inf, 1, 1, 1, -np.inf, 1, 1], [1, 1, 1, np.nan, 1, 1, 1, 1]):
        with np.errstate(invalid="ignore"):
            assert_same(gs.cumsum(place(np.array(line))), np.cumsum(line))


def test_a_product_that_stays_in_range_does_so_in_every_part(backend, place):
    a = np.resize([2.0**-1000, 1, 2.0**1000, 2.0**1000, 1, 2.0**-1000], backend.many // 4 + 2)
    assert_same(gs.cumprod(place(a)), np.cumprod(a))


@pytest.mark.parametrize("axis", [0, 1])
def test_a_file_is_scanned_in_place_by_slabs(backend, small_slabs, tmp_path, axis):
    a = values((300, 1000), "i8")
    file = np.lib.format.open_memmap(tmp_path / "a.npy", "w+", a.dtype, a.shape)
    file[...] = a
    tracemalloc.start()
    assert gs.cumsum(file, axis, out=file) is file
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 4
    assert_same(file, np.cumsum(a, axis))


def test_an_out_may_overlap_the_operand(backend, small_slabs):
    a = values(100_000, "i8")
    want = np.cumsum(a[:-1])
    gs.cumsum(a[:-1], out=a[1:])
    assert_same(a[1:], want)


def test_sums_carry_from_slab_to_slab_without_error(backend, small_slabs):
    a = np.full(400_000, 0.1)
    want = np.arange(1, a.size + 1) * extended(a)
    assert_within(gs.cumsum(a, out=np.empty_like(a)), want, "f8", 2 * np.finfo("f8").eps * want)
