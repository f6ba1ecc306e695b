#include "backend/cpu/grid.h"

#include "backend/cpu/debug/watch.h"
#include "backend/cpu/kernel.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/pool.h"
#include "compiler/passes/passes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A thread is woken for no less work than the first, and takes about the second at a time. */
static const double least_share_seconds = 40e-6, piece_seconds = 200e-6;

/* One that is awake already is worth a smaller share. */
static const double least_awake_seconds = 10e-6;

/* An output this large has left the cache before anyone reads it. */
enum { STREAMED_BYTES = 16 << 20, STREAMED_INVOCATIONS = 1 << 20 };

/* Units are invocations for a flat gang, and otherwise workgroups. They are numbered along the
 * gang's axis first, and handed out in ascending order. */
struct job {
    struct cpu_kernel *kernel;
    struct launch launch;
    uint32_t origin[3];
    uint64_t extent[3];
    uint64_t total, piece;
    char *scratch;
    uint64_t scratch_stride;
    uint64_t done_by_caller;
    double caller_seconds;
    struct watch *watch; /* NULL unless the kernel is being debugged */
    _Alignas(CACHE_LINE) atomic_uint_fast64_t next;
};

static void run_piece(struct job *job, unsigned worker, uint64_t unit, uint64_t end) {
    char *scratch = job->scratch + worker * job->scratch_stride;
    struct cpu_kernel *kernel = job->kernel;
    unsigned axis = kernel->program.layout.axis;
    launch_function *compiled = atomic_load_explicit(&kernel->compiled, memory_order_acquire);
    while (unit < end) {
        uint64_t row = unit / job->extent[axis], along = unit % job->extent[axis];
        unsigned count = (unsigned)MIN(end - unit, job->extent[axis] - along), first[3];
        for (unsigned i = 0; i < 3; i++) {
            first[i] = job->origin[i] + (unsigned)(i == axis ? along : row % job->extent[i]);
            row /= i == axis ? 1 : job->extent[i];
        }
        if (compiled)
            compiled(&job->launch, scratch, first, count);
        else
            run_program(&kernel->program, &job->launch, scratch, first, count,
                        job->watch ? &job->watch->watchers[worker] : NULL);
        unit += count;
    }
}

static void work(void *context, unsigned worker) {
    struct job *job = context;
    for (;;) {
        uint64_t unit = atomic_fetch_add_explicit(&job->next, job->piece, memory_order_relaxed);
        if (unit >= job->total || (job->watch && job->watch->stopped))
            return;
        uint64_t end = MIN(unit + job->piece, job->total);
        double started = worker ? 0 : clock_seconds();
        run_piece(job, worker, unit, end);
        if (worker == 0) {
            double seconds = clock_seconds() - started;
            job->done_by_caller += end - unit;
            job->caller_seconds += seconds;
            if (job->kernel->promotion)
                cpu_kernel_promote(job->kernel, seconds);
        }
    }
}

/* Work in place has just read the lines that it writes. */
static bool overlaps_another(const struct backend_range *ranges, uint32_t count, uint32_t index) {
    uintptr_t start = (uintptr_t)range_on_host(&ranges[index]);
    for (uint32_t i = 0; i < count; i++) {
        uintptr_t other = (uintptr_t)range_on_host(&ranges[i]);
        if (i != index && ranges_overlap(start, ranges[index].size, other, ranges[i].size))
            return true;
    }
    return false;
}

static void bind_buffers(struct job *job, const struct command *command, double invocations) {
    struct cpu_kernel *kernel = job->kernel;
    const struct backend_range *ranges = command->dispatch.bindings;
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
        kernel->memory[i] = range_on_host(&ranges[i]);
        kernel->streamed[i] = (char)(kernel->only_written[i] && ranges[i].size >= STREAMED_BYTES &&
                                     invocations >= STREAMED_INVOCATIONS &&
                                     !overlaps_another(ranges, kernel->binding_count, i));
    }
    job->launch = (struct launch){kernel->memory, command->dispatch.lengths, kernel->streamed,
                                  .math = kernel->math};
    const uint32_t *indirect = command->dispatch.indirect;
    memcpy(job->launch.group_count, indirect ? indirect : command->dispatch.grid,
           sizeof job->launch.group_count);
}

