"""Naming devices, their properties, and choosing the default."""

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
    assert "<GPU>" not in gpu._repr_html_()  # The simulator's name holds this, to be escaped.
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
        assert gs.sum(np.ones(9)) == 9 and gs._core.build_info()[3] == 3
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
