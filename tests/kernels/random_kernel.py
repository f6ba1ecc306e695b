"""A seeded generator of well-typed, race-free WGSL kernels, with their right results.

Each statement comes with a Python generator that runs it for one invocation and yields at barriers,
so the reference shares nothing with the compiler. The kernels mix uniform, consecutive and varying
values under every kind of control flow, with indices that are often out of range.
"""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from random_expressions import FLOATS, Expression, Expressions, cast, combine, literal, wrap

SIZES = [
    (1, 1, 1),
    (3, 1, 1),
    (16, 1, 1),
    (37, 1, 1),
    (64, 1, 1),
    (8, 4, 1),
    (16, 2, 2),
    (1, 20, 1),
]
SLOTS, TABLE, COUNTERS, SOURCE = 4, 5, 4, 100

HEADER = """enable weft_precise;
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> results: array<u32>;
@group(0) @binding(2) var<storage, read_write> counters: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> given: vec4u;
var<workgroup> board: array<u32, {threads}>;
var<private> table: array<u32, {table}>;
"""


class Statement(NamedTuple):
    text: str
    run: Callable  # of an invocation; gives an iterator that yields at each barrier


class Leave(Exception):
    """A break, continue or return, on its way to what it leaves."""


@dataclass(frozen=True)
class Scope:
    names: tuple  # of (name, type, whether it can be assigned)
    uniform: tuple  # the u32 names that a whole workgroup agrees on
    exits: tuple = ()
    converged: bool = False  # a barrier may stand here
    depth: int = 3

    def inner(self, *exits, converged=False):
        allowed = () if converged else (*self.exits, *exits)
        return replace(self, exits=allowed, converged=converged, depth=self.depth - 1)

    def declare(self, name, kind, assignable=False):
        return replace(self, names=(*self.names, (name, kind, assignable)))


def simple(text, action):
    return Statement(text, lambda it: action(it) or ())


def variable(name):
    return Expression(name, lambda it: it.names[name])


def element(array, index):
    return array[index] if index < len(array) else 0


def attempt(statement, it, *caught):
    """Runs it, and gives the word of the exit that ended it, if any."""
    try:
        yield from statement.run(it)
    except Leave as leave:
        if leave.args[0] not in caught:
            raise
        return leave.args[0]
    return None


def sequence(statements):
    def run(it):
        for statement in statements:
            yield from statement.run(it)

    return Statement("".join(f"{statement.text}\n" for statement in statements), run)


