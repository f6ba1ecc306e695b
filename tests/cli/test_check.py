"""`weft check` and `weft compile`."""

import json
from pathlib import Path

import pytest

SOURCE = """
struct Light { at: vec3f, id: u32, turn: mat3x3f }
struct Scene { count: u32, lights: array<Light> }
@id(7) override width: u32 = 64;
override gain: f32;
@group(0) @binding(0) var<storage, read_write> scene: Scene;
@group(1) @binding(2) var<uniform> spare: f64;
@compute @workgroup_size(width, 2) fn main() { scene.lights[0].at *= gain; }
@compute @workgroup_size(1) fn other() {}
"""


def test_a_valid_file_prints_nothing(weft):
    done = weft("check", "-", input=SOURCE)
    assert done.stdout == done.stderr == ""


def test_strict_refuses_extensions(weft):
    assert "<stdin>:7:" in weft.fails("check", "--strict", "-", input=SOURCE)


def test_several_files_are_all_checked(weft):
    for name, text in [("a", "fn f() { x = 1; }"), ("b", SOURCE), ("c", "\nfn")]:
        Path(f"{name}.wgsl").write_text(text)
    assert weft("check", "b.wgsl", "b.wgsl").stderr == ""
    message = weft.fails("check", "a.wgsl", "b.wgsl", "c.wgsl")
    assert all(part in message for part in ["a.wgsl:1:10:", "c.wgsl:2:", "2 of the 3 files"])
    assert "one file" in weft.fails("check", "a.wgsl", "b.wgsl", "--json", status=2)


def test_json_describes_the_module(weft):
    report = json.loads(weft("check", "-", "--json", input=SOURCE).stdout)
    assert report["valid"]
    assert report["entry_points"] == [
        {"name": "main", "workgroup_size": [64, 2, 1], "bindings": ["scene"]},
        {"name": "other", "workgroup_size": [1, 1, 1], "bindings": []},
    ]
    assert report["overrides"] == [
        {"name": "width", "id": 7, "type": "u32", "has_default": True},
        {"name": "gain", "id": None, "type": "f32", "has_default": False},
    ]
    keys = ["name", "group", "binding", "space", "access", "type", "size"]
    assert [[binding[key] for key in keys] for binding in report["bindings"]] == [
        ["scene", 0, 0, "storage", "read_write", "Scene", 80],
        ["spare", 1, 2, "uniform", "read", "f64", 8],
    ]
    layouts = {
        kind["name"]: [(f["name"], f["offset"], f["size"], f.get("stride")) for f in kind["fields"]]
        for kind in report["types"]
        if kind["kind"] == "struct"
    }
    assert layouts == {
        "Scene": [("count", 0, 4, None), ("lights", 16, 64, 64)],
        "Light": [("at", 0, 12, None), ("id", 12, 4, None), ("turn", 16, 48, 16)],
    }


def test_json_lists_a_shared_struct_once(weft):
    structs = "".join(f"struct S{n + 1} {{ a: S{n}, b: S{n} }}\n" for n in range(24))
    source = f"struct S0 {{ a: u32 }}\n{structs}@group(0) @binding(0) var<storage> s: S24;"
    assert len(json.loads(weft("check", "-", "--json", input=source).stdout)["types"]) == 25


def test_a_fault_has_its_place_as_text_and_as_json(weft):
    name = 'odd "λ\\.wgsl'
    Path(name).write_text("fn f() {\n  let a = missing;\n}\n")
    done = weft("check", name, "--json", status=1)
    assert done.stderr.startswith(f"{name}:2:11: error: ")
    assert "\n  let a = missing;\n          ^" in done.stderr
    report = json.loads(done.stdout)
    assert not report["valid"]
    keys = ["severity", "file", "line", "column"]
    assert [[item[key] for key in keys] for item in report["diagnostics"]] == [
        ["error", name, 2, 11]
    ]


def test_warnings_go_to_standard_error(weft):
    source = "diagnostic(off, no_such_rule);"
    done = weft("check", "-", "--json", input=source)
    assert ": warning: " in done.stderr
    assert json.loads(done.stdout)["diagnostics"][0]["severity"] == "warning"


@pytest.mark.parametrize("path", ["absent.wgsl", "."])
def test_an_unreadable_file_is_named(weft, path):
    assert f"cannot read {path}" in weft.fails("check", path)


@pytest.mark.parametrize("target", ["cuda", "hip", "opencl", "wgsl", "c", "ir"])
def test_compile_writes_a_file_or_standard_output(weft, target):
    words = ["compile", "-", "--target", target, "--entry", "main", "--set", "gain=2"]
    weft(*words, "-o", "out", input=SOURCE)
    assert Path("out").read_text() == weft(*words, input=SOURCE).stdout != ""


def test_spirv_is_written_whole(weft):
    words = ["compile", "-", "--target", "spirv", "--entry", "main", "--set", "gain=2"]
    weft(*words, "-o", "out", input=SOURCE)
    with open("piped", "wb") as piped:
        weft(*words, input=SOURCE, stdout=piped)
    code = Path("out").read_bytes()
    assert code == Path("piped").read_bytes()
    magic, function_end = (0x07230203).to_bytes(4, "little"), (0x10038).to_bytes(4, "little")
    assert (code[:4], code[-4:]) == (magic, function_end)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--target fortran --entry other", "fortran"),
        ("--target c", "entry point"),
        ("--target c --entry mian", "mian"),
        ("--target c --entry main", "gain"),
        ("--target c --entry main --set gain=big", "'big' is not a number"),
    ],
)
def test_a_failed_compile_leaves_no_file(weft, words, message):
    assert message in weft.fails("compile", "-", *words.split(), "-o", "out", input=SOURCE)
