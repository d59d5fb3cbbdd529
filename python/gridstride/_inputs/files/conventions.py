"""Turns the numbers in a file into values, by the attributes of the CF conventions."""

import base64
import dataclasses
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._runtime.types import DType
from ..identity import is_instance

# What netCDF writes where nothing has been, for the variables that name no fill value.
# Any byte counts as a value.
NETCDF_FILLS = {
    "i2": -32767, "u2": 65535, "i4": -2147483647, "u4": 4294967295,
    "i8": -9223372036854775806, "u8": 18446744073709551614,
    "f4": 9.969209968386869e36, "f8": 9.969209968386869e36,
}  # fmt: skip
_NETCDF_MARKS = ("DIMENSION_LIST", "_Netcdf4Dimid", "_Netcdf4Coordinates")


@dataclasses.dataclass(frozen=True)
class Convention:
    """By default the numbers are the values."""

    dtype: DType  # of the values
    missing: tuple[Any, ...] = ()
    least: Any = None  # of the valid numbers
    greatest: Any = None
    scale: Any = None
    offset: Any = None
    sign: str | None = None  # "u" or "i", if integers are stored as the other kind

    @property
    def may_mask(self) -> bool:
        return bool(self.missing) or self.least is not None or self.greatest is not None

    @property
    def keeps_numbers(self) -> bool:
        return self.scale is None and self.offset is None and self.sign is None

    def mark_gaps(self, numbers: NDArray[Any], mask: NDArray[np.bool]) -> None:
        """Fill the mask: it is true where a number stands for no value."""
        tests: list[tuple[Any, ...]] = [
            (np.isnan,) if np.isnan(value) else (np.equal, value) for value in self.missing
        ]
        tests += [] if self.least is None else [(np.less, self.least)]
        tests += [] if self.greatest is None else [(np.greater, self.greatest)]
        if not tests:
            mask[...] = False
        for test, *bound in tests[:1]:
            test(numbers, *bound, out=mask)
        for test, *bound in tests[1:]:
            mask |= test(numbers, *bound)

    def decode(
        self, numbers: NDArray[Any], values: NDArray[Any], mask: NDArray[np.bool] | None
    ) -> None:
        if self.sign:
            numbers = numbers.view(f"{numbers.dtype.byteorder}{self.sign}{numbers.itemsize}")
        if mask is not None:
            self.mark_gaps(numbers, mask)
        with np.errstate(all="ignore"):  # A fill value may overflow.
            if self.scale is None:
                values[...] = numbers
            else:
                np.multiply(numbers, self.scale, out=values)
            if self.offset is not None:
                values += self.offset


def _from_json(value: Any) -> Any:
    """In Zarr format 3, xarray writes a float as the base64 of its eight bytes."""
    is_encoded = isinstance(value, str) and len(value) == 12 and value.endswith("=")
    return struct.unpack("<d", base64.b64decode(value))[0] if is_encoded else value


def _declared_missing(x: Any, attributes: Mapping[str, Any]) -> list[Any]:
    declared = [attributes[name] for name in ("_FillValue", "missing_value") if name in attributes]
    if not is_instance(x, "zarr", "Array"):
        return [value for values in declared for value in np.ravel(values)]
    # xarray marks its arrays of Zarr format 2, and keeps their _FillValue as their fill value.
    if "_ARRAY_DIMENSIONS" in attributes and x.fill_value is not None:
        declared.append(x.fill_value)
    if x.dtype.kind == "c":
        pairs = (value for value in declared if isinstance(value, list))
        declared = [complex(*map(_from_json, pair)) for pair in pairs]
    return [_from_json(value) for values in declared for value in np.ravel(values)]


def _representable(values: Any, dtype: DType, rounds: bool = True) -> list[Any]:
    """Return the numbers among the values, in the dtype. Only floats are ever rounded to it."""
    numbers = [x for x in map(np.asarray, values) if x.dtype.kind in "biufc"]
    with np.errstate(all="ignore"):
        pairs = [(x, x.astype(dtype)[()]) for x in numbers]
    return [cast for x, cast in pairs if (rounds and dtype.kind in "fc") or cast == x]


def only_gaps(x: Any, dtype: DType) -> Convention:
    """Return the convention for a store that is passed as it is, whose library unpacks nothing."""
    has_attributes = is_instance(x, "zarr", "Array") or is_instance(x, "h5py", "Dataset")
    declared = _declared_missing(x, x.attrs) if has_attributes else []
    return Convention(dtype, tuple(_representable(declared, dtype)))


def _factor(attributes: Mapping[str, Any], name: str) -> Any:
    if name not in attributes:
        return None
    value = np.ravel(attributes[name])
    if value.size != 1 or value.dtype.kind not in "iuf":
        raise ValueError(f"its {name} is not a number, but {attributes[name]!r}")
    return value[0]


def convention_of(x: Any) -> Convention:
    """Read all the attributes of an h5py or Zarr array, as netCDF4 does."""
    attributes, stored = x.attrs, x.dtype.newbyteorder("=")
    unsigned = attributes.get("_Unsigned", "")
    unsigned = (unsigned.decode() if isinstance(unsigned, bytes) else str(unsigned)).lower()
    sign = {("i", "true"): "u", ("u", "false"): "i"}.get((stored.kind, unsigned))
    numbers = np.dtype(f"{sign}{stored.itemsize}") if sign else stored

    def limit(name: str, end: int) -> Any:
        given = np.ravel(attributes.get("valid_range", ()))
        found = _representable(given, stored, rounds=False)
        if len(found) != 2:
            found = _representable(np.ravel(attributes.get(name, ()))[:1], stored, rounds=False)
        return found[end].view(numbers) if found else None

    declared = _declared_missing(x, attributes)
    is_netcdf = is_instance(x, "h5py", "Dataset") and any(n in attributes for n in _NETCDF_MARKS)
    if is_netcdf and "_FillValue" not in attributes and stored.str[1:] in NETCDF_FILLS:
        declared.append(NETCDF_FILLS[stored.str[1:]])
    missing = [value.view(numbers) for value in _representable(declared, stored)]
    missing += _representable(declared, numbers) if sign else []
    scale, offset = _factor(attributes, "scale_factor"), _factor(attributes, "add_offset")
    dtype = np.result_type(numbers, *(each for each in (scale, offset) if each is not None))
    limits = limit("valid_min", 0), limit("valid_max", -1)
    return Convention(dtype, tuple(dict.fromkeys(missing)), *limits, scale, offset, sign)
