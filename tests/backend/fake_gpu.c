#include "fake_gpu.h"

#include "base/thread.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_STREAMS = 16, MOST_BLOCKS = 1024, MOST_STEPS = 1 << 14, MOST_NODES = 128 };

/* A point in the work: how many of each stream's steps come before it. */
struct point {
    uint64_t of[MOST_STREAMS];
};

struct CUstream_st {
    bool open;
    struct point end;
};

struct CUevent_st {
    bool timed, recorded;
    struct point point;
    double time;
};

struct CUgraph_st {
    size_t count;
    int edges;
    struct CUgraphNode_st {
        struct fake_step step;
        int chain; /* the longest that ends here */
        bool follows[MOST_NODES];
    } nodes[MOST_NODES];
};

static struct mutex lock = MUTEX_INIT;
static struct CUstream_st streams[MOST_STREAMS];
static struct fake_block blocks[MOST_BLOCKS];
static size_t block_count, waiting_count;

/* In the order in which they were added, in which they may run. */
static struct waiting {
    struct fake_step step;
    size_t stream;
    uint64_t number;
} waiting[MOST_STEPS];

static void require_room(size_t count, size_t most) {
    if (count >= most)
        abort();
}

static bool overlap(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a && b && ranges_overlap((uintptr_t)a, a_size, (uintptr_t)b, b_size);
}

static bool touches(const struct fake_step *step, const void *start, size_t size) {
    return overlap(step->to, step->size, start, size) ||
           overlap(step->from, step->kind == FAKE_KERNEL ? 1 : step->size, start, size);
}

static bool conflict(const struct fake_step *a, const struct fake_step *b) {
    return touches(a, b->to, b->size) || touches(b, a->to, a->size);
}

void fake_block_add(struct fake_block block) {
    mutex_lock(&lock);
    require_room(block_count, MOST_BLOCKS);
    blocks[block_count++] = block;
    mutex_unlock(&lock);
}

struct fake_block fake_block_at(const void *start, size_t size) {
    struct fake_block found = {0};
    mutex_lock(&lock);
    for (size_t i = 0; i < block_count; i++)
        if (overlap(blocks[i].start, blocks[i].size, start, size))
            found = blocks[i];
    mutex_unlock(&lock);
    return found;
}

void fake_block_remove(const void *start) {
    struct fake_block block = fake_block_at(start, 1);
    fake_cuda.abuses += block.start != start;
    fake_check_unused(start, block.size);
    mutex_lock(&lock);
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].start == start)
            blocks[i] = blocks[--block_count];
    mutex_unlock(&lock);
}

/* Such work is dropped. That of a lost GPU would never have run. */
void fake_check_unused(const void *start, size_t size) {
    mutex_lock(&lock);
    for (size_t i = 0; i < waiting_count; i++)
        if (touches(&waiting[i].step, start, size)) {
            fake_cuda.abuses += !fake_cuda.lost;
            waiting[i].step = (struct fake_step){FAKE_FILL};
        }
    mutex_unlock(&lock);
}

int fake_unfinished(void) {
    int count = 0;
    mutex_lock(&lock);
    for (size_t i = 0; i < waiting_count; i++)
        count += waiting[i].step.kind != FAKE_STAMP;
    mutex_unlock(&lock);
    return count;
}

static void run(const struct fake_step *step) {
    uint32_t *words = step->to;
    if (step->kind == FAKE_KERNEL) {
        *words = 3 * *words + step->word;
        fake_cuda.now += FAKE_KERNEL_SECONDS;
    } else if (step->kind == FAKE_COPY) {
        memcpy(step->to, step->from, step->size);
    } else if (step->kind == FAKE_STAMP) {
        *(double *)step->to = fake_cuda.now;
    } else {
        for (size_t i = 0; i < step->size / sizeof *words; i++)
            words[i] = step->word;
    }
}

static bool is_before(const struct waiting *step, const struct point *point) {
    return step->number <= point->of[step->stream];
}

static bool is_reached(const struct point *point) {
    for (size_t i = 0; i < waiting_count; i++)
        if (is_before(&waiting[i], point))
            return false;
    return true;
}

static void run_up_to(const struct point *point) {
    size_t kept = 0;
    for (size_t i = 0; i < waiting_count; i++) {
        if (is_before(&waiting[i], point))
            run(&waiting[i].step);
        else
            waiting[kept++] = waiting[i];
    }
    waiting_count = kept;
}

