/* Types, phases and constant values of expressions. */
#include "compiler/wgsl/check.h"

#include <string.h>

static struct wgsl_machine machine_for(struct wgsl_checker *c, const struct wgsl_expr *e) {
    return (struct wgsl_machine){.job = c->job, .expr = e, .checked = !c->skipped};
}

void wgsl_coerce(struct wgsl_checker *c, struct wgsl_expr *e, const struct wgsl_type *type,
                 const char *what) {
    const struct wgsl_type *from = e->type;
    if (from == type)
        return;
    if (!wgsl_converts(&c->types, from, type))
        WGSL_FAIL(c->job, e->span, "%s must be '%s', not '%s'", what, type->layout.name,
                  from->layout.name);
    struct wgsl_machine m = machine_for(c, e);
    e->type = type;
    e->value = wgsl_convert_value(&m, from, type, e->value);
}

const struct wgsl_type *wgsl_concretize(struct wgsl_checker *c, struct wgsl_expr *e) {
    wgsl_coerce(c, e, wgsl_concrete(&c->types, e->type), "the value");
    return e->type;
}

void wgsl_need_phase(struct wgsl_checker *c, const struct wgsl_expr *e, enum wgsl_phase latest,
                     const char *what) {
    if (e->phase > latest)
        WGSL_FAIL(c->job, e->span, "%s must be a const-expression%s, but this %s", what,
                  latest == PHASE_OVERRIDE ? " or an override-expression" : "",
                  e->phase == PHASE_OVERRIDE ? "depends on an override"
                                             : "is only known at run time");
}

int64_t wgsl_constant_integer(const struct wgsl_expr *e) {
    return wgsl_to_integer(wgsl_component(e->type, e->value, 0));
}

static void inherit_from_arguments(struct wgsl_expr *e) {
    for (uint32_t i = 0; i < e->count; i++) {
        e->phase = MAX(e->phase, e->args[i]->phase);
        e->costly |= e->args[i]->costly;
    }
}

void wgsl_evaluate(struct wgsl_checker *c, struct wgsl_expr *e) {
    inherit_from_arguments(e);
    bool has_rule = e->kind != EXPR_CONSTRUCT && e->kind != EXPR_SWIZZLE && e->builtin->rule;
    if (e->phase != PHASE_CONST && !has_rule)
        return;
    const struct wgsl_value *few[4], **values = few;
    if (e->count > COUNT_OF(few))
        values = ARENA_ARRAY(c->job->arena, const struct wgsl_value *, e->count);
    for (uint32_t i = 0; i < e->count; i++)
        values[i] = e->args[i]->phase == PHASE_CONST ? e->args[i]->value : NULL;
    struct wgsl_machine m = machine_for(c, e);
    if (has_rule && (m.checked || e->phase == PHASE_RUNTIME))
        wgsl_check_rule(c->job, e, values, PHASE_CONST);
    if (e->phase == PHASE_CONST)
        e->value = wgsl_apply(&m, values);
}

void wgsl_read(struct wgsl_checker *c, struct wgsl_expr *e) {
    if (!e->type)
        WGSL_FAIL(c->job, e->span, "'%s' does not return a value", e->callee->name->text);
    if (!e->reference || e->space == SPACE_HANDLE)
        return;
    if (e->type->kind == TYPE_ATOMIC)
        WGSL_FAIL(c->job, e->span, "an atomic is not a value; use atomicLoad(&%s) to read it",
                  wgsl_quote(c->job, e->span));
    if (!wgsl_is_constructible(e->type))
        WGSL_FAIL(c->job, e->span, "'%s' cannot be read as a whole; did you mean '&%s'?",
                  wgsl_type_name(e), wgsl_quote(c->job, e->span));
    e->costly |= e->space != SPACE_FUNCTION || !wgsl_is_shape(e->type);
    wgsl_note_access(c, e->root, ACCESS_READ);
}

const struct wgsl_type *wgsl_check_value(struct wgsl_checker *c, struct wgsl_expr *e) {
    wgsl_check_expr(c, e);
    wgsl_read(c, e);
    return e->type;
}

static void check_name(struct wgsl_checker *c, struct wgsl_expr *e) {
    struct wgsl_decl *decl = e->decl;
    if (!decl || decl->kind > DECL_VAR)
        WGSL_FAIL(c->job, e->span, "'%s' is %s, not a value", e->name->text, wgsl_describe_name(e));
    if (e->count)
        WGSL_FAIL(c->job, e->span,
                  "'%s' takes no template arguments; put a comparison in parentheses",
                  e->name->text);
    if (decl->bypassed)
        WGSL_FAIL(c->job, e->span, "a 'continue' can skip the declaration of '%s'%s", e->name->text,
                  wgsl_note(c->job, decl->span, "it is declared here"));
    e->type = decl->type;
    if (decl->kind == DECL_CONST) {
        e->value = decl->initializer->value;
        return;
    }
    e->phase = decl->kind == DECL_OVERRIDE ? PHASE_OVERRIDE : PHASE_RUNTIME;
    e->reference = decl->kind == DECL_VAR;
    e->root = e->reference ? decl : decl->root;
    e->space = decl->space;
    e->access = decl->access;
}

