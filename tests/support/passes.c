#include "support/passes.h"

#include "compiler/passes/passes.h"
#include "runtime/objects.h"
#include "support/test.h"

static struct opened {
    struct backend_device *native;
    test_pass *pass;
} opened[4];

static struct opened *find_opened(const struct backend_device *native) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(opened) && opened[i].native != native)
        i++;
    assert_ptr_equal(opened[i].native, native);
    return &opened[i];
}

struct job {
    struct arena arena;
    test_pass *pass;
    const struct ir_kernel *ir;
};

static void run_pass(void *context) {
    struct job *job = context;
    job->ir = job->pass(&job->arena, pass_widen_narrow(&job->arena, job->ir));
    ir_verify(&job->arena, job->ir, "the pass under test");
}

static weft_status compile(struct backend_device *device, const struct ir_kernel *ir,
                           struct backend_kernel **kernel, const char **note) {
    struct job job = {.pass = find_opened(device)->pass, .ir = ir};
    weft_status status = arena_run(&job.arena, run_pass, &job);
    if (status == WEFT_OK)
        status = cpu_backend.compile(device, job.ir, kernel, note);
    arena_free(&job.arena);
    return status;
}

weft_device *open_device_with_pass(const char *tier, uint32_t disabled_features, test_pass *pass) {
    static struct backend backend;
    backend = cpu_backend;
    backend.compile = compile;
    weft_device *device;
    assert_ok(device_open_backend(
        &backend, tier, &(struct restrictions){.disabled_features = disabled_features}, &device));
    *find_opened(NULL) = (struct opened){device->native, pass};
    return device;
}

void close_device_with_pass(weft_device *device) {
    find_opened(device->native)->native = NULL;
    weft_device_release(device);
}
