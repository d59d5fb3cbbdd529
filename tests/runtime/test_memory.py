"""Counting, limiting, caching and releasing memory, and the absence of leaks."""

import gc
import sys

import numpy as np
import pytest
from support.processes import in_child

import gridstride as gs


@pytest.mark.gpu
def test_memory_is_counted_limited_and_released(backend):
    before = gs.memory_info().used
    x = gs.zeros(2**20, "f4")
    assert gs.memory_info().used == before + x.nbytes
    gs.set_memory_limit(before + 6 * 2**20)
    with pytest.raises(gs.OutOfMemoryError, match=f"{2**22} bytes.*{2**21} are free") as caught:
        x + 1
    assert isinstance(caught.value, MemoryError)
    assert (caught.value.code, caught.value.device, caught.value.sticky) == (2, gs.Device(0), False)
    assert x.sum() == 0
    gs.set_memory_limit(None)
    del caught
    x = x + 1
    del x
    assert gs.memory_info().used == before
    cached = gs.memory_info().cached
    gs.release_memory()
    assert gs.memory_info().cached < cached


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("size", "limit"), [(2**19, 2**18), pytest.param(2**28, 2**27, marks=pytest.mark.slow)]
)
def test_host_arrays_stream_under_a_limit(backend, size, limit):
    code = f"""
        a = np.arange({size}, dtype="i4")
        gs.set_memory_limit({limit})
        assert np.array_equal(gs.multiply(a, a[::-1]), a * a[::-1])
        assert np.array_equal(gs.sum(a.reshape(4, -1), axis=0), a.reshape(4, -1).sum(axis=0))
        assert gs.sum(a, device={backend.four}) == a.sum()
    """
    in_child(code)


def test_cached_results_are_ordinary_arrays():
    a = np.ones(2**20)
    first = gs.add(a, 1, device="cpu")
    address = first.ctypes.data
    assert (type(first), first.base, first.flags.owndata) == (np.ndarray, None, True)
    second = gs.add(a, 2, device="cpu")
    del first
    third = gs.add(a, 3, device="cpu")
    assert third.ctypes.data == address
    third.resize(2**21, refcheck=False)
    assert (second.sum(), third.sum()) == (3 * 2**20, 4 * 2**20)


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
        gc.collect()  # The garbage of other tests refers to the dtype too.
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
