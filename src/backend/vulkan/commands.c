/* Recording commands, and moving bytes between the host and the device. */
#include "backend/vulkan/device.h"

#include <string.h>

enum { RANGE_MULTIPLE = 16 };

static uint64_t block_offset(const struct backend_range *range) {
    return vulkan_segment_of(range->memory)->offset + range->offset;
}

static const struct vulkan_block *block_of(const struct backend_range *range) {
    return vulkan_segment_of(range->memory)->block;
}

/* Comes after vulkan_reserve(), which settles the ticket. */
static void admit(struct vulkan_device *device, VkCommandBuffer commands,
                  const struct command *command) {
    enum {
        WRITES = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
        READS = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT
    };
    static const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, WRITES,
                                            READS | WRITES};
    if (hazards_add(&device->hazards, command))
        device->vk.CmdPipelineBarrier(commands, VULKAN_WORK_STAGES, VULKAN_WORK_STAGES, 0, 1,
                                      &barrier, 0, NULL, 0, NULL);
    uint64_t ticket = vulkan_next_ticket(&device->queue);
    for (size_t i = 0, count = command_use_count(command); i < count; i++) {
        struct memory_use use = command_use(command, i);
        if (use.memory)
            vulkan_segment_of(use.memory)->last_use = ticket;
        device->queue.host_reads |= use.writes && (!use.memory || use.memory->host);
    }
}

static void gather_bindings(struct vulkan_kernel *kernel, const struct command *command) {
    VkDescriptorBufferInfo *buffer = kernel->buffers;
    char *arguments = kernel->arguments;
    memcpy(arguments + SPIRV_BASE_OFFSET, command->dispatch.base, sizeof command->dispatch.base);
    memcpy(arguments + SPIRV_GRID_OFFSET, command->dispatch.grid, sizeof command->dispatch.grid);
    for (size_t i = 0; i < command->dispatch.entry->binding_count; i++) {
        const struct spirv_binding *binding = &kernel->code.bindings[i];
        const struct backend_range *range = &command->dispatch.bindings[i];
        if (binding->length_offset)
            memcpy(arguments + binding->length_offset, &command->dispatch.lengths[i],
                   sizeof(uint32_t));
        if (binding->passing == SPIRV_BY_VALUE) {
            memcpy(arguments + binding->offset, range->host, binding->size);
        } else if (binding->passing == SPIRV_BY_ADDRESS) {
            uint64_t address = block_of(range)->address + block_offset(range);
            memcpy(arguments + binding->offset, &address, sizeof address);
        } else {
            /* A uniform buffer's range has a low limit. */
            uint64_t size = binding->passing == SPIRV_UNIFORM_BUFFER
                                ? command->dispatch.entry->bindings[i]->type->size
                                : range->size;
            *buffer++ = (VkDescriptorBufferInfo){block_of(range)->buffer, block_offset(range),
                                                 round_up(size, RANGE_MULTIPLE)};
        }
    }
}

static void pass_arguments(struct vulkan_device *device, struct vulkan_kernel *kernel,
                           const struct vulkan_room *room) {
    const struct vulkan_block *staging = &device->queue.staging;
    uint32_t size = kernel->code.argument_bytes;
    if (kernel->code.pushes_arguments) {
        device->vk.CmdPushConstants(room->commands, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                    size, kernel->arguments);
        return;
    }
    memcpy(staging->host + room->staging_offset, kernel->arguments, size);
    kernel->buffers[kernel->code.descriptor_count] =
        (VkDescriptorBufferInfo){staging->buffer, room->staging_offset, size};
}

static void pass_descriptors(struct vulkan_device *device, struct vulkan_kernel *kernel,
                             const struct vulkan_room *room) {
    if (room->set) {
        for (uint32_t i = 0; i < kernel->write_count; i++)
            kernel->writes[i].dstSet = room->set;
        device->vk.UpdateDescriptorSets(device->handle, kernel->write_count, kernel->writes, 0,
                                        NULL);
        device->vk.CmdBindDescriptorSets(room->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                         kernel->layout, 0, 1, &room->set, 0, NULL);
    } else if (kernel->write_count) {
        device->vk.CmdPushDescriptorSetKHR(room->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                           kernel->layout, 0, kernel->write_count, kernel->writes);
    }
}

static weft_status dispatch(struct vulkan_device *device, const struct command *command) {
    struct vulkan_kernel *kernel = (struct vulkan_kernel *)command->dispatch.kernel;
    const uint32_t *groups = command->dispatch.groups;
    struct vulkan_room room;
    TRY(vulkan_reserve(device, kernel->set_layout,
                       kernel->pushes_descriptors ? 0 : kernel->write_count,
                       kernel->code.pushes_arguments ? 0 : kernel->code.argument_bytes, &room));
    admit(device, room.commands, command);
    kernel->last_use = vulkan_next_ticket(&device->queue);
    device->vk.CmdBindPipeline(room.commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->pipeline);
    gather_bindings(kernel, command);
    pass_arguments(device, kernel, &room);
    pass_descriptors(device, kernel, &room);
    device->vk.CmdDispatch(room.commands, groups[0], groups[1], groups[2]);
    return WEFT_OK;
}

