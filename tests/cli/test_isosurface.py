"""`weft isosurface`, with its files read back by trimesh and Pillow."""

import ctypes.util
import io
import os
import re
from pathlib import Path

import numpy as np
import pytest

trimesh = pytest.importorskip("trimesh")
Image = pytest.importorskip("PIL.Image")

AXIS = np.linspace(-2, 2, 41)
GRID = ("--spacing", "0.1", "--origin", "-2")


def two_balls():
    """At 0.5 a ball of radius 0.8 around x = 1, and at -0.5 one of radius 0.6 around x = -1."""
    x, y, z = np.ix_(AXIS, AXIS, AXIS)
    right, left = (np.sqrt((x - centre) ** 2 + y * y + z * z) for centre in (1, -1))
    return np.maximum(2.9 - 3 * right, 0) - np.maximum(2.3 - 3 * left, 0)


def write_cube(*fields):
    lines = ["two balls", "", "-1 -2 -2 -2", "41 0.1 0 0", "41 0 0.1 0", "41 0 0 0.1", "8 8 1 0 0"]
    lines.append(" ".join(map(str, [len(fields), *range(1, len(fields) + 1)])))
    lines += [f"{value:.5E}" for value in np.stack(fields, axis=-1).ravel()]
    Path("f.cube").write_text("\n".join(lines) + "\n")


def reported(text, name):
    return [float(value) for value in re.findall(rf"{name} ([-+.e\d]+)", text)]


@pytest.mark.parametrize("name", ["m.ply", "m.OBJ"])
def test_a_file_holds_both_lobes_closed_and_facing_out(weft, name):
    np.save("f.npy", two_balls().astype("f4"))
    report = weft("isosurface", "f.npy", "--iso", "0.5", "--both", *GRID, "-o", name).stdout
    mesh = trimesh.load_mesh(name, process=False)
    assert mesh.is_watertight
    assert mesh.is_winding_consistent
    for side, radius, area, volume in zip(
        (1, -1), (0.8, 0.6), reported(report, "area"), reported(report, "volume"), strict=True
    ):
        faces = mesh.faces[side * mesh.triangles_center[:, 0] > 0]
        lobe = trimesh.Trimesh(mesh.vertices, faces, process=False)
        assert (area, volume) == pytest.approx((lobe.area, lobe.volume), rel=1e-6)
        assert volume == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.02)
        outward = (mesh.vertices[faces] - [side, 0, 0]) / radius
        assert np.median(np.abs(mesh.vertex_normals[faces] - outward)) < 0.01


def test_ply_has_a_colour_for_each_sign(weft):
    np.save("f.npy", two_balls())
    weft("isosurface", "f.npy", "--iso=0.5,-0.5", *GRID, "--colors=#102030,a0b0c0", "-o", "m.ply")
    mesh = trimesh.load_mesh("m.ply", process=False)
    wanted = np.where(mesh.vertices[:, :1] > 0, [0x10, 0x20, 0x30], [0xA0, 0xB0, 0xC0])
    assert np.array_equal(mesh.visual.vertex_colors[:, :3], wanted)


def test_a_reader_that_merges_vertices_keeps_a_field_of_ties_closed(weft):
    np.save("f.npy", np.pad(np.random.default_rng(1).integers(0, 3, (12, 12, 12)), 1).astype("f4"))
    weft("isosurface", "f.npy", "--iso", "1", "-o", "m.ply")
    assert trimesh.load_mesh("m.ply", process=True).is_watertight


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", ">u2", "i4", "u8", "f2", ">f4", "f8"])
def test_any_dtype_and_order(weft, dtype):
    field = np.random.default_rng(2).integers(0, 2, (5, 6, 7))
    np.save("plain.npy", field.astype("f4"))
    np.save("other.npy", np.asfortranarray(field.astype(dtype)))
    plain, other = (
        trimesh.load_mesh(
            io.StringIO(weft("isosurface", name, "--iso", "0.25").stdout), "obj", process=False
        )
        for name in ("plain.npy", "other.npy")
    )
    assert len(plain.faces) > 100
    assert np.array_equal(plain.faces, other.faces)
    assert np.array_equal(plain.vertices, other.vertices)


