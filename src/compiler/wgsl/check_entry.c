/* What each entry point uses, whether its stage allows that, and the module's reflection. */
#include "compiler/wgsl/check.h"
#include "compiler/wgsl/interface.h"

#include <stdlib.h>

/* WebGPU's default limits. */
enum {
    WEB_GROUPS = 4,
    WEB_BINDINGS = 1000,
    WEB_STORAGE_BUFFERS = 8,
    WEB_UNIFORM_BUFFERS = 12,
    WEB_STORAGE_BYTES = 128 << 20,
    WEB_UNIFORM_BYTES = 64 << 10,
    WEB_IMMEDIATE_BYTES = 64,
    WEB_WORKGROUP_BYTES = 16 << 10,
    WEB_INVOCATIONS = 256,
    WEB_WORKGROUP_DEPTH = 64
};

static void check_web_limit(struct wgsl_job *job, struct span span, const char *what,
                            uint64_t value, uint64_t limit) {
    if (job->strict && value > limit)
        WGSL_FAIL(job, span, "%s is %llu, past WebGPU's default limit of %llu", what,
                  (unsigned long long)value, (unsigned long long)limit);
}

static struct span size_span(const struct wgsl_decl *entry) {
    return wgsl_attribute(entry->attributes, ATTRIBUTE_WORKGROUP_SIZE)->span;
}

/* Saturates, so that the product of any three sizes is comparable with a limit. */
static uint64_t count_invocations(const uint32_t size[3]) {
    uint64_t area = (uint64_t)MAX(size[0], 1) * MAX(size[1], 1);
    return area > UINT32_MAX ? area : area * MAX(size[2], 1);
}

static void check_web_workgroup(struct wgsl_job *job, const struct wgsl_decl *entry,
                                const uint32_t size[3], uint64_t bytes) {
    check_web_limit(job, size_span(entry), "the workgroup's z size", size[2], WEB_WORKGROUP_DEPTH);
    check_web_limit(job, size_span(entry), "the number of invocations in a workgroup",
                    count_invocations(size), WEB_INVOCATIONS);
    check_web_limit(job, entry->span, "the size of workgroup memory", bytes, WEB_WORKGROUP_BYTES);
}

void wgsl_check_workgroup(struct wgsl_job *job, const struct wgsl_decl *entry,
                          const uint32_t size[3], uint64_t bytes) {
    check_web_workgroup(job, entry, size, bytes);
    if (count_invocations(size) > WGSL_MAX_INVOCATIONS)
        WGSL_FAIL(job, size_span(entry), "a workgroup of %u x %u x %u is past the limit of %d",
                  size[0], size[1], size[2], WGSL_MAX_INVOCATIONS);
}

/* The variables that one entry point uses. */
struct usage {
    const struct wgsl_decl *entry;
    struct wgsl_claims points, immediates;
    uint32_t counts[SPACE_HANDLE + 1];
    uint64_t workgroup_bytes;
    struct wgsl_decls buffers;
};

static _Noreturn void fail_stage(struct wgsl_checker *c, const struct wgsl_decl *entry,
                                 struct span span, const char *what) {
    WGSL_FAIL(c->job, span, "a %s shader cannot use '%s'%s",
              wgsl_stage_name(entry->function->stage), what,
              wgsl_note(c->job, entry->span, "this entry point reaches it"));
}

static void use_resource(struct wgsl_checker *c, struct usage *usage,
                         const struct wgsl_decl *variable) {
    uint64_t group = wgsl_attribute_or(variable->attributes, ATTRIBUTE_GROUP, 0);
    uint64_t binding = wgsl_attribute_or(variable->attributes, ATTRIBUTE_BINDING, 0);
    wgsl_spend(c->job, variable->span, 8);
    wgsl_claim(c, &usage->points, group << 32 | binding, variable->span,
               "in one entry point, this group and binding");
    check_web_limit(c->job, variable->span, "the group", group, WEB_GROUPS - 1);
    check_web_limit(c->job, variable->span, "the binding", binding, WEB_BINDINGS - 1);
}

static void use_variable(struct wgsl_checker *c, struct usage *usage, struct wgsl_decl *variable) {
    static const uint32_t most_bytes[] = {[SPACE_UNIFORM] = WEB_UNIFORM_BYTES,
                                          [SPACE_STORAGE] = WEB_STORAGE_BYTES,
                                          [SPACE_IMMEDIATE] = WEB_IMMEDIATE_BYTES};
    unsigned stage = usage->entry->function->stage, space = variable->space;
    unsigned access = space == SPACE_HANDLE ? variable->type->access : variable->access;
    uint64_t size = variable->type->layout.size;
    if ((space == SPACE_WORKGROUP && stage != STAGE_COMPUTE) ||
        (wgsl_is_resource(variable) && access & ACCESS_WRITE && stage == STAGE_VERTEX))
        fail_stage(c, usage->entry, variable->span, variable->name->text);
    if (wgsl_is_resource(variable))
        use_resource(c, usage, variable);
    if (space == SPACE_IMMEDIATE)
        wgsl_claim(c, &usage->immediates, 0, variable->span, "the entry point's immediate data");
    if (space == SPACE_WORKGROUP)
        usage->workgroup_bytes += round_up(size, 16);
    if (variable->binding) {
        check_web_limit(c->job, variable->span, "the variable's size", size, most_bytes[space]);
        LIST_PUSH(c->job->arena, &usage->buffers, variable);
    }
    usage->counts[space]++;
}

