"""Solvers and decompositions on hard matrices, judged by their residuals."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.linalg import LinAlgError
from support.comparisons import assert_same
from support.processes import in_child
from support.stores import Stored

import gridstride as gs

# A single matrix and a batch for each way of solving: in our kernels, batched, and one by one.
SQUARE_SHAPES = [(1, 1), (5, 2, 2), (70, 3, 3), (2, 3, 7, 7), (16, 16), (20, 20), (3, 33, 33)]
OBLONG_SHAPES = [(9, 4), (4, 9), (12, 5, 3), (12, 3, 5), (2, 40, 7)]
KINDS = ["plain", "ill-conditioned", "huge", "tiny"]
DTYPES = ["f8", "c16"]


def matrices(shape, dtype, kind="plain"):
    random = np.random.default_rng(len(shape) + shape[-1])
    a = random.normal(size=shape) + (1j * random.normal(size=shape) if dtype[0] == "c" else 0)
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    if kind == "ill-conditioned":
        s = np.logspace(0, -13, s.shape[-1])
    elif kind == "rank-deficient":
        s = np.arange(s.shape[-1]) < s.shape[-1] // 2
    scale = {"huge": 1e170, "tiny": 1e-170}.get(kind, 1)
    return (scale * (u * s[..., None, :]) @ vh).astype(dtype)


def adjoint(a):
    return a.mT.conj()


def assert_near(got, want, scale=None):
    """The error is measured against the largest element, in units of the dtype's precision."""
    scale = np.abs(want).max(initial=0) if scale is None else scale
    limit = 40 * max(got.shape[-2:]) * np.finfo(got.dtype).eps * scale
    assert got.shape == np.broadcast_shapes(got.shape, np.shape(want))
    assert np.abs(got - want).max(initial=0) <= limit


def assert_orthonormal(columns):
    assert_near(adjoint(columns) @ columns, np.eye(columns.shape[-1]))


def run(name, *operands, **options):
    """Runs a function on Arrays, and checks that it leaves them as they were."""
    arrays = list(map(gs.asarray, operands))
    found = getattr(gs.linalg, name)(*arrays, **options)
    for array, operand in zip(arrays, operands, strict=True):
        assert_same(array, operand)
    return list(map(gs.gather, found)) if isinstance(found, tuple) else gs.gather(found)


every_dtype = pytest.mark.parametrize("dtype", DTYPES)
every_square = pytest.mark.parametrize("shape", SQUARE_SHAPES, ids=str)
every_shape = pytest.mark.parametrize("shape", SQUARE_SHAPES + OBLONG_SHAPES, ids=str)


@every_dtype
@every_square
def test_solve_and_inv(solvers, shape, dtype):
    b = matrices((*shape[:-1], 19), dtype)
    for a in (matrices(shape, dtype, kind) for kind in KINDS):
        for x, want in ((run("solve", a, b), b), (run("inv", a), np.eye(shape[-1]))):
            assert_near(a @ x, want, np.abs(a).max() * np.abs(x).max())


@pytest.mark.parametrize("side", [3, 20])
@pytest.mark.parametrize("stacks", [((), (2, 3)), ((2, 3), ()), ((2, 1), (3,))], ids=str)
def test_solve_broadcasts(solvers, stacks, side):
    a, b = matrices((*stacks[0], side, side), "f8"), matrices((*stacks[1], side, 2), "c16")
    np.testing.assert_allclose(run("solve", a, b), np.linalg.solve(a, b), 1e-9)


@every_dtype
@every_square
def test_determinants(solvers, shape, dtype):
    a = matrices(shape, dtype, "huge")
    for got, want in zip(run("slogdet", a), np.linalg.slogdet(a), strict=True):
        np.testing.assert_allclose(got, want, 1e-11, strict=True)
    a = matrices(shape, dtype)
    np.testing.assert_allclose(run("det", a), np.linalg.det(a), 1e-11, strict=True)


