/* Reductions, in terms of the few that an evaluator knows. */
#include "formula/typing_rules.h"

#include <math.h>

/* One reduction's operand and axes. */
struct sample {
    struct typer *typer;
    uint32_t values;
    struct reduction over;
    bool skips_nan; /* and the values are floats, so that there may be some */
};

static uint32_t reduce(const struct sample *s, unsigned op, uint32_t values, weft_dtype dtype) {
    struct node node = {(uint16_t)op, (uint8_t)dtype, .operands = {values}, .reduction = s->over};
    if (op != OP_ARGMIN && op != OP_ARGMAX)
        node.operands[0] = type_cast(s->typer, values, dtype);
    node.reduction.ddof = 0;
    return typer_add(s->typer, node);
}

static uint32_t is_gap(const struct sample *s) {
    return APPLY(s->typer, OP_ISNAN, s->values);
}

/* `values`, with `filler` wherever the sample has a NaN to skip. */
static uint32_t fill_gaps(const struct sample *s, uint32_t values, double filler) {
    if (!s->skips_nan)
        return values;
    uint32_t gap = is_gap(s);
    return APPLY(s->typer, OP_WHERE, gap, type_real(s->typer, filler), values);
}

static uint32_t total(const struct sample *s, unsigned op) {
    weft_dtype dtype = dtype_of(s->typer, s->values);
    uint32_t values = fill_gaps(s, s->values, op == OP_PROD);
    if (dtype_is_float(dtype))
        return type_cast(s->typer, reduce(s, op, values, promote(dtype, WEFT_F32)), dtype);
    bool natural = dtype_is_integer(dtype) && !dtype_is_signed(dtype);
    return reduce(s, op, values, natural ? WEFT_U64 : WEFT_I64);
}

/* The sum of `terms` over their number less ddof. */
static uint32_t average(const struct sample *s, uint32_t terms, int32_t ddof) {
    struct typer *t = s->typer;
    weft_dtype dtype = dtype_of(t, terms);
    uint32_t sum = reduce(s, OP_SUM, fill_gaps(s, terms, 0), dtype);
    if (!s->skips_nan) {
        struct node count = {OP_COUNT, (uint8_t)dtype, .operands = {s->values},
                             .reduction = {ddof, s->over.axis, s->over.has_axis}};
        return APPLY(t, OP_DIVIDE, sum, typer_add(t, count));
    }
    uint32_t count = reduce(s, OP_SUM, APPLY(t, OP_INVERT, is_gap(s)), dtype);
    if (ddof)
        count = APPLY(t, OP_SUBTRACT, count, type_integer(t, ddof));
    uint32_t some = APPLY(t, OP_GREATER, count, type_integer(t, 0));
    uint32_t ratio = APPLY(t, OP_DIVIDE, sum, count);
    return APPLY(t, OP_WHERE, some, ratio, type_real(t, NAN));
}

/* From the deviations, in a second pass, so that a large mean cancels nothing. */
static uint32_t variance(const struct sample *s, uint32_t values) {
    struct sample centre = *s;
    centre.over.keepdims = s->over.has_axis;
    uint32_t deviation = APPLY(s->typer, OP_SUBTRACT, values, average(&centre, values, 0));
    return average(s, APPLY(s->typer, OP_SQUARE, deviation), s->over.ddof);
}

static uint32_t moment(const struct sample *s, unsigned op) {
    struct typer *t = s->typer;
    weft_dtype given = dtype_of(t, s->values), dtype = dtype_is_float(given) ? given : WEFT_F64;
    uint32_t values = type_cast(t, s->values, promote(dtype, WEFT_F32));
    uint32_t result = op == OP_MEAN ? average(s, values, 0) : variance(s, values);
    return type_cast(t, op == OP_STD ? APPLY(t, OP_SQRT, result) : result, dtype);
}

static uint32_t position(const struct sample *s, unsigned op) {
    if (s->skips_nan)
        typer_refuse_if(s->typer, reduce(s, OP_ALL, is_gap(s), WEFT_BOOL),
                        "nanargmin and nanargmax have no answer where all elements are NaN");
    return reduce(s, op, fill_gaps(s, s->values, op == OP_ARGMIN ? INFINITY : -INFINITY), WEFT_I64);
}

/* The reduction that `op` is, if there are no NaNs. */
static unsigned without_nans(unsigned op) {
    static const uint16_t plain[OP_END] = {
        [OP_NANSUM] = OP_SUM, [OP_NANPROD] = OP_PROD,     [OP_NANMIN] = OP_MIN,
        [OP_NANMAX] = OP_MAX, [OP_NANMEAN] = OP_MEAN,     [OP_NANVAR] = OP_VAR,
        [OP_NANSTD] = OP_STD, [OP_NANARGMIN] = OP_ARGMIN, [OP_NANARGMAX] = OP_ARGMAX,
    };
    return plain[op] ? plain[op] : op;
}

uint32_t type_reduction(struct typer *typer, struct node written) {
    unsigned op = without_nans(written.op);
    uint32_t values = type_as_array(typer, written.operands[0]);
    weft_dtype dtype = dtype_of(typer, values);
    struct sample s = {typer, values, written.reduction, op != written.op && dtype_is_float(dtype)};
    switch (op) {
    case OP_SUM:
    case OP_PROD:
        return total(&s, op);
    case OP_MIN:
    case OP_MAX:
        return reduce(&s, s.skips_nan ? written.op : op, values, dtype);
    case OP_ANY:
    case OP_ALL:
        return reduce(&s, op, values, WEFT_BOOL);
    case OP_ARGMIN:
    case OP_ARGMAX:
        return position(&s, op);
    case OP_COUNT_NONZERO:
        return reduce(&s, OP_SUM, type_truth(typer, values), WEFT_I64);
    default:
        return moment(&s, op);
    }
}
