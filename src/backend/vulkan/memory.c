/* Device memory. Drivers allow few allocations and make them slowly, so small buffers share blocks,
 * by first fit. */
#include "base/memory.h"
#include "backend/vulkan/device.h"
#include "base/error.h"

#include <inttypes.h>

/* Each shared block is as large as those before it together, within these bounds. */
enum { SMALLEST_BLOCK = 4 << 20, LARGEST_BLOCK = 64 << 20, LARGEST_SHARING = LARGEST_BLOCK / 4 };

/* Keeps neighbours out of each other's cache lines, and no device asks for more. */
enum { SEGMENT_ALIGNMENT = 256 };

static weft_status create_buffer(struct vulkan_device *device, struct vulkan_block *block) {
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = block->size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (device->adapter.has_addresses)
        info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkBuffer buffer;
    TRY(DEVICE_CALL(device, CreateBuffer, &info, NULL, &buffer));
    block->buffer = buffer;
    return WEFT_OK;
}

static weft_status back_buffer(struct vulkan_device *device, struct vulkan_block *block,
                               VkMemoryPropertyFlags best, VkMemoryPropertyFlags least) {
    const struct vulkan_adapter *adapter = &device->adapter;
    VkMemoryRequirements needs;
    device->vk.GetBufferMemoryRequirements(device->handle, block->buffer, &needs);
    bool has_best = vulkan_memory_type(adapter, needs.memoryTypeBits, best) >= 0;
    VkMemoryPropertyFlags flags = has_best ? best : least;
    int type = vulkan_memory_type(adapter, needs.memoryTypeBits, flags);
    if (type < 0)
        return FAIL(WEFT_ERROR_DEVICE, "the driver has no kind of memory that fits a buffer");
    const VkMemoryAllocateFlagsInfo addressed = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                 .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       adapter->has_addresses ? &addressed : NULL, needs.size,
                                       (uint32_t)type};
    VkDeviceMemory memory;
    TRY(DEVICE_CALL(device, AllocateMemory, &info, NULL, &memory));
    block->memory = memory;
    TRY(DEVICE_CALL(device, BindBufferMemory, block->buffer, memory, 0));
    void *host = NULL;
    if (flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)
        TRY(DEVICE_CALL(device, MapMemory, memory, 0, VK_WHOLE_SIZE, 0, &host));
    block->host = host;
    return WEFT_OK;
}

weft_status vulkan_block_create(struct vulkan_device *device, uint64_t size,
                                VkMemoryPropertyFlags best, VkMemoryPropertyFlags least,
                                struct vulkan_block *block) {
    *block = (struct vulkan_block){.size = size};
    TRY(create_buffer(device, block));
    weft_status status = back_buffer(device, block, best, least);
    const VkBufferDeviceAddressInfo info = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                            .buffer = block->buffer};
    if (status != WEFT_OK)
        vulkan_block_destroy(device, block);
    else if (device->adapter.has_addresses)
        block->address = device->vk.GetBufferDeviceAddress(device->handle, &info);
    return status;
}

void vulkan_block_destroy(struct vulkan_device *device, struct vulkan_block *block) {
    device->vk.DestroyBuffer(device->handle, block->buffer, NULL);
    device->vk.FreeMemory(device->handle, block->memory, NULL);
    *block = (struct vulkan_block){0};
}

static void list_as_free(struct vulkan_heap *heap, struct vulkan_segment *segment) {
    segment->is_free = true;
    segment->previous = NULL;
    segment->next = heap->free;
    if (heap->free)
        heap->free->previous = segment;
    heap->free = segment;
}

static void unlist(struct vulkan_heap *heap, struct vulkan_segment *segment) {
    segment->is_free = false;
    *(segment->previous ? &segment->previous->next : &heap->free) = segment->next;
    if (segment->next)
        segment->next->previous = segment->previous;
}

/* Gives the whole of a new block, as the spare segment. */
static weft_status add_block(struct vulkan_device *device, uint64_t size,
                             struct vulkan_segment **out_segment) {
    enum { LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT };
    struct vulkan_block *block = memory_alloc(sizeof *block);
    struct vulkan_segment *segment = memory_alloc(sizeof *segment);
    VkMemoryPropertyFlags best = device->adapter.maps_memory ? VULKAN_UNIFIED_MEMORY : LOCAL;
    weft_status status =
        block && segment ? vulkan_block_create(device, size, best, LOCAL, block) : FAIL_MEMORY();
    if (status != WEFT_OK) {
        memory_free(block);
        memory_free(segment);
        return status;
    }
    *segment = (struct vulkan_segment){block, .size = size};
    device->heap.bytes += size;
    device->heap.spare = segment;
    list_as_free(&device->heap, segment);
    *out_segment = segment;
    return WEFT_OK;
}

static bool is_whole_block(const struct vulkan_segment *segment) {
    return !segment->below && !segment->above;
}

