"""An array that has two names gives the same values under both."""

import collections
import dataclasses
import functools
import operator
import sys
import types
import weakref

import numpy as np
import pytest
from support.comparisons import assert_same

import gridstride as gs

SHARED = np.zeros(100)
THIS_MODULE = sys.modules[__name__]


@dataclasses.dataclass(slots=True)
class Model:
    u: object

    def field(self):
        return self.u


def through_a_helper():
    return SHARED


def step(u, other_name):
    before = u * 2
    u += 1
    seen = other_name().sum()
    other_name().flat[7] = -1
    return before, seen, u * 1


def as_series(u):
    series = pytest.importorskip("pandas").Series(u, copy=False)
    return lambda: series.array._ndarray


@pytest.mark.parametrize("given", [lambda u: u, lambda u: u.reshape(10, 10), lambda u: u[5:]])
@pytest.mark.parametrize(
    "name_for",
    [
        lambda u: lambda: SHARED,
        lambda u: through_a_helper,
        lambda u: lambda: THIS_MODULE.SHARED,
        lambda u: lambda: u,
        lambda u: lambda v=u[::-1]: v,
        lambda u: Model(u).field,
        lambda u: functools.partial(getattr, types.SimpleNamespace(u=u), "u"),
        lambda u: functools.partial(lambda held: held["layers"][0][1], {"layers": [(1, u)]}),
        lambda u: functools.partial(np.asarray, memoryview(u)),
        lambda u: functools.partial(operator.getitem, collections.UserDict(a=u), "a"),
        lambda u: functools.partial(lambda values: next(iter(values)), {"a": u}.values()),
        lambda u: functools.partial(np.ndarray.item, np.array([u, None], object), 0),
        weakref.ref,
        as_series,
    ],
)
def test_an_argument_with_another_name(backend, name_for, given):
    outcomes = []
    for function in gs.fuse(step), gs.fuse(step), step:
        SHARED[:] = np.arange(100)
        outcomes.append([*function(given(SHARED), name_for(SHARED)), SHARED.copy()])
    for first, second, want in zip(*outcomes, strict=True):
        assert_same(first, want)
        assert_same(second, want)


def test_a_name_that_moves_before_the_first_operation(backend):
    @gs.fuse
    def f(u, model):
        old, model.u = model.u, None
        u += 1
        return old.sum()

    assert [f(u := np.zeros(5), Model(u)) for _ in range(2)] == [5, 5]


def test_a_container_with_another_name_is_not_copied(backend):
    state = {"u": np.zeros(3)}

    @gs.fuse
    def f(given):
        state["v"] = given["u"] + 1
        return given is state, given["v"].sum()

    assert f(state) == (True, 3)


def test_a_search_that_is_cut_short_assumes_the_worst(backend, min_size):
    min_size(10)
    u = np.zeros(20)
    haystack = [Model(None) for _ in range(5000)] + [Model(u)]

    @gs.fuse
    def f(x):
        x += 1
        return haystack[-1].u.sum()

    assert [f(u), f(u)] == [20, 40]


def test_a_write_under_a_hidden_name_is_refused(backend):
    u = np.zeros(100)
    hidden = iter([u, u])

    @gs.fuse
    def f(x):
        y = x + 1
        next(hidden)[7] = 5
        return y

    for given in u, u.reshape(10, 10):
        with pytest.raises(ValueError, match="read-only"):
            f(given)
        assert u.flags.writeable and given.flags.writeable


@pytest.mark.parametrize(
    "lend", [np.asarray, memoryview, lambda x: x.flat, lambda x: np.ma.array(x)[::1]]
)
def test_memory_is_lent_for_as_long_as_a_real_view_lives(backend, lend):
    @gs.fuse
    def f(x):
        y = x + 1
        view = lend(y)
        doubled = y * 2
        view[0] = 9.0
        y += 1
        seen = float(view[1])
        del view
        return (((doubled + y) * 3 + 1) * 2).sum(), seen

    assert f(np.zeros(50)) == f.__wrapped__(np.zeros(50))
    last = gs.explain(f, np.zeros(50)).stages[-1]
    assert last.steps >= 4 and last.needed_at is None


def test_noise_is_drawn_into_a_buffer_in_a_loop(backend):
    def walk(x, noise):
        rng = np.random.default_rng(0)
        for _ in range(3):
            rng.random(out=noise)
            x += noise
        return x

    assert_same(*(f(np.zeros(40_000), np.empty(40_000)) for f in (gs.fuse(walk), walk)))
