"""Random well-typed WGSL expressions, each with a Python function that computes its value.

Floats are `precise` and stay in a few operations that every device must round alike.
"""

import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

INTEGERS = {"u32": (32, False), "i32": (32, True), "u64": (64, False), "i64": (64, True)}
FLOATS = {"f32": np.float32, "f64": np.float64}
SUFFIXES = {"u32": "u", "i32": "i", "u64": "lu", "i64": "li", "f32": "f", "f64": "lf"}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Expression(NamedTuple):
    text: str
    value: Callable  # of an invocation


def wrap(kind, number):
    bits, signed = INTEGERS[kind]
    number %= 1 << bits
    return number - (1 << bits) if signed and number >> bits - 1 else number


def quotient(kind, x, y):
    exact = 0 if y == 0 else abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    return x if y == 0 or wrap(kind, exact) != exact else exact


def remainder(kind, x, y):
    return 0 if y in (0, -1) else x - y * quotient(kind, x, y)


def convert(source, target, value):
    if target in FLOATS:
        return FLOATS[target](value)
    if source not in FLOATS:
        return wrap(target, int(value))
    bits, signed = INTEGERS[target]
    limit = FLOATS[source](2.0 ** (bits - signed))
    greatest = int(np.nextafter(limit, limit.dtype.type(0)))
    return 0 if np.isnan(value) else min(int(np.clip(value, -limit * signed, limit)), greatest)


def integer_operators(kind):
    return {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "&": operator.and_,
        "|": operator.or_,
        "^": operator.xor,
        "/": lambda x, y: quotient(kind, x, y),
        "%": lambda x, y: remainder(kind, x, y),
    }


def literal(kind, number):
    value = FLOATS[kind](number) if kind in FLOATS else number
    return Expression(f"{number}{SUFFIXES[kind]}", lambda _: value)


def combine(template, function, *operands):
    return Expression(
        template.format(*(operand.text for operand in operands)),
        lambda it: function(*[operand.value(it) for operand in operands]),
    )


def cast(source, target, operand):
    return combine(f"{target}({{}})", lambda x: convert(source, target, x), operand)


class Expressions:
    """No expression that it makes is a constant one, which WGSL would judge more strictly."""

    def __init__(self, random, kinds, leaf):
        self.random, self.kinds, self.leaf = random, kinds, leaf

    def make(self, kind, depth):
        if depth <= 0 or self.random.random() < 0.15:
            return self.leaf(kind)
        if kind == "bool":
            return self.condition(depth - 1)
        if self.random.random() < 0.12:
            operands = [self.make(each, depth - 1) for each in (kind, kind, "bool")]
            return combine("select({}, {}, {})", lambda no, yes, c: yes if c else no, *operands)
        return (self.real if kind in FLOATS else self.integer)(kind, depth - 1)

    def second_operand(self, kind, depth):
        if self.random.random() < 0.5:
            return literal(kind, self.random.choice([1, 2, 3, 4, 5, 7, 8, 16, 31, 100, 65537]))
        return self.make(kind, depth)

    def condition(self, depth):
        form = self.random.randrange(6)
        if form == 0:
            return combine("!({})", operator.not_, self.make("bool", depth))
        if form == 1:
            x, y, both = (
                self.make("bool", depth),
                self.make("bool", depth),
                self.random.random() < 0.5,
            )
            return Expression(
                f"({x.text} {'&&' if both else '||'} {y.text})",
                lambda it: (x.value(it) and y.value(it)) if both else (x.value(it) or y.value(it)),
            )
        kind = self.random.choice(["u32", *self.kinds])
        x = self.make(kind, depth)
        if kind in INTEGERS and self.random.random() < 0.6:
            x = combine("({} % {})", integer_operators(kind)["%"], x, literal(kind, 7))
        symbol, function = self.random.choice(list(COMPARISONS.items()))
        operands = x, self.second_operand(kind, depth)
        return combine(f"(({{}}) {symbol} ({{}}))", lambda x, y: bool(function(x, y)), *operands)

    def integer(self, kind, depth):
        bits, form = INTEGERS[kind][0], self.random.randrange(12)
        if form == 0:
            source = self.random.choice(["bool", *self.kinds])
            return cast(source, kind, self.make(source, depth))
        x = self.make(kind, depth)
        if form == 1:
            symbol, shift = self.random.choice([("<<", operator.lshift), (">>", operator.rshift)])
            count = self.random.choice([literal("u32", 2), self.make("u32", depth)])
            return combine(
                f"({{}} {symbol} {{}})", lambda x, n: wrap(kind, shift(x, n % bits)), x, count
            )
        if form == 2:
            name, function = self.random.choice(
                [
                    ("~", operator.invert),
                    ("abs", abs),
                    ("countOneBits", lambda x: (x % (1 << bits)).bit_count()),
                    ("countLeadingZeros", lambda x: bits - (x % (1 << bits)).bit_length()),
                    ("reverseBits", lambda x: int(f"{x % (1 << bits):0{bits}b}"[::-1], 2)),
                ]
            )
            return combine(f"({name}({{}}))", lambda x: wrap(kind, function(x)), x)
        y = self.second_operand(kind, depth)
        if form == 3:
            function = self.random.choice([min, max])
            return combine(f"{function.__name__}({{}}, {{}})", function, x, y)
        symbol = self.random.choice("+++--**&|^/%")
        function = integer_operators(kind)[symbol]
        return combine(f"({{}} {symbol} {{}})", lambda x, y: wrap(kind, function(x, y)), x, y)

    def real(self, kind, depth):
        x, form = self.make(kind, depth), self.random.randrange(8)
        if form == 0:
            name, function = self.random.choice(
                [("-", operator.neg), ("abs", abs), ("floor", np.floor), ("round", np.rint)]
            )
            return combine(f"({name}({{}}))", function, x)
        y = self.second_operand(kind, depth)
        if form == 1:
            name, function = self.random.choice([("min", np.fmin), ("max", np.fmax)])
            return combine(f"{name}({{}}, {{}})", function, x, y)
        if form == 2:
            # Rounded, so that no chain of quotients reaches the subnormals, which may be flushed.
            return combine("(trunc({} / 3 * 64) / 64)", lambda x: np.trunc(x / 3 * 64) / 64, x)
        if form == 3:
            return combine("floor({} * {})", lambda x, y: np.floor(x * y), x, y)
        symbol, function = self.random.choice([("+", operator.add), ("-", operator.sub)])
        return combine(f"({{}} {symbol} {{}})", function, x, y)
