#include "probes.h"

#include "backend/cuda/driver.h"

#include <dlfcn.h>

enum { NO_DRIVER = 999, MOST_STEPS = 1024 };

#define CHECK(call)                                                                                \
    do {                                                                                           \
        gpu_result result = (call);                                                                \
        if (result != GPU_SUCCESS)                                                                 \
            return result;                                                                         \
    } while (0)

static const char bump_ptx[] = ".version 7.0\n"
                               ".target sm_70\n"
                               ".address_size 64\n"
                               ".visible .entry bump(.param .u64 counter) {\n"
                               "    .reg .u64 address;\n"
                               "    .reg .u32 value;\n"
                               "    ld.param.u64 address, [counter];\n"
                               "    cvta.to.global.u64 address, address;\n"
                               "    ld.global.u32 value, [address];\n"
                               "    add.u32 value, value, 1;\n"
                               "    st.global.u32 [address], value;\n"
                               "    ret;\n"
                               "}\n";

static struct {
#define X(member, name, suffix, hip_name, ...) gpu_result (*(member))(__VA_ARGS__);
    GPU_FUNCTIONS(X)
    CUDA_FUNCTIONS(X)
#undef X
    gpu_result (*plain_copy)(gpu_address to, gpu_address from, size_t size);
} cuda;
static gpu_stream stream;
static gpu_function bump;
static gpu_replay replay;
static gpu_address counter_address, blocks;
static size_t block_size;

static bool load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    bool complete = library;
#define X(member, name, suffix, ...)                                                               \
    complete = complete && (*(void **)&cuda.member = dlsym(library, #name suffix));
    GPU_FUNCTIONS(X)
    CUDA_FUNCTIONS(X)
#undef X
    return complete && (*(void **)&cuda.plain_copy = dlsym(library, "cuMemcpy"));
}

static gpu_result start(void) {
    if (!load_driver())
        return NO_DRIVER;
    int device;
    cuda_context context;
    gpu_module module;
    CHECK(cuda.init(0));
    CHECK(cuda.device_get(&device, 0));
    CHECK(cuda.context_retain(&context, device));
    CHECK(cuda.context_push(context));
    CHECK(cuda.stream_create(&stream, GPU_STREAM_NON_BLOCKING));
    CHECK(cuda.allocate(&counter_address, MOST_STEPS * sizeof(uint32_t)));
    CHECK(cuda.module_load(&module, bump_ptx));
    return cuda.module_function(&bump, module, "bump");
}

static gpu_result zero_counters(void) {
    return cuda.fill(counter_address, 0, MOST_STEPS, stream);
}

unsigned probe_cuda_open(void) {
    if (!bump)
        CHECK(start());
    return zero_counters();
}

unsigned probe_cuda_dispatch(unsigned count) {
    void *parameters[] = {&counter_address};
    for (unsigned i = 0; i < count; i++) {
        CHECK(cuda.launch(bump, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
        CHECK(cuda.stream_wait(stream));
    }
    return GPU_SUCCESS;
}

unsigned probe_cuda_read_counters(uint32_t *values, unsigned count) {
    CHECK(cuda.download(values, counter_address, count * sizeof *values, stream));
    return cuda.stream_wait(stream);
}

unsigned probe_cuda_record(unsigned steps, bool independent) {
    gpu_graph graph;
    gpu_node last = NULL;
    CHECK(cuda.graph_create(&graph, 0));
    for (unsigned step = 0; step < MIN(steps, MOST_STEPS); step++) {
        gpu_address counter = counter_address + (independent ? step * sizeof(uint32_t) : 0);
        const struct cuda_launch launch = {bump, {1, 1, 1}, {1, 1, 1}, 0, (void *[]){&counter}};
        gpu_node before = independent ? NULL : last;
        CHECK(cuda.add_launch(&last, graph, before ? &before : NULL, before != NULL,
                              (const cuda_launch_node *)&launch));
    }
    if (replay)
        CHECK(cuda.replay_destroy(replay));
    CHECK(cuda.replay_create(&replay, graph, 0));
    CHECK(cuda.graph_destroy(graph));
    return zero_counters();
}

unsigned probe_cuda_replay(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        CHECK(cuda.replay_launch(replay, stream));
        CHECK(cuda.stream_wait(stream));
    }
    return GPU_SUCCESS;
}

unsigned probe_cuda_churn(size_t size, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        gpu_address address;
        CHECK(cuda.allocate(&address, size));
        CHECK(cuda.deallocate(address));
    }
    return GPU_SUCCESS;
}

unsigned probe_cuda_reserve(size_t size) {
    if (blocks)
        CHECK(cuda.deallocate(blocks));
    block_size = size;
    CHECK(cuda.allocate(&blocks, 2 * size));
    CHECK(cuda.fill(blocks, 0x5a5a5a5a, 2 * size / sizeof(uint32_t), stream));
    return cuda.stream_wait(stream);
}

unsigned probe_cuda_copy(unsigned count) {
    for (unsigned i = 0; i < count; i++)
        CHECK(cuda.copy(blocks + block_size, blocks, block_size, stream));
    return cuda.stream_wait(stream);
}

unsigned probe_cuda_transfer(void *data, size_t size, bool upload, unsigned count) {
    gpu_address host = (uintptr_t)data;
    for (unsigned i = 0; i < count; i++)
        CHECK(cuda.plain_copy(upload ? blocks : host, upload ? host : blocks, size));
    return cuda.stream_wait(NULL);
}
