#include "formula/sweep/reducers.h"

#include "formula/numbers.h"

#include <string.h>

extern const char reducer_fold_text[], reducer_float_sum_text[], reducer_float_product_text[],
    reducer_word_sum_text[], reducer_extreme_place_text[];

/* A state's fields are its values, of the operand's type, and then its words. */
struct method {
    const char *text;
    const char *values[3], *words[3];
    bool gives_words;
};

static const struct method fold = {reducer_fold_text, {"value"}};
static const struct method float_sum = {reducer_float_sum_text, {"total", "error"}};
static const struct method float_product = {reducer_float_product_text, {"fraction"}, {"exponent"}};
static const struct method word_sum = {reducer_word_sum_text, .words = {"low", "high"},
                                       .gives_words = true};
static const struct method extreme_place = {
    reducer_extreme_place_text, {"value"}, {"low", "high"}, true};

struct reducer reducer_for(const struct dag *dag, uint32_t id) {
    unsigned op = dag_node(dag, id)->op;
    uint32_t operand_id = dag_node(dag, id)->operands[0];
    const struct node *operand = dag_node(dag, operand_id);
    struct reducer reducer = {&fold, op, operand_id, operand->dtype};
    if (op == OP_ARGMIN || op == OP_ARGMAX) {
        reducer.method = &extreme_place;
    } else if ((op == OP_SUM || op == OP_PROD) && dtype_is_float(operand->dtype)) {
        reducer.method = op == OP_SUM ? &float_sum : &float_product;
    } else if (op == OP_SUM && operand->op == OP_CAST) {
        weft_dtype before = dag_node(dag, operand->operands[0])->dtype;
        if (before && !dtype_is_float(before) && dtype_bits(before) <= 32)
            reducer = (struct reducer){&word_sum, op, operand->operands[0], before};
    }
    return reducer;
}

static uint32_t value_words(const struct reducer *reducer) {
    return dtype_bits(reducer->dtype) == 64 ? 2 : 1;
}

uint32_t reducer_words(const struct reducer *reducer) {
    uint32_t words = 0;
    for (const char *const *name = reducer->method->values; *name; name++)
        words += value_words(reducer);
    for (const char *const *name = reducer->method->words; *name; name++)
        words++;
    return words;
}

bool reducer_gives_words(const struct reducer *reducer) {
    return reducer->method->gives_words;
}

bool reducer_counts_places(const struct reducer *reducer) {
    return reducer->method == &extreme_place;
}

static const char *placeholder(struct wgsl_helpers *helpers, const struct reducer *reducer,
                               uint32_t number, char letter) {
    struct arena *arena = helpers->text.arena;
    static const char *const values[] = {"a.value", "b.value", "a.value"};
    switch (letter) {
    case 'N':
        return arena_format(arena, "%u", number);
    case 'T':
        return node_wgsl_register_type(reducer->dtype);
    case 'I': /* the identity */
        return node_wgsl_constant(arena, reducer->dtype,
                                  reduction_identity(reducer->op, reducer->dtype));
    case 'S':
        return dtype_is_signed(reducer->dtype) ? "true" : "false";
    case 'B': /* b's value is beyond a's */
        return node_wgsl_operation(helpers, OP_LESS, reducer->dtype,
                                   values + (reducer->op == OP_ARGMIN));
    default: /* C: the two combined */
        return node_wgsl_operation(helpers, op_table[reducer->op].combine, reducer->dtype, values);
    }
}

static void write_save(struct text *text, const struct reducer *reducer, uint32_t number) {
    text_format(text, "fn save%u(s: State%u) -> array<u32, %u> {\n    return array(", number,
                number, reducer_words(reducer));
    for (const char *const *name = reducer->method->values; *name; name++)
        if (value_words(reducer) == 2)
            text_format(text, "bitcast<vec2<u32>>(s.%s).x, bitcast<vec2<u32>>(s.%s).y, ", *name,
                        *name);
        else
            text_format(text, reducer->dtype == WEFT_BOOL ? "u32(s.%s), " : "bitcast<u32>(s.%s), ",
                        *name);
    for (const char *const *name = reducer->method->words; *name; name++)
        text_format(text, "s.%s, ", *name);
    text_put(text, ");\n}\n\n");
}

static void write_restore(struct text *text, const struct reducer *reducer, uint32_t number) {
    const char *type = node_wgsl_register_type(reducer->dtype);
    uint32_t word = 0;
    text_format(text, "fn restore%u(w: array<u32, %u>) -> State%u {\n    return State%u(", number,
                reducer_words(reducer), number, number);
    for (const char *const *name = reducer->method->values; *name;
         name++, word += value_words(reducer))
        if (value_words(reducer) == 2)
            text_format(text, "bitcast<%s>(vec2(w[%u], w[%u])), ", type, word, word + 1);
        else
            text_format(text, reducer->dtype == WEFT_BOOL ? "%s(w[%u]), " : "bitcast<%s>(w[%u]), ",
                        type, word);
    for (const char *const *name = reducer->method->words; *name; name++)
        text_format(text, "w[%u], ", word++);
    text_put(text, ");\n}\n\n");
}

void reducer_write(struct text *text, struct wgsl_helpers *helpers, const struct reducer *reducer,
                   uint32_t number) {
    const char *rest = reducer->method->text;
    for (const char *mark; (mark = strchr(rest, '$')); rest = mark + 2) {
        text_append(text, rest, (size_t)(mark - rest));
        text_put(text, placeholder(helpers, reducer, number, mark[1]));
    }
    text_format(text, "%s\n", rest);
    write_save(text, reducer, number);
    write_restore(text, reducer, number);
}
