"""Sums, products and extremes, and what all reductions share."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import needs_one_placement, prepares_operands
from support.comparisons import assert_same, assert_within, extended, quietly
from support.data import DTYPES, values
from support.engine import REDUCTIONS
from support.strategies import dtypes, launch_options, placed, shapes

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, a, m: xp.sum(a, where=m),
    lambda xp, u: xp.sum(u, 0, initial=5),
    lambda a, v: a.sum(1, where=v > 0, initial=1.5),
    prepares_operands(lambda xp, m: xp.sum(m, where=~m)),
    needs_one_placement(prepares_operands(lambda xp, a, b, m: xp.sum(a, 0, out=b[0] * 0, where=m))),
    lambda xp, a, m: xp.prod(a, 1, where=m),
    lambda xp, a, m: xp.max(a, 0, where=m, initial=-1),
    lambda xp, e: xp.min(e, 0, initial=3),
    lambda i: i.min(initial=-999),
    lambda xp, a: xp.amax(a, 0),
    lambda xp, gaps, m: xp.nansum(gaps, 0, where=m, initial=1),
    lambda xp, gaps: xp.nanprod(gaps, 1),
    lambda xp, u: xp.nanprod(u),
    lambda xp, gaps, m: xp.nanprod(gaps, initial=2, where=m),
    lambda xp, gaps, m: xp.nanmax(gaps, 1, where=m, initial=-2),
    lambda xp, gaps: xp.nanmin(gaps, initial=0),
    lambda xp, gaps: xp.nanargmin(gaps),
    lambda xp, i: xp.nanargmin(i, 1, keepdims=True),
    lambda xp, gaps: xp.nanargmax(gaps, 1),
    lambda xp, i: xp.add.reduce(i),
    lambda xp, a: xp.multiply.reduce(a, 1),
    lambda xp, c: xp.maximum.reduce(c, (0, 2), keepdims=True),
    lambda xp, i: xp.minimum.reduce(i, None, initial=-200),
    lambda xp, i: xp.logical_and.reduce(i),
    lambda xp, m: xp.logical_or.reduce(m, 1),
    prepares_operands(lambda xp, a: xp.logical_xor.reduce(a > 0, 1)),
    lambda xp, i: xp.logical_xor.reduce(i),
    prepares_operands(lambda xp, i: xp.bitwise_and.reduce(i | 9)),
    lambda xp, u: xp.bitwise_or.reduce(u, 1),
    lambda xp, i: xp.bitwise_xor.reduce(i, None),
    prepares_operands(lambda xp, m: xp.bitwise_and.reduce(m, 1, where=~m)),
    lambda xp, m: xp.bitwise_or.reduce(m),
    prepares_operands(lambda xp, u: xp.bitwise_xor.reduce(u[:0])),
    prepares_operands(lambda xp, i: xp.bitwise_and.reduce(i[:0])),
    lambda xp, m: xp.add.reduce(m),
    lambda xp, s: xp.count_nonzero(s),
    lambda xp, m: xp.count_nonzero(m, 0),
    lambda xp, z: xp.count_nonzero(z, (0, 1), keepdims=True),
    lambda xp, z: (xp.max(z), xp.argmin(z, 0), xp.nanmin(z, 1, keepdims=True)),
    prepares_operands(lambda xp, m, s: (xp.min(m + 1j * s, 0), xp.argmax(m + 1j * s, 1))),
    lambda xp, a, n: xp.add.reduceat(a, n),
    lambda xp, i: xp.maximum.reduceat(i, [4, 1, 2], 1),
    lambda xp, u: xp.multiply.reduceat(u, [0, 6, 5]),
]

REFUSED = {
    ValueError: [
        lambda xp, v, m: xp.sum(v, where=m),
        lambda xp, a, m: xp.max(a, where=m),
        lambda xp, a: xp.nanargmin(a * np.nan),
        lambda xp, a: xp.sqrt.reduce(a),
        lambda xp, e: xp.maximum.reduce(e),
    ],
    TypeError: [
        lambda xp, a, i: xp.sum(a, where=i),
        lambda xp, a: xp.bitwise_or.reduce(a),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)
ORDERING = {"min", "max", "nanmin", "nanmax", "argmin", "argmax"}


def data_for(name, shape, dtype, special):
    """Returns data on which a mistake in this reduction would show."""
    a = values(shape, dtype, special=special and (dtype.kind in "iu" or name in ORDERING))
    rng = np.random.default_rng(5)
    if name == "prod":  # Factors are near 1, or odd, so that long products stay informative.
        a = (1 + a / 3000).astype(dtype) if dtype.kind in "fc" else a | dtype.type(1)
    if name in ("any", "all"):
        a = np.where(rng.random(shape) < 0.02, a, name == "all").astype(dtype)
    if dtype.kind in "fc" and special:
        a = np.where(rng.random(shape) < (0.3 if "nan" in name else 0.01), np.nan, a).astype(dtype)
    return np.asarray(a)


def check(name, operand, a, options=None, **keywords):
    """Compares gs.name(operand) with NumPy's result, or exception, for the ndarray `a`."""
    ours, theirs = getattr(gs, name), getattr(np, name)
    options = options or {}
    try:
        with quietly():
            want = theirs(a, **keywords)
    except ValueError as error:
        with pytest.raises(
            ValueError, match=str(error).replace("fmin", "minimum").replace("fmax", "maximum")
        ):
            ours(operand, **keywords)
        return
    got = ours(operand, **keywords, **options)
    assert isinstance(got, gs.Array) if isinstance(operand, gs.Array) else type(got) is type(want)
    if want.dtype.kind not in "fc" or name in ORDERING:
        np.testing.assert_array_equal(np.asarray(got), want, strict=True)
        return
    if a.dtype.kind in "iu" and name.endswith(("var", "std")):
        # NumPy converts integers to float64 first, which makes neighbours above 2**53 equal.
        a = a.astype("f8")
    eps = np.finfo(want.dtype).eps
    with quietly():
        reference = theirs(extended(a), **keywords)
        if "sum" in name or "mean" in name:
            bound = 8 * eps * theirs(np.abs(extended(a)), **keywords)
        else:  # A float64 accumulator loses a little with each factor or square.
            bound = (2 * eps + a.size / max(1, want.size) * 4e-16) * np.abs(reference)
    assert_within(got, reference, want.dtype, bound)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_every_dtype(backend, name):
    for dtype in DTYPES:
        for special in (False, True):
            a = data_for(name, (37, 48), dtype, special)
            for axis in (None, 0, -1):
                check(name, a, a, axis=axis)


