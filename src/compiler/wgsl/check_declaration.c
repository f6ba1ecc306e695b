/* Declarations, at module scope and in functions. */
#include "compiler/wgsl/check.h"

enum { GREATEST_ID = 65535 };

const struct wgsl_attribute *wgsl_check_number(struct wgsl_checker *c, struct wgsl_attribute *list,
                                               enum wgsl_attribute_kind kind, uint32_t least,
                                               uint32_t greatest) {
    struct wgsl_attribute *attribute = wgsl_attribute(list, kind);
    if (!attribute)
        return NULL;
    struct wgsl_expr *e = attribute->arguments->args[0];
    wgsl_check_value(c, e);
    wgsl_need_phase(c, e, PHASE_CONST, "an attribute's argument");
    if (!wgsl_is_integer(wgsl_concretize(c, e)) || e->type->layout.size != 4)
        WGSL_FAIL(c->job, e->span, "'@%s' takes an 'i32' or a 'u32', not '%s'", attribute->text,
                  wgsl_type_name(e));
    int64_t value = wgsl_constant_integer(e);
    if (value < least || value > greatest)
        WGSL_FAIL(c->job, e->span, "'@%s' must be at %s %u, not %lld", attribute->text,
                  value < least ? "least" : "most", value < least ? least : greatest,
                  (long long)value);
    attribute->value = (uint32_t)value;
    return attribute;
}

/* Settles the type of a `const`, `override`, `let` or `var`. */
static void check_typed(struct wgsl_checker *c, struct wgsl_decl *decl, enum wgsl_phase latest) {
    struct wgsl_expr *initializer = decl->initializer;
    if (decl->declared)
        decl->type = wgsl_check_type(c, decl->declared);
    if (!initializer)
        return;
    wgsl_check_value(c, initializer);
    wgsl_need_phase(c, initializer, latest, "this initializer");
    if (decl->type)
        wgsl_coerce(c, initializer, decl->type, "the initializer");
    else
        decl->type = decl->kind == DECL_CONST ? initializer->type : wgsl_concretize(c, initializer);
}

static struct span type_span(const struct wgsl_decl *decl) {
    return decl->declared ? decl->declared->span : decl->span;
}

static void check_override(struct wgsl_checker *c, struct wgsl_decl *decl) {
    check_typed(c, decl, PHASE_OVERRIDE);
    if (decl->type->kind != TYPE_SCALAR)
        WGSL_FAIL(c->job, type_span(decl), "an override must be a scalar, not '%s'",
                  decl->type->layout.name);
    wgsl_check_number(c, decl->attributes, ATTRIBUTE_ID, 0, GREATEST_ID);
}

static void check_let(struct wgsl_checker *c, struct wgsl_decl *decl) {
    check_typed(c, decl, PHASE_RUNTIME);
    if (decl->type->kind == TYPE_POINTER)
        decl->root = decl->initializer->root;
}

static enum wgsl_space check_variable_space(struct wgsl_checker *c, const struct wgsl_decl *decl) {
    const struct wgsl_expr *qualifiers = decl->qualifiers;
    if (!qualifiers && decl->global && !(decl->type->holds & HOLDS_HANDLE))
        WGSL_FAIL(c->job, decl->span,
                  "a variable at module scope needs an address space, as in var<private>");
    if (!qualifiers)
        return decl->global ? SPACE_HANDLE : SPACE_FUNCTION;
    if (qualifiers->count > 2)
        WGSL_FAIL(c->job, qualifiers->span, "expected var<address space, access mode>");
    enum wgsl_space space = wgsl_check_space(c, qualifiers->args[0]);
    if (decl->global == (space == SPACE_FUNCTION))
        WGSL_FAIL(c->job, qualifiers->args[0]->span, "a '%s' variable must be declared %s",
                  wgsl_space_name(space), decl->global ? "in a function" : "at module scope");
    return space;
}

static void check_binding_point(struct wgsl_checker *c, struct wgsl_decl *decl) {
    bool group = wgsl_check_number(c, decl->attributes, ATTRIBUTE_GROUP, 0, UINT32_MAX);
    bool binding = wgsl_check_number(c, decl->attributes, ATTRIBUTE_BINDING, 0, UINT32_MAX);
    if (wgsl_is_resource(decl) && !(group && binding))
        WGSL_FAIL(c->job, decl->span, "'%s' is a resource, so it needs '@group' and '@binding'",
                  decl->name->text);
    if (!wgsl_is_resource(decl) && decl->attributes)
        WGSL_FAIL(c->job, decl->attributes->span, "'@%s' is not valid on a '%s' variable",
                  decl->attributes->text, wgsl_space_name(decl->space));
}

static void check_variable(struct wgsl_checker *c, struct wgsl_decl *decl) {
    const struct wgsl_expr *qualifiers = decl->qualifiers;
    check_typed(c, decl, decl->global ? PHASE_OVERRIDE : PHASE_RUNTIME);
    decl->space = (uint8_t)check_variable_space(c, decl);
    decl->access = (uint8_t)wgsl_check_access(
        c, qualifiers && qualifiers->count > 1 ? qualifiers->args[1] : NULL, decl->space);
    if (decl->initializer && decl->space > SPACE_PRIVATE)
        WGSL_FAIL(c->job, decl->initializer->span, "a '%s' variable cannot have an initializer",
                  wgsl_space_name(decl->space));
    if (decl->space != SPACE_HANDLE)
        wgsl_check_store_type(c, type_span(decl), decl->type, decl->space, decl->access);
    check_binding_point(c, decl);
}

