"""Work on several different GPUs, which the simulator provides and inspects."""

import ctypes

import numpy as np
import pytest
import simulator
from support.comparisons import assert_same
from support.data import values
from support.processes import in_child

import gridstride as gs

pytestmark = [pytest.mark.simulated, pytest.mark.gpu]


def test_importing_calls_no_cuda():
    in_child("gs.sum([1], device='cpu'); gs.Device(0); assert simulator.counter('calls') == 0")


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
    x * row  # The first copy between two GPUs tests their peer access.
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
    """A host callback that is pending on the GPU may need the GIL, and would deadlock."""
    for device in (0, 1):  # The second has no memory pool.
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
        fused(x), fused(x)  # The first copies between two GPUs test their peer access.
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


def test_an_export_opens_no_other_gpu():
    in_child("gs.ones(9, device=2).__dlpack__(); assert simulator.counter('contexts') == 0b100")


@pytest.mark.parametrize(("device", "wanted"), [(0, [13, 12]), (2, [12])])
def test_cublas_is_one_that_every_gpu_can_run(monkeypatch, device, wanted):
    monkeypatch.setattr(gs._runtime.nvidia, "devices", lambda: [gs.Device(0), gs.Device(device)])
    assert [
        r.major for r in gs._runtime.nvidia._RELEASES if gs._runtime.nvidia._is_usable(r)
    ] == wanted
