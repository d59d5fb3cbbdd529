"""The error of each maths function, against long double or mpmath."""

import functools
import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from support.comparisons import assert_same, assert_within, extended, quietly
from support.data import edges

import gridstride as gs

mpmath = pytest.importorskip("mpmath")
scipy_special = pytest.importorskip("scipy.special")
FUNCTIONS = {**vars(gs), **vars(gs.special)}
ULPS = {
    name: op.ulps for name, op in (gs._core.NUMPY_OPS | gs._core.SPECIAL_OPS).items() if op.ulps
}

COMPLEX = [n for n in ULPS if n not in gs.special.__all__ and "D->D" in getattr(np, n).types]


def inverse_of_ndtr(p):
    start = scipy_special.ndtri(float(p))
    return mpmath.findroot(lambda x: mpmath.log(mpmath.ncdf(x) / p), (start, start + 1e-9))


# Each function has a reference and the bounds between which it is tested. They are those of its
# domain, or of the part of it where the result is not constant.
SPECIAL = {
    "erf": (mpmath.erf, -7, 7),
    "erfc": (mpmath.erfc, -7, 28),
    "erfinv": (mpmath.erfinv, -1, 1),
    "ndtr": (mpmath.ncdf, -39, 9),
    "ndtri": (inverse_of_ndtr, 0, 1),
    "gammaln": (mpmath.loggamma, 0, 1e30),
    "expit": (lambda x: 1 / (1 + mpmath.exp(-x)), -750, 40),
    "logit": (lambda p: mpmath.log(p / (1 - p)), 0, 1),
    "xlogy": (lambda x, y: x * mpmath.log(y), 0, 1e30),
}


def arguments(dtype, count, seed):
    """Returns 4 * count numbers: some of all magnitudes, some ordinary, and some close to 1."""
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    sizes = [
        np.exp2(rng.uniform(info.minexp - info.nmant, info.maxexp - 1, count)),
        np.exp2(rng.uniform(-8, 10, count)),
        rng.uniform(0, 4, count),
        1 + np.exp2(rng.uniform(-info.nmant, 0, count)) * rng.choice([-1, 1], count),
    ]
    return (rng.permutation(np.ravel(sizes)) * rng.choice([-1, 1], 4 * count)).astype(dtype)


def worst_ulps(name, dtype, count):
    function = FUNCTIONS[name]
    count = count // 50 if name in SPECIAL else count
    operands = np.array([arguments(dtype, count, seed) for seed in range(function.nin)])
    if name in SPECIAL:
        exact, low, high = SPECIAL[name]
        operands = operands[:, ((operands > low) & (operands < high)).all(axis=0)]
        with mpmath.workdps(40):
            digits = [str(exact(*map(mpmath.mpf, x))) for x in operands.T.tolist()]
    with quietly():
        want = np.array(digits, "g") if name in SPECIAL else getattr(np, name)(*extended(operands))
        got = function(*operands)
        rounded = want.astype(got.dtype)
        size = np.maximum(abs(rounded), abs(operands.max(axis=0)) * name.startswith("logaddexp"))
        is_same = (got == rounded) | (np.isnan(got) & np.isnan(rounded))
        errors = abs(got - want) / np.spacing(size)
    return float(np.where(is_same & ~np.isfinite(errors), 0, errors).max())


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", ULPS)
def test_error_is_within_the_tables_bound(backend, name, dtype):
    assert worst_ulps(name, dtype, 5000 if backend.is_simulated else 25_000) <= ULPS[name]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_gammaln_of_negative_numbers(backend, dtype):
    x = -abs(arguments(dtype, 300, 0))
    x = x[x != np.rint(x)]
    with mpmath.workdps(40):
        want = np.array([str(mpmath.loggamma(each).real) for each in x.tolist()], "g")
    size = np.maximum(abs(want), 1).astype(dtype)
    assert (abs(gs.special.gammaln(x) - want) <= 8 * np.spacing(size)).all()


