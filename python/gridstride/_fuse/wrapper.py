"""Wrapper: the steps of a call of a public function, around its algorithm. See function.py."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._array.placeholder import StoreView
from .._array.primitives import NUMBERS, PLAIN_TYPES
from .._array.value import Value
from .._inputs.masked import Masked, data_of, is_masked, masked_like
from .._inputs.masked_rules import has_real_mask
from .._inputs.metadata import check_metadata, nan_rule
from .._inputs.operands import as_checked, as_operand, as_target, as_updated, in_memory
from .._inputs.sources import StandsForStore
from .._runtime.help import Help
from .gaps import WithGaps, as_masked, with_mask_in_order, with_moved_masks
from .outputs import OutRule, deliver
from .parameters import Parameters, Role
from .tracing import TRACE_KEYWORDS, leaves, run_fused

Arguments: TypeAlias = dict[str, Any]  # by the name of their parameter
# A rule of _inputs/metadata.py; or a function that checks the arguments, given the public name.
UnitRule: TypeAlias = str | Callable[[str, Arguments], None] | None


def is_on_host(*operands: object) -> bool:
    """Whether none of these is an Array, or a placeholder in a fused function."""
    return all(isinstance(x, StoreView) or not isinstance(x, Value) for x in operands)


def check_units(caller: str, like: str, operands: Sequence[Any], out: object = None) -> None:
    """Refuse or warn as for NumPy's function named `like`."""
    if not all(type(x) in PLAIN_TYPES or isinstance(x, Value) for x in operands):
        check_metadata(like, operands, out, caller)


def as_scalar(x: Any) -> Any:
    """Turn a result with no axes into the scalar that NumPy gives."""
    if isinstance(x, Masked):
        return x if x.ndim else x.like(x.data[()], x.mask)
    return x[()] if isinstance(x, Value | np.ndarray) and not x.ndim else x


def _is_traced(x: object, role: Role) -> bool:
    """Whether an argument that has been read is passed through the fused call."""
    return isinstance(x, Value) if role.is_setting else x is not None


def _each(change: Callable[[Any], Any], result: Any) -> Any:
    return tuple(map(change, result)) if type(result) is tuple else change(result)


def _for_caller(result: Any) -> Any:
    if isinstance(result, Masked):
        return result.or_scalar()
    return in_memory(result) if isinstance(result, StoreView) else result


