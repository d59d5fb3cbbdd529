"""What only the simulator can show: several different GPUs, and every way for CUDA to fail."""

import ctypes
import gc
import itertools
import sys

import numpy as np
import pytest
import simulator
from support.comparisons import assert_same
from support.data import values
from support.processes import in_child

import gridstride as gs

pytestmark = [pytest.mark.simulated, pytest.mark.gpu]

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
    gs._core._set_piece_bytes(6000)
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
    """Each in a fork made before CUDA starts, since nothing else undoes a sticky error."""
    code = f"""import itertools, os, traceback{SCENARIOS}
gs._core._set_piece_bytes(12000)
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


def test_importing_calls_no_cuda():
    in_child("gs.sum([1], device='cpu'); gs.Device(0); assert simulator.counter('calls') == 0")


def test_peer_copies_that_deliver_zeros_are_noticed_once():
    code = """
        a = np.arange(1, 3_000_001, dtype="i2")
        x = gs.asarray(a, device=0)
        for _ in range(2):
            assert np.array_equal(gs.gather(x.to_device(2)), a)
        assert simulator.counter("peer_copies") == 1
    """
    in_child(code, GRIDSTRIDE_SIM="peer=zeros")


def test_shards_move_directly_where_they_can(backend):
    x = gs.asarray(np.arange(9000), device=0)
    for device, is_direct in ((2, True), (3, False)):
        x.to_device(device)
        gs.synchronize()
        before = [simulator.counter(name) for name in ("direct_peer_copies", "downloaded_bytes")]
        moved = x.to_device(device)
        gs.synchronize()
        assert [
            simulator.counter("direct_peer_copies") - is_direct,
            simulator.counter("downloaded_bytes"),
        ] == before
        assert_same(moved, np.arange(9000))


def test_work_on_one_gpu_leaves_the_others_alone():
    code = """
        a = np.ones(10**6)
        assert gs.sum(a, device=1) == gs.sum(gs.asarray(a, device=1) * 1) == a.size
        gs.devices()[0].name, gs.synchronize(), gs.release_memory(), gs.set_memory_limit(None)
        assert simulator.counter("contexts") == 0b10 and simulator.counter("current_device") == -1
        gs.ones(1, device=0)
        assert gs.sum(a[:99], device=[1, 2]) == 99 and simulator.counter("current_device") == 0
    """
    in_child(code, GRIDSTRIDE_NUM_THREADS="4")


def test_no_gpu_waits_for_anothers_kernel(backend):
    x, row = gs.scatter(values((400, 50), "f4"), [0, 2]), gs.ones(50, "f4")
    x * row  # tries the pair
    for waiting, other in ((0, 2), (2, 0)):
        gs.synchronize()
        before = simulator.counter(f"kernels_run_on_{other}")
        result = x * row
        simulator.library().sim_finish_alone(waiting)
        assert simulator.counter(f"kernels_run_on_{other}") == before
        assert simulator.library().sim_pending(other) > 0
        assert_same(result, gs.gather(x))


def test_pinned_memory_is_capped(backend):
    gs.set_num_threads(32)
    gs.release_memory()
    for n in np.geomspace(10, 300_000, 50).astype(int):
        gs.sum(np.ones(n, "f4"))
    assert 0 < simulator.counter("pinned_bytes") <= 56 << 20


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


@pytest.mark.parametrize(
    "setting", ["devices=1 seed=2", "devices=8 seed=3", "devices=5 seed=4 pools=no"]
)
def test_other_machines(setting):
    code = """
        a = np.random.default_rng(0).integers(0, 99, (700, 300))
        x = gs.scatter(a)
        assert x.devices == gs.devices()
        assert np.array_equal(gs.gather((x[1:] - x[:-1]).T.sum(1)), a[-1] - a[0])
        assert np.array_equal(gs.argmax(a, axis=0, device="all"), a.argmax(axis=0))
        if len(x.devices) > 4:
            assert "256" in str(raises(gs.LaunchError, gs.add, x, 1, block=512))
    """
    in_child(code, GRIDSTRIDE_SIM=setting)


@pytest.mark.parametrize(
    ("mistake", "outcome"),
    [
        ("none", 0),
        ("missing wait", -1),
        ("copy not awaited", -1),
        ("kernel not awaited", 700),
        ("memory of another device", 700),
        ("overrun", 700),
        ("stream of another device", 400),
        ("event of another device", 400),
        ("absent lane", 715),
        ("divergent barrier", 715),
    ],
)
def test_the_simulator_bites(mistake, outcome):
    code = f"print(simulator.library().sim_misuse({mistake.encode()!r}))"
    # Without a wait, the order is left to chance, so it takes a few seeds to lose.
    seeds = range(6) if mistake in ("missing wait", "none") else [1]
    outcomes = {int(in_child(code, GRIDSTRIDE_SIM=f"seed={seed}").stdout) for seed in seeds}
    assert outcomes - {0} == {outcome} - {0}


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


@pytest.mark.parametrize("kind", ["dlpack", "managed", "interface"])
def test_a_foreign_array_is_asked_for_with_its_own_gpu_current(backend, kind):
    x, ordered_on = gs.asarray(np.arange(9.0), device=2), []

    class Tensor:
        def __dlpack_device__(self):
            return (13, 0) if kind == "managed" else (2, 2)

        def __dlpack__(self, *, stream):
            if stream != -1:
                ordered_on.append(simulator.counter("current_device"))
            capsule = x.__dlpack__(stream=stream)
            pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = self.__dlpack_device__()
            return capsule

    class Lender:
        @property
        def __cuda_array_interface__(self):
            ordered_on[:] = [simulator.counter("current_device")]
            return {**x.__cuda_array_interface__, "stream": 1}

    gs.ones(1, device=0)
    total = gs.sum(Lender() if kind == "interface" else Tensor())
    assert (ordered_on, simulator.counter("current_device")) == ([2], 0)
    assert (total.device, total) == (gs.Device(2), 36)


def test_no_wait_holds_the_gil(backend):
    """A host callback that is pending on the GPU may need it."""
    for device in (0, 1):  # the second has no memory pool
        shared = gs.from_dlpack(gs.ones(2**19, device=device))
        capsule = shared.__dlpack__()
        del shared, capsule
        gs.ones(2**19, device=device).__dlpack__()
    assert simulator.counter("waits_with_gil") == 0
    ctypes.PyDLL(gs._core.__file__).sim_wait_as_the_caller()
    assert simulator.library().sim_take_waits_with_gil() == 1


def test_explain_counts_the_bytes_between_gpus(backend):
    x = gs.ones((400, 50), device=[0, 1, 2, 3])
    for function, nbytes in [
        (lambda x: x * 2, 0),
        (lambda x: x.sum(axis=1), 0),
        (lambda x: x[1:] - x[:-1], 3 * 50 * 8),
        (lambda x: x.max(axis=0), 3 * 50 * 8),
        (lambda x: x + x[::-1], x.nbytes),
    ]:
        fused = gs.fuse(function)
        fused(x), fused(x)  # these try the pairs
        before = simulator.counter("peer_bytes")
        plan = gs.explain(fused, x)
        assert (plan.bytes_between_gpus, "between GPUs" in str(plan)) == (nbytes, nbytes > 0)
        fused(x)
        assert simulator.counter("peer_bytes") - before == nbytes


@pytest.mark.parametrize(
    "work",
    [
        lambda x: gs.histogram(x, 1000),
        lambda x: gs.bincount(x.astype("u1"), x),
        lambda x: gs.quantile(x.astype("f2"), [0.1, 0.5]),
        lambda x: gs.median(x.reshape(-1, 32), 1),
        lambda x: gs.cumsum(x),
        lambda x: gs.cumsum(x.reshape(-1, 64), 0),
        lambda x: gs.searchsorted(x, [0.5]),
    ],
)
def test_only_tables_and_totals_move_between_eight_gpus(backend, work):
    x = gs.ones(1 << 22, "f4", device=range(8))
    assert gs.explain(gs.fuse(work), x).bytes_between_gpus < 0.05 * x.nbytes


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


def test_an_export_opens_no_other_gpu():
    in_child("gs.ones(9, device=2).__dlpack__(); assert simulator.counter('contexts') == 0b100")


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


@pytest.mark.parametrize(("device", "wanted"), [(0, [13, 12]), (2, [12])])
def test_cublas_is_one_that_every_gpu_can_run(monkeypatch, device, wanted):
    monkeypatch.setattr(gs._devices, "devices", lambda: [gs.Device(0), gs.Device(device)])
    assert [r.major for r in gs._cublas._RELEASES if gs._cublas._is_usable(r)] == wanted
