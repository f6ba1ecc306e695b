/* Directives, attributes and declarations. */
#include "compiler/wgsl/parser.h"

#include "base/text.h"

#include <string.h>

static const struct attribute_row {
    const char *text;
    uint8_t places, fewest, most;
} attribute_rows[] = {
#define ATTRIBUTE(NAME, text, places, fewest, most) {text, places, fewest, most},
#include "compiler/wgsl/attributes.def"
};

void wgsl_fail_expected(struct wgsl_parser *p, const char *what) {
    struct span span = p->token->span;
    if (wgsl_sees(p, TOKEN_END))
        WGSL_FAIL(p->job, span, "expected %s, found the end of the source", what);
    bool keyword = p->token->kind >= TOKEN_ALIAS && p->token->kind <= TOKEN_WHILE;
    const char *kind = wgsl_sees(p, TOKEN_RESERVED) ? "the reserved word "
                       : keyword                    ? "the keyword "
                                                    : "";
    WGSL_FAIL(p->job, span, "expected %s, found %s'%s'", what, kind, wgsl_quote(p->job, span));
}

void wgsl_expect(struct wgsl_parser *p, enum wgsl_token_kind kind, const char *where) {
    if (wgsl_accept(p, kind))
        return;
    /* What follows a missing semicolon is often on another line, and not at fault. */
    if (kind == TOKEN_SEMICOLON && !wgsl_sees(p, TOKEN_END))
        WGSL_FAIL(p->job, ((struct span){p->last.start + p->last.length, 0}),
                  "expected ';' %s, found '%s'", where, wgsl_quote(p->job, p->token->span));
    wgsl_fail_expected(p, arena_format(p->job->arena, "'%s' %s", wgsl_token_text(kind), where));
}

struct wgsl_name *wgsl_expect_name(struct wgsl_parser *p, const char *what) {
    if (!wgsl_sees(p, TOKEN_NAME))
        wgsl_fail_expected(p, what);
    struct wgsl_name *name = p->token->name;
    wgsl_advance(p);
    return name;
}

/* Whether another item of a comma-separated list follows; if not, goes past `close`. */
static bool list_goes_on(struct wgsl_parser *p, enum wgsl_token_kind close, const char *where) {
    if (wgsl_accept(p, TOKEN_COMMA) && !wgsl_sees(p, close))
        return true;
    wgsl_expect(p, close, where);
    return false;
}

/* A rule with two parts becomes one name with a dot in it. */
static struct wgsl_expr *parse_attribute_word(struct wgsl_parser *p, bool is_rule) {
    struct wgsl_expr *word = wgsl_parse_word(p, "a name");
    if (is_rule && wgsl_accept(p, TOKEN_DOT)) {
        const char *text = arena_format(p->job->arena, "%s.%s", word->name->text,
                                        wgsl_expect_name(p, "the rest of the rule's name")->text);
        word->name = wgsl_intern(p->job->arena, p->lexer.names, text, (uint32_t)strlen(text));
        word->span = wgsl_join(word->span, p->last);
    }
    return word;
}

static struct wgsl_expr *parse_attribute_arguments(struct wgsl_parser *p, unsigned kind) {
    struct span start = p->token->span;
    uint32_t first = p->pending.count;
    wgsl_expect(p, TOKEN_OPEN_PAREN, "before the attribute's arguments");
    if (kind != ATTRIBUTE_BUILTIN && kind != ATTRIBUTE_INTERPOLATE && kind != ATTRIBUTE_DIAGNOSTIC)
        return wgsl_take_pending(p, EXPR_LIST, start, wgsl_parse_list(p, TOKEN_CLOSE_PAREN));
    do {
        struct wgsl_expr *word =
            parse_attribute_word(p, kind == ATTRIBUTE_DIAGNOSTIC && p->pending.count > first);
        LIST_PUSH(p->job->arena, &p->pending, word);
    } while (list_goes_on(p, TOKEN_CLOSE_PAREN, "after the attribute's arguments"));
    return wgsl_take_pending(p, EXPR_LIST, start, first);
}

