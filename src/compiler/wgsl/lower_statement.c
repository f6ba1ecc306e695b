/* Statements, and the inlining of calls. */
#include "compiler/wgsl/lower.h"

static void lower_statement(struct wgsl_lowerer *l, const struct wgsl_statement *s);

static void lower_block(struct wgsl_lowerer *l, const struct wgsl_statement *block) {
    for (const struct wgsl_statement *s = block->body; s; s = s->next)
        lower_statement(l, s);
}

/* A value on its way into memory. Two places of one type are the same or apart, so a reference can
 * be copied straight from where it is. */
static const struct wgsl_value *lower_source(struct wgsl_lowerer *l, const struct wgsl_expr *e) {
    if (e->reference && !wgsl_is_shape(e->type))
        return wgsl_view(l, wgsl_lower_pointer(l, e), e->type);
    return wgsl_lower_value(l, e);
}

const struct wgsl_value *wgsl_lower_variable(struct wgsl_lowerer *l, const struct wgsl_decl *decl) {
    const struct wgsl_value *value = decl->initializer ? lower_source(l, decl->initializer) : NULL;
    wgsl_step(l, decl->span);
    ir_value pointer = wgsl_temporary(l, decl->name->text, decl->type);
    if (value)
        wgsl_store(l, pointer, decl->type, value);
    return wgsl_pointer_value(l, pointer);
}

static void bind(struct wgsl_lowerer *l, const struct wgsl_decl *decl,
                 const struct wgsl_value *value) {
    if (decl->indexed && value && value->runtime)
        value = wgsl_view(l, wgsl_spill(l, decl->name->text, decl->type, value), decl->type);
    l->frame->locals[decl->index] = value;
}

static void lower_declaration(struct wgsl_lowerer *l, const struct wgsl_decl *decl) {
    if (decl->kind == DECL_VAR)
        l->frame->locals[decl->index] = wgsl_lower_variable(l, decl);
    else if (decl->kind == DECL_LET)
        bind(l, decl, wgsl_lower_value(l, decl->initializer));
}

static void store_swizzle(struct wgsl_lowerer *l, ir_value vector, const struct wgsl_expr *swizzle,
                          const struct wgsl_value *value) {
    const struct wgsl_type *type = swizzle->type;
    for (unsigned i = 0; i < type->rows; i++)
        wgsl_store(l, wgsl_part_pointer(l, vector, type, wgsl_swizzle_at(swizzle, i)),
                   type->element, wgsl_lower_part(l, type, value, i));
}

static void lower_assignment(struct wgsl_lowerer *l, const struct wgsl_statement *s) {
    const struct wgsl_expr *target = s->target;
    ir_value pointer = wgsl_lower_pointer(l, target);
    const struct wgsl_value *value =
        s->kind == STATEMENT_ASSIGN
            ? lower_source(l, s->expr)
            : wgsl_lower_operation(l, s->expr, wgsl_lower_load(l, target, pointer));
    wgsl_step(l, target->span);
    if (wgsl_is_wide_swizzle(target))
        store_swizzle(l, pointer, target, value);
    else
        wgsl_store(l, pointer, target->type, value);
}

/* A body that, when it is chosen, ends the block of alternatives. */
static void lower_alternative(struct wgsl_lowerer *l, ir_value condition,
                              const struct wgsl_statement *body, ir_value block) {
    ir_if(&l->b, condition);
    lower_block(l, body);
    ir_exit(&l->b, block);
    ir_end(&l->b);
}

static void lower_if(struct wgsl_lowerer *l, const struct wgsl_statement *clause) {
    struct ir_builder *b = &l->b;
    if (!clause->next || !clause->next->expr) {
        ir_if(b, wgsl_lower_scalar(l, clause->expr));
        lower_block(l, clause->body);
        if (clause->next) {
            ir_else(b);
            lower_block(l, clause->next->body);
        }
    } else {
        ir_value block = ir_block(b);
        for (; clause && clause->expr; clause = clause->next)
            lower_alternative(l, wgsl_lower_scalar(l, clause->expr), clause->body, block);
        if (clause)
            lower_block(l, clause->body);
    }
    ir_end(b);
}

