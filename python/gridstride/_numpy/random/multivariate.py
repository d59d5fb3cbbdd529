"""The distributions of vectors."""

import functools
from typing import Any

import numpy as np

from ... import _core
from ..._algorithms.solvers import stacks
from ..._array.array import Array
from ..._array.layout import as_shape
from ..._array.primitives import evaluate
from ..._array.reshape import reshape_result
from ..._array.value import Value
from ..._fuse.tracing import run_fused
from ..._runtime.errors import warn
from ..._runtime.types import Shape
from ..arrays.conversion import asarray
from ..arrays.joining import stack
from ..arrays.rearranging import pad
from ..arrays.shapes import broadcast_to
from .discrete import whole
from .draws import Draws
from .stream import Stream, method, real, require

FEW_TERMS = 16


def _sum_for_any_split(terms: Value) -> Value:
    """Sum along the last axis, to bits that depend on no split or launch."""
    if 0 < terms.shape[-1] <= FEW_TERMS:
        return functools.reduce(_core.add, (terms[..., i] for i in range(terms.shape[-1])))
    return _core.sum(terms, -1, exact=True)


def _with_vector(size: Shape | None, length: int) -> tuple[int, ...]:
    return (*(() if size is None else as_shape(size)), length)


def _square_root(cov: Value, method: str, tol: float) -> tuple[Value, bool]:
    """Return a factor F of the covariance `F @ F.T`, and whether that is a valid one."""
    if method == "cholesky":
        return stacks.cholesky(cov)[0], True
    values, vectors = stacks.eigh(cov, has_vectors=True)
    limit = tol * (1 + abs(values).max(initial=0))
    is_valid = _core.all(values >= -limit) & _core.all(abs(cov - cov.T) <= limit)
    return vectors * _core.sqrt(abs(values)), bool(is_valid)


def _dirichlet(d: Draws, alpha: Any) -> Value:
    logarithms = d.log_gamma(alpha)
    evaluate(logarithms)  # or each term of the sum would draw them all again
    weights = _core.exp(logarithms - _core.max(logarithms, -1, keepdims=True))
    return _core.where(_core.any(alpha), weights / _sum_for_any_split(weights)[..., None], 0.0)


class Multivariate(Stream):
    @method
    def multivariate_normal(
        self,
        mean: Any,
        cov: Any,
        size: Shape | None = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Array:
        """Draw vectors from a normal distribution.

        mean: Its mean.
        cov: Its covariance, which is a symmetric matrix with no negative eigenvalue.
        size: The shape of the result, without the vectors' axis. By default there is one vector.
        check_valid: What to do about a `cov` that is not so: 'warn', 'raise' or 'ignore'.
        tol: By how much it may miss.
        method: How `cov` is factored. 'cholesky' is the fastest, but takes no singular matrix.
            'svd' and 'eigh' are the same here.
        returns: A float64 Array.

        >>> gs.random.default_rng(0).multivariate_normal([0, 5], np.eye(2), 3).shape
        (3, 2)
        """
        mean, cov = real(mean), real(cov)
        require(method in ("svd", "eigh", "cholesky"), "method must be 'eigh', 'svd' or 'cholesky'")
        require(
            check_valid in ("warn", "raise", "ignore"),
            "check_valid must be 'warn', 'raise' or 'ignore'",
        )
        require(mean.ndim == 1, "mean must be 1 dimensional")
        require(cov.shape == mean.shape * 2, "cov must be square, with the length of mean")
        factor, is_valid = run_fused(_square_root, cov, method, tol)
        problem = "covariance is not symmetric positive-semidefinite."
        require(is_valid or check_valid != "raise", problem)
        if not is_valid and check_valid == "warn":
            warn(problem, RuntimeWarning)

        def formula(d: Draws, mean: Value) -> Value:
            return mean + _sum_for_any_split(d.normal()[..., None, :] * factor)

        return self._draw(formula, _with_vector(size, len(mean)), mean)

    @method
    def dirichlet(self, alpha: Any, size: Shape | None = None) -> Array:
        """Draw vectors of shares that add up to 1, from a Dirichlet distribution.

        alpha: A parameter for each share, to which its mean is in proportion.
        size: The shape of the result, without the vectors' axis. By default there is one vector.
        returns: A float64 Array.

        >>> round(float(gs.random.default_rng(0).dirichlet([1, 2, 3]).sum()), 9)
        1.0
        """
        alpha = real(alpha)
        require(alpha.ndim == 1 and alpha.size > 0, "alpha must be a vector that is not empty")
        require(~(alpha < 0), "alpha < 0")
        return self._draw(_dirichlet, _with_vector(size, len(alpha)), alpha)

    @method
    def multinomial(self, n: Any, pvals: Any, size: Shape | None = None) -> Array:
        """Draw how often each of several outcomes occurs in some trials.

        n: The number of trials.
        pvals: The probability of each outcome, along the last axis. The last has what is left.
        size: The shape of the result, without the outcomes' axis.
        returns: An int64 Array.

        >>> int(gs.random.default_rng(0).multinomial(20, [0.2, 0.3, 0.5]).sum())
        20
        """
        n, p = asarray(whole(n), np.int64, device=self._device), real(pvals)
        require(p.ndim > 0 and p.shape[-1] > 0, "pvals must have at least one outcome")
        require(n >= 0, "n < 0")
        require((p >= 0) & (p <= 1), "pvals < 0, pvals > 1 or pvals contains NaNs")
        rest = 1 - run_fused(_sum_for_any_split, p[..., :-1])
        require(rest >= -1e-12, "sum(pvals[:-1]) > 1.0")
        shape = np.broadcast_shapes(n.shape, p.shape[:-1]) if size is None else as_shape(size)

        # The outcomes are the leaves of a binary tree. Each level divides its counts in two.
        outcomes = p.shape[-1]
        spare = (1 << (outcomes - 1).bit_length()) - outcomes
        levels = [pad(p, [*[(0, 0)] * (p.ndim - 1), (0, spare)])]
        levels[0][..., outcomes - 1] = np.maximum(rest, 0)
        while levels[-1].shape[-1] > 1:
            levels.append(levels[-1][..., ::2] + levels[-1][..., 1::2])
        counts = broadcast_to(n, shape)[..., None]
        for total, parts in zip(levels[:0:-1], levels[-2::-1], strict=True):
            share = parts[..., ::2] / np.where(total > 0, total, 1)
            first = self._draw(Draws.binomial, counts.shape, counts, share)
            counts = reshape_result(stack([first, counts - first], -1), (*shape, parts.shape[-1]))
        result: Array = counts[..., :outcomes].copy()
        return result
