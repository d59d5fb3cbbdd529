"""NumPy's own names that touch no large data, so that a program can `import gridstride as np`.

This module also explains the names that are absent.
"""

import importlib

import numpy as np
from numpy import (
    False_,
    ScalarType,
    True_,
    base_repr,
    binary_repr,
    bool,
    bool_,
    broadcast_shapes,
    busday_count,
    busday_offset,
    busdaycalendar,
    byte,
    bytes_,
    cdouble,
    character,
    clongdouble,
    common_type,
    complex64,
    complex128,
    complexfloating,
    csingle,
    datetime64,
    datetime_as_string,
    datetime_data,
    double,
    dtype,
    dtypes,
    e,
    einsum_path,
    euler_gamma,
    exceptions,
    flexible,
    float16,
    float32,
    float64,
    floating,
    format_float_positional,
    format_float_scientific,
    generic,
    get_include,
    get_printoptions,
    getbufsize,
    geterr,
    geterrcall,
    half,
    index_exp,
    inexact,
    inf,
    info,
    int8,
    int16,
    int32,
    int64,
    int_,
    intc,
    integer,
    intp,
    is_busday,
    iscomplexobj,
    isfortran,
    isnat,
    isrealobj,
    isscalar,
    issubdtype,
    iterable,
    little_endian,
    long,
    longdouble,
    longlong,
    ma,
    memmap,
    min_scalar_type,
    mintypecode,
    nan,
    ndenumerate,
    ndim,
    ndindex,
    newaxis,
    number,
    object_,
    pi,
    poly1d,
    printoptions,
    promote_types,
    s_,
    sctypeDict,
    set_printoptions,
    setbufsize,
    seterrcall,
    shape,
    short,
    show_config,
    show_runtime,
    signedinteger,
    single,
    size,
    str_,
    timedelta64,
    typecodes,
    typename,
    ubyte,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    uintc,
    uintp,
    ulong,
    ulonglong,
    unsignedinteger,
    ushort,
    void,
)  # fmt: skip

__all__ = [
    "False_", "ScalarType", "True_", "base_repr", "binary_repr", "bool", "bool_",
    "broadcast_shapes", "busday_count", "busday_offset", "busdaycalendar", "byte", "bytes_",
    "cdouble", "character", "clongdouble", "common_type", "complex64", "complex128",
    "complexfloating", "csingle", "datetime64", "datetime_as_string", "datetime_data", "double",
    "dtype", "dtypes", "e", "einsum_path", "euler_gamma", "exceptions", "flexible", "float16",
    "float32", "float64", "floating", "format_float_positional", "format_float_scientific",
    "generic", "get_include", "get_printoptions", "getbufsize", "geterr", "geterrcall", "half",
    "index_exp", "inexact", "inf", "info", "int8", "int16", "int32", "int64", "int_", "intc",
    "integer", "intp", "is_busday", "iscomplexobj", "isfortran", "isnat", "isrealobj", "isscalar",
    "issubdtype", "iterable", "little_endian", "long", "longdouble", "longlong", "ma", "memmap",
    "min_scalar_type", "mintypecode", "nan", "ndenumerate", "ndim", "ndindex", "newaxis", "number",
    "object_", "pi", "poly1d", "printoptions", "promote_types", "s_", "sctypeDict",
    "set_printoptions", "setbufsize", "seterrcall", "shape", "short", "show_config", "show_runtime",
    "signedinteger", "single", "size", "str_", "timedelta64", "typecodes", "typename", "ubyte",
    "uint", "uint8", "uint16", "uint32", "uint64", "uintc", "uintp", "ulong", "ulonglong",
    "unsignedinteger", "ushort", "void",
]  # fmt: skip

# NumPy imports these only when they are used. Their functions take an Array as any library does.
_MODULES = ("char", "ctypeslib", "polynomial", "rec", "strings", "testing", "typing")

_MATRICES = "use Arrays with two axes, `@` for their products, and gs.block to join them"
_ITERATORS = "compute on whole Arrays, or use gs.vectorize; `x.flat` gives the elements one by one"
_RECORDS = "keep each field in an Array of its own"
_REMEDIES = {
    **dict.fromkeys(("matrix", "asmatrix", "bmat"), _MATRICES),
    **dict.fromkeys(("nditer", "nested_iters", "flatiter"), _ITERATORS),
    **dict.fromkeys(("recarray", "record"), _RECORDS),
    **dict.fromkeys(
        ("float128", "complex256"), "no GPU has it, so use float64; sums take exact=True"
    ),
    **dict.fromkeys(("frompyfunc", "ufunc"), "use gs.vectorize"),
    "broadcast": "use gs.broadcast_shapes or gs.broadcast_arrays",
    "emath": "cast to a complex dtype first, as in gs.sqrt(x.astype(complex))",
    "in1d": "use gs.isin",
    "trapz": "use gs.trapezoid",
}


def find_elsewhere(name: str) -> object:
    """Return one of NumPy's modules, or raise AttributeError with the way round a missing name."""
    if name in _MODULES:
        return importlib.import_module(f"numpy.{name}")
    message = f"module 'gridstride' has no attribute {name!r}"
    if name in _REMEDIES:
        message += f": {_REMEDIES[name]}"
    elif not name.startswith("_") and name in dir(np):
        message += f": use numpy.{name}, and give it gs.gather(x) for an Array"
    raise AttributeError(message)