static int compare_places(const void *left, const void *right) {
    uint32_t a = (*(struct wgsl_decl *const *)left)->index;
    uint32_t b = (*(struct wgsl_decl *const *)right)->index;
    return (a > b) - (a < b);
}

static const weft_entry *reflect_entry(struct wgsl_checker *c, struct usage *usage) {
    struct wgsl_decls *buffers = &usage->buffers;
    if (buffers->count)
        qsort(buffers->items, buffers->count, sizeof(struct wgsl_decl *), compare_places);
    const weft_binding **bindings =
        ARENA_ARRAY(c->job->arena, const weft_binding *, buffers->count);
    LIST_FOR (i, buffers)
        bindings[i] = buffers->items[i]->binding;
    usage->entry->function->buffers = *buffers;
    weft_entry *entry = ARENA_NEW(c->job->arena, weft_entry);
    *entry = (weft_entry){usage->entry->name->text, {0}, buffers->count, bindings};
    wgsl_default_workgroup_size(c->job, c->module, usage->entry, entry->workgroup_size);
    check_web_workgroup(c->job, usage->entry, entry->workgroup_size, usage->workgroup_bytes);
    return entry;
}

static void check_entry(struct wgsl_checker *c, struct wgsl_walk *walk, struct wgsl_decl *entry) {
    struct wgsl_function *function = entry->function;
    struct usage usage = {entry};
    wgsl_walk_from(walk, entry, &function->reach);
    wgsl_walk_forget(walk, &function->reach);
    LIST_FOR (i, &function->reach) {
        struct wgsl_decl *decl = function->reach.items[i];
        const struct wgsl_restriction *restriction =
            decl->function ? &decl->function->restrictions[function->stage] : NULL;
        if (restriction && restriction->what)
            fail_stage(c, entry, restriction->span, restriction->what);
        if (decl->kind == DECL_VAR)
            use_variable(c, &usage, decl);
    }
    check_web_limit(c->job, entry->span, "the number of storage buffers",
                    usage.counts[SPACE_STORAGE], WEB_STORAGE_BUFFERS);
    check_web_limit(c->job, entry->span, "the number of uniform buffers",
                    usage.counts[SPACE_UNIFORM], WEB_UNIFORM_BUFFERS);
    if (function->stage == STAGE_COMPUTE)
        function->entry = reflect_entry(c, &usage);
}

/* Immediate data is bound as a uniform buffer is, but has no group or binding. */
static const weft_binding *reflect_binding(struct arena *arena, const struct wgsl_decl *decl) {
    weft_binding *binding = ARENA_NEW(arena, weft_binding);
    *binding = (weft_binding){
        .name = decl->name->text,
        .group = (uint32_t)wgsl_attribute_or(decl->attributes, ATTRIBUTE_GROUP, UINT32_MAX),
        .binding = (uint32_t)wgsl_attribute_or(decl->attributes, ATTRIBUTE_BINDING, UINT32_MAX),
        .uniform = decl->space != SPACE_STORAGE,
        .writable = decl->access & ACCESS_WRITE,
        .type = &decl->type->layout};
    return binding;
}

static const weft_override *reflect_override(struct wgsl_checker *c, struct wgsl_claims *ids,
                                             const struct wgsl_decl *decl) {
    const struct wgsl_attribute *id = wgsl_attribute(decl->attributes, ATTRIBUTE_ID);
    if (id)
        wgsl_claim(c, ids, id->value, id->span, "this id");
    weft_override *override = ARENA_NEW(c->job->arena, weft_override);
    *override = (weft_override){decl->name->text, id ? (int32_t)id->value : -1, decl->type->scalar,
                                decl->initializer != NULL};
    return override;
}

void wgsl_check_entries(struct wgsl_checker *c) {
    struct arena *arena = c->job->arena;
    const struct wgsl_decls *decls = &c->module->decls;
    LIST(const weft_binding *) bindings = {0};
    LIST(const weft_override *) overrides = {0};
    LIST(const weft_entry *) entries = {0};
    struct wgsl_claims ids = {0};
    LIST_FOR (i, decls) {
        struct wgsl_decl *decl = decls->items[i];
        if (decl->kind == DECL_OVERRIDE)
            LIST_PUSH(arena, &overrides, reflect_override(c, &ids, decl));
        if (decl->space >= SPACE_UNIFORM && decl->space != SPACE_HANDLE)
            LIST_PUSH(arena, &bindings, decl->binding = reflect_binding(arena, decl));
    }
    struct wgsl_walk walk = {.job = c->job, .module = c->module};
    LIST_FOR (i, decls) {
        const struct wgsl_function *function = decls->items[i]->function;
        if (function && function->is_entry)
            check_entry(c, &walk, decls->items[i]);
        if (function && function->entry)
            LIST_PUSH(arena, &entries, function->entry);
    }
    c->module->info = (weft_module_info){entries.count,  entries.items,   bindings.count,
                                         bindings.items, overrides.count, overrides.items};
}
