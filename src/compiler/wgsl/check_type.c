/* Expressions that denote types, and which types each address space can hold. */
#include "compiler/wgsl/check.h"

#include <string.h>

static const struct wgsl_predeclared *predeclared_of(const struct wgsl_expr *e) {
    return e->kind == EXPR_NAME && !e->decl ? e->name->predeclared : NULL;
}

bool wgsl_names_type(const struct wgsl_expr *e) {
    const struct wgsl_predeclared *predeclared = predeclared_of(e);
    if (predeclared)
        return predeclared->kind <= PREDECLARED_TEXTURE;
    return e->kind == EXPR_NAME && e->decl &&
           (e->decl->kind == DECL_STRUCT || e->decl->kind == DECL_ALIAS);
}

const char *wgsl_describe_name(const struct wgsl_expr *name) {
    static const char *const declared[] = {
        [DECL_CONST] = "a 'const'", [DECL_OVERRIDE] = "an 'override'",
        [DECL_LET] = "a 'let'",     [DECL_PARAMETER] = "a parameter",
        [DECL_VAR] = "a variable",  [DECL_FUNCTION] = "a function"};
    static const char *const enumerants[] = {[PREDECLARED_SPACE] = "an address space",
                                             [PREDECLARED_ACCESS] = "an access mode",
                                             [PREDECLARED_FORMAT] = "a texel format"};
    if (name->kind != EXPR_NAME)
        return "a value";
    if (wgsl_names_type(name))
        return "a type";
    if (name->decl)
        return declared[name->decl->kind];
    return name->name->builtin ? "a builtin function" : enumerants[name->name->predeclared->kind];
}

static _Noreturn void fail_not(struct wgsl_checker *c, const struct wgsl_expr *e,
                               const char *wanted) {
    WGSL_FAIL(c->job, e->span, "expected %s, but '%s' is %s", wanted, wgsl_quote(c->job, e->span),
              wgsl_describe_name(e));
}

static void need_arguments(struct wgsl_checker *c, const struct wgsl_expr *e, unsigned fewest,
                           unsigned most, const char *form) {
    if (e->count && !most)
        WGSL_FAIL(c->job, e->span, "'%s' takes no template arguments", e->name->text);
    if (e->count < fewest || e->count > most)
        WGSL_FAIL(c->job, e->span, "expected %s<%s>", e->name->text, form);
}

static const struct wgsl_predeclared *check_enumerant(struct wgsl_checker *c,
                                                      const struct wgsl_expr *e,
                                                      enum wgsl_predeclared_kind kind,
                                                      const char *wanted) {
    const struct wgsl_predeclared *predeclared = predeclared_of(e);
    if (!predeclared || predeclared->kind != kind)
        fail_not(c, e, wanted);
    need_arguments(c, e, 0, 0, NULL);
    return predeclared;
}

enum wgsl_space wgsl_check_space(struct wgsl_checker *c, const struct wgsl_expr *e) {
    const struct wgsl_predeclared *space =
        check_enumerant(c, e, PREDECLARED_SPACE, "an address space");
    if (strcmp(space->text, wgsl_space_name(space->value)) != 0)
        wgsl_use_extension(c->job, e->span, space->text);
    return space->value;
}

enum wgsl_access wgsl_check_access(struct wgsl_checker *c, const struct wgsl_expr *e,
                                   enum wgsl_space space) {
    if (!e)
        return space <= SPACE_WORKGROUP ? ACCESS_READ_WRITE : ACCESS_READ;
    enum wgsl_access access = check_enumerant(c, e, PREDECLARED_ACCESS, "an access mode")->value;
    if (space != SPACE_STORAGE)
        WGSL_FAIL(c->job, e->span, "only the 'storage' address space takes an access mode");
    if (access == ACCESS_WRITE)
        WGSL_FAIL(c->job, e->span, "storage is either 'read' or 'read_write'");
    return access;
}

