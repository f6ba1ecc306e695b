/* Compiling and dispatching kernels on WebGPU. */
#include "backend/webgpu/device.h"
#include "base/error.h"
#include "base/memory.h"
#include "compiler/compiler.h"

#include <inttypes.h>
#include <string.h>

/* One way to bind a kernel's buffers. */
struct variant {
    enum webgpu_binding *bindings;
    const char *text;
    WGPUBindGroupLayoutEntry *slots;
    WGPUBindGroupLayout layout;
    WGPUComputePipeline pipeline;
};

struct parameter {
    uint64_t size;   /* of its type, rounded up to the grain */
    uint64_t offset; /* in the kernel's own buffer if it is passed by value, or else 0 */
};

struct webgpu_kernel {
    struct arena arena;
    const char *name;
    size_t binding_count;
    /* WebGPU refuses a dispatch in which one buffer is both read-only and writable, whatever the
     * ranges. For such a one every buffer is writable, in a pipeline made when first needed. */
    struct variant plain, all_writable;
    struct parameter *parameters;
    WGPUBindGroupEntry *entries;
    /* Its own buffer holds the hidden words, then the uniforms that are passed by value. */
    WGPUBuffer own;
    size_t own_bytes;
    char *wanted, *uploaded; /* no grid is empty, so the first dispatch finds a difference */
};

struct translation {
    struct arena arena;
    const struct webgpu *gpu;
    const struct ir_kernel *ir;
    struct webgpu_kernel *kernel;
};

/* Whether naga lays a type out in a uniform buffer as it is laid out in a storage buffer. */
static bool suits_uniform_buffer(const weft_type *type) {
    if (type->kind == WEFT_TYPE_ARRAY || type->kind == WEFT_TYPE_MATRIX)
        return type->stride % WEBGPU_GRAIN == 0 && suits_uniform_buffer(type->element);
    for (uint64_t i = 0; type->kind == WEFT_TYPE_STRUCT && i < type->count; i++) {
        const weft_field *field = type->fields[i];
        bool whole_rows = (field->offset | field->type->size) % WEBGPU_GRAIN == 0;
        if (field->type->kind >= WEFT_TYPE_MATRIX &&
            !(whole_rows && suits_uniform_buffer(field->type)))
            return false;
    }
    return true;
}

static void choose_bindings(const struct translation *t, const struct ir_kernel *lowered) {
    const WGPULimits *limits = &t->gpu->adapter->limits;
    uint32_t uniforms = 1; /* the hidden words */
    for (size_t i = 0; i < t->kernel->binding_count; i++) {
        const struct ir_variable *variable = &lowered->variables.items[i];
        uint64_t size = t->kernel->parameters[i].size =
            round_up(variable->type->size, WEBGPU_GRAIN);
        bool uniform = variable->space == IR_SPACE_UNIFORM &&
                       uniforms < limits->maxUniformBuffersPerShaderStage &&
                       size <= limits->maxUniformBufferBindingSize &&
                       suits_uniform_buffer(variable->type);
        uniforms += uniform;
        t->kernel->plain.bindings[i] = uniform              ? WEBGPU_UNIFORM
                                       : variable->writable ? WEBGPU_WRITABLE
                                                            : WEBGPU_READ_ONLY;
        t->kernel->all_writable.bindings[i] =
            variable->by_value ? t->kernel->plain.bindings[i] : WEBGPU_WRITABLE;
    }
}

static void translate_variant(struct translation *t, const struct ir_kernel *lowered,
                              struct variant *variant) {
    static const WGPUBufferBindingType types[] = {
        [WEBGPU_UNIFORM] = WGPUBufferBindingType_Uniform,
        [WEBGPU_READ_ONLY] = WGPUBufferBindingType_ReadOnlyStorage,
        [WEBGPU_WRITABLE] = WGPUBufferBindingType_Storage,
    };
    variant->text = compile_to_webgpu(&t->arena, lowered, variant->bindings);
    for (uint32_t i = 0; i <= t->kernel->binding_count; i++) {
        enum webgpu_binding binding =
            i < t->kernel->binding_count ? variant->bindings[i] : WEBGPU_UNIFORM;
        variant->slots[i] = (WGPUBindGroupLayoutEntry){
            .binding = i, .visibility = WGPUShaderStage_Compute, .buffer.type = types[binding]};
    }
}

static void translate(void *context) {
    struct translation *t = context;
    bool is_llvmpipe = !strncmp(t->gpu->name, "llvmpipe", strlen("llvmpipe"));
    const struct ir_kernel *lowered = compile_for_webgpu(&t->arena, t->ir, is_llvmpipe);
    uint64_t workgroup_memory = ir_space_size(lowered, IR_SPACE_WORKGROUP);
    if (workgroup_memory > t->gpu->info.max_workgroup_memory)
        arena_fail(&t->arena, WEFT_ERROR_UNSUPPORTED,
                   "with what WebGPU must emulate, '%s' needs %" PRIu64
                   " bytes of workgroup memory, but %s allows %" PRIu64,
                   t->kernel->name, workgroup_memory, t->gpu->id,
                   t->gpu->info.max_workgroup_memory);
    choose_bindings(t, lowered);
    translate_variant(t, lowered, &t->kernel->plain);
    translate_variant(t, lowered, &t->kernel->all_writable);
}

