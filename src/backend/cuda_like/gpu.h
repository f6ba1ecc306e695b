/* A GPU behind CUDA or HIP: the backend that the two share, and what each vendor adds to it. */
#ifndef WEFT_BACKEND_CUDA_LIKE_GPU_H
#define WEFT_BACKEND_CUDA_LIKE_GPU_H

#include "backend/backend.h"
#include "backend/cuda_like/driver.h"
#include "backend/cuda_like/rtc.h"

struct gpu {
    const struct gpu_vendor *vendor;
    const struct gpu_driver *driver;
    int handle;
    struct rtc compiler;
    weft_device_info info; /* its strings are below */
    struct backend_limits limits;
    char id[24], name[256], capability[24];
    struct uuid_text uuid;

    void *context; /* the vendor's, if it has one */
    gpu_stream stream;
};

struct gpu_vendor {
    const char *backend;
    const struct gpu_driver *driver;
    unsigned attributes[GPU_ATTRIBUTE_COUNT];
    const char *no_gpu; /* a message */
    const char *(*translate)(struct arena *arena, const struct ir_kernel *kernel);

    /* Loads and initialises the driver, once in a process, as gpu_check_loaded() then tells. */
    void (*load)(void);
    /* Adds the capability and the compiler, and corrects the limits. */
    weft_status (*describe)(struct gpu *gpu);
    /* Of a GPU that is not open, or 0 if that cannot be known cheaply. */
    uint64_t (*free_memory)(const struct gpu *gpu);

    /* Make and give up `context`. Both may be NULL. */
    weft_status (*retain)(struct gpu *gpu);
    void (*release)(const struct gpu *gpu);
    /* Makes the GPU this thread's current one, until `leave` restores the host's. Not nested. */
    weft_status (*enter)(const struct gpu *gpu);
    void (*leave)(void);

    /* Workgroup memory past this limit is dynamic, and must be allowed first. 0 for no limit. */
    uint32_t static_shared_limit;
    weft_status (*allow_shared)(gpu_function function, unsigned bytes);
};

static inline weft_status gpu_enter(const struct gpu *gpu) {
    TRY(gpu_check_process(gpu->driver, WEFT_ERROR_DEVICE));
    return gpu->vendor->enter(gpu);
}

static inline void gpu_leave(const struct gpu *gpu) {
    gpu->vendor->leave();
}

/* Enters and waits, so that what submitted work uses can be destroyed. Returns false where the
 * driver cannot be called, and then nothing of it is left to destroy. */
bool gpu_enter_idle(const struct gpu *gpu);

/* Between gpu_enter() and gpu_leave(), under the device's lock. */
weft_status gpu_launch(const struct gpu *gpu, const struct command *command);

static inline gpu_address gpu_address_of(const struct backend_range *range) {
    return range->memory->handle + range->offset;
}

/* The slots of `struct backend`. The first two need the vendor. */
void gpu_query(const struct gpu_vendor *vendor, struct backend_survey *survey);
weft_status gpu_open(const struct gpu_vendor *vendor, const char *which,
                     struct backend_device **device, weft_device_info *info,
                     struct backend_limits *limits);
void gpu_close(struct backend_device *device);
weft_status gpu_alloc(struct backend_device *device, uint64_t size, struct backend_memory *memory);
void gpu_free(struct backend_device *device, struct backend_memory *memory);
weft_status gpu_compile(struct backend_device *device, const struct ir_kernel *ir,
                        struct backend_kernel **out_kernel, const char **note);
void gpu_drop_kernel(struct backend_device *device, struct backend_kernel *native);
weft_status gpu_submit(struct backend_device *device, const struct command *commands, size_t count);
weft_status gpu_wait(struct backend_device *device);

#define GPU_SHARED_SLOTS                                                                           \
    .close = gpu_close, .alloc = gpu_alloc, .free = gpu_free, .compile = gpu_compile,              \
    .drop_kernel = gpu_drop_kernel, .submit = gpu_submit, .wait = gpu_wait

#endif
