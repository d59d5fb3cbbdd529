"""Fourier transforms: by cuFFT on a GPU, and by NumPy on the CPU.

A transform needs its lines whole on one device. Where all its axes together are too much for that,
it is made one axis at a time.
"""

import functools
import math
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .._array.allocation import laid_out, new_like
from .._array.layout import order_of
from .._array.primitives import filled, is_array
from .._array.shards import split_axis_of
from .._array.value import Value
from .._fuse.parts import device_of, for_numpy, map_lines, slab_size
from .._runtime.device import CPU
from .._runtime.nvidia import CUFFT
from .._runtime.types import DType

TRANSFORM_NS = 8  # for an element, on one core
MAX_AXES = 3  # that cuFFT transforms at once

# Each kind is the name of NumPy's function. The last of the axes is the one with real numbers.
Kind: TypeAlias = Literal["fftn", "ifftn", "rfftn", "irfftn"]
Norm: TypeAlias = Literal["backward", "ortho", "forward"]


@functools.cache
def _result_dtype(kind: Kind, dtype: DType, ndim: int) -> DType:
    """This also refuses the dtypes that NumPy does."""
    result: DType = getattr(np.fft, kind)(np.ones((2,) * ndim, dtype)).dtype
    return result


def _resized(x: Value, shape: list[int]) -> Value:
    """Cut each axis short, or pad it with zeros."""
    if tuple(shape) == x.shape:
        return x
    common = tuple(slice(min(pair)) for pair in zip(shape, x.shape, strict=True))
    if all(new <= old for new, old in zip(shape, x.shape, strict=True)):
        return x[common]
    result = filled(new_like(x, shape, x.dtype, order_of(x)), 0)
    result[common] = x[common]
    return result


class Transform(NamedTuple):
    kind: Kind
    axes: tuple[int, ...]
    lengths: tuple[int, ...]  # along the axes, counting both halves of a real signal's spectrum
    norm: Norm

    def _shape(self, x: Value, is_halved: bool) -> list[int]:
        shape = list(x.shape)
        for axis, length in zip(self.axes, self.lengths, strict=True):
            shape[axis] = length
        if is_halved:
            shape[self.axes[-1]] = self.lengths[-1] // 2 + 1
        return shape

    def _scaled(self, x: Value) -> Value:
        size = math.prod(self.lengths)
        if self.norm == "ortho":
            return x * (1 / math.sqrt(size))
        is_scaled = self.norm == ("backward" if self.kind.startswith("i") else "forward")
        return x * (1 / size) if is_scaled else x

    def _by_cufft(self, x: Value, dtype: DType) -> Value:
        CUFFT.require("a Fourier transform")
        spectral = np.result_type(dtype, np.complex64)
        real = np.finfo(spectral).dtype
        x = x.astype(real if self.kind == "rfftn" else spectral, copy=False)
        x = _resized(x, self._shape(x, self.kind == "irfftn"))

        # cuFFT takes the axes last. Complex numbers can also have them first, which spares a copy.
        is_complex = self.kind in ("fftn", "ifftn")
        order, count = order_of(x), len(self.axes)
        first = 0 if is_complex and set(order[:count]) == set(self.axes) else x.ndim - count
        if first or not is_complex:
            real_axis = None if is_complex else self.axes[-1]
            order.sort(key=lambda axis: (axis in self.axes, axis == real_axis))
        result = _core.fourier(
            x.transpose(order),
            None,
            axis=first,
            axes=count,
            is_inverse=self.kind.startswith("i"),
            dtype=real if self.kind == "irfftn" else spectral,
            count=self.lengths[self.axes.index(order[first + count - 1])],
        )
        result = result.transpose([order.index(axis) for axis in range(x.ndim)])
        return self._scaled(result).astype(dtype, copy=False)

    def _of_part(self, x: Value, dtype: DType) -> Value:
        if self.lengths == (1,):
            x = _resized(x, self._shape(x, False))
            return (x if dtype.kind == "c" else x.real).astype(dtype)
        if device_of(x) != CPU:
            return self._by_cufft(x, dtype)
        with np.errstate(all="ignore"):
            result = getattr(np.fft, self.kind)(for_numpy(x), self.lengths, self.axes, self.norm)
        return filled(new_like(x, result.shape, dtype, order_of(x)), result)

    def _at_once(self, x: Value) -> Value:
        dtype = _result_dtype(self.kind, x.dtype, min(len(self.axes), 2))
        shape = self._shape(x, self.kind == "rfftn")
        if not x.size:
            return filled(new_like(x, shape, dtype), 0)
        return map_lines(lambda part: [self._of_part(part, dtype)], [x], self.axes, shape, [dtype])[
            0
        ]

    def _needs_steps(self, x: Value) -> bool:
        count = len(self.axes)
        if count > MAX_AXES or len(set(self.axes)) < count or 1 in self.lengths:
            return True
        if split_axis_of(x) in self.axes:  # and there may be no other axis to split it along
            return all(length == 1 or axis in self.axes for axis, length in enumerate(x.shape))
        return not is_array(x) and math.prod(self.lengths) > slab_size(x)

    def _steps(self, split: int | None) -> list["Transform"]:
        """Return a transform for each axis, in NumPy's order. But the split axis comes as late as
        it can, so that the data crosses between the devices only once."""
        complex_kind: Kind = "ifftn" if self.kind.startswith("i") else "fftn"
        steps = [
            Transform(complex_kind, (axis,), (length,), self.norm)
            for axis, length in zip(self.axes, self.lengths, strict=True)
        ]
        real = [steps.pop()._replace(kind=self.kind)] if self.kind != complex_kind else []
        if self.kind != "irfftn":
            steps.reverse()
        steps.sort(key=lambda step: step.axes == (split,))
        return steps + real if self.kind == "irfftn" else real + steps

    def of(self, x: Value) -> Value:
        """Transform `x`. The result has its axes in the same order in memory."""
        device_of(x, TRANSFORM_NS)
        result = x
        for step in self._steps(split_axis_of(x)) if self._needs_steps(x) else [self]:
            result = step._at_once(result)
        return laid_out(result, order_of(x))
