"""gs.fuse(f) writes what f writes, in the same order and through the same views."""

import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import steppers
from support.comparisons import assert_same
from support.data import values

import gridstride as gs


def write_under_views(x, y):
    t = x * 2
    view, corner = t[1:], t[0, 0, ...]
    t += 1
    corner += 10
    view.T[2] = y[0, :5]
    return view, t


def write_to_parts(x, y):
    t = (x + 1j * y) * 1
    real = t.real
    t += 1
    t.imag[1:] = real[:-1]
    return real, t


def write_through_reshapes(x, y):
    t = x + y
    flat = t.reshape(-1)
    flat[::5] = 0
    t[1] += 1
    x.reshape(2, 3, 8)[1] = flat.reshape(2, 3, 8)[0]
    x.T.reshape(-1)[:] = 99  # This writes to a copy.
    for _ in range(5):
        flat = flat.reshape(-1, 1)[1:].reshape(-1)
    flat[:3] = 7
    return flat, t


def keep_old_states(x, y):
    states = []
    for _ in range(5):
        states.append(x * 1)
        x[1:-1] = x[2:] - x[:-2]
        x += y
    return states


def swap_buffers(x, y):
    for _ in range(5):
        y[1:-1, 1:-1] = x[2:, 1:-1] + x[1:-1, :-2]
        x, y = y, x
    return [x]


def converge(x, y):
    root, turns = abs(x) + 1, 0
    while abs(root * root - abs(x)).max() > 1e-3:
        root, turns = (root + abs(x) / root) / 2, turns + 1
    return root, turns, f"{root[0, 0]:.3f}", root[root[:, 0].argmax()]


def join_and_copy(x, y):
    both = np.concatenate([x * 2, copy.copy(y)])
    both[3:] -= np.stack([x[0], y[0]]).sum(axis=0)
    y[:] = 0
    return both, np.ones_like(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x + 1))


def call_what_cannot_wait(x, y):
    x *= 2
    before = y + 0
    gs.add(x, 1, out=y, block=32)
    return before, gs.sum(x * y, exact=True), gs.gather(x[1])


def share_with_numpy(x, y):
    x += 1
    before = x * 1
    same = np.asarray(x) if isinstance(x, np.ndarray) or not isinstance(x, gs.Array) else x
    same[0] = 5
    after = x * 1
    same[1] = 6
    return before, after


def close_over_a_value(x, y):
    x += 1
    t = x * y
    inner = gs.fuse(lambda z: z + t)
    return inner(np.ones(8)), inner(y), gs.fuse(swap_buffers)(x, y, grid=3)[0]


def use_threads(x, y):
    def work(row):
        x[row] += y[row]
        return x[row].sum()

    with ThreadPoolExecutor(3) as threads:
        return list(threads.map(work, range(len(x))))


@pytest.mark.parametrize(
    "f",
    [
        write_under_views, write_to_parts, write_through_reshapes, keep_old_states, swap_buffers,
        converge, join_and_copy, call_what_cannot_wait, share_with_numpy, close_over_a_value,
        use_threads,
    ],
)  # fmt: skip
def test_results_and_arguments_are_those_of_the_plain_function(backend, place, f):
    def outcome(function):
        given = [place(np.round(values((6, 8), "f8", seed))) for seed in range(2)]
        return [*function(*given), *given]

    if f is write_through_reshapes and place not in (np.asarray, gs.asarray):
        for function in (f, gs.fuse(f)):
            with pytest.raises(ValueError, match="copied between shards"):
                outcome(function)
        return
    for got, want in zip(outcome(gs.fuse(f)), outcome(f), strict=True):
        assert type(got) is type(want)
        assert getattr(got, "devices", None) == getattr(want, "devices", None)
        np.testing.assert_array_equal(np.asarray(got), np.asarray(want), strict=True)


def test_results_share_memory_as_they_would(backend, place):
    x = place(np.zeros(6))
    same, tail, t, head = gs.fuse(lambda x: (x, x[3:], (t := x + 1), t[:2]))(x)
    tail[...], head[...] = 5, 7
    assert same is x
    assert_same(x, [0.0, 0, 0, 5, 5, 5])
    assert_same(t, [7.0, 7, 1, 1, 1, 1])


@pytest.mark.parametrize(
    "prepare",
    [lambda a: a.astype(">f8"), lambda a: np.repeat(a, 2, 1)[::-1, ::2], np.asfortranarray],
)
def test_arguments_of_any_layout_are_written(backend, prepare):
    got, want = (prepare(values((40, 30), "f8")) for _ in range(2))
    gs.fuse(steppers.five_point)(got, sweeps=3)
    steppers.five_point(want, sweeps=3)
    np.testing.assert_array_equal(got, want)


def test_a_read_only_argument_is_not_written(backend):
    x = np.broadcast_to(1.0, (4, 4))
    with pytest.raises(ValueError, match="read-only"):
        gs.fuse(steppers.five_point)(x)


def test_threads_write_to_rows_of_one_table(backend):
    table, all_inside = np.ones((3, 50_000)), threading.Barrier(3, timeout=60)

    @gs.fuse
    def double(x):
        all_inside.wait()
        x *= 2

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda row: double(table[row]), range(3)))
    assert table.flags.writeable and (table == 2).all()


def test_outs_may_be_the_arguments(backend):
    for place in (np.array, gs.asarray):
        a, b = place(np.arange(5000.0)), place(np.ones(5000))
        plan = gs.explain(gs.fuse(lambda u, v: (u + 1, v * 2)), a, b, out=(a, b))
        assert [stage.temporary_bytes for stage in plan.stages] == [0]
        gs.fuse(lambda a, b: (b + a.max(), a - b))(a, b, out=(a, b))
        assert_same(a, np.full(5000, 5000.0))
        assert_same(b, np.arange(5000.0) - 1)


def test_in_place_on_temporaries_behaves_as_in_numpy(backend):
    def f(x):
        t = alias = x * 1
        t += x[0]
        total = before = t.sum()
        total += 1
        return alias, before, total

    for got, want in zip(gs.fuse(f)(np.arange(1.0, 4)), f(np.arange(1.0, 4)), strict=True):
        assert_same(got, want)
