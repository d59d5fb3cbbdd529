"""device="auto", and page-locked memory."""

import gc

import numpy as np
import pytest
import simulator
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same
from support.data import values
from support.processes import in_child
from support.strategies import dtypes, on_host, shapes

import gridstride as gs

CPU, GPU = gs.Device("cpu"), gs.Device(0)


@gs.fuse
def long_formula(x):
    """No CPU has logaddexp in vectors, so the estimates are much the same on all."""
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
        (long_formula, large[:1500], GPU),  # too little for more than a few threads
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


def pinned(a):
    result = gs.pinned_empty(a.shape, a.dtype)
    result[...] = a
    return result


def direct_share(function, *args, **kwargs):
    stages = gs.explain(function, *args, **kwargs).stages
    crossing = sum(stage.bytes_uploaded + stage.bytes_downloaded for stage in stages)
    return sum(stage.bytes_direct for stage in stages) / crossing


@pytest.mark.gpu
def test_page_locked_operands_cross_the_link_directly(backend):
    a = values((backend.many // 1000, 1000), "f8")
    x, out = pinned(a), pinned(a)
    stencil = gs.fuse(lambda v: v[1:] - v[:-1])
    assert direct_share(gs.multiply, x, x[::-1][::-1], out=out) > 0.95
    assert direct_share(gs.sum, x[:, 7:900]) > 0.95
    assert 0.3 < direct_share(stencil, x.ravel()) < 0.55
    assert direct_share(gs.sum, a) == direct_share(gs.sum, x[:, ::2]) == 0
    assert_same(gs.add(x, a[::-1], out=out), a + a[::-1])
    assert_same(stencil(x.ravel()), np.diff(a.ravel()))
    assert_same(gs.gather(gs.asarray(x), out=out), a)
    assert_same(gs.multiply(x, x, out=x), a * a)


@pytest.mark.gpu
@pytest.mark.simulated
def test_page_locked_pieces_share_their_copies(backend):
    a = values((301, 1001), "f8")
    x, total = pinned(a), gs.sum(a)
    before = simulator.counter("rows_copied_together")
    assert gs.sum(x) == total
    assert simulator.counter("rows_copied_together") - before > gs.explain(gs.sum, x).pieces * 0.8
    for axis in 0, 1:
        assert_same(gs.var(x, axis), gs.var(a, axis))
    assert_same(gs.subtract(x[1:], x[::-1][:-1], out=pinned(a[1:])), a[1:] - a[::-1][:-1])
    assert_same(gs.multiply(x[:150], x[151:], out=x[:150]), a[:150] * a[151:])


@given(data=st.data(), shape=shapes(200_000, min_ndim=1, empty=False), dtype=dtypes)
def test_page_locked_views_give_the_bits_of_ordinary_ones(backend, data, shape, dtype):
    a = values(shape, dtype)
    view = tuple(data.draw(st.sampled_from([np.s_[:], np.s_[1:], np.s_[::-1]])) for _ in shape)
    other, axis = data.draw(on_host(a[view])), data.draw(st.integers(0, a.ndim - 1))
    x, out, want = pinned(a), pinned(a), a.copy()
    before = gs._core._set_piece_bytes(24 << 10)
    try:
        gs.multiply(x[view], other, out=out[view])
        gs.multiply(a[view], other, out=want[view])
        assert_same(out, want)
        assert_same(gs.sum(x[view], axis), gs.sum(a[view], axis))
    finally:
        gs._core._set_piece_bytes(before)


@pytest.mark.real_gpu
def test_another_librarys_page_locked_memory_counts_too():
    tensor = pytest.importorskip("torch").arange(1 << 22).pin_memory()
    assert direct_share(gs.sum, tensor.numpy(), device=0) > 0.95
    assert gs.sum(tensor.numpy(), device=0) == tensor.sum().item()


@pytest.mark.gpu
def test_locking_changes_no_piece_and_so_no_bit(backend):
    gs._core._set_piece_bytes(2 << 20)
    a = np.ones(6_000_000)
    assert gs.explain(gs.prod, pinned(a)).pieces == gs.explain(gs.prod, a).pieces


@pytest.mark.simulated
def test_the_memory_lives_as_long_as_any_view():
    gc.collect()
    before = simulator.counter("registered_bytes")
    a = gs.pinned_empty((100, 100), "f4")
    assert type(a) is np.ndarray and a.flags.writeable and a.flags.c_contiguous
    view = a[3:].T
    del a
    view[...] = 1
    assert simulator.counter("registered_bytes") >= before + 40_000
    del view
    assert simulator.counter("registered_bytes") == before


@pytest.mark.gpu
def test_what_cannot_be_locked_is_refused(backend):
    for shape in 1 << 46, (1 << 40, 1 << 40):
        with pytest.raises(gs.OutOfMemoryError, match="page-locked"):
            gs.pinned_empty(shape)
    with pytest.raises(ValueError, match="negative"):
        gs.pinned_empty(-1)
    with pytest.raises(TypeError, match="Python objects"):
        gs.pinned_empty(1, object)
    if backend.is_simulated:
        gs.pinned_empty(1)
        simulator.fail_call(1, 304)
        with pytest.raises(gs.OutOfMemoryError, match="locking"):
            gs.pinned_empty(1)
    assert gs.pinned_empty((), "c8").shape == () and gs.pinned_empty((0, 2)).size == 0
