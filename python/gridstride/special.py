"""Special functions of real numbers. SciPy's of these names run here when given an Array.

>>> gs.special.ndtr([0.0])
array([0.5])
"""

from ._core import _steps

__all__ = ["erf", "erfc", "erfinv", "expit", "gammaln", "logit", "ndtr", "ndtri", "xlogy"]

erf, erfc, erfinv, expit, gammaln, logit, ndtr, ndtri, xlogy = (_steps[name] for name in __all__)
