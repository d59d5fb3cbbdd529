"""NumPy arrays on CUDA GPUs: elementwise functions, reductions, fusing and exact sums.

>>> gs.multiply(np.arange(3), 10)
array([ 0, 10, 20])
"""

import sys as _sys
from typing import TYPE_CHECKING as _TYPE_CHECKING

# `python -m gridstride run` starts a script without all this, and imports the package again if the
# script has large arrays.
if _sys.argv[:2] != ["-m", "run"] or "gridstride" not in _sys.orig_argv:
    from . import _core as _core
    from . import _wiring
    from . import fft as fft
    from . import lib as lib
    from . import linalg as linalg
    from . import random as random
    from . import special as special
    from ._array.array import Array as Array
    from ._constants import *
    from ._fuse.explain import explain as explain
    from ._fuse.fuse import fuse as fuse
    from ._fuse.profile import profile as profile
    from ._inputs.files.series import open_array as open_array
    from ._numpy.arrays.conversion import *
    from ._numpy.arrays.creation import *
    from ._numpy.arrays.dtypes import *
    from ._numpy.arrays.dtypes import Inspection as _Inspection
    from ._numpy.arrays.editing import *
    from ._numpy.arrays.files import *
    from ._numpy.arrays.grids import *
    from ._numpy.arrays.index_tricks import *
    from ._numpy.arrays.indexing import *
    from ._numpy.arrays.joining import *
    from ._numpy.arrays.ranges import *
    from ._numpy.arrays.rearranging import *
    from ._numpy.arrays.shapes import *
    from ._numpy.maths.bits import *
    from ._numpy.maths.calculus import *
    from ._numpy.maths.functional import *
    from ._numpy.maths.logic import *
    from ._numpy.maths.math import *
    from ._numpy.maths.polynomials import *
    from ._numpy.maths.products import *
    from ._numpy.maths.ufuncs import *
    from ._numpy.maths.windows import *
    from ._numpy.summaries.histograms import *
    from ._numpy.summaries.moments import *
    from ._numpy.summaries.quantiles import *
    from ._numpy.summaries.reductions import *
    from ._numpy.summaries.scans import *
    from ._numpy.summaries.sets import *
    from ._numpy.summaries.sorting import *
    from ._numpy.summaries.statistics import *
    from ._numpy.vectorize.function import *
    from ._run.notebook import load_ipython_extension as load_ipython_extension
    from ._run.notebook import unload_ipython_extension as unload_ipython_extension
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
        from ._constants import find_elsewhere as __getattr__  # noqa: F401