@pytest.mark.parametrize("shape", [shape for shape in SQUARE_SHAPES if shape[-1] > 1], ids=str)
def test_one_singular_matrix_in_a_stack(solvers, shape):
    a = matrices(shape, "f8")
    last = a.reshape(-1, *shape[-2:])[-1]
    last[:, 1] = 0
    for name, operands in (("inv", [a]), ("solve", [a, np.zeros(shape[-1])])):
        with pytest.raises(LinAlgError, match="Singular"):
            run(name, *operands)
    sign, logarithm = run("slogdet", a)
    assert (sign.flat[-1], logarithm.flat[-1], run("det", a).flat[-1]) == (0, -np.inf, 0)
    assert np.count_nonzero(sign) == sign.size - 1


@pytest.mark.parametrize("side", [3, 20])
def test_a_nan_spoils_only_its_own_solution(solvers, side):
    a = matrices((9, side, side), "f8")
    a[4, 1, 1] = np.nan
    for x in (run("inv", a)[:, 0, 0], run("det", a)):
        assert np.isnan(x).tolist() == [i == 4 for i in range(9)]


@every_dtype
@every_square
def test_cholesky(solvers, shape, dtype):
    root = matrices(shape, dtype)
    a = root @ adjoint(root) + 1e-9 * np.eye(shape[-1])
    lower = run("cholesky", a + np.triu(np.full(shape, np.nan), 1))
    assert_same(lower, np.tril(lower))
    assert_near(lower @ adjoint(lower), a)
    assert_near(run("cholesky", np.triu(a), upper=True), adjoint(lower), 1e6)
    a.flat[-1] *= -1
    with pytest.raises(LinAlgError, match="positive definite"):
        run("cholesky", a)


@every_dtype
@every_shape
def test_qr(solvers, shape, dtype):
    for kind, mode in (("plain", "complete"), ("rank-deficient", "reduced"), ("tiny", "reduced")):
        a = matrices(shape, dtype, kind)
        q, r = run("qr", a, mode=mode)
        assert [x.shape for x in (q, r)] == [x.shape for x in np.linalg.qr(a, mode)]
        assert_orthonormal(q)
        assert_same(r, np.triu(r))
        assert_near(q @ r, a)
    assert_same(run("qr", a, mode="r"), r)


@every_dtype
@every_shape
def test_svd(solvers, shape, dtype):
    for kind in [*KINDS, "rank-deficient"]:
        a, is_full = matrices(shape, dtype, kind), kind in ("plain", "rank-deficient")
        (u, s, vh), want = run("svd", a, full_matrices=is_full), np.linalg.svd(a, is_full)
        assert [x.shape for x in (u, s, vh)] == [x.shape for x in want]
        assert_orthonormal(u)
        assert_orthonormal(adjoint(vh))
        assert_near(u[..., : s.shape[-1]] * s[..., None, :] @ vh[..., : s.shape[-1], :], a)
        assert_near(s, want.S)
    assert_near(run("svdvals", a), want.S)


@every_dtype
@every_square
def test_eigh(solvers, shape, dtype):
    halves = [matrices(shape, dtype, kind) for kind in KINDS]
    halves += [np.ones(shape, dtype), np.zeros(shape, dtype) + np.eye(shape[-1])]
    for a in (half + adjoint(half) for half in halves):
        values, vectors = run("eigh", a + np.triu(np.full(shape, np.nan), 1))
        assert_near(values, np.linalg.eigvalsh(a))
        assert_orthonormal(vectors)
        assert_near(a @ vectors, vectors * values[..., None, :], np.abs(a).max())
    a = halves[0] + adjoint(halves[0])
    values, vectors = run("eigh", np.triu(a), UPLO="U")
    assert_near(a @ vectors, vectors * values[..., None, :])
    assert_near(run("eigvalsh", a), values)


@every_dtype
@pytest.mark.parametrize("shape", [(1, 1), (4, 3, 3), (20, 20)], ids=str)
def test_eig(solvers, shape, dtype):
    for a in (
        matrices(shape, dtype),
        matrices(shape, dtype, "huge"),
        np.triu(matrices(shape, dtype)),
    ):
        (values, vectors), want = run("eig", a), np.linalg.eig(a)
        assert (values.dtype, vectors.dtype) == (want.eigenvalues.dtype, want.eigenvectors.dtype)
        assert_near(a @ vectors, vectors * values[..., None, :], np.abs(a).max())
        assert_near(np.linalg.norm(vectors, axis=-2), 1.0)
    assert_near(np.sort(run("eigvals", a)), np.sort(values))


