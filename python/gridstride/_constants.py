"""NumPy's own names that touch no data, so that a program can `import gridstride as np`."""

import numpy as np
from numpy import (
    bool,
    bool_,
    broadcast_shapes,
    complex64,
    complex128,
    complexfloating,
    double,
    dtype,
    e,
    float16,
    float32,
    float64,
    floating,
    generic,
    inexact,
    inf,
    int8,
    int16,
    int32,
    int64,
    int_,
    integer,
    intp,
    iscomplexobj,
    isrealobj,
    isscalar,
    issubdtype,
    nan,
    ndim,
    ndindex,
    newaxis,
    number,
    pi,
    promote_types,
    s_,
    set_printoptions,
    shape,
    signedinteger,
    size,
    uint8,
    uint16,
    uint32,
    uint64,
    unsignedinteger,
)

from ._array.value import Value

__all__ = [
    "bool", "bool_", "broadcast_shapes", "complex64", "complex128", "complexfloating", "double",
    "dtype", "e", "float16", "float32", "float64", "floating", "generic", "inexact",
    "inf", "int8", "int16", "int32", "int64", "int_", "integer", "intp", "iscomplexobj",
    "isrealobj", "isscalar", "issubdtype", "nan", "ndarray", "ndim", "ndindex", "newaxis", "number",
    "pi", "promote_types", "s_", "set_printoptions", "shape", "signedinteger", "size",
    "uint8", "uint16", "uint32", "uint64", "unsignedinteger",
]  # fmt: skip

# For isinstance and annotations: any array that a function here may return.
ndarray = Value | np.ndarray
