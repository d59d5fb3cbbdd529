"""The values that stand for host data: for an ndarray in a fused function, and for a store."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .primitives import download, lend
from .value import Value


class Placeholder(Value):
    """Stands for an ndarray, or a NumPy scalar, in a fused call. Users see only its proxy."""

    __slots__ = ()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Return an ndarray that shares the placeholder's memory, unless a copy is asked for."""
        memory = lend(self) if not copy and self.ndim > 0 else None
        return np.asarray(memory if isinstance(memory, np.ndarray) else download(self), dtype)


class StoreView(Placeholder):
    """An array in a file, or a view of one, as an operand. The engine reads it a slab at a time."""

    __slots__ = ()
