/* Statements: their types, where they may stand, and their behaviour. */
#include "compiler/wgsl/check.h"

static unsigned check_statement(struct wgsl_checker *c, struct wgsl_statement *s);

static unsigned then(unsigned first, unsigned second) {
    return first & GOES_NEXT ? (first & ~GOES_NEXT) | second : first;
}

unsigned wgsl_check_body(struct wgsl_checker *c, struct wgsl_statement *body) {
    struct wgsl_severities outer = wgsl_apply_filters(c, body->attributes);
    unsigned behaviour = GOES_NEXT;
    for (struct wgsl_statement *s = body->body; s; s = s->next)
        behaviour = then(behaviour, check_statement(c, s));
    c->severities = outer;
    return body->behaviour = (uint8_t)behaviour;
}

static void check_condition(struct wgsl_checker *c, struct wgsl_expr *e) {
    wgsl_check_value(c, e);
    wgsl_coerce(c, e, wgsl_scalar_type(&c->types, WEFT_BOOL), "a condition");
}

static _Noreturn void fail_immutable(struct wgsl_checker *c, const struct wgsl_expr *target) {
    const struct wgsl_expr *base = target;
    while (base->kind == EXPR_INDEX || base->kind == EXPR_MEMBER || base->kind == EXPR_SWIZZLE)
        base = base->args[0];
    if (base->kind != EXPR_NAME || base->reference || base->type->kind == TYPE_POINTER)
        WGSL_FAIL(c->job, target->span, "cannot assign to a value%s",
                  target->type && target->type->kind == TYPE_POINTER
                      ? "; use '*' to write through a pointer"
                      : "");
    WGSL_FAIL(c->job, target->span, "cannot assign to '%s', which is %s; only a 'var' can change%s",
              base->name->text, wgsl_describe_name(base),
              wgsl_note(c->job, base->decl->span, "it is declared here"));
}

static void check_swizzle_target(struct wgsl_checker *c, const struct wgsl_expr *target) {
    unsigned written = 0;
    for (unsigned i = 0; i < target->type->rows; i++) {
        if (written & ONLY(wgsl_swizzle_at(target, i)))
            WGSL_FAIL(c->job, target->span, "cannot assign to the same component twice");
        written |= ONLY(wgsl_swizzle_at(target, i));
    }
}

static void check_target(struct wgsl_checker *c, struct wgsl_expr *target) {
    wgsl_check_expr(c, target);
    if (!target->reference)
        fail_immutable(c, target);
    if (!(target->access & ACCESS_WRITE))
        WGSL_FAIL(c->job, target->span, "cannot assign to '%s', which is read-only%s",
                  target->root->name->text,
                  target->space == SPACE_STORAGE ? "; its access mode must be 'read_write'" : "");
    if (!wgsl_is_constructible(target->type))
        WGSL_FAIL(c->job, target->span, "cannot assign to '%s'%s", wgsl_type_name(target),
                  target->type->kind == TYPE_ATOMIC ? "; use the atomic functions" : " as a whole");
    if (target->kind == EXPR_SWIZZLE)
        check_swizzle_target(c, target);
    wgsl_note_access(c, target->root, ACCESS_WRITE);
}

static void check_assignment(struct wgsl_checker *c, struct wgsl_statement *s) {
    if (!s->target) {
        wgsl_check_value(c, s->expr);
        wgsl_concretize(c, s->expr);
        return;
    }
    check_target(c, s->target);
    if (s->kind == STATEMENT_INCREMENT && !wgsl_is_integer(s->target->type))
        WGSL_FAIL(c->job, s->span, "'%s' needs an integer, not '%s'",
                  s->expr->op == TOKEN_PLUS ? "++" : "--", wgsl_type_name(s->target));
    if (s->kind == STATEMENT_ASSIGN) {
        wgsl_check_value(c, s->expr);
    } else {
        wgsl_read(c, s->target);
        wgsl_check_operation(c, s->expr);
    }
    wgsl_coerce(c, s->expr, s->target->type, "the value to assign");
}

static void check_call_statement(struct wgsl_checker *c, struct wgsl_expr *e) {
    wgsl_check_expr(c, e);
    bool must_use = e->kind == EXPR_CALL
                        ? wgsl_attribute(e->decl->attributes, ATTRIBUTE_MUST_USE) != NULL
                    : e->kind == EXPR_BUILTIN ? !(e->builtin->flags & BUILTIN_DISCARDABLE)
                                              : true;
    if (must_use)
        WGSL_FAIL(c->job, e->span, "the result of '%s' must be used; assign it to '_' to drop it",
                  e->callee->name->text);
}

