"""Placeholder: what a fused function sees in place of an ndarray."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._array import Array
from ._placement import download
from ._value import Value


class Placeholder(Value):
    """Stands for an ndarray, or a NumPy scalar, while a fused function runs."""

    __slots__ = ()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Unless it is a copy, it shares its memory with the placeholder, as it would unfused."""
        memory = _core._pinned(self, True) if not copy and self.ndim > 0 else None
        return np.asarray(memory if isinstance(memory, np.ndarray) else download(self), dtype)

    def __reduce__(self) -> Any:
        return (download(self)[()] if self._is_scalar else download(self)).__reduce__()

    def __repr__(self) -> str:
        return self._if_outlived() or repr(download(self)[()])

    def __str__(self) -> str:
        return self._if_outlived() or str(download(self))

    def _unsupported(self, what: str) -> TypeError:
        return TypeError(
            f"{what} is not implemented for the values of a fused function: "
            "give it np.asarray(x) to use NumPy's"
        )


_core._register(Array, Placeholder)
