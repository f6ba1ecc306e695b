/* A body and a form -> WGSL. Every identifier is generated. */
#ifndef WEFT_SWEEP_WRITER_H
#define WEFT_SWEEP_WRITER_H

#include "formula/sweep/body.h"

/* The kernel of body->form, whose bindings are the uniform and then the arrays'. `names` is NULL,
 * or has one line of text for each OP_INPUT's payload, for comments. Fails through the arena. */
const char *write_kernel(struct arena *arena, const struct body *body, const char *const *names);

/* The rest is what the skeletons share. */
struct writer {
    struct text text;
    struct wgsl_helpers helpers;
    const struct body *body;
    const struct form *form;
    const char *const *names;
    unsigned depth;
};

/* A line, indented by the braces so far. */
void put_line(struct writer *w, const char *format, ...) PRINTF_LIKE(2, 3);

#define FORMAT(w, ...) arena_format((w)->text.arena, __VA_ARGS__)

/* Declares what offset_by() needs of the flat index of a part that has this name. */
void put_axes(struct writer *w, enum part part, const char *index);

/* " + " and what that index adds to an array's, or "". */
const char *offset_by(struct writer *w, uint32_t array, enum part part, const char *index);

/* Declares `name`, with the sources' elements at `indices` and after them along the last axis of
 * `part`, `lanes` in all, for put_call(). */
void put_loads(struct writer *w, const char *name, const char *const *indices, enum part part,
               uint32_t lanes);

/* Declares `result`, the body's values for one of those lanes. Its fields are v0, v1 and so on. */
void put_call(struct writer *w, const char *result, const char *name, uint32_t lane);

/* The value of a root as its output's element. */
const char *stored_value(struct writer *w, uint32_t root, const char *value);

void put_store(struct writer *w, uint32_t root, const char *index, const char *value);

void write_map(struct writer *w);
void write_reduction(struct writer *w);

#endif
