"""Holds the public API against its record, so that a change that would break a program is seen.

    abi.py            fails if the record and the headers differ
    abi.py --record   adds what is new to the record; it never takes a line out

A line of the record is a function's type, an enumerator's value, a field's type and offset, or the
size of a struct that callers allocate and that cannot grow. Offsets are those of 64-bit targets.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pycparser import CParser, c_ast, c_generator  # type: ignore[import-untyped]

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "tests/project/abi.txt"
COMPILER = [*shlex.split(os.environ.get("CC", "cc")), f"-I{ROOT / 'include'}"]
STANDARD_TYPES = ["bool", "size_t"] + [f"{u}int{n}_t" for u in ("", "u") for n in (8, 16, 32, 64)]


def parse_headers(folder: Path) -> list[c_ast.Node]:
    for name in ("stdbool.h", "stddef.h", "stdint.h"):
        (folder / name).touch()
    command = [*COMPILER, "-E", "-P", "-nostdinc", "-U__GNUC__", f"-I{folder}"]
    text = subprocess.check_output([*command, ROOT / "include/weft/weft.h"], text=True)
    preamble = "".join(f"typedef int {name};" for name in STANDARD_TYPES)
    return list(CParser().parse(preamble + text).ext[len(STANDARD_TYPES) :])


def walk(node: c_ast.Node) -> Iterator[c_ast.Node]:
    yield node
    for child in node:
        yield from walk(child)


def type_text(node: c_ast.Node) -> str:
    """Takes the names out of a declaration's type, since programs do not depend on them."""
    for part in walk(node):
        if isinstance(part, c_ast.TypeDecl):
            part.declname = None
    return " ".join(c_generator.CGenerator().visit(c_ast.Typename(None, [], None, node)).split())


def allocated_by_callers(declarations: list[c_ast.Node]) -> set[str]:
    """The types that a function takes in any way, or that are returned or held by value."""
    names: set[str] = set()
    for declaration in declarations:
        if isinstance(declaration.type, c_ast.FuncDecl):
            for parameter in declaration.type.args.params:
                inner = parameter.type
                inner = inner.type if isinstance(inner, (c_ast.PtrDecl, c_ast.ArrayDecl)) else inner
                names.update(getattr(inner.type, "names", []))
        for node in walk(declaration):
            held = isinstance(node, (c_ast.Decl, c_ast.FuncDecl, c_ast.ArrayDecl))
            if held and isinstance(node.type, c_ast.TypeDecl):
                names.update(getattr(node.type.type, "names", []))
    return names


def facts(declarations: list[c_ast.Node]) -> Iterator[tuple[str, str | None]]:
    """Each line's text, and the C expression whose value ends it."""
    allocated = allocated_by_callers(declarations)
    for declaration in declarations:
        if isinstance(declaration.type, c_ast.FuncDecl):
            yield f"function {declaration.name}: {type_text(declaration.type)}", None
            continue
        for node in list(walk(declaration)):
            if isinstance(node, c_ast.Enumerator):
                yield f"value {node.name}:", node.name
            elif isinstance(node, c_ast.Struct) and node.name and node.decls:
                struct = f"struct {node.name}"
                if node.name in allocated and node.decls[0].name != "struct_size":
                    yield f"size {node.name}:", f"sizeof({struct})"
                for field in node.decls:
                    text = f"field {node.name}.{field.name}: {type_text(field.type)} at"
                    yield text, f"offsetof({struct}, {field.name})"


def current_lines() -> set[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        found = list(facts(parse_headers(folder)))
        body = "".join(f'printf("%lld\\n", (long long)({value or 0}));' for _, value in found)
        source = f"#include <weft/weft.h>\n#include <stdio.h>\nint main(void) {{{body}}}"
        command = [*COMPILER, "-x", "c", "-", "-o", str(folder / "values")]
        subprocess.run(command, input=source, text=True, check=True)
        numbers = subprocess.check_output([folder / "values"], text=True).split()
    pairs = zip(found, numbers, strict=True)
    return {f"{text} {number}" if value else text for (text, value), number in pairs}


def differences(recorded: set[str], current: set[str]) -> list[str]:
    return [f"a break, since this is gone: {line}" for line in sorted(recorded - current)] + [
        f"new, so run scripts/abi.py --record: {line}" for line in sorted(current - recorded)
    ]


def main() -> str | None:
    recorded, current = set(RECORD.read_text().splitlines()), current_lines()
    if sys.argv[1:] == ["--record"]:
        recorded |= current
        RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded)))
    return "\n".join(differences(recorded, current)) or None


if __name__ == "__main__":
    sys.exit(main())
