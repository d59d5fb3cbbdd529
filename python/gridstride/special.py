"""Special functions of real numbers. SciPy's of these names run here when given an Array.

>>> gs.special.ndtr([0.0])
array([0.5])
"""

from . import _core
from ._numpy.maths.ufunc_factory import make_ufunc

__all__ = ["erf", "erfc", "erfinv", "expit", "gammaln", "logit", "ndtr", "ndtri", "xlogy"]

erf, erfc, erfinv, expit, gammaln, logit, ndtr, ndtri, xlogy = (
    make_ufunc(_core.SPECIAL_OPS[name]) for name in __all__
)
