"""Random Arrays, which are the same on any number of devices.

>>> gs.random.default_rng(7).random((2, 3)).shape
(2, 3)
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from ._numpy.random.generator import Generator, RandomState, absent
from ._runtime.device import DevicesLike
from ._runtime.help import documented

__all__ = [
    "Generator", "RandomState", "beta", "binomial", "bytes", "chisquare", "choice", "default_rng",
    "dirichlet", "exponential", "f", "gamma", "geometric", "get_state", "gumbel", "laplace",
    "logistic", "lognormal", "logseries", "multinomial", "multivariate_normal", "negative_binomial",
    "noncentral_chisquare", "noncentral_f", "normal", "pareto", "permutation", "poisson", "power",
    "rand", "randint", "randn", "random", "random_integers", "random_sample", "ranf", "rayleigh",
    "sample", "seed", "set_state", "shuffle", "standard_cauchy", "standard_exponential",
    "standard_gamma", "standard_normal", "standard_t", "triangular", "uniform", "vonmises", "wald",
    "weibull", "zipf",
]  # fmt: skip

_SEEDS = ("SeedSequence", "BitGenerator", "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


@documented
def default_rng(seed: Any = None, *, device: DevicesLike | None = None) -> Generator:
    """Make a generator of random Arrays.

    seed: Anything that NumPy takes as a seed. By default it is unpredictable.
    device: Where the Arrays are made. The numbers do not depend on it.
    returns: A Generator.
    differs: The stream is not NumPy's, so the same seed gives other numbers.

    >>> a, b = (gs.random.default_rng(7, device=d).random(5) for d in ("cpu", ["cpu", "cpu"]))
    >>> gs.array_equal(a, b)
    True
    """
    return (
        seed if isinstance(seed, Generator) and device is None else Generator(seed, device=device)
    )


# The functions of NumPy's older interface share one stream. A forked process gets another.
_shared = RandomState()
beta = _shared.beta
binomial = _shared.binomial
bytes = _shared.bytes
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
f = _shared.f
gamma = _shared.gamma
geometric = _shared.geometric
get_state = _shared.get_state
gumbel = _shared.gumbel
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
logseries = _shared.logseries
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
noncentral_chisquare = _shared.noncentral_chisquare
noncentral_f = _shared.noncentral_f
normal = _shared.normal
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
power = _shared.power
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = _shared.random
random_integers = _shared.random_integers
random_sample = _shared.random_sample
rayleigh = _shared.rayleigh
seed = _shared.seed
set_state = _shared.set_state
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
uniform = _shared.uniform
vonmises = _shared.vonmises
wald = _shared.wald
weibull = _shared.weibull
zipf = _shared.zipf
ranf = sample = random_sample

if not TYPE_CHECKING:  # where it would make every name look right to a type checker

    def __getattr__(name: str) -> object:
        if name in _SEEDS:  # NumPy's own, which serve as seeds here
            return getattr(np.random, name)
        raise absent("module 'gridstride.random'", name)
