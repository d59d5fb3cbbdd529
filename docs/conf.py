"""Sphinx's settings. This also writes the pages of the reference, one for each group of names."""

import inspect
import re
from pathlib import Path
from typing import Any

import gridstride as gs

project, release = "gridstride", gs.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title = "furo", f"gridstride {release}"
html_show_copyright = html_show_sourcelink = False
default_role = "code"
myst_heading_anchors = 3
autodoc_typehints = "none"
napoleon_use_rtype = False
napoleon_custom_sections = [("Returns", "notes_style"), ("Differences from NumPy", "notes_style")]

FOLDER = Path(__file__).parent
MODULES = (gs, gs.special, gs.fft, gs.linalg, gs.random, gs.lib.stride_tricks)


def is_ours(x: Any) -> bool:
    return callable(x) and getattr(x, "__module__", "").startswith("gridstride")


def names_in(module: Any) -> list[str]:
    public = getattr(module, "__all__", [name for name in dir(module) if name[0] != "_"])
    return [name for name in public if is_ours(getattr(module, name)) and "ipython" not in name]


def groups() -> dict[str, list[tuple[Any, str]]]:
    """Group the top-level names as the table in reference.md does, and the others by module."""
    table = FOLDER.joinpath("reference.md").read_text().split("## Functions")[1].split("\n\n")[1]
    left, found = names_in(gs), {}
    for row in table.splitlines()[2:]:
        title, names = row.strip("| ").split(" | ")
        listed = re.findall(r"\w+", " ".join(names.split("`")[1::2]))
        own = [name for name in dict.fromkeys(listed) if name in left]
        if own and "`gs." not in title:
            found[re.sub(r"\[(.*)\].*", r"\1", title)] = [(gs, name) for name in own]
            left = [name for name in left if name not in own]
    found["Array"] = [(gs, name) for name in left]
    return found | {m.__name__: [(m, name) for name in names_in(m)] for m in MODULES[1:]}


def entry(module: Any, name: str) -> str:
    if not inspect.isclass(getattr(module, name)):
        return f".. autofunction:: {module.__name__}.{name}\n"
    members = "   :members:\n   :inherited-members: BaseException\n"
    return f".. autoclass:: {module.__name__}.{name}\n{members}"


def write_reference() -> None:
    (FOLDER / "functions").mkdir(exist_ok=True)
    for number, (title, names) in enumerate(groups().items()):
        parts = [f"{title}\n{'=' * len(title)}\n", *(entry(*each) for each in names)]
        (FOLDER / "functions" / f"{number:02}.rst").write_text("\n".join(parts))


write_reference()
