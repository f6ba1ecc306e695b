"""A value in a graph, with an array's operators and methods."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._indexing import index_tensor

if TYPE_CHECKING:
    from ._graph import Graph

TensorLike: TypeAlias = "Tensor | ArrayLike"
Axes: TypeAlias = int | Sequence[int]


def as_integers(values: SupportsIndex | Sequence[SupportsIndex]) -> tuple[int, ...]:
    if np.iterable(values):
        return tuple(map(operator.index, values))
    return (operator.index(values),)


def _spread(arguments: tuple[Any, ...]) -> tuple[int, ...]:
    """f(2, 3) and f((2, 3)) are the same."""
    return as_integers(arguments[0] if len(arguments) == 1 else arguments)


def _unary(name: str) -> Callable[[Tensor], Tensor]:
    return lambda self: self.graph.call(name, self)


def _binary(name: str) -> Callable[[Tensor, TensorLike], Tensor]:
    return lambda self, other: self.graph.call(name, self, other)


def _reflected(name: str) -> Callable[[Tensor, TensorLike], Tensor]:
    return lambda self, other: self.graph.call(name, other, self)


class Tensor:
    """A node of a `Graph`. It has a shape and a dtype, and no elements until the graph runs.

    Operators, indexing and NumPy's ufuncs add nodes. Arrays and numbers that it meets become
    constants.
    """

    __slots__ = ("_id", "dtype", "graph", "shape")

    def __init__(self, graph: Graph, id: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.graph, self._id, self.shape, self.dtype = graph, id, shape, dtype

    def __repr__(self) -> str:
        return f"<weft.Tensor {self.dtype} {self.shape}>"

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> Tensor:
        """Takes integers, slices, None, ..., and at most one array or tensor of indices."""
        return index_tensor(self, key if isinstance(key, tuple) else (key,))

    def __bool__(self) -> NoReturn:
        raise TypeError("a tensor has no value until its graph runs; choose with weft.ops.where()")

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            "a tensor has no elements until its graph runs; use the functions of weft.ops"
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        return self.graph.call(ufunc.__name__, *operands)

    __neg__, __pos__ = _unary("negative"), _unary("positive")
    __abs__, __invert__ = _unary("abs"), _unary("invert")
    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _binary("multiply"), _reflected("multiply")
    __matmul__, __rmatmul__ = _binary("matmul"), _reflected("matmul")
    __truediv__, __rtruediv__ = _binary("divide"), _reflected("divide")
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _reflected("floor_divide")
    __mod__, __rmod__ = _binary("remainder"), _reflected("remainder")
    __pow__, __rpow__ = _binary("power"), _reflected("power")
    __and__, __rand__ = _binary("bitwise_and"), _reflected("bitwise_and")
    __or__, __ror__ = _binary("bitwise_or"), _reflected("bitwise_or")
    __xor__, __rxor__ = _binary("bitwise_xor"), _reflected("bitwise_xor")
    __lshift__, __rlshift__ = _binary("left_shift"), _reflected("left_shift")
    __rshift__, __rrshift__ = _binary("right_shift"), _reflected("right_shift")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__ = _binary("equal")  # type: ignore[assignment]
    __ne__ = _binary("not_equal")  # type: ignore[assignment]

    def astype(self, dtype: DTypeLike) -> Tensor:
        return self.graph.call("cast", self, dtype=dtype)

    def clip(self, min: TensorLike | None = None, max: TensorLike | None = None) -> Tensor:
        if min is None:
            return self if max is None else self.graph.call("minimum", self, max)
        if max is None:
            return self.graph.call("maximum", self, min)
        return self.graph.call("clip", self, min, max)

    def round(self, decimals: int = 0) -> Tensor:
        return self.graph.call("round", self, decimals=decimals)

    def reshape(self, *shape: int | Sequence[int]) -> Tensor:
        return self.graph.call("reshape", self, shape=_spread(shape))

    def transpose(self, *axes: int | Sequence[int]) -> Tensor:
        return self.graph.call("transpose", self, axes=_spread(axes) if axes else None)

    def swapaxes(self, first: int, second: int) -> Tensor:
        if not all(-self.ndim <= axis < self.ndim for axis in (first, second)):
            raise ValueError(f"the shape {self.shape} has no axes {first} and {second} to swap")
        order = list(range(self.ndim))
        order[first], order[second] = order[second], order[first]
        return self.transpose(order)

    @property
    def T(self) -> Tensor:
        return self.transpose()

    @property
    def mT(self) -> Tensor:
        """With the last two axes swapped."""
        return self.swapaxes(-1, -2)

    def _reduce(self, name: str, axis: Axes | None, keepdims: bool, ddof: int = 0) -> Tensor:
        if axis is not None and not as_integers(axis):  # to the library, no axes means all
            return self[None]._reduce(name, 0, False, ddof)
        return self.graph.call(name, self, axes=axis, keepdims=keepdims, ddof=ddof)

    def sum(self, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
        return self._reduce("sum", axis, keepdims)

    def prod(self, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
        return self._reduce("prod", axis, keepdims)

    def min(self, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
        return self._reduce("min", axis, keepdims)

    def max(self, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
        return self._reduce("max", axis, keepdims)

    def mean(self, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
        return self._reduce("mean", axis, keepdims)

    def var(self, axis: Axes | None = None, *, ddof: int = 0, keepdims: bool = False) -> Tensor:
        return self._reduce("var", axis, keepdims, ddof)

    def std(self, axis: Axes | None = None, *, ddof: int = 0, keepdims: bool = False) -> Tensor:
        return self._reduce("std", axis, keepdims, ddof)

    def any(self, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
        return self._reduce("any", axis, keepdims)

    def all(self, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
        return self._reduce("all", axis, keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        return self._reduce("argmin", axis, keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        return self._reduce("argmax", axis, keepdims)
