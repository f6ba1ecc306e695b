#include "backend/cuda/driver.h"

#include "base/error.h"
#include "base/library.h"
#include "base/process.h"
#include "base/thread.h"

#include <stdio.h>

enum { OLDEST_VERSION = 12000 };

static struct gpu_driver cuda = {
#define X(member, name, ...) .member##_call = #name,
    GPU_FUNCTIONS(X)
#undef X
};

static const struct library_import imports[] = {
#define X(member, name, suffix, ...) {#name suffix, offsetof(struct gpu_driver, member)},
    GPU_FUNCTIONS(X)
#undef X
};

static char load_failure[512]; /* empty if the driver can be used */

weft_status gpu_fail(const struct gpu_driver *driver, const char *call, gpu_result result) {
    const char *name = NULL, *text = NULL;
    driver->error_name(result, &name);
    driver->error_string(result, &text);
    if (name && text)
        error_set("%s failed: %s (%s)", call, text, name);
    else
        error_set("%s failed with error %u", call, result);
    return result == GPU_OUT_OF_MEMORY ? WEFT_ERROR_MEMORY : WEFT_ERROR_DEVICE;
}

weft_status gpu_check_process(const struct gpu_driver *driver, weft_status refusal) {
    if (driver->generation == process_generation())
        return WEFT_OK;
    return FAIL(refusal, "CUDA cannot be used in a process that was forked after its parent had "
                         "started CUDA; use the CPU here, or start the process afresh");
}

/* The library is never closed: the driver keeps threads of its own. */
static weft_status load(void) {
    void *library = library_open("libcuda.so.1");
    if (!library)
        return FAIL(
            WEFT_ERROR_UNAVAILABLE,
            "no NVIDIA driver was found (%s); install one if this machine has an NVIDIA GPU",
            library_error());
    if (library_import(library, imports, COUNT_OF(imports), &cuda) ||
        (cuda.get_version(&cuda.version) == GPU_SUCCESS && cuda.version < OLDEST_VERSION))
        return FAIL(WEFT_ERROR_UNAVAILABLE,
                    "the NVIDIA driver is older than CUDA 12; update it to release 525 or later");
    gpu_result result = cuda.init(0);
    weft_status status = gpu_check(&cuda, cuda.init_call, result);
    if (result == GPU_NOT_INITIALIZED)
        error_set("%s, as it does in a process forked from one that uses CUDA", weft_last_error());
    return status;
}

static void load_once(void) {
    cuda.generation = process_generation();
    if (load() != WEFT_OK)
        snprintf(load_failure, sizeof load_failure, "%s", weft_last_error());
}

weft_status cuda_driver_get(const struct gpu_driver **out_driver) {
    static struct once once = ONCE_INIT;
    once_run(&once, load_once);
    if (*load_failure)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "%s", load_failure);
    *out_driver = &cuda;
    return gpu_check_process(&cuda, WEFT_ERROR_UNAVAILABLE);
}
