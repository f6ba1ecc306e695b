/* Vulkan's loader, the process's one instance, and the functions that weft calls. */
#ifndef WEFT_BACKEND_VULKAN_DRIVER_H
#define WEFT_BACKEND_VULKAN_DRIVER_H

#include "base/common.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define VULKAN_INSTANCE_FUNCTIONS(X)                                                               \
    X(EnumeratePhysicalDevices)                                                                    \
    X(EnumerateDeviceExtensionProperties)                                                          \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceProperties2)                                                                \
    X(GetPhysicalDeviceFeatures2)                                                                  \
    X(GetPhysicalDeviceMemoryProperties2)                                                          \
    X(GetPhysicalDeviceQueueFamilyProperties)                                                      \
    X(GetPhysicalDeviceExternalBufferProperties)                                                   \
    X(CreateDevice)                                                                                \
    X(GetDeviceProcAddr)

#define VULKAN_DEVICE_FUNCTIONS(X)                                                                 \
    X(DestroyDevice)                                                                               \
    X(DeviceWaitIdle)                                                                              \
    X(GetDeviceQueue)                                                                              \
    X(QueueSubmit)                                                                                 \
    X(CreateSemaphore)                                                                             \
    X(DestroySemaphore)                                                                            \
    X(GetSemaphoreCounterValue)                                                                    \
    X(WaitSemaphores)                                                                              \
    X(AllocateMemory)                                                                              \
    X(FreeMemory)                                                                                  \
    X(MapMemory)                                                                                   \
    X(CreateBuffer)                                                                                \
    X(DestroyBuffer)                                                                               \
    X(GetBufferMemoryRequirements)                                                                 \
    X(BindBufferMemory)                                                                            \
    X(GetBufferDeviceAddress)                                                                      \
    X(GetMemoryHostPointerPropertiesEXT)                                                           \
    X(CreateQueryPool)                                                                             \
    X(ResetQueryPool)                                                                              \
    X(GetQueryPoolResults)                                                                         \
    X(DestroyQueryPool)                                                                            \
    X(CreatePipelineCache)                                                                         \
    X(GetPipelineCacheData)                                                                        \
    X(DestroyPipelineCache)                                                                        \
    X(CreateShaderModule)                                                                          \
    X(DestroyShaderModule)                                                                         \
    X(CreateDescriptorSetLayout)                                                                   \
    X(DestroyDescriptorSetLayout)                                                                  \
    X(CreatePipelineLayout)                                                                        \
    X(DestroyPipelineLayout)                                                                       \
    X(CreateComputePipelines)                                                                      \
    X(DestroyPipeline)                                                                             \
    X(CreateDescriptorPool)                                                                        \
    X(ResetDescriptorPool)                                                                         \
    X(DestroyDescriptorPool)                                                                       \
    X(AllocateDescriptorSets)                                                                      \
    X(UpdateDescriptorSets)                                                                        \
    X(CreateCommandPool)                                                                           \
    X(ResetCommandPool)                                                                            \
    X(DestroyCommandPool)                                                                          \
    X(AllocateCommandBuffers)                                                                      \
    X(BeginCommandBuffer)                                                                          \
    X(EndCommandBuffer)                                                                            \
    X(CmdBindPipeline)                                                                             \
    X(CmdBindDescriptorSets)                                                                       \
    X(CmdPushDescriptorSetKHR)                                                                     \
    X(CmdPushConstants)                                                                            \
    X(CmdDispatch)                                                                                 \
    X(CmdCopyBuffer)                                                                               \
    X(CmdWriteTimestamp)                                                                           \
    X(CmdFillBuffer)                                                                               \
    X(CmdPipelineBarrier)

#define VULKAN_MEMBER(name) PFN_vk##name name;

struct vulkan_driver {
    VkInstance instance;
    VULKAN_INSTANCE_FUNCTIONS(VULKAN_MEMBER)
};

/* That of an extension which is not enabled is NULL. */
struct vulkan_calls {
    VULKAN_DEVICE_FUNCTIONS(VULKAN_MEMBER)
};

#undef VULKAN_MEMBER

/* Loads the drivers at the first call. They stay for the life of the process, and a fork of it,
 * which lacks their threads, is refused. */
weft_status vulkan_driver_get(const struct vulkan_driver **out_driver);

void vulkan_load_calls(const struct vulkan_driver *driver, VkDevice device,
                       struct vulkan_calls *calls);

/* The queue family to compute on, or `count` if there is none. One with no graphics answers sooner,
 * by a tenth on an H200. */
static inline uint32_t vulkan_best_family(const VkQueueFamilyProperties *families, uint32_t count) {
    uint32_t best = count;
    for (uint32_t i = 0; i < count; i++) {
        VkQueueFlags flags = families[i].queueFlags;
        if (flags & VK_QUEUE_COMPUTE_BIT && !(flags & VK_QUEUE_GRAPHICS_BIT))
            return i;
        if (flags & VK_QUEUE_COMPUTE_BIT)
            best = MIN(best, i);
    }
    return best;
}

void vulkan_describe_failure(const char *call, VkResult result);

static inline weft_status vulkan_check(const char *call, VkResult result) {
    if (result >= VK_SUCCESS)
        return WEFT_OK;
    vulkan_describe_failure(call, result);
    bool lacks_memory =
        result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return lacks_memory ? WEFT_ERROR_MEMORY : WEFT_ERROR_DEVICE;
}

#define VULKAN_CALL(table, name, ...) vulkan_check("vk" #name, (table)->name(__VA_ARGS__))

#endif