/* Returns the threads that the job is worth. */
static unsigned divide_work(struct job *job, double unit_seconds) {
    enum { PIECES_FOR_EACH = 8, LARGEST_PIECE = 1 << 30 };
    const struct gang_layout *layout = &job->kernel->program.layout;
    double seconds = (double)job->total * unit_seconds;
    bool is_awake = seconds >= 2 * least_awake_seconds && pool_is_awake();
    double shares = seconds / (is_awake ? least_awake_seconds : least_share_seconds);
    unsigned threads = shares < 2 ? 1 : (unsigned)MIN(shares, pool_size());
    uint64_t piece = (uint64_t)MIN(piece_seconds / unit_seconds, LARGEST_PIECE);
    if (threads > 1)
        piece = MIN(piece, job->total / threads / PIECES_FOR_EACH);
    uint64_t multiple = !layout->flat                                        ? 1
                        : job->total / threads < 2 * (uint64_t)layout->lanes ? LANE_MULTIPLE
                                                                             : layout->lanes;
    job->piece = round_up(MAX(piece, 1), multiple);
    return (unsigned)MIN(threads, divide_up(job->total, job->piece));
}

static weft_status reserve(struct worker_memory *memory, uint64_t size) {
    if (size <= memory->size)
        return WEFT_OK;
    /* Another thread may fork here, and the child must not find freed memory. */
    void *old = memory->bytes;
    *memory = (struct worker_memory){0};
    memory_free(old);
    memory->bytes = memory_aligned(size);
    memory->size = memory->bytes ? size : 0;
    return memory->bytes ? WEFT_OK
                         : FAIL(WEFT_ERROR_MEMORY,
                                "out of host memory for the kernel's own %" PRIu64 " bytes", size);
}

static weft_status run_watched(struct job *job, const struct command *command, unsigned threads) {
    struct cpu_kernel *kernel = job->kernel;
    double timeout = kernel->debugger->timeout;
    struct watch watch = {.subject = kernel->subject,
                          .program = &kernel->program,
                          .deadline = timeout > 0 ? clock_seconds() + timeout : INFINITY};
    memcpy(watch.workgroup_size, kernel->workgroup_size, sizeof watch.workgroup_size);
    memcpy(watch.grid, job->launch.group_count, sizeof watch.grid);
    weft_status status = watch_begin(&watch, command->dispatch.bindings, threads);
    if (status == WEFT_OK) {
        job->watch = &watch;
        pool_run(threads, work, job);
        job->watch = NULL;
        status = debugger_conclude(kernel->debugger, &watch);
    }
    watch_free(&watch);
    return status;
}

weft_status run_grid(const struct command *command, struct worker_memory *memory) {
    struct cpu_kernel *kernel = (struct cpu_kernel *)command->dispatch.kernel;
    struct job job = {kernel, .total = 1};
    bool flat = kernel->program.layout.flat;
    const uint32_t *indirect = command->dispatch.indirect;
    const uint32_t *groups = indirect ? indirect : command->dispatch.groups;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t scale = flat ? kernel->workgroup_size[axis] : 1;
        job.origin[axis] = command->dispatch.base[axis] * scale;
        job.extent[axis] = (uint64_t)groups[axis] * scale;
        /* Only counts that were read from a buffer can be none, or too many. */
        if (!groups[axis] || groups[axis] > most_indirect_groups(kernel->workgroup_size[axis]) ||
            __builtin_mul_overflow(job.total, job.extent[axis], &job.total))
            return WEFT_OK;
    }
    double unit_invocations = flat ? 1 : kernel->program.threads;
    bind_buffers(&job, command, (double)job.total * unit_invocations);
    unsigned threads = divide_work(&job, kernel->seconds_per_invocation * unit_invocations);

    /* Prefetchers reach across lines, so workers keep a page apart. */
    job.scratch_stride = round_up(kernel->scratch_bytes, 4096) + 4096;
    /* For as many as the grid could ever get, since `threads` depends on timing, and a dispatch
     * that is repeated must not allocate. What no thread uses is never touched. */
    uint64_t most_pieces = divide_up(job.total, flat ? LANE_MULTIPLE : 1);
    TRY(reserve(memory, job.scratch_stride * MAX(threads, MIN(most_pieces, pool_size()))));
    job.scratch = memory->bytes;
    if (kernel->subject)
        TRY(run_watched(&job, command, threads));
    else
        pool_run(threads, work, &job);
    if (job.caller_seconds > 0)
        kernel->seconds_per_invocation =
            job.caller_seconds / ((double)job.done_by_caller * unit_invocations);
    return WEFT_OK;
}
