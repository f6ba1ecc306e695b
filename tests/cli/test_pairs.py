"""`weft pairs`, against NumPy."""

import io
import math
from pathlib import Path

import numpy as np
import pytest

CHARGES = Path(__file__).parents[2] / "examples" / "charges.csv"
COULOMB = "q_i*q_j/r"


def write_points(name, count, seed=0):
    points = np.random.default_rng(seed).uniform(-3, 3, (count, 4))
    np.savetxt(name, points, delimiter=",", header="x,y,z,q", comments="")
    return points[:, :3], points[:, 3]


def distances(a, b):
    return np.linalg.norm(a[:, None] - b[None], axis=-1)


def coulomb_matrix(places, q):
    return np.outer(q, q) / (distances(places, places) + np.diag(np.full(len(q), np.inf)))


def test_a_total_counts_each_pair_twice_unless_told(weft):
    Path("p.csv").write_text("x,q\n0,1\n2,-3\n")
    assert float(weft("pairs", COULOMB, "p.csv", "--reduce", "all").stdout) == -3
    assert float(weft("pairs", COULOMB, "p.csv", "--reduce", "all", "--once").stdout) == -1.5
    assert float(weft("pairs", "1", "p.csv", "--reduce", "all", "--self").stdout) == 4
    assert "TWICE" in weft("pairs", "--help").stdout


def test_the_example_has_the_energy_of_a_piece_of_salt(weft):
    table = np.loadtxt(CHARGES, delimiter=",", skiprows=1, usecols=range(1, 5))
    energy = float(weft("pairs", COULOMB, CHARGES, "--reduce", "all", "--once").stdout)
    assert energy == pytest.approx(coulomb_matrix(table[:, :3], table[:, 3]).sum() / 2, rel=1e-13)


def test_row_sums_become_a_column(weft):
    places, q = write_points("p.csv", 40)
    text = weft("pairs", f"energy = {COULOMB}", "p.csv", "--reduce", "rows").stdout
    table = np.genfromtxt(io.StringIO(text), delimiter=",", names=True)
    assert table.dtype.names == ("x", "y", "z", "q", "energy")
    np.testing.assert_allclose(table["energy"], coulomb_matrix(places, q).sum(1), atol=1e-13)


def test_a_matrix_larger_than_the_budget_goes_to_its_file(weft):
    (a, qa), (b, qb) = write_points("a.csv", 700), write_points("b.csv", 500, seed=1)
    words = ["q_i*q_j*erf(w*r)/r", "a.csv", "b.csv", "w=0.4", "--reduce", "none", "-o", "m.npy"]
    assert "pair matrix" in weft("pairs", *words, "--plan").stdout
    assert not Path("m.npy").exists()
    weft("pairs", *words, "--budget", "32KiB", "--precision", "f32")
    r, matrix = distances(a, b), np.load("m.npy")
    assert matrix.dtype == np.float32
    wanted = np.outer(qa, qb) * np.vectorize(math.erf)(0.4 * r) / r
    np.testing.assert_allclose(matrix, wanted, rtol=2e-6)


def test_a_matrix_is_printed_row_by_row_over_named_coordinates(weft):
    Path("p.csv").write_text("name,East,north,x\na,0,0,9\nb,3,4,7\n")
    text = weft("pairs", "r", "p.csv", "--reduce", "none", "--coordinates", "east,north").stdout
    assert np.loadtxt(io.StringIO(text)).tolist() == [[0, 5], [5, 0]]


def test_a_potential_on_a_grid(weft):
    places, q = write_points("p.csv", 9)
    words = ["pairs", "q_j/r", "p.csv", "--reduce", "rows"]
    weft(*words, "--spacing", "1.5", "--padding", "2", "-o", "v.cube")
    lines = Path("v.cube").read_text().splitlines()
    head = np.array([line.split()[:4] for line in lines[2:6]], float)
    shape = head[1:, 0].astype(int)
    grid = np.indices(shape).reshape(3, -1).T @ head[1:, 1:] + head[0, 1:]
    assert (grid.min(0) <= places.min(0) - 2).all()
    assert (grid.max(0) >= places.max(0) + 2).all()
    wanted = (q / distances(grid, places)).sum(1)
    np.testing.assert_allclose(np.array(" ".join(lines[6:]).split(), float), wanted, atol=2e-4)
    weft(*words, "--like", "v.cube", "-o", "v.npy")
    np.testing.assert_allclose(np.load("v.npy"), wanted.reshape(shape), atol=1e-13)
    weft(*words, "--grid", "5", "-o", "v.npy")
    assert np.load("v.npy").shape == (5, 5, 5)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("r p.csv", 2, "needs --reduce"),
        ("r p.csv --reduce sum", 2, "none, rows or all"),
        ("r --reduce all", 2, "one table of points, or two"),
        ("r p.npy --reduce all", 2, "named columns"),
        ("r p.csv p.csv --reduce all --once", 2, "one set"),
        ("r p.csv p.csv --reduce rows --grid 4", 2, "one table"),
        ("r p.csv --reduce rows --grid 4 --spacing 1", 2, "only one of"),
        ("r p.csv --reduce rows -o v.cube", 2, "a cube file needs"),
        ("r p.csv --reduce all --coordinates x,y,z,q", 2, "one to three"),
        ("m_i/r p.csv --reduce all", 1, "'m'"),
        ("k/r p.csv --reduce all", 1, "<formula>:1:1: error: 'k' is not r"),
        ("r p.csv flat.csv --reduce all", 1, "'z', which the other points lack"),
        ("r*k p.csv k=1 k=2 --reduce all", 1, "'k' is given twice"),
        ("r*k p.csv k=two --reduce all", 1, "k: "),
        ("r p.csv --reduce none --budget 10 -o m.npy", 1, "budget"),
    ],
)
def test_what_is_wrong_is_named(weft, words, status, message):
    write_points("p.csv", 3)
    Path("flat.csv").write_text("x,y\n1,2\n")
    assert message in weft("pairs", *words.split(), status=status).stderr
    assert not Path("m.npy").exists()
