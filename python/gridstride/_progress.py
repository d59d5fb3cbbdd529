"""The `progress=` keyword."""

from collections.abc import Callable

from ._extras import require


class _Bar:
    """A tqdm bar that appears at the first report. tqdm closes it when it is dropped."""

    def __init__(self) -> None:
        self.tqdm = require("tqdm.auto", "progress", "progress=True").tqdm
        self.bar = None

    def __call__(self, done: int, total: int) -> None:
        bar = self.bar
        if bar is None:
            bar = self.bar = self.tqdm(total=total, unit="B", unit_scale=True, unit_divisor=1024)
        bar.total = total  # which grows in a fused function that is evaluated bit by bit
        bar.update(done - bar.n)


def reporter(progress: object) -> Callable[[int, int], object]:
    """Called by the engine."""
    if progress is True:
        return _Bar()
    if not callable(progress):
        raise TypeError(f"progress must be True or a callable(done, total), not {progress!r}")
    return progress
