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
    large = np.zeros(100_000)
    with pytest.raises(ValueError, match="read-only"):
        accumulate(np.ones(100_000), large)
    assert large.flags.writeable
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
                assert part is not table or not table.flags.writeable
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


def test_a_late_write_to_a_captured_subclass_is_refused(backend):
    buffer = np.zeros(100_000).view(np.recarray)

    def f(x):
        y = x + buffer
        buffer[12345] = 7
        return y

    with pytest.raises(ValueError, match="read-only"):
        gs.fuse(f)(np.ones(1))
    assert buffer.flags.writeable


def test_a_buffer_may_be_filled_again_once_it_is_an_array(backend):
    buffer = np.zeros(50_000)

    @gs.fuse
    def f(total):
        for value in 1, 2:
            buffer[:] = value
            total += gs.asarray(buffer)
        return total

    assert_same(f(gs.zeros(buffer.shape)), np.full(buffer.shape, 3.0))
