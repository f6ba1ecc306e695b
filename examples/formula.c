/* Evaluates a formula over host arrays, and checks the result against the C library. */
#include <weft/weft.h>

#include <math.h>
#include <stdio.h>

enum { ROWS = 100000 };

static double t[ROWS], wave[ROWS];

int main(void) {
    for (int i = 0; i < ROWS; i++)
        t[i] = i * 1e-4;

    weft_formula *formula;
    weft_operand inputs[] = {{"t", weft_array_on_host(WEFT_F64, t, ROWS)},
                             {"damping", weft_array_number(0.5)}};
    weft_operand output = {NULL, weft_array_on_host(WEFT_F64, wave, ROWS)};
    weft_status status = weft_formula_create("exp(-damping*t) * cos(2*pi*t)", NULL, &formula);
    if (status == WEFT_OK)
        status = weft_formula_evaluate(formula, inputs, 2, &output, 1, NULL);
    if (status != WEFT_OK)
        fprintf(stderr, "%s\n", weft_last_error());
    weft_formula_release(formula);

    int right = 0;
    for (int i = 0; i < ROWS; i++)
        right += fabs(wave[i] - exp(-0.5 * t[i]) * cos(2 * acos(-1) * t[i])) < 1e-14;
    printf("%d of %d rows agree with the C library\n", right, ROWS);
    return right == ROWS ? 0 : 1;
}
