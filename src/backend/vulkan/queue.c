/* The queue: a ring of batches, a ring of staging memory, and the timeline that frees both. */
#include "backend/vulkan/device.h"
#include "base/clock.h"
#include "base/error.h"

/* Being woken by the driver costs some tens of microseconds, which is little after this long. */
#define POLL_SECONDS 500e-6

/* What a batch's pool holds of each type of descriptor, and of sets. */
enum { POOL_SIZE = VULKAN_MOST_BINDINGS + 1, STAGING_ALIGNMENT = 256 };

/* Work that fails to reach the device leaves a gap in what later work relies on, so it ends all. */
static weft_status check_fatal(struct vulkan_queue *queue, const char *call, VkResult result) {
    if (result < VK_SUCCESS)
        queue->failure = result;
    return vulkan_check(call, result);
}

#define QUEUE_CALL(device, name, ...)                                                              \
    check_fatal(&(device)->queue, "vk" #name, (device)->vk.name(__VA_ARGS__))

weft_status vulkan_queue_check(const struct vulkan_queue *queue) {
    if (vulkan_check("earlier work", queue->failure) == WEFT_OK)
        return WEFT_OK;
    return FAIL(WEFT_ERROR_DEVICE, "%s; open the device anew", weft_last_error());
}

weft_status vulkan_queue_create(struct vulkan_device *device) {
    struct vulkan_queue *queue = &device->queue;
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    VkSemaphore timeline;
    device->vk.GetDeviceQueue(device->handle, device->adapter.queue_family, 0, &queue->handle);
    TRY(DEVICE_CALL(device, CreateSemaphore, &info, NULL, &timeline));
    queue->timeline = timeline;
    return vulkan_block_create(device, VULKAN_STAGING_BYTES, VULKAN_CACHED_MEMORY,
                               VULKAN_HOST_MEMORY, &queue->staging);
}

void vulkan_queue_destroy(struct vulkan_device *device) {
    struct vulkan_queue *queue = &device->queue;
    for (unsigned i = 0; i < VULKAN_BATCHES; i++) {
        device->vk.DestroyCommandPool(device->handle, queue->batches[i].pool, NULL);
        device->vk.DestroyDescriptorPool(device->handle, queue->batches[i].descriptors, NULL);
    }
    vulkan_block_destroy(device, &queue->staging);
    device->vk.DestroySemaphore(device->handle, queue->timeline, NULL);
}

static void note_completed(struct vulkan_queue *queue, uint64_t ticket) {
    uint_fast64_t seen = queue->completed;
    while (seen < ticket && !atomic_compare_exchange_weak(&queue->completed, &seen, ticket))
        continue;
}

bool vulkan_has_passed(struct vulkan_device *device, uint64_t ticket) {
    struct vulkan_queue *queue = &device->queue;
    if (ticket <= queue->completed)
        return true;
    uint64_t value = 0;
    VkResult result = device->vk.GetSemaphoreCounterValue(device->handle, queue->timeline, &value);
    /* Some drivers release a lost device's waiters with the largest value. */
    if (result < VK_SUCCESS || value == UINT64_MAX) {
        queue->failure = result < VK_SUCCESS ? result : VK_ERROR_DEVICE_LOST;
        return false;
    }
    note_completed(queue, value);
    return ticket <= value;
}

static bool passes_soon(struct vulkan_device *device, uint64_t ticket) {
    /* A software driver needs the core more. */
    bool polls = device->adapter.info.kind != WEFT_DEVICE_SOFTWARE;
    double deadline = clock_seconds() + POLL_SECONDS;
    while (!vulkan_has_passed(device, ticket))
        if (!polls || device->queue.failure || clock_seconds() > deadline)
            return false;
    return true;
}

weft_status vulkan_await(struct vulkan_device *device, uint64_t ticket) {
    struct vulkan_queue *queue = &device->queue;
    if (ticket > queue->completed && !passes_soon(device, ticket) && !queue->failure) {
        const VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                          .semaphoreCount = 1, .pSemaphores = &queue->timeline,
                                          .pValues = &ticket};
        while (!queue->failure && !vulkan_has_passed(device, ticket))
            TRY(QUEUE_CALL(device, WaitSemaphores, device->handle, &info, UINT64_MAX));
    }
    return vulkan_queue_check(queue);
}

static struct vulkan_batch *batch_of(struct vulkan_queue *queue, uint64_t ticket) {
    return &queue->batches[ticket % VULKAN_BATCHES];
}

/* The ticket that last had the batch which the next one gets. */
static uint64_t predecessor(const struct vulkan_queue *queue) {
    uint64_t ticket = vulkan_next_ticket(queue);
    return ticket - MIN(ticket, VULKAN_BATCHES);
}

static weft_status create_commands(struct vulkan_device *device, struct vulkan_batch *batch) {
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .queueFamilyIndex = device->adapter.queue_family};
    VkCommandPool pool;
    TRY(QUEUE_CALL(device, CreateCommandPool, device->handle, &pool_info, NULL, &pool));
    batch->pool = pool;
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool, .commandBufferCount = 1};
    return QUEUE_CALL(device, AllocateCommandBuffers, device->handle, &info, &batch->commands);
}