static const struct attribute_row *parse_attribute_name(struct wgsl_parser *p) {
    if (wgsl_accept(p, TOKEN_DIAGNOSTIC))
        return &attribute_rows[ATTRIBUTE_DIAGNOSTIC];
    const char *name = wgsl_expect_name(p, "an attribute's name")->text;
    const struct attribute_row *row = WGSL_FIND_ROW(attribute_rows, name);
    if (row)
        return row;
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(attribute_rows); i++)
        suggestion_consider(&suggestion, attribute_rows[i].text);
    WGSL_FAIL(p->job, p->last, "unknown attribute '@%s'%s", name, wgsl_hint(p->job, &suggestion));
}

/* From its name on, which is also the form of the `diagnostic` directive. */
static struct wgsl_attribute *parse_attribute(struct wgsl_parser *p, struct span start) {
    const struct attribute_row *row = parse_attribute_name(p);
    struct wgsl_attribute *attribute = ARENA_NEW(p->job->arena, struct wgsl_attribute);
    attribute->kind = (uint8_t)(row - attribute_rows);
    attribute->text = row->text;
    if (!row->most && wgsl_sees(p, TOKEN_OPEN_PAREN))
        WGSL_FAIL(p->job, p->token->span, "'@%s' takes no arguments", row->text);
    if (row->most)
        attribute->arguments = parse_attribute_arguments(p, attribute->kind);
    attribute->span = wgsl_join(start, p->last);
    uint32_t count = row->most ? attribute->arguments->count : 0;
    if (count < row->fewest || count > row->most) {
        unsigned bound = count < row->fewest ? row->fewest : row->most;
        const char *side = count < row->fewest ? "at least " : "at most ";
        WGSL_FAIL(p->job, attribute->span, "'@%s' takes %s%u argument%s, not %u", row->text,
                  row->fewest == row->most ? "" : side, bound, bound == 1 ? "" : "s", count);
    }
    return attribute;
}

struct wgsl_attribute *wgsl_parse_attributes(struct wgsl_parser *p) {
    struct wgsl_attribute *list = NULL, **end = &list;
    uint32_t seen = 0;
    while (wgsl_accept(p, TOKEN_AT)) {
        struct wgsl_attribute *attribute = *end = parse_attribute(p, p->last);
        if (seen >> attribute->kind & 1 && attribute->kind != ATTRIBUTE_DIAGNOSTIC)
            WGSL_FAIL(p->job, attribute->span, "'@%s' is given twice", attribute->text);
        seen |= 1u << attribute->kind;
        end = &attribute->next;
    }
    return list;
}

void wgsl_place_attributes(struct wgsl_parser *p, const struct wgsl_attribute *list,
                           enum wgsl_place place, const char *what) {
    for (; list; list = list->next)
        if (!(attribute_rows[list->kind].places & place))
            WGSL_FAIL(p->job, list->span, "'@%s' is not valid on %s", list->text, what);
}

static struct wgsl_decl *parse_decl_name(struct wgsl_parser *p, enum wgsl_decl_kind kind,
                                         const char *what) {
    struct wgsl_decl *decl = ARENA_NEW(p->job->arena, struct wgsl_decl);
    decl->kind = (uint8_t)kind;
    decl->name = wgsl_expect_name(p, what);
    decl->span = p->last;
    return decl;
}

static struct wgsl_decl *parse_assertion(struct wgsl_parser *p) {
    struct wgsl_decl *decl = ARENA_NEW(p->job->arena, struct wgsl_decl);
    decl->kind = DECL_ASSERT;
    decl->span = p->last;
    decl->initializer = wgsl_parse_expression(p);
    return decl;
}

