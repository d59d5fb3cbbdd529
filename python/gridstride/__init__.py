"""NumPy arrays on CUDA GPUs: elementwise functions, reductions, fusing and exact sums.

>>> gs.multiply(np.arange(3), 10)
array([ 0, 10, 20])
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

import numpy as _numpy

from . import _standard
from . import lib as lib
from . import linalg as linalg
from . import random as random
from . import special as special
from ._array import Array as Array
from ._bins import *
from ._borrowed import *
from ._contractions import *
from ._core import *
from ._creation import *
from ._device import Device as Device
from ._devices import default_device as default_device
from ._devices import devices as devices
from ._devices import set_default_device as set_default_device
from ._elementwise import *
from ._errors import CudaError as CudaError
from ._errors import DeviceUnavailableError as DeviceUnavailableError
from ._errors import LaunchError as LaunchError
from ._errors import MetadataWarning as MetadataWarning
from ._errors import NoGPUWarning as NoGPUWarning
from ._errors import OutOfMemoryError as OutOfMemoryError
from ._explain import explain as explain
from ._float_errors import *
from ._fuse import fuse as fuse
from ._groups import *
from ._indexing import *
from ._interpolation import *
from ._joining import *
from ._moving import *
from ._padding import *
from ._products import *
from ._quantiles import *
from ._ranges import *
from ._samples import *
from ._scans import *
from ._searching import *
from ._selecting import *
from ._sets import *
from ._settings import memory_info as memory_info
from ._settings import set_compilation as set_compilation
from ._settings import set_memory_limit as set_memory_limit
from ._settings import set_num_threads as set_num_threads
from ._shorthands import *
from ._sorting import *
from ._standard import *
from ._statistics import *
from ._version import __version__ as __version__
from ._views import *

__array_api_version__ = "2024.12"
__array_namespace_info__ = _standard.Inspection

if not _TYPE_CHECKING:  # for which it would make every name look right

    def __getattr__(name: str) -> object:
        message = f"module 'gridstride' has no attribute {name!r}"
        if not name.startswith("_") and name in dir(_numpy):
            message += f": use np.{name}, and give it gs.gather(x)"
        raise AttributeError(message)
