"""Standardises each column of a .npy file of any size into another, within a memory budget.

python examples/larger_than_memory.py readings.npy scores.npy [BUDGET]
"""

import sys

import numpy as np

import weft

SCORES = weft.Formula("(x - nanmean(x, axis=0)) / nanstd(x, axis=0)")


def standardise(source: str, target: str, budget: str = "256MiB") -> None:
    inputs = {"x": np.load(source, mmap_mode="r")}
    # The budget does not cover a result that weft returns, so this one goes to a mapped file.
    dtype, shape = SCORES.describe(inputs)
    scores = np.lib.format.open_memmap(target, "w+", dtype, shape)

    # The plan says where each pass will run, and if that is not on the GPU, why.
    print(weft.evaluate(SCORES, inputs, out=scores, budget=budget, plan=True))
    weft.evaluate(SCORES, inputs, out=scores, budget=budget)
    scores.flush()


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    standardise(*sys.argv[1:])
