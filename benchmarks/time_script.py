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
import sys
import time
from pathlib import Path
from typing import Any

way, name = sys.argv[1:3]
path = Path(__file__).with_name("scripts") / f"{name}.py"
sys.path.insert(0, str(path.parent))
del sys.argv[1:3]


def on_host(x: Any) -> Any:
    if isinstance(x, dict):
        return {key: on_host(value) for key, value in x.items()}
    return x.get() if hasattr(x, "__cuda_array_interface__") else x


def ported(source: str) -> str:
    source = source.replace("import numpy", "import cupy").replace("from numpy", "from cupy")
    source = source.replace("default_rng", "RandomState").replace("rng.integers", "rng.randint")
    tree = ast.parse(source)
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(_LIBRARY_CALLS):
            call.args = [ast.Call(ast.Name("on_host"), [each], []) for each in call.args]
    return ast.unparse(tree)


_LIBRARY_CALLS = ("imsave", "fromarray", "savemat")
source = ported(path.read_text()) if way == "cupy" else path.read_text()
imports = [x for x in ast.parse(source).body if isinstance(x, ast.Import | ast.ImportFrom)]
exec(ast.unparse(ast.Module(list(imports), [])), {})

for _ in range(1 if way == "once" else 2):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if way == "cupy":
            exec(source, {"on_host": on_host})
        else:
            vars(importlib.import_module(name)).clear()
            del sys.modules[name]
    print(json.dumps([time.perf_counter() - start, printed.getvalue()]))
