"""Projects times on several GPUs from the bytes that `explain` counts. It measures nothing.

It needs eight GPUs, which may be the simulated ones that `pytest --simulate` builds:

    PYTHONPATH=$(echo build/simulator-*-plain) GRIDSTRIDE_SIM=gib=8 python benchmarks/projection.py
"""

from typing import Any

import gridstride as gs

MEMORY, LINK, LAUNCH = 3e12, 25e9, 6e-6  # bytes a second in a GPU and between two; and seconds
SHAPE, COUNTS = (16384, 16384), (1, 2, 4, 8)
WORK: dict[str, Any] = {
    "x * x": lambda x: x * x,
    "x.sum()": lambda x: x.sum(),
    "x - x.mean(axis=0)": lambda x: x - x.mean(axis=0),
    "x[2:] - 2 * x[1:-1] + x[:-2]": lambda x: x[2:] - 2 * x[1:-1] + x[:-2],
    "x @ x[0]": lambda x: x @ x[0],
    "x + x.T": lambda x: x + x.T,
}


def seconds(plan: Any, gpus: int) -> float:
    """The GPUs share the memory's traffic, but nothing else overlaps."""
    traffic = sum(stage.bytes_read + stage.bytes_written for stage in plan.stages)
    launches = sum(stage.pieces for stage in plan.stages)
    return float(traffic / gpus / MEMORY + plan.bytes_between_gpus / LINK + launches * LAUNCH)


if __name__ == "__main__":
    print("| Work | Between 8 GPUs |", " | ".join(map(str, COUNTS)), "|")
    print("|---" * (2 + len(COUNTS)) + "|")
    for name, work in WORK.items():
        plans = [gs.explain(gs.fuse(work), gs.empty(SHAPE, "f4", device=range(n))) for n in COUNTS]
        times = [f"{seconds(*pair) * 1e3:.2f} ms" for pair in zip(plans, COUNTS, strict=True)]
        print(f"| `{name}` | {plans[-1].bytes_between_gpus >> 10:,} KiB |", " | ".join(times), "|")
