"""Array formulas and WGSL kernels on any processor.

>>> weft.evaluate("gain * sin(x)", {"x": x, "gain": 2.5})
"""

import importlib
from typing import TYPE_CHECKING, Any

from . import _core
from ._core import evaluate
from ._debug import Event, Finding, Prints
from ._device import Device, DeviceArray, DeviceInfo, Ticket, Timing, Usage, devices
from ._dlpack import from_dlpack
from ._errors import (
    ArgumentError,
    DeviceError,
    Error,
    FallbackWarning,
    FileError,
    MismatchError,
    OutOfMemoryError,
    SourceError,
    TimeLimitError,
    UnavailableError,
    UnsupportedError,
)
from ._formula import Formula
from ._job import JobOptions, Plan, PlanStep, Progress

if TYPE_CHECKING:
    from . import ops
    from ._batch import Batch
    from ._graph import Graph
    from ._kernel import Binding, Kernel
    from ._mesh import Mesh, Surface, isosurface
    from ._molecule import Molecule, OrbitalField, Shell
    from ._pairs import pairs
    from ._pipeline import Pipeline, Split, Temporary
    from ._program import Program, ProgramReport, ProgramStep, TensorInfo
    from ._space import Atoms, Cube, Lattice
    from ._tensor import Tensor

__version__ = _core.version
__all__ = [
    "ArgumentError",
    "Atoms",
    "Batch",
    "Binding",
    "Cube",
    "Device",
    "DeviceArray",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "Event",
    "FallbackWarning",
    "FileError",
    "Finding",
    "Formula",
    "Graph",
    "JobOptions",
    "Kernel",
    "Lattice",
    "Mesh",
    "MismatchError",
    "Molecule",
    "OrbitalField",
    "OutOfMemoryError",
    "Pipeline",
    "Plan",
    "PlanStep",
    "Prints",
    "Program",
    "ProgramReport",
    "ProgramStep",
    "Progress",
    "Shell",
    "SourceError",
    "Split",
    "Surface",
    "Temporary",
    "Tensor",
    "TensorInfo",
    "Ticket",
    "TimeLimitError",
    "Timing",
    "UnavailableError",
    "UnsupportedError",
    "Usage",
    "devices",
    "evaluate",
    "from_dlpack",
    "isosurface",
    "ops",
    "pairs",
]

# What a formula does not need is imported when it is first asked for.
_LATER = (
    "_batch",
    "_graph",
    "_kernel",
    "_mesh",
    "_molecule",
    "_pairs",
    "_pipeline",
    "_program",
    "_space",
    "_tensor",
)


def _publish(namespace: dict[str, Any]) -> None:
    """Tracebacks and pickles then give the public names, so the private modules may change."""
    for name in (namespace.keys() & __all__) - {"ops"}:
        globals()[name] = namespace[name]
        namespace[name].__module__ = __name__


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:  # which would take any name for one of the package's

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'weft' has no attribute {name!r}")
        importlib.import_module(".ops", __name__)
        for module in _LATER if name != "ops" else ():
            _publish(vars(importlib.import_module(f".{module}", __name__)))
        return globals()[name]


_publish(globals())
