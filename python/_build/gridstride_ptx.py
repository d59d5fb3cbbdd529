"""Cuts the PTX of kernels/ptx/snippets.cu into snippets, and writes them as a C table.

python gridstride_ptx.py OUT.c [SNIPPETS.ptx]; with no PTX the table is empty.
"""

import graphlib
import json
import re
import sys
from pathlib import Path

KERNEL = re.compile(r"^\.visible \.entry (\w+)\(.*?^\{\n(.*?)^\}\n", re.S | re.M)
# A function that kernels call, or a table that they read. Prototypes are not needed.
HELPER = re.compile(
    r"^\.func +(?:\([^)]*\) )?([\w$]+)\s*\([^)]*\)\s*^\{.*?^\}\n"
    r"|^\.(?:global|const) [^=\n]*? ([\w$]+)\[.*?;\n",
    re.S | re.M,
)
MAX_LOCAL_BYTES = 64  # as ptx.c declares
# A driver refuses PTX of a later version than its own, whatever is in it. This hint is all that
# later compilers add to the snippets beyond version 8.0, which ptx.c declares.
LATER_HINT = re.compile(r'\.pragma "used_bytes_mask \d+";')


def tidy(text: str) -> str:
    text = LATER_HINT.sub("", text.replace("//:", ""))
    lines = (re.sub(r"//(?!@).*", "", line).split() for line in text.splitlines())
    return "".join(" ".join(words) + "\n" for words in lines if words)


def snippet(name: str, body: str) -> str:
    """A kernel's body as a block that can be pasted into another kernel, any number of times."""
    # The driver may contract an operation that names no rounding, and so change the bits.
    if loose := re.search(r"\b(add|sub|mul)\.f(32|64)\b", body):
        raise SystemExit(f"{name} has {loose[0]}, which needs --fmad=false")
    for depot in re.finditer(r"\.local .* (__local_depot\d+)\[(\d+)\];", body):
        assert int(depot[2]) <= MAX_LOCAL_BYTES, name
        body = body.replace(depot[0], "").replace(depot[1], "depot")
    body = tidy(body.replace(f"{name}_param_0", "arguments")).removesuffix("ret;\n")
    if "ret;" in body:
        body = body.replace("ret;", "bra $end;") + "$end:\n"
    for hole in set(re.findall(r"//@\w+", body)):
        assert body.count(hole) == 1, f"the compiler has copied {hole}"
    return "{\n" + body + "}\n"


def table(name: str, rows: list[tuple[str, str]]) -> str:
    entries = "".join(f'    {{"{key}", {json.dumps(text)}}},\n' for key, text in rows)
    return f"const gs_snippet {name}[] = {{\n{entries}    {{0, 0}},\n}};\n"


def helpers_in(ptx: str) -> list[tuple[str, str]]:
    """Each comes after those that it uses."""
    texts = {found[1] or found[2]: tidy(found[0]) for found in HELPER.finditer(ptx)}
    uses = {
        name: sorted(texts.keys() & set(re.findall(r"[\w$]+", text)) - {name})
        for name, text in texts.items()
    }
    return [(name, texts[name]) for name in graphlib.TopologicalSorter(uses).static_order()]


def source(ptx: str) -> str:
    snippets = sorted((name, snippet(name, body)) for name, body in KERNEL.findall(ptx))
    return (
        '#include "cuda/snippets.h"\n'
        f"const int gs_snippet_count = {len(snippets)};\n"
        + table("gs_snippets", snippets)
        + table("gs_ptx_helpers", helpers_in(ptx))
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(source(Path(sys.argv[2]).read_text() if sys.argv[2:] else ""))
