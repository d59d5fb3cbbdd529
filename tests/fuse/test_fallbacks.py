"""Whatever the engine lacks, NumPy does, and a proxy answers as the real object would."""

import copy
import datetime
import hashlib
import io
import json
import math
import numbers
import operator
import pickle
import statistics
import weakref
from collections.abc import Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.comparisons import assert_same, quietly
from support.data import values
from support.stores import Stored

import gridstride as gs

A = np.arange(1.0, 49).reshape(6, 8) % 7 + np.eye(6, 8)


def described(x):
    """Turns a result into something that `==` compares in full."""
    if isinstance(x, tuple | list):
        return type(x), list(map(described, x))
    if isinstance(x, np.ndarray | np.generic):
        return type(x), x.dtype, x.shape, x.tolist()
    return type(x), x


def outcome(function, a):
    """Returns a function's result or error, and what it leaves in its argument."""
    a = a.copy()
    try:
        with quietly():
            return described(function(a)), described(a)
    except Exception as error:
        return type(error), str(error), described(a)


def written(x, write):
    write(x)
    return x * 2


def saved(x):
    np.save(file := io.BytesIO(), x)
    return file.getvalue()


CALLS = [
    lambda x: np.histogram_bin_edges(x, "doane") * 2,
    lambda x: np.linalg.solve(x[:, :6], x[:, 6]) + 1,
    lambda x: np.linalg.slogdet(x[:, :6]).sign,
    lambda x: np.subtract.accumulate(x),
    lambda x: np.add.reduceat(x, [0, 2]),
    lambda x: np.add(x, 1, casting="unsafe", dtype=int, order="F").flags.f_contiguous,
    lambda x: np.percentile(x, 30, method="hazen"),
    lambda x: np.einsum("ij,ij,ij", x, x, x),
    lambda x: np.block([[x, x], [x[:1], x[:1]]]),
    lambda x: np.apply_along_axis(lambda row: row.max(), 1, x),
    lambda x: np.vectorize(max)(x, 3),
    lambda x: np.linspace(x.min(), x.max(), 3),
    lambda x: np.ones(2, like=x),
    lambda x: np.r_[x[0], x.max(), 1],
    lambda x: np.array([x.max(), x.argmax()]),
    lambda x: np.arange(x.argmax()),
    lambda x: x.astype("U3"),
    lambda x: x.astype(int).astype("m8[s]") * 2,
    lambda x: x.astype(object).sum(),
    lambda x: x.view("u8") >> 52,
    lambda x: x.view([("a", "f8"), ("b", "f8")])["b"] + 1,
    lambda x: (x.strides, x.T.strides, x[::2].flags.c_contiguous, x.flags.writeable),
    lambda x: (x.flags.owndata, x.base, x[1:].base is x, np.shares_memory(x, x[1:])),
    lambda x: (x.tobytes(), bytes(x), x.data.nbytes, hashlib.sha1(x).hexdigest(), saved(x)),
    lambda x: (repr(x), str(x.sum()), repr(x.max()), f"{x.mean():8.3f}", "%d" % x.max()),  # noqa: UP031
    lambda x: (pickle.loads(pickle.dumps(x)), copy.copy(x), copy.deepcopy(x.sum())),
    lambda x: [isinstance(y, np.ndarray) for y in (x, x[0], x.sum(), x[0, 0], x[0, 0, ...])],
    lambda x: [isinstance(x.mean(), kind) for kind in (float, np.floating, numbers.Real, int)],
    lambda x: [isinstance(y, kind) for y in (x, x.sum()) for kind in (Iterable, Hashable)],
    lambda x: (np.isscalar(x.sum()), np.isscalar(x), np.iterable(x.sum()), np.ndim(x.sum())),
    lambda x: ({x.max(): 1}[7.0], x.argmax() in {5}, hasattr(x, "mask"), hasattr(x, "flat")),
    lambda x: (round(x.mean(), 2), math.floor(x.mean()), complex(x.max()), x.max().is_integer()),
    lambda x: ("ab" * x.argmax(), [1] * x.argmax(), range(9)[x.argmax()], 3 in x, -1 in x),
    lambda x: json.dumps({"mean": x.mean(), "row": x[0].tolist()}),
    lambda x: weakref.ref(x)() is x,
    lambda x: (x == "a", x != None, list(reversed(x))[0], sorted(x[0]), sum(x), max(x[0])),  # noqa: E711, RUF015
    lambda x: written(x, lambda y: operator.setitem(y.flat, slice(None, None, 9), -1)),
    lambda x: written(x, lambda y: y.partition(3)),
    lambda x: written(x, lambda y: y[::2].put([1, 9], 0)),
    lambda x: written(x, lambda y: np.place(y, y > 3, [1, 2])),
    lambda x: written(x, lambda y: np.multiply.at(y, ([0, 0], [1, 1]), 3)),
    lambda x: written(x, lambda y: np.hsplit(y, 2)[1].fill(0)),
    lambda x: written(x, lambda y: y.view("u1").fill(0)),
    lambda x: written(x, lambda y: np.fft.ifftshift(y)[0].fill(0)),
    lambda x: written(x, lambda y: y.byteswap(True).byteswap(True)),
    lambda x: written(x, lambda y: np.random.default_rng(0).shuffle(y)),
    lambda x: written(x, lambda y: np.random.default_rng(0).random(out=y)),
    lambda x: written(x, lambda y: (y.setflags(write=False), y.fill(0))),
    lambda x: np.ma.masked_greater(x, 3).mean(axis=0),
    lambda x: x * np.ma.array(np.ones(8), mask=np.arange(8) % 2),
    lambda x: (np.ma.log(x).count(), np.ma.sqrt(x * x).mean(), np.ma.power(x, 2).sum()),
    lambda x: ((x * 9).astype(">u2").view("u1"), np.zeros_like(x, np.dtype(">i4")).tobytes()),
    lambda x: written(x, lambda y: np.einsum("ii->i", y[:, :6]).fill(0)),
    lambda x: written(
        x.astype("i1"), lambda y: operator.setitem(y, (0, 0), x.astype(int).sum() * 9)
    ),
    lambda x: written(x.astype(int), lambda y: operator.setitem(y, (0, 0), (x * np.nan).max())),
    lambda x: written(x, lambda y: (y[0], y.__setitem__(0, (x * 3)[1]))),
    lambda x: np.random.default_rng(x.argmax()).permutation(x.argmax()),
    lambda x: (datetime.timedelta(seconds=x.max()), statistics.mean([x.max(), x.min()])),
    lambda x: x + np.ones(5),
    lambda x: x[9],
    lambda x: x.sum(axis=5),
    lambda x: x.nothing,
    lambda x: (operator.iadd(x, 1), x.astype(int) ** -x.astype(int)),
    lambda x: operator.iadd(x.astype(int), 0.5),
    lambda x: float(x),
    lambda x: bool(x),
    lambda x: hash(x) and 0,
]


