"""Products of matrices, with and without BLAS."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same, quietly
from support.data import values
from support.processes import in_child
from support.strategies import dtypes, placed

import gridstride as gs


def whole_numbers(shape, dtype, seed):
    """So small that no order of adding their products can round."""
    parts = values((2, *shape), "i1", seed) % 3
    with quietly():
        return (parts[0] + 1j * parts[1]).astype(dtype)


@pytest.mark.parametrize("batch", range(4))
@given(data=st.data())
def test_any_shapes_dtypes_and_placements(backend, batch, data):
    rows, depth, columns = (data.draw(st.sampled_from([33, 20, 7, 2, 1, 0])) for _ in range(3))
    stacks = data.draw(st.sampled_from([((), ()), ((3,), ()), ((), (2,)), ((2, 1), (3,))]))
    kind = data.draw(st.sampled_from(["f4", "f8", "c8", "c16"]) | dtypes)
    a = whole_numbers((*stacks[0], rows, depth), kind, 0)
    b = whole_numbers((*stacks[1], depth, columns), data.draw(st.just(kind) | dtypes), 1)
    with mock.patch.object(gs._products, "BLOCK_BYTES", data.draw(st.sampled_from([2**30, 9000]))):
        got = gs.matmul(*(data.draw(placed(x, backend)) for x in (a, b)))
    np.testing.assert_array_equal(np.asarray(got), a @ b, strict=True)


def test_float32_keeps_all_its_bits(backend):
    a = values((256, 256), "f4")
    assert_same(gs.asarray(a) @ gs.eye(256, dtype="f4"), a)


def test_a_product_may_overwrite_its_operand(backend, place):
    a = whole_numbers((40, 40), "f8", 0)
    x = place(a.copy())
    assert gs.matmul(x, x, out=x) is x
    x @= place(a)
    assert_same(x, a @ a @ a)


def test_integers_and_vectors_need_no_temporary(backend):
    m = gs.ones((500, 500), "i4")
    for operands in [(m, m), (m.astype("f4"), m[0]), (m[0], np.ones((500, 500)))]:
        plan = gs.explain(gs.matmul, *operands)
        assert plan.passes == 1 and not any(stage.temporary_bytes for stage in plan.stages)


@pytest.mark.gpu
def test_without_cublas(backend):
    code = """
        a = np.arange(3600.0).reshape(60, 60)
        assert (gs.matmul(a, a) == a @ a).all() and not gs._cublas.is_loaded()
    """
    in_child(code, GRIDSTRIDE_CUBLAS="0")


@pytest.mark.gpu
def test_host_matrices_beyond_the_memory_limit(backend):
    side = 300 if backend.is_simulated else 3000
    a = whole_numbers((side, side), "f8", 0)
    gs.set_memory_limit(a.nbytes)
    assert_same(gs.matmul(a, a.T), a @ a.T)


@pytest.mark.simulated
@pytest.mark.parametrize("shape", [(8,), (8, 2), (8, 8)], ids=str)
def test_a_small_matrix_goes_to_the_shards(backend, shape):
    x, small = gs.scatter(values((9000, 8), "f4"), backend.four), gs.ones(shape, "f4")
    assert (x @ small).devices == x.devices
    assert gs.explain(gs.matmul, x, small).bytes_between_gpus <= 3 * small.nbytes
    assert gs.explain(gs.matmul, x.T, x).bytes_between_gpus < 10_000


@pytest.mark.gpu
@pytest.mark.real_gpu
def test_cublas_does_not_emulate_float64():
    code = """
        a = np.random.default_rng(0).random((1024, 1024))
        assert np.allclose(gs.matmul(a, a), a @ a, 1e-13, 0)
    """
    emulation = {"CUBLAS_EMULATE_DOUBLE_PRECISION": "1", "CUBLAS_EMULATION_STRATEGY": "eager"}
    in_child(code, CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT="20", **emulation)
