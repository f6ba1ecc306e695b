/* Operator precedence parsing with explicit stacks, so that nesting needs no limit of its own. */
#include "formula/parser.h"

#include "formula/lexer.h"

#include <string.h>

enum precedence { PARENTHESIS, SUM, PRODUCT, SIGN, POWER };

static const struct infix {
    const char *symbol;
    enum op op;
    enum precedence precedence;
} infixes[] = {
    {"+", OP_ADD, SUM},        {"-", OP_SUBTRACT, SUM},      {"*", OP_MULTIPLY, PRODUCT},
    {"/", OP_DIVIDE, PRODUCT}, {"%", OP_REMAINDER, PRODUCT}, {"^", OP_POWER, POWER},
    {"**", OP_POWER, POWER},
};

/* An operator, call or parenthesis that waits for the rest of its operands. */
struct pending {
    unsigned op; /* 0 for a plain parenthesis */
    enum precedence precedence;
    struct span span;
    uint32_t values_before; /* of a call */
};

struct parser {
    struct arena *arena;
    struct expression *expression;
    struct term_token token;
    LIST(uint32_t) values;
    LIST(struct pending) pending;
};

#define FAIL_AT(parser, span, ...)                                                                 \
    source_fail((parser)->arena, &(parser)->expression->source, span, __VA_ARGS__)

/* The arguments of "%.*s". */
#define QUOTE(parser, span) (int)(span).length, (parser)->expression->source.text + (span).start

static void advance(struct parser *parser) {
    struct span span = parser->token.span;
    parser->token =
        formula_next_token(parser->arena, &parser->expression->source, span.start + span.length);
}

static bool at_symbol(const struct parser *parser, const char *symbol) {
    struct span span = parser->token.span;
    return parser->token.kind == TERM_SYMBOL && span.length == strlen(symbol) &&
           !memcmp(parser->expression->source.text + span.start, symbol, span.length);
}

static _Noreturn void fail_expecting(struct parser *parser, const char *what) {
    struct span span = parser->token.span;
    if (parser->token.kind == TERM_END)
        FAIL_AT(parser, span, "expected %s, found the end of the formula", what);
    FAIL_AT(parser, span, "expected %s, found '%.*s'", what, QUOTE(parser, span));
}

static void push_value(struct parser *parser, uint32_t id, struct span span) {
    if (id >= FORMULA_MAX_TERMS)
        FAIL_AT(parser, span, "the formula has more than %d distinct terms", FORMULA_MAX_TERMS);
    LIST_PUSH(parser->arena, &parser->values, id);
}

static void push_pending(struct parser *parser, unsigned op, enum precedence precedence,
                         struct span span) {
    LIST_PUSH(parser->arena, &parser->pending,
              (struct pending){op, precedence, span, parser->values.count});
}

static void apply(struct parser *parser, struct pending pending) {
    struct node node = {.op = (uint16_t)pending.op};
    for (unsigned i = op_arity(pending.op); i--;)
        node.operands[i] = parser->values.items[--parser->values.count];
    push_value(parser, dag_add(&parser->expression->dag, node), pending.span);
}

/* Applies the waiting operators that bind at least as tightly as `least`. */
static void reduce(struct parser *parser, enum precedence least) {
    while (parser->pending.count && LIST_LAST(&parser->pending).precedence >= least)
        apply(parser, parser->pending.items[--parser->pending.count]);
}

uint32_t expression_find_input(const struct expression *expression, const char *name, size_t size) {
    struct hash_probe probe = hash_probe(&expression->input_index, hash_bytes(name, size));
    for (uint32_t entry; (entry = hash_next(&probe));) {
        const struct expression_input *input = &expression->inputs.items[entry - 1];
        if (input->first_use.length == size && !memcmp(input->info.name, name, size))
            return entry - 1;
    }
    return expression->inputs.count;
}

static void push_input(struct parser *parser, struct span span) {
    struct expression *expression = parser->expression;
    const char *name = expression->source.text + span.start;
    uint32_t index = expression_find_input(expression, name, span.length);
    if (index == FORMULA_MAX_INPUTS)
        FAIL_AT(parser, span, "the formula has more than %d inputs", FORMULA_MAX_INPUTS);
    if (index == expression->inputs.count) {
        struct expression_input input = {{arena_copy(parser->arena, name, span.length)}, span};
        input.info.has_default = op_find_constant(input.info.name, &input.default_value);
        LIST_PUSH(parser->arena, &expression->inputs, input);
        hash_insert(parser->arena, &expression->input_index, hash_bytes(name, span.length),
                    index + 1);
    }
    push_value(parser, dag_add(&expression->dag, (struct node){OP_INPUT, .payload = index}), span);
}

