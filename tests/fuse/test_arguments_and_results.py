"""What a fused function may be given and may return."""

import collections
import dataclasses
import math
import pickle
import queue
import types

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values

import gridstride as gs


@gs.fuse
def rmse(a, b):
    """Root mean square error."""
    return gs.sqrt(gs.mean((a - b) ** 2))


def test_memmaps_in_and_out(backend, tmp_path):
    raw = values((backend.many // 500, 500), "u2")
    np.save(tmp_path / "raw.npy", raw)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", "f4", raw.shape)
    job = gs.fuse(lambda raw, dark: (raw - dark, (raw - dark).sum(axis=0)))
    result, total = job(
        np.load(tmp_path / "raw.npy", mmap_mode="r"),
        np.float32(3),
        out=(out, None),
        device=backend.four,
    )
    assert result is out
    assert_same(out, raw - np.float32(3))
    assert_same(total, np.asarray(out).sum(axis=0))


def test_what_may_be_passed_and_returned(backend):
    Pair = collections.namedtuple("Pair", "x label")
    a = np.arange(4.0)
    pair = gs.fuse(lambda parts, n: Pair(parts[0], f"{n} of {parts[1].shape}"))([a, a], 2)
    assert pair.label == "2 of (4,)" and pair.x is a
    assert gs.fuse(lambda a, b: rmse(a, b) * 2)(a, a + 3) == 6
    assert isinstance(rmse(gs.asarray(a), 0), gs.Array)
    assert (rmse.__name__, rmse.__doc__) == ("rmse", "Root mean square error.")
    for protocol in range(2, pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(rmse, protocol))(a, a + 3) == 3


def test_a_parameter_named_like_a_keyword_is_the_functions_own(backend):
    def f(x, grid, out=None):
        out[...] = x * grid

    out = np.zeros(3)
    assert gs.fuse(f)(np.ones(3), grid=np.arange(3), out=out, block=32) is None
    assert_same(out, np.arange(3.0))


def test_negative_powers_and_extra_outs_are_refused(backend):
    with pytest.raises(ValueError, match="negative integer powers"):
        gs.fuse(lambda x: x ** (x - 2))(np.arange(4))
    with pytest.raises(ValueError, match="out has 2"):
        rmse(np.ones(3), 1, out=(None, None))


@pytest.mark.parametrize("kind", [dict, collections.OrderedDict, collections.defaultdict])
def test_changes_to_containers_reach_the_caller(backend, place, kind):
    def step(state, history, g):
        state["m"] = 0.5 * state["m"] + g
        state["layers"][0] += 1
        state["layers"].append(g * 2)
        del state["stale"]
        history.append(g.sum())

    first, layers, history, state = place(np.ones(4)), [], [], kind()
    layers.append(first)
    state.update(m=place(np.ones(4)), layers=layers, stale=0)
    gs.fuse(step)(state, history, place(np.ones(4)))
    assert list(state) == ["m", "layers"] and state["layers"] is layers and layers[0] is first
    for got, want in (state["m"], 1.5), (first, 2.0), (layers[1], 2.0):
        assert type(got) is type(first)
        assert_same(got, np.full(4, want))
    assert [float(each) for each in history] == [4]


@dataclasses.dataclass(frozen=True, slots=True)
class Result:
    value: object
    more: object


def test_results_may_sit_in_objects(backend, place):
    x = place(np.ones(3))
    got = gs.fuse(lambda x: Result(x + 1, collections.OrderedDict(a=[x * 3], b=x)))(x)
    assert type(got.value) is type(x) and got.more["b"] is x
    assert_same(got.value, np.full(3, 2.0))
    assert_same(got.more["a"][0], np.full(3, 3.0))

    def update(model, x):
        model.weights = model.weights + x

    model = types.SimpleNamespace(weights=place(np.ones(3)))
    gs.fuse(update)(model, x)
    assert type(model.weights) is type(x)
    assert_same(model.weights, np.full(3, 2.0))


def test_values_that_outlive_their_call_go_on_working(backend):
    lazy = gs.fuse(lambda x: (y * i for y in [x + 1] for i in range(3)))(np.ones(3))
    assert [each.tolist() for each in lazy] == [[0] * 3, [2] * 3, [4] * 3]

    escaped = queue.SimpleQueue()  # which nothing can look into
    gs.fuse(lambda x: escaped.put((x * 2, x.sum(), x[1:])))(a := np.ones(3))
    doubled, total, tail = escaped.get()
    assert type(doubled + 1) is np.ndarray and hash(total) == hash(3.0)
    tail += 1
    assert_same(a, [1.0, 2, 2])
    assert_same(gs.multiply(doubled, total), np.full(3, 6.0))
    assert_same(gs.fuse(lambda x: x + 1)(doubled), np.full(3, 3.0))


def test_values_left_in_variables_become_real(backend):
    history, latest = [], None

    @gs.fuse
    def f(x):
        global _LEFT_BEHIND
        nonlocal latest
        _LEFT_BEHIND, latest = x * 2, x.sum()
        history.append({"x": x + 1})

    f(np.ones(3))
    assert type(_LEFT_BEHIND) is type(history[0]["x"]) is np.ndarray
    assert type(latest) is np.float64 and latest == 3


def test_a_table_of_reductions_holds_their_values(backend):
    pd = pytest.importorskip("pandas")

    def summary(x):
        return pd.DataFrame({"mean": [x.mean(), (x * 2).mean()], "top": [x.max(), x.argmax()]})

    pd.testing.assert_frame_equal(gs.fuse(summary)(a := np.arange(5.0)), summary(a))


def test_many_arguments_long_lists_and_deep_results(backend):
    arrays = [np.full(2, float(i)) for i in range(8000)]
    assert gs.fuse(lambda arrays: arrays[0] + arrays[-1])(arrays).tolist() == [7999, 7999]
    numbers = [0.5] * 10**6
    assert (
        gs.fuse(lambda x, numbers: (x * len(numbers), numbers))(np.ones(1), numbers)[1] is numbers
    )

    def chain(x, link):
        head = None
        for i in range(5000):
            head = link(x + i, head)
        return head

    for link, split in (Result, lambda r: (r.value, r.more)), (lambda *pair: pair, tuple):
        head, count = gs.fuse(chain)(np.zeros(1), link), 0
        while head is not None:
            (value, head), count = split(head), count + 1
            assert type(value) is np.ndarray and value[0] == 5000 - count
        assert count == 5000


def test_arrays_that_are_left_behind_have_their_values(backend):
    left = []

    @gs.fuse
    def f(x, fails):
        left.append(x + gs.ones(3))
        if fails:
            raise KeyError

    f(gs.ones(3), False)
    gs.explain(f, gs.ones(3), False)
    with pytest.raises(KeyError):
        f(gs.ones(3), True)
    assert [gs.gather(each).tolist() for each in left] == [[2, 2, 2]] * 3


def test_sizes_and_ends_may_be_computed(backend):
    @gs.fuse
    def f(x):
        edges = np.linspace(x.min(), x.max(), 3)
        counts = np.bincount(x, minlength=x.max() + 2)
        return np.histogram(x, edges)[0], counts, np.searchsorted(x + 0j, 2)

    for got, want in zip(f(a := np.arange(5)), f.__wrapped__(a), strict=True):
        assert type(got) is type(want)
        assert_same(got, want)
    assert gs.quantile([1, np.inf], 1) == np.inf


def test_python_treats_fused_values_as_numpys(backend):
    def program(a, k):
        row = a[np.array(0)]
        row += 1  # The row is a copy, since its index is an array.
        a[k.argmin()] += 1
        rows = [float(each[0]) for each in reversed(a)]
        rounded = round(a.sum()), float(round(a.mean(), 2)), math.trunc(-a[1, 1])
        return rows, rounded, [0] * k.sum(), k[1] * (7,), a.itemsize

    a, b, k = np.full((2, 2), 0.37), np.full((2, 2), 0.37), np.array([2, 1])
    assert gs.fuse(program)(a, k) == program(b, k)
    assert_same(a, b)
