"""Medians, quantiles and percentiles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import needs_one_placement, prepares_operands
from support.comparisons import assert_same, quietly
from support.data import HARD_DATA, values
from support.marks import IS_NUMPY_2_0, plain_and_fused
from support.strategies import dtypes, placed, shapes

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, a: xp.median(a),
    lambda xp, b: xp.median(b, 0),
    lambda xp, c: xp.median(c, (0, 2)),
    lambda xp, i: xp.median(i, 1, keepdims=True),
    lambda xp, m: xp.median(m),
    lambda xp, gaps: xp.median(gaps, 1),
    lambda xp, z: xp.median(z, 0),
    lambda xp, h: xp.median(h, 0),
    prepares_operands(lambda xp, a: xp.median(a[0, 0])),
    lambda xp, e: xp.median(e, 0),
    lambda xp, e: xp.median(e, 1),
    lambda xp, a: xp.median(a, ()),
    lambda xp, q: xp.median(q, 1),
    needs_one_placement(prepares_operands(lambda xp, a, v: xp.median(a, 0, out=v * 0))),
    lambda xp, s: xp.median(s, 0),
    lambda xp, gaps: xp.nanmedian(gaps),
    lambda xp, gaps: xp.nanmedian(gaps, 1),
    prepares_operands(lambda xp, gaps: xp.nanmedian(gaps[:2], 0)),
    lambda xp, u: xp.nanmedian(u, 0),
    lambda xp, a: xp.quantile(a, 0.3),
    lambda xp, b: xp.quantile(b, [0.9, 0, 0.25, 1], 1),
    lambda xp, i: xp.quantile(i, [[0.1], [0.7]], 0),
    lambda xp, c: xp.quantile(c, 0.3, (1, 2), keepdims=True),
    lambda xp, gaps: xp.quantile(gaps, [0.5, 0.6], 0),
    lambda xp, b: xp.quantile(b, 0.7),
    lambda xp, u: xp.quantile(u, 0.37, method="lower"),
    # The result is placed like the data, wherever the quantiles are.
    prepares_operands(lambda xp, i, w: xp.quantile(i, w / w.max(), 1, method="higher")),
    lambda xp, a: xp.quantile(a, [0.5, 0.1], 1, method="nearest"),
    lambda xp, i: xp.quantile(i, [0.2, 0.5], 1, method="midpoint"),
    lambda xp, p: xp.percentile(p, np.arange(40.0), 0),
    lambda xp, u: xp.percentile(u, 95),
    lambda xp, gaps: xp.nanquantile(gaps, [0.2, 0.8], 1),
    lambda xp, gaps: xp.nanpercentile(gaps, 40, 0, method="nearest"),
    lambda xp, gaps: xp.nanpercentile(gaps, [5, 95], keepdims=True),
]

REFUSED = {
    ValueError: [
        lambda xp, a: xp.median(a, (0, 0)),
        lambda xp, a: xp.quantile(a, 1.5),
        lambda xp, a: xp.quantile(a, np.nan),
        lambda xp, a: xp.quantile(a, 0.5, method="any"),
        lambda xp, a: xp.percentile(a, [-1]),
    ],
    TypeError: [
        lambda xp, z: xp.quantile(z, 0.5),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@pytest.fixture
def counts_sooner(monkeypatch):
    """Makes even small arrays take the path that large ones take to their quantiles."""
    monkeypatch.setattr(gs._algorithms.ranks, "SMALL_SIZE", 0)
    monkeypatch.setattr(gs._core, "MAX_LONG_RANKS", 0)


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


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("kind", HARD_DATA)
def test_a_few_ranks_in_one_long_line(backend, kind, dtype):
    a = HARD_DATA[kind](20_002, dtype)
    x = gs.asarray(a)
    assert_same(gs.median(x), np.median(a))
    for q in [0, 1], [0.999, 0.25]:
        assert_same(gs.nanquantile(x, q), np.nanquantile(a, q))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "i4", "u8", "i8"])
def test_every_digit_of_a_long_line_counts(backend, dtype):
    a, q = values((3, 1, 3001), dtype, special=True), [0.1, 0.7]
    with quietly():
        want = np.nanquantile(a, q, method="lower")
    got = gs.nanquantile(gs.asarray(a).T, q, method="lower")
    np.testing.assert_array_equal(got, want.astype(dtype), strict=True)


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


def test_quantiles_beside_infinities_and_huge_values(place):
    inf = np.inf
    assert gs.percentile(place([1, 2, inf]), [50, 60, 100]).tolist() == [2, inf, inf]
    assert gs.quantile(place([-inf, -inf, 1]), [0, 0.3, 0.9, 1]).tolist() == [-inf, -inf, -inf, 1]
    assert gs.nanmedian(place(np.float32([3e38, 3e38]))) == np.float32(3e38)
    assert gs.median(place([1e308, 1.5e308])) == 1.25e308
    assert gs.quantile(place([-1e308, 1e308]), 0.5, method="midpoint") == 0


@plain_and_fused
def test_the_quantiles_may_be_placed_apart_from_the_data(place, fuse):
    a, q = values((9, 6), "i4"), np.array([0.9, 0, 0.4, 1])
    higher = fuse(lambda a, q: gs.quantile(a, q, 1, method="higher"))
    want = np.quantile(a, q, 1, method="higher")
    assert_same(higher(a, place(q)), want)
    assert_same(higher(place(a), q), want)


@pytest.mark.parametrize("method", gs._algorithms.quantiles.METHODS)
@pytest.mark.parametrize("dtype", ["f8", "i4"])
def test_every_method(place, dtype, method):
    if method == "closest_observation" and IS_NUMPY_2_0:
        pytest.skip("NumPy 2.0.0 rounds this method's ties the wrong way")
    x, q = values((8, 3), dtype), np.linspace(0, 1, 33)
    want = np.quantile(x, q, 0, method=method)
    np.testing.assert_allclose(
        gs.gather(gs.quantile(place(x), q, 0, method=method)), want, 1e-13, 1e-13, strict=True
    )
    gaps = np.where(np.arange(8)[:, None] > [7, 4, 0], np.nan, x)
    want = np.nanquantile(gaps, q, 0, method=method)
    np.testing.assert_allclose(gs.nanquantile(place(gaps), q, 0, method=method), want, 1e-13, 1e-13)
