"""Reductions in parts: what weft keeps of each block, and how NumPy merges those few numbers.

A state is a record array in which the reduced axes have one entry for each part. Its floats are
f64, whatever the blocks' are.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

State = NDArray[np.void]
Fields = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Reduction:
    function: str  # without its "nan"
    skips_nan: bool  # and the operand is a float
    axes: tuple[int, ...]  # one, or all
    dtype: np.dtype[Any]
    ddof: int

    def fields(self) -> dict[str, str]:
        """The formula of each field of a block's state, in terms of `x` and earlier fields."""
        raise NotImplementedError

    def merged(self, state: State) -> Fields:
        raise NotImplementedError

    def value(self, state: State) -> NDArray[Any]:
        return state["value"]

    def call(self, function: str, operand: str = "x") -> str:
        axis = self.axes[0] if len(self.axes) == 1 else None
        return f"{function}({operand}, axis={axis}, keepdims=True)"

    def fold(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(operation.reduce(values, axis=self.axes, keepdims=True))

    def merge(self, state: State, **_: object) -> State:
        with np.errstate(all="ignore"):
            return to_state(self.merged(state))

    def finish(self, state: State) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            return self.value(state).astype(self.dtype)


def to_state(fields: Fields) -> State:
    record = [(name, "f8" if a.dtype.kind == "f" else a.dtype) for name, a in fields.items()]
    state = np.empty(np.broadcast_shapes(*(a.shape for a in fields.values())), record)
    for name, values in fields.items():
        state[name] = values
    return state


class Fold(Reduction):
    """One whose parts merge by the operation that made them."""

    OPERATIONS: ClassVar[dict[str, np.ufunc]] = {
        "sum": np.add,
        "count_nonzero": np.add,
        "prod": np.multiply,
        "min": np.minimum,
        "max": np.maximum,
        "nanmin": np.fmin,
        "nanmax": np.fmax,
        "any": np.logical_or,
        "all": np.logical_and,
    }

    def fields(self) -> dict[str, str]:
        operand = "f32(x)" if self.dtype == np.float16 else "x"
        return {"value": self.call("nan" * self.skips_nan + self.function, operand)}

    def merged(self, state: State) -> Fields:
        plain = self.OPERATIONS[self.function]
        operation = self.OPERATIONS.get("nan" * self.skips_nan + self.function, plain)
        return {"value": self.fold(operation, state["value"])}


class Mean(Reduction):
    @property
    def real(self) -> str:
        return "f64(x)" if self.dtype == np.float64 else "f32(x)"

    def without_gaps(self, term: str) -> str:
        return f"where(isnan(x), 0, {term})" if self.skips_nan else term

    def count(self) -> str:
        return self.call("count_nonzero", "not isnan(x)") if self.skips_nan else "size"

    def fields(self) -> dict[str, str]:
        return {"count": self.count(), "total": self.call("sum", self.without_gaps(self.real))}

    def merged(self, state: State) -> Fields:
        return {name: self.fold(np.add, state[name]) for name in ("count", "total")}

    def value(self, state: State) -> NDArray[Any]:
        return np.asarray(state["total"] / state["count"])


class Variance(Mean):
    """Sums of the deviations from a centre, and of their squares.

    The centre is the mean as it was rounded. The first sum holds what the rounding lost, so parts
    can move to a common centre exactly, however far the mean is from zero.
    """

    def fields(self) -> dict[str, str]:
        deviation = self.without_gaps(f"{self.real} - centre")
        return {
            "count": self.count(),
            "centre": self.call("nan" * self.skips_nan + "mean", self.real),
            "first": self.call("sum", deviation),
            "second": self.call("sum", f"square({deviation})"),
        }

    def merged(self, state: State) -> Fields:
        counts, first = state["count"], state["first"]
        count = self.fold(np.add, counts)
        # A part with no finite centre is empty, or else its sums are not finite either.
        moves = np.isfinite(state["centre"]) & (counts > 0)
        centre = self.fold(np.add, np.where(moves, state["centre"] * (counts / count), 0))
        shift = np.where(moves, state["centre"] - centre, 0)
        growth = np.where(np.isfinite(state["second"]), shift * (2 * first + counts * shift), 0)
        return {
            "count": count,
            "centre": centre,
            "first": self.fold(np.add, first + counts * shift),
            "second": self.fold(np.add, state["second"] + growth),
        }

    def value(self, state: State) -> NDArray[Any]:
        count, first, second = state["count"], state["first"], state["second"]
        squares = second - np.where(np.isfinite(second), first * (first / count), 0)
        freedom = count - self.ddof
        least = np.nan if self.skips_nan else 0
        variance = np.maximum(squares, 0) / np.where(freedom > 0, freedom, least)
        return np.asarray(np.sqrt(variance) if self.function == "std" else variance)


class Position(Reduction):
    """argmin and argmax. `value` counts within the block until place() has seen it."""

    def fields(self) -> dict[str, str]:
        operand, gaps = "x", "False"
        if self.skips_nan:
            operand = f"where(isnan(x), {'inf' if self.function == 'argmin' else '-inf'}, x)"
            gaps = self.call("all", "isnan(x)")
        return {
            "value": self.call(self.function, operand),
            "extreme": self.call(self.function.removeprefix("arg"), operand),
            "only_gaps": gaps,
        }

    @staticmethod
    def place(shape: list[int], state: State, *spans: State) -> State:
        """Takes the lengths of the reduced axes, and the block's start and size along each."""
        starts, sizes = zip(*(span.item() for span in spans), strict=True)
        within = np.unravel_index(state["value"], sizes)
        at = [index + start for index, start in zip(within, starts, strict=True)]
        placed = state.copy()
        placed["value"] = np.ravel_multi_index(at, shape)
        return placed

    def merged(self, state: State) -> Fields:
        extremes = state["extreme"]
        extreme = self.fold(np.minimum if self.function == "argmin" else np.maximum, extremes)
        wins = (extremes == extreme) | np.isnan(extremes)
        return {
            "value": self.fold(np.minimum, np.where(wins, state["value"], np.iinfo(np.int64).max)),
            "extreme": extreme,
            "only_gaps": self.fold(np.logical_and, state["only_gaps"]),
        }

    def value(self, state: State) -> NDArray[Any]:
        if state["only_gaps"].any():
            raise ArgumentError(f"nan{self.function} has no answer where all elements are NaN")
        return state["value"]


KINDS: dict[str, type[Reduction]] = {
    **dict.fromkeys(Fold.OPERATIONS, Fold),
    "mean": Mean,
    "var": Variance,
    "std": Variance,
    "argmin": Position,
    "argmax": Position,
}
