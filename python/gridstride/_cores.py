"""How many cores this process can keep busy. setup.py runs this file too, so it stands alone."""

import math
import os
from pathlib import Path


def _quota(folder: Path) -> float:
    """The cores that one control group may use, in either version's files."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        try:
            quota, period = " ".join((folder / name).read_text() for name in names).split()
        except OSError:
            continue
        return math.inf if quota in ("max", "-1") else int(quota) / int(period)
    return math.inf


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that it may run on, or fewer under a container's quota, which that set hides."""
    cores: float = len(os.sched_getaffinity(0))
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            group = Path(path.lstrip("/"))
            for level in (group, *group.parents):
                cores = min(cores, _quota(root / "sys/fs/cgroup" / controllers / level))
    return math.ceil(cores)
