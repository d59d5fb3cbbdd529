"""Values that are easy to get silently wrong."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from support.comparisons import assert_same, extended, quietly
from support.processes import in_child, run_python

import gridstride as gs

EPS = np.finfo(float).eps


@pytest.fixture(params=["resident", "split"])
def make(request, backend):
    return gs.asarray if request.param == "resident" else lambda a: gs.scatter(a, backend.four)


def test_an_element_is_a_snapshot(make):
    x = make([0, 1, 2])
    x[0], x[1] = x[1], x[0]
    assert_same(x, [1, 0, 2])
    element = alias = x[2]
    element += 0.5
    items = list(x)
    x[...] = 9
    assert (element, alias, items) == (2.5, 2, [1, 0, 2])
    x[1] += 1
    assert_same(x, [9, 10, 9])


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
def test_a_product_does_not_overflow_on_the_way(place, dtype):
    assert gs.prod(place(np.arange(10000).astype(dtype))) == 0
    factors = np.repeat(np.array([2.0**100, 3, 2.0**-100], dtype), [5000, 2, 5000])
    assert gs.prod(place(factors)) == gs.prod(place(factors[::-1])) == 9
    assert_same(gs.prod(place(np.stack([factors] * 9, 1)), axis=0), np.full(9, 9, dtype))


def test_products_that_do_leave_the_range(place):
    rows = [[-1e300, 1e300, 1], [1e-300, -1e-300, 1], [0, np.inf, 1], [5e-324, 2.0**1000, 2.0**74]]
    assert_same(gs.prod(place(np.array(rows)), axis=1), [-np.inf, -0.0, np.nan, 1])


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


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [
        ("u1", [300, 1], OverflowError),
        ("u1", range(-1, 1), OverflowError),
        ("i1", np.int64(300), OverflowError),
        ("i4", (np.nan, 1), ValueError),
        ("f4", 1j, TypeError),
    ],
)
def test_what_is_assigned_is_read_in_the_targets_dtype(make, dtype, value, error):
    x = make(np.zeros(2, dtype))
    with pytest.raises(error):
        x[:] = value
    assert not x.any()


def test_an_assigned_list_is_not_rounded_first(make):
    x = make(np.zeros(2, "u8"))
    x[:] = [2**64 - 1, 1.5]
    assert_same(x, np.array([2**64 - 1, 1], "u8"))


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


@pytest.mark.parametrize("function", [gs.nanmean, gs.nanvar, gs.nanstd, gs.std])
def test_a_fraction_is_not_truncated_into_integers(backend, function):
    for keywords in ({"out": np.zeros(2, int)}, {"dtype": int}):
        with pytest.raises(TypeError, match="inexact"):
            function(np.ones((2, 3)), axis=1, **keywords)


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


@pytest.mark.gpu
def test_a_broadcast_longer_than_any_launch(backend):
    if backend.is_simulated:
        gs._core._set_piece_bytes(64)
    rows = 2**12 if backend.is_simulated else 2**32
    assert gs.sum(np.broadcast_to(np.ones(1024), (rows, 1024))) == rows * 1024
    n = 1500 if backend.is_simulated else 300_000
    x, outer = gs.ones(n, "i1"), gs.fuse(lambda x: (x[:, None] * x).sum())
    assert gs.explain(outer, x).pieces > 1
    assert outer(x) == n * n


@pytest.mark.parametrize("wide", ["i8", "f4", "f8", "c16"])
@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a, out: xp.einsum("ijk->i", a, out=out),
        lambda xp, a, out: xp.einsum("ijk,ijk->i", a, a, out=out),
        lambda xp, a, out: xp.sum(a, (1, 2), out=out),
        lambda xp, a, out: xp.sum(a, (1, 2), out=out, initial=0),
        lambda xp, a, out: xp.nansum(a, (1, 2), out=out, where=a > 0),
        lambda xp, a, out: xp.add.reduce(a, (1, 2), out=out, initial=1),
        lambda xp, a, out: xp.prod(a[:, 0], 1, out=out, initial=1),
        lambda xp, a, out: xp.nanprod(a[:, 0], 1, out=out),
        lambda xp, a, out: xp.mean(a, (1, 2), out=out, where=a > 0),
        lambda xp, a, out: xp.trace(a, 0, 1, 2, out=out),
        lambda xp, a, out: xp.cumsum(a[:, 0, 0], out=out),
        lambda xp, a, out: xp.vecdot(a[:, 0], a[:, 0], out=out),
    ],
)
def test_a_wider_out_widens_the_arithmetic_where_numpys_does(place, call, wide):
    for dtype, value in ("?", True), ("u1", 200), ("i2", 30000), ("f2", 60000), ("f4", 3e38):
        a, want = np.full((4, 2, 2), value, dtype), np.zeros(4, wide)
        if not np.can_cast(dtype, wide):
            continue
        try:
            with quietly():
                call(np, a, want)
        except TypeError:
            continue
        got = call(gs, place(a), place(np.zeros(4, wide)))
        is_finite = np.isfinite(want)
        np.testing.assert_allclose(np.asarray(got)[is_finite], want[is_finite], 1e-6)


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


@pytest.mark.parametrize("value", [300, np.nan, -200, 2.5, np.int64(300), 1j])
@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x, value: xp.pad(x, 1, constant_values=value),
        lambda xp, x, value: (xp.fill_diagonal(x, value), x)[1],
        lambda xp, x, value: (xp.copyto(x, value), x)[1],
        lambda xp, x, value: (xp.putmask(x, x > 0, value), x)[1],
        lambda xp, x, value: (x.fill(value), x)[1],
        lambda xp, x, value: xp.max(x, initial=value),
    ],
)
def test_a_number_that_does_not_fit_is_refused_where_numpy_refuses_it(place, call, value):
    def outcome(xp, x):
        try:
            return np.asarray(call(xp, x, value)).tolist()
        except (OverflowError, ValueError, TypeError, Warning):
            return "refused"

    want = outcome(np, np.ones((4, 4), "i1"))
    assert outcome(gs, place(np.ones((4, 4), "i1"))) in (want, "refused" if value != 2.5 else want)


def test_quantiles_beside_infinities_and_huge_values(place):
    inf = np.inf
    assert gs.percentile(place([1, 2, inf]), [50, 60, 100]).tolist() == [2, inf, inf]
    assert gs.quantile(place([-inf, -inf, 1]), [0, 0.3, 0.9, 1]).tolist() == [-inf, -inf, -inf, 1]
    assert gs.nanmedian(place(np.float32([3e38, 3e38]))) == np.float32(3e38)
    assert gs.median(place([1e308, 1.5e308])) == 1.25e308
    assert gs.quantile(place([-1e308, 1e308]), 0.5, method="midpoint") == 0


def test_signed_and_unsigned_integers_are_searched_exactly(place):
    edges, x = np.uint64(2**62) + np.arange(8, dtype="u8"), np.array([2**62 + 3, -1])
    assert gs.searchsorted(place(edges), 2**62 + 3) == 3
    assert gs.digitize(place(x), edges).tolist() == [4, 0]
    assert gs.isin(place(x + 100), edges).tolist() == [False, False]
    assert gs.histogram(place(x), edges)[0].tolist() == [0, 0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: gs.repeat(x, [10**13] * 10),
        lambda x: gs.repeat(x, [2**62] * 10),
        lambda x: gs.repeat(x, 10**13),
        lambda x: gs.tile(x, 10**13),
        lambda x: gs.tril_indices(10**5, m=10**10, k=10**10),
    ],
)
def test_a_result_that_cannot_be_held_is_refused(place, call):
    with pytest.raises((MemoryError, ValueError)):
        call(place(np.ones(10)))


def test_modes_that_arrays_cannot_honour_are_refused():
    for setter in (gs.errstate, gs.seterr):
        for settings in ({"all": "raise"}, {"divide": "call"}):
            with pytest.raises(ValueError, match="do not report"):
                setter(**settings)


def test_ufuncs_that_were_wrapped_before_the_import():
    code = """
import numpy as np
for name in ("matmul", "multiply", "exp"):
    setattr(np, name, lambda *args, ufunc=getattr(np, name): ufunc(*args))
import gridstride as gs
assert gs.matmul(np.eye(40), np.eye(40)).trace() == 40 and gs.multiply(np.int8(2), 1.5) == 3
"""
    done = run_python("-c", code, GRIDSTRIDE_DEVICE="cpu")
    assert done.returncode == 0, done.stderr


def test_blas_gets_no_more_threads_than_a_call_may_use():
    code = """
        import threading, threadpoolctl
        (blas,) = threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
        threads = blas.get_num_threads
        threadpoolctl.threadpool_limits(2)
        gs.set_num_threads(1)
        a, seen = np.ones((1500, 1500)), set()
        worker = threading.Thread(target=gs.matmul, args=(a, a))
        worker.start()
        while worker.is_alive():
            seen.add(threads())
        assert 1 in seen and threads() == 2
    """
    pytest.importorskip("threadpoolctl")
    in_child(code, GRIDSTRIDE_DEVICE="cpu")
