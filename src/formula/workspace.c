#include "formula/workspace.h"

#include "base/error.h"
#include "base/memory.h"

enum { LARGEST_KEPT = 64 << 20 };

static void allocate_tables(void *context) {
    struct workspace *workspace = context;
    struct arena *arena = &workspace->arena;
    size_t inputs = workspace->call.expression->inputs.count;
    workspace->call.arrays = ARENA_ARRAY(arena, const weft_array *, inputs + 1);
    workspace->call.types = ARENA_ARRAY(arena, struct input_type, inputs);
    workspace->streams = ARENA_ARRAY(arena, struct stream, inputs + 1);
    workspace->operands = ARENA_ARRAY(arena, struct kernel_operand, inputs + 2);
}

weft_status workspace_create(const struct expression *expression,
                             struct workspace **out_workspace) {
    struct workspace *workspace = memory_zeroed(sizeof *workspace);
    if (!workspace)
        return FAIL_MEMORY();
    workspace->call.expression = expression;
    weft_status status = arena_run(&workspace->arena, allocate_tables, workspace);
    if (status == WEFT_OK)
        *out_workspace = workspace;
    else
        workspace_release(workspace);
    return status;
}

static void scratch_free(struct scratch *scratch) {
    memory_free(scratch->bytes);
    *scratch = (struct scratch){0};
}

void workspace_release(struct workspace *workspace) {
    for (struct workspace *next; workspace; workspace = next) {
        next = workspace->next;
        scratch_free(&workspace->node_values);
        scratch_free(&workspace->uniform);
        scratch_free(&workspace->staging);
        scratch_free(&workspace->result);
        weft_buffer_release(workspace->device_staging);
        weft_buffer_release(workspace->device_uniform);
        arena_free(&workspace->arena);
        memory_free(workspace);
    }
}

void workspace_trim(struct workspace *workspace) {
    if (workspace->result.size > LARGEST_KEPT)
        scratch_free(&workspace->result);
}

/* Powers of two, so that slowly growing calls seldom allocate. */
static uint64_t room_for(uint64_t size) {
    uint64_t room = CACHE_LINE;
    while (room < size && room < LARGEST_KEPT)
        room *= 2;
    return MAX(room, size);
}

weft_status scratch_reserve(struct scratch *scratch, uint64_t size) {
    if (size <= scratch->size)
        return WEFT_OK;
    scratch_free(scratch);
    scratch->bytes = size <= SIZE_MAX / 2 ? memory_aligned(room_for(size)) : NULL;
    if (!scratch->bytes)
        return FAIL_MEMORY();
    scratch->size = room_for(size);
    return WEFT_OK;
}

weft_status buffer_reserve(weft_buffer **buffer, weft_device *device, uint64_t size) {
    if (*buffer && weft_buffer_get_device(*buffer) == device &&
        size <= weft_buffer_get_size(*buffer))
        return WEFT_OK;
    weft_buffer_release(*buffer);
    return buffer_create_uninitialised(device, room_for(size), buffer);
}
