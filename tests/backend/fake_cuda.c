/* NOLINTBEGIN(misc-unused-parameters): the signatures are the driver's */
#include "fake_cuda.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct fake_cuda fake_cuda;

/* HIP's names lead to the same functions. */
#define X(member, name, suffix, hip_name, ...)                                                     \
    gpu_result hip_name(__VA_ARGS__) __attribute__((alias(#name suffix)));
GPU_FUNCTIONS(X)
#undef X

static struct {
    void *to;
    const void *from;
    size_t size;
} queued_copy;

static gpu_result may_fail(const char *call) {
    if (++fake_cuda.calls != fake_cuda.failing_call)
        return GPU_SUCCESS;
    fake_cuda.failed = call;
    return GPU_OUT_OF_MEMORY;
}

static gpu_result in_context(const char *call) {
    fake_cuda.abuses += !fake_cuda.depth;
    return may_fail(call);
}

static gpu_result created(gpu_result result) {
    fake_cuda.live += result == GPU_SUCCESS;
    return result;
}

static gpu_result destroyed(void) {
    fake_cuda.abuses += !fake_cuda.depth || fake_cuda.busy;
    fake_cuda.live--;
    return GPU_SUCCESS;
}

static void finish_copy(void) {
    if (queued_copy.size)
        memcpy(queued_copy.to, queued_copy.from, queued_copy.size);
    queued_copy.size = 0;
}

static gpu_result enqueue(const char *call, void *to, const void *from, size_t size) {
    gpu_result result = in_context(call);
    if (result == GPU_SUCCESS) {
        finish_copy();
        queued_copy = (__typeof__(queued_copy)){to, from, size};
        fake_cuda.busy = true;
    }
    return result;
}

gpu_result fake_error_name(gpu_result result, const char **name) {
    *name = result == GPU_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : NULL;
    return GPU_SUCCESS;
}

gpu_result fake_error_string(gpu_result result, const char **text) {
    *text = result == GPU_OUT_OF_MEMORY ? "out of memory" : NULL;
    return GPU_SUCCESS;
}

gpu_result fake_init(unsigned flags) {
    return flags;
}

gpu_result fake_get_version(int *version) {
    *version = 20000;
    return GPU_SUCCESS;
}

gpu_result fake_device_count(int *count) {
    *count = FAKE_GPUS;
    return may_fail("cuDeviceGetCount");
}

gpu_result fake_device_get(int *device, int index) {
    *device = index;
    return may_fail("cuDeviceGet");
}

gpu_result fake_device_name(char *name, int size, int device) {
    snprintf(name, (size_t)size, "Fake GPU %d", device);
    return may_fail("cuDeviceGetName");
}

gpu_result fake_device_memory(size_t *size, int device) {
    *size = (size_t)1 << 30;
    return may_fail("cuDeviceTotalMem");
}

gpu_result fake_device_uuid(gpu_uuid *uuid, int device) {
    memset(uuid, device, 16);
    return may_fail("cuDeviceGetUuid_v2");
}

gpu_result fake_memory_info(size_t *available, size_t *total) {
    *available = *total = (size_t)1 << 30;
    return in_context("cuMemGetInfo");
}

/* NVRTC asks any driver that it finds for private tables, to use the driver's cache. */
gpu_result fake_export_table(const void **table, const gpu_uuid *id) __asm__("cuGetExportTable");
gpu_result fake_export_table(const void **table, const gpu_uuid *id) {
    return CUDA_NOT_INITIALIZED;
}

gpu_result fake_device_attribute(int *value, unsigned attribute, int device) {
    const int values[GPU_ATTRIBUTE_COUNT] = {
        [GPU_MAX_BLOCK_THREADS] = 1024,
        [GPU_MAX_GRID_X] = INT32_MAX,
        [GPU_MAX_GRID_Y] = 65535,
        [GPU_MAX_GRID_Z] = 65535,
        [GPU_MULTIPROCESSORS] = 10 * device,
        [GPU_MAX_SHARED_BYTES] = 227 << 10,
    };
    *value = attribute != CUDA_CAPABILITY_MAJOR ? 0 : device ? 9 : 5;
#define X(name, cuda_name, number, ...) *value = attribute == (number) ? values[name] : *value;
    GPU_ATTRIBUTES(X)
#undef X
    return may_fail("cuDeviceGetAttribute");
}

gpu_result fake_context_retain(cuda_context *context, int device) {
    *context = (cuda_context)&fake_cuda;
    return created(may_fail("cuDevicePrimaryCtxRetain"));
}

gpu_result fake_context_release(int device) {
    fake_cuda.live--;
    return GPU_SUCCESS;
}

gpu_result fake_context_push(cuda_context context) {
    fake_cuda.depth++;
    return GPU_SUCCESS;
}

gpu_result fake_context_pop(cuda_context *context) {
    fake_cuda.depth--;
    return GPU_SUCCESS;
}

gpu_result fake_stream_create(gpu_stream *stream, unsigned flags) {
    gpu_result result = created(in_context("cuStreamCreate"));
    *stream = result == GPU_SUCCESS ? (gpu_stream)&fake_cuda : NULL;
    return result;
}

gpu_result fake_stream_destroy(gpu_stream stream) {
    return destroyed();
}

gpu_result fake_stream_wait(gpu_stream stream) {
    finish_copy();
    fake_cuda.busy = false;
    fake_cuda.abuses += !fake_cuda.depth;
    return GPU_SUCCESS;
}

gpu_result fake_allocate(gpu_address *address, size_t size) {
    gpu_result result = created(in_context("cuMemAlloc"));
    if (result == GPU_SUCCESS)
        *address = (uintptr_t)malloc(size);
    return result;
}

gpu_result fake_deallocate(gpu_address address) {
    free((void *)address);
    return destroyed();
}

gpu_result fake_upload(gpu_address to, const void *from, size_t size, gpu_stream stream) {
    return enqueue("cuMemcpyHtoDAsync", (void *)to, from, size);
}

gpu_result fake_download(void *to, gpu_address from, size_t size, gpu_stream stream) {
    return enqueue("cuMemcpyDtoHAsync", to, (void *)from, size);
}

gpu_result fake_copy(gpu_address to, gpu_address from, size_t size, gpu_stream stream) {
    return enqueue("cuMemcpyDtoDAsync", (void *)to, (void *)from, size);
}

gpu_result fake_fill(gpu_address to, unsigned char byte, size_t size, gpu_stream stream) {
    gpu_result result = enqueue("cuMemsetD8Async", NULL, NULL, 0);
    memset((void *)to, byte, size);
    return result;
}

gpu_result fake_module_load(gpu_module *module, const void *image) {
    *module = (gpu_module)&fake_cuda;
    fake_cuda.abuses += memcmp(image, "\177ELF", 4) != 0;
    return created(in_context("cuModuleLoadData"));
}

gpu_result fake_module_unload(gpu_module module) {
    return destroyed();
}

gpu_result fake_module_function(gpu_function *function, gpu_module module, const char *name) {
    *function = (gpu_function)module;
    return in_context("cuModuleGetFunction");
}

gpu_result fake_function_set(gpu_function function, unsigned attribute, int value) {
    fake_cuda.shared_allowed = (unsigned)value;
    return in_context("cuFuncSetAttribute");
}

gpu_result fake_launch(gpu_function function, unsigned x, unsigned y, unsigned z, unsigned width,
                       unsigned height, unsigned depth, unsigned shared, gpu_stream stream,
                       void **parameters, void **extra) {
    memcpy(fake_cuda.groups, (unsigned[]){x, y, z}, sizeof fake_cuda.groups);
    fake_cuda.threads = width;
    fake_cuda.abuses += height != 1 || depth != 1;
    fake_cuda.dynamic_shared = shared;
    memcpy(&fake_cuda.pointer, parameters[0], sizeof fake_cuda.pointer);
    memcpy(&fake_cuda.by_value, parameters[1], sizeof fake_cuda.by_value);
    memcpy(fake_cuda.hidden, parameters[2], sizeof fake_cuda.hidden);
    return enqueue("cuLaunchKernel", NULL, NULL, 0);
}
/* NOLINTEND(misc-unused-parameters) */
