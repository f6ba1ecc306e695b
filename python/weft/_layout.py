"""WGSL's types in memory, and Python's values packed into them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Layout:
    """A type, as the library's reflection gives it. A runtime-sized array has the count 0."""

    def __init__(self, reflected: dict[str, Any]) -> None:
        self.name: str = reflected["name"]
        self.dtype: np.dtype[Any] | None = reflected["dtype"]
        self.size: int = reflected["size"]
        self.count: int = reflected["count"]
        self.stride: int = reflected["stride"]
        self.element: Layout | None = reflected["element"] and Layout(reflected["element"])
        self.fields = {name: (at, Layout(field)) for name, at, field in reflected["fields"]}
        self.has_structs: bool = bool(self.fields or (self.element and self.element.has_structs))

    def pack(self, value: Any, path: str) -> NDArray[np.uint8]:
        packed = np.zeros(self._size_for(value, path), np.uint8)
        self._write(value, packed, path)
        return packed

    def _size_for(self, value: Any, path: str) -> int:
        if self.fields:
            self._check_keys(value, path)
            name, (at, last) = next(reversed(self.fields.items()))
            return max(self.size, at + last._size_for(value[name], f"{path}.{name}"))
        if self.element and not self.count:
            return max(self._length_of(value, path), 1) * self.stride
        return self.size

    def _check_keys(self, value: Any, path: str) -> None:
        if not isinstance(value, Mapping):
            raise TypeError(f"{path} is the struct {self.name}, so it takes a dict")
        faults = [f"has no field {name!r}" for name in value if name not in self.fields]
        faults += [f"needs a value for {name!r}" for name in self.fields if name not in value]
        if faults:
            raise ValueError(f"{path} {' and '.join(faults)}")

    def _length_of(self, value: Any, path: str) -> int:
        if not isinstance(value, list | tuple) and not np.ndim(value):
            raise TypeError(f"{path} is {self.name}, so it takes a sequence")
        if self.count not in (0, len(value)):
            raise ValueError(f"{path} is {self.name}, but has {len(value)} values")
        return len(value)

    def _write(self, value: Any, into: NDArray[np.uint8], path: str) -> None:
        if self.fields:
            self._check_keys(value, path)
            for name, (at, field) in self.fields.items():
                field._write(value[name], into[at:], f"{path}.{name}")
        elif self.element and self.has_structs:
            for i in range(self._length_of(value, path)):
                self.element._write(value[i], into[i * self.stride :], f"{path}[{i}]")
        else:
            self._write_numbers(value, into, path)

    def _write_numbers(self, value: Any, into: NDArray[np.uint8], path: str) -> None:
        shape, strides, level = [], [], self
        while level.element:
            shape.append(level.count or self._length_of(value, path))
            strides.append(level.stride)
            level = level.element
        numbers = np.asarray(value)
        if numbers.shape != tuple(shape):
            raise ValueError(f"{path} is {self.name}, of shape {tuple(shape)}, not {numbers.shape}")
        view: NDArray[Any] = np.ndarray(shape, self.dtype, into, strides=strides)
        integral = view.dtype.kind != "f"
        if numbers.size and numbers.dtype.kind not in ("biu" if integral else "biuf"):
            raise TypeError(f"{path} is {self.name}, which cannot hold {value!r}")
        view[...] = numbers
        if integral and not np.array_equal(view, numbers):
            raise ValueError(f"{path} is {self.name}, which cannot hold {value!r}")

    def typed(self, array: NDArray[Any]) -> NDArray[Any]:
        """Bytes as the numbers that they are, if those have one type."""
        if array.dtype == np.uint8 and self.dtype is not None:
            return array.reshape(-1).view(self.dtype)
        return array

    def check_array(self, dtype: np.dtype[Any], shape: tuple[int, ...], name: str) -> None:
        """Refuses elements that the kernel would misread. Bytes and records pass as they are."""
        if dtype.names or dtype == np.uint8:
            return
        if self.dtype is None or dtype != self.dtype:
            needed = "records or bytes" if self.dtype is None else self.dtype
            raise TypeError(f"'{name}' is {self.name}, so it takes {needed}, not {dtype}")
        row = self.element
        if row and len(shape) > 1 and shape[-1] == 3 and row.name.startswith("vec3"):
            raise ValueError(f"'{name}' is {self.name}, whose rows are padded to 4 numbers, not 3")
