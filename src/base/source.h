/* Source text, places in it, and diagnostics that show them. */
#ifndef WEFT_BASE_SOURCE_H
#define WEFT_BASE_SOURCE_H

#include "base/arena.h"

struct source {
    const char *name;
    const char *text; /* UTF-8, followed by a NUL */
    uint32_t size;
    uint64_t lines_before; /* where the text is an excerpt of a longer file */
};

/* In bytes. */
struct span {
    uint32_t start, length;
};

/* Lines of `message` after its first become the notes. Takes time in proportion to span.start. */
const weft_diagnostic *source_diagnose(struct arena *arena, const struct source *source,
                                       struct span span, weft_severity severity,
                                       const char *message);

/* Records an error at `span` and leaves the arena's run with WEFT_ERROR_SOURCE. */
_Noreturn void source_fail(struct arena *arena, const struct source *source, struct span span,
                           const char *format, ...) PRINTF_LIKE(4, 5);

/* The bytes of the line break at `text`, or 0. These are Unicode's mandatory breaks, as in WGSL. */
unsigned source_line_break(const char *text);

/* Decodes one code point and returns its bytes, or 0 if it is malformed. Stops at a NUL. */
unsigned utf8_decode(const char *text, uint32_t *code_point);

/* Finds the known name nearest to a misspelt one. Start it as {.wanted = name}. */
struct suggestion {
    const char *wanted;
    const char *best; /* NULL while none is near enough */
    unsigned distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *name);

#endif
