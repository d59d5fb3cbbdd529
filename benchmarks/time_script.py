"""Runs one of scripts/ twice, and prints the seconds and the output of each run.

    python time_script.py (plain | once | gridstride | cupy) NAME ARGUMENT...

For CuPy the script is ported as people do: NumPy's functions are CuPy's, and arrays are brought to
the host for other libraries.
"""

import ast
import contextlib
import importlib
import io
import json
import re
import sys
import time
from pathlib import Path
from typing import Any

way, name = sys.argv[1:3]
path = Path(__file__).with_name("scripts") / f"{name}.py"
sys.path.insert(0, str(path.parent))
del sys.argv[1:3]


_WANT_NDARRAYS = ("imsave", "fromarray", "savemat")


def on_host(x: Any) -> Any:
    if isinstance(x, dict):
        return {key: on_host(value) for key, value in x.items()}
    return x.get() if hasattr(x, "__cuda_array_interface__") else x


class Draws:
    """NumPy's random numbers on the GPU, so that the port gives the script's own output."""

    def __init__(self, source: Any) -> None:
        self.source = source

    def __getattr__(self, name: str) -> Any:
        def draw(*args: Any) -> Any:
            drawn = getattr(self.source, name)(*args)
            is_array = hasattr(drawn, "shape")
            return importlib.import_module("cupy").asarray(drawn) if is_array else Draws(drawn)

        return draw


def ported(source: str) -> str:
    source = source.replace("import numpy", "import cupy").replace("from numpy", "from cupy")
    tree = ast.parse(re.sub(r"(np\.)?random\.", "draws.", source))
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(_WANT_NDARRAYS):
            call.args = [ast.Call(ast.Name("on_host"), [each], []) for each in call.args]
    return ast.unparse(tree)


source = ported(path.read_text()) if way == "cupy" else path.read_text()
imports = [x for x in ast.parse(source).body if isinstance(x, ast.Import | ast.ImportFrom)]
exec(ast.unparse(ast.Module(list(imports), [])), {})

for _ in range(1 if way == "once" else 2):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if way == "cupy":
            exec(
                source,
                {"on_host": on_host, "draws": Draws(importlib.import_module("numpy.random"))},
            )
        else:
            vars(importlib.import_module(name)).clear()
            del sys.modules[name]
    print(json.dumps([time.perf_counter() - start, printed.getvalue()]))
