/* Alias analysis: no call may let a function reach one variable in two ways and write by either. */
#include "compiler/wgsl/check.h"

void wgsl_note_access(struct wgsl_checker *c, struct wgsl_decl *root, unsigned access) {
    if (!c->function)
        return;
    struct wgsl_function *function = c->function->function;
    if (root->global) {
        if (root->access & ACCESS_WRITE)
            LIST_PUSH(c->job->arena, &function->accesses,
                      (struct wgsl_global_access){root, (uint8_t)access});
        return;
    }
    if (root->kind == DECL_PARAMETER)
        root->accessed |= (uint8_t)access;
    if (access & ACCESS_WRITE)
        LIST_PUSH(c->job->arena, &function->writes, root);
}

static bool conflict(unsigned first, unsigned second) {
    return first && second && (first | second) & ACCESS_WRITE;
}

/* What each function does to one global, by itself and through its calls. */
static const uint8_t *trace_global(struct wgsl_checker *c, const struct wgsl_decl *variable) {
    const struct wgsl_decls *order = &c->module->order;
    uint8_t *accesses = ARENA_ARRAY(c->job->arena, uint8_t, order->count);
    wgsl_spend(c->job, variable->span, order->count / 8);
    LIST_FOR (i, order) {
        const struct wgsl_function *function = order->items[i]->function;
        if (!function)
            continue;
        uint8_t *access = &accesses[order->items[i]->index];
        wgsl_spend(c->job, variable->span, (function->accesses.count + function->calls.count) / 8);
        LIST_FOR (k, &function->accesses)
            if (function->accesses.items[k].variable == variable)
                *access |= function->accesses.items[k].access;
        LIST_FOR (k, &function->calls)
            *access |= accesses[function->calls.items[k]->decl->index];
    }
    return accesses;
}

static void check_argument(struct wgsl_checker *c, const uint8_t **traces,
                           const struct wgsl_expr *call, uint32_t index) {
    const struct wgsl_expr *argument = call->args[index];
    const struct wgsl_decl *root = argument->root, *callee = call->decl;
    unsigned access = callee->parts.items[index]->accessed;
    wgsl_spend(c->job, argument->span, index / 8);
    for (uint32_t i = 0; i < index; i++)
        if (conflict(callee->parts.items[i]->accessed, access) && call->args[i]->root == root)
            WGSL_FAIL(c->job, argument->span,
                      "two arguments point into '%s', and '%s' writes through one of them",
                      root->name->text, callee->name->text);
    if (!root->global || !(root->access & ACCESS_WRITE))
        return;
    if (!traces[root->index])
        traces[root->index] = trace_global(c, root);
    if (conflict(traces[root->index][callee->index], access))
        WGSL_FAIL(c->job, argument->span,
                  "this argument points into '%s', which '%s' also uses by name, and writes",
                  root->name->text, callee->name->text);
}

void wgsl_check_aliases(struct wgsl_checker *c) {
    const struct wgsl_decls *decls = &c->module->decls;
    const uint8_t **traces = ARENA_ARRAY(c->job->arena, const uint8_t *, decls->count);
    LIST_FOR (i, decls) {
        const struct wgsl_function *function = decls->items[i]->function;
        for (uint32_t k = 0; function && k < function->calls.count; k++) {
            const struct wgsl_expr *call = function->calls.items[k];
            for (uint32_t index = 0; index < call->count; index++)
                if (call->decl->parts.items[index]->accessed)
                    check_argument(c, traces, call, index);
        }
    }
}
