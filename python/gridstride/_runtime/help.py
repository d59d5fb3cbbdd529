"""Builds the help of a public function from its docstring and from text that many share.

A docstring has up to three parts: a summary, a paragraph of fields, and an example.

    Move the elements along an axis.

    shift: How far to move them.
    returns: An array of the same shape.
    differs: How this differs from NumPy's function, if it does.
    masks: What happens to masked values, if the usual sentence would be wrong.

    >>> gs.roll([1, 2, 3], 1)
    array([3, 1, 2])

A parameter needs a field only if SHARED_PARAMETERS does not describe it. Several parameters can
share a field, as in `low, high: The limits.` The help is built when it is first asked for.
"""

import functools
import inspect
import itertools
import re
import typing
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .. import _core

F = TypeVar("F", bound=Callable[..., Any])

_ARRAY = "An Array, an ndarray, an array in a file, or anything else that `np.asarray` takes."
SHARED_PARAMETERS = {
    **dict.fromkeys(("a", "arr", "array", "ary", "m", "x", "x1", "x2"), _ARRAY),
    "axis": "The axis to work along.",
    "casting": "NumPy's rule for which casts are allowed, from 'no' to 'unsafe'.",
    "correction": "Another name for `ddof`.",
    "ddof": "The sum of squares is divided by the number of elements less this.",
    "dtype": "The dtype of the result. By default it follows NumPy's rules.",
    "exact": "Whether to round only once. The bits are then the same on every device.",
    "initial": "A value to start from, which counts as one more element.",
    "keepdims": "Whether the reduced axes stay in the result, with length 1.",
    "order": "The order of the axes in memory: 'C', 'F', or as the input's with 'A' or 'K'.",
    "out": "Where to put the result: an ndarray, an Array or an array in a file.",
    "shape": "The length of each axis.",
    "subok": "Accepted as in NumPy. It has no effect, as the result is never of a subclass.",
    "where": "Booleans that say which elements take part.",
    "overwrite_input": "Accepted as in NumPy. The input is never changed.",
    "method": (
        "What lies between two elements: 'linear', 'lower', 'higher', 'nearest', 'midpoint', or "
        "another of NumPy's rules, such as 'inverted_cdf' or 'hazen'."
    ),
    "tup": "The arrays.",
    "arys": "Any number of arrays.",
    "fill_value": "The value, or an array that broadcasts to the shape.",
    "size": "The shape of the result. By default, that to which the parameters broadcast.",
    "device": (
        "Where to run: 'cpu', 'cuda:1', 'all', 'auto' or a list of devices. By default, where the "
        "Array operands are, or else on the default device."
    ),
    "block": "The number of threads in a CUDA block. It is chosen for you by default.",
    "grid": "The largest number of CUDA blocks. It is chosen for you by default.",
    "progress": "True for a progress bar, or a function that takes `(bytes_done, bytes_total)`.",
}
# These replace the above for a function that has `keepdims`, and for one that makes new Arrays.
_OF_REDUCTIONS = {"axis": "The axis or axes to reduce. By default all."}
_OF_MAKERS = {
    "device": "Where to put it: a device, 'all' or a list. By default, on the default device."
}
LAUNCH_KEYWORDS = ("device", "block", "grid", "progress")

_FIELD = re.compile(r"^(\w+(?:, \w+)*): ", re.MULTILINE)


def _parse(docstring: str) -> tuple[str, dict[str, str], str]:
    """Split a docstring into its summary, its fields by name, and its example."""
    prose, prompt, example = inspect.cleandoc(docstring).partition(">>> ")
    summary, *pieces = _FIELD.split(prose)
    fields = {
        name: " ".join(text.split())
        for names, text in zip(pieces[::2], pieces[1::2], strict=True)
        for name in names.split(", ")
    }
    return summary.strip(), fields, prompt + example


def _wrap(text: str, first_indent: str = "", indent: str = "") -> str:
    import textwrap  # which is not worth importing at start-up

    return textwrap.fill(text, 76, initial_indent=first_indent, subsequent_indent=indent)


def _section(title: str, body: str) -> str:
    return f"{title}\n{'-' * len(title)}\n{body}"