static void check_assertion(struct wgsl_checker *c, struct wgsl_expr *e) {
    wgsl_check_value(c, e);
    wgsl_need_phase(c, e, PHASE_CONST, "an assertion");
    wgsl_coerce(c, e, wgsl_scalar_type(&c->types, WEFT_BOOL), "an assertion");
    if (!wgsl_component(e->type, e->value, 0).bits)
        WGSL_FAIL(c->job, e->span, "the assertion '%s' fails", wgsl_quote(c->job, e->span));
}

static void check_layout_attributes(struct wgsl_checker *c, const struct wgsl_decl *member) {
    const weft_type *layout = &member->type->layout;
    const struct wgsl_attribute *align =
        wgsl_check_number(c, member->attributes, ATTRIBUTE_ALIGN, 1, UINT32_MAX);
    if (align && align->value & (align->value - 1))
        WGSL_FAIL(c->job, align->span, "'@align' must be a power of two, not %u", align->value);
    const struct wgsl_attribute *size = wgsl_check_number(c, member->attributes, ATTRIBUTE_SIZE,
                                                          (uint32_t)layout->size, UINT32_MAX);
    if (size && member->type->holds & HOLDS_RUNTIME_ARRAY)
        WGSL_FAIL(c->job, size->span, "'@size' is not valid on a runtime-sized array");
}

static void check_member(struct wgsl_checker *c, struct wgsl_decl *member, bool is_last) {
    const struct wgsl_type *type = member->type = wgsl_check_type(c, member->declared);
    if (!wgsl_is_plain(type) || type->holds & HOLDS_OVERRIDE_ARRAY)
        WGSL_FAIL(c->job, member->declared->span, "a struct cannot hold '%s'", type->layout.name);
    if (type->holds & HOLDS_RUNTIME_ARRAY && (!is_last || type->kind != TYPE_ARRAY))
        WGSL_FAIL(c->job, member->declared->span,
                  "a runtime-sized array must be the last member of the outermost struct");
    check_layout_attributes(c, member);
    wgsl_check_io_attributes(c, member->attributes, type);
}

static void check_struct(struct wgsl_checker *c, struct wgsl_decl *decl) {
    LIST_FOR (i, &decl->parts)
        check_member(c, decl->parts.items[i], i + 1 == decl->parts.count);
    decl->type =
        wgsl_struct(&c->types, decl->name->text, decl->parts.items, decl->parts.count, decl->span);
    wgsl_check_struct_locations(c, decl);
}

static void check_signature(struct wgsl_checker *c, struct wgsl_decl *decl) {
    LIST_FOR (i, &decl->parts) {
        struct wgsl_decl *parameter = decl->parts.items[i];
        const struct wgsl_type *type = parameter->type = wgsl_check_type(c, parameter->declared);
        if (wgsl_is_plain(type) && !wgsl_is_constructible(type))
            WGSL_FAIL(c->job, parameter->declared->span,
                      "'%s' cannot be passed by value; pass a pointer to it", type->layout.name);
        if (type->kind == TYPE_POINTER)
            parameter->root = parameter;
    }
    if (decl->declared) {
        decl->type = wgsl_check_type(c, decl->declared);
        if (!wgsl_is_constructible(decl->type))
            WGSL_FAIL(c->job, decl->declared->span, "a function cannot return '%s'",
                      decl->type->layout.name);
    }
    const struct wgsl_attribute *must_use = wgsl_attribute(decl->attributes, ATTRIBUTE_MUST_USE);
    if (must_use && !decl->type)
        WGSL_FAIL(c->job, must_use->span, "'@must_use' needs a function that returns a value");
}

static void check_function(struct wgsl_checker *c, struct wgsl_decl *decl) {
    check_signature(c, decl);
    wgsl_check_interface(c, decl);
    struct wgsl_severities outer = wgsl_apply_filters(c, decl->attributes);
    c->function = decl;
    if (wgsl_check_body(c, decl->function->body) & GOES_NEXT && decl->type)
        WGSL_FAIL(c->job, decl->function->body->span, "'%s' can end without returning a value",
                  decl->name->text);
    c->function = NULL;
    c->severities = outer;
}

void wgsl_check_decl(struct wgsl_checker *c, struct wgsl_decl *decl) {
    switch (decl->kind) {
    case DECL_CONST:
        check_typed(c, decl, PHASE_CONST);
        break;
    case DECL_OVERRIDE:
        check_override(c, decl);
        break;
    case DECL_LET:
        check_let(c, decl);
        break;
    case DECL_VAR:
        check_variable(c, decl);
        break;
    case DECL_FUNCTION:
        check_function(c, decl);
        break;
    case DECL_STRUCT:
        check_struct(c, decl);
        break;
    case DECL_ALIAS:
        decl->type = wgsl_check_type(c, decl->declared);
        break;
    default:
        check_assertion(c, decl->initializer);
    }
}
