#include "compiler/wgsl/job.h"

#include "base/text.h"

enum { LONGEST_QUOTE = 48 };

void wgsl_fail_depth(struct wgsl_job *job, struct span span) {
    if (job->lowering)
        WGSL_FAIL(job, span, "calls, statements and expressions nest past the limit of %d levels",
                  WGSL_MAX_INLINED_NESTING);
    WGSL_FAIL(job, span, "statements and expressions nest past the limit of %d levels",
              WGSL_MAX_NESTING);
}

void wgsl_fail_work(struct wgsl_job *job, struct span span) {
    if (job->lowering)
        WGSL_FAIL(job, span, "with its calls inlined, the kernel is past the limit of %d steps",
                  WGSL_MAX_LOWER_WORK);
    WGSL_FAIL(job, span, "evaluating and analysing the module is past the limit of %d steps",
              WGSL_MAX_CHECK_WORK);
}

void wgsl_use_extension(struct wgsl_job *job, struct span span, const char *what) {
    if (job->strict)
        WGSL_FAIL(job, span, "%s is an extension, which strict mode refuses", what);
}

const char *wgsl_hint(struct wgsl_job *job, const struct suggestion *suggestion) {
    return suggestion->best ? arena_format(job->arena, "; did you mean '%s'?", suggestion->best)
                            : "";
}

const char *wgsl_note(struct wgsl_job *job, struct span span, const char *text) {
    const weft_diagnostic *place =
        source_diagnose(job->arena, job->source, span, WEFT_SEVERITY_INFO, text);
    return arena_format(job->arena, "\n%s:%u:%u: note: %s", place->file, (unsigned)place->line,
                        (unsigned)place->column, text);
}

const char *wgsl_quote(struct wgsl_job *job, struct span span) {
    const char *text = job->source->text + span.start;
    uint32_t length = 0;
    while (length < MIN(span.length, LONGEST_QUOTE) && !source_line_break(text + length)) {
        uint32_t point;
        unsigned size = utf8_decode(text + length, &point);
        if (!size || (point < ' ' && point != '\t'))
            break;
        length += size;
    }
    return arena_format(job->arena, "%.*s%s", (int)length, text, length < span.length ? "..." : "");
}