static unsigned check_if(struct wgsl_checker *c, struct wgsl_statement *s) {
    unsigned behaviour = 0;
    for (struct wgsl_statement *clause = s->body; clause; clause = clause->next) {
        if (clause->expr)
            check_condition(c, clause->expr);
        behaviour |= wgsl_check_body(c, clause->body);
        if (clause->expr && !clause->next)
            behaviour |= GOES_NEXT;
    }
    return behaviour;
}

static void check_selectors(struct wgsl_checker *c, struct wgsl_statement *s) {
    const struct wgsl_type *type = wgsl_check_value(c, s->expr);
    if (!wgsl_is_integer(type))
        WGSL_FAIL(c->job, s->expr->span, "a switch needs an integer, not '%s'", type->layout.name);
    struct wgsl_exprs selectors = {0};
    for (struct wgsl_statement *clause = s->body->body; clause; clause = clause->next)
        for (uint32_t i = 0; i < clause->expr->count; i++) {
            struct wgsl_expr *selector = clause->expr->args[i];
            if (wgsl_is_integer(wgsl_check_value(c, selector)) && type->holds & HOLDS_ABSTRACT)
                type = selector->type;
            wgsl_need_phase(c, selector, PHASE_CONST, "a case's selector");
            LIST_PUSH(c->job->arena, &selectors, selector);
        }
    type = wgsl_concrete(&c->types, type);
    wgsl_coerce(c, s->expr, type, "the value to switch on");
    struct wgsl_claims cases = {0};
    LIST_FOR (i, &selectors) {
        struct wgsl_expr *selector = selectors.items[i];
        wgsl_coerce(c, selector, type, "a selector of this switch");
        wgsl_claim(c, &cases, wgsl_component(type, selector->value, 0).bits, selector->span,
                   "this case's value");
    }
}

static unsigned check_switch(struct wgsl_checker *c, struct wgsl_statement *s) {
    check_selectors(c, s);
    wgsl_apply_filters(c, s->body->attributes);
    c->flow.in_breakable = true;
    c->flow.break_is_continuing = false;
    unsigned behaviour = 0;
    bool has_default = false;
    for (struct wgsl_statement *clause = s->body->body; clause; clause = clause->next) {
        if (clause->is_default && has_default)
            WGSL_FAIL(c->job, clause->span, "this switch already has a default");
        has_default |= clause->is_default;
        behaviour |= wgsl_check_body(c, clause->body);
    }
    if (!has_default)
        WGSL_FAIL(c->job, s->span, "a switch needs a default");
    return behaviour & GOES_BREAK ? (behaviour & ~GOES_BREAK) | GOES_NEXT : behaviour;
}

static unsigned check_loop_body(struct wgsl_checker *c, struct wgsl_statement *body) {
    bool continued = false;
    c->flow = (struct wgsl_flow){
        .in_breakable = true, .in_continuing = c->flow.in_continuing, .continued = &continued};
    unsigned behaviour = GOES_NEXT;
    for (struct wgsl_statement *s = body->body; s; s = s->next) {
        bool before = continued;
        behaviour = then(behaviour, check_statement(c, s));
        s->continues = continued && !before;
    }
    c->flow.continued = NULL;
    return body->behaviour = (uint8_t)behaviour;
}

static unsigned check_continuing(struct wgsl_checker *c, struct wgsl_statement *loop) {
    bool bypassed = false;
    for (struct wgsl_statement *s = loop->body->body; s; s = s->next) {
        if (s->decl)
            s->decl->bypassed = bypassed;
        bypassed |= s->continues;
    }
    c->flow.break_is_continuing = c->flow.in_continuing = true;
    c->flow.continuing = loop->continuing;
    return check_statement(c, loop->continuing);
}

