/* NVML, the management library that comes with NVIDIA's driver. A test holds the declarations
 * against nvml.h. */
#ifndef WEFT_BACKEND_CUDA_NVML_H
#define WEFT_BACKEND_CUDA_NVML_H

#include "base/common.h"

typedef struct nvmlDevice_st *nvml_device;
typedef struct nvmlMemory_st nvml_memory;

/* What an nvml_memory holds. */
struct nvml_figures {
    unsigned long long total, free, used;
};

/* X(member, symbol, parameters). Each returns an unsigned, which is 0 for success. */
#define NVML_FUNCTIONS(X)                                                                          \
    X(start, nvmlInit_v2, void)                                                                    \
    X(stop, nvmlShutdown, void)                                                                    \
    X(find, nvmlDeviceGetHandleByUUID, const char *, nvml_device *)                                \
    X(read_memory, nvmlDeviceGetMemoryInfo, nvml_device, nvml_memory *)

/* The free bytes of the GPU with those 32 hexadecimal digits, or 0 if NVML does not say. */
uint64_t nvml_free_memory(const char *uuid);

#endif