void wgsl_check_store_type(struct wgsl_checker *c, struct span span, const struct wgsl_type *type,
                           enum wgsl_space space, enum wgsl_access access) {
    const char *fault = NULL;
    if (!wgsl_is_plain(type))
        fault = "pointers, textures and samplers cannot be stored";
    else if (type->holds & HOLDS_RUNTIME_ARRAY && space != SPACE_STORAGE)
        fault = "runtime-sized arrays can only be in 'storage'";
    else if (type->holds & HOLDS_OVERRIDE_ARRAY && space != SPACE_WORKGROUP)
        fault = "arrays sized by an override can only be in 'workgroup'";
    else if (type->holds & HOLDS_ATOMIC && (space < SPACE_WORKGROUP || access == ACCESS_READ))
        fault = "atomics can only be in 'workgroup' or in 'read_write' storage";
    else if (type->holds & HOLDS_BOOL && space > SPACE_WORKGROUP)
        fault = "'bool' is not host-shareable; use 'u32'";
    else if (type->holds & HOLDS_SMALL && space != SPACE_STORAGE)
        fault = "'u8' and 'u16' can only be in 'storage'; use 'u32'";
    else if (type->holds & HOLDS_ARRAY && space == SPACE_IMMEDIATE && c->job->strict)
        fault = "immediate data cannot hold arrays";
    else if (type->holds & HOLDS_UNDERALIGNED)
        fault = "a member's '@align' is less than the alignment of its type";
    if (fault)
        WGSL_FAIL(c->job, span, "'%s' cannot be in the '%s' address space: %s", type->layout.name,
                  wgsl_space_name(space), fault);
}

void wgsl_use_scalar(struct wgsl_checker *c, struct span span, unsigned scalar) {
    if (scalar == WEFT_F16)
        wgsl_need_feature(c, span, FEATURE_F16, "f16");
    else if (ONLY(scalar) & SMALL_INTEGERS)
        wgsl_need_feature(c, span, FEATURE_PRECISE, wgsl_scalar_name(scalar));
    else if (scalar == WEFT_F64 || scalar == WEFT_I64 || scalar == WEFT_U64)
        wgsl_use_extension(c->job, span, wgsl_scalar_name(scalar));
}

/* The only template argument, as a scalar from a set. */
static unsigned check_scalar_argument(struct wgsl_checker *c, const struct wgsl_expr *e,
                                      unsigned scalars, const char *wanted) {
    need_arguments(c, e, 1, 1, "type");
    const struct wgsl_type *type = wgsl_check_type(c, e->args[0]);
    if (type->kind != TYPE_SCALAR || !(scalars & ONLY(type->scalar)))
        WGSL_FAIL(c->job, e->args[0]->span, "'%s' holds %s, not '%s'", e->name->text, wanted,
                  type->layout.name);
    return type->scalar;
}

static const struct wgsl_type *check_shape(struct wgsl_checker *c, const struct wgsl_expr *e) {
    const struct wgsl_predeclared *shape = e->name->predeclared;
    unsigned scalar = shape->scalar;
    if (scalar) {
        need_arguments(c, e, 0, 0, NULL);
        wgsl_use_scalar(c, e->span, scalar);
    } else if (shape->columns > 1) {
        scalar = check_scalar_argument(c, e, FLOATS, "floating-point numbers");
    } else {
        scalar = check_scalar_argument(c, e, NUMBERS | BOOLS | SMALL_INTEGERS, "scalars");
    }
    return wgsl_shape(&c->types, scalar, shape->rows, shape->columns);
}

static const struct wgsl_type *check_atomic(struct wgsl_checker *c, const struct wgsl_expr *e) {
    unsigned scalar = check_scalar_argument(c, e, ATOMS, "an integer or an 'f32'");
    if (scalar == WEFT_F32)
        wgsl_use_extension(c->job, e->span, "atomic<f32>");
    return wgsl_atomic(&c->types, scalar);
}