def test_a_budget_cuts_the_field_and_changes_no_byte(weft):
    np.save("f.npy", np.asfortranarray(two_balls()))
    command = ("isosurface", "f.npy", "--iso", "0.5", "--both")
    plan = weft(*command, "--budget", "256KiB", "--plan", "-o", "never.ply").stdout
    assert "isosurface at 0.5" in plan
    assert "isosurface at -0.5" in plan
    assert os.listdir() == ["f.npy"]
    weft(*command, "-o", "whole.ply")
    weft(*command, "--budget", "256KiB", "-o", "cut.ply")
    assert Path("whole.ply").read_bytes() == Path("cut.ply").read_bytes()


def test_a_cube_gives_its_grid_and_a_choice_of_fields(weft):
    write_cube(two_balls(), -two_balls())
    first = weft("isosurface", "f.cube", "--iso", "0.5", "-o", "m.ply")
    assert "first of 2 fields" in first.stderr
    assert "bohr^3" in first.stdout
    weft("isosurface", "f.cube", "--iso", "0.5", "--field", "2", "-o", "m.ply")
    assert trimesh.load_mesh("m.ply").center_mass == pytest.approx([-1, 0, 0], abs=0.01)
    assert "no field 3" in weft.fails("isosurface", "f.cube", "--iso", "1", "--field", "3")


def test_open_hollow_and_absent_surfaces_are_reported(weft):
    x, y, z = np.ix_(AXIS, AXIS, AXIS)
    np.save("f.npy", x * x + y * y + z * z)
    lines = weft("isosurface", "f.npy", "--iso", "1,5,20", "-o", "m.ply").stdout.splitlines()
    assert "hollow" in lines[0]
    assert "open" in lines[1]
    assert "no surface" in lines[2]
    weft("isosurface", "f.npy", "--iso", "1", "--inside", "below", *GRID, "-o", "m.ply")
    assert trimesh.load_mesh("m.ply").volume == pytest.approx(4 / 3 * np.pi, rel=0.02)


@pytest.mark.skipif(not ctypes.util.find_library("png16"), reason="libpng is not installed")
def test_the_picture_of_a_cube_shows_both_signs(weft):
    write_cube(two_balls())
    weft("isosurface", "f.cube", "--iso", "0.5", "--size", "200", "-o", "p.png")
    red, _, blue, alpha = np.asarray(Image.open("p.png"), int).transpose(2, 0, 1)
    assert red.shape == (150, 200)
    assert alpha.min() == 255
    assert red[0, 0] == 255
    assert (blue > red + 60).mean() > 0.1
    assert (red > blue + 60).mean() > 0.05


def test_only_a_picture_needs_libpng(weft, monkeypatch):
    monkeypatch.setenv("WEFT_PNG_LIBRARY", os.path.abspath("absent.so"))
    np.save("f.npy", np.eye(4).reshape(2, 2, 4))
    assert "install libpng" in weft.fails("isosurface", "f.npy", "--iso", "0.5", "-o", "p.png")
    weft("isosurface", "f.npy", "--iso", "0.5", "-o", "m.ply")


@pytest.mark.parametrize(
    ("words", "status", "fragment"),
    [
        ("f.npy", 2, "needs a level"),
        ("f.npy --iso nan", 2, "finite number, not 'nan'"),
        ("f.npy --iso 1 -o m.stl", 2, ".ply, .obj or .png"),
        ("f.npy --iso 1 --size 10x0", 2, "--size"),
        ("f.npy --iso 1 --view 0,0,0", 2, "--view"),
        ("f.npy --iso 1 --colors red", 2, "--colors"),
        ("f.npy --iso 1 --opacity 0", 2, "--opacity"),
        ("f.npy --iso 1 --inside out", 2, "above or below"),
        ("f.npy --iso 1 --spacing 1,2", 2, "one number or X,Y,Z"),
        ("f.npy --iso 1 --spacing 0", 1, "one is zero"),
        ("f.npy --iso 1 -o no/m.ply", 1, "no/m.ply"),
        ("flat.npy --iso 1", 1, "shape (3, 3)"),
        ("f.molden --iso 1", 1, "goes to 'weft orbital'"),
        ("absent.cube --iso 1", 1, "absent.cube"),
    ],
)
def test_refusals(weft, words, status, fragment):
    np.save("f.npy", np.zeros((3, 3, 3)))
    np.save("flat.npy", np.zeros((3, 3)))
    Path("f.molden").write_text("[Molden Format]\n")
    assert fragment in weft.fails("isosurface", *words.split(), status=status)