struct wgsl_decl *wgsl_parse_value_decl(struct wgsl_parser *p) {
    if (wgsl_accept(p, TOKEN_CONST_ASSERT))
        return parse_assertion(p);
    enum wgsl_decl_kind kind = wgsl_sees(p, TOKEN_VAR)     ? DECL_VAR
                               : wgsl_sees(p, TOKEN_LET)   ? DECL_LET
                               : wgsl_sees(p, TOKEN_CONST) ? DECL_CONST
                                                           : DECL_OVERRIDE;
    wgsl_advance(p);
    struct wgsl_expr *qualifiers = NULL;
    if (kind == DECL_VAR && wgsl_accept(p, TOKEN_OPEN_TEMPLATE)) {
        struct span start = p->last;
        qualifiers =
            wgsl_take_pending(p, EXPR_LIST, start, wgsl_parse_list(p, TOKEN_CLOSE_TEMPLATE));
    }
    struct wgsl_decl *decl = parse_decl_name(p, kind, "a name to declare");
    decl->qualifiers = qualifiers;
    if (wgsl_accept(p, TOKEN_COLON))
        decl->declared = wgsl_parse_type(p);
    if (wgsl_accept(p, TOKEN_ASSIGN))
        decl->initializer = wgsl_parse_expression(p);
    else if (kind == DECL_LET || kind == DECL_CONST)
        wgsl_fail_expected(p, "'=' and a value");
    else if (!decl->declared)
        wgsl_fail_expected(p, "':' and a type, or '=' and a value");
    return decl;
}

/* A member or a parameter. */
static void parse_part(struct wgsl_parser *p, struct wgsl_decl *whole) {
    bool is_member = whole->kind == DECL_STRUCT;
    struct wgsl_attribute *attributes = wgsl_parse_attributes(p);
    wgsl_place_attributes(p, attributes, is_member ? ON_MEMBER : ON_SIGNATURE,
                          is_member ? "a member" : "a parameter");
    struct wgsl_decl *part = is_member ? parse_decl_name(p, DECL_MEMBER, "a member's name")
                                       : parse_decl_name(p, DECL_PARAMETER, "a parameter's name");
    part->attributes = attributes;
    wgsl_expect(p, TOKEN_COLON, "before the type");
    part->declared = wgsl_parse_type(p);
    LIST_PUSH(p->job->arena, &whole->parts, part);
}

static struct wgsl_decl *parse_struct(struct wgsl_parser *p) {
    struct wgsl_decl *decl = parse_decl_name(p, DECL_STRUCT, "the struct's name");
    wgsl_expect(p, TOKEN_OPEN_BRACE, "before the members");
    if (wgsl_sees(p, TOKEN_CLOSE_BRACE))
        WGSL_FAIL(p->job, decl->span, "a struct needs at least one member");
    do
        parse_part(p, decl);
    while (list_goes_on(p, TOKEN_CLOSE_BRACE, "or ',' after the member"));
    return decl;
}

static struct wgsl_decl *parse_alias(struct wgsl_parser *p) {
    struct wgsl_decl *decl = parse_decl_name(p, DECL_ALIAS, "the alias's name");
    wgsl_expect(p, TOKEN_ASSIGN, "before the type");
    decl->declared = wgsl_parse_type(p);
    wgsl_expect(p, TOKEN_SEMICOLON, "after the alias");
    return decl;
}

static struct wgsl_decl *parse_function(struct wgsl_parser *p) {
    struct wgsl_decl *decl = parse_decl_name(p, DECL_FUNCTION, "the function's name");
    struct wgsl_function *function = decl->function =
        ARENA_NEW(p->job->arena, struct wgsl_function);
    wgsl_expect(p, TOKEN_OPEN_PAREN, "before the parameters");
    if (!wgsl_accept(p, TOKEN_CLOSE_PAREN)) {
        do
            parse_part(p, decl);
        while (list_goes_on(p, TOKEN_CLOSE_PAREN, "or ',' after the parameter"));
    }
    if (wgsl_accept(p, TOKEN_ARROW)) {
        function->result_attributes = wgsl_parse_attributes(p);
        wgsl_place_attributes(p, function->result_attributes, ON_SIGNATURE, "a return type");
        decl->declared = wgsl_parse_type(p);
    }
    p->resolver.function = function;
    uint32_t outer = wgsl_open_scope(&p->resolver);
    LIST_FOR (i, &decl->parts)
        wgsl_declare_local(&p->resolver, decl->parts.items[i]);
    function->body = wgsl_parse_body(p);
    wgsl_close_scope(&p->resolver, outer);
    return decl;
}

