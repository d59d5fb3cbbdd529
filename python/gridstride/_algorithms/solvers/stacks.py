"""Solves stacks of matrices, wherever they are.

As in NumPy, the arithmetic is in float64 or complex128 for every dtype, and so are the results
here. The CPU uses NumPy. So does a GPU for a few small matrices, which take NumPy less time than
cuSOLVER needs to start.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._array.allocation import in_c_order, leader, new_like
from ..._array.layout import with_leading_axes
from ..._array.primitives import filled, is_array
from ..._array.strided import broadcast_view
from ..._array.value import Value
from ..._fuse.parts import Parts, device_of, expect_work, for_numpy
from ..._fuse.stacks import map_matrices
from ..._runtime.device import CPU
from ..._runtime.nvidia import CUSOLVER
from . import on_gpu

HOST_BYTES = 1 << 20  # the most that a call takes from a GPU to the host
FIXED_COST = 8  # of one matrix in NumPy, as a number of rows and columns more
WORK_NS = 0.1  # for a unit of `_work`, on one core


def _work(shape: tuple[int, ...]) -> int:
    """Estimate NumPy's time for a stack, in no particular unit."""
    short, long = sorted(side + FIXED_COST for side in shape[-2:])
    return math.prod(shape[:-2]) * long * short * short


def _with_three_axes(inputs: Parts, stack: tuple[int, ...]) -> Parts:
    """Broadcast the stacks and flatten them. One matrix in the first input stays one."""
    is_single = math.prod(inputs[0].shape[:-2]) == 1
    return [
        (x if i == 0 and is_single else _broadcast(x, stack)).reshape(-1, *x.shape[-2:])
        for i, x in enumerate(inputs)
    ]


def _broadcast(x: Value, stack: tuple[int, ...]) -> Value:
    return x if x.shape[:-2] == stack else broadcast_view(x, (*stack, *x.shape[-2:]))


def _placed_like(model: Value, x: Any) -> Any:
    if is_array(model) and is_array(x):
        return in_c_order(x)
    return filled(new_like(model, x.shape, x.dtype), x)


class Problem(NamedTuple):
    """What can be asked of a stack of matrices, and the ways to find it."""

    in_numpy: Callable[..., Any]
    on_gpu: Callable[..., Parts]
    host_side: int  # NumPy is faster for one matrix of up to this side, with its trip both ways
    has_kernel: Callable[[Value], bool] = lambda a: False

    def _prefers_host(self, inputs: Parts) -> bool:
        a = inputs[0]
        if sum(x.nbytes for x in inputs) > HOST_BYTES:
            return False
        if self.has_kernel(a) and any(map(is_array, inputs)):
            return False
        return _work(a.shape) <= _work((self.host_side,) * 2) or not CUSOLVER.is_present

    def _of_part(self, prefers_host: bool, options: dict[str, Any], *inputs: Value) -> Parts:
        model, dtype = leader(*inputs), np.result_type(float, *(x.dtype for x in inputs))
        is_empty = not all(x.size for x in inputs)
        if prefers_host or is_empty or device_of(model) == CPU:
            with np.errstate(all="ignore"):
                given = (for_numpy(x).astype(dtype, copy=False) for x in inputs)
                found = self.in_numpy(*given, **options)
            results: list[Any] = list(
                map(np.asarray, found if isinstance(found, tuple) else [found])
            )
        else:
            stack = np.broadcast_shapes(*(x.shape[:-2] for x in inputs))
            stacks = _with_three_axes([x.astype(dtype, copy=False) for x in inputs], stack)
            found = self.on_gpu(device_of(model), *stacks, **options)
            results = [x.reshape((*stack, *x.shape[1:])) for x in found]
        return [_placed_like(model, x) for x in results]

    def __call__(self, *inputs: Value, **options: Any) -> Parts:
        expect_work(inputs[0], WORK_NS * _work(inputs[0].shape) / max(inputs[0].size, 1))
        ndim = max(x.ndim for x in inputs)
        of_part = functools.partial(self._of_part, self._prefers_host(inputs), options)
        return map_matrices(of_part, [with_leading_axes(x, ndim) for x in inputs])


def _eigh_in_numpy(a: NDArray[Any], *, has_vectors: bool) -> Any:
    return np.linalg.eigh(a) if has_vectors else np.linalg.eigvalsh(a)


def _eig_in_numpy(a: NDArray[Any], *, has_vectors: bool) -> Any:
    results = np.linalg.eig(a) if has_vectors else [np.linalg.eigvals(a)]
    return tuple(x.astype(complex) for x in results)


solve = Problem(np.linalg.solve, on_gpu.solve, 128, on_gpu.has_solving_kernel)
inverse = Problem(np.linalg.inv, on_gpu.solve, 96, on_gpu.has_solving_kernel)
det = Problem(np.linalg.det, on_gpu.det, 128, on_gpu.has_solving_kernel)
slogdet = Problem(np.linalg.slogdet, on_gpu.slogdet, 128, on_gpu.has_solving_kernel)
cholesky = Problem(np.linalg.cholesky, on_gpu.cholesky, 96)
qr = Problem(np.linalg.qr, on_gpu.qr, 96)
svd = Problem(np.linalg.svd, on_gpu.svd, 256)
eigh = Problem(_eigh_in_numpy, on_gpu.eigh, 96, on_gpu.has_eigen_kernel)
eig = Problem(_eig_in_numpy, on_gpu.eig, 256)
