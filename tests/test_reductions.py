import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same, assert_within, extended, quietly
from support.data import DTYPES, values
from support.engine import REDUCTIONS
from support.strategies import broadcasting_to, dtypes, launch_options, placed, shapes

import gridstride as gs

ORDERING = {"min", "max", "nanmin", "nanmax", "argmin", "argmax"}


def data_for(name, shape, dtype, special):
    a = values(shape, dtype, special=special and (dtype.kind in "iu" or name in ORDERING))
    rng = np.random.default_rng(5)
    if name == "prod":  # near 1, or odd, so that long products stay informative
        a = (1 + a / 3000).astype(dtype) if dtype.kind in "fc" else a | dtype.type(1)
    if name in ("any", "all"):
        a = np.where(rng.random(shape) < 0.02, a, name == "all").astype(dtype)
    if dtype.kind in "fc" and special:
        a = np.where(rng.random(shape) < (0.3 if "nan" in name else 0.01), np.nan, a).astype(dtype)
    return np.asarray(a)


def check(name, operand, a, options=None, **keywords):
    ours, theirs = getattr(gs, name), getattr(np, name)
    options = options or {}
    if a.dtype.kind == "c" and name in ORDERING:
        with pytest.raises(TypeError, match="complex"):
            ours(operand, **keywords)
        return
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
    eps = np.finfo(want.dtype).eps
    with quietly():
        reference = theirs(extended(a), **keywords)
        if "sum" in name or "mean" in name:
            bound = 8 * eps * theirs(np.abs(extended(a)), **keywords)
        else:  # float64 loses a little with each factor or square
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


@given(data=st.data())
def test_vecdot(backend, data):
    shape, dtype = data.draw(shapes(backend.many // 8, min_ndim=1)), data.draw(dtypes)
    axis = data.draw(st.integers(-len(shape), -1))
    other = (*data.draw(broadcasting_to(shape[:axis])), *shape[axis:])
    a, b = values(shape, dtype), values(other, data.draw(st.just(dtype) | dtypes), 3)
    keywords = {"axis": axis, "keepdims": data.draw(st.booleans())}
    got = gs.vecdot(data.draw(placed(a, backend)), data.draw(placed(b, backend)), **keywords)
    with quietly():
        want = np.vecdot(a, b, **keywords)
    if want.dtype.kind in "fc":
        size = np.vecdot(np.abs(extended(a)), np.abs(extended(b)), **keywords)
        assert_within(
            got,
            np.vecdot(extended(a), extended(b), **keywords),
            want.dtype,
            8 * np.finfo(want.dtype).eps * size,
        )
    else:
        assert_same(got, want)


def test_dot(backend):
    a, b = values(5000, "c16"), values(5000, "f4", 4)
    np.testing.assert_allclose(gs.dot(a, b), np.dot(a, b), rtol=1e-12)
    assert_same(gs.dot(np.float32([1e30, 1e30, 3]), np.float32([1e30, -1e30, 0])), np.float32(0))
    with pytest.raises(ValueError, match=r"\(2, 2\) and \(3,\)"):
        gs.dot(np.ones((2, 2)), np.ones(3))
    with pytest.raises(ValueError, match="3 and 1"):
        gs.dot(np.ones(3), np.ones(1))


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


@pytest.mark.parametrize("name", ["var", "nanvar", "std"])
def test_variance_far_from_zero_and_after_an_outlier(backend, name):
    noise = np.round(values(backend.many, "f8") * 1024) / 1024
    outlier = noise.copy()
    outlier[0] = 1e9
    for a, same in ((1e12 + noise, noise), (outlier, outlier)):
        want = getattr(np, name)(extended(same))
        for operand in (a, gs.scatter(a, backend.four)):
            assert abs(float(getattr(gs, name)(operand)) / want - 1) < 1e-12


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


def test_moments_read_the_data_once(backend):
    for function in (gs.mean, gs.var, gs.std, gs.nanmean, gs.nanvar, gs.nanstd, gs.nansum):
        for dtype in ("f4", "c8"):
            assert gs.explain(function, np.ones((50, 50), dtype), axis=0).passes == 1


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
