"""One dispatch and wait on Vulkan, beside the bare driver and wgpu-native."""

import ctypes as c
import subprocess
from collections import Counter
from functools import partial

import numpy as np

from .cuda import DISPATCHES
from .measure import Session, Skipped, Table, WrongResult, figure, medians, timed
from .native import Buffer, Device
from .overheads import BUMP, PEER, open_wgpu
from .wgpu_peer import WgpuRun

BARE_RATIO = 1.2
WGPU_SPEEDUP = 3

# Whether the commands are recorded only once, and whether a fence is polled or a timeline.
BARE_FORMS = {
    "bare, recorded each time, fence": (False, True),
    "bare, recorded each time, timeline": (False, False),
    "bare, recorded once, fence": (True, True),
    "bare, recorded once, timeline": (True, False),
}


def check_driver(result: int) -> None:
    if result:
        raise OSError(f"a bare call of Vulkan failed with VkResult {result}")


def open_bare(session: Session, device: Device) -> None:
    command = [str(session.build / "weft"), "compile", "-", "--target", "spirv"]
    code = subprocess.run(command, input=BUMP.encode(), capture_output=True, check=True).stdout
    size = c.c_size_t(len(code))
    check_driver(session.weft.probes.probe_vulkan_open(device.name.encode(), code, size))


def judge(table: Table, seconds: dict[str, float], on_gpu: bool) -> None:
    own, best = seconds["weft"], min(seconds[form] for form in BARE_FORMS)
    for name, time in seconds.items():
        conditions = [own <= BARE_RATIO * time] if time == best else []
        conditions += [time >= WGPU_SPEEDUP * own] if name == PEER else []
        table.add_judged([name, figure(1e6 * time), f"{own / time:.2f}x"], conditions * on_gpu)


def dispatch(session: Session) -> Table:
    device, weft, probes = session.open("vulkan:0"), session.weft, session.weft.probes
    kernel, counter = device.kernel(BUMP), Buffer(device, np.zeros(1, np.uint32))
    open_bare(session, device)
    expected: Counter[str] = Counter()

    def through_weft() -> None:
        weft.check(probes.probe_weft_dispatch(device, kernel, counter, DISPATCHES))
        expected["weft"] += DISPATCHES

    def bare(recorded_once: bool, by_fence: bool) -> None:
        check_driver(probes.probe_vulkan_dispatch(DISPATCHES, recorded_once, by_fence))
        expected["bare"] += DISPATCHES

    def through_wgpu(run: WgpuRun) -> None:
        probes.probe_wgpu_dispatch(run.loop("bump"), DISPATCHES)
        expected[PEER] += DISPATCHES

    turns = {"weft": timed(through_weft, DISPATCHES)}
    turns |= {name: timed(partial(bare, *form), DISPATCHES) for name, form in BARE_FORMS.items()}
    peer, about_peer = None, ""
    try:
        peer = open_wgpu(device)
    except Skipped as reason:
        about_peer = str(reason)
    if peer:
        about_peer = f"{PEER} {peer.wgpu.version} on {peer.wgpu.adapter}"
        turns[PEER] = timed(partial(through_wgpu, peer), DISPATCHES)
    seconds = medians(turns, 3 * session.rounds)

    bare_count = c.c_uint32()
    check_driver(probes.probe_vulkan_read_counter(c.byref(bare_count)))
    counted = {"weft": counter.read()[0], "bare": bare_count.value}
    if expected != counted | ({PEER: peer.result()[0]} if peer else {}):
        raise WrongResult("a counter does not equal the number of dispatches")
    table = Table(
        "One dispatch and wait on Vulkan",
        f"{device.name}; {about_peer}. The bare loops poll. Target, on a GPU: within {BARE_RATIO}x "
        f"of the best bare loop, and {WGPU_SPEEDUP}x faster than {PEER}.",
        ["`counter += 1` through", "µs", "weft's time over it"],
    )
    judge(table, seconds, device.is_gpu)
    return table
