"""Random numbers: their distributions, and their independence of placement."""

import copy
import pickle

import numpy as np
import pytest
from support.comparisons import assert_same

import gridstride as gs

stats = pytest.importorskip("scipy.stats")

DRAWS = {
    "random": (lambda g, n: g.random(n), stats.uniform()),
    "random float32": (lambda g, n: g.random(n, "f4"), stats.uniform()),
    "uniform": (lambda g, n: g.uniform(-2, 5, n), stats.uniform(-2, 7)),
    "standard_normal": (lambda g, n: g.standard_normal(n), stats.norm()),
    "standard_normal float32": (lambda g, n: g.standard_normal(n, "f4"), stats.norm()),
    "normal": (lambda g, n: g.normal(3, 0.5, n), stats.norm(3, 0.5)),
    "exponential": (lambda g, n: g.exponential(4, n), stats.expon(0, 4)),
    "integers": (
        lambda g, n: g.integers(3 << 62, size=n, dtype="u8"),
        stats.uniform(0, 3.0 * 2**62),
    ),
}


@pytest.mark.parametrize(
    ("counter", "key", "want"),
    [  # These are Random123's known answers for Philox4x32-10.
        ("0 0 0 0", "0 0", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
        ("ffffffff " * 4, "ffffffff " * 2, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
        (
            "243f6a88 85a308d3 13198a2e 03707344",
            "a4093822 299f31d0",
            "d16cfe09 94fdcceb 5001e420 24126ea1",
        ),
    ],
)
def test_philox_gives_its_published_vectors(backend, counter, key, want):
    def words(text):
        return np.array([int(word, 16) for word in text.split()], "u4")

    operands = [*words(counter).view("u8")[:, None], words(key).view("u8")]
    assert_same(gs._core.INTERNAL_OPS["philox"](*operands).view("u4"), words(want))


@pytest.mark.parametrize("name", DRAWS)
def test_distribution_and_independence(backend, name):
    draw, distribution = DRAWS[name]
    generator, n = gs.random.default_rng(1), min(backend.many, 10**6)
    first, second = (gs.gather(draw(generator, n)) for _ in range(2))
    u, v = (distribution.cdf(x.astype(float)) for x in (first, second))
    assert stats.kstest(u, "uniform").pvalue > 1e-4
    for tail in (u, 1 - u):
        assert stats.binomtest(int((tail < 1e-3).sum()), n, 1e-3).pvalue > 1e-4
    for pair in [(u, v), (u[::2], u[1::2]), (u[::4], u[2::4]), (u[1:-1:2], u[2::2])]:
        cells = np.histogram2d(*pair, 12, [(0, 1)] * 2)[0]
        assert stats.chisquare(cells.ravel()).pvalue > 1e-4


@pytest.mark.parametrize("name", DRAWS)
@pytest.mark.parametrize("shape", [(4099,), (37, 7), (3, 5, 64), ()], ids=str)
def test_values_depend_on_the_position_alone(backend, name, shape):
    def draw(device=None, shape=shape):
        return DRAWS[name][0](gs.random.default_rng(5, device=device), shape)

    want = gs.gather(draw())
    assert_same(draw(shape=want.size + 3)[: want.size].reshape(shape), want)
    assert_same(gs.fuse(draw)(block=33, grid=3), want)
    if shape:
        assert len(draw(backend.four).shards) == 4
        assert_same(draw(backend.four), want)
        assert_same(gs.fuse(lambda: draw()[::-1][1:].T * 1)(), want[::-1][1:].T)
        assert_same(gs.fuse(lambda: draw(backend.four).max(axis=-1))(), want.max(axis=-1))
    if name.startswith(("random", "integers", "uniform")):
        assert_same(draw("cpu"), want)
    else:
        np.testing.assert_allclose(gs.gather(draw("cpu")), want, 1e-5, 1e-5)


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "i2", "u4", "i8", "u8"])
def test_integers_reach_both_ends_evenly(backend, dtype):
    generator = gs.random.default_rng(2)
    least, most = (0, 1) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for low, high in [(least, min(most, least + 6)), (max(least, most - 2), most)]:
        x = gs.gather(generator.integers(low, high, 7000, dtype, endpoint=True))
        found, counts = np.unique(x, return_counts=True)
        assert x.dtype == dtype and found.tolist() == list(range(low, high + 1))
        assert stats.chisquare(counts).pvalue > 1e-4
    whole = gs.gather(generator.integers(least, most + 1, 7000, dtype))
    assert abs((whole > (least + most) // 2).mean() - 0.5) < 0.03


def test_parameters_broadcast(backend, place):
    generator, centres = gs.random.default_rng(3), np.array([0.0, 100, 200])
    x = generator.normal(place(centres), [[0], [1]])
    assert_same(x[0], centres)
    assert x.shape == (2, 3) and 0 < abs(gs.gather(x[1]) - centres).min() < 5
    assert_same(generator.integers(place([0, 5]), [1, 6], (3, 2)), [[0, 5]] * 3)
    out = place(np.zeros(9))
    assert generator.random(out=out) is out and out.all()


def test_a_pickled_generator_goes_on_where_it_was(backend):
    generator = gs.random.default_rng([1, 2], device=backend.four)
    before = generator.random(8)
    twins = [pickle.loads(pickle.dumps(generator)), copy.deepcopy(generator)]
    after = generator.random(8)
    assert not (before == after).any() and gs.random.default_rng(generator) is generator
    for twin in twins:
        again = twin.random(8)
        assert_same(again, gs.gather(after))
        assert again.devices == after.devices
    assert not (gs.random.default_rng().random(8) == gs.random.default_rng().random(8)).any()


def test_fused_draws_take_no_memory(backend):
    def circle(n):
        generator = gs.random.default_rng(4)
        return 4 * (generator.random(n) ** 2 + generator.standard_normal(n) ** 2 < 1).mean()

    plan = gs.explain(gs.fuse(circle), 10**10)
    assert plan.passes == 1 and sum(s.bytes_written + s.bytes_read for s in plan.stages) < 10**6
    assert float(gs.fuse(circle)(5000)) == float(circle(5000))


@pytest.mark.parametrize(
    "call",
    [
        lambda g: g.random(-1),
        lambda g: g.random(3, "i4"),
        lambda g: g.random(3, out=np.empty(4)),
        lambda g: g.normal(0, -1),
        lambda g: g.normal([1, 2], 1, 3),
        lambda g: g.normal(1j),
        lambda g: g.exponential([1, -1]),
        lambda g: g.uniform(0, np.inf),
        lambda g: g.integers(0),
        lambda g: g.integers(5, 5),
        lambda g: g.integers(257, dtype="u1"),
        lambda g: g.integers(-1, 3, dtype="u4"),
        lambda g: g.integers(3, dtype=float),
    ],
)
def test_refused_as_by_numpy(backend, call):
    with pytest.raises((TypeError, ValueError, OverflowError)) as theirs:
        call(np.random.default_rng())
    with pytest.raises(theirs.type):
        call(gs.random.default_rng())
