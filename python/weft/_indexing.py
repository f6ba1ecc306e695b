"""NumPy's indexing, as a slice, a reshape and a gather."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ._tensor import Tensor


def _is_integer(item: object) -> bool:
    return isinstance(item, int | np.integer) and not isinstance(item, bool)


def _is_array(item: object) -> bool:
    return not (item is None or item is ... or isinstance(item, slice) or _is_integer(item))


def _spell_out(key: tuple[Any, ...], shape: tuple[int, ...]) -> list[Any]:
    """The key with an item for every axis, and no ellipsis."""
    ellipses = [place for place, item in enumerate(key) if item is ...]
    missing = len(shape) - sum(item is not None and item is not ... for item in key)
    if len(ellipses) > 1:
        raise IndexError("an index can have only one ellipsis")
    if missing < 0:
        raise IndexError(f"too many indices for the shape {shape}")
    place = ellipses[0] if ellipses else len(key)
    return [*key[:place], *[slice(None)] * missing, *key[place + 1 :]]


def _selection(item: Any, axis: int, size: int) -> range:
    if not _is_integer(item):
        return range(size)[item] if isinstance(item, slice) else range(size)
    if not -size <= item < size:
        raise IndexError(f"index {item} is out of range for axis {axis}, of size {size}")
    return range(size)[item:][:1]


def _cut(x: Tensor, items: list[Any]) -> Tensor:
    """Applies the integers and slices, and keeps every axis."""
    kept = {axis: _selection(item, axis, x.shape[axis]) for axis, item in enumerate(items)}
    cuts = {axis: r or range(0) for axis, r in kept.items() if r != range(x.shape[axis])}
    if not cuts:
        return x
    return x.graph.call(
        "slice",
        x,
        axes=list(cuts),
        starts=[r.start for r in cuts.values()],
        ends=[r.stop if r.stop >= 0 else -x.shape[axis] - 1 for axis, r in cuts.items()],
        steps=[r.step for r in cuts.values()],
    )


def _gather(x: Tensor, indices: Any, axis: int, to_front: bool) -> Tensor:
    if isinstance(indices, list | tuple | range):
        indices = np.array(indices, None if indices else np.int64)
    if not hasattr(indices, "dtype") or indices.dtype.kind not in "iu":
        raise IndexError("indices must be integers; a mask would leave the result's shape unknown")
    if isinstance(indices, np.ndarray) and indices.dtype != np.int32:
        indices = indices.astype(np.int64)
    taken = x.graph.call("gather", x, indices, axes=axis)
    new = range(axis, axis + indices.ndim)
    return taken.transpose(*new, *range(axis), *range(new.stop, taken.ndim)) if to_front else taken


def index_tensor(x: Tensor, key: tuple[Any, ...]) -> Tensor:
    items = _spell_out(key, x.shape)
    x = _cut(x, [item for item in items if item is not None])
    sizes = iter(x.shape)
    sized = [(item, 1 if item is None else next(sizes)) for item in items]
    left = [(item, size) for item, size in sized if not _is_integer(item)]
    if (shape := tuple(size for _, size in left)) != x.shape:
        x = x.reshape(shape)

    arrays = [(item, axis) for axis, (item, _) in enumerate(left) if _is_array(item)]
    if len(arrays) > 1:
        raise IndexError("only one axis at a time can be indexed by an array")
    if not arrays:
        return x
    # NumPy counts integers as arrays here, and moves the new axes if something parts them.
    places = [place for place, item in enumerate(key) if _is_integer(item) or _is_array(item)]
    return _gather(x, *arrays[0], to_front=places[-1] - places[0] >= len(places))
