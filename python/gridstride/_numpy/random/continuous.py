"""The distributions of real numbers that are formulas in uniform and normal draws."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._array.array import Array
from ..._array.value import Value
from ..._runtime.types import Shape
from .draws import Draws
from .stream import Stream, method, not_negative, positive, real, require


def _triangular(d: Draws, left: Any, mode: Any, right: Any) -> Value:
    u, width = d.uniform(), right - left
    rising = left + _core.sqrt(u * width * (mode - left))
    falling = right - _core.sqrt((1 - u) * width * (right - mode))
    return _core.where(u * width <= mode - left, rising, falling)


def _wald(d: Draws, mean: Any, scale: Any) -> Value:
    """Choose one of the two roots of Michael, Schucany and Haas (1976), without cancellation."""
    y = _core.square(d.normal()) * mean / (2 * scale)
    ratio = 1 + y + _core.sqrt(y * (y + 2))
    return _core.where(d.uniform() * (1 + ratio) <= ratio, mean / ratio, mean * ratio)


def _von_mises(d: Draws, mu: Any, kappa: Any) -> Any:
    """Use the method of Best and Fisher (1979). A very narrow distribution is a normal one."""
    k = _core.clip(kappa, 1e-12, 1e7)
    r = 1 + _core.sqrt(1 + 4 * k * k)
    rho = 2 * k / (r + _core.sqrt(2 * r))
    s = (1 + rho * rho) / (2 * rho)

    def attempt() -> tuple[Value, Value]:
        z = _core.cos(math.pi * d.uniform())
        cosine = (1 + s * z) / (s + z)
        y = k * (s - cosine)
        return cosine, ~(_core.log(y / d.open_uniform()) + 1 - y < 0)

    sign, normal = _core.where(d.uniform() < 0.5, -1, 1), d.normal()
    angle = sign * _core.arccos(d.first_accepted(attempt).clip(-1, 1))
    angle = _core.where(kappa > 1e7, normal / _core.sqrt(kappa), angle)
    return (angle + mu + math.pi) % (2 * math.pi) - math.pi


class Continuous(Stream):
    @method
    def random(self, size: Shape | None = None, dtype: DTypeLike = float, out: Any = None) -> Any:
        """Draw floats evenly from 0 up to but not including 1.

        size: The shape of the result. By default it is a scalar.
        dtype: float32 or float64.
        out: An array to fill, of that dtype.
        returns: An Array.

        >>> bool(gs.random.default_rng(0).random(100).max() < 1)
        True
        """
        return self._draw_floats(Draws.uniform, size, dtype, out)

    @method
    def standard_normal(
        self, size: Shape | None = None, dtype: DTypeLike = float, out: Any = None
    ) -> Any:
        """Draw from the normal distribution with mean 0 and deviation 1.

        size: The shape of the result. By default it is a scalar.
        dtype: float32 or float64.
        out: An array to fill, of that dtype.
        returns: An Array.

        >>> round(float(gs.random.default_rng(0).standard_normal(10_000).std()), 1)
        1.0
        """
        return self._draw_floats(Draws.normal, size, dtype, out)

    @method
    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw floats evenly from an interval.

        low, high: The ends of the interval.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).uniform(2, 4, 10_000).mean()), 1)
        3.0
        """
        low = real(low)
        width = _core.subtract(real(high), low)
        if not np.all(np.isfinite(width)):
            raise OverflowError("high - low exceeds the range of float64")
        require(self._takes_reversed_bounds or width >= 0, "high - low < 0")
        return self._draw(lambda d, a, b: a + b * d.uniform(), size, low, width)

    @method
    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw from a normal distribution.

        loc: The mean.
        scale: The standard deviation.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).normal(5, 2, 10_000).mean()))
        5
        """
        loc, scale = real(loc), not_negative(scale, "scale")
        return self._draw(lambda d, a, b: a + b * d.normal(), size, loc, scale)

    @method
    def exponential(self, scale: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw from an exponential distribution.

        scale: The mean.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).exponential(3, 10_000).mean()))
        3
        """
        scale = not_negative(scale, "scale")
        return self._draw(lambda d, b: b * d.exponential(), size, scale)

    @method
    def standard_exponential(
        self,
        size: Shape | None = None,
        dtype: DTypeLike = float,
        method: str = "zig",
        out: Any = None,
    ) -> Any:
        """Draw from the exponential distribution with mean 1.

        size: The shape of the result. By default it is a scalar.
        dtype: float32 or float64.
        method: Accepted as in NumPy. It has no effect.
        out: An array to fill, of that dtype.
        returns: An Array.

        >>> round(float(gs.random.default_rng(0).standard_exponential(10_000).mean()))
        1
        """
        return self._draw_floats(Draws.exponential, size, dtype, out)

    @method
    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw numbers whose logarithms are normal.

        mean, sigma: The mean and the standard deviation of the logarithms.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).lognormal(2, 0.01, size=10_000).mean()))
        7
        """
        mean, sigma = real(mean), not_negative(sigma, "sigma")
        return self._draw(lambda d, a, b: _core.exp(a + b * d.normal()), size, mean, sigma)

    @method
    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw from a Laplace distribution, which is an exponential one on both sides.

        loc, scale: Its place, and its width.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).laplace(5, size=10_000).mean()))
        5
        """

        def formula(d: Draws, loc: Any, scale: Any) -> Any:
            u = d.open_uniform()
            return loc + scale * _core.copysign(_core.log(2 * _core.minimum(u, 1 - u)), u - 0.5)

        return self._draw(formula, size, real(loc), not_negative(scale, "scale"))

    @method
    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw from a logistic distribution.

        loc, scale: Its place, and its width.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).logistic(5, size=10_000).mean()))
        5
        """
        logit = _core.SPECIAL_OPS["logit"]
        return self._draw(
            lambda d, a, b: a + b * logit(d.open_uniform()),
            size,
            real(loc),
            not_negative(scale, "scale"),
        )

    @method
    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw from a Gumbel distribution, which is that of the largest of many values.

        loc, scale: Its place, and its width.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).gumbel(5, 0.1, size=10_000).mean()))
        5
        """
        return self._draw(
            lambda d, a, b: a - b * _core.log(-_core.log(d.open_uniform())),
            size,
            real(loc),
            not_negative(scale, "scale"),
        )

    @method
    def standard_cauchy(self, size: Shape | None = None) -> Array:
        """Draw from the Cauchy distribution with its peak at 0 and a half width of 1.

        size: The shape of the result. By default it is a scalar.
        returns: A float64 Array.

        >>> round(float(gs.median(abs(gs.random.default_rng(0).standard_cauchy(10_000)))))
        1
        """
        return self._draw(lambda d: _core.tan(math.pi * (d.open_uniform() - 0.5)), size)

    @method
    def rayleigh(self, scale: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw the lengths of vectors of two normal numbers.

        scale: The standard deviation of those.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).rayleigh(4, size=10_000).mean()))
        5
        """
        scale = not_negative(scale, "scale")
        return self._draw(lambda d, b: b * _core.sqrt(2 * d.exponential()), size, scale)

    @method
    def weibull(self, a: Any, size: Shape | None = None) -> Array:
        """Draw from a Weibull distribution of scale 1.

        a: Its shape.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).weibull(2, size=10_000).mean()), 1)
        0.9
        """

        def formula(d: Draws, a: Any) -> Value:
            return _core.where(a == 0, 0.0, d.exponential() ** (1 / a))

        return self._draw(formula, size, not_negative(a, "a"))

    @method
    def pareto(self, a: Any, size: Shape | None = None) -> Array:
        """Draw from a Lomax distribution, which is Pareto's less 1.

        a: Its shape.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).pareto(11, size=10_000).mean()), 1)
        0.1
        """
        return self._draw(lambda d, a: _core.expm1(d.exponential() / a), size, positive(a, "a"))

    @method
    def power(self, a: Any, size: Shape | None = None) -> Array:
        """Draw between 0 and 1, with a density in proportion to `x ** (a - 1)`.

        a: The exponent, plus 1.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).power(4, size=10_000).mean()), 1)
        0.8
        """
        return self._draw(lambda d, a: d.uniform() ** (1 / a), size, positive(a, "a"))

    @method
    def triangular(self, left: Any, mode: Any, right: Any, size: Shape | None = None) -> Array:
        """Draw from a triangular distribution.

        left, mode, right: Where its density starts, peaks and ends.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).triangular(0, 3, 6, size=10_000).mean()))
        3
        """
        left, mode, right = map(real, (left, mode, right))
        require(~(left > mode), "left > mode")
        require(~(mode > right), "mode > right")
        require(left != right, "left == right")
        return self._draw(_triangular, size, left, mode, right)

    @method
    def wald(self, mean: Any, scale: Any, size: Shape | None = None) -> Array:
        """Draw from a Wald, or inverse Gaussian, distribution.

        mean: Its mean.
        scale: Its shape. The variance is `mean ** 3 / scale`.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).wald(3, 9, size=10_000).mean()))
        3
        """
        return self._draw(_wald, size, positive(mean, "mean"), positive(scale, "scale"))

    @method
    def vonmises(self, mu: Any, kappa: Any, size: Shape | None = None) -> Array:
        """Draw angles from a von Mises distribution.

        mu: Its centre.
        kappa: How concentrated it is.
        returns: A float64 Array, from -pi to pi.

        >>> round(float(gs.random.default_rng(0).vonmises(1, 50, size=10_000).mean()))
        1
        """
        return self._draw(_von_mises, size, real(mu), not_negative(kappa, "kappa"))
