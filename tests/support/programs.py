"""Random programs of many statements, as NumPy's users write them.

A program is the source of `def program(xp, v0, v1, v2, state)`. It is grown one statement at a
time by running each on NumPy, and keeps those that work and whose values every correct library must
give bit for bit: floats stay small multiples of a half, so no sum depends on its order.
"""

import itertools
import random
import re
import textwrap

import numpy as np

from support.comparisons import quietly

DTYPES = ["?", "u1", "i2", "i4", "i8", "f4", "f8"]
SHAPES = [(6,), (4, 6), (6, 6), (3, 4, 6), (4, 1)]
ARITHMETIC = ["+", "-", "*", "&", "|", "^"]
ALIASES = ["b", "b", "b", "b", "a", "a[::-1]", "a.T", "a[1:]", "a[0, ...]"]


def in_memory(value):
    """Returns the contents of a store, and any other value as it is."""
    return value if hasattr(value, "astype") and hasattr(value, "T") else value[...]


def arguments(recipe, bases):
    """Makes a program's arguments from four arrays.

    `recipe` is one of ALIASES, and gives the second, which may share the memory of the first.
    """
    a, b, c, d = bases
    return a, eval(recipe, {"a": a, "b": b}), c, {"d": d}


def plain(bases):
    return [a.copy("K") for a in bases]


class Writer:
    """Grows a random program. Most methods return a random piece of source text.

    `hold` turns the four base arrays into what the program is given, such as copies or stores.
    """

    def __init__(self, seed, hold):
        self.random, self.hold = random.Random(seed), hold
        numbers = np.random.default_rng(seed)
        self.bases = [self.base(numbers) for _ in range(4)]
        self.recipe, self.lines = self.pick(ALIASES) if hold is plain else "b", []
        self.values = self.run(self.lines)

    def base(self, numbers):
        return numbers.integers(-3, 9, self.pick(SHAPES)).astype(self.pick(DTYPES), self.pick("CF"))

    def pick(self, options):
        return self.random.choice(options)

    def run(self, lines):
        self.held = self.hold(self.bases)
        *arrays, state = arguments(self.recipe, self.held)
        names = {f"v{i}": a for i, a in enumerate(arrays)}
        with quietly():
            exec("\n".join(lines), {"xp": np, "state": state} | self.globals_for(self.held), names)
        names.pop("_", None)
        names.pop("i", None)
        names |= {f"state[{key!r}]": value for key, value in state.items()}
        return {name: in_memory(value) for name, value in names.items()}

    def globals_for(self, held):
        return {}

    def name(self):
        return self.pick(list(self.values))

    def array(self):
        """Returns the name of a variable that has axes."""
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

    def key(self, name):
        """Indexes a variable with a mask or with integers, which may be out of bounds."""
        other, lead = self.array(), self.pick(["", "", "..., ", ":, ", "0, "])
        indices = (
            f"(abs({other}).astype(int) % 5 - 2).copy()"  # NumPy assigns in its memory's order
        )
        mask = self.pick([f"{name} > 1", f"{other} < 3"])
        return f"{name}[{lead}{self.pick([indices, mask, mask, '[0, -1, 0]', '[1, 0], [0, 0]'])}]"

    def composition(self):
        a, b = self.array(), self.array()
        return self.pick(
            [
                self.key(a),
                self.key(a),
                f"{a} @ {b}",
                f"{a} {self.pick(['//', '%', '>>'])} 2",
                f"xp.roll({a}, 2, -1)",
                f"xp.{self.pick(['flip', 'diff', 'tril', 'count_nonzero', 'flatnonzero'])}({a})",
                f"xp.{self.pick(['tile', 'repeat', 'pad'])}({a}, 2)",
                f"xp.sum({a}, where={b} > 0)",
                f"{a}[abs({b}).astype(int) % 4, abs({self.array()}).astype(int).ravel()[:1] % 4]",
                f"xp.sum({a}, 0, out=xp.zeros_like({a}[0, ...], 'f8'), initial=1)",
                f"xp.einsum('...i->...', {a}, out=xp.zeros_like({a}[..., 0], 'i8'))",
            ]
        )

    def rearrangement(self):
        """Ravels or reshapes a variable, which gives a view or a copy depending on its strides.

        Only arguments and copies are used, since NumPy chooses the layout of other results freely.
        """
        name = self.pick([name for name in self.values if name in self.known_layouts])
        source = self.view(name) if self.values[name].ndim else name
        return source + self.pick(
            [f".ravel({order!r})" for order in "CCFAK"]
            + [f".reshape({shape})" for shape in ("-1", "2, -1", "-1, 3", "-1, order='F'")]
        )

    @property
    def known_layouts(self):
        """Names the arguments that have not been assigned to, and the copies."""
        assigned = re.findall(r"(v\d+) = (\S+\.copy\(\)$)?", "\n".join(self.lines), re.M)
        known = {"v0": True, "v1": True, "v2": True} | {name: bool(c) for name, c in assigned}
        return [name for name, is_known in known.items() if is_known]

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
                f"xp.zeros_like({self.array()})",
                f"xp.concatenate([{a}, {self.name()}])",
                f"({self.array()} * (1 + 2j)).{self.pick(['real', 'imag'])}",
                f"{a} * int({self.element(self.array())})",
                self.reduction(),
                self.view(self.array()),
                self.element(self.array()),
            ]
        )

    def statement(self):
        new, name, operator = f"v{3 + 2 * len(self.lines)}", self.array(), self.pick(ARITHMETIC)
        following, any_name = f"v{4 + 2 * len(self.lines)}", self.pick([new, new, self.name()])
        other = self.array()
        # Unsigned integers are swapped only with their like, since they have no negative values.
        kinds = {self.values[each].dtype.kind for each in (name, other)}
        first, second = self.element(name), self.element(name if kinds > {"u"} else other)
        anywhere = [
            f"{new} = {self.expression()}",
            f"{new} = {self.expression()}",
            f"{any_name} = {self.expression()}",
            f"{any_name} = {self.composition()}",
            f"{new} = {self.composition()}",
            f"state[{self.pick('de')!r}] = {self.expression()}",
            f"{new} = {first}; {new} {operator}= {self.operand()}",
            f"{new} = {name} * 1; {new} {operator}= {self.operand()}",
            f"{new} = {name}.copy(); {following} = {new}.reshape({self.pick(['-1', '2, -1'])})",
            f"{new} = {following} = {name}.max(); {new} {operator}= {second}",
            f"{new} = {self.rearrangement()}" if self.known_layouts else f"{new} = {name}.copy()",
        ]
        in_place = [
            f"{name} {operator}= {self.operand()}",
            f"{self.view(name)}[...] {operator}= {self.operand()}",
            f"{self.view(name)}[...] = abs({self.operand()})",
            f"{first} {operator}= {second}",
            f"{first}, {second} = {second}, {first}",
            f"xp.add({self.name()}, {self.operand()}, out={self.view(name)})",
        ]
        inner = ", ".join(["1:-1"] * self.values[name].ndim)
        in_place += [
            f"{name}[1:] = {name}[:-1]",
            f"{self.key(name)} = abs({self.operand()})",
            f"{self.key(name)} {operator}= {self.operand()}",
            f"{name}[..., :-1] {operator}= {name}[..., 1:]",
            f"{name}[{inner}] = abs({other}[{inner}])",
            f"{name}[...] = abs({self.operand()})",
        ]
        test = self.pick([f"{second} > 1", f"{other}.sum() > 9", f"({other} == 2).any()"])
        control = [
            f"if {test}: {self.pick(in_place)}",
            f"for _ in range(3): {self.pick(in_place)}",
        ]
        return self.pick(anywhere * 2 + in_place + control * 2)

    def accepts(self, values):
        return all(map(is_tame, values)) and any(value.ndim for value in values)

    def grow(self):
        line = self.statement()
        try:
            values = self.run([*self.lines, line])
        except (TypeError, ValueError, OverflowError, IndexError, AttributeError, np.ma.MAError):
            return
        if self.accepts(list(values.values())):
            self.lines.append(line)
            self.values = values


