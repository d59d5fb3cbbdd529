"""Arrays in files, and anything else that is sliced like one."""

import gc
import math
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same
from support.data import values
from support.stores import Stored
from support.strategies import dtypes, shapes

import gridstride as gs

A = values((60, 50, 40), "f4")


def test_real_files(backend, small_slabs, in_file):
    x, out, wide = in_file(A), in_file(A * 0), A.astype(float)
    for axis in (None, 0, 2):
        np.testing.assert_allclose(gs.mean(x, axis), wide.mean(axis), 0, 1e-6)
        np.testing.assert_allclose(gs.std(x, axis), wide.std(axis), 1e-6)
        assert_same(gs.percentile(x, [5, 95], axis), np.percentile(A, [5, 95], axis))
    assert gs.sum(x, dtype=float, exact=True) == math.fsum(wide.flat)
    assert_same(gs.histogram(x, 30)[0], np.histogram(A, 30)[0])
    assert_same(gs.scatter(x, backend.four, axis=1), A)
    assert type(gs.negative(x)) is np.ndarray
    assert gs.multiply(x, 2, out=out) is out
    gs.fuse(lambda x, y: x[::-1] + y)(out, x, out=out)
    assert_same(out[...], 2 * A[::-1] + A)


def test_a_diagonal_is_set_alone_and_a_store_can_be_returned(backend, in_file):
    x, want = in_file(A[0]), A[0].copy()
    gs.fill_diagonal(x, 7)
    np.fill_diagonal(want, 7)
    assert_same(np.asarray(x[...]), want)
    assert gs.fuse(lambda x: {"x": x})(x)["x"] is x


def test_a_packed_variable_has_the_dtype_that_it_yields(backend, tmp_path):
    with pytest.importorskip("netCDF4").Dataset(tmp_path / "file", "w") as file:
        v = file.createVariable("v", "i2", file.createDimension("t", None), fill_value=-99)
        v.scale_factor, v.add_offset = 0.25, 100.0
        v[:] = np.ma.array([99.5, 0, 101], mask=[0, 1, 0])
        assert gs.mean(v) == 100.25
        gs.add(v, 0.25, out=v)
        assert v[:].tolist() == [99.75, None, 101.25]


def test_one_dataset_under_two_names(backend, small_slabs, tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "file", "w") as file:
        file["a"] = A
        gs.fuse(lambda x: x[::-1] - x[0])(file["a"], out=file["a"])
        assert_same(file["a"][...], A[::-1] - A[0])


def test_a_file_that_a_fused_function_opens_itself(backend, tmp_path):
    h5py = pytest.importorskip("h5py")

    def anomaly(y):
        with h5py.File(tmp_path / "file", "w") as file:
            file["a"] = A
            return y + file["a"], gs.ptp(file["a"], 0) + y[0]

    for got, want in zip(gs.fuse(anomaly)(A), (A + A, np.ptp(A, 0) + A[0]), strict=True):
        assert_same(got, want)


@st.composite
def chunked(draw, a):
    return Stored(a, tuple(draw(st.sampled_from([1, 3, 8, 50, n])) for n in a.shape))


