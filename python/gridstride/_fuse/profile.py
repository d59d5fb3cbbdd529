"""profile: which lines of fused functions ran where, what moved, and why."""

import linecache
import os
import sys
import threading
from dataclasses import dataclass
from typing import Any, Self

from .. import _core
from .._runtime.help import ours_alone
from .._runtime.html import format_bytes, html_table
from .reach import is_library

# Why NumPy has done an operation, by the word that csrc/binding/proxy uses for it.
_REASONS = {
    "small": "the arrays are small",
    "little": "too little work so far to start the engine",
    "slower": "NumPy's {name} is faster here",
    "lacking": "gridstride leaves {name} to NumPy",
    "refused": "gridstride's {name} does not take these arguments",
    "stranger": "an operand belongs to another library",
    "library": "another library works on the array",
    "called": "NumPy or another library makes this call",
    "errstate": "np.errstate or a filter of warnings asks for errors",
    "lent": "the array is shared with other code",
    "converted": "a real ndarray is needed",
    "value": "Python needs the value",
}
_CONVERSIONS = {"truth", "int", "float", "complex", "index", "round", "repr", "str", "__format__"}
_HEADER = ("line", "seconds", "on device", "in NumPy", "up", "down", "why NumPy", "code")

_open: list["Profile"] = []
_lock = threading.Lock()


@dataclass
class Line:
    """What one line of the user's code has done. `on_device` and `in_numpy` count operations.

    Work is counted where it is asked for. Its time and its bytes are counted where it runs, which
    may be a later line, or the line that calls the fused function.
    """

    file: str
    line: int
    seconds: float = 0.0
    on_device: int = 0
    in_numpy: int = 0
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0
    reason: str = ""

    def _cells(self) -> tuple[object, ...]:
        moved = (format_bytes(n) if n else "" for n in (self.bytes_uploaded, self.bytes_downloaded))
        return (
            f"{os.path.basename(self.file)}:{self.line}",
            f"{self.seconds:.6f}",
            self.on_device or "",
            self.in_numpy or "",
            *moved,
            self.reason,
            linecache.getline(self.file, self.line).strip(),
        )


class Profile:
    """The lines that have run in a `with gs.profile()` block. Print it to see them as a table."""

    def __init__(self) -> None:
        self._lines: dict[tuple[str, int], Line] = {}

    @property
    def lines(self) -> list[Line]:
        """Each line that has done anything, by file and number."""
        return [self._lines[place] for place in sorted(self._lines)]

    def __enter__(self) -> Self:
        with _lock:
            _open.append(self)
            _core.set_profiling(True)
        return self

    def __exit__(self, *exception: object) -> None:
        with _lock:
            _open.remove(self)
            _core.set_profiling(bool(_open))

    def __repr__(self) -> str:
        rows = [list(map(str, row)) for row in (_HEADER, *(x._cells() for x in self.lines))]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        return html_table("profile", (line._cells() for line in self.lines), _HEADER)


def _users_line() -> tuple[str, int]:
    """Find the innermost frame of the user's. If all are of libraries, take the innermost one."""
    frame, innermost = sys._getframe(), None
    while frame.f_back:
        frame = frame.f_back
        module = frame.f_globals.get("__name__") or ""
        package = module.partition(".")[0]
        if package != "gridstride" and package not in sys.stdlib_module_names:
            innermost = innermost or frame
            if not is_library(module):
                return frame.f_code.co_filename, frame.f_lineno
    frame = innermost or frame
    return frame.f_code.co_filename, frame.f_lineno


def _explain(reason: str, function: Any) -> str:
    name = function if isinstance(function, str) else getattr(function, "__name__", "")
    if reason == "lacking" and name in _CONVERSIONS:
        reason = "value"
    if reason == "refused" and name == "engine_attribute":
        reason = "converted"
    return _REASONS.get(reason, "").format(name=name)


def record_operation(
    operations: int, reason: str | None, function: Any, seconds: float, up: int, down: int
) -> None:
    """Add to the current line of every open profile. `reason` is None for the engine's work."""
    place = _users_line()
    why = _explain(reason, function) if reason and operations else ""
    with _lock:
        for each in _open:
            line = each._lines.setdefault(place, Line(*place))
            line.seconds += seconds
            line.bytes_uploaded += up
            line.bytes_downloaded += down
            line.on_device += 0 if reason else operations
            line.in_numpy += operations if reason else 0
            if why not in line.reason:
                line.reason = f"{line.reason}; {why}" if line.reason else why


@ours_alone
def profile() -> Profile:
    """Record what the fused functions that are called in a `with` block do, line by line.

    returns: A context manager that prints as a table. Each of its `lines` has `file`, `line`,
        `seconds`, `on_device`, `in_numpy`, `bytes_uploaded`, `bytes_downloaded` and `reason`.

    >>> with gs.profile() as p:
    ...     least = gs.fuse(lambda x: np.partition(x, 3))(np.ones(100_000))
    >>> p.lines[0].reason
    'gridstride leaves partition to NumPy'
    """
    return Profile()
