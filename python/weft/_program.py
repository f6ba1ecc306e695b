"""A compiled graph, and its report."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn

import numpy as np

from . import _core
from ._device import Device, DeviceArray
from ._formula import requested_outputs

_UNTYPED = frozenset({bool, int, float, list, tuple, range})
_MOST_CHARACTERS = 72


class TensorInfo(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class ProgramStep(SimpleNamespace):
    """One launch, or one call of a vendor's library."""

    kind: str
    nodes: str
    """The names of those that it computes."""
    seconds: float
    """0 until Program.measure()."""
    wgsl: str | None
    """None if it is not a kernel that weft wrote."""
    method: str | None
    """Of a product: "cuBLAS", "OpenBLAS", or which of weft's own kernels."""

    def __repr__(self) -> str:
        return f"ProgramStep(kind={self.kind!r}, nodes={self.nodes!r}, seconds={self.seconds})"


class ProgramReport(SimpleNamespace):
    """What a program runs and holds. It prints as a table."""

    device: str
    steps: list[ProgramStep]
    kernel_count: int
    """Of distinct ones."""
    peak_bytes: int
    """All that it holds: constants, inputs and outputs too."""
    intermediate_bytes: int
    live_bytes: int
    """The largest set of intermediates that is live at once."""

    @property
    def seconds(self) -> float:
        return sum(step.seconds for step in self.steps)

    def __repr__(self) -> str:
        total = self.seconds
        lines = [f"step  {'kind':8}  {'      time  share  ' if total else ''}nodes"]
        for number, step in enumerate(self.steps, 1):
            time = f"{_duration(step.seconds):>10}  {step.seconds / total:5.1%}  " if total else ""
            method = f" ({step.method})" if step.method else ""
            lines.append(f"{number:4}  {step.kind:8}  {time}{_shortened(step.nodes)}{method}")
        lines += [
            f"device: {self.device}; distinct kernels: {self.kernel_count}"
            + (f"; time, step by step: {_duration(total)}" if total else ""),
            f"memory: {_size(self.peak_bytes)}, with {_size(self.intermediate_bytes)} for "
            f"intermediates, of which up to {_size(self.live_bytes)} are live",
        ]
        return "\n".join(lines)


def _duration(seconds: float) -> str:
    return f"{1e3 * seconds:,.2f} ms" if seconds >= 1e-3 else f"{1e6 * seconds:.1f} us"


def _size(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 3)
    return f"{count / 1024**power:.4g} {('bytes', 'KiB', 'MiB', 'GiB')[power]}"


def _shortened(nodes: str) -> str:
    half = _MOST_CHARACTERS // 2
    return nodes if len(nodes) <= _MOST_CHARACTERS else f"{nodes[: half - 3]}...{nodes[-half:]}"


class Program:
    """A graph compiled for a device, with all its memory. Threads that share one take turns."""

    def __init__(self, handle: object) -> None:
        """Graph.compile() makes one."""
        device, inputs, outputs = _core.program_interface(handle)
        self.device = Device(device)
        self.inputs = {name: TensorInfo(shape, dtype) for name, shape, dtype in inputs}
        self.outputs = {name: TensorInfo(shape, dtype) for name, shape, dtype in outputs}
        self._handle, self._lock, self._last = handle, threading.Lock(), outputs[-1][0]

    def __call__(self, inputs: Mapping[str, Any] | None = None, out: Any = None) -> Any:
        """Runs the graph and returns its last output, in `out` if that is given."""
        return self._run(inputs, {self._last: out})[self._last]

    def run(
        self,
        inputs: Mapping[str, Any] | None = None,
        out: Mapping[str, Any] | None = None,
        *,
        outputs: Iterable[str] | None = None,
    ) -> dict[str, Any]:
        """Runs the graph, and returns those outputs that `out` and `outputs` name, or else all.

        An input that is not given keeps its value from the last run. If any array is on the device,
        new outputs are too, and the call may return before the work has finished.
        """
        if out is None and outputs is None:
            outputs = self.outputs
        return self._run(inputs, requested_outputs(outputs, out))

    def _run(self, inputs: Mapping[str, Any] | None, results: dict[str, Any]) -> dict[str, Any]:
        if inputs is not None and not hasattr(inputs, "keys"):
            raise TypeError(f"the inputs must be a mapping by name, not {type(inputs).__name__}")
        given = {} if inputs is None else dict(inputs)
        for name, value in given.items():
            if type(value) in _UNTYPED and name in self.inputs:
                given[name] = _typed(value, name, self.inputs[name].dtype)
            elif type(value) is DeviceArray and not value.contiguous:
                given[name] = value.device.array(value)
        with self._lock:
            return _core.program_run(self._handle, given, results)

    def report(self) -> ProgramReport:
        """The steps, kernels and memory."""
        return self._report(measures=False)

    def measure(self) -> ProgramReport:
        """Runs the steps one by one on the last run's inputs, and reports each one's time."""
        return self._report(measures=True)

    def _report(self, measures: bool) -> ProgramReport:
        with self._lock:
            steps, totals = _core.program_report(self._handle, measures)
        records = [ProgramStep(**step) for step in steps]
        return ProgramReport(device=self.device.id, steps=records, **totals)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Program stays in its process; build and compile its graph in each")

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{name}: {info.dtype}{list(info.shape)}" for name, info in side.items())
            for side in (self.inputs, self.outputs)
        )
        return f"<weft.Program ({inputs}) -> ({outputs}) on {self.device.id}>"


def _typed(value: Any, name: str, dtype: np.dtype[Any]) -> Any:
    """Python's numbers take the input's dtype, unless they are of a wider kind."""
    natural = np.asarray(value)
    if natural.size and not np.can_cast(natural.dtype, dtype, "same_kind"):
        raise TypeError(f"'{name}' has the dtype {dtype}, and was given {natural.dtype} values")
    return np.asarray(value, dtype)
