"""The ordinary kernels that are measured: their data, their grids and NumPy's results."""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .native import Grid

Values = NDArray[Any]

THREADS = 256
GROUPS_IN_A_ROW = 1024

# Where NumPy would take long over a whole result, it checks this many evenly spaced rows of it.
SAMPLED_ROWS = 256


@dataclass(frozen=True)
class Workload:
    size: str
    buffers: Mapping[str, Values]  # first contents, by the names of the WGSL variables
    steps: Mapping[str, Grid]  # by entry point, in order
    output: str
    is_right: Callable[[Values], bool]  # of the output, after the steps have run once


def uniform(layout: str, *fields: float) -> Values:
    packed = struct.pack(f"<{layout}", *fields)
    return np.frombuffer(packed + bytes(-len(packed) % 16), np.uint8)


def random(*shape: int, seed: int = 0) -> Values:
    return np.random.default_rng(seed).random(shape, np.float32)


def poisoned(count: int) -> Values:
    return np.full(count, np.nan, np.float32)


def in_rows(threads: int) -> Grid:
    return GROUPS_IN_A_ROW, threads // (THREADS * GROUPS_IN_A_ROW), 1


def sampled(rows: int) -> Values:
    return np.unique(np.linspace(0, rows - 1, SAMPLED_ROWS).astype(np.int64))


def close(got: Values, right: Values, tolerance: float) -> bool:
    return bool(np.abs(got - right).max() <= tolerance * np.abs(right).max())


def saxpy(count: int) -> Workload:
    x, y = random(count), random(count, seed=1)
    right = 2.5 * x + y
    buffers = {"params": uniform("fI", 2.5, count), "x": x, "y": y}
    steps = {"saxpy": in_rows(count)}
    return Workload(f"{count:,}", buffers, steps, "y", lambda got: close(got, right, 1e-6))


def reduction(count: int) -> Workload:
    values = random(count)
    right = values.reshape(-1, THREADS).sum(axis=1, dtype=np.float64)
    buffers = {"values": values, "sums": poisoned(right.size)}
    steps = {"reduce": in_rows(count)}
    return Workload(f"{count:,}", buffers, steps, "sums", lambda got: close(got, right, 1e-6))


def matmul(side: int) -> Workload:
    a, b, rows = random(side, side), random(side, side, seed=1), sampled(side)
    right = a[rows].astype(np.float64) @ b

    def is_right(got: Values) -> bool:
        return bool(np.isfinite(got).all()) and close(got.reshape(side, side)[rows], right, 2e-5)

    buffers = {"shape": uniform("3I", side, side, side), "a": a, "b": b, "c": poisoned(side**2)}
    return Workload(f"{side:,}²", buffers, {"multiply": (side // 16, side // 16, 1)}, "c", is_right)


def histogram(count: int) -> Workload:
    values, values_per_thread = random(count), 64
    right = np.bincount((values * 256).astype(np.uint8), minlength=256)
    buffers = {"values": values, "counts": np.zeros(256, np.uint32)}
    steps = {"count": (count // (THREADS * values_per_thread), 1, 1)}
    return Workload(f"{count:,}", buffers, steps, "counts", lambda got: np.array_equal(got, right))


def scan(count: int) -> Workload:
    values = np.random.default_rng(0).integers(0, 16, count, np.uint32)
    right = np.cumsum(values, dtype=np.uint32)
    totals = np.zeros(count // THREADS, np.uint32)
    buffers = {"values": values, "sums": np.zeros_like(values), "totals": totals}
    steps = {"scan_blocks": in_rows(count), "scan_totals": (1, 1, 1), "add_totals": in_rows(count)}
    return Workload(f"{count:,}", buffers, steps, "sums", lambda got: np.array_equal(got, right))


def nbody(count: int) -> Workload:
    bodies, softening, rows = random(count, 4), 0.01, sampled(count)
    positions, masses = np.ascontiguousarray(bodies[:, :3].T, np.float64), bodies[:, 3]

    def pull_on(body: int) -> Values:
        offsets = positions - positions[:, body, None]
        squares = (offsets * offsets).sum(axis=0) + softening
        pull: Values = (offsets * (masses / (squares * np.sqrt(squares)))).sum(axis=1)
        return pull

    right = np.array([pull_on(body) for body in rows])

    def is_right(got: Values) -> bool:
        return bool(np.isfinite(got).all()) and close(got.reshape(-1, 4)[rows, :3], right, 1e-4)

    params, output = uniform("If", count, softening), poisoned(4 * count)
    buffers = {"params": params, "bodies": bodies, "accelerations": output}
    return Workload(f"{count:,}", buffers, {"pull": (count // 64, 1, 1)}, "accelerations", is_right)


def escape_turns(c: Values, limit: int) -> Values:
    turns = np.full(c.size, limit)
    inside, z = np.arange(c.size), np.zeros_like(c)
    for turn in range(1, limit):
        z = z * z + c
        stays = np.abs(z) <= 2
        turns[inside[~stays]] = turn
        inside, z, c = inside[stays], z[stays], c[stays]
    return turns


def mandelbrot(side: int) -> Workload:
    left, top, step, limit, rows = -2.25, -1.5, 3 / side, 256, sampled(side)
    points = left + step * np.arange(side) + 1j * (top + step * rows[:, None])
    right = escape_turns(points.ravel(), limit)

    def is_right(got: Values) -> bool:
        # At the edge of the set the count is chaotic, so rounding changes it in a few pixels.
        agreement = np.mean(got.reshape(side, side)[rows].ravel() == right)
        return bool(got.min() > 0 and agreement > 0.995)

    view = uniform("3f2I", left, top, step, side, limit)
    buffers = {"view": view, "turns": np.zeros(side**2, np.uint32)}
    return Workload(f"{side:,}²", buffers, {"escape": (side // 8, side // 8, 1)}, "turns", is_right)


def stencil(side: int) -> Workload:
    before, rate = random(side, side), 0.2
    edged = np.pad(before, 1, "edge")
    around = edged[1:-1, :-2] + edged[1:-1, 2:] + edged[:-2, 1:-1] + edged[2:, 1:-1]
    right = (before + rate * (around - 4 * before)).ravel()
    params, after = uniform("2if", side, side, rate), poisoned(side**2)
    buffers = {"params": params, "before": before, "after": after}
    steps = {"diffuse": (side // 16, side // 16, 1)}
    return Workload(f"{side:,}²", buffers, steps, "after", lambda got: close(got, right, 1e-6))


@dataclass(frozen=True)
class Recipe:
    make: Callable[[int], Workload]
    cpu_size: int
    gpu_size: int


# By the names of their files in shaders/kernels/.
RECIPES = {
    "saxpy": Recipe(saxpy, 1 << 23, 1 << 26),
    "reduction": Recipe(reduction, 1 << 21, 1 << 26),
    "matmul": Recipe(matmul, 384, 4096),
    "histogram": Recipe(histogram, 1 << 22, 1 << 27),
    "scan": Recipe(scan, 1 << 20, 1 << 26),
    "nbody": Recipe(nbody, 4096, 1 << 17),
    "mandelbrot": Recipe(mandelbrot, 1024, 8192),
    "stencil": Recipe(stencil, 2048, 8192),
}
