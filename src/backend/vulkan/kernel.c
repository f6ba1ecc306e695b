/* Making a kernel into a pipeline, by the contract of spirv_code.h. */
#include "backend/vulkan/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "compiler/compiler.h"

#include <inttypes.h>

struct build {
    struct arena arena;
    struct vulkan_device *device;
    const struct ir_kernel *ir;
    struct vulkan_kernel *kernel;
    struct spirv_code code;
    VkDescriptorSetLayoutBinding *slots;
};

static void translate(void *context) {
    struct build *build = context;
    build->code = compile_to_spirv(&build->arena, build->ir, &build->device->adapter.target);
    build->slots =
        ARENA_ARRAY(&build->arena, VkDescriptorSetLayoutBinding, build->code.descriptor_count + 1);
}

static void add_descriptor(const struct build *build, enum spirv_passing passing) {
    struct vulkan_kernel *kernel = build->kernel;
    VkDescriptorType type = passing == SPIRV_UNIFORM_BUFFER ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                            : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    uint32_t number = kernel->write_count++;
    build->slots[number] =
        (VkDescriptorSetLayoutBinding){number, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    kernel->writes[number] = (VkWriteDescriptorSet){
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstBinding = number, .descriptorCount = 1,
        .descriptorType = type, .pBufferInfo = &kernel->buffers[number]};
}

static void plan_launch(void *context) {
    const struct build *build = context;
    const struct spirv_code *code = &build->code;
    struct vulkan_kernel *kernel = build->kernel;
    struct arena *arena = &kernel->arena;
    size_t count = build->ir->entry.binding_count;
    kernel->code = *code;
    kernel->code.words = NULL;
    kernel->code.bindings = arena_copy(arena, code->bindings, count * sizeof *code->bindings);
    kernel->writes = ARENA_ARRAY(arena, VkWriteDescriptorSet, code->descriptor_count + 1);
    kernel->buffers = ARENA_ARRAY(arena, VkDescriptorBufferInfo, code->descriptor_count + 1);
    kernel->arguments = ARENA_ARRAY(arena, char, code->argument_bytes);
    for (size_t i = 0; i < count; i++)
        if (spirv_is_descriptor(code->bindings[i].passing))
            add_descriptor(build, code->bindings[i].passing);
    if (!code->pushes_arguments)
        add_descriptor(build, SPIRV_STORAGE_BUFFER);
    kernel->pushes_descriptors =
        kernel->write_count && kernel->write_count <= build->device->adapter.max_push_descriptors;
}

static weft_status create_layouts(const struct build *build) {
    struct vulkan_kernel *kernel = build->kernel;
    const VkDescriptorSetLayoutCreateInfo set_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL,
        kernel->pushes_descriptors ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR : 0,
        kernel->write_count, build->slots};
    VkDescriptorSetLayout set_layout;
    TRY(DEVICE_CALL(build->device, CreateDescriptorSetLayout, &set_info, NULL, &set_layout));
    kernel->set_layout = set_layout;

    const VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                        kernel->code.argument_bytes};
    const VkPipelineLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
        .pSetLayouts = &set_layout, .pushConstantRangeCount = kernel->code.pushes_arguments,
        .pPushConstantRanges = &pushed};
    VkPipelineLayout layout;
    TRY(DEVICE_CALL(build->device, CreatePipelineLayout, &info, NULL, &layout));
    kernel->layout = layout;
    return WEFT_OK;
}

/* Left to itself, a driver may run subgroups that are narrower than the size it reports. */
static void prescribe_subgroups(const struct build *build, VkPipelineShaderStageCreateInfo *stage,
                                VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT *required) {
    const struct vulkan_adapter *adapter = &build->device->adapter;
    uint32_t threads = ir_workgroup_threads(build->ir), size = adapter->info.subgroup_size;
    *required = (VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT){
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT, NULL, size};
    if (threads <= (uint64_t)adapter->max_sized_subgroups * size)
        stage->pNext = required;
    if (adapter->fills_subgroups && threads % size == 0)
        stage->flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
}

static weft_status create_pipeline(const struct build *build) {
    struct vulkan_device *device = build->device;
    const VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = build->code.word_count * sizeof(uint32_t),
                                             .pCode = build->code.words};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = SPIRV_KERNEL_NAME},
        .layout = build->kernel->layout};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT required;
    if (compile_needed_features(build->ir) & WEFT_FEATURE_SUBGROUPS)
        prescribe_subgroups(build, &info.stage, &required);
    TRY(DEVICE_CALL(device, CreateShaderModule, &module, NULL, &info.stage.module));
    weft_status status = DEVICE_CALL(device, CreateComputePipelines, VK_NULL_HANDLE, 1, &info, NULL,
                                     &build->kernel->pipeline);
    device->vk.DestroyShaderModule(device->handle, info.stage.module, NULL);
    return status;
}

static weft_status build_kernel(struct build *build) {
    const weft_device_info *info = &build->device->adapter.info;
    TRY(arena_run(&build->arena, translate, build));
    if (build->code.workgroup_bytes > info->max_workgroup_memory)
        return FAIL(WEFT_ERROR_UNSUPPORTED,
                    "'%s' needs %" PRIu64 " bytes of workgroup memory, with what emulates its f16 "
                    "values or divergent barriers, but %s allows %" PRIu64,
                    build->ir->entry.name, build->code.workgroup_bytes, info->id,
                    info->max_workgroup_memory);
    TRY(arena_run(&build->kernel->arena, plan_launch, build));
    TRY(create_layouts(build));
    return create_pipeline(build);
}

weft_status vulkan_kernel_create(struct vulkan_device *device, const struct ir_kernel *ir,
                                 struct vulkan_kernel **out_kernel) {
    struct build build = {
        .device = device, .ir = ir, .kernel = memory_zeroed(sizeof *build.kernel)};
    if (!build.kernel)
        return FAIL_MEMORY();
    weft_status status = build_kernel(&build);
    arena_free(&build.arena);
    if (status == WEFT_OK)
        *out_kernel = build.kernel;
    else
        vulkan_kernel_destroy(device, build.kernel);
    return status;
}

void vulkan_kernel_destroy(struct vulkan_device *device, struct vulkan_kernel *kernel) {
    device->vk.DestroyPipeline(device->handle, kernel->pipeline, NULL);
    device->vk.DestroyPipelineLayout(device->handle, kernel->layout, NULL);
    device->vk.DestroyDescriptorSetLayout(device->handle, kernel->set_layout, NULL);
    arena_free(&kernel->arena);
    memory_free(kernel);
}
