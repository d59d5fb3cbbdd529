"""NumPy arrays on CUDA GPUs: elementwise functions, reductions, fusing and exact sums.

>>> gs.multiply(np.arange(3), 10)
array([ 0, 10, 20])
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

import numpy as _np

from . import _wiring
from . import lib as lib
from . import linalg as linalg
from . import random as random
from . import special as special
from ._array.array import Array as Array
from ._constants import *
from ._fuse.explain import explain as explain
from ._fuse.fuse import fuse as fuse
from ._fuse.profile import profile as profile
from ._numpy.calculus import *
from ._numpy.creation import *
from ._numpy.dtypes import *
from ._numpy.dtypes import Inspection as _Inspection
from ._numpy.histograms import *
from ._numpy.indexing import *
from ._numpy.joining import *
from ._numpy.logic import *
from ._numpy.math import *
from ._numpy.moments import *
from ._numpy.products import *
from ._numpy.quantiles import *
from ._numpy.ranges import *
from ._numpy.rearranging import *
from ._numpy.reductions import *
from ._numpy.scans import *
from ._numpy.sets import *
from ._numpy.shapes import *
from ._numpy.sorting import *
from ._numpy.statistics import *
from ._numpy.ufuncs import *
from ._runtime.device import Device as Device
from ._runtime.devices import default_device as default_device
from ._runtime.devices import devices as devices
from ._runtime.devices import set_default_device as set_default_device
from ._runtime.errors import CudaError as CudaError
from ._runtime.errors import DeviceUnavailableError as DeviceUnavailableError
from ._runtime.errors import LaunchError as LaunchError
from ._runtime.errors import MetadataWarning as MetadataWarning
from ._runtime.errors import NoGPUWarning as NoGPUWarning
from ._runtime.errors import OutOfMemoryError as OutOfMemoryError
from ._runtime.settings import memory_info as memory_info
from ._runtime.settings import release_memory as release_memory
from ._runtime.settings import set_compilation as set_compilation
from ._runtime.settings import set_memory_limit as set_memory_limit
from ._runtime.settings import set_num_threads as set_num_threads
from ._runtime.settings import synchronize as synchronize
from ._version import __version__ as __version__

__array_api_version__ = "2024.12"
__array_namespace_info__ = _Inspection

_wiring.connect()

if not _TYPE_CHECKING:  # where it would make every name look right to a type checker

    def __getattr__(name: str) -> object:
        message = f"module 'gridstride' has no attribute {name!r}"
        if not name.startswith("_") and name in dir(_np):
            message += f": use np.{name}, and give it gs.gather(x)"
        raise AttributeError(message)
