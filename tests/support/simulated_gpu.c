#include "support/simulated_gpu.h"

#include "base/error.h"
#include "runtime/objects.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct simulation simulation;

/* A submission with its own copy of all that need not outlive the call. */
struct queued {
    struct queued *next;
    struct submission submission;
    struct command commands[];
};

struct gpu {
    struct backend_device *cpu;
    uint64_t cpu_ticket;
    struct mutex lock;
    struct queued *first[QUEUE_COUNT], *last[QUEUE_COUNT];
    uint64_t finished[QUEUE_COUNT];
    atomic_bool lost;
};

static weft_status may_fail(struct gpu *gpu) {
    if (++simulation.calls != simulation.failing_call)
        return gpu && gpu->lost ? FAIL(WEFT_ERROR_DEVICE, "simulated loss") : WEFT_OK;
    if (gpu && simulation.failure == WEFT_ERROR_DEVICE)
        gpu->lost = true;
    return FAIL(simulation.failure, "simulated failure");
}

static void *copy_of(const void *bytes, size_t size) {
    return memcpy(malloc(size + 1), size ? bytes : "", size);
}

static void keep_dispatch(struct command *command) {
    size_t count = command->dispatch.entry->binding_count;
    struct backend_range *ranges = copy_of(command->dispatch.bindings, count * sizeof *ranges);
    for (size_t i = 0; i < count; i++)
        if (!ranges[i].memory)
            ranges[i].host = copy_of(ranges[i].host, ranges[i].size);
    command->dispatch.bindings = ranges;
    command->dispatch.lengths = copy_of(command->dispatch.lengths, count * sizeof(uint32_t));
    command->dispatch.entry = copy_of(command->dispatch.entry, sizeof(weft_entry));
}

static void free_queued(struct queued *queued) {
    for (struct command *command = queued->commands;
         command < queued->commands + queued->submission.count; command++) {
        if (command->kind != COMMAND_DISPATCH)
            continue;
        for (size_t i = 0; i < command->dispatch.entry->binding_count; i++)
            if (!command->dispatch.bindings[i].memory)
                free(command->dispatch.bindings[i].host);
        free((void *)command->dispatch.bindings);
        free((void *)command->dispatch.lengths);
        free((void *)command->dispatch.entry);
    }
    free(queued);
}

static bool separates(const struct command *command) {
    return command->kind == COMMAND_BARRIER || command->kind == COMMAND_TIMESTAMP;
}

static void run_backwards(struct gpu *gpu, const struct command *commands, size_t count) {
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1;
             end < count && !separates(&commands[start]) && !separates(&commands[end]);)
            end++;
        for (size_t i = end; i-- > start && !gpu->lost;) {
            struct submission one = {
                .ticket = ++gpu->cpu_ticket, .commands = &commands[i], .count = 1};
            gpu->lost = cpu_backend.submit(gpu->cpu, &one) != WEFT_OK;
            if (gpu->lost)
                fprintf(stderr, "the simulated GPU failed: %s\n", weft_last_error());
        }
    }
}

static void run_up_to(struct gpu *gpu, enum queue queue, uint64_t ticket) {
    while (gpu->finished[queue] < ticket && gpu->first[queue]) {
        struct queued *queued = gpu->first[queue];
        for (enum queue other = 0; other < QUEUE_COUNT; other++)
            run_up_to(gpu, other, queued->submission.after.of[other]);
        run_backwards(gpu, queued->commands, queued->submission.count);
        gpu->first[queue] = queued->next;
        gpu->finished[queue] = queued->submission.ticket;
        free_queued(queued);
    }
}

