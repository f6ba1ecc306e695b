"""Molecules with random orthonormal orbitals, their Molden text, and their values by NumPy alone.

Nothing is shared with weft's method: harmonics come from Legendre polynomials, overlaps from
quadrature, and values from one basis function at a time.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Legendre
from numpy.polynomial.hermite import hermgauss

ANGSTROM = 0.529177210903
ORDERS = [
    [""],
    "x y z".split(),  # noqa: SIM905
    "xx yy zz xy xz yz".split(),  # noqa: SIM905
    "xxx yyy zzz xyy xxy xxz xzz yzz yyz xyz".split(),  # noqa: SIM905
    "xxxx yyyy zzzz xxxy xxxz yyyx yyyz zzzx zzzy xxyy xxzz yyzz xxyz yyxz zzxy".split(),  # noqa: SIM905
    ["x" * x + "y" * y + "z" * (5 - x - y) for x in range(6) for y in range(6 - x)],
]
ATOMS = [("N", 7, (0.1, -0.2, 0.3)), ("Cl", 17, (1.3, 0.9, -0.8)), ("H", 1, (-1.1, 0.7, 1.6))]


def odd(n):
    return math.prod(range(2 * n - 1, 0, -2))


def shape(monomial):
    return math.prod(odd(monomial.count(axis)) for axis in "xyz")


def norm(exponent, monomial):
    """What normalises the primitive with that monomial."""
    square = (2 * exponent / math.pi) ** 1.5 * (4 * exponent) ** len(monomial) / shape(monomial)
    return np.sqrt(square)


@dataclass
class Shell:
    atom: int
    degree: int
    exponents: np.ndarray
    coefficients: np.ndarray
    spherical: bool

    @property
    def centre(self):
        return np.array(ATOMS[self.atom][2])

    @property
    def weights(self):
        return self.coefficients * norm(self.exponents, "x" * self.degree)

    def angular(self, points):
        """The components, each with the norm of x^l."""
        n, (x, y, z) = self.degree, np.moveaxis(points - self.centre, -1, 0)
        if not self.spherical:
            return [
                x ** m.count("x")
                * y ** m.count("y")
                * z ** m.count("z")
                * (odd(n) / shape(m)) ** 0.5
                for m in ORDERS[n]
            ]
        r = np.sqrt(x * x + y * y + z * z) + 1e-300
        parts = []
        for m in range(n + 1):
            scale = ((2 if m else 1) * math.factorial(n - m) / math.factorial(n + m)) ** 0.5
            value = scale * r ** (n - m) * Legendre.basis(n).deriv(m)(z / r) * (x + 1j * y) ** m
            parts += [value.real, value.imag] if m else [value.real]
        return parts

    def at(self, points):
        squares = ((points - self.centre) ** 2).sum(-1)
        return np.array(self.angular(points)) * (
            np.exp(-squares[:, None] * self.exponents) @ self.weights
        )


def overlap(a, b):
    nodes, weights = hermgauss((a.degree + b.degree) // 2 + 1)
    cube = np.stack(np.meshgrid(nodes, nodes, nodes), -1).reshape(-1, 3)
    weights = np.einsum("i,j,k", weights, weights, weights).ravel()
    p, q = (x.reshape(-1, 1) for x in np.meshgrid(a.exponents, b.exponents, indexing="ij"))
    heights = np.exp(-p * q / (p + q) * ((a.centre - b.centre) ** 2).sum()) / (p + q) ** 1.5
    heights = heights * np.outer(a.weights, b.weights).reshape(-1, 1) * weights
    middles = (p * a.centre + q * b.centre) / (p + q)
    points = middles[:, None] + cube / np.sqrt(p + q)[:, None]
    return np.einsum("apn,bpn,pn", a.angular(points), b.angular(points), heights)


class Molecule:
    """`spherical` holds the letters of those shells. The first two shells share exponents."""

    def __init__(self, letters="spd", spherical="dfgh", orbitals=6, beta=False):
        random = np.random.default_rng(len(letters))
        self.shells = []
        for atom, own in enumerate((letters, letters, "sp")):
            for letter in own:
                count = {"s": 3, "p": 3, "d": 2}.get(letter, 1 + atom)
                exponents = random.uniform(0.5, 0.9) * 3.1 ** np.arange(count)[::-1]
                if (atom, letter) == (0, "p"):
                    exponents = self.shells[0].exponents
                coefficients = random.uniform(0.2, 1, count)
                shell = Shell(
                    atom, "spdfgh".index(letter), exponents, coefficients, letter in spherical
                )
                shell.coefficients /= overlap(shell, shell)[0, 0] ** 0.5
                self.shells.append(shell)
        self.overlaps = np.block([[overlap(a, b) for b in self.shells] for a in self.shells])
        sets = [
            self.orthonormal(random.normal(size=(len(self.overlaps), orbitals)))
            for _ in range(1 + beta)
        ]
        self.orbitals = np.hstack(sets)
        self.spins = ["Alpha"] * orbitals + ["Beta"] * orbitals * beta
        self.energies = [i % orbitals - 2.5 for i in range(len(self.spins))]
        filled = (3, 2) if beta else (3,)
        self.occupations = [(2 - beta) * (i < n) for n in filled for i in range(orbitals)]
        self.tags = "[5D]\n[7F]\n[9G]" if spherical else ""

    def orthonormal(self, columns):
        lower = np.linalg.cholesky(columns.T @ self.overlaps @ columns)
        return columns @ np.linalg.inv(lower).T

    def at(self, points):
        """Of shape (orbitals, points)."""
        return self.orbitals.T @ np.vstack([shell.at(points) for shell in self.shells])

    def text(self, contraction=lambda shell: 1, component=lambda shell, index: 1, smallest=-1):
        """The functions give what a program multiplies each kind of coefficient by."""
        lines = ["[Molden Format]", "[Title]", "a test", "[Atoms] AU"]
        lines += [f"{s} {i + 1} {z} {x[0]} {x[1]} {x[2]}" for i, (s, z, x) in enumerate(ATOMS)]
        lines.append("[GTO]")
        for atom in range(len(ATOMS)):
            lines.append(f"{atom + 1} 0")
            for shell in (shell for shell in self.shells if shell.atom == atom):
                lines.append(f" {'spdfgh'[shell.degree]} {len(shell.exponents)} 1.00")
                pairs = zip(shell.exponents, shell.coefficients * contraction(shell), strict=True)
                lines += [f"{a: .14e} {c: .14e}" for a, c in pairs]
            lines.append("")
        lines += [self.tags, "[MO]"]
        sizes = [2 * s.degree + 1 if s.spherical else len(ORDERS[s.degree]) for s in self.shells]
        scales = [
            component(s, i) for s, n in zip(self.shells, sizes, strict=True) for i in range(n)
        ]
        for n, column in enumerate(self.orbitals.T * scales):
            lines += [" Sym= A", f" Ene= {self.energies[n]}", f" Spin= {self.spins[n]}"]
            lines.append(f" Occup= {self.occupations[n]}")
            lines += [f"{i + 1:4} {c: .14e}" for i, c in enumerate(column) if abs(c) > smallest]
        return "\n".join(lines) + "\n"


def assert_close(values, wanted, tolerance):
    assert values.shape == wanted.shape
    assert np.abs(values - wanted).max() <= tolerance * np.abs(wanted).max()
