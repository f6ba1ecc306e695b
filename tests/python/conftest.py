"""Fixtures for the tests of the package."""

import os

import pytest

import weft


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
