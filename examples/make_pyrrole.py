"""Writes pyrrole.molden: RHF/6-31G* with PySCF, the occupied orbitals and three empty ones."""

from pyscf import gto, scf
from pyscf.tools import molden

GEOMETRY = """
N 0  0      1.119
C 0  1.119  0.329
C 0 -1.119  0.329
C 0  0.709 -0.991
C 0 -0.709 -0.991
H 0  0      2.115
H 0  2.108  0.753
H 0 -2.108  0.753
H 0  1.359 -1.849
H 0 -1.359 -1.849
"""

molecule = gto.M(atom=GEOMETRY, basis="6-31g*", symmetry=True)
field = scf.RHF(molecule).run(conv_tol=1e-11)
kept = slice(molecule.nelectron // 2 + 3)
molden.from_mo(
    molecule,
    "pyrrole.molden",
    field.mo_coeff[:, kept],
    ene=field.mo_energy[kept],
    occ=field.mo_occ[kept],
)