/* Whether the host may write the range itself, now. */
static bool is_at_hand(struct vulkan_device *device, const struct backend_range *range) {
    return range->memory->host &&
           vulkan_has_passed(device, vulkan_segment_of(range->memory)->last_use);
}

static weft_status zero(struct vulkan_device *device, const struct command *command) {
    const struct backend_range *range = &command->zero;
    if (is_at_hand(device, range)) {
        memset(range_on_host(range), 0, range->size);
        return WEFT_OK;
    }
    struct vulkan_room room;
    TRY(vulkan_reserve(device, VK_NULL_HANDLE, 0, 0, &room));
    admit(device, room.commands, command);
    device->vk.CmdFillBuffer(room.commands, block_of(range)->buffer, block_offset(range),
                             range->size, 0);
    return WEFT_OK;
}

/* Records a copy in which staging memory stands for the host's side, and says where that is. */
static weft_status record_copy(struct vulkan_device *device, const struct command *command,
                               char **staged) {
    const struct backend_range *to = &command->copy.to, *from = &command->copy.from;
    const struct vulkan_block *staging = &device->queue.staging;
    struct vulkan_room room;
    TRY(vulkan_reserve(device, VK_NULL_HANDLE, 0, to->memory && from->memory ? 0 : to->size,
                       &room));
    admit(device, room.commands, command);
    const VkBufferCopy region = {from->memory ? block_offset(from) : room.staging_offset,
                                 to->memory ? block_offset(to) : room.staging_offset, to->size};
    device->vk.CmdCopyBuffer(room.commands, (from->memory ? block_of(from) : staging)->buffer,
                             (to->memory ? block_of(to) : staging)->buffer, 1, &region);
    *staged = staging->host + room.staging_offset;
    return WEFT_OK;
}

/* The part of a copy that starts `done` bytes in and fits a piece of staging. */
static struct command piece_of(struct command copy, uint64_t done) {
    copy.copy.to.offset += done;
    copy.copy.from.offset += done;
    copy.copy.to.size = copy.copy.from.size = MIN(copy.copy.to.size - done, VULKAN_STAGING_PIECE);
    return copy;
}

/* The device copies each piece while the host fills the next. */
static weft_status upload(struct vulkan_device *device, const struct command *command) {
    for (uint64_t done = 0; done < command->copy.to.size; done += VULKAN_STAGING_PIECE) {
        struct command piece = piece_of(*command, done);
        char *staged;
        if (done)
            TRY(vulkan_flush(device));
        TRY(record_copy(device, &piece, &staged));
        memcpy(staged, range_on_host(&piece.copy.from), piece.copy.from.size);
    }
    return WEFT_OK;
}

/* The device copies each piece while the host empties the one before, which the ring is too long
 * to have come round to. */
static weft_status download(struct vulkan_device *device, const struct command *command) {
    struct command piece = piece_of(*command, 0);
    char *staged;
    TRY(record_copy(device, &piece, &staged));
    TRY(vulkan_flush(device));
    for (uint64_t done = 0; done < command->copy.to.size;) {
        const struct backend_range to = piece.copy.to;
        const char *arriving = staged;
        uint64_t ticket = device->queue.submitted;
        done += to.size;
        if (done < command->copy.to.size) {
            piece = piece_of(*command, done);
            TRY(record_copy(device, &piece, &staged));
            TRY(vulkan_flush(device));
        }
        TRY(vulkan_await(device, ticket));
        memcpy(range_on_host(&to), arriving, to.size);
    }
    return WEFT_OK;
}

static weft_status copy(struct vulkan_device *device, const struct command *command) {
    const struct backend_range *to = &command->copy.to, *from = &command->copy.from;
    char *staged;
    if (to->memory && from->memory)
        return record_copy(device, command, &staged);
    if (to->memory && !is_at_hand(device, to))
        return upload(device, command);
    if (from->memory) {
        if (!from->memory->host)
            return download(device, command);
        TRY(vulkan_flush(device));
        TRY(vulkan_await(device, device->queue.submitted));
    }
    memcpy(range_on_host(to), range_on_host(from), to->size);
    return WEFT_OK;
}

weft_status vulkan_run(struct vulkan_device *device, const struct command *commands, size_t count) {
    /* A submission sees all that was written by work which the host has seen finish. */
    if (device->queue.completed == device->queue.submitted)
        hazards_clear(&device->hazards);
    for (const struct command *command = commands; command < commands + count; command++)
        TRY(command->kind == COMMAND_DISPATCH ? dispatch(device, command)
            : command->kind == COMMAND_COPY   ? copy(device, command)
                                              : zero(device, command));
    return vulkan_flush(device);
}
