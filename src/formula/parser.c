/* Statements and operators, by precedence. */
#include "formula/parser.h"

static const struct spelling {
    const char *symbol;
    enum op op;
    enum precedence precedence;
} infixes[] = {
    {"or", OP_LOGICAL_OR, BINDS_OR},
    {"and", OP_LOGICAL_AND, BINDS_AND},
    {"==", OP_EQUAL, BINDS_COMPARISON},
    {"!=", OP_NOT_EQUAL, BINDS_COMPARISON},
    {"<", OP_LESS, BINDS_COMPARISON},
    {"<=", OP_LESS_EQUAL, BINDS_COMPARISON},
    {">", OP_GREATER, BINDS_COMPARISON},
    {">=", OP_GREATER_EQUAL, BINDS_COMPARISON},
    {"|", OP_OR, BINDS_BIT_OR},
    {"&", OP_AND, BINDS_BIT_AND},
    {"<<", OP_LEFT_SHIFT, BINDS_SHIFT},
    {">>", OP_RIGHT_SHIFT, BINDS_SHIFT},
    {"+", OP_ADD, BINDS_SUM},
    {"-", OP_SUBTRACT, BINDS_SUM},
    {"*", OP_MULTIPLY, BINDS_PRODUCT},
    {"/", OP_DIVIDE, BINDS_PRODUCT},
    {"//", OP_FLOOR_DIVIDE, BINDS_PRODUCT},
    {"%", OP_REMAINDER, BINDS_PRODUCT},
    {"**", OP_POWER, BINDS_POWER},
    {"^", OP_POWER, BINDS_POWER},
};

static const struct spelling prefixes[] = {
    {"not", OP_LOGICAL_NOT, BINDS_NOT},
    {"-", OP_NEGATE, BINDS_SIGN},
    {"+", OP_POSITIVE, BINDS_SIGN},
    {"~", OP_INVERT, BINDS_SIGN},
};

static const struct spelling *find_symbol(const struct formula_parser *parser,
                                          const struct spelling *table, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (at_symbol(parser, table[i].symbol))
            return &table[i];
    return NULL;
}

const char *operator_symbol(unsigned op) {
    const struct spelling *table = op_arity(op) == 1 ? prefixes : infixes;
    for (size_t i = 0; i < (table == prefixes ? COUNT_OF(prefixes) : COUNT_OF(infixes)); i++)
        if (table[i].op == op)
            return table[i].symbol;
    return NULL;
}

static void push_value(struct formula_parser *parser, uint32_t id, struct span span) {
    if (id >= FORMULA_MAX_TERMS)
        FAIL_AT(parser, span, "the formula has more than %d distinct terms", FORMULA_MAX_TERMS);
    LIST_PUSH(parser->arena, &parser->values, id);
}

static void push_pending(struct formula_parser *parser, struct node node,
                         enum precedence precedence, struct span span) {
    LIST_PUSH(parser->arena, &parser->pending,
              (struct pending){node, precedence, span, parser->values.count});
    parser->depth += precedence == BINDS_PARENTHESIS;
}

static void push_operator(struct formula_parser *parser, enum op op, enum precedence precedence) {
    push_pending(parser, (struct node){(uint16_t)op}, precedence, parser->token.span);
}

static enum precedence waiting_precedence(const struct formula_parser *parser) {
    return parser->pending.count ? LIST_LAST(&parser->pending).precedence : BINDS_PARENTHESIS;
}

/* The call whose arguments are being read, if no operator in them is waiting. */
static struct pending *open_call(const struct formula_parser *parser) {
    struct pending *last = parser->pending.count ? &LIST_LAST(&parser->pending) : NULL;
    return last && last->precedence == BINDS_PARENTHESIS && last->node.op ? last : NULL;
}

static void apply_last(struct formula_parser *parser) {
    struct pending pending = parser->pending.items[--parser->pending.count];
    for (unsigned i = op_arity(pending.node.op); i--;)
        pending.node.operands[i] = parser->values.items[--parser->values.count];
    push_value(parser, expression_add_node(parser->expression, pending.node, pending.span),
               pending.span);
}

/* Applies the waiting operators that bind at least as tightly as `least`. */
static void reduce(struct formula_parser *parser, enum precedence least) {
    while (waiting_precedence(parser) >= least)
        apply_last(parser);
}

static void push_name(struct formula_parser *parser, struct term_token token) {
    struct expression *expression = parser->expression;
    uint32_t assigned = expression_find_output(expression, token.name);
    push_value(parser,
               assigned < expression->outputs.count
                   ? expression->outputs.items[assigned].node
                   : expression_add_input(expression, token.name, token.span),
               token.span);
    if (expression->inputs.count > FORMULA_MAX_INPUTS)
        FAIL_AT(parser, token.span, "the formula has more than %d inputs", FORMULA_MAX_INPUTS);
}

/* A line break ends a statement where it is complete. */
static bool at_line_end(const struct formula_parser *parser) {
    return parser->token.starts_line && !parser->depth;
}

static void parse_prefix(struct formula_parser *parser) {
    const struct spelling *prefix = find_symbol(parser, prefixes, COUNT_OF(prefixes));
    if (at_symbol(parser, "not") && waiting_precedence(parser) > BINDS_NOT)
        FAIL_AT(parser, parser->token.span, "'not' needs parentheses here, as in (not x)");
    if (at_symbol(parser, "None"))
        FAIL_AT(parser, parser->token.span,
                "None can only be an axis; to clip at one end, use minimum or maximum");
    if (at_symbol(parser, ")") && open_call(parser))
        check_operand_count(parser, open_call(parser));
    if (!prefix && !at_symbol(parser, "("))
        fail_expecting(parser, "a number, a name or '('");
    push_operator(parser, prefix ? prefix->op : 0, prefix ? prefix->precedence : BINDS_PARENTHESIS);
}

