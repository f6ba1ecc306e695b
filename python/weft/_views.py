"""NumPy's rules for views, on shapes and strides alone."""

import math
import operator
from typing import Any

import numpy as np

Axes = tuple[int, ...]


def dense_strides(shape: Axes, itemsize: int) -> Axes:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def broadcast_strides(shape: Axes, strides: Axes, to: Axes) -> Axes:
    if np.broadcast_shapes(shape, to) != to:
        raise ValueError(f"the shape {shape} does not broadcast to {to}")
    kept = (stride if length > 1 else 0 for length, stride in zip(shape, strides, strict=True))
    return (0,) * (len(to) - len(shape)) + tuple(kept)


def _spelled_out(index: Any, rank: int) -> list[Any]:
    """With one integer or slice for each axis."""
    parts = list(index) if isinstance(index, tuple) else [index]
    basic = int | np.integer | slice | type(None) | type(...)
    if not all(isinstance(part, basic) and not isinstance(part, bool) for part in parts):
        raise IndexError("a DeviceArray is indexed by integers, slices, None and ...")
    if ... not in parts:
        parts.append(...)
    rest = rank - sum(part not in (None, ...) for part in parts)
    if rest < 0 or parts.count(...) > 1:
        raise IndexError(f"{index!r} is no index for {rank} axes")
    at = parts.index(...)
    return parts[:at] + [slice(None)] * rest + parts[at + 1 :]


def select(shape: Axes, strides: Axes, index: Any) -> tuple[Axes, Axes, int]:
    """The shape, strides and offset of array[index]."""
    axes, kept, offset = zip(shape, strides, strict=True), [], 0
    for part in _spelled_out(index, len(shape)):
        length, stride = (1, 0) if part is None else next(axes)
        if part is None or isinstance(part, slice):
            places = range(length)[part or slice(None)]
            kept.append((len(places), stride * places.step if len(places) > 1 else stride))
            offset += stride * places.start
        elif -length <= part < length:
            offset += stride * (operator.index(part) % length)
        else:
            raise IndexError(f"the index {part} is outside an axis of length {length}")
    lengths = tuple(length for length, _ in kept)
    return lengths, tuple(stride for _, stride in kept), offset if all(lengths) else 0