static weft_status begin(struct vulkan_device *device) {
    static const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                                  .flags =
                                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    struct vulkan_queue *queue = &device->queue;
    struct vulkan_batch *batch = batch_of(queue, vulkan_next_ticket(queue));
    TRY(vulkan_await(device, predecessor(queue)));
    queue->staging_tail = MAX(queue->staging_tail, batch->staging_end);
    if (batch->pool)
        TRY(QUEUE_CALL(device, ResetCommandPool, device->handle, batch->pool, 0));
    else
        TRY(create_commands(device, batch));
    if (batch->descriptors_used)
        device->vk.ResetDescriptorPool(device->handle, batch->descriptors, 0);
    batch->descriptors_used = 0;
    TRY(QUEUE_CALL(device, BeginCommandBuffer, batch->commands, &info));
    queue->begun = true;
    return WEFT_OK;
}

static void show_to_host(const struct vulkan_device *device, VkCommandBuffer commands) {
    static const VkMemoryBarrier barrier = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
        VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    device->vk.CmdPipelineBarrier(commands, VULKAN_WORK_STAGES, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                                  &barrier, 0, NULL, 0, NULL);
}

weft_status vulkan_flush(struct vulkan_device *device) {
    struct vulkan_queue *queue = &device->queue;
    if (!queue->has_commands)
        return WEFT_OK;
    uint64_t ticket = vulkan_next_ticket(queue);
    struct vulkan_batch *batch = batch_of(queue, ticket);
    if (queue->host_reads)
        show_to_host(device, batch->commands);
    queue->begun = queue->has_commands = queue->host_reads = false;
    batch->staging_end = queue->staging_head;
    TRY(QUEUE_CALL(device, EndCommandBuffer, batch->commands));
    const VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                  .signalSemaphoreValueCount = 1,
                                                  .pSignalSemaphoreValues = &ticket};
    const VkSubmitInfo info = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values,
        .commandBufferCount = 1,       .pCommandBuffers = &batch->commands,
        .signalSemaphoreCount = 1,     .pSignalSemaphores = &queue->timeline};
    TRY(QUEUE_CALL(device, QueueSubmit, queue->handle, 1, &info, VK_NULL_HANDLE));
    queue->submitted = ticket;
    /* Now, while the device is busy, this delays nobody. */
    return predecessor(queue) <= queue->completed ? begin(device) : WEFT_OK;
}

static weft_status take_staging(struct vulkan_device *device, uint64_t size, uint64_t *offset) {
    struct vulkan_queue *queue = &device->queue;
    uint64_t start = round_up(queue->staging_head, STAGING_ALIGNMENT);
    if (start % VULKAN_STAGING_BYTES + size > VULKAN_STAGING_BYTES)
        start = round_up(start, VULKAN_STAGING_BYTES);
    for (uint64_t ticket = predecessor(queue) + 1;
         start + size - queue->staging_tail > VULKAN_STAGING_BYTES; ticket++) {
        if (ticket > queue->submitted)
            TRY(vulkan_flush(device));
        TRY(vulkan_await(device, ticket));
        queue->staging_tail = MAX(queue->staging_tail, batch_of(queue, ticket)->staging_end);
    }
    queue->staging_head = start + size;
    *offset = start % VULKAN_STAGING_BYTES;
    return WEFT_OK;
}

static weft_status create_descriptors(struct vulkan_device *device, struct vulkan_batch *batch) {
    static const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, POOL_SIZE},
                                                 {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, POOL_SIZE}};
    static const VkDescriptorPoolCreateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = POOL_SIZE,
        .poolSizeCount = COUNT_OF(sizes), .pPoolSizes = sizes};
    VkDescriptorPool pool;
    TRY(QUEUE_CALL(device, CreateDescriptorPool, device->handle, &info, NULL, &pool));
    batch->descriptors = pool;
    return WEFT_OK;
}

weft_status vulkan_reserve(struct vulkan_device *device, VkDescriptorSetLayout layout,
                           uint32_t descriptors, uint64_t staging, struct vulkan_room *room) {
    struct vulkan_queue *queue = &device->queue;
    *room = (struct vulkan_room){0};
    if (batch_of(queue, vulkan_next_ticket(queue))->descriptors_used + descriptors > POOL_SIZE)
        TRY(vulkan_flush(device));
    if (staging)
        TRY(take_staging(device, staging, &room->staging_offset));
    if (!queue->begun)
        TRY(begin(device));
    struct vulkan_batch *batch = batch_of(queue, vulkan_next_ticket(queue));
    room->commands = batch->commands;
    queue->has_commands = true;
    if (!descriptors)
        return WEFT_OK;
    if (!batch->descriptors)
        TRY(create_descriptors(device, batch));
    batch->descriptors_used += descriptors;
    const VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                              batch->descriptors, 1, &layout};
    return QUEUE_CALL(device, AllocateDescriptorSets, device->handle, &info, &room->set);
}
