#include "formula/evaluate/workspace.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdatomic.h>

static void release(struct workspace *workspace) {
    if (!workspace)
        return;
    for (size_t i = 0; i < KEPT_PROGRAMS; i++)
        program_release(workspace->programs[i]);
    arena_free(&workspace->arena);
    memory_free(workspace);
}

static void allocate_call(void *context) {
    struct workspace *workspace = context;
    call_allocate(&workspace->arena, &workspace->call);
}

static weft_status create(const struct expression *expression, struct workspace **out_workspace) {
    struct workspace *workspace = memory_zeroed(sizeof *workspace);
    if (!workspace)
        return FAIL_MEMORY();
    workspace->call.expression = expression;
    weft_status status = arena_run(&workspace->arena, allocate_call, workspace);
    if (status == WEFT_OK)
        *out_workspace = workspace;
    else
        release(workspace);
    return status;
}

weft_status workspace_take(struct workspaces *workspaces, const struct expression *expression,
                           struct workspace **out_workspace) {
    for (size_t i = 0; i < KEPT_WORKSPACES; i++)
        if (atomic_load_explicit(&workspaces->idle[i], memory_order_relaxed) &&
            (*out_workspace = atomic_exchange(&workspaces->idle[i], NULL)))
            return WEFT_OK;
    return create(expression, out_workspace);
}

void workspace_return(struct workspaces *workspaces, struct workspace *workspace) {
    for (size_t i = 0; i < KEPT_WORKSPACES; i++) {
        struct workspace *none = NULL;
        if (atomic_compare_exchange_strong(&workspaces->idle[i], &none, workspace))
            return;
    }
    release(workspace);
}

void workspaces_free(struct workspaces *workspaces) {
    for (size_t i = 0; i < KEPT_WORKSPACES; i++)
        release(workspaces->idle[i]);
}

static weft_status put_program_first(struct workspace *workspace, bool narrow) {
    struct program **programs = workspace->programs, *found;
    size_t slot = 0;
    while (slot < KEPT_PROGRAMS &&
           !(programs[slot] && program_fits(programs[slot], &workspace->call)))
        slot++;
    if (slot < KEPT_PROGRAMS) {
        found = programs[slot];
    } else {
        TRY(program_create(&workspace->call, narrow, &found));
        program_release(programs[--slot]);
    }
    for (; slot; slot--)
        programs[slot] = programs[slot - 1];
    programs[0] = found;
    return WEFT_OK;
}

weft_status workspace_program(struct workspace *workspace, bool narrow,
                              struct program **out_program) {
    const struct program *latest = workspace->programs[0];
    if (workspace->call.is_known && latest->has_sampled_power)
        workspace->call.is_known = program_fits(latest, &workspace->call);
    if (!workspace->call.is_known) {
        TRY(put_program_first(workspace, narrow));
        workspace->programs[0]->repeat.device = 0;
        TRY(program_find_shapes(workspace->programs[0]));
        workspace->call.is_known = true;
    }
    *out_program = workspace->programs[0];
    return WEFT_OK;
}