static gpu_result finish(const struct point *moving, bool block) {
    mutex_lock(&lock);
    const struct point point = *moving;
    while (block && fake_cuda.held && !is_reached(&point)) {
        mutex_unlock(&lock);
        usleep(100);
        mutex_lock(&lock);
    }
    gpu_result result = fake_cuda.lost                          ? FAKE_ILLEGAL_ADDRESS
                        : fake_cuda.held && !is_reached(&point) ? GPU_NOT_READY
                                                                : GPU_SUCCESS;
    if (result == GPU_SUCCESS)
        run_up_to(&point);
    mutex_unlock(&lock);
    return result;
}

gpu_stream fake_stream_make(void) {
    size_t index = 0;
    mutex_lock(&lock);
    while (streams[index].open)
        require_room(++index, MOST_STREAMS);
    streams[index].open = true;
    mutex_unlock(&lock);
    return &streams[index];
}

void fake_stream_drop(gpu_stream stream) {
    mutex_lock(&lock);
    run_up_to(&stream->end);
    stream->open = false;
    mutex_unlock(&lock);
}

static void add(gpu_stream stream, struct fake_step step) {
    for (size_t i = 0; i < waiting_count; i++)
        fake_cuda.races +=
            !is_before(&waiting[i], &stream->end) && conflict(&waiting[i].step, &step);
    size_t index = (size_t)(stream - streams);
    require_room(waiting_count, MOST_STEPS);
    waiting[waiting_count++] = (struct waiting){step, index, ++stream->end.of[index]};
}

void fake_stream_add(gpu_stream stream, struct fake_step step) {
    mutex_lock(&lock);
    add(stream, step);
    mutex_unlock(&lock);
}

void fake_stream_add_wait(gpu_stream stream, gpu_event event) {
    mutex_lock(&lock);
    for (size_t i = 0; i < MOST_STREAMS; i++)
        stream->end.of[i] = MAX(stream->end.of[i], event->point.of[i]);
    mutex_unlock(&lock);
}

void fake_stream_add_graph(gpu_stream stream, gpu_graph graph) {
    for (size_t i = 0; i < graph->count; i++)
        fake_stream_add(stream, graph->nodes[i].step);
    fake_cuda.replays++;
}

gpu_result fake_stream_finish(gpu_stream stream, bool block) {
    return finish(&stream->end, block);
}

gpu_result fake_streams_finish(void) {
    gpu_result result = GPU_SUCCESS;
    for (size_t i = 0; result == GPU_SUCCESS && i < MOST_STREAMS; i++)
        if (streams[i].open)
            result = fake_stream_finish(&streams[i], true);
    return result;
}

gpu_event fake_event_make(bool timed) {
    gpu_event event = calloc(1, sizeof *event);
    event->timed = timed;
    return event;
}

void fake_event_drop(gpu_event event) {
    if (event->timed)
        fake_check_unused(event, sizeof *event);
    free(event);
}

void fake_event_capture(gpu_event event, gpu_stream stream) {
    mutex_lock(&lock);
    if (event->timed)
        add(stream, (struct fake_step){FAKE_STAMP, &event->time, .size = sizeof event->time});
    event->point = stream->end;
    event->recorded = true;
    fake_cuda.records++;
    mutex_unlock(&lock);
}

gpu_result fake_event_finish(gpu_event event, bool block) {
    return finish(&event->point, block);
}

bool fake_event_time(gpu_event event, double *seconds) {
    mutex_lock(&lock);
    bool known = event->timed && event->recorded && is_reached(&event->point);
    *seconds = event->time;
    mutex_unlock(&lock);
    return known;
}

gpu_graph fake_graph_make(void) {
    return calloc(1, sizeof(struct CUgraph_st));
}

gpu_node fake_graph_add(gpu_graph graph, const gpu_node *after, size_t count,
                        struct fake_step step) {
    require_room(graph->count, MOST_NODES);
    gpu_node node = &graph->nodes[graph->count++];
    *node = (struct CUgraphNode_st){step, 1};
    for (size_t i = 0; i < count; i++) {
        node->chain = MAX(node->chain, after[i]->chain + 1);
        for (size_t at = 0; at < graph->count; at++)
            node->follows[at] |= after[i]->follows[at] || after[i] == &graph->nodes[at];
    }
    graph->edges += (int)count;
    return node;
}

gpu_graph fake_graph_instantiate(gpu_graph graph) {
    fake_cuda.edges = graph->edges;
    fake_cuda.longest_chain = 0;
    for (gpu_node node = graph->nodes; node < graph->nodes + graph->count; node++) {
        fake_cuda.longest_chain = MAX(fake_cuda.longest_chain, node->chain);
        for (size_t at = 0; &graph->nodes[at] < node; at++)
            fake_cuda.races += !node->follows[at] && conflict(&node->step, &graph->nodes[at].step);
    }
    return memcpy(fake_graph_make(), graph, sizeof *graph);
}
