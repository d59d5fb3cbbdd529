"""Polynomials and windows."""

import numpy as np
import pytest
from support.beside_numpy import assert_matches, beside_numpy
from support.data import values

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, v, k: (xp.polyadd(v, k), xp.polysub(v, k), xp.polymul(v, k)),
    lambda xp, w, v: xp.polydiv(w, v),
    lambda xp, k: (xp.polyder(k, 2), xp.polyint(k, 2, [1, 2])),
    lambda xp, v: xp.poly(v),
    lambda xp, v: xp.roots(v),
    lambda xp, k: (xp.vander(k), xp.vander(k, 3, True)),
    lambda xp, w, a: xp.polyfit(w, a, 1),
]
REFUSED = {
    ValueError: [lambda xp, v: xp.polyder(v, -1), lambda xp, a: xp.vander(a)],
    TypeError: [lambda xp, v, w: xp.polyfit(v, w, 1)],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


def test_the_full_report_of_a_fit(backend):
    x, y = values(30, "f4"), values((30, 2), "f4", 1)
    *arrays, rcond = gs.polyfit(x, y, 3, full=True)
    *wanted, wanted_rcond = np.polyfit(x, y, 3, full=True)
    for got, want in zip(arrays, wanted, strict=True):
        np.testing.assert_allclose(got, want, 1e-6)
    assert rcond == wanted_rcond


def test_a_fit_of_too_high_a_degree_warns(backend):
    with pytest.warns(np.exceptions.RankWarning):
        p = gs.polyfit([1, 2], [3, 5], 3)
    np.testing.assert_allclose(np.polyval(p, [1, 2]), [3, 5])


def test_poly1d_takes_arrays_and_keeps_its_type(backend):
    p = gs.poly1d(gs.polyfit(gs.arange(4), gs.arange(4) ** 2, 2))
    assert isinstance(gs.polyder(p), np.poly1d)
    np.testing.assert_allclose(gs.gather(gs.polyder(p)(gs.arange(3))), [0, 2, 4], atol=1e-12)


@pytest.mark.parametrize("name", ["bartlett", "blackman", "hamming", "hanning", "kaiser"])
@pytest.mark.parametrize("length", [0, 1, 2, 9])
def test_windows(backend, name, length):
    arguments = (length, 25.0) if name == "kaiser" else (length,)
    assert_matches(getattr(gs, name)(*arguments), getattr(np, name)(*arguments), True, name)


def test_i0_over_its_whole_range(backend):
    x = np.linspace(-700, 700, 2801)
    np.testing.assert_allclose(gs.i0(x), np.i0(x), 4e-15)
