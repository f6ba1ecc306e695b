from __future__ import annotations

import sys
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._device import Device, DeviceArray, Ticket
from ._kernel import Kernel, on_device

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._kernel import Counts


class Batch:
    """Steps over DeviceArrays, recorded once and submitted together any number of times.

    The result is as if they had run one by one. If it is `timed` they do, for seconds().
    """

    def __init__(self, device: str | Device = "auto", *, timed: bool = False) -> None:
        self.device = Device(device)
        self._handle = _core.batch_create(self.device.id, timed)
        self._lock = threading.Lock()
        # Each step's arrays, since only they keep another library's memory.
        self._steps: list[object] = []

    def add(
        self,
        kernel: Kernel,
        arguments: Mapping[str, Any],
        *,
        threads: Counts | None = None,
        groups: Counts | DeviceArray | None = None,
    ) -> None:
        """As Kernel.run(). Values are packed now, so one that is to change goes in a DeviceArray.

        `groups` may be three uint32 on the device, which are read when the step runs.
        """
        arrays = kernel._arrays(arguments)
        for name, value in arguments.items():
            if not isinstance(value, DeviceArray) and not kernel._is_value(name, value):
                raise TypeError(f"'{name}' must be a DeviceArray, as from device.array()")
        grid: DeviceArray | tuple[int, ...]
        if not isinstance(groups, DeviceArray):
            handle, grid = kernel._prepare(self.device, threads, groups)
        elif threads is None and groups.dtype == np.uint32 and groups.shape == (3,):
            handle, grid = kernel._compile(self.device)[0], groups
        else:
            raise TypeError("groups on the device are three uint32, and go without threads")
        self._record(_core.batch_dispatch, handle, on_device(arrays, self.device), grid)

    def copy(self, to: DeviceArray, source: DeviceArray) -> None:
        """Between arrays of one dtype and shape, whose consecutive elements do not overlap."""
        if (to.dtype, to.shape) != (source.dtype, source.shape):
            raise ValueError(f"cannot copy {source!r} to {to!r}")
        self._record(_core.batch_copy, _writable(to), source)

    def fill(self, array: DeviceArray, value: float = 0) -> None:
        """Repeats a value that fits in 4 bytes, or zero, over whole words."""
        element = np.array(value, array.dtype).tobytes()
        word = (element * 4)[:4]
        if word * len(element) != element * 4:
            raise ValueError(f"a fill repeats 4 bytes, which cannot make the {array.dtype} {value}")
        self._record(_core.batch_fill, _writable(array), int.from_bytes(word, sys.byteorder))

    def submit(self) -> Ticket:
        """Starts the steps after the device's earlier work."""
        with self._lock:
            return Ticket(self.device, _core.batch_submit(self._handle))

    def seconds(self) -> NDArray[np.float64]:
        """Waits for a timed batch's latest submission, and gives the time of each step."""
        with self._lock:
            return _core.batch_seconds(self._handle, len(self))

    def _record(self, add: Any, *arguments: object) -> None:
        with self._lock:
            add(self._handle, *arguments)
            self._steps.append(arguments)

    def __len__(self) -> int:
        return len(self._steps)


def _writable(array: DeviceArray) -> DeviceArray:
    if array.readonly:
        raise ValueError("the array is read-only")
    return array
