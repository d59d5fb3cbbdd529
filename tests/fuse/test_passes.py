"""How many passes a fused function takes over its data, and what it stores between them."""

import jobs
import numpy as np
import pytest
import steppers
from support.comparisons import assert_same
from support.data import values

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
def test_rows_are_reduced_and_reused_in_one_pass(backend, work, shape, dtype):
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


def test_a_short_inner_reduction_is_not_stored(backend, place):
    points, centres = (np.round(values((n, 3), "f4", n) * 8) for n in (700, 90))
    plan = stages(nearest, gs.asarray(points), gs.asarray(centres))
    assert [stage.bytes_written for stage in plan] == [700 * 8]
    assert_same(gs.fuse(nearest)(place(points), centres), nearest(points, centres))


@pytest.mark.parametrize(
    ("function", "passes"),
    [
        (lambda x, y: gs.sqrt(gs.mean((x - y) ** 2)), 1),
        (
            lambda x, y: (
                x + y,
                x * y,
                gs.sum(x, axis=0),
                gs.var(y, axis=0),
                gs.argmax(x - y, axis=0),
            ),
            1,
        ),
        (lambda x, y: (x * y)[1:] - (x * y)[:-1], 1),
        (lambda x, y: x.sum(1) / y.sum(1), 1),
        (lambda x, y: x - gs.mean(x, axis=0), 2),
        (lambda x, y: (x * 2, (x - x.mean(0)) / x.std(0)), 2),
        (lambda x, y: (x.sum(0), x.sum(1)), 2),
    ],
)
def test_passes(backend, function, passes):
    x, y = values((200, 90), "f8"), values((200, 90), "f8", 1)
    assert gs.explain(gs.fuse(function), x, y).passes == passes
    got, want = gs.fuse(function)(x, y), function(x, y)
    for g, w in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        np.testing.assert_allclose(g, w, rtol=1e-11, strict=True)


def test_the_frames_are_read_once(backend):
    raw, darks, flats = jobs.make_flatfield(100_000)
    plan = gs.explain(gs.fuse(jobs.flatfield), gs, raw, darks, flats)
    assert plan.passes == 2
    assert sum(stage.bytes_read for stage in plan.stages) < 1.5 * raw.nbytes


def test_common_subexpressions_are_shared(backend):
    (stage,) = gs.explain(gs.fuse(lambda x: gs.exp(x * 2) + gs.exp(x * 2)), np.ones(9)).stages
    assert (stage.inputs, stage.steps) == (1, 3)


@pytest.mark.parametrize("place", [np.asarray, gs.asarray])
def test_long_programs_are_split(backend, place):
    def horner(x):
        total = x * 0
        for k in range(700):
            total = total * x + 1 / (k + 1)
        return total

    def rows(m):
        total = gs.zeros_like(m[0])
        for i, row in enumerate(m):
            total += row * m[i, 0]
        return total, *(row.max() for row in m)

    def smooth(x):
        for _ in range(40):
            x = (x[2:] + x[:-2]) * 0.25 + x[1:-1] * 0.5
        return x

    x, m = values(3000, "f4") / 20, values((50, 300), "f4")
    assert_same(gs.fuse(horner)(place(x)), horner(x))
    assert_same(gs.fuse(smooth)(place(x)), smooth(x))
    for got, want in zip(gs.fuse(rows)(place(m)), rows(m), strict=True):
        assert_same(got, want)


def test_making_and_reshaping_take_no_pass(backend):
    def f(x):
        total = gs.zeros(x.shape)
        total += x * x
        return total.reshape(-1, 4).sum(axis=1)

    assert gs.explain(gs.fuse(f), gs.ones(4000)).passes == 1
    assert_same(gs.fuse(f)(gs.ones(4000)), np.full(1000, 4.0))


@pytest.mark.parametrize("stepper", steppers.STEPPERS, ids=lambda each: each.function.__name__)
def test_a_sweep_takes_one_pass_for_each_write(backend, place, stepper):
    fields = stepper.make(4000)
    given, fused = [place(field.copy()) for field in fields], gs.fuse(stepper.function)
    assert gs.explain(fused, *given, sweeps=5).passes == 5 * len(fields)
    for field, untouched in zip(fields, given, strict=True):
        assert_same(untouched, field)
    fused(*given, sweeps=5)
    stepper.function(*fields, sweeps=5)
    for got, want in zip(given, fields, strict=True):
        np.testing.assert_array_equal(np.asarray(got), want)