static unsigned check_loop(struct wgsl_checker *c, struct wgsl_statement *s) {
    const struct wgsl_decls *writes = &c->function->function->writes;
    if (s->init)
        check_statement(c, s->init);
    s->first_write = writes->count;
    if (s->expr)
        check_condition(c, s->expr);
    struct wgsl_severities header = wgsl_apply_filters(c, s->body->attributes);
    unsigned behaviour = check_loop_body(c, s->body) | (s->expr ? GOES_BREAK : 0);
    if (s->kind == STATEMENT_FOR)
        c->severities = header;
    unsigned continuing = s->continuing ? check_continuing(c, s) : GOES_NEXT;
    s->end_write = writes->count;
    if (behaviour != GOES_RETURN)
        behaviour |= continuing;
    behaviour = (behaviour & GOES_RETURN) | (behaviour & GOES_BREAK ? GOES_NEXT : 0);
    if (!behaviour)
        WGSL_FAIL(c->job, s->span, "this loop never ends: it has no 'break' or 'return' to reach");
    return behaviour;
}

static unsigned check_break_if(struct wgsl_checker *c, struct wgsl_statement *s) {
    const struct wgsl_statement *last = c->flow.continuing ? c->flow.continuing->body : NULL;
    while (last && last->next)
        last = last->next;
    if (last != s)
        WGSL_FAIL(c->job, s->span, "'break if' must be the last statement of a continuing block");
    check_condition(c, s->expr);
    return GOES_BREAK | GOES_NEXT;
}

static unsigned check_break(struct wgsl_checker *c, const struct wgsl_statement *s) {
    if (!c->flow.in_breakable)
        WGSL_FAIL(c->job, s->span, "'break' must be in a loop or a switch");
    if (c->flow.break_is_continuing)
        WGSL_FAIL(c->job, s->span, "'break' cannot leave a continuing block; use 'break if'");
    return GOES_BREAK;
}

static unsigned check_continue(struct wgsl_checker *c, const struct wgsl_statement *s) {
    if (!c->flow.continued)
        WGSL_FAIL(c->job, s->span, "'continue' must be in the body of a loop%s",
                  c->flow.in_continuing ? ", not in its continuing block" : "");
    *c->flow.continued = true;
    return GOES_CONTINUE;
}

static unsigned check_return(struct wgsl_checker *c, struct wgsl_statement *s) {
    const struct wgsl_decl *function = c->function;
    if (c->flow.in_continuing)
        WGSL_FAIL(c->job, s->span, "'return' cannot be in a continuing block");
    if (s->expr && !function->type)
        WGSL_FAIL(c->job, s->expr->span, "'%s' has no return type, so it cannot return a value",
                  function->name->text);
    if (!s->expr && function->type)
        WGSL_FAIL(c->job, s->span, "'%s' must return a value of type '%s'", function->name->text,
                  function->type->layout.name);
    if (s->expr) {
        wgsl_check_value(c, s->expr);
        wgsl_coerce(c, s->expr, function->type, "the value to return");
    }
    function->function->return_count++;
    return GOES_RETURN;
}

static unsigned check_by_kind(struct wgsl_checker *c, struct wgsl_statement *s) {
    switch (s->kind) {
    case STATEMENT_BLOCK:
        return wgsl_check_body(c, s);
    case STATEMENT_IF:
        return check_if(c, s);
    case STATEMENT_SWITCH:
        return check_switch(c, s);
    case STATEMENT_LOOP:
    case STATEMENT_FOR:
        return check_loop(c, s);
    case STATEMENT_BREAK:
        return check_break(c, s);
    case STATEMENT_BREAK_IF:
        return check_break_if(c, s);
    case STATEMENT_CONTINUE:
        return check_continue(c, s);
    case STATEMENT_RETURN:
        return check_return(c, s);
    case STATEMENT_DISCARD:
        wgsl_restrict_stages(c, s->span, ONLY(STAGE_FRAGMENT), "discard");
        return GOES_NEXT;
    case STATEMENT_DECLARE:
        wgsl_check_decl(c, s->decl);
        return GOES_NEXT;
    case STATEMENT_CALL:
        check_call_statement(c, s->expr);
        return GOES_NEXT;
    default:
        check_assignment(c, s);
        return GOES_NEXT;
    }
}

static unsigned check_statement(struct wgsl_checker *c, struct wgsl_statement *s) {
    struct wgsl_flow flow = c->flow;
    struct wgsl_severities severities =
        wgsl_apply_filters(c, s->kind == STATEMENT_BLOCK ? NULL : s->attributes);
    wgsl_descend(c->job, s->span);
    s->behaviour = (uint8_t)check_by_kind(c, s);
    wgsl_ascend(c->job);
    c->severities = severities;
    c->flow = flow;
    return s->behaviour;
}
