"""Fixtures for the tests of the package, which is the one in the build that $WEFT belongs to."""

import os
import sys
from pathlib import Path

import pytest

BUILT = Path(os.environ.get("WEFT", "build/weft")).resolve().parent / "python"
sys.path.insert(0, str(BUILT))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(BUILT), os.environ.get("PYTHONPATH")]))

import weft  # noqa: E402


def device_ids():
    if named := os.environ.get("WEFT_TEST_DEVICES"):
        return named.split(",")
    return ["cpu:interp", "cpu:native", *(each.id for each in weft.devices() if each.id != "cpu")]


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", device_ids(), indirect=True)


@pytest.fixture
def device(request):
    """Each Device in $WEFT_TEST_DEVICES, or else each that is present."""
    try:
        return weft.Device(request.param)
    except weft.UnavailableError as error:
        if "WEFT_TEST_DEVICES" in os.environ:
            raise
        pytest.skip(str(error))
