/* What the files of the WebGPU backend share. A backend_memory on the device owns a WGPUBuffer,
 * and staging is ordinary host memory. */
#ifndef WEFT_WEBGPU_DEVICE_H
#define WEFT_WEBGPU_DEVICE_H

#include "backend/backend.h"
#include "backend/webgpu/library.h"
#include "base/clock.h"
#include "base/thread.h"
#include "compiler/compiler.h"

#include <stdatomic.h>

enum {
    WEBGPU_WORD = 4, /* WebGPU copies nothing smaller */
    /* Of offsets and of the sizes of bindings: an allocation's padding, and the size of a vec4. */
    WEBGPU_GRAIN = 16,
    WEBGPU_PIECE = 4 << 20, /* the most that passes through a buffer of the backend's at once */
    WEBGPU_READBACKS = 8,
    WEBGPU_CACHED_GROUPS = 512
};

struct webgpu_program {
    WGPUBindGroupLayout layout;
    WGPUComputePipeline pipeline;
};

/* Bytes on their way to the host. */
struct webgpu_readback {
    WGPUBuffer buffer;
    uint64_t capacity;
    char *to;
    uint64_t lead, size; /* of the wanted bytes, among whole words */
    uint64_t ticket;     /* that is unfinished until they have arrived */
    bool is_mapped;
};

struct webgpu {
    const struct wgpu_adapter *adapter;
    weft_device_info info;
    char id[32], name[128], capability[128];

    WGPUDevice device;
    atomic_bool lost;   /* its objects are left alone, since wgpu-native could end the process */
    atomic_bool failed; /* work has gone missing */

    /* Guards all below. It is held around each use of the queue, which runs callbacks on whichever
     * thread polls it, but never while waiting, and no encoder is open when it is let go. */
    struct mutex lock;
    WGPUQueue queue;
    uint64_t executed; /* the latest ticket that the device has finished */
    uint64_t closed_encoders;

    /* A ring, whose counts only grow: arrived <= submitted <= encoded. */
    struct {
        struct webgpu_readback ring[WEBGPU_READBACKS];
        uint64_t arrived, submitted, encoded;
    } readbacks;

    struct {
        uint64_t hashes[WEBGPU_CACHED_GROUPS];
        struct webgpu_group *items[WEBGPU_CACHED_GROUPS];
        size_t count;
        uint64_t lookups;
    } groups;

    /* Made when first needed. */
    struct webgpu_program fill, splice;
    WGPUBuffer scratch;
};

/* The slots of struct backend. */

weft_status webgpu_alloc(struct backend_device *device, struct backend_memory *memory);
void webgpu_free(struct backend_device *device, struct backend_memory *memory);
weft_status webgpu_compile(struct backend_device *device, const struct ir_kernel *ir,
                           struct backend_kernel **out_kernel, const char **note);
void webgpu_drop_kernel(struct backend_device *device, struct backend_kernel *dropped);
weft_status webgpu_bake(struct backend_device *device, const struct command *commands, size_t count,
                        struct backend_baked **out_baked);
void webgpu_drop_baked(struct backend_device *device, struct backend_baked *dropped);
weft_status webgpu_submit(struct backend_device *device, const struct submission *submission);
weft_status webgpu_wait(struct backend_device *device, enum queue queue, uint64_t *ticket,
                        double seconds);
weft_status webgpu_timestamps(struct backend_device *device, const struct backend_memory *memory,
                              uint32_t count, double *seconds);

/* These need no lock. */

weft_status webgpu_check_usable(const struct webgpu *gpu);

weft_status webgpu_create_buffer(const struct webgpu *gpu, uint64_t size, WGPUBufferUsage usage,
                                 WGPUBuffer *buffer);

weft_status webgpu_timestamps_create(const struct webgpu *gpu, struct backend_memory *memory);
void webgpu_timestamps_release(const struct webgpu *gpu, struct backend_memory *memory);

/* The bindings are those of group 0, from 0 up. */
weft_status webgpu_program_build(const struct webgpu *gpu, const char *text, const char *entry,
                                 const enum webgpu_binding *bindings, size_t count,
                                 struct webgpu_program *program);
