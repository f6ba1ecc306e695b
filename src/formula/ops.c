#include "formula/ops.h"

#include <math.h>
#include <string.h>

static double same(double x) {
    return x;
}

static double add(double x, double y) {
    return x + y;
}

static double subtract(double x, double y) {
    return x - y;
}

static double multiply(double x, double y) {
    return x * y;
}

static double divide(double x, double y) {
    return x / y;
}

static double negate(double x) {
    return -x;
}

/* The result has the divisor's sign, also when it is zero. */
static double floored_remainder(double x, double y) {
    double r = fmod(x, y);
    return r == 0 ? copysign(0, y) : (r < 0) != (y < 0) ? r + y : r;
}

static const char remainder_wgsl[] = "let r = fmod(x, y);\n"
                                     "let floored = select(r, r + y, (r < 0.0) != (y < 0.0));\n"
                                     "return select(floored, copysign($T(0), y), r == 0.0);\n";

/* NaN stays NaN, and both zeros give +0. */
static double sign(double x) {
    return x > 0 ? 1 : x < 0 ? -1 : fabs(x);
}

static const char sign_wgsl[] = "return select(select(abs(x), $T(-1), x < 0.0), $T(1), x > 0.0);\n";

/* Ties go to even. */
static double round_even(double x) {
    return fabs(x - trunc(x)) == 0.5 ? 2 * round(x / 2) : round(x);
}

/* NumPy takes a square root for a scalar 0.5, which differs from pow() at -0 and -inf. */
#define POWER_OF_SCALAR "select(pow($0, $1), sqrt($0), $1 == 0.5)"

#define BUILTIN(function) .name = #function, .wgsl = #function "($0)"
#define COSTLY(function) BUILTIN(function), .costly = true

const struct op_info op_table[] = {
    [OP_CAST] = {.wgsl = "$T($0)", .unary = same},
    [OP_ADD] = {.wgsl = "$0 + $1", .binary = add},
    [OP_SUBTRACT] = {.wgsl = "$0 - $1", .binary = subtract},
    [OP_MULTIPLY] = {.wgsl = "$0 * $1", .binary = multiply},
    [OP_DIVIDE] = {.wgsl = "$0 / $1", .binary = divide},
    [OP_REMAINDER] = {.wgsl = remainder_wgsl,
                      .helper = "remainder",
                      .binary = floored_remainder,
                      .costly = true},
    [OP_POWER] = {.wgsl = "pow($0, $1)", .binary = pow, .costly = true},
    [OP_POWER_OF_SCALAR] = {.wgsl = POWER_OF_SCALAR, .binary = pow, .costly = true},
    [OP_NEGATE] = {.wgsl = "-$0", .unary = negate},
    [OP_SQRT] = {BUILTIN(sqrt), .unary = sqrt},
    {COSTLY(sin), .unary = sin},
    {COSTLY(cos), .unary = cos},
    {COSTLY(tan), .unary = tan},
    {COSTLY(asin), .alias = "arcsin", .unary = asin},
    {COSTLY(acos), .alias = "arccos", .unary = acos},
    {COSTLY(atan), .alias = "arctan", .unary = atan},
    {COSTLY(sinh), .unary = sinh},
    {COSTLY(cosh), .unary = cosh},
    {COSTLY(tanh), .unary = tanh},
    {COSTLY(exp), .unary = exp},
    {COSTLY(log), .unary = log},
    {COSTLY(log2), .unary = log2},
    {BUILTIN(abs), .unary = fabs},
    {BUILTIN(floor), .unary = floor},
    {BUILTIN(ceil), .unary = ceil},
    {BUILTIN(round), .unary = round_even},
    {.name = "sign", .wgsl = sign_wgsl, .helper = "sign", .unary = sign},
};

const unsigned op_count = COUNT_OF(op_table);

unsigned op_find_function(const char *name) {
    for (unsigned op = 0; op < op_count; op++) {
        const struct op_info *info = &op_table[op];
        if ((info->name && !strcmp(name, info->name)) ||
            (info->alias && !strcmp(name, info->alias)))
            return op;
    }
    return 0;
}

bool op_find_constant(const char *name, double *out_value) {
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"e", M_E}, {"inf", INFINITY}, {"nan", NAN}};
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (!strcmp(name, constants[i].name)) {
            *out_value = constants[i].value;
            return true;
        }
    return false;
}
