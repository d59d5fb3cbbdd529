"""Scans over many tiles, slabs and shards."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same, assert_within, extended
from support.data import values
from support.strategies import placed, shapes

import gridstride as gs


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
