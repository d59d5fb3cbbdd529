"""The layers of docs/architecture.md."""

import ast
import collections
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


PACKAGE = ROOT / "python" / "gridstride"
PYTHON_LAYERS = ["_runtime", "_array", "_inputs", "_fuse", "_algorithms", "_numpy", "_run"]


def imports():
    """For each module of the package, the others that it imports when it is run."""
    modules = {path.with_suffix("") for path in PACKAGE.rglob("*.py")}

    def imported(module):
        for node in ast.parse(module.with_suffix(".py").read_text()).body:
            if isinstance(node, ast.ImportFrom) and node.level:
                base = module.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                yield from modules & {base, *(base / name.name for name in node.names)}

    def name(module):
        return module.relative_to(PACKAGE).as_posix()

    found = {name(module): set(map(name, imported(module))) for module in modules}
    assert "_array/array" in found["_numpy/arrays/creation"]
    return found


def test_a_python_layer_imports_only_those_below_it():
    def height(name):
        is_layer = layer(name) in PYTHON_LAYERS
        return PYTHON_LAYERS.index(layer(name)) if is_layer else len(PYTHON_LAYERS)

    for name, others in imports().items():
        assert all(height(other) <= height(name) for other in others), name


def test_no_module_imports_itself():
    graphlib.TopologicalSorter(imports()).prepare()


def test_algorithms_see_no_masked_arrays():
    for name, others in imports().items():
        assert layer(name) != "_algorithms" or "_inputs/masked" not in others, name


@pytest.mark.parametrize("top", [PACKAGE, ROOT / "tests"], ids=["package", "tests"])
def test_a_folder_has_few_enough_modules_to_take_in(top):
    modules = (path for path in top.rglob("*.py") if path.stem != "__init__")
    assert max(collections.Counter(path.parent for path in modules).values()) <= 21