@pytest.mark.parametrize("state", ["argument", "pending", "small"])
@pytest.mark.parametrize("call", CALLS)
def test_a_proxy_takes_what_an_ndarray_takes(backend, min_size, call, state):
    min_size(None if state == "small" else 0)
    function = (lambda a: call(a * 1)) if state == "pending" else call
    got, want = outcome(gs.fuse(function), A), outcome(function, A)
    if want[0] is TypeError and "unhashable" in want[1]:  # whose message names the type
        got, want = got[0], want[0]
    assert got == want


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.ma.median(x * 2, axis=0),
        lambda x: np.ma.concatenate([x, x + 1]),
        lambda x: np.ma.where(x > 3, x, 0).sum(),
        lambda x: (np.ma.sqrt(x * x), np.ma.array(x, mask=x.data > 5).sum(), np.ma.isMA(x)),
        lambda x: (x.argmax(1), np.argmin(x, 0), np.divmod(x.astype("i1"), 2)),
        lambda x: (x * np.where(np.eye(6, 8), np.inf, 1)).mean(0),
        lambda x: np.concatenate([x, x]),
        lambda x: (np.sort(x), x.anom().round(6), x.cumprod(0)),
        lambda x: (isinstance(x + 1, np.ma.MaskedArray), np.ma.is_masked(x), x.fill_value),
        lambda x: (np.asanyarray(x + 1), np.asarray(x), np.ma.getmaskarray(x[0])),
        lambda x: written(x, lambda y: y[1:].put([0, 2], 9)),
        lambda x: written(x, lambda y: (y.harden_mask(), operator.setitem(y, ..., 0))),
        lambda x: written(x, lambda y: operator.iadd(y.data, np.ma.count(y))),
    ],
)
def test_the_same_holds_for_masked_arrays(backend, call):
    a = np.ma.masked_equal(A, 3)
    assert outcome(gs.fuse(call), a) == outcome(call, a)


@pytest.mark.parametrize(
    "a",
    [
        np.array(["b", "a"]),
        np.array([(2, 1.5), (1, 0.5)], "i4,f8"),
        np.array([2, 1], "M8[D]"),
        np.array([2, 1], object),
        np.array([2, 1], np.longdouble),
    ],
    ids=lambda a: a.dtype.kind,
)
def test_arguments_of_other_dtypes(backend, a):
    def f(a, x):
        return np.sort(a), a[x.argmax()], x[a.argsort()] * 2

    x = np.array([1.0, 5])
    assert described(gs.fuse(f)(a, x)) == described(f(a, x))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: (x.copy(), np.sort(x), np.roll(x, 1), np.tile(x, 2), np.zeros_like(x)),
        lambda x: (x + 1, x.sum(0), x.astype("f4"), x[1:].dtype, x[[0, 1]], operator.iadd(x, 1)),
    ],
)
def test_a_byte_swapped_argument_keeps_its_order_where_it_does_in_numpy(backend, call):
    a = A.astype(">f8")
    assert outcome(gs.fuse(call), a) == outcome(call, a)


