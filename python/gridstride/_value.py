"""What Arrays and the placeholders of fused functions have in common."""

import math
import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from . import _core, _dispatch, _reshape
from ._placement import allocate_as, axes_in, copy_like, download, filled, is_contiguous, order_of
from ._types import Casting, Shape


def unpack_integers(arguments: tuple[Any, ...]) -> list[int]:
    """`f(2, 3)` and `f((2, 3))` both give [2, 3]."""
    if len(arguments) == 1 and np.iterable(arguments[0]):
        arguments = tuple(arguments[0])
    return list(map(operator.index, arguments))


def check_cast(given: np.dtype[Any], wanted: np.dtype[Any], casting: Casting) -> None:
    if not np.can_cast(given, wanted, casting):
        raise TypeError(f"cannot cast {given} to {wanted} with casting rule {casting!r}")


def method(name: str) -> Callable[..., Any]:
    """The function of that name, from a module above this one."""

    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _dispatch.FUNCTIONS[name](self, *args, **kwargs)

    call.__name__, call.__doc__ = name, f"See gridstride.{name}."
    return call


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

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    def astype(
        self, dtype: DTypeLike, order: str = "K", casting: Casting = "unsafe", *, copy: bool = True
    ) -> Self:
        """The elements cast to `dtype`, placed as they are now."""
        dtype = np.dtype(dtype)
        if casting != "unsafe":
            check_cast(self.dtype, dtype, casting)
        if order == "K":
            result: Self = _core._copy(self, dtype=dtype) if copy or dtype != self.dtype else self
            return result
        axes = axes_in(self, order)
        if self._is_scalar or (not copy and dtype == self.dtype and is_contiguous(self, axes)):
            return self.astype(dtype, copy=copy)
        return filled(allocate_as(self, self.shape, dtype, axes), self)

    @property
    def real(self) -> Self:
        """A view of the real parts."""
        return _core._part(self, False)

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Self:
        """A view of the imaginary parts, or read-only zeros for a real dtype."""
        if self.dtype.kind == "c":
            return _core._part(self, True)
        zeros = filled(allocate_as(self, self.shape, self.dtype, order_of(self)), 0)
        result: Self = _dispatch.FUNCTIONS["broadcast_to"](zeros, self.shape)
        return result[()] if self._is_scalar else result

    @imag.setter
    def imag(self, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an Array of {self.dtype} has no imaginary part to set")
        self.imag[...] = value

    @property
    def mT(self) -> Self:
        """A view with the last two axes swapped."""
        result: Self = _dispatch.FUNCTIONS["matrix_transpose"](self)
        return result

    def copy(self, order: str = "C") -> Self:
        """A copy, placed as this is."""
        return self.astype(self.dtype) if self._is_scalar else copy_like(self, order)

    def reshape(self, *shape: Shape, order: str = "C", copy: bool | None = None) -> Self:
        """The same elements in another shape: a view where NumPy's is one."""
        lengths = unpack_integers(shape)
        if order == "K":
            raise ValueError("order 'K' is not permitted for reshaping")
        if order == "C" or (order == "A" and axes_in(self, order) == range(self.ndim)):
            return _reshape.reshape(self, lengths, copy)
        return _reshape.reshape(self.transpose(axes_in(self, order)), lengths[::-1], copy).T

    def flatten(self, order: str = "C") -> Self:
        """A copy with all elements along one axis."""
        return self.transpose(axes_in(self, order)).reshape(-1, copy=True)

    def fill(self, value: Any) -> None:
        """Set every element."""
        if np.ndim(value):
            raise ValueError("fill() takes one number")
        self[...] = value

    def tolist(self) -> Any:
        """The elements as Python's numbers, in nested lists."""
        return download(self).tolist()

    diagonal, dot, nonzero, ravel = map(method, ("diagonal", "dot", "nonzero", "ravel"))
    repeat, round, squeeze, swapaxes = map(method, ("repeat", "round", "squeeze", "swapaxes"))
    argsort, cumprod, cumsum = map(method, ("argsort", "cumprod", "cumsum"))
    searchsorted, take, trace = map(method, ("searchsorted", "take", "trace"))

    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
        """Sort in place."""
        self[...] = _dispatch.FUNCTIONS["sort"](self, operator.index(axis), kind, stable=stable)

    def item(self, *index: SupportsIndex | Sequence[SupportsIndex]) -> Any:
        """One element as a Python scalar: the only one, or that at a flat or full index."""
        if not index and self.size == 1:
            return download(self).item()
        position = unpack_integers(index)
        if not position and self.size != 1:
            raise ValueError("can only convert an array of size 1 to a Python scalar")
        if len(position) == 1 and self.ndim != 1:
            flat = range(self.size)[position[0]]
            position = [int(i) for i in np.unravel_index(flat, self.shape)]
        if position and len(position) != self.ndim:
            raise ValueError("incorrect number of indices for array")
        return download(self[(*position, ...)]).item()

    def _scalar(self) -> Any:
        if self.size != 1:
            raise TypeError(
                f"an Array of shape {self.shape} cannot be converted to a Python scalar"
            )
        return self.item()

    def __float__(self) -> float:
        return float(self._scalar())

    def __int__(self) -> int:
        return int(self._scalar())

    def __complex__(self) -> complex:
        return complex(self._scalar())

    def __trunc__(self) -> int:
        return math.trunc(self._scalar())  # type: ignore[no-any-return]

    def __round__(self, ndigits: int | None = None) -> Any:
        if self.ndim:
            raise TypeError("round() takes a 0-d Array: use x.round() for each element")
        return round(self.item()) if ndigits is None else self.round(ndigits)

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError("only a 0-d integer Array can be converted to an index")
        return operator.index(self.item())

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of an Array of {self.size} elements is ambiguous: use "
                "any() or all()"
            )
        return bool(self.item())

    def __bytes__(self) -> bytes:
        return bytes(download(self)[()])

    def __contains__(self, value: object) -> bool:
        return bool(_core.any(self == value))

    def __format__(self, spec: str) -> str:
        return format(download(self)[()], spec) if self.ndim == 0 else super().__format__(spec)

    def __copy__(self) -> Self:
        return self.copy("K")

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy("K")

    def conj(self) -> Self:
        """The complex conjugate."""
        result: Self = _core.conj(self) if self.dtype.kind == "c" else self
        return result

    conjugate = conj

    def clip(self, min: Any = None, max: Any = None, out: Any = None) -> Any:
        """See gridstride.clip."""
        return _core.clip(self, min, max, out)

    def __matmul__(self, other: Any) -> Any:
        return _dispatch.run_operator("matmul", self, other, None)

    def __rmatmul__(self, other: Any) -> Any:
        return _dispatch.run_operator("matmul", other, self, None)

    def __imatmul__(self, other: Any) -> Any:
        return _dispatch.run_operator("matmul", self, other, self)

    def __divmod__(self, other: Any) -> Any:
        return _dispatch.run_operator("divmod", self, other, None)

    def __rdivmod__(self, other: Any) -> Any:
        return _dispatch.run_operator("divmod", other, self, None)

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __reversed__(self) -> Iterator[Self]:
        return (self[i] for i in reversed(range(len(self))))

    if not TYPE_CHECKING:  # for which it would make every name look right

        def __getattr__(self, name: str) -> object:
            if name.startswith("_") or not hasattr(np.ndarray, name) or hasattr(type(self), name):
                return object.__getattribute__(self, name)
            raise AttributeError(*self._unsupported(f"ndarray.{name}").args)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return _dispatch.run_ufunc(self, ufunc, method, inputs, kwargs)

    def __array_function__(
        self, function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
    ) -> Any:
        return _dispatch.run_function(self, function, types, args, kwargs)

    def _if_outlived(self) -> str:
        """What to show of a placeholder that has outlived its call; else nothing."""
        try:
            _ = self.ndim
        except TypeError:
            return "<placeholder from a fused call that has ended>"
        return ""

    def _unsupported(self, what: str) -> TypeError:
        """The error for something that is not implemented, with the way round it."""
        raise NotImplementedError