@pytest.mark.parametrize("name", ["svd", "eig", "pinv", "eigh"])
@pytest.mark.parametrize("shape", [(5, 3, 3), (20, 20)], ids=str)
def test_iterations_refuse_nan(solvers, name, shape):
    with pytest.raises(LinAlgError):
        run(name, np.full(shape, np.nan))


@pytest.mark.parametrize("name", ["inv", "det", "cholesky", "qr", "svd", "eigh", "eig"])
@pytest.mark.parametrize(("shape", "dtype"), [((0, 0), "f8"), ((0, 3, 3), "c8"), ((2, 2), "f4")])
def test_shapes_and_dtypes(solvers, name, shape, dtype):
    a = np.zeros(shape, dtype) + np.eye(shape[-1], dtype=dtype)
    got, want = run(name, a), getattr(np.linalg, name)(a)
    for ours, numpys in zip(got, want, strict=True) if isinstance(got, list) else [(got, want)]:
        assert_same(abs(ours), abs(numpys))
        assert ours.dtype == numpys.dtype


def test_float32_is_solved_in_float64_as_numpy_does(solvers):
    hilbert = 1 / (1 + np.add.outer(np.arange(6), np.arange(6))).astype("f4")
    np.testing.assert_allclose(run("inv", hilbert), np.linalg.inv(hilbert), 1e-6, strict=True)


def test_a_stack_stays_split(solvers, backend):
    a = matrices((9, 20, 20), "f8")
    x = gs.linalg.solve(gs.scatter(a, backend.four, sizes=[1, 0, 5, 3]), np.ones(20))
    assert [len(shard) for shard in x.shards] == [1, 0, 5, 3]
    np.testing.assert_allclose(gs.gather(x), np.linalg.solve(a, np.ones(20)), 1e-9)


@pytest.fixture(params=["split", "host", "store"])
def by_parts(request, solvers, backend, small_slabs):
    """Makes an operand that is not on one device at once."""
    small_slabs(150)
    if request.param == "split":
        return lambda x: gs.scatter(x, backend.four, sizes=[2, 0, len(x) - 42, 40])
    return np.asarray if request.param == "host" else lambda x: Stored(x, (7, 5, 5)[: x.ndim])


def test_a_stack_by_parts(by_parts):
    a = matrices((60, 5, 5), "f8")
    assert_near(a @ np.asarray(gs.linalg.inv(by_parts(a))), np.eye(5), 1e3)
    assert_near(np.asarray(gs.linalg.svdvals(by_parts(a))), np.linalg.svdvals(a))


@every_dtype
def test_a_tall_matrix_by_parts(by_parts, dtype):
    a = matrices((200, 4), dtype)
    q, r = map(np.asarray, gs.linalg.qr(by_parts(a)))
    assert_orthonormal(q)
    assert_near(q @ r, a)
    assert_near(abs(np.asarray(gs.linalg.qr(by_parts(a), "r"))), abs(r))
    u, s, vh = map(np.asarray, gs.linalg.svd(by_parts(a), full_matrices=False))
    assert_orthonormal(u)
    assert_near(u * s @ vh, a)


@pytest.mark.parametrize("kind", ["plain", "rank-deficient"])
def test_least_squares_by_parts(by_parts, kind):
    a, b = matrices((200, 4), "c16", kind), matrices((200, 2), "f8")
    found = gs.linalg.lstsq(by_parts(a), by_parts(b))
    for got, want in zip(found, np.linalg.lstsq(a, b), strict=True):
        np.testing.assert_allclose(np.asarray(got), want, 1e-10, 1e-13, strict=True)


