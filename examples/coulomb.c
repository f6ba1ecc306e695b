/* The Coulomb energy of a cube of rock salt, which tends to Madelung's constant for each pair of
 * ions. */
#include <stdio.h>
#include <weft/weft.h>

enum { SIDE = 12, IONS = SIDE * SIDE * SIDE };

int main(void) {
    static double q[SIDE][SIDE][SIDE];
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            for (int k = 0; k < SIDE; k++)
                q[i][j][k] = (i + j + k) % 2 ? -1 : 1;

    /* The lattice gives x, y and z. Points that lie anywhere have those as fields too. */
    weft_lattice lattice = {{0}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {SIDE, SIDE, SIDE}};
    weft_operand charge = {"q", weft_array_on_host(WEFT_F64, q, IONS)};
    weft_points ions = {sizeof ions, &charge, 1, &lattice};
    weft_pairs_options options = {sizeof options, WEFT_REDUCE_ALL, .once = true};

    double energy = 0;
    weft_array result = {.dtype = WEFT_F64, .data = &energy};
    weft_formula *formula = NULL;
    bool failed = weft_array_set_shape(&charge.array, 3, lattice.counts) ||
                  weft_formula_create("q_i * q_j / r", NULL, &formula) ||
                  weft_pairs_evaluate(formula, &ions, NULL, &options, &result, NULL);
    if (failed)
        fprintf(stderr, "%s\n", weft_last_error());
    else
        printf("%.6f for each pair of ions\n", 2 * energy / IONS);
    weft_formula_release(formula);
    return failed;
}
