"""For the scripts that tests run. It counts as their own code, and so is sped up too."""

import numpy as np


def large(*shape):
    """Returns an array that the engine has yet to compute."""
    shape = shape or (300, 400)
    return np.arange(np.prod(shape)).reshape(shape) % 17 + 1.0


def has_proxy(x):
    return "Proxy" in object.__repr__(x)
