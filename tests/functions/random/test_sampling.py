"""Samples, permutations, NumPy's older functions, and streams that must not repeat each other."""

import collections
import pickle

import numpy as np
import pytest
from support.comparisons import assert_same
from support.processes import in_child

import gridstride as gs

stats = pytest.importorskip("scipy.stats")


def test_every_order_is_as_likely(backend):
    rows = gs.random.default_rng(0).permuted(np.tile(np.arange(4), (2400, 1)), axis=1)
    counts = collections.Counter(map(tuple, rows.tolist()))
    assert len(counts) == 24 and stats.chisquare(list(counts.values())).pvalue > 1e-4


def test_choice_follows_its_probabilities(backend):
    p = np.array([0.1, 0, 0.6, 0.3])
    counts = np.bincount(gs.gather(gs.random.default_rng(0).choice(4, 5000, p=p)))
    assert counts[1] == 0 and stats.chisquare(counts[p > 0], 5000 * p[p > 0]).pvalue > 1e-4


@pytest.mark.parametrize("population", [30, 1000])
def test_a_sample_without_replacement_is_distinct_and_even(backend, population):
    generator = gs.random.default_rng(0)
    samples = np.array([generator.choice(population, 20, False).tolist() for _ in range(15)])
    assert all(len(set(sample)) == 20 for sample in samples)
    for half in (samples[:, :10], samples[:, 10:]):
        assert stats.binomtest(int((half < population // 2).sum()), 150).pvalue > 1e-4


def test_heavy_elements_are_drawn_first(backend):
    p = np.r_[np.full(100, 1e-3), np.full(100, 9e-3), np.zeros(100)]
    sample = gs.gather(gs.random.default_rng(0).choice(300, 200, False, p))
    assert sorted(sample) == list(range(200)) and (sample[:40] >= 100).sum() > 28


def test_choice_of_rows_and_of_strings(backend):
    generator, table = gs.random.default_rng(0), np.arange(12).reshape(2, 6)
    columns = gs.gather(generator.choice(table, (3, 4), axis=1))
    assert columns.shape == (2, 3, 4) and (columns[1] - columns[0] == 6).all()
    assert generator.choice(["a", "b"]) in "ab" and generator.choice(0, 0).shape == (0,)


@pytest.mark.parametrize("kind", [gs.asarray, np.array, np.ndarray.tolist])
def test_shuffle_keeps_every_row(backend, kind):
    table = np.arange(40).reshape(20, 2)
    gs.random.default_rng(0).shuffle(x := kind(table))
    assert_same(x, gs.random.default_rng(0).permutation(table))
    assert np.asarray(x).tolist() != table.tolist() == sorted(np.asarray(x).tolist())


def test_the_older_functions_follow_the_seed(backend):
    def draws(random):
        return [random.rand(2, 3), random.randn(), random.randint(9, size=4), random.poisson(3, 2)]

    gs.random.seed(5)
    state = pickle.loads(pickle.dumps(gs.random.RandomState(5)))
    for first, second, numpys in zip(draws(gs.random), draws(state), draws(np.random), strict=True):
        assert_same(first, second)
        assert (first.shape, first.dtype) == (np.shape(numpys), np.asarray(numpys).dtype)


def test_spawned_streams_differ_and_can_be_made_again(backend):
    def family():
        parent = gs.random.default_rng(0)
        children = parent.spawn(2) + parent.spawn(1)
        return [float(each.random()) for each in (parent, *children, *children[0].spawn(2))]

    assert family() == family() and len(set(family())) == 6


def test_forked_processes_do_not_repeat_each_other():
    code = """
        import os
        gs.random.seed(0)
        generator = gs.random.default_rng()
        def report():
            print(float(gs.random.rand()), float(generator.random()), flush=True)
        for _ in range(2):
            if not os.fork():
                report()
                os._exit(0)
            os.wait()
        report()
    """
    assert len(set(in_child(code, GRIDSTRIDE_DEVICE="cpu").stdout.split())) == 6


def test_what_is_absent_has_a_remedy():
    for owner in (gs.random, gs.random.default_rng()):
        with pytest.raises(AttributeError, match="draw on the host"):
            _ = owner.hypergeometric
