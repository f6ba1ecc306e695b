"""weft.evaluate on Dask arrays, in this process and on a cluster of two others."""

import os
import subprocess
import sys

import numpy as np
import pytest

import weft

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
pytest.importorskip("hypothesis")

from hypothesis import given  # noqa: E402
from hypothesis import strategies as st  # noqa: E402
from programs import REDUCTIONS, programs, reduction, seeded  # noqa: E402

X = np.random.default_rng(0).normal(2, 1, (12, 10))


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def lazily(text, inputs, **options):
    result = weft.evaluate(text, inputs, **{"device": "cpu:interp", **options})
    assert isinstance(result, da.Array)
    value = result.compute()
    assert (value.dtype, value.shape) == (result.dtype, result.shape)
    return value


@st.composite
def chunked(draw, array):
    """Cut anywhere, into blocks that may be empty."""
    cuts = [sorted(draw(st.lists(st.integers(0, side), max_size=2))) for side in array.shape]
    sizes = [np.diff([0, *at, side]).tolist() for at, side in zip(cuts, array.shape, strict=True)]
    return da.from_array(array, tuple(map(tuple, sizes)))


@seeded(30)
@given(programs(most=500), st.data())
def test_random_formulas_in_random_chunks(program, data):
    inputs = dict(program.inputs)
    for name in {*inputs} - {"n"}:
        if name == "x" or data.draw(st.booleans()):
            inputs[name] = data.draw(chunked(inputs[name]))
    text = f"_x = x\n{program.text}"
    results = weft.evaluate(text, inputs, device="cpu:interp", outputs=program.statements)
    for name, value in dask.compute(results)[0].items():
        assert (value.dtype, value.shape) == (results[name].dtype, results[name].shape)
        program.statements[name].check(value)


@pytest.mark.parametrize(("dtype", "axis"), [(np.float16, None), (np.float64, 0), (np.uint8, None)])
@pytest.mark.parametrize("function", REDUCTIONS.split())
def test_every_reduction(function, dtype, axis):
    x = np.array([[1, 3, 2, 1], [2, 1, 3, 1], [1, 2, 0, 3], [2, 0, 3, 2]], dtype)
    if x.dtype.kind == "f":
        x[:2, :1] = np.nan  # one whole block
    text = f"{function}(x, axis={axis})"
    got = lazily(text, {"x": da.from_array(x, ((2, 1, 1), (1, 3)))})
    reduction(text, function, x, {"axis": axis}).check(got)


def test_reductions_inside_a_formula():
    text = "d = x - mean(x, axis=0); d / std(d, axis=-1, ddof=1, keepdims=True) + max(w) * pi * k"
    w = np.arange(10.0)
    d = X - X.mean(0)
    expected = d / d.std(-1, ddof=1, keepdims=True) + 9 * np.pi * 2
    got = lazily(text, {"x": da.from_array(X, (5, 3)), "w": w, "k": 2})
    np.testing.assert_allclose(got, expected, rtol=1e-14)


@pytest.mark.parametrize(("dtype", "mean"), [(np.float32, 1e6), (np.float64, 1e14)])
def test_a_large_mean_cancels_nothing_in_a_variance(dtype, mean):
    x = (mean + np.random.default_rng(1).normal(size=3000)).astype(dtype)
    got = lazily("var(x)", {"x": da.from_array(x, 70)})
    assert got == pytest.approx(np.var(x.astype(float) - mean), rel=4 * float(np.finfo(dtype).eps))


@pytest.mark.parametrize(
    "values", [[1e308] * 4, [1e200, -1e200, 1, 2], [np.inf, 1, 2, 3], [np.nan, np.nan, 1, 2]]
)
@pytest.mark.parametrize("function", ["var", "nanvar"])
def test_variances_at_the_edges_of_the_range(function, values):
    got = lazily(f"{function}(x)", {"x": da.from_array(np.array(values), 2)})
    with np.errstate(all="ignore"):
        np.testing.assert_equal(got, getattr(np, function)(values))
    assert type(got) is np.float64


def test_many_blocks_merge_in_a_tree():
    x = np.random.default_rng(2).normal(size=(9, 12))
    with dask.config.set(split_every=4):
        got = lazily("argmin(x) + std(x, axis=1)", {"x": da.from_array(x, 2)})
    np.testing.assert_allclose(got, x.argmin() + x.std(1), rtol=1e-14)


def test_blocks_on_a_device_give_blocks_on_the_host():
    x = da.from_array(X, 6).map_blocks(weft.Device("cpu:interp").array, meta=X[:0])
    np.testing.assert_allclose(lazily("x - mean(x)", {"x": x}), X - X.mean(), atol=1e-14)


def test_the_first_extreme_in_c_order_wins_across_blocks():
    x = np.zeros((4, 4))
    x[1, 0] = x[0, 3] = 1
    assert lazily("argmax(x)", {"x": da.from_array(x, 2)}) == 3