void webgpu_program_release(const struct webgpu *gpu, struct webgpu_program *program);

/* Takes out of the cache the groups that name a WGPUBuffer or a program, or with NULL, all. */
void webgpu_groups_forget(struct webgpu *gpu, const void *named);

void webgpu_transfers_release(struct webgpu *gpu);
void webgpu_readbacks_release(struct webgpu *gpu);

/* All the rest need the lock. */

/* groups.c */

struct webgpu_slot {
    WGPUBuffer buffer; /* NULL stands for the launch's arguments */
    uint64_t offset, size;
};

struct webgpu_launch {
    const struct webgpu_program *program;
    const struct webgpu_slot *slots;
    size_t slot_count;
    const void *arguments;
    size_t argument_bytes;
};

/* A bind group, and a buffer that holds the arguments of its launch. */
struct webgpu_group {
    struct webgpu_launch launch; /* a copy */
    WGPUBindGroup handle;
    WGPUBuffer arguments;
    size_t references; /* the cache's, and those of baked batches */
    uint64_t last_lookup;
    uint64_t busy_until; /* so many encoders have been closed */
};

/* The group belongs to the cache, and is good until the next but one is asked for. */
weft_status webgpu_group_find(struct webgpu *gpu, const struct webgpu_launch *launch,
                              struct webgpu_group **out_group);
void webgpu_group_release(const struct webgpu *gpu, struct webgpu_group *group);

/* kernel.c: the same for a dispatch command. */
weft_status webgpu_group_for(struct webgpu *gpu, const struct command *command,
                             struct webgpu_group **out_group);

/* encoding.c */

/* Commands on their way to the queue. All but the first two members start as zero. */
struct webgpu_encoding {
    struct webgpu *gpu;
    uint64_t ticket;
    WGPUCommandEncoder encoder;
    WGPUComputePassEncoder pass;
    const struct webgpu_group *bound; /* in the pass */
    bool started;                     /* some of them cannot be taken back */
};

/* Ends the pass, and gives the encoder, for a command outside of one. */
WGPUCommandEncoder webgpu_encoder(struct webgpu_encoding *encoding);

void webgpu_encode_dispatch(struct webgpu_encoding *encoding, struct webgpu_group *group,
                            const uint32_t groups[3]);

/* Submits what has been encoded, unless `status` or a call of this thread's is a failure, which it
 * then returns. */
weft_status webgpu_flush(struct webgpu_encoding *encoding, weft_status status);

/* The last flush. A failure after some of the commands have started fails the device. */
weft_status webgpu_finish(struct webgpu_encoding *encoding, weft_status status);

/* Polls, or fails with WEFT_ERROR_TIMEOUT. It lets go of the lock for a while first, unless
 * `patience` is NULL. */
weft_status webgpu_poll(struct webgpu *gpu, struct patience *patience);

/* readback.c */

/* Any bytes of a buffer. They have arrived once the encoding's ticket has finished. */
weft_status webgpu_encode_read(struct webgpu_encoding *encoding, char *to, WGPUBuffer from,
                               uint64_t offset, uint64_t size);

/* After an encoder is closed, maps its readbacks if it was submitted, or else drops them. */
void webgpu_readbacks_start(struct webgpu *gpu, bool submitted);

/* Copies out those that have been mapped. */
void webgpu_readbacks_collect(struct webgpu *gpu);

/* Waits until all that is on its way to these bytes of the host's has arrived. */
weft_status webgpu_await_bytes(struct webgpu_encoding *encoding, const void *bytes, uint64_t size);

uint64_t webgpu_finished_ticket(const struct webgpu *gpu);

/* transfer.c */

weft_status webgpu_encode_copy(struct webgpu_encoding *encoding, const struct backend_range *to,
                               const struct backend_range *from);
weft_status webgpu_encode_fill(struct webgpu_encoding *encoding, const struct backend_range *range,
                               uint32_t word);

/* timestamps.c */

void webgpu_encode_timestamp(struct webgpu_encoding *encoding, const struct backend_memory *memory,
                             uint32_t index);

#endif
