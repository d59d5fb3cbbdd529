"""A fused reduction over a memmap far larger than the GPU's limit: its time, and its host memory.

python benchmarks/memmap.py [FOLDER]    # writes a temporary file of 16 GiB there
"""

import sys
import tempfile
import time

import numpy as np
from harness import own_memory

import gridstride as gs

FRAMES, SIDE = 8192, 1024


def measure(raw: np.memmap, block: np.ndarray) -> None:
    dark, gain = np.full((SIDE, SIDE), 100, "f4"), np.full((SIDE, SIDE), 4, "f4")
    job = gs.fuse(lambda raw, dark, gain: gs.sum((raw - dark) / gain, axis=0))
    gs.set_memory_limit(256 << 20)
    gs.memory_info()  # starts CUDA, whose context is not ours to count
    before, peak = own_memory(), [0]
    for frames in (FRAMES, FRAMES // 4, FRAMES // 2, FRAMES):  # the first maps the pages
        start = time.perf_counter()
        result = job(
            raw[:frames], dark, gain, progress=lambda *_: peak.append(own_memory() - before)
        )
        seconds = time.perf_counter() - start
        want = ((block - 100.0) / 4).sum(axis=0) * (frames // len(block))
        np.testing.assert_array_equal(result, want.astype("f4"))
        print(f"{raw[:frames].nbytes >> 30:2} GiB: {seconds:.3f} s, memory +{max(peak) >> 20} MiB")
        del want


if __name__ == "__main__":
    block = np.random.default_rng(0).integers(0, 4096, (8, SIDE, SIDE), "u2")
    with tempfile.NamedTemporaryFile(dir=sys.argv[1] if sys.argv[1:] else None) as file:
        for _ in range(FRAMES // len(block)):
            file.write(block.data)
        file.flush()
        measure(np.memmap(file.name, "u2", "r", shape=(FRAMES, SIDE, SIDE)), block)
