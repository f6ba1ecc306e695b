/* Set and pipeline layouts, shared by the kernels that take the same kinds of argument. */
#include "backend/vulkan/device.h"
#include "base/error.h"
#include "base/memory.h"

#include <string.h>

static weft_status create_set_layout(struct vulkan_device *device, struct vulkan_layout *layout) {
    const struct vulkan_layout_key *key = &layout->key;
    VkDescriptorSetLayoutBinding *slots = memory_alloc((key->descriptor_count + 1) * sizeof *slots);
    if (!slots)
        return FAIL_MEMORY();
    for (uint32_t i = 0; i < key->descriptor_count; i++) {
        VkDescriptorType type = key->uniforms[i / 32] >> i % 32 & 1
                                    ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                    : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
        slots[i] = (VkDescriptorSetLayoutBinding){i, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    }
    const VkDescriptorSetLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL,
        key->pushes_descriptors ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR : 0,
        key->descriptor_count, slots};
    VkDescriptorSetLayout set;
    weft_status status = DEVICE_CALL(device, CreateDescriptorSetLayout, &info, NULL, &set);
    if (status == WEFT_OK)
        layout->set = set;
    memory_free(slots);
    return status;
}

static weft_status create_both(struct vulkan_device *device, struct vulkan_layout *layout) {
    TRY(create_set_layout(device, layout));
    const VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0, layout->key.pushed_bytes};
    const VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = 1, .pSetLayouts = &layout->set,
                                             .pushConstantRangeCount = pushed.size != 0,
                                             .pPushConstantRanges = &pushed};
    VkPipelineLayout pipeline;
    TRY(DEVICE_CALL(device, CreatePipelineLayout, &info, NULL, &pipeline));
    layout->pipeline = pipeline;
    return WEFT_OK;
}

static void destroy(struct vulkan_device *device, struct vulkan_layout *layout) {
    device->vk.DestroyPipelineLayout(device->handle, layout->pipeline, NULL);
    device->vk.DestroyDescriptorSetLayout(device->handle, layout->set, NULL);
    memory_free(layout);
}

/* What it gives is not in the list. */
static weft_status find_or_create(struct vulkan_device *device, const struct vulkan_layout_key *key,
                                  struct vulkan_layout **out_layout) {
    struct vulkan_layout *layout;
    for (struct vulkan_layout **link = &device->layouts.latest; (layout = *link);
         link = &layout->next)
        if (!memcmp(&layout->key, key, sizeof *key)) {
            *link = layout->next;
            *out_layout = layout;
            return WEFT_OK;
        }
    if (!(layout = memory_zeroed(sizeof *layout)))
        return FAIL_MEMORY();
    layout->key = *key;
    weft_status status = create_both(device, layout);
    if (status == WEFT_OK)
        *out_layout = layout;
    else
        destroy(device, layout);
    return status;
}

weft_status vulkan_layout_take(struct vulkan_device *device, const struct vulkan_layout_key *key,
                               struct vulkan_layout **out_layout) {
    mutex_lock(&device->layouts.lock);
    weft_status status = find_or_create(device, key, out_layout);
    if (status == WEFT_OK) {
        (*out_layout)->users++;
        (*out_layout)->next = device->layouts.latest;
        device->layouts.latest = *out_layout;
    }
    mutex_unlock(&device->layouts.lock);
    return status;
}

static void keep_idle(struct vulkan_device *device, unsigned most) {
    unsigned idle = 0;
    for (struct vulkan_layout **link = &device->layouts.latest, *layout; (layout = *link);) {
        if (layout->users || idle++ < most) {
            link = &layout->next;
        } else {
            *link = layout->next;
            destroy(device, layout);
        }
    }
}

void vulkan_layout_release(struct vulkan_device *device, struct vulkan_layout *layout) {
    mutex_lock(&device->layouts.lock);
    if (!--layout->users)
        keep_idle(device, VULKAN_IDLE_LAYOUTS);
    mutex_unlock(&device->layouts.lock);
}

void vulkan_layouts_destroy(struct vulkan_device *device) {
    keep_idle(device, 0);
}
