"""Arrays that a fused function uses without receiving them as arguments."""

import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.comparisons import assert_same

import gridstride as gs


def test_nothing_is_stale(backend):
    state = {"scale": 2, "offset": np.zeros(3)}
    f = gs.fuse(
        lambda x, power, *, axis=None: ((x * state["scale"] + state["offset"]) ** power).sum(axis)
    )
    assert f(np.ones((2, 3)), 2) == 24
    state["scale"] = 3
    state["offset"] += 1
    assert_same(f(np.ones((2, 3)), 3, axis=1), [192.0, 192.0])


def test_captured_arrays_that_change_during_the_trace(backend):
    def accumulate(x, scratch):
        def f(x):
            total = 0
            for k in (1, 2):
                scratch[...] = k
                total = total + x * scratch
            return total

        return gs.fuse(f)(x)

    assert_same(accumulate(np.ones(9), np.zeros(9)), np.full(9, 3.0))
    assert_same(accumulate(np.ones(100_000), np.zeros(100_000)), np.full(100_000, 3.0))
    assert_same(accumulate(np.ones(9), gs.zeros(9)), np.full(9, 3.0))


@pytest.mark.parametrize(
    "obtain",
    [
        lambda a: pickle.loads(pickle.dumps(a, protocol=4)),
        np.from_dlpack,
        np.lib.stride_tricks.as_strided,
        lambda a: a.view(np.recarray),
        lambda a: np.frombuffer(a.tobytes()),
    ],
)
def test_a_captured_array_keeps_its_flags(backend, obtain):
    large = obtain(np.arange(40_000.0))
    before = str(large.flags)
    assert_same(gs.fuse(lambda x: x + large)(np.ones(1)), np.arange(1, 40_001.0))
    assert str(large.flags) == before


def test_threads_that_capture_one_table(backend):
    table, both = np.ones((2, 40_000)), threading.Barrier(2, timeout=60)

    def work(part):
        def f(x):
            y = x + part
            both.wait()
            if threading.current_thread().name.endswith("1"):
                time.sleep(0.1)  # This lets the other thread end first.
                assert table.flags.writeable
            return y

        return gs.fuse(f)(np.ones(1)).sum()

    for parts in (list(table), [table, table]):
        with ThreadPoolExecutor(2) as threads:
            assert list(threads.map(work, parts)) == [2 * parts[0].size] * 2
        assert all(each.flags.writeable for each in (table, *parts))


def test_captured_arrays_are_written_in_order(backend):
    field, total = gs.ones(6), np.zeros(6)

    @gs.fuse
    def f(x):
        nonlocal total
        before = field + x
        x += 1  # The argument is `field` itself.
        field[1:] += field[:-1]
        total += gs.gather(x)
        return before, x * 1

    before, after = f(field)
    assert_same(before, np.full(6, 2.0))
    for each in after, field, total:
        assert_same(each, [2.0, 4, 4, 4, 4, 4])


@pytest.mark.parametrize("kind", [np.ndarray, np.recarray])
@pytest.mark.parametrize("rows", [1, 3])
def test_a_captured_array_is_read_when_its_statement_runs(backend, kind, rows):
    buffer = np.zeros(40_000).view(kind)

    def f(x):
        y = x + buffer
        buffer[12345] = 7
        return y

    assert_same(np.asarray(gs.fuse(f)(np.ones((rows, 1)))), np.ones((rows, 40_000)))


def test_a_view_of_a_captured_array_changes_in_a_loop(backend):
    forcing = np.zeros((200, 200))
    source = forcing[100:102, 100:102]

    def f(u):
        for i in range(4):
            source[:] = i
            u = u + forcing
        return u.sum()

    assert gs.fuse(f)(np.zeros((200, 200))) == 4 * (0 + 1 + 2 + 3)


def test_a_buffer_may_be_filled_again_once_it_is_an_array(backend):
    buffer = np.zeros(50_000)

    @gs.fuse
    def f(total):
        for value in 1, 2:
            buffer[:] = value
            total += gs.asarray(buffer)
        return total

    assert_same(f(gs.zeros(buffer.shape)), np.full(buffer.shape, 3.0))