def test_numbers_stay_weak_and_scalars_keep_their_types():
    x = da.ones(4, dtype=np.float32, chunks=2)
    assert lazily("x * a + 1e999", {"x": x, "a": 0.5}).dtype == np.float32
    assert lazily("x * a", {"x": x, "a": np.float64(0.5)}).dtype == np.float64
    assert lazily("_ = x; sum(2) + a", {"x": x, "a": 1}) == 3
    assert lazily("round(`a b` / 3, 2)", {"a b": x.sum()}) == np.float32(1.33)


def test_a_formula_keeps_its_precision():
    x = da.from_array(np.array([16777217.0, 16777217.0]), 1)
    assert weft.Formula("sum(x - 16777216)", "f32").evaluate({"x": x}).compute() == 0
    assert lazily("sum(x - 16777216)", {"x": x}) == 2


def test_a_block_is_one_task_and_equal_calls_share_their_tasks():
    x = da.from_array(X, (4, 5))
    first, again, other = (weft.evaluate("sin(x) * k + x^2", {"x": x, "k": k}) for k in (1, 1, 1.0))
    assert len(first.dask) - len(x.dask) == x.npartitions
    assert first.name == again.name != other.name


def test_host_arrays_are_cut_as_the_dask_arrays_are():
    result = weft.evaluate("x + y + z", {"x": da.from_array(X, (5, 4)), "y": X, "z": X[:, :1]})
    assert result.chunks == ((5, 5, 2), (4, 4, 2))


def test_faults_are_raised_at_once_with_their_place():
    x = da.from_array(X, 5)
    with pytest.raises(weft.SourceError, match="did you mean 'gain'") as caught:
        weft.evaluate("a = x\na * gian", {"x": x, "gain": 2})
    assert (caught.value.line, caught.value.column) == (2, 5)
    with pytest.raises(weft.Error, match=r"\(12, 10\).*\(3,\)"):
        weft.evaluate("x + y", {"x": x, "y": np.ones(3)})
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        weft.evaluate("x + 1", {"x": x[x > 2]})
    with pytest.raises(TypeError, match="'x' has masked blocks"):
        weft.evaluate("x + 1", {"x": da.ma.masked_less(x, 2)})
    with pytest.raises(TypeError, match="'field' is lazy"):
        weft.isosurface(da.ones((2, 2, 2)), 0.5)
    for option in ({"out": X.copy()}, {"plan": True}, {"progress": print}):
        with pytest.raises(TypeError, match=f"takes no '{next(iter(option))}'"):
            weft.evaluate("x + 1", {"x": x}, **option)


def test_nanargmin_of_only_nans_is_an_error():
    with pytest.raises(weft.Error, match="all elements are NaN"):
        lazily("nanargmin(x)", {"x": da.full(4, np.nan, chunks=2)})


def test_on_every_device(device):
    x = X.astype(np.float32)
    got = lazily("mean(x * x)", {"x": da.from_array(x, (6, 10))}, device=device, budget="8MiB")
    np.testing.assert_allclose(got, np.mean(x * x), rtol=1e-6)


@pytest.mark.skipif(not os.path.exists("/proc/self/maps"), reason="it reads Linux's /proc")
def test_building_a_graph_computes_nothing_and_loads_nothing():
    script = """if True:
        import sys, numpy, weft
        weft.Formula("x + 1").describe({"x": numpy.ones(3)})
        assert "dask" not in sys.modules
        import dask.array as da
        x = da.map_blocks(lambda: sys.exit("computed"), chunks=((10**9,) * 9,), meta=numpy.ones(0))
        libraries = lambda: {line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}
        before = libraries()
        for device in ("auto", "cuda:7"):
            result = weft.evaluate("(x - mean(x)) / std(x) + argmax(x)", {"x": x}, device=device)
            assert result.shape == (9 * 10**9,)
        assert libraries() == before, libraries() - before
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_on_a_cluster_of_two_processes(tmp_path):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    )
    with cluster, distributed.Client(cluster) as client:
        assert len({os.getpid(), *client.run(os.getpid).values()}) == 3
        workers = sorted(client.nthreads())
        x = da.from_array(X, (3, 5))
        formula = weft.Formula("z = (x - mean(x)) / std(x, axis=0); at = argmax(z * w)")
        results = client.compute(formula.evaluate({"x": x, "w": X[0]}, outputs=["z", "at"]))
        z = (X - X.mean()) / X.std(0)
        np.testing.assert_allclose(results.result()["z"], z, rtol=1e-13)
        assert results.result()["at"] == np.argmax(z * X[0])

        # Each worker's own environment chooses its device.
        for worker, device in zip(workers, ["cpu:interp", "cpu:9"], strict=True):
            client.run(lambda id=device: os.environ.update(WEFT_DEVICE=id), workers=[worker])
        doubled, tripled = (weft.evaluate("k * x", {"x": x, "k": k}) for k in (2, 3))
        assert np.array_equal(client.compute(doubled, workers=workers[:1]).result(), 2 * X)
        with pytest.raises(weft.Error, match="cpu:9"):
            client.compute(tripled, workers=workers[1:]).result()
