#include "probes.h"

#include "backend/vulkan/driver.h"
#include "compiler/spirv_code.h"

#include <dlfcn.h>
#include <string.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        VkResult result = (call);                                                                  \
        if (result < VK_SUCCESS)                                                                   \
            return result;                                                                         \
    } while (0)

enum { MOST_STEPS = 256, SLOT = 256, BYTES = MOST_STEPS * SLOT };

#define FUNCTIONS(X) VULKAN_DEVICE_FUNCTIONS(X) X(CreateFence) X(ResetFences) X(GetFenceStatus)
#define MEMBER(name) PFN_vk##name name;
static struct {
    VULKAN_INSTANCE_FUNCTIONS(MEMBER)
    FUNCTIONS(MEMBER)
} vk;

static VkPhysicalDeviceMemoryProperties2 memories = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
static VkDevice device;
static VkQueue queue;
static VkFence fence;
static VkSemaphore timeline;
static uint64_t ticket;
static VkCommandPool pool;
static VkCommandBuffer commands;
static VkBuffer counters, staging; /* a counter at the start of each slot */
static void *staged;
static VkPipelineLayout layout;
static VkPipeline pipeline;
static VkDescriptorSet sets[MOST_STEPS];

static VkResult find_gpu(const char *name, VkPhysicalDevice *gpu) {
    void *library = dlopen("libvulkan.so.1", RTLD_NOW);
    PFN_vkGetInstanceProcAddr find;
    if (!library || !(*(void **)&find = dlsym(library, "vkGetInstanceProcAddr")))
        return VK_ERROR_INCOMPATIBLE_DRIVER;
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &instance));
#define LOAD(name) vk.name = (PFN_vk##name)find(instance, "vk" #name);
    VULKAN_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
    VkPhysicalDevice all[16];
    uint32_t count = COUNT_OF(all);
    CHECK(vk.EnumeratePhysicalDevices(instance, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vk.GetPhysicalDeviceProperties(*gpu = all[i], &properties);
        if (!strncmp(properties.deviceName, name, strlen(properties.deviceName)))
            return VK_SUCCESS;
    }
    return VK_ERROR_INCOMPATIBLE_DRIVER;
}

static VkResult create_device(VkPhysicalDevice gpu) {
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT_OF(families);
    vk.GetPhysicalDeviceQueueFamilyProperties(gpu, &count, families);
    vk.GetPhysicalDeviceMemoryProperties2(gpu, &memories);
    uint32_t family = vulkan_best_family(families, count);
    const VkPhysicalDeviceVulkan12Features features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .timelineSemaphore = VK_TRUE};
    const VkDeviceQueueCreateInfo queue_info = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                                .queueFamilyIndex = family, .queueCount = 1,
                                                .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features,
                                     .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue_info};
    CHECK(vk.CreateDevice(gpu, &info, NULL, &device));
#define LOAD(name) vk.name = (PFN_vk##name)vk.GetDeviceProcAddr(device, "vk" #name);
    FUNCTIONS(LOAD)
#undef LOAD
    vk.GetDeviceQueue(device, family, 0, &queue);
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .queueFamilyIndex = family};
    return vk.CreateCommandPool(device, &pool_info, NULL, &pool);
}

static VkResult create_submission(void) {
    const VkCommandBufferAllocateInfo commands_info = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
        .commandBufferCount = 1};
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo timeline_info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    const VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vk.AllocateCommandBuffers(device, &commands_info, &commands));
    CHECK(vk.CreateSemaphore(device, &timeline_info, NULL, &timeline));
    return vk.CreateFence(device, &fence_info, NULL, &fence);
}

static VkResult create_buffer(VkMemoryPropertyFlags flags, VkBuffer *buffer, void **host) {
    const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = BYTES,
                                     .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(vk.CreateBuffer(device, &info, NULL, buffer));
    VkMemoryRequirements needs;
    vk.GetBufferMemoryRequirements(device, *buffer, &needs);
    VkMemoryAllocateInfo wanted = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size};
    const VkMemoryType *types = memories.memoryProperties.memoryTypes;
    while (!(needs.memoryTypeBits >> wanted.memoryTypeIndex & 1) ||
           (types[wanted.memoryTypeIndex].propertyFlags & flags) != flags)
        wanted.memoryTypeIndex++;
    VkDeviceMemory memory;
    CHECK(vk.AllocateMemory(device, &wanted, NULL, &memory));
    CHECK(vk.BindBufferMemory(device, *buffer, memory, 0));
    return host ? vk.MapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, host) : VK_SUCCESS;
}

static VkResult create_sets(VkDescriptorSetLayout *set_layout) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutCreateInfo layout_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
        .pBindings = &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    const VkDescriptorPoolCreateInfo pool_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = MOST_STEPS, .poolSizeCount = 1,
        .pPoolSizes = &(VkDescriptorPoolSize){type, MOST_STEPS}};
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorSetCount = 1, .pSetLayouts = set_layout};
    CHECK(vk.CreateDescriptorSetLayout(device, &layout_info, NULL, set_layout));
    CHECK(vk.CreateDescriptorPool(device, &pool_info, NULL, &info.descriptorPool));
    for (uint64_t i = 0; i < MOST_STEPS; i++) {
        CHECK(vk.AllocateDescriptorSets(device, &info, &sets[i]));
        const VkWriteDescriptorSet write = {
            VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = sets[i], .descriptorCount = 1,
            .descriptorType = type,
            .pBufferInfo = &(VkDescriptorBufferInfo){counters, i * SLOT, SLOT}};
        vk.UpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
    return VK_SUCCESS;
}

