"""Long loops in fused functions: their memory, their programs, the stack and interruption."""

import os

import numpy as np
import pytest
from support.data import values
from support.processes import in_child

import gridstride as gs


def drift(x, turns):
    means = []
    for i in range(turns):
        x = 0.99 * x + np.sqrt(x + i)
        means.append(x.mean())
    return means


def record(x, turns):
    peaks = []
    for _ in range(turns):
        x[1:] = x[:-1] * 0.5
        peaks.append((x * x)[::2].max())
    return peaks


@pytest.mark.gpu
@pytest.mark.parametrize("loop", [drift, record])
def test_a_long_loop_does_not_hoard(backend, loop):
    x, turns = abs(values(4000 if backend.is_simulated else 1 << 20, "f8")), 120
    resident = gs.asarray(x)
    gs.set_memory_limit(gs.memory_info().used + 6 * x.nbytes + 1024 * turns)
    np.testing.assert_allclose(list(map(float, gs.fuse(loop)(resident, turns))), loop(x, turns))


def test_a_long_loop_repeats_its_programs(backend):
    def f(x):
        for _ in range(20_000):
            x = (x * 0.5 + 1) * x.dtype.type(0.25)
        return x

    for x in np.ones(4), gs.ones(4, device="cpu"):
        stages = gs.explain(gs.fuse(f), x, device="cpu").stages
        assert len(stages) > 20 and len({stage.steps for stage in stages[3:-3]}) <= 3


def test_a_long_loop_can_be_interrupted(backend):
    code = f"""
        import signal
        gs.set_default_device({backend.device!r})
        signal.signal(signal.SIGALRM, signal.default_int_handler)

        @gs.fuse
        def for_ever(x):
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            while True:
                x[1:] = x[:-1] + x.mean()

        x = np.ones(100)
        try:
            for_ever(x)
        except KeyboardInterrupt:
            assert x.flags.writeable and gs.sum([1, 2]) == 3
    """
    in_child(code)


def test_a_small_stack_is_enough(backend):
    code = f"""
        import threading
        gs.set_default_device({backend.device!r})
        gs.sum([1])

        @gs.fuse
        def f(x):
            t = x
            for _ in range(63):
                t = t + 1
            x[1:] = t[:-1]
            return t.reshape(2, 2)[1:]

        results = []
        threading.stack_size({256 if "asan" in os.environ.get("LD_PRELOAD", "") else 64} << 10)
        thread = threading.Thread(target=lambda: results.append(f(np.zeros(4))))
        thread.start()
        thread.join()
        assert results[0].tolist() == [[63, 63]]
    """
    in_child(code)


@pytest.mark.gpu
def test_arrays_that_a_loop_has_dropped_are_freed(backend):
    chunk, total = np.ones(backend.many), gs.zeros(backend.many)

    @gs.fuse
    def add_chunks(total):
        for _ in range(30):
            total += gs.asarray(chunk)

    gs.set_memory_limit(gs.memory_info().used + 10 * chunk.nbytes)
    add_chunks(total)
    assert float(total.min()) == 30


def test_a_loop_that_records_a_few_elements_holds_no_old_arrays(backend):
    def f(u):
        readings = []
        for _ in range(200):
            u = u * 0.5 + 1
            readings.append(u[5] - u[4])
        return readings

    u = np.ones(backend.many, "f4")
    at_the_end = [stage for stage in gs.explain(gs.fuse(f), u).stages if not stage.needed_at]
    assert sum(stage.temporary_bytes for stage in at_the_end) <= 256 << 20
    assert gs.fuse(f)(u) == [0] * 200


def test_a_stencil_does_not_compute_all_earlier_steps_again(backend):
    def f(u):
        for _ in range(12):
            change = np.zeros_like(u)
            change[1:-1] = u[2:] + u[:-2] - 2 * u[1:-1]
            u = u + 0.1 * change
        return u

    assert max(stage.inputs for stage in gs.explain(gs.fuse(f), np.ones(50_000)).stages) <= 6