@pytest.mark.parametrize("name", REDUCTIONS)
@given(data=st.data())
def test_any_shape_axis_layout_and_placement(backend, name, data):
    shape = data.draw(shapes(backend.many // 3))
    a = data_for(name, shape, data.draw(dtypes), data.draw(st.booleans()))
    axes = st.sampled_from([*range(-len(shape), len(shape)), None])
    if shape and not name.startswith("arg"):
        axes |= st.lists(st.integers(0, len(shape) - 1), unique=True).map(tuple)
    keywords = {"axis": data.draw(axes), "keepdims": data.draw(st.booleans())}
    if name[-3:] in ("var", "std"):
        keywords["ddof"] = data.draw(st.sampled_from([0, 1, 0.5]))
    operand = data.draw(placed(a, backend))
    check(name, operand, a, data.draw(launch_options(backend, operand)), **keywords)


@pytest.mark.parametrize("inner", [1, 2, 3, 4, 17, 64, 129, 1000])
@pytest.mark.parametrize("name", ["sum", "argmax", "var"])
def test_long_axes_in_every_position(backend, name, inner):
    long = backend.many // inner
    for shape in [(long, inner), (inner, long), (long // 5, 5, inner), (inner, long // 3, 3)]:
        a = values(shape, "f4")
        x = gs.asarray(a)
        for axis in [*range(a.ndim), *([(0, 2)] if a.ndim == 3 and name != "argmax" else [])]:
            if a.shape[axis if isinstance(axis, int) else 0] > 5 or name == "sum":
                with quietly():
                    want = getattr(np, name)(a.astype("f8"), axis=axis)
                for operand in (a, x):
                    np.testing.assert_allclose(
                        getattr(gs, name)(operand, axis=axis), want, rtol=2e-7, atol=1e-9
                    )


@given(data=st.data())
def test_out_of_any_layout_and_placement(backend, data):
    shape = data.draw(shapes(backend.many // 3, min_ndim=1))
    a, axis = values(shape, "i2"), data.draw(st.integers(0, len(shape) - 1))
    want = a.sum(axis, keepdims=data.draw(st.booleans()))
    out = data.draw(
        placed(
            np.full(want.shape, 7, data.draw(st.sampled_from(["i8", "i8", "i1", "f8"]))), backend
        )
    )
    assert gs.sum(data.draw(placed(a, backend)), axis, None, out, want.ndim == a.ndim) is out
    np.testing.assert_array_equal(np.asarray(out), want.astype(out.dtype))


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_float64_sums_keep_their_bound_at_any_length(backend, axis):
    a = np.full((backend.many // 2, 2), 0.1)
    a = a.T.copy() if axis == 1 else a
    want = np.longdouble(0.1) * (a.size if axis is None else a.size // 2)
    for operand in (a, gs.asarray(a), gs.scatter(a, backend.four)):
        assert (
            np.abs(np.asarray(gs.sum(operand, axis, block=1)) - want).max()
            <= np.finfo(float).eps * want
        )


def test_infinities_and_overflow(backend):
    assert gs.mean([1.0, np.inf, 2]) == np.inf
    assert np.isnan(gs.sum([np.inf, -np.inf])) and np.isnan(gs.var([1.0, np.inf]))
    assert np.isnan(gs.var(np.float32([1, 2, np.inf])))
    assert gs.sum(np.float32([3e38, 3e38, -3e38])) == np.float32(3e38)
    assert gs.mean(np.float32([3e38] * 5)) == np.float32(3e38)
    assert gs.mean(np.full(4, 2**63 - 1)) == 2.0**63
    assert gs.nanmax([np.nan, -np.inf]) == -np.inf and gs.nanmin([np.inf, np.nan]) == np.inf
    assert gs.argmax([-0.0, 0.0]) == gs.argmin([0.0, -0.0]) == 0


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "nansum", "nanmean"])
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "f4", "f8", "c16"])
def test_dtype_keyword(backend, name, dtype):
    for a in (np.array([[1, 2, 3], [7, 0, 5]], "i2"), np.array([[1.5, 2, 4], [0.5, 3, 0]], "f4")):
        if name == "nanmean" and a.dtype.kind == "f" and dtype[0] not in "fc":
            with pytest.raises(TypeError, match="inexact"):
                gs.nanmean(a, 1, dtype)
            continue
        got, want = getattr(gs, name)(a, 1, dtype), getattr(np, name)(a, 1, dtype)
        np.testing.assert_allclose(got, want, rtol=1e-15, strict=True)


def test_a_wider_out_widens_the_sum(backend):
    out = np.zeros((), "f8")
    gs.sum(np.float32([2**24, 1]), out=out)
    assert out == 2**24 + 1


def test_out_may_overlap_the_input(backend):
    a = values((300, 200), "i8")
    for x in (a.copy(), gs.asarray(a)):
        gs.sum(x, axis=0, out=x[5])
        assert_same(x[5], a.sum(axis=0))


def test_the_same_call_gives_the_same_bits(backend):
    a = values((backend.many // 100, 100), "f8") * 10.0 ** values((1, 100), "f8")
    for operand, options in ((a, {"device": backend.four}), (gs.scatter(a, backend.four), {})):
        for function in (gs.var, gs.sum):
            assert len({np.asarray(function(operand, **options)).tobytes() for _ in range(4)}) == 1


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"axis": 2}, np.exceptions.AxisError, "axis 2"),
        ({"axis": (0, -2)}, ValueError, "duplicate"),
        ({"axis": 1.0}, TypeError, "float"),
        ({"axis": [0]}, TypeError, "list"),
        ({"initial": [0, 1]}, ValueError, "initial"),
        ({"dtype": "U3"}, TypeError, "U3"),
        ({"axis": 0, "out": np.zeros(2)}, ValueError, r"\(2,\).*\(3,\)"),
        ({"out": np.zeros(3)}, ValueError, r"\(3,\).*\(\)"),
    ],
)
def test_bad_arguments(backend, keywords, error, words):
    with pytest.raises(error, match=words):
        gs.sum(np.ones((2, 3)), **keywords)


def test_discarding_imaginary_parts_warns(backend):
    with pytest.warns(np.exceptions.ComplexWarning):
        assert gs.sum([1 + 2j], dtype=float) == 1


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">i2"])
@pytest.mark.parametrize(("shape", "axis"), [((11_000, 3), 1), ((4, 8200), 0), ((740, 5, 9), 1)])
def test_short_lines_of_narrow_elements_need_no_reduction_stage(backend, place, dtype, shape, axis):
    a = values(shape, dtype.lstrip(">")) * (values(shape, "u1", 1) < 150)
    x = place(a.astype(dtype))
    for name in "max", "min", "any", "all":
        for keepdims in False, True:
            want = getattr(np, name)(a, axis, keepdims=keepdims)
            assert_same(getattr(gs, name)(x, axis, keepdims=keepdims), want)
    if getattr(x, "split_axis", None) == axis:  # The result is then not split, at any size.
        assert len(gs.max(x, axis, keepdims=True).devices) == 1
    else:
        assert not any(stage.reducers for stage in gs.explain(gs.max, x, axis).stages)
    assert_same(gs.sum(x, axis), a.sum(axis))
    assert_same(gs.sum(x, axis, "u1"), a.sum(axis, "u1"))
    assert_same(gs.mean(x, axis), a.mean(axis))


def test_the_first_nan_is_the_extreme(place):
    a = np.arange(5000.0)
    a[[1300, 4999]] = np.nan
    x = place(a)
    assert_same([float(gs.min(x)), float(gs.max(x))], [np.nan, np.nan])
    assert gs.argmin(x) == gs.argmax(x) == 1300


def test_narrow_floats_are_accumulated_in_wider_ones(place, backend):
    if not backend.is_simulated:
        assert_same(gs.mean(place(np.full(40_000_000, 3, "f4"))), np.float32(3))
    assert_same(gs.var(place(np.tile(np.array([-3, 3], "f2"), 9000))), np.float16(9))
    assert_same(gs.sum(place(np.ones((5000, 2), "f2")), axis=0), np.float16([5000, 5000]))


def test_narrow_integers_are_accumulated_in_64_bits(place):
    assert_same(gs.sum(place(np.full(9, 250, "u1"))), np.uint64(2250))
    assert_same(gs.prod(place(np.full(5, 100, "i1"))), np.int64(10**10))


def test_the_first_of_equal_extremes_wins(place):
    a = np.zeros(300001)
    a[[1025, 70000, 300000]] = 8
    assert gs.argmax(place(a)) == 1025


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
def test_a_product_does_not_overflow_on_the_way(place, dtype):
    assert gs.prod(place(np.arange(10000).astype(dtype))) == 0
    factors = np.repeat(np.array([2.0**100, 3, 2.0**-100], dtype), [5000, 2, 5000])
    assert gs.prod(place(factors)) == gs.prod(place(factors[::-1])) == 9
    assert_same(gs.prod(place(np.stack([factors] * 9, 1)), axis=0), np.full(9, 9, dtype))


def test_products_that_do_leave_the_range(place):
    rows = [[-1e300, 1e300, 1], [1e-300, -1e-300, 1], [0, np.inf, 1], [5e-324, 2.0**1000, 2.0**74]]
    assert_same(gs.prod(place(np.array(rows)), axis=1), [-np.inf, -0.0, np.nan, 1])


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


@pytest.mark.parametrize("at", [0, 40_000, -1])
def test_one_element_anywhere_decides_any_and_all(place, at):
    a = np.zeros(100_000, bool)
    assert not gs.any(place(a)) and gs.all(place(~a))
    a[at] = True
    assert gs.any(place(a)) and not gs.all(place(~a))
    assert gs.any(place(a.reshape(2, -1)), axis=1).tolist() == [at >= 0, at < 0]


@pytest.mark.parametrize("name", ["add", "minimum", "bitwise_xor"])
def test_segments_of_very_different_lengths(place, name):
    x, starts = values((3000, 2), "i2"), [*range(100), 2000, 5, 2999]
    assert_same(getattr(gs, name).reduceat(place(x), starts), getattr(np, name).reduceat(x, starts))
