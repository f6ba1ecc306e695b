#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"
#include "formula/formula.h"

#include <string.h>

/* One for the process, so that a new formula does not start threads or a driver again. */
static struct {
    struct mutex lock;
    char *id;
    weft_device *device;
} shared = {MUTEX_INIT};

static weft_status reopen(const char *id) {
    weft_device *device;
    TRY(weft_device_open(id, &device));
    char *copy = memory_copy(id, strlen(id));
    if (!copy) {
        weft_device_release(device);
        return FAIL_MEMORY();
    }
    memory_free(shared.id);
    weft_device_release(shared.device);
    shared.id = copy;
    shared.device = device;
    return WEFT_OK;
}

weft_status formula_default_device(weft_device **out_device) {
    const char *id = process_variable("WEFT_DEVICE");
    /* For data on the host, the CPU is done sooner than a GPU could be sent it. */
    if (!id || !strcmp(id, "auto"))
        id = "cpu";
    mutex_lock(&shared.lock);
    weft_status status = shared.id && !strcmp(shared.id, id) ? WEFT_OK : reopen(id);
    if (status == WEFT_OK) {
        device_retain(shared.device);
        *out_device = shared.device;
    }
    mutex_unlock(&shared.lock);
    return status;
}
