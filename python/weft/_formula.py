from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    import numpy as np

    from ._device import Device


class Formula(_core.Formula):
    """A formula that is parsed once, and keeps its kernels. Threads may share it."""

    text: str
    inputs: tuple[str, ...]
    """In the order of their first use, with constants such as pi, which an input may replace."""
    outputs: tuple[str, ...]
    """The names that it assigns."""
    has_reductions: bool
    precision: str

    def __init__(self, text: str, precision: Any = None) -> None:
        info = _core.formula_info(self)
        vars(self).update(info, outputs=tuple(filter(None, info["outputs"])))

    def describe(
        self, inputs: Any = None, output: str | None = None
    ) -> tuple[np.dtype[Any], tuple[int, ...]]:
        """The dtype and shape that these inputs give an output. It reads no element."""
        return _core.formula_describe(self, inputs, outputs=[output])[0]

    def wgsl(
        self,
        inputs: Any = None,
        device: str | Device = "auto",
        *,
        outputs: Iterable[str] | None = None,
    ) -> str:
        """The kernels that evaluate() would run."""
        return _core.formula_translate(self, inputs, device=device, outputs=outputs or [None])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.precision)

    def __repr__(self) -> str:
        precision = ", precision='f32'" if self.precision == "f32" else ""
        return f"Formula({self.text!r}{precision})"


def requested_outputs(names: Iterable[str] | None, out: Any) -> dict[str, Any]:
    """The caller's array for each output that it asks for, or None."""
    if isinstance(names, str):
        raise TypeError(f"outputs is a list of names, such as [{names!r}]")
    if out is not None and not isinstance(out, Mapping):
        raise TypeError("with named outputs, out is a dict of arrays by name")
    return dict.fromkeys(() if names is None else names) | dict(out or {})


def evaluate_lazily(arguments: dict[str, Any]) -> Any:
    from ._dask import evaluate

    return evaluate(**arguments)
