"""Selections and joins decode each chunk of a store once, and never see stale values."""

import gc
import shutil
import tracemalloc
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values
from support.stores import Stored

import gridstride as gs
from gridstride._algorithms import indexing
from gridstride._fuse import parts
from gridstride._inputs import rereading, rows, stores
from gridstride._inputs.sources import source_of

A = values((240, 30, 20), "f4")
WITH_GAPS = np.ma.MaskedArray(A, np.random.default_rng(0).random(A.shape) < 0.2)
MONTHS = np.arange(240) // 10 % 12


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch, small_slabs):
    small_slabs(1 << 12)
    monkeypatch.setattr(parts, "STORE_SLAB_BYTES", 1 << 19)
    monkeypatch.setattr(indexing, "MIN_RUN", 1)
    monkeypatch.setattr(rows, "MIN_RUN", 1)
    monkeypatch.setattr(rereading, "IN_MEMORY_BYTES", A.nbytes)


@pytest.fixture
def in_a_file(monkeypatch):
    monkeypatch.setattr(rereading, "IN_MEMORY_BYTES", 0)


def monthly_means(x):
    return [x[month == MONTHS].mean(axis=0) for month in range(12)]


def check_monthly_means(a, chunks):
    """Return how often a chunk was read at most."""
    x = Stored(a, chunks)
    for got, want in zip(gs.fuse(monthly_means)(x), monthly_means(a), strict=True):
        assert_same(np.ma.getmaskarray(got), np.ma.getmaskarray(want))
        np.testing.assert_allclose(np.ma.filled(got, 0), np.ma.filled(want, 0), 1e-4, 1e-4)
    return x.reads.max()


@pytest.mark.parametrize("a", [A, WITH_GAPS], ids=["whole", "with gaps"])
@pytest.mark.parametrize("chunks", [(1, 30, 20), (7, 30, 20), (100, 8, 20), (240, 4, 7)], ids=str)
def test_monthly_means_read_each_chunk_once(backend, a, chunks):
    assert check_monthly_means(a, chunks) == 1


@pytest.mark.parametrize("a", [A, WITH_GAPS], ids=["whole", "with gaps"])
@pytest.mark.parametrize("chunks", [(100, 8, 20), (240, 4, 7)], ids=str)
def test_a_large_store_is_kept_when_it_is_needed_again(backend, in_a_file, a, chunks):
    assert check_monthly_means(a, chunks) == 2


def test_a_full_disk_only_costs_time(backend, in_a_file, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=0))
    assert check_monthly_means(A, (240, 4, 7)) == 12


@pytest.mark.parametrize(
    "call", [lambda xp, x: xp.cumsum(x, 0), lambda xp, x: xp.concatenate([x, A[:3]])]
)
def test_the_mask_is_not_read_apart(backend, call):
    x = Stored(WITH_GAPS, (8, 30, 20))
    got, want = call(gs, x), call(np.ma, WITH_GAPS)
    assert_same(got.mask, want.mask)
    np.testing.assert_allclose(got.filled(0), want.filled(0), 1e-4, 1e-2)
    assert x.reads.max() == 1


def test_masks_that_were_dropped_are_read_again(backend, monkeypatch):
    monkeypatch.setattr(rereading, "MAX_MASKS", 2)
    x = Stored(WITH_GAPS, (8, 30, 20))
    assert_same(gs.concatenate([x]).mask, WITH_GAPS.mask)
    assert x.reads.max() == 2


def test_a_write_is_seen_by_later_reads(backend):
    def change(x):
        before = float(x[::3].sum())
        x[1::3] = x[::3] + 1
        return before, float(x[1::3].sum()), float(x[::3].sum())

    a = np.round(A)
    assert gs.fuse(change)(Stored(a.copy(), (60, 8, 20))) == change(a)


def test_nothing_is_kept_after_the_call(backend):
    x = Stored(A.copy(), (60, 8, 20))
    every_third = gs.fuse(lambda x: x[::3].max())
    assert every_third(x) == A[::3].max()
    x[30:31] = 1e6
    assert every_third(x) == 1e6
    gc.collect()
    assert not any(store.source.x is x for store in stores._live.values())