class RoughWriter(Writer):
    """Also writes what the engine lacks, second names for one array, and statements that raise.

    Its programs have the global `other`, which is the first argument or a view of it.
    """

    def __init__(self, seed, hold):
        self.alias = random.Random(~seed).choice(["None", "None", "None", *ALIASES[4:]])
        super().__init__(seed, hold)

    def globals_for(self, held):
        return {"other": eval(self.alias, {"a": held[0]})}

    def fallback(self):
        a, b = self.array(), self.array()
        return self.pick(
            [
                f"xp.kron({a}, {b})",
                f"xp.fft.fft({a}, 2).real",
                f"xp.partition({a}, 0)[..., :1]",
                f"xp.subtract.accumulate({a} * 1.0)",
                f"xp.insert({a}, 1, {self.operand()}, 0)",
                f"xp.add({a}, {b}, casting='unsafe', dtype='i4')",
                f"{a}.astype('g').astype('f8')",
                f"{a}.compress([True, False, True], axis=-1)",
                f"{a}.flat[1:4]",
                f"xp.array({a})",
                f"xp.ma.masked_less({a}, 1).filled(2)",
                f"xp.array([{a}.max(), {self.element(b)}])",
                f"{a} * len({b}.tolist()) * isinstance({b}, xp.ndarray)",
                f"{a} * xp.isscalar({self.element(b)}) + xp.shares_memory({a}, {b})",
            ]
        )

    def second_name(self):
        a = self.array()
        return self.pick(
            [
                f"xp.asarray({a})",
                f"xp.asarray({self.view(a)})",
                f"{a}.view()",
                f"xp.asarray(memoryview({a}))[::-1]",
                f"xp.ma.array({a}).data",
                f"xp.lib.stride_tricks.as_strided({a})",
                f"xp.hsplit({a}, 2)[1]",
                *(["other"] * 3 if self.alias != "None" else []),
            ]
        )

    def statement(self):
        new, a, b = f"v{3 + 2 * len(self.lines)}", self.array(), self.array()
        raising = self.pick([f"{a}[99]", f"{a} + {b}", f"{a}.reshape(7)", f"2 ** ({a} - 1)"])
        own = [
            f"{new} = {self.fallback()}",
            f"{new} = {self.fallback()}",
            f"{new} = {self.second_name()}",
            f"{self.name()} = {self.second_name()}",
            f"{self.second_name()}[...] += 1",
            f"{a}.flat[::2] = abs({self.operand()})",
            f"{a}.put([0, 1], abs({self.operand()}))",
            f"xp.place({a}, {b} > 1, [1, 2])",
            f"xp.subtract.at({a}, [0, 0], True)",
            f"for i in range(len({a})): {a}[i] += {b}[i - 1]",
            f"for i in range(40): {self.element(a)} = abs({self.element(b)}) // 2 + i % 2",
            f"try: {a} += True; _ = {raising}\nexcept (ValueError, IndexError): {b}[...] = 1",
            f"try:\n with xp.errstate(all='raise'): _ = 4 // {a}\n"
            f"except FloatingPointError: {b} *= 0",
        ]
        return self.pick(own) if self.random.random() < 0.4 else super().statement()


