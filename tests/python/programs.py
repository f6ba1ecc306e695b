"""Hypothesis strategies for arrays and formulas, with NumPy's value for each statement.

Only a statement that has the same bits as in NumPy is used by later ones, so no error grows.
"""

import math
import os
import warnings
from dataclasses import dataclass, field

import numpy as np
from hypothesis import HealthCheck, assume, settings
from hypothesis import strategies as st

CASTS = "bool i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64"
DTYPES = dict(zip(CASTS.split(), map(np.dtype, "?bBhHiIqQefd"), strict=True))

EXACT = {
    1: "negative abs sign square sqrt floor rint invert logical_not isnan isfinite " + CASTS,
    2: """add subtract multiply divide floor_divide remainder fmod minimum fmax equal less
        greater_equal bitwise_and bitwise_xor left_shift right_shift logical_or gcd""",
    3: "where clip",
}
ROUNDED = {1: "sin exp log tanh arctan cbrt log1p", 2: "arctan2 hypot power"}
REDUCTIONS = """sum prod min max mean var std any all argmin argmax count_nonzero nansum nanprod
    nanmin nanmax nanmean nanvar nanstd nanargmin nanargmax"""
EITHER_ZERO = ("min", "max", "clip")
NUMBERS = [True, 0, 1, 2, 3, -2, 100, 0.5, -1.25, 1e-3]


