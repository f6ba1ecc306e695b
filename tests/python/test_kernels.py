import pickle
import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import weft

SCALE = weft.Kernel("""
struct Params { gain: f32, shift: vec2f }
override WIDTH = 64u;
override EXTRA = 0.0;
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(WIDTH) fn scale(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = params.gain * x[id.x] + params.shift.y + EXTRA;
}""")
COUNT = weft.Kernel("""
@group(0) @binding(0) var<uniform> step: u32;
@group(0) @binding(1) var<storage, read_write> total: atomic<u32>;
@compute @workgroup_size(1) fn count() { atomicAdd(&total, step); }""")
SHAPES = weft.Kernel("""
struct Light { place: vec3f, on: u32 }
struct Scene { n: i32, turn: mat2x3f, lights: array<Light, 2>, points: array<vec3u> }
@group(0) @binding(0) var<storage> scene: Scene;
@group(0) @binding(1) var<storage, read_write> points: array<vec3f>;
@compute @workgroup_size(1) fn main() {
    let last = scene.points[arrayLength(&scene.points) - 1];
    points[0] = scene.turn[1] + scene.lights[1].place + vec3f(last);
}""")

X = np.arange(200, dtype=np.float32)
DOUBLE = {"gain": 2, "shift": (0, 1)}
SCENE = {
    "n": -1,
    "turn": [[1, 2, 3], [4, 5, 6]],
    "lights": [{"place": (7, 8, 9), "on": True}, {"place": np.arange(3), "on": 5}],
    "points": [[10, 11, 12], [13, 14, 15]],
}


def test_numpy_arrays_are_used_in_place(device):
    y = np.zeros_like(X)
    SCALE.run({"params": DOUBLE, "x": X, "y": y}, threads=X.size, device=device)
    assert_array_equal(y, 2 * X + 1)


def test_device_arrays_and_both_kinds_at_once(device):
    y, z = device.zeros(X.size, np.float32), np.zeros_like(X)
    SCALE.run({"params": DOUBLE, "x": device.array(X), "y": y}, threads=129)
    assert_array_equal(y.numpy(), np.where(X < 192, 2 * X + 1, 0))
    SCALE.run({"params": DOUBLE, "x": y[64:128], "y": z}, groups=1)
    assert_array_equal(z[:64], 4 * X[64:128] + 3)


def test_overrides_survive_pickling():
    kernel = pickle.loads(pickle.dumps(weft.Kernel(SCALE.source, None, {"WIDTH": 2, "EXTRA": 0.5})))
    y = np.zeros_like(X)
    kernel.run({"params": DOUBLE, "x": X, "y": y}, groups=2, device="cpu")
    assert y[:5].tolist() == [1.5, 3.5, 5.5, 7.5, 0]
    assert repr(kernel) == "<Kernel scale(params: Params, x: array<f32>, y: array<f32>)>"


def test_values_are_packed_by_wgsls_layout_rules():
    expected = struct.pack(
        "i12x 3f4x3f4x 3fI3fI 3I4x3I4x", -1, *range(1, 10), 1, 0, 1, 2, 5, *range(10, 16)
    )
    assert SHAPES.pack("scene", SCENE).tobytes() == expected
    points = np.zeros((1, 4), np.float32)
    SHAPES.run({"scene": SCENE, "points": points}, groups=1, device="cpu")
    assert points.tolist() == [[17, 20, 23, 0]]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"m": 1}, ValueError, "scene has no field 'm'"),
        ({"n": 1.5}, TypeError, "scene.n is i32"),
        ({"n": 2**31}, ValueError, "cannot hold 2147483648"),
        ({"points": [[-1, 0, 0]]}, ValueError, "cannot hold"),
        ({"points": 3}, TypeError, "takes a sequence"),
        ({"turn": np.ones((3, 2))}, ValueError, r"of shape \(2, 3\)"),
        ({"lights": [{}, {}]}, ValueError, r"lights\[0\] needs a value for 'place'"),
        ({"lights": [1, 2]}, TypeError, "takes a dict"),
        ({"lights": [{}]}, ValueError, "has 1 values"),
    ],
)
def test_values_that_do_not_fit(change, error, message):
    with pytest.raises(error, match=message):
        SHAPES.pack("scene", SCENE | change)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"x": np.arange(200.0)}, TypeError, "takes float32, not float64"),
        ({"x": X.astype(">f4")}, TypeError, "takes float32"),
        ({"x": X[:0]}, ValueError, "is empty"),
        ({"x": X[::2]}, ValueError, "not consecutive"),
        ({"y": [0.0]}, TypeError, "writes 'y'"),
        ({"y": np.broadcast_to(X, 200)}, ValueError, "read-only"),
        ({"z": X}, ValueError, "no variable named 'z'"),
    ],
)
def test_arguments_that_do_not_fit(change, error, message):
    with pytest.raises(error, match=message):
        SCALE.run({"params": DOUBLE, "x": X, "y": X.copy()} | change, threads=1, device="cpu")


