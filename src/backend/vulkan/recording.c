/* Command buffers, with their descriptors and argument storage. A baked batch is one of them. */
#include "backend/vulkan/device.h"
#include "base/error.h"
#include "base/memory.h"

/* Each recording has a pool of its own, so any thread may destroy it. */
static weft_status create_commands(struct vulkan_device *device, enum queue which,
                                   struct vulkan_recording *recording) {
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .queueFamilyIndex =
                                                   device->adapter.queues[which].family};
    VkCommandPool pool;
    TRY(DEVICE_CALL(device, CreateCommandPool, &pool_info, NULL, &pool));
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool, .commandBufferCount = 1};
    weft_status status = DEVICE_CALL(device, AllocateCommandBuffers, &info, &recording->commands);
    if (status == WEFT_OK)
        recording->pool = pool;
    else
        device->vk.DestroyCommandPool(device->handle, pool, NULL);
    return status;
}

weft_status vulkan_recording_begin(struct vulkan_device *device, enum queue which,
                                   VkCommandBufferUsageFlags usage,
                                   struct vulkan_recording *recording) {
    if (recording->is_fresh)
        return WEFT_OK;
    TRY(recording->pool ? DEVICE_CALL(device, ResetCommandPool, recording->pool, 0)
                        : create_commands(device, which, recording));
    if (recording->descriptors)
        device->vk.ResetDescriptorPool(device->handle, recording->descriptors, 0);
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = usage};
    TRY(VULKAN_CALL(&device->vk, BeginCommandBuffer, recording->commands, &info));
    recording->is_fresh = true;
    return WEFT_OK;
}

static weft_status replace_descriptors(struct vulkan_device *device,
                                       struct vulkan_recording *recording, uint32_t room) {
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, room},
                                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, room}};
    const VkDescriptorPoolCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = room, .poolSizeCount = COUNT_OF(sizes),
                                             .pPoolSizes = sizes};
    VkDescriptorPool pool;
    TRY(DEVICE_CALL(device, CreateDescriptorPool, &info, NULL, &pool));
    device->vk.DestroyDescriptorPool(device->handle, recording->descriptors, NULL);
    recording->descriptors = pool;
    recording->descriptor_room = room;
    return WEFT_OK;
}

weft_status vulkan_recording_reserve(struct vulkan_device *device,
                                     struct vulkan_recording *recording, uint32_t descriptors,
                                     uint64_t argument_bytes) {
    enum { FEWEST_DESCRIPTORS = 64, FEWEST_BYTES = 8 << 10 };
    if (descriptors > recording->descriptor_room)
        TRY(replace_descriptors(
            device, recording,
            MAX(descriptors, 2 * recording->descriptor_room + FEWEST_DESCRIPTORS)));
    if (argument_bytes <= recording->arguments.size)
        return WEFT_OK;
    uint64_t size = MAX(argument_bytes, 2 * recording->arguments.size + FEWEST_BYTES);
    vulkan_block_destroy(device, &recording->arguments);
    return vulkan_block_create(device, MEMORY_STAGING, size, NULL, &recording->arguments);
}

void vulkan_recording_destroy(struct vulkan_device *device, struct vulkan_recording *recording) {
    device->vk.DestroyCommandPool(device->handle, recording->pool, NULL);
    device->vk.DestroyDescriptorPool(device->handle, recording->descriptors, NULL);
    vulkan_block_destroy(device, &recording->arguments);
}

weft_status vulkan_bake(struct backend_device *native, const struct command *commands, size_t count,
                        struct backend_baked **out_baked) {
    struct vulkan_device *device = vulkan_device_of(native);
    struct vulkan_recording *recording = memory_zeroed(sizeof *recording);
    if (!recording)
        return FAIL_MEMORY();
    weft_status status = vulkan_recording_begin(
        device, QUEUE_COMPUTE, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, recording);
    if (status == WEFT_OK)
        status = vulkan_record(device, QUEUE_COMPUTE, false, commands, count, recording);
    if (status == WEFT_OK)
        *out_baked = (struct backend_baked *)recording;
    else
        vulkan_drop_baked(native, (struct backend_baked *)recording);
    return status;
}

void vulkan_drop_baked(struct backend_device *native, struct backend_baked *baked) {
    vulkan_recording_destroy(vulkan_device_of(native), (struct vulkan_recording *)baked);
    memory_free(baked);
}