@dataclasses.dataclass(repr=False, eq=False)
class Wrapper:
    """What runs when a public function is called. `function` explains the fields."""

    source: Callable[..., Any]
    name: str
    units: UnitRule
    shortcut: Callable[..., Any] | None
    fuses: bool
    only_moves: bool | Callable[[Arguments], bool]
    keeps_0d: bool
    out_rule: OutRule
    moves_masks: bool = False
    other_names: list[str] = dataclasses.field(default_factory=list)

    @functools.cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.source, self.name)

    @property
    def takes_launch(self) -> bool:
        return self.fuses or self.parameters.takes_launch

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        launch = {}
        if kwargs and self.takes_launch:
            launch = {key: kwargs.pop(key) for key in TRACE_KEYWORDS & kwargs.keys()}
        parameters = self.parameters
        arguments = parameters.bind(args, kwargs)
        outs = self._take_outs(arguments) if parameters.has_out else None
        if callable(self.units):
            self.units(self.name, arguments)
        if not parameters.are_ready(arguments):
            self._check_units(arguments, outs)
            if "skipna" in parameters.hidden:
                arguments["skipna"] = nan_rule(arguments[parameters.positional[0]], self.name)
            if self.moves_masks and any(map(is_masked, self._moved(arguments).values())):
                return self._run_with_masks(arguments, outs, launch)
            self._read_operands(arguments, outs)
        return self._run(arguments, outs, launch)

    def _run(self, arguments: Arguments, outs: tuple[Any, ...] | None, launch: Any) -> Any:
        if self.fuses:
            return self._run_fused(arguments, outs, launch)
        result = self.parameters.call(arguments | launch if launch else arguments)
        if outs is None or result is None:  # there is no result under `explain`
            return result
        return _run_into(outs, self, lambda targets, x: x, [result], as_target, {})

    def _moved(self, arguments: Arguments) -> Arguments:
        """Return the operands whose elements go to the result, as opposed to indices."""
        roles = self.parameters.roles
        return {name: arguments[name] for name, role in roles.items() if role.has_units}

    def _run_with_masks(self, arguments: Arguments, outs: Any, launch: Any) -> Any:
        """Move the data, and then the masks in the same way."""
        if arguments.get("out") is not None:
            outs, arguments["out"] = (arguments["out"],), None
        moved, sequences = self._moved(arguments), self.parameters.sequences
        groups = [[*map(Masked.of, x if n in sequences else [x])] for n, x in moved.items()]

        if (order := arguments.get("order")) in ("A", "K"):
            groups = [[with_mask_in_order(x, order) for x in group] for group in groups]

        def move(groups: Any, part: str, **changes: Any) -> Any:
            for name, group in zip(moved, groups, strict=True):
                parts = tuple(getattr(x, part) for x in group)
                changes[name] = parts if name in sequences else parts[0]
            given = arguments | {name: x for name, x in changes.items() if name in arguments}
            self._read_operands(given, None)
            return self._run(given, None, {} if outs else dict(launch))

        def compute(targets: Any, *groups: Any) -> Any:
            data = move(groups, "data", **{"dtype": targets[0].dtype} if targets else {})
            masks = functools.partial(move, groups, "mask", dtype=None, casting="same_kind")
            return with_moved_masks(data, masks, [*itertools.chain(*groups)])

        if outs is None:
            return compute(None, *groups)
        return _run_into(outs, self, compute, groups, as_target, launch)

    def _take_outs(self, arguments: Arguments) -> tuple[Any, ...] | None:
        """Remove `out` from the arguments. Return it as a tuple with an item for each result."""
        out, default = arguments["out"], self.parameters.defaults["out"]
        arguments["out"] = default
        outs = out if isinstance(out, tuple) else (out,)
        count = len(default) if isinstance(default, tuple) else 1
        if len(outs) != count:
            raise TypeError(f"the out of {self.name}() must be a tuple of {count}")
        return None if all(x is None for x in outs) else outs

    def _check_units(self, arguments: Arguments, outs: tuple[Any, ...] | None) -> None:
        operands: list[Any] = []
        for name, role in self.parameters.roles.items():
            if role.has_units:
                given = arguments[name]
                operands += given if name in self.parameters.sequences else [given]
        if isinstance(self.units, str):
            check_units(self.name, self.units, operands, outs[0] if outs else arguments.get("out"))

    def _read_operands(self, arguments: Arguments, outs: tuple[Any, ...] | None) -> None:
        roles = self.parameters.roles
        writes = outs or arguments.get("out") is not None or self.parameters.writes_an_operand

        def read(name: str, x: Any) -> Any:
            role = roles[name]
            if role.is_weak and type(x) in NUMBERS:
                return x
            if role.masks != "separate" or f"{name}_mask" in self.parameters.hidden:
                x = x.read() if isinstance(x, StandsForStore) else x
                if role.masks == "keep" and x is np.ma.masked:
                    return x
                if is_masked(x):
                    return Masked.of(x)
            return as_checked(x) if writes and role.read is as_operand else role.read(x)

        for name in roles:
            given = arguments[name]
            if name in self.parameters.sequences:
                arguments[name] = tuple(read(name, x) for x in given)
            elif given is not None or name not in self.parameters.defaults:
                arguments[name] = read(name, given)

    def _run_fused(self, arguments: Arguments, outs: tuple[Any, ...] | None, launch: Any) -> Any:
        names = [
            name
            for name, role in self.parameters.roles.items()
            if _is_traced(arguments[name], role)
        ]
        operands = [arguments[name] for name in names]
        only_moves = self.only_moves(arguments) if callable(self.only_moves) else self.only_moves
        if only_moves and launch.get("device") is None and is_on_host(*leaves([outs, operands])):
            launch["device"] = "cpu"
        is_in_fused_function = _core.is_tracing()

        def compute(targets: tuple[Any, ...] | None, *values: Any) -> Any:
            inside = arguments | dict(zip(names, values, strict=True))
            if targets:
                inside["out"] = data_of(targets[0]) if len(targets) == 1 else targets
            return self._compute(inside, is_in_fused_function)

        if outs is None:
            return _each(_for_caller, run_fused(compute, None, *operands, **launch))
        # An elementwise function with `where` keeps some elements of its out, and so reads it.
        reads_out = self.out_rule.broadcasts and arguments.get("where") is not None
        return _run_into(
            outs, self, compute, operands, as_updated if reads_out else as_target, launch
        )

    def _compute(self, arguments: Arguments, is_in_fused_function: bool) -> Any:
        """Call the algorithm without the masks, and put them on its result."""
        carried, separated = [], []
        for name, role in self.parameters.roles.items():
            x = arguments[name]
            if isinstance(x, Masked) and role.masks == "carry":
                carried.append(x)
                arguments[name] = x.data
            elif isinstance(x, Masked) and role.masks == "separate":
                separated.append(x)
                arguments[name], arguments[f"{name}_mask"] = x.data, x.mask
        if "is_masked_array" in self.parameters.hidden:
            arguments["is_masked_array"] = any(has_real_mask(x) and x.has_mask for x in separated)

        def finish(result: Any) -> Any:
            if isinstance(result, WithGaps):
                result = as_masked(result, separated, is_in_fused_function)
            if not self.keeps_0d and self.only_moves is not True:
                result = as_scalar(result)
            return masked_like(result, *carried) if carried else result

        return _each(finish, self.parameters.call(arguments))

    def help(self, is_method: bool) -> Help:
        parameters, introduction = self.parameters, ""
        if is_method:
            introduction = f"`a.{self.name}(...)` is the same as `gs.{self.name}(a, ...)`."
        elif self.other_names:
            introduction = f"It is also called `{'` and `'.join(self.other_names)}`."
        rules = {role.masks for role in parameters.roles.values()}
        if any(name.endswith("_mask") for name in parameters.hidden):
            masks = "Masked values are left out."
        elif self.moves_masks:
            masks = "Masked values stay masked."
        elif rules & {"carry", "keep"}:
            masks = "The result is masked wherever an operand is."
        else:
            masks = "Masked values are refused." if rules else ""
        differences = ["The result is an Array if any operand is one."] if rules else []
        return Help(
            self.source,
            self.takes_launch,
            parameters.hidden,
            tuple(differences),
            introduction,
            is_method,
            masks,
        )


def _run_into(
    outs: tuple[Any, ...],
    wrapper: Wrapper,
    compute: Callable[..., Any],
    operands: list[Any],
    read_out: Callable[[Any], Any],
    launch: Any,
) -> Any:
    """Run `compute(targets, *operands)` as a fused call, and deliver its results to the outs."""

    def run(targets: tuple[Any, ...], *values: Any) -> tuple[Any, ...]:
        results = compute(targets, *values)
        results = results if len(outs) > 1 else (results,)
        deliver(results, targets, outs, wrapper.name, wrapper.out_rule)
        return tuple(x if out is None else None for x, out in zip(results, outs, strict=True))

    targets = tuple(None if out is None else read_out(out) for out in outs)
    others = run_fused(run, targets, *operands, **launch) or outs
    results = tuple(x if out is None else out for x, out in zip(others, outs, strict=True))
    return results if len(outs) > 1 else results[0]
