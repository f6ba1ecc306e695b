/* A physical device: what it offers, and what weft takes of that. */
#ifndef WEFT_BACKEND_VULKAN_ADAPTER_H
#define WEFT_BACKEND_VULKAN_ADAPTER_H

#include "backend/backend.h"
#include "backend/vulkan/driver.h"
#include "compiler/spirv_code.h"

enum { VULKAN_MOST_ADAPTERS = 64, VULKAN_MOST_BINDINGS = 1024 };

struct vulkan_adapter {
    const struct vulkan_driver *driver;
    VkPhysicalDevice handle;
    uint32_t queue_family;
    VkPhysicalDeviceMemoryProperties memory;
    uint64_t max_allocation;

    bool maps_memory;              /* the host can use the device's memory at full speed */
    bool has_addresses;            /* kernels can reach buffers by their address */
    uint32_t max_push_descriptors; /* 0 without the extension */
    bool controls_subgroups, fills_subgroups;
    uint32_t max_sized_subgroups; /* in a workgroup whose subgroup size is prescribed */
    struct spirv_target target;

    weft_device_info info; /* its strings are below */
    struct backend_limits limits;
    char id[24], name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE], capability[24];
    struct uuid_text uuid;
};

/* In the order of their indices: real GPUs come first. */
struct vulkan_adapters {
    const struct vulkan_driver *driver;
    VkPhysicalDevice handles[VULKAN_MOST_ADAPTERS];
    uint32_t count;
};

/* Fails if there is none. */
weft_status vulkan_find_adapters(struct vulkan_adapters *found);

/* Fails if weft cannot use it. The adapter must not move afterwards. */
weft_status vulkan_describe(struct vulkan_adapter *adapter, const struct vulkan_adapters *found,
                            uint32_t index);

/* With one queue, and only the features and extensions that the adapter names. */
weft_status vulkan_create_device(const struct vulkan_adapter *adapter, VkDevice *device);

/* The first of the `allowed` memory types with all the flags, or -1. */
int vulkan_memory_type(const struct vulkan_adapter *adapter, uint32_t allowed,
                       VkMemoryPropertyFlags flags);

enum {
    VULKAN_HOST_MEMORY = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    VULKAN_CACHED_MEMORY = VULKAN_HOST_MEMORY | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    VULKAN_UNIFIED_MEMORY = VULKAN_CACHED_MEMORY | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
};

#endif