def test_other_mistakes():
    with pytest.raises(weft.ArgumentError, match="'y'"):
        SCALE.run({"params": DOUBLE, "x": X}, threads=1, device="cpu")
    with pytest.raises(TypeError, match="either threads or groups"):
        SCALE.run({})
    with pytest.raises(ValueError, match="padded to 4"):
        SHAPES.run({"scene": SCENE, "points": np.zeros((4, 3), np.float32)}, groups=1)
    with pytest.raises(ValueError, match="none is named 'main'"):
        weft.Kernel(SCALE.source, "main")
    with pytest.raises(weft.SourceError) as caught:
        weft.Kernel("fn f() {\n  let a = b;\n}", name="f.wgsl")
    assert (caught.value.file, caught.value.line, caught.value.column) == ("f.wgsl", 2, 11)


def test_a_batch_replays_with_changing_parameters(device):
    step, total, seen = device.array(COUNT.pack("step", 1)), *(device.zeros(1, "u4") for _ in "ab")
    batch = weft.Batch(device)
    batch.fill(total, 7)
    for _ in range(10):
        batch.add(COUNT, {"step": step, "total": total}, groups=(2, 3))
    batch.copy(seen, total)
    for value in (1, 2, 3):
        step.write(COUNT.pack("step", value))
        ticket = batch.submit()
        assert ticket.wait()
        assert ticket.done()
        assert int(seen[0]) == 7 + 60 * value


def test_indirect_dispatch(device):
    groups, total = device.array(np.uint32([3, 2, 1])), device.zeros((), np.uint32)
    batch = weft.Batch(device)
    batch.add(COUNT, {"step": 1, "total": total}, groups=groups)
    batch.submit()
    groups[2] = 10
    batch.submit()
    assert int(total) == 66


def test_timings():
    cpu = weft.Device("cpu")
    arguments = {"step": 1, "total": cpu.zeros((), np.uint32)}
    with cpu.timing() as timings:
        COUNT.run(arguments, groups=9)
        COUNT.run(arguments, groups=9)
    assert timings["count"].count == 2
    batch = weft.Batch(cpu, timed=True)
    batch.add(COUNT, arguments, groups=9)
    batch.submit()
    assert [0 < seconds < 10 for seconds in batch.seconds()] == [True]


def test_steps_that_a_batch_refuses():
    batch = weft.Batch("cpu")
    doubles = batch.device.zeros(4)
    with pytest.raises(TypeError, match="must be a DeviceArray"):
        batch.add(COUNT, {"step": 1, "total": np.zeros(1, np.uint32)}, groups=1)
    with pytest.raises(ValueError, match="repeats 4 bytes"):
        batch.fill(doubles, 1.0)
    with pytest.raises(ValueError, match="cannot copy"):
        batch.copy(doubles, doubles[:2])
    assert len(batch) == 0


def test_a_pipeline_is_planned_and_run_in_chunks():
    x, y = np.arange(1 << 18, dtype=np.float32), np.zeros(1 << 18, np.float32)
    between, split = weft.Temporary(x.nbytes), dict.fromkeys("xy", weft.Split(1))
    pipeline = weft.Pipeline()
    for label, source, target in [("first", x, between), ("second", between, y)]:
        arguments = {"params": DOUBLE, "x": source, "y": target}
        pipeline.add(SCALE, arguments, threads=x.size, split=split, label=label)
    options = {"device": "cpu", "limits": "max_binding_size=256KiB"}
    plan = pipeline.run(plan=True, **options)
    assert [(step.label, step.chunks >= 4) for step in plan.steps] == [
        ("first", True),
        ("second", True),
    ]
    assert "second" in str(plan)
    assert not y.any()
    for _ in range(2):
        x += 1
        pipeline.run(**options)
        assert_array_equal(y, 4 * x + 3)
