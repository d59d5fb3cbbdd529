"""Conditions and parameters that several files of tests use."""

import numpy as np
import pytest

import gridstride as gs

IS_NUMPY_2_0 = np.__version__.startswith("2.0.")


def unchanged(x):
    return x


# Runs a test twice. Its parameter `fuse` leaves a function as it is, and then is gs.fuse.
plain_and_fused = pytest.mark.parametrize("fuse", [unchanged, gs.fuse], ids=["plain", "fused"])
