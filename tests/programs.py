"""Random programs of many statements, as NumPy's users write them.

A program is the source of `def program(xp, v0, v1, ...)`. It is grown one statement at a time by
running each on NumPy, and keeps those that work and whose values every correct library must give
bit for bit: floats stay small multiples of a half, so no sum depends on its order.
"""

import random

import numpy as np
from support import quietly

DTYPES = ["?", "u1", "i2", "i4", "i8", "f4", "f8"]
SHAPES = [(6,), (4, 6), (6, 6), (3, 4, 6), (4, 1)]
ARITHMETIC = ["+", "-", "*", "&", "|", "^"]


class Writer:
    def __init__(self, seed, writes):
        self.random, self.writes = random.Random(seed), writes
        numbers = np.random.default_rng(seed)
        self.inputs = [
            numbers.integers(-3, 9, self.pick(SHAPES)).astype(self.pick(DTYPES), self.pick("CF"))
            for _ in range(3)
        ]
        self.lines = []
        self.values = self.run(self.lines)

    def pick(self, options):
        return self.random.choice(options)

    def run(self, lines):
        names = {f"v{i}": a.copy("K") for i, a in enumerate(self.inputs)}
        with quietly():
            exec("\n".join(lines), {"xp": np}, names)
        return names

    def name(self):
        return self.pick(list(self.values))

    def array(self):
        """The name of something that has axes."""
        return self.pick([name for name, value in self.values.items() if value.ndim])

    def element(self, name):
        return f"{name}{[self.random.randrange(-n, n) for n in self.values[name].shape]}"

    def view(self, name):
        items = [":", ":", "1:", ":-1", "::-1", "::2", "1::2", "0", "-1", "None, :"]
        index = [self.pick(items) for _ in self.values[name].shape]
        return self.pick([f"{name}[{', '.join(index)}, ...]"] * 3 + [f"{name}.T"])

    def operand(self):
        return self.pick(
            [
                self.name,
                self.name,
                lambda: self.view(self.array()),
                lambda: self.element(self.array()),
                lambda: self.pick(["1", "2", "-3", "0.5", "True"]),
            ]
        )()

    def reduction(self):
        name = self.array()
        axis = self.pick([None, *range(self.values[name].ndim)])
        function = self.pick(["sum", "min", "max", "argmax", "any", "all"])
        return f"{name}.{function}(axis={axis}, keepdims={self.pick([False, False, True])})"

    def expression(self):
        a, b, c = self.name(), self.operand(), self.operand()
        return self.pick(
            [
                f"{a} {self.pick(ARITHMETIC)} {b}",
                f"{b} {self.pick([*ARITHMETIC, '<', '==', '>='])} {a}",
                f"xp.{self.pick(['minimum', 'maximum', 'logical_or'])}({a}, {b})",
                f"xp.where({a} > 1, {self.name()}, {self.name()})",
                f"abs({a}) * {c}",
                f"abs({a}).astype('{self.pick(['?', 'i4', 'i8', 'f4', 'f8'])}')",
                f"{a}.copy()",
                self.reduction(),
                self.view(self.array()),
                self.element(self.array()),
            ]
        )

    def statement(self):
        new, name, operator = f"v{len(self.values)}", self.array(), self.pick(ARITHMETIC)
        other = self.array()  # but a negative float has no value as an unsigned integer
        kinds = {self.values[each].dtype.kind for each in (name, other)}
        first, second = self.element(name), self.element(name if kinds == {"u", "f"} else other)
        anywhere = [
            f"{new} = {self.expression()}",
            f"{new} = {self.expression()}",
            f"{new} = {first}; {new} {operator}= {self.operand()}",
            f"{new} = {name} * 1; {new} {operator}= {self.operand()}",
        ]
        in_place = [
            f"{name} {operator}= {self.operand()}",
            f"{self.view(name)}[...] {operator}= {self.operand()}",
            f"{self.view(name)}[...] = abs({self.operand()})",
            f"{first} {operator}= {second}",
            f"{first}, {second} = {second}, {first}",
            f"xp.add({self.name()}, {self.operand()}, out={self.view(name)})",
        ]
        return self.pick(anywhere + in_place * self.writes)

    def grow(self):
        line = self.statement()
        try:
            values = self.run([*self.lines, line])
        except (TypeError, ValueError, OverflowError):
            return
        if all(map(is_tame, values.values())):
            self.lines.append(line)
            self.values = values


def is_tame(value):
    if value.dtype.kind != "f":
        return 0 < value.size < 2000 and abs(value.astype(float)).max() < 2**15
    return 0 < value.size < 2000 and bool(np.all((abs(value) < 2000) & (value * 2 % 1 == 0)))


def generate(seed, statements, writes=True):
    """The source of a program that returns all of its variables, and its arguments."""
    writer = Writer(seed, writes)
    while len(writer.lines) < statements:
        writer.grow()
    body = [*writer.lines, f"return {', '.join(writer.values)}"]
    return "def program(xp, v0, v1, v2):\n    " + "\n    ".join(body), writer.inputs