def test_a_write_through_a_stores_own_file(backend, tmp_path):
    def f(t):
        before = t[...] * 2
        t.file["a"][0] = 0
        return before

    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        assert gs.fuse(f)(file.create_dataset("a", data=A)).tolist() == (A * 2).tolist()


def test_the_engine_goes_on_after_a_fallback(backend):
    @gs.fuse
    def f(x):
        roots = np.emath.sqrt(x + 1)
        return abs(roots) * x

    with gs.profile() as p:
        np.testing.assert_allclose(f(A), f.__wrapped__(A))
    first, second = p.lines[:2]
    assert (first.on_device, first.in_numpy, second.on_device, second.in_numpy) == (1, 1, 2, 0)


def test_a_fallback_reads_only_its_part_of_a_store(backend):
    store = Stored(np.tile(A, (100, 1)))
    got = gs.fuse(
        lambda t: (np.emath.sqrt(t[3]), isinstance(t, Stored), t.threads is store.threads)
    )(store)
    assert described(got) == described((np.emath.sqrt(A[3]), True, True))
    assert store.elements_read == 8


def test_arrays_are_still_never_downloaded_silently(backend):
    with pytest.raises(TypeError, match=r"sqrt.*gs\.gather"):
        gs.fuse(lambda x: np.emath.sqrt(x + 1))(gs.asarray(A))
    with pytest.raises(TypeError, match=r"gs\.gather"):
        gs.fuse(lambda x, y: np.emath.power(x, y))(A[:, :6], gs.asarray(A[:, :1]))


def test_numpy_does_the_work_while_errstate_asks_for_errors(backend):
    @gs.fuse
    def f(x):
        quiet = 1 / x
        with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
            1 / x
        return quiet

    assert f(np.zeros(3)).tolist() == [np.inf] * 3
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        f(np.zeros(3))


@pytest.mark.parametrize("error", [StopIteration, KeyboardInterrupt])
def test_the_writes_before_an_exception_have_happened(backend, place, error):
    state, x = {"old": np.ones(2)}, place(np.zeros(4))

    @gs.fuse
    def f(x, state):
        x += 1
        state["new"] = state.pop("old") * 2
        raise error

    with pytest.raises(error):
        f(x, state)
    assert x.tolist() == [1] * 4 and list(state) == ["new"] and state["new"].tolist() == [2, 2]


def test_other_threads_may_work_on_proxies(backend):
    def f(x):
        y = x * 2
        with ThreadPoolExecutor(3) as threads:
            sums = list(threads.map(lambda i: operator.iadd(y[i], i).sum(), range(len(y))))
        return y + 1, sums

    assert outcome(gs.fuse(f), A) == outcome(f, A)


def test_libraries_take_proxies(backend, tmp_path):
    pd, netcdf4 = pytest.importorskip("pandas"), pytest.importorskip("netCDF4")
    ndimage, xr = pytest.importorskip("scipy.ndimage"), pytest.importorskip("xarray")

    def f(x):
        y = x * 2
        ndimage.uniform_filter(x, 3, output=y)
        with netcdf4.Dataset(tmp_path / "a.nc", "w") as file:
            variable = file.createVariable("v", "f8", [file.createDimension("n", 8)])
            variable[:] = y[0] + 1
            stored = variable[:].data
        means = pd.Series(x[0]).groupby(x[1] > 3).mean().to_numpy()
        return y + x, stored, means, xr.DataArray(x + 1).mean("dim_0").values

    assert described(gs.fuse(f)(A)) == described(f(A))


def test_a_shuffle_that_fuse_cannot_foresee_is_refused_before_it_writes(backend):
    mix = np.random.default_rng(0).shuffle
    with pytest.raises(TypeError, match="shuffle"), quietly():
        gs.fuse(lambda x: mix(x))(a := A.copy())
    assert a.tolist() == A.tolist()


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (2, 1, 0)])
@pytest.mark.parametrize(
    "key",
    [
        np.s_[[1, 0]],
        np.s_[:, [1, 0]],
        np.s_[..., [[0], [2]]],
        np.s_[[1, 0], :, [2, 1]],
        np.s_[1:, [True] * 4],
    ],
    ids=str,
)
def test_indexing_with_arrays_gives_numpys_layout(backend, order, key):
    def f(x):
        return (x + 1)[key]

    x = values((4, 4, 4), "f8").transpose(order)
    assert_same(gs.fuse(f)(x), f(x))
    assert gs.fuse(f)(x).ravel("K").tolist() == f(x).ravel("K").tolist()


def test_argsort_has_numpys_order_for_equal_values(backend):
    def f(x):
        return (
            np.argsort(x % 10),
            (x % 10).argsort(),
            np.argsort(-x),
            np.argsort(x % 10, stable=True),
        )

    x = np.arange(3000)
    with gs.profile() as p:
        for got, want in zip(gs.fuse(f)(x), f(x), strict=True):
            assert_same(got, want)
    assert sum(line.in_numpy for line in p.lines) == 2


def test_a_lookup_in_a_constant(backend):
    f = gs.fuse(lambda x, i: np.full_like(x, 3)[i])
    assert f(np.ones(5), np.array([4, 0])).tolist() == [3, 3]
