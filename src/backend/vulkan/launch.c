/* A kernel remembers its latest launch, so that what the next one repeats is not recorded again. */
#include "backend/vulkan/device.h"

#include <string.h>

/* This and the next two return whether anything changed. */
static bool update(void *kept, const void *wanted, size_t size) {
    bool differs = memcmp(kept, wanted, size) != 0;
    memcpy(kept, wanted, size);
    return differs;
}

static bool gather_arguments(struct vulkan_kernel *kernel, const struct command *command) {
    const uint32_t *base = command->dispatch.base, *grid = command->dispatch.grid;
    char *arguments = kernel->arguments;
    bool changed = update(arguments + SPIRV_BASE_OFFSET, base, 3 * sizeof *base);
    changed |= update(arguments + SPIRV_GRID_OFFSET, grid, 3 * sizeof *grid);
    for (size_t i = 0; i < command->dispatch.entry->binding_count; i++) {
        const struct spirv_binding *binding = &kernel->code.bindings[i];
        const struct backend_range *range = &command->dispatch.bindings[i];
        if (binding->length_offset)
            changed |= update(arguments + binding->length_offset, &command->dispatch.lengths[i],
                              sizeof(uint32_t));
        if (binding->passing == SPIRV_BY_VALUE) {
            changed |= update(arguments + binding->offset, range_on_host(range), binding->size);
        } else if (binding->passing == SPIRV_BY_ADDRESS) {
            uint64_t address = vulkan_block_of(range)->address + range->offset;
            changed |= update(arguments + binding->offset, &address, sizeof address);
        }
    }
    return changed;
}

static bool gather_buffers(struct vulkan_kernel *kernel, const struct command *command) {
    VkDescriptorBufferInfo *buffer = kernel->buffers;
    bool changed = false;
    for (size_t i = 0; i < command->dispatch.entry->binding_count; i++) {
        enum spirv_passing passing = kernel->code.bindings[i].passing;
        const struct backend_range *range = &command->dispatch.bindings[i];
        if (!spirv_is_descriptor(passing))
            continue;
        /* A uniform buffer's range has a low limit. */
        uint64_t size = passing == SPIRV_UNIFORM_BUFFER
                            ? command->dispatch.entry->bindings[i]->type->size
                            : range->size;
        const VkDescriptorBufferInfo wanted = {vulkan_block_of(range)->buffer, range->offset,
                                               round_up(size, VULKAN_RANGE_MULTIPLE)};
        changed |= update(buffer++, &wanted, sizeof wanted);
    }
    return changed;
}

struct vulkan_changes vulkan_gather(const struct vulkan_device *device,
                                    const struct command *command) {
    struct vulkan_kernel *kernel = (struct vulkan_kernel *)command->dispatch.kernel;
    uint64_t frees = device->frees;
    struct vulkan_changes changes = {gather_arguments(kernel, command),
                                     gather_buffers(kernel, command)};
    changes.any = changes.arguments || changes.buffers;
    changes.any |= update(kernel->groups, command->dispatch.groups, sizeof kernel->groups);
    changes.any |= update(&kernel->frees, &frees, sizeof frees);
    kernel->repeat_is_latest &= !changes.any;
    return changes;
}

weft_status vulkan_find_repeat(struct vulkan_device *device, const struct command *command,
                               const struct vulkan_recording **out_recording) {
    struct vulkan_kernel *kernel = (struct vulkan_kernel *)command->dispatch.kernel;
    *out_recording = NULL;
    if (vulkan_gather(device, command).any)
        return WEFT_OK;
    if (!kernel->repeat_is_latest) {
        TRY(vulkan_recording_begin(device, QUEUE_COMPUTE, 0, &kernel->repeat));
        TRY(vulkan_record(device, QUEUE_COMPUTE, false, command, 1, &kernel->repeat));
        kernel->repeat_is_latest = true;
    }
    *out_recording = &kernel->repeat;
    return WEFT_OK;
}
