"""CUDA tensors of PyTorch, CuPy and JAX. Each needs its library and a GPU, and can run alone."""

import functools
import gc
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import weft

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
COUNT = 1 << 20
SPIN_CYCLES = 100_000_000

# Takes tens of milliseconds to fill y with a value.
SLOW_FILL = weft.Kernel("""
@group(0) @binding(0) var<storage, read_write> y: array<f32>;
@group(0) @binding(1) var<uniform> value: f32;
@compute @workgroup_size(256) fn fill(@builtin(local_invocation_index) lane: u32) {
    var late = 0.0;
    for (var i = 0; i < 5000000; i++) { late = late * 0.5 + value * 0.5; }
    for (var i = lane; i < arrayLength(&y); i += 256) { y[i] = round(late); }
}""")


class Torch:
    def __init__(self):
        self.library = pytest.importorskip("torch")
        self.from_dlpack = self.library.from_dlpack

    def upload(self, x):
        return self.library.from_numpy(x).cuda()

    def download(self, tensor):
        return tensor.cpu().numpy()

    def address(self, tensor):
        return tensor.data_ptr()

    def stream(self):
        return self.library.cuda.stream(self.library.cuda.Stream())

    def stall(self):
        self.library.cuda._sleep(SPIN_CYCLES)


class CuPy:
    def __init__(self):
        self.library = cupy = pytest.importorskip("cupy")
        self.from_dlpack, self.upload, self.download = cupy.from_dlpack, cupy.asarray, cupy.asnumpy
        self.spin = cupy.RawKernel(
            'extern "C" __global__ void spin() '
            f"{{ long long end = clock64() + {SPIN_CYCLES}; while (clock64() < end); }}",
            "spin",
        )

    def address(self, tensor):
        return tensor.data.ptr

    def stream(self):
        return self.library.cuda.Stream(non_blocking=True)

    def stall(self):
        self.spin((1,), (1,), ())


class Jax:
    def __init__(self):
        self.library = jax = pytest.importorskip("jax")
        self.from_dlpack, self.upload = jax.dlpack.from_dlpack, jax.device_put
        self.download = np.asarray

    def address(self, tensor):
        return tensor.unsafe_buffer_pointer()


@functools.cache
def load(framework):
    return framework()


@pytest.fixture
def gpu():
    try:
        return weft.Device("cuda")
    except weft.UnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture(params=[Torch, CuPy, Jax])
def framework(request, gpu):
    return load(request.param)


@pytest.fixture(params=[Torch, CuPy])
def mutable(request, gpu):
    return load(request.param)


def repeat(run):
    """The first run loads kernels and allocates, which synchronises and so would hide a race."""
    for value in (1, 2, 3):
        run(value)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8, np.bool_])
def test_tensors_pass_through(framework, gpu, dtype):
    x = (np.arange(24).reshape(4, 6) % 5).astype(dtype)
    result = weft.evaluate("x * x", {"x": framework.upload(x)})
    assert result.device == gpu
    tensor = framework.from_dlpack(result)
    assert_array_equal(framework.download(tensor), x * x, strict=True)
    result.write(x)
    gpu.wait()
    assert_array_equal(weft.from_dlpack(tensor).numpy(), x, err_msg="one way or the other copied")


def test_a_round_trip_keeps_the_address(mutable):
    tensor = mutable.upload(np.arange(99, dtype=np.float32))[3:]
    assert mutable.address(mutable.from_dlpack(weft.from_dlpack(tensor))) == mutable.address(tensor)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_slices_at_odd_offsets(mutable, dtype):
    x, y = (np.arange(200).astype(dtype) for _ in range(2))
    given, filled = mutable.upload(x), mutable.upload(y)
    weft.evaluate("x + 1", {"x": given[1:62]}, filled[3:64])
    weft.evaluate("x + 1", {"x": given[5:185:3]}, filled[71:191:2])
    y[3:64], y[71:191:2] = x[1:62] + 1, x[5:185:3] + 1
    assert_array_equal(mutable.download(filled), y)


def test_an_output_may_overlap_an_input(mutable):
    x = np.arange(8 * COUNT, dtype=np.float32)
    tensor, apart = mutable.upload(x), mutable.upload(x)
    weft.evaluate("x + 1", {"x": tensor[:-1024]}, apart[1024:])
    weft.evaluate("x + 1", {"x": tensor[:-1024]}, tensor[1024:])
    assert_array_equal(mutable.download(tensor)[1024:], x[:-1024] + 1)


def test_weft_follows_the_producers_stream(mutable):
    tensor = mutable.upload(np.zeros(COUNT, np.float32))

    def run(value):
        with mutable.stream():
            mutable.stall()
            tensor[...] = value
            assert float(weft.evaluate("min(x)", {"x": tensor})) == value

    repeat(run)


def test_the_consumer_follows_weft(framework, gpu):
    array = gpu.zeros(COUNT, np.float32)

    def run(value):
        SLOW_FILL.run({"y": array, "value": value}, groups=1)
        assert not gpu.mark().done()
        assert float(framework.from_dlpack(array).min()) == value

    repeat(run)


def test_a_call_that_writes_a_tensor_has_finished(mutable):
    tensor = mutable.upload(np.zeros(COUNT, np.float32))

    def run(value):
        SLOW_FILL.run({"y": tensor, "value": value}, groups=1)
        assert float(tensor.min()) == value

    repeat(run)


def test_exported_memory_is_not_reused_under_the_consumer(mutable, gpu):
    def run(value):
        with mutable.stream():
            tensor = mutable.from_dlpack(gpu.array(np.full(COUNT, value, np.float32)))
            mutable.stall()
            copy[...] = tensor
            del tensor
            assert not float(weft.evaluate("max(x)", {"x": gpu.zeros(COUNT, np.float32)}))
            assert float(copy.min()) == value

    copy = mutable.upload(np.zeros(COUNT, np.float32))
    repeat(run)


def test_imported_memory_is_not_reused_under_weft(mutable, gpu):
    def run(value):
        array = weft.from_dlpack(mutable.upload(np.zeros(COUNT, np.float32)))
        SLOW_FILL.run({"y": array, "value": value}, groups=1)
        del array
        reused = mutable.upload(np.zeros(COUNT, np.float32))
        gpu.wait()
        assert not mutable.download(reused).any()

    repeat(run)


def test_memory_goes_back(framework, gpu):
    gc.collect()
    before = gpu.usage().used
    tensor = framework.from_dlpack(gpu.zeros(COUNT, np.float32))
    assert gpu.usage().used > before
    del tensor
    gc.collect()
    assert gpu.usage().used == before


def test_jax_arrays_are_followed_and_never_written(gpu):
    jax = load(Jax).library
    slowly = jax.jit(lambda x: jax.lax.fori_loop(0, 5000, lambda _, y: y + 1, x))

    def run(value):
        late = slowly(jax.numpy.full(COUNT, float(value)))
        assert float(weft.evaluate("min(x)", {"x": late})) == value + 5000
        with pytest.raises(ValueError, match="read-only"):
            weft.evaluate("x", {"x": late}, late)

    repeat(run)
