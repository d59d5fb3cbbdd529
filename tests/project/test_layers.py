"""The layers of docs/architecture.md."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = {
    path.relative_to(ROOT / "csrc").as_posix(): re.sub(
        r"/\*.*?\*/", "", path.read_text(), flags=re.S
    )
    for path in (ROOT / "csrc").rglob("*.[ch]")
}
BELOW = {"core": set(), "host": {"core"}, "backend": {"core", "host"}}
BELOW |= {name: {"core", "host", "backend"} for name in ("cpu", "cuda", "array")}
BELOW["graph"] = {*BELOW["array"], "array", "cpu"}  # the CPU computes on constants
BELOW["plan"] = {*BELOW["array"], "array", "graph"}
BELOW["execute"] = {*BELOW["plan"], "plan"}
BELOW["trace"] = {*BELOW["execute"], "cpu"}
BELOW["binding"] = set(BELOW)


def layer(name):
    return name.partition("/")[0]


def uses():
    """For each C file, the others whose functions or variables it names."""
    files = {name: text for name, text in SOURCES.items() if name.endswith(".c")}
    definition = re.compile(
        r"^(?!static|typedef|extern|#)\w[\w *]*?\b(gs_\w+)(?:\(|(?:\[\])? =|;)", re.M
    )
    homes = {
        symbol: name
        for name, text in files.items()
        if name != "cuda/absent.c"
        for symbol in definition.findall(text)
    }
    assert homes["gs_execute"] == "execute/execute.c" and homes["gs_cpu"] == "cpu/cpu.c"
    return {
        name: {homes[word] for word in re.findall(r"gs_\w+", text) if word in homes} - {name}
        for name, text in files.items()
    }


def test_a_layer_uses_only_those_below_it():
    used = uses()
    for name, text in SOURCES.items():
        others = {*re.findall(r'#include "(\w+/.*)"', text), *used.get(name, ())}
        assert set(map(layer, others)) <= {layer(name), *BELOW[layer(name)]}, name


def test_no_c_file_reaches_itself():
    graphlib.TopologicalSorter(uses()).prepare()


@pytest.mark.parametrize(
    ("pattern", "home"),
    [(r"\bcu(da)?[A-Z]\w+\(|<cuda|\"kernels", "cuda"), (r"\bPy[A-Z_]", "binding")],
)
def test_only_one_layer_touches(pattern, home):
    assert {layer(name) for name, text in SOURCES.items() if re.search(pattern, text)} == {home}


def test_no_module_imports_itself():
    def imported(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                yield from [node.module] if node.module else (name.name for name in node.names)

    imports = {path.stem: set(imported(path)) for path in (ROOT / "python/gridstride").glob("*.py")}
    assert "_array" in imports["_creation"]
    graphlib.TopologicalSorter(imports).prepare()
