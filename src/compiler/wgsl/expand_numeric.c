/* Operators, and the numeric and geometric builtins. */
#include "compiler/wgsl/expand.h"

#include <math.h>

scalar wgsl_expand_primitive(machine *m, const scalar *x) {
    return wgsl_operate(m, row_op(m), result_dtype(m), x, m->expr->count);
}

scalar wgsl_expand_swapped(machine *m, const scalar *x) {
    return binary(m, row_op(m), x[1], x[0]);
}

scalar wgsl_expand_remainder(machine *m, const scalar *x) {
    if (!dtype_is_float(x[0].type))
        return binary(m, IR_REM, x[0], x[1]);
    if (m->job->precise)
        return binary(m, IR_FMOD, x[0], x[1]);
    scalar quotient = unary(m, IR_TRUNC, binary(m, IR_DIV, x[0], x[1]));
    return subtract(m, x[0], multiply(m, x[1], quotient));
}

scalar wgsl_expand_select(machine *m, const scalar *x) {
    return choose(m, x[2], x[1], x[0]);
}

void wgsl_expand_fold(struct wgsl_call *c) {
    c->out[0] = c->in[0].at[0];
    for (unsigned i = 1; i < c->in[0].count; i++)
        c->out[0] = binary(c->m, row_op(c->m), c->out[0], c->in[0].at[i]);
}

scalar wgsl_expand_clamp(machine *m, const scalar *x) {
    return binary(m, IR_MIN, binary(m, IR_MAX, x[0], x[1]), x[2]);
}

scalar wgsl_expand_saturate(machine *m, const scalar *x) {
    return clamp(m, x[0], 0, 1);
}

scalar wgsl_expand_degrees(machine *m, const scalar *x) {
    return multiply(m, x[0], wgsl_float(x[0].type, 180 / M_PI));
}

scalar wgsl_expand_radians(machine *m, const scalar *x) {
    return multiply(m, x[0], wgsl_float(x[0].type, M_PI / 180));
}

scalar wgsl_expand_fract(machine *m, const scalar *x) {
    return subtract(m, x[0], unary(m, IR_FLOOR, x[0]));
}

scalar wgsl_expand_mix(machine *m, const scalar *x) {
    scalar first = multiply(m, x[0], subtract(m, wgsl_integer(x[2].type, 1), x[2]));
    return add(m, first, multiply(m, x[1], x[2]));
}

/* abs() makes either zero positive, and keeps a NaN. */
scalar wgsl_expand_sign(machine *m, const scalar *x) {
    weft_dtype type = x[0].type;
    scalar negative = with(m, IR_LT, x[0], 0);
    scalar positive = binary(m, IR_LT, wgsl_integer(type, 0), x[0]);
    scalar otherwise = choose(m, negative, wgsl_integer(type, -1), unary(m, IR_ABS, x[0]));
    return choose(m, positive, wgsl_integer(type, 1), otherwise);
}

scalar wgsl_expand_step(machine *m, const scalar *x) {
    return convert(m, x[0].type, binary(m, IR_LE, x[0], x[1]));
}

scalar wgsl_expand_smoothstep(machine *m, const scalar *x) {
    scalar distance = subtract(m, x[2], x[0]);
    scalar t = clamp(m, binary(m, IR_DIV, distance, subtract(m, x[1], x[0])), 0, 1);
    scalar square = multiply(m, t, t);
    return multiply(m, square, subtract(m, wgsl_integer(t.type, 3), add(m, t, t)));
}

void wgsl_expand_modf(struct wgsl_call *c) {
    const struct wgsl_operand *x = &c->in[0];
    for (unsigned i = 0; i < x->count; i++) {
        scalar whole = c->out[x->count + i] = unary(c->m, IR_TRUNC, x->at[i]);
        c->out[i] = subtract(c->m, x->at[i], whole);
    }
}

/* The sum of x[i * stride] * y[i]. */
static scalar strided_dot(machine *m, const scalar *x, size_t stride, const scalar *y,
                          unsigned count) {
    scalar sum = multiply(m, x[0], y[0]);
    for (unsigned i = 1; i < count; i++)
        sum = add(m, sum, multiply(m, x[i * stride], y[i]));
    return sum;
}

static scalar dot(machine *m, const struct wgsl_operand *x, const struct wgsl_operand *y) {
    return strided_dot(m, x->at, 1, y->at, x->count);
}

static scalar length(machine *m, const struct wgsl_operand *x) {
    return x->count == 1 ? unary(m, IR_ABS, x->at[0]) : unary(m, IR_SQRT, dot(m, x, x));
}

