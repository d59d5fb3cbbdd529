"""Mathematical functions. test_accuracy.py measures their errors."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import needs_numpy_2_1, prepares_operands
from support.comparisons import assert_same, quietly
from support.data import DTYPES, values
from support.processes import in_child
from support.strategies import broadcasting_to, placed, shapes

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, i: xp.divmod(i, 7),
    lambda xp, a: xp.divmod(-50, a),
    lambda a, v: divmod(a, v),
    lambda u: divmod(3, u),
    lambda xp, s: xp.modf(s),
    lambda xp, h: xp.modf(h),
    lambda xp, i: xp.modf(i),
    lambda xp, s: xp.frexp(s),
    lambda xp, h: xp.frexp(h),
    lambda xp, u: xp.frexp(u),
    lambda xp, a: xp.round(a),
    lambda xp, s: xp.round(s, 2),
    lambda xp, b: xp.round(b, -1),
    lambda xp, i: xp.round(i, -1),
    lambda xp, i: xp.round(i, 2),
    needs_numpy_2_1(lambda xp, z: xp.round(z, 1)),
    lambda xp, m: xp.round(m),
    lambda a: a.round(3),
    prepares_operands(lambda xp, z: xp.round(z[0, 0], 1)),
    lambda xp, a: xp.around(a, 1),
    lambda xp, z: xp.real(z),
    lambda xp, z: xp.imag(z),
    lambda xp, a: xp.imag(a),
    lambda xp, z: xp.angle(z),
    lambda xp, b: xp.angle(b, deg=True),
    lambda xp, i: xp.angle(i),
    lambda xp, s: xp.nan_to_num(s),
    lambda xp, i: xp.nan_to_num(i),
    lambda xp, s: xp.nan_to_num(s, nan=7, posinf=1, neginf=-1),
    prepares_operands(lambda xp, z, i: xp.nan_to_num(z / (i % 2))),
    lambda xp, a: xp.sinc(a),
    lambda xp, n: xp.sinc(n),
    lambda xp, v, b: xp.polyval(v, b),
    lambda xp, i: xp.polyval([2, 1], i),
    lambda i: i // 4,
    lambda i: 100 % i,
    needs_numpy_2_1(lambda xp, s: xp.fix(s)),
    lambda xp, i: xp.i0(i),
    prepares_operands(lambda xp, z: (xp.real_if_close(z), xp.real_if_close(z * 1e-15))),
    lambda xp, i: xp.packbits(i, 0),
    lambda xp, m: xp.packbits(m, bitorder="little"),
    lambda xp, u: xp.unpackbits(u, 0, -3),
]

REFUSED = {
    TypeError: [
        lambda xp, z: xp.modf(z),
        lambda a: round(a),
        lambda xp, m: xp.round(m, 1),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@given(data=st.data())
def test_where_and_clip(backend, data):
    shape = data.draw(shapes(backend.many // 8))
    real = st.sampled_from(DTYPES[:-2])
    plain = [
        values(data.draw(broadcasting_to(shape)), data.draw(real), seed, True) for seed in range(3)
    ]
    operands = [data.draw(placed(x, backend)) for x in plain]
    with quietly():
        chosen, clipped = (
            np.where(*plain),
            np.minimum(np.maximum(*plain[:2], dtype=np.result_type(*plain)), plain[2]),
        )
    assert_same(gs.where(*operands), chosen)
    np.testing.assert_array_equal(np.asarray(gs.clip(*operands)), clipped, strict=True)


def test_where_and_clip_take_weak_scalars(backend):
    a = np.array([0, 100, 255], "u1")
    assert_same(gs.where(a > 50, a, 0), np.array([0, 100, 255], "u1"))
    assert_same(gs.where(a, 1.5, np.float32(0)), np.array([0, 1.5, 1.5], "f4"))
    assert_same(gs.clip(a, -5, 300), a)
    assert_same(gs.clip(a, max=50), np.array([0, 50, 50], "u1"))
    assert_same(gs.clip(a, 0.5, None), np.array([0.5, 100, 255]))
    with pytest.raises(OverflowError):
        gs.where(a > 50, a, 300)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_special_values(backend, dtype):
    info = np.finfo(dtype)
    parts = [0.0, -0.0, 1.5, -4, np.inf, -np.inf, np.nan, info.max, info.smallest_subnormal * 4]
    z = np.array([complex(re, im) for re in parts for im in parts], dtype)
    for name, operands in [("sqrt", [z]), ("abs", [z]), ("exp", [z]), ("divide", [z[:27], z[:1]])]:
        with quietly():
            want = getattr(np, name)(*operands)
        got = getattr(gs, name)(*operands)
        for part in (np.real, np.imag):
            np.testing.assert_allclose(
                part(got), part(want), rtol=8 * info.eps, atol=info.smallest_subnormal * 2
            )


def test_division_by_zero_keeps_its_sign(place):
    assert_same(gs.divide(3.0, place([0.0, -0.0])), [np.inf, -np.inf])


def test_negative_exponents(place):
    with pytest.raises(ValueError, match="negative integer powers"):
        gs.power(place(np.array([3, 3], "u2")), np.array([65535, 1], "u2"), dtype="i2")
    for exponent in (-1, np.array([[-1], [2]])):
        assert gs.power(place(np.zeros(0, "i8")), exponent).size == 0


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_whole_powers_that_can_be_represented_are_exact(backend, dtype):
    assert gs.fuse(lambda x: x**-2.0)(np.array([4, 4], "i2"))[0] == 0.0625
    bases = np.array([-7, -0.5, 0.25, 1.5, 2, 3, 4, 10, 11, 255], dtype)[:, None]
    exponents = np.arange(-140, 141).astype(dtype)
    got = gs.power(bases, exponents)
    exact = 0
    for (i, j), value in np.ndenumerate(got):
        want = Fraction(float(bases[i, 0])) ** int(exponents[j])
        if abs(want) <= float(np.finfo(dtype).max) and float(got.dtype.type(want)) == want:
            assert float(value) == want
            exact += 1
    assert exact > 100


def test_a_threads_floating_point_mode_changes_nothing():
    code = """
        import ctypes, platform
        libm, mode = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 2)()
        word, flush = (1, 0x8040) if platform.machine() == "x86_64" else (0, 1 << 24)
        def toggle():
            libm.fegetmode(mode)
            mode[word] ^= flush
            libm.fesetmode(mode)
        tiny = np.full(3_000_000, 1e-40, "f4")
        def results():
            return [np.asarray(x).tobytes() for x in (
                gs.multiply(tiny, 2), gs.sum(tiny, exact=True), gs.add(tiny[:9], 1e-40))]
        want = [x.tobytes() for x in (tiny * 2, np.float32(float(tiny[0]) * 3e6), tiny[:9] * 2)]
        toggle()
        assert results() == want
        assert not (tiny * 2).view("i4").any(), "the caller's own mode is given back"
        toggle()
        assert results() == want
    """
    in_child(code, GRIDSTRIDE_DEVICE="cpu", GRIDSTRIDE_NUM_THREADS="4")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_functions_stay_in_their_ranges(backend, dtype):
    rng, count = np.random.default_rng(0), backend.many // 60
    offsets = rng.choice([-1, 1], count) * 10.0 ** rng.uniform(-17, -2, count)
    large = rng.choice([-1, 1], count) * 10.0 ** rng.uniform(0, 30, count)
    near_ends = [offsets + centre for centre in (-1, 1, *np.arange(-3, 5) * np.pi / 2)]
    x = np.concatenate([*near_ends, large, np.linspace(-30, 30, count), [1.570681]]).astype(dtype)
    right_angle = np.dtype(dtype).type(np.pi / 2)
    for function, (low, high) in {
        **dict.fromkeys((gs.sin, gs.cos, gs.tanh, gs.special.erf), (-1, 1)),
        **dict.fromkeys((gs.special.expit, gs.special.ndtr), (0, 1)),
        **dict.fromkeys((gs.arcsin, gs.arctan), (-right_angle, right_angle)),
        gs.arccos: (0, 2 * right_angle),
        gs.cosh: (1, np.inf),
        gs.expm1: (-1, np.inf),
        gs.special.erfc: (0, 2),
    }.items():
        y = function(x)
        assert not ((y < low) | (y > high)).any(), function
    assert (gs.cos(np.append(offsets * 1e-7, [4.24e-10, 1e-9]).astype(dtype)) == 1).all()


def test_the_sign_of_complex_infinities(place):
    a = np.array([complex(re, im) for re in (np.inf, -np.inf, 1) for im in (np.inf, -np.inf, 1)])
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(gs.gather(gs.sign(place(a))), np.sign(a))
