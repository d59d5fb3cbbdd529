"""Units and labels, which gridstride drops: whether that changes a call's numbers.

Operands are judged by what they do, so that no other library need be imported. A plain ndarray or
Array never gets here.
"""

import dataclasses
import inspect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._dispatch import overrides_numpy, remembered
from ._errors import MetadataWarning, warn

# The name of an axis, if it has one, and its index, if it has one.
Axis = tuple[Any, Any]


@dataclasses.dataclass(frozen=True)
class Meaning:
    """What an operand is beyond its numbers. A placeholder carries one through a fused function."""

    unit: Any = None
    kind: type | None = None  # that converts the unit in NumPy's functions, if one does
    axes: tuple[Axis, ...] = ()

    def indexed(self) -> "Meaning":
        """Called by the engine: what is left in a slice."""
        return dataclasses.replace(self, axes=())


def _axes_of(x: Any) -> tuple[Axis, ...]:
    if not overrides_numpy(type(x)):
        return ()
    if hasattr(type(x), "dims"):
        indexes = getattr(x, "indexes", {})
        return tuple((name, indexes.get(name)) for name in x.dims)
    return tuple((None, index) for index in x.axes) if hasattr(type(x), "axes") else ()


def meaning_of(x: Any) -> Meaning:
    if isinstance(x, Meaning):
        return x
    axes = _axes_of(x)
    # On a labelled array, "unit" would find a label; but it may wrap an array that has one.
    numbers = getattr(x, "data", None) if hasattr(type(x), "dims") and axes else None if axes else x
    unit = getattr(numbers, "unit", getattr(numbers, "units", None))
    if unit is None or isinstance(unit, str | bytes):
        return Meaning(axes=axes)
    return Meaning(unit, type(numbers) if overrides_numpy(type(numbers)) else None, axes)


def bare(x: Any) -> Any:
    """`x`, or its numbers if it has a unit that np.asarray would warn of dropping."""
    return getattr(x, "magnitude", x) if hasattr(type(x), "units") else x


@remembered
def _takes_skipna(kind: Any, method: str) -> bool:
    found = getattr(kind, method, None)
    return inspect.isfunction(found) and "skipna" in inspect.signature(found).parameters


def skips_nan(x: Any, function: str) -> bool:
    """Whether NumPy's function would call a method of `x` that leaves NaN out, as in pandas."""
    return overrides_numpy(type(x)) and _takes_skipna(type(x), function)


def _check_labels(function: str, meanings: Sequence[Meaning]) -> tuple[Axis, ...]:
    """Labelled arrays are matched by label in ufuncs; we match them by position."""
    if function == "matmul":  # which matches only the axis that it sums over
        first, second = (meaning.axes for meaning in meanings)
        _check_labels("multiply", [Meaning(axes=first[-1:]), Meaning(axes=second[:1])])
        return ()
    if function != "clip" and not isinstance(getattr(np, function, None), np.ufunc):
        return ()
    longest = max((meaning.axes for meaning in meanings), key=len)
    remedy = "gridstride matches elements by position: align them first, or pass np.asarray(x)"
    merged = list(longest)
    for axes in (meaning.axes for meaning in meanings):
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
    return tuple(merged)


def _number(x: Any) -> float | None:
    """The value of an operand that is one real number on the host."""
    x = bare(x)
    if not isinstance(x, int | float | np.generic | np.ndarray) or np.size(x) != 1:
        return None
    return float(np.asarray(x).item()) if np.asarray(x).dtype.kind in "biuf" else None


def _samples(function: str, operands: Sequence[Any], meanings: Sequence[Meaning]) -> list[Any]:
    """Three numbers for each operand, so close to the others' that a change of scale changes the
    outcome of any comparison. Lone numbers stay as they are where their value matters: as an
    exponent, or as a zero or infinity, which fit any unit."""
    numbers = [_number(x) for x in operands]
    is_ordinary = [bool(n) and n is not None and math.isfinite(n) for n in numbers]
    unitless = zip(numbers, is_ordinary, meanings, strict=True)
    centre = next((n for n, ordinary, m in unitless if n and ordinary and m.unit is None), 0.7)
    samples: list[Any] = []
    for i, (x, number, meaning) in enumerate(zip(operands, numbers, meanings, strict=True)):
        if x is None:
            samples.append(None)
        elif function == "where" and i == 0:
            samples.append(np.array([True, False, False]))
        elif number is not None and meaning.unit is None:
            samples.append(number)
        elif number is not None and not is_ordinary[i]:
            samples.append(np.full(3, number))
        else:
            samples.append(centre * (1 + 1e-9 * (i + 1) * np.array([-1, 0, 1])))
    return samples