void wgsl_expand_dot(struct wgsl_call *c) {
    c->out[0] = dot(c->m, &c->in[0], &c->in[1]);
}

void wgsl_expand_length(struct wgsl_call *c) {
    c->out[0] = length(c->m, &c->in[0]);
}

void wgsl_expand_distance(struct wgsl_call *c) {
    for (unsigned i = 0; i < c->in[0].count; i++)
        c->in[0].at[i] = subtract(c->m, c->in[0].at[i], c->in[1].at[i]);
    wgsl_expand_length(c);
}

void wgsl_expand_normalize(struct wgsl_call *c) {
    scalar size = length(c->m, &c->in[0]);
    for (unsigned i = 0; i < c->in[0].count; i++)
        c->out[i] = binary(c->m, IR_DIV, c->in[0].at[i], size);
}

void wgsl_expand_cross(struct wgsl_call *c) {
    const scalar *x = c->in[0].at, *y = c->in[1].at;
    for (unsigned i = 0; i < 3; i++) {
        unsigned next = (i + 1) % 3, last = (i + 2) % 3;
        scalar forward = multiply(c->m, x[next], y[last]);
        c->out[i] = subtract(c->m, forward, multiply(c->m, x[last], y[next]));
    }
}

void wgsl_expand_face_forward(struct wgsl_call *c) {
    scalar faces = with(c->m, IR_LT, dot(c->m, &c->in[1], &c->in[2]), 0);
    for (unsigned i = 0; i < c->in[0].count; i++)
        c->out[i] = choose(c->m, faces, c->in[0].at[i], unary(c->m, IR_NEG, c->in[0].at[i]));
}

void wgsl_expand_reflect(struct wgsl_call *c) {
    scalar scale = with(c->m, IR_MUL, dot(c->m, &c->in[1], &c->in[0]), 2);
    for (unsigned i = 0; i < c->in[0].count; i++)
        c->out[i] = subtract(c->m, c->in[0].at[i], multiply(c->m, scale, c->in[1].at[i]));
}

void wgsl_expand_refract(struct wgsl_call *c) {
    machine *m = c->m;
    scalar ratio = c->in[2].at[0], one = wgsl_integer(ratio.type, 1);
    scalar cosine = dot(m, &c->in[1], &c->in[0]);
    scalar sine_squared = subtract(m, one, multiply(m, cosine, cosine));
    scalar k = subtract(m, one, multiply(m, multiply(m, ratio, ratio), sine_squared));
    scalar reflects = with(m, IR_LT, k, 0), root = unary(m, IR_SQRT, with(m, IR_MAX, k, 0));
    scalar scale = add(m, multiply(m, ratio, cosine), root);
    for (unsigned i = 0; i < c->in[0].count; i++) {
        scalar along = multiply(m, ratio, c->in[0].at[i]);
        scalar bent = subtract(m, along, multiply(m, scale, c->in[1].at[i]));
        c->out[i] = choose(m, reflects, wgsl_integer(ratio.type, 0), bent);
    }
}

/* A vector on the left is a matrix of one row, and on the right one of one column. */
void wgsl_expand_product(struct wgsl_call *c) {
    const struct wgsl_operand *left = &c->in[0], *right = &c->in[1];
    size_t inner = right->rows, rows = left->count / inner;
    for (size_t column = 0; column * inner < right->count; column++)
        for (size_t row = 0; row < rows; row++)
            c->out[column * rows + row] =
                strided_dot(c->m, left->at + row, rows, right->at + column * inner, right->rows);
}

void wgsl_expand_transpose(struct wgsl_call *c) {
    unsigned rows = c->in[0].rows, columns = c->in[0].count / rows;
    for (unsigned i = 0; i < c->in[0].count; i++)
        c->out[i % rows * columns + i / rows] = c->in[0].at[i];
}

/* The determinant of the rows in the set `rows` and the columns from `column` on. */
static scalar minor_of(machine *m, const struct wgsl_operand *matrix, unsigned column,
                       unsigned rows) {
    scalar sum = {0};
    for (unsigned row = 0, terms = 0; row < matrix->rows; row++) {
        if (!(rows >> row & 1))
            continue;
        scalar term = matrix->at[column * matrix->rows + row];
        if (column + 1 < matrix->rows)
            term = multiply(m, term, minor_of(m, matrix, column + 1, rows & ~(1u << row)));
        sum = terms ? binary(m, terms % 2 ? IR_SUB : IR_ADD, sum, term) : term;
        terms++;
    }
    return sum;
}

void wgsl_expand_determinant(struct wgsl_call *c) {
    c->out[0] = minor_of(c->m, &c->in[0], 0, ~0u);
}
