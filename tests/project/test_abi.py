"""The public API against its record."""

import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

pytest.importorskip("pycparser")
pytestmark = pytest.mark.skipif(struct.calcsize("P") != 8, reason="the record is of 64-bit targets")


def complaints(root):
    script = root / "scripts/abi.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr


def test_the_headers_match_the_record():
    assert not complaints(ROOT)


@pytest.mark.parametrize(
    ("header", "old", "new", "complaint"),
    [
        ("kernel.h", "uint32_t x, y, z;", "uint32_t x, y, z, w;", "gone: size weft_grid: 12"),
        ("kernel.h", "uint32_t x, y, z;", "uint32_t y, x, z;", "gone: field weft_grid.x"),
        ("core.h", "WEFT_F64 = 12", "WEFT_F64 = 13", "gone: value WEFT_F64: 12"),
        ("core.h", "weft_free(void *", "weft_free(char *", "gone: function weft_free"),
        ("buffer.h", "} weft_buffer_options", "int x; } weft_buffer_options", "new, so run"),
    ],
)
def test_a_change_is_seen(tmp_path, header, old, new, complaint):
    for folder in ("include", "scripts", "tests/project"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = tmp_path / "include/weft" / header
    path.write_text(path.read_text().replace(old, new))
    found = complaints(tmp_path)
    assert complaint in found
    assert ("a break" in found) == complaint.startswith("gone")
