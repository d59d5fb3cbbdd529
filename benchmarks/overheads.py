"""What a call or a loop costs beyond its arithmetic: tracing, planning, launching and compiling."""

import functools
import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from calls import CALLS, operand
from every_function import bound
from harness import OURS, Row, check_close, cupy_peer, timed
from loops import compiled
from ocean import make_fields, ocean, step_layer
from steppers import STEPPERS

import gridstride as gs

LARGE = 3 * 10**7


def tracing() -> Iterator[Row]:
    """Time statements whose results are dropped, so that nothing is ever computed."""
    count = 500

    def seconds_for(statement: Callable[[Any, int], Any], x: Any) -> float:
        start = time.perf_counter()
        for i in range(count):
            statement(x, i)
        return (time.perf_counter() - start) / count

    x = gs.zeros((1000, 1000))
    fused = gs.fuse(seconds_for)
    statements: dict[str, Callable[[Any, int], Any]] = {
        "x * i": lambda x, i: x * i,
        "x + x": lambda x, i: x + x,
        "x[i:, 1:-1]": lambda x, i: x[i:, 1:-1],
        "gs.sqrt(x)": lambda x, i: gs.sqrt(x),
    }
    for name, statement in statements.items():
        seconds = min(fused(statement, x) for _ in range(30))
        yield Row(name, seconds).against("0.4 µs", 0.4e-6, 1)


def one_layer(*fields: Any, sweeps: int) -> None:
    for _ in range(sweeps):
        step_layer(*fields)


def small_steppers() -> Iterator[Row]:
    cupy = cupy_peer()
    for side in 128, 512:
        programs = [(each.name, each.function, each.make(side**2)) for each in STEPPERS]
        for name, stepper, fields in [*programs, ("ocean", one_layer, make_fields(side)[:5])]:
            ours, theirs = list(map(gs.asarray, fields)), list(map(cupy.upload, fields))
            function = functools.partial(stepper, sweeps=40)
            gs.fuse(function)(*ours)
            function(*theirs)
            check_close(name, ours[0], cupy.download(theirs[0]))
            peers = {"CuPy": timed(functools.partial(function, *theirs), cupy.wait) / 40}
            seconds = timed(compiled(gs.fuse(function), *ours), OURS.wait, 5) / 40
            yield Row(f"{name}, {side}², one step", seconds, peers).against_best(5)


def two_products(matrix: Any, u: Any, v: Any, a: Any, b: Any) -> None:
    a += matrix @ u
    b += v @ matrix


def conjugate_gradients(matrix: Any, x: Any, r: Any, p: Any, unused: Any) -> None:
    for _ in range(10):
        image = matrix @ p
        old = r @ r
        alpha = old / (p @ image)
        x += alpha * p
        r -= alpha * image
        p[...] = r + (r @ r) / old * p


def power_method(matrix: Any, x: Any, *unused: Any) -> None:
    for _ in range(10):
        y = x @ matrix
        x[...] = matrix @ (y / abs(y).max())


def fused_products() -> Iterator[Row]:
    for side in 300, 2000, 8000:
        rng = gs.random.default_rng(0)
        arrays = [rng.random((side, side)), *(rng.random(side) for _ in range(4))]
        for function in two_products, conjugate_gradients, power_method:
            seconds = timed(compiled(gs.fuse(function), *arrays), OURS.wait, 20)
            plain = timed(functools.partial(function, *arrays), OURS.wait, 20)
            yield Row(f"{function.__name__}, {side}²", seconds).against("plain", plain, 0.9)


class Writable:
    """Lets code that writes to slices run under `jax.jit`."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __getitem__(self, key: Any) -> Any:
        return self.array[key]

    def __setitem__(self, key: Any, values: Any) -> None:
        self.array = self.array.at[key].set(values)


def series(x: Any, y: Any) -> Any:
    term, total = x, y
    for n in range(2, 26):
        term = term * y / n
        total = total + term / (n + 0.5)
    return total


def growth(x: Any, y: Any) -> Any:
    """A rate in a model of plankton, with the usual mix of divisors."""
    light, food = x / (0.3 + x), y / (y + 0.7)
    loss = (x / 1.7 + y / 2.3) / (1 + (x / 0.9) ** 2) + (y / 1.1) ** 2 / 3.1
    return x + (light * food / 1.3 - loss / 24) / 3600


def beside_jit() -> Iterator[Row]:
    import jax

    jax.config.update("jax_enable_x64", True)
    formulas = {"11 divisions": growth, "48 divisions": series}
    for dtype, (name, formula) in itertools.product(("float32", "float64"), formulas.items()):
        operands = [operand(name, LARGE).astype(dtype) for name in "xy"]
        theirs = functools.partial(jax.jit(formula), *map(jax.device_put, operands))
        ours = compiled(gs.fuse(formula), *map(gs.asarray, operands))
        check_close(name, ours(), theirs(), 1e-5)
        peers = {"JAX": timed(theirs, jax.block_until_ready, 20)}
        yield Row(f"{name}, {dtype}", timed(ours, OURS.wait, 20), peers).against_best(0.8)

    @functools.partial(jax.jit, donate_argnums=0)
    def step(arrays: list[Any]) -> list[Any]:
        fields = list(map(Writable, arrays))
        ocean(*fields, steps=1)
        return [field.array for field in fields]

    def steps(state: list[Any]) -> list[Any]:
        for _ in range(5):
            state[:] = step(state)
        return state

    fields = make_fields(1500)
    arrays, state = list(map(gs.asarray, fields)), list(map(jax.device_put, fields))
    gs.fuse(ocean)(*arrays)
    check_close("ocean", arrays[0], steps(state)[0], 1e-9)
    peers = {"JAX": timed(lambda: steps(state), jax.block_until_ready)}
    seconds = timed(compiled(gs.fuse(ocean), *arrays), OURS.wait)
    yield Row("a model of the ocean, 1500²", seconds, peers).against_best(0.8)
    jax.config.update("jax_enable_x64", False)


def seconds_of_each_call(warms_up: bool) -> dict[str, float]:
    """Time the second call of each function, or with `warms_up`, the best of some later ones."""
    arrays = functools.cache(lambda name: gs.asarray(operand(name, LARGE)))
    times = {}
    for title, call in CALLS.items():
        run = bound(OURS, call, arrays)
        samples = []
        for _ in range(4 if warms_up else 2):
            gs.synchronize()
            start = time.perf_counter()
            OURS.wait(run())
            samples.append(time.perf_counter() - start)
        times[title] = min(samples[1:])
    return times


def second_calls() -> Iterator[Row]:
    """Yield the calls that are slowest in a new process, for lack of compiled code."""
    code = "import json, overheads; print(json.dumps(overheads.seconds_of_each_call({})))"
    settings = {False: {"CUDA_CACHE_DISABLE": "1"}, True: {"GRIDSTRIDE_COMPILATION": "wait"}}
    early, late = (
        json.loads(
            subprocess.check_output(
                [sys.executable, "-c", code.format(warms_up)],
                cwd=os.path.dirname(__file__),
                env=os.environ | variables,
            )
        )
        for warms_up, variables in settings.items()
    )
    # A call that only makes a view has nothing to compile.
    rows = [Row(t, early[t]).against("compiled", late[t], 0.4) for t in CALLS if late[t] > 3e-5]
    yield from sorted(rows, key=lambda row: row.ratios[0][1])[:25]
