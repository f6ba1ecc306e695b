#include "runtime/backends.h"

#include "base/error.h"
#include "base/process.h"
#include "runtime/debugging.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

const struct backend *const backends[] = {
    &cuda_backend, &hip_backend, &vulkan_backend, &opencl_backend, &webgpu_backend,
    &cpu_backend,  NULL,
};

weft_status backend_find(const char *subject, const char *name, size_t length, size_t *index) {
    char wanted[32], known[128] = "";
    snprintf(wanted, sizeof wanted, "%.*s", (int)MIN(length, sizeof wanted - 1), name);
    struct suggestion suggestion = {.wanted = wanted};
    for (*index = 0; backends[*index]; ++*index) {
        const char *candidate = backends[*index]->name;
        if (!strcmp(wanted, candidate))
            return WEFT_OK;
        suggestion_consider(&suggestion, candidate);
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", candidate);
    }
    /* One letter from "cpu", and the opposite of it. */
    if (suggestion.best && strcasecmp(wanted, "gpu") != 0)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "%s '%s'; did you mean '%s'?", subject, name,
                    suggestion.best);
    return FAIL(WEFT_ERROR_UNAVAILABLE, "%s '%s': the backends are %s", subject, name, known);
}

static weft_status exclude_others(const char *subject, const char *names, uint32_t *excluded) {
    uint32_t named = 0;
    if (!names)
        return WEFT_OK;
    for (size_t length, index; *(names += strspn(names, ", ")); names += length) {
        length = strcspn(names, ", ");
        TRY(backend_find(subject, names, length, &index));
        named |= 1u << index;
    }
    *excluded |= ~named;
    return WEFT_OK;
}

weft_status switch_read(const char *variable, bool *on) {
    const char *value = process_variable(variable);
    if (value && strcmp(value, "0") != 0 && strcmp(value, "1") != 0)
        return FAIL(WEFT_ERROR_ARGUMENT, "%s is '%s', but must be 0 for off or 1", variable, value);
    *on = value ? *value == '1' : *on;
    return WEFT_OK;
}

static weft_status read_switch(const char *variable, weft_feature feature, uint32_t *disabled) {
    bool on = true;
    TRY(switch_read(variable, &on));
    *disabled |= on ? 0 : feature;
    return WEFT_OK;
}

weft_status restrictions_read(const weft_device_options *options,
                              struct restrictions *restrictions) {
    weft_device_options given;
    TRY(options_read(&given, sizeof given, options));
    *restrictions =
        (struct restrictions){0, given.disabled_features, given.budget, given.print_size};
    TRY(debugging_read(&given, &restrictions->debugger));
    uint32_t *excluded = &restrictions->excluded_backends;
    TRY(exclude_others("the options name no backend at", given.backends, excluded));
    TRY(exclude_others("WEFT_BACKENDS names no backend at", process_variable("WEFT_BACKENDS"),
                       excluded));
    TRY(read_switch("WEFT_F16", WEFT_FEATURE_F16, &restrictions->disabled_features));
    return read_switch("WEFT_SUBGROUPS", WEFT_FEATURE_SUBGROUPS, &restrictions->disabled_features);
}
