"""`weft orbital`: which fields, on which grid, into which file."""

import copy
import csv
import re
from pathlib import Path

import numpy as np
import pytest
from molecules import ATOMS, Molecule, assert_close

CLOSED, OPEN = Molecule("spdf"), Molecule(beta=True)
POINTS = np.random.default_rng(1).normal(size=(9, 3))


@pytest.fixture
def orbital(weft):
    def run(*words, molecule=CLOSED, **options):
        Path("m.molden").write_text(molecule.text())
        np.save("p.npy", POINTS)
        return weft("orbital", "m.molden", *words, **options)

    return run


def read_cube(text):
    """Its points, and its values of shape (fields, points)."""
    lines = text.splitlines()
    atoms, *origin = (float(word) for word in lines[2].split()[:4])
    axes = np.array([line.split() for line in lines[3:6]], float)
    counts = axes[:, 0].astype(int)
    words = " ".join(lines[6 + abs(int(atoms)) :]).split()
    fields = int(words[0]) if atoms < 0 else 1
    values = np.array(words[fields + 1 if atoms < 0 else 0 :], float).reshape(-1, fields).T
    return origin + np.indices(counts).reshape(3, -1).T @ axes[:, 1:], values


def test_a_cube_file_is_centred_on_the_molecule(orbital):
    points, values = read_cube(orbital("--mo", "homo", "--grid", "13").stdout)
    assert_close(values, CLOSED.at(points)[[2]], 1e-5)
    atoms = np.array([atom[2] for atom in ATOMS])
    assert np.allclose(points.min(0) - atoms.min(0), atoms.max(0) - points.max(0), atol=1e-5)
    assert np.all(points.max(0) - atoms.max(0) >= 3.9999)


def test_several_orbitals_go_to_one_file_of_each_kind(orbital):
    choice = ["--mo", "LUMO+1,1,homo-1", "--grid", "12"]
    for path in ("v.cube", "v.npy", "v.csv"):
        orbital(*choice, "-o", path)
    text = Path("v.cube").read_text()
    assert text.splitlines()[9].split() == ["3", "5", "1", "2"]
    points, values = read_cube(text)
    wanted = CLOSED.at(points)[[4, 0, 1]]
    assert_close(values, wanted, 1e-5)
    assert np.load("v.npy").dtype == np.float32
    assert_close(np.load("v.npy"), wanted.reshape(3, 12, 12, 12), 2e-6)
    assert Path("v.csv").read_text().startswith("x,y,z,value_5,value_1,value_2\n")
    assert_close(np.loadtxt("v.csv", delimiter=",", skiprows=1), np.c_[points, wanted.T], 1e-6)


def test_a_grid_can_be_given_exactly_or_taken_from_a_skewed_cube(orbital):
    exact = ["--grid", "11", "--spacing", "0.5", "--origin", "-2,-3,-2.5", "--precision", "f64"]
    orbital("--mo", "2", *exact, "-o", "v.npy")
    points = [-2, -3, -2.5] + 0.5 * np.indices((11,) * 3).reshape(3, -1).T
    assert_close(np.load("v.npy").ravel(), CLOSED.at(points)[1], 1e-13)
    Path("s.cube").write_text("\n\n0 -1 -1 -1\n2 1 .2 0\n3 0 .7 .1\n1 .3 0 1\n1 2 3 4 5 6\n")
    points, values = read_cube(orbital("--mo", "2", "--like", "s.cube").stdout)
    assert np.allclose(points[-1], [0, 0.6, -0.8])
    assert_close(values, CLOSED.at(points)[[1]], 1e-5)


def test_points_come_from_a_table_and_get_a_value_column(orbital):
    for extra, columns in [("name", "z name x y value"), ("value", "x y z value")]:
        rows = "".join(f"{z},7,{x},{y}\n" for x, y, z in POINTS)
        Path("p.csv").write_text(f"z,{extra},x,y\n{rows}")
        table = list(csv.DictReader(orbital("--mo", "4", "--points", "p.csv").stdout.splitlines()))
        assert list(table[0]) == columns.split()
        assert_close(np.array([float(row["value"]) for row in table]), CLOSED.at(POINTS)[3], 1e-13)
    Path("p.csv").write_text("x,y,z\n")
    assert orbital("--mo", "4", "--points", "p.csv").stdout == "x,y,z,value\n"
    Path("p.csv").write_text("x,y,z\n1,2,3\n1,,3\n")
    assert "point 2 of 2 has no finite y" in orbital("--mo=4", "--points=p.csv", status=1).stderr


def test_densities_follow_the_occupations(orbital):
    restricted_open = copy.copy(CLOSED)
    restricted_open.occupations = [2, 1.5, 1, 0.5, 0, 0]
    for molecule, alpha, beta in [
        (OPEN, [1, 1, 1] + [0] * 9, [0] * 6 + [1, 1, 0, 0, 0, 0]),
        (restricted_open, [1, 0.75, 1, 0.25, 0, 0], [1, 0.75, 0, 0.25, 0, 0]),
    ]:
        up, down = np.array([alpha, beta]) @ molecule.at(POINTS) ** 2
        for spin, wanted in [
            ("", up + down),
            ("alpha", up),
            ("beta", down),
            ("difference", up - down),
        ]:
            choice = ["--spin", spin] if spin else []
            orbital("--density", *choice, "--points", "p.npy", "-o", "v.npy", molecule=molecule)
            assert_close(np.load("v.npy"), wanted, 1e-12)
    orbital("--density", "--spin", "difference", "--grid", "12", "-o", "v.npy")
    assert not np.load("v.npy").any()


