"""Runs the examples of the README and docs/, page by page. docs/building.md has the rules."""

import doctest
import os
import re
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
TOOL = Path(os.environ.get("WEFT", "build/weft")).resolve()
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

BLOCK = re.compile(
    r"^(?P<margin> *)```(?P<marks>.*)\n(?P<fenced>(?:.*\n)*?)(?P=margin)```$"
    r"|(?<=\n\n)(?P<indented>    .*\n(?:\n*    .*\n)*)",
    re.MULTILINE,
)
CALLS_THE_TOOL = re.compile(r"(^(\w+=\S* )*|\| )(build/)?weft ")
DEPENDS_ON_THE_MACHINE = re.compile(r"--plan\b|weft (devices|profile)\b")


@dataclass
class Block:
    page: Path
    line: int
    language: str
    is_fragment: bool
    text: str


def find_blocks(page):
    text = page.read_text()
    for match in BLOCK.finditer(text):
        part = "indented" if match["indented"] else "fenced"
        language, *marks = (match["marks"] or "sh").split()
        line = text.count("\n", 0, match.start(part)) + 1
        yield Block(page, line, language, "fragment" in marks, textwrap.dedent(match[part]))


def run(command, block, **options):
    """Returns what the command wrote, to either stream."""
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, timeout=120, check=False, **pipe, **options)
    assert done.returncode == 0, f"{block.page}:{block.line}: {command[-1]}\n{done.stdout}"
    return done.stdout


def run_python(block, names):
    pytest.importorskip("weft._core", reason="the Python package was not built")
    if block.text.startswith(">>> "):
        test = doctest.DocTestParser().get_doctest(
            block.text, names, block.page.name, str(block.page), block.line - 1
        )
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        if not block.is_fragment:
            assert not doctest.DocTestRunner(optionflags=flags).run(test, clear_globs=False).failed
            names.update(test.globs)
        return
    code = compile("\n" * (block.line - 1) + block.text, block.page, "exec")
    if not block.is_fragment:
        exec(code, names)


def run_shell(command, block):
    path = f"{TOOL.parent}{os.pathsep}{os.environ['PATH']}"
    return run(["bash", "-o", "pipefail", "-c", command], block, env={**os.environ, "PATH": path})


def run_commands(block):
    text = block.text.replace("\\\n", "")
    if not text.startswith("$ "):
        for command in filter(CALLS_THE_TOOL.search, text.splitlines()):
            run_shell(command, block)
        return
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        if made := re.fullmatch(r"cat (\S+)", command):
            if not Path(made[1]).exists():
                Path(made[1]).write_text(shown)
                continue
        elif not CALLS_THE_TOOL.search(command):
            continue
        output = run_shell(command + " || test $? = 1" * ("error: " in shown), block)
        if not DEPENDS_ON_THE_MACHINE.search(command):
            same = doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS)
            assert same, f"{block.page}:{block.line}: {command} printed\n{output}"


def compile_c(block):
    compiler = [os.environ.get("CC", "cc"), "-std=c11", "-Wall", "-Werror", f"-I{ROOT}/include"]
    source = f'#line {block.line} "{block.page}"\n{block.text}'
    if "int main(" in source:
        library = [f"-L{TOOL.parent}", f"-Wl,-rpath,{TOOL.parent}", "-lweft", "-lm"]
        run([*compiler, "-xc", "-", *library, "-o", "example"], block, input=source)
        run(["./example"], block)
        return
    body = re.sub(r"^#include .*", "", source, flags=re.MULTILINE)
    source = f'#include "{ROOT}/tests/project/docs_context.h"\n'
    source += f"int example(void) {{\n{body}return 0;\n}}\n"
    run([*compiler, "-Wno-unused", "-fsyntax-only", "-xc", "-"], block, input=source)


def run_page(page):
    names = {"__name__": "__main__"}
    for block in find_blocks(page):
        if block.language in ("python", "pycon"):
            run_python(block, names)
        elif block.language in ("sh", "console") and not block.is_fragment:
            run_commands(block)
        elif block.language == "c" and not block.is_fragment:
            compile_c(block)


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """The files that examples take as given."""
    folder = tmp_path_factory.mktemp("samples")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "examples/pyrrole.molden", folder)
    rng = np.random.default_rng(1)
    for name in "xy":
        np.save(folder / f"{name}.npy", rng.standard_normal(1000, np.float32))
    np.save(folder / "distance.npy", np.linalg.norm(np.indices((16, 16, 16)) - 7.5, axis=0) - 5)
    (folder / "kernel.wgsl").write_text(
        "override SIZE = 32u;\n"
        "@group(0) @binding(0) var<storage, read_write> values: array<f32>;\n"
        "@compute @workgroup_size(SIZE)\n"
        "fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] *= 2; }\n"
    )
    for name, header in {"probes.csv": "x,y,z", "runs.csv.gz": "time"}.items():
        rows = rng.uniform(-3, 3, (20, header.count(",") + 1))
        np.savetxt(folder / name, rows, delimiter=",", header=header, comments="")
    cube = ["orbital", "pyrrole.molden", "--mo", "homo", "--grid", "32", "-o", "homo.cube"]
    subprocess.run([TOOL, *cube, "--device", "cpu"], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def folder(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(samples, ".", dirs_exist_ok=True)
    os.symlink(TOOL.parent, "build")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of(page):
    run_page(page)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    "example",
    [
        "    weft eval 'x +' x=1",
        "    $ weft eval '1 + 1'\n    3",
        "```python\nassert False\n```",
        "```python fragment\nif\n```",
        "```pycon\n>>> 1 + 1\n3\n```",
        "```c\nweft_formula_release(formula, 1);\n```",
        "```c\nint main(void) { return 1; }\n```",
    ],
)
def test_a_wrong_example_is_caught(example):
    page = Path("page.md")
    page.write_text(f"# Page\n\n{example}\n")
    with pytest.raises((AssertionError, SyntaxError)):
        run_page(page)
