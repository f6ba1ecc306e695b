"""weft.evaluate on Dask arrays.

The formula is cut at its reductions. What lies between the cuts is one formula, which a task
evaluates on one block, together with the first step of the reduction that follows.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from . import _core
from ._arrays import view_of
from ._dask_states import KINDS, Position, Reduction, State, to_state
from ._device import DeviceArray, device_id
from ._formula import Formula, requested_outputs
from ._terms import Term, Terms, name_of

Chunks = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Task:
    """A formula over blocks. It holds text, so that a worker parses and compiles it only once."""

    text: str
    names: tuple[str, ...]  # of the blocks
    scalars: dict[str, Any]
    options: dict[str, Any]

    def followed_by(self, statements: Mapping[str, str]) -> Task:
        lines = (f"{name} = {term}" for name, term in statements.items())
        return replace(self, text="\n".join([self.text, *lines]))

    def inputs(self, blocks: Iterable[Any]) -> dict[str, Any]:
        return self.scalars | dict(zip(self.names, blocks, strict=True))

    def describe(self, arrays: Iterable[da.Array], output: str | None = None) -> Any:
        formula = Formula(self.text, self.options["precision"])
        return formula.describe(self.inputs(map(stand_in, arrays)) | {"size": 1}, output)

    def values(self, *blocks: Any) -> Any:
        return on_host(_core.evaluate(self.text, self.inputs(blocks), **self.options))

    def state(self, reduction: Reduction, *blocks: Any) -> State:
        shape = np.broadcast_shapes(*map(np.shape, blocks))
        inputs = self.inputs(blocks) | {"size": math.prod(shape[axis] for axis in reduction.axes)}
        fields = _core.evaluate(self.text, inputs, outputs=reduction.fields(), **self.options)
        return to_state({name: on_host(values) for name, values in fields.items()})


def on_host(result: Any) -> Any:
    """Blocks that lie on a device give their results there, where Dask could not join them."""
    return result.numpy()[()] if isinstance(result, DeviceArray) else result


def stand_in(value: Any) -> Any:
    """For a Dask array, one of the same dtype and shape that takes no memory."""
    if not isinstance(value, da.Array):
        return value
    return np.broadcast_to(np.zeros((), value.dtype), value.shape)


def aligned(arrays: Iterable[da.Array]) -> tuple[Chunks, list[da.Array]]:
    """The chunks of the arrays' common shape, and the arrays cut to match, with no empty block."""
    pairs: list[Any] = []
    for array in arrays:
        filled = tuple(tuple(filter(None, sizes)) or (0,) for sizes in array.chunks)
        pairs += [array if filled == array.chunks else array.rechunk(filled), range(-array.ndim, 0)]
    chunks, cut = da.unify_chunks(*pairs)
    return tuple(chunks[axis] for axis in sorted(chunks)), cut


def map_blocks(
    function: Any, arrays: list[da.Array], dtype: Any, label: str, reduced: Iterable[int] = ()
) -> da.Array:
    """Over aligned arrays. Each block of the result has one element along the reduced axes."""
    rank = max((array.ndim for array in arrays), default=0)
    pairs = [item for array in arrays for item in (array, tuple(range(rank - array.ndim, rank)))]
    return da.blockwise(
        function,
        tuple(range(rank)),
        *pairs,
        adjust_chunks=dict.fromkeys(reduced, 1),
        meta=np.empty((0,) * rank, dtype),
        token=f"weft-{label}",
    )


def spans(chunks: Chunks, axis: int) -> da.Array:
    """The start and size of each block along an axis, as blocks that broadcast against states."""
    sizes = np.array(chunks[axis]).reshape(-1, *[1] * (len(chunks) - axis - 1))
    return da.from_array(to_state({"start": sizes.cumsum(0) - sizes, "size": sizes}), 1)


def reduce_in_parts(
    reduction: Reduction, operand: Task, arrays: list[da.Array], chunks: Chunks
) -> da.Array:
    axes, label, merge = reduction.axes, reduction.function, reduction.merge
    task = operand.followed_by(reduction.fields())
    fields = {name: np.empty(0, task.describe(arrays, name)[0]) for name in reduction.fields()}
    record = to_state(fields).dtype
    states = map_blocks(partial(task.state, reduction), arrays, record, label, axes)
    if isinstance(reduction, Position):
        place = partial(reduction.place, [sum(chunks[axis]) for axis in axes])
        states = map_blocks(place, [states, *(spans(chunks, a) for a in axes)], record, "place")
    merged = da.reduction(states, merge, merge, axes, True, record, name=f"weft-merge-{label}")
    return map_blocks(reduction.finish, [merged], reduction.dtype, f"finish-{label}")