static void make_arrays(void *context) {
    const struct translation *t = context;
    struct webgpu_kernel *kernel = t->kernel;
    struct arena *arena = &kernel->arena;
    size_t count = kernel->binding_count;
    struct variant *variants[] = {&kernel->plain, &kernel->all_writable};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        variants[i]->bindings = ARENA_ARRAY(arena, enum webgpu_binding, count);
        variants[i]->slots = ARENA_ARRAY(arena, WGPUBindGroupLayoutEntry, count + 1);
    }
    kernel->entries = ARENA_ARRAY(arena, WGPUBindGroupEntry, count + 1);
    kernel->parameters = ARENA_ARRAY(arena, struct parameter, count);
    kernel->own_bytes = webgpu_hidden_bytes(count);
    for (size_t i = 0; i < count; i++) {
        const struct ir_variable *variable = &t->ir->variables.items[i];
        if (variable->by_value) {
            uint64_t offset = round_up(kernel->own_bytes, t->gpu->info.binding_alignment);
            kernel->parameters[i].offset = offset;
            kernel->own_bytes = offset + round_up(variable->type->size, WEBGPU_GRAIN);
        }
    }
    kernel->wanted = arena_alloc(arena, kernel->own_bytes, 1);
    kernel->uploaded = arena_alloc(arena, kernel->own_bytes, 1);
}

static void keep_text(void *context) {
    struct webgpu_kernel *kernel = context;
    const char *text = kernel->all_writable.text;
    kernel->all_writable.text = arena_copy(&kernel->arena, text, strlen(text));
}

static void release_variant(struct variant *variant) {
    if (variant->pipeline)
        wgpu.ComputePipelineRelease(variant->pipeline);
    if (variant->layout)
        wgpu.BindGroupLayoutRelease(variant->layout);
    variant->pipeline = NULL;
    variant->layout = NULL;
}

/* An object whose making failed is still one, and what is made of it fails in turn. */
static weft_status build_variant(const struct webgpu *gpu, const struct webgpu_kernel *kernel,
                                 struct variant *variant) {
    WGPUShaderSourceWGSL source = {{NULL, WGPUSType_ShaderSourceWGSL},
                                   {variant->text, WGPU_STRLEN}};
    WGPUShaderModule module =
        wgpu.DeviceCreateShaderModule(gpu->device, &(WGPUShaderModuleDescriptor){&source.chain});
    WGPUBindGroupLayoutDescriptor slots = {.entryCount = kernel->binding_count + 1,
                                           .entries = variant->slots};
    variant->layout = wgpu.DeviceCreateBindGroupLayout(gpu->device, &slots);
    WGPUPipelineLayoutDescriptor groups = {.bindGroupLayoutCount = 1,
                                           .bindGroupLayouts = &variant->layout};
    WGPUComputePipelineDescriptor pipeline = {
        .layout = wgpu.DeviceCreatePipelineLayout(gpu->device, &groups),
        .compute = {.module = module, .entryPoint = {WEBGPU_KERNEL_NAME, WGPU_STRLEN}},
    };
    variant->pipeline = wgpu.DeviceCreateComputePipeline(gpu->device, &pipeline);
    wgpu.PipelineLayoutRelease(pipeline.layout);
    wgpu.ShaderModuleRelease(module);
    weft_status status = wgpu_take_error();
    if (status == WEFT_OK)
        return WEFT_OK;
    release_variant(variant);
    return FAIL(status, "%s cannot compile '%s': %s", gpu->id, kernel->name, weft_last_error());
}

static weft_status build(struct webgpu *gpu, struct translation *t) {
    struct webgpu_kernel *kernel = t->kernel;
    TRY(arena_run(&kernel->arena, make_arrays, t));
    TRY(arena_run(&t->arena, translate, t));
    TRY(arena_run(&kernel->arena, keep_text, kernel));
    WGPUBufferUsage usage =
        WGPUBufferUsage_Uniform | WGPUBufferUsage_Storage | WGPUBufferUsage_CopyDst;
    TRY(webgpu_create_buffer(gpu, kernel->own_bytes, usage, &kernel->own));
    return build_variant(gpu, kernel, &kernel->plain);
}

weft_status webgpu_compile(struct backend_device *device, const struct ir_kernel *ir,
                           struct backend_kernel **out_kernel, const char **note) {
    struct webgpu *gpu = (struct webgpu *)device;
    TRY(webgpu_check_usable(gpu));
    struct webgpu_kernel *kernel = memory_zeroed(sizeof *kernel);
    if (!kernel)
        return FAIL_MEMORY();
    kernel->name = ir->entry.name;
    kernel->binding_count = ir->entry.binding_count;
    struct translation t = {.gpu = gpu, .ir = ir, .kernel = kernel};
    weft_status status = build(gpu, &t);
    kernel->plain.text = NULL;
    arena_free(&t.arena);
    if (status != WEFT_OK) {
        webgpu_drop_kernel(device, (struct backend_kernel *)kernel);
        return status;
    }
    *out_kernel = (struct backend_kernel *)kernel;
    *note = NULL;
    return WEFT_OK;
}