/* Makes `e` a reference to all or part of what `base`, a reference or a pointer, leads to. */
static void refer_into(struct wgsl_expr *e, const struct wgsl_expr *base) {
    e->reference = true;
    e->costly |= !base->reference;
    e->root = base->root;
    e->space = base->reference ? base->space : base->type->variant;
    e->access = base->reference ? base->access : base->type->access;
}

static void check_address(struct wgsl_checker *c, struct wgsl_expr *e) {
    struct wgsl_expr *operand = e->args[0];
    wgsl_check_expr(c, operand);
    if (!operand->reference || operand->space == SPACE_HANDLE)
        WGSL_FAIL(c->job, operand->span, "cannot take the address of %s",
                  operand->reference ? "a texture or a sampler" : wgsl_describe_name(operand));
    if (operand->kind == EXPR_SWIZZLE ||
        (operand->kind == EXPR_INDEX && wgsl_content(operand->args[0])->kind == TYPE_VECTOR))
        WGSL_FAIL(c->job, operand->span, "cannot take the address of a vector's component");
    inherit_from_arguments(e);
    e->root = operand->root;
    e->type = wgsl_pointer(&c->types, operand->space, operand->type, operand->access);
}

static void check_dereference(struct wgsl_checker *c, struct wgsl_expr *e) {
    struct wgsl_expr *operand = e->args[0];
    if (wgsl_check_value(c, operand)->kind != TYPE_POINTER)
        WGSL_FAIL(c->job, e->span, "'*' needs a pointer, not '%s'", wgsl_type_name(operand));
    inherit_from_arguments(e);
    refer_into(e, operand);
    e->type = operand->type->element;
}

/* Checks the base of an index or a member, and gives the type that is taken apart. */
static const struct wgsl_type *check_base(struct wgsl_checker *c, struct wgsl_expr *e) {
    struct wgsl_expr *base = e->args[0];
    wgsl_check_expr(c, base);
    if (base->reference || (base->type && base->type->kind == TYPE_POINTER))
        refer_into(e, base);
    else
        wgsl_read(c, base);
    return wgsl_content(base);
}

/* Lowering puts such a value in memory once, where it is declared, instead of at each use. */
static void mark_indexed(struct wgsl_expr *base) {
    while (base->kind == EXPR_INDEX || base->kind == EXPR_MEMBER)
        base = base->args[0];
    if (base->kind == EXPR_NAME && !base->decl->global)
        base->decl->indexed = true;
}

/* A swizzle of a reference that is itself a swizzle selects from the vector beneath both. */
static void compose_swizzles(struct wgsl_expr *e) {
    struct wgsl_expr *inner = e->args[0];
    if (inner->kind != EXPR_SWIZZLE || !inner->reference)
        return;
    unsigned composed = 0;
    for (unsigned i = 0; i < e->type->rows; i++)
        composed |= wgsl_swizzle_at(inner, wgsl_swizzle_at(e, i)) << 2 * i;
    e->swizzle = (uint8_t)composed;
    e->args[0] = inner->args[0];
}

static void index_swizzle(struct wgsl_checker *c, struct wgsl_expr *e) {
    if (e->args[1]->phase != PHASE_CONST) {
        wgsl_read(c, e->args[0]);
        e->reference = false;
        return;
    }
    e->kind = EXPR_SWIZZLE;
    e->count = 1;
    e->swizzle = wgsl_constant_integer(e->args[1]) & 3;
    compose_swizzles(e);
}

static void check_index(struct wgsl_checker *c, struct wgsl_expr *e) {
    const struct wgsl_type *type = check_base(c, e);
    struct wgsl_expr *base = e->args[0], *index = e->args[1];
    if (type->kind != TYPE_ARRAY && type->kind != TYPE_VECTOR && type->kind != TYPE_MATRIX)
        WGSL_FAIL(c->job, base->span, "cannot index '%s'", type->layout.name);
    if (!wgsl_is_integer(wgsl_check_value(c, index)))
        WGSL_FAIL(c->job, index->span, "an index must be an integer, not '%s'",
                  wgsl_type_name(index));
    wgsl_concretize(c, index);
    inherit_from_arguments(e);
    if (index->phase != PHASE_CONST && !e->reference)
        type = wgsl_concretize(c, base);
    else if (index->phase == PHASE_CONST && !c->skipped)
        wgsl_check_index(c->job, index, index->value, type->count);
    e->type = type->element;
    e->costly |= index->phase == PHASE_RUNTIME;
    if (base->reference && base->kind == EXPR_SWIZZLE)
        index_swizzle(c, e);
    else if (!e->reference && type->kind == TYPE_ARRAY && index->phase == PHASE_RUNTIME)
        mark_indexed(base);
    else if (e->phase == PHASE_CONST && (uint64_t)wgsl_constant_integer(index) < type->count)
        e->value =
            wgsl_part(c->job->arena, type, base->value, (uint32_t)wgsl_constant_integer(index));
}

