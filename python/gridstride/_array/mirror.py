"""Stands in for the views of a split Array whose elements would have to cross between shards."""

from collections.abc import Callable

from .. import _core
from .primitives import V


class Mirror:
    """Keeps a copy equal to the view that it stands for. The engine calls `refresh` before a read.

    The copy is read-only, since nothing would carry a write back.
    """

    def __init__(self, source: _core.Value, update: Callable[[], object]) -> None:
        self.source, self.update = source, update
        self.writes = self._count_writes()

    def _count_writes(self) -> int:
        if (earlier := _core.mirror_of(self.source)) is not None:
            earlier.refresh()
        return _core.write_count(self.source)

    def refresh(self) -> None:
        if (writes := self._count_writes()) != self.writes:
            self.update()
            self.writes = writes


def mirrored(source: _core.Value, copy: V, update: Callable[[], object]) -> V:
    """Return a read-only view of `copy`, which calls `update` before it is read if `source` has
    been written since the last time."""
    return _core.with_mirror(copy, Mirror(source, update))
