"""The device tests under Vulkan's validation layers, which also put each module through spirv-val.

They run without push descriptors and float atomics, which a software driver's ordinary run takes.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import TOOL

PROGRAMS = [
    "backend_command_lists",
    "backend_vulkan",
    "compiler_half_memory",
    "compiler_prelude",
    "compiler_single_exits",
    "formula_arrays",
    "formula_values",
    "kernels_cooperation",
    "kernels_semantics",
    "runtime_batch",
    "runtime_buffer",
    "runtime_dispatch",
    "runtime_indirect",
    "runtime_sharing",
    "runtime_threads",
    "runtime_timing",
]

SETTINGS = """
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
khronos_validation.disables = VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT
khronos_validation.report_flags = error,warn,perf,info
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
"""

MESSAGE = re.compile(r"Validation (?:Error|Warning|Performance).*")


def run(program, *arguments, without="push-descriptors,float-atomics"):
    variables = {
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LAYER_SETTINGS_PATH": os.getcwd(),
        "WEFT_BACKENDS": "vulkan,cpu",
        "WEFT_TEST_DEVICES": "vulkan:0",
        "WEFT_VULKAN_WITHOUT": without,
    }
    return subprocess.run(
        [Path(TOOL).parent / program, *arguments],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


@pytest.fixture(autouse=True)
def _layers(weft, monkeypatch):
    Path("vk_layer_settings.txt").write_text(SETTINGS)
    monkeypatch.setenv("WEFT_BACKENDS", "vulkan")
    if not json.loads(weft("devices", "--json").stdout)["devices"]:
        lacking = "a Vulkan device"
    elif "Khronos Validation Layer Active" not in run("weft", "devices").stdout:
        lacking = "the validation layers (Debian's vulkan-validationlayers)"
    else:
        return
    assert not os.environ.get("WEFT_TEST_NEEDS_VULKAN"), f"this machine lacks {lacking}"
    pytest.skip(f"this machine lacks {lacking}")


def assert_clean(done):
    assert "Khronos Validation Layer Active" in done.stdout
    assert MESSAGE.findall(done.stdout) == []
    assert done.returncode == 0, done.stdout


def test_the_layers_find_a_missing_barrier():
    found = MESSAGE.findall(run("tests/backend_vulkan", "without-barriers").stdout)
    assert any("SYNC-HAZARD-READ-AFTER-WRITE" in message for message in found)


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_layers_have_no_message(program):
    assert_clean(run(f"tests/{program}"))


@pytest.mark.parametrize(
    "program", ["backend_command_lists", "backend_vulkan", "kernels_cooperation"]
)
def test_nor_have_they_with_all_that_the_device_offers(program):
    assert_clean(run(f"tests/{program}", without=""))
