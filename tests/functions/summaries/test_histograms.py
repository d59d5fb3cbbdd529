"""Histograms, and counts and sums by group."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import prepares_operands
from support.comparisons import assert_same
from support.data import HARD_DATA, values
from support.strategies import placed

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, a: xp.histogram(a),
    lambda xp, b: xp.histogram(b, 7, (-2, 3.3)),
    lambda xp, s: xp.histogram(s, [-np.inf, -1, 0, 0, 5, np.inf]),
    lambda xp, i, a: xp.histogram(i, 5, weights=a),
    lambda xp, a, u: xp.histogram(a, 4, weights=u),
    lambda xp, a, z: xp.histogram(a, 3, weights=z),
    lambda xp, u, w: xp.histogram(u, xp.sort(w) * 20, density=True),
    lambda xp, s, b: xp.histogram(s, np.linspace(-3, 3, 13), weights=b),
    lambda xp, h: xp.histogram(h, 4),
    lambda xp, e: xp.histogram(e),
    prepares_operands(lambda xp, a: xp.histogram(a * 0)),
    lambda xp, k: xp.histogram(k, 3, (-1, 5)),
    lambda xp, p: xp.histogram(p, "auto"),
    lambda xp, q: xp.histogram(q, "scott", (-4, 4)),
    lambda xp, u: xp.histogram(u, "sqrt"),
    lambda xp, a: xp.histogram(a, "rice"),
    lambda xp, a: xp.histogram(a, 1),
    lambda xp, a: xp.histogram(a, [0, 1]),
    lambda xp, i, s: xp.histogram(i, 3, weights=s),
    prepares_operands(lambda xp, p: xp.histogram2d(p[0], p[1])),
    prepares_operands(
        lambda xp, w, n, a: xp.histogram2d(w, n, (2, [0, 1, 5]), weights=a[:, 0], density=True)
    ),
    prepares_operands(lambda xp, p: xp.histogram2d(p[0], p[1], 3, [(-1, 1), (0, 5)])),
    lambda xp, w: xp.histogram2d(w, w, [0, 1, 2.5]),
    lambda xp, n: xp.bincount(n),
    lambda xp, n, w: xp.bincount(n, w, 9),
    prepares_operands(lambda xp, m: xp.bincount(m[0])),
    prepares_operands(lambda xp, u, i: xp.bincount(u[0], i[0])),
    prepares_operands(lambda xp, k: xp.bincount(k[:0])),
    prepares_operands(lambda xp, n: xp.bincount(n * 2000, minlength=3)),
    prepares_operands(lambda xp, u, s: xp.bincount(u.ravel() % 9, s.ravel())),
    lambda xp, s: xp.digitize(s, [-1, 0, 1]),
    lambda xp, i: xp.digitize(i, [50, 0, 0, -9], True),
    lambda xp, a: xp.digitize(a, []),
    lambda xp, a: xp.histogram_bin_edges(a, "sturges"),
    lambda xp, a, w: xp.histogramdd(a, 2, density=True, weights=w),
    lambda xp, w, n: xp.histogramdd([w, n], [3, [0, 1, 5]], [(0, 4), None]),
]

REFUSED = {
    ValueError: [
        lambda xp, a: xp.histogram(a, 0),
        lambda xp, a: xp.histogram(a, [1, 0]),
        lambda xp, s: xp.histogram(s),
        lambda xp, a: xp.histogram(a, 3, (2, 1)),
        lambda xp, a, v: xp.histogram(a, weights=v),
        lambda xp, a: xp.histogram(a, "any"),
        lambda xp, v, w: xp.histogram2d(v, w),
        lambda xp, k: xp.bincount(k),
        lambda xp, u: xp.bincount(u),
        lambda xp, n, v: xp.bincount(n, v),
        lambda xp, n: xp.bincount(n, minlength=-1),
        lambda xp, a: xp.digitize(a, [0, 2, 1]),
    ],
    TypeError: [
        lambda xp, a: xp.histogram(a, 2.5),
        lambda xp, a: xp.histogram(a, "auto", weights=a),
        lambda xp, w: xp.bincount(w),
        lambda xp, z, v: xp.digitize(z, v),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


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