class Help(NamedTuple):
    """What `help()` shows for a function."""

    source: Callable[..., Any]  # whose signature and docstring these are made from
    takes_launch: bool = False  # whether the function also takes LAUNCH_KEYWORDS
    hidden: tuple[str, ...] = ()  # parameters of the source that callers do not pass
    differences: tuple[str, ...] = ()  # from NumPy, beside those that the docstring gives
    introduction: str = ""
    is_method: bool = False  # whether the source's first parameter is to be shown as `self`
    masks: str = ""  # what happens to masked values, unless the docstring has a field `masks:`

    def signature(self) -> inspect.Signature:
        """Return the source's signature as callers see it, without its annotations."""
        parameters = [
            parameter.replace(annotation=parameter.empty)
            for name, parameter in inspect.signature(self.source).parameters.items()
            if name not in (*self.hidden, "launch")
        ]
        if self.is_method:
            parameters[0] = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        if self.takes_launch:
            own = {parameter.name for parameter in parameters}
            parameters += [
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
                for name in LAUNCH_KEYWORDS
                if name not in own
            ]
        return inspect.Signature(sorted(parameters, key=lambda parameter: parameter.kind))

    def text(self) -> str:
        """Return the help, in the layout of NumPy's own."""
        if self.source.__doc__ is None:  # as under `python -OO`
            return ""
        summary, own_fields, example = _parse(self.source.__doc__)
        names = [name for name in self.signature().parameters if name != "self"]
        fields = {**SHARED_PARAMETERS, "masks": self.masks}
        fields |= _OF_REDUCTIONS if "keepdims" in names else {}
        fields |= {} if self.takes_launch else _OF_MAKERS
        fields |= own_fields
        if missing := {*names, "returns"} - fields.keys():
            raise ValueError(f"the docstring of {self.source.__name__} has no field for {missing}")
        parameters = [
            f"{', '.join(alike)}\n{_wrap(text, '    ', '    ')}"
            for text, alike in itertools.groupby(names, fields.__getitem__)
        ]
        differences = [fields.get("differs"), fields["masks"], *self.differences]
        bullets = [_wrap(text, "- ", "  ") for text in differences if text]
        sections = [summary, self.introduction]
        if parameters:
            sections.append(_section("Parameters", "\n".join(parameters)))
        sections.append(_section("Returns", _wrap(fields["returns"])))
        sections.append(_section("Differences from NumPy", "\n".join(bullets) or "None."))
        sections.append(_section("Examples", example))
        return "\n\n".join(filter(None, sections)) + "\n"


_OUR_OPERATIONS = {"scatter", "gather"}


def make_public(
    call: Callable[..., Any],
    source: Callable[..., Any],
    make_help: Callable[[], Help],
    name: str,
    module: str,
    shortcut: Callable[..., Any] | None = None,
) -> _core.Function:
    """Wrap `call` in an object that has this public name and help.

    If there is a `shortcut`, that is tried first, and `call` gets what it declines.
    """
    kind = _core.Method if "." in name else _core.Function
    public = kind(call, make_help, shortcut)
    public.__name__ = name.rpartition(".")[2]
    public.__qualname__ = name
    public.__module__ = module
    public.__wrapped__ = source  # which `inspect.getsource` shows
    return public


def documented(source: F, *differences: str) -> F:
    """Give its public name and help to a function or method that takes no operands."""
    is_in_public_module = "._" not in source.__module__
    module = source.__module__ if is_in_public_module else "gridstride"
    name = source.__qualname__.replace("Value.", "Array.")
    make_help = functools.partial(Help, source, differences=differences)
    public = make_public(source, source, make_help, name, module)
    public._is_pure = name.startswith("Array.")
    return typing.cast(F, public)


def ours_alone(source: F) -> F:
    """As `documented`, for a function or method that NumPy does not have."""
    public = documented(source, "NumPy has nothing of this name.")
    # Settings and `explain` compute nothing, and `fuse` runs the user's code.
    typing.cast(_core.Function, public)._is_operation = source.__name__ in _OUR_OPERATIONS
    return public
