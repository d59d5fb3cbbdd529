"""The functions of gs.linalg beside NumPy's. test_solvers.py judges the solvers by residuals."""

import numpy as np
import pytest
from support.beside_numpy import assert_matches, beside_numpy
from support.calls import prepares_operands
from support.data import values

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, square, v: xp.linalg.solve(square, v),
    lambda xp, squares, square: xp.linalg.solve(squares, square),
    lambda xp, squares: xp.linalg.inv(squares),
    lambda xp, square: xp.linalg.det(square),
    lambda xp, squares: tuple(xp.linalg.slogdet(squares)),
    lambda xp, squares: xp.linalg.cholesky(squares, upper=True),
    lambda xp, c: tuple(xp.linalg.qr(c)),
    lambda xp, z: xp.linalg.svdvals(z),
    lambda xp, squares: xp.linalg.eigvalsh(squares, "U"),
    lambda xp, a, w: xp.linalg.lstsq(a, w),
    lambda xp, c: xp.linalg.pinv(c),
    lambda xp, i: xp.linalg.matrix_rank(i),
    lambda xp, square: xp.linalg.matrix_power(square, -3),
    lambda xp, squares: xp.linalg.cond(squares, 1),
    lambda xp, c: xp.linalg.norm(c, "nuc", (2, 0), True),
    lambda xp, w, a, square, v: xp.linalg.multi_dot([w, a, square, v]),
]
REFUSED = {
    np.linalg.LinAlgError: [
        lambda xp, a: xp.linalg.inv(a),
        lambda xp, v: xp.linalg.svd(v),
        lambda xp, a, v: xp.linalg.lstsq(a, v),
        prepares_operands(lambda xp, square: xp.linalg.cholesky(-square)),
    ],
    ValueError: [
        lambda xp, square, w: xp.linalg.solve(square, w),
        lambda xp, a: xp.linalg.norm(a, 3),
        lambda xp, a: xp.linalg.qr(a, "half"),
    ],
    TypeError: [lambda xp, h: xp.linalg.qr(h)],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)

SQUARE = values((4, 4), "f8") + 9 * np.eye(4)
SINGULAR = np.stack([SQUARE, np.ones((4, 4))])
MORE_CALLS = [
    *((f"matrix_norm {ord}", SINGULAR, {"ord": ord}) for ord in (1, -1, 2, np.inf, -np.inf, "fro")),
    *((f"cond {p}", SQUARE, {"p": p}) for p in (None, -2, "fro", np.inf)),
    ("cond singular", SINGULAR, {"p": 1}),
    ("cond of zeros", np.zeros((2, 2), "f4"), {}),
    ("matrix_rank", SINGULAR, {"hermitian": True}),
    ("matrix_rank tol", SINGULAR, {"tol": [1e9, 0.5]}),
    ("matrix_power", SINGULAR.astype("i4"), {"n": 5}),
    ("matrix_power 0", SINGULAR, {"n": 0}),
    ("pinv", SINGULAR + SINGULAR.mT, {"hermitian": True}),
    ("pinv rtol", SINGULAR, {"rtol": None}),
    ("pinv empty", np.ones((2, 0, 3)), {}),
    ("svd hermitian", -SQUARE, {"hermitian": True, "compute_uv": False}),
    ("tensorinv", SQUARE.reshape(2, 2, 4), {}),
    ("tensorsolve", SQUARE.reshape(2, 4, 2), {"b": np.arange(4), "axes": (0, 2)}),
    ("qr raw", SQUARE[:, :3], {"mode": "raw"}),
    ("diagonal", SINGULAR, {"offset": 1}),
    ("trace", SINGULAR, {"offset": -1, "dtype": "f4"}),
    ("matrix_transpose", SINGULAR, {}),
    ("lstsq wide", SQUARE[:2].astype("f4"), {"b": np.ones((2, 3), "f4")}),
    ("lstsq empty", np.ones((0, 2)), {"b": np.ones(0)}),
]


@pytest.mark.parametrize(("title", "x", "options"), MORE_CALLS, ids=[row[0] for row in MORE_CALLS])
def test_options(solvers, title, x, options):
    name = title.split()[0]
    want = getattr(np.linalg, name)(x, **options)
    assert_matches(getattr(np.linalg, name)(gs.asarray(x), **options), want, True, title)


@pytest.mark.parametrize("name", ["cross", "matmul", "outer", "vecdot"])
def test_products_of_the_array_api(backend, name):
    x, y = values(3, "c16"), values(3, "f8", 1)
    assert_matches(getattr(gs.linalg, name)(x, y), getattr(np.linalg, name)(x, y), False, name)


def test_every_name_of_numpy_is_here():
    assert set(gs.linalg.__all__) == set(np.linalg.__all__)
    assert set(gs.fft.__all__) >= set(np.fft.__all__) - {"helper"}
    assert gs.linalg.LinAlgError is np.linalg.LinAlgError


@pytest.mark.parametrize("name", ["eigh", "svd", "eig"])
def test_a_fused_function_keeps_the_signs_that_numpy_chooses(solvers, name):
    x = values((20, 20), "f8")
    got = gs.fuse(lambda x: getattr(np.linalg, name)(x + 1))(x)
    assert_matches(got, getattr(np.linalg, name)(x + 1), False, name)