def test_many_orbitals_take_several_launches(orbital):
    orbital("--mo", ",".join("123456" * 50), "--points", "p.npy", "-o", "v.npy")
    assert_close(np.load("v.npy"), np.tile(CLOSED.at(POINTS), (50, 1)), 1e-13)
    choice = ["--mo", ",".join("123" * 100), "--grid", "7", "-o", "v.npy"]
    orbital(*choice)
    values = np.load("v.npy")
    assert values.any()
    assert np.array_equal(values, np.tile(values[:3], (100, 1, 1, 1)))


def test_a_density_integrates_to_its_electrons(orbital):
    orbital("--density", "--spacing", "0.22", "-o", "v.npy")
    assert np.load("v.npy").sum(dtype=float) * 0.22**3 == pytest.approx(6, rel=1e-4)


def test_frontier_orbitals_go_by_occupation_and_energy_not_by_place(orbital):
    def number(name, molecule, *words):
        done = orbital("--mo", name, "--grid", "2", *words, molecule=molecule)
        return int(re.search(r"^orbital (\d+):", done.stderr, re.M)[1])

    by_symmetry, natural = copy.copy(CLOSED), copy.copy(CLOSED)
    by_symmetry.energies, by_symmetry.occupations = [-1, 3, -5, -2, 1, 2], [2, 0, 2, 2, 0, 0]
    natural.energies, natural.occupations = [0] * 6, [0.01, 0.08, 0.02, 1.92, 1.99, 1.98]
    names = ["homo-1", "homo", "lumo", "lumo+1"]
    assert [number(name, by_symmetry) for name in names] == [4, 1, 5, 6]
    assert [number(name, natural) for name in names] == [6, 4, 2, 3]
    assert [number(name, OPEN, "--spin", "beta") for name in [*names, "2"]] == [7, 8, 9, 10, 2]
    assert number("homo", OPEN) == 3
    assert re.search(r"^ +8 +beta .* homo", orbital("--list", molecule=OPEN).stdout, re.M)


def test_lobes_close_however_low_their_level(orbital):
    report = orbital("--mo", "1", "--iso", "1e-7", "--grid", "30", "-o", "lobes.ply").stdout
    assert re.fullmatch(r"level 1e-07: .* volume .*\nlevel -1e-07: .* volume .*\n", report)
    assert orbital("--density", "--grid", "20", "-o", "d.obj").stdout.count("level") == 1
    assert "\nf " in orbital("--mo", "1", "--iso", "0.1", "--grid", "20").stdout


def test_a_picture_lowers_the_level_for_a_diffuse_orbital(weft):
    # The wide Gaussian has 7% of its square above 0.02, and 64% above 0.01.
    for exponent, level in [(0.5, "0.05"), (0.01, "0.01")]:
        Path("s.molden").write_text(
            f"[Atoms] AU\nH 1 1 0 0 0\n[GTO]\n1\ns 1\n{exponent} 1\n[MO]\nOccup=1\n1 1\n"
        )
        done = weft("orbital", "s.molden", "--mo=homo", "--grid=20", "--size=64", "-o", "s.png")
        assert done.stdout.startswith(f"level {level}: ")
        assert Path("s.png").read_bytes().startswith(b"\x89PNG")


def test_a_plan_shows_the_three_steps_and_writes_nothing(orbital):
    huge = ["--mo", "homo", "--grid", "1024", "--budget", "256MiB", "--plan"]
    steps = orbital(*huge, "-o", "x.ply").stdout.splitlines()[1:4]
    assert [step.split("  ")[0] for step in steps] == [
        "orbital grid",
        "isosurface at 0.05",
        "isosurface at -0.05",
    ]
    assert "orbital grid" in orbital(*huge, "-o", "x.npy").stdout
    assert "orbitals at points" in orbital("--mo", "1", "--points", "p.npy", "--plan").stdout
    assert not list(Path().glob("x.*"))


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "one of --mo, --density and --list"),
        ("--mo 1 --density", 2, "one of --mo, --density and --list"),
        ("--mo top", 2, "'top' names no orbital"),
        ("--mo 1,", 2, "'' names no orbital"),
        ("--mo 1 --spin up", 2, "--spin takes alpha or beta"),
        ("--mo 1 --grid 1", 2, "from 2 up"),
        ("--mo 1 --grid 9 --spacing 1", 2, "--grid or --spacing"),
        ("--mo 1 --spacing -1", 2, "above 0"),
        ("--mo 1 --grid 9 --points p.npy", 2, "--points gives all the points"),
        ("--mo 1 --points p.npy -o v.cube", 2, ".csv or .npy"),
        ("--mo 1,2 -o v.png", 2, "shows one orbital"),
        ("--mo 1 -o v.txt2", 2, "the output must be"),
        ("--mo 0", 1, "they run from 1 to 6"),
        ("--mo homo-3", 1, "3 orbitals are occupied and 3 are empty"),
        ("--mo 1 --grid 100000000 -o v.ply", 1, "too large"),
        ("--mo 1 --budget 1KiB -o v.npy", 1, "budget"),
    ],
)
def test_refusals(orbital, words, status, message):
    assert message in orbital(*words.split(), status=status).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["m.molden", "p.npy"]
