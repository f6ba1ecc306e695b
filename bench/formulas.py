"""The formulas that are measured, their data, and the check of their results."""

import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from .measure import WrongResult
from .native import Floats

FORMULAS = {
    "poly": "x*x + 2*x + 1.5",
    "axpy": "2*x + 3*y - x*y",
    "trig": "sin(x)*cos(y) + exp(-x*x)*sqrt(y)",
    "deep": "tanh(log(1+x*x)*sin(3*y)) + exp(-y)*cos(x*y)/(1+sqrt(x+y)) + sin(x+y)*log(2+y)",
}
FUNCTIONS = ("sin", "cos", "exp", "sqrt", "tanh", "log")
NUMBER = re.compile(r"\b\d+(\.\d+)?")

# In units of the type's epsilon, relative to the result or to 1. It leaves room for the rounding of
# terms that cancel, and none for a fast approximation or for f64 done in f32.
TOLERANCE = 32
ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Case:
    name: str
    inputs: Mapping[str, Floats]

    @property
    def text(self) -> str:
        return FORMULAS[self.name]

    @property
    def x(self) -> Floats:
        return self.inputs["x"]

    @property
    def label(self) -> str:
        return f"{self.name} f{8 * self.x.itemsize}"

    @property
    def arithmetic_only(self) -> bool:
        return not any(function in self.text for function in FUNCTIONS)

    @property
    def bytes_moved(self) -> int:
        return (len(self.inputs) + 1) * self.x.nbytes

    def poisoned(self) -> Floats:
        """An output whose pages are touched, and in which a row that is not written shows."""
        return np.full_like(self.x, np.nan)

    def function(self, library: Any) -> Callable[..., Any]:
        """The formula as a Python function of its inputs, over a module like NumPy."""
        functions = {name: getattr(library, name) for name in FUNCTIONS}
        made: Callable[..., Any] = eval(f"lambda {', '.join(self.inputs)}: {self.text}", functions)
        return made

    def verify(self, results: Mapping[str, Floats]) -> None:
        """Holds every row of every result against NumPy in float64."""
        reference = self.function(np)
        tolerance = TOLERANCE * np.finfo(self.x.dtype).eps

        def verify_rows(start: int) -> None:
            rows = slice(start, start + ROWS_AT_ONCE)
            right = reference(*(x[rows].astype(np.float64) for x in self.inputs.values()))
            allowed = tolerance * np.maximum(np.abs(right), 1)
            for who, got in results.items():
                if got.dtype != self.x.dtype or not np.all(np.abs(got[rows] - right) <= allowed):
                    raise WrongResult(f"{who} gets {self.label} wrong, at or after row {start}")

        with ThreadPoolExecutor() as pool:
            list(pool.map(verify_rows, range(0, self.x.size, ROWS_AT_ONCE)))


def cases(rows: int, wanted: str = "") -> Iterator[Case]:
    """Each formula in f32 and f64, over values that are uniform in [0, 3)."""
    generator = np.random.default_rng(0)
    doubles = {name: generator.uniform(0, 3, rows) for name in "xy"}
    for dtype in (np.float32, np.float64):
        arrays = {name: x.astype(dtype, copy=False) for name, x in doubles.items()}
        for name, text in FORMULAS.items():
            used = {key: x for key, x in arrays.items() if re.search(rf"\b{key}\b", text)}
            case = Case(name, used)
            if wanted in case.label:
                yield case
