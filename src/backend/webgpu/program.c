/* WGSL text as a pipeline of wgpu's. */
#include "backend/webgpu/device.h"
#include "base/error.h"
#include "base/memory.h"

static weft_status create_layout(const struct webgpu *gpu, const enum webgpu_binding *bindings,
                                 size_t count, WGPUBindGroupLayout *layout) {
    static const WGPUBufferBindingType types[] = {
        [WEBGPU_UNIFORM] = WGPUBufferBindingType_Uniform,
        [WEBGPU_READ_ONLY] = WGPUBufferBindingType_ReadOnlyStorage,
        [WEBGPU_WRITABLE] = WGPUBufferBindingType_Storage,
    };
    WGPUBindGroupLayoutEntry *entries = memory_alloc(count * sizeof *entries);
    if (!entries)
        return FAIL_MEMORY();
    for (uint32_t i = 0; i < count; i++)
        entries[i] = (WGPUBindGroupLayoutEntry){
            .binding = i, .visibility = WGPUShaderStage_Compute, .buffer.type = types[bindings[i]]};
    WGPUBindGroupLayoutDescriptor descriptor = {.entryCount = count, .entries = entries};
    *layout = wgpu.DeviceCreateBindGroupLayout(gpu->device, &descriptor);
    memory_free(entries);
    return WEFT_OK;
}

/* An object whose making failed is still one, and what is made of it fails in turn. */
weft_status webgpu_program_build(const struct webgpu *gpu, const char *text, const char *entry,
                                 const enum webgpu_binding *bindings, size_t count,
                                 struct webgpu_program *program) {
    TRY(create_layout(gpu, bindings, count, &program->layout));
    WGPUShaderSourceWGSL source = {{NULL, WGPUSType_ShaderSourceWGSL}, {text, WGPU_STRLEN}};
    WGPUShaderModule module =
        wgpu.DeviceCreateShaderModule(gpu->device, &(WGPUShaderModuleDescriptor){&source.chain});
    WGPUPipelineLayoutDescriptor groups = {.bindGroupLayoutCount = 1,
                                           .bindGroupLayouts = &program->layout};
    WGPUComputePipelineDescriptor pipeline = {
        .layout = wgpu.DeviceCreatePipelineLayout(gpu->device, &groups),
        .compute = {.module = module, .entryPoint = {entry, WGPU_STRLEN}},
    };
    program->pipeline = wgpu.DeviceCreateComputePipeline(gpu->device, &pipeline);
    wgpu.PipelineLayoutRelease(pipeline.layout);
    wgpu.ShaderModuleRelease(module);
    weft_status status = wgpu_take_error();
    if (status != WEFT_OK)
        webgpu_program_release(gpu, program);
    return status;
}

void webgpu_program_release(const struct webgpu *gpu, struct webgpu_program *program) {
    if (program->pipeline && !gpu->lost) {
        wgpu.ComputePipelineRelease(program->pipeline);
        wgpu.BindGroupLayoutRelease(program->layout);
    }
    *program = (struct webgpu_program){0};
}
