"""A formula as a graph of terms, and the text of a part of that."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass

from . import _core


@dataclass(frozen=True)
class Term:
    """An input, a number, or a function of earlier terms."""

    input: str | None = None
    number: bool | int | float | None = None
    function: str = ""
    operands: Sequence[int] = ()
    reduces: bool = False
    axis: int | None = None
    keepdims: bool = False
    ddof: int = 0
    decimals: int = 0

    @property
    def text(self) -> str:
        if self.input is not None:
            return f"`{self.input.replace('`', '``')}`"
        if self.number is not None:
            return repr(self.number).replace("inf", "1e999")
        arguments = [name_of(operand) for operand in self.operands]
        if self.reduces:
            arguments += [f"axis={self.axis}", f"keepdims={self.keepdims}"]
        arguments += [f"{k}={v}" for k in ("ddof", "decimals") if (v := getattr(self, k))]
        return f"{self.function}({', '.join(arguments)})"


def name_of(term: int) -> str:
    return f"_{term}"


class Terms:
    def __init__(self, formula: _core.Formula) -> None:
        terms, outputs = _core.formula_terms(formula)
        self.terms = [Term(**fields) for fields in terms]
        self.outputs = dict(outputs)

    def needed(self, roots: Sequence[int], given: Container[int] = ()) -> list[int]:
        """The terms that the roots are made from, operands first, and down to the given ones."""
        found, pending = set(roots), list(roots)
        while pending:
            if (term := pending.pop()) not in given:
                pending += set(self.terms[term].operands) - found
                found.update(self.terms[term].operands)
        return sorted(found)

    def part(self, root: int, given: Container[int]) -> tuple[str, list[int]]:
        """A formula that assigns the root to x, and the given terms that are its inputs."""
        needed = self.needed([root], given)
        lines = [f"{name_of(i)} = {self.terms[i].text}" for i in needed if i not in given]
        return "\n".join([*lines, f"x = {name_of(root)}"]), [i for i in needed if i in given]
