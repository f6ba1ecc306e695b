"""Prints, as a CMake list, the folders of the headers that the extension needs."""

import sys
import sysconfig
from pathlib import Path

try:
    import numpy
except ImportError:
    sys.exit("it needs NumPy")

python = Path(sysconfig.get_path("include"))
if sys.hexversion < 0x030B0000 or int(numpy.__version__.split(".")[0]) < 2:
    sys.exit("it needs Python 3.11 and NumPy 2, or later")
if not (python / "Python.h").exists():
    sys.exit(f"{python} has no Python.h; install Python's headers (Debian's python3-dev)")
print(python, numpy.get_include(), sep=";", end="")
