/* The tables of builtins and operators, and their rules for known arguments. */
#include "compiler/wgsl/builtins.h"

#include "compiler/ir/fold.h"

#include <string.h>

/* Sets of flags. */
enum {
    ATOMIC = BUILTIN_RUNTIME | BUILTIN_DISCARDABLE,
    UPDATES = ATOMIC | BUILTIN_READS | BUILTIN_WRITES,
    BARRIER = BUILTIN_RUNTIME | BUILTIN_DISCARDABLE | BUILTIN_BARRIER,
    UNIFORM_LOAD = BUILTIN_RUNTIME | BUILTIN_BARRIER | BUILTIN_READS | BUILTIN_UNIFORM_LAST,
    SUBGROUP = BUILTIN_RUNTIME | BUILTIN_SUBGROUP,
    GATHERS = SUBGROUP | BUILTIN_AGREES,
    SHIFTS_LANES = SUBGROUP | BUILTIN_UNIFORM_LAST,
    DERIVATIVE = BUILTIN_RUNTIME | BUILTIN_DERIVATIVE,
    TEXTURE = BUILTIN_RUNTIME | BUILTIN_TEXTURE
};

enum { MOST_LANES = 128, QUAD_LANES = 4 };

#define EACH(name, signature, scalars, expansion, ...)                                             \
    {name, signature, scalars, wgsl_expand_##expansion, NULL, __VA_ARGS__},
#define WHOLE(name, signature, scalars, expansion, ...)                                            \
    {name, signature, scalars, NULL, wgsl_expand_##expansion, __VA_ARGS__},
#define CHECKED_ONLY(name, signature, scalars, ...)                                                \
    {name, signature, scalars, NULL, NULL, __VA_ARGS__},
#define OPERATOR(token, ...) [TOKEN_##token] = (const struct wgsl_builtin[]){__VA_ARGS__{""}},

/* Each table ends in a row with an empty name. */
static const struct wgsl_builtin builtins[] = {
#include "compiler/wgsl/builtins.def"
    {""}};

static const struct wgsl_builtin *const operators[TOKEN_KIND_COUNT] = {
#include "compiler/wgsl/operators.def"
};

const struct wgsl_builtin *wgsl_find_builtin(const char *name) {
    return wgsl_find_row(builtins, COUNT_OF(builtins) - 1, sizeof *builtins, name);
}

const struct wgsl_builtin *wgsl_find_operator(enum wgsl_token_kind token) {
    return operators[token];
}

const struct wgsl_builtin *wgsl_next_overload(const struct wgsl_builtin *row) {
    return strcmp(row[0].name, row[1].name) == 0 ? row + 1 : NULL;
}

void wgsl_suggest_builtin(struct suggestion *suggestion) {
    for (size_t i = 0; i + 1 < COUNT_OF(builtins); i++)
        suggestion_consider(suggestion, builtins[i].name);
}

/* One component of each argument. One that is not known yet has `known` false. */
struct known_arguments {
    struct wgsl_job *job;
    const struct wgsl_expr *e;
    struct wgsl_scalar x[4];
};

static void check_divisor(const struct known_arguments *a) {
    struct wgsl_scalar x = a->x[0], y = a->x[1];
    if (!y.known || dtype_is_float(y.type))
        return;
    if (!y.bits)
        WGSL_FAIL(a->job, a->e->args[1]->span, "integer division by zero");
    if (x.known && dtype_is_signed(x.type) && x.bits == 1ull << (dtype_bits(x.type) - 1) &&
        wgsl_to_integer(y) == -1)
        WGSL_FAIL(a->job, a->e->span, "dividing %s by -1 overflows '%s'", wgsl_show(a->job, x),
                  wgsl_scalar_name(a->e->type->scalar));
}

static void check_shift(const struct known_arguments *a) {
    struct wgsl_scalar x = a->x[0], count = a->x[1];
    unsigned scalar = a->e->type->scalar, width = dtype_bits(x.type);
    if (!count.known)
        return;
    if (count.bits >= width && scalar != ABSTRACT_INT)
        WGSL_FAIL(a->job, a->e->args[1]->span, "cannot shift '%s' by %s: it has %u bits",
                  wgsl_scalar_name(scalar), wgsl_show(a->job, count), width);
    if (!x.known || !x.bits || a->e->builtin->op != IR_SHL)
        return;
    uint64_t bits[] = {x.bits, count.bits};
    bits[0] = ir_fold(IR_SHL, x.type, x.type, bits);
    if (count.bits >= width || ir_fold(IR_SHR, x.type, x.type, bits) != x.bits)
        WGSL_FAIL(a->job, a->e->span, "%s << %s overflows '%s'", wgsl_show(a->job, x),
                  wgsl_show(a->job, count), wgsl_scalar_name(scalar));
}

static bool known_to_hold(enum ir_op comparison, struct wgsl_scalar x, struct wgsl_scalar y) {
    return x.known && y.known &&
           ir_fold(comparison, WEFT_BOOL, x.type, (const uint64_t[]){x.bits, y.bits});
}

static void check_bit_range(const struct known_arguments *a) {
    struct wgsl_scalar offset = a->x[a->e->count - 2], count = a->x[a->e->count - 1];
    unsigned width = dtype_bits(a->x[0].type);
    if (offset.known && count.known && offset.bits + count.bits > width)
        WGSL_FAIL(a->job, a->e->span, "offset %s plus count %s is past the %u bits of the value",
                  wgsl_show(a->job, offset), wgsl_show(a->job, count), width);
}

static void check_exponent(const struct known_arguments *a) {
    weft_dtype type = a->x[0].type;
    int greatest = type == WEFT_F16 ? 16 : type == WEFT_F32 ? FLT_MAX_EXP : DBL_MAX_EXP;
    if (a->x[1].known && wgsl_to_integer(a->x[1]) > greatest && !a->job->precise)
        WGSL_FAIL(a->job, a->e->args[1]->span, "the exponent of 'ldexp' can be at most %d for '%s'",
                  greatest, wgsl_scalar_name(a->e->type->scalar));
}

static void check_lane(const struct known_arguments *a) {
    const struct wgsl_builtin *builtin = a->e->builtin;
    const struct wgsl_expr *lane = a->e->args[1];
    unsigned limit = builtin->rule == RULE_QUAD_LANE ? QUAD_LANES : MOST_LANES;
    if (builtin->rule != RULE_LANE && lane->phase != PHASE_CONST)
        WGSL_FAIL(a->job, lane->span, "the second argument of '%s' must be a const-expression",
                  builtin->name);
    if (a->x[1].known && a->x[1].bits >= limit)
        WGSL_FAIL(a->job, lane->span, "the second argument of '%s' must be from 0 to %u, not %s",
                  builtin->name, limit - 1, wgsl_show(a->job, a->x[1]));
}

static void check_component(const struct known_arguments *a) {
    switch (a->e->builtin->rule) {
    case RULE_DIVISOR:
        check_divisor(a);
        break;
    case RULE_SHIFT:
        check_shift(a);
        break;
    case RULE_ORDERED_BOUNDS:
        if (known_to_hold(IR_LT, a->x[2], a->x[1]))
            WGSL_FAIL(a->job, a->e->span, "the low bound %s of 'clamp' is above its high bound %s",
                      wgsl_show(a->job, a->x[1]), wgsl_show(a->job, a->x[2]));
        break;
    case RULE_DISTINCT_EDGES:
        if (known_to_hold(IR_EQ, a->x[0], a->x[1]))
            WGSL_FAIL(a->job, a->e->span, "both edges of 'smoothstep' are %s",
                      wgsl_show(a->job, a->x[0]));
        break;
    case RULE_BIT_RANGE:
        check_bit_range(a);
        break;
    case RULE_EXPONENT:
        check_exponent(a);
        break;
    default:
        check_lane(a);
    }
}

void wgsl_check_rule(struct wgsl_job *job, const struct wgsl_expr *e,
                     const struct wgsl_value *const *arguments, enum wgsl_phase phase) {
    for (unsigned k = 0; e->builtin->rule && k < e->type->rows; k++) {
        struct known_arguments known = {job, e};
        for (uint32_t i = 0; i < e->count; i++) {
            const struct wgsl_type *type = e->args[i]->type;
            known.x[i].type = (uint8_t)wgsl_dtype(type->scalar);
            if (e->args[i]->phase <= phase)
                known.x[i] = wgsl_component(type, arguments[i], type->rows > 1 ? k : 0);
        }
        check_component(&known);
    }
}

void wgsl_check_index(struct wgsl_job *job, const struct wgsl_expr *index,
                      const struct wgsl_value *value, uint64_t count) {
    struct wgsl_scalar x = wgsl_component(index->type, value, 0);
    if (count && (uint64_t)wgsl_to_integer(x) >= count)
        WGSL_FAIL(job, index->span, "index %s is out of bounds: the last is %llu",
                  wgsl_show(job, x), (unsigned long long)count - 1);
    if (wgsl_to_integer(x) < 0)
        WGSL_FAIL(job, index->span, "index %s is negative", wgsl_show(job, x));
}

uint32_t wgsl_check_count(struct wgsl_job *job, const struct wgsl_expr *count,
                          const struct wgsl_value *value) {
    struct wgsl_scalar x = wgsl_component(count->type, value, 0);
    int64_t number = wgsl_to_integer(x);
    if (number < 1 || number > UINT32_MAX)
        WGSL_FAIL(job, count->span, "this size must be %s, not %s",
                  number < 1 ? "at least 1" : "less than 2^32", wgsl_show(job, x));
    return (uint32_t)number;
}
