"""Making arrays: filled arrays, ranges, copies, diagonals, triangles and grids."""

import numpy as np
import pytest
from support.beside_numpy import beside_numpy
from support.calls import depends_on_layout, needs_one_placement, prepares_operands
from support.comparisons import assert_same, shard_lengths
from support.data import DTYPES

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, v: xp.diag(v),
    lambda xp, n: xp.diag(n, 2),
    prepares_operands(lambda xp, s: xp.diag(s[0], -1)),
    lambda xp, a: xp.diag(a, -1),
    lambda xp, a: xp.tril(a),
    lambda xp, v: xp.tril(v, -1),
    lambda xp, c: xp.triu(c, 1),
    lambda xp, m: xp.triu(m, -99),
    needs_one_placement(lambda xp, v, w: xp.meshgrid(v, w)),
    needs_one_placement(lambda xp, v, n, k: xp.meshgrid(v, n, k, indexing="ij")),
    needs_one_placement(lambda xp, v, w: xp.meshgrid(v, w, sparse=True)),
    depends_on_layout(needs_one_placement(lambda xp, v, k: xp.meshgrid(v, k, copy=False))),
    prepares_operands(lambda xp, a: xp.copy(a.T)),
    lambda xp, a: xp.astype(a, "i2"),
    lambda a: a.T.astype("f4", "C", "same_kind"),
]

