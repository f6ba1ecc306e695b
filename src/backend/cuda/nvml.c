#include "backend/cuda/nvml.h"

#include "base/library.h"

#include <stdio.h>

struct nvml {
#define X(member, name, ...) unsigned (*(member))(__VA_ARGS__);
    NVML_FUNCTIONS(X)
#undef X
};

static const struct library_import imports[] = {
#define X(member, name, ...) {#name, offsetof(struct nvml, member)},
    NVML_FUNCTIONS(X)
#undef X
};

/* NVML counts its starts and stops, so the host's own use of it is not disturbed. */
uint64_t nvml_free_memory(const char *uuid) {
    struct nvml nvml;
    void *library = library_open("libnvidia-ml.so.1");
    if (!library || library_import(library, imports, COUNT_OF(imports), &nvml) || nvml.start())
        return 0;
    char name[48];
    snprintf(name, sizeof name, "GPU-%.8s-%.4s-%.4s-%.4s-%.12s", uuid, uuid + 8, uuid + 12,
             uuid + 16, uuid + 20);
    nvml_device device;
    struct nvml_figures figures;
    bool known = !nvml.find(name, &device) && !nvml.read_memory(device, (nvml_memory *)&figures);
    nvml.stop();
    return known ? figures.free : 0;
}
