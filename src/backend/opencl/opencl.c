/* Listing, opening and closing OpenCL devices. Each open one has a context of its own. */
#include "backend/opencl/device.h"
#include "base/error.h"
#include "base/memory.h"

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
    opencl_queues_destroy(device);
    if (device->context)
        opencl.clReleaseContext(device->context);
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
    return opencl_queues_create(device);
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
    .timestamps = opencl_timestamps,
};
