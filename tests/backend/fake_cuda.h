/* A stand-in for libcuda.so.1, with which the CUDA backend is tested where there is no GPU. It runs
 * no kernels. Its memory is the host's, and its copies wait in a queue as they may on a GPU. */
#ifndef WEFT_TESTS_FAKE_CUDA_H
#define WEFT_TESTS_FAKE_CUDA_H

#include "backend/cuda/driver.h"

/* GPU 0 is too old for weft, and 2 has more multiprocessors than 1. */
enum { FAKE_GPUS = 3 };

struct fake_cuda {
    int live;   /* contexts, streams, modules and allocations that have not been given back */
    int depth;  /* of the stack of current contexts */
    bool busy;  /* work has been queued since the last wait */
    int abuses; /* calls with no context, and things destroyed while work may use them */

    /* The call with this number, counting from 1, fails. Calls that give back never do. */
    int calls, failing_call;
    const char *failed; /* its name */

    /* The latest launch, whose kernel has two bindings: a pointer and then 4 bytes by value. */
    unsigned groups[3], threads, dynamic_shared, shared_allowed;
    gpu_address pointer;
    uint32_t by_value, hidden[8];
};

extern struct fake_cuda fake_cuda;

/* Each function is defined under its member's name, and exported under the driver's. */
#define X(member, name, suffix, hip_name, ...)                                                     \
    gpu_result fake_##member(__VA_ARGS__) __asm__(#name suffix);
GPU_FUNCTIONS(X)
CUDA_FUNCTIONS(X)
#undef X

#endif
