/* Compiling CUDA source, or finding it compiled in the disk cache. */
#include "backend/cuda/nvrtc.h"
#include "base/cache.h"
#include "base/text.h"

#include <string.h>

struct job {
    struct arena *arena;
    const struct nvrtc *nvrtc;
    const char *source, *option, *key;
    struct cache_entry entry;
    rtc_program program;
    struct nvrtc_image image;
};

static const char *read_log(const struct job *job) {
    size_t size;
    if (!job->program || job->nvrtc->log_size(job->program, &size) != RTC_SUCCESS)
        return "";
    char *log = arena_alloc(job->arena, size + 1, 1);
    job->nvrtc->log(job->program, log);
    return log;
}

static void check(const struct job *job, const char *step, rtc_result result) {
    if (result == RTC_SUCCESS)
        return;
    const char *log = read_log(job);
    weft_status status = result == RTC_OUT_OF_MEMORY ? WEFT_ERROR_MEMORY
                         : result == RTC_COMPILATION ? WEFT_ERROR_INTERNAL
                                                     : WEFT_ERROR_DEVICE;
    arena_fail(job->arena, status, "NVRTC failed to %s: %s%s%s", step,
               job->nvrtc->error_string(result), *log ? "\n" : "", log);
}

static void compile(struct job *job) {
    const struct nvrtc *nvrtc = job->nvrtc;
    check(job, "start", nvrtc->create(&job->program, job->source, "kernel.cu", 0, NULL, NULL));
    check(job, "compile a kernel", nvrtc->compile(job->program, 1, &job->option));
    size_t size = 0;
    check(job, "measure its output",
          (nvrtc->native ? nvrtc->binary_size : nvrtc->assembly_size)(job->program, &size));
    char *bytes = arena_alloc(job->arena, size, 1);
    check(job, "hand over its output",
          (nvrtc->native ? nvrtc->binary : nvrtc->assembly)(job->program, bytes));
    job->image = (struct nvrtc_image){bytes, size};
}

static void find_or_compile(void *context) {
    struct job *job = context;
    size_t key_size = strlen(job->key);
    if (cache_find(job->key, key_size, &job->entry)) {
        const char *bytes = arena_copy(job->arena, job->entry.file.bytes, job->entry.size);
        job->image = (struct nvrtc_image){bytes, job->entry.size, .cached = true};
        return;
    }
    compile(job);
    cache_store(job->key, key_size, job->image.bytes, job->image.size);
}

struct nvrtc_image nvrtc_compile(struct arena *arena, const struct nvrtc *nvrtc,
                                 const char *source) {
    struct job job = {arena, nvrtc, source};
    job.option = arena_format(arena, "--gpu-architecture=%s_%d", nvrtc->native ? "sm" : "compute",
                              nvrtc->target);
    job.key = arena_format(arena, "nvrtc %d %s\n%s", nvrtc->version, job.option, source);
    weft_status status = arena_run(arena, find_or_compile, &job);
    file_release(&job.entry.file);
    if (job.program)
        nvrtc->destroy(&job.program);
    if (status != WEFT_OK)
        arena_leave(arena, status);
    return job.image;
}
