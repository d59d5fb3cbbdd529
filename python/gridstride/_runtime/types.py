"""Type aliases for parameters that many functions share."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias, TypedDict

import numpy as np

from .device import DevicesLike

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = int | tuple[int, ...] | None
DType: TypeAlias = np.dtype[Any]
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Progress: TypeAlias = bool | Callable[[int, int], object] | None


class Launch(TypedDict, total=False):
    """The keywords that say where and how a function runs."""

    device: DevicesLike | None
    block: int | None
    grid: int | None
    progress: Progress
