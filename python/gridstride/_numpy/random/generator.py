"""Generator, and RandomState for programs that use NumPy's older interface."""

import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike

from ..._array.array import Array
from ..._runtime.types import Shape
from .continuous import Continuous
from .gamma import Gamma
from .multivariate import Multivariate
from .sampling import Sampling
from .stream import method


def absent(owner: str, name: str) -> AttributeError:
    """Make the error for a name that is missing here, with the way round it if NumPy has it."""
    message = f"{owner} has no attribute {name!r}"
    if name == "bit_generator":
        message += ": to save and restore a generator, copy it or pickle it"
    elif not name.startswith("_") and hasattr(np.random.Generator, name):
        message += f": draw on the host, with gs.asarray(numpy.random.default_rng().{name}(...))"
    return AttributeError(message)


class Generator(Continuous, Gamma, Multivariate, Sampling):
    """A stream of random Arrays. Make one with `default_rng`."""

    __module__ = "gridstride.random"

    @method
    def spawn(self, n_children: int) -> list[Self]:
        """Make generators whose streams are independent of this one's and of each other's.

        n_children: How many.
        returns: A list of generators for the same devices.

        >>> first, second = gs.random.default_rng(0).spawn(2)
        >>> bool(first.random() != second.random())
        True
        """
        children = [copy.copy(self) for _ in range(n_children)]
        call = self._next_call()
        for number, child in enumerate(children):
            child._start(np.random.SeedSequence(self._key, spawn_key=(call, number)))
        return children

    if not TYPE_CHECKING:  # where it would make every name look right to a type checker

        def __getattr__(self, name: str) -> object:
            raise absent(type(self).__name__, name)


class RandomState(Generator):
    """A Generator that also has the methods of NumPy's RandomState."""

    __module__ = "gridstride.random"
    _takes_reversed_bounds = True

    @method
    def seed(self, seed: Any = None) -> None:
        """Start the stream anew.

        seed: Anything that NumPy takes as a seed. By default it is unpredictable.
        returns: None.

        >>> gs.random.seed(7)
        """
        self._start(seed)

    @method
    def get_state(self, legacy: bool = True) -> tuple[str, int, int]:
        """Note where the stream is.

        legacy: Accepted as in NumPy. It has no effect.
        returns: A tuple for `set_state`.

        >>> gs.random.get_state()[0]
        'Philox4x32'
        """
        return "Philox4x32", self._key, self._calls

    @method
    def set_state(self, state: tuple[str, int, int]) -> None:
        """Go back to a place in a stream.

        state: What `get_state` returned.
        returns: None.

        >>> state, first = gs.random.get_state(), gs.random.rand()
        >>> gs.random.set_state(state)
        >>> bool(gs.random.rand() == first)
        True
        """
        if not isinstance(state, tuple | list) or len(state) != 3 or state[0] != "Philox4x32":
            raise ValueError("the state must come from gridstride's own get_state()")
        self._key, self._calls = map(int, state[1:])

    @method
    def rand(self, *shape: int) -> Any:
        """Draw floats evenly from 0 up to but not including 1.

        shape: The length of each axis. With none it gives a scalar.
        returns: A float64 Array.

        >>> gs.random.rand(2, 3).shape
        (2, 3)
        """
        return self.random(shape or None)

    @method
    def randn(self, *shape: int) -> Any:
        """Draw from the normal distribution with mean 0 and deviation 1.

        shape: The length of each axis. With none it gives a scalar.
        returns: A float64 Array.

        >>> gs.random.randn(2, 3).shape
        (2, 3)
        """
        return self.standard_normal(shape or None)

    @method
    def random_sample(self, size: Shape | None = None) -> Any:
        """Draw floats evenly from 0 up to but not including 1. It is also `ranf` and `sample`.

        size: The shape of the result. By default it is a scalar.
        returns: A float64 Array.

        >>> gs.random.random_sample(3).shape
        (3,)
        """
        return self.random(size)

    @method
    def randint(
        self, low: Any, high: Any = None, size: Shape | None = None, dtype: DTypeLike = int
    ) -> Array:
        """Draw integers evenly from an interval.

        low, high: The least integer, and the limit. One alone is the limit, from 0.
        dtype: An integer dtype, or bool.
        returns: An Array.

        >>> int(gs.random.randint(1, 7, 1000).max())
        6
        """
        return self.integers(low, high, size, dtype)

    @method
    def random_integers(self, low: Any, high: Any = None, size: Shape | None = None) -> Array:
        """Draw integers evenly from an interval that includes both its ends.

        low, high: The least integer and the greatest. One alone is the greatest, from 1.
        returns: An int64 Array.

        >>> int(gs.random.random_integers(6, size=1000).max())
        6
        """
        low, high = (1, low) if high is None else (low, high)
        return self.integers(low, high, size, endpoint=True)