@pytest.mark.parametrize("name", SPECIAL)
def test_special_functions_at_the_edges_and_through_scipy(backend, name):
    theirs = inspect.unwrap(getattr(scipy_special, name))  # This finds SciPy's bare ufunc.
    for dtype in ("f4", "f8"):
        operands = np.meshgrid(*[edges(dtype)] * theirs.nin)
        with quietly():
            want = theirs(*operands)
        got = theirs(*map(gs.asarray, operands))
        assert isinstance(got, gs.Array) and got.dtype == want.dtype
        if name == "gammaln":  # SciPy's overflows for a subnormal.
            want = np.where(np.isinf(want) & (abs(operands[0]) < 1e-300), got, want)
        info = np.finfo(dtype)
        np.testing.assert_allclose(gs.gather(got), want, 64 * info.eps, info.tiny)
    assert getattr(gs.special, name)(*[np.int64(1)] * theirs.nin).dtype == np.float64
    with pytest.raises(TypeError, match=name):
        getattr(gs.special, name)(*[1j] * theirs.nin)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("name", [*COMPLEX, "sqrt"])
def test_complex_error_and_branch_cuts(backend, name, dtype):
    z = np.empty(8000, dtype)
    z.real, z.imag = (arguments(z.real.dtype, 2000, seed) for seed in (0, 1))
    z = z[abs(z) < 30] if name in ("exp2", "expm1") else z
    cuts = [(x, zero) for x in (-3, -1.5, -0.5, 0.5, 1.5, 3) for zero in (0.0, -0.0)]
    z = np.append(z, [complex(*pair[::way]) for pair in cuts for way in (1, -1)]).astype(dtype)
    with quietly():
        wide = extended(z)
        want = getattr(np, name)(wide)
        if name == "log1p":  # NumPy's is inaccurate near zero.
            small = np.log1p(wide.real * (2 + wide.real) + wide.imag**2) / 2
            want.real = np.where(abs(z) < 0.5, small, want.real)
        fits = np.isfinite(want.astype(dtype))
        got, want, z = getattr(gs, name)(z)[fits], want[fits], z[fits]
        size = np.maximum(abs(want), np.minimum(abs(z), 1) * (name == "expm1"))
        size *= 1 + abs(z) * (name == "exp2")
    info = np.finfo(dtype)
    assert (abs(got - want) <= 8 * info.eps * size + 2 * info.smallest_subnormal).all()


def test_whole_powers_and_logs_are_exact(backend):
    n = np.arange(-60.0, 61)
    assert_same(gs.exp2(n), 2**n)
    assert_same(gs.log2(2**n), n)
    for dtype in "f4", "f8":
        digits = np.arange(-22, 23).astype(dtype)
        assert_same(gs.log10(np.array([f"1e{k:.0f}" for k in digits], dtype)), digits)
    assert_same(gs.power(1 + 1j, [2, 8, -2]), [2j, 16, -0.5j])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_cpu_keeps_diagonals_and_right_triangles_exact(dtype):
    n = np.arange(1, 300, dtype=dtype)
    assert_same(gs.arctan2(n, n, device="cpu"), np.full_like(n, np.pi / 4))
    assert_same(gs.hypot(3 * n, 4 * n, device="cpu"), 5 * n)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", ["exp", "log", "tanh", "sin", "log10", "cbrt", "power", "arctan2"])
def test_an_elements_bits_on_the_cpu_depend_on_nothing_round_it(name, dtype):
    function = functools.partial(getattr(gs, name), device="cpu")
    operands = np.array([arguments(dtype, 250, seed) for seed in range(getattr(np, name).nin)])
    operands[1:] = np.rint(operands[1:] % 9 * 2) / 2
    whole = function(*operands)
    assert_same(np.concatenate([function(*each) for each in operands.T[..., None]]), whole)
    for length in 7, 256:
        *touching, out = np.append(operands[:, :length], [whole[:length] + 1], axis=0)
        assert_same(function(*touching, out=out), whole[:length])
        assert_same(function(*touching, out=touching[-1]), whole[:length])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_powers_of_negative_numbers(backend, dtype):
    bases = [-np.inf, -4, -1, -0.25, -0.0, np.nan, 4]
    exponents = [0, 0.5, 1, 2, 3, 2.5, 2**23 + 1, 2**53 - 1, 2.0**63, np.inf, np.nan]
    a, b = np.meshgrid(np.array(bases, dtype), np.outer([1, -1], exponents).astype(dtype))
    with quietly():
        want = np.power(a, b, dtype="f8").astype(dtype)
    got = gs.power(a, b)
    assert_same(got, want)
    assert (np.signbit(got) == np.signbit(want))[want == want].all()


