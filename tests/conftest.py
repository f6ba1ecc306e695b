"""Runs the tool at $WEFT in an empty folder, and has `import weft` find the same build."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

TOOL = os.path.abspath(os.environ.get("WEFT", "build/weft"))
BUILT = Path(TOOL).resolve().parent / "python"
sys.path.insert(0, str(BUILT))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(BUILT), os.environ.get("PYTHONPATH")]))


class Tool:
    def __call__(self, *words, status=0, **options):
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [TOOL, *words], stderr=subprocess.PIPE, text=True, timeout=120, check=False, **options
        )
        assert "Sanitizer" not in done.stderr
        assert "runtime error" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    def fails(self, *words, status=1, **options):
        """Returns the message, having checked that no file appeared or went."""
        before = sorted(os.listdir())
        done = self(*words, status=status, **options)
        assert sorted(os.listdir()) == before
        return done.stderr

    def evaluate(self, formula, *options, **inputs):
        words = []
        for name, value in inputs.items():
            if isinstance(value, np.ndarray):
                np.save(f"{name}.npy", value)
                words.append(f"{name}={name}.npy")
            else:
                words.append(f"{name}={value!r}")
        self("eval", formula, *words, *options, "-o", "result.npy")
        return np.load("result.npy")


@pytest.fixture
def weft(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEFT_DEVICE", os.environ.get("WEFT_DEVICE", "cpu"))
    return Tool()
