"""Draws the manual's charts. Each bar is a speed over NumPy's."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = {"gridstride": "#0b62c4", "CuPy": "#e69f00", "JAX": "#999999"}
STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "gridstride", "font.size": 10}

Row = dict[str, Any]  # as run.py records it


def draw_bars(axes: Axes, title: str, rows: list[Row], ending: str) -> None:
    """Draw a group of bars for each row whose name has this ending."""
    rows = [row for row in rows if row["work"].endswith(ending) and "NumPy" in row["seconds"]]
    libraries = [name for name in COLOURS if name in rows[0]["seconds"]]
    height = 0.8 / len(libraries)
    for number, library in enumerate(libraries):
        speeds = [row["seconds"]["NumPy"] / row["seconds"][library] for row in rows]
        places = [place + (number + 0.5) * height - 0.4 for place in range(len(rows))]
        lengths = [speed - 1 for speed in speeds]
        bars = axes.barh(places, lengths, height, left=1, color=COLOURS[library], label=library)
        labels = [f"{speed:,.0f}" if speed >= 10 else f"{speed:.1f}" for speed in speeds]
        axes.bar_label(bars, labels, padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(range(len(rows)), [row["work"].removesuffix(ending) for row in rows])
    axes.set(xscale="log", xlabel="times as fast as NumPy (log scale)", title=title)
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, 1) / 1.6, high * 2)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


def draw_chart(path: Path, rows: list[Row], panels: dict[str, str]) -> None:
    """`panels` has the title of each, and the ending of its rows' names."""
    figure = Figure((9, 4.4), layout="constrained")
    for axes, (title, ending) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        draw_bars(axes, title, rows, ending)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw_charts(sections: dict[str, list[Row]], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    jobs = {"NumPy arrays in and out": ", from NumPy", "Data kept on the GPU": ", on the GPU"}
    runs = {"With the start of the GPU": ", first run", "Run again": ", second run"}
    with rc_context(STYLE):
        draw_chart(folder / "speed.svg", sections["overview"], jobs)
        draw_chart(folder / "scripts.svg", sections["large_scripts"], runs)