def test_polyfit_by_parts(by_parts):
    x = np.linspace(100, 103, 200)
    y, w = np.sin(x), 1 + np.cos(x) ** 2
    found = gs.polyfit(by_parts(x), by_parts(y), 2, w=by_parts(w), cov=True)
    for got, want in zip(found, np.polyfit(x, y, 2, w=w, cov=True), strict=True):
        np.testing.assert_allclose(np.asarray(got), want, 1e-5, strict=True)


@pytest.mark.simulated
@pytest.mark.gpu
def test_tall_shards_send_only_their_triangles(solvers):
    a, b = (gs.scatter(matrices((2000, n), "f8"), [0, 1]) for n in (4, 1))
    assert gs.explain(gs.linalg.lstsq, a, b).bytes_between_gpus < 0.05 * a.nbytes


@pytest.mark.simulated
@pytest.mark.gpu
@pytest.mark.parametrize(
    ("routine", "status", "error"),
    [
        ("cusolverDnCreate", 2, gs.OutOfMemoryError),
        ("cusolverDnXgetrf_bufferSize", 3, gs.CudaError),
        ("cusolverDnXgetrs", 6, gs.CudaError),
    ],
)
def test_a_failure_of_the_library_is_raised_and_leaves_nothing(solvers, routine, status, error):
    a, used = gs.asarray(matrices((20, 20), "f8")), gs.memory_info().used
    solvers.failures[routine] = status
    with pytest.raises(error, match=routine):
        gs.linalg.inv(a)
    solvers.failures.clear()
    assert_near(gs.gather(gs.linalg.inv(a) @ a), np.eye(20), 100)
    assert gs.memory_info().used == used


@pytest.mark.simulated
@pytest.mark.gpu
def test_each_call_has_the_parameters_of_the_header(solvers):
    folder = Path(shutil.which("nvcc") or "/nowhere/nvcc").resolve().parents[1] / "include"
    if not (folder / "cusolverDn.h").exists():
        pytest.skip("needs the toolkit's headers")
    headers = "".join((folder / name).read_text() for name in ("cusolverDn.h", "cublas_api.h"))
    for dtype in DTYPES:
        for shape in ((20, 20), (21, 20, 20)):
            a = matrices(shape, dtype) + 20 * np.eye(20)
            for name in ("inv", "cholesky", "qr", "svd", "eigh", "eig"):
                run(name, a)
    assert len(set(solvers.calls)) > 30
    for name, count in set(solvers.calls):
        assert re.search(rf"\b{name}\((.*?)\);", headers, re.S)[1].count(",") + 1 == count, name


@pytest.mark.gpu
def test_without_cusolver(backend):
    code = """
        assert gs.linalg.cholesky(4 * gs.eye(300, device=0))[0, 0] == 2
        assert gs.linalg.det(gs.ones((2, 1, 1), device=0) * gs.eye(3)).min() == 1
        error = raises(ImportError, gs.linalg.cholesky, gs.eye(400, device=0))
        assert "gridstride[linalg]" in str(error)
    """
    in_child(code, GRIDSTRIDE_CUSOLVER="0")


@every_dtype
@pytest.mark.parametrize(
    "shape", [(30, 30), (70, 70), (40, 24, 24), (3, 40, 40), (300, 300)], ids=str
)
def test_rank_one_whose_remainder_underflows(solvers, shape, dtype):
    a = np.ones(shape, dtype)
    (q, r), (u, s, vh), (values, vectors) = (run(name, a) for name in ("qr", "svd", "eigh"))
    for columns in (q, u, vh, vectors):
        assert_orthonormal(columns)
    assert_near(q @ r, a, shape[-1])
    assert_near(u * s[..., None, :] @ vh, a, shape[-1])
    assert_near(a @ vectors, vectors * values[..., None, :], shape[-1])


@every_dtype
def test_what_a_library_has_spoilt_is_done_again(solvers, monkeypatch, dtype):
    monkeypatch.setattr(gs._algorithms.solvers.on_gpu, "LENGTH_ERROR", 0)
    half = matrices((12, 5, 5), dtype, "tiny")
    a = half + adjoint(half)
    (q, r), (values, vectors) = run("qr", a), run("eigh", a)
    assert_near(q @ r, a)
    assert_near(a @ vectors, vectors * values[..., None, :], np.abs(a).max())
