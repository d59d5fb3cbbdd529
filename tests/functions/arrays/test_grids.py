"""Ranges, grids and indices that are made from numbers."""

import numpy as np
import pytest
from support.beside_numpy import assert_matches

import gridstride as gs

CALLS = [
    lambda xp: xp.mgrid[1:4],
    lambda xp: xp.mgrid[-1:1:5j],
    lambda xp: xp.mgrid[:3, 0:1:0.3, 2:3:2j],
    lambda xp: tuple(xp.ogrid[:2, 1:7:2]),
    lambda xp: xp.r_[1:4, 0, xp.arange(2.0), -1:1:3j],
    lambda xp: xp.r_[xp.ones(2, "f4"), 3.5],
    lambda xp: xp.r_["0,2", xp.arange(2), [3, 4]],
    lambda xp: xp.r_["1,2,0", xp.arange(2), [3, 4]],
    lambda xp: xp.c_[xp.arange(3), xp.ones((3, 2)), 4:7],
    lambda xp: xp.logspace(0, [1, 2], 4, base=np.array([[2], [3]]), axis=1),
    lambda xp: xp.logspace(1, 3, 3, endpoint=False, dtype="f4"),
    lambda xp: xp.geomspace(-1, [-8, -1000], 4, axis=-1),
    lambda xp: xp.geomspace(1j, 1000j, 4),
    lambda xp: xp.tri(3, 4, -1, bool),
    lambda xp: xp.diag_indices(3, 3),
    lambda xp: xp.diag_indices_from(xp.eye(2)),
    lambda xp: xp.tril_indices_from(xp.ones((3, 4)), 1),
    lambda xp: xp.triu_indices_from(xp.ones((3, 4))),
    lambda xp: xp.mask_indices(4, xp.tril, -1),
    lambda xp: xp.fromfunction(lambda i, j, k: k * i - j, (2, 3), k=10),
    lambda xp: xp.require(xp.ones((2, 3)).T, "f4", ["C", "O"]),
    lambda xp: xp.asarray_chkfinite([1, 2]),
]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("is_split", [False, True])
def test_beside_numpy(backend, call, is_split):
    gs.set_default_device(backend.four if is_split else backend.device)
    assert_matches(call(gs), call(np), True, "")


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.geomspace(0, 1),
        lambda xp: xp.diag_indices_from(xp.ones((2, 3))),
        lambda xp: xp.asarray_chkfinite([np.inf]),
        lambda xp: xp.block([[xp.ones(2)], xp.ones(2)]),
    ],
)
@pytest.mark.parametrize("xp", [np, gs], ids=["numpy", "gridstride"])
def test_refused(backend, xp, call):
    with pytest.raises(ValueError):
        call(xp)
