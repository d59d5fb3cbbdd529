"""Calls cuSOLVER, and the batched routines of the cuBLAS that it loads.

The routines run on the engine's own stream, and their work areas are Arrays. So they are ordered
with all other work, and stay within the memory limit.
"""

import ctypes
import functools
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._array.allocation import allocate
from ..._array.primitives import filled, lend
from ..._array.value import Value
from ..._runtime.errors import cuda_error
from ..._runtime.nvidia import CUSOLVER

# These follow library_types.h, cublas_api.h and cusolver_common.h.
LOWER = AS_IT_IS = 0
_DATA_TYPES = {np.dtype("f8"): 1, np.dtype("c16"): 5}
_ALLOCATION_FAILED = {"cusolver": 2, "cublas": 3}

_lock = threading.RLock()  # A handle serves one thread at a time.


@functools.cache
def library() -> Any:
    return ctypes.CDLL(CUSOLVER.require("solving or decomposing matrices of more than 1 MiB"))


def _as_argument(x: Any) -> Any:
    """On 64-bit Linux an argument of any integer type takes 64 bits."""
    if isinstance(x, np.dtype):
        return ctypes.c_int64(_DATA_TYPES[x])
    if isinstance(x, int):
        return ctypes.c_int64(x)
    if isinstance(x, Value):  # Whatever has yet to read or write it does so first.
        return ctypes.c_void_p(_core.address(lend(x)))
    return x


class Solver:
    """The libraries on one GPU."""

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu
        self.handle = self._create("cusolverDnCreate")
        self.call("cusolverDnSetStream", self.handle, _core.stream(gpu))
        self.options = self._create("cusolverDnCreateParams")
        self.jacobi_options = self._create("cusolverDnCreateGesvdjInfo")

    @functools.cached_property
    def blas(self) -> ctypes.c_void_p:
        handle = self._create("cublasCreate_v2")
        self.call("cublasSetStream_v2", handle, _core.stream(self.gpu))
        return handle

    def _create(self, name: str) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, ctypes.byref(handle))
        return handle

    def call(self, name: str, *arguments: Any) -> None:
        """Call a routine. An Array stands for its address, and a dtype for its code."""
        routine = functools.partial(getattr(library(), name), *map(_as_argument, arguments))
        _core.spoil_recording()
        with _lock:
            status = _core.with_current(self.gpu, routine)
        if status:
            _core.synchronize()  # which raises any error of CUDA's own that is the cause
            is_full = status == _ALLOCATION_FAILED["cublas" if "cublas" in name else "cusolver"]
            reason = "for want of memory" if is_full else f"with status {status}"
            kind = "OutOfMemoryError" if is_full else "CudaError"
            raise cuda_error(kind, f"{name} failed {reason}", status, name, self.gpu, False)

    def call_generic(
        self,
        name: str,
        arguments: Sequence[Any],
        status: Value,
        *rest: int,
        sized_by: Sequence[Any] | None = None,
    ) -> None:
        """Call a routine of cuSOLVER's generic interface, with the work areas that it asks for."""
        name, start = f"cusolverDnX{name}", (self.handle, self.options)
        on_gpu, on_host = ctypes.c_size_t(), ctypes.c_size_t()
        sizes = ctypes.byref(on_gpu), ctypes.byref(on_host)
        self.call(f"{name}_bufferSize", *start, *(sized_by or arguments), *sizes, *rest)
        areas = (
            *(self.empty([on_gpu.value + 1], np.uint8), on_gpu.value),
            *(ctypes.create_string_buffer(on_host.value + 1), on_host.value),
        )
        self.call(name, *start, *arguments, *areas, status, *rest)

    def call_typed(self, name: str, arguments: Sequence[Any], status: Value, *rest: Any) -> None:
        """The same for the older interface, where the work area has the dtype of the matrices."""
        name, length = f"cusolverDn{name}", ctypes.c_int()
        dtype = next(x.dtype for x in arguments if isinstance(x, Value))
        self.call(f"{name}_bufferSize", self.handle, *arguments, ctypes.byref(length), *rest)
        area = self.empty([length.value + 1], dtype)
        self.call(name, self.handle, *arguments, area, length.value, status, *rest)

    def empty(self, shape: Sequence[int], dtype: DTypeLike) -> Value:
        """Allocate an Array. A stack of matrices is laid out by columns, as the libraries want."""
        return lend(allocate(shape, dtype, (0, 2, 1) if len(shape) == 3 else None, [self.gpu]))

    def copy(self, x: Value) -> Value:
        """Copy a stack for a routine to overwrite."""
        return filled(self.empty(x.shape, x.dtype), x)

    def statuses(self, count: int) -> Value:
        return filled(self.empty([count], np.int32), 0)

    def addresses(self, x: Value) -> Value:
        """Return the address of each item of a stack, for a batched routine."""
        return _core.iota([len(x)], [self.gpu]) * (x.nbytes // len(x)) + _core.address(lend(x))


solver_on = functools.cache(Solver)
