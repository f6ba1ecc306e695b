/* The CUDA backend's devices, memory and queue. Each open device has one stream. */
#include "backend/cuda/gpu.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_ARCHITECTURE = 70,
    BINDING_ALIGNMENT = 16,
    LONG_PARAMETERS_VERSION = 12010 /* raised a kernel's parameters from 4 KiB to nearly 32 KiB */
};

static weft_status read_attributes(struct gpu *gpu, uint32_t *architecture) {
    uint32_t major, minor, integrated, shared;
    const struct {
        unsigned attribute;
        uint32_t *value;
    } wanted[] = {
        {GPU_CAPABILITY_MAJOR, &major},
        {GPU_CAPABILITY_MINOR, &minor},
        {GPU_INTEGRATED, &integrated},
        {GPU_MAX_SHARED_BYTES, &shared},
        {GPU_MULTIPROCESSORS, &gpu->info.compute_units},
        {GPU_WARP_SIZE, &gpu->info.subgroup_size},
        {GPU_MAX_BLOCK_THREADS, &gpu->info.max_workgroup_threads},
        {GPU_MAX_GRID_X, &gpu->limits.max_groups[0]},
        {GPU_MAX_GRID_Y, &gpu->limits.max_groups[1]},
        {GPU_MAX_GRID_Z, &gpu->limits.max_groups[2]},
    };
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        TRY(GPU_CALL(gpu->driver, device_attribute, (int *)wanted[i].value, wanted[i].attribute,
                     gpu->handle));
    *architecture = 10 * major + minor;
    gpu->info.kind = integrated ? WEFT_DEVICE_INTEGRATED_GPU : WEFT_DEVICE_DISCRETE_GPU;
    gpu->info.max_workgroup_memory = shared;
    return WEFT_OK;
}

/* A binding takes 12 bytes of the parameters, and up to 8 more to align one passed by value. */
static void limit_parameters(struct gpu *gpu) {
    bool roomy = MIN(gpu->driver->version, gpu->compiler.version) >= LONG_PARAMETERS_VERSION;
    gpu->info.max_bindings = roomy ? 1024 : 256;
    gpu->limits.max_by_value_bytes = roomy ? 8192 : 512;
}

/* Fills in all that is known without a context, which takes a long time to make. */
static weft_status describe(struct gpu *gpu, const struct gpu_driver *driver, int index) {
    *gpu = (struct gpu){
        .driver = driver,
        .info = {gpu->id, "cuda", gpu->name, gpu->capability,
                 .max_binding_size = ((uint64_t)1 << 32) - BINDING_ALIGNMENT,
                 .binding_alignment = BINDING_ALIGNMENT,
                 .features = WEFT_FEATURE_F16 | WEFT_FEATURE_F64 | WEFT_FEATURE_I64 |
                             WEFT_FEATURE_I64_ATOMICS | WEFT_FEATURE_SUBGROUPS |
                             WEFT_FEATURE_TIMESTAMPS},
    };
    size_t memory = 0;
    uint32_t architecture = 0;
    char uuid[16];
    TRY(GPU_CALL(driver, device_get, &gpu->handle, index));
    TRY(GPU_CALL(driver, device_name, gpu->name, sizeof gpu->name - 1, gpu->handle));
    TRY(GPU_CALL(driver, device_memory, &memory, gpu->handle));
    TRY(GPU_CALL(driver, device_uuid, (gpu_uuid *)uuid, gpu->handle));
    TRY(read_attributes(gpu, &architecture));
    gpu->uuid = uuid_format(uuid);
    gpu->info.uuid = gpu->uuid.string;
    gpu->info.memory = memory;
    snprintf(gpu->id, sizeof gpu->id, "cuda:%d", index);
    snprintf(gpu->capability, sizeof gpu->capability, "sm_%" PRIu32, architecture);
    if (architecture < OLDEST_ARCHITECTURE)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "%s is %s, and weft needs sm_%d or later", gpu->name,
                    gpu->capability, OLDEST_ARCHITECTURE);
    if (nvrtc_load(&gpu->compiler, driver->version, (int)architecture) != WEFT_OK)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "%s cannot be used: %s", gpu->name, weft_last_error());
    limit_parameters(gpu);
    return WEFT_OK;
}

