"""weft.pairs against NumPy. The kernels on each device are tested in C."""

import math

import numpy as np
import pytest

import weft

CPU = {"device": "cpu:interp"}
FUNCTIONS = {**vars(np), "erf": np.vectorize(math.erf), "k": 0.75, "n": 3}

# Each takes another way through the rewriting of a formula.
FORMULAS = [
    "q_i * q_j / r",
    "-k * q_i * q_j / (4 * pi * k * r)",
    "q_j * (x_j - x_i) / r**3",
    "q_i / r / r / (r * r) + r**2",
    "(k / r)**12 - 2 * (k / r)**6",
    "q_j * r**-5 + r**7 + r**2.5 + r**n + r**17",
    "q_i / sqrt(r**2 + k) / q_j",
    "(q_i * q_j)**2 / (q_i * r) * (q_i + k)",
    "(q_i / r) * (q_i / r) * sqrt(q_j) / (1 / r)",
    "q_i * q_j * erf(k * r) * exp(-r) / r",
    "where((r < 2) & (label_i != label_j), 1 / r, 0)",
    "x_i + y_i + z_i + q_i + label_i + y_j * label_j",
    "r < 1.5",
    "q_i",
    "q_j",
    "n",
]


def cloud(count, seed=0):
    rng = np.random.default_rng(seed)
    fields = dict(zip("xyz", rng.uniform(-2, 2, (3, count)), strict=True))
    fields["q"] = rng.uniform(0.5, 2, count)
    rounded = {name: x.astype("f4").astype("f8") for name, x in fields.items()}
    return rounded | {"label": rng.integers(0, 3, count)}


def matrix_of(text, a, b):
    names = {f"{name}_i": x[:, None] for name, x in a.items()}
    names |= {f"{name}_j": x[None] for name, x in b.items()}
    r = np.sqrt(sum((names[f"{axis}_i"] - names[f"{axis}_j"]) ** 2 for axis in "xyz"))
    return np.broadcast_to(eval(text, FUNCTIONS, {**names, "r": r}), r.shape).astype(float)


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_gives_numpys_matrix_and_sums(text, precision):
    a, b = cloud(150), cloud(140, seed=1)
    wanted = matrix_of(text, a, b)
    options = {"numbers": {"k": np.float64(0.75), "n": 3}, "precision": precision, **CPU}
    for reduce, axis in ("none", ()), ("rows", 1), ("all", None):
        got = weft.pairs(text, a, b, reduce=reduce, **options)
        assert got.dtype == f"float{precision[1:]}"
        scale = (np.abs(wanted) + 1).sum(axis)
        assert (np.abs(got - wanted.sum(axis)) <= 40 * np.finfo(got.dtype).eps * scale).all()


def test_one_over_r_is_within_four_ulp(device):
    a, b = cloud(200), cloud(200, seed=1)
    got = weft.pairs("1 / r", a, b, precision="f32", device=device)
    assert (np.abs(got - matrix_of("1 / r", a, b)) <= 4 * np.spacing(got)).all()


def test_one_set_counts_pairs_as_asked():
    points = {"name": list("abcde")}
    choices = [{}, {"once": True}, {"self_pairs": True}, {"once": True, "self_pairs": True}]
    totals = [weft.pairs("1", points, reduce="all", **choice, **CPU) for choice in choices]
    assert totals == [20, 10, 25, 15]
    assert isinstance(totals[0], np.float64)


def test_points_come_in_any_layout_and_type():
    places = np.array([[0, 0], [3, 4], [6, 8]])
    wanted = [[0, 5, 10], [5, 0, 5], [10, 5, 0]]
    for dtype in "i1", "u2", ">i4", "i8", "f2", ">f4", "f8":
        got = weft.pairs("r", places.astype(dtype), **CPU)
        assert got.tolist() == wanted
        assert got.dtype == ("f4" if dtype in ("f2", ">f4") else "f8")
    records = np.array([(True, 0, 0), (False, 3, 4), (True, 6, 8)], "?,f4,f8")[::-1]
    got = weft.pairs("r * f0_j", records, coordinates=["f1", "f2"], reduce="rows", **CPU)
    assert got.tolist() == [10, 10, 10]


def test_out_may_be_strided_or_mapped(tmp_path):
    a, b = cloud(70), cloud(900, seed=1)
    wanted = weft.pairs("r", a, b, precision="f32", **CPU)
    whole = np.zeros((900, 140), "f4")
    for out in whole.T[::2], np.memmap(tmp_path / "m", "f4", "w+", shape=(70, 900)):
        assert weft.pairs("r", a, b, out=out, budget="32K", **CPU) is out
        assert np.array_equal(out, wanted)
    assert not whole.T[1::2].any()


def test_a_skewed_lattice_far_from_the_origin_keeps_its_distances_in_f32():
    lattice = weft.Lattice((3, 4, 50), [[1, 0, 0], [0.5, 1, 0], [0, 0.1, 0.2]], 1e9)
    charges = {name: x + 1e9 * (name in "xyz") for name, x in cloud(20).items()}
    points = dict(zip("xyz", lattice.points().reshape(-1, 3).T, strict=True))
    got = weft.pairs("q_j / r", lattice, charges, reduce="rows", precision="f32", **CPU)
    np.testing.assert_allclose(
        got, matrix_of("q_j / r", points, charges).sum(1).reshape(3, 4, 50), 1e-5
    )


def test_a_plan_allocates_no_result():
    plan = weft.pairs("r", np.broadcast_to(0.0, (10**6, 3)), budget="64M", plan=True, **CPU)
    assert plan.steps[0].label == "pair matrix"
    assert plan.peak_memory <= 64 << 20


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        ("m_i / r", {}, weft.SourceError, "no field 'm'"),
        ("x / r", {}, weft.SourceError, "write x_i"),
        ("sum(r)", {}, weft.SourceError, "cannot hold a reduction"),
        ("r", {"coordinates": ["x", "w"]}, weft.SourceError, "'w'"),
        ("r", {"coordinates": "xy"}, ValueError, "list of one to three"),
        ("r", {"reduce": "sum"}, ValueError, "reduce is"),
        ("r * k", {"numbers": {"k": np.ones(2)}}, weft.ArgumentError, "plain number"),
        ("r", {"numbers": {"r": 1}}, weft.ArgumentError, "r is the distance"),
        ("r", {"out": np.zeros((2, 2)), "precision": "f32"}, TypeError, "precision"),
        ("r * short_i", {}, weft.ArgumentError, "shape"),
        ("id_i == id_j", {"precision": "f32"}, weft.ArgumentError, "16777217"),
    ],
)
def test_what_is_wrong_is_named(text, options, error, message):
    points = {"x": [0.0, 1.0], "id": [2**24, 2**24 + 1], "short": [1.0]}
    with pytest.raises(error, match=message):
        weft.pairs(text, points, **options, **CPU)
