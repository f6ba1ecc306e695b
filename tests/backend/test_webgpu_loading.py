"""Only the pinned release of wgpu-native is taken, and any other library is refused in words."""

import os
import subprocess

import pytest

VERSION = "unsigned wgpuGetVersion(void) { return %#x; }"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "WEFT_WGPU_LIBRARY names no library"),
        ("int other;", "the library is not wgpu-native"),
        (VERSION % 0x1D000101, "wgpu-native is release 29.0.1.1, and weft takes only 27.0"),
        (VERSION % 0x1B010000, "wgpu-native is release 27.1.0.0, and weft takes only 27.0"),
        (VERSION % 0x1B000400, "wgpu-native lacks wgpuAdapterGetInfo"),
    ],
)
def test_another_library_is_refused(weft, monkeypatch, source, message):
    library = os.path.abspath("library.so")
    if source:
        command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
        subprocess.run(command, input=source, text=True, check=True)
    monkeypatch.setenv("WEFT_WGPU_LIBRARY", library)
    monkeypatch.setenv("WEFT_BACKENDS", "webgpu,cpu")
    refusal = weft.fails("eval", "x + 1", "x=1", "--device", "webgpu")
    if "built without" in refusal:
        pytest.skip(refusal)
    assert message in refusal
    assert message in weft("devices").stdout
