"""Histograms, sums of groups and ufunc.at."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same, quietly
from support.data import HARD_DATA, values
from support.strategies import placed

import gridstride as gs


@given(data=st.data())
def test_elements_at_and_beside_the_edges(backend, data):
    dtype = data.draw(st.sampled_from(["f4", "f8"]))
    first = data.draw(st.sampled_from([0, -1, 0.1, 1e3, -7.7e-9]))
    ends = first, first + data.draw(st.sampled_from([1, 0.3, 60, 1e9]))
    bins = data.draw(st.sampled_from([1, 3, 10, 97, 1000]))
    edges = np.histogram_bin_edges(np.empty(0, dtype), bins, ends)
    if data.draw(st.booleans()):
        bins = edges = data.draw(st.sampled_from([edges, np.sort(edges * 1.1), np.sort(edges**3)]))
    a = np.concatenate([edges, *(np.nextafter(edges, to) for to in (-np.inf, np.inf)), [np.nan]])
    a = a.astype(dtype)
    got = gs.histogram(data.draw(placed(a, backend)), bins, ends)
    for pair in zip(got, np.histogram(a, bins, ends), strict=True):
        assert_same(*pair)


def test_long_integers_are_compared_with_the_range_itself(backend):
    a = 2**60 + np.array([-1, 0, 2**20, 2**20 + 1])
    assert_same(gs.histogram(a, 2, (2**60, 2**60 + 2**20))[0], [1, 1])


@pytest.mark.parametrize("bins", [10, 4096, 50_000])
@pytest.mark.parametrize("kind", HARD_DATA)
def test_hard_data(backend, place, kind, bins):
    a = HARD_DATA[kind](backend.many, "f8")
    assert_same(gs.histogram(place(a), bins, (-5, 5))[0], np.histogram(a, bins, (-5, 5))[0])


@pytest.mark.parametrize("groups", [1, 1000, 20_000])
def test_each_group_is_summed_on_its_own_scale(backend, place, groups):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, groups, backend.many // 4, "i4")
    scales = np.ldexp(1.0, np.resize([0, -1070, 990, -300], groups))
    weights = rng.standard_normal(len(labels)) * 10.0 ** -rng.integers(0, 30, len(labels))
    weights *= scales[labels]
    got = gs.bincount(place(labels), place(weights))
    parts = np.split(weights[np.argsort(labels)], np.cumsum(np.bincount(labels))[:-1])
    errors = np.abs(np.asarray(got) - list(map(math.fsum, parts)))
    assert (errors <= 2 * np.finfo(float).eps * np.bincount(labels, np.abs(weights))).all()
    assert_same(gs.bincount(labels[::-1], weights[::-1], device="cpu"), got)


def test_weights_that_are_not_finite_spoil_only_their_group(backend, place):
    labels = np.array([0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 6, 6])
    weights = np.array([1, np.inf, -np.inf, 1, np.inf, -np.inf, np.nan, np.inf, 1, 2, 1e308, 1e308])
    assert_same(gs.bincount(place(labels), place(weights)), np.bincount(labels, weights))


def test_a_histogram_of_an_expression_stores_nothing(backend, place):
    x = place(values(backend.many, "f4"))
    for weighted in (False, True):
        f = gs.fuse(
            lambda x, w: gs.histogram(gs.sqrt(x * x + 1), 50, (0, 9), weights=x if w else None)
        )
        plan = gs.explain(f, x, weighted)
        assert sum(stage.bytes_written for stage in plan.stages if stage.steps) < x.nbytes / 10


def test_labels_beyond_the_limit_are_refused(backend):
    with pytest.raises(ValueError, match="at most 4294967294 bins"):
        gs.bincount([1, 2**32 + 1])


@pytest.mark.slow
def test_a_bin_can_hold_more_than_32_bits_count(backend):
    x = gs.broadcast_to(gs.ones(1 << 16, "u1"), ((1 << 16) + 1, 1 << 16))
    assert_same(gs.histogram(x, 2, (0, 2))[0], [0, x.size])
    assert float(gs.median(x)) == 1


@given(data=st.data())
def test_at(backend, data):
    name = data.draw(st.sampled_from(["add", "minimum", "maximum"]))
    dtype = data.draw(
        st.sampled_from(["?", "i1", "u8", "i4", "f4", "f8", *["c16"] * (name == "add")])
    )
    a = values((data.draw(st.sampled_from([5, 900])), 4), dtype)
    rows, columns = np.array([0, -1, 3, 3, 0, 3]), np.array([1, 1, 2, 2, 0, -2])
    keys = [
        rows,
        (rows, columns),
        (rows[:, None], columns),
        (slice(1, 4), columns),
        a[:, 0] != 1,
        2,
    ]
    key = data.draw(st.sampled_from([*keys, (rows, None, 1), rows[:0]]))
    b = values(data.draw(st.sampled_from([a[key].shape, a[key].shape[-1:], ()])), dtype, 1)
    if name != "add" and b.dtype.kind == "f" and b.ndim:
        b.flat[:1] = np.nan
    x = data.draw(placed(a, backend))
    at = getattr(gs, name).at
    (
        gs.fuse(lambda x, b: at(x, key, b))
        if data.draw(st.booleans())
        else lambda x, b: at(x, key, b)
    )(x, b)
    with quietly():
        getattr(np, name).at(a, key, np.broadcast_to(b, a[key].shape).copy())
    if a.dtype.kind in "fc":
        np.testing.assert_allclose(x, a, 0, 1e-5)
    else:
        np.testing.assert_array_equal(x, a)


def test_at_is_reached_through_numpy_and_refuses_to_truncate(backend):
    x = gs.zeros(3, int)
    np.add.at(x, [2, 2, 0], 4)
    with pytest.raises(TypeError, match="cannot cast float64 to int64"):
        gs.add.at(x, [1], 0.5)
    with pytest.raises(TypeError, match="these ufuncs have at: add, minimum, maximum"):
        gs.multiply.at(x, [1], 2)
    assert_same(x, [4, 0, 8])
