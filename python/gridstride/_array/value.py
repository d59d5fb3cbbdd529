"""Value: the methods that Arrays share with the placeholders of fused functions.

The operators and basic indexing come from the engine's base class. The methods that are also
functions, such as `sum`, are added by _wiring.py.
"""

import operator
import typing
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from .. import _core
from .._runtime.help import documented
from .._runtime.types import Casting, Shape
from .allocation import copy_like, new_like
from .layout import axes_in, check_cast, is_contiguous, order_of
from .primitives import download, filled
from .protocols import FUNCTIONS, run_function, run_operator, run_ufunc, unsupported
from .reshape import reshaped
from .strided import broadcast_view


def _integers(arguments: tuple[Any, ...]) -> list[int]:
    """Read the arguments of `f(2, 3)` or of `f((2, 3))` as [2, 3]."""
    if len(arguments) == 1 and type(arguments[0]) is not int and np.iterable(arguments[0]):
        arguments = tuple(arguments[0])
    return list(map(operator.index, arguments))


class Value(_core.Value):
    """An Array or a placeholder.

    Algorithms annotate their operands with this class. An operand may also be an ndarray, when a
    fused function has captured it, so they use only what the two have in common.
    """

    __slots__ = ()

    if TYPE_CHECKING:
        _Method: TypeAlias = Callable[..., "Value"]
        all: _Method
        any: _Method
        argmax: _Method
        argmin: _Method
        argpartition: _Method
        argsort: _Method
        clip: _Method
        cumprod: _Method
        cumsum: _Method
        diagonal: _Method
        dot: _Method
        max: _Method
        mean: _Method
        min: _Method
        nonzero: Callable[[], tuple["Value", ...]]
        prod: _Method
        put: Callable[..., None]
        ravel: _Method
        repeat: _Method
        round: _Method
        searchsorted: _Method
        squeeze: _Method
        std: _Method
        sum: _Method
        swapaxes: _Method
        take: _Method
        trace: _Method
        var: _Method
    else:  # where it would make every name look right to a type checker

        def __getattr__(self, name: str) -> object:
            if name.startswith("_") or not hasattr(np.ndarray, name) or hasattr(type(self), name):
                return object.__getattribute__(self, name)
            raise AttributeError(*unsupported(f"ndarray.{name}").args)

    @property
    def itemsize(self) -> int:
        """The number of bytes in one element."""
        return self.dtype.itemsize

    @property
    def T(self) -> Self:
        """A view with the axes reversed."""
        return _core.transpose(self, range(self.ndim)[::-1])

    @property
    def mT(self) -> Self:
        """A view with the last two axes swapped."""
        if self.ndim < 2:
            raise ValueError(f"a matrix has at least 2 dimensions, not {self.ndim}")
        return _core.transpose(self, [*range(self.ndim - 2), self.ndim - 1, self.ndim - 2])

    @property
    def real(self) -> Self:
        """A view of the real parts."""
        return _core.part(self, False)

    @real.setter
    def real(self, value: object) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Self:
        """A view of the imaginary parts, or read-only zeros for a real dtype."""
        if self.dtype.kind == "c":
            return _core.part(self, True)
        zeros = filled(new_like(self, self.shape, self.dtype, order_of(self)), 0)
        return zeros[()] if self._is_scalar else broadcast_view(zeros, self.shape)

    @imag.setter
    def imag(self, value: object) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an Array of {self.dtype} has no imaginary part to set")
        self.imag[...] = value

    @documented
    def transpose(self, *axes: SupportsIndex | Sequence[SupportsIndex] | None) -> Self:
        """Put the axes in another order.

        axes: The old axes in their new order. By default they are reversed.
        returns: A view.

        >>> gs.zeros((2, 3, 4)).transpose(2, 0, 1).shape
        (4, 2, 3)
        """
        if not axes or axes[0] is None:
            return self.T
        return _core.transpose(self, [normalize_axis_index(a, self.ndim) for a in _integers(axes)])

    @documented
    def reshape(self, *shape: Shape, order: str = "C", copy: bool | None = None) -> Self:
        """Give the same elements another shape.

        shape: The new length of each axis. One of them may be -1, for whatever fits.
        order: The order in which the elements are counted: 'C', 'F' or 'A'.
        copy: True always copies, and False raises ValueError rather than copy.
        returns: A view wherever NumPy gives one, and otherwise a copy.
        differs: The view is read-only if its elements have to move between shards.

        >>> gs.arange(4).reshape(2, -1).tolist()
        [[0, 1], [2, 3]]
        """
        lengths = _integers(shape)
        if order == "K":
            raise ValueError("order 'K' is not permitted for reshaping")
        if order == "A" and axes_in(self, "A") == range(self.ndim):
            order = "C"
        if order == "C":
            return reshaped(self, lengths, copy)
        return reshaped(self.transpose(axes_in(self, order)), lengths[::-1], copy).T

    @documented
    def flatten(self, order: str = "C") -> Self:
        """Copy all the elements into one axis.

        order: The order in which the elements are taken: 'C', 'F', 'A' or 'K'.
        returns: A new Array.

        >>> gs.eye(2).flatten().tolist()
        [1.0, 0.0, 0.0, 1.0]
        """
        return reshaped(_core.transpose(self, axes_in(self, order)), [-1], copy=True)

    @documented
    def astype(
        self, dtype: DTypeLike, order: str = "K", casting: Casting = "unsafe", *, copy: bool = True
    ) -> Self:
        """Cast the elements to another dtype.

        dtype: The new dtype.
        copy: If false, the Array itself is returned when it has that dtype and order already.
        returns: An Array on the same devices.

        >>> gs.asarray([1.9, -1.9]).astype(int).tolist()
        [1, -1]
        """
        dtype = np.dtype(dtype)
        if casting != "unsafe":
            check_cast(self.dtype, dtype, casting)
        needs_copy = copy or dtype != self.dtype
        if order == "K" or self._is_scalar:
            return typing.cast(Self, _core.copy(self, dtype=dtype)) if needs_copy else self
        axes = axes_in(self, order)
        if not needs_copy and is_contiguous(self, axes):
            return self
        return filled(new_like(self, self.shape, dtype, axes), self)

    @documented
    def copy(self, order: str = "C") -> Self:
        """Copy the Array.

        returns: A new Array on the same devices.

        >>> x = gs.zeros(2)
        >>> x.copy().fill(1)
        >>> x.tolist()
        [0.0, 0.0]
        """
        return self.astype(self.dtype) if self._is_scalar else copy_like(self, order)

    @documented
    def conj(self) -> Self:
        """Take the complex conjugate of each element.

        returns: A new Array, or for a real dtype the Array itself.

        >>> gs.asarray([1 + 2j]).conj().tolist()
        [(1-2j)]
        """
        return typing.cast(Self, _core.conj(self)) if self.dtype.kind == "c" else self

    @documented
    def conjugate(self) -> Self:
        """Take the complex conjugate of each element. This is another name for `conj`.

        returns: A new Array, or for a real dtype the Array itself.

        >>> gs.asarray([1 + 2j]).conjugate().tolist()
        [(1-2j)]
        """
        return self.conj()

    @documented
    def fill(self, value: Any) -> None:
        """Set every element.

        value: One number.
        returns: None.

        >>> x = gs.empty(2)
        >>> x.fill(7)
        >>> x.tolist()
        [7.0, 7.0]
        """
        if np.ndim(value):
            raise ValueError("fill() takes one number")
        self[...] = value

    @documented
    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
        """Sort in place.

        kind, stable: As for `gs.sort`.
        returns: None.

        >>> x = gs.asarray([3, 1, 2])
        >>> x.sort()
        >>> x.tolist()
        [1, 2, 3]
        """
        self[...] = FUNCTIONS["sort"](self, operator.index(axis), kind, stable=stable)

    @documented
    def choose(self, *choices: Any, out: Any = None, mode: str = "raise") -> Any:
        """Take each element from the one of several arrays that this one's element names.

        choices, mode: As for `gs.choose`.
        returns: An array of the broadcast shape.

        >>> gs.asarray([1, 0]).choose([[1, 2], 7]).tolist()
        [7, 2]
        """
        return FUNCTIONS["choose"](self, choices[0] if len(choices) == 1 else choices, out, mode)

    @documented
    def compress(self, condition: Any, axis: int | None = None, out: Any = None) -> Any:
        """Keep the slices along an axis for which a condition is true.

        condition, axis: As for `gs.compress`.
        returns: A new array.

        >>> gs.asarray([7, 8]).compress([False, True]).tolist()
        [8]
        """
        return FUNCTIONS["compress"](condition, self, axis, out)

    @documented
    def tolist(self) -> Any:
        """Copy the elements to the host as Python's numbers.

        returns: Nested lists, or one number if there are no axes.

        >>> gs.arange(3).tolist()
        [0, 1, 2]
        """
        return download(self).tolist()

    @documented
    def item(self, *index: SupportsIndex | Sequence[SupportsIndex]) -> Any:
        """Copy one element to the host.

        index: Its flat position, or its index along each axis. None is needed for a size of 1.
        returns: A Python number.

        >>> gs.eye(2).item(1, 1)
        1.0
        """
        position = _integers(index)
        if not position:
            if self.size != 1:
                raise ValueError("can only convert an array of size 1 to a Python scalar")
            return download(self).item()
        if len(position) == 1 and self.ndim != 1:
            flat = range(self.size)[position[0]]
            position = [int(i) for i in np.unravel_index(flat, self.shape)]
        if len(position) != self.ndim:
            raise ValueError("incorrect number of indices for array")
        return download(self[(*position, ...)]).item()

    def _number(self) -> Any:
        if self.size != 1:
            raise TypeError(
                f"an Array of shape {self.shape} cannot be converted to a Python scalar"
            )
        return download(self).item()

    def __float__(self) -> float:
        return float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __trunc__(self) -> int:
        return int(self._number())

    def __round__(self, ndigits: int | None = None) -> Any:
        if self.ndim:
            raise TypeError("round() takes a 0-d Array: use x.round() for each element")
        return round(self._number()) if ndigits is None else self.round(ndigits)

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError("only a 0-d integer Array can be converted to an index")
        return operator.index(self._number())

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of an Array of {self.size} elements is ambiguous: use "
                "any() or all()"
            )
        return bool(self._number())

    def __bytes__(self) -> bytes:
        return bytes(download(self)[()])

    def __format__(self, spec: str) -> str:
        return format(download(self)[()], spec) if self.ndim == 0 else super().__format__(spec)

    def __contains__(self, value: object) -> bool:
        return bool(_core.any(self == value))

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __reversed__(self) -> Iterator[Self]:
        return (self[i] for i in reversed(range(len(self))))

    def __copy__(self) -> Self:
        return self.copy("K")

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy("K")

    def __imatmul__(self, other: object, /) -> Any:
        return run_operator("matmul", self, other, self)

    def __divmod__(self, other: object) -> Any:
        return run_operator("divmod", self, other, None)

    def __rdivmod__(self, other: object) -> Any:
        return run_operator("divmod", other, self, None)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return run_ufunc(self, ufunc, method, inputs, kwargs)

    def __array_function__(
        self, function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
    ) -> Any:
        return run_function(self, function, types, args, kwargs)

    def _if_outlived(self) -> str:
        """Return what to show for a placeholder that has outlived its call, or else nothing."""
        try:
            _ = self.ndim
        except TypeError:
            return "<an Array whose fused call failed>"
        return ""
