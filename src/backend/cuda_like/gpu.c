/* Devices, memory and the queue. Each open device has one stream. */
#include "backend/cuda_like/gpu.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"
#include "compiler/passes/passes.h"

#include <inttypes.h>
#include <stdio.h>

/* A binding takes 12 bytes of the 4 KiB of parameters, and up to 8 more if it is passed by value.
 */
enum { MAX_BINDINGS = 256, MAX_BY_VALUE_BYTES = 512, BINDING_ALIGNMENT = 16 };

static weft_status read_attributes(struct gpu *gpu) {
    uint32_t values[GPU_ATTRIBUTE_COUNT];
    for (size_t i = 0; i < GPU_ATTRIBUTE_COUNT; i++)
        TRY(GPU_CALL(gpu->driver, device_attribute, (int *)&values[i], gpu->vendor->attributes[i],
                     gpu->handle));
    gpu->info.kind = values[GPU_INTEGRATED] ? WEFT_DEVICE_INTEGRATED_GPU : WEFT_DEVICE_DISCRETE_GPU;
    gpu->info.compute_units = values[GPU_MULTIPROCESSORS];
    gpu->info.max_workgroup_threads = values[GPU_MAX_BLOCK_THREADS];
    gpu->info.max_workgroup_memory = values[GPU_MAX_SHARED_BYTES];
    for (size_t axis = 0; axis < 3; axis++)
        gpu->limits.max_groups[axis] = values[GPU_MAX_GRID_X + axis];
    return WEFT_OK;
}

/* Fills in all that is known without a context, which takes a long time to make. */
static weft_status describe(struct gpu *gpu, const struct gpu_vendor *vendor, uint32_t index) {
    const struct gpu_driver *driver = vendor->driver;
    *gpu = (struct gpu){
        .vendor = vendor,
        .driver = driver,
        .info = {gpu->id, vendor->backend, gpu->name, gpu->capability,
                 .subgroup_size = SUBGROUP_SIZE,
                 .max_binding_size = ((uint64_t)1 << 32) - BINDING_ALIGNMENT,
                 .binding_alignment = BINDING_ALIGNMENT, .max_bindings = MAX_BINDINGS,
                 .features = WEFT_FEATURE_F16 | WEFT_FEATURE_F64 | WEFT_FEATURE_I64 |
                             WEFT_FEATURE_I64_ATOMICS | WEFT_FEATURE_SUBGROUPS |
                             WEFT_FEATURE_TIMESTAMPS,
                 .uuid = gpu->uuid.string},
        .limits.max_by_value_bytes = MAX_BY_VALUE_BYTES,
    };
    size_t memory = 0;
    char uuid[16];
    TRY(GPU_CALL(driver, device_get, &gpu->handle, (int)index));
    TRY(GPU_CALL(driver, device_name, gpu->name, sizeof gpu->name - 1, gpu->handle));
    TRY(GPU_CALL(driver, device_memory, &memory, gpu->handle));
    TRY(GPU_CALL(driver, device_uuid, (gpu_uuid *)uuid, gpu->handle));
    TRY(read_attributes(gpu));
    gpu->uuid = uuid_format(uuid);
    gpu->info.memory = memory;
    snprintf(gpu->id, sizeof gpu->id, "%s:%" PRIu32, vendor->backend, index);
    return vendor->describe(gpu);
}

static weft_status count_gpus(const struct gpu_vendor *vendor, uint32_t *count) {
    vendor->load();
    TRY(gpu_check_loaded(vendor->driver));
    TRY(GPU_CALL(vendor->driver, device_count, (int *)count));
    return *count ? WEFT_OK : FAIL(WEFT_ERROR_UNAVAILABLE, "%s", vendor->no_gpu);
}

void gpu_query(const struct gpu_vendor *vendor, struct backend_survey *survey) {
    uint32_t count = 0;
    if (count_gpus(vendor, &count) != WEFT_OK) {
        survey_add_missing(survey, vendor->backend);
        return;
    }
    for (uint32_t index = 0; index < count; index++) {
        struct gpu *gpu = ARENA_NEW(survey->arena, struct gpu);
        if (describe(gpu, vendor, index) != WEFT_OK) {
            survey_add_missing(survey, vendor->backend);
            continue;
        }
        gpu->info.free_memory = survey->only_to_rank ? 0 : vendor->free_memory(gpu);
        LIST_PUSH(survey->arena, &survey->devices, gpu->info);
    }
}

bool gpu_enter_idle(const struct gpu *gpu) {
    if (gpu->driver->generation != process_generation() || gpu->vendor->enter(gpu) != WEFT_OK)
        return false;
    /* A kernel's failure sticks, so the next wait reports it. */
    gpu->driver->stream_wait(gpu->stream);
    return true;
}

