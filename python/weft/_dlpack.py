"""DLPack's Python protocol. The extension reads and writes the capsules."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    from ._device import DeviceArray

CPU, CUDA, CUDA_HOST, ROCM, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 10, 11, 13
ON_HOST = (CPU, CUDA_HOST, ROCM_HOST)
BACKENDS = {CUDA: "cuda", CUDA_MANAGED: "cuda", ROCM: "hip"}
DEVICE_TYPES = {"cpu": CPU, "cuda": CUDA, "hip": ROCM}
LEGACY_CUDA_STREAM = 1


def from_dlpack(tensor: Any) -> DeviceArray:
    """A DeviceArray in the memory of another library's tensor, on a CUDA or HIP device or the CPU.

    weft's work follows what the library's current stream holds now. Nothing orders its later work:
    wait for the device, or pass an array back by DLPack, before it touches the tensor again.
    """
    kind, index = tensor.__dlpack_device__()
    if kind in ON_HOST:
        device, stream = "cpu", None
    elif kind in BACKENDS:
        device = f"{BACKENDS[kind]}:{index}"
        stream = _core.device_stream(device)
    else:
        raise BufferError(f"weft cannot use memory on DLPack's device type {kind}")
    try:
        capsule = tensor.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = tensor.__dlpack__(stream=stream)
    # JAX's arrays never change, which its legacy capsules cannot say.
    immutable = type(tensor).__module__.partition(".")[0] in ("jax", "jaxlib")
    return _core.dlpack_import(capsule, device, immutable)


def device_of(array: DeviceArray) -> tuple[int, int]:
    backend, _, index = array._device_id.partition(":")
    if backend not in DEVICE_TYPES:
        raise BufferError(f"memory on {array._device_id} cannot be shared; copy it with numpy()")
    return DEVICE_TYPES[backend], 0 if backend == "cpu" else int(index)


def export(
    array: DeviceArray,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if dl_device == (CPU, 0) and not array._device_id.startswith("cpu") and copy is not False:
        return array.numpy().__dlpack__(max_version=max_version)
    device = device_of(array)
    if dl_device not in (None, device):
        raise BufferError(f"the array is on {array._device_id}, not on DLPack's device {dl_device}")
    if stream is None:
        stream = LEGACY_CUDA_STREAM if device[0] == CUDA else 0
    elif stream < -1:
        raise ValueError(f"{stream} is no stream")
    versioned = max_version is not None and max_version[0] >= 1
    return _core.dlpack_export(
        array.device.array(array) if copy else array, device, stream, versioned
    )
