/* Builds an expression from calls. The formula is parsed from that expression's text, so that its
 * errors have places and it can be stored or sent as any other. */
#include "base/error.h"
#include "base/memory.h"
#include "formula/expression.h"
#include "formula/keywords.h"
#include "formula/lexer.h"
#include "io/array.h"

#include <math.h>

struct weft_builder {
    struct arena arena;
    struct expression expression;
};

/* One call's arguments, on their way into the arena's run. */
struct addition {
    struct expression *expression;
    const char *name;
    struct number number;
    struct node node;
    uint32_t term;
};

weft_status weft_builder_create(weft_builder **out_builder) {
    REQUIRE(out_builder);
    weft_builder *builder = *out_builder = memory_zeroed(sizeof *builder);
    if (!builder)
        return FAIL_MEMORY();
    builder->expression.dag.arena = &builder->arena;
    return WEFT_OK;
}

void weft_builder_release(weft_builder *builder) {
    if (builder)
        arena_free(&builder->arena);
    memory_free(builder);
}

static weft_status add(weft_builder *builder, void (*work)(void *), struct addition addition,
                       weft_term *out_term) {
    addition.expression = &builder->expression;
    TRY(arena_run(&builder->arena, work, &addition));
    *out_term = addition.term;
    return WEFT_OK;
}

static weft_status check_name(const char *name) {
    if (formula_name_is_valid(name))
        return WEFT_OK;
    return FAIL(WEFT_ERROR_ARGUMENT,
                "a name must be UTF-8 text of one line, not empty and without control characters");
}

static weft_status check_term(const weft_builder *builder, weft_term term) {
    if (term < builder->expression.dag.nodes.count)
        return WEFT_OK;
    return FAIL(WEFT_ERROR_ARGUMENT, "the term is not one of this builder's");
}

static void add_input(void *context) {
    struct addition *addition = context;
    addition->term = expression_add_input(addition->expression, addition->name, (struct span){0});
}

weft_status weft_builder_input(weft_builder *builder, const char *name, weft_term *out_term) {
    REQUIRE(builder);
    REQUIRE(name);
    REQUIRE(out_term);
    TRY(check_name(name));
    return add(builder, add_input, (struct addition){.name = name}, out_term);
}

static void add_node(void *context) {
    struct addition *addition = context;
    addition->term = expression_add_node(addition->expression, addition->node, (struct span){0});
}

static void follow_with(struct addition *addition, enum op op) {
    uint32_t term = addition->term;
    addition->node = (struct node){op, .operands = {term, op_arity(op) == 2 ? term : 0}};
    add_node(addition);
}

/* Text has no literal that is negative or NaN. */
static void add_number(void *context) {
    struct addition *addition = context;
    double real = number_to_real(addition->number);
    struct number size = addition->number;
    if (size.kind == NUMBER_REAL)
        size.real = isnan(real) ? 0 : fabs(real);
    else if (real < 0)
        size.integer = -size.integer;
    addition->node = number_to_literal(size);
    add_node(addition);
    if (isnan(real)) {
        follow_with(addition, OP_DIVIDE);
        follow_with(addition, OP_ABS);
    }
    if (signbit(real))
        follow_with(addition, OP_NEGATE);
}

weft_status weft_builder_number(weft_builder *builder, const weft_array *number,
                                weft_term *out_term) {
    REQUIRE(builder);
    REQUIRE(number);
    REQUIRE(out_term);
    TRY(array_check_description(number));
    if (!(number->flags & WEFT_ARRAY_NUMBER))
        return FAIL(WEFT_ERROR_ARGUMENT, "the array is no plain number; make it an input");
    return add(builder, add_number, (struct addition){.number = number_from_array(number)},
               out_term);
}

static weft_status set_options(const weft_call_options *given, const char *function,
                               struct node *node) {
    weft_call_options options;
    TRY(options_read(&options, sizeof options, given));
    if (options.axis && !options.has_axis)
        return FAIL(WEFT_ERROR_ARGUMENT, "an axis needs `has_axis` too");
    for (const struct keyword *keyword = keywords; keyword < keywords + KEYWORD_COUNT; keyword++) {
        int32_t value;
        if (!keyword_get(keyword, &options, &value))
            continue;
        if (!(op_table[node->op].options & keyword->option))
            return FAIL(WEFT_ERROR_ARGUMENT, "'%s' has no argument '%s'", function, keyword->name);
        if (value < keyword->least || value > keyword->greatest)
            return FAIL(WEFT_ERROR_ARGUMENT, "'%s' must be from %d to %d, but is %d", keyword->name,
                        keyword->least, keyword->greatest, value);
        keyword_set(keyword, value, node);
    }
    return WEFT_OK;
}

weft_status weft_builder_call(weft_builder *builder, const char *function,
                              const weft_term *operands, size_t operand_count,
                              const weft_call_options *options, weft_term *out_term) {
    REQUIRE(builder);
    REQUIRE(function);
    REQUIRE(operands);
    REQUIRE(out_term);
    struct node node = {(uint16_t)op_find_function(function), .payload = op_find_cast(function)};
    if (!node.op)
        return FAIL(WEFT_ERROR_ARGUMENT, "unknown function '%s'", function);
    if (operand_count != op_arity(node.op))
        return FAIL(WEFT_ERROR_ARGUMENT, "'%s' takes %u operand%s, but is given %zu", function,
                    op_arity(node.op), op_arity(node.op) == 1 ? "" : "s", operand_count);
    for (size_t i = 0; i < operand_count; i++) {
        TRY(check_term(builder, operands[i]));
        node.operands[i] = (uint32_t)operands[i];
    }
    TRY(set_options(options, function, &node));
    return add(builder, add_node, (struct addition){.node = node}, out_term);
}

static void add_output(void *context) {
    struct addition *addition = context;
    expression_assign(addition->expression, addition->name, addition->term);
}

weft_status weft_builder_output(weft_builder *builder, const char *name, weft_term term) {
    REQUIRE(builder);
    const struct expression *expression = &builder->expression;
    TRY(check_term(builder, term));
    if (expression->outputs.count && !LIST_LAST(&expression->outputs).info.name)
        return FAIL(WEFT_ERROR_ARGUMENT, "an output without a name must be the last");
    if (name) {
        TRY(check_name(name));
        if (name[0] == '_')
            return FAIL(WEFT_ERROR_ARGUMENT, "an output's name cannot start with '_': '%s'", name);
        if (expression_find_output(expression, name) < expression->outputs.count)
            return FAIL(WEFT_ERROR_ARGUMENT, "there is already an output named '%s'", name);
    }
    return add(builder, add_output, (struct addition){.name = name, .term = (uint32_t)term}, &term);
}

struct printing {
    struct arena arena;
    const struct expression *expression;
    const char *text;
};

static void print(void *context) {
    struct printing *printing = context;
    printing->text = expression_to_text(&printing->arena, printing->expression);
}

weft_status weft_builder_finish(weft_builder *builder, const weft_formula_options *options,
                                weft_formula **out_formula) {
    REQUIRE(out_formula);
    *out_formula = NULL;
    REQUIRE(builder);
    weft_formula_options own;
    TRY(options_read(&own, sizeof own, options));
    own.struct_size = sizeof own;
    own.length = 0;
    if (!builder->expression.outputs.count)
        return FAIL(WEFT_ERROR_ARGUMENT, "the builder has no output");
    struct printing printing = {.expression = &builder->expression};
    weft_status status = arena_run(&printing.arena, print, &printing);
    if (status == WEFT_OK)
        status = weft_formula_create(printing.text, &own, out_formula);
    arena_free(&printing.arena);
    return status;
}
