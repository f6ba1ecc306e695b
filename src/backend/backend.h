/* The table behind which each backend stands. The runtime has checked every argument already, and
 * holds the device's lock around alloc, free and submit. */
#ifndef WEFT_BACKEND_BACKEND_H
#define WEFT_BACKEND_BACKEND_H

#include "compiler/ir/ir.h"
#include "weft/device.h"

/* Each backend casts these to types of its own. */
struct backend_device;
struct backend_kernel;

/* What a backend found on this machine. The strings live in the arena. */
struct backend_survey {
    struct arena *arena;
    bool only_to_rank; /* so what is slow to ask, and ranks nothing, may be left out */
    LIST(weft_device_info) devices;
    LIST(weft_missing_backend) missing;
};

/* Lists a backend or device as missing, with the thread's last error as the reason. */
void survey_add_missing(struct backend_survey *survey, const char *name);

/* Reads what followed the colon in a device's id, as an index below `count`. "" is 0. */
weft_status device_index_read(const char *which, const char *backend, uint32_t count,
                              uint32_t *index);

/* Adds the device's id to the thread's last error, and yields `status`. */
weft_status device_open_failed(weft_status status, const char *backend, const char *which);

/* A device's `uuid`, from the 16 bytes that drivers give. */
struct uuid_text {
    char string[33];
};
struct uuid_text uuid_format(const void *bytes);

/* One allocation. On a CPU, the runtime also makes these for host memory that is used in place. */
struct backend_memory {
    uint64_t handle; /* the backend's name for it, such as a device address */
    void *host;      /* where the host can reach it, or NULL */
    uint64_t size;
};

/* Part of an allocation, or with no `memory`, bytes of the host's that are read or written before
 * submit returns: a side of a copy, or a uniform that is passed by value. */
struct backend_range {
    const struct backend_memory *memory;
    void *host;
    uint64_t offset, size;
};

/* Where a range starts, if the host can reach it. */
static inline char *range_on_host(const struct backend_range *range) {
    return (char *)(range->memory ? range->memory->host : range->host) + range->offset;
}

enum command_kind { COMMAND_DISPATCH, COMMAND_COPY, COMMAND_ZERO };

struct command {
    enum command_kind kind;
    union {
        struct {
            struct backend_kernel *kernel;
            const struct backend_range *bindings; /* in the order of the entry's bindings */
            const uint32_t *lengths;              /* the ir_runtime_length() of each */
            uint32_t base[3], groups[3];          /* the part of the grid to run; never empty */
            uint32_t grid[3];                     /* the whole grid */
            const weft_entry *entry;
        } dispatch;
        struct {
            struct backend_range to, from;
        } copy;
        struct backend_range zero;
    };
};

/* What the runtime must know of an open device. */
struct backend_limits {
    uint32_t max_groups[3];      /* in one dispatch command */
    uint32_t max_by_value_bytes; /* of all the uniforms that one kernel takes by value */
};

struct backend {
    const char *name;

    /* Runs under arena_run(). A missing driver is an entry of `missing`. */
    void (*query)(struct backend_survey *survey);

    /* `which` is what followed the colon in the device's id, or "". The strings of `info` live as
     * long as the device. */
    weft_status (*open)(const char *which, struct backend_device **device, weft_device_info *info,
                        struct backend_limits *limits);
    void (*close)(struct backend_device *device);

    /* Uninitialised. `free` may be called while submitted work still uses the memory. */
    weft_status (*alloc)(struct backend_device *device, uint64_t size,
                         struct backend_memory *memory);
    void (*free)(struct backend_device *device, struct backend_memory *memory);

    /* The kernel keeps no pointer into `ir`'s arena, but may point into its module. *note is NULL,
     * or says for as long as the kernel lives why it misses the fastest path. */
    weft_status (*compile)(struct backend_device *device, const struct ir_kernel *ir,
                           struct backend_kernel **kernel, const char **note);
    void (*drop_kernel)(struct backend_device *device, struct backend_kernel *kernel);

    /* Commands take effect in order, after those submitted before. */
    weft_status (*submit)(struct backend_device *device, const struct command *commands,
                          size_t count);

    /* Blocks until all that was submitted has finished. */
    weft_status (*wait)(struct backend_device *device);
};

extern const struct backend cpu_backend, cuda_backend, hip_backend, opencl_backend, vulkan_backend,
    webgpu_backend;

#endif
