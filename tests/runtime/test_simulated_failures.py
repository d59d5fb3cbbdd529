"""Every way for CUDA to fail, injected by the simulator."""

import gc
import itertools
import sys

import numpy as np
import pytest
import simulator
from support.comparisons import assert_same
from support.processes import in_child

import gridstride as gs

pytestmark = [pytest.mark.simulated, pytest.mark.gpu]

# This is text because child processes run it too.
SCENARIOS = """
def scenarios():
    a = np.arange(6000, dtype="i4").reshape(60, 100)
    four = [0, 1, 2, 3]
    x = gs.scatter(a, four)
    return a, x, {
        "multiply": (lambda: gs.multiply(a, a[0], device=four), a * a[0]),
        "host sum": (lambda: gs.sum(a, axis=0, device=four), a.sum(axis=0)),
        "split sum": (lambda: gs.gather(x.sum(axis=0)), a.sum(axis=0)),
        "scatter": (lambda: gs.gather(gs.scatter(a, four, axis=1)), a),
        "gather": (lambda: gs.gather(x), a),
    }
"""

exec(SCENARIOS)
NAMES = ["multiply", "host sum", "split sum", "scatter", "gather"]
CLEAN_UP = {"cudaEventDestroy", "cudaFreeAsync", "cudaFree", "cudaStreamSynchronize"}


def holdings():
    """Returns the memory that is still held after all that can be released has been."""
    gc.collect(0)
    gs.release_memory()
    gs.synchronize()
    return (
        simulator.counter("device_bytes"),
        simulator.counter("pinned_bytes"),
        gs.memory_info([0, 1, 2, 3]).used,
    )


@pytest.mark.parametrize("error", [simulator.UNKNOWN, simulator.OUT_OF_MEMORY])
@pytest.mark.parametrize("name", NAMES)
def test_each_call_fails_in_turn(backend, name, error):
    gs._core.set_piece_bytes(6000)
    a, x, found = scenarios()  # noqa: F821
    call, want = found[name]
    call()
    before, references, raised = holdings(), (sys.getrefcount(a), sys.getrefcount(x)), 0
    for nth in itertools.count(1):
        simulator.fail_call(nth, error)
        try:
            assert_same(call(), want)
            # Only clean-up may fail quietly, or an allocation that can be tried again.
            assert simulator.failed_call() in {"", *CLEAN_UP} or (
                error == simulator.OUT_OF_MEMORY and "Malloc" in simulator.failed_call()
            )
        except gs.CudaError as caught:
            assert (caught.code, caught.sticky, caught.device in gs.devices()) == (
                error,
                False,
                True,
            )
            assert isinstance(caught, MemoryError) == (error == simulator.OUT_OF_MEMORY)
            raised += 1
        if not simulator.failed_call():
            break
        assert_same(call(), want)
        assert holdings() == before
        assert (sys.getrefcount(a), sys.getrefcount(x)) == references
    simulator.fail_call(0)
    assert raised >= 20
    assert_same(a.ravel(), np.arange(6000, dtype="i4"))
    assert_same(x, a)
    assert simulator.counter("events") <= 2 * simulator.counter("streams") <= 2 * 8 * 15


