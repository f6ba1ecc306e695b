#include "backend/cuda_like/driver.h"

#include "base/error.h"
#include "base/process.h"

#include <stdio.h>

weft_status gpu_fail(const struct gpu_driver *driver, const char *call, gpu_result result) {
    const char *name = NULL, *text = NULL;
    driver->explain(result, &name, &text);
    if (name && text)
        error_set("%s failed: %s (%s)", call, text, name);
    else
        error_set("%s failed with error %u", call, result);
    return result == GPU_OUT_OF_MEMORY ? WEFT_ERROR_MEMORY : WEFT_ERROR_DEVICE;
}

void gpu_driver_load(struct gpu_driver *driver, weft_status (*load)(void)) {
    driver->generation = process_generation();
    if (load() != WEFT_OK)
        snprintf(driver->load_failure, sizeof driver->load_failure, "%s", weft_last_error());
}

weft_status gpu_check_loaded(const struct gpu_driver *driver) {
    if (*driver->load_failure)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "%s", driver->load_failure);
    if (driver->generation == process_generation())
        return WEFT_OK;
    /* A call of the driver might never return. */
    return FAIL(WEFT_ERROR_UNAVAILABLE,
                "%s cannot be used in a process that was forked after its parent had started %s; "
                "use the CPU here, or start the process afresh",
                driver->title, driver->title);
}
