"""Measures the hardware's limits, gridstride and each installed peer in one run.

    python benchmarks/run.py [--out FILE.json] [SECTION ...]

The GPU sections need PyTorch, which measures the limits. Every result of gridstride's is checked.
"""

import argparse
import importlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import Row, installed, limits

import gridstride as gs

SECTIONS = {
    "overview": ("overview", "Everyday jobs on 2^26 float32"),
    "large": ("from_host", "NumPy in and out, 1 GiB"),
    "sizes": ("from_host", "NumPy in and out, smaller"),
    "fused": ("from_host", "Fused jobs, NumPy in and out, 2^26 elements"),
    "page_locked": ("choosing", "Page-locked arrays, 1 GiB"),
    "automatic": ("choosing", 'device="auto", NumPy in and out'),
    "named_shapes": ("resident", "On the device, 1 GiB"),
    "random_shapes": ("resident", "On the device, random shapes"),
    "other_shapes": ("resident", "On the device, random shapes of other dtypes and reductions"),
    "exact_sums": ("resident", "Exact sums on the device, 1 GiB"),
    "long_formulas": ("formulas", "Long formulas on the device, 2^26 elements"),
    "repeated_work": ("formulas", "Rows, stencils and broadcasts on the device, 2^26 elements"),
    "steppers": ("loops", "Time steppers, 20 sweeps over 10^7 float64 cells"),
    "beside_plain": ("loops", "Fused beside the same code on Arrays"),
    "small_work": ("programs", "Fused loops over elements, rows and small matrices"),
    "alternating": ("programs", "Fused programs that alternate small and large work"),
    "large_scripts": ("whole_scripts", "Whole scripts on large arrays"),
    "other_scripts": ("whole_scripts", "Whole scripts on small arrays, in libraries, or with none"),
    "every_size": ("programs", "Fused steppers and formulas, from NumPy"),
    "functions": ("functions", "Elementwise functions on the device, 1 GiB: the slowest"),
    "every_call": ("every_function", "Every function on Arrays, beside CuPy"),
    "second_calls": (
        "overheads",
        "The second call in a new process, 3 x 10^7 elements: the slowest",
    ),
    "tracing": ("overheads", "Tracing one statement"),
    "small_steppers": ("overheads", "Fused time steppers on small grids"),
    "fused_products": ("overheads", "Fused products of matrices and vectors"),
    "beside_jit": ("overheads", "Divisions, and writes to slices"),
    "indexing": ("functions", "Indexing on the device, 2^28 float32"),
    "products": ("functions", "Products on the device"),
    "transforms": ("solvers", "Fourier transforms on the device"),
    "streamed_transforms": ("solvers", "Fourier transforms, NumPy in and out"),
    "spectral_steps": ("solvers", "A fused spectral solver"),
    "decompositions": ("solvers", "Solvers and decompositions on the device"),
    "small_matrices": ("solvers", "Stacks of small matrices on the device"),
    "distributions": ("every_function", "Distributions and samples"),
    "random_numbers": ("functions", "Random numbers, 1 GiB"),
    "bins": ("ordering", "Histograms and group sums, 2^28 elements of 4 bytes"),
    "ranks": ("ordering", "Medians and sorts on the device, 2^28 float32"),
    "scans": ("ordering", "Scans on the device, 2^28 float32"),
    "files": ("files", "HDF5 files in the page cache"),
    "compressed": ("compressed", "Compressed files in the page cache"),
    "small_calls": ("resident", "Small calls on the device"),
    "start_up": ("from_host", "Start-up"),
    "cpu": ("from_host", "On the CPU, 1 GiB"),
    "cpu_maths": ("choosing", "Maths on the CPU"),
    "cpu_files": ("files", "HDF5 files in the page cache, on the CPU"),
    "cpu_compressed": ("compressed", "Compressed files in the page cache, on the CPU"),
    "cpu_steppers": ("loops", "Time steppers on the CPU, one thread"),
    "cpu_small_work": ("programs", "Fused loops over elements, rows and small matrices, CPU alone"),
    "cpu_alternating": ("programs", "Fused programs that alternate, CPU alone"),
    "cpu_large_scripts": ("whole_scripts", "Whole scripts on large arrays, CPU alone"),
    "cpu_every_size": ("programs", "Fused steppers and formulas on the CPU, one thread"),
    "cpu_every_call": ("every_function", "Every function on the CPU, one thread, beside NumPy"),
    "cpu_ordering": ("ordering", "Bins, ranks and scans on the CPU, 2^24 elements, one thread"),
}


def duration(seconds: float) -> str:
    return (
        f"{seconds * 1e6:.3g} µs"
        if seconds < 0.9995e-3
        else f"{seconds * 1e3:.{4 if seconds > 0.999 else 3}g} ms"
    )


def line(row: Row) -> str:
    ratios = [
        f"{'**' * short}{ratio:.2f}{'**' * short} of {what}" + (f" ({target})" if target else "")
        for what, ratio, target in row.ratios
        for short in [target is not None and ratio < target]
    ]
    peers = ", ".join(f"{name} {duration(seconds)}" for name, seconds in row.peers.items())
    name = row.name.replace("*", r"\*")
    return f"| {name} | {duration(row.seconds)} | {'; '.join(ratios)} | {peers} |"


def recorded(row: Row) -> dict[str, Any]:
    def rounded(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
        return {name: float(f"{number:.4g}") for name, number in pairs}

    seconds = rounded([("gridstride", row.seconds), *row.peers.items()])
    return {"work": row.name, "seconds": seconds, "ratios": rounded(r[:2] for r in row.ratios)}


def machine(sections: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {"cores": len(os.sched_getaffinity(0))}
    if not all(section.startswith("cpu") for section in sections):
        found["GPU"] = gs.devices()[0].name
        found["copy on the GPU, GB/s"] = round(1e-9 / limits().copy)
        found["PCIe, GB/s"] = round(1e-9 / limits().upload, 1)
    peers = filter(None, map(installed, ("numpy", "cupy", "torch", "jax")))
    return found | {peer.__name__: peer.__version__ for peer in peers}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--out", type=Path, default=Path("build/results.json"))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    sections = arguments.sections or [s for s in SECTIONS if gs.devices() or s.startswith("cpu")]
    arguments.out.parent.mkdir(parents=True, exist_ok=True)

    results = {"machine": machine(sections), "sections": {}}
    print(results["machine"])
    for section in sections:
        module, heading = SECTIONS[section]
        print(f"\n### {heading}\n")
        print("| Work | gridstride | Its speed (target) | Peers |\n|---|---|---|---|")
        rows = results["sections"][section] = []
        for row in getattr(importlib.import_module(module), section)():
            print(line(row), flush=True)
            rows.append(recorded(row))
            arguments.out.write_text(json.dumps(results, indent=0, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
