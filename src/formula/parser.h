/* What the parser's files share. It keeps explicit stacks, so nesting needs no limit of its own. */
#ifndef WEFT_FORMULA_PARSER_H
#define WEFT_FORMULA_PARSER_H

#include "formula/expression.h"
#include "formula/lexer.h"

#include <string.h>

/* Python's, loosest first. */
enum precedence {
    BINDS_PARENTHESIS,
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_BIT_OR,
    BINDS_BIT_AND,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_SIGN,
    BINDS_POWER
};

/* An operator, call or parenthesis that waits for the rest of its operands. */
struct pending {
    struct node node; /* its op is 0 for a plain parenthesis */
    enum precedence precedence;
    struct span span;
    uint32_t values_before; /* of a call */
    unsigned options_given; /* to a call */
};

struct formula_parser {
    struct arena *arena; /* for what the expression does not keep */
    struct expression *expression;
    struct term_token token;
    LIST(uint32_t) values;
    LIST(struct pending) pending;
    uint32_t depth; /* of parentheses */
};

#define FAIL_AT(parser, span, ...)                                                                 \
    source_fail((parser)->arena, &(parser)->expression->source, span, __VA_ARGS__)

/* The arguments of "%.*s". */
#define QUOTE(parser, span) (int)(span).length, (parser)->expression->source.text + (span).start

static inline struct term_token peek_token(const struct formula_parser *parser) {
    struct span span = parser->token.span;
    return formula_next_token(parser->arena, &parser->expression->source, span.start + span.length);
}

static inline void advance(struct formula_parser *parser) {
    parser->token = peek_token(parser);
}

static inline bool is_symbol(struct term_token token, const char *symbol) {
    return token.kind == TERM_SYMBOL && !strcmp(token.name, symbol);
}

static inline bool at_symbol(const struct formula_parser *parser, const char *symbol) {
    return is_symbol(parser->token, symbol);
}

/* At `name =`. */
static inline bool at_assignment(const struct formula_parser *parser) {
    return parser->token.kind == TERM_NAME && is_symbol(peek_token(parser), "=");
}

static inline _Noreturn void fail_expecting(struct formula_parser *parser, const char *what) {
    struct span span = parser->token.span;
    if (parser->token.kind == TERM_END)
        FAIL_AT(parser, span, "expected %s, found the end of the formula", what);
    FAIL_AT(parser, span, "expected %s, found '%.*s'", what, QUOTE(parser, span));
}

/* The operator that stands for `op`, or NULL. */
const char *operator_symbol(unsigned op);

/* The node of a call to the function of this name, without its operands. */
struct node parse_function_name(struct formula_parser *parser, struct term_token name);

/* After a call's comma: reads all that remains before its ')', if that is no more operands. */
bool parse_options(struct formula_parser *parser, struct pending *call);

void check_operand_count(struct formula_parser *parser, const struct pending *call);

#endif
