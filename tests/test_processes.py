"""Threads, signals, forks, exits and long runs."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.comparisons import assert_same
from support.processes import in_child

import gridstride as gs


def test_32_threads_at_once(backend):
    centre = gs.fuse(lambda x: x - x.min())

    def work(k):
        a = np.arange(backend.many // 8) + k
        for _ in range(2):
            assert_same(gs.multiply(a, k), a * k)
            assert gs.sum(a, device=backend.four) == a.sum()
            assert_same(centre(gs.scatter(a, backend.four)), a - k)

    with ThreadPoolExecutor(32) as threads:
        assert len(list(threads.map(work, range(32)))) == 32


@pytest.mark.parametrize(
    "call",
    [
        "gs.sum(endless)",
        "gs.var(endless, axis=0, device=four)",
        "gs.sum(np.broadcast_to(np.ones(1024), (2**38, 1024)))",
        "gs.fuse(lambda x: gs.exp(x).sum(1))(endless)",
    ],
)
def test_ctrl_c(backend, call):
    code = f"""
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        four = {backend.four}
        if {backend.is_simulated}:
            gs._core._set_piece_bytes({512 if "broadcast" in call else 16384})
        endless = np.lib.stride_tricks.sliding_window_view(np.ones(2**24, "f4"), 2**17)[::3]
        gs.sum(endless[:9], device=four)
        sent = []
        def interrupt():
            sent.append(time.time())
            os.kill(os.getpid(), signal.SIGINT)
        threading.Timer(0.3, interrupt).start()
        raises(KeyboardInterrupt, lambda: {call})
        assert time.time() - sent[0] < 1
        assert gs.sum(endless[:2]) == 2**18
    """
    in_child(code, GRIDSTRIDE_DEVICE=backend.device)


FORK = """
    import os, warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    a = np.ones(10**6)
    def in_a_fork(function):
        if os.fork() == 0:
            try:
                os._exit(not function())
            finally:
                os._exit(2)
        return os.wait()[1] == 0