void gpu_close(struct backend_device *device) {
    struct gpu *gpu = (struct gpu *)device;
    if (gpu->stream && gpu_enter_idle(gpu)) {
        gpu->driver->stream_destroy(gpu->stream);
        gpu_leave(gpu);
    }
    if (gpu->context && gpu->driver->generation == process_generation())
        gpu->vendor->release(gpu);
    memory_free(gpu);
}

static weft_status start(struct gpu *gpu) {
    if (gpu->vendor->retain)
        TRY(gpu->vendor->retain(gpu));
    TRY(gpu_enter(gpu));
    weft_status status =
        GPU_CALL(gpu->driver, stream_create, &gpu->stream, GPU_STREAM_NON_BLOCKING);
    size_t available = 0, total;
    if (status == WEFT_OK)
        status = GPU_CALL(gpu->driver, memory_info, &available, &total);
    gpu->info.free_memory = available;
    gpu_leave(gpu);
    return status;
}

static weft_status open_index(struct gpu *gpu, const struct gpu_vendor *vendor, const char *which) {
    uint32_t count = 0, index = 0;
    TRY(device_index_read(which, vendor->backend, UINT32_MAX, &index));
    TRY(count_gpus(vendor, &count));
    TRY(device_index_read(which, vendor->backend, count, &index));
    TRY(describe(gpu, vendor, index));
    return start(gpu);
}

weft_status gpu_open(const struct gpu_vendor *vendor, const char *which,
                     struct backend_device **device, weft_device_info *info,
                     struct backend_limits *limits) {
    struct gpu *gpu = memory_zeroed(sizeof *gpu);
    if (!gpu)
        return FAIL_MEMORY();
    weft_status status = open_index(gpu, vendor, which);
    if (status != WEFT_OK) {
        gpu_close((struct backend_device *)gpu);
        return device_open_failed(status, vendor->backend, which);
    }
    *device = (struct backend_device *)gpu;
    *info = gpu->info;
    *limits = gpu->limits;
    return WEFT_OK;
}

weft_status gpu_alloc(struct backend_device *device, uint64_t size, struct backend_memory *memory) {
    const struct gpu *gpu = (struct gpu *)device;
    gpu_address address = 0;
    TRY(gpu_enter(gpu));
    weft_status status = GPU_CALL(gpu->driver, allocate, &address, size);
    gpu_leave(gpu);
    if (status != WEFT_OK)
        return FAIL(status, "cannot allocate %" PRIu64 " bytes on %s: %s", size, gpu->id,
                    weft_last_error());
    *memory = (struct backend_memory){.handle = address, .size = size};
    return WEFT_OK;
}

void gpu_free(struct backend_device *device, struct backend_memory *memory) {
    const struct gpu *gpu = (struct gpu *)device;
    if (gpu_enter_idle(gpu)) {
        gpu->driver->deallocate(memory->handle);
        gpu_leave(gpu);
    }
}

static weft_status run_copy(const struct gpu *gpu, const struct backend_range *to,
                            const struct backend_range *from) {
    const struct gpu_driver *driver = gpu->driver;
    if (to->memory && from->memory)
        return GPU_CALL(driver, copy, gpu_address_of(to), gpu_address_of(from), to->size,
                        gpu->stream);
    if (to->memory)
        TRY(GPU_CALL(driver, upload, gpu_address_of(to), from->host, to->size, gpu->stream));
    else
        TRY(GPU_CALL(driver, download, to->host, gpu_address_of(from), to->size, gpu->stream));
    /* If the host's memory happens to be pinned, the copy has only been queued so far. */
    return GPU_CALL(driver, stream_wait, gpu->stream);
}

static weft_status run_command(const struct gpu *gpu, const struct command *command) {
    if (command->kind == COMMAND_DISPATCH)
        return gpu_launch(gpu, command);
    if (command->kind == COMMAND_COPY)
        return run_copy(gpu, &command->copy.to, &command->copy.from);
    return GPU_CALL(gpu->driver, fill, gpu_address_of(&command->zero), 0, command->zero.size,
                    gpu->stream);
}

weft_status gpu_submit(struct backend_device *device, const struct command *commands,
                       size_t count) {
    const struct gpu *gpu = (struct gpu *)device;
    TRY(gpu_enter(gpu));
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = run_command(gpu, &commands[i]);
    gpu_leave(gpu);
    return status;
}

weft_status gpu_wait(struct backend_device *device) {
    const struct gpu *gpu = (struct gpu *)device;
    TRY(gpu_enter(gpu));
    weft_status status = GPU_CALL(gpu->driver, stream_wait, gpu->stream);
    gpu_leave(gpu);
    return status;
}
