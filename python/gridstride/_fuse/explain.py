"""explain: the plan of a call."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .._array.value import Value
from .._runtime.device import Device, device_at
from .._runtime.errors import users_frame
from .._runtime.help import ours_alone
from .._runtime.html import format_bytes, html_table
from .fuse import Fused


@dataclass(frozen=True)
class KernelLaunch:
    """One shape of kernel launch. `occupancy` is the share of a GPU's threads it can fill."""

    device: Device
    block: tuple[int, int, int]
    grid: tuple[int, int, int]
    shared_bytes: int
    occupancy: float
    reason: str
    compiled: bool = False

    def __str__(self) -> str:
        return (
            f"{self.device}: block {self.block} = {math.prod(self.block)} threads, "
            f"grid {self.grid}, {format_bytes(self.shared_bytes)} shared, "
            f"occupancy {self.occupancy:.0%}\n    {self.reason}"
        )


@dataclass(frozen=True)
class Stage:
    """One program. Unless it `reads_arguments`, it only moves data or follows up on results.

    If a fused function needs it before it returns, `needed_at` is the file and line that do.
    Of the bytes that cross the link, `bytes_direct` are page-locked and need no staging.
    """

    reads_arguments: bool
    inputs: int
    steps: int
    outputs: int
    reducers: int
    pieces: int
    bytes_read: int
    bytes_written: int
    bytes_uploaded: int
    bytes_downloaded: int
    temporary_bytes: int = 0
    bytes_between_gpus: int = 0
    needed_at: str | None = None
    bytes_direct: int = 0

    def __str__(self) -> str:
        size = format_bytes
        text = (
            f"{self.inputs} input(s), {self.steps} step(s), {self.outputs} output(s), "
            f"{self.reducers} reducer(s) in {self.pieces} piece(s); "
            f"reads {size(self.bytes_read)}, writes {size(self.bytes_written)}"
        )
        if self.temporary_bytes:
            text += f", {size(self.temporary_bytes)} of that to a temporary"
        if self.bytes_uploaded or self.bytes_downloaded:
            text += f"; {size(self.bytes_uploaded)} up, {size(self.bytes_downloaded)} down"
        if self.bytes_direct:
            text += f", {size(self.bytes_direct)} of that directly"
        if self.bytes_between_gpus:
            text += f"; {size(self.bytes_between_gpus)} between GPUs"
        return f"{text}; needed at {self.needed_at}" if self.needed_at else text


@dataclass(frozen=True)
class Choice:
    """What `device="auto"` has chosen, and the estimates that decided it."""

    device: Device
    cpu_seconds: float
    gpu_seconds: float

    def __str__(self) -> str:
        has_gpu = not math.isinf(self.gpu_seconds)
        gpu = f"{self.gpu_seconds * 1e3:.3g} ms on a GPU" if has_gpu else "there is no GPU"
        return (
            f"auto chose {self.device}: about {self.cpu_seconds * 1e3:.3g} ms on the CPU, and {gpu}"
        )


@dataclass(frozen=True, repr=False)
class Plan:
    """What a call would do. Print it to see the reasons."""

    stages: tuple[Stage, ...]
    launches: tuple[KernelLaunch, ...]
    choice: Choice | None = None

    @property
    def passes(self) -> int:
        """The number of passes over the data. Arithmetic on reduced results is not one."""
        return sum(stage.reads_arguments for stage in self.stages)

    @property
    def pieces(self) -> int:
        """The number of pieces, streamed or in shards, that the passes are cut into."""
        return sum(stage.pieces for stage in self.stages if stage.reads_arguments)

    @property
    def bytes_between_gpus(self) -> int:
        """The number of bytes that move from one GPU to another."""
        return sum(stage.bytes_between_gpus for stage in self.stages)

    def _title(self) -> str:
        passes = f"{self.passes} pass{'es' * (self.passes != 1)}"
        return f"{passes} in {self.pieces} piece{'s' * (self.pieces != 1)}"

    def _labelled_stages(self) -> list[tuple[str, Stage]]:
        numbers = iter(range(1, self.passes + 1))
        return [(f"pass {next(numbers)}" if s.reads_arguments else "then", s) for s in self.stages]

    def __repr__(self) -> str:
        stages = [f"{label}: {stage}" for label, stage in self._labelled_stages()]
        launches = [str(launch) for launch in self.launches] or ["no kernel launches"]
        choice = [str(self.choice)] if self.choice else []
        return "\n  ".join([self._title(), *choice, *stages, *launches])

    def _repr_html_(self) -> str:
        choice = [("device", self.choice)] if self.choice else []
        text = html_table(self._title(), [*choice, *self._labelled_stages()])
        rows = [
            (
                x.device,
                x.block,
                x.grid,
                format_bytes(x.shared_bytes),
                f"{x.occupancy:.0%}",
                x.reason,
            )
            for x in self.launches
        ]
        header = ("device", "block", "grid", "shared", "occupancy", "why")
        return text + (html_table("launches", rows, header) if rows else "")


def _line_of_user() -> str:
    frame, _ = users_frame()
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


@ours_alone
def explain(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Plan:
    """Show how a call would run, without running it.

    What a fused function needs before it returns is computed, but no array is written.

    function: One of gridstride's functions or methods, or a function made by `fuse`.
    args, kwargs: What the function would be called with.
    returns: A plan, with the number of `passes` over the data. Print it to see each kernel launch.

    >>> gs.explain(gs.fuse(lambda x: x - x.mean()), np.ones(9), device="cpu").passes
    2
    """
    unbound = getattr(function, "__func__", function)
    owner = getattr(function, "__self__", None)
    home = getattr(function, "__module__", None) or type(owner).__module__
    if not isinstance(unbound, Fused) and not home.startswith("gridstride"):
        raise TypeError(
            "explain() takes one of gridstride's functions, or one made by gs.fuse, "
            f"not {function!r}"
        )
    wrapper = getattr(unbound, "_wrapper", None)
    if not isinstance(unbound, Fused) and not (wrapper and wrapper.takes_launch):
        # A method's array becomes an argument like the others, so that it is not written.
        args = (owner, *args) if isinstance(owner, Value) else args
        function = Fused(unbound if isinstance(owner, Value) else function)
    stages: list[Stage] = []
    launches: dict[KernelLaunch, None] = {}
    choices: list[Choice] = []

    def record(new_stages: list[Any], new_launches: list[Any], choice: Any, has_run: bool) -> None:
        place = _line_of_user() if has_run else None
        stages.extend(
            replace(Stage(*counts), needed_at=place, bytes_direct=direct)
            for *counts, direct in new_stages
        )
        if choice:
            choices.append(Choice(device_at(choice[0]), *choice[1:]))
        launches.update(
            (KernelLaunch(Device(device), *rest), None) for device, *rest in new_launches
        )

    function(*args, **kwargs, _explain=record)
    decisive = max(choices, key=lambda c: (c.device.index is not None, c.cpu_seconds), default=None)
    return Plan(tuple(stages), tuple(launches), decisive)
