/* Statements. */
#include "compiler/wgsl/parser.h"

static struct wgsl_statement *parse_statement(struct wgsl_parser *p);

/* Its span is that of the next token. */
static struct wgsl_statement *new_statement(struct wgsl_parser *p, enum wgsl_statement_kind kind) {
    struct wgsl_statement *s = ARENA_NEW(p->job->arena, struct wgsl_statement);
    s->kind = (uint8_t)kind;
    s->span = p->token->span;
    return s;
}

static struct wgsl_statement *parse_keyword(struct wgsl_parser *p, enum wgsl_statement_kind kind) {
    struct wgsl_statement *s = new_statement(p, kind);
    wgsl_advance(p);
    return s;
}

static struct wgsl_statement *open_block(struct wgsl_parser *p) {
    struct wgsl_attribute *attributes = wgsl_parse_attributes(p);
    wgsl_place_attributes(p, attributes, ON_STATEMENT, "a block");
    struct wgsl_statement *block = new_statement(p, STATEMENT_BLOCK);
    block->attributes = attributes;
    wgsl_expect(p, TOKEN_OPEN_BRACE, "to open a block");
    return block;
}

/* A block's span becomes that of its closing brace, where control leaves it. */
static struct wgsl_statement *close_block(struct wgsl_parser *p, struct wgsl_statement *block) {
    wgsl_expect(p, TOKEN_CLOSE_BRACE, "to close the block");
    block->span = p->last;
    return block;
}

/* Stops at `continuing` too, which only a loop's body may go on to. */
static struct wgsl_statement *parse_open_block(struct wgsl_parser *p) {
    struct wgsl_statement *block = open_block(p), **end = &block->body;
    while (!wgsl_sees(p, TOKEN_CLOSE_BRACE) && !wgsl_sees(p, TOKEN_CONTINUING) &&
           !wgsl_sees(p, TOKEN_END))
        if (!wgsl_accept(p, TOKEN_SEMICOLON)) {
            *end = parse_statement(p);
            end = &(*end)->next;
        }
    return block;
}

struct wgsl_statement *wgsl_parse_body(struct wgsl_parser *p) {
    return close_block(p, parse_open_block(p));
}

static struct wgsl_statement *parse_block(struct wgsl_parser *p) {
    uint32_t outer = wgsl_open_scope(&p->resolver);
    struct wgsl_statement *block = wgsl_parse_body(p);
    wgsl_close_scope(&p->resolver, outer);
    return block;
}

static struct wgsl_statement *parse_declaration(struct wgsl_parser *p) {
    struct wgsl_statement *s = new_statement(p, STATEMENT_DECLARE);
    s->decl = wgsl_parse_value_decl(p);
    if (s->decl->name)
        wgsl_declare_local(&p->resolver, s->decl);
    return s;
}

static bool sees_declaration(const struct wgsl_parser *p) {
    return wgsl_sees(p, TOKEN_LET) || wgsl_sees(p, TOKEN_VAR) || wgsl_sees(p, TOKEN_CONST);
}

/* An assignment, an increment or a call. */
static struct wgsl_statement *parse_simple(struct wgsl_parser *p) {
    struct wgsl_statement *s = new_statement(p, STATEMENT_ASSIGN);
    if (wgsl_sees(p, TOKEN_NAME) || wgsl_sees(p, TOKEN_STAR) || wgsl_sees(p, TOKEN_AND) ||
        wgsl_sees(p, TOKEN_OPEN_PAREN))
        s->target = wgsl_parse_unary(p);
    else if (!wgsl_accept(p, TOKEN_UNDERSCORE))
        wgsl_fail_expected(p, "a statement");
    if (wgsl_accept(p, TOKEN_ASSIGN)) {
        s->expr = wgsl_parse_expression(p);
    } else if (!s->target) {
        wgsl_fail_expected(p, "'=' after '_'");
    } else if (wgsl_sees(p, TOKEN_COMPOUND_ASSIGN)) {
        unsigned op = p->token->detail;
        wgsl_advance(p);
        s->kind = STATEMENT_UPDATE;
        s->expr = wgsl_new_binary(p, op, s->target, wgsl_parse_expression(p));
    } else if (wgsl_sees(p, TOKEN_INCREMENT) || wgsl_sees(p, TOKEN_DECREMENT)) {
        unsigned op = wgsl_sees(p, TOKEN_INCREMENT) ? TOKEN_PLUS : TOKEN_MINUS;
        s->kind = STATEMENT_INCREMENT;
        s->expr = wgsl_new_binary(p, op, s->target, wgsl_new_literal(p, ABSTRACT_INT, 1));
    } else if (s->target->kind == EXPR_CALL && !s->target->parenthesized) {
        s->kind = STATEMENT_CALL;
        s->expr = s->target;
        s->target = NULL;
    } else {
        wgsl_fail_expected(p, "an assignment or a call");
    }
    s->span = wgsl_join(s->span, p->last);
    return s;
}

