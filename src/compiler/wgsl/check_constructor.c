/* Value constructors and conversions. */
#include "compiler/wgsl/check.h"

static _Noreturn void fail_shape(struct wgsl_checker *c, const struct wgsl_expr *e, unsigned rows,
                                 unsigned columns) {
    const char *forms =
        columns > 1 ? "a matrix of its size, or all its columns or all its components of its type"
        : rows > 1  ? "a vector of its size, one scalar of its type, or scalars and vectors of its "
                      "type that make up its size"
                    : "one scalar";
    const char *name = wgsl_quote(c->job, e->callee->span);
    WGSL_FAIL(c->job, e->span, "cannot construct '%s' from %s\n'%s' takes %s", name,
              wgsl_argument_types(c, e), name, forms);
}

/* Whether the arguments are a shape's components or columns, whatever their scalars. */
static bool fills_shape(const struct wgsl_expr *e, unsigned rows, unsigned columns) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < e->count; i++) {
        const struct wgsl_type *type = e->args[i]->type;
        if (type->columns != 1 || (columns > 1 && type->rows != (e->count == columns ? rows : 1)))
            return false;
        total += type->rows;
    }
    return total == (uint64_t)rows * columns || (total == 1 && columns == 1);
}

/* `scalar` is 0 where the arguments decide it. */
static void check_shape(struct wgsl_checker *c, struct wgsl_expr *e, unsigned scalar, unsigned rows,
                        unsigned columns) {
    if (e->count == 1 && e->args[0]->type->rows == rows && e->args[0]->type->columns == columns) {
        e->type = scalar ? wgsl_shape(&c->types, scalar, rows, columns) : e->args[0]->type;
        return;
    }
    unsigned common = scalar        ? scalar
                      : columns > 1 ? ABSTRACT_FLOAT
                      : e->count    ? e->args[0]->type->scalar
                                    : ABSTRACT_INT;
    if (e->count ? !fills_shape(e, rows, columns) : !scalar && columns > 1)
        fail_shape(c, e, rows, columns);
    for (uint32_t i = 0; i < e->count; i++) {
        common = wgsl_common_scalar(common, e->args[i]->type->scalar);
        if (!common)
            fail_shape(c, e, rows, columns);
    }
    for (uint32_t i = 0; i < e->count; i++)
        wgsl_coerce(c, e->args[i], wgsl_shape(&c->types, common, e->args[i]->type->rows, 1),
                    "the component");
    e->type = wgsl_shape(&c->types, common, rows, columns);
}

static void check_composite(struct wgsl_checker *c, struct wgsl_expr *e,
                            const struct wgsl_type *type) {
    bool is_struct = type->kind == TYPE_STRUCT;
    if (!wgsl_is_constructible(type))
        WGSL_FAIL(c->job, e->callee->span, "'%s' cannot be constructed", type->layout.name);
    if (e->count && e->count != type->count)
        WGSL_FAIL(c->job, e->span, "'%s' has %u %s%s, but is given %u", type->layout.name,
                  type->count, is_struct ? "member" : "element", type->count == 1 ? "" : "s",
                  e->count);
    for (uint32_t i = 0; i < e->count; i++)
        wgsl_coerce(c, e->args[i], wgsl_part_type(type, i),
                    is_struct ? "this member" : "this element");
    e->type = type;
}

static const struct wgsl_type *infer_array(struct wgsl_checker *c, const struct wgsl_expr *e) {
    if (!e->count)
        WGSL_FAIL(c->job, e->span, "'array()' needs elements to take its type from");
    const struct wgsl_type *element = e->args[0]->type;
    for (uint32_t i = 1; i < e->count; i++)
        if (wgsl_converts(&c->types, element, e->args[i]->type))
            element = e->args[i]->type;
    if (!wgsl_is_constructible(element))
        WGSL_FAIL(c->job, e->span, "an array cannot hold '%s'", element->layout.name);
    return wgsl_array(&c->types, element, e->count, NULL, e->span);
}

void wgsl_check_constructor(struct wgsl_checker *c, struct wgsl_expr *e) {
    struct wgsl_expr *callee = e->callee;
    const struct wgsl_predeclared *bare =
        callee->decl || callee->count ? NULL : callee->name->predeclared;
    e->kind = EXPR_CONSTRUCT;
    if (bare && bare->kind == PREDECLARED_SHAPE && !bare->scalar) {
        check_shape(c, e, 0, bare->rows, bare->columns);
    } else {
        const struct wgsl_type *type = bare && bare->kind == PREDECLARED_ARRAY
                                           ? infer_array(c, e)
                                           : wgsl_check_type(c, callee);
        if (wgsl_is_shape(type))
            check_shape(c, e, type->scalar, type->rows, type->columns);
        else
            check_composite(c, e, type);
    }
    wgsl_evaluate(c, e);
}