static void lower_switch(struct wgsl_lowerer *l, const struct wgsl_statement *s) {
    struct ir_builder *b = &l->b;
    ir_value selector = wgsl_lower_scalar(l, s->expr), outer = l->frame->break_target;
    ir_value block = l->frame->break_target = ir_block(b);
    for (const struct wgsl_statement *clause = s->body->body; clause; clause = clause->next) {
        if (clause->is_default)
            continue;
        ir_value matches = 0;
        for (uint32_t i = 0; i < clause->expr->count; i++) {
            ir_value equal =
                ir_binary(b, IR_EQ, selector, wgsl_lower_scalar(l, clause->expr->args[i]));
            matches = matches ? ir_binary(b, IR_OR, matches, equal) : equal;
        }
        lower_alternative(l, matches, clause->body, block);
    }
    for (const struct wgsl_statement *clause = s->body->body; clause; clause = clause->next)
        if (clause->is_default)
            lower_block(l, clause->body);
    ir_end(b);
    l->frame->break_target = outer;
}

/* The block that `continue` leaves opens as late as it can, so that the values that the continuing
 * block may use are outside it. */
static void lower_loop(struct wgsl_lowerer *l, const struct wgsl_statement *s) {
    struct ir_builder *b = &l->b;
    struct wgsl_frame *frame = l->frame;
    ir_value outer_break = frame->break_target, outer_continue = frame->continue_target;
    if (s->init)
        lower_statement(l, s->init);
    wgsl_step(l, s->span);
    frame->break_target = ir_loop(b);
    frame->continue_target = 0;
    if (s->expr)
        ir_exit_if(b, ir_unary(b, IR_NOT, wgsl_lower_scalar(l, s->expr)), frame->break_target);
    for (const struct wgsl_statement *inner = s->body->body; inner; inner = inner->next) {
        if (inner->continues)
            frame->continue_target = ir_block(b);
        lower_statement(l, inner);
    }
    if (frame->continue_target)
        ir_end(b);
    if (s->continuing)
        lower_statement(l, s->continuing);
    ir_end(b);
    frame->break_target = outer_break;
    frame->continue_target = outer_continue;
}

static void lower_return(struct wgsl_lowerer *l, const struct wgsl_statement *s) {
    struct wgsl_frame *frame = l->frame;
    if (!frame->return_target) {
        frame->result = s->expr ? wgsl_lower_value(l, s->expr) : NULL;
        return;
    }
    if (s->expr)
        wgsl_store(l, frame->result_place, s->expr->type, lower_source(l, s->expr));
    ir_exit(&l->b, frame->return_target);
}

static void lower_statement(struct wgsl_lowerer *l, const struct wgsl_statement *s) {
    wgsl_step(l, s->span);
    wgsl_descend(l->job, s->span);
    switch (s->kind) {
    case STATEMENT_BLOCK:
        lower_block(l, s);
        break;
    case STATEMENT_DECLARE:
        lower_declaration(l, s->decl);
        break;
    case STATEMENT_IF:
        lower_if(l, s->body);
        break;
    case STATEMENT_SWITCH:
        lower_switch(l, s);
        break;
    case STATEMENT_LOOP:
    case STATEMENT_FOR:
        lower_loop(l, s);
        break;
    case STATEMENT_BREAK:
        ir_exit(&l->b, l->frame->break_target);
        break;
    case STATEMENT_BREAK_IF:
        ir_exit_if(&l->b, wgsl_lower_scalar(l, s->expr), l->frame->break_target);
        break;
    case STATEMENT_CONTINUE:
        ir_exit(&l->b, l->frame->continue_target);
        break;
    case STATEMENT_RETURN:
        lower_return(l, s);
        break;
    default:
        if (s->target)
            lower_assignment(l, s);
        else
            lower_source(l, s->expr);
    }
    wgsl_ascend(l->job);
}

static bool returns_early(const struct wgsl_function *function) {
    const struct wgsl_statement *last = function->body->body;
    while (last && last->next)
        last = last->next;
    return function->return_count > (last && last->kind == STATEMENT_RETURN ? 1u : 0u);
}

const struct wgsl_value *wgsl_inline(struct wgsl_lowerer *l, const struct wgsl_decl *function,
                                     const struct wgsl_value *const *arguments) {
    uint32_t local_count = function->function->locals.count;
    struct span call = l->b.span;
    struct wgsl_frame frame = {ARENA_ARRAY(l->job->arena, const struct wgsl_value *, local_count)};
    struct wgsl_frame *caller = l->frame;
    l->frame = &frame;
    LIST_FOR (i, &function->parts)
        bind(l, function->parts.items[i], arguments[i]);
    if (returns_early(function->function)) {
        if (function->type)
            frame.result_place = wgsl_temporary(l, function->name->text, function->type);
        frame.return_target = ir_block(&l->b);
    }
    lower_block(l, function->function->body);
    wgsl_step(l, call);
    if (frame.return_target)
        ir_end(&l->b);
    l->frame = caller;
    return frame.result_place ? wgsl_view(l, frame.result_place, function->type) : frame.result;
}
