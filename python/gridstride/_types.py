"""The annotations that the public functions share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, SupportsIndex, TypeAlias, TypedDict

from ._device import DevicesLike

Progress: TypeAlias = bool | Callable[[int, int], object] | None
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]


class Launch(TypedDict, total=False):
    """The keywords of every function that computes."""

    device: DevicesLike | None
    block: int | None
    grid: int | None
    progress: Progress


# The parameters that a composite function reads as arrays before it starts.
Operand: TypeAlias = Annotated[Any, "operand"]
Weak: TypeAlias = Annotated[Any, "weak"]  # likewise, but Python's numbers stay what they are
Bare: TypeAlias = Annotated[Any, "bare"]  # likewise, but it has no say about units or labels
Checked: TypeAlias = Annotated[Any, "checked"]  # for its units, and left as it is
Out: TypeAlias = Annotated[Any, "out"]  # which gets the result, and so is None in the function

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = Shape | None
