"""Writes the manual's tables and draws its charts, from the figures in results.json.

    python benchmarks/report.py

A table follows a comment that names sections of run.py, and may give a pattern that its rows match:

    <!-- table: large sizes /^multiply/ -->
"""

import json
import re
from pathlib import Path
from typing import Any

from charts import draw_charts

RESULTS = Path(__file__).with_name("results.json")
DOCS = Path(__file__).parents[1] / "docs"
OURS = "gridstride"
MOST_ROWS, SLOWEST_SHOWN = 25, 8
# The headings for ratios to something other than a library. Ratios to targets are left out.
YARDSTICKS = {
    "copy": "Of copy speed",
    "link": "Of PCIe speed",
    "plain": "Over the same code unfused",
    "compiled": "Of its later speed",
    "reading": "Over h5py's read",
    "h5py's read": "Over the library's read",
    "netCDF4's read": "Over the library's read",
    "TensorStore's read": "Over the library's read",
}
_TABLE = re.compile(r"(<!-- table: ([\w ]+?)(?: /(.*)/)? -->\n)(?:\|.*\n)*")

Row = dict[str, Any]  # as run.py records it


def rounded(number: float) -> str:
    """Keep three digits, and no more than two after the point."""
    return f"{number:,.{0 if number >= 99.95 else 1 if number >= 9.995 else 2}f}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{rounded(seconds * scale)}\N{NO-BREAK SPACE}{unit}"


def speed_ups(row: Row, peers: list[str]) -> dict[str, float]:
    """Return the ratios to the peers, by their headings. Many GPU libraries share one."""
    seconds = row["seconds"]
    ratios = {name: t / seconds[OURS] for name, t in seconds.items()} | row["ratios"]
    found = {f"Over {name}": ratios[name] for name in peers if name in ratios}
    if len(peers) <= 2 or not found:
        return found
    numpys = {"Over NumPy": found.pop("Over NumPy")} if "Over NumPy" in found else {}
    return numpys | {"Over the fastest GPU library": min(found.values())}


def cells(row: Row, peers: list[str]) -> dict[str, str]:
    times = {name: duration(t) for name, t in row["seconds"].items() if name in (OURS, *peers)}
    ratios = speed_ups(row, peers)
    ratios |= {YARDSTICKS[name]: x for name, x in row["ratios"].items() if name in YARDSTICKS}
    work = re.sub(r", in \d+ MiB", "", row["work"]).replace("^1 ", " ")
    work = re.sub(r"\^(\d+)", r"<sup>\1</sup>", work).replace("*", r"\*")
    return {"Work": work} | times | {heading: rounded(x) for heading, x in ratios.items()}


def abridged(rows: list[Row]) -> list[Row]:
    """Of a long table, keep the rows where gridstride does worst, the middle one and the best."""
    if len(rows) <= MOST_ROWS:
        return rows
    ranked = sorted(rows, key=lambda row: min(row["ratios"].values()))
    marked = {"middle": ranked[len(rows) // 2], "best": ranked[-1]}
    return ranked[:SLOWEST_SHOWN] + [
        row | {"work": f"{row['work']} (the {mark} of {len(rows)})"} for mark, row in marked.items()
    ]


def table(rows: list[Row]) -> str:
    peers = list(dict.fromkeys(name for row in rows for name in row["seconds"] if name != OURS))
    lines = [cells(row, peers) for row in abridged(rows)]
    headings = list(dict.fromkeys(["Work", OURS, *peers, *(name for x in lines for name in x)]))
    rule = ["---"] + ["---:"] * (len(headings) - 1)
    body = [[line.get(heading, "") for heading in headings] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in [headings, rule, *body])


def with_tables(page: str, sections: dict[str, list[Row]]) -> str:
    def fill(found: re.Match[str]) -> str:
        comment, names, pattern = found.groups("")
        rows = [row for name in names.split() for row in sections[name]]
        return comment + table([row for row in rows if re.search(pattern, row["work"])])

    return _TABLE.sub(fill, page)


if __name__ == "__main__":
    sections, page = json.loads(RESULTS.read_text())["sections"], DOCS / "performance.md"
    page.write_text(with_tables(page.read_text(), sections))
    draw_charts(sections, DOCS / "images")
