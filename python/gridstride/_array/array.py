"""Array: data on one device, or split along one axis over several."""

import operator
import pickle
import sys
from types import GenericAlias, ModuleType
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._runtime.device import Device, DevicesLike, device_at, one_or_several
from .._runtime.devices import device_indices, devices_or_default
from .._runtime.help import documented
from .allocation import allocate, copy_to, devices_of
from .attributes import Flags, Flat, flags_of, viewed_as
from .display import array_html, array_repr, format_values
from .exchange import cuda_array_interface, dlpack_device, register_with_dask, to_dlpack
from .layout import axes_in, order_of, strides_of
from .primitives import download, filled, lend, materialize
from .protocols import FUNCTIONS, unsupported
from .shards import split_axis_of
from .value import Value

_PICKLE_FORMAT = 1


class Array(Value):
    """An array that stays on its devices. Make one with `asarray`, `scatter` or `zeros`.

    Calls on it may return before they have run; reading a value waits for them.

    >>> x = gs.asarray([[1, 2], [3, 4]])
    >>> gs.gather((x * x).sum(axis=0))
    array([10, 20])
    """

    __module__ = "gridstride"
    __slots__ = ("__weakref__",)
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    __array_priority__ = 1.0  # above an ndarray's, so that Dask joins mixed chunks as Arrays

    @property
    def devices(self) -> tuple[Device, ...]:
        """The device of each shard."""
        return tuple(map(device_at, devices_of(self)))

    @property
    def device(self) -> Device | tuple[Device, ...]:
        """The one device, or the tuple of several."""
        return one_or_several(devices_of(self))

    @property
    def split_axis(self) -> int | None:
        """The axis along which the shards lie; None for one shard."""
        return split_axis_of(self)

    @property
    def shards(self) -> tuple["Array", ...]:
        """A view of each shard."""
        whole = materialize(self)
        return tuple(_core.shard(whole, s) for s in range(len(devices_of(whole))))

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes between neighbours along each axis, as they would be in an ndarray."""
        return strides_of(self)

    @property
    def flags(self) -> Flags:
        """Whether it is contiguous, is writeable and is no view."""
        return flags_of(self)

    @property
    def base(self) -> "Array | None":
        """The Array that it is a view of, or None."""
        return None if self._is_scalar else self._base

    @property
    def flat(self) -> Flat:
        """The elements in C order, to index as a vector."""
        return Flat(self)

    @flat.setter
    def flat(self, values: Any) -> None:
        Flat(self)[...] = values

    @documented
    def view(self, dtype: DTypeLike | None = None) -> "Array":
        """See the same bytes as another dtype.

        dtype: The new dtype. If it has another size, the length of the last axis changes.
        returns: A view.
        differs: It takes no `type`, and the new elements must be aligned.

        >>> gs.ones(1, gs.complex64).view(gs.float32).tolist()
        [1.0, 0.0]
        """
        if isinstance(dtype, type) and issubclass(dtype, Array):
            dtype = None
        elif isinstance(dtype, type) and issubclass(dtype, np.ndarray):
            raise unsupported(f"a view as {dtype.__name__}")
        return viewed_as(self, self.dtype if dtype is None else np.dtype(dtype))

    @documented
    def byteswap(self, inplace: bool = False) -> "Array":
        """Reverse the bytes of each number, or of each part of a complex one.

        inplace: Whether to change this Array, instead of a copy.
        returns: The Array that has been changed.

        >>> gs.ones(1, gs.uint16).byteswap().tolist()
        [256]
        """
        bytes_of_each = self.copy()[..., None].view(self.real.dtype)[..., None].view(np.uint8)
        swapped = bytes_of_each[..., ::-1].copy().view(self.real.dtype)[..., 0].view(self.dtype)
        return filled(self, swapped[..., 0]) if inplace else swapped[..., 0]

    @documented
    def partition(self, kth: Any, axis: int = -1, kind: str = "introselect") -> None:
        """Partition in place.

        kth, kind: As for `gs.partition`.
        returns: None.

        >>> x = gs.asarray([3, 1, 2])
        >>> x.partition(1)
        >>> x.tolist()
        [1, 2, 3]
        """
        self[...] = FUNCTIONS["partition"](self, kth, operator.index(axis), kind)

    @documented
    def tobytes(self, order: str = "C") -> bytes:
        """Copy the raw elements to the host.

        order: The order in which they are taken: 'C', 'F' or 'A'.
        returns: A `bytes` object.

        >>> gs.asarray([97, 98], gs.uint8).tobytes()
        b'ab'
        """
        return download(self.transpose(axes_in(self, "C" if order == "K" else order))).tobytes()

    @documented
    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements to a file, in C order.

        fid: A path, or an open file.
        sep: What to put between the elements, as text. Without it they are written raw.
        format: How to write each as text.
        returns: None.

        >>> gs.arange(3).tofile("/dev/null")
        """
        download(self).tofile(fid, sep, format)

    @documented
    def dumps(self) -> bytes:
        """Pickle the Array.

        returns: A `bytes` object.

        >>> import pickle
        >>> pickle.loads(gs.arange(2).dumps()).tolist()
        [0, 1]
        """
        return pickle.dumps(self)

    @documented
    def to_device(self, device: DevicesLike | None, /, *, stream: None = None) -> "Array":
        """Put the Array on other devices.

        device: A device, or a list of them to split over. None leaves it where it is.
        stream: Must be None, as gridstride orders its own CUDA streams.
        returns: The Array itself if it is there already, and otherwise a copy.
        differs: NumPy has only the device "cpu".

        >>> gs.ones(3).to_device("cpu").device
        Device('cpu')
        """
        if stream is not None:
            raise ValueError("gridstride orders its own streams: leave stream out")
        wanted = devices_of(self) if device is None else device_indices(device)
        if wanted == devices_of(self):
            return self
        moved = copy_to(self, wanted, self.dtype)
        return moved[()] if self._is_scalar else moved

    def __repr__(self) -> str:
        return self._if_outlived() or array_repr(self)

    def __str__(self) -> str:
        return format_values(self, separator=" ")

    def _repr_html_(self) -> str:
        return array_html(self)

    def __sizeof__(self) -> int:
        """Counts the data, so that a Dask worker can weigh its chunks."""
        register_with_dask(Array)
        return super().__sizeof__() + self.nbytes

    @property
    def _meta(self) -> NoReturn:
        """Dask asks every chunk type for this while it builds a graph, and expects none."""
        register_with_dask(Array)
        raise AttributeError("_meta")

    def __reduce__(self) -> tuple[Any, ...]:
        if self._is_scalar:
            return operator.getitem, (self[...], ())
        axis, devices, lengths = _core.placement(self)
        return _restore, (_PICKLE_FORMAT, download(self), devices, axis, lengths)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an Array reaches NumPy only as a copy, which copy=False forbids")
        return np.asarray(download(self), dtype)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in (None, "2021.12", "2022.12", "2023.12", "2024.12"):
            raise ValueError(f"gridstride follows the array API up to 2024.12, not {api_version!r}")
        return sys.modules["gridstride"]

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return to_dlpack(lend(self), stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack_device(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return cuda_array_interface(self)


def _restore(
    version: int, data: NDArray[Any], devices: tuple[int, ...], axis: int, lengths: tuple[int, ...]
) -> Array:
    """Rebuild a pickled Array. If this machine lacks its GPUs, it goes to the default device."""
    if version != _PICKLE_FORMAT:
        raise ValueError(
            f"this Array was pickled by a later gridstride (format {version}): upgrade"
        )
    devices = devices_or_default(devices)
    sizes = lengths if axis >= 0 else None
    return filled(allocate(data.shape, data.dtype, order_of(data), devices, axis, sizes), data)


_restore.__module__ = "gridstride._array"  # the name that pickles have for it
