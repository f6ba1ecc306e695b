"""Describing a computation once, to compile it and run it many times."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._device import Device, DeviceArray
from ._job import Plan
from ._kernel import Kernel
from ._program import Program
from ._tensor import Tensor, TensorLike, as_integers

_PER_AXIS = ("starts", "ends", "steps", "before", "after")
_COUNTS = ("stride", "dilation", "groups", "padding")


def _packed(values: Any, dtype: DTypeLike = np.int64) -> bytes:
    return np.array(as_integers(values), dtype).tobytes()


def _packed_sizes(sizes: int | Sequence[int]) -> bytes:
    if min(as_integers(sizes), default=0) < 0:
        raise ValueError(f"sizes cannot be negative: {sizes}")
    return _packed(sizes)


def _op_options(given: dict[str, Any]) -> dict[str, Any]:
    """As the extension takes them. The library trusts that lists have an item for each axis."""
    options = {name: value for name, value in given.items() if value is not None}
    for name in _COUNTS:
        if not 0 <= options.get(name, 0) < 2**32:
            raise ValueError(f"{name} cannot be {options[name]}")
    for name in _PER_AXIS:
        if name in options:
            count = len(as_integers(options[name]))
            if count != len(as_integers(options.setdefault("axes", range(count)))):
                raise ValueError(f"{name} needs an item for each of the axes {options['axes']}")
            options[name] = _packed(options[name])
    for name, dtype in (("axes", np.int32), ("shape", np.int64)):
        if name in options:
            options[name] = _packed(options[name], dtype)
    return options


def _bound(kernel: Kernel, variable: str, value: Any) -> TensorLike:
    layout = kernel._layout(variable)
    if isinstance(value, Tensor):
        layout.check_array(value.dtype, value.shape, variable)
        return value
    array = np.asarray(kernel._array(variable, value))
    return np.frombuffer(array.tobytes(), layout.dtype or np.uint8)


class Graph:
    """Named inputs, constants, operations and named outputs.

    >>> graph = weft.Graph()
    >>> x = graph.input("x", (8, 384))
    >>> graph.output("y", weft.ops.gelu(x @ weights + bias))
    >>> program = graph.compile()
    >>> y = program({"x": rows})
    """

    def __init__(self) -> None:
        self._handle, self._lock = _core.graph_create(), threading.RLock()

    def _locked(self, function: Callable[..., Any], *arguments: object) -> Any:
        with self._lock:
            return function(self._handle, *arguments)

    def _id(self, operand: TensorLike) -> int:
        tensor = operand if isinstance(operand, Tensor) else self.constant(operand)
        if tensor.graph is not self:
            raise ValueError(f"{tensor!r} belongs to another graph")
        return tensor._id

    def input(self, name: str, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Tensor:
        """A tensor that each run gives."""
        return Tensor(self, *self._locked(_core.graph_input, name, dtype, _packed_sizes(shape)))

    def constant(self, value: ArrayLike) -> Tensor:
        """Copies an array. A Python number has the precision of the tensors that it meets."""
        on_host = value.numpy() if isinstance(value, DeviceArray) else value
        return Tensor(self, *self._locked(_core.graph_constant, on_host))

    def output(self, name: str, tensor: TensorLike) -> None:
        self._locked(_core.graph_output, name, self._id(tensor))

    def call(self, operation: str, /, *operands: TensorLike, **options: Any) -> Tensor:
        """Adds any operation, with the options that weft/graph.h lists.

        The option `name` names the node in errors and reports.
        """
        ids = _packed([self._id(operand) for operand in operands])
        return Tensor(self, *self._locked(_core.graph_call, operation, ids, _op_options(options)))

    def _split(self, tensor: Tensor, parts: int | Sequence[int], axis: int) -> list[Tensor]:
        how = (len(parts), _packed_sizes(parts)) if np.iterable(parts) else (operator.index(parts),)
        made = self._locked(_core.graph_split, self._id(tensor), axis, *how)
        return [Tensor(self, *part) for part in made]

    def dispatch(
        self,
        kernel: Kernel,
        arguments: Mapping[str, Any],
        *,
        threads: int | Sequence[int] | None = None,
        groups: int | Sequence[int] | None = None,
    ) -> dict[str, Tensor]:
        """Adds a run of a WGSL kernel, and returns what each writable variable holds afterwards.

        The arguments are tensors, which do not change, or else as for Kernel.run(). A variable that
        is only written takes a zero that is broadcast to its shape.
        """
        ids = {name: self._id(_bound(kernel, name, value)) for name, value in arguments.items()}
        _, grid = kernel._prepare(Device("cpu:interp"), threads, groups)
        after = self._locked(_core.graph_dispatch, kernel._module, kernel._choices, ids, grid)
        named = zip(ids, after, strict=True)
        return {name: Tensor(self, *each) for name, each in named if kernel.bindings[name].writable}

    def compile(
        self,
        device: str | Device | None = "auto",
        budget: int | float | str | None = None,
        *,
        limits: str | None = None,
        optimize: bool = True,
        own_products: bool = False,
        half_weights: bool = False,
    ) -> Program:
        """Chooses the device, plans the memory, and compiles the kernels.

        device        a Device or its id; under 'auto', a graph that does not fit goes to the CPU
        budget        the most memory to hold on the device, in bytes or as '2G'
        limits        limits below the device's own, such as 'webgpu'
        optimize      False folds, shares and fuses nothing
        own_products  weft's kernels for matrix products, even if there is a vendor's library
        half_weights  stores f32 constants that feed products as f16, if the device has f16
        """
        job = {"device": device, "budget": budget, "limits": limits}
        choices = not optimize, own_products, half_weights
        return Program(self._locked(_core.graph_compile, *choices, job))

    def plan(
        self,
        device: str | Device | None = "auto",
        budget: int | float | str | None = None,
        *,
        limits: str | None = None,
        half_weights: bool = False,
    ) -> Plan:
        """Where compile() would put the graph, and why. It compiles no kernel."""
        job = {"device": device, "budget": budget, "limits": limits, "plan": True}
        plan: Plan = self._locked(_core.graph_compile, False, False, half_weights, job)
        return plan

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Graph stays in its process; pickle the function that builds it")
