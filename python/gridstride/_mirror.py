"""Stands in for the views of a split Array whose elements would have to cross between shards."""

from collections.abc import Callable
from typing import Any

from . import _core


class Mirror:
    """Keeps a copy equal to the view that it stands for. The engine calls `refresh` before a read.

    The copy is read-only, since nothing would carry a write back.
    """

    def __init__(self, source: Any, update: Callable[[], object]) -> None:
        self.source, self.update = source, update
        self.writes = self._count_writes()

    def _count_writes(self) -> int:
        if (earlier := _core._mirror_of(self.source)) is not None:
            earlier.refresh()
        return _core._write_count(self.source)

    def refresh(self) -> None:
        if (writes := self._count_writes()) != self.writes:
            self.update()
            self.writes = writes


def mirrored(source: Any, copy: Any, update: Callable[[], object]) -> Any:
    """A read-only view of `copy`. Whenever `source` has been written, `update` is called first."""
    return _core._with_mirror(copy, Mirror(source, update))
