"""The annotations that tell the decorator `function` what to do with each argument."""

import inspect
import typing
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._array.array import Array
from .._array.placeholder import Placeholder
from .._array.value import Value
from .._inputs.index_keys import read_key
from .._inputs.metadata import NanRule
from .._inputs.operands import as_checked, as_operand, as_updated, in_memory


def _as_mask(where: object) -> object:
    if where is True:
        return None
    mask = as_checked(where, bool)
    if mask.dtype != bool:
        raise TypeError(f"where must be of dtype bool, not {mask.dtype}")
    return mask


def _unchanged(x: object) -> object:
    return x


_READY_TYPES = frozenset({np.ndarray, Array, Placeholder})
_PLAIN_READERS = (as_operand, in_memory, _unchanged)  # which return those as they are


class Role(NamedTuple):
    """How an argument is read. Whatever the caller passes, the function gets a Value."""

    read: Callable[[Any], Any] = as_operand
    has_units: bool = True  # whether its unit must agree with those of the other operands
    is_weak: bool = False  # whether a Python number stays one, and so takes the others' dtype
    is_sequence: bool = False  # whether it is a list of operands
    is_written: bool = False
    is_setting: bool = False  # whether it is needed on the host, and so is not made a placeholder
    # What becomes of a mask:
    #   "separate": it goes to the parameter `<name>_mask`. Without one, masked values are refused.
    #   "carry": it goes to the result.
    #   "keep": the function gets a Masked.
    masks: Literal["separate", "carry", "keep"] = "separate"


# An array of any kind, or a list of them.
Operand: TypeAlias = Annotated[Value, Role()]
Operands: TypeAlias = Annotated[Sequence[Value], Role(is_sequence=True)]
# As Operand, but a Python number stays one.
Weak: TypeAlias = Annotated[Any, Role(is_weak=True)]
WeakOperands: TypeAlias = Annotated[Sequence[Any], Role(is_weak=True, is_sequence=True)]
# Indices, counts and weights, whose unit plays no part in the result's.
Unitless: TypeAlias = Annotated[Value, Role(has_units=False)]
WeakUnitless: TypeAlias = Annotated[Any, Role(has_units=False, is_weak=True)]
UnitlessOperands: TypeAlias = Annotated[Sequence[Value], Role(has_units=False, is_sequence=True)]
# An operand of an elementwise function, whose result is masked wherever the operand is.
Elementwise: TypeAlias = Annotated[Value, Role(masks="carry")]
WeakElementwise: TypeAlias = Annotated[Any, Role(masks="carry", is_weak=True)]
# An operand to which the function applies np.ma's rules by itself. It may be a Masked.
Maskable: TypeAlias = Annotated[Any, Role(masks="keep", is_weak=True)]
# An index, such as the `i, :, mask` of `x[i, :, mask]`. The function gets a tuple of its items.
IndexKey: TypeAlias = Annotated[tuple[Any, ...], Role(read_key, has_units=False)]
# NumPy's `where=`. True becomes None.
Where: TypeAlias = Annotated[Value | None, Role(_as_mask, has_units=False)]
# An array of which the function returns a view. A store is read into memory first.
Viewed: TypeAlias = Annotated[Value, Role(in_memory)]
# An array that the function reads and writes.
Updated: TypeAlias = Annotated[Value, Role(as_updated, is_written=True)]
# A few numbers that are needed on the host. They are passed as they are. If they are in an Array,
# the result is an Array too. The unit of a Constant must agree with the operands'.
Setting: TypeAlias = Annotated[Any, Role(_unchanged, has_units=False, is_setting=True)]
Constant: TypeAlias = Annotated[Any, Role(_unchanged, is_setting=True)]
# NumPy's `initial=`, which is checked against the dtype that it is cast to.
Initial: TypeAlias = Annotated[Any, Role(_unchanged)]

# The caller's `out`. A function may look at its dtype. The decorator delivers the result to it.
Out: TypeAlias = Annotated[Value | None, "out"]

# The decorator fills these in, and help() does not show them. It knows them by their names.
# `a_mask`, for the operand `a`: bools that are true where it is masked, or None if it has no mask.
Mask: TypeAlias = Annotated[Value | None, "hidden"]
# `skipna`: what the first operand's own library would do with NaN.
SkipNa: TypeAlias = Annotated[NanRule, "hidden"]
# `is_masked_array`: whether a mask comes from np.ma, as opposed to a store with gaps.
IsMaskedArray: TypeAlias = Annotated[bool, "hidden"]


def _note_on(annotation: object) -> object:
    """Return the second half of `Annotated[type, note]`, or of `Annotated[type, note] | None`."""
    for each in (annotation, *typing.get_args(annotation)):
        if typing.get_origin(each) is Annotated:
            return typing.get_args(each)[1]
    return None


class Parameters:
    """The parameters of a function, and a quick way to go between its arguments and a dict."""

    def __init__(self, source: Callable[..., Any], name: str) -> None:
        self.source, self.name = source, name
        self.signature = inspect.signature(source)
        self.takes_launch = "launch" in self.signature.parameters
        every = [p for p in self.signature.parameters.values() if p.name != "launch"]
        notes = {p.name: _note_on(p.annotation) for p in every}
        self.names = notes.keys()
        self.roles = {name: note for name, note in notes.items() if isinstance(note, Role)}
        self.hidden = tuple(name for name, note in notes.items() if note == "hidden")
        self.has_out = notes.get("out") == "out"
        self.defaults = {p.name: p.default for p in every if p.default is not p.empty}
        self.positional = [p.name for p in every if p.kind < p.VAR_POSITIONAL]
        self.rest = next((p.name for p in every if p.kind == p.VAR_POSITIONAL), None)
        self.sequences = [n for n, role in self.roles.items() if role.is_sequence or n == self.rest]
        self.writes_an_operand = any(role.is_written for role in self.roles.values())
        by_keyword = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        self.keywords = {p.name for p in every if p.kind in by_keyword}.difference(self.hidden)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Return the value of every parameter by its name."""
        by_position = dict(zip(self.positional, args, strict=False))
        extra = args[len(self.positional) :]
        if self.rest:
            by_position[self.rest] = extra
        elif extra:
            raise TypeError(
                f"{self.name}() takes at most {len(self.positional)} positional arguments, but "
                f"{len(args)} were given"
            )
        for keyword in kwargs:
            if keyword not in self.keywords:
                raise TypeError(f"{self.name}() got an unexpected keyword argument {keyword!r}")
            if keyword in by_position:
                raise TypeError(f"{self.name}() got multiple values for argument {keyword!r}")
        arguments = {**self.defaults, **by_position, **kwargs}
        if len(arguments) < len(self.names):
            missing = next(name for name in self.names if name not in arguments)
            raise TypeError(f"{self.name}() is missing the argument {missing!r}")
        for name in self.sequences:
            arguments[name] = tuple(arguments[name])  # which may have been an iterator
        return arguments

    def are_ready(self, arguments: dict[str, Any]) -> bool:
        """Whether the operands need no reading and have no units, as in most calls."""
        for name, role in self.roles.items():
            given = arguments[name]
            if given is None and name in self.defaults:
                continue
            kinds = set(map(type, given)) if name in self.sequences else {type(given)}
            if role.read not in _PLAIN_READERS or not kinds <= _READY_TYPES:
                return False
        return True

    def call(self, arguments: dict[str, Any]) -> Any:
        """Call the function. This empties part of the dict."""
        args = list(map(arguments.pop, self.positional))
        if self.rest:
            args += arguments.pop(self.rest)
        return self.source(*args, **arguments)
