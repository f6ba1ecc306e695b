/* The OpenCL backend's devices, memory and queue. Each open device has a context, and one queue
 * that runs in order. */
#include "backend/opencl/device.h"
#include "base/error.h"
#include "base/memory.h"

#include <inttypes.h>

/* Some drivers let a queue grow without bound. It is held to twice this many submissions. */
enum { MARKER_INTERVAL = 512 };

struct search {
    struct arena *arena;
    cl_device_id *handles;
    uint32_t count, index;
    struct opencl_description found;
};

static void find_all(void *context) {
    struct search *search = context;
    search->handles = opencl_find_devices(search->arena, &search->count);
}

static void describe_one(void *context) {
    struct search *search = context;
    search->found = opencl_describe(search->arena, search->handles[search->index], search->index);
}

static void opencl_query(struct backend_survey *survey) {
    struct search search = {survey->arena};
    if (arena_run(survey->arena, find_all, &search) != WEFT_OK)
        survey_add_missing(survey, "opencl");
    for (; search.index < search.count; search.index++) {
        if (arena_run(survey->arena, describe_one, &search) == WEFT_OK)
            LIST_PUSH(survey->arena, &survey->devices, search.found.info);
        else
            survey_add_missing(survey, "opencl");
    }
}

static void opencl_close(struct backend_device *native) {
    struct opencl_device *device = (struct opencl_device *)native;
    if (device->context && !opencl_is_forked()) {
        if (device->queue) {
            opencl.clFinish(device->queue);
            opencl.clReleaseCommandQueue(device->queue);
        }
        if (device->marker)
            opencl.clReleaseEvent(device->marker);
        opencl.clReleaseContext(device->context);
    }
    arena_free(&device->arena);
    memory_free(device);
}

static weft_status start(struct opencl_device *device, const char *which) {
    struct search search = {&device->arena};
    TRY(device_index_read(which, "opencl", UINT32_MAX, &search.index));
    TRY(arena_run(&device->arena, find_all, &search));
    TRY(device_index_read(which, "opencl", search.count, &search.index));
    TRY(arena_run(&device->arena, describe_one, &search));
    device->is = search.found;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->is.platform, 0};
    cl_int result;
    TRY(OPENCL_CREATE(device->context, result, clCreateContext, properties, 1, &device->is.handle,
                      NULL, NULL));
    return OPENCL_CREATE(device->queue, result, clCreateCommandQueue, device->context,
                         device->is.handle, 0);
}

static weft_status opencl_open(const char *which, struct backend_device **native,
                               weft_device_info *info, struct backend_limits *limits) {
    struct opencl_device *device = memory_zeroed(sizeof *device);
    if (!device)
        return FAIL_MEMORY();
    weft_status status = start(device, which);
    if (status != WEFT_OK) {
        opencl_close((struct backend_device *)device);
        return device_open_failed(status, "opencl", which);
    }
    *native = (struct backend_device *)device;
    *info = device->is.info;
    *limits = device->is.limits;
    return WEFT_OK;
}

static weft_status create_buffer(const struct opencl_device *device, uint64_t size,
                                 cl_mem *buffer) {
    if (size > device->is.largest_buffer)
        return FAIL(WEFT_ERROR_MEMORY, "it allows %" PRIu64 " in one buffer",
                    device->is.largest_buffer);
    cl_int result;
    return OPENCL_CREATE(*buffer, result, clCreateBuffer, device->context, CL_MEM_READ_WRITE, size,
                         NULL);
}

static weft_status opencl_alloc(struct backend_device *native, uint64_t size,
                                struct backend_memory *memory) {
    const struct opencl_device *device = (struct opencl_device *)native;
    TRY(opencl_check_process(WEFT_ERROR_DEVICE));
    cl_mem buffer;
    weft_status status = create_buffer(device, size, &buffer);
    if (status != WEFT_OK)
        return FAIL(status, "cannot allocate %" PRIu64 " bytes on %s: %s", size, device->is.info.id,
                    weft_last_error());
    *memory = (struct backend_memory){.handle = (uintptr_t)buffer, .size = size};
    return WEFT_OK;
}

/* The driver keeps the buffer until queued work is done with it. */
static void opencl_free(struct backend_device *device, struct backend_memory *memory) {
    (void)device;
    if (!opencl_is_forked())
        opencl.clReleaseMemObject(opencl_buffer(memory));
}

static weft_status run_copy(cl_command_queue queue, const struct backend_range *to,
                            const struct backend_range *from) {
    if (!from->memory)
        return OPENCL_CALL(clEnqueueWriteBuffer, queue, opencl_buffer(to->memory), CL_TRUE,
                           to->offset, to->size, from->host, 0, NULL, NULL);
    if (!to->memory)
        return OPENCL_CALL(clEnqueueReadBuffer, queue, opencl_buffer(from->memory), CL_TRUE,
                           from->offset, to->size, to->host, 0, NULL, NULL);
    return OPENCL_CALL(clEnqueueCopyBuffer, queue, opencl_buffer(from->memory),
                       opencl_buffer(to->memory), from->offset, to->offset, to->size, 0, NULL,
                       NULL);
}

static weft_status run_zero(cl_command_queue queue, const struct backend_range *range) {
    const uint32_t zero = 0;
    size_t step = (range->offset | range->size) % sizeof zero ? 1 : sizeof zero;
    return OPENCL_CALL(clEnqueueFillBuffer, queue, opencl_buffer(range->memory), &zero, step,
                       range->offset, range->size, 0, NULL, NULL);
}

static weft_status run_command(const struct opencl_device *device, const struct command *command) {
    if (command->kind == COMMAND_DISPATCH)
        return opencl_launch(device, command);
    if (command->kind == COMMAND_COPY)
        return run_copy(device->queue, &command->copy.to, &command->copy.from);
    return run_zero(device->queue, &command->zero);
}

static weft_status bound_queue(struct opencl_device *device) {
    if (++device->unmarked < MARKER_INTERVAL)
        return WEFT_OK;
    device->unmarked = 0;
    if (device->marker) {
        weft_status status = OPENCL_CALL(clWaitForEvents, 1, &device->marker);
        opencl.clReleaseEvent(device->marker);
        device->marker = NULL;
        TRY(status);
    }
    return OPENCL_CALL(clEnqueueMarkerWithWaitList, device->queue, 0, NULL, &device->marker);
}

static weft_status opencl_submit(struct backend_device *native, const struct command *commands,
                                 size_t count) {
    struct opencl_device *device = (struct opencl_device *)native;
    TRY(opencl_check_process(WEFT_ERROR_DEVICE));
    TRY(bound_queue(device));
    for (size_t i = 0; i < count; i++)
        TRY(run_command(device, &commands[i]));
    return OPENCL_CALL(clFlush, device->queue);
}

static weft_status opencl_wait(struct backend_device *native) {
    TRY(opencl_check_process(WEFT_ERROR_DEVICE));
    return OPENCL_CALL(clFinish, ((struct opencl_device *)native)->queue);
}

const struct backend opencl_backend = {
    .name = "opencl",
    .query = opencl_query,
    .open = opencl_open,
    .close = opencl_close,
    .alloc = opencl_alloc,
    .free = opencl_free,
    .compile = opencl_compile,
    .drop_kernel = opencl_drop_kernel,
    .submit = opencl_submit,
    .wait = opencl_wait,
};
