/* Making an entry point into a kernel for one device. */
#include "base/error.h"
#include "base/memory.h"
#include "compiler/compiler.h"
#include "runtime/objects.h"

#include <inttypes.h>

struct build {
    struct arena arena; /* holds the IR, which is dropped once the backend has compiled it */
    weft_kernel *kernel;
    weft_kernel_options options;
    struct ir_kernel *ir;
};

static void make_ir(void *context) {
    struct build *build = context;
    build->ir = compile_kernel(&build->arena, build->kernel->module, &build->options);
}

static weft_status check_limit(const weft_kernel *kernel, uint64_t needed, uint64_t allowed,
                               const char *unit) {
    if (needed <= allowed)
        return WEFT_OK;
    return FAIL(WEFT_ERROR_UNSUPPORTED, "'%s' needs %" PRIu64 " %s, but %s allows %" PRIu64,
                kernel->entry.name, needed, unit, kernel->device->info.id, allowed);
}

static weft_status check_limits(const weft_kernel *kernel) {
    const weft_device *device = kernel->device;
    const uint32_t *size = kernel->entry.workgroup_size;
    uint64_t threads;
    if (__builtin_mul_overflow((uint64_t)size[0] * size[1], size[2], &threads))
        threads = UINT64_MAX;
    TRY(check_limit(kernel, threads, device->info.max_workgroup_threads, "threads in a workgroup"));
    TRY(check_limit(kernel, kernel->info.workgroup_memory, device->info.max_workgroup_memory,
                    "bytes of workgroup memory"));
    return check_limit(kernel, kernel->entry.binding_count, device->info.max_bindings, "bindings");
}

static weft_status check_features(const weft_kernel *kernel, const struct ir_kernel *ir) {
    const weft_device *device = kernel->device;
    uint32_t lacking = compile_needed_features(ir) & ~device->info.features;
    if (!lacking)
        return WEFT_OK;
    weft_feature first = (weft_feature)(lacking & -lacking);
    return FAIL(WEFT_ERROR_UNSUPPORTED, "'%s' needs %s, which %s (%s) %s", kernel->entry.name,
                weft_feature_name(first), device->info.id, device->info.name,
                first & device->disabled_features ? "has had switched off" : "lacks");
}

static void mark_by_value(struct ir_kernel *ir, uint64_t room) {
    for (size_t i = 0; i < ir->entry.binding_count; i++) {
        struct ir_variable *variable = &ir->variables.items[i];
        uint64_t size = round_up(variable->type->size, BUFFER_PADDING);
        if (variable->space == IR_SPACE_UNIFORM && size <= room) {
            variable->by_value = true;
            room -= size;
        }
    }
}

static void make_binding_arrays(void *context) {
    const struct build *build = context;
    weft_kernel *kernel = build->kernel;
    struct arena *arena = &kernel->arena;
    size_t count = kernel->entry.binding_count;
    const weft_binding **bindings = ARENA_ARRAY(arena, const weft_binding *, count);
    kernel->by_value = ARENA_ARRAY(arena, bool, count);
    kernel->operands = ARENA_ARRAY(arena, struct kernel_operand, count);
    kernel->ranges = ARENA_ARRAY(arena, struct backend_range, count);
    kernel->in_place = ARENA_ARRAY(arena, struct backend_memory, count);
    kernel->lengths = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        bindings[i] = kernel->entry.bindings[i];
        kernel->by_value[i] = build->ir->variables.items[i].by_value;
    }
    kernel->entry.bindings = bindings;
}

static weft_status build_kernel(struct build *build, bool uniforms_by_value) {
    weft_kernel *kernel = build->kernel;
    weft_device *device = kernel->device;
    TRY(arena_run(&build->arena, make_ir, build));
    kernel->entry = build->ir->entry;
    kernel->info.entry = &kernel->entry;
    kernel->info.workgroup_memory = ir_space_size(build->ir, IR_SPACE_WORKGROUP);
    TRY(check_limits(kernel));
    TRY(check_features(kernel, build->ir));
    build->ir->device_features = device->info.features;
    if (uniforms_by_value)
        mark_by_value(build->ir, device->limits.max_by_value_bytes);
    TRY(arena_run(&kernel->arena, make_binding_arrays, build));
    struct backend_kernel *native;
    TRY(device->backend->compile(device->native, build->ir, &native, &kernel->info.note));
    kernel->native = native;
    return WEFT_OK;
}

static weft_status create(weft_device *device, weft_module *module,
                          const weft_kernel_options *options, bool uniforms_by_value,
                          weft_kernel **out_kernel) {
    struct build build = {0};
    TRY(options_read(&build.options, sizeof build.options, options));
    weft_kernel *kernel = build.kernel = memory_zeroed(sizeof *kernel);
    if (!kernel)
        return FAIL_MEMORY();
    device_retain(device);
    module_retain(module);
    kernel->device = device;
    kernel->module = module;
    weft_status status = build_kernel(&build, uniforms_by_value);
    arena_free(&build.arena);
    if (status == WEFT_OK)
        *out_kernel = kernel;
    else
        weft_kernel_release(kernel);
    return status;
}

weft_status weft_kernel_create(weft_device *device, weft_module *module,
                               const weft_kernel_options *options, weft_kernel **out_kernel) {
    REQUIRE(out_kernel);
    *out_kernel = NULL;
    REQUIRE(device);
    REQUIRE(module);
    return create(device, module, options, false, out_kernel);
}

weft_status kernel_create_by_value(weft_device *device, weft_module *module,
                                   const weft_kernel_options *options, weft_kernel **out_kernel) {
    *out_kernel = NULL;
    return create(device, module, options, true, out_kernel);
}

void weft_kernel_release(weft_kernel *kernel) {
    if (!kernel)
        return;
    if (kernel->native)
        kernel->device->backend->drop_kernel(kernel->device->native, kernel->native);
    weft_module_release(kernel->module);
    weft_device_release(kernel->device);
    arena_free(&kernel->arena);
    memory_free(kernel);
}

const weft_kernel_info *weft_kernel_get_info(const weft_kernel *kernel) {
    return kernel ? &kernel->info : NULL;
}

bool kernel_is_by_value(const weft_kernel *kernel, size_t index) {
    return kernel->by_value[index];
}