static weft_status gpu_submit(struct backend_device *device, const struct submission *submission) {
    enum { LONGEST_QUEUE = 1024 };
    struct gpu *gpu = (struct gpu *)device;
    enum queue queue = submission->queue;
    TRY(may_fail(gpu));
    struct queued *queued = calloc(1, sizeof *queued + submission->count * sizeof(struct command));
    queued->submission = *submission;
    for (size_t i = 0; i < submission->count; i++) {
        queued->commands[i] = submission->commands[i];
        simulation.barriers += queued->commands[i].kind == COMMAND_BARRIER;
        if (queued->commands[i].kind == COMMAND_DISPATCH)
            keep_dispatch(&queued->commands[i]);
    }
    simulation.submissions[queue]++;
    mutex_lock(&gpu->lock);
    *(gpu->first[queue] ? &gpu->last[queue]->next : &gpu->first[queue]) = queued;
    gpu->last[queue] = queued;
    run_up_to(gpu, queue, submission->ticket - MIN(submission->ticket, LONGEST_QUEUE));
    mutex_unlock(&gpu->lock);
    return WEFT_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table's signature */
static weft_status gpu_wait(struct backend_device *device, enum queue queue, uint64_t *ticket,
                            double seconds) {
    struct gpu *gpu = (struct gpu *)device;
    /* A wait has no way to fail but by losing the device. */
    if (may_fail(gpu) != WEFT_OK)
        gpu->lost = true;
    mutex_lock(&gpu->lock);
    if (seconds > 0)
        run_up_to(gpu, queue, *ticket);
    bool finished = gpu->finished[queue] >= *ticket;
    mutex_unlock(&gpu->lock);
    return gpu->lost  ? FAIL(WEFT_ERROR_DEVICE, "simulated loss")
           : finished ? WEFT_OK
                      : WEFT_ERROR_TIMEOUT;
}

static weft_status gpu_open(const char *which, struct backend_device **device,
                            weft_device_info *info, struct backend_limits *limits) {
    struct backend_device *cpu;
    TRY(may_fail(NULL));
    TRY(cpu_backend.open(which, &cpu, info, limits));
    struct gpu *gpu = calloc(1, sizeof *gpu);
    gpu->cpu = cpu;
    mutex_init(&gpu->lock);
    info->id = info->backend = SIMULATED_GPU_ID;
    info->kind = WEFT_DEVICE_DISCRETE_GPU;
    info->binding_alignment = 256;
    *limits = (struct backend_limits){{65535, 65535, 65535}, 128, true, true};
    *device = (struct backend_device *)gpu;
    simulation.live_objects++;
    return WEFT_OK;
}

static void gpu_close(struct backend_device *device) {
    struct gpu *gpu = (struct gpu *)device;
    gpu->lost = true;
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
        run_up_to(gpu, queue, UINT64_MAX);
    cpu_backend.close(gpu->cpu);
    free(gpu);
    simulation.live_objects--;
}

static int64_t bytes_of(const struct backend_memory *memory) {
    return memory->kind <= MEMORY_STAGING ? (int64_t)memory->size : 0;
}

static weft_status gpu_alloc(struct backend_device *device, struct backend_memory *memory) {
    struct gpu *gpu = (struct gpu *)device;
    TRY(may_fail(gpu));
    if (simulation.memory &&
        (uint64_t)(simulation.live_bytes + bytes_of(memory)) > simulation.memory)
        return FAIL(WEFT_ERROR_MEMORY, "the simulated GPU is full");
    TRY(cpu_backend.alloc(gpu->cpu, memory));
    memset(memory->host, 0xa5, (size_t)MIN(bytes_of(memory), 4 << 20));
    simulation.live_objects++;
    simulation.live_bytes += bytes_of(memory);
    return WEFT_OK;
}

static void gpu_free(struct backend_device *device, struct backend_memory *memory) {
    simulation.live_objects--;
    simulation.live_bytes -= bytes_of(memory);
    cpu_backend.free(((struct gpu *)device)->cpu, memory);
}

static weft_status gpu_compile(struct backend_device *device, const struct ir_kernel *ir,
                               struct backend_kernel **kernel, const char **note) {
    struct gpu *gpu = (struct gpu *)device;
    TRY(may_fail(gpu));
    TRY(cpu_backend.compile(gpu->cpu, ir, kernel, note));
    simulation.compilations++;
    simulation.live_objects++;
    return WEFT_OK;
}

static void gpu_drop_kernel(struct backend_device *device, struct backend_kernel *kernel) {
    cpu_backend.drop_kernel(((struct gpu *)device)->cpu, kernel);
    simulation.live_objects--;
}

static weft_status gpu_bake(struct backend_device *device, const struct command *commands,
                            size_t count, struct backend_baked **baked) {
    (void)commands, (void)count;
    TRY(may_fail((struct gpu *)device));
    *baked = malloc(1);
    simulation.bakes++;
    simulation.live_objects++;
    return WEFT_OK;
}

static void gpu_drop_baked(struct backend_device *device, struct backend_baked *baked) {
    (void)device;
    free(baked);
    simulation.live_objects--;
}

static weft_status gpu_timestamps(struct backend_device *device,
                                  const struct backend_memory *memory, uint32_t count,
                                  double *seconds) {
    struct gpu *gpu = (struct gpu *)device;
    TRY(may_fail(gpu));
    return cpu_backend.timestamps(gpu->cpu, memory, count, seconds);
}

static struct debugger *gpu_debugger(struct backend_device *device) {
    return cpu_backend.debugger(((struct gpu *)device)->cpu);
}

weft_status simulated_gpu_open(uint64_t budget, weft_device **out_device) {
    static const struct backend backend = {
        .name = SIMULATED_GPU_ID,
        .open = gpu_open,
        .close = gpu_close,
        .alloc = gpu_alloc,
        .free = gpu_free,
        .compile = gpu_compile,
        .drop_kernel = gpu_drop_kernel,
        .bake = gpu_bake,
        .drop_baked = gpu_drop_baked,
        .submit = gpu_submit,
        .wait = gpu_wait,
        .timestamps = gpu_timestamps,
        .debugger = gpu_debugger,
    };
    *out_device = NULL;
    return device_open_backend(&backend, "interp", &(struct restrictions){.budget = budget},
                               out_device);
}
