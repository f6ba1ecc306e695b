"""Each operation against NumPy, on awkward shapes and in each type.

cpu:interp gets all of it, and the other devices a sample, unless $WEFT_TEST_FULL is set.
"""

from dataclasses import dataclass

import numpy as np
import pytest
from conftest import device_ids
from graphs import DTYPES, FLOATS, check, like, on_devices, values

NUMBERS = DTYPES[:-1]
SHAPES = [(1,), (131,), (0,), (7, 1), (3, 0, 5), (5, 3, 67), (2, 1031)]
FILLED = [shape for shape in SHAPES if 0 not in shape]


@dataclass(frozen=True)
class Case:
    """Python text over the module `m` and the operands a, b, c, d and e."""

    text: str
    shapes: tuple
    dtype: type
    epsilons: int

    def __str__(self):
        return f"{self.text} {self.shapes} {np.dtype(self.dtype)}"

    def check(self, device, **options):
        names = ", ".join("abcde"[: len(self.shapes)])
        arrays = [values(shape, self.dtype, seed) for seed, shape in enumerate(self.shapes)]
        function = eval(f"lambda m, {names}: ({self.text})", {"np": np})
        check(function, *arrays, device=device, epsilons=self.epsilons, **options)


def cases(text, shapes, dtypes=FLOATS, epsilons=16):
    """f32 meets every set of shapes, and each other type takes a few in turn."""
    shapes = [each if each and isinstance(each[0], tuple) else (each,) for each in shapes]
    others = [dtype for dtype in dtypes if dtype != np.float32]
    pairs = [(each, np.float32) for each in shapes if np.float32 in dtypes]
    for turn in range(max(len(shapes), len(others)) if others else 0):
        pairs.append((shapes[-1 - turn % len(shapes)], others[turn % len(others)]))
    return [Case(text, each, dtype, epsilons) for each, dtype in pairs]


def moves(text, shapes):
    return cases(text, shapes, DTYPES, epsilons=0)


