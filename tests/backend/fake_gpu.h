/* The GPU behind the fake drivers: memory, and streams that know which steps come before which. Any
 * thread may call these. */
#ifndef WEFT_TESTS_FAKE_GPU_H
#define WEFT_TESTS_FAKE_GPU_H

#include "fake_cuda.h"

enum { FAKE_INVALID_VALUE = 1, FAKE_ILLEGAL_ADDRESS = 700, FAKE_ALREADY_REGISTERED = 712 };

struct fake_block {
    char *start;
    size_t size;
    int gpu;
    bool pinned;
};

void fake_block_add(struct fake_block block);
void fake_block_remove(const void *start);

/* One that shares a byte with the range, or else zeros. */
struct fake_block fake_block_at(const void *start, size_t size);

struct fake_step {
    enum { FAKE_KERNEL, FAKE_COPY, FAKE_FILL, FAKE_STAMP } kind;
    void *to;
    const void *from; /* of a kernel, its module */
    size_t size;
    uint32_t word;
};

/* Counts an abuse if unfinished work names those bytes. */
void fake_check_unused(const void *start, size_t size);

gpu_stream fake_stream_make(void);
void fake_stream_drop(gpu_stream stream);
void fake_stream_add(gpu_stream stream, struct fake_step step);
void fake_stream_add_wait(gpu_stream stream, gpu_event event);
void fake_stream_add_graph(gpu_stream stream, gpu_graph graph);
gpu_result fake_stream_finish(gpu_stream stream, bool block);
gpu_result fake_streams_finish(void);

gpu_event fake_event_make(bool timed);
void fake_event_drop(gpu_event event);
void fake_event_capture(gpu_event event, gpu_stream stream);
gpu_result fake_event_finish(gpu_event event, bool block);

/* False unless it is timed and has finished. */
bool fake_event_time(gpu_event event, double *seconds);

/* A graph is given to free(). Instantiating checks its order, and makes a copy. */
gpu_graph fake_graph_make(void);
gpu_node fake_graph_add(gpu_graph graph, const gpu_node *after, size_t count,
                        struct fake_step step);
gpu_graph fake_graph_instantiate(gpu_graph graph);

#endif