static void check_swizzle(struct wgsl_checker *c, struct wgsl_expr *e,
                          const struct wgsl_type *vector) {
    const char *text = e->name->text, *letters = strchr("rgba", text[0]) ? "rgba" : "xyzw";
    if (e->name->length > 4 || strspn(text, letters) != e->name->length)
        WGSL_FAIL(c->job, e->span,
                  "'%s' has no member '%s': a swizzle is up to four of 'xyzw', or of 'rgba'",
                  vector->layout.name, text);
    for (unsigned i = 0; text[i]; i++) {
        unsigned component = (unsigned)(strchr(letters, text[i]) - letters);
        if (component >= vector->rows)
            WGSL_FAIL(c->job, e->span, "'%s' has no component '%c'", vector->layout.name, text[i]);
        e->swizzle |= (uint8_t)(component << 2 * i);
    }
    e->kind = EXPR_SWIZZLE;
    e->type = wgsl_shape(&c->types, vector->scalar, e->name->length, 1);
    wgsl_evaluate(c, e);
    compose_swizzles(e);
}

static _Noreturn void fail_member(struct wgsl_checker *c, const struct wgsl_expr *e,
                                  const struct wgsl_type *type) {
    struct suggestion suggestion = {.wanted = e->name->text};
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++)
        suggestion_consider(&suggestion, type->members[i]->name->text);
    WGSL_FAIL(c->job, e->span, "'%s' has no member '%s'%s", type->layout.name, e->name->text,
              wgsl_hint(c->job, &suggestion));
}

static void check_member(struct wgsl_checker *c, struct wgsl_expr *e) {
    const struct wgsl_type *type = check_base(c, e);
    if (type->kind == TYPE_VECTOR) {
        check_swizzle(c, e, type);
        return;
    }
    const struct wgsl_decl *member =
        type->kind == TYPE_STRUCT ? wgsl_find_member(&c->types, type, e->name) : NULL;
    if (!member)
        fail_member(c, e, type);
    e->decl = type->members[member->index];
    e->type = member->type;
    inherit_from_arguments(e);
    if (e->phase == PHASE_CONST)
        e->value = wgsl_part(c->job->arena, type, e->args[0]->value, member->index);
}

void wgsl_check_operation(struct wgsl_checker *c, struct wgsl_expr *e) {
    const struct wgsl_expr *left = e->args[0];
    bool skipped = c->skipped;
    if (wgsl_short_circuits(e) && left->phase == PHASE_CONST && left->type->kind == TYPE_SCALAR)
        c->skipped |= wgsl_component(left->type, left->value, 0).bits == (e->op == TOKEN_OR_OR);
    wgsl_check_value(c, e->args[1]);
    c->skipped = skipped;
    wgsl_resolve_overload(c, e, wgsl_find_operator(e->op));
    wgsl_evaluate(c, e);
}

static void check_chain(struct wgsl_checker *c, struct wgsl_expr *last) {
    struct wgsl_expr *e = wgsl_chain_start(last);
    wgsl_check_value(c, e->args[0]);
    for (; e != last; e = e->outer)
        wgsl_check_operation(c, e);
    wgsl_check_operation(c, last);
}

void wgsl_check_expr(struct wgsl_checker *c, struct wgsl_expr *e) {
    wgsl_descend(c->job, e->span);
    switch (e->kind) {
    case EXPR_LITERAL:
        wgsl_use_scalar(c, e->span, e->op);
        e->type = wgsl_scalar_type(&c->types, e->op);
        break;
    case EXPR_STRING:
        WGSL_FAIL(c->job, e->span, "WGSL has no strings, but for the format of debugPrintf");
    case EXPR_NAME:
        check_name(c, e);
        break;
    case EXPR_UNARY:
        wgsl_check_value(c, e->args[0]);
        wgsl_resolve_overload(c, e, wgsl_find_operator(e->op));
        wgsl_evaluate(c, e);
        break;
    case EXPR_BINARY:
        check_chain(c, e);
        break;
    case EXPR_ADDRESS:
        check_address(c, e);
        break;
    case EXPR_DEREFERENCE:
        check_dereference(c, e);
        break;
    case EXPR_INDEX:
        check_index(c, e);
        break;
    case EXPR_MEMBER:
        check_member(c, e);
        break;
    default:
        wgsl_check_call(c, e);
    }
    wgsl_ascend(c->job);
}
