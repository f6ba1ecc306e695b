"""Holds `weft orbital` against a folder of Molden files with reference values.

Each NAME.molden in it, or in a folder below it, may have a NAME.expected.csv with the columns
orbital, x, y, z and value. Its README.md may have a table of lobes' areas and volumes.
"""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

TOLERANCES = {"f64": 1e-5, "f32": 1e-4}  # of the orbital's largest value
LOBE_TOLERANCE = 0.005
LOBE_GRID = ["--grid", "80", "--spacing", "0.2", "--origin", "-7.9,-7.9,-7.9", "--iso", "0.05"]
LOBE_ROW = re.compile(r"^\|(\w+) (\d+)\|(.)\|\d+\|([\d.]+)\|([\d.]+)\|$", re.MULTILINE)

# A name, an error and what it may be.
Result = tuple[str, float, float]


class Tool:
    def __init__(self, path: Path, device: str) -> None:
        self.path, self.device = path, device

    def __call__(self, *words: object) -> subprocess.CompletedProcess[str]:
        line = [str(word) for word in (self.path, "orbital", *words, "--device", self.device)]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(line)}\n{done.stderr}")
        return done


def check_values(weft: Tool, table: Path) -> Iterator[Result]:
    name = table.name.removesuffix(".expected.csv")
    with table.open(encoding="utf-8") as file:
        wanted = list(csv.DictReader(file))
    orbitals = sorted({row["orbital"] for row in wanted})
    for precision, tolerance in TOLERANCES.items():
        choice = ["--mo", ",".join(orbitals), "--points", table, "--precision", precision]
        done = weft(table.with_name(f"{name}.molden"), *choice)
        rows = list(zip(wanted, csv.DictReader(done.stdout.splitlines()), strict=True))
        errors = []
        for orbital in orbitals:
            column = f"value_{orbital}" if len(orbitals) > 1 else "value"
            pairs = [
                (float(a["value"]), float(b[column])) for a, b in rows if a["orbital"] == orbital
            ]
            errors.append(max(abs(a - b) for a, b in pairs) / max(abs(a) for a, _ in pairs))
        convention = done.stderr.split("convention: ")[1].split()[0].rstrip(",")
        yield f"{name}, {precision}, as {convention}", max(errors), tolerance


def check_lobes(weft: Tool, folder: Path) -> Iterator[Result]:
    for name, orbital, sign, *figures in LOBE_ROW.findall(
        (folder / "README.md").read_text("utf-8")
    ):
        with tempfile.TemporaryDirectory() as scratch:
            molden = next(folder.glob(f"{name}*.molden"))
            done = weft(molden, "--mo", orbital, *LOBE_GRID, "-o", Path(scratch, "lobes.ply"))
        line = done.stdout.splitlines()[sign != "+"]
        for what, wanted in zip(("area", "volume"), figures, strict=True):
            found = float(line.split(f"{what} ")[1].split()[0])
            label = f"{name}, {what} of the {'positive' if sign == '+' else 'negative'} lobes"
            yield label, abs(found / float(wanted) - 1), LOBE_TOLERANCE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    weft = Tool(arguments.weft, arguments.device)
    tables = sorted(arguments.folder.rglob("*.expected.csv"))
    results = [result for table in tables for result in check_values(weft, table)]
    results += check_lobes(weft, arguments.folder)
    for label, error, tolerance in results:
        print(f"{'ok  ' if error <= tolerance else 'FAIL'} {error:.1e}  {label}")
    passed = sum(error <= tolerance for _, error, tolerance in results)
    print(f"{passed} of {len(results)} passed on {arguments.device}")
    return int(not results or passed < len(results))


if __name__ == "__main__":
    sys.exit(main())
