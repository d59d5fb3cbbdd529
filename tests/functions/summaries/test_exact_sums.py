"""With exact=True, a sum or a dot product is the true result rounded once."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same, quietly
from support.data import values
from support.strategies import launch_options, placed

import gridstride as gs

FLOATS = [np.dtype(code) for code in ("f2", "f4", "f8")]


def rounded(total, dtype):
    """Rounds a Fraction to the dtype once, with ties to even."""
    info, size = np.finfo(dtype), abs(total)
    if not size:
        return dtype.type(0)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = round(size / unit) * unit
    if size > Fraction(float(info.max)):
        size = math.inf
    return dtype.type(math.copysign(size, 1 if total > 0 else -1))


def fractions(a):
    return np.array([Fraction(float(x)) for x in a.flat], object).reshape(a.shape)


@st.composite
def hard_terms(draw, dtype, size=None):
    """Draws terms of any magnitude that often cancel, with half an ulp and a subnormal added."""
    floats = st.floats(width=8 * dtype.itemsize, allow_nan=False, allow_infinity=False)
    terms = draw(st.lists(floats, min_size=1, max_size=12))
    terms += [-x for x in terms[: draw(st.integers(0, len(terms)))]]
    with quietly():
        half_ulp = float(np.nan_to_num(np.spacing(dtype.type(terms[-1]) / 2), posinf=0, neginf=0))
    terms += [
        half_ulp,
        draw(st.sampled_from([0, 1, -1])) * float(np.finfo(dtype).smallest_subnormal),
    ]
    a = np.array(draw(st.permutations(terms)), dtype)
    return a if size is None else np.resize(a, size)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@given(data=st.data())
def test_the_sum_is_rounded_once(backend, dtype, data):
    for _ in range(4):
        a = data.draw(hard_terms(dtype))
        result = data.draw(st.sampled_from(FLOATS))
        operand = data.draw(placed(a, backend))
        got = gs.sum(
            operand, dtype=result, exact=True, **data.draw(launch_options(backend, operand))
        )
        assert_same(got, rounded(fractions(a).sum(), result))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@given(data=st.data())
def test_dot_sums_the_true_products(backend, dtype, data):
    a = data.draw(hard_terms(dtype))
    b = data.draw(hard_terms(dtype, a.size) | st.just(np.abs(a)))
    got = gs.dot(data.draw(placed(a, backend)), data.draw(placed(b, backend)), exact=True)
    assert_same(got, rounded((fractions(a) * fractions(b)).sum(), dtype))


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
@given(data=st.data())
def test_complex_sums_and_products(backend, dtype, data):
    parts = [data.draw(hard_terms(dtype, 20)) for _ in range(4)]
    a, b = (
        np.stack(pair, axis=-1).view(f"c{2 * dtype.itemsize}")[:, 0]
        for pair in (parts[:2], parts[2:])
    )
    ar, ai, br, bi = map(fractions, parts)
    x, y = data.draw(placed(a, backend)), data.draw(placed(b, backend))
    for got, re, im in [
        (gs.sum(x, exact=True), ar, ai),
        (gs.dot(x, y, exact=True), ar * br - ai * bi, ar * bi + ai * br),
        (gs.vecdot(x, y, exact=True), ar * br + ai * bi, ar * bi - ai * br),
    ]:
        assert_same(got, a.dtype.type(complex(rounded(re.sum(), dtype), rounded(im.sum(), dtype))))


@given(data=st.data())
def test_any_axis(backend, data):
    shape = data.draw(st.sampled_from([(300, 7), (3, 700), (40, 50), (6, 70, 5), (2, 2)]))
    dtype = data.draw(st.sampled_from(FLOATS))
    exponents = values(shape, "f8", 1).clip(-3, 3) * (dtype.itemsize**2 // 2)
    a = (values(shape, "f8") * 2.0**exponents).astype(dtype)
    axis = data.draw(st.lists(st.integers(0, a.ndim - 1), unique=True, min_size=1).map(tuple))
    operand = data.draw(placed(a, backend))
    got = gs.sum(operand, axis, exact=True, **data.draw(launch_options(backend, operand)))
    assert_same(
        got, np.vectorize(lambda total: rounded(total, dtype), [dtype])(fractions(a).sum(axis))
    )


@pytest.mark.parametrize("decades", [0, 30, 600])
def test_the_bits_depend_on_nothing_but_the_values(backend, decades):
    rng = np.random.default_rng(decades)
    half = rng.standard_normal(backend.many // 4) * 10.0 ** rng.uniform(
        -decades / 2, decades / 2, backend.many // 4
    )
    a = rng.permutation(np.concatenate([half, -half[100:]]))
    results = [
        gs.sum(a, exact=True),
        gs.sum(a[::-1].reshape(-1, 4).T, exact=True, block=33, grid=2),
        gs.sum(a, exact=True, device="cpu"),
        gs.sum(np.sort(a), exact=True, device=backend.four),
        gs.dot(a, np.ones_like(a), exact=True),
        *(gs.sum(gs.scatter(a, (backend.four * 2)[:n]), exact=True) for n in (1, 2, 3, 8)),
    ]
    assert set(map(float, results)) == {math.fsum(a)}


BIG, TINY = np.finfo(float).max, 5e-324


@pytest.mark.parametrize(
    ("terms", "total"),
    [
        ([], 0.0),
        ([BIG, BIG, -BIG], BIG),
        ([BIG] * 300 + [-BIG] * 300 + [TINY], TINY),
        ([BIG, 2.0**970], np.inf),
        ([BIG, 2.0**970, -TINY], BIG),
        ([1, 2.0**-53], 1.0),
        ([1, 2.0**-53, TINY], 1 + 2.0**-52),
        ([np.inf, -BIG, -BIG], np.inf),
        ([-np.inf, 1], -np.inf),
        ([np.inf, -np.inf], np.nan),
        ([np.nan, np.inf], np.nan),
    ],
)
def test_ties_overflows_and_infinities(backend, terms, total):
    a = np.array(terms, float)
    assert_same(gs.sum(a, exact=True), total)
    assert_same(gs.sum(gs.scatter(a, backend.four), exact=True), total)
    assert_same(gs.sum(np.append(a, np.zeros(2000)), exact=True), total)


def test_products_out_of_range(backend):
    assert gs.dot([1e300, 1e300, 1], [1e300, -1e300, 3], exact=True) == 3
    assert gs.dot([2.0**-540] * 64, [2.0**-540] * 64, exact=True) == TINY
    assert gs.dot([1, 2.0**-53, TINY], [1, 1, TINY], exact=True) == 1 + 2.0**-52
    assert np.isnan(gs.dot([np.inf], [0.0], exact=True))
    assert gs.dot([np.inf, 1e300], [-1, 1e300], exact=True) == -np.inf


def test_float32_is_not_rounded_through_float64(backend):
    terms = [1, 2.0**-24, 2.0**-80]
    want = np.float32(1 + 2.0**-23)
    assert_same(gs.sum(np.float32(terms), exact=True), want)
    assert_same(gs.sum(terms, out=np.zeros((), "f4"), exact=True), want)
    assert_same(gs.vecdot(terms, [1, 1, 1], dtype="f4", exact=True), want)


def test_nansum_and_integers(backend):
    assert gs.nansum([1e100, np.nan, 1, -1e100], exact=True) == 1
    assert gs.nansum([1e100j, complex(5, np.nan), 1j, -1e100j], exact=True) == 1j
    assert_same(gs.sum(np.full(9, 250, "u1"), exact=True), np.uint64(2250))


def test_many_outputs(backend):
    a = values((4, backend.many // 30), "f8") * np.array([[1e30], [1], [1e30], [1e-9]])
    a[2] = -a[0]
    assert_same(gs.sum(a, axis=0, exact=True), a[1] + a[3])
    assert_same(gs.sum(gs.scatter(a, backend.four), axis=0, exact=True), a[1] + a[3])


def test_exact_sums_of_integers_are_rounded_once(place):
    a = np.array([2**53 + 1, -(2**53)])
    assert_same(gs.sum(place(a), dtype="f8", exact=True), 1.0)
    assert_same(
        gs.nansum(place(a[None]), 1, "f4", keepdims=True, exact=True), np.ones((1, 1), "f4")
    )
    assert (
        gs.sum(place(np.array([2**60 + 2**36, 1], "u8")), out=np.empty((), "f4"), exact=True)
        > 2**60
    )
    assert gs.dot(place(a), [0.5, 0.5], exact=True) == 0.5
    assert gs.dot(place(a), [1j, 1j], exact=True) == 1j
    rng = np.random.default_rng(0)
    for dtype, bits in (("i8", 62), ("i4", 30)):
        x, y = rng.integers(-(2**bits), 2**bits, (2, 50), dtype)
        x, y = np.r_[x, x + 1], np.r_[y, -y]
        want = float(sum(int(p) * int(q) for p, q in zip(x, y, strict=True)))
        assert gs.vecdot(place(x), y, dtype="f8", exact=True) == want
