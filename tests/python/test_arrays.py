"""What counts as an array, and that none is copied."""

import array
import ctypes
import mmap
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import weft

X = np.arange(24, dtype=np.int32).reshape(4, 6)


def doubled(x):
    return weft.evaluate("x + x", {"x": x})


@pytest.mark.parametrize("dtype", "?bBhHiIlLqQefd")
def test_each_dtype(dtype):
    x = X.astype(dtype)
    assert_array_equal(doubled(x), x + x, strict=True)


@pytest.mark.parametrize(
    "x",
    [
        X[::-1, ::-3],
        X.astype(">f4"),
        X[:0],
        np.broadcast_to(X, (2, 4, 6)),
        np.array([(1, 2.5), (2, 3.5)], "u1,f8")["f1"],
        X.tolist(),
        array.array("h", [1, 2]),
        memoryview(X)[::2],
        (ctypes.c_double * 2)(1, 2),
        bytearray(b"ab"),
    ],
    ids=lambda x: type(x).__name__,
)
def test_layouts_and_buffers(x):
    assert_array_equal(doubled(x), np.add(x, x), strict=True)


def test_a_buffer_as_the_output():
    out = array.array("i", [0] * 6)
    assert weft.evaluate("x + 1", {"x": X[0]}, out) is out
    assert out.tolist() == [1, 2, 3, 4, 5, 6]


def test_a_record_array_as_the_inputs():
    records = np.array([(1, 2.5), (2, 3.5)], [("n", "u1"), ("x", "f8")])
    assert weft.evaluate("n * x", records).tolist() == [2.5, 7]


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.ma.masked_less(X, 3), "'x' is a masked array"),
        (X.astype(complex), "'x' has the dtype complex128"),
        (X.astype("M8[s]"), "datetime64"),
        (X.astype(object), "object"),
        (1j, "complex128"),
        ("3", "must be an array, not str"),
        (None, "not NoneType"),
    ],
)
def test_what_is_refused(x, message):
    with pytest.raises(TypeError, match=message):
        doubled(x)


def test_too_many_axes():
    with pytest.raises(ValueError, match="33 axes"):
        doubled(np.zeros((1,) * 33))


def test_pandas_columns_are_not_copied():
    pandas = pytest.importorskip("pandas")
    x = np.arange(200_000.0)
    table = pandas.DataFrame({"x": x, "n": x.astype(np.int16), "name": "a", 0: 1})
    out = np.empty_like(x)
    tracemalloc.start()
    weft.evaluate("x * pi + n", table, out)
    weft.evaluate("out - x", {"x": table["x"], "out": out}, out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table["n"].nbytes / 2
    assert_array_equal(out, x * np.pi + x.astype(np.int16) - x)
    with pytest.raises(TypeError, match="'name'"):
        weft.evaluate("name", table)
    with pytest.raises(TypeError, match="'x'"):
        doubled(pandas.Series([1, None], dtype="Int64"))


def resident_bytes(path):
    """Of this process's mappings of a file."""
    total, inside = 0, False
    with open("/proc/self/smaps") as maps:
        for line in maps:
            key, *rest = line.split()
            if not key.endswith(":"):
                inside = rest[-1] == str(path)
            elif inside and key == "Rss:":
                total += 1024 * int(rest[0])
    return total


@pytest.fixture
def ones(tmp_path):
    np.ones(16 << 20, np.float32).tofile(tmp_path / "ones")
    yield tmp_path / "ones"
    (tmp_path / "ones").unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_pages_of_maps_are_dropped(ones):
    written = np.memmap(ones, np.float32, "r+")
    weft.evaluate("x + 1", {"x": written}, written, "cpu")
    with ones.open() as file:
        raw = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    for x in (np.asarray(np.memmap(ones, np.float32, "r"))[1:], np.frombuffer(raw, np.float32)):
        assert weft.evaluate("min(x)", {"x": x}, device="cpu") == 2
        assert resident_bytes(ones) < x.nbytes / 4


def test_a_copy_on_write_map_keeps_its_changes(ones):
    private = np.memmap(ones, np.float32, "c")
    private[:] = 3
    private.flags.writeable = False
    for _ in range(2):
        assert weft.evaluate("min(x)", {"x": private}, device="cpu") == 3


def test_device_arrays_stay_on_their_device(device):
    x = device.array(X)
    result = weft.evaluate("x * gain + row", {"x": x, "gain": 2, "row": X[0]})
    assert (result.device, result.shape, result.dtype) == (device, X.shape, X.dtype)
    assert weft.evaluate("x - 1", {"x": result}, result) is result
    assert_array_equal(np.asarray(result), 2 * X + X[0] - 1, strict=True)
    assert int(weft.evaluate("max(x)", {"x": x})) == 23


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[1],
        lambda x: x[-1, -2],
        lambda x: x[::-1, None, 1::2],
        lambda x: x[..., 9:],
        lambda x: x.T[2:],
        lambda x: x[np.int8(-1), ..., None, 4:0:-3],
        lambda x: x[1:].reshape(2, -1)[:, 3],
    ],
)
def test_views_of_device_arrays(view):
    x, expected = weft.Device("cpu").array(X), X.copy()
    assert_array_equal(view(x).numpy(), view(X), strict=True)
    view(x).write(-1)
    assert_array_equal(x.numpy(), np.where(np.isin(expected, view(X)), -1, expected))