def _with_unit(sample: Any, meaning: Meaning) -> Any:
    if meaning.unit is None:
        return sample
    try:
        return sample * meaning.unit
    except (TypeError, ValueError):  # degrees Celsius, or a file's unknown unit, is no factor
        assert meaning.kind is not None
        return meaning.kind(sample, meaning.unit)


def _check_units(
    function: str, operands: Sequence[Any], meanings: Sequence[Meaning], out: Any
) -> Meaning:
    """Asks NumPy, on a few numbers, whether the units make a difference."""

    def call(samples: Sequence[Any]) -> Any:
        with np.errstate(all="ignore"):
            if function in ("concatenate", "stack"):
                return np.hstack(samples)
            return getattr(np, function, np.exp)(*samples)  # gs.special takes no units either

    units = [meaning.unit for meaning in (*meanings, meaning_of(out)) if meaning.unit is not None]
    names = " and ".join(dict.fromkeys(repr(str(unit)) for unit in units))
    refusal = TypeError(
        f"{function}() would ignore the units {names}, which matter here: convert the operands to "
        "the units that you want, and pass their bare numbers"
    )
    samples = _samples(function, operands, meanings)
    try:
        result = call([_with_unit(*pair) for pair in zip(samples, meanings, strict=True)])
        numbers = np.asarray(bare(result), float)
        agree = np.allclose(numbers, call(samples), rtol=1e-13, atol=0, equal_nan=True)
    except Exception as error:  # each library has its own class for units that do not fit
        raise refusal from error
    meaning = meaning_of(result)
    is_relabelled = not isinstance(out, Meaning) and meaning_of(out).kind is not None
    if not agree or (is_relabelled and meaning.unit not in (None, meaning_of(out).unit)):
        raise refusal
    # A fused function has warned of its arguments already.
    if any(meaning_of(x).kind and not isinstance(x, Meaning) for x in operands):
        warn(f"{function}() dropped the units {names}: the result is bare numbers", MetadataWarning)
    return meaning


def check(function: str, operands: Sequence[Any], out: Any = None) -> Meaning | None:
    """Refuses or warns of a call, and returns the meaning of its result. Called by the engine too.

    Its operands are None where a parameter was left out, and clip's bounds come under both names.
    """
    if function == "clip":
        a, _, _, a_min, low, a_max, high = operands
        operands = a, low if a_min is None else a_min, high if a_max is None else a_max
    else:
        operands = [x for x in operands if x is not None]
    if function in ("copy", "positive", "real", "imag", "__setitem__"):  # as np.asarray does
        return next((x for x in operands if isinstance(x, Meaning)), None)
    meanings = [meaning_of(x) for x in operands]
    axes = _check_labels(function, meanings)
    if any(meaning.kind for meaning in meanings):
        return dataclasses.replace(_check_units(function, operands, meanings, out), axes=axes)
    return Meaning(axes=axes) if axes else None


def of_argument(x: Any) -> Meaning | None:
    """Warns if a fused function's argument will not behave as itself, and returns its meaning."""
    meaning = meaning_of(x)
    name = type(x).__name__
    if meaning.kind:
        warn(f"fuse dropped the unit {str(meaning.unit)!r} of an argument", MetadataWarning)
    elif meaning.axes or (isinstance(x, np.ndarray) and type(x).__mul__ is np.matrix.__mul__):
        warn(
            f"a fused function treats a {name} as an ndarray, whose methods and operators mean "
            "something else: pass np.asarray(x) if that is what you want",
            MetadataWarning,
        )
    return meaning if meaning.unit is not None or meaning.axes else None
