"""NumPy arrays on CUDA GPUs: elementwise functions, reductions, fusing and exact sums.

>>> gs.multiply(np.arange(3), 10)
array([ 0, 10, 20])
"""

from numpy import bool as bool
from numpy import complex64 as complex64
from numpy import complex128 as complex128
from numpy import float16 as float16
from numpy import float32 as float32
from numpy import float64 as float64
from numpy import int8 as int8
from numpy import int16 as int16
from numpy import int32 as int32
from numpy import int64 as int64
from numpy import uint8 as uint8
from numpy import uint16 as uint16
from numpy import uint32 as uint32
from numpy import uint64 as uint64

from ._array import Array as Array
from ._core import *  # noqa: F403
from ._creation import asarray as asarray
from ._creation import empty as empty
from ._creation import empty_like as empty_like
from ._creation import from_dlpack as from_dlpack
from ._creation import full as full
from ._creation import full_like as full_like
from ._creation import gather as gather
from ._creation import ones as ones
from ._creation import ones_like as ones_like
from ._creation import scatter as scatter
from ._creation import zeros as zeros
from ._creation import zeros_like as zeros_like
from ._device import Device as Device
from ._devices import default_device as default_device
from ._devices import devices as devices
from ._devices import set_default_device as set_default_device
from ._errors import CudaError as CudaError
from ._errors import DeviceUnavailableError as DeviceUnavailableError
from ._errors import LaunchError as LaunchError
from ._errors import MetadataWarning as MetadataWarning
from ._errors import NoGPUWarning as NoGPUWarning
from ._errors import OutOfMemoryError as OutOfMemoryError
from ._explain import explain as explain
from ._fuse import fuse as fuse
from ._joining import concatenate as concatenate
from ._joining import stack as stack
from ._settings import memory_info as memory_info
from ._settings import set_compilation as set_compilation
from ._settings import set_memory_limit as set_memory_limit
from ._settings import set_num_threads as set_num_threads
from ._version import __version__ as __version__
