"""Products of vectors, matrices and tensors, with and without BLAS, and norms."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import prepares_operands
from support.comparisons import assert_same, assert_within, extended, quietly
from support.data import values
from support.processes import in_child
from support.strategies import broadcasting_to, dtypes, placed, shapes

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda a, v: a @ v,
    lambda w, a: w @ a,
    lambda v: v @ v,
    lambda a, b: a @ b.T,
    lambda z: z.T @ z,
    lambda i, u: i.T @ u,
    lambda m: m @ m.T,
    lambda c, a: c @ a.T,
    lambda p, q: p @ q,
    lambda p: p @ p.T,
    lambda p: p.T @ p,
    lambda q, p: q.mT @ p.T,
    lambda q: q @ q.mT,
    lambda e, a: e @ a.T,
    lambda e: e.T @ e,
    lambda p, q: (p * 1j) @ q,
    lambda p: (p / 9).astype("f2") @ (p / 9).astype("f2").T,
    prepares_operands(lambda xp, q: xp.matmul(q[:, None], q[:2].mT)),
    prepares_operands(lambda xp, p, q: xp.matmul(p[0], q)),
    prepares_operands(lambda xp, q: xp.matmul(q, q[0, 0])),
    prepares_operands(lambda xp, p: xp.matmul(p, p.T, dtype="f8")),
    prepares_operands(lambda xp, a: xp.matmul(a.T, a, out=a[:6] * 0)),
    lambda xp, a, v: xp.dot(a, v),
    lambda xp, p, q: xp.dot(p, q),
    prepares_operands(lambda xp, c: xp.dot(c, c.mT)),
    lambda xp, a: xp.dot(2, a),
    lambda a: a.dot(a.T),
    prepares_operands(lambda xp, z: xp.dot(z[0], z[1])),
    prepares_operands(lambda xp, p, q: xp.dot(p[0], q)),
    lambda xp, a, c: xp.inner(a, c),
    prepares_operands(lambda xp, v: xp.inner(v, v[0])),
    prepares_operands(lambda xp, z: xp.vdot(z, z.T)),
    prepares_operands(lambda xp, a, v: xp.cross(a[:, :3], v[3:])),
    prepares_operands(lambda xp, i, u: xp.cross(i[:3], u[3:6], axis=0)),
    lambda xp, v, i: xp.outer(v, i),
    lambda xp, a, b: xp.tensordot(a, b),
    lambda xp, c, a: xp.tensordot(c, a, (2, 1)),
    lambda xp, v, w: xp.tensordot(v, w, 0),
    prepares_operands(lambda xp, p, q: xp.tensordot(p, q[0], 1)),
    lambda xp, q: xp.tensordot(q, q, ([0, 2], [0, 2])),
    lambda xp, a: xp.einsum("ij->ji", a),
    lambda xp, u: xp.einsum("ij->", u),
    prepares_operands(lambda xp, a: xp.einsum("ii", a[:6])),
    prepares_operands(lambda xp, a: xp.einsum("ii->i", a[:6])),
    lambda xp, z: xp.einsum("ij,ij->i", z, z),
    lambda xp, a, i: xp.einsum("ij,kj", a, i),
    lambda xp, c, v: xp.einsum("...j,j", c, v),
    lambda xp, q: xp.einsum("bij,bkj->kbi", q, q),
    prepares_operands(lambda xp, p, q: xp.einsum("ij,jk->i", p, q[0])),
    lambda xp, v, n: xp.einsum("i,j", v, n),
    lambda xp, m: xp.einsum("ij,ij", m, m),
    lambda xp, a, v: xp.einsum(a, [0, 1], v, [1], [0]),
    prepares_operands(lambda xp, a, b: xp.einsum("ij,ij->j", a[:1], b)),
    prepares_operands(lambda xp, a, b: xp.einsum("ij,kj->ik", a[:, :1], b)),
    prepares_operands(lambda xp, c: xp.einsum("i...,i...->...", c, c[:, 0])),
    lambda xp, u: xp.einsum("ij,ij", u, u, dtype="i8"),
    prepares_operands(lambda xp, c: xp.einsum("iji->j", c[:, :, :5])),
    lambda xp, i: xp.trace(i),
    lambda c: c.trace(1, 1, 2),
    prepares_operands(lambda xp, a: xp.trace(a * 2)),
    lambda xp, c: xp.linalg.norm(c),
    lambda xp, z: xp.linalg.norm(z, "fro"),
    lambda xp, b: xp.linalg.norm(b, axis=1, keepdims=True),
    lambda xp, i: xp.linalg.norm(i, 1, 0),
    lambda xp, v: xp.linalg.norm(v, np.inf),
    lambda xp, z: xp.linalg.norm(z, -np.inf, 1),
    prepares_operands(lambda xp, i: xp.linalg.norm(i % 2, 0, 1)),
    lambda xp, b: xp.linalg.norm(b, 3, 0),
    lambda xp, c: xp.linalg.norm(c, axis=(0, 2)),
    lambda xp, e: xp.linalg.norm(e),
    lambda xp, c: xp.linalg.vector_norm(c, axis=(0, 2), ord=3),
    lambda xp, z: xp.linalg.vector_norm(z, keepdims=True),
    lambda xp, c, i: xp.kron(c, i),
    lambda xp, w, a, z, v: xp.einsum("i,ij,kj,j->k", w, a, z, v),
    lambda xp, c, squares, v: xp.einsum("...ij,...jk,j,l->...l", c, squares, v, v, order="F"),
    prepares_operands(lambda xp, a, b: xp.cross(a[:3], b[:6, :3], 0, 1, 0)),
]

REFUSED = {
    ValueError: [
        lambda a: a @ a,
        lambda a: a @ 2,
        lambda xp, a, v: xp.matmul(a, v, out=v * 1),
        lambda xp, a, w: xp.dot(a, w),
        lambda xp, a: xp.cross(a, a),
        lambda xp, a, c: xp.tensordot(a, c),
        lambda xp, a, w: xp.einsum("ij,j", a, w),
        lambda xp, a: xp.einsum("i", a),
        lambda xp, a: xp.einsum("ij->k", a),
        lambda xp, a: xp.einsum("ii", a),
        lambda xp, a: xp.einsum("i...->i", a),
        lambda xp, c: xp.linalg.norm(c, 2),
    ],
    TypeError: [
        lambda xp, a, v, n: xp.matmul(a, v, out=n * 1),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


def whole_numbers(shape, dtype, seed):
    """Returns numbers so small that their products sum exactly in any order."""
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
    with mock.patch.object(
        gs._algorithms.matmul, "BLOCK_BYTES", data.draw(st.sampled_from([2**30, 9000]))
    ):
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
        assert (gs.matmul(a, a) == a @ a).all() and not gs._runtime.nvidia.CUBLAS.is_present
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


@given(data=st.data())
def test_vecdot(backend, data):
    shape, dtype = data.draw(shapes(backend.many // 8, min_ndim=1)), data.draw(dtypes)
    axis = data.draw(st.integers(-len(shape), -1))
    other = (*data.draw(broadcasting_to(shape[:axis])), *shape[axis:])
    a, b = values(shape, dtype), values(other, data.draw(st.just(dtype) | dtypes), 3)
    keywords = {"axis": axis, "keepdims": data.draw(st.booleans())}
    got = gs.vecdot(data.draw(placed(a, backend)), data.draw(placed(b, backend)), **keywords)
    with quietly():
        want = np.vecdot(a, b, **keywords)
    if want.dtype.kind in "fc":
        size = np.vecdot(np.abs(extended(a)), np.abs(extended(b)), **keywords)
        assert_within(
            got,
            np.vecdot(extended(a), extended(b), **keywords),
            want.dtype,
            8 * np.finfo(want.dtype).eps * size,
        )
    else:
        assert_same(got, want)


def test_dot(backend):
    a, b = values(5000, "c16"), values(5000, "f4", 4)
    np.testing.assert_allclose(gs.dot(a, b), np.dot(a, b), rtol=1e-12)
    assert_same(gs.dot(np.float32([1e30, 1e30, 3]), np.float32([1e30, -1e30, 0])), np.float32(0))
    with pytest.raises(ValueError, match=r"\(2, 2\) and \(3,\)"):
        gs.dot(np.ones((2, 2)), np.ones(3))
    with pytest.raises(ValueError, match="3 and 1"):
        gs.dot(np.ones(3), np.ones(1))


def test_blas_gets_no_more_threads_than_a_call_may_use():
    code = """
        import threading, threadpoolctl
        (blas,) = threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
        threads = blas.get_num_threads
        threadpoolctl.threadpool_limits(2)
        gs.set_num_threads(1)
        a, seen = np.ones((1500, 1500)), set()
        worker = threading.Thread(target=gs.matmul, args=(a, a))
        worker.start()
        while worker.is_alive():
            seen.add(threads())
        assert 1 in seen and threads() == 2
    """
    pytest.importorskip("threadpoolctl")
    in_child(code, GRIDSTRIDE_DEVICE="cpu")


def test_products_with_rows_and_with_columns_take_a_pass_each(backend):
    a, u = gs.ones((40, 40)), gs.ones(40)
    assert gs.explain(gs.fuse(lambda a, u: (a @ u, u @ a)), a, u).passes == 2
    assert gs.explain(gs.fuse(lambda a, u: (a @ u, a @ (u + 1))), a, u).passes == 1


@pytest.mark.parametrize("shape", [(4, 3), (5, 4, 3)], ids=str)
def test_stacks_of_vectors(place, shape):
    a, v, w = values(shape, "c16"), values((5, 3), "f8", 1), values((5, 4), "c16", 2)
    np.testing.assert_allclose(gs.matvec(place(a), v), (a @ v[..., None])[..., 0], 1e-13)
    np.testing.assert_allclose(gs.vecmat(place(w), a), (w.conj()[:, None] @ a)[:, 0], 1e-13)