static struct wgsl_statement *parse_if(struct wgsl_parser *p) {
    struct wgsl_statement *s = new_statement(p, STATEMENT_IF), **end = &s->body, *clause;
    do {
        clause = *end = new_statement(p, STATEMENT_CLAUSE);
        end = &clause->next;
        if (wgsl_accept(p, TOKEN_IF))
            clause->expr = wgsl_parse_expression(p);
        clause->body = parse_block(p);
    } while (clause->expr && wgsl_accept(p, TOKEN_ELSE));
    return s;
}

static void parse_selectors(struct wgsl_parser *p, struct wgsl_statement *clause) {
    do {
        if (!wgsl_accept(p, TOKEN_DEFAULT)) {
            struct wgsl_expr *selector = wgsl_parse_expression(p);
            LIST_PUSH(p->job->arena, &p->pending, selector);
        } else if (clause->is_default) {
            WGSL_FAIL(p->job, p->last, "this case names 'default' twice");
        } else {
            clause->is_default = true;
        }
    } while (wgsl_accept(p, TOKEN_COMMA) && !wgsl_sees(p, TOKEN_COLON) &&
             !wgsl_sees(p, TOKEN_OPEN_BRACE) && !wgsl_sees(p, TOKEN_AT));
}

static struct wgsl_statement *parse_case(struct wgsl_parser *p) {
    struct wgsl_statement *clause = new_statement(p, STATEMENT_CLAUSE);
    uint32_t first = p->pending.count;
    if (wgsl_accept(p, TOKEN_CASE))
        parse_selectors(p, clause);
    else if (wgsl_accept(p, TOKEN_DEFAULT))
        clause->is_default = true;
    else
        wgsl_fail_expected(p, "'case' or 'default'");
    clause->expr = wgsl_take_pending(p, EXPR_LIST, clause->span, first);
    wgsl_accept(p, TOKEN_COLON);
    clause->body = parse_block(p);
    return clause;
}

static struct wgsl_statement *parse_switch(struct wgsl_parser *p) {
    struct wgsl_statement *s = parse_keyword(p, STATEMENT_SWITCH);
    s->expr = wgsl_parse_expression(p);
    s->body = open_block(p);
    for (struct wgsl_statement **end = &s->body->body; !wgsl_sees(p, TOKEN_CLOSE_BRACE);
         end = &(*end)->next)
        *end = parse_case(p);
    close_block(p, s->body);
    return s;
}

static struct wgsl_statement *parse_loop(struct wgsl_parser *p) {
    struct wgsl_statement *s = parse_keyword(p, STATEMENT_LOOP);
    uint32_t outer = wgsl_open_scope(&p->resolver);
    s->body = parse_open_block(p);
    if (wgsl_accept(p, TOKEN_CONTINUING))
        s->continuing = parse_block(p);
    close_block(p, s->body);
    wgsl_close_scope(&p->resolver, outer);
    return s;
}