static VkResult create_pipeline(const uint32_t *code, size_t size) {
    VkDescriptorSetLayout set_layout;
    CHECK(create_sets(&set_layout));
    const VkPushConstantRange unused = {VK_SHADER_STAGE_COMPUTE_BIT, 0, SPIRV_FIXED_BYTES};
    const VkPipelineLayoutCreateInfo layout_info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
        .pSetLayouts = &set_layout, .pushConstantRangeCount = 1, .pPushConstantRanges = &unused};
    CHECK(vk.CreatePipelineLayout(device, &layout_info, NULL, &layout));
    const VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = size, .pCode = code};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = SPIRV_KERNEL_NAME},
        .layout = layout};
    CHECK(vk.CreateShaderModule(device, &module, NULL, &info.stage.module));
    return vk.CreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
}

static VkResult begin(bool once) {
    const VkCommandBufferBeginInfo info = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = once ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT : 0};
    CHECK(vk.ResetCommandPool(device, pool, 0));
    return vk.BeginCommandBuffer(commands, &info);
}

static VkResult submit_and_poll_fence(void) {
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
    CHECK(vk.QueueSubmit(queue, 1, &info, fence));
    VkResult status;
    do
        status = vk.GetFenceStatus(device, fence);
    while (status == VK_NOT_READY);
    CHECK(status);
    return vk.ResetFences(device, 1, &fence);
}

static VkResult submit_and_poll_timeline(void) {
    ticket++;
    const VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                  .signalSemaphoreValueCount = 1,
                                                  .pSignalSemaphoreValues = &ticket};
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &values,
                               .commandBufferCount = 1,       .pCommandBuffers = &commands,
                               .signalSemaphoreCount = 1,     .pSignalSemaphores = &timeline};
    CHECK(vk.QueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
    for (uint64_t value = 0; value < ticket;)
        CHECK(vk.GetSemaphoreCounterValue(device, timeline, &value));
    return VK_SUCCESS;
}

static VkResult submit(bool by_fence) {
    return by_fence ? submit_and_poll_fence() : submit_and_poll_timeline();
}

/* The counters start with these bytes, and then zeros. */
static VkResult upload(const void *data, size_t size) {
    memset(staged, 0, BYTES);
    memcpy(staged, data, size);
    CHECK(begin(true));
    vk.CmdCopyBuffer(commands, staging, counters, 1, &(VkBufferCopy){.size = BYTES});
    CHECK(vk.EndCommandBuffer(commands));
    CHECK(submit(true));
    memset(staged, 0, size);
    return VK_SUCCESS;
}

int probe_vulkan_open(const char *name, const uint32_t *code, size_t size) {
    if (!pipeline) {
        VkPhysicalDevice gpu;
        CHECK(find_gpu(name, &gpu));
        CHECK(create_device(gpu));
        CHECK(create_submission());
        CHECK(create_buffer(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &counters, NULL));
        CHECK(create_buffer(VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                            &staging, &staged));
        CHECK(create_pipeline(code, size));
    }
    return upload("", 0);
}

static VkResult record_dispatches(bool once, unsigned steps, bool independent) {
    enum { STAGE = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT };
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_SHADER_WRITE_BIT,
                                     VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    CHECK(begin(once));
    vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    for (unsigned i = 0; i < steps; i++) {
        if (!i || independent)
            vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1,
                                     &sets[i], 0, NULL);
        else
            vk.CmdPipelineBarrier(commands, STAGE, STAGE, 0, 1, &barrier, 0, NULL, 0, NULL);
        vk.CmdDispatch(commands, 1, 1, 1);
    }
    return vk.EndCommandBuffer(commands);
}

int probe_vulkan_dispatch(unsigned count, bool recorded_once, bool by_fence) {
    for (unsigned i = 0; i < count; i++) {
        if (!i || !recorded_once)
            CHECK(record_dispatches(!recorded_once, 1, false));
        CHECK(submit(by_fence));
    }
    return VK_SUCCESS;
}

int probe_vulkan_record(unsigned steps, bool independent) {
    if (steps > MOST_STEPS)
        return VK_ERROR_TOO_MANY_OBJECTS;
    CHECK(upload("", 0));
    return record_dispatches(false, steps, independent);
}

int probe_vulkan_replay(unsigned count, bool by_fence) {
    while (count--)
        CHECK(submit(by_fence));
    return VK_SUCCESS;
}

static VkResult record_read(size_t size) {
    const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    CHECK(begin(false));
    vk.CmdCopyBuffer(commands, counters, staging, 1, &(VkBufferCopy){.size = size});
    vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0,
                          1, &to_host, 0, NULL, 0, NULL);
    return vk.EndCommandBuffer(commands);
}

int probe_vulkan_prepare_read(const void *data, size_t size) {
    if (size > BYTES)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    CHECK(upload(data, size));
    return record_read(size);
}

int probe_vulkan_read(void *data, size_t size, unsigned count, bool by_fence) {
    while (count--) {
        CHECK(submit(by_fence));
        memcpy(data, staged, size);
    }
    return VK_SUCCESS;
}

int probe_vulkan_read_counters(uint32_t *values, unsigned count) {
    CHECK(record_read(BYTES));
    CHECK(submit(true));
    for (size_t i = 0; i < MIN(count, MOST_STEPS); i++)
        memcpy(&values[i], (const char *)staged + i * SLOT, sizeof *values);
    return VK_SUCCESS;
}
