"""Threads, signals, forks, exits, and the CUDA state of a process."""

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
            gs._core.set_piece_bytes({512 if "broadcast" in call else 16384})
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
            gs._core.set_piece_bytes(16384)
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
            gs._core.set_piece_bytes(16384)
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
