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
    struct vulkan_layout_key key;
};

static void translate(void *context) {
    struct build *build = context;
    build->code = compile_to_spirv(&build->arena, build->ir, &build->device->adapter.target);
}

static void add_descriptor(struct build *build, enum spirv_passing passing) {
    struct vulkan_kernel *kernel = build->kernel;
    bool is_uniform = passing == SPIRV_UNIFORM_BUFFER;
    VkDescriptorType type =
        is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    uint32_t number = build->key.descriptor_count++;
    build->key.uniforms[number / 32] |= (uint32_t)is_uniform << number % 32;
    kernel->reads_uniforms |= is_uniform;
    kernel->writes[number] = (VkWriteDescriptorSet){
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstBinding = number, .descriptorCount = 1,
        .descriptorType = type, .pBufferInfo = &kernel->buffers[number]};
}

static void plan_launch(void *context) {
    struct build *build = context;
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
    struct vulkan_layout_key *key = &build->key;
    key->pushed_bytes = code->pushes_arguments ? code->argument_bytes : 0;
    key->pushes_descriptors = key->descriptor_count &&
                              key->descriptor_count <= build->device->adapter.max_push_descriptors;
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
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = SPIRV_KERNEL_NAME},
        .layout = build->kernel->layout->pipeline};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT required;
    if (compile_needed_features(build->ir) & WEFT_FEATURE_SUBGROUPS)
        prescribe_subgroups(build, &info.stage, &required);
    return vulkan_pipeline_create(build->device, &build->code, info, &build->kernel->pipeline);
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
    TRY(vulkan_layout_take(build->device, &build->key, &build->kernel->layout));
    return create_pipeline(build);
}

weft_status vulkan_compile(struct backend_device *native, const struct ir_kernel *ir,
                           struct backend_kernel **out_kernel, const char **note) {
    struct build build = {.device = vulkan_device_of(native),
                          .ir = ir,
                          .kernel = memory_zeroed(sizeof *build.kernel)};
    if (!build.kernel)
        return FAIL_MEMORY();
    weft_status status = build_kernel(&build);
    arena_free(&build.arena);
    *note = NULL;
    if (status == WEFT_OK)
        *out_kernel = (struct backend_kernel *)build.kernel;
    else
        vulkan_drop_kernel(native, (struct backend_kernel *)build.kernel);
    return status;
}

void vulkan_drop_kernel(struct backend_device *native, struct backend_kernel *dropped) {
    struct vulkan_device *device = vulkan_device_of(native);
    struct vulkan_kernel *kernel = (struct vulkan_kernel *)dropped;
    vulkan_recording_destroy(device, &kernel->repeat);
    device->vk.DestroyPipeline(device->handle, kernel->pipeline, NULL);
    if (kernel->layout)
        vulkan_layout_release(device, kernel->layout);
    arena_free(&kernel->arena);
    memory_free(kernel);
}