def test_the_manual_promises_the_accuracy_of_the_table():
    page = (Path(__file__).parents[3] / "docs" / "accuracy.md").read_text()
    rows = re.findall(r"\| `([\w ]+)` \| Within (\d+) ulp", page)
    assert {name: int(ulps) for names, ulps in rows for name in names.split()} == ULPS


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_division_of_floats_has_numpys_bits_beside_every_multiple(backend, dtype):
    b = arguments(dtype, 4000, 0)
    with quietly():
        whole = np.rint(np.exp2(np.random.default_rng(1).uniform(-1, 56, b.size))).astype(dtype)
        multiples = np.array([b * whole, -b * whole, arguments(dtype, 4000, 2)])
        a = np.array([multiples, np.nextafter(multiples, 0), np.nextafter(multiples, np.inf)])
        for got, want in zip(gs.divmod(a, b), np.divmod(a, b), strict=True):
            assert_same(got, want)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("compilation", ["off", "wait"])
def test_division_by_a_constant_has_numpys_bits(backend, mode, compilation, dtype):
    mode(compilation)
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    a = rng.uniform(-1, 1, backend.many // 20).astype(dtype)
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp, a.size)
    tiniest = np.arange(100, dtype=dtype) * info.smallest_subnormal  # with ties, if divided by 6
    a = np.concatenate([a, np.ldexp(a, exponents), tiniest, edges(dtype)])
    divisors = [3, 6, -0.1, 7e11, 2**-39 * 1.7, 2 - info.eps, 1 + info.eps, 0.25, -(2**40), 3e13]
    x = gs.asarray(a)
    with quietly():
        for divisor in np.array([*divisors, *edges(dtype)], dtype):
            assert_same(x / divisor, a / divisor)

        def chain(x):  # whose later dividends leave the range in which the first is quick
            return (x / 3e11 / 7e11 + 1e-9 * x / 1.1e-9 / 3e-12) / 0.7

        assert_same(gs.fuse(chain)(x), chain(a))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u4", "i4", "i8", "u8"])
def test_integers_are_divided_by_a_constant_exactly(backend, dtype):
    info = np.iinfo(dtype)
    a = np.random.default_rng(0).integers(info.min, info.max, 300, dtype, endpoint=True)
    large = [info.max - 1, info.max // 2, info.max // 2 + 1, info.max // 2 + 2, info.max // 3]
    for divisor in np.array([*edges(dtype), 10, 64, *large], dtype):
        with quietly():
            multiples = a // divisor * divisor
            x = np.concatenate([a, multiples, multiples - 1, edges(dtype)])
            wanted = np.divmod(x, divisor)
        for got, want in zip(gs.divmod(x, divisor), wanted, strict=True):
            assert_same(got, want)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_the_magnitude_of_complex_numbers_of_any_size(backend, dtype):
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp, 4000)
    z = np.empty(exponents.size, dtype)
    z.real = np.ldexp(rng.uniform(-1, 1, z.size), exponents)
    z.imag = np.ldexp(
        rng.uniform(-1, 1, z.size), exponents - rng.integers(0, 40, z.size) ** 2 // 40
    )
    z = np.append(z, np.array([info.max, 3 + 4j, 5j * info.smallest_subnormal], dtype))
    want = np.abs(extended(z))
    assert_within(gs.abs(z), want, info.dtype, 2 * info.eps * want)
    assert gs.abs(z)[-3:].tolist() == [info.max, 5, 5 * info.smallest_subnormal]
