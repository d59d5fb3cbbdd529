"""Sorts and quantiles of long lines and hard data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same, quietly
from support.data import HARD_DATA, values
from support.strategies import dtypes, placed, shapes

import gridstride as gs


@pytest.fixture
def counts_sooner(monkeypatch):
    monkeypatch.setattr(gs._ranks, "SMALL", 0)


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


@given(data=st.data())
def test_quantiles_of_any_shape_dtype_and_placement(backend, counts_sooner, data):
    dtype = data.draw(dtypes.filter(lambda d: d.kind in "iuf"))
    a = values(data.draw(shapes(80_000, min_ndim=1, empty=False)), dtype, special=True)
    axes = tuple(data.draw(st.sets(st.integers(0, a.ndim - 1), min_size=1)))
    q = data.draw(st.lists(st.floats(0, 1), min_size=1, max_size=4))
    name = data.draw(st.sampled_from(["quantile", "nanquantile"]))
    method = data.draw(st.sampled_from(["lower", "higher", "nearest"]))
    with quietly():
        want = getattr(np, name)(a, q, axes, method=method)
    got = getattr(gs, name)(data.draw(placed(a, backend)), q, axes, method=method)
    np.testing.assert_array_equal(got, want.astype(dtype), strict=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("kind", HARD_DATA)
def test_hard_data(backend, place, counts_sooner, kind, dtype):
    a, q = HARD_DATA[kind](backend.many // 6 * 2, dtype), [0.999, 0, 0.5, 0.5001, 1]
    x = place(a)
    assert_same(gs.nanquantile(x, q), np.nanquantile(a, q))
    assert_same(gs.median(x), np.median(a))
    with quietly():
        wants = [np.nanmedian(a.reshape(shape), 0) for shape in [(-1, 2), (50, -1)]]
    for want in wants:
        assert_same(gs.nanmedian(x.reshape(-1, len(want)), 0), want)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_host_data_beyond_a_slab(backend, small_slabs, axis):
    a = values((150, 900), "f4")
    assert_same(gs.percentile(a, [5, 95], axis), np.percentile(a, [5, 95], axis))
    if axis is not None:
        assert_same(gs.argsort(a, axis), np.argsort(a, axis, stable=True))


def test_quantiles_share_their_passes(backend, counts_sooner):
    a = values(1 << 17, "i2")
    passes = [gs.explain(gs.quantile, gs.asarray(a), q).passes for q in (0.5, [0.1, 0.5, 0.9])]
    assert passes == [2, 2]


@pytest.mark.gpu
def test_a_sort_that_does_not_fit_is_refused_before_it_starts(backend):
    a, reports = values(1 << 19, "f4"), []
    gs.set_memory_limit(4 << 20)
    for function in (gs.sort, gs.argsort, gs.unique):
        with pytest.raises(gs.OutOfMemoryError, match="sort on the CPU"):
            function(a, progress=lambda *done: reports.append(done))
    assert not reports
    assert_same(gs.median(a), np.median(a))