def seeded(examples, share=1):
    """The same examples in every run, unless $WEFT_PROPERTY_EXAMPLES asks for so many others."""
    wanted = os.environ.get("WEFT_PROPERTY_EXAMPLES")
    return settings(
        max_examples=math.ceil(int(wanted or examples) * share),
        derandomize=not wanted,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


@st.composite
def shapes(draw, most):
    """Of at most `most` elements, with sides around the widths of vectors and workgroups."""
    shape = []
    for _ in range(draw(st.sampled_from([1, 2, 2, 3, 3, 4, 0]))):
        room = most // math.prod(filter(None, shape))
        sides = [3, 2, 5, 1, 4, 7, 16, 17, 33, 64, 257, 1030, 4099, 20_001, 0]
        shape.append(draw(st.sampled_from([side for side in sides if side <= room])))
    return tuple(draw(st.permutations(shape)))


@st.composite
def contents(draw, shape, dtype):
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind == "f":
        plain = rng.normal(0, 3, shape)
        special = [0, -0.0, 1, np.nan, np.inf, -np.inf, np.finfo(dtype).smallest_subnormal]
    else:
        plain = rng.integers(-9 if dtype.kind == "i" else 0, 10, shape)
        special = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    rare = rng.random(shape) < draw(st.sampled_from([0, 0.02, 0.3]))
    return np.where(rare, rng.choice(np.array(special, dtype), shape), np.asarray(plain, dtype))


@st.composite
def layouts(draw, values):
    """A copy with any order of axes, steps, alignment and byte order, in a `base` of bytes."""
    dtype = values.dtype.newbyteorder(draw(st.sampled_from("=====S")))
    gap = draw(st.sampled_from([0, 0, 0, 0, 0, 1]))
    offset = draw(st.sampled_from([0, 0, 0, dtype.itemsize, 1]))
    strides, size = [0] * values.ndim, dtype.itemsize + gap
    for axis in draw(st.permutations(range(values.ndim)[::-1])):
        step = draw(st.sampled_from([1, 1, 1, 1, 2, -1, -3]))
        strides[axis] = size * step
        offset += max(values.shape[axis] - 1, 0) * max(-strides[axis], 0)
        size *= abs(step) * max(values.shape[axis], 1)
    memory = np.full(size + 16, 0xA5, np.uint8)
    array = np.ndarray(values.shape, dtype, memory, offset, strides)
    array[...] = values
    return array


@st.composite
def inputs_for(draw, shape, dtypes):
    """An array that broadcasts to `shape`, or that does so through strides of zero."""
    rank = draw(st.sampled_from([len(shape), len(shape), *range(len(shape))]))
    own = shape[len(shape) - rank :]
    stored = tuple(draw(st.sampled_from([side, side, side, 1])) for side in own)
    array = draw(layouts(draw(contents(stored, draw(st.sampled_from(dtypes))))))
    return np.broadcast_to(array, own) if draw(st.booleans()) else array


@dataclass
class Statement:
    text: str
    value: np.ndarray
    tolerance: np.ndarray | None = None  # None: the same bits
    either_zero: bool = False

    def check(self, got):
        got, value = np.asarray(got), self.value
        assert (got.dtype.newbyteorder("="), got.shape) == (value.dtype, value.shape), self.text
        right = (got == value) | (np.isnan(got) & np.isnan(value))
        if self.tolerance is not None:
            with np.errstate(all="ignore"):
                right |= abs(got.astype(float) - value) <= self.tolerance
        elif not self.either_zero:
            right &= (value != 0) | (np.signbit(got) == np.signbit(value))
        assert right.all(), f"{self.text}: {got[~right][:3]}, not {value[~right][:3]}"


def in_numpy(function, operands, **keywords):
    """None where NumPy refuses, or leaves the result to the processor."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        if function in DTYPES:
            (x,), dtype = operands, DTYPES[function]
            if x.dtype.kind == "f" and dtype.kind in "iu" and not ((x >= 0) & (x < 127)).all():
                return None
            return x.astype(dtype)
        try:
            if function == "where":  # which alone wraps a number that does not fit
                np.maximum(*operands[1:])
            return np.asarray(getattr(np, function)(*operands, **keywords))
        except (TypeError, ValueError, OverflowError):
            return None


def ulps(count, size, dtype):
    info = np.finfo(dtype)
    return count * (
        float(info.eps) * np.nan_to_num(size, posinf=0) + float(info.smallest_subnormal)
    )


def elementwise(text, function, operands):
    value = in_numpy(function, operands)
    if value is None:
        return None
    if value.dtype.kind == "f" and function in ROUNDED.get(len(operands), "").split():
        return Statement(text, value, ulps(8, abs(value.astype(float)), value.dtype))
    zeros = any(name in function for name in EITHER_ZERO) and (value == 0).any()
    return Statement(text, value, either_zero=zeros and value.dtype.kind == "f")


def reduction(text, function, x, keywords):
    value = in_numpy(function, [x], **keywords)
    if value is None:
        return None
    if value.dtype.kind != "f" or function.endswith(EITHER_ZERO):
        return Statement(text, value, either_zero=value.dtype.kind == "f" and (value == 0).any())
    # NumPy's own sums are too rough to go by, so these come from long doubles.
    wide = x.astype(np.longdouble)
    sizes = abs(wide[np.isfinite(wide) & (wide != 0)])
    is_product = function.endswith("prod")
    if (abs(np.log2(sizes)).sum() if is_product else np.log2(sizes.max(initial=1))) > 50:
        return None  # it may leave the range on the way, in one order and not in another
    exact = in_numpy(function, [wide], **keywords)
    size = abs(exact) * (1 + sizes.size * is_product)
    if function.endswith(("sum", "mean")):
        size = in_numpy(function, [abs(wide)], **keywords)
    tolerance = ulps(8, size, value.dtype)
    if not is_product and not function.endswith(("sum", "mean")):
        # The mean is off by a few roundings, and so is every deviation from it.
        slack = ulps(4, sizes.max(initial=0), np.promote_types(value.dtype, np.float32))
        tolerance = tolerance + 2 * slack ** (2 if function.endswith("var") else 1)
        tolerance = np.maximum(tolerance, np.finfo(value.dtype).tiny ** 0.5)
    with np.errstate(over="ignore"):
        return Statement(text, exact.astype(value.dtype), tolerance)


@dataclass
class Program:
    inputs: dict
    statements: dict = field(default_factory=dict)

    @property
    def text(self):
        return "\n".join(f"{name} = {s.text}" for name, s in self.statements.items())

    def _repr_pretty_(self, printer, _):
        lines = [
            f"{name}: {a.dtype.str}{a.shape}, strides {a.strides}, aligned {a.flags.aligned}"
            for name, a in self.inputs.items()
            if isinstance(a, np.ndarray)
        ]
        printer.text("\n".join([*lines, f"n: {self.inputs['n']}", self.text]))


@st.composite
def statements(draw, arrays, n):
    name = draw(st.sampled_from(list(arrays)[::-1]))
    table = draw(st.sampled_from([EXACT, EXACT, EXACT, REDUCTIONS, REDUCTIONS, ROUNDED]))
    if table is REDUCTIONS:
        function, rank = draw(st.sampled_from(REDUCTIONS.split())), arrays[name].ndim
        keywords = {"axis": draw(st.sampled_from([None, *range(-rank, rank)]))}
        keywords["keepdims"] = draw(st.booleans())
        if function.endswith(("var", "std")):
            keywords["ddof"] = draw(st.integers(0, 2))
        text = f"{function}({name}, {', '.join(f'{k}={v}' for k, v in keywords.items())})"
        return reduction(text, function, arrays[name], keywords)
    arity, function = draw(st.sampled_from([(k, f) for k in table for f in table[k].split()]))
    numbers = {"n": n} | {repr(number): number for number in NUMBERS}
    others = st.sampled_from(list(arrays)) | st.sampled_from(list(numbers))
    names = [name, *(draw(others) for _ in range(arity - 1))]
    if function != "clip":  # NumPy's makes an array of a number that comes first
        names = draw(st.permutations(names))
    operands = [(arrays | numbers)[name] for name in names]
    return elementwise(f"{function}({', '.join(names)})", function, operands)


@st.composite
def programs(draw, most=50_000, wide=True):
    """With `wide` false, no value has 64 bits."""
    shape = draw(shapes(most))
    dtypes = [dtype for dtype in DTYPES.values() if wide or dtype.itemsize < 8][::-1]
    given = {name: draw(inputs_for(shape, dtypes)) for name in "xyz"[: draw(st.integers(1, 3))]}
    program = Program(given | {"n": draw(st.sampled_from(NUMBERS))})
    arrays = {name: np.array(a, a.dtype.newbyteorder("=")) for name, a in given.items()}
    for index in range(draw(st.integers(1, 8))):
        statement = draw(statements(arrays, program.inputs["n"]))
        if statement is None or statement.value.dtype not in dtypes or statement.value.size > most:
            continue
        program.statements[f"t{index}"] = statement
        if statement.tolerance is None and not statement.either_zero:
            arrays[f"t{index}"] = statement.value
    assume(program.statements)
    return program
