"""Checking a WGSL module, beside wgpu-native's wgpuDeviceCreateShaderModule."""

import ctypes as c
import re
from pathlib import Path

from .measure import Session, Skipped, Table, Turn, WrongResult, figure, import_peer, medians

SHADERS = Path(__file__).parent / "shaders"
SPEEDUP = 2
COPIES = 30
BYTES_IN_A_TURN = 300_000


def repeated(source: str, copies: int) -> str:
    """A module that declares everything in `source` several times over, under other names."""
    declaration = r"^(?:@.*\s)?(?:fn|struct|const|alias|override|var<[^>]*>) (\w+)"
    names = re.compile(rf"\b({'|'.join(re.findall(declaration, source, re.MULTILINE))})\b")
    return "".join(names.sub(rf"\1_{copy}", source) for copy in range(copies))


def shaders() -> dict[str, str]:
    small, medium = ((SHADERS / name).read_text() for name in ("reduce.wgsl", "trace.wgsl"))
    return {
        "reduction": small,
        "ray tracer": medium,
        f"{COPIES} ray tracers": repeated(medium, COPIES),
    }


def per_call(seconds: float, count: int) -> float:
    if seconds < 0:
        raise WrongResult("a valid shader was refused")
    return seconds / count


class Wgpu:
    """wgpu-py only finds the library and makes the device. The timed call is made from C."""

    def __init__(self) -> None:
        wgpu = import_peer("wgpu")
        self.native = import_peer("wgpu.backends.wgpu_native._ffi")
        self.version = ".".join(map(str, self.native.lib_version_info))
        try:
            self.device = wgpu.gpu.request_adapter_sync().request_device_sync()
        except RuntimeError as error:
            raise Skipped(f"wgpu-native has no device ({error})") from None

    def turn(self, session: Session, source: str, count: int) -> Turn:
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
            pointers = (c.c_void_p(int(ffi.cast("uintptr_t", it))) for it in arguments[:-2])
            return per_call(session.weft.probes.probe_check(*pointers, count), count)

        return run


def weft_turn(session: Session, source: str, count: int) -> Turn:
    text = source.encode()
    return lambda: per_call(session.weft.probes.probe_weft_check(text, count), count)


def measure(session: Session) -> Table:
    wgpu = Wgpu()
    table = Table(
        "Checking a WGSL module",
        f"{session.open('cpu').name}; wgpu-native {wgpu.version}. Target: {SPEEDUP}x.",
        ["shader", "lines", "weft, µs", "wgpu-native, µs", "speed-up"],
    )
    for name, source in shaders().items():
        count = max(BYTES_IN_A_TURN // len(source), 1)
        turns = {
            "weft": weft_turn(session, source, count),
            "wgpu": wgpu.turn(session, source, count),
        }
        seconds = medians(turns, session.rounds)
        speedup = seconds["wgpu"] / seconds["weft"]
        times = [figure(1e6 * seconds[who]) for who in turns]
        lines = len(source.splitlines())
        table.add([name, f"{lines:,}", *times, f"{speedup:.2f}x"], speedup >= SPEEDUP)
    return table
