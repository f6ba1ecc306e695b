/* A bounded cache of bind groups. A write of the queue's comes before all of an open encoder, so
 * launches in one encoder whose arguments differ need a group each. Otherwise a group's arguments
 * are rewritten. */
#include "backend/webgpu/device.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"

#include <string.h>

static size_t slot_bytes(const struct webgpu_launch *launch) {
    return launch->slot_count * sizeof *launch->slots;
}

static bool binds_the_same(const struct webgpu_launch *a, const struct webgpu_launch *b) {
    return a->program == b->program && !memcmp(a->slots, b->slots, slot_bytes(a));
}

static weft_status write_arguments(const struct webgpu *gpu, struct webgpu_group *group,
                                   const void *arguments) {
    size_t size = group->launch.argument_bytes;
    wgpu.QueueWriteBuffer(gpu->queue, group->arguments, 0, arguments, size);
    TRY(wgpu_take_error());
    memcpy((void *)group->launch.arguments, arguments, size);
    return WEFT_OK;
}

static weft_status bind(const struct webgpu *gpu, struct webgpu_group *group) {
    const struct webgpu_launch *launch = &group->launch;
    TRY(webgpu_create_buffer(gpu, launch->argument_bytes,
                             WGPUBufferUsage_Uniform | WGPUBufferUsage_Storage |
                                 WGPUBufferUsage_CopyDst,
                             &group->arguments));
    WGPUBindGroupEntry *entries = memory_alloc(launch->slot_count * sizeof *entries);
    if (!entries)
        return FAIL_MEMORY();
    for (uint32_t i = 0; i < launch->slot_count; i++) {
        struct webgpu_slot slot = launch->slots[i];
        entries[i] = (WGPUBindGroupEntry){NULL, i, slot.buffer ? slot.buffer : group->arguments,
                                          slot.offset, slot.size};
    }
    WGPUBindGroupDescriptor descriptor = {
        .layout = launch->program->layout, .entryCount = launch->slot_count, .entries = entries};
    group->handle = wgpu.DeviceCreateBindGroup(gpu->device, &descriptor);
    memory_free(entries);
    return wgpu_take_error();
}

void webgpu_group_release(const struct webgpu *gpu, struct webgpu_group *group) {
    if (--group->references)
        return;
    if (group->handle && !gpu->lost)
        wgpu.BindGroupRelease(group->handle);
    if (group->arguments && !gpu->lost)
        wgpu.BufferRelease(group->arguments);
    memory_free(group);
}

static weft_status create(const struct webgpu *gpu, const struct webgpu_launch *launch,
                          struct webgpu_group **out_group) {
    struct webgpu_group *group =
        memory_alloc(sizeof *group + slot_bytes(launch) + launch->argument_bytes);
    if (!group)
        return FAIL_MEMORY();
    *group = (struct webgpu_group){*launch, .references = 1};
    group->launch.slots = memcpy(group + 1, launch->slots, slot_bytes(launch));
    group->launch.arguments = group->launch.slots + launch->slot_count;
    weft_status status = bind(gpu, group);
    if (status == WEFT_OK)
        status = write_arguments(gpu, group, launch->arguments);
    if (status == WEFT_OK)
        *out_group = group;
    else
        webgpu_group_release(gpu, group);
    return status;
}

static void evict(struct webgpu *gpu, size_t index) {
    size_t last = --gpu->groups.count;
    webgpu_group_release(gpu, gpu->groups.items[index]);
    gpu->groups.items[index] = gpu->groups.items[last];
    gpu->groups.hashes[index] = gpu->groups.hashes[last];
}

static void insert(struct webgpu *gpu, uint64_t hash, struct webgpu_group *group) {
    if (gpu->groups.count == WEBGPU_CACHED_GROUPS) {
        size_t oldest = 0;
        for (size_t i = 1; i < WEBGPU_CACHED_GROUPS; i++)
            if (gpu->groups.items[i]->last_lookup < gpu->groups.items[oldest]->last_lookup)
                oldest = i;
        evict(gpu, oldest);
    }
    gpu->groups.hashes[gpu->groups.count] = hash;
    gpu->groups.items[gpu->groups.count++] = group;
}

static weft_status find(struct webgpu *gpu, const struct webgpu_launch *launch,
                        struct webgpu_group **out_group) {
    uint64_t hash =
        hash_mix(hash_bytes(launch->slots, slot_bytes(launch)), (uintptr_t)launch->program);
    struct webgpu_group *idle = NULL;
    for (size_t i = 0; i < gpu->groups.count; i++) {
        struct webgpu_group *group = gpu->groups.items[i];
        if (gpu->groups.hashes[i] != hash || !binds_the_same(&group->launch, launch))
            continue;
        if (!memcmp(group->launch.arguments, launch->arguments, launch->argument_bytes)) {
            *out_group = group;
            return WEFT_OK;
        }
        if (group->references == 1 && group->busy_until <= gpu->closed_encoders)
            idle = group;
    }
    if (idle) {
        *out_group = idle;
        return write_arguments(gpu, idle, launch->arguments);
    }
    TRY(create(gpu, launch, out_group));
    insert(gpu, hash, *out_group);
    return WEFT_OK;
}

weft_status webgpu_group_find(struct webgpu *gpu, const struct webgpu_launch *launch,
                              struct webgpu_group **out_group) {
    TRY(find(gpu, launch, out_group));
    (*out_group)->last_lookup = ++gpu->groups.lookups;
    return WEFT_OK;
}

static bool names(const struct webgpu_launch *launch, const void *named) {
    for (size_t i = 0; i < launch->slot_count; i++)
        if (launch->slots[i].buffer == named)
            return true;
    return launch->program == named;
}

void webgpu_groups_forget(struct webgpu *gpu, const void *named) {
    mutex_lock(&gpu->lock);
    for (size_t i = gpu->groups.count; i--;)
        if (!named || names(&gpu->groups.items[i]->launch, named))
            evict(gpu, i);
    mutex_unlock(&gpu->lock);
}