static unsigned find_function(struct parser *parser, struct span span) {
    const char *text = parser->expression->source.text;
    struct suggestion suggestion = {arena_copy(parser->arena, text + span.start, span.length)};
    unsigned found = op_find_function(suggestion.wanted);
    if (found)
        return found;
    for (unsigned op = 0; op < op_count; op++)
        if (op_table[op].name)
            suggestion_consider(&suggestion, op_table[op].name);
    if (suggestion.best)
        FAIL_AT(parser, span, "unknown function '%s'; did you mean '%s'?", suggestion.wanted,
                suggestion.best);
    FAIL_AT(parser, span, "unknown function '%s'", suggestion.wanted);
}

static void check_arity(struct parser *parser, struct pending call) {
    uint32_t given = parser->values.count - call.values_before, wanted = op_arity(call.op);
    if (given != wanted)
        FAIL_AT(parser, call.span, "'%.*s' takes %u argument%s, but is given %u",
                QUOTE(parser, call.span), wanted, wanted == 1 ? "" : "s", given);
}

/* Reads signs and opening parentheses up to the first value, and that value. */
static void parse_operand(struct parser *parser) {
    for (;; advance(parser)) {
        struct term_token token = parser->token;
        if (token.kind == TERM_NUMBER) {
            struct dag *dag = &parser->expression->dag;
            push_value(parser, dag_add_constant(dag, WEFT_DTYPE_NONE, token.number), token.span);
            advance(parser);
            return;
        }
        if (token.kind == TERM_NAME) {
            advance(parser);
            if (!at_symbol(parser, "(")) {
                push_input(parser, token.span);
                return;
            }
            push_pending(parser, find_function(parser, token.span), PARENTHESIS, token.span);
        } else if (at_symbol(parser, "(")) {
            push_pending(parser, 0, PARENTHESIS, token.span);
        } else if (at_symbol(parser, "-")) {
            push_pending(parser, OP_NEGATE, SIGN, token.span);
        } else if (!at_symbol(parser, "+")) {
            const struct pending *open =
                parser->pending.count ? &LIST_LAST(&parser->pending) : NULL;
            if (open && op_table[open->op].name && at_symbol(parser, ")"))
                check_arity(parser, *open);
            fail_expecting(parser, "a number, a name or '('");
        }
    }
}

static void close_parenthesis(struct parser *parser) {
    reduce(parser, SUM);
    if (!parser->pending.count)
        FAIL_AT(parser, parser->token.span, "this ')' has no '(' before it");
    struct pending open = parser->pending.items[--parser->pending.count];
    if (open.op) {
        check_arity(parser, open);
        apply(parser, open);
    }
}

/* Reads what may stand between two operands. */
static void parse_separator(struct parser *parser) {
    for (const struct infix *infix = infixes; infix < infixes + COUNT_OF(infixes); infix++) {
        if (!at_symbol(parser, infix->symbol))
            continue;
        if (infix->precedence != POWER) /* which groups to the right, and binds most tightly */
            reduce(parser, infix->precedence);
        push_pending(parser, infix->op, infix->precedence, parser->token.span);
        return;
    }
    reduce(parser, SUM);
    bool in_call = parser->pending.count && LIST_LAST(&parser->pending).op;
    if (!in_call || !at_symbol(parser, ","))
        fail_expecting(parser, parser->pending.count ? "an operator or ')'" : "an operator");
}

void expression_parse(struct arena *arena, struct expression *expression) {
    struct parser parser = {arena, expression};
    expression->dag.arena = arena;
    for (;;) {
        advance(&parser);
        parse_operand(&parser);
        for (; at_symbol(&parser, ")"); advance(&parser))
            close_parenthesis(&parser);
        if (parser.token.kind == TERM_END)
            break;
        parse_separator(&parser);
    }
    reduce(&parser, SUM);
    if (parser.pending.count) {
        struct pending open = LIST_LAST(&parser.pending);
        FAIL_AT(&parser, open.span, "'%.*s%s' is never closed by ')'", QUOTE(&parser, open.span),
                open.op ? "(" : "");
    }
    expression->root = LIST_LAST(&parser.values);
}
