"""Sorting, searching sorted arrays, and finding nonzero elements."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import needs_numpy_2_1, needs_one_placement, prepares_operands
from support.comparisons import assert_same
from support.data import DTYPES, edges, values
from support.marks import plain_and_fused
from support.strategies import dtypes, placed, shapes

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, s: xp.sort(s),
    lambda xp, s: xp.sort(s, 0),
    lambda xp, s: xp.sort(s, None),
    lambda xp, b: xp.sort(b, None, stable=True),
    lambda xp, i: xp.sort(i, 0),
    lambda xp, u: xp.sort(u),
    lambda xp, m: xp.sort(m, 0),
    lambda xp, h: xp.sort(h, None),
    lambda xp, z: xp.sort(z, 0),
    lambda xp, c: xp.sort(c, 1),
    lambda xp, e: xp.sort(e),
    lambda xp, k: xp.sort(k),
    lambda xp, s: xp.argsort(s, stable=True),
    prepares_operands(lambda xp, u: xp.argsort(u // 9, 0, "stable")),
    lambda xp, m: xp.argsort(m, None, "stable"),
    prepares_operands(lambda xp, z: xp.argsort(z.round(), 0, stable=True)),
    lambda xp, b: xp.argsort(b, 1),
    lambda c: c.argsort(1),
    prepares_operands(lambda xp, a: xp.argsort(a[0, 0])),
    lambda xp, e: xp.argsort(e, 0),
    lambda xp, s: xp.searchsorted(xp.sort(s, None), s),
    prepares_operands(lambda xp, s: xp.searchsorted(xp.sort(s, None), s[0], "right")),
    lambda xp, k: xp.searchsorted(xp.sort(k), 2.5),
    lambda xp, k, i: xp.searchsorted(k, i, sorter=xp.argsort(k, stable=True)),
    prepares_operands(lambda xp, e, a: xp.searchsorted(e[:, 0], a)),
    prepares_operands(lambda xp, z: xp.searchsorted(xp.sort(z[0]), z)),
    # With `w` on the host, this is the method of an ndarray.
    needs_one_placement(prepares_operands(lambda xp, w, b: xp.sort(w).searchsorted(b))),
    lambda xp, m: xp.nonzero(m),
    prepares_operands(lambda xp, c: xp.nonzero(c > 1)),
    lambda v: v.nonzero(),
    lambda xp, e: xp.nonzero(e),
    lambda xp, s: xp.flatnonzero(s),
    prepares_operands(lambda xp, a: xp.flatnonzero(a > 99)),
    lambda xp, m: xp.where(m),
    lambda xp, m: xp.argwhere(m),
    lambda xp, n: xp.argwhere(n),
    prepares_operands(lambda xp, m: xp.argwhere(m[0, 0])),
    lambda xp, a, m: xp.lexsort((a, m), 0),
    lambda xp, u: xp.sort_complex(u),
    prepares_operands(lambda xp, a: xp.partition(a, [1, -2], 0)[1::6]),
    prepares_operands(lambda xp, a: xp.argpartition(a, 20, None)[20]),
]

REFUSED = {
    ValueError: [
        lambda xp, a: xp.sort(a, 2),
        lambda xp, a: xp.sort(a, kind="any"),
        lambda xp, a: xp.sort(a[0, 0]),
        lambda xp, v, a: xp.searchsorted(v, a, "middle"),
        lambda xp, a, v: xp.searchsorted(a, v),
        needs_numpy_2_1(lambda xp, a: xp.nonzero(a[0, 0])),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@given(data=st.data())
def test_sorts_of_any_shape_dtype_and_placement(backend, data):
    a = values(data.draw(shapes(min_ndim=1)), data.draw(dtypes), special=True)
    axis = data.draw(st.sampled_from([None, *range(a.ndim)]))
    x = data.draw(placed(a, backend))
    assert_same(gs.sort(x, axis, stable=True), np.sort(a, axis, stable=True))
    assert_same(gs.argsort(x, axis), np.argsort(a, axis, stable=True))
    np.testing.assert_array_equal(gs.sort(x, axis), np.sort(a, axis))


def test_descending_keeps_equals_in_order_and_nan_last(backend, place):
    x = place(np.array([1, np.nan, 0.0, 3, -0.0, 1]))
    assert_same(gs.argsort(x, descending=True), [3, 0, 5, 2, 4, 1])
    assert_same(gs.sort(x, descending=True, stable=True), [3, 1, 1, 0.0, -0.0, np.nan])


def test_complex_nan_is_ordered_as_by_numpy(backend, place):
    parts = [2, np.nan, -1, 0]
    a = np.array([complex(re, im) for re in parts for im in parts])
    assert_same(gs.argsort(place(a)), np.argsort(a, stable=True))
    assert_same(gs.searchsorted(place(np.sort(a)), a), np.searchsorted(np.sort(a), a))


def test_the_method_sorts_in_place(backend):
    a = values((9, 7), "f4")
    x = gs.scatter(a, backend.four)
    assert x[2:].sort(0) is a[2:].sort(0)
    assert_same(x, a)


@pytest.mark.gpu
def test_a_sort_that_does_not_fit_is_refused_before_it_starts(backend):
    a, reports = values(1 << 19, "f4"), []
    gs.set_memory_limit(4 << 20)
    for function in (gs.sort, gs.argsort, gs.unique):
        with pytest.raises(gs.OutOfMemoryError, match="sort on the CPU"):
            function(a, progress=lambda *done: reports.append(done))
    assert not reports
    assert_same(gs.median(a), np.median(a))


def test_signed_and_unsigned_integers_are_searched_exactly(place):
    edges, x = np.uint64(2**62) + np.arange(8, dtype="u8"), np.array([2**62 + 3, -1])
    assert gs.searchsorted(place(edges), 2**62 + 3) == 3
    assert gs.digitize(place(x), edges).tolist() == [4, 0]
    assert gs.isin(place(x + 100), edges).tolist() == [False, False]
    assert gs.histogram(place(x), edges)[0].tolist() == [0, 0, 0, 1, 0, 0, 0]


@plain_and_fused
def test_the_method_searches_for_values_that_are_placed_apart(place, fuse):
    a, keys = values(9, "f8"), values((9, 6), "f4", 1)
    search = fuse(lambda a, keys: gs.sort(a).searchsorted(keys))
    want = np.sort(a).searchsorted(keys)
    assert_same(search(a, place(keys)), want)
    assert_same(search(place(a), keys), want)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searches_among_equal_and_extreme_values(backend, dtype, side):
    every = np.sort(np.concatenate([edges(dtype), values(9, dtype)] * 2))
    for length in 1, 2, 3, 8, len(every):
        for table in every[:length], every[-length:]:
            assert_same(gs.searchsorted(table, every, side), np.searchsorted(table, every, side))


@pytest.mark.parametrize("side", ["left", "right"])
def test_searches_for_elements_that_mostly_ascend(place, side):
    rng = np.random.default_rng(0)
    table = np.sort(np.append(rng.integers(0, 900, 2000), [np.nan, np.nan, np.inf]))
    x = np.append(np.linspace(-9, 999, 1009), [np.inf, np.nan])
    x[700] = 3
    assert_same(gs.searchsorted(place(table), place(x), side), np.searchsorted(table, x, side))


@pytest.mark.parametrize("dtype", ["f8", "i8", "u8"])
def test_the_order_of_wide_keys_is_stable(place, dtype):
    rng = np.random.default_rng(0)
    for pool in [1, 2, 2**32 + 1, 2**33, 2**32 + 2], [7, 9, 2**31], edges(dtype):
        a = rng.choice(np.array(pool, dtype), (40, 50))
        for axis in 0, 1:
            assert_same(gs.argsort(place(a), axis), np.argsort(a, axis, stable=True))