/* 0 for an override expression. */
static uint32_t check_count(struct wgsl_checker *c, struct wgsl_expr *count) {
    bool skipped = c->skipped;
    c->skipped = false; /* the type depends on it */
    if (!wgsl_is_integer(wgsl_check_value(c, count)))
        WGSL_FAIL(c->job, count->span, "an array's count must be an integer, not '%s'",
                  wgsl_type_name(count));
    wgsl_need_phase(c, count, PHASE_OVERRIDE, "an array's count");
    wgsl_concretize(c, count);
    c->skipped = skipped;
    return count->phase == PHASE_CONST ? wgsl_check_count(c->job, count, count->value) : 0;
}

static const struct wgsl_type *check_array(struct wgsl_checker *c, const struct wgsl_expr *e) {
    need_arguments(c, e, 1, 2, "type, count");
    const struct wgsl_type *element = wgsl_check_type(c, e->args[0]);
    if (!wgsl_is_plain(element) || element->holds & (HOLDS_RUNTIME_ARRAY | HOLDS_OVERRIDE_ARRAY))
        WGSL_FAIL(c->job, e->args[0]->span,
                  "an array's element must be plain data of a constant size, which '%s' is not",
                  element->layout.name);
    struct wgsl_expr *count_by = e->count > 1 ? e->args[1] : NULL;
    uint32_t count = count_by ? check_count(c, count_by) : 0;
    return wgsl_array(&c->types, element, count, count ? NULL : count_by, e->span);
}

static const struct wgsl_type *check_pointer(struct wgsl_checker *c, const struct wgsl_expr *e) {
    need_arguments(c, e, 2, 3, "address space, type");
    enum wgsl_space space = wgsl_check_space(c, e->args[0]);
    const struct wgsl_type *content = wgsl_check_type(c, e->args[1]);
    enum wgsl_access access = wgsl_check_access(c, e->count > 2 ? e->args[2] : NULL, space);
    wgsl_check_store_type(c, e->args[1]->span, content, space, access);
    return wgsl_pointer(&c->types, space, content, access);
}

static const struct wgsl_type *check_handle(struct wgsl_checker *c, const struct wgsl_expr *e) {
    const struct wgsl_predeclared *kind = e->name->predeclared;
    if (kind->kind == PREDECLARED_TEXTURE && kind->value >= TEXTURE_STORAGE_1D) {
        need_arguments(c, e, 2, 2, "texel format, access mode");
        const struct wgsl_predeclared *format =
            check_enumerant(c, e->args[0], PREDECLARED_FORMAT, "a texel format");
        unsigned access =
            check_enumerant(c, e->args[1], PREDECLARED_ACCESS, "an access mode")->value;
        return wgsl_handle(&c->types, kind, format->scalar, format, access);
    }
    unsigned scalar = WEFT_F32;
    if (kind->kind == PREDECLARED_TEXTURE && kind->value < TEXTURE_DEPTH_2D)
        scalar = check_scalar_argument(c, e, TEXELS, "'f32', 'i32' or 'u32'");
    else
        need_arguments(c, e, 0, 0, NULL);
    return wgsl_handle(&c->types, kind, scalar, NULL, ACCESS_READ);
}

static const struct wgsl_type *check_predeclared(struct wgsl_checker *c,
                                                 const struct wgsl_expr *e) {
    switch (e->name->predeclared->kind) {
    case PREDECLARED_SHAPE:
        return check_shape(c, e);
    case PREDECLARED_ARRAY:
        return check_array(c, e);
    case PREDECLARED_ATOMIC:
        return check_atomic(c, e);
    case PREDECLARED_POINTER:
        return check_pointer(c, e);
    default:
        return check_handle(c, e);
    }
}

const struct wgsl_type *wgsl_check_type(struct wgsl_checker *c, struct wgsl_expr *e) {
    if (!wgsl_names_type(e))
        fail_not(c, e, "a type");
    if (e->decl) {
        need_arguments(c, e, 0, 0, NULL);
        return e->decl->type;
    }
    wgsl_descend(c->job, e->span);
    const struct wgsl_type *type = check_predeclared(c, e);
    wgsl_ascend(c->job);
    return type;
}
