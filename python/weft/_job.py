"""What every job shares: its options, its progress and its plan."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypedDict

from ._errors import decode

if TYPE_CHECKING:
    from ._device import Device


class Progress(SimpleNamespace):
    label: str
    """Of the step that is running."""
    device: str
    fraction: float
    """Of the whole job, from 0 to 1."""


class JobOptions(TypedDict, total=False):
    """The keywords of every job, as weft.evaluate describes them."""

    device: str | Device | None
    budget: int | float | str | None
    limits: str | None
    progress: Callable[[Progress], object] | None
    plan: bool


class PlanStep(SimpleNamespace):
    """Where one step would run, and why. Sizes are in bytes, and times are estimates."""

    label: str
    decision: str
    """One of "GPU", "GPU in chunks", "CPU preferred" and "CPU required"."""
    device: str
    reason: str
    workgroups: int
    chunks: int
    uploaded: int
    downloaded: int
    memory: int
    seconds: float
    setup_seconds: float


class Plan(SimpleNamespace):
    """What a job returns, in place of running, with plan=True. It prints as a table."""

    steps: list[PlanStep]
    bytes_moved: int
    peak_memory: int
    seconds: float
    setup_seconds: float
    _text: str

    def __repr__(self) -> str:
        return self._text


def make_plan(text: str, steps: list[dict[str, Any]], totals: dict[str, Any]) -> Plan:
    return Plan(_text=text.rstrip(), steps=[PlanStep(**step) for step in steps], **totals)


def report(to: Callable[[Progress], object], label: bytes, device: bytes, fraction: float) -> None:
    to(Progress(label=decode(label), device=decode(device), fraction=fraction))
