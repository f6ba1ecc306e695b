/* Binding names to declarations. The parser reports scopes and names as it meets them, which
 * settles every local one; the others wait until the whole module is known. */
#ifndef WEFT_WGSL_RESOLVE_H
#define WEFT_WGSL_RESOLVE_H

#include "compiler/wgsl/ast.h"

struct wgsl_local {
    struct wgsl_decl *decl, *hidden;
};

struct wgsl_mention {
    struct wgsl_expr *name;
    uint32_t user; /* the global that holds it */
};

/* Start one as {.job = job, .module = module}. */
struct wgsl_resolver {
    struct wgsl_job *job;
    struct wgsl_module *module;
    LIST(struct wgsl_local) in_scope;
    struct wgsl_function *function; /* the one being parsed */
    uint32_t scope_start; /* the index of the first local that the innermost scope could have */
    LIST(struct wgsl_mention) mentions;
};

/* Gives what wgsl_close_scope() needs. */
uint32_t wgsl_open_scope(struct wgsl_resolver *r);
void wgsl_close_scope(struct wgsl_resolver *r, uint32_t outer);

void wgsl_declare_local(struct wgsl_resolver *r, struct wgsl_decl *decl);

/* Comes after the mentions in the declaration. */
void wgsl_declare_global(struct wgsl_resolver *r, struct wgsl_decl *decl);
void wgsl_mention(struct wgsl_resolver *r, struct wgsl_expr *name);

/* Binds the remaining names, refuses cycles, and fills in the module's `order`. */
void wgsl_resolve(struct wgsl_resolver *r);

struct wgsl_walk_step {
    struct wgsl_decl *decl;
    uint32_t next_use;
};

/* Depth-first walks over what globals use. Start one as {.job = job, .module = module}. */
struct wgsl_walk {
    struct wgsl_job *job;
    const struct wgsl_module *module;
    uint8_t *states;
    LIST(struct wgsl_walk_step) path;
};

/* Appends `start` and all that it uses to `found`, dependencies first, but for those that this walk
 * has found before and not forgotten. */
void wgsl_walk_from(struct wgsl_walk *walk, struct wgsl_decl *start, struct wgsl_decls *found);
void wgsl_walk_forget(struct wgsl_walk *walk, const struct wgsl_decls *found);

#endif
