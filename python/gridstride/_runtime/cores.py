"""How many cores this process can keep busy. setup.py runs this file too, so it stands alone."""

import math
import os  # and not pathlib, which would add a fifth to the package's import


def _read(path: str) -> str:
    with open(path) as file:
        return file.read()


def _quota(folder: str) -> float:
    """Read how many cores one control group may use, from the files of cgroup version 2 or 1."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        try:
            quota, period = " ".join(_read(f"{folder}/{name}") for name in names).split()
        except OSError:
            continue
        return math.inf if quota in ("max", "-1") else int(quota) / int(period)
    return math.inf


def usable_cores(root: str = "") -> int:
    """Count the cores that the process may run on, or fewer if a container has a CPU quota."""
    cores: float = len(os.sched_getaffinity(0))
    groups = f"{root}/proc/self/cgroup"
    for line in _read(groups).splitlines() if os.path.exists(groups) else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            folder = f"{root}/sys/fs/cgroup/{controllers}"
            for name in path.split("/"):  # the first name is empty, for the root
                folder = os.path.join(folder, name)
                cores = min(cores, _quota(folder))
    return math.ceil(cores)
