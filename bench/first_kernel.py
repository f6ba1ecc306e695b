"""Prints the seconds that this process takes to make its first kernel, once the device is open."""

import sys
import time
from pathlib import Path

import numpy as np

from .measure import WrongResult
from .native import Buffer, Weft, dispatcher
from .overheads import BUMP


def main(build: str, device_id: str, step: str) -> None:
    device, source = Weft(Path(build)).open(device_id), BUMP.replace("+= 1", f"+= {step}u")
    start = time.perf_counter()
    kernel = device.kernel(source)
    seconds = time.perf_counter() - start
    counter = Buffer(device, np.zeros(1, np.uint32))
    dispatcher(kernel, {"counter": counter}, (1, 1, 1))()
    if counter.read()[0] != int(step):
        raise WrongResult("the kernel added another number")
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
