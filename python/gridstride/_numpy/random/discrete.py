"""The distributions of integers."""

import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._array.array import Array
from ..._array.layout import as_shape
from ..._array.value import Value
from ..._inputs.operands import as_operand
from ..._runtime.types import Shape
from .draws import Draws
from .stream import Stream, method, real, require

LARGEST_COUNT = 2.0**63 - 1024  # the last float64 that an int64 holds
LARGEST_MEAN = 2.0**63 - 10 * 2.0**31.5  # that leaves room for ten deviations


def whole(x: Any) -> Any:
    if np.ndim(x) or isinstance(x, _core.Value):
        x = as_operand(x)
        return x if x.dtype.kind in "iu" else x.astype(np.int64)
    return int(x) if isinstance(x, float | np.floating | np.bool) else operator.index(x)


def _as_count(x: Value) -> Value:
    return _core.minimum(x, LARGEST_COUNT).astype(np.int64)


def _trials_until_success(d: Draws, log_of_failure: Any) -> Value:
    return _as_count(1 + _core.floor(_core.log(d.open_uniform()) / log_of_failure))


def _log_series(d: Draws, p: Any) -> Value:
    """This is a geometric distribution whose probability is itself random (Kemp, 1981)."""
    return _trials_until_success(d, _core.log1p(-_core.exp(d.open_uniform() * _core.log1p(-p))))


def _zipf(d: Draws, a: Any) -> Value:
    """Reject from a Pareto distribution (Devroye, 1986), which is cut off where int64 ends."""
    power = a - 1

    def fall(ratio: Any) -> Value:
        """Return 1 - (1 + ratio) ** -power, accurately."""
        return -_core.expm1(-power * _core.log1p(ratio))

    def attempt() -> tuple[Value, Value]:
        x = _core.floor(_core.exp(-_core.log1p(-d.uniform() * fall(LARGEST_COUNT)) / power))
        return x, d.uniform() * x * fall(1 / x) <= fall(1.0)

    return _as_count(d.first_accepted(attempt))


class Discrete(Stream):
    @method
    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Shape | None = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Array:
        """Draw integers evenly from an interval.

        low, high: The least integer, and the limit. One alone is the limit, from 0.
        dtype: An integer dtype, or bool.
        endpoint: Whether `high` itself can be drawn.
        returns: An Array.

        >>> int(gs.random.default_rng(0).integers(1, 6, 1000, endpoint=True).max())
        6
        """
        dtype = np.dtype(dtype)
        if dtype.kind not in "biu":
            raise TypeError(f"the dtype must be an integer or bool, not {dtype}")
        low, high = map(whole, (0, low) if high is None else (low, high))
        least, most = (
            (0, 1) if dtype.kind == "b" else (np.iinfo(dtype.name).min, np.iinfo(dtype.name).max)
        )
        require(low >= least, f"low is out of bounds for {dtype}")
        require(high <= most + (not endpoint), f"high is out of bounds for {dtype}")
        if size is None or 0 not in as_shape(size):
            require(low <= high if endpoint else low < high, "low >= high")

        def draw(d: Draws, low: Any, high: Any) -> Any:
            count = _core.add(_core.subtract(high, low), endpoint)
            return (d.below(count) + low).astype(dtype)

        wrapped = (
            np.uint64(x % 2**64) if isinstance(x, int) else x.astype("u8") for x in (low, high)
        )
        return self._draw(draw, size, *wrapped)

    @method
    def poisson(self, lam: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw from a Poisson distribution.

        lam: Its mean.
        returns: An int64 Array.

        >>> round(float(gs.random.default_rng(0).poisson(3, size=10_000).mean()))
        3
        """
        lam = real(lam)
        require(lam >= 0, "lam < 0 or lam is NaN")
        require(lam <= LARGEST_MEAN, "lam value too large")
        return self._draw(lambda d, mean: _as_count(d.poisson(mean)), size, lam)

    @method
    def binomial(self, n: Any, p: Any, size: Shape | None = None) -> Array:
        """Draw the numbers of successes in some trials.

        n: The number of trials.
        p: The probability of a success.
        returns: An int64 Array.

        >>> round(float(gs.random.default_rng(0).binomial(10, 0.3, size=10_000).mean()))
        3
        """
        n, p = as_operand(whole(n)).astype(np.int64)[()], real(p)
        require(n >= 0, "n < 0")
        require((p >= 0) & (p <= 1), "p < 0, p > 1 or p is NaN")
        return self._draw(Draws.binomial, size, n, p)

    @method
    def negative_binomial(self, n: Any, p: Any, size: Shape | None = None) -> Array:
        """Draw the numbers of failures before so many successes.

        n: The number of successes, which need not be whole.
        p: The probability of a success.
        returns: An int64 Array.

        >>> round(float(gs.random.default_rng(0).negative_binomial(3, 0.5, size=10_000).mean()))
        3
        """
        n, p = real(n), real(p)
        require(n > 0, "n <= 0 or n is NaN")
        require((p > 0) & (p <= 1), "p <= 0, p > 1 or p is NaN")
        require((1 - p) * (n + 10 * n**0.5) <= p * LARGEST_MEAN, "n too large or p too small")
        return self._draw(
            lambda d, n, p: _as_count(d.poisson(d.gamma(n) * (1 - p) / p)), size, n, p
        )

    @method
    def geometric(self, p: Any, size: Shape | None = None) -> Array:
        """Draw the numbers of trials up to and including the first success.

        p: The probability of a success.
        returns: An int64 Array.

        >>> round(float(gs.random.default_rng(0).geometric(0.25, size=10_000).mean()))
        4
        """
        p = real(p)
        require((p > 0) & (p <= 1), "p <= 0, p > 1 or p is NaN")
        return self._draw(lambda d, p: _trials_until_success(d, _core.log1p(-p)), size, p)

    @method
    def logseries(self, p: Any, size: Shape | None = None) -> Array:
        """Draw each k from 1 up, with a probability in proportion to `p ** k / k`.

        p: A number from 0 up to but not including 1.
        returns: An int64 Array.

        >>> round(float(gs.random.default_rng(0).logseries(0.7, size=10_000).mean()))
        2
        """
        p = real(p)
        require((p >= 0) & (p < 1), "p < 0, p >= 1 or p is NaN")
        return self._draw(_log_series, size, p)

    @method
    def zipf(self, a: Any, size: Shape | None = None) -> Array:
        """Draw each k from 1 up, with a probability in proportion to `k ** -a`.

        a: A number above 1.
        returns: An int64 Array.

        >>> round(float(gs.random.default_rng(0).zipf(9, size=10_000).mean()))
        1
        """
        a = real(a)
        require(a > 1, "a <= 1 or a is NaN")
        return self._draw(_zipf, size, a)

    @method
    def bytes(self, length: int) -> Any:
        """Draw bytes.

        length: How many.
        returns: A `bytes` object, on the host.

        >>> len(gs.random.default_rng(0).bytes(5))
        5
        """
        return self._draw(Draws.word, -(-length // 8)).tobytes()[:length]