@given(data=st.data())
def test_any_view_in_any_chunks(backend, small_slabs, data):
    a = values(data.draw(shapes(6000, min_ndim=1, empty=False)), data.draw(dtypes))
    small_slabs(max(a.size // 20, 4))
    key = tuple(data.draw(st.slices(n) | st.just(slice(None))) for n in a.shape)
    order = data.draw(st.permutations(range(a.ndim)))
    axis = data.draw(st.sampled_from([None, *range(a.ndim)]))

    def work(x, y):
        view = x[key].transpose(order)
        flat = x.reshape(-1)[a.size // 3 :: -2]
        return (
            view,
            (view.real != y[key].T.T.transpose(order).imag).sum(axis),
            flat * 1,
            x.real.argmax(axis),
        )

    stores = data.draw(chunked(a)), data.draw(chunked(a))
    devices = backend.four[: data.draw(st.sampled_from([1, 1, 3]))]
    for got, want in zip(gs.fuse(work)(*stores, device=devices), work(a, a), strict=True):
        assert_same(got, want)

    def write(x):
        x[key] = x[key][(slice(None, None, -1),) * a.ndim]

    want = a.copy()
    gs.fuse(write)(stores[0], device=devices)
    write(want)
    assert_same(a, want)


@pytest.mark.parametrize("devices", [1, 4])
@pytest.mark.parametrize("chunks", [(1, 50, 40), (60, 4, 4), (7, 16, 9)])
@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_a_pass_reads_each_chunk_once_on_the_callers_thread(
    backend, small_slabs, axis, chunks, devices
):
    x, y = Stored(A, chunks), Stored(A, (2, 2, 4) if chunks[0] == 60 else chunks)
    small_slabs(4000)
    both = gs.fuse(lambda x, y: (x.mean(axis), (x * y).std(axis)))
    got = both(x, y, device=backend.four[:devices])
    np.testing.assert_allclose(got, [A.mean(axis), (A * A).std(axis)], 1e-5, 1e-5)
    assert (x.reads == 1).all() and (y.reads == 1).all()
    assert x.threads == {threading.get_ident()}


@pytest.mark.parametrize("chunks", [(1, 50, 40), (60, 4, 4)])
def test_quantiles_and_scans_read_each_chunk_once(backend, small_slabs, chunks):
    for call in (
        lambda xp, x: xp.median(x, 0),
        lambda xp, x: xp.maximum.accumulate(x, 0),
        lambda xp, x: xp.take(x, [3, 59], 0),
    ):
        x = Stored(A, chunks)
        assert_same(call(gs, x), call(np, A))
        assert x.reads.max() == 1


@pytest.mark.parametrize("fan_out", [2, 5])
@pytest.mark.parametrize(("axis", "chunks"), [(0, (1, 50, 40)), (1, (60, 2, 40)), (2, (60, 50, 1))])
def test_lines_are_regrouped_in_several_steps(
    backend, small_slabs, monkeypatch, fan_out, axis, chunks
):
    monkeypatch.setattr(gs._inputs.scratch, "FAN_OUT", fan_out)
    small_slabs(7000)
    masked = np.ma.masked_greater(A, 5)
    assert_same(gs.median(x := Stored(A, chunks), axis), np.median(A, axis))
    assert x.reads.max() == 1
    assert gs.median(Stored(masked, chunks), axis).tolist() == np.ma.median(masked, axis).tolist()


def test_only_a_slice_is_read(backend, small_slabs):
    x = Stored(A)
    assert_same(gs.fuse(lambda x: (x * 2)[5:50:2, 7].max(0))(x), (A * 2)[5:50:2, 7].max(0))
    assert x.elements_read == 23 * 40


def test_slices_of_an_argument_are_copies_as_the_stores_own_are(backend):
    def work(x):
        rows = x[:2]
        rows += 1
        x[3] = rows[0]
        x[[5, 6]] = 0
        return rows

    x, want = Stored(A.copy()), Stored(A.copy())
    assert_same(gs.fuse(work)(x), work(want))
    assert_same(x[...], want[...])


@pytest.mark.parametrize(
    "work",
    [
        lambda x: (x - x.mean()).std(),
        lambda x: gs.cumsum(x, 0).max(),
        lambda x: gs.median(abs(x - 1), 0).sum(),
        lambda x: gs.roll(x, 3, 0).std(1).sum() + gs.pad(x, 1).sum(),
        lambda x: (y := gs.exp(x / 9)).sum() if x.mean() < 9 and (y := x * 2).max() else y,
        lambda x: gs.sum(x[x > 9]) + gs.take(x, [1, 500], 0).sum(),
        lambda x: (x.T[:40] @ x).sum(),
    ],
)
def test_memory_does_not_grow_with_the_store(backend, small_slabs, work):
    a = values((1000, 400), "f8")
    x = Stored(a, (10, 400))
    tracemalloc.start()
    got = gs.fuse(work)(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 3
    np.testing.assert_allclose(got, work(a), 1e-10)


@pytest.mark.parametrize("error", [OSError("bad sector"), KeyboardInterrupt()])
@pytest.mark.parametrize("method", ["__getitem__", "__setitem__"])
def test_an_error_comes_through_and_leaks_nothing(backend, small_slabs, method, error):
    def fail_later(self, *arguments):
        if next(calls) == 6:
            raise error
        return getattr(Stored, method)(self, *arguments)

    calls, failing = iter(range(10**6)), type("Failing", (Stored,), {method: fail_later})
    x = failing(np.ones_like(A), (2, 50, 40))
    with pytest.raises(type(error)) as caught:
        gs.add(x, 1, out=x)
    assert caught.value is error and set(np.unique(x._a)) == {1, 2}
    error.__traceback__ = caught = None
    gc.collect()
    assert not gs._inputs.stores._live
    assert gs.sum(x) == x._a.sum()


def test_progress_counts_its_bytes_and_explain_reads_none(backend, small_slabs):
    x, reports = Stored(np.ma.array(A, mask=A > 9), (7, 16, 9)), []
    for function, arguments in (gs.std, []), (gs.percentile, [5, 0]), (gs.histogram, []):
        assert gs.explain(function, x, *arguments).passes
    out = Stored(A.copy())
    gs.explain(gs.fuse(lambda x: x.__setitem__(0, float(x.max()))), out)
    assert x.elements_read == out.elements_read == 0 and (out._a == A).all()
    gs.mean(x, 0, progress=lambda *done: reports.append(done))
    assert reports[-1] == (A.nbytes, A.nbytes)


@pytest.mark.gpu
def test_several_gpus_share_the_slabs(backend):
    plan = gs.explain(gs.sum, Stored(A, (5, 50, 40)), 0, device=backend.four)
    assert {launch.device.index for launch in plan.launches} == set(backend.four)


def test_what_is_wrong_with_a_store_is_named(backend):
    class Short(Stored):
        def __getitem__(self, box):
            return A[box][1:]

    class Fixed:
        shape, dtype = A.shape, A.dtype

        def __getitem__(self, box):
            return A[box]

    with pytest.raises(ValueError, match="slicing this Short gave shape"):
        gs.sum(Short(A))
    with pytest.raises(ValueError, match="read-only"):
        gs.negative(A, out=Fixed())