class Graph:
    """Builds the Dask array of any of a formula's terms."""

    def __init__(self, formula: Formula, inputs: dict[str, Any], options: dict[str, Any]) -> None:
        self.formula, self.options = Terms(formula), options
        terms = enumerate(self.formula.terms)
        self.given = {i: inputs[term.input] for i, term in terms if term.input in inputs}

    def task(self, root: int) -> tuple[Task, list[da.Array]]:
        text, leaves = self.formula.part(root, self.given)
        values = {name_of(leaf): self.given[leaf] for leaf in leaves}
        arrays = {name: value for name, value in values.items() if isinstance(value, da.Array)}
        scalars = {name: value for name, value in values.items() if name not in arrays}
        return Task(text, tuple(arrays), scalars, self.options), list(arrays.values())

    def array(self, root: int) -> da.Array:
        for index in self.formula.needed([root], self.given):
            term = self.formula.terms[index]
            if term.reduces and index not in self.given:
                self.given[index] = self.reduce(term)
        if self.formula.terms[root].reduces:
            return self.given[root]
        task, arrays = self.task(root)
        return map_blocks(task.values, aligned(arrays)[1], task.describe(arrays)[0], "formula")

    def reduce(self, term: Term) -> da.Array:
        task, arrays = self.task(term.operands[0])
        chunks, arrays = aligned(arrays)
        rank = len(chunks)
        axes = tuple(range(rank)) if term.axis is None or not rank else (term.axis % rank,)
        whole = task.followed_by({"value": replace(term, keepdims=True).text})
        dtype = whole.describe(arrays)[0]
        if all(len(chunks[axis]) == 1 for axis in axes):
            result = map_blocks(whole.values, arrays, dtype, term.function, axes)
        else:
            function = term.function.removeprefix("nan")
            skips_nan = function != term.function and task.describe(arrays)[0].kind == "f"
            reduction = KINDS[function](function, skips_nan, axes, dtype, term.ddof)
            result = reduce_in_parts(reduction, task, arrays, chunks)
        kept = (term.keepdims or axis not in axes for axis in range(rank))
        return result[tuple(slice(None) if keeps else 0 for keeps in kept)]


def as_lazy(name: str, value: Any, chunked: list[da.Array]) -> Any:
    """A Dask array or a scalar. A host array is cut where the Dask arrays beside it are."""
    if isinstance(value, da.Array) or type(value) in (bool, int, float):
        return value
    array = np.asarray(view_of(value, name, False))
    if not array.ndim:
        return array[()]
    known = {(axis, a.shape[axis]): a.chunks[axis] for a in chunked for axis in range(-a.ndim, 0)}
    default = "auto" if array.size else -1
    chunks = [known.get((axis, array.shape[axis]), default) for axis in range(-array.ndim, 0)]
    return da.from_array(array, tuple(chunks))


def evaluate(
    formula: str | Formula,
    inputs: dict[str, Any],
    *,
    outputs: Iterable[str] | None = None,
    precision: Any = None,
    device: Any = "auto",
    budget: Any = None,
    limits: str | None = None,
    **others: Any,
) -> da.Array | dict[str, da.Array]:
    for name, value in others.items():
        if value is not None and value is not False:
            raise TypeError(f"Dask arrays give a lazy result, so evaluate() takes no '{name}'")
    parsed = Formula(formula, precision) if isinstance(formula, str) else formula
    used = {name: inputs[name] for name in parsed.inputs if name in inputs}
    chunked = [value for value in used.values() if isinstance(value, da.Array)]
    for name, value in used.items():
        if isinstance(value, da.Array) and math.isnan(value.size):
            raise ValueError(f"'{name}' has chunks of unknown size; call compute_chunk_sizes()")
        if isinstance(getattr(value, "_meta", None), np.ma.MaskedArray):
            raise TypeError(f"'{name}' has masked blocks; give dask.array.ma.filled({name}, value)")

    # Faults are found here, where they have their places in the caller's own text.
    names = [None] if outputs is None else list(requested_outputs(outputs, None))
    models = inputs | {name: stand_in(value) for name, value in used.items()}
    _core.formula_describe(parsed, models, outputs=names)

    options = {"precision": parsed.precision, "budget": budget, "limits": limits}
    options["device"] = device_id(device or "auto")
    graph = Graph(parsed, {name: as_lazy(name, used[name], chunked) for name in used}, options)
    results: dict[Any, da.Array] = {
        name: graph.array(graph.formula.outputs[name]) for name in names
    }
    return results[None] if outputs is None else results
