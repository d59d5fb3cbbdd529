"""Page-locked host memory, which a GPU copies without staging."""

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


def pinned(a):
    result = gs.pinned_empty(a.shape, a.dtype)
    result[...] = a
    return result


def direct_share(function, *args, **kwargs):
    """Returns the share of the bytes to and from the GPU that move without being staged."""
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
    before = gs._core.set_piece_bytes(24 << 10)
    try:
        gs.multiply(x[view], other, out=out[view])
        gs.multiply(a[view], other, out=want[view])
        assert_same(out, want)
        assert_same(gs.sum(x[view], axis), gs.sum(a[view], axis))
    finally:
        gs._core.set_piece_bytes(before)


@pytest.mark.real_gpu
def test_another_librarys_page_locked_memory_counts_too():
    tensor = pytest.importorskip("torch").arange(1 << 22).pin_memory()
    assert direct_share(gs.sum, tensor.numpy(), device=0) > 0.95
    assert gs.sum(tensor.numpy(), device=0) == tensor.sum().item()


@pytest.mark.gpu
def test_locking_changes_no_piece_and_so_no_bit(backend):
    gs._core.set_piece_bytes(2 << 20)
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
