"""How device="auto" chooses between the CPU and a GPU."""

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values
from support.processes import in_child

import gridstride as gs

CPU, GPU = gs.Device("cpu"), gs.Device(0)


@gs.fuse
def long_formula(x):
    """No CPU vectorises logaddexp, so this formula's estimated cost is much the same on all."""
    for _ in range(12):
        x = gs.logaddexp(gs.logaddexp(x, 1), 0.9)
    return x


@gs.fuse
def diffuse(u, steps):
    for _ in range(steps):
        u[1:-1] += 0.2 * (u[2:] - 2 * u[1:-1] + u[:-2])


def choice(function, *args):
    return gs.explain(function, *args, device="auto").choice


@pytest.mark.gpu
def test_cheap_work_stays_on_the_cpu_and_costly_work_does_not(backend):
    gs.set_num_threads(16)
    large = np.broadcast_to(np.float32(1), 2**24)
    for function, operand, device in [
        (gs.sum, large, CPU),
        (gs.negative, large, CPU),
        (long_formula, large[:16], CPU),
        (long_formula, large[:1500], GPU),  # The CPU would use only a few threads for this.
        (long_formula, large, GPU),
    ]:
        found = choice(function, operand)
        assert found.device == device and (found.cpu_seconds < found.gpu_seconds) == (device == CPU)
    assert "auto chose cuda:0: about" in repr(gs.explain(long_formula, large, device="auto"))
    assert gs.explain(gs.sum, large).choice is None


@pytest.mark.gpu
def test_the_bits_are_those_of_the_device_that_is_chosen(backend):
    for size in 10, backend.many:
        a = values(size, "f4")
        for function in long_formula, gs.sum, gs.cumsum, gs.median, gs.sort:
            device = choice(function, a).device
            assert_same(function(a, device="auto"), function(a, device=device))
    assert choice(gs.sort, a).device == GPU


@pytest.mark.gpu
def test_a_long_loop_moves_to_the_gpu(backend):
    u = values(backend.many, "f8")
    assert (choice(diffuse, u, 1).device, choice(diffuse, u, 40).device) == (CPU, GPU)
    want = u.copy()
    diffuse.__wrapped__(want, 40)
    diffuse(u, 40, device="auto")
    assert_same(u, want)


def test_as_the_default_it_makes_arrays_on_the_first_gpu(backend):
    gs.set_default_device("auto")
    first = GPU if gs.devices() else CPU
    x = gs.arange(3.0)
    assert x.device == gs.scatter([1]).device == gs.zeros(1, device="auto").device == first
    assert gs.default_device() == "auto"
    assert gs.explain(gs.sum, [1, 2]).choice.device == CPU
    there = x.to_device(backend.four)
    for result in gs.add(there, 1, device="auto"), gs.concatenate([there], device="auto"):
        assert result.devices == there.devices


def test_with_no_gpu_it_is_the_cpu_and_does_not_warn():
    code = """
        a = np.ones(1 << 20)
        assert gs.sort(a).sum() == gs.ones(a.size).sum() == a.size
        assert "there is no GPU" in str(gs.explain(gs.logaddexp, a, a).choice)
        assert gs.pinned_empty(3).flags.owndata
    """
    hidden = {"CUDA_VISIBLE_DEVICES": "", "GRIDSTRIDE_SIM": "driver=none"}
    in_child(code, GRIDSTRIDE_DEVICE="auto", PYTHONWARNINGS="error", **hidden)


@pytest.mark.simulated
def test_a_small_call_does_not_start_cuda():
    code = """
        assert gs.fuse(lambda x: gs.sum(gs.sort(x) * x))(np.ones(99)) == gs.sum(np.ones(99))
        assert simulator.counter("calls") == 0
    """
    in_child(code, GRIDSTRIDE_DEVICE="auto")
