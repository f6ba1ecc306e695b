/* The memory that one evaluation needs. A formula keeps it for the next, which then allocates
 * nothing. */
#ifndef WEFT_FORMULA_WORKSPACE_H
#define WEFT_FORMULA_WORKSPACE_H

#include "formula/call.h"
#include "runtime/runtime.h"

/* Host memory that only grows. */
struct scratch {
    void *bytes;
    uint64_t size;
};

/* How one of a kernel's arrays gets to the device. */
struct stream {
    weft_array view; /* arranged so that C order is the order of the rows */
    bool packed;     /* its rows are consecutive, aligned and in this machine's byte order */
    uint64_t slot;   /* where a chunk of it goes in the staging memory, if it needs that */
};

struct workspace {
    struct workspace *next;
    struct arena arena;
    struct call call;
    struct stream *streams;          /* for each of the kernel's arrays */
    struct kernel_operand *operands; /* for each of the kernel's bindings */
    struct scratch node_values, uniform, staging;
    struct scratch result; /* all of it, when it cannot go straight to the output */
    weft_buffer *device_staging, *device_uniform;
};

weft_status workspace_create(const struct expression *expression, struct workspace **out_workspace);

/* Frees it and all that follow it. */
void workspace_release(struct workspace *workspace);

/* Frees what is too large to keep between calls. */
void workspace_trim(struct workspace *workspace);

/* Each makes room for `size` bytes, and does not keep the contents. */
weft_status scratch_reserve(struct scratch *scratch, uint64_t size);
weft_status buffer_reserve(weft_buffer **buffer, weft_device *device, uint64_t size);

#endif