void webgpu_drop_kernel(struct backend_device *device, struct backend_kernel *dropped) {
    struct webgpu_kernel *kernel = (struct webgpu_kernel *)dropped;
    if (webgpu_is_usable((struct webgpu *)device)) {
        release_variant(&kernel->plain);
        release_variant(&kernel->all_writable);
        if (kernel->own)
            wgpu.BufferRelease(kernel->own);
    }
    arena_free(&kernel->arena);
    memory_free(kernel);
}

static bool mixes_uses(const struct webgpu_kernel *kernel, const struct backend_range *ranges) {
    const enum webgpu_binding *bindings = kernel->plain.bindings;
    for (size_t i = 0; i < kernel->binding_count; i++)
        for (size_t j = 0; bindings[i] == WEBGPU_WRITABLE && j < kernel->binding_count; j++)
            if (bindings[j] != WEBGPU_WRITABLE && ranges[i].memory == ranges[j].memory)
                return true;
    return false;
}

/* A range may grow into its buffer's padding, since the kernel is told its true length. */
static WGPUBindGroup bind(const struct webgpu *gpu, struct webgpu_kernel *kernel,
                          const struct variant *variant, const struct backend_range *ranges) {
    uint32_t count = (uint32_t)kernel->binding_count;
    for (uint32_t i = 0; i < count; i++) {
        struct parameter parameter = kernel->parameters[i];
        WGPUBindGroupEntry *entry = &kernel->entries[i];
        *entry = (WGPUBindGroupEntry){NULL, i, kernel->own, parameter.offset, parameter.size};
        if (ranges[i].memory) {
            entry->buffer = webgpu_buffer_of(&ranges[i]);
            entry->offset = ranges[i].offset;
        }
        if (ranges[i].memory && variant->bindings[i] != WEBGPU_UNIFORM)
            entry->size = round_up(ranges[i].size, WEBGPU_GRAIN);
    }
    kernel->entries[count] =
        (WGPUBindGroupEntry){NULL, count, kernel->own, 0, webgpu_hidden_bytes(count)};
    WGPUBindGroupDescriptor descriptor = {
        .layout = variant->layout, .entryCount = count + 1, .entries = kernel->entries};
    return wgpu.DeviceCreateBindGroup(gpu->device, &descriptor);
}

static weft_status fill_own_buffer(const struct webgpu *gpu, struct webgpu_kernel *kernel,
                                   const struct command *command) {
    uint32_t *words = (uint32_t *)kernel->wanted;
    memcpy(words, command->dispatch.base, sizeof command->dispatch.base);
    memcpy(words + 3, command->dispatch.grid, sizeof command->dispatch.grid);
    for (size_t i = 0; i < kernel->binding_count; i++) {
        const struct backend_range *range = &command->dispatch.bindings[i];
        struct parameter parameter = kernel->parameters[i];
        words[6 + i] = command->dispatch.lengths[i];
        if (!range->memory)
            memcpy(kernel->wanted + parameter.offset, range_on_host(range),
                   MIN(range->size, parameter.size));
    }
    if (!memcmp(kernel->wanted, kernel->uploaded, kernel->own_bytes))
        return WEFT_OK;
    wgpu.QueueWriteBuffer(gpu->queue, kernel->own, 0, kernel->wanted, kernel->own_bytes);
    TRY(wgpu_take_error());
    memcpy(kernel->uploaded, kernel->wanted, kernel->own_bytes);
    return WEFT_OK;
}

weft_status webgpu_dispatch(struct webgpu *gpu, const struct command *command) {
    struct webgpu_kernel *kernel = (struct webgpu_kernel *)command->dispatch.kernel;
    const struct backend_range *ranges = command->dispatch.bindings;
    const uint32_t *groups = command->dispatch.groups;
    struct variant *variant = mixes_uses(kernel, ranges) ? &kernel->all_writable : &kernel->plain;
    if (!variant->pipeline)
        TRY(build_variant(gpu, kernel, variant));
    TRY(fill_own_buffer(gpu, kernel, command));
    WGPUBindGroup group = bind(gpu, kernel, variant, ranges);
    WGPUCommandEncoder encoder = wgpu.DeviceCreateCommandEncoder(gpu->device, NULL);
    WGPUComputePassEncoder pass = wgpu.CommandEncoderBeginComputePass(encoder, NULL);
    wgpu.ComputePassEncoderSetPipeline(pass, variant->pipeline);
    wgpu.ComputePassEncoderSetBindGroup(pass, 0, group, 0, NULL);
    wgpu.ComputePassEncoderDispatchWorkgroups(pass, groups[0], groups[1], groups[2]);
    wgpu.ComputePassEncoderEnd(pass);
    wgpu.ComputePassEncoderRelease(pass);
    weft_status status = webgpu_submit_encoded(gpu, encoder, 0);
    wgpu.BindGroupRelease(group);
    return status;
}
