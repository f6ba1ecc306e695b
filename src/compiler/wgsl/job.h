/* What every step of checking or lowering shares: its arena, its source and its limits. */
#ifndef WEFT_WGSL_JOB_H
#define WEFT_WGSL_JOB_H

#include "base/source.h"

/* docs/wgsl.md states these. The depths keep every recursion within a 512 KiB stack. */
enum {
    WGSL_MAX_SOURCE = 8 << 20,
    WGSL_MAX_NESTING = 512,
    WGSL_MAX_INLINED_NESTING = 768,
    WGSL_MAX_TYPE_DEPTH = 64,
    WGSL_MAX_CHECK_WORK = 1 << 24,
    WGSL_MAX_LOWER_WORK = 1 << 22,
    WGSL_MAX_INVOCATIONS = 1 << 16,
    WGSL_MAX_WARNINGS = 32
};

#define WGSL_MAX_TYPE_SIZE UINT32_MAX

struct wgsl_job {
    struct arena *arena;
    const struct source *source;
    bool strict;
    bool precise;  /* `enable weft_precise` */
    bool lowering; /* selects the limits */
    uint32_t depth;
    uint64_t work;
};

#define WGSL_FAIL(job, span, ...) source_fail((job)->arena, (job)->source, span, __VA_ARGS__)

_Noreturn void wgsl_fail_depth(struct wgsl_job *job, struct span span);
_Noreturn void wgsl_fail_work(struct wgsl_job *job, struct span span);

/* Brackets each level of a recursion over the source's structure. */
static inline void wgsl_descend(struct wgsl_job *job, struct span span) {
    if (++job->depth > (job->lowering ? WGSL_MAX_INLINED_NESTING : WGSL_MAX_NESTING))
        wgsl_fail_depth(job, span);
}

static inline void wgsl_ascend(struct wgsl_job *job) {
    job->depth--;
}

/* Accounts for work that the size of the source does not bound. */
static inline void wgsl_spend(struct wgsl_job *job, struct span span, uint64_t steps) {
    job->work += steps;
    if (job->work > (job->lowering ? WGSL_MAX_LOWER_WORK : WGSL_MAX_CHECK_WORK))
        wgsl_fail_work(job, span);
}

/* Refuses `what` in a strict job. */
void wgsl_use_extension(struct wgsl_job *job, struct span span, const char *what);

/* The end of a message about an unknown name: "; did you mean 'x'?", or nothing. */
const char *wgsl_hint(struct wgsl_job *job, const struct suggestion *suggestion);

/* A line to append to a message, which points at a second place. */
const char *wgsl_note(struct wgsl_job *job, struct span span, const char *text);

/* The source text of a span, cut short if it is long. */
const char *wgsl_quote(struct wgsl_job *job, struct span span);

static inline struct span wgsl_join(struct span first, struct span last) {
    return (struct span){first.start, last.start + last.length - first.start};
}

#endif
