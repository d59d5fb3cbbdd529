"""Each distribution beside SciPy's, at ordinary and at extreme parameters."""

import numpy as np
import pytest
from support.comparisons import assert_same

import gridstride as gs

stats = pytest.importorskip("scipy.stats")

# Each row has a method, its parameters, and the distribution that it must have.
CASES = [
    ("standard_exponential", (), stats.expon()),
    ("lognormal", (1, 2), stats.lognorm(2, scale=np.e)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("standard_cauchy", (), stats.cauchy()),
    ("rayleigh", (3,), stats.rayleigh(0, 3)),
    ("weibull", (0.3,), stats.weibull_min(0.3)),
    ("pareto", (2.5,), stats.lomax(2.5)),
    ("power", (0.2,), stats.powerlaw(0.2)),
    ("triangular", (1, 2, 5), stats.triang(0.25, 1, 4)),
    ("triangular", (1, 1, 5), stats.triang(0, 1, 4)),
    *(("wald", (2, s), stats.invgauss(2 / s, scale=s)) for s in (3, 1e-9)),
    *(("vonmises", (0, k), stats.vonmises(k)) for k in (1e-9, 2, 1e6, 1e9)),
    *(("gamma", (k, 2), stats.gamma(k, scale=2)) for k in (0.02, 0.9, 1, 7.5, 1e5)),
    ("standard_gamma", (1e22,), stats.norm(1e22, 1e11)),
    *(("beta", pair, stats.beta(*pair)) for pair in ((0.02, 3), (0.5, 0.5), (40, 1e4))),
    ("chisquare", (3,), stats.chi2(3)),
    ("noncentral_chisquare", (0.5, 30), stats.ncx2(0.5, 30)),
    *(("standard_t", (df,), stats.t(df)) for df in (0.5, 5, np.inf)),
    ("f", (3, 7), stats.f(3, 7)),
    ("noncentral_f", (3, 7, 2), stats.ncf(3, 7, 2)),
    *(("poisson", (mean,), stats.poisson(mean)) for mean in (1e-2, 3, 9.99, 10, 17, 1e4)),
    ("poisson", (1e18,), stats.norm(1e18, 1e9)),
    *(
        ("binomial", pair, stats.binom(*pair))
        for pair in ((1, 0.3), (19, 0.5), (20, 0.5), (300, 0.93), (1000, 0.5), (3000, 0.4))
    ),
    ("binomial", (10**18, 4e-18), stats.poisson(4)),
    ("binomial", (4 * 10**16, 0.5), stats.norm(2e16, 1e8)),
    ("negative_binomial", (2.5, 0.1), stats.nbinom(2.5, 0.1)),
    *(("geometric", (p,), stats.geom(p)) for p in (0.9, 1e-12)),
    ("logseries", (0.6,), stats.logser(0.6)),
    *(("zipf", (a,), stats.zipfian(a, 10**7)) for a in (2.2, 9)),
]


def sample_size(backend):
    return 4000 if backend.is_simulated else 100_000


def as_uniform(x, distribution):
    """Turns draws into uniform numbers. A count is spread over its step of the distribution."""
    if not hasattr(distribution.dist, "pmf"):
        return distribution.cdf(x.astype(float))
    counts, which = np.unique(x, return_inverse=True)
    low, high = distribution.cdf(counts - 1)[which], distribution.cdf(counts)[which]
    return low + (high - low) * np.random.default_rng(0).random(len(x))


@pytest.mark.parametrize(
    ("name", "parameters", "distribution"), CASES, ids=[str(row[:2]) for row in CASES]
)
def test_distribution(backend, name, parameters, distribution):
    n = sample_size(backend)
    x = gs.gather(getattr(gs.random.default_rng(1), name)(*parameters, size=n))
    assert x.dtype == getattr(np.random.default_rng(), name)(*parameters, size=1).dtype
    u = as_uniform(x, distribution)
    assert stats.kstest(u, "uniform").pvalue > 1e-4
    for tail in (u, 1 - u):
        assert stats.binomtest(int((tail < 2e-3).sum()), n, 2e-3).pvalue > 1e-4
    assert stats.pearsonr(u[::2], u[1::2]).pvalue > 1e-4


@pytest.mark.parametrize(
    ("draw", "want"),
    [
        (lambda g: g.gamma(0, size=9), 0.0),
        (lambda g: g.gamma(np.nan, size=9), np.nan),
        (lambda g: g.weibull(0, 9), 0.0),
        (lambda g: g.poisson(0, 9), 0),
        (lambda g: g.binomial(2**62 + 1, 1, 9), 2**62 + 1),
        (lambda g: g.binomial(0, 0.5, 9), 0),
        (lambda g: g.geometric(1, 9), 1),
        (lambda g: g.logseries(0, 9), 1),
        (lambda g: g.zipf(1e4, 9), 1),
        (lambda g: g.zipf(1 + 1e-12, 9) > 0, True),
        (lambda g: g.negative_binomial(3, 1, 9), 0),
        (lambda g: abs(g.beta(1e-200, 1e-200, 9) - 0.5), 0.5),
        (lambda g: g.dirichlet([1e-9, 0, 1e-9], 9).max(1), 1.0),
    ],
)
def test_limits(backend, draw, want):
    assert_same(draw(gs.random.default_rng(0)), np.full(9, want))


@pytest.mark.parametrize(
    "draw",
    [
        lambda g: g.gamma([1, -1]),
        lambda g: g.beta(0, 1),
        lambda g: g.poisson(np.nan),
        lambda g: g.poisson(1e19),
        lambda g: g.binomial(-1, 0.5),
        lambda g: g.binomial(3, 1.5),
        lambda g: g.geometric(0),
        lambda g: g.zipf(1),
        lambda g: g.triangular(0, 2, 1),
        lambda g: g.gamma([1, 2], size=3),
        lambda g: g.multinomial(3, [0.7, 0.7, 0]),
        lambda g: g.multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid="raise"),
        lambda g: g.choice(3, 4, replace=False),
        lambda g: g.choice(3, p=[0.5, 0.4, 0]),
        lambda g: g.choice(3, 2, False, [1, 0, 0]),
        lambda g: g.choice([]),
    ],
)
@pytest.mark.parametrize("xp", [np, gs], ids=["numpy", "gridstride"])
def test_bad_parameters(backend, xp, draw):
    with pytest.raises(ValueError):
        draw(xp.random.default_rng(0))


