"""The gamma distribution, and those that are made from it."""

import math
from typing import Any

from numpy.typing import DTypeLike

from ... import _core
from ..._array.array import Array
from ..._array.value import Value
from ..._runtime.types import Shape
from .draws import Draws
from .stream import Stream, method, not_negative, positive

_TINY = 1e-200  # With such parameters a beta draw is 0 or 1.


def _beta(d: Draws, a: Any, b: Any) -> Value:
    """Return x / (x + y) for two gamma draws. Without logarithms, tiny ones would give 0 / 0."""
    larger = _core.maximum(a, b)
    growth = _core.where(larger < _TINY, _TINY / larger, 1.0)  # which leaves only their ratio
    return _core.SPECIAL_OPS["expit"](d.log_gamma(a * growth) - d.log_gamma(b * growth))


def _student(d: Draws, freedom: Any) -> Value:
    variance = _core.where(freedom == math.inf, 1.0, d.chisquare(freedom) / freedom)
    return d.normal() / _core.sqrt(variance)


def _fisher(d: Draws, above: Any, below: Any, noncentrality: Any = None) -> Any:
    return d.chisquare(above, noncentrality) / above / (d.chisquare(below) / below)


class Gamma(Stream):
    @method
    def standard_gamma(
        self, shape: Any, size: Shape | None = None, dtype: DTypeLike = float, out: Any = None
    ) -> Any:
        """Draw from a gamma distribution of scale 1.

        shape: Its shape, which is also its mean.
        dtype: float32 or float64.
        out: An array to fill, of that dtype.
        returns: An Array.

        >>> round(float(gs.random.default_rng(0).standard_gamma(3, 10_000).mean()))
        3
        """
        shape = not_negative(shape, "shape")
        return self._draw_floats(lambda d, to, k: d.gamma(k).astype(to), size, dtype, out, shape)

    @method
    def gamma(self, shape: Any, scale: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw from a gamma distribution.

        shape, scale: Its parameters, whose product is its mean.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).gamma(3, 2, size=10_000).mean()))
        6
        """
        shape, scale = not_negative(shape, "shape"), not_negative(scale, "scale")
        return self._draw(lambda d, k, b: b * d.gamma(k), size, shape, scale)

    @method
    def beta(self, a: Any, b: Any, size: Shape | None = None) -> Array:
        """Draw from a beta distribution.

        a, b: Its parameters. The mean is `a / (a + b)`.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).beta(1, 4, size=10_000).mean()), 1)
        0.2
        """
        return self._draw(_beta, size, positive(a, "a"), positive(b, "b"))

    @method
    def chisquare(self, df: Any, size: Shape | None = None) -> Array:
        """Draw from a chi-square distribution.

        df: The number of degrees of freedom.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).chisquare(3, size=10_000).mean()))
        3
        """
        return self._draw(Draws.chisquare, size, positive(df, "df"))

    @method
    def noncentral_chisquare(self, df: Any, nonc: Any, size: Shape | None = None) -> Array:
        """Draw from a noncentral chi-square distribution.

        df: The number of degrees of freedom.
        nonc: The noncentrality.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).noncentral_chisquare(3, 2, size=10_000).mean()))
        5
        """
        return self._draw(Draws.chisquare, size, positive(df, "df"), not_negative(nonc, "nonc"))

    @method
    def standard_t(self, df: Any, size: Shape | None = None) -> Array:
        """Draw from Student's t distribution.

        df: The number of degrees of freedom.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).standard_t(30, 10_000).std()))
        1
        """
        return self._draw(_student, size, positive(df, "df"))

    @method
    def f(self, dfnum: Any, dfden: Any, size: Shape | None = None) -> Array:
        """Draw from an F distribution.

        dfnum, dfden: The degrees of freedom of the numerator and of the denominator.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).f(5, 50, size=10_000).mean()))
        1
        """
        return self._draw(_fisher, size, positive(dfnum, "dfnum"), positive(dfden, "dfden"))

    @method
    def noncentral_f(self, dfnum: Any, dfden: Any, nonc: Any, size: Shape | None = None) -> Array:
        """Draw from a noncentral F distribution.

        dfnum, dfden: The degrees of freedom of the numerator and of the denominator.
        nonc: The noncentrality.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).noncentral_f(5, 50, 5, size=10_000).mean()))
        2
        """
        freedoms = positive(dfnum, "dfnum"), positive(dfden, "dfden")
        return self._draw(_fisher, size, *freedoms, not_negative(nonc, "nonc"))