class MaskedWriter(Writer):
    """Writes operations on masked arrays whose results do not depend on the data under a mask."""

    def base(self, numbers):
        data = super().base(numbers)
        mask = np.asarray(numbers.random(data.shape) < 0.3, order="F" if data.flags.fnc else "C")
        return np.ma.array(data, mask=self.pick([mask, mask, mask, np.ma.nomask]))

    def accepts(self, values):
        """Rejects a state in which np.ma lets two arrays share only their masks or their data."""
        arrays = [x for x in (*values, *self.held) if np.ma.isMA(x) and x.ndim]
        return super().accepts(values) and all(
            np.shares_memory(a.data, b.data) == np.shares_memory(a.mask, b.mask)
            for a, b in itertools.combinations(arrays, 2)
            if a.mask.ndim or b.mask.ndim
        )

    def composition(self):
        a, b = self.array(), self.operand()
        return self.pick(
            [
                f"{a}[{a} > 1]",
                f"{a} {self.pick(['/', '//', '%', '**'])} {b}",
                f"4 / {a}",
                f"xp.{self.pick(['sqrt', 'log2', 'negative'])}(({a} * {a} - 1) * 1.0)",
                f"xp.where({a} > 1, 0, {a}) + 0 * {a}",
            ]
        )

    def reduction(self):
        name = self.array()
        axis = self.pick([None, *range(self.values[name].ndim)])
        return f"{name}.{self.pick(['sum', 'min', 'max', 'any', 'all'])}(axis={axis})"

    def statement(self):
        name = self.array()
        new = f"v{3 + 2 * len(self.lines)}"
        own = [
            f"{self.key(name)} = xp.ma.masked",
            f"{name} /= {self.operand()}",
            f"{new} = xp.ma.{self.pick(['sort', 'cumsum', 'diff', 'getmaskarray'])}({name})",
        ]
        line = self.pick([super().statement()] * 8 + own)
        shows_hidden_data = re.search(r"zeros_like|concatenate|out=|int\(|= xp.where\(.*\)$", line)
        # np.ma loses what is masked through a view of an array that has no mask yet.
        viewed = re.search(r"(v\d+|state\['.'\])(\.T|\[[^=]*\])\[\.\.\.\] \S?=", line)
        loses_mask = viewed and np.ma.getmask(self.values[viewed[1]]) is np.ma.nomask
        return self.statement() if shows_hidden_data or loses_mask else line


def is_tame(value):
    """Tells whether a value is so small and so round that arithmetic on it is exact."""
    value = np.ma.getdata(value)
    if value.dtype.kind != "f":
        return 0 < value.size < 2000 and abs(value.astype(float)).max() < 2**15
    return 0 < value.size < 2000 and bool(np.all(abs(value) < 2000) and np.all(value * 2 % 1 == 0))


def random_program(seed, statements, kind=Writer, hold=plain):
    """Returns a program's source and its writer, whose recipe and bases `arguments` takes."""
    writer = kind(seed, hold)
    while len(writer.lines) < statements:
        writer.grow()
    share = writer.pick([0.1, 0.5, 1])
    names = [name for name in writer.values if writer.random.random() < share]
    raises = kind is RoughWriter and writer.random.random() < 0.2
    last = "raise StopIteration" if raises else f"return [{', '.join(names)}]"
    body = textwrap.indent("\n".join([*writer.lines, last]), "    ")
    return f"def program(xp, v0, v1, v2, state):\n{body}", writer