REFUSED = {
    ValueError: [
        lambda xp, c: xp.diag(c),
    ],
    TypeError: [
        lambda a: a.astype("f4", casting="safe"),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


def test_new_arrays_have_the_order_that_is_asked_for(backend):
    for make in (
        lambda xp: xp.zeros((2, 3), order="F"),
        lambda xp: xp.eye(2, 3, order="F"),
        lambda xp: xp.array([[1, 2], [3, 4]], order="F"),
        lambda xp: xp.ascontiguousarray(xp.ones((2, 3)).T),
        lambda xp: xp.concatenate([xp.ones((2, 3)).T] * 2),
    ):
        assert gs._core.strides(make(gs)) == make(np).strides


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_filled_arrays_of_every_dtype(backend, dtype):
    assert getattr(gs, dtype.name) is dtype.type
    assert_same(gs.zeros((3, 700), dtype), np.zeros((3, 700), dtype))
    assert_same(gs.ones(5, dtype, device=backend.four), np.ones(5, dtype))
    assert_same(gs.full((2, 3), [1, 0, 7], dtype), np.full((2, 3), [1, 0, 7], dtype))
    assert_same(gs.full((), dtype.type(3)), dtype.type(3))
    assert_same(gs.ones_like(np.zeros((0, 2), dtype)), np.ones((0, 2), dtype))


def test_like_forms_keep_the_placement(backend):
    x = gs.scatter(np.ones((3, 9), "i2"), backend.four, axis=1, sizes=[2, 0, 3, 4])
    for made in (
        gs.empty_like(x),
        gs.zeros_like(x),
        gs.ones_like(x, "f4"),
        np.full_like(x, 2.5),
        x.astype("f8"),
    ):
        assert (made.devices, shard_lengths(made)) == (x.devices, [2, 0, 3, 4])
    assert_same(gs.full_like(x, 2.5), np.full((3, 9), 2, "i2"))
    assert gs.zeros_like(x, device="cpu").device == gs.Device("cpu")


def test_asarray_copies_host_data(backend):
    a = np.ones(5)
    x = gs.asarray(a)
    a[:] = 2
    gs.asarray(x, copy=True)[...] = 3
    assert_same(x, np.ones(5))
    for arguments in ((a,), (x, "f4")):
        with pytest.raises(ValueError, match="copy=False"):
            gs.asarray(*arguments, copy=False)
    with pytest.raises(ValueError, match="negative"):
        gs.empty(-1)


# These calls have no operands. `options` is empty for NumPy, and names the device for gridstride.
MADE = [
    lambda xp, **options: xp.arange(7, **options),
    lambda xp, **options: xp.arange(2, 30, 4, **options),
    lambda xp, **options: xp.arange(0.1, 3, 0.1, **options),
    lambda xp, **options: xp.arange(5, -5, -3, "i1", **options),
    lambda xp, **options: xp.arange(3, 1, **options),
    lambda xp, **options: xp.arange(0, 1, 0.01, "f4", **options),
    lambda xp, **options: xp.arange(-0.0, 9, 0.3, "f2", **options),
    lambda xp, **options: xp.arange(2**62, 2**62 + 5, **options),
    lambda xp, **options: xp.arange(np.float32(4), **options),
    lambda xp, **options: xp.arange(0, 5, 1.5, int, **options),
    lambda xp, **options: xp.arange(2, dtype=bool, **options),
    lambda xp, **options: xp.arange(9, dtype="c8", **options),
    lambda xp, **options: xp.arange(stop=4, **options),
    lambda xp, **options: xp.arange(0, 1e-320, 1e9, **options),
    lambda xp, **options: xp.linspace(0, 1, **options),
    lambda xp, **options: xp.linspace(2, -7, 11, False, **options),
    lambda xp, **options: xp.linspace(0, 5e-324, 9, **options),
    lambda xp, **options: xp.linspace(1, 2, 1, **options),
    lambda xp, **options: xp.linspace(1, 2, 0, **options),
    lambda xp, **options: xp.linspace(-9, 9, 7, dtype=int, **options),
    lambda xp, **options: xp.linspace([0, 1], [[2], [5]], 6, axis=-1, **options),
    lambda xp, **options: xp.linspace(np.float32(0.1), 3, 9, **options),
    lambda xp, **options: xp.linspace(0, 1 + 2j, 5, **options),
    lambda xp, **options: xp.eye(5, **options),
    lambda xp, **options: xp.eye(6, 4, -2, "?", **options),
    lambda xp, **options: xp.eye(0, **options),
    lambda xp, **options: xp.eye(3, k=10**30 % 97, **options),
    lambda xp, **options: xp.identity(7, "i1", **options),
    lambda xp, **options: xp.array([[1, 2], [3, 4]], "f4", ndmin=3, **options),
    lambda xp, **options: xp.indices((3, 5), "i2", **options),
    lambda xp, **options: xp.ascontiguousarray([1, 2], "f4", **options),
    lambda xp, **options: xp.triu_indices(5, 1, **options),
    lambda xp, **options: xp.tril_indices(4, -1, 7, **options),
    lambda xp, **options: xp.indices((3,), sparse=True, **options),
]


@pytest.mark.parametrize("call", MADE)
def test_made_arrays_have_numpys_bits(backend, call):
    def make(target):
        return call(gs, device=target)

    want = call(np)
    for device in (None, backend.four):
        for got in (make(device), gs.fuse(make)(device)):
            assert isinstance(got[0] if type(want) is tuple else got, gs.Array)
            assert_same(got, want)


def test_makers_follow_like_and_join_arrays_in_lists(backend):
    x = gs.asarray([1.0, 2.0])
    assert_same(gs.array([[x, x], [x * 2, [0, 0]]]), [[[1.0, 2], [1, 2]], [[2, 4], [0, 0]]])
    assert np.arange(3, like=x).device == np.eye(2, like=x).device == x.device
    line, step = np.linspace(x[0], x[1], 5, retstep=True)
    assert_same(line, np.linspace(1, 2, 5))
    assert float(step) == 0.25


def test_made_arrays_take_no_memory_when_fused(backend):
    def triangle(n):
        return (gs.eye(n) * gs.arange(n) + gs.linspace(0, 0, n)).sum()

    (stage,) = [s for s in gs.explain(gs.fuse(triangle), 10**5).stages if s.reads_arguments]
    assert stage.bytes_read < 10**7 and stage.bytes_written < 100
    assert float(gs.fuse(triangle)(300)) == 299 * 150