BROADCASTS = [((), ()), ((1,), (5,)), ((7, 1), (1, 13)), ((0, 3), (3,)), ((2, 1, 67), (3, 1))]
ELEMENTWISE = [
    *cases("a + b, a * b, a < b, a == b, m.maximum(a, b), abs(a)", BROADCASTS, DTYPES, 0),
    *cases("a - b, a / b, a // b, a % b, -a, 2 - a, a * 0.5, a**2", BROADCASTS, NUMBERS, 0),
    *cases("a & b, a | b, a ^ b, ~a", BROADCASTS, DTYPES[3:]),
    *cases("a << 3, a >> 1", SHAPES[:2], DTYPES[3:5]),
    *cases("m.where(a > b, a, b), m.where(a > 0, 1.5, b), a.clip(-1, 1)", BROADCASTS, NUMBERS, 0),
    *cases("np.tanh(a), m.exp(a), m.erf(a), np.arctan2(a, b), m.sqrt(a), a.round(1)", BROADCASTS),
    *cases("m.relu(a)", SHAPES, NUMBERS, 0),
    *cases("m.gelu(a), m.gelu(a, approximate=True), m.silu(a), m.sigmoid(a)", SHAPES, epsilons=4),
    *cases("m.gelu(a * 300), m.silu(a * 300), m.sigmoid(a * 300)", [(67,)], epsilons=4),
    *moves("[a.astype(t) for t in ('f2', 'f4', 'f8', 'i4', 'i8', '?')]", [(3, 7)]),
]
REDUCTIONS = [
    *cases("a.sum(), a.sum(0), a.mean(-1, keepdims=True), a.any(0), a.all(-1)", SHAPES, DTYPES),
    *cases("a.max(), a.min(0), a.argmax(-1), a.argmin(0), a.argmax()", FILLED, DTYPES, 0),
    *cases("a.var(-1), a.std(0), a.var(ddof=1)", FILLED[1:], NUMBERS),
    *cases("a.prod(-1)", [(7, 3), (5, 0), (1, 1)], DTYPES),
    *cases("a.sum((0, 2)), a.max((1, 3), keepdims=True), a.mean((-1, 0))", [(3, 5, 2, 7)], NUMBERS),
    *cases("a.sum(), a.max(), (a * a).mean(0)", [(100003,), (20011, 3)], NUMBERS[1:], 256),
    *cases("a.sum(()), a.sum()", [(), (3,)]),
    *cases("m.nansum(m.log(a), axis=1), m.count_nonzero(a > 0, axis=0)", [(5, 37)]),
    *cases("(a - a.mean(0)) / a.std(1, keepdims=True), (a * b).sum(1)", [((11, 13), (13,))]),
]
MATRICES = [
    ((1, 1), (1, 1)),
    ((7, 13), (13, 5)),
    ((67, 131), (131, 71)),
    ((64, 32), (32, 128)),
    ((1, 257), (257, 33)),
    ((33, 257), (257, 1)),
    ((0, 3), (3, 5)),
    ((3, 0), (0, 5)),
    ((3, 5, 7), (7, 2)),
    ((2, 1, 5, 7), (3, 7, 11)),
    ((0, 5, 7), (1, 7, 2)),
]
PRODUCTS = [
    *cases("a @ b", MATRICES, DTYPES),
    *cases("a @ b", [((13,), (13,)), ((13,), (2, 13, 5)), ((2, 5, 13), (13,))]),
    *cases("m.matmul(b, a, transpose_a=True, transpose_b=True), b.mT @ a.mT", MATRICES[1:4]),
    *cases("m.gelu(a @ b + c), a @ b", [(*each, each[1][-1:]) for each in MATRICES[1:8]]),
    *cases("(a @ b + c).transpose(1, 0, 2).reshape(5, -1) > 0", [((3, 5, 7), (7, 4), (5, 1))]),
    *cases("a[::2, 1:] @ b[::-1, ::3], m.broadcast(a[:1, 1:], (4, 8)) @ b", [((9, 9), (8, 13))]),
    *cases("a @ b.astype('f8'), a @ np.ones((7, 3), 'f4')", [((5, 7), (7, 3))], NUMBERS[1:]),
    *cases("m.einsum('ij,jk->ki', a, b), m.einsum('ij,jk', a, b)", MATRICES[:3], NUMBERS),
    *cases("m.einsum('...ij,...jk->...ik', a, b)", MATRICES[6:]),
    *cases("m.einsum('bhqd,bkhd->bqhk', a, b)", [((2, 3, 5, 7), (2, 11, 3, 7))]),
    *cases("[m.einsum(e, a) for e in ('ii', 'ii->i', 'ji', 'ij->')]", [(1, 1), (7, 7)], NUMBERS),
    *cases("m.einsum('i,j->ij', a, b), m.einsum('i,j->', a, b)", [((5,), (7,))]),
    *cases("m.einsum('ij,jk,kl->il', a, b, c)", [((3, 5), (5, 7), (7, 2))]),
]
NORMS = [
    *cases("m.softmax(a), m.softmax(a, axis=0), m.softmax(a * 200)", SHAPES),
    *cases("m.softmax(m.where(b > 1, -np.inf, a))", [((5, 67), (67,))]),
    *cases("m.softmax(a), m.layer_norm(a)", [(2, 20011)], FLOATS[1:]),
    *cases(
        "m.layer_norm(a), m.rms_norm(a, epsilon=0.5), m.layer_norm(a, axis=0, epsilon=1)", SHAPES
    ),
    *cases("m.layer_norm(a + 1000)", [(3, 384)], FLOATS[1:], 1024),
    *cases("m.layer_norm(a, b, c), m.rms_norm(a, b)", [(s, s[-1:], s[-1:]) for s in SHAPES]),
    *cases("m.layer_norm(a, b, axis=(1, 2)), m.rms_norm(a, axis=(0, 2))", [((3, 5, 7), (5, 7))]),
    *cases(
        "m.batch_norm(a, b, abs(c) + 1, d, e), m.batch_norm(a, b, abs(c), epsilon=0.5)",
        [(s, *[s[1:2]] * 4) for s in [(1, 1), (7, 3), (2, 5, 13), (0, 3, 2), (2, 3, 5, 7)]],
    ),
    *cases("m.batch_norm(a, b, b * b + 1, axis=-1)", [((2, 3, 5), (5,))]),
    *cases(
        "m.rotary(a), m.rotary(a, interleaved=True, base=100)",
        [(1, 2), (7, 6), (2, 3, 13, 32), (0, 4)],
    ),
    *cases("m.rotary(a, (b * 5).astype('i4'))", [((2, 3, 5, 8), (2, 1, 5))]),
]
SIGNALS = [((1, 1, 5), (1, 1, 1)), ((2, 3, 37), (5, 3, 3)), ((0, 2, 9), (3, 2, 4))]
CONVOLUTIONS = [
    *cases("m.conv1d(a, b), m.conv1d(a, b, stride=3, padding=2, dilation=2)", SIGNALS),
    *cases("m.relu(m.conv1d(a, b, c, groups=3, padding=1))", [((2, 6, 13), (9, 2, 3), (9,))]),
    *cases(
        "m.conv1d(a, b, groups=5), m.conv1d(a, b, groups=5, padding=9)", [((1, 5, 7), (5, 1, 7))]
    ),
]
VIEWS = [
    *moves("a, a.T, a.reshape(-1), a.T.reshape(-1), a[None, ..., None]", [(), *SHAPES]),
    *moves("a[::-1], a[1:], a[..., 1::3], a[5:2], a[-900:900], a[..., -2::-2]", SHAPES),
    *moves("a[0], a[-1, 1:, ::2], a[:, 2], a[..., 3], a[1, 2, 3], a[[2, 0]]", [(5, 3, 67)]),
    *moves("a.transpose(2, 0, 1)[1:].reshape(-1, 3).T, a.swapaxes(0, 1)", [(5, 3, 7)]),
    *moves("m.broadcast(a, (3, 7, 5)), m.broadcast(a, (7, 0))", [(), (1,), (7, 1)]),
    *moves("m.broadcast(a, (3, 7, 5)).reshape(21, 5)[::2]", [(7, 1)]),
    *moves(
        "m.concat([a, b, a]), m.concat([b])", [((1,), (1,)), ((0, 3), (7, 3)), ((5, 3), (2, 3))]
    ),
    *moves("m.concat([a * a, b[:, ::-1], a], axis=-1)", [((3, 1), (3, 67)), ((0, 2), (0, 1))]),
    *moves("m.concat([a[i : i + 1] for i in range(40, -1, -1)])", [(41, 3)]),
    *moves("m.concat([a, b.astype('f8')]), m.stack([a, b], axis=1)", [((3,), (3,))]),
    *moves("*m.split(a, 3, axis=1), *m.split(a, [2, 0, 3])", [(5, 3, 7), (5, 0)]),
    *moves(
        "m.pad(a, [(1, 2), (0, 3)]), m.pad(a.T, [(0, 0), (5, 0)], 1)", [(1, 1), (7, 13), (0, 3)]
    ),
]


