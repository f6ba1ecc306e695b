"""Measures weft beside the peers that are installed, and prints the tables in Markdown."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import (
    check,
    cpu,
    cuda,
    cuda_runtime,
    files,
    isosurface,
    kernels,
    minilm,
    orbitals,
    pairs,
    planner,
    products,
    python,
    reductions,
    sanitizer,
    startup,
    vulkan,
)
from .measure import Session, Skipped, Table
from .native import Weft

PARTS: dict[str, Callable[[Session], Table]] = {
    "cuda": cuda.formulas,
    "host-to-host": cuda.host_to_host,
    "reductions-cuda": reductions.on_cuda,
    "reductions-cpu": reductions.on_cpu,
    "dispatch": cuda.dispatch,
    "overheads-cuda": cuda_runtime.overheads,
    "transfers-cuda": cuda_runtime.transfers,
    "cache-cuda": cuda_runtime.disk_cache,
    "dispatch-vulkan": vulkan.dispatch,
    "overheads-vulkan": vulkan.overheads,
    "overheads-webgpu": vulkan.overheads_on_webgpu,
    "native": cpu.native,
    "interp": cpu.interpreter,
    "kernels-gpu": kernels.on_gpu,
    "kernels-cpu": kernels.on_cpu,
    "isosurface-cpu": isosurface.on_cpu,
    "isosurface-gpu": isosurface.on_gpu,
    "orbital-cpu": orbitals.on_cpu,
    "orbital-gpu": orbitals.on_gpu,
    "orbital-budget": orbitals.under_budget,
    "pairs-cpu": pairs.on_cpu,
    "pairs-gpu": pairs.on_gpu,
    "minilm-accuracy": minilm.accuracy,
    "minilm-backends": minilm.on_each_backend,
    "minilm-cuda": minilm.on_cuda,
    "minilm-cpu": minilm.on_cpu,
    "product": products.on_gpu,
    "auto": planner.automatic,
    "budget": planner.under_budget,
    "sanitizer": sanitizer.measure,
    "python": python.large,
    "python-small": python.small,
    "python-cuda": python.small_on_cuda,
    "python-import": python.importing,
    "wheel": python.wheel,
    "startup": startup.measure,
    "check": check.measure,
    "npy": files.arrays,
    "csv": files.tables,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--rounds", type=int, default=15, help="timed turns of each contender")
    parser.add_argument("--case", default="", help="only formulas and kernels whose label has this")
    parser.add_argument(
        "--device", action="append", default=[], help="run the kernels on this device; repeatable"
    )
    parser.add_argument("--strict", action="store_true", help="exit with 1 if a target is missed")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"no part is named {unknown[0]!r}: choose from {', '.join(PARTS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def run_parts(session: Session, names: list[str]) -> list[bool]:
    """Prints each part's table, and returns whether each target was met."""
    verdicts = []
    for name in names:
        try:
            table = PARTS[name](session)
        except Skipped as reason:
            print(f"Skipped `{name}`: {reason}\n", flush=True)
        else:
            print(table.markdown(), flush=True)
            verdicts += table.verdicts
    return verdicts


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="weft-bench-") as folder:
        os.environ["WEFT_CACHE_DIR"] = os.path.join(folder, "cache")
        os.environ.pop("WEFT_DEVICE", None)
        build = arguments.build.resolve()
        choices = arguments.rounds, arguments.case, arguments.device
        session = Session(Weft(build), build, Path(folder), *choices)
        verdicts = run_parts(session, arguments.parts or list(PARTS))
    print(f"{sum(verdicts)} of {len(verdicts)} targets met.")
    return int(arguments.strict and not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
