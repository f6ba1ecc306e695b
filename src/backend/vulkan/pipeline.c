/* Compiling SPIR-V, with the driver's result kept in the disk cache. */
#include "backend/vulkan/device.h"
#include "base/cache.h"
#include "base/error.h"
#include "base/memory.h"

#include <string.h>

/* The driver looks a pipeline up by all its settings, so those that are missing here cost at most
 * a compilation. */
struct key {
    char kind[8];
    struct vulkan_compiler compiler;
    uint32_t words[];
};

/* A pipeline can be made without a cache, so a failure gives none. */
static VkPipelineCache open_cache(struct vulkan_device *device, const struct key *key,
                                  size_t key_size, bool *found) {
    VkPipelineCacheCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    struct cache_entry entry;
    if ((*found = cache_find(key, key_size, &entry))) {
        info.initialDataSize = entry.size;
        info.pInitialData = entry.file.bytes;
    }
    VkPipelineCache cache;
    VkResult result = device->vk.CreatePipelineCache(device->handle, &info, NULL, &cache);
    if (*found)
        file_release(&entry.file);
    return result == VK_SUCCESS ? cache : VK_NULL_HANDLE;
}

/* Some drivers, such as lavapipe, give nothing but a header. */
static void store(struct vulkan_device *device, VkPipelineCache cache, const struct key *key,
                  size_t key_size) {
    size_t size;
    if (device->vk.GetPipelineCacheData(device->handle, cache, &size, NULL) != VK_SUCCESS ||
        size <= sizeof(VkPipelineCacheHeaderVersionOne))
        return;
    void *data = memory_alloc(size);
    if (data && device->vk.GetPipelineCacheData(device->handle, cache, &size, data) == VK_SUCCESS)
        cache_store(key, key_size, data, size);
    memory_free(data);
}

static weft_status compile(struct vulkan_device *device, const VkShaderModuleCreateInfo *module,
                           const VkComputePipelineCreateInfo *info, VkPipeline *pipeline) {
    size_t key_size = sizeof(struct key) + module->codeSize;
    struct key *key = memory_alloc(key_size);
    if (!key)
        return FAIL_MEMORY();
    *key = (struct key){"vulkan", device->adapter.compiler};
    memcpy(key->words, module->pCode, module->codeSize);
    bool found;
    VkPipelineCache cache = open_cache(device, key, key_size, &found);
    weft_status status =
        DEVICE_CALL(device, CreateComputePipelines, cache, 1, info, NULL, pipeline);
    if (status == WEFT_OK && cache && !found)
        store(device, cache, key, key_size);
    device->vk.DestroyPipelineCache(device->handle, cache, NULL);
    memory_free(key);
    return status;
}

weft_status vulkan_pipeline_create(struct vulkan_device *device, const struct spirv_code *code,
                                   VkComputePipelineCreateInfo info, VkPipeline *out_pipeline) {
    const VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = code->word_count * sizeof(uint32_t),
                                             .pCode = code->words};
    TRY(DEVICE_CALL(device, CreateShaderModule, &module, NULL, &info.stage.module));
    weft_status status = compile(device, &module, &info, out_pipeline);
    device->vk.DestroyShaderModule(device->handle, info.stage.module, NULL);
    return status;
}
