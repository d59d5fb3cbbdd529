"""Naming devices, the default, memory and its limit."""

import pickle

import numpy as np
import pytest
from support.data import values
from support.processes import in_child

import gridstride as gs


def test_naming_devices():
    assert (
        gs.Device("cuda")
        == gs.Device(0)
        == gs.Device(np.int8(0))
        == pickle.loads(pickle.dumps(gs.Device("cuda:0")))
    )
    assert (str(gs.Device(3)), gs.Device("cpu").index, gs.Device("cpu").name) == (
        "cuda:3",
        None,
        "cpu",
    )
    for device, error in [
        ("gpu", ValueError),
        (-1, ValueError),
        ([], ValueError),
        (["cpu", 0], ValueError),
        (1.0, TypeError),
        (True, TypeError),
    ]:
        with pytest.raises(error, match="device"):
            gs.sum([1], device=device)


def test_a_gpu_that_is_not_there():
    for call in (
        lambda: gs.sum([1], device=99),
        lambda: gs.set_default_device("cuda:99"),
        lambda: gs.Device(99).name,
    ):
        with pytest.raises(gs.DeviceUnavailableError, match=r"cuda:99|without CUDA") as caught:
            call()
    twin = pickle.loads(pickle.dumps(caught.value))
    assert (type(twin), twin.args, vars(twin)) == (
        gs.DeviceUnavailableError,
        caught.value.args,
        vars(caught.value),
    )
    assert twin.name.startswith("cudaError")


@pytest.mark.gpu
def test_properties(backend):
    gpu = gs.devices()[0]
    assert (gpu.index, gpu.warp_size, gpu.max_threads_per_block, gpu.max_grid_shape[0]) == (
        0,
        32,
        1024,
        2**31 - 1,
    )
    assert gpu.total_memory == gs.memory_info(0).total
    assert "<GPU>" not in gpu._repr_html_()  # the simulator's name for it
    assert "multiprocessors" in gpu._repr_html_()


def test_the_default_may_be_several(backend):
    gs.set_default_device(backend.four)
    assert gs.default_device() == gs.zeros(8).devices == tuple(map(gs.Device, backend.four))
    assert gs.explain(gs.sum, np.ones(8)).pieces == 4


def test_with_no_gpu_the_first_use_warns_once():
    code = """
        import warnings
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            assert gs.devices() == () and str(gs.default_device()) == "cpu"
            assert gs.sum([1, 2], device="cpu") == 3 and not seen
            assert gs.sum([1, 2]) == gs.sum(gs.scatter([1, 2])) == 3
        assert [(w.category, w.filename) for w in seen] == [(gs.NoGPUWarning, "<string>")]
        raises(gs.DeviceUnavailableError, gs.sum, [1], device="all")
    """
    in_child(code, CUDA_VISIBLE_DEVICES="", GRIDSTRIDE_SIM="driver=none")


def test_environment_variables():
    code = """
        assert gs.sum(np.ones(9)) == 9 and gs._core._build_info()[3] == 3
        assert gs.default_device() == (gs.Device("cpu"),) * 2
    """
    in_child(code, GRIDSTRIDE_DEVICE="cpu, cpu", GRIDSTRIDE_NUM_THREADS="3", PYTHONWARNINGS="error")
    in_child(
        "assert 'GRIDSTRIDE_DEVICE' in str(raises(ValueError, gs.sum, [1]))",
        GRIDSTRIDE_DEVICE="tpu",
    )
    with pytest.raises(ValueError, match="threads"):
        gs.set_num_threads(0)


def test_results_do_not_depend_on_the_number_of_threads(backend):
    a, results = values(backend.many, "f8"), set()
    for threads in (1, 3, 8):
        gs.set_num_threads(threads)
        results.add(gs.var(a))
    assert len(results) == 1


def test_sizes_beyond_reason_are_refused_at_once(backend):
    column = np.broadcast_to(1.0, (2**40, 1))
    with pytest.raises(ValueError, match="too big"):
        gs.multiply(column, column.T)
    with pytest.raises(ValueError, match="too big"):
        gs.empty((2**62, 4))
    with pytest.raises(ValueError, match="32 axes"):
        gs.sum(np.broadcast_to(np.uint8(1), (2,) * 33))
    for call in (lambda: gs.zeros(2**47), lambda: gs.add(column, np.ones(128))):
        with pytest.raises(MemoryError):
            call()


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