static void drop_block(struct vulkan_device *device, struct vulkan_segment *whole) {
    device->heap.bytes -= whole->size;
    vulkan_block_destroy(device, whole->block);
    memory_free(whole->block);
    memory_free(whole);
}

static struct vulkan_segment *find_free(struct vulkan_heap *heap, uint64_t size) {
    struct vulkan_segment *segment = heap->free;
    while (segment && segment->size < size)
        segment = segment->next;
    return segment;
}

void vulkan_drop_spare_block(struct vulkan_device *device) {
    struct vulkan_segment *spare = device->heap.spare;
    if (spare) {
        unlist(&device->heap, spare);
        drop_block(device, spare);
    }
    device->heap.spare = NULL;
}

/* When memory is short, a block of just the size may still fit. */
static weft_status grow(struct vulkan_device *device, uint64_t size,
                        struct vulkan_segment **segment) {
    vulkan_drop_spare_block(device);
    uint64_t shared = MIN(MAX(MAX(device->heap.bytes, size), SMALLEST_BLOCK), LARGEST_BLOCK);
    if (size <= LARGEST_SHARING && add_block(device, shared, segment) == WEFT_OK)
        return WEFT_OK;
    return add_block(device, size, segment);
}

/* Waiting for retired memory before asking for more bounds what a caller who never waits holds. */
static weft_status find_room(struct vulkan_device *device, uint64_t size,
                             struct vulkan_segment **segment) {
    struct vulkan_heap *heap = &device->heap;
    if (size > device->adapter.max_allocation)
        return FAIL(WEFT_ERROR_MEMORY, "the driver allows %" PRIu64 " in one allocation",
                    device->adapter.max_allocation);
    *segment = find_free(heap, size);
    if (!*segment && heap->retired) {
        uint64_t latest = 0;
        for (const struct vulkan_segment *retired = heap->retired; retired; retired = retired->next)
            latest = MAX(latest, retired->last_use);
        TRY(vulkan_await(device, latest));
        vulkan_reclaim_memory(device, latest);
        *segment = find_free(heap, size);
    }
    return *segment ? WEFT_OK : grow(device, size, segment);
}

/* Takes a free segment into use, less what lies past `size`. */
static weft_status take(struct vulkan_heap *heap, struct vulkan_segment *segment, uint64_t size) {
    if (segment->size > size) {
        struct vulkan_segment *rest = memory_alloc(sizeof *rest);
        if (!rest)
            return FAIL_MEMORY();
        *rest =
            (struct vulkan_segment){segment->block, segment->offset + size, segment->size - size,
                                    .below = segment, .above = segment->above};
        if (rest->above)
            rest->above->below = rest;
        segment->above = rest;
        segment->size = size;
        list_as_free(heap, rest);
    }
    if (heap->spare == segment)
        heap->spare = NULL;
    unlist(heap, segment);
    segment->last_use = 0;
    return WEFT_OK;
}

weft_status vulkan_allocate(struct vulkan_device *device, uint64_t size,
                            struct backend_memory *memory) {
    struct vulkan_segment *segment = NULL;
    uint64_t padded = round_up(size, SEGMENT_ALIGNMENT);
    TRY(find_room(device, padded, &segment));
    TRY(take(&device->heap, segment, padded));
    char *host = segment->block->host;
    *memory =
        (struct backend_memory){(uintptr_t)segment, host ? host + segment->offset : NULL, size};
    return WEFT_OK;
}

static void absorb_above(struct vulkan_segment *segment) {
    struct vulkan_segment *above = segment->above;
    segment->size += above->size;
    segment->above = above->above;
    if (above->above)
        above->above->below = segment;
    memory_free(above);
}

/* One empty block is kept, so that a loop that makes and releases a buffer asks for none. */
static void set_free(struct vulkan_device *device, struct vulkan_segment *segment) {
    struct vulkan_heap *heap = &device->heap;
    if (segment->above && segment->above->is_free) {
        unlist(heap, segment->above);
        absorb_above(segment);
    }
    if (segment->below && segment->below->is_free) {
        segment = segment->below;
        unlist(heap, segment);
        absorb_above(segment);
    }
    if (is_whole_block(segment) && segment->size > LARGEST_BLOCK) {
        drop_block(device, segment);
        return;
    }
    if (is_whole_block(segment)) {
        vulkan_drop_spare_block(device);
        heap->spare = segment;
    }
    list_as_free(heap, segment);
}

void vulkan_retire_memory(struct vulkan_device *device, const struct backend_memory *memory) {
    struct vulkan_segment *segment = vulkan_segment_of(memory);
    if (vulkan_has_passed(device, segment->last_use)) {
        set_free(device, segment);
    } else {
        segment->next = device->heap.retired;
        device->heap.retired = segment;
    }
}

void vulkan_reclaim_memory(struct vulkan_device *device, uint64_t completed) {
    for (struct vulkan_segment **link = &device->heap.retired, *segment; (segment = *link);) {
        if (segment->last_use > completed) {
            link = &segment->next;
        } else {
            *link = segment->next;
            set_free(device, segment);
        }
    }
}