static struct wgsl_statement *parse_for(struct wgsl_parser *p) {
    struct wgsl_statement *s = parse_keyword(p, STATEMENT_FOR);
    uint32_t outer = wgsl_open_scope(&p->resolver);
    wgsl_expect(p, TOKEN_OPEN_PAREN, "after 'for'");
    if (!wgsl_sees(p, TOKEN_SEMICOLON))
        s->init = sees_declaration(p) ? parse_declaration(p) : parse_simple(p);
    wgsl_expect(p, TOKEN_SEMICOLON, "after the loop's initializer");
    if (!wgsl_sees(p, TOKEN_SEMICOLON))
        s->expr = wgsl_parse_expression(p);
    wgsl_expect(p, TOKEN_SEMICOLON, "after the loop's condition");
    if (!wgsl_sees(p, TOKEN_CLOSE_PAREN))
        s->continuing = parse_simple(p);
    wgsl_expect(p, TOKEN_CLOSE_PAREN, "after the loop's update");
    s->body = parse_block(p);
    wgsl_close_scope(&p->resolver, outer);
    return s;
}

static struct wgsl_statement *parse_while(struct wgsl_parser *p) {
    struct wgsl_statement *s = parse_keyword(p, STATEMENT_FOR);
    s->expr = wgsl_parse_expression(p);
    s->body = parse_block(p);
    return s;
}

static struct wgsl_statement *parse_break(struct wgsl_parser *p) {
    struct wgsl_statement *s = parse_keyword(p, STATEMENT_BREAK);
    if (wgsl_accept(p, TOKEN_IF)) {
        s->kind = STATEMENT_BREAK_IF;
        s->expr = wgsl_parse_expression(p);
    }
    return s;
}

static struct wgsl_statement *parse_return(struct wgsl_parser *p) {
    struct wgsl_statement *s = parse_keyword(p, STATEMENT_RETURN);
    if (!wgsl_sees(p, TOKEN_SEMICOLON) && !wgsl_sees(p, TOKEN_CLOSE_BRACE))
        s->expr = wgsl_parse_expression(p);
    return s;
}

/* A statement that ends in a semicolon. */
static struct wgsl_statement *parse_terminated(struct wgsl_parser *p) {
    struct wgsl_statement *s;
    if (sees_declaration(p) || wgsl_sees(p, TOKEN_CONST_ASSERT))
        s = parse_declaration(p);
    else if (wgsl_sees(p, TOKEN_RETURN))
        s = parse_return(p);
    else if (wgsl_sees(p, TOKEN_BREAK))
        s = parse_break(p);
    else if (wgsl_sees(p, TOKEN_CONTINUE))
        s = parse_keyword(p, STATEMENT_CONTINUE);
    else if (wgsl_sees(p, TOKEN_DISCARD))
        s = parse_keyword(p, STATEMENT_DISCARD);
    else
        s = parse_simple(p);
    wgsl_expect(p, TOKEN_SEMICOLON, "after the statement");
    if (s->kind == STATEMENT_BREAK_IF && !wgsl_sees(p, TOKEN_CLOSE_BRACE))
        WGSL_FAIL(p->job, s->span, "'break if' must be the last statement of a continuing block");
    return s;
}

/* A statement that ends in a brace, or NULL if none starts here. */
static struct wgsl_statement *parse_braced(struct wgsl_parser *p) {
    switch (p->token->kind) {
    case TOKEN_OPEN_BRACE:
        return parse_block(p);
    case TOKEN_IF:
        return parse_if(p);
    case TOKEN_SWITCH:
        return parse_switch(p);
    case TOKEN_LOOP:
        return parse_loop(p);
    case TOKEN_FOR:
        return parse_for(p);
    case TOKEN_WHILE:
        return parse_while(p);
    default:
        return NULL;
    }
}

static struct wgsl_statement *parse_statement(struct wgsl_parser *p) {
    wgsl_descend(p->job, p->token->span);
    struct wgsl_attribute *attributes = wgsl_parse_attributes(p);
    struct wgsl_statement *s = parse_braced(p);
    wgsl_place_attributes(p, attributes, s ? ON_STATEMENT : ON_NOTHING, "this statement");
    if (!s)
        s = parse_terminated(p);
    s->attributes = attributes;
    wgsl_ascend(p->job);
    return s;
}
