/* Functions' names, and their arguments that are not terms. */
#include "formula/keywords.h"
#include "formula/parser.h"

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

static const struct keyword *read_keyword(struct formula_parser *parser, struct pending *call) {
    struct term_token given = parser->token;
    struct suggestion suggestion = {.wanted = given.name};
    advance(parser);
    advance(parser);
    for (const struct keyword *keyword = keywords; keyword < keywords + KEYWORD_COUNT; keyword++) {
        if (!(op_table[call->node.op].options & keyword->option))
            continue;
        suggestion_consider(&suggestion, keyword->name);
        if (strcmp(given.name, keyword->name) != 0)
            continue;
        if (call->options_given & keyword->option)
            FAIL_AT(parser, given.span, "'%s' is given twice", given.name);
        return keyword;
    }
    if (suggestion.best)
        FAIL_AT(parser, given.span, "'%.*s' has no argument '%s'; did you mean '%s'?",
                QUOTE(parser, call->span), given.name, suggestion.best);
    FAIL_AT(parser, given.span, "'%.*s' has no argument '%s'%s", QUOTE(parser, call->span),
            given.name, strcmp(given.name, "dtype") ? "" : "; use a cast, as in sum(f64(x))");
}

/* A function's first option needs no keyword, except where it would be mistaken for an operand. */
static const struct keyword *positional_option(struct formula_parser *parser,
                                               struct pending *call) {
    const struct op_info *info = &op_table[call->node.op];
    if (call->options_given)
        fail_expecting(parser, "a keyword argument or ')'");
    if (info->needs_elements && info->combine)
        FAIL_AT(parser, call->span,
                "'%.*s' reduces one array; write %s(x, y) to compare two, or axis=N for an axis",
                QUOTE(parser, call->span), op_table[info->combine].name);
    const struct keyword *keyword = keywords;
    while (!(info->options & keyword->option))
        keyword++;
    return keyword;
}

static int32_t read_value(struct formula_parser *parser, const struct keyword *keyword) {
    bool negative = at_symbol(parser, "-");
    if (negative)
        advance(parser);
    struct term_token token = parser->token;
    bool whole = token.kind == TERM_NUMBER && token.number.kind != NUMBER_REAL;
    wide_integer value = negative && whole ? -token.number.integer : token.number.integer;
    if (whole && value >= keyword->least && value <= keyword->greatest)
        return (int32_t)value;
    if (keyword->option == OPTION_KEEPDIMS)
        fail_expecting(parser, "True or False");
    FAIL_AT(parser, token.span, "'%s' must be written as one integer, from %d to %d", keyword->name,
            keyword->least, keyword->greatest);
}

static void read_option(struct formula_parser *parser, const struct keyword *keyword,
                        struct node *node) {
    if (keyword->option == OPTION_AXIS && at_symbol(parser, "None"))
        return;
    keyword_set(keyword, read_value(parser, keyword), node);
}

bool parse_options(struct formula_parser *parser, struct pending *call) {
    unsigned op = call->node.op;
    if (operands_given(parser, call) < op_arity(op) ||
        !(op_table[op].options || at_assignment(parser) || at_symbol(parser, ")")))
        return false;
    while (!at_symbol(parser, ")")) {
        const struct keyword *keyword =
            at_assignment(parser) ? read_keyword(parser, call) : positional_option(parser, call);
        call->options_given |= keyword->option;
        read_option(parser, keyword, &call->node);
        advance(parser);
        if (at_symbol(parser, ","))
            advance(parser);
        else if (!at_symbol(parser, ")"))
            fail_expecting(parser, "',' or ')'");
    }
    return true;
}
