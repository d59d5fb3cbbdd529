"""Conversions between dtypes."""

import numpy as np
import pytest
from support.comparisons import assert_same, quietly
from support.data import DTYPES, values

import gridstride as gs


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_every_cast(backend, source):
    for target in DTYPES:
        # The cast of a float that is out of an integer's range is unspecified.
        exact = source.kind in "biu" or target.kind in "bfc"
        a = values(200, source, special=exact)
        a = a if exact or target.kind == "i" else np.abs(a).astype(source)
        with quietly():
            assert_same(gs.asarray(a).astype(target), a.astype(target))


def test_every_half_survives_and_doubles_round_to_it_once(backend):
    halves = np.arange(2**16, dtype="u2").view("f2")
    with quietly():
        assert_same(gs.asarray(halves).astype("f4"), halves.astype("f4"))
        finite = np.sort(halves[np.isfinite(halves)].astype("f8"))
        ties = np.append((finite[1:] + finite[:-1]) / 2, 65520)
        for x in (ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), ties.astype("f4")):
            assert_same(gs.asarray(x).astype("f2"), x.astype("f2"))
