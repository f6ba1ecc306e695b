"""Array formulas and WGSL kernels on any processor.

>>> weft.evaluate("gain * sin(x)", {"x": x, "gain": 2.5})
"""

from . import _core
from . import ops as ops
from ._batch import Batch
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
from ._graph import Graph
from ._job import JobOptions, Plan, PlanStep, Progress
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
    "pairs",
]

# Tracebacks and pickles then give the public names, so the private modules are free to change.
for _name in __all__:
    globals()[_name].__module__ = __name__
