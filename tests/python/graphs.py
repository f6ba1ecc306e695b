"""Builds a function as a graph, runs it, and holds the result against the same function in NumPy.

A function takes a module, which is weft.ops or `reference`, and then its operands.
"""

import os
import warnings
import zlib

import graph_reference as reference
import numpy as np
import pytest
from conftest import device_ids

import weft

FLOATS = [np.float16, np.float32, np.float64]
DTYPES = [*FLOATS, np.int32, np.int64, np.bool_]
FULL = bool(os.environ.get("WEFT_TEST_FULL"))
INTERPRETER = "cpu:interp"
# OpenCL on a CPU takes a second or two to compile each kernel.
SLOWEST = {
    each.id for each in weft.devices() if (each.backend, each.kind) == ("opencl", "software")
}

on_quick_devices = pytest.mark.parametrize(
    "where", [name for name in device_ids() if FULL or name not in SLOWEST]
)


def on_devices(cases, one_in):
    """Gives a test a `case` and `where` to run it. Devices that compile get a sample."""

    def is_sampled(case, device):
        rarity = 4 * one_in if device in SLOWEST else one_in
        return FULL or device == INTERPRETER or zlib.crc32(f"{case}{device}".encode()) % rarity == 0

    pairs = [(case, name) for name in device_ids() for case in cases if is_sampled(case, name)]
    return pytest.mark.parametrize(("case", "where"), pairs, ids=str)


def values(shape, dtype=np.float32, seed=0):
    generator, kind = np.random.default_rng(seed), np.dtype(dtype).kind
    if kind == "f":
        return generator.normal(size=shape).astype(dtype)
    return generator.integers(*((0, 2) if kind == "b" else (-9, 10)), shape).astype(dtype)


def like(x, constant):
    """The constant as a tensor, if x is one."""
    return x.graph.constant(constant) if isinstance(x, weft.Tensor) else constant


def as_list(results):
    return list(results) if isinstance(results, list | tuple) else [results]


def build(function, arrays):
    """The graph, and its inputs by name."""
    graph, inputs = weft.Graph(), {f"x{index}": x for index, x in enumerate(arrays)}
    tensors = [graph.input(name, x.shape, x.dtype) for name, x in inputs.items()]
    for index, result in enumerate(as_list(function(weft.ops, *tensors))):
        graph.output(f"y{index}", result)
    return graph, inputs


def compile_or_skip(graph, device, **options):
    try:
        return graph.compile(device, **options)
    except weft.UnsupportedError as error:
        if weft.Device(device).id.startswith("cpu"):
            raise
        pytest.skip(str(error))


def in_numpy(function, arrays):
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return [np.asarray(x) for x in as_list(function(reference, *arrays))]


def assert_close(got, right, epsilons=16):
    """Floats may differ by some epsilons of the largest element, since sums may cancel."""
    assert (got.dtype, got.shape) == (right.dtype, right.shape)
    if right.dtype.kind != "f" or epsilons == 0:
        np.testing.assert_array_equal(got, right)
    else:
        largest = float(np.abs(right[np.isfinite(right)]).max(initial=1))
        allowed = epsilons * float(np.finfo(right.dtype).eps) * largest
        np.testing.assert_allclose(got.astype(float), right.astype(float), rtol=0, atol=allowed)


def check(function, *arrays, device=INTERPRETER, epsilons=16, **options):
    """Returns the program."""
    graph, inputs = build(function, arrays)
    program = compile_or_skip(graph, device, **options)
    for got, right in zip(program.run(inputs).values(), in_numpy(function, arrays), strict=True):
        assert_close(got, right, epsilons)
    return program
