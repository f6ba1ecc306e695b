/* A plotter's loop. Each frame evaluates what is in the text box, wherever that is fastest. While
 * the text is wrong, the fault is shown and the last good curve stays. Here the text is typed by
 * the program, a key at a time. */
#include <weft/weft.h>

#include <math.h>
#include <stdio.h>

enum { POINTS = 2000, FRAMES_PER_KEY = 10 };

static float x[POINTS], curve[POINTS];

/* The text decides the result's type and shape: `x > 1` is bool, and `2` or `sum(x)` is one value.
 * So the result is described first, and `as_curve` then makes a float of it for each point. */
static weft_status draw(weft_formula *typed, weft_formula *as_curve, double seconds) {
    static double room[POINTS]; /* no result has more elements than x, or wider ones than these */
    weft_operand inputs[] = {{"x", weft_array_on_host(WEFT_F32, x, POINTS)},
                             {"t", weft_array_number(seconds)}};
    weft_operand result = {NULL}, plotted = {NULL, weft_array_on_host(WEFT_F32, curve, POINTS)};
    weft_status status = weft_formula_describe(typed, inputs, 2, &result, 1, NULL);
    if (status != WEFT_OK)
        return status;
    result.array.data = room;
    status = weft_formula_evaluate(typed, inputs, 2, &result, 1, NULL);
    if (status != WEFT_OK)
        return status;
    inputs[1] = (weft_operand){"y", result.array};
    return weft_formula_evaluate(as_curve, inputs, 2, &plotted, 1, NULL);
}

/* A diagnostic's offset and length are the bytes to underline. */
static void show(const char *text, weft_status status) {
    const weft_diagnostic *fault = weft_last_diagnostic();
    if (status == WEFT_OK)
        printf("%-22s ends at %g\n", text, curve[POINTS - 1]);
    else if (fault)
        printf("%-22s column %d: %s\n", text, (int)fault->column, fault->message);
    else
        printf("%-22s %s\n", text, weft_last_error());
}

int main(void) {
    static const char keys[] = "2*sin(x - t) * (x > 1)";
    for (int i = 0; i < POINTS; i++)
        x[i] = (float)i * 0.005F;

    weft_formula *as_curve;
    if (weft_formula_create("f32(y) + 0*x", NULL, &as_curve) != WEFT_OK) {
        fprintf(stderr, "%s\n", weft_last_error());
        return 1;
    }
    double seconds = 0;
    for (int length = 1; length < (int)sizeof keys; length++) {
        char text[sizeof keys];
        snprintf(text, sizeof text, "%.*s", length, keys);
        weft_formula *typed;
        weft_status status = weft_formula_create(text, NULL, &typed);
        for (int frame = 0; status == WEFT_OK && frame < FRAMES_PER_KEY; frame++)
            status = draw(typed, as_curve, seconds += 1.0 / 60);
        show(text, status);
        weft_formula_release(typed);
    }
    weft_formula_release(as_curve);

    int right = 0;
    for (int i = 0; i < POINTS; i++)
        right += fabs(curve[i] - 2 * sin(x[i] - seconds) * (x[i] > 1)) < 1e-5;
    printf("%d of %d points agree with the C library\n", right, POINTS);
    return right == POINTS ? 0 : 1;
}