@on_devices(ELEMENTWISE + REDUCTIONS + PRODUCTS + NORMS + CONVOLUTIONS + VIEWS, one_in=200)
def test_operation(case, where):
    case.check(where)


@on_devices(PRODUCTS + CONVOLUTIONS, one_in=200)
def test_own_products(case, where):
    case.check(where, own_products=True)


@pytest.mark.parametrize(("dtype", "half_weights"), [("f4", False), ("f4", True), ("f8", False)])
def test_constant_weights_that_a_cpu_keeps_in_panels(dtype, half_weights):
    if "cpu:native" not in device_ids():
        pytest.skip("only cpu:native has panels")
    weights = values((193, 13), np.float16).astype(dtype)

    def function(m, x):
        matrix = like(x, weights)[:0:-1].T
        return (x @ matrix + 1).mT, x[0, 0] @ matrix, matrix

    check(function, values((2, 7, 13), dtype), device="cpu:native", half_weights=half_weights)


def wild_indices(size, dtype):
    """Every place, twice, and indices that would come back into range if they were cut short."""
    info = np.iinfo(dtype)
    far = [info.min, info.max, 2**30, 2**31 - 1, -(2**31), 2**32, 2**32 + 1, -(2**32), 2**62]
    near = range(-size - 2, size + 2)
    return np.array([*near, *(x for x in far if info.min <= x <= info.max)], dtype)


INDEXED = [
    (shape, axis, np.dtype(dtype).name, index_type)
    for shape, axis in [((1,), 0), ((7, 13), 0), ((3, 5, 4), 1), ((2, 67), -1), ((0, 3), 0)]
    for dtype, index_type in zip(DTYPES, ["int32", "int64", "int64"] * 2, strict=True)
]


@on_devices(INDEXED, one_in=30)
def test_indices_out_of_range_touch_nothing(case, where):
    shape, axis, dtype, index_type = case
    indices = wild_indices(shape[axis], index_type)
    taken = list(shape)
    taken[axis] = len(indices)

    def function(m, x, indices, updates):
        # Neighbours in the same block show a stray write.
        before, inside, after = m.maximum(x, x), m.minimum(x, x), abs(x)
        return (
            m.gather(inside, indices, axis=axis),
            m.scatter(inside, indices, updates, axis=axis),
            m.scatter(x, indices, updates, axis=axis, accumulate=True),
            m.concat([before, after, x]),
        )

    check(function, values(shape, dtype), indices, values(taken, dtype, 1), device=where)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (2, 3)])
def test_indices_of_any_shape(shape):
    def function(m, x, indices):
        return m.gather(x, indices, axis=1), m.scatter(x, indices, 2.5, axis=1), x[:, indices]

    check(function, values((3, 11, 2)), values(shape, np.int32), epsilons=0)


def test_a_gather_from_a_slice_stays_inside_the_slice(device):
    indices = np.array([-4, -3, 0, 2, 3, 4], np.int32)
    check(lambda m, x, i: m.gather(x[2:5], i), values((9, 4)), indices, device=device, epsilons=0)
