"""Metadata: the units and labels of astropy, pint, pandas and xarray objects.

gridstride computes on bare numbers. This module finds out whether dropping the metadata changes the
numbers of a call, and refuses the call if so. It judges an operand by how it behaves, so that it
need import none of those libraries.
"""

import dataclasses
import enum
import inspect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._array.protocols import overrides_numpy, remembered
from .._runtime.errors import MetadataWarning, warn
from .identity import is_lazy_xarray

# The usual rules for units. Each is the name of a NumPy function that follows it.
SAME_UNIT = "concatenate"  # the operands must have one unit, which the result keeps
ANY_UNIT = "count_nonzero"  # the result, such as an index, does not depend on the unit
MULTIPLIED_UNITS = "outer"  # the result has the product or quotient of two operands' units
NO_UNIT = "exp"  # the operands must be pure numbers

# The name of an axis, if it has one, and its index, if it has one.
Axis = tuple[Any, Any]


@dataclasses.dataclass(frozen=True)
class Metadata:
    """What an operand is beyond its numbers."""

    unit: Any = None
    kind: type | None = None  # the class that converts the unit in NumPy's functions, if any
    axes: tuple[Axis, ...] = ()


def _axes_of(x: Any) -> tuple[Axis, ...]:
    if not overrides_numpy(type(x)):
        return ()
    if hasattr(type(x), "dims"):
        indexes = getattr(x, "indexes", {})
        return tuple((name, indexes.get(name)) for name in x.dims)
    return tuple((None, index) for index in x.axes) if hasattr(type(x), "axes") else ()


def metadata_of(x: Any) -> Metadata:
    axes = _axes_of(x)
    # On a labelled array, "unit" would find a label; but it may wrap an array that has one.
    numbers = x
    if axes:
        has_data = hasattr(type(x), "dims") and not is_lazy_xarray(x)  # which this would load
        numbers = getattr(x, "data", None) if has_data else None
    unit = getattr(numbers, "unit", getattr(numbers, "units", None))
    if unit is None or isinstance(unit, str | bytes):
        return Metadata(axes=axes)
    return Metadata(unit, type(numbers) if overrides_numpy(type(numbers)) else None, axes)


def without_unit(x: Any) -> Any:
    """Return the numbers of a pint quantity, which np.asarray would warn of; or else `x`."""
    return getattr(x, "magnitude", x) if hasattr(type(x), "units") else x


@remembered
def _takes_skipna(kind: Any, method: str) -> bool:
    found = getattr(kind, method, None)
    return inspect.isfunction(found) and "skipna" in inspect.signature(found).parameters


class NanRule(enum.Enum):
    """What a reduction or a scan does with NaN."""

    SPREAD = enum.auto()  # as in NumPy
    SKIP = enum.auto()  # as in xarray
    SKIP_AND_KEEP = enum.auto()  # as in pandas, whose scans leave each NaN in its place


def nan_rule(x: Any, function: str) -> NanRule:
    """Return the rule of the method of `x` that NumPy's function would call."""
    if not overrides_numpy(type(x)) or not _takes_skipna(type(x), function):
        return NanRule.SPREAD
    if hasattr(type(x), "dims"):
        return NanRule.SKIP
    # NumPy's call of a scan fails for pandas' nullable dtypes, and it then reads an ndarray.
    is_nullable = not isinstance(getattr(x, "dtype", np.dtype(float)), np.dtype)
    return NanRule.SPREAD if is_nullable and function.startswith("cum") else NanRule.SKIP_AND_KEEP


def _check_labels(function: str, all_metadata: Sequence[Metadata]) -> None:
    """Refuse operands that a ufunc would match by label differently than we do by position."""
    if function == "matmul":  # which matches only the axis that it sums over
        first, second = (metadata.axes for metadata in all_metadata)
        _check_labels("multiply", [Metadata(axes=first[-1:]), Metadata(axes=second[:1])])
        return
    if function != "clip" and not isinstance(getattr(np, function, None), np.ufunc):
        return
    longest = max((metadata.axes for metadata in all_metadata), key=len)
    remedy = "gridstride matches elements by position: align them first, or pass np.asarray(x)"
    merged = list(longest)
    for axes in (metadata.axes for metadata in all_metadata):
        for at, (name, index) in enumerate(axes, len(merged) - len(axes)):
            known_name, known_index = merged[at]
            if (name is None) != (known_name is None):  # two libraries, which do not align
                continue
            if name != known_name:
                first, second = (tuple(name for name, _ in each) for each in (longest, axes))
                raise ValueError(
                    f"the operands of {function}() have dimensions {first} and {second}. {remedy}"
                )
            if known_index is None:
                merged[at] = name, index
            elif index is not None and not known_index.equals(index):
                where = "" if name is None else f" along the dimension {name!r}"
                raise ValueError(
                    f"the operands of {function}() differ in their index{where}: {known_index!r} "
                    f"and {index!r}. {remedy}"
                )


