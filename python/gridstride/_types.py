"""The keywords that every function that computes takes."""

from collections.abc import Callable
from typing import TypeAlias, TypedDict

from ._device import DevicesLike

Progress: TypeAlias = bool | Callable[[int, int], object] | None


class Launch(TypedDict, total=False):
    device: DevicesLike | None
    block: int | None
    grid: int | None
    progress: Progress
