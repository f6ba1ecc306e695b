"""Lattices, atoms, and the cube files that hold both. Lengths are in bohr."""

from __future__ import annotations

import operator
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from . import _core

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Path = str | os.PathLike[str]
Vector = tuple[float, float, float]

ATOM = np.dtype([("position", "f8", 3), ("charge", "f8"), ("element", "u4")], align=True)


class _LatticeFields(NamedTuple):
    shape: tuple[int, int, int]
    steps: tuple[Vector, Vector, Vector]
    origin: Vector


class Lattice(_LatticeFields):
    """The points origin + i * steps[0] + j * steps[1] + k * steps[2], for (i, j, k) in `shape`.

    `steps` is given as one spacing, as those along x, y and z, or as three vectors.
    """

    __slots__ = ()

    def __new__(cls, shape: Sequence[int], steps: ArrayLike = 1, origin: ArrayLike = 0) -> Self:
        steps, origin = np.asarray(steps, float), np.asarray(origin, float)
        if len(shape) != 3 or min(shape) < 0:
            raise ValueError(f"a lattice's shape is three counts, not {shape}")
        if steps.shape not in ((), (3,), (3, 3)) or origin.shape not in ((), (3,)):
            raise ValueError("a lattice's steps are 1, 3 or 3 x 3 numbers, and its origin 1 or 3")
        vectors = steps if steps.ndim == 2 else np.diag(np.broadcast_to(steps, 3))
        counts, start = map(operator.index, shape), np.broadcast_to(origin, 3).tolist()
        return cls._make([(*counts,), (*map(tuple, vectors.tolist()),), (*start,)])

    def points(self) -> NDArray[np.float64]:
        """The x, y and z of each point, along a last axis."""
        indices = np.moveaxis(np.indices(self.shape, float), 0, -1)
        return np.asarray(indices @ np.array(self.steps) + self.origin)


def lattice_fields(lattice: Lattice) -> tuple[Any, ...]:
    if not isinstance(lattice, Lattice):
        raise TypeError(f"the lattice must be a Lattice, not {type(lattice).__name__}")
    return lattice


class Atoms:
    elements: NDArray[np.int64]
    """Atomic numbers, or 0 for none."""
    positions: NDArray[np.float64]
    """Of shape (atoms, 3)."""
    charges: NDArray[np.float64]
    """Less the electrons of a core potential, and 0 for a ghost. Default: the atomic numbers."""

    def __init__(
        self, elements: ArrayLike, positions: ArrayLike, charges: ArrayLike | None = None
    ) -> None:
        numbers, places = np.array(elements), np.array(positions, float)
        charges = np.array(numbers if charges is None else charges)
        if numbers.size and (numbers.dtype.kind not in "iu" or numbers.min() < 0):
            raise ValueError("the elements are atomic numbers")
        if numbers.ndim != 1 or places.shape != (len(numbers), 3) or charges.shape != numbers.shape:
            raise ValueError(
                "the elements, positions and charges have the shapes (N,), (N, 3) and (N,), not "
                f"{numbers.shape}, {places.shape} and {charges.shape}"
            )
        self.elements, self.positions = numbers.astype(np.int64), places
        self.charges = charges.astype(float)

    def __len__(self) -> int:
        return len(self.elements)

    def __repr__(self) -> str:
        return f"<Atoms of the elements {self.elements}>"


def pack_atoms(atoms: Atoms | None) -> bytes:
    if atoms is None:
        return b""
    packed = np.zeros(len(atoms), ATOM)
    packed["element"], packed["position"] = atoms.elements, atoms.positions
    packed["charge"] = atoms.charges
    return packed.tobytes()


def unpack_atoms(packed: bytes) -> Atoms:
    atoms = np.frombuffer(packed, ATOM)
    return Atoms(atoms["element"], atoms["position"], atoms["charge"])


class Cube(NamedTuple):
    """What a Gaussian cube file holds."""

    values: NDArray[np.floating[Any]]
    """Of the lattice's shape, after an axis of fields if there are several."""
    lattice: Lattice
    atoms: Atoms | None = None
    title: str = ""
    comment: str = ""
    orbitals: Sequence[int] = ()
    """In a file of orbitals, the number of each field's."""

    @classmethod
    def open(cls, path: Path) -> Cube:
        """The values are f32, and read-only."""
        values, lattice, atoms, title, comment, orbitals = _core.cube_open(os.fsencode(path))
        values = values[0] if len(values) == 1 else values
        return cls(values, Lattice(*lattice), unpack_atoms(atoms), title, comment, tuple(orbitals))

    def save(self, path: Path) -> None:
        """Writes six digits of each value. The file appears whole or not at all."""
        numbers = np.array(self.orbitals, np.uint64)
        fields = len(self.values) if np.ndim(self.values) == 4 else 1
        if numbers.shape not in ((0,), (fields,)):
            raise ValueError(f"there are {fields} fields, but {numbers.size} orbitals' numbers")
        _core.cube_save(
            os.fsencode(path),
            self.values,
            self.lattice,
            pack_atoms(self.atoms),
            self.title,
            self.comment,
            numbers if numbers.size else None,
        )
