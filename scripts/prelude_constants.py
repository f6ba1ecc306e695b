"""Derives the prelude's constants and polynomials, and writes f32.wgsl and f64.wgsl.

Needs mpmath. Usage: python3 scripts/prelude_constants.py
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from math import comb, factorial
from pathlib import Path

from mpmath import mp, mpf

FOLDER = Path(__file__).resolve().parent.parent / "src" / "compiler" / "prelude"
SERIES_TERMS = 80


@dataclass(frozen=True)
class Format:
    width: int
    digits: int
    quadrant_bits: int  # of the multiples of pi/2 that are subtracted in floating point

    @property
    def exponent_bits(self) -> int:
        return self.width - self.digits

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1


@dataclass(frozen=True)
class Tail:
    """What is left of a function after its leading terms, as a polynomial in x."""

    name: str
    meaning: str
    value: Callable[[mpf], mpf]
    interval: tuple[float, float]
    weight: float  # the most by which its error is scaled, relative to the function's value
    guard_bits: int = 4


def series(term: Callable[[int], mpf]) -> Callable[[mpf], mpf]:
    coefficients = cache(lambda: [term(n) for n in reversed(range(SERIES_TERMS))])
    return lambda x: mp.polyval(coefficients(), x)


def scaled_erfc(x: mpf) -> mpf:
    return mp.erfc(x) * mp.exp(x * x)


TAILS = [
    Tail(
        "exp_tail",
        "exp(x) = 1 + x + x^2 exp_tail(x)",
        series(lambda n: mpf(1) / factorial(n + 2)),
        (-0.35, 0.35),
        weight=0.18,
        guard_bits=5,
    ),
    Tail(
        "log_tail",
        "log((1 + s) / (1 - s)) = 2 s + 2/3 s^3 + s^5 log_tail(s^2)",
        series(lambda n: mpf(2) / (2 * n + 5)),
        (0, 0.0295),
        weight=0.00044,
        guard_bits=12,
    ),
    Tail(
        "sin_tail",
        "sin(r) = r + r^3 sin_tail(r^2)",
        series(lambda n: -(mpf(-1) ** n) / factorial(2 * n + 3)),
        (0, 0.62),
        weight=0.7,
        guard_bits=2,
    ),
    Tail(
        "cos_tail",
        "cos(r) = 1 - r^2 / 2 + r^4 cos_tail(r^2)",
        series(lambda n: mpf(-1) ** n / factorial(2 * n + 4)),
        (0, 0.62),
        weight=0.55,
    ),
    Tail(
        "asin_tail",
        "asin(t) = t + t^3 asin_tail(t^2)",
        series(lambda n: mpf(comb(2 * n + 2, n + 1)) / (4 ** (n + 1) * (2 * n + 3))),
        (0, 0.25),
        weight=0.25,
        guard_bits=2,
    ),
    Tail(
        "atan_tail",
        "atan(t) = t + t^3 atan_tail(t^2)",
        series(lambda n: -(mpf(-1) ** n) / (2 * n + 3)),
        (0, 0.25),
        weight=0.27,
        guard_bits=2,
    ),
    Tail(
        "erf_tail",
        "erf(t) = t + t erf_tail(t^2)",
        series(lambda n: 2 / mp.sqrt(mp.pi) * (-1) ** n / (factorial(n) * (2 * n + 1)) - (n == 0)),
        (0, 1),
        weight=1.2,
        guard_bits=2,
    ),
    Tail(
        "erfc_tail",
        "erf(t) = 1 - exp(-t^2) erfc_tail((t - 3) / (t + 3))",
        lambda x: scaled_erfc(3 * (1 + x) / (1 - x)),
        (-0.5, 0.34),
        weight=0.44,
        guard_bits=2,
    ),
]


def on_grid(value: mpf, places: int) -> mpf:
    """The nearest multiple of 2^-places."""
    return mp.ldexp(mp.nint(mp.ldexp(value, places)), -places)


def nearest(value: mpf, form: Format) -> mpf:
    return on_grid(value, form.digits - mp.frexp(value)[1])


def literal(value: mpf, form: Format) -> str:
    digits, exponent = float(nearest(value, form)).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}"


def pair(name: str, value: mpf, form: Format) -> str:
    rest = value - nearest(value, form)
    return f"const {name} = Pair({literal(value, form)}, {literal(rest, form)});"


def pieces(name: str, value: mpf, places: list[int], form: Format) -> str:
    """Terms that add up to `value`: one that ends at each binary place, then the rest."""
    terms = []
    for place in places:
        terms.append(on_grid(value, place))
        value -= terms[-1]
    return array(name, "Float", [literal(term, form) for term in [*terms, value]])


def array(name: str, element: str, items: list[str]) -> str:
    rows = "".join(f"    {', '.join(items[i : i + 4])},\n" for i in range(0, len(items), 4))
    return f"const {name} = array<{element}, {len(items)}>(\n{rows});"


def two_over_pi(form: Format) -> str:
    """A word of zeros, then as many of the binary places as the greatest exponent reaches."""
    words = (form.bias - form.digits) // form.width + 5
    with mp.workprec(form.width * (words + 1)):
        bits = int(mp.ldexp(2 / mp.pi, form.width * (words - 1)))
    text, step = f"{bits:0{words * form.width // 4}x}", form.width // 4
    suffix = "lu" if form.width == 64 else "u"
    items = [f"0x{text[i : i + step]}{suffix}" for i in range(0, len(text), step)]
    return array("TWO_OVER_PI_WORDS", "Bits", items)


def fit(tail: Tail, form: Format) -> list[mpf]:
    """The shortest Chebyshev interpolant that is close enough, highest power first."""
    allowed = mp.ldexp(1, -form.digits - tail.guard_bits) / tail.weight
    fits = (mp.chebyfit(tail.value, tail.interval, length, error=True) for length in count(2))
    return next(list(coefficients) for coefficients, error in fits if error < allowed)


def polynomial(tail: Tail, form: Format) -> Iterator[str]:
    first, *others = (literal(coefficient, form) for coefficient in fit(tail, form))
    yield f"\n// {tail.meaning}, for x from {tail.interval[0]} to {tail.interval[1]}."
    yield f"fn {tail.name}(x: Float) -> Float {{"
    yield f"    var p: Float = {first};"
    yield from (f"    p = fma(p, x, {coefficient});" for coefficient in others)
    yield "    return p;\n}"


def lines(form: Format) -> Iterator[str]:
    digits, spare = form.digits, form.digits - form.quadrant_bits
    yield "// Written by scripts/prelude_constants.py; change that, and run it again."
    yield "enable weft_precise;\n"
    yield f"alias Float = f{form.width};"
    yield f"alias Bits = u{form.width};"
    yield f"alias SignedBits = i{form.width};\n"
    yield f"const WIDTH = {form.width};"
    yield f"const DIGITS = {digits};"
    yield f"const BIAS = {form.bias};\n"
    yield pair("LN_2", mp.ln2, form)
    yield pair("LOG2_E", 1 / mp.ln2, form)
    yield pair("LOG10_E", 1 / mp.ln10, form)
    yield pair("HALF_PI", mp.pi / 2, form)
    yield pair("TWO_THIRDS", mpf(2) / 3, form)
    yield "\n// Sums in which every term but the last has an exact product with, in this order: any"
    yield "// exponent, an integer up to 4, and an integer of QUADRANT_BITS."
    yield pieces("LN_2_TERMS", mp.ln2, [digits - form.exponent_bits], form)
    yield pieces("QUARTER_PI_TERMS", mp.pi / 4, [digits - 2], form)
    yield pieces("HALF_PI_TERMS", mp.pi / 2, [spare - 1, digits, digits + spare + 1], form)
    yield f"const QUADRANT_BITS = {form.quadrant_bits};"
    yield "\n// The bits of 2 / pi. The binary point comes after the first word."
    yield two_over_pi(form)
    for tail in TAILS:
        yield from polynomial(tail, form)


def main() -> None:
    mp.prec = 256
    for form in Format(32, 24, quadrant_bits=12), Format(64, 53, quadrant_bits=20):
        (FOLDER / f"f{form.width}.wgsl").write_text("\n".join(lines(form)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
