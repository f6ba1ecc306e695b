/* Functions' names, and their arguments that are not terms. */
#include "formula/parser.h"

static const struct option {
    const char *name;
    enum op_option flag;
    int32_t least, greatest;
} options[] = {
    {"axis", OPTION_AXIS, -WEFT_MAX_RANK, WEFT_MAX_RANK - 1},
    {"keepdims", OPTION_KEEPDIMS, 0, 1},
    {"ddof", OPTION_DDOF, -INT32_MAX, INT32_MAX},
    {"decimals", OPTION_DECIMALS, -308, 308},
};

struct node parse_function_name(struct formula_parser *parser, struct term_token name) {
    unsigned op = op_find_function(name.name);
    if (op)
        return (struct node){(uint16_t)op, .payload = op_find_cast(name.name)};
    const char *similar = op_suggest(parser->arena, name.name);
    if (similar)
        FAIL_AT(parser, name.span, "unknown function '%s'; did you mean '%s'?", name.name, similar);
    FAIL_AT(parser, name.span, "unknown function '%s'", name.name);
}

static uint32_t operands_given(const struct formula_parser *parser, const struct pending *call) {
    return parser->values.count - call->values_before;
}

void check_operand_count(struct formula_parser *parser, const struct pending *call) {
    uint32_t given = operands_given(parser, call), wanted = op_arity(call->node.op);
    if (given != wanted)
        FAIL_AT(parser, call->span, "'%.*s' takes %u argument%s, but is given %u",
                QUOTE(parser, call->span), wanted, wanted == 1 ? "" : "s", given);
}

static const struct option *read_keyword(struct formula_parser *parser, struct pending *call) {
    struct term_token keyword = parser->token;
    struct suggestion suggestion = {.wanted = keyword.name};
    advance(parser);
    advance(parser);
    for (const struct option *option = options; option < options + COUNT_OF(options); option++) {
        if (!(op_table[call->node.op].options & option->flag))
            continue;
        suggestion_consider(&suggestion, option->name);
        if (strcmp(keyword.name, option->name) != 0)
            continue;
        if (call->options_given & option->flag)
            FAIL_AT(parser, keyword.span, "'%s' is given twice", keyword.name);
        return option;
    }
    if (suggestion.best)
        FAIL_AT(parser, keyword.span, "'%.*s' has no argument '%s'; did you mean '%s'?",
                QUOTE(parser, call->span), keyword.name, suggestion.best);
    FAIL_AT(parser, keyword.span, "'%.*s' has no argument '%s'%s", QUOTE(parser, call->span),
            keyword.name, strcmp(keyword.name, "dtype") ? "" : "; use a cast, as in sum(f64(x))");
}

/* A function's first option needs no keyword, except where it would be mistaken for an operand. */
static const struct option *positional_option(struct formula_parser *parser, struct pending *call) {
    const struct op_info *info = &op_table[call->node.op];
    if (call->options_given)
        fail_expecting(parser, "a keyword argument or ')'");
    if (info->needs_elements && info->combine)
        FAIL_AT(parser, call->span,
                "'%.*s' reduces one array; write %s(x, y) to compare two, or axis=N for an axis",
                QUOTE(parser, call->span), op_table[info->combine].name);
    const struct option *option = options;
    while (!(info->options & option->flag))
        option++;
    return option;
}

static int32_t read_value(struct formula_parser *parser, const struct option *option) {
    bool negative = at_symbol(parser, "-");
    if (negative)
        advance(parser);
    struct term_token token = parser->token;
    bool whole = token.kind == TERM_NUMBER && token.number.kind != NUMBER_REAL;
    wide_integer value = negative && whole ? -token.number.integer : token.number.integer;
    if (whole && value >= option->least && value <= option->greatest)
        return (int32_t)value;
    if (option->flag == OPTION_KEEPDIMS)
        fail_expecting(parser, "True or False");
    FAIL_AT(parser, token.span, "'%s' must be written as one integer, from %d to %d", option->name,
            option->least, option->greatest);
}

static void read_option(struct formula_parser *parser, const struct option *option,
                        struct node *node) {
    if (option->flag == OPTION_AXIS && at_symbol(parser, "None"))
        return;
    int32_t value = read_value(parser, option);
    if (option->flag == OPTION_AXIS) {
        node->reduction.has_axis = true;
        node->reduction.axis = (int16_t)value;
    } else if (option->flag == OPTION_KEEPDIMS) {
        node->reduction.keepdims = value;
    } else if (option->flag == OPTION_DDOF) {
        node->reduction.ddof = value;
    } else {
        node->payload = (uint64_t)(int64_t)value;
    }
}

bool parse_options(struct formula_parser *parser, struct pending *call) {
    unsigned op = call->node.op;
    if (operands_given(parser, call) < op_arity(op) ||
        !(op_table[op].options || at_assignment(parser) || at_symbol(parser, ")")))
        return false;
    while (!at_symbol(parser, ")")) {
        const struct option *option =
            at_assignment(parser) ? read_keyword(parser, call) : positional_option(parser, call);
        call->options_given |= option->flag;
        read_option(parser, option, &call->node);
        advance(parser);
        if (at_symbol(parser, ","))
            advance(parser);
        else if (!at_symbol(parser, ")"))
            fail_expecting(parser, "',' or ')'");
    }
    return true;
}