def _number(x: Any) -> float | None:
    """Return the value of an operand that is one real number on the host, and otherwise None."""
    x = without_unit(x)
    if not isinstance(x, int | float | np.generic | np.ndarray) or np.size(x) != 1:
        return None
    return float(np.asarray(x).item()) if np.asarray(x).dtype.kind in "biuf" else None


def _samples(function: str, operands: Sequence[Any], all_metadata: Sequence[Metadata]) -> list[Any]:
    """Make up three numbers to stand for each operand.

    They are so close to those of the other operands that any change of scale alters a comparison.
    A lone number stays as it is where its value matters: as an exponent, or as a zero or infinity,
    which fit any unit.
    """
    numbers = [_number(x) for x in operands]
    is_ordinary = [bool(n) and n is not None and math.isfinite(n) for n in numbers]
    unitless = zip(numbers, is_ordinary, all_metadata, strict=True)
    centre = next((n for n, ordinary, m in unitless if n and ordinary and m.unit is None), 0.7)
    samples: list[Any] = []
    for i, (x, number, metadata) in enumerate(zip(operands, numbers, all_metadata, strict=True)):
        if x is None:
            samples.append(None)
        elif function == "where" and i == 0:
            samples.append(np.array([True, False, False]))
        elif number is not None and metadata.unit is None:
            samples.append(number)
        elif number is not None and not is_ordinary[i]:
            samples.append(np.full(3, number))
        else:
            samples.append(centre * (1 + 1e-9 * (i + 1) * np.array([-1, 0, 1])))
    return samples


def _with_unit(sample: Any, metadata: Metadata) -> Any:
    if metadata.unit is None:
        return sample
    try:
        return sample * metadata.unit
    except (TypeError, ValueError):  # degrees Celsius, or a file's unknown unit, is no factor
        assert metadata.kind is not None
        return metadata.kind(sample, metadata.unit)


def _check_units(
    function: str, caller: str, operands: Sequence[Any], all_metadata: Sequence[Metadata], out: Any
) -> None:
    """Refuse the call if NumPy gives other numbers with the units than without, on a sample."""

    def call(samples: Sequence[Any]) -> Any:
        with np.errstate(all="ignore"):
            if function in ("concatenate", "stack"):
                return np.hstack(samples)
            return getattr(np, function, np.exp)(*samples)  # gs.special takes no units either

    units = [
        metadata.unit for metadata in (*all_metadata, metadata_of(out)) if metadata.unit is not None
    ]
    names = " and ".join(dict.fromkeys(repr(str(unit)) for unit in units))
    refusal = TypeError(
        f"{caller}() would ignore the units {names}, which matter here: convert the operands to "
        "the units that you want, and pass their bare numbers"
    )
    samples = _samples(function, operands, all_metadata)
    try:
        result = call([_with_unit(*pair) for pair in zip(samples, all_metadata, strict=True)])
        numbers = np.asarray(without_unit(result), float)
        agree = np.allclose(numbers, call(samples), rtol=1e-13, atol=0, equal_nan=True)
    except Exception as error:  # each library has its own class for units that do not fit
        raise refusal from error
    metadata = metadata_of(result)
    is_relabelled = metadata_of(out).kind is not None
    if not agree or (is_relabelled and metadata.unit not in (None, metadata_of(out).unit)):
        raise refusal
    warn(f"{caller}() dropped the units {names}: the result is bare numbers", MetadataWarning)


def check_metadata(
    function: str, operands: Sequence[Any], out: Any = None, caller: str | None = None
) -> None:
    """Refuse a call whose metadata matters, and warn if a unit is dropped.

    `function` names the NumPy function whose rules apply, and `caller` the one that the user has
    called, if that is another.
    """
    if function == "clip":  # whose limits have two names each, and stay None if they are missing
        a, *_, a_min, a_max, low, high = operands
        operands = [a, low if a_min is None else a_min, high if a_max is None else a_max]
    else:
        operands = [x for x in operands if x is not None]
    if function in ("copy", "positive", "real", "imag", "__setitem__"):  # as np.asarray does
        return
    all_metadata = [metadata_of(x) for x in operands]
    _check_labels(function, all_metadata)
    if any(metadata.kind for metadata in all_metadata):
        _check_units(function, caller or function, operands, all_metadata, out)
