"""Differences, gradients, integrals, interpolation and convolution."""

import numpy as np
import pytest
from support.beside_numpy import beside_numpy
from support.calls import prepares_operands
from support.comparisons import quietly

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, a: xp.diff(a),
    lambda xp, u: xp.diff(u, 3, 0),
    lambda xp, m: xp.diff(m),
    lambda xp, a: xp.diff(a, 0),
    prepares_operands(lambda xp, i, a: xp.diff(i, prepend=0, append=a[:, :2])),
    lambda xp, v: xp.diff(v, 7),
    lambda xp, a: xp.ediff1d(a),
    lambda xp, u: xp.ediff1d(u),
    lambda xp, e, v: xp.ediff1d(e, v, 1),
    lambda xp, i: xp.ediff1d(i, [88, 99], -99),
    lambda xp, b, a: xp.ediff1d(b, to_begin=a),
    lambda xp, z, m: xp.ediff1d(z, m, []),
    prepares_operands(lambda xp, c: xp.ediff1d(c.T, 0.5)),
    lambda xp, a: xp.gradient(a),
    lambda xp, i: xp.gradient(i, 0.5, axis=1, edge_order=2),
    prepares_operands(lambda xp, b, w: xp.gradient(b, w.cumsum(), 2)),
    prepares_operands(lambda xp, z, w: xp.gradient(z, w.cumsum(), axis=0, edge_order=2)),
    lambda xp, a: xp.trapezoid(a),
    lambda xp, a, w: xp.trapezoid(a, w, axis=0),
    lambda xp, i, b: xp.trapezoid(i, b),
    lambda xp, b: xp.trapezoid(b, dx=0.1),
    lambda xp, s, v: xp.interp(s, [-4, -1, 0, 0, 2, 5], v),
    lambda xp, i, w: xp.interp(i, np.arange(9) * 9, w, -1, 77),
    lambda xp, a: xp.interp(a, [1], [4], right=2),
    prepares_operands(lambda xp, a, z: xp.interp(a, np.arange(6), z[0], 1j)),
    lambda xp, a, v: xp.interp(a, [4, 1, 2.5, 7, 0.5, 3], v, period=5),
    lambda xp, a: xp.interp(a, [0, 1, 2], [1, np.inf, np.inf]),
    lambda xp, w, v: xp.convolve(w, v),
    lambda xp, v, w: xp.convolve(v, w, "same"),
    lambda xp, n, k: xp.convolve(n, k, "valid"),
    prepares_operands(lambda xp, w, z: xp.correlate(w, z[0], "same")),
    prepares_operands(lambda xp, z, w: xp.correlate(z[0], w, "same")),
    lambda xp, k, w: xp.correlate(k, w, "same"),
    lambda xp, v, w: xp.correlate(v, w, "full"),
    lambda xp, w, v: xp.correlate(w, v),
    lambda xp, a: xp.unwrap(a, axis=0),
    lambda xp, i: xp.unwrap(i, 30, period=20),
]

REFUSED = {
    ValueError: [
        lambda xp, a: xp.diff(a, -1),
        lambda xp, a: xp.gradient(a[:1]),
        lambda xp, a, v, w: xp.interp(a, v, w),
        lambda xp, a, v: xp.convolve(a, v),
    ],
    TypeError: [
        lambda xp, m: xp.ediff1d(m),
        lambda xp, i: xp.ediff1d(i, 0.5),
        lambda xp, a, z: xp.ediff1d(a, to_begin=z),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.convolve(x([1, 2, 3, 4]), x([1, 1, np.inf])),
        lambda xp, x: xp.convolve(x([np.nan, 2]), x([1.0, 2, 3]), "same"),
        lambda xp, x: xp.correlate(x([1, 2, 3, 4]), x([np.inf, 1, 1]), "full"),
        lambda xp, x: xp.gradient(x([1, 2, np.nan, 8, 16]), x(np.arange(5.0))),
        lambda xp, x: xp.gradient(x([1, 2, np.inf, 8, 16]), x([0, 1, 3, 4, 6]), edge_order=2),
        lambda xp, x: xp.pad(x(np.uint8([4, 9])), (0, 3), "linear_ramp", end_values=np.uint8(200)),
        lambda xp, x: xp.pad(x(np.int8([-100])), 3, "linear_ramp", end_values=np.int8(100)),
        lambda xp, x: xp.pad(x(np.uint8([250, 200])), 1, "mean"),
    ],
)
def test_padding_and_unused_samples_play_no_part(place, call):
    with quietly():
        want = call(np, np.asarray)
    np.testing.assert_allclose(
        np.asarray(call(gs, lambda a: place(np.array(a)))), want, strict=True
    )


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("dtype", ["f8", "f4", "c8", "i2", "?"])
@pytest.mark.parametrize("taps", [1, 7, 8, 33, 70])
def test_few_taps_and_many(place, mode, dtype, taps):
    rng = np.random.default_rng(taps)
    x, v = (rng.integers(-3, 4, n).astype(dtype) for n in (64 * 128 + 99, taps))
    for name in "convolve", "correlate":
        got = getattr(gs, name)(place(x), place(v), mode)
        np.testing.assert_array_equal(np.asarray(got), getattr(np, name)(x, v, mode), strict=True)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_sample_reaches_only_the_windows_that_hold_it(place, bad):
    x, v = np.ones(5000), np.arange(1.0, 21)
    x[1234] = bad
    np.testing.assert_array_equal(np.asarray(gs.convolve(place(x), v)), np.convolve(x, v))
