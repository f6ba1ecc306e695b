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
static VkBuffer counter, readback;
static void *read_back;
static VkPipelineLayout layout;
static VkPipeline pipeline;
static VkDescriptorSet set;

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

static VkResult create_word(VkMemoryPropertyFlags flags, VkBuffer *buffer, void **host) {
    const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = sizeof(uint32_t),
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

static VkResult create_set(VkDescriptorSetLayout *set_layout) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutCreateInfo layout_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
        .pBindings = &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    const VkDescriptorPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                  .maxSets = 1, .poolSizeCount = 1,
                                                  .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorSetCount = 1, .pSetLayouts = set_layout};
    CHECK(vk.CreateDescriptorSetLayout(device, &layout_info, NULL, set_layout));
    CHECK(vk.CreateDescriptorPool(device, &pool_info, NULL, &info.descriptorPool));
    CHECK(vk.AllocateDescriptorSets(device, &info, &set));
    const VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set,
                                        .descriptorCount = 1, .descriptorType = type,
                                        .pBufferInfo =
                                            &(VkDescriptorBufferInfo){counter, 0, VK_WHOLE_SIZE}};
    vk.UpdateDescriptorSets(device, 1, &write, 0, NULL);
    return VK_SUCCESS;
}

static VkResult create_pipeline(const uint32_t *code, size_t size) {
    VkDescriptorSetLayout set_layout;
    CHECK(create_set(&set_layout));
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

int probe_vulkan_open(const char *name, const uint32_t *code, size_t size) {
    VkPhysicalDevice gpu;
    CHECK(find_gpu(name, &gpu));
    CHECK(create_device(gpu));
    CHECK(create_submission());
    CHECK(create_word(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &counter, NULL));
    CHECK(create_word(VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                      &readback, &read_back));
    CHECK(create_pipeline(code, size));
    CHECK(begin(true));
    vk.CmdFillBuffer(commands, counter, 0, sizeof(uint32_t), 0);
    CHECK(vk.EndCommandBuffer(commands));
    return submit_and_poll_fence();
}

static VkResult record_dispatch(bool once) {
    CHECK(begin(once));
    vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vk.CmdDispatch(commands, 1, 1, 1);
    return vk.EndCommandBuffer(commands);
}

int probe_vulkan_dispatch(unsigned count, bool recorded_once, bool by_fence) {
    for (unsigned i = 0; i < count; i++) {
        if (!i || !recorded_once)
            CHECK(record_dispatch(!recorded_once));
        CHECK(by_fence ? submit_and_poll_fence() : submit_and_poll_timeline());
    }
    return VK_SUCCESS;
}

int probe_vulkan_read_counter(uint32_t *value) {
    const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    CHECK(begin(true));
    vk.CmdCopyBuffer(commands, counter, readback, 1, &(VkBufferCopy){.size = sizeof *value});
    vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0,
                          1, &to_host, 0, NULL, 0, NULL);
    CHECK(vk.EndCommandBuffer(commands));
    CHECK(submit_and_poll_fence());
    memcpy(value, read_back, sizeof *value);
    return VK_SUCCESS;
}
