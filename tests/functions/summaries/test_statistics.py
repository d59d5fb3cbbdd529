"""Averages, variances and correlations."""

import itertools
import math

import numpy as np
import pytest
from support.beside_numpy import beside_numpy
from support.calls import prepares_operands
from support.comparisons import extended, quietly
from support.data import values

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, a: xp.ptp(a),
    lambda xp, u: xp.ptp(u, 1, keepdims=True),
    lambda xp, i: xp.average(i),
    lambda xp, a, w: xp.average(a, 0, w),
    lambda xp, a: xp.average(a, 1, None, True),
    lambda xp, i, u: xp.average(i, weights=u),
    lambda xp, b, v: xp.average(b, 1, v, True, keepdims=True),
    prepares_operands(lambda xp, c: xp.average(c, (2, 0), c[:, 0].T)),
    lambda xp, a, m: xp.mean(a, 0, where=m),
    lambda xp, i, m: xp.mean(i, where=m),
    prepares_operands(lambda xp, b, v: xp.mean(b, 1, keepdims=True, where=v > 0)),
    lambda xp, a, m: xp.var(a, 0, where=m, ddof=1),
    lambda xp, s, m: xp.var(s, 0, where=m),
    lambda xp, z, m: xp.std(z, where=m),
    lambda xp, b: xp.std(b, correction=1),
    lambda xp, gaps, m: xp.nanmean(gaps, 1, where=m),
    lambda xp, gaps, m: xp.nanstd(gaps, 0, where=m, ddof=1),
    lambda xp, a: xp.cov(a),
    lambda xp, v: xp.cov(v),
    lambda xp, p: xp.cov(p, bias=True),
    lambda xp, a, b: xp.cov(a, b, rowvar=False, ddof=2),
    prepares_operands(lambda xp, a, n, w: xp.cov(a.T, fweights=n, aweights=w)),
    lambda xp, z: xp.cov(z),
    lambda xp, w, n: xp.cov(w, n),
    lambda xp, b: xp.cov(b, dtype="f4"),
    lambda xp, a: xp.corrcoef(a),
    lambda xp, w, n: xp.corrcoef(w, n),
    lambda xp, v: xp.corrcoef(v),
    lambda xp, z: xp.corrcoef(z, rowvar=False),
]

REFUSED = {
    ValueError: [
        lambda xp, c: xp.cov(c),
    ],
    TypeError: [
        lambda xp, a, v: xp.average(a, weights=v),
    ],
    ZeroDivisionError: [
        lambda xp, a: xp.average(a, weights=a * 0),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@pytest.mark.parametrize("name", ["var", "nanvar", "std"])
def test_variance_far_from_zero_and_after_an_outlier(backend, name):
    noise = np.round(values(backend.many, "f8") * 1024) / 1024
    outlier = noise.copy()
    outlier[0] = 1e9
    for a, same in ((1e12 + noise, noise), (outlier, outlier)):
        want = getattr(np, name)(extended(same))
        for operand in (a, gs.scatter(a, backend.four)):
            assert abs(float(getattr(gs, name)(operand)) / want - 1) < 1e-12


def test_moments_read_the_data_once(backend):
    for function in (gs.mean, gs.var, gs.std, gs.nanmean, gs.nanvar, gs.nanstd, gs.nansum):
        for dtype in ("f4", "c8"):
            assert gs.explain(function, np.ones((50, 50), dtype), axis=0).passes == 1


EPS = np.finfo(float).eps


@pytest.mark.parametrize("function", [gs.var, gs.nanvar])
@pytest.mark.parametrize(
    ("dtype", "usual", "outlier"),
    [("f8", 0.1, 0), ("f4", 0.1, 0), ("i2", 30001, -7), ("u1", 201, 0)],
)
def test_variance_wherever_an_outlier_stands(place, function, dtype, usual, outlier):
    for at in (0, 1, 64, 15000, -1):
        a = np.full(30000, usual, dtype)
        a[at] = outlier
        want = extended(a).var()
        columns = np.stack([a, a[::-1], a], axis=1)
        for got in (
            function(place(a), dtype="f8"),
            function(place(columns), 0, "f8"),
            function(place(columns)[:, 0], dtype="f8"),
        ):
            assert np.all(abs(np.asarray(got) - want) <= 8 * EPS * want)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize(("length", "axis"), [(2, 0), (3, 1), (8, 2)])
def test_variance_along_a_short_axis_of_a_large_array(place, dtype, length, axis):
    lines = 1000 + np.random.default_rng(0).standard_normal((length, 17_000))
    lines[0, :4] = lines[-1, 3:7] = np.inf, np.nan, 0, np.inf
    lines[:, 9] = 0.1
    a = np.moveaxis(lines.reshape(length, 100, -1), 0, axis).astype(dtype, order="C")
    for function, ddof in itertools.product([np.var, np.std], [0, 1, length + 1]):
        options = {"axis": axis, "ddof": ddof, "keepdims": ddof == 1}
        with quietly():
            want = function(a.astype("f8"), **options).astype(dtype)
            got = np.asarray(getattr(gs, function.__name__)(place(a), **options))
        np.testing.assert_allclose(got, want, rtol=np.finfo(dtype).eps, strict=True)


def test_variance_of_huge_values(place):
    for function in (gs.var, gs.nanvar):
        assert math.isclose(function(place([9e153, -9e153])), 8.1e307, rel_tol=1e-15)
        assert math.isclose(function(place([0] + [1e154] * 99)), 9.9e305, rel_tol=1e-14)
        assert function(place([1e200, -1e200, 3e199])) == np.inf


@pytest.mark.parametrize("function", [gs.nanmean, gs.nanvar, gs.nanstd, gs.std])
def test_a_fraction_is_not_truncated_into_integers(backend, function):
    for keywords in ({"out": np.zeros(2, int)}, {"dtype": int}):
        with pytest.raises(TypeError, match="inexact"):
            function(np.ones((2, 3)), axis=1, **keywords)
