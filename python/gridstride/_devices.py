"""Lists of devices, and the default."""

import os
from collections.abc import Sequence
from typing import Literal

from . import _core
from ._device import CPU, Device, DevicesLike, index_of, one_or_several
from ._errors import NoGPUWarning, warn

AUTO: tuple[int, ...] = ()  # no list of devices is empty

_chosen: tuple[int, ...] | None = None
_has_warned = False


def _parse(devices: DevicesLike) -> tuple[int, ...]:
    if isinstance(devices, str) and devices == "auto":
        return AUTO
    if isinstance(devices, str) and devices == "all":
        # With none, GPU 0 is refused with the remedy.
        return tuple(range(max(1, _core._gpu_count())))
    if isinstance(devices, str) or not isinstance(devices, Sequence):
        return (index_of(devices),)
    found = tuple(map(index_of, devices))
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
        return _parse(
            text if text in ("all", "auto") else [int(n) if n.isdecimal() else n for n in names]
        )
    except ValueError as error:
        raise ValueError(f"GRIDSTRIDE_DEVICE: {error}") from None


def _first() -> tuple[int, ...]:
    return (0,) if _core._gpu_count() else (CPU,)


def _warn_once_of_no_gpu() -> None:
    global _has_warned
    if _has_warned:
        return
    _has_warned = True
    why = "found no GPU" if _core._build_info()[1] else "was built without CUDA"
    message = (
        f'gridstride {why}, so it runs on the CPU. Call gs.set_default_device("cpu") '
        "or set GRIDSTRIDE_DEVICE=cpu to choose that without this warning"
    )
    warn(message, NoGPUWarning)


def for_call(devices: DevicesLike | None) -> tuple[int, ...]:
    """Called by the engine: its numbers for the devices that are about to be used, or AUTO."""
    found = chosen_default() if devices is None else _parse(devices)
    if found is None:
        found = _first()
        if found == (CPU,):
            _warn_once_of_no_gpu()
    return found


def indices(devices: DevicesLike | None) -> tuple[int, ...]:
    """Likewise, for an Array."""
    return for_call(devices) or _first()


def or_default(devices: tuple[int, ...]) -> tuple[int, ...]:
    """For a pickle: its devices, or as many of the default ones if any is missing."""
    if max(devices) == CPU or max(devices) < _core._gpu_count():
        return devices
    default = indices(None)
    return tuple(default[s % len(default)] for s in range(len(devices)))


def devices() -> tuple[Device, ...]:
    """Every GPU; empty where there are none."""
    return tuple(map(Device, range(_core._gpu_count())))


def default_device() -> Device | tuple[Device, ...] | Literal["auto"]:
    """Where calls on host operands run, and new Arrays go, unless `device=` says otherwise."""
    chosen = chosen_default()
    return "auto" if chosen == AUTO else one_or_several(chosen or _first())


def set_default_device(device: DevicesLike | None) -> None:
    """Change the default, for all threads. None goes back to GRIDSTRIDE_DEVICE or the first GPU."""
    global _chosen
    wanted = None if device is None else _parse(device)
    for index in set(wanted or ()) - {CPU}:
        _core._properties(index)  # refuses a GPU that is not there
    _chosen = wanted
    _core._forget_default()