"""


def test_fork(backend):
    code = f"""{FORK}
    assert in_a_fork(lambda: gs.sum(a[:999]) == 999)
    x = gs.asarray(a[:999])
    assert gs.sum(a, device="cpu") == a.size
    assert in_a_fork(lambda: gs.sum(a, device="cpu") == a.size)
    if {backend.is_gpu}:
        for operand in (x, a):
            refusal = lambda: raises(gs.DeviceUnavailableError, gs.sum, operand)
            assert in_a_fork(lambda: "spawn" in str(refusal()))
    assert x.sum() == 999
    """
    in_child(code, GRIDSTRIDE_DEVICE=backend.device, GRIDSTRIDE_NUM_THREADS="4")


def test_exit_with_live_arrays_is_silent(backend):
    code = f"""
        x = gs.scatter(np.ones(9999), {backend.four})
        cycle = [x * x, x.shards[0].__dlpack__()]
        cycle.append(cycle)
    """
    assert in_child(code).stderr == ""


ENDLESS = 'np.lib.stride_tricks.sliding_window_view(np.ones(2**24, "f4"), 2**17)[::3]'


@pytest.mark.parametrize("progress", ["None", "lambda *_: sum(range(10**6))"])
def test_exit_beside_a_daemon_thread_in_a_call(backend, progress):
    code = f"""
        import threading, time
        if {backend.is_simulated}:
            gs._core._set_piece_bytes(16384)
        gs.sum([1, 2])
        call = lambda: gs.sum({ENDLESS}, progress={progress})
        threading.Thread(target=call, daemon=True).start()
        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        keeps_the_interpreter_exiting = SlowToGo()
        time.sleep(0.2)
    """
    done = in_child(code, GRIDSTRIDE_DEVICE=backend.device, GRIDSTRIDE_NUM_THREADS="4")
    assert done.stderr == ""


def test_fork_in_a_progress_callback(backend):
    code = f"""
        import os, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        if {backend.is_simulated}:
            gs._core._set_piece_bytes(16384)
        def fork(done, total):
            if os.fork():
                raise InterruptedError(os.wait()[1])
        error = raises((RuntimeError, InterruptedError), gs.sum, {ENDLESS}, progress=fork)
        if isinstance(error, RuntimeError):
            works = gs.sum(np.ones(10**6), device="cpu") == 10**6
            os._exit(not (works and "forked" in str(error)))
        assert error.args == (0,), error
    """
    in_child(code, GRIDSTRIDE_DEVICE=backend.device, GRIDSTRIDE_NUM_THREADS="4")


@pytest.mark.parametrize(
    "call", ["gs.add(like, 1)", "gs.empty(like.shape, 'u1')", "gs.concatenate([like])"]
)
def test_kept_results_give_way_when_memory_runs_out(call, request):
    if request.config.getoption("sanitize"):
        pytest.skip("sanitizers reserve more address space than any limit")
    code = f"""
        import resource
        gs.add(np.broadcast_to(np.uint8(1), 400 << 20), 1)
        like = np.broadcast_to(np.uint8(1), 200 << 20)
        mapped = int(open("/proc/self/statm").read().split()[0]) * 4096
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (100 << 20), -1))
        raises(MemoryError, np.empty, like.shape, "u1")
        assert {call}.shape == like.shape
    """
    in_child(code, GRIDSTRIDE_DEVICE="cpu", GRIDSTRIDE_NUM_THREADS="1")


def test_references_are_given_back(backend):
    a, x, f = np.ones(5), gs.ones(5), gs.fuse(lambda a, x: a + x)

    def calls():
        f(a, x), gs.multiply(a, a, out=a), gs.sum(x), gs.explain(gs.add, a, x), x.__dlpack__()
        for bad in (
            lambda: gs.add(a, x, block=0),
            lambda: f(a, x[:2]),
            lambda: gs.add(x, "s", out=a),
        ):
            with pytest.raises((ValueError, TypeError)):
                bad()

    def references():
        gc.collect()  # other tests' garbage holds the dtype too
        return [sys.getrefcount(item) for item in (a, x, a.dtype)]

    calls()
    before = references()
    for _ in range(50):
        calls()
    assert references() == before


def test_100000_mixed_calls_leave_memory_flat(backend, request):
    if request.config.getoption("sanitize"):
        pytest.skip("sanitizers hold on to freed memory")
    code = f"""
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        a, options = np.ones((4, 6)), dict(block=1)
        x, f = gs.scatter(a, {backend.four}[:2]), gs.fuse(lambda a: (a - a.mean(0)).max())
        def ten_calls():
            gs.add(a, 1, **options), gs.sum(a, 0, **options), gs.multiply(x, a, **options)
            x.sum(**options), x[1:], x.T, f(a, **options), gs.explain(gs.sum, x)
            raises(ValueError, gs.add, a, a.T), gs.empty(3000)
        for _ in range(500):
            ten_calls()
        before = resident(), gs.memory_info().used
        for _ in range(10_000):
            ten_calls()
        assert resident() - before[0] < 2**20, (before, resident())
        assert gs.memory_info().used == before[1]
    """
    in_child(code, GRIDSTRIDE_DEVICE=backend.device)


@pytest.mark.real_gpu
def test_host_memory_is_bounded():
    code = """
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        a = np.ones(2**28, "f4")
        out = a + 1
        gs.memory_info()
        before = resident()
        for n in np.geomspace(10, a.size, 50).astype(int):
            gs.multiply(a[:n], a[:n][::-1], out=out[:n]), gs.sum(a[:n])
        print((resident() - before) >> 20, "MiB")
        assert resident() - before <= 256 << 20
    """
    print(in_child(code).stdout)


@pytest.mark.real_gpu
def test_a_real_illegal_address_is_sticky():
    pytest.importorskip("cupy")
    code = """
        import cupy
        x = gs.ones(100)
        gs.synchronize()
        source = 'extern "C" __global__ void f() { *(volatile int *)16 = 1; }'
        cupy.RawKernel(source, "f")((1,), (1,), ())
        raises(Exception, cupy.cuda.Device().synchronize)
        for call in (lambda: float(x.sum()), lambda: gs.sum([1, 2]), lambda: gs.ones(3)):
            error = raises(gs.CudaError, call)
            assert error.sticky and error.name == "cudaErrorIllegalAddress"
            assert "restart" in str(error)
        assert gs.sum([1, 2], device="cpu") == 3
    """
    in_child(code)


@pytest.mark.real_gpu
def test_listing_devices_makes_no_context():
    code = """
        import ctypes
        driver, flags, active = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint(), ctypes.c_int()
        def has_context():
            state = ctypes.byref(flags), ctypes.byref(active)
            assert driver.cuDevicePrimaryCtxGetState(0, *state) == 0
            return active.value
        assert gs.devices()[0].name and not has_context()
        assert gs.sum([1, 2]) == 3 and has_context()
    """
    in_child(code)


@pytest.mark.gpu
def test_page_locked_memory_stays_in_place_across_a_fork(backend):
    code = """
        import os
        a = gs.pinned_empty(1 << 18)
        a[...] = 1
        if os.fork() == 0:
            is_copy = a.sum() == a.size
            a[...] = 7
            os._exit(0 if is_copy and a.min() == 7 else 1)
        a[...] = 2
        assert os.wait()[1] == 0 and gs.sum(a) == 2 * a.size
        mapping = open("/proc/self/smaps").read().split(f"{a.ctypes.data:x}-")[1]
        assert "dc" in mapping.split("VmFlags:")[1].splitlines()[0].split(), "it is not inherited"
    """
    in_child(code)
