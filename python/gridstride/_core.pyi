from collections.abc import Callable, Sequence
from inspect import Signature
from typing import (
    Any,
    Protocol,
    Self,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    Unpack,
    final,
    type_check_only,
)

import numpy as np
from numpy.typing import DTypeLike, NDArray
from typing_extensions import disjoint_base

from ._array import Array
from ._types import Launch

_Axes: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
_Ints: TypeAlias = tuple[int, ...]
_V = TypeVar("_V", bound=_Value)

@final
class _Ufunc:
    __name__: str
    __qualname__: str
    __signature__: Signature
    _ulps: int
    @property
    def nin(self) -> int: ...
    def __call__(
        self,
        *operands_and_out: Any,
        out: Any = None,
        where: Any = None,
        dtype: DTypeLike | None = None,
        **launch: Unpack[Launch],
    ) -> Any: ...
    def accumulate(
        self,
        /,
        array: Any,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
        **launch: Unpack[Launch],
    ) -> Any: ...
    def at(self, a: Any, indices: Any, b: Any, /, **launch: Unpack[Launch]) -> None: ...
    def outer(self, A: Any, B: Any, /, **keywords: Any) -> Any: ...
    def reduce(
        self,
        /,
        array: Any,
        axis: _Axes = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Any: ...

@type_check_only
class _Exact(Protocol):
    def __call__(
        self,
        a: Any,
        axis: _Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
        *,
        exact: bool = False,
        **launch: Unpack[Launch],
    ) -> Any: ...

@type_check_only
class _Typed(Protocol):
    def __call__(
        self,
        a: Any,
        axis: _Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Any: ...

@type_check_only
class _Plain(Protocol):
    def __call__(
        self,
        a: Any,
        axis: _Axes = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Any: ...

@type_check_only
class _Mean(Protocol):
    def __call__(
        self,
        a: Any,
        axis: _Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Any: ...

@type_check_only
class _Truth(Protocol):
    def __call__(
        self,
        a: Any,
        axis: _Axes = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Any: ...

@type_check_only
class _Spread(Protocol):
    def __call__(
        self,
        a: Any,
        axis: _Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = None,
        correction: float | None = None,
        **launch: Unpack[Launch],
    ) -> Any: ...

@type_check_only
class _Position(Protocol):
    def __call__(
        self,
        a: Any,
        axis: SupportsIndex | None = None,
        out: Any = None,
        *,
        keepdims: bool = False,
        **launch: Unpack[Launch],
    ) -> Any: ...

multiply: _Ufunc
add: _Ufunc
subtract: _Ufunc
divide: _Ufunc
power: _Ufunc
float_power: _Ufunc
floor_divide: _Ufunc
remainder: _Ufunc
fmod: _Ufunc
gcd: _Ufunc
lcm: _Ufunc
reciprocal: _Ufunc
minimum: _Ufunc
maximum: _Ufunc
fmin: _Ufunc
fmax: _Ufunc
positive: _Ufunc
negative: _Ufunc
abs: _Ufunc
fabs: _Ufunc
sign: _Ufunc
copysign: _Ufunc
heaviside: _Ufunc
square: _Ufunc
conj: _Ufunc
floor: _Ufunc
ceil: _Ufunc
trunc: _Ufunc
rint: _Ufunc
ldexp: _Ufunc
nextafter: _Ufunc
spacing: _Ufunc
radians: _Ufunc
degrees: _Ufunc
sqrt: _Ufunc
cbrt: _Ufunc
hypot: _Ufunc
exp: _Ufunc
exp2: _Ufunc
expm1: _Ufunc
log: _Ufunc
log2: _Ufunc
log10: _Ufunc
log1p: _Ufunc
logaddexp: _Ufunc
logaddexp2: _Ufunc
sin: _Ufunc
cos: _Ufunc
tan: _Ufunc
arcsin: _Ufunc
arccos: _Ufunc
arctan: _Ufunc
arctan2: _Ufunc
sinh: _Ufunc
cosh: _Ufunc
tanh: _Ufunc
arcsinh: _Ufunc
arccosh: _Ufunc
arctanh: _Ufunc
less: _Ufunc
less_equal: _Ufunc
greater: _Ufunc
greater_equal: _Ufunc
equal: _Ufunc
not_equal: _Ufunc
isnan: _Ufunc
isfinite: _Ufunc
isinf: _Ufunc
signbit: _Ufunc
logical_and: _Ufunc
logical_or: _Ufunc
logical_xor: _Ufunc
logical_not: _Ufunc
bitwise_and: _Ufunc
bitwise_or: _Ufunc
bitwise_xor: _Ufunc
invert: _Ufunc
left_shift: _Ufunc
right_shift: _Ufunc
bitwise_count: _Ufunc
sum: _Exact
prod: _Typed
min: _Plain
max: _Plain
mean: _Mean
var: _Spread
std: _Spread
argmin: _Position
argmax: _Position
any: _Truth
all: _Truth
nansum: _Exact
nanmean: _Mean
nanmin: _Plain
nanmax: _Plain
nanvar: _Spread
nanstd: _Spread

def clip(
    a: Any,
    min: Any = None,
    max: Any = None,
    out: Any = None,
    *,
    a_min: Any = None,
    a_max: Any = None,
    dtype: DTypeLike | None = None,
    **launch: Unpack[Launch],
) -> Any: ...
def vecdot(
    x1: Any,
    x2: Any,
    /,
    out: Any = None,
    *,
    axis: SupportsIndex = -1,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    exact: bool = False,
    **launch: Unpack[Launch],
) -> Any: ...
def synchronize() -> None: ...
def release_memory() -> None: ...

@disjoint_base
class _Value:
    @property
    def _is_scalar(self) -> bool: ...
    @property
    def shape(self) -> _Ints: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    def sum(
        self,
        /,
        axis: _Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
        *,
        exact: bool = False,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def prod(
        self,
        /,
        axis: _Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def min(
        self,
        /,
        axis: _Axes = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def max(
        self,
        /,
        axis: _Axes = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def mean(
        self,
        /,
        axis: _Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def var(
        self,
        /,
        axis: _Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = None,
        correction: float | None = None,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def std(
        self,
        /,
        axis: _Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = None,
        correction: float | None = None,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def argmin(
        self,
        /,
        axis: SupportsIndex | None = None,
        out: Any = None,
        *,
        keepdims: bool = False,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def argmax(
        self,
        /,
        axis: SupportsIndex | None = None,
        out: Any = None,
        *,
        keepdims: bool = False,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def any(
        self,
        /,
        axis: _Axes = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def all(
        self,
        /,
        axis: _Axes = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        where: Any = None,
        **launch: Unpack[Launch],
    ) -> Self: ...
    def __hash__(self) -> int: ...
    def __len__(self) -> int: ...
    def __getitem__(self, key: Any, /) -> Self: ...
    def __setitem__(self, key: Any, value: Any, /) -> None: ...
    def __delitem__(self, key: Any, /) -> None: ...
    def __neg__(self) -> Self: ...
    def __pos__(self) -> Self: ...
    def __abs__(self) -> Self: ...
    def __invert__(self) -> Self: ...
    def __add__(self, other: Any, /) -> Self: ...
    def __radd__(self, other: Any, /) -> Self: ...
    def __iadd__(self, other: Any, /) -> Self: ...
    def __sub__(self, other: Any, /) -> Self: ...
    def __rsub__(self, other: Any, /) -> Self: ...
    def __isub__(self, other: Any, /) -> Self: ...
    def __mul__(self, other: Any, /) -> Self: ...
    def __rmul__(self, other: Any, /) -> Self: ...
    def __imul__(self, other: Any, /) -> Self: ...
    def __truediv__(self, other: Any, /) -> Self: ...
    def __rtruediv__(self, other: Any, /) -> Self: ...
    def __itruediv__(self, other: Any, /) -> Self: ...
    def __floordiv__(self, other: Any, /) -> Self: ...
    def __rfloordiv__(self, other: Any, /) -> Self: ...
    def __ifloordiv__(self, other: Any, /) -> Self: ...
    def __mod__(self, other: Any, /) -> Self: ...
    def __rmod__(self, other: Any, /) -> Self: ...
    def __imod__(self, other: Any, /) -> Self: ...
    def __lshift__(self, other: Any, /) -> Self: ...
    def __rlshift__(self, other: Any, /) -> Self: ...
    def __ilshift__(self, other: Any, /) -> Self: ...
    def __rshift__(self, other: Any, /) -> Self: ...
    def __rrshift__(self, other: Any, /) -> Self: ...
    def __irshift__(self, other: Any, /) -> Self: ...
    def __pow__(self, other: Any, modulus: None = None, /) -> Self: ...
    def __rpow__(self, other: Any, modulus: None = None, /) -> Self: ...
    def __ipow__(self, other: Any, /) -> Self: ...  # type: ignore[misc]
    def __and__(self, other: Any, /) -> Self: ...
    def __rand__(self, other: Any, /) -> Self: ...
    def __iand__(self, other: Any, /) -> Self: ...
    def __or__(self, other: Any, /) -> Self: ...
    def __ror__(self, other: Any, /) -> Self: ...
    def __ior__(self, other: Any, /) -> Self: ...
    def __xor__(self, other: Any, /) -> Self: ...
    def __rxor__(self, other: Any, /) -> Self: ...
    def __ixor__(self, other: Any, /) -> Self: ...
    def __lt__(self, other: Any, /) -> Self: ...
    def __le__(self, other: Any, /) -> Self: ...
    def __gt__(self, other: Any, /) -> Self: ...
    def __ge__(self, other: Any, /) -> Self: ...
    def __eq__(self, other: Any, /) -> Self: ...  # type: ignore[override]
    def __ne__(self, other: Any, /) -> Self: ...  # type: ignore[override]

_steps: dict[str, _Ufunc]

def _copy(a: Any, /, out: Any = None, **keywords: Any) -> Any: ...
def _where(condition: Any, /, *choices: Any, **launch: Unpack[Launch]) -> Any: ...
def _dot(a: Any, b: Any, /, out: Any = None, **keywords: Any) -> Any: ...
def _any_bits(a: Any, **keywords: Any) -> Any: ...
def _odd_bits(a: Any, **keywords: Any) -> Any: ...
def _lookup(table: Any, offsets: Any, /) -> Any: ...
def _select(mask: Any, values: Any, /, *, _option: int) -> Any: ...
def _put(positions: Any, values: Any, out: Any, /, *, _option: int, _in_place: bool) -> Any: ...
def _product(a: Any, b: Any, /, *, _option: int) -> Any: ...
def _reinterpret(x: Any, /, *, dtype: DTypeLike) -> Any: ...
def _tally(bins: Any, amounts: Any, /, *, _option: int) -> Any: ...
def _scan(x: Any, /, *, axis: int, dtype: DTypeLike, _option: int) -> Any: ...
def _ranks(keys: Any, ranks: Any, /, *, axis: int) -> Any: ...
def _sort(keys: Any, values: Any, /, *, axis: int, _option: int) -> Any: ...
def _settle(values: tuple[Any, ...], are_summaries: bool, /) -> None: ...
def _as_ndarray(x: _Value, /) -> NDArray[Any]: ...
def _store(
    store: object,
    address: int,
    shape: _Ints,
    chunks: _Ints,
    dtype: Any,
    identity: tuple[int, int, int],
    is_writeable: bool,
    counts_progress: bool,
    /,
) -> _Value: ...
def _is_store(x: object, /) -> bool: ...
def _chunks(x: object, /) -> _Ints | None: ...
def _set_slab_bytes(nbytes: int, /) -> int: ...
def _load_cublas(path: str, /) -> bool: ...
def _positions(shape: Sequence[int], devices: Sequence[int] | None, /) -> Any: ...
def _host_devices(
    serial_ns: float = 0, parallel_ns: float = 0, nbytes: float = 0, /
) -> tuple[_Ints, int]: ...
def _locked_bytes(gpu: int, count: int, /) -> np.ndarray[Any, Any]: ...
def _register(array: type[_Value], placeholder: type[_Value], /) -> None: ...
def _allocate(
    shape: Sequence[int],
    dtype: Any,
    order: Sequence[int],
    devices: Sequence[int],
    axis: int,
    edges: Sequence[int],
    /,
) -> Array: ...
def _empty_ndarray(shape: Sequence[int], dtype: Any, /) -> NDArray[Any]: ...
def _placement(x: _Value, /) -> tuple[int, _Ints, _Ints]: ...
def _shard(x: _V, number: int, /) -> _V: ...
def _part(x: _V, is_imaginary: bool, /) -> _V: ...
def _traced_like(
    model: _V, shape: Sequence[int], dtype: Any, order: Sequence[int], /
) -> _V | None: ...
def _join(shards: tuple[_V, ...], axis: int, strides: Sequence[int] = ..., /) -> _V: ...
def _reshape(x: _V, shape: Sequence[int], along: Sequence[int] = ..., /) -> _V | None: ...
def _transpose(x: _V, axes: Sequence[int], /) -> _V: ...
def _begin_trace(**launch: Any) -> object: ...
def _is_tracing() -> bool: ...
def _placeholder(trace: object, argument: Any, meaning: object, /) -> _Value: ...
def _are_all(trace: object, values: tuple[Any, ...], /) -> bool: ...
def _is_of(trace: object, x: _Value, /) -> bool: ...
def _pinned(x: _Value, exposes: bool, /) -> Any: ...
def _finish_trace(
    trace: object, values: tuple[Any, ...], outs: tuple[Any, ...], /
) -> list[Any]: ...
def _end_trace(trace: object, rescues: bool, /) -> None: ...
def _to_capsule(x: _Value, versioned: bool, copied: bool, /) -> object: ...
def _from_capsule(capsule: object, /) -> Array: ...
def _lend_address(x: _Value, /) -> tuple[int, bool]: ...
def _memory_strides(x: _Value, /) -> _Ints: ...
def _reshaped_strides(x: _Value, shape: Sequence[int], /) -> _Ints | None: ...
def _may_overlap(a: Any, b: Any, /) -> bool: ...
def _coincide(a: Any, b: Any, /) -> bool: ...
def _write_count(x: _Value, /) -> int: ...
def _with_mirror(x: _V, mirror: object, /) -> _V: ...
def _mirror_of(x: object, /) -> Any: ...
def _check_writeable(x: Any, /) -> None: ...
def _is_explaining() -> bool: ...
def _strides(x: _Value, /) -> _Ints: ...
def _from_address(
    owner: object, address: int, shape: _Ints, strides: _Ints | None, dtype: Any, read_only: bool, /
) -> Array: ...
def _with_current(gpu: int, function: Callable[[], object], times: bool = ..., /) -> Any: ...
def _stream(gpu: int, /) -> int: ...
def _order_streams(gpu: int, first: int, second: int, /) -> None: ...
def _forget_default() -> None: ...
def _gpu_count() -> int: ...
def _properties(gpu: int, /) -> tuple[Any, ...]: ...
def _memory_info(gpu: int, /) -> _Ints: ...
def _set_memory_limit(nbytes: int, /) -> None: ...
def _set_compilation(mode: int, /) -> int: ...
def _set_threads(count: int, /) -> None: ...
def _set_piece_bytes(nbytes: int, /) -> int: ...
def _build_info() -> tuple[str, int, str, int]: ...
def _driver_version() -> int: ...
