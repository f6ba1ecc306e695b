"""Resident memory does not grow with the size of `weft eval`'s files."""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import TOOL

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the peak is read as on Linux")

MIB = 1 << 20

# A child starts with its parent's peak, so a small process stands between the test and the tool.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss * 1024)
sys.exit(status != 0)
"""


def peak(*words):
    command = [sys.executable, "-S", "-c", LAUNCHER, TOOL, "eval", *words]
    options = ["--device", "cpu:interp", "--budget", "16MiB"]
    return int(
        subprocess.run(command + options, check=True, capture_output=True, timeout=60).stdout
    )


@pytest.fixture(autouse=True)
def in_a_folder_that_is_emptied(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    for path in tmp_path.iterdir():
        path.unlink()


@pytest.mark.parametrize(("dtype", "order"), [("<f8", "C"), ("<f8", "F"), (">f8", "C")])
def test_arrays_pass_through(dtype, order):
    peaks = []
    for rows in (10, 4000):
        np.save("x.npy", np.full((rows, 2000), 3, dtype, order))
        peaks.append(peak("x + max(x)", "x=x.npy", "-o", "out.npy"))
    assert peaks[1] - peaks[0] < 48 * MIB  # the two files have 122 MiB
    result = np.load("out.npy", mmap_mode="r")
    assert (result == 6).all()
    assert np.isfortran(result) == (order == "F")


def test_files_of_both_orders_do_not_fault_on_each_element():
    x = np.arange(4e6).reshape(2000, 2000)
    np.save("c.npy", x)
    np.save("f.npy", x.T)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
    peak("c - f", "c=c.npy", "f=f.npy", "-o", "out.npy")
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before < 100_000
    np.testing.assert_array_equal(np.load("out.npy"), x - x.T)


def test_tables_pass_through(monkeypatch):
    monkeypatch.setenv("WEFT_THREADS", "2")
    peaks = []
    for rows in (1000, 1_500_000):
        Path("in.csv").write_text("x,note\n" + f"1.5,{'n' * 45}\n" * rows)
        peaks.append(peak("x - mean(x)", "in.csv", "-o", "out.csv"))
    assert peaks[1] - peaks[0] < 48 * MIB  # the table has 72 MiB
