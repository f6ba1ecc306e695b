#include "probes.h"

#include "backend/cuda/driver.h"

#include <dlfcn.h>

enum { NO_DRIVER = 999 };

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
} cuda;
static gpu_stream stream;
static gpu_function bump;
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
    return complete;
}

unsigned probe_cuda_open(void) {
    if (bump)
        return GPU_SUCCESS;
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
    CHECK(cuda.allocate(&counter_address, sizeof(uint32_t)));
    CHECK(cuda.fill(counter_address, 0, sizeof(uint32_t), stream));
    CHECK(cuda.module_load(&module, bump_ptx));
    return cuda.module_function(&bump, module, "bump");
}

unsigned probe_cuda_dispatch(unsigned count) {
    void *parameters[] = {&counter_address};
    for (unsigned i = 0; i < count; i++) {
        CHECK(cuda.launch(bump, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
        CHECK(cuda.stream_wait(stream));
    }
    return GPU_SUCCESS;
}

unsigned probe_cuda_read_counter(uint32_t *counter) {
    CHECK(cuda.download(counter, counter_address, sizeof *counter, stream));
    return cuda.stream_wait(stream);
}

unsigned probe_cuda_reserve(size_t size) {
    if (blocks)
        CHECK(cuda.deallocate(blocks));
    block_size = size;
    CHECK(cuda.allocate(&blocks, 2 * size));
    return cuda.fill(blocks, 0x5a, 2 * size, stream);
}

unsigned probe_cuda_copy(unsigned count) {
    for (unsigned i = 0; i < count; i++)
        CHECK(cuda.copy(blocks + block_size, blocks, block_size, stream));
    return cuda.stream_wait(stream);
}
