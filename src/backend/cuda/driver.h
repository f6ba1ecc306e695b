/* The part of NVIDIA's driver API that weft uses, declared here so that no SDK is needed to build.
 * A test holds every declaration against cuda.h.
 *
 * The backend calls through the members of `struct gpu_driver` alone. Their names are neutral,
 * since HIP's module API has the same calls with the same parameters. */
#ifndef WEFT_BACKEND_CUDA_DRIVER_H
#define WEFT_BACKEND_CUDA_DRIVER_H

#include "base/common.h"

typedef unsigned gpu_result;
typedef unsigned long long gpu_address;
typedef struct CUctx_st *gpu_context;
typedef struct CUstream_st *gpu_stream;
typedef struct CUmod_st *gpu_module;
typedef struct CUfunc_st *gpu_function;
typedef struct CUuuid_st gpu_uuid; /* 16 bytes */

/* X(our name, the header's name, value) */
#define GPU_CONSTANTS(X)                                                                           \
    X(GPU_SUCCESS, CUDA_SUCCESS, 0)                                                                \
    X(GPU_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, 2)                                              \
    X(GPU_NOT_INITIALIZED, CUDA_ERROR_NOT_INITIALIZED, 3)                                          \
    X(GPU_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING, 1)                                          \
    X(GPU_MAX_BLOCK_THREADS, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                         \
    X(GPU_MAX_GRID_X, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                       \
    X(GPU_MAX_GRID_Y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                                       \
    X(GPU_MAX_GRID_Z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                                       \
    X(GPU_WARP_SIZE, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                            \
    X(GPU_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                           \
    X(GPU_INTEGRATED, CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                          \
    X(GPU_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                      \
    X(GPU_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                      \
    X(GPU_MAX_SHARED_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)             \
    X(GPU_FUNCTION_DYNAMIC_SHARED, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)

/* X(member, the header's name, the suffix of the symbol, parameters) */
/* clang-format off */
#define GPU_FUNCTIONS(X)                                                                           \
    X(error_name, cuGetErrorName, "", gpu_result, const char **)                                   \
    X(error_string, cuGetErrorString, "", gpu_result, const char **)                               \
    X(init, cuInit, "", unsigned)                                                                  \
    X(get_version, cuDriverGetVersion, "", int *)                                                  \
    X(device_count, cuDeviceGetCount, "", int *)                                                   \
    X(device_get, cuDeviceGet, "", int *, int)                                                     \
    X(device_name, cuDeviceGetName, "", char *, int, int)                                          \
    X(device_memory, cuDeviceTotalMem, "_v2", size_t *, int)                                       \
    X(device_uuid, cuDeviceGetUuid_v2, "", gpu_uuid *, int)                                        \
    X(device_attribute, cuDeviceGetAttribute, "", int *, unsigned, int)                            \
    X(context_retain, cuDevicePrimaryCtxRetain, "", gpu_context *, int)                            \
    X(context_release, cuDevicePrimaryCtxRelease, "_v2", int)                                      \
    X(context_push, cuCtxPushCurrent, "_v2", gpu_context)                                          \
    X(context_pop, cuCtxPopCurrent, "_v2", gpu_context *)                                          \
    X(stream_create, cuStreamCreate, "", gpu_stream *, unsigned)                                   \
    X(stream_destroy, cuStreamDestroy, "_v2", gpu_stream)                                          \
    X(stream_wait, cuStreamSynchronize, "", gpu_stream)                                            \
    X(memory_info, cuMemGetInfo, "_v2", size_t *, size_t *)                                        \
    X(allocate, cuMemAlloc, "_v2", gpu_address *, size_t)                                          \
    X(deallocate, cuMemFree, "_v2", gpu_address)                                                   \
    X(upload, cuMemcpyHtoDAsync, "_v2", gpu_address, const void *, size_t, gpu_stream)             \
    X(download, cuMemcpyDtoHAsync, "_v2", void *, gpu_address, size_t, gpu_stream)                 \
    X(copy, cuMemcpyDtoDAsync, "_v2", gpu_address, gpu_address, size_t, gpu_stream)                \
    X(fill, cuMemsetD8Async, "", gpu_address, unsigned char, size_t, gpu_stream)                   \
    X(module_load, cuModuleLoadData, "", gpu_module *, const void *)                               \
    X(module_unload, cuModuleUnload, "", gpu_module)                                               \
    X(module_function, cuModuleGetFunction, "", gpu_function *, gpu_module, const char *)          \
    X(function_set, cuFuncSetAttribute, "", gpu_function, unsigned, int)                           \
    X(launch, cuLaunchKernel, "", gpu_function, unsigned, unsigned, unsigned, unsigned, unsigned,  \
      unsigned, unsigned, gpu_stream, void **, void **)
/* clang-format on */

enum {
#define X(name, header_name, value) name = (value),
    GPU_CONSTANTS(X)
#undef X
};

struct gpu_driver {
#define X(member, name, suffix, ...)                                                               \
    gpu_result (*(member))(__VA_ARGS__);                                                           \
    const char *member##_call;
    GPU_FUNCTIONS(X)
#undef X
    int version;         /* of CUDA, as 1000 * major + 10 * minor */
    unsigned generation; /* of the process that initialised it */
};

/* Loads and initialises the driver, once in a process. WEFT_ERROR_UNAVAILABLE if that failed. */
weft_status cuda_driver_get(const struct gpu_driver **out_driver);

/* Refuses in a forked child, where a call of the driver may never return. */
weft_status gpu_check_process(const struct gpu_driver *driver, weft_status refusal);

weft_status gpu_fail(const struct gpu_driver *driver, const char *call, gpu_result result);

static inline weft_status gpu_check(const struct gpu_driver *driver, const char *call,
                                    gpu_result result) {
    return result == GPU_SUCCESS ? WEFT_OK : gpu_fail(driver, call, result);
}

/* Calls the driver and yields a status. The message names the call and the driver's error. */
#define GPU_CALL(driver, member, ...)                                                              \
    gpu_check(driver, (driver)->member##_call, (driver)->member(__VA_ARGS__))

#endif
