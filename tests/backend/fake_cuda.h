/* A stand-in for libcuda.so.1, with which the CUDA backend is tested where there is no GPU.
 *
 * Its memory is the host's. Work runs as late as it may: when the host waits for it, or for work
 * that is ordered after it. Every kernel has two bindings, a pointer and then 4 bytes by value, and
 * does `*pointer = 3 * *pointer + value` in FAKE_KERNEL_SECONDS. */
#ifndef WEFT_TESTS_FAKE_CUDA_H
#define WEFT_TESTS_FAKE_CUDA_H

#include "backend/cuda/driver.h"

/* GPU 0 is too old for weft, and 2 has more multiprocessors than 1. */
enum { FAKE_GPUS = 3, FAKE_NO_GPU = -1 };

#define FAKE_KERNEL_SECONDS 5e-6

struct fake_cuda {
    _Atomic int live; /* objects and allocations that have not been given back */
    _Atomic int
        abuses;        /* calls with no context or a bad range, and frees of what work still uses */
    _Atomic int races; /* pairs of steps with no order between them, where one writes */

    _Atomic bool held; /* no work finishes until it is cleared */
    _Atomic bool lost; /* every wait fails */
    double now;        /* the GPU's clock */
    int records, replays;
    int longest_chain, edges; /* of the latest graph */

    /* The call with this number, counting from 1, fails. Calls that give back never do. */
    _Atomic int calls;
    int failing_call;
    const char *failed; /* its name */

    /* The latest launch or kernel node. */
    unsigned groups[3], threads, dynamic_shared, shared_allowed;
    gpu_address pointer;
    uint32_t by_value, hidden[8];
};

extern struct fake_cuda fake_cuda;

/* The calling thread's GPU, or FAKE_NO_GPU. */
extern _Thread_local int fake_current;

/* Kernels, copies and fills that have not run yet. */
int fake_unfinished(void);

/* Each function is defined under its member's name, and exported under the driver's. */
#define X(member, name, suffix, hip_name, ...)                                                     \
    gpu_result fake_##member(__VA_ARGS__) __asm__(#name suffix);
GPU_FUNCTIONS(X)
CUDA_FUNCTIONS(X)
#undef X

#endif
