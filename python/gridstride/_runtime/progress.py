"""The `progress=` keyword."""

from collections.abc import Callable

from .extras import require


class _Bar:
    """A tqdm bar that appears at the first report. tqdm closes it when it is dropped."""

    def __init__(self) -> None:
        self.tqdm = require("tqdm.auto", "progress", "progress=True").tqdm
        self.bar = None

    def __call__(self, done: int, total: int) -> None:
        bar = self.bar
        if bar is None:
            bar = self.bar = self.tqdm(total=total, unit="B", unit_scale=True, unit_divisor=1024)
        bar.total = total  # it grows while a fused function is evaluated in several steps
        bar.update(done - bar.n)


def progress_reporter(progress: object) -> Callable[[int, int], object]:
    """Return the function that gets the reports, for a value of the `progress=` keyword."""
    if progress is True:
        return _Bar()
    if not callable(progress):
        raise TypeError(f"progress must be True or a callable(done, total), not {progress!r}")
    return progress
