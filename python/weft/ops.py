"""The operations of tensor graphs.

Each takes tensors of one graph, and arrays and numbers, which become its constants. Every function
of the formula language is here too, as in `ops.where(x > 0, x, 0)` and `ops.nansum(x, axis=1)`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._tensor import Axes, Tensor, TensorLike, as_integers

__all__ = [
    "batch_norm",
    "broadcast",
    "concat",
    "conv1d",
    "einsum",
    "gather",
    "gelu",
    "layer_norm",
    "matmul",
    "pad",
    "relu",
    "rms_norm",
    "rotary",
    "scatter",
    "sigmoid",
    "silu",
    "softmax",
    "split",
    "stack",
]


def _first_tensor(name: str, operands: Sequence[object]) -> Tensor:
    for operand in operands:
        if isinstance(operand, Tensor):
            return operand
    raise TypeError(f"{name} needs a tensor among its operands; Graph.constant() makes one")


def _call(name: str, *operands: TensorLike, **options: Any) -> Tensor:
    return _first_tensor(name, operands).graph.call(name, *operands, **options)


def _affine(scale: "TensorLike | None", bias: "TensorLike | None") -> list[TensorLike]:
    if bias is None:
        return [] if scale is None else [scale]
    return [1 if scale is None else scale, bias]


def _positive(**options: float) -> dict[str, float]:
    """The library would read a zero as its default."""
    for name, value in options.items():
        if not value > 0:
            raise ValueError(f"{name} must be positive, and is {value}")
    return options


def relu(x: Tensor) -> Tensor:
    return _call("relu", x)


def sigmoid(x: Tensor) -> Tensor:
    return _call("sigmoid", x)


def silu(x: Tensor) -> Tensor:
    return _call("silu", x)


def gelu(x: Tensor, *, approximate: bool = False) -> Tensor:
    """By the error function, or with `approximate` by tanh."""
    return _call("gelu", x, approximate=approximate)


def matmul(
    a: TensorLike, b: TensorLike, *, transpose_a: bool = False, transpose_b: bool = False
) -> Tensor:
    """`a @ b`. The transposes are of the last two axes, and cost nothing."""
    return _call("matmul", a, b, transpose_a=transpose_a, transpose_b=transpose_b)


def einsum(equation: str, *operands: TensorLike) -> Tensor:
    return _call("einsum", *operands, equation=equation)


def softmax(x: Tensor, axis: int = -1) -> Tensor:
    return _call("softmax", x, axes=axis)


def layer_norm(
    x: Tensor,
    scale: "TensorLike | None" = None,
    bias: "TensorLike | None" = None,
    *,
    axis: Axes = -1,
    epsilon: float = 1e-5,
) -> Tensor:
    """`(x - mean) / sqrt(variance + epsilon) * scale + bias`."""
    return _call("layer_norm", x, *_affine(scale, bias), axes=axis, **_positive(epsilon=epsilon))


def rms_norm(
    x: Tensor,
    scale: "TensorLike | None" = None,
    bias: "TensorLike | None" = None,
    *,
    axis: Axes = -1,
    epsilon: float = 1e-5,
) -> Tensor:
    """`x / sqrt(mean(x * x) + epsilon) * scale + bias`."""
    return _call("rms_norm", x, *_affine(scale, bias), axes=axis, **_positive(epsilon=epsilon))


def batch_norm(
    x: Tensor,
    mean: TensorLike,
    variance: TensorLike,
    scale: "TensorLike | None" = None,
    bias: "TensorLike | None" = None,
    *,
    axis: int = 1,
    epsilon: float = 1e-5,
) -> Tensor:
    """As in inference: the other operands have an element for each place along `axis`."""
    operands = x, mean, variance, *_affine(scale, bias)
    return _call("batch_norm", *operands, axes=axis, **_positive(epsilon=epsilon))


def rotary(
    x: Tensor,
    positions: "TensorLike | None" = None,
    *,
    base: float = 10000,
    interleaved: bool = False,
) -> Tensor:
    """Turns pairs of elements of `x`, which is (..., tokens, width), by their token's position.

    A pair is an element from each half of the row, or with `interleaved` two neighbours.
    """
    operands = [x] if positions is None else [x, positions]
    return _call("rotary", *operands, interleaved=interleaved, **_positive(base=base))


def conv1d(
    x: TensorLike,
    weights: TensorLike,
    bias: "TensorLike | None" = None,
    *,
    stride: int = 1,
    padding: int = 0,
    dilation: int = 1,
    groups: int = 1,
) -> Tensor:
    """`x` is (batch, channels, length), and `weights` (outputs, channels / groups, taps)."""
    operands = [x, weights] if bias is None else [x, weights, bias]
    counts = _positive(stride=stride, dilation=dilation, groups=groups)
    return _call("conv1d", *operands, padding=padding, **counts)


def gather(x: TensorLike, indices: TensorLike, axis: int = 0) -> Tensor:
    """As `numpy.take()`, but an index that is out of range gives 0."""
    return _call("gather", x, indices, axes=axis)


def scatter(
    x: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    axis: int = 0,
    *,
    accumulate: bool = False,
) -> Tensor:
    """`x` with `updates` stored at, or added to, the places that `gather()` would read.

    Updates apply in the order of the indices, and those out of range are dropped.
    """
    return _call("scatter", x, indices, updates, axes=axis, accumulate=accumulate)


def concat(parts: Sequence[TensorLike], axis: int = 0) -> Tensor:
    return _call("concat", *parts, axes=axis)


def stack(parts: Sequence[TensorLike], axis: int = 0) -> Tensor:
    """Joins parts of one shape along a new axis."""
    first = _first_tensor("stack", parts)
    if not -first.ndim - 1 <= axis <= first.ndim:
        raise ValueError(f"parts of shape {first.shape} cannot be stacked along axis {axis}")
    key = (*[slice(None)] * (axis % (first.ndim + 1)), None)
    return concat([(x if isinstance(x, Tensor) else np.asarray(x))[key] for x in parts], axis)


def split(x: Tensor, parts: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    """Cuts `x` into a number of equal parts, or into parts of the given sizes."""
    return x.graph._split(x, parts, axis)


def pad(x: Tensor, widths: int | Sequence[int] | Sequence[Axes], value: TensorLike = 0) -> Tensor:
    """`widths` has what goes (before, after) each axis, and broadcasts as for `numpy.pad()`."""
    before, after = np.broadcast_to(np.asarray(widths), (x.ndim, 2)).T
    return _call("pad", x, value, axes=range(x.ndim), before=before, after=after)


def broadcast(x: Tensor, shape: int | Sequence[int]) -> Tensor:
    return _call("broadcast", x, shape=as_integers(shape))


def __getattr__(name: str) -> Callable[..., Tensor]:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def function(*operands: TensorLike, axis: Axes | None = None, **options: Any) -> Tensor:
        return _call(name, *operands, axes=axis, **options)

    function.__name__ = function.__qualname__ = name
    return function
