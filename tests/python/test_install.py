"""Installs the package in new virtual environments, and uses it there.

By default that is one unoptimised wheel, built from the sdist with the tools at hand and no GPU
headers. WEFT_TEST_INSTALL=all adds what users do, with pip's index: a wheel, an sdist and a URL.
"""

import json
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest

import weft

ROOT = Path(__file__).resolve().parents[2]
FAKE_DRIVERS = Path(weft.__file__).parents[2] / "tests/fake_drivers"
CLEAN = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "WEFT_NVRTC")}
USE = """
import sys, numpy, weft
assert weft.__file__.startswith(sys.prefix)
print(weft.__version__, weft.evaluate("x * x", {"x": numpy.arange(3)}, device="cpu"))
"""


def run(*command, cwd="/", **variables):
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, env=CLEAN | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(*words):
    run(sys.executable, "-m", "pip", "--disable-pip-version-check", *words)


def install(prefix, *what):
    venv.create(prefix, symlinks=True)
    pip("--python", prefix / "bin/python", "install", *what)
    return next(prefix.glob("lib/python3*/site-packages"))


def assert_works(prefix):
    assert run(prefix / "bin/python", "-c", USE) == f"{weft.__version__} [0 1 4]\n"
    assert "42" in run(prefix / "bin/weft", "eval", "6 * x", "x=7")


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    pytest.importorskip("scikit_build_core")
    folder = tmp_path_factory.mktemp("sdist")
    build = f"import scikit_build_core.build as backend; backend.build_sdist({str(folder)!r})"
    run(sys.executable, "-c", build, cwd=ROOT)
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def wheel(sdist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    settings = ["build-type=None", "define.WEFT_VULKAN_HEADERS=NO", "define.WEFT_OPENCL_HEADERS=NO"]
    quick = [
        "--no-build-isolation",
        "--no-index",
        *(f"--config-settings=cmake.{each}" for each in settings),
    ]
    pip("wheel", "--no-deps", "--no-cache-dir", "-w", folder, *quick, sdist)
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def prefix(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    site = install(folder, "--no-deps", "--no-index", wheel)
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (site / part.name).symlink_to(part)
    return folder


def test_the_wheel_holds_the_package_and_no_more(wheel):
    assert "-cp311-abi3-" in wheel.name
    names = zipfile.ZipFile(wheel).namelist()
    assert {"weft/py.typed", "weft/_core.pyi", "weft/_core.abi3.so"} <= set(names)
    others = [name for name in names if not name.startswith("weft/") and "dist-info" not in name]
    assert [Path(name).name for name in others] == ["weft"]


def test_the_package_and_the_command_work(prefix):
    assert_works(prefix)


def test_a_build_without_headers_says_what_it_lacks(prefix):
    ask = "import json, weft; print(json.dumps(dict(weft.devices().missing)))"
    missing = json.loads(run(prefix / "bin/python", "-c", ask))
    assert "built without the headers" in missing["vulkan"]
    assert "built without the headers" in missing["opencl"]


def test_nvrtc_is_sought_beside_the_package(prefix, tmp_path):
    if not (FAKE_DRIVERS / "libcuda.so.1").exists():
        pytest.skip("the fake CUDA driver has not been built")
    folder = next(prefix.glob("lib/python3*/site-packages")) / "nvidia/cuda_nvrtc/lib"
    folder.mkdir(parents=True)
    source = tmp_path / "announce.c"
    source.write_text(
        "#include <stdio.h>\n__attribute__((constructor)) static void say(void) { puts(WORD); }"
    )
    # The second keeps the loader from finding a real one first.
    for place, word in [(folder, "tried"), (tmp_path, "other")]:
        build = [
            *os.environ.get("CC", "cc").split(),
            "-shared",
            "-fPIC",
            f'-DWORD="{word}"',
            source,
        ]
        for name in ("libnvrtc.so.12", "libnvrtc.so.13"):
            run(*build, "-o", place / name)
    variables = {"LD_LIBRARY_PATH": f"{FAKE_DRIVERS}:{tmp_path}", "WEFT_BACKENDS": "cuda"}
    assert "tried" in run(prefix / "bin/python", "-c", "import weft; weft.devices()", **variables)
    by_name = f"exec -a weft {prefix}/bin/weft devices"
    assert "tried" in run("bash", "-c", by_name, **variables)


@pytest.mark.skipif(os.environ.get("WEFT_TEST_INSTALL") != "all", reason="WEFT_TEST_INSTALL=all")
@pytest.mark.parametrize("way", ["wheel", "sdist", "git"])
def test_as_users_install_it(way, sdist, tmp_path):
    source = {"sdist": sdist, "git": f"git+{ROOT.as_uri()}"}.get(way)
    if not source:
        pip("wheel", "--no-deps", "-w", tmp_path, ROOT)
        wheel = next(tmp_path.glob("*.whl"))
        assert wheel.stat().st_size < 3e6
        source = f"{wheel}[cuda]"
    site = install(tmp_path / "environment", source)
    assert_works(tmp_path / "environment")
    assert any(site.glob("nvidia/*/lib/libnvrtc.so.*")) == (way == "wheel")