@pytest.mark.parametrize("error", [simulator.UNKNOWN, simulator.ILLEGAL_ADDRESS])
@pytest.mark.parametrize("name", NAMES)
def test_each_call_fails_in_turn_from_a_cold_start(name, error):
    """Each attempt runs in a fork made before CUDA starts, as nothing undoes a sticky error."""
    code = f"""import itertools, os, traceback{SCENARIOS}
gs._core.set_piece_bytes(12000)
def attempt(nth):
    simulator.fail_call(nth, {error})
    try:
        call, want = scenarios()[2][{name!r}]
        assert np.array_equal(call(), want)
    except gs.CudaError as caught:
        assert caught.code == {error} and caught.sticky == ({error} == 700)
    if not simulator.failed_call():
        return 3
    if {error} == 700:
        assert "restart the process" in str(raises(gs.CudaError, gs.sum, [1, 2], device=0))
        assert gs.sum([1, 2], device="cpu") == 3
    else:
        call, want = scenarios()[2][{name!r}]
        assert np.array_equal(call(), want)
    return 0
for nth in itertools.count(1):
    if os.fork() == 0:
        try:
            os._exit(attempt(nth))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    if status := os.waitstatus_to_exitcode(os.wait()[1]):
        break
assert status == 3 and nth > 60, (nth, status)
"""
    in_child(code, GRIDSTRIDE_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", GRIDSTRIDE_SIM="devices=4")


@pytest.mark.parametrize(
    ("setting", "words"),
    [("driver=old", "Update the NVIDIA driver"), ("image=missing", "GRIDSTRIDE_ARCHS")],
)
def test_a_gpu_that_cannot_be_used_is_not_passed_over(setting, words):
    code = f"""
        assert {words!r} in str(raises(gs.DeviceUnavailableError, gs.sum, [1, 2]))
        assert gs.sum([1, 2], device="cpu") == 3
    """
    in_child(code, GRIDSTRIDE_SIM=setting)


@pytest.mark.parametrize(
    ("setting", "words"), [("driver=none", "no NVIDIA driver"), ("devices=0", "sees no GPU")]
)
def test_no_gpu_gives_the_remedy(setting, words):
    in_child(
        f"assert {words!r} in str(raises(gs.DeviceUnavailableError, gs.ones, 1, device=0))",
        GRIDSTRIDE_SIM=setting,
    )


def test_peer_copies_that_deliver_zeros_are_noticed_once():
    code = """
        a = np.arange(1, 3_000_001, dtype="i2")
        x = gs.asarray(a, device=0)
        for _ in range(2):
            assert np.array_equal(gs.gather(x.to_device(2)), a)
        assert simulator.counter("peer_copies") == 1
    """
    in_child(code, GRIDSTRIDE_SIM="peer=zeros")


def test_out_of_memory_first_releases_what_is_cached(backend):
    blocks = [gs.empty(2**20, "u1", device=4) for _ in range(12)]
    del blocks
    assert gs.memory_info(4).cached >= 12 << 20
    whole = gs.empty(14 << 20, "u1", device=4)
    with pytest.raises(gs.OutOfMemoryError, match=str(4 << 20)):
        gs.empty(4 << 20, "u1", device=4)
    del whole
    gs.release_memory()
    assert gs.memory_info(4)[:3] == (0, 0, 16 << 20)


def test_a_verdict_on_peer_copies_does_not_outlive_a_change_of_access():
    code = """
        a = np.arange(1, 9000)
        x = gs.asarray(a, device=0)
        there = x.to_device(2)
        queued = x.to_device(2)
        for moved in (there.to_device(0), x.to_device(2), queued, there):
            assert np.array_equal(gs.gather(moved), a)
    """
    in_child(code, GRIDSTRIDE_SIM="peer=zeros-once-opened")


def test_a_sort_works_after_an_error_that_was_handled():
    code = """
        x = gs.asarray([3.0, 1, 2], device=4)
        for _ in range(2):
            simulator.fail_call(1, simulator.OUT_OF_MEMORY)
            try:
                gs.empty(1 << 22, "u1", device=4)
            except gs.OutOfMemoryError:
                pass
            assert simulator.failed_call() and gs.sort(x).tolist() == [1, 2, 3]
    """
    in_child(code)


@pytest.mark.parametrize(
    "variables", [{"GRIDSTRIDE_SIM": "peer=refused"}, {"GRIDSTRIDE_PEER_COPIES": "0"}]
)
def test_gpus_without_working_peer_access_copy_through_the_host(variables):
    code = """
        x = gs.arange(9000, device=0)
        assert np.array_equal(gs.gather(x.to_device(2).to_device(0)), np.arange(9000))
        assert simulator.counter("peer_copies") == 0
    """
    in_child(code, **variables)
