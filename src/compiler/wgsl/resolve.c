#include "compiler/wgsl/resolve.h"

#include "base/text.h"
#include "compiler/wgsl/builtins.h"

enum { UNSEEN, ON_PATH, FOUND };
enum { LONGEST_CYCLE_SHOWN = 8 };

uint32_t wgsl_open_scope(struct wgsl_resolver *r) {
    uint32_t outer = r->scope_start;
    r->scope_start = r->function->locals.count;
    return outer;
}

void wgsl_close_scope(struct wgsl_resolver *r, uint32_t outer) {
    while (r->in_scope.count && LIST_LAST(&r->in_scope).decl->index >= r->scope_start) {
        struct wgsl_local local = r->in_scope.items[--r->in_scope.count];
        local.decl->name->decl = local.hidden;
    }
    r->scope_start = outer;
}

static _Noreturn void fail_redeclared(struct wgsl_job *job, const struct wgsl_decl *decl) {
    WGSL_FAIL(job, decl->span, "'%s' is already declared in this scope%s", decl->name->text,
              wgsl_note(job, decl->name->decl->span, "the first declaration is here"));
}

void wgsl_declare_local(struct wgsl_resolver *r, struct wgsl_decl *decl) {
    struct wgsl_decl *hidden = decl->name->decl;
    if (hidden && !hidden->global && hidden->index >= r->scope_start)
        fail_redeclared(r->job, decl);
    LIST_PUSH(r->job->arena, &r->in_scope, (struct wgsl_local){decl, hidden});
    decl->index = r->function->locals.count;
    LIST_PUSH(r->job->arena, &r->function->locals, decl);
    decl->name->decl = decl;
}

void wgsl_declare_global(struct wgsl_resolver *r, struct wgsl_decl *decl) {
    decl->global = true;
    decl->index = r->module->decls.count;
    LIST_PUSH(r->job->arena, &r->module->decls, decl);
    if (!decl->name)
        return;
    if (decl->name->decl)
        fail_redeclared(r->job, decl);
    decl->name->decl = decl;
}

void wgsl_mention(struct wgsl_resolver *r, struct wgsl_expr *name) {
    struct wgsl_decl *decl = name->name->decl;
    if (decl && !decl->global)
        name->decl = decl;
    else
        LIST_PUSH(r->job->arena, &r->mentions, (struct wgsl_mention){name, r->module->decls.count});
}

static _Noreturn void fail_unknown(const struct wgsl_resolver *r, struct wgsl_mention mention) {
    const struct wgsl_name *name = mention.name->name;
    const struct wgsl_function *function = r->module->decls.items[mention.user]->function;
    struct suggestion suggestion = {.wanted = name->text};
    for (uint32_t i = 0; function && i < function->locals.count; i++) {
        const struct wgsl_decl *local = function->locals.items[i];
        if (local->name == name)
            WGSL_FAIL(r->job, mention.name->span, "'%s' is not in scope here%s", name->text,
                      wgsl_note(r->job, local->span, "it is declared here"));
        if (local->span.start < mention.name->span.start)
            suggestion_consider(&suggestion, local->name->text);
    }
    LIST_FOR (i, &r->module->decls)
        if (r->module->decls.items[i]->name)
            suggestion_consider(&suggestion, r->module->decls.items[i]->name->text);
    wgsl_suggest_predeclared(&suggestion);
    wgsl_suggest_builtin(&suggestion);
    WGSL_FAIL(r->job, mention.name->span, "unknown name '%s'%s", name->text,
              wgsl_hint(r->job, &suggestion));
}

static bool find_predeclared(struct wgsl_name *name) {
    if (!name->predeclared && !name->builtin)
        name->predeclared = wgsl_find_predeclared(name->text);
    if (!name->predeclared && !name->builtin)
        name->builtin = wgsl_find_builtin(name->text);
    return name->predeclared || name->builtin;
}

void wgsl_resolve(struct wgsl_resolver *r) {
    struct wgsl_module *module = r->module;
    struct arena *arena = r->job->arena;
    uint32_t *last_user = ARENA_ARRAY(arena, uint32_t, module->decls.count); /* from 1 */
    LIST_FOR (i, &r->mentions) {
        struct wgsl_mention mention = r->mentions.items[i];
        struct wgsl_decl *decl = mention.name->decl = mention.name->name->decl;
        if (!decl && !find_predeclared(mention.name->name))
            fail_unknown(r, mention);
        if (decl && last_user[decl->index] != mention.user + 1) {
            last_user[decl->index] = mention.user + 1;
            LIST_PUSH(arena, &module->decls.items[mention.user]->uses, mention.name);
        }
    }
    struct wgsl_walk walk = {.job = r->job, .module = module};
    LIST_FOR (i, &module->decls)
        wgsl_walk_from(&walk, module->decls.items[i], &module->order);
}

static _Noreturn void fail_cycle(const struct wgsl_walk *walk, const struct wgsl_expr *use) {
    struct text cycle = {.arena = walk->job->arena};
    uint32_t first = 0;
    while (walk->path.items[first].decl != use->decl)
        first++;
    for (uint32_t i = first; i < MIN(walk->path.count, first + LONGEST_CYCLE_SHOWN); i++)
        text_format(&cycle, "%s -> ", walk->path.items[i].decl->name->text);
    if (walk->path.count > first + LONGEST_CYCLE_SHOWN)
        text_put(&cycle, "... -> ");
    WGSL_FAIL(walk->job, use->span, "'%s' %s: %s%s", use->name->text,
              use->decl->kind == DECL_FUNCTION ? "is recursive" : "depends on itself",
              text_string(&cycle), use->name->text);
}

static void enter(struct wgsl_walk *walk, struct wgsl_decl *decl) {
    if (walk->states[decl->index] != UNSEEN)
        return;
    wgsl_spend(walk->job, decl->span, 1 + decl->uses.count);
    walk->states[decl->index] = ON_PATH;
    LIST_PUSH(walk->job->arena, &walk->path, (struct wgsl_walk_step){decl, 0});
}

void wgsl_walk_from(struct wgsl_walk *walk, struct wgsl_decl *start, struct wgsl_decls *found) {
    if (!walk->states)
        walk->states = ARENA_ARRAY(walk->job->arena, uint8_t, walk->module->decls.count);
    enter(walk, start);
    while (walk->path.count) {
        struct wgsl_walk_step *step = &LIST_LAST(&walk->path);
        if (step->next_use == step->decl->uses.count) {
            walk->states[step->decl->index] = FOUND;
            LIST_PUSH(walk->job->arena, found, step->decl);
            walk->path.count--;
            continue;
        }
        const struct wgsl_expr *use = step->decl->uses.items[step->next_use++];
        if (walk->states[use->decl->index] == ON_PATH)
            fail_cycle(walk, use);
        enter(walk, use->decl);
    }
}

void wgsl_walk_forget(struct wgsl_walk *walk, const struct wgsl_decls *found) {
    LIST_FOR (i, found)
        walk->states[found->items[i]->index] = UNSEEN;
}
