"""Long programs run in one pass, and work is not repeated."""

import numpy as np
import pytest
from support.comparisons import assert_same, quietly
from support.data import values
from support.formulas import random_formula

import gridstride as gs


def stages(function, *operands):
    return gs.explain(gs.fuse(function), *operands).stages


def softmax(xp, a):
    e = xp.exp(a - a.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


def standardise(xp, a):
    return (a - a.mean(axis=-1, keepdims=True)) / a.std(axis=-1, keepdims=True)


def nearest(points, centres):
    return ((points[:, None] - centres) ** 2).sum(2).argmin(1)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_pass_holds_2000_steps_and_256_constants(backend, place, dtype):
    def polynomial(x):
        total = x
        for i in range(1000):
            total = total * x + (i % 256 + 1) / 256
        return total, total.max()

    x = (values(3001, dtype) / 20).clip(-0.9, 0.9)
    (stage,) = [s for s in stages(polynomial, place(x)) if s.reads_arguments]
    assert stage.steps == 2000
    for got, want in zip(gs.fuse(polynomial)(place(x)), polynomial(x), strict=True):
        assert_same(got, want)


def test_longer_programs_and_those_with_many_live_values_are_cut(backend):
    def series(x):
        terms = [x * (i + 0.5) for i in range(700)]
        return sum(terms) * sum(a * b for a, b in zip(terms, terms[::-1], strict=True))

    x = values(500, "f8")
    assert_same(gs.fuse(series)(gs.asarray(x)), series(x))


@pytest.mark.parametrize("work", [softmax, standardise])
@pytest.mark.parametrize("shape", [(70, 64), (3, 5, 101), (9, 1000), (3, 8192)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_rows_are_folded_and_reused_in_one_pass(backend, work, shape, dtype):
    a = values(shape, dtype)
    fused = gs.fuse(lambda a: work(gs, a))
    assert gs.explain(fused, gs.asarray(a)).passes == 1
    tolerance = 40 * np.finfo(dtype).eps
    for operand in (
        a,
        gs.asarray(a),
        gs.scatter(a, backend.four),
        gs.scatter(a, backend.four, axis=-1),
    ):
        got = np.asarray(fused(operand))
        assert got.dtype == dtype
        np.testing.assert_allclose(got, work(np, a.astype("g")), rtol=tolerance, atol=tolerance)


def test_a_broadcast_operand_is_worked_on_before_it_is_broadcast(backend):
    a, work = values((backend.many // 100, 100), "f4"), lambda a: a + gs.tanh(gs.exp(a[0]))
    small, large = stages(work, gs.empty((100_000, 100), "f4"))
    assert (small.steps, small.bytes_written, large.steps) == (2, 400, 1)
    assert_same(gs.fuse(work)(a), work(a))


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">i2"])
@pytest.mark.parametrize(("shape", "axis"), [((11_000, 3), 1), ((4, 8200), 0), ((740, 5, 9), 1)])
def test_short_lines_of_narrow_elements_need_no_fold(backend, place, dtype, shape, axis):
    a = values(shape, dtype.lstrip(">")) * (values(shape, "u1", 1) < 150)
    x = place(a.astype(dtype))
    for name in "max", "min", "any", "all":
        for keepdims in False, True:
            want = getattr(np, name)(a, axis, keepdims=keepdims)
            assert_same(getattr(gs, name)(x, axis, keepdims=keepdims), want)
    if getattr(x, "split_axis", None) == axis:  # then the result is not split, at any size
        assert len(gs.max(x, axis, keepdims=True).devices) == 1
    else:
        assert not any(stage.folds for stage in gs.explain(gs.max, x, axis).stages)
    assert_same(gs.sum(x, axis), a.sum(axis))
    assert_same(gs.sum(x, axis, "u1"), a.sum(axis, "u1"))
    assert_same(gs.mean(x, axis), a.mean(axis))


def test_a_short_inner_reduction_is_not_stored(backend, place):
    points, centres = (np.round(values((n, 3), "f4", n) * 8) for n in (700, 90))
    plan = stages(nearest, gs.asarray(points), gs.asarray(centres))
    assert [stage.bytes_written for stage in plan] == [700 * 8]
    assert_same(gs.fuse(nearest)(place(points), centres), nearest(points, centres))


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(60_000,), (300, 200), (40, 30, 50)])
def test_shifted_views_cross_the_link_once(backend, shape):
    def stencil(a):
        inner = (slice(1, -1),) * a.ndim
        shifts = slice(None, -2), slice(2, None)
        return a[inner] + sum(
            a[(*inner[:axis], shift, *inner[axis + 1 :])]
            for axis in range(a.ndim)
            for shift in shifts
        )

    a = values(shape, "f4")
    gs._core._set_piece_bytes(256 << 10)
    assert sum(stage.bytes_uploaded for stage in stages(stencil, a)) < 1.3 * a.nbytes
    assert_same(gs.fuse(stencil)(a), stencil(a))


@pytest.mark.gpu
def test_random_formulas_agree_with_the_cpu(backend, place, request):
    """Errors grow without bound in a few elements, so it is enough that most are close."""
    for seed in range(2 * request.config.getoption("examples")):
        formula, operands, options = random_formula(seed, backend.many // 10, place)
        results = formula(*operands, **options)
        gs.set_default_device("cpu")
        wanted = formula(*map(np.asarray, operands))
        gs.set_default_device(backend.device)
        for got, want in zip(map(np.asarray, results), map(np.asarray, wanted), strict=True):
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
            with quietly():
                is_close = np.isclose(got, want, rtol=1e-2, atol=1e-3, equal_nan=True)
            assert is_close.mean() > 0.9, f"seed {seed}"