@pytest.mark.parametrize("is_small", [True, False])
def test_any_boxes_from_any_threads(monkeypatch, is_small):
    monkeypatch.setattr(rereading, "IN_MEMORY_BYTES", A.nbytes * is_small)
    store = stores.open_store(source_of(Stored(WITH_GAPS, (50, 7, 6))), "mask")

    def check(seed):
        rng = np.random.default_rng(seed)
        ends = [np.sort(rng.choice(n + 1, 2, replace=False)) for n in A.shape]
        ranges = [range(start, stop, rng.choice([1, 1, 1, 2, 9])) for start, stop in ends]
        slab = tuple((r.start, len(r), r.step) for r in ranges)
        part, whole = (store, WITH_GAPS.mask) if seed % 2 else (store.values, A)
        assert_same(part.open(slab, True), whole[np.ix_(*ranges)])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(200)))


@pytest.mark.parametrize("a", [A, WITH_GAPS], ids=["whole", "with gaps"])
def test_whole_chunks_of_rows_need_no_temporary(backend, monkeypatch, a):
    monkeypatch.delattr(gs._inputs.scratch.Scratch, "_find")
    x = Stored(a, (5, 30, 20))
    got = gs.fuse(lambda x: x[MONTHS > 2, 3:].max(0))(x)
    assert_same(got, a[MONTHS > 2, 3:].max(0))
    assert_same(x.reads.ravel(), 1 * (MONTHS[::5] > 2))


@pytest.mark.parametrize(
    "key",
    [
        MONTHS == 3,
        MONTHS >= 0,
        MONTHS < 0,
        np.arange(20, 60, dtype="u1"),
        np.arange(60, 20, -1),
        np.arange(-20, 20),
        (MONTHS > 5, ..., slice(None, None, -2)),
        (MONTHS > 5, None),
    ],
    ids=range(8),
)
def test_selected_rows_are_numpys(backend, key):
    def views(x):
        rows = x[key]
        return rows + 0, rows[::-3].copy(), rows.reshape(-1)[5::7].copy(), rows.T.copy()

    for got, want in zip(gs.fuse(views)(Stored(A, (5, 8, 20))), views(A), strict=True):
        assert_same(got, want)


@pytest.mark.parametrize("key", [np.arange(230, 250), np.ones(200, bool)], ids=["past", "short"])
def test_bad_rows_are_refused(backend, key):
    with pytest.raises(IndexError):
        gs.fuse(lambda x: x[key].sum())(Stored(A, (5, 8, 20)))


def test_selected_rows_are_a_copy(backend):
    def change(x):
        first, second = x[MONTHS == 0], x[MONTHS == 1]
        second += 1
        x[:15] = x[100:115]
        x[[120]] = 0
        return first, second

    x, a = Stored(A.copy(), (5, 8, 20)), A.copy()
    for got, want in zip(gs.fuse(change)(x), change(a), strict=True):
        assert_same(got, want)
    assert_same(x[...], a)


def test_reductions_that_are_stacked_share_a_pass(backend):
    x = Stored(A, (5, 30, 20))
    got = gs.fuse(lambda x: np.stack([x.min(0), x.max(0)]))(x)
    assert_same(got, np.stack([A.min(0), A.max(0)]))
    assert x.reads.max() == 1


def test_memory_does_not_grow_with_the_number_of_selections(backend, monkeypatch):
    monkeypatch.setattr(stores, "KEPT_SLAB_BYTES", 1 << 18)
    x, groups = Stored(values((240, 4096), "f8"), (8, 4096)), np.arange(240) // 8
    maxima = gs.fuse(lambda x: [x[groups == group].max() for group in range(30)])
    tracemalloc.start()
    got = maxima(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x[...].nbytes / 3 and got == list(x[...].reshape(30, -1).max(1))


def test_small_stores_share_the_memory_for_kept_chunks(backend):
    xs = [Stored(A, (60, 8, 20)) for _ in range(20)]
    tracemalloc.start()
    got = gs.fuse(lambda xs: [x[::2].max() for x in xs])(xs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(xs) * A.nbytes / 2 and got == [A[::2].max()] * len(xs)
