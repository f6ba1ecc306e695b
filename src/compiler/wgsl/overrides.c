/* The values of overrides, and the workgroup sizes that depend on them. */
#include "base/number.h"
#include "base/text.h"
#include "compiler/ir/fold.h"
#include "compiler/wgsl/interface.h"
#include "compiler/wgsl/lower.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_named(const struct wgsl_decl *override, const char *name) {
    const struct wgsl_attribute *id = wgsl_attribute(override->attributes, ATTRIBUTE_ID);
    char decimal[16] = "";
    if (id)
        snprintf(decimal, sizeof decimal, "%u", id->value);
    return strcmp(override->name->text, name) == 0 || (id && strcmp(decimal, name) == 0);
}

static const struct wgsl_decl *find_override(struct wgsl_job *job, const struct wgsl_module *module,
                                             const char *name) {
    if (!name)
        arena_fail(job->arena, WEFT_ERROR_ARGUMENT, "a constant for an override has no name");
    LIST_FOR (i, &module->decls)
        if (module->decls.items[i]->kind == DECL_OVERRIDE && is_named(module->decls.items[i], name))
            return module->decls.items[i];
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < module->info.override_count; i++)
        suggestion_consider(&suggestion, module->info.overrides[i]->name);
    arena_fail(job->arena, WEFT_ERROR_ARGUMENT, "%s has no override '%s'%s", job->source->name,
               name, wgsl_hint(job, &suggestion));
}

/* Whether the type holds the value, which for a float may be rounded. */
static bool convert_constant(const struct wgsl_job *job, double value, struct wgsl_scalar *out) {
    uint64_t bits = ir_bits_from_float(WEFT_F64, value);
    out->bits = ir_fold(IR_CONVERT, out->type, WEFT_F64, (const uint64_t[IR_MAX_ARGS]){bits});
    if (dtype_is_float(out->type))
        return isfinite(ir_bits_to_float(out->type, out->bits)) ||
               (job->precise && !isfinite(value));
    if (out->type == WEFT_BOOL)
        return !isnan(value);
    bits = ir_fold(IR_CONVERT, WEFT_F64, out->type, (const uint64_t[IR_MAX_ARGS]){out->bits});
    return ir_bits_to_float(WEFT_F64, bits) == value;
}

void wgsl_bind_overrides(struct wgsl_lowerer *l, const struct wgsl_module *module,
                         const struct wgsl_decl *entry, const weft_kernel_options *options) {
    struct arena *arena = l->job->arena;
    if (options->constant_count && !options->constants)
        arena_fail(arena, WEFT_ERROR_ARGUMENT, "constant_count is not 0, but constants is NULL");
    for (size_t i = 0; i < options->constant_count; i++) {
        weft_constant constant = options->constants[i];
        const struct wgsl_decl *decl = find_override(l->job, module, constant.name);
        struct wgsl_scalar x = wgsl_known(decl->type->scalar, 0);
        if (!convert_constant(l->job, constant.value, &x))
            arena_fail(arena, WEFT_ERROR_ARGUMENT,
                       "the override '%s' is '%s', which cannot hold %s", decl->name->text,
                       decl->type->layout.name, number_format(constant.value, WEFT_F64).string);
        l->globals[decl->index] = wgsl_scalar_value(arena, x);
    }
    LIST_FOR (i, &entry->function->reach) {
        const struct wgsl_decl *decl = entry->function->reach.items[i];
        if (decl->kind != DECL_OVERRIDE)
            continue;
        if (!decl->initializer && !l->globals[decl->index])
            arena_fail(arena, WEFT_ERROR_ARGUMENT,
                       "the override '%s' has no default, so '%s' needs a value for it",
                       decl->name->text, entry->name->text);
        wgsl_override_value(l, decl);
    }
}

const struct wgsl_value *wgsl_override_value(struct wgsl_lowerer *l, const struct wgsl_decl *decl) {
    const struct wgsl_value **value = &l->globals[decl->index];
    if (*value)
        return *value;
    if (!decl->initializer) /* only a search for a default size comes here */
        arena_leave(l->job->arena, WEFT_ERROR_ARGUMENT);
    struct wgsl_scalar x = wgsl_component(decl->type, wgsl_lower_value(l, decl->initializer), 0);
    return *value = wgsl_scalar_value(l->job->arena, x);
}

static const struct wgsl_expr *size_along(const struct wgsl_decl *entry, unsigned axis) {
    const struct wgsl_expr *sizes =
        wgsl_attribute(entry->attributes, ATTRIBUTE_WORKGROUP_SIZE)->arguments;
    return axis < sizes->count ? sizes->args[axis] : NULL;
}

uint32_t wgsl_workgroup_axis(struct wgsl_lowerer *l, const struct wgsl_decl *entry, unsigned axis) {
    const struct wgsl_expr *size = size_along(entry, axis);
    return size ? wgsl_check_count(l->job, size, wgsl_lower_value(l, size)) : 1;
}

struct size_search {
    struct wgsl_lowerer lowerer;
    const struct wgsl_decl *entry;
    unsigned axis;
    uint32_t *size;
};

static void search_size(void *context) {
    struct size_search *search = context;
    search->size[search->axis] = wgsl_workgroup_axis(&search->lowerer, search->entry, search->axis);
}

void wgsl_default_workgroup_size(struct wgsl_job *job, const struct wgsl_module *module,
                                 const struct wgsl_decl *entry, uint32_t size[3]) {
    struct size_search search = {{job}, entry, 0, size};
    uint32_t depth = job->depth;
    for (; search.axis < 3; search.axis++) {
        const struct wgsl_expr *e = size_along(entry, search.axis);
        if (e && e->phase == PHASE_OVERRIDE && !search.lowerer.globals) {
            wgsl_spend(job, e->span, module->decls.count);
            search.lowerer.globals =
                ARENA_ARRAY(job->arena, const struct wgsl_value *, module->decls.count);
        }
        size[search.axis] = 0;
        weft_status status = arena_run(job->arena, search_size, &search);
        if (status == WEFT_ERROR_MEMORY)
            arena_leave(job->arena, status);
        job->depth = depth;
        /* Describing a fault in a default takes time in proportion to the source. */
        wgsl_spend(job, entry->span, status == WEFT_ERROR_SOURCE ? job->source->size / 8 : 0);
    }
}
