"""Calls that are written as lambdas, such as `lambda xp, a, v: xp.interp(a, v, v)`.

A first parameter named `xp` receives NumPy or gridstride. Each other parameter receives the operand
of its name. A call that needs special treatment is wrapped in one of the marks below.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable

from support.source import lambda_source


@dataclasses.dataclass(frozen=True)
class Call:
    """A lambda and its marks."""

    function: Callable
    needs_numpy_2_1: bool = False
    depends_on_layout: bool = False
    prepares_operands: bool = False
    needs_one_placement: bool = False

    def __repr__(self):
        return lambda_source(self.function)

    @functools.cached_property
    def parameters(self):
        return list(inspect.signature(self.function).parameters)

    @property
    def takes_xp(self):
        """Without `xp`, a call reaches gridstride only through Arrays or inside gs.fuse."""
        return "xp" in self.parameters

    @property
    def operand_names(self):
        return [name for name in self.parameters if name != "xp"]

    def using(self, xp):
        """Returns the call as a function of its operands alone."""
        return functools.partial(self.function, xp) if self.takes_xp else self.function

    def pick(self, operands):
        """Returns the values of the dictionary that the parameters name, in their order."""
        return [operands[name] for name in self.operand_names]


def as_call(call):
    """Takes a lambda, with or without marks."""
    return call if isinstance(call, Call) else Call(call)


def needs_numpy_2_1(call):
    """Marks a call that NumPy 2.0 lacks or answers differently. It is skipped there."""
    return dataclasses.replace(as_call(call), needs_numpy_2_1=True)


def depends_on_layout(call):
    """Marks a call whose outcome depends on strides. It gets no stores or reordered operands."""
    return dataclasses.replace(as_call(call), depends_on_layout=True)


def prepares_operands(call):
    """Marks a call that indexes an operand or computes with it before it passes it to `xp`.

    A store allows that only inside gs.fuse, so the call is given stores only there.
    """
    return dataclasses.replace(as_call(call), prepares_operands=True)


def needs_one_placement(call):
    """Marks a call whose result is placed like one operand, such as `out`, whatever the others are.

    It is never given host operands and Arrays together.
    """
    return dataclasses.replace(as_call(call), needs_one_placement=True)


def written_by(function, target, *args, **kwargs):
    """Calls a function that writes to its first argument, and returns that argument."""
    function(target, *args, **kwargs)
    return target