static struct wgsl_decl *parse_global_value(struct wgsl_parser *p) {
    switch (p->token->kind) {
    case TOKEN_VAR:
    case TOKEN_CONST:
    case TOKEN_OVERRIDE:
    case TOKEN_CONST_ASSERT:
        break;
    case TOKEN_LET:
        WGSL_FAIL(p->job, p->token->span, "'let' is only for functions; use 'const' here");
    case TOKEN_ENABLE:
    case TOKEN_REQUIRES:
    case TOKEN_DIAGNOSTIC:
        WGSL_FAIL(p->job, p->token->span, "a directive must come before every declaration");
    default:
        wgsl_fail_expected(p, "a declaration");
    }
    struct wgsl_decl *decl = wgsl_parse_value_decl(p);
    wgsl_expect(p, TOKEN_SEMICOLON, "after the declaration");
    return decl;
}

static void parse_global(struct wgsl_parser *p) {
    struct wgsl_attribute *attributes = wgsl_parse_attributes(p);
    struct wgsl_decl *decl = wgsl_accept(p, TOKEN_FN)       ? parse_function(p)
                             : wgsl_accept(p, TOKEN_STRUCT) ? parse_struct(p)
                             : wgsl_accept(p, TOKEN_ALIAS)  ? parse_alias(p)
                                                            : parse_global_value(p);
    if (decl->kind == DECL_FUNCTION)
        wgsl_place_attributes(p, attributes, ON_FUNCTION, "a function");
    else if (decl->kind == DECL_VAR)
        wgsl_place_attributes(p, attributes, ON_VARIABLE, "a variable");
    else if (decl->kind == DECL_OVERRIDE)
        wgsl_place_attributes(p, attributes, ON_OVERRIDE, "an override");
    else
        wgsl_place_attributes(p, attributes, ON_NOTHING, "this declaration");
    decl->attributes = attributes;
    wgsl_declare_global(&p->resolver, decl);
}

static void parse_extensions(struct wgsl_parser *p, struct wgsl_exprs *names) {
    do {
        struct wgsl_expr *name = wgsl_parse_word(p, "an extension's name");
        LIST_PUSH(p->job->arena, names, name);
    } while (list_goes_on(p, TOKEN_SEMICOLON, "after the directive"));
}

static void parse_directives(struct wgsl_parser *p, struct wgsl_module *module) {
    for (struct wgsl_attribute **end = &module->filters;;) {
        if (wgsl_accept(p, TOKEN_ENABLE)) {
            parse_extensions(p, &module->enables);
        } else if (wgsl_accept(p, TOKEN_REQUIRES)) {
            parse_extensions(p, &module->requirements);
        } else if (wgsl_sees(p, TOKEN_DIAGNOSTIC)) {
            *end = parse_attribute(p, p->token->span);
            end = &(*end)->next;
            wgsl_expect(p, TOKEN_SEMICOLON, "after the directive");
        } else {
            return;
        }
    }
}

struct wgsl_module *wgsl_parse(struct wgsl_job *job, struct wgsl_names *names) {
    if (job->source->size > WGSL_MAX_SOURCE)
        WGSL_FAIL(job, ((struct span){0}), "the source has %u bytes, past the limit of %d",
                  job->source->size, WGSL_MAX_SOURCE);
    struct wgsl_module *module = ARENA_NEW(job->arena, struct wgsl_module);
    module->source = job->source;
    struct wgsl_parser p = {.job = job,
                            .lexer = {.job = job, .names = names},
                            .resolver = {.job = job, .module = module}};
    wgsl_lex(&p.lexer);
    p.token = p.lexer.tokens.items;
    parse_directives(&p, module);
    while (!wgsl_sees(&p, TOKEN_END))
        if (!wgsl_accept(&p, TOKEN_SEMICOLON))
            parse_global(&p);
    wgsl_resolve(&p.resolver);
    return module;
}