/* Reads signs and opening parentheses up to the first value, and that value. */
static void parse_operand(struct formula_parser *parser) {
    for (;; advance(parser)) {
        struct term_token token = parser->token;
        if (token.kind != TERM_NUMBER && token.kind != TERM_NAME) {
            parse_prefix(parser);
            continue;
        }
        advance(parser);
        if (token.kind == TERM_NUMBER) {
            struct node literal = number_to_literal(token.number);
            push_value(parser, expression_add_node(parser->expression, literal, token.span),
                       token.span);
            return;
        }
        if (!at_symbol(parser, "(") || at_line_end(parser)) {
            push_name(parser, token);
            return;
        }
        push_pending(parser, parse_function_name(parser, token), BINDS_PARENTHESIS, token.span);
    }
}

static void close_parenthesis(struct formula_parser *parser) {
    reduce(parser, BINDS_OR);
    if (!parser->depth--)
        FAIL_AT(parser, parser->token.span, "this ')' has no '(' before it");
    if (open_call(parser)) {
        check_operand_count(parser, open_call(parser));
        apply_last(parser);
    } else {
        parser->pending.count--;
    }
}

/* a < b < c is a < b and b < c. But one who writes x > 0 & y < 1 hardly means a chain. */
static void push_comparison(struct formula_parser *parser, enum op op) {
    reduce(parser, BINDS_SHIFT);
    struct pending inner =
        parser->pending.count ? LIST_LAST(&parser->pending) : (struct pending){0};
    reduce(parser, BINDS_BIT_OR);
    if (waiting_precedence(parser) == BINDS_COMPARISON) {
        if (inner.precedence != BINDS_COMPARISON)
            FAIL_AT(parser, inner.span,
                    "'%.*s' binds more tightly than comparisons; write (a < b) %.*s (c < d)",
                    QUOTE(parser, inner.span), QUOTE(parser, inner.span));
        uint32_t middle = LIST_LAST(&parser->values);
        apply_last(parser);
        push_operator(parser, OP_LOGICAL_AND, BINDS_NOT);
        push_value(parser, middle, parser->token.span);
    }
    push_operator(parser, op, BINDS_COMPARISON);
}

static _Noreturn void refuse_separator(struct formula_parser *parser) {
    struct term_token token = parser->token;
    if (at_symbol(parser, "="))
        FAIL_AT(parser, token.span,
                "'=' must follow the name that starts a statement; '==' compares");
    if (token.kind == TERM_NAME && !strcmp(token.name, "if"))
        FAIL_AT(parser, token.span, "there is no 'if'; write where(condition, x, y)");
    if (token.kind == TERM_END) {
        struct pending open = LIST_LAST(&parser->pending);
        FAIL_AT(parser, open.span, "'%.*s%s' is never closed by ')'", QUOTE(parser, open.span),
                open.node.op ? "(" : "");
    }
    fail_expecting(parser, parser->depth ? "an operator or ')'" : "an operator");
}

/* Reads what stands between two operands. Returns false where a call's ')' is next instead. */
static bool parse_separator(struct formula_parser *parser) {
    const struct spelling *infix = find_symbol(parser, infixes, COUNT_OF(infixes));
    if (!infix) {
        reduce(parser, BINDS_OR);
        if (!open_call(parser) || !at_symbol(parser, ","))
            refuse_separator(parser);
    } else if (infix->precedence == BINDS_COMPARISON) {
        push_comparison(parser, infix->op);
    } else {
        if (infix->precedence !=
            BINDS_POWER) /* which groups to the right, and binds most tightly */
            reduce(parser, infix->precedence);
        push_operator(parser, infix->op, infix->precedence);
    }
    advance(parser);
    return infix || !parse_options(parser, open_call(parser));
}

static bool at_statement_end(const struct formula_parser *parser) {
    return at_line_end(parser) ||
           (!parser->depth && (parser->token.kind == TERM_END || at_symbol(parser, ";")));
}

static uint32_t parse_term(struct formula_parser *parser) {
    parse_operand(parser);
    while (!at_statement_end(parser)) {
        if (at_symbol(parser, ")")) {
            close_parenthesis(parser);
            advance(parser);
        } else if (parse_separator(parser)) {
            parse_operand(parser);
        }
    }
    reduce(parser, BINDS_OR);
    return parser->values.items[--parser->values.count];
}

static void skip_semicolons(struct formula_parser *parser) {
    while (at_symbol(parser, ";"))
        advance(parser);
}

static void parse_statement(struct formula_parser *parser) {
    struct term_token first = parser->token;
    bool named = at_assignment(parser);
    if (named) {
        advance(parser);
        advance(parser);
    }
    expression_assign(parser->expression, named ? first.name : NULL, parse_term(parser));
    skip_semicolons(parser);
    if (!named && parser->token.kind != TERM_END)
        FAIL_AT(parser, first.span,
                "this statement is not the last, so it needs a name, as in y = ...; to continue a "
                "line, end it with an operator or put the term in parentheses");
}

void expression_parse(struct arena *arena, struct expression *expression) {
    struct formula_parser parser = {arena_branch(arena), expression};
    expression->dag.arena = arena;
    advance(&parser);
    skip_semicolons(&parser);
    do
        parse_statement(&parser);
    while (parser.token.kind != TERM_END);
    arena_free(parser.arena);
    expression_finish(expression);
}
