"""Seeded random graphs: the passes on against off, both against NumPy, and the memory plan."""

import random

import graph_reference as reference
import numpy as np
from graphs import FULL, assert_close, build, compile_or_skip, in_numpy, like, on_devices, values

SIZES = [1, 2, 3, 4, 7, 8, 13, 32]
MOST_ELEMENTS = 5000
LARGEST_VALUE = 30
ALIGNMENT = 256


def unary(rng, x, _):
    return rng.choice(
        [
            lambda m, a, _: m.tanh(a),
            lambda m, a, _: m.relu(a),
            lambda m, a, _: m.gelu(a),
            lambda m, a, _: m.sigmoid(a) - 0.5,
            lambda m, a, _: -a,
            lambda m, a, _: a * 0.75 + 0.125,
            lambda m, a, _: a.astype(np.float64).astype(np.float32),
        ]
    )


def binary(rng, x, y):
    return rng.choice(
        [
            lambda m, a, b: a + b,
            lambda m, a, b: a - b,
            lambda m, a, b: a * b,
            lambda m, a, b: m.maximum(a, b),
            lambda m, a, b: m.where(a > b, a, b),
            lambda m, a, b: (a + b) * (a + b),
        ]
    )


def with_constant(rng, x, _):
    constant = values(x.shape[rng.randint(0, x.ndim) :], seed=rng.randrange(99))
    return lambda m, a, _: a + m.tanh(like(a, constant) * 2)


def reduction(rng, x, _):
    axes = tuple(rng.sample(range(x.ndim), rng.randint(1, x.ndim)))
    name, keepdims = rng.choice(["sum", "mean", "max", "min", "var"]), rng.random() < 0.6
    return lambda m, a, _: getattr(a, name)(axes, keepdims=keepdims)


def norm(rng, x, _):
    axis = rng.choice([-1, rng.randrange(x.ndim)])
    if rng.random() < 0.4:
        return lambda m, a, _: m.softmax(a, axis=axis)
    name = rng.choice(["layer_norm", "rms_norm"])
    return lambda m, a, _: getattr(m, name)(a, axis=axis, epsilon=0.5)


def product(rng, x, y):
    weights = values((x.shape[-1], rng.choice(SIZES)), seed=rng.randrange(99)) / x.shape[-1]
    return rng.choice([lambda m, a, _: a @ weights, lambda m, a, b: a @ b.mT / a.shape[-1]])


def view(rng, x, _):
    order, axis = rng.sample(range(x.ndim), x.ndim), rng.randrange(x.ndim)
    cut = slice(rng.choice([None, 1, -2]), None, rng.choice([1, 2, -1]))
    first = rng.choice([size for size in SIZES if x.size % size == 0])
    return rng.choice(
        [
            lambda m, a, _: a.transpose(order),
            lambda m, a, _: a[(*[slice(None)] * axis, cut)],
            lambda m, a, _: a.reshape(first, -1),
            lambda m, a, _: a.reshape(*a.shape[:-2], -1),
            lambda m, a, _: m.broadcast(a, (2, *a.shape)),
        ]
    )


def assembly(rng, x, _):
    axis = rng.randrange(x.ndim)
    widths = [(rng.randint(0, 2), rng.randint(0, 1)) for _ in x.shape]
    indices = values(rng.choice(SIZES), np.int32, rng.randrange(99))
    return rng.choice(
        [
            lambda m, a, b: m.concat([a, b], axis=axis),
            lambda m, a, _: m.pad(a, widths, 0.5),
            lambda m, a, _: m.gather(a, indices, axis=axis),
            lambda m, a, _: m.scatter(a, indices, 0.25, axis=axis, accumulate=True),
        ]
    )


KINDS = [unary, unary, binary, binary, binary, with_constant, reduction, norm, product]
KINDS += [view, view, assembly]


def random_graph(seed):
    """A function and its inputs. Steps are continuous and keep values small, so errors stay so."""
    rng = random.Random(seed)
    shape = [rng.choice(SIZES) for _ in range(3)]
    inputs = [values(shape[skip:], seed=seed + skip) for skip in (0, 1, 2)]
    made, steps, count = list(inputs), [], rng.randint(5, 40)
    while len(steps) < count:
        i = rng.randrange(len(made)) if rng.random() < 0.4 else len(made) - 1
        j = rng.randrange(len(made))
        try:
            step = rng.choice(KINDS)(rng, made[i], made[j])
            result = np.asarray(step(reference, made[i], made[j]))
        except (ValueError, IndexError):  # the shapes do not suit it
            continue
        is_small = 0 < result.size <= MOST_ELEMENTS and result.ndim <= 5
        if is_small and np.abs(result).max() <= LARGEST_VALUE:
            steps.append((step, i, j))
            made.append(result)
    outputs = [*rng.sample(range(len(made)), rng.randint(0, 3)), len(made) - 1]

    def function(m, *operands):
        made = list(operands)
        for step, i, j in steps:
            result = step(m, made[i], made[j])
            made.append(np.asarray(result) if m is reference else result)
        return [made[index] for index in outputs]

    return function, inputs


@on_devices(range(600 if FULL else 100), one_in=60)
def test_passes_change_no_result(case, where):
    function, arrays = random_graph(case)
    graph, inputs = build(function, arrays)
    optimized = compile_or_skip(graph, where, own_products=case % 2 == 0)
    plain = graph.compile("cpu:interp", optimize=False)

    optimized.run({name: x + 1 for name, x in inputs.items()})  # leaves its memory dirty
    results = optimized.run(inputs).values(), plain.run(inputs).values()
    for on, off, right in zip(*results, in_numpy(function, arrays), strict=True):
        assert_close(off, right, epsilons=512)
        assert_close(on, off, epsilons=512)
    for report in (optimized.report(), plain.report()):
        assert report.intermediate_bytes <= 1.1 * report.live_bytes + ALIGNMENT
