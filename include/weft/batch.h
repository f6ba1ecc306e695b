/* Many dispatches and copies, recorded once and submitted together, any number of times.
 *
 * The result is as if the steps had run one by one. Steps that share no written byte may overlap.
 * Values that change between submissions live in a buffer: weft_buffer_write() takes effect between
 * the submissions that it is called between, and on a GPU waits for neither.
 *
 * A batch keeps its kernels and buffers alive. It is for one thread at a time. A step that is
 * refused leaves the batch as it was. */
#ifndef WEFT_BATCH_H
#define WEFT_BATCH_H

#include "kernel.h"

typedef struct weft_batch weft_batch;

typedef struct weft_batch_options {
    size_t struct_size;
    bool replayed; /* prepares it for replay at its first submission; default: at its second */
    bool timed;    /* runs the steps one by one, for weft_batch_get_seconds() */
} weft_batch_options;

WEFT_API weft_status weft_batch_create(weft_device *device, const weft_batch_options *options,
                                       weft_batch **out_batch);

/* Safe while the batch is still running. */
WEFT_API void weft_batch_release(weft_batch *batch);

/* Each adds one step, with the rules of weft_kernel_dispatch(), weft_buffer_copy() and
 * weft_buffer_fill(). Steps may be added after a submission too. */
WEFT_API weft_status weft_batch_dispatch(weft_batch *batch, weft_kernel *kernel,
                                         const weft_argument *arguments, size_t argument_count,
                                         weft_grid groups);
WEFT_API weft_status weft_batch_copy(weft_batch *batch, weft_buffer *to, uint64_t to_offset,
                                     weft_buffer *from, uint64_t from_offset, uint64_t size);
WEFT_API weft_status weft_batch_fill(weft_batch *batch, weft_buffer *buffer, uint64_t offset,
                                     uint64_t size, uint32_t word);

/* A dispatch whose workgroup counts are three u32 in `groups`, read on the
 * device when the step runs. A count past 2^31, or with more invocations than ids can
 * number, runs nothing. The first such step for a kernel blocks while the device's compiler runs.
 */
WEFT_API weft_status weft_batch_dispatch_indirect(weft_batch *batch, weft_kernel *kernel,
                                                  const weft_argument *arguments,
                                                  size_t argument_count, weft_buffer *groups,
                                                  uint64_t groups_offset);

/* Starts the steps after the device's earlier work, without waiting for them. `out_ticket` may be
 * NULL. */
WEFT_API weft_status weft_batch_submit(weft_batch *batch, weft_ticket *out_ticket);

/* Waits for a timed batch's latest submission, and gives the device's time for each step, in the
 * order in which they were added. `count` is the number of steps. */
WEFT_API weft_status weft_batch_get_seconds(weft_batch *batch, double *seconds, size_t count);

#endif
