"""wgpu-native as a peer. wgpu-py finds it and makes its objects; timed calls go straight to it."""

import ctypes as c
import re
import time
from typing import Any

import numpy as np

from .measure import Session, Skipped, Turn, WrongResult, import_peer
from .workloads import Values, Workload

BINDING = re.compile(r"@binding\((\d+)\) var<(.*)> (\w+)")
BINDING_TYPES = {
    "uniform": "uniform",
    "storage, read": "read-only-storage",
    "storage, read_write": "storage",
}

# In the order of struct wgpu_loop.
LOOP_FUNCTIONS = """DeviceCreateCommandEncoder CommandEncoderBeginComputePass
ComputePassEncoderSetPipeline ComputePassEncoderSetBindGroup ComputePassEncoderDispatchWorkgroups
ComputePassEncoderEnd ComputePassEncoderRelease CommandEncoderFinish CommandEncoderRelease
QueueSubmit CommandBufferRelease DevicePoll DeviceCreateBuffer BufferRelease
CommandEncoderCopyBufferToBuffer BufferMapAsync BufferGetConstMappedRange BufferUnmap"""


def per_call(seconds: float, count: int) -> float:
    if seconds < 0:
        raise WrongResult("a valid shader was refused")
    return seconds / count


class Wgpu:
    def __init__(self, *adapter_types: str) -> None:
        """Opens the first adapter that has one of the types, if any are given."""
        self.module = import_peer("wgpu")
        self.native = import_peer("wgpu.backends.wgpu_native._ffi")
        self.version = ".".join(map(str, self.native.lib_version_info))
        adapters = [
            adapter
            for adapter in self.module.gpu.enumerate_adapters_sync()
            if not adapter.info["backend_type"].startswith("OpenGL")
            and (not adapter_types or adapter.info["adapter_type"] in adapter_types)
        ]
        if not adapters:
            raise Skipped(f"wgpu-native has no {' or '.join(adapter_types) or 'usable'} adapter")
        info = adapters[0].info
        self.adapter = f"{info['device']}, {info['backend_type']} driver {info['description']}"
        self.device = adapters[0].request_device_sync(required_limits=adapters[0].limits)

    def pointer(self, native: object) -> c.c_void_p:
        return c.c_void_p(int(self.native.ffi.cast("uintptr_t", native)))

    def check_turn(self, session: Session, source: str, count: int) -> Turn:
        self.device.create_shader_module(code=source)  # raises if the shader is refused
        ffi, lib = self.native.ffi, self.native.lib
        text = ffi.new("char[]", source.encode())
        chain = {"sType": lib.WGPUSType_ShaderSourceWGSL}
        wgsl = ffi.new("WGPUShaderSourceWGSL *", [chain, [text, len(text) - 1]])
        descriptor = ffi.new("WGPUShaderModuleDescriptor *", [ffi.addressof(wgsl.chain)])
        create, release = lib.wgpuDeviceCreateShaderModule, lib.wgpuShaderModuleRelease
        arguments = (create, release, self.device._internal, descriptor, wgsl, text)

        def run() -> float:
            # The last two are named only to keep alive what the descriptor points to.
            pointers = map(self.pointer, arguments[:-2])
            return per_call(session.weft.probes.probe_check(*pointers, count), count)

        return run


class WgpuRun:
    """A workload's buffers, bind group and pipelines on wgpu-native."""

    def __init__(self, wgpu: Wgpu, source: str, workload: Workload) -> None:
        self.wgpu, self.workload, device = wgpu, workload, wgpu.device
        self.buffers = {
            name: device.create_buffer_with_data(data=values, usage="STORAGE|UNIFORM|COPY_SRC")
            for name, values in workload.buffers.items()
        }
        slots, resources = [], []
        for number, space, name in BINDING.findall(source):
            place = {"binding": int(number)}
            slots.append(
                place | {"visibility": "COMPUTE", "buffer": {"type": BINDING_TYPES[space]}}
            )
            resources.append(place | {"resource": {"buffer": self.buffers[name]}})
        group_layout = device.create_bind_group_layout(entries=slots)
        self.group = device.create_bind_group(layout=group_layout, entries=resources)
        layout = device.create_pipeline_layout(bind_group_layouts=[group_layout])
        module = device.create_shader_module(code=source)
        self.pipelines = {
            entry: device.create_compute_pipeline(
                layout=layout, compute={"module": module, "entry_point": entry}
            )
            for entry in workload.steps
        }

    def loop(self, entry: str) -> c.Array[c.c_void_p]:
        """The probes' struct wgpu_loop."""
        wgpu, device = self.wgpu, self.wgpu.device
        functions = [getattr(wgpu.native.lib, f"wgpu{name}") for name in LOOP_FUNCTIONS.split()]
        objects = [it._internal for it in (device, device.queue, self.pipelines[entry], self.group)]
        pointers = [wgpu.pointer(it) for it in functions + objects]
        return (c.c_void_p * len(pointers))(*pointers)

    def encode(self, repeats: int) -> Any:
        encoder = self.wgpu.device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        compute.set_bind_group(0, self.group)
        for entry, grid in list(self.workload.steps.items()) * repeats:
            compute.set_pipeline(self.pipelines[entry])
            compute.dispatch_workgroups(*grid)
        compute.end()
        return encoder.finish()

    def run(self, repeats: int) -> float:
        ffi, lib, device = self.wgpu.native.ffi, self.wgpu.native.lib, self.wgpu.device
        encoded = self.encode(repeats)
        commands = ffi.new("WGPUCommandBuffer[]", [encoded._internal])
        start = time.perf_counter()
        lib.wgpuQueueSubmit(device.queue._internal, 1, commands)
        lib.wgpuDevicePoll(device._internal, True, ffi.NULL)
        return (time.perf_counter() - start) / repeats

    def result(self) -> Values:
        name = self.workload.output
        data = self.wgpu.device.queue.read_buffer(self.buffers[name])
        return np.frombuffer(data, self.workload.buffers[name].dtype)
