"""Arrays as Dask's chunks."""

import numpy as np
import pytest
from support.data import values
from support.processes import child_environment

import gridstride as gs

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")


@gs.fuse
def softsign(x):
    return x / (1 + abs(x))


def check_chunks(device):
    a = values((60, 50), "f8")
    x = da.from_array(a, chunks=(25, 20)).map_blocks(gs.asarray, device=device)
    assert isinstance(x._meta, gs.Array)
    cases = [
        (x * x + 1, a * a + 1),
        (x.map_blocks(softsign), a / (1 + abs(a))),
        (x[:0].sum(), 0),
        (x.argmax(), a.argmax()),
        (x.argmin(0), a.argmin(0)),
        (da.percentile(x[:25, 0], [30, 50]), np.percentile(a[:25, 0], [30, 50])),
        (x.astype("c16").var(), a.var()),
    ]
    for name in ("sum", "mean", "var", "min", "max"):
        cases += [
            (getattr(x, name)(axis=axis), getattr(a, name)(axis=axis)) for axis in (None, 0, 1)
        ]
    cases += [
        (da.zeros_like(x), np.zeros_like(a)),
        (da.where(x > 0, x, -1), np.where(a > 0, a, -1)),
        (x.cumsum(0), a.cumsum(0)),
        (da.cumsum(x, 1, method="blelloch"), a.cumsum(1)),
        (da.histogram(x, 9, (-5, 5))[0], np.histogram(a, 9, (-5, 5))[0]),
        (x @ x.T, a @ a.T),
        (da.dot(x, x[0]), a @ a[0]),
    ]
    with_an_empty_chunk = da.from_array(a[0], chunks=((20, 0, 30),)).map_blocks(
        gs.asarray, device=device
    )
    cases.append((with_an_empty_chunk.max(), a[0].max()))
    for got, (_, want) in zip(da.compute(*(lazy for lazy, _ in cases)), cases, strict=True):
        assert isinstance(got, gs.Array)
        np.testing.assert_allclose(gs.gather(got), want, rtol=1e-12, atol=1e-13)


def test_threads(backend):
    check_chunks(backend.device)


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_two_worker_processes(backend):
    environment = {
        "PYTHONPATH": child_environment()["PYTHONPATH"],
        "GRIDSTRIDE_DEVICE": backend.device,
    }
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        env=environment,
    )
    with cluster, distributed.Client(cluster):
        check_chunks(backend.device)
