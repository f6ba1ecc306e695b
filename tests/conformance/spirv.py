"""Translates the executable conformance cases to SPIR-V, and puts each through spirv-val.

python3 tests/conformance/spirv.py build/weft ../shared/wgsl --jobs 8
"""

import argparse
import gzip
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path


def fault(tool, case):
    """What is wrong with the case's SPIR-V, if anything."""
    words = [tool, "compile", "-", "--target", "spirv", "--entry", case["entry"]]
    words += [f"--set={name}={value}" for name, value in case["overrides"].items()]
    data = case["source"].encode()
    for command in words, ["spirv-val", "--target-env", "vulkan1.2", "-"]:
        done = subprocess.run(command, input=data, capture_output=True, check=False)
        if done.returncode:
            return f"FAIL {case['name']}: {done.stderr.decode()[:400]}"
        data = done.stdout
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tool", type=Path, help="the weft executable")
    parser.add_argument("suite", type=Path, help="the folder with run.jsonl.gz")
    parser.add_argument("--sample", type=int, help="this many cases, the same every time")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    with gzip.open(options.suite / "run.jsonl.gz", "rt", encoding="utf-8") as lines:
        cases = [case for case in map(json.loads, lines) if "entry" in case]
    if options.sample and options.sample < len(cases):
        cases = random.Random(0).sample(cases, options.sample)
    with ThreadPoolExecutor(options.jobs) as pool:
        faults = [found for found in pool.map(partial(fault, options.tool), cases) if found]
    print(*faults, f"{len(cases) - len(faults)} of {len(cases)} modules are valid", sep="\n")
    return 1 if faults or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
