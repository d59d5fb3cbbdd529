"""What Arrays and the placeholders of fused functions have in common."""

import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from . import _core, _dispatch


def unpack_integers(arguments: tuple[Any, ...]) -> list[int]:
    """`f(2, 3)` and `f((2, 3))` both give [2, 3]."""
    if len(arguments) == 1 and np.iterable(arguments[0]):
        arguments = tuple(arguments[0])
    return list(map(operator.index, arguments))


class Value(_core._Value):
    __slots__ = ()

    @property
    def T(self) -> Self:
        """A view with the axes reversed."""
        return self.transpose()

    def transpose(self, *axes: SupportsIndex | Sequence[SupportsIndex] | None) -> Self:
        """A view with the axes in another order; reversed by default."""
        if not axes or axes[0] is None:
            return _core._transpose(self, range(self.ndim)[::-1])
        return _core._transpose(
            self, [normalize_axis_index(a, self.ndim) for a in unpack_integers(axes)]
        )

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Self:
        """The elements cast to `dtype`, placed as they are now."""
        if not copy and np.dtype(dtype) == self.dtype:
            return self
        result: Self = _core._copy(self, dtype=np.dtype(dtype))
        return result

    def copy(self) -> Self:
        """A copy, placed as this is."""
        return self.astype(self.dtype)

    def conj(self) -> Self:
        """The complex conjugate."""
        result: Self = _core.conj(self) if self.dtype.kind == "c" else self
        return result

    def clip(self, min: Any = None, max: Any = None, out: Any = None) -> Any:
        """See gridstride.clip."""
        return _core.clip(self, min, max, out)

    def dot(self, b: Any, out: Any = None) -> Any:
        """See gridstride.dot."""
        return _core.dot(self, b, out)

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return _dispatch.run_ufunc(self, ufunc, method, inputs, kwargs)

    def __array_function__(
        self, function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
    ) -> Any:
        return _dispatch.run_function(self, function, types, args, kwargs)

    def _unsupported(self, what: str) -> TypeError:
        """The error for something that is not implemented, with the way round it."""
        raise NotImplementedError
