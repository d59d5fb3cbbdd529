"""Devices, the ways to name them, and the default."""

import operator
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

from . import _core, _html

CPU = -1
_PROPERTIES = (
    "name",
    "compute_capability",
    "total_memory",
    "multiprocessors",
    "warp_size",
    "max_threads_per_block",
    "max_block_shape",
    "max_grid_shape",
    "shared_memory_per_block",
)


class Device:
    """The CPU or one GPU. Making one touches no CUDA; reading a GPU's properties does.

    >>> str(gs.Device(1)), gs.Device("cuda") == gs.Device("cuda:0")
    ('cuda:1', True)
    """

    __module__ = "gridstride"
    __slots__ = ("_index",)

    name: str
    compute_capability: tuple[int, int]
    total_memory: int
    multiprocessors: int
    warp_size: int
    max_threads_per_block: int
    max_block_shape: tuple[int, int, int]
    max_grid_shape: tuple[int, int, int]
    shared_memory_per_block: int

    def __init__(self, device: "DeviceLike") -> None:
        self._index = _index_of(device)

    @property
    def index(self) -> int | None:
        """The GPU's number, or None for the CPU."""
        return None if self._index == CPU else self._index

    def __getattr__(self, name: str) -> Any:
        if name in _PROPERTIES and self._index != CPU:
            return _core._properties(self._index)[_PROPERTIES.index(name)]
        if name == "name":
            return "cpu"
        raise AttributeError(f"{self!r} has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(["name"] if self._index == CPU else _PROPERTIES)]

    def __eq__(self, other: object) -> bool:
        return self._index == other._index if isinstance(other, Device) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._index)

    def __reduce__(self) -> tuple[type["Device"], tuple[str]]:
        return Device, (str(self),)

    def __str__(self) -> str:
        return "cpu" if self._index == CPU else f"cuda:{self._index}"

    def __repr__(self) -> str:
        return f"Device({str(self)!r})"

    def _repr_html_(self) -> str:
        names = ["name"] if self._index == CPU else _PROPERTIES
        return _html.table(str(self), [(name, getattr(self, name)) for name in names])


DeviceLike: TypeAlias = Device | str | SupportsIndex
DevicesLike: TypeAlias = DeviceLike | Sequence[DeviceLike]

_chosen: tuple[int, ...] | None = None
_has_warned = False


def _index_of(device: DeviceLike) -> int:
    if isinstance(device, Device):
        return device._index
    if isinstance(device, str):
        if device == "cpu":
            return CPU
        if match := re.fullmatch(r"cuda(?::([0-9]+))?", device):
            return int(match[1] or 0)
    elif isinstance(device, bool) or not hasattr(device, "__index__"):
        raise TypeError(f"a device is a string, an int or a gridstride.Device, not {device!r}")
    elif operator.index(device) >= 0:
        return operator.index(device)
    raise ValueError(f'{device!r} is not a device: use "cpu", "cuda", "cuda:1", 1, "all" or a list')


def from_index(index: int) -> Device:
    return Device("cpu" if index == CPU else index)


def one_or_several(indices: Sequence[int]) -> Device | tuple[Device, ...]:
    return from_index(indices[0]) if len(indices) == 1 else tuple(map(from_index, indices))


def _parse(devices: DevicesLike) -> tuple[int, ...]:
    if isinstance(devices, str) and devices == "all":
        return tuple(
            range(max(1, _core._gpu_count()))
        )  # with none, GPU 0 is refused with the remedy
    if isinstance(devices, str) or not isinstance(devices, Sequence):
        return (_index_of(devices),)
    found = tuple(map(_index_of, devices))
    if not found:
        raise ValueError("the list of devices is empty")
    if CPU in found and max(found) != CPU:
        raise ValueError(f"a list of devices may not mix the CPU with GPUs: {devices!r}")
    return found


def chosen_default() -> tuple[int, ...] | None:
    """The default that the user has set, if any."""
    text = os.environ.get("GRIDSTRIDE_DEVICE", "").strip()
    if _chosen is not None or not text:
        return _chosen
    names = [name.strip() for name in text.split(",")]
    try:
        return _parse(text if text == "all" else [int(n) if n.isdecimal() else n for n in names])
    except ValueError as error:
        raise ValueError(f"GRIDSTRIDE_DEVICE: {error}") from None


def _default() -> tuple[int, ...]:
    return chosen_default() or ((0,) if _core._gpu_count() else (CPU,))


def _warn_once_of_no_gpu() -> None:
    from ._errors import NoGPUWarning

    global _has_warned
    if _has_warned:
        return
    _has_warned = True
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    why = "found no GPU" if _core._build_info()[1] else "was built without CUDA"
    message = (
        f'gridstride {why}, so it runs on the CPU. Call gs.set_default_device("cpu") '
        "or set GRIDSTRIDE_DEVICE=cpu to choose that without this warning"
    )
    warnings.warn(message, NoGPUWarning, stacklevel=level)


def indices(devices: DevicesLike | None) -> tuple[int, ...]:
    """The engine's numbers for the devices that are about to be used."""
    if devices is not None:
        return _parse(devices)
    default = _default()
    if default == (CPU,) and chosen_default() is None:
        _warn_once_of_no_gpu()
    return default


def devices() -> tuple[Device, ...]:
    """Every GPU; empty where there are none."""
    return tuple(map(Device, range(_core._gpu_count())))


def default_device() -> Device | tuple[Device, ...]:
    """Where calls on host operands run, and new Arrays go, unless `device=` says otherwise."""
    return one_or_several(_default())


def set_default_device(device: DevicesLike | None) -> None:
    """Change the default, for all threads. None goes back to GRIDSTRIDE_DEVICE or the first GPU."""
    global _chosen
    wanted = None if device is None else _parse(device)
    for index in set(wanted or ()) - {CPU}:
        _core._properties(index)  # refuses a GPU that is not there
    _chosen = wanted
    _core._forget_default()