@pytest.mark.parametrize("side", [3, 20])
def test_multivariate_normal(backend, side):
    root, n = np.random.default_rng(0).normal(size=(side, side - 1)), sample_size(backend) // side
    mean, cov = np.arange(side), root @ root.T
    x = gs.gather(gs.random.default_rng(0).multivariate_normal(mean, cov, n))
    assert np.abs(x.mean(0) - mean).max() < 5 * (cov.max() / n) ** 0.5
    assert np.abs(np.cov(x.T) - cov).max() < 7 * cov.max() / n**0.5


def test_shares_have_the_right_margins(backend):
    generator, n = gs.random.default_rng(0), sample_size(backend)
    shares = gs.gather(generator.dirichlet([0.3, 2, 5], n))
    counts = gs.gather(generator.multinomial(50, [0.1, 0, 0.5, 0.15, 0], n))
    assert np.allclose(shares.sum(1), 1) and (counts.sum(1) == 50).all() and not counts[:, 1].any()
    margins = [(shares[:, 0], stats.beta(0.3, 7)), (shares[:, 2], stats.beta(5, 2.3))]
    margins += [(counts[:, 2], stats.binom(50, 0.5)), (counts[:, 4], stats.binom(50, 0.25))]
    for margin in margins:
        assert stats.kstest(as_uniform(*margin), "uniform").pvalue > 1e-4


@pytest.mark.parametrize(
    "draw",
    [
        lambda g: g.gamma(np.array([0.5, 3]), size=(19, 2)),
        lambda g: g.binomial([5, 500], 0.4, (19, 2)),
        lambda g: g.vonmises(0, 1, 19),
        lambda g: g.dirichlet(np.ones(20), 9),
        lambda g: g.multivariate_normal([0, 1], [[2, 1], [1, 2]], 19),
        lambda g: g.multinomial([9, 90], [0.2, 0.3, 0.5], (5, 2)),
        lambda g: g.choice(40, 19, p=np.full(40, 1 / 40)),
        lambda g: g.choice(10**12, 19, replace=False),
        lambda g: g.permutation(19),
    ],
)
def test_no_value_depends_on_the_split_or_the_launch(backend, draw):
    want = draw(gs.random.default_rng(3))
    assert_same(draw(gs.random.default_rng(3, device=backend.four)), want)
    assert_same(gs.fuse(lambda: draw(gs.random.default_rng(3)))(block=64, grid=1), want)