static weft_status count_gpus(const struct gpu_driver **driver, int *count) {
    TRY(cuda_driver_get(driver));
    TRY(GPU_CALL(*driver, device_count, count));
    return *count ? WEFT_OK : FAIL(WEFT_ERROR_UNAVAILABLE, "the NVIDIA driver sees no GPU");
}

static void cuda_query(struct backend_survey *survey) {
    const struct gpu_driver *driver = NULL;
    int count = 0;
    if (count_gpus(&driver, &count) != WEFT_OK) {
        survey_add_missing(survey, "cuda");
        return;
    }
    for (int index = 0; index < count; index++) {
        struct gpu *gpu = ARENA_NEW(survey->arena, struct gpu);
        if (describe(gpu, driver, index) == WEFT_OK)
            LIST_PUSH(survey->arena, &survey->devices, gpu->info);
        else
            survey_add_missing(survey, "cuda");
    }
}

bool gpu_enter_idle(const struct gpu *gpu) {
    const struct gpu_driver *driver = gpu->driver;
    if (driver->generation != process_generation() ||
        driver->context_push(gpu->context) != GPU_SUCCESS)
        return false;
    driver->stream_wait(gpu->stream); /* a kernel's failure sticks, so the next wait reports it */
    return true;
}

static void gpu_close(struct backend_device *device) {
    struct gpu *gpu = (struct gpu *)device;
    if (gpu->stream && gpu_enter_idle(gpu)) {
        gpu->driver->stream_destroy(gpu->stream);
        gpu_leave(gpu);
    }
    if (gpu->context && gpu->driver->generation == process_generation())
        gpu->driver->context_release(gpu->handle);
    memory_free(gpu);
}

static weft_status start(struct gpu *gpu) {
    gpu_context context;
    TRY(GPU_CALL(gpu->driver, context_retain, &context, gpu->handle));
    gpu->context = context;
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

static weft_status open_index(struct gpu *gpu, const char *which) {
    if (which[strspn(which, "0123456789")])
        return FAIL(WEFT_ERROR_UNAVAILABLE,
                    "no such device: a GPU is named by its index, as cuda:0");
    const struct gpu_driver *driver = NULL;
    int count = 0;
    TRY(count_gpus(&driver, &count));
    long index = strtol(which, NULL, 10);
    if (index >= count)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "no such device: the last one is cuda:%d", count - 1);
    TRY(describe(gpu, driver, (int)index));
    return start(gpu);
}

static weft_status cuda_open(const char *which, struct backend_device **device,
                             weft_device_info *info, struct backend_limits *limits) {
    struct gpu *gpu = memory_zeroed(sizeof *gpu);
    if (!gpu)
        return FAIL_MEMORY();
    weft_status status = open_index(gpu, which);
    if (status != WEFT_OK) {
        gpu_close((struct backend_device *)gpu);
        return FAIL(status, "cannot open device 'cuda%s%s': %s", *which ? ":" : "", which,
                    weft_last_error());
    }
    *device = (struct backend_device *)gpu;
    *info = gpu->info;
    *limits = gpu->limits;
    return WEFT_OK;
}

static weft_status gpu_alloc(struct backend_device *device, uint64_t size,
                             struct backend_memory *memory) {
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

static void gpu_free(struct backend_device *device, struct backend_memory *memory) {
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

static weft_status gpu_submit(struct backend_device *device, const struct command *commands,
                              size_t count) {
    const struct gpu *gpu = (struct gpu *)device;
    TRY(gpu_enter(gpu));
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = run_command(gpu, &commands[i]);
    gpu_leave(gpu);
    return status;
}

static weft_status gpu_wait(struct backend_device *device) {
    const struct gpu *gpu = (struct gpu *)device;
    TRY(gpu_enter(gpu));
    weft_status status = GPU_CALL(gpu->driver, stream_wait, gpu->stream);
    gpu_leave(gpu);
    return status;
}

const struct backend cuda_backend = {
    .name = "cuda",
    .query = cuda_query,
    .open = cuda_open,
    .close = gpu_close,
    .alloc = gpu_alloc,
    .free = gpu_free,
    .compile = gpu_compile,
    .drop_kernel = gpu_drop_kernel,
    .submit = gpu_submit,
    .wait = gpu_wait,
};
