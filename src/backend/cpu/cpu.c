/* The CPU's backend table. */
#include "backend/cpu/kernel.h"
#include "backend/cpu/openblas.h"
#include "backend/cpu/queue.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/processor.h"

#include <inttypes.h>
#include <string.h>

struct cpu_device {
    const struct instruction_set *set;
    enum tier tier;
    struct cpu_queue queue;
    struct debugger debugger;
};

static const char *const tier_ids[] = {"cpu", "cpu:interp", "cpu:native"};

static weft_device_info describe(const struct instruction_set *set, enum tier tier) {
    return (weft_device_info){
        .id = tier_ids[tier],
        .backend = "cpu",
        .name = processor_name(),
        .capability = set->name,
        .kind = WEFT_DEVICE_CPU,
        .compute_units = pool_size(),
        .memory = process_physical_memory(),
        .subgroup_size = SUBGROUP_SIZE,
        .max_workgroup_threads = 1024,
        .max_workgroup_memory = 1 << 20,
        /* Offsets are 32-bit, and a gang's may not wrap between two lanes that are in range. */
        .max_binding_size = ((uint64_t)1 << 32) - (1 << 20),
        .binding_alignment = 16,
        .max_bindings = UINT16_MAX,
        .features = WEFT_FEATURE_F16 | WEFT_FEATURE_F64 | WEFT_FEATURE_I64 |
                    WEFT_FEATURE_I64_ATOMICS | WEFT_FEATURE_SUBGROUPS | WEFT_FEATURE_TIMESTAMPS,
        .free_memory = process_available_memory(),
    };
}

static void cpu_query(struct backend_survey *survey) {
    const struct instruction_set *set;
    struct path compiler;
    if (instruction_set_choose(&set) != WEFT_OK) {
        survey_add_missing(survey, tier_ids[TIER_EITHER]);
        return;
    }
    LIST_PUSH(survey->arena, &survey->devices, describe(set, TIER_EITHER));
    if (native_find_compiler(&compiler) != WEFT_OK)
        survey_add_missing(survey, tier_ids[TIER_NATIVE]);
}

static weft_status choose_tier(const char *which, enum tier *tier) {
    struct path compiler;
    *tier = !strcmp(which, "interp")   ? TIER_INTERPRETED
            : !strcmp(which, "native") ? TIER_NATIVE
                                       : TIER_EITHER;
    if (*tier == TIER_EITHER && *which && strcmp(which, "0") != 0)
        return FAIL(WEFT_ERROR_UNAVAILABLE,
                    "no such device 'cpu:%s': use cpu, cpu:interp or cpu:native", which);
    if (*tier == TIER_NATIVE && native_find_compiler(&compiler) != WEFT_OK)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "cpu:native is unavailable: %s", weft_last_error());
    return WEFT_OK;
}

static weft_status cpu_open(const char *which, struct backend_device **out_device,
                            weft_device_info *info, struct backend_limits *limits) {
    const struct instruction_set *set;
    enum tier tier;
    TRY(choose_tier(which, &tier));
    TRY(instruction_set_choose(&set));
    struct cpu_device *device = memory_zeroed(sizeof *device);
    if (!device)
        return FAIL_MEMORY();
    device->set = set;
    device->tier = tier;
    *out_device = (struct backend_device *)device;
    *info = describe(device->set, device->tier);
    /* With these counts, 64 bits number every invocation of one command. */
    *limits = (struct backend_limits){{1 << 24, 1 << 14, 1 << 14}, UINT32_MAX};
    struct path compiler;
    if (tier != TIER_INTERPRETED && native_find_compiler(&compiler) == WEFT_OK)
        limits->vector_bytes = set->vector_bytes;
    return WEFT_OK;
}

static void cpu_close(struct backend_device *handle) {
    struct cpu_device *device = (struct cpu_device *)handle;
    cpu_queue_close(&device->queue);
    weft_findings_release(device->debugger.findings);
    memory_free(device);
}

static struct debugger *cpu_debugger(struct backend_device *device) {
    return &((struct cpu_device *)device)->debugger;
}

static weft_status cpu_alloc(struct backend_device *device, struct backend_memory *memory) {
    if (memory->kind == MEMORY_IMPORTED)
        return FAIL(WEFT_ERROR_UNSUPPORTED, "a CPU takes host memory through weft_buffer_wrap()");
    uint64_t size = memory->size * (memory->kind == MEMORY_TIMESTAMPS ? sizeof(double) : 1);
    /* The system would promise more, and kill the process when it is used. */
    if (memory->kind != MEMORY_WRAPPED && size <= process_physical_memory())
        memory->host = memory_aligned(size);
    if (!memory->host)
        return FAIL(WEFT_ERROR_MEMORY, "out of host memory for a buffer of %" PRIu64 " bytes",
                    size);
    memory->handle = (uintptr_t)memory->host;
    if (memory->kind == MEMORY_DEVICE && cpu_debugger(device)->sanitizes &&
        !(memory->own = memory_zeroed(size))) {
        memory_free(memory->host);
        return FAIL_MEMORY();
    }
    return WEFT_OK;
}

static void cpu_free(struct backend_device *device, struct backend_memory *memory) {
    (void)device;
    if (memory->kind != MEMORY_WRAPPED)
        memory_free(memory->host);
    memory_free(memory->own);
}

static weft_status cpu_compile(struct backend_device *handle, const struct ir_kernel *ir,
                               struct backend_kernel **out_kernel, const char **note) {
    const struct cpu_device *device = (struct cpu_device *)handle;
    struct cpu_kernel *kernel;
    TRY(cpu_kernel_create(ir, device->set, device->tier, cpu_debugger(handle), &kernel));
    *out_kernel = (struct backend_kernel *)kernel;
    *note = kernel->note;
    return WEFT_OK;
}

static void cpu_drop_kernel(struct backend_device *device, struct backend_kernel *kernel) {
    (void)device;
    cpu_kernel_release((struct cpu_kernel *)kernel);
}

static weft_status cpu_submit(struct backend_device *device, const struct submission *submission) {
    return cpu_queue_submit(&((struct cpu_device *)device)->queue, submission);
}

static weft_status cpu_wait(struct backend_device *device, enum queue queue, uint64_t *ticket,
                            double seconds) {
    (void)queue;
    return cpu_queue_wait(&((struct cpu_device *)device)->queue, ticket, seconds);
}

static weft_status cpu_timestamps(struct backend_device *device,
                                  const struct backend_memory *memory, uint32_t count,
                                  double *seconds) {
    (void)device;
    memcpy(seconds, memory->host, count * sizeof *seconds);
    return WEFT_OK;
}

/* The sanitizer could not follow a library's accesses. */
static const struct product_library *cpu_product_library(struct backend_device *device) {
    return cpu_debugger(device)->sanitizes ? NULL : openblas_load();
}

const struct backend cpu_backend = {
    .name = "cpu",
    .query = cpu_query,
    .open = cpu_open,
    .close = cpu_close,
    .alloc = cpu_alloc,
    .free = cpu_free,
    .compile = cpu_compile,
    .drop_kernel = cpu_drop_kernel,
    .submit = cpu_submit,
    .wait = cpu_wait,
    .timestamps = cpu_timestamps,
    .product_library = cpu_product_library,
    .debugger = cpu_debugger,
};
