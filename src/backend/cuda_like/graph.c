/* Baking commands into a graph. It is built node by node, since capturing a stream would make other
 * threads' waits for the whole device fail meanwhile. */
#include "backend/cuda_like/gpu.h"

/* The commands between two barriers are dealt out to this many chains, which run side by side. */
enum { LANES = 8 };

struct stage {
    gpu_node ends[LANES]; /* of its chains */
    size_t count;         /* of its commands */
};

static weft_status add_node(const struct gpu *gpu, const struct gpu_place *place,
                            const struct command *command) {
    if (command->kind == COMMAND_COPY)
        return gpu->vendor->add_copy(gpu, place, gpu_address_of(&command->copy.to),
                                     gpu_address_of(&command->copy.from), command->copy.to.size);
    if (command->kind == COMMAND_FILL)
        return gpu->vendor->add_fill(gpu, place, gpu_address_of(&command->fill.range),
                                     command->fill.word,
                                     command->fill.range.size / sizeof command->fill.word);
    if (command->kind == COMMAND_PRODUCT)
        return gpu->vendor->products->add(gpu, place, command);
    struct gpu_launch launch = gpu_prepare_launch(command);
    return gpu->vendor->add_launch(place, &launch);
}

static weft_status add_nodes(const struct gpu *gpu, gpu_graph graph, const struct command *commands,
                             size_t count) {
    struct stage before = {0}, stage = {0};
    for (const struct command *command = commands; command < commands + count; command++) {
        if (command->kind == COMMAND_BARRIER) {
            if (stage.count)
                before = stage;
            stage.count = 0;
            continue;
        }
        gpu_node node, *end = &stage.ends[stage.count % LANES];
        struct gpu_place place = {&node, graph, end, 1};
        if (stage.count < LANES) {
            place.after = before.count ? before.ends : NULL;
            place.after_count = MIN(before.count, LANES);
        }
        TRY(add_node(gpu, &place, command));
        *end = node;
        stage.count++;
    }
    return WEFT_OK;
}

static weft_status build(const struct gpu *gpu, const struct command *commands, size_t count,
                         gpu_replay *replay) {
    gpu_graph graph;
    TRY(GPU_CALL(gpu->driver, graph_create, &graph, 0));
    weft_status status = add_nodes(gpu, graph, commands, count);
    if (status == WEFT_OK)
        status = GPU_CALL(gpu->driver, replay_create, replay, graph, 0);
    gpu->driver->graph_destroy(graph);
    return status;
}

/* One command is launched as soon by itself. */
weft_status gpu_bake(struct backend_device *device, const struct command *commands, size_t count,
                     struct backend_baked **baked) {
    const struct gpu *gpu = (struct gpu *)device;
    *baked = NULL;
    if (!gpu->has_graphs || count < 2)
        return WEFT_OK;
    gpu_replay replay;
    TRY(gpu_enter(gpu));
    weft_status status = build(gpu, commands, count, &replay);
    gpu_leave(gpu);
    if (status == WEFT_OK)
        *baked = (struct backend_baked *)replay;
    return status == WEFT_ERROR_UNSUPPORTED ? WEFT_OK : status;
}

void gpu_drop_baked(struct backend_device *device, struct backend_baked *baked) {
    const struct gpu *gpu = (struct gpu *)device;
    if (baked && gpu_enter(gpu) == WEFT_OK) {
        gpu->driver->replay_destroy((gpu_replay)baked);
        gpu_leave(gpu);
    }
}
