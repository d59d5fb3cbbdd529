"""Pickling and copying Arrays and functions."""

import copy
import pickle
from pathlib import Path

import numpy as np
from support.comparisons import assert_same, shard_lengths
from support.data import values

import gridstride as gs


def test_pickling_and_copying(backend):
    a = values((5, 7), "c8")
    x = gs.scatter(a, backend.four, axis=1, sizes=[0, 3, 3, 1])
    for twin in (pickle.loads(pickle.dumps(x)), copy.copy(x), copy.deepcopy(x)):
        assert (twin.devices, shard_lengths(twin)) == (x.devices, [0, 3, 3, 1])
        twin += 1
        assert_same(twin, a + 1)
    assert_same(x, a)


def test_a_pickle_of_format_1_opens_even_without_its_gpus(backend):
    x = pickle.loads((Path(__file__).parents[1] / "data" / "array-format-1.pickle").read_bytes())
    assert (x.devices, shard_lengths(x)) == ((gs.Device(backend.device),) * 2, [1, 2])
    assert_same(x, np.arange(6, dtype="i2").reshape(2, 3))


def test_functions_pickle_by_name():
    for function in (gs.hypot, gs.special.erf, gs.roll, gs.linalg.norm, gs.where, gs.dot):
        assert pickle.loads(pickle.dumps(function)) is function


def test_a_pickled_generator_of_format_1_goes_on_with_the_same_numbers(backend):
    path = Path(__file__).parents[1] / "data" / "generator-format-1.pickle"
    assert pickle.loads(path.read_bytes()).integers(0, 1000, 4).tolist() == [110, 422, 123, 390]
