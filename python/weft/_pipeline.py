from __future__ import annotations

import threading
from collections.abc import Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Unpack

from . import _core
from ._device import DeviceArray
from ._kernel import Kernel, grid_of

if TYPE_CHECKING:
    from ._job import JobOptions, Plan
    from ._kernel import Counts

NO_GRID = (0, 0, 0)


class Split(SimpleNamespace):
    """How an array follows the grid's last axis, so that a large step can run in chunks.

    Each place of a thread on that axis, or else of a workgroup, has that many elements of its own,
    in order, and may read `halo` more on both sides.
    """

    def __init__(self, per_thread: int = 0, *, per_group: int = 0, halo: int = 0) -> None:
        super().__init__(per_thread=per_thread, per_group=per_group, halo=halo)

    def __reduce__(self) -> tuple[Any, ...]:
        return Split, (), vars(self)


class Temporary:
    """Bytes that start as zeros and only pass between a pipeline's steps, wherever those run."""

    def __init__(self, nbytes: int) -> None:
        self.nbytes = int(nbytes)


class Pipeline:
    """Kernels that run as if one by one, each where the planner expects it to finish first.

    It keeps its arrays, and each run reads and writes them afresh. Values are packed once.
    """

    def __init__(self) -> None:
        self._handle = _core.plan_create()
        self._lock = threading.Lock()
        self._data: dict[object, SimpleNamespace] = {}

    def add(
        self,
        kernel: Kernel,
        arguments: Mapping[str, Any],
        *,
        threads: Counts | None = None,
        groups: Counts | None = None,
        split: Mapping[str, Split] | None = None,
        label: str | None = None,
        operations: float = 0,
        prefers_cpu: bool = False,
    ) -> None:
        """Appends a step, as for Kernel.run(). An argument may also be a Temporary.

        `operations`, the multiply-adds of one thread, and `prefers_cpu` are hints for "auto".
        """
        grid, split = grid_of(threads, groups), split or {}
        if unknown := split.keys() - arguments.keys():
            raise ValueError(f"split names {unknown.pop()!r}, which is no argument")
        grids = (NO_GRID, grid) if threads is None else (grid, NO_GRID)
        with self._lock:
            bound = []
            for variable, value in arguments.items():
                data, cut = self._name(kernel, variable, value), split.get(variable, Split())
                bound.append((variable, data, cut.per_thread, cut.per_group, cut.halo))
            step = kernel._module, kernel._choices, tuple(bound)
            hints = label, operations, prefers_cpu
            _core.plan_add_step(self._handle, *step, grids[0], grids[1], *hints)

    def run(self, **job: Unpack[JobOptions]) -> Plan | None:
        """Blocks until the arrays that the steps write are filled."""
        with self._lock:
            return _core.plan_run(self._handle, dict(job))

    def _name(self, kernel: Kernel, variable: str, value: Any) -> str:
        """Gives the plan the argument's memory, under one name however many steps use it."""
        kernel._layout(variable)
        place: Any
        key: object
        if isinstance(value, Temporary):
            place, key, is_array = value.nbytes, value, False
        else:
            place, is_array = kernel._array(variable, value), True
            if isinstance(place, DeviceArray) and place is not value:
                raise TypeError(f"a pipeline keeps '{variable}', so give it weft.from_dlpack(...)")
            key = place if isinstance(place, DeviceArray) else (place.ctypes.data, place.nbytes)
        if key not in self._data:
            taken = any(data.name == variable for data in self._data.values())
            name = f"{variable} ({len(self._data)})" if taken else variable
            self._data[key] = SimpleNamespace(name=name, place=place, written=False)
        data = self._data[key]
        data.written |= is_array and kernel.bindings[variable].writable
        _core.plan_set_data(self._handle, data.name, data.place, is_array, data.written)
        return str(data.name)
