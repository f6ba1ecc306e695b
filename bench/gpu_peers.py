"""The libraries that weft is measured against on a GPU, each in the forms that may be its best."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .formulas import NUMBER, Case
from .measure import Skipped, import_peer
from .native import Floats


@dataclass(frozen=True)
class Form:
    """One way to evaluate a formula on data that is already on the device."""

    start: Callable[[], object]
    wait: Callable[[], object]
    result: Callable[[], Floats]


class Peer(Protocol):
    name: str
    version: str

    def forms(self, case: Case) -> list[Form]: ...


def chained(
    step: Callable[[Any], Any],
    first: Any,
    wait: Callable[[Any], object],
    read: Callable[[Any], Any],
) -> Form:
    """For a library whose call returns the output: `step` is given the previous one."""
    latest = [first]

    def start() -> None:
        latest.append(step(latest.pop()))

    return Form(start, lambda: wait(latest[0]), lambda: np.asarray(read(latest[0])))


class Torch:
    name = "torch.compile"

    def __init__(self) -> None:
        self.torch = import_peer("torch")
        self.version = str(self.torch.__version__)
        if not self.torch.cuda.is_available():
            raise Skipped("torch was built without CUDA")

    def forms(self, case: Case) -> list[Form]:
        torch = self.torch
        torch.compiler.reset()
        inputs = [torch.from_numpy(x).cuda() for x in case.inputs.values()]
        function = case.function(torch)
        fresh = torch.compile(function, dynamic=False, fullgraph=True)
        in_place = torch.compile(
            lambda out, *given: out.copy_(function(*given)), dynamic=False, fullgraph=True
        )
        steps = (lambda _: fresh(*inputs), lambda out: in_place(out, *inputs))
        return [
            chained(
                step,
                torch.full_like(inputs[0], np.nan),
                lambda _: torch.cuda.synchronize(),
                lambda out: out.cpu(),
            )
            for step in steps
        ]


class CuPy:
    name = "CuPy"

    def __init__(self) -> None:
        self.cupy = import_peer("cupy")
        self.version = str(self.cupy.__version__)

    def kernel(self, case: Case) -> Any:
        parameters = ", ".join(f"T {name}" for name in case.inputs)
        body = NUMBER.sub(r"T(\g<0>)", case.text)
        return self.cupy.ElementwiseKernel(parameters, "T out", f"out = {body}", case.name)

    def host_to_host(self, case: Case, output: Floats) -> Callable[[], None]:
        """Its arrays on the device are made beforehand."""
        kernel, result = self.kernel(case), self.cupy.asarray(output)
        inputs = [self.cupy.asarray(x) for x in case.inputs.values()]

        def evaluate() -> None:
            for on_device, on_host in zip(inputs, case.inputs.values(), strict=True):
                on_device.set(on_host)
            kernel(*inputs, result).get(out=output)

        return evaluate

    def forms(self, case: Case) -> list[Form]:
        cupy, kernel = self.cupy, self.kernel(case)
        inputs = [cupy.asarray(x) for x in case.inputs.values()]
        output = cupy.full_like(inputs[0], np.nan)
        return [Form(lambda: kernel(*inputs, output), cupy.cuda.Device().synchronize, output.get)]


class Jax:
    name = "JAX"

    def __init__(self) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the others need room too
        self.jax = import_peer("jax")
        self.version = str(self.jax.__version__)
        self.jax.config.update("jax_enable_x64", True)
        if self.jax.default_backend() != "gpu":
            raise Skipped("jax was installed without CUDA")

    def forms(self, case: Case) -> list[Form]:
        jax = self.jax
        inputs = [jax.device_put(x) for x in case.inputs.values()]
        function = case.function(jax.numpy)
        fresh = jax.jit(function)
        donating = jax.jit(lambda _, *given: function(*given), donate_argnums=0, keep_unused=True)
        steps = (lambda _: fresh(*inputs), lambda out: donating(out, *inputs))
        return [
            chained(step, jax.numpy.full_like(inputs[0], np.nan), jax.block_until_ready, np.asarray)
            for step in steps
        ]


def find_peers() -> tuple[list[Peer], list[str]]:
    """Those that can run here, and why each of the others cannot."""
    peers: list[Peer] = []
    absent = []
    makers: tuple[Callable[[], Peer], ...] = (Torch, CuPy, Jax)
    for make in makers:
        try:
            peers.append(make())
        except Skipped as reason:
            absent.append(str(reason))
    return peers, absent
