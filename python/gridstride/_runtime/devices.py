"""Reads the `device=` keyword, and keeps the default device."""

import os
from collections.abc import Sequence
from typing import Literal

from .. import _core
from .device import CPU, Device, DevicesLike, index_of, one_or_several
from .errors import NoGPUWarning, warn
from .help import ours_alone

AUTO: tuple[int, ...] = ()  # stands for "auto", since a real list of devices is never empty

_chosen: tuple[int, ...] | None = None
_has_warned = False


def _parse(devices: DevicesLike) -> tuple[int, ...]:
    if isinstance(devices, str) and devices == "auto":
        return AUTO
    if isinstance(devices, str) and devices == "all":
        # With none, GPU 0 is refused with the remedy.
        return tuple(range(max(1, _core.gpu_count())))
    if isinstance(devices, str) or not isinstance(devices, Sequence):
        return (index_of(devices),)
    found = tuple(map(index_of, devices))
    if not found:
        raise ValueError("the list of devices is empty")
    if CPU in found and max(found) != CPU:
        raise ValueError(f"a list of devices may not mix the CPU with GPUs: {devices!r}")
    return found


def chosen_default() -> tuple[int, ...] | None:
    """Return the default that was set by `set_default_device` or the environment, if any."""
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
    return (0,) if _core.gpu_count() else (CPU,)


def _warn_once_of_no_gpu() -> None:
    global _has_warned
    if _has_warned:
        return
    _has_warned = True
    why = "found no GPU" if _core.build_info()[1] else "was built without CUDA"
    message = (
        f'gridstride {why}, so it runs on the CPU. Call gs.set_default_device("cpu") '
        "or set GRIDSTRIDE_DEVICE=cpu to choose that without this warning"
    )
    warn(message, NoGPUWarning)


def devices_for_call(devices: DevicesLike | None) -> tuple[int, ...]:
    """Return the indices of the devices that a call with this `device=` runs on, or AUTO."""
    found = chosen_default() if devices is None else _parse(devices)
    if found is None:
        found = _first()
        if found == (CPU,):
            _warn_once_of_no_gpu()
    return found


def device_indices(devices: DevicesLike | None) -> tuple[int, ...]:
    """Return the indices of the devices on which an Array with this `device=` is made."""
    return devices_for_call(devices) or _first()


def devices_or_default(devices: tuple[int, ...]) -> tuple[int, ...]:
    """Return a pickle's devices, or as many of the default ones if this machine lacks any."""
    if max(devices) == CPU or max(devices) < _core.gpu_count():
        return devices
    default = device_indices(None)
    return tuple(default[s % len(default)] for s in range(len(devices)))


@ours_alone
def devices() -> tuple[Device, ...]:
    """List the GPUs that this process can use.

    returns: A tuple of `Device`, which is empty if there is no GPU.

    >>> all(gpu.total_memory > 0 for gpu in gs.devices())
    True
    """
    return tuple(map(Device, range(_core.gpu_count())))


@ours_alone
def default_device() -> Device | tuple[Device, ...] | Literal["auto"]:
    """Tell where calls on ndarrays run, and where new Arrays go, unless they have a `device=`.

    returns: A `Device`, a tuple of them, or "auto".

    >>> gs.zeros(3).device == gs.default_device()
    True
    """
    chosen = chosen_default()
    return "auto" if chosen == AUTO else one_or_several(chosen or _first())


@ours_alone
def set_default_device(device: DevicesLike | None) -> None:
    """Change the default device, for all threads.

    device: A device, a list of them, "all" or "auto". None goes back to the variable
        GRIDSTRIDE_DEVICE, or else to the first GPU.
    returns: None.

    >>> before = gs.default_device()
    >>> gs.set_default_device("cpu")
    >>> gs.default_device()
    Device('cpu')
    >>> gs.set_default_device(before)
    """
    global _chosen
    wanted = None if device is None else _parse(device)
    for index in set(wanted or ()) - {CPU}:
        _core.properties(index)  # refuses a GPU that is not there
    _chosen = wanted
    _core.forget_default()