def test_fields_of_records_and_copies_between_device_arrays():
    cpu = weft.Device("cpu")
    records = cpu.zeros(4, [("flag", "u1"), ("row", "i4", (6,))])
    records["row"] = cpu.array(X)[2]
    records["flag"][::2] = 1
    assert records.numpy()["row"].tolist() == [X[2].tolist()] * 4
    assert records.numpy()["flag"].tolist() == [1, 0, 1, 0]
    with pytest.raises(ValueError, match="broadcast"):
        records["row"][0] = cpu.array(X)


def test_device_arrays_refuse_what_would_be_wrong():
    cpu = weft.Device("cpu")
    x = cpu.array(X.astype(">i4").T)
    assert_array_equal(x.numpy(), X.T, strict=True)
    for index in (9, [0, 1], True, (0, 0, 0)):
        with pytest.raises(IndexError):
            x[index]
    with pytest.raises(TypeError, match="float64"):
        x.write(np.ones(4))
    with pytest.raises(ValueError, match="not consecutive"):
        x.T.reshape(-1)
    with pytest.raises(ValueError, match="negative"):
        cpu.empty(-1)
    with pytest.raises(TypeError, match="object"):
        cpu.array([None])
    with pytest.raises((ValueError, MemoryError)):
        cpu.empty((2**40, 2**40))
    with pytest.raises(TypeError):
        weft.DeviceArray()


def test_usage_and_budget():
    cpu = weft.Device("cpu")
    before = cpu.usage().used
    part = cpu.empty(1 << 20, np.uint8)[:1]
    assert cpu.usage().used == before + (1 << 20)
    del part
    cpu.trim()
    assert cpu.usage().used == before
    cpu.set_budget(before + (4 << 20))
    try:
        with pytest.raises(weft.OutOfMemoryError, match="budget"):
            cpu.empty(1 << 20)
    finally:
        cpu.set_budget(None)


def test_the_list_of_devices():
    listed = weft.devices()
    cpu = next(each for each in listed if each.id == "cpu")
    assert (cpu.kind, "f64" in cpu.features) == ("cpu", True)
    assert weft.Device(cpu).info.name == cpu.name
    backends = {each.backend for each in listed} | {backend for backend, _ in listed.missing}
    assert backends == {"cpu", "cuda", "hip", "vulkan", "opencl", "webgpu"}
    assert all(backend in repr(listed) for backend in backends)