class RandomKernel:
    def __init__(self, seed, wide):
        self.random = random.Random(seed)
        self.kinds = ["u32", "u32", "i32", "f32"]
        if wide and self.random.random() < 0.3:
            self.kinds += ["u64", "i64", "f64"]
        self.size = self.random.choice(SIZES)
        self.threads = math.prod(self.size)
        self.groups = (self.random.randint(1, 3) * (1 + 12 // self.threads), *self.pick(2, 1, 2))
        self.source = [
            self.random.getrandbits(self.random.choice([3, 7, 32])) for _ in range(SOURCE)
        ]
        self.given = self.pick(4, 0, 9)
        self.numbers = itertools.count()
        self.functions = []
        for _ in range(self.random.randint(0, 2)):
            self.functions.append(self.function())
        self.main = self.entry_point()

    def pick(self, count, least, greatest):
        return [self.random.randint(least, greatest) for _ in range(count)]

    def fresh(self):
        return f"n{next(self.numbers)}"

    def leaf(self, scope, kind):
        fitting = [name for name, its_kind, _ in scope.names if its_kind == kind]
        if kind == "u32" and self.random.random() < 0.25:
            index = self.index(scope)
            if self.random.random() < 0.6:
                return combine("source[{}]", lambda i: element(self.source, i), index)
            text = f"table[{index.text} % {TABLE + 1}]"
            return Expression(text, lambda it: element(it.table, index.value(it) % (TABLE + 1)))
        if fitting and (kind == "u32" or self.random.random() < 0.7):
            return variable(self.random.choice(fitting[-4:] + fitting))
        modulus = self.random.choice([2, 3, 1000] if kind == "bool" else [1000, 2**32 - 1])
        if kind in FLOATS:
            modulus = 1000
        word = combine(f"({{}} % {modulus}u)", lambda x: x % modulus, self.leaf(scope, "u32"))
        return (
            combine("({} == 0)", lambda x: x == 0, word)
            if kind == "bool"
            else cast("u32", kind, word)
        )

    def index(self, scope):
        name = self.random.choice([name for name, kind, _ in scope.names if kind == "u32"])
        scale, shift = self.random.choice([1, 1, 1, 2, 5]), self.random.randint(-3, 40)
        text = f"({{}} * {scale} {'-' if shift < 0 else '+'} {abs(shift)})"
        return combine(text, lambda x: wrap("u32", x * scale + shift), variable(name))

    def expression(self, scope, kind, depth=2):
        return Expressions(self.random, self.kinds, lambda k: self.leaf(scope, k)).make(kind, depth)

    def small(self, scope, uniform):
        """A number from 0 to 3."""
        value = (
            variable(self.random.choice(scope.uniform))
            if uniform
            else self.expression(scope, "u32", 1)
        )
        return combine("({} % 4)", lambda x: x % 4, value)

    def condition(self, scope, uniform):
        if uniform or self.random.random() < 0.2:
            return combine("({} < 2)", lambda x: x < 2, self.small(scope, True))
        return self.expression(scope, "bool")

    def assignment(self, prefix, name, value):
        return simple(
            f"{prefix}{name} = {value.text};", lambda it: it.names.update({name: value.value(it)})
        )

    def declaration(self, scope):
        name, kind = self.fresh(), self.random.choice(["bool", *self.kinds])
        form = self.random.choice(["let ", "var ", "var ", "zero"])
        if form == "zero":
            zero = False if kind == "bool" else literal(kind, 0).value(None)
            statement = simple(f"var {name}: {kind};", lambda it: it.names.update({name: zero}))
        else:
            statement = self.assignment(form, name, self.expression(scope, kind))
        return statement, scope.declare(name, kind, form != "let ")

    def update(self, scope):
        targets = [(name, kind) for name, kind, assignable in scope.names if assignable]
        if not targets:
            return self.observe(scope)
        name, kind = self.random.choice(targets)
        value = self.expression(scope, kind)
        if kind == "u32" and self.random.random() < 0.5:
            step = variable(self.random.choice(scope.uniform))
            value = combine("{} + {}", lambda x, y: wrap("u32", x + y), variable(name), step)
        return self.assignment("", name, value)

    def as_word(self, scope):
        kind = self.random.choice(self.kinds)
        value = self.expression(scope, kind)
        return (
            cast("i32", "u32", cast(kind, "i32", value))
            if kind in FLOATS
            else cast(kind, "u32", value)
        )

    def observe(self, scope):
        """Mixes a value into one of the invocation's results."""
        slot, value = self.random.randrange(SLOTS), self.as_word(scope)
        place = f"results[{slot} * total + own]"

        def run(it):
            at = slot * it.names["total"] + it.names["own"]
            it.results[at] = wrap("u32", it.results[at] * 31 + value.value(it))

        return simple(f"{place} = {place} * 31 + {value.text};", run)

    def store(self, scope):
        index, value, counts = self.index(scope), self.as_word(scope), self.random.random() < 0.4
        size = COUNTERS if counts else TABLE

        def run(it):
            at, array = index.value(it) % (size + 1), it.counters if counts else it.table
            if at < size:
                array[at] = wrap("u32", value.value(it) + (array[at] if counts else 0))

        place = f"{index.text} % {size + 1}"
        if counts:
            return simple(f"atomicAdd(&counters[{place}], {value.text});", run)
        return simple(f"table[{place}] = {value.text};", run)

    def branch(self, scope, converged=False):
        condition = self.condition(scope, converged)
        arms = [
            self.block(scope.inner(converged=converged)) for _ in range(self.random.randint(1, 2))
        ]
        text = f"if {condition.text} " + " else ".join(f"{{\n{arm.text}}}" for arm in arms)
        arms.append(sequence([]))
        return Statement(text, lambda it: arms[0 if condition.value(it) else 1].run(it))

    def leave(self, word):
        def run(_):
            raise Leave(word)

        return simple(f"{word};", run)

    def guarded_exit(self, scope):
        if not scope.exits:
            return self.update(scope)
        condition, leave = self.condition(scope, False), self.leave(self.random.choice(scope.exits))
        return Statement(
            f"if {condition.text} {{ {leave.text} }}",
            lambda it: leave.run(it) if condition.value(it) else (),
        )

    def loop(self, scope, converged=False):
        counter, limit = self.fresh(), self.fresh()
        uniform = converged or self.random.random() < 0.5
        turns = self.assignment("let ", limit, self.small(scope, uniform))
        inner = scope.inner("break", "continue", converged=converged).declare(counter, "u32")
        if converged:
            inner = replace(inner, uniform=(*inner.uniform, counter))
        body = self.block(inner)
        tested_first = self.random.random() < 0.6
        step = sequence([] if tested_first else [self.update(scope)])

        def run(it):
            yield from turns.run(it)
            for turn in range(it.names[limit] + (not tested_first)):
                it.names[counter] = turn
                if (yield from attempt(body, it, "break", "continue")) == "break":
                    break
                yield from step.run(it)

        if tested_first:
            text = f"for (var {counter} = 0u; {counter} < {limit}; {counter}++) {{\n{body.text}}}"
        else:
            ending = f"continuing {{ {step.text} {counter}++; break if {counter} > {limit}; }}"
            text = f"var {counter} = 0u;\nloop {{\n{body.text}{ending}\n}}"
        return Statement(f"{turns.text}\n{text}", run)

    def switch(self, scope):
        selector = self.small(scope, self.random.random() < 0.3)
        arms = [self.block(scope.inner("break")) for _ in range(3)]
        labels = ["case 0, 3", "default", "case 2"]
        cases = "".join(
            f"{label}: {{\n{arm.text}}}\n" for label, arm in zip(labels, arms, strict=True)
        )
        return Statement(
            f"switch {selector.text} {{\n{cases}}}",
            lambda it: attempt(arms[selector.value(it) % 3], it, "break"),
        )

    def call(self, scope):
        targets = [name for name, kind, assignable in scope.names if assignable and kind == "u32"]
        if not self.functions or not targets:
            return self.observe(scope)
        function, target = self.random.choice(self.functions), self.random.choice(targets)
        value = self.expression(scope, "u32")

        def run(it):
            caller = it.names
            it.names = {"x": value.value(it), "(*p)": caller[target]} | {
                name: caller[name] for name in ("own", "total", "same")
            }
            yield from attempt(function.body, it, "return")
            caller[target], it.names = it.names["(*p)"], caller

        return Statement(f"{function.name}({value.text}, &{target}, own, total, same);", run)

    def exchange(self, scope):
        value, index, name = self.as_word(scope), self.index(scope), self.fresh()

        def run(it):
            it.board[it.names["local"]] = value.value(it)
            yield
            it.names[name] = element(it.board, index.value(it) % (self.threads + 1))
            yield

        text = (
            f"board[local] = {value.text};\nworkgroupBarrier();\n"
            f"let {name} = board[{index.text} % {self.threads + 1}];\nworkgroupBarrier();"
        )
        return Statement(text, run), scope.declare(name, "u32")

    def statements(self, scope, count):
        made = []
        for _ in range(count):
            makers = [self.update] * 3 + [self.observe, self.store, self.call, self.guarded_exit]
            if scope.depth > 0:
                makers += [self.branch, self.branch, self.loop, self.loop, self.switch]
            if scope.depth > 0 and scope.converged:
                makers += [lambda s: self.branch(s, True), lambda s: self.loop(s, True)]
            luck = self.random.random()
            if luck < 0.2 or (scope.converged and luck < 0.4):
                statement, scope = (self.declaration if luck < 0.2 else self.exchange)(scope)
            else:
                statement = self.random.choice(makers)(scope)
            made.append(statement)
        return made, scope

    def block(self, scope):
        made, scope = self.statements(scope, self.random.randint(1, 3))
        made.append(self.observe(scope))
        # A last `continue` or `return` could leave a loop no way to end, which WGSL refuses.
        if "break" in scope.exits and self.random.random() < 0.1:
            made.append(self.leave("break"))
        return sequence(made)

    def function(self):
        names = [(name, "u32", name == "(*p)") for name in ("own", "total", "same", "x", "(*p)")]
        body = self.block(Scope(tuple(names), ("total", "same"), ("return",), depth=2))
        name = self.fresh()
        parameters = "x: u32, p: ptr<function, u32>, own: u32, total: u32, same: u32"
        return SimpleNamespace(
            name=name, body=body, text=f"fn {name}({parameters}) {{\n{body.text}}}\n"
        )

    def entry_point(self):
        """Without barriers or local ids, a CPU lays the invocations out another way."""
        self.grouped, barriers = self.random.choice([(False, False), (True, False), (True, True)])
        uniform = ("total", "same", "given.y", "given.z", *["group.x"] * self.grouped)
        varying = ("id.x", "id.y", "own", *["local", "inner.x", "inner.y"] * self.grouped)
        scope = Scope(tuple((name, "u32", False) for name in uniform + varying), uniform)
        start = []
        for _ in range(2):
            name = self.fresh()
            start.append(self.assignment("var ", name, self.leaf(scope, "u32")))
            scope = scope.declare(name, "u32", True)
        first, scope = self.statements(replace(scope, converged=barriers), 5)
        scope = replace(scope, converged=False, exits=("return",))
        last, scope = self.statements(scope, 3)
        return sequence(start + first + last + [self.observe(scope) for _ in range(3)])

    @property
    def extent(self):
        return [size * groups for size, groups in zip(self.size, self.groups, strict=True)]

    @property
    def text(self):
        width, height, _ = self.extent
        builtins = {
            "id": "global_invocation_id",
            "inner": "local_invocation_id",
            "group": "workgroup_id",
        }
        parameters = "".join(
            f"@builtin({builtin}) {name}: vec3u, " for name, builtin in builtins.items()
        )
        return (
            HEADER.format(threads=self.threads, table=TABLE)
            + "".join(function.text for function in self.functions)
            + f"@compute @workgroup_size{self.size}\n"
            + f"fn main({parameters}@builtin(local_invocation_index) local: u32) {{\n"
            + f"let own = (id.z * {height} + id.y) * {width} + id.x;\n"
            + f"let total = arrayLength(&results) / {SLOTS};\nlet same = given.x;\n"
            + self.main.text
            + "}\n"
        )

    def invocation(self, group, local, memory):
        inner = np.unravel_index(local, self.size[::-1])[::-1]
        x, y, z = (int(g * size + i) for g, size, i in zip(group, self.size, inner, strict=True))
        width, height, _ = self.extent
        names = {"id.x": x, "id.y": y, "own": (z * height + y) * width + x, "local": local}
        names |= {"inner.x": int(inner[0]), "inner.y": int(inner[1]), "group.x": group[0]}
        names |= {"total": math.prod(self.extent), "same": self.given[0]}
        names |= {"given.y": self.given[1], "given.z": self.given[2]}
        return attempt(
            self.main, SimpleNamespace(names=names, table=[0] * TABLE, **memory), "return"
        )

    def expected(self):
        """The final contents of `results` and `counters`."""
        memory = {"results": [0] * SLOTS * math.prod(self.extent), "counters": [0] * COUNTERS}
        for group in itertools.product(*map(range, self.groups)):
            shared = memory | {"board": [0] * self.threads}
            running = [self.invocation(group, local, shared) for local in range(self.threads)]
            with np.errstate(all="ignore"):
                for _ in itertools.zip_longest(*running):
                    pass
        return memory
