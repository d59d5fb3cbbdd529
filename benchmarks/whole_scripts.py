"""The programs in scripts/ under `python -m gridstride run`, beside plain Python and CuPy.

Each runs twice in a new process, after its libraries have been imported. The first time includes
the start of the GPU, and whatever compiling the caches on the disk do not spare.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Row, check_close

FOLDER = Path(__file__).parent
# The arguments of each script, for the benchmark and for a quick test.
LARGE = {
    "reaction": ("1024 400", "48 10"),
    "tsunami": ("1024 400", "48 10"),
    "wake": ("512 40", "24 3"),
    "eddies": ("1024 50", "48 3"),
    "cluster": ("2000 80", "60 3"),
    "fractal": ("2048 100", "64 12"),
    "denoising": ("2048 150", "64 5"),
    "pixels": ("1000000 20", "3000 3"),
}
OTHERS = {
    "outbreak": ("120 6", "40 1"),
    "capacitor": ("300 10", "20 2"),
    "posterior": ("200 60000", "50 300"),
    "stations": ("300000 8", "2000 2"),
}
NO_ARRAYS = {"words": ("120000 31", "500 10")}
RUN = ("-m", "gridstride", "run")
_NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)")


def check_same_output(name: str, got: str, want: str) -> None:
    """Numbers may differ in their last digits."""
    ours, theirs = _NUMBER.split(got), _NUMBER.split(want)
    assert ours[::2] == theirs[::2], f"{name} printed\n{got}\nand not\n{want}"
    check_close(name, list(map(float, ours[1::2])), list(map(float, theirs[1::2])), 1e-4)


def timings(name: str, arguments: str, way: str, **variables: str) -> tuple[list[float], str]:
    """Return the seconds of each run of a script, and what it has printed."""
    launcher = RUN if way == "gridstride" else ()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, *launcher, FOLDER / "time_script.py", way, name]
        printed = subprocess.check_output(
            [*command, *arguments.split()], cwd=folder, env=os.environ | variables, text=True
        )
    runs = list(map(json.loads, printed.splitlines()))
    return [seconds for seconds, _ in runs], runs[0][1]


def compared(name: str, arguments: str, has_port: bool, **variables: str) -> list[Row]:
    """Return the rows of the first run and of the second."""
    plain, want = timings(name, arguments, "once" if has_port else "plain")
    ours, got = timings(name, arguments, "gridstride", **variables)
    check_same_output(name, got, want)
    rows = [
        Row(f"{name}, {which} run", seconds, {"NumPy": numpys}).against_best(None)
        for which, seconds, numpys in zip(("first", "second"), ours, plain * 2, strict=False)
    ]
    if has_port and not variables:
        timings(name, arguments, "cupy")  # which fills CuPy's cache of kernels on the disk
        theirs, got = timings(name, arguments, "cupy")
        check_same_output(f"{name} in CuPy", got, want)
        for row, seconds in zip(rows, theirs, strict=True):
            row.against("CuPy", row.peers.setdefault("CuPy", seconds))
    return rows


def mean_row(title: str, rows: Any, targets: dict[str, float]) -> Row:
    mean = Row(title, statistics.geometric_mean(row.seconds for row in rows))
    for peer, target in targets.items():
        mean.against(peer, statistics.geometric_mean(row.peers[peer] for row in rows), target)
    return mean


def large_scripts() -> Iterator[Row]:
    pairs = []
    for name, (arguments, _) in LARGE.items():
        pairs.append(compared(name, arguments, True))
        yield from pairs[-1]
    for which, rows in zip(("first", "second"), zip(*pairs, strict=True), strict=True):
        yield mean_row(f"geometric mean, {which} run", rows, {"NumPy": 20, "CuPy": 1.5})


def cpu_large_scripts() -> Iterator[Row]:
    for name, (arguments, _) in LARGE.items():
        yield compared(name, arguments, True, GRIDSTRIDE_DEVICE="cpu")[0]


def start_of(*launcher: str) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".py") as script:
        print("import numpy as np; assert np.arange(5).sum() == 10", file=script, flush=True)
        times = []
        for _ in range(5):
            start = time.perf_counter()
            subprocess.check_call([sys.executable, *launcher, script.name])
            times.append(time.perf_counter() - start)
    return min(times)


def other_scripts() -> Iterator[Row]:
    for name, (arguments, _) in (OTHERS | NO_ARRAYS).items():
        yield from compared(name, arguments, False)
    yield Row("the start of a process", start_of(*RUN), {"Python": start_of()})
