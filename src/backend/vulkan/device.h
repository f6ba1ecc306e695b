/* An open device, as the files of the Vulkan backend share it.
 *
 * Work is numbered by tickets: the values that the queue's timeline semaphore takes. What is
 * released keeps the ticket of its last use, and is destroyed or reused once that has passed. */
#ifndef WEFT_BACKEND_VULKAN_DEVICE_H
#define WEFT_BACKEND_VULKAN_DEVICE_H

#include "backend/hazards.h"
#include "backend/vulkan/adapter.h"
#include "base/thread.h"

#include <stdatomic.h>

/* One allocation of the driver's, and one buffer that spans it. */
struct vulkan_block {
    VkDeviceMemory memory;
    VkBuffer buffer;
    uint64_t size;
    VkDeviceAddress address; /* or 0 */
    char *host;              /* or NULL */
};

/* Part of a block: in use, retired or free. A backend_memory's handle points to one. */
struct vulkan_segment {
    struct vulkan_block *block;
    uint64_t offset, size, last_use;
    struct vulkan_segment *below, *above;   /* its neighbours in the block */
    struct vulkan_segment *previous, *next; /* in the list of free or retired ones */
    bool is_free;
};

struct vulkan_heap {
    struct vulkan_segment *free, *retired;
    struct vulkan_segment *spare; /* the one free segment that may be a whole block */
    uint64_t bytes;
};

/* What one submission owns until it has finished. */
struct vulkan_batch {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkDescriptorPool descriptors; /* made when first needed */
    uint32_t descriptors_used;
    uint64_t staging_end;
};

enum {
    VULKAN_BATCHES = 32, /* a caller who is this far ahead of the device waits */
    VULKAN_WORK_STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
    VULKAN_STAGING_BYTES = 8 << 20,
    VULKAN_STAGING_PIECE = VULKAN_STAGING_BYTES / 4
};

struct vulkan_queue {
    VkQueue handle;
    VkSemaphore timeline;
    atomic_uint_fast64_t submitted, completed; /* the latter as far as the host has seen */
    atomic_int failure;                        /* the VkResult that ended the queue's use */
    struct vulkan_batch batches[VULKAN_BATCHES];

    /* Of the batch with the next ticket. */
    bool begun, has_commands, host_reads;

    /* A ring. The two counts only grow, and the bytes between them are in use. */
    struct vulkan_block staging;
    uint64_t staging_head, staging_tail;
};

struct vulkan_kernel {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    bool pushes_descriptors;
    uint64_t last_use;
    struct vulkan_kernel *next_retired;

    /* How to launch it, without its words, and room to put a launch together. */
    struct arena arena;
    struct spirv_code code;
    uint32_t write_count;
    VkWriteDescriptorSet *writes;
    VkDescriptorBufferInfo *buffers;
    char *arguments;
};

struct vulkan_device {
    struct vulkan_adapter adapter;
    VkDevice handle;
    struct vulkan_calls vk;

    /* The runtime does not lock a wait or a kernel's release, and both may destroy things. This
     * guards all below but the atomics. */
    struct mutex lock;
    struct vulkan_queue queue;
    struct hazards hazards;
    struct vulkan_heap heap;
    struct vulkan_kernel *retired_kernels;
    atomic_bool has_retired;
};

#define DEVICE_CALL(device, name, ...)                                                             \
    VULKAN_CALL(&(device)->vk, name, (device)->handle, __VA_ARGS__)

static inline struct vulkan_segment *vulkan_segment_of(const struct backend_memory *memory) {
    return (struct vulkan_segment *)(uintptr_t)memory->handle;
}

/* memory.c */

/* In memory with the `best` flags, or else the `least`. It is mapped if that has the host's. */
weft_status vulkan_block_create(struct vulkan_device *device, uint64_t size,
                                VkMemoryPropertyFlags best, VkMemoryPropertyFlags least,
                                struct vulkan_block *block);
void vulkan_block_destroy(struct vulkan_device *device, struct vulkan_block *block);

weft_status vulkan_allocate(struct vulkan_device *device, uint64_t size,
                            struct backend_memory *memory);
void vulkan_retire_memory(struct vulkan_device *device, const struct backend_memory *memory);

/* Frees the retired segments whose last use is `completed` or earlier. */
void vulkan_reclaim_memory(struct vulkan_device *device, uint64_t completed);

/* Once all segments have been reclaimed, this leaves nothing. */
void vulkan_drop_spare_block(struct vulkan_device *device);

/* queue.c */

weft_status vulkan_queue_create(struct vulkan_device *device);
void vulkan_queue_destroy(struct vulkan_device *device);

/* Fails if the queue has. */
weft_status vulkan_queue_check(const struct vulkan_queue *queue);

static inline uint64_t vulkan_next_ticket(const struct vulkan_queue *queue) {
    return queue->submitted + 1;
}

/* These two need no lock. The ticket of a wait has been submitted. */
bool vulkan_has_passed(struct vulkan_device *device, uint64_t ticket);
weft_status vulkan_await(struct vulkan_device *device, uint64_t ticket);

struct vulkan_room {
    VkCommandBuffer commands;
    VkDescriptorSet set;
    uint64_t staging_offset;
};

/* Makes room for one command in the batch with the next ticket, and may submit the batch before.
 * The command gets a set of `layout` if it has `descriptors`, and up to a piece of `staging`. */
weft_status vulkan_reserve(struct vulkan_device *device, VkDescriptorSetLayout layout,
                           uint32_t descriptors, uint64_t staging, struct vulkan_room *room);

/* Submits what has been recorded, if anything. */
weft_status vulkan_flush(struct vulkan_device *device);

/* commands.c */

weft_status vulkan_run(struct vulkan_device *device, const struct command *commands, size_t count);

/* kernel.c */

weft_status vulkan_kernel_create(struct vulkan_device *device, const struct ir_kernel *ir,
                                 struct vulkan_kernel **out_kernel);
void vulkan_kernel_destroy(struct vulkan_device *device, struct vulkan_kernel *kernel);

#endif
