"""Formulas through the shared library that lies beside $WEFT, for sweeps of many small calls."""

import ctypes as c
import json
import os
import subprocess
from pathlib import Path

import numpy as np

TOOL = Path(os.environ.get("WEFT", "build/weft")).resolve()
LIBRARY = c.CDLL(str(next(TOOL.parent.glob("libweft.[sd]*"))))
LIBRARY.weft_last_error.restype = c.c_char_p

NAMES = ["bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"]
DTYPES = [np.dtype(code) for code in "?bBhHiIqQefd"]
MAX_RANK, NUMBER = 32, 2


class Array(c.Structure):
    _fields_ = (
        ("dtype", c.c_int),
        ("flags", c.c_uint32),
        ("rank", c.c_uint32),
        ("data", c.c_void_p),
        ("buffer", c.c_void_p),
        ("offset", c.c_uint64),
        ("number", c.c_uint64),
        ("shape", c.c_uint64 * MAX_RANK),
        ("strides", c.c_int64 * MAX_RANK),
    )


class Operand(c.Structure):
    _fields_ = (("name", c.c_char_p), ("array", Array))


class JobOptions(c.Structure):
    _fields_ = (("struct_size", c.c_size_t), ("device", c.c_void_p))


class Refused(Exception):
    pass


def check(status):
    if status:
        raise Refused(LIBRARY.weft_last_error().decode())


def device_features():
    """For each device to test: those in $WEFT_TEST_DEVICES, or else all."""
    listing = subprocess.run([TOOL, "devices", "--json"], capture_output=True, check=True).stdout
    present = {device["id"]: device for device in json.loads(listing)["devices"]}
    present["cpu:interp"] = present["cpu:native"] = present["cpu"]
    named = os.environ.get("WEFT_TEST_DEVICES")
    chosen = named.split(",") if named else [name for name in present if name != "cpu"]
    return {name: present.get(name, present.get(f"{name}:0"))["features"] for name in chosen}


def open_device(name):
    device = c.c_void_p()
    check(LIBRARY.weft_device_open(name.encode(), c.byref(device)))
    return device


def describe(value):
    if isinstance(value, np.ndarray):
        array = Array(DTYPES.index(value.dtype) + 1, 0, value.ndim, value.ctypes.data)
        array.shape[: value.ndim], array.strides[: value.ndim] = value.shape, value.strides
        return array
    number = np.array(value)
    bits = int.from_bytes(number.tobytes(), "little")
    return Array(DTYPES.index(number.dtype) + 1, NUMBER, number=bits)


def operands(arrays):
    listed = (Operand * len(arrays))(*(Operand(name.encode(), array) for name, array in arrays))
    return listed, c.c_size_t(len(arrays))


def evaluate(terms, inputs, device):
    """The value of each term, as the outputs of one formula."""
    text = "\n".join(f"r{i} = {term}" for i, term in enumerate(terms))
    formula, options = c.c_void_p(), c.byref(JobOptions(c.sizeof(JobOptions), device))
    check(LIBRARY.weft_formula_create(text.encode(), None, c.byref(formula)))
    try:
        given = operands([(name, describe(value)) for name, value in inputs.items()])
        outputs, count = operands([(f"r{i}", Array()) for i in range(len(terms))])
        check(LIBRARY.weft_formula_describe(formula, *given, outputs, count, options))
        results = []
        for output in outputs:
            array = output.array
            results.append(np.empty(array.shape[: array.rank], DTYPES[array.dtype - 1]))
            output.array = describe(results[-1])
        check(LIBRARY.weft_formula_evaluate(formula, *given, outputs, count, options))
        return results
    finally:
        LIBRARY.weft_formula_release(formula)
