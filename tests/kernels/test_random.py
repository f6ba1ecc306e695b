"""Random kernels must give the reference's results on every device present.

WEFT_RANDOM_SEEDS=FIRST:END runs other seeds, and WEFT_TEST_DEVICES picks the devices.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import TOOL
from random_kernel import RandomKernel

WIDE_FEATURES = {"f64", "i64"}


def devices():
    """Each device's id, and whether it has 64-bit types."""
    listed = json.loads(subprocess.check_output([TOOL, "devices", "--json"]))
    wide = {each["id"]: set(each["features"]) >= WIDE_FEATURES for each in listed["devices"]}
    missing = {each["backend"] for each in listed["unavailable"]}
    present = [id for id in ("cpu:interp", "cpu:native", *wide) if id not in {"cpu", *missing}]
    chosen = os.environ.get("WEFT_TEST_DEVICES")
    return [(id, wide.get(id, True)) for id in (chosen.split(",") if chosen else present)]


def runs():
    """The interpreter starts at once, so by default it gets more seeds than the compilers."""
    chosen = os.environ.get("WEFT_RANDOM_SEEDS")
    for device, wide in devices():
        usual = range(60 if device == "cpu:interp" else 8)
        for seed in range(*map(int, chosen.split(":"))) if chosen else usual:
            yield pytest.param(device, wide, seed, id=f"{device}-{seed}")


@pytest.mark.parametrize(("device", "wide", "seed"), list(runs()))
def test_a_random_kernel_gives_the_reference_results(weft, device, wide, seed):
    kernel = RandomKernel(seed, wide)
    expected = kernel.expected()
    Path("kernel.wgsl").write_text(kernel.text)
    np.array(kernel.source, np.uint32).tofile("source.bin")
    np.array(kernel.given, np.uint32).tofile("given.bin")
    words = ["source=source.bin", "given=given.bin"]
    for name, values in expected.items():
        words += [f"{name}=zeros:{len(values)}", "--save", f"{name}={name}.bin"]
    groups = ",".join(map(str, kernel.groups))
    weft("run", "kernel.wgsl", "--groups", groups, "--device", device, *words)
    for name, values in expected.items():
        np.testing.assert_array_equal(np.fromfile(f"{name}.bin", np.uint32), values, name)
