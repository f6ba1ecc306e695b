"""Checks that each layer includes only from itself and those below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ["base", "compiler", "backend", "runtime", "plan", "io", "formula", "graph", "science"]
OUTSIDE = ["include", "cli", "examples", "python"]

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
SYSTEM_HEADER = re.compile(r"sys/.*|(dirent|dlfcn|fcntl|glob|pthread|sched|signal|spawn|unistd)\.h")


def objection(layer: str, header: str) -> str | None:
    """Why a file of `layer` may not include `header`, if it may not."""
    folder = header.split("/")[0]
    if folder == "..":
        return "includes are named from the root of src/ or include/"
    if layer in OUTSIDE:
        return f"{layer}/ uses only the public headers" if folder in LAYERS else None
    if layer not in LAYERS:
        return f"{layer}/ is not a known layer"
    if folder in LAYERS and LAYERS.index(folder) > LAYERS.index(layer):
        return f"{folder}/ is above {layer}/"
    if layer != "base" and SYSTEM_HEADER.fullmatch(header):
        return "only base/ calls the operating system"
    return None


def findings() -> Iterator[str]:
    folders = [ROOT / name for name in OUTSIDE] + sorted((ROOT / "src").iterdir())
    for folder in folders:
        for path in sorted(folder.rglob("*.[ch]")):
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                match = INCLUDE.match(line)
                if match and (reason := objection(folder.name, match[1])):
                    yield f"{path.relative_to(ROOT)}:{number}: error: {match[1]}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(findings()) or None)
