/* Which devices there are, which is best, and what an id names. */
#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"
#include "runtime/objects.h"

#include <stdio.h>
#include <string.h>

/* A name with no table is reserved for a backend that this release lacks. */
static const struct named_backend {
    const char *name;
    const struct backend *table;
} backends[] = {
    {"cuda", &cuda_backend}, {"hip", NULL},    {"vulkan", NULL},
    {"opencl", NULL},        {"webgpu", NULL}, {"cpu", &cpu_backend},
};

static const char known_ids[] = "auto, cpu, cpu:interp, cpu:native, cuda or cuda:INDEX";

struct weft_device_list {
    struct arena arena;
    struct backend_survey survey;
};

static int rank_of_kind(weft_device_kind kind) {
    return kind == WEFT_DEVICE_DISCRETE_GPU ? 2 : kind == WEFT_DEVICE_INTEGRATED_GPU;
}

static bool is_better(const weft_device_info *a, const weft_device_info *b) {
    if (a->kind != b->kind)
        return rank_of_kind(a->kind) > rank_of_kind(b->kind);
    return a->compute_units > b->compute_units;
}

/* Equal devices stay in the order of their backends and drivers. */
static void sort_best_first(weft_device_info *devices, size_t count) {
    for (size_t i = 1; i < count; i++) {
        weft_device_info device = devices[i];
        size_t at = i;
        for (; at > 0 && is_better(&device, &devices[at - 1]); at--)
            devices[at] = devices[at - 1];
        devices[at] = device;
    }
}

static void survey_backends(void *context) {
    struct backend_survey *survey = context;
    for (size_t i = 0; i < COUNT_OF(backends); i++)
        if (backends[i].table)
            backends[i].table->query(survey);
    sort_best_first(survey->devices.items, survey->devices.count);
}

weft_status weft_device_list_create(weft_device_list **out_list) {
    REQUIRE(out_list);
    weft_device_list *list = *out_list = memory_zeroed(sizeof *list);
    if (!list)
        return FAIL_MEMORY();
    list->survey.arena = &list->arena;
    weft_status status = arena_run(&list->arena, survey_backends, &list->survey);
    if (status != WEFT_OK) {
        weft_device_list_release(list);
        *out_list = NULL;
    }
    return status;
}

void weft_device_list_release(weft_device_list *list) {
    if (list)
        arena_free(&list->arena);
    memory_free(list);
}

const weft_device_info *weft_device_list_get(const weft_device_list *list, size_t index) {
    return list && index < list->survey.devices.count ? &list->survey.devices.items[index] : NULL;
}

const weft_missing_backend *weft_device_list_get_missing(const weft_device_list *list,
                                                         size_t index) {
    return list && index < list->survey.missing.count ? &list->survey.missing.items[index] : NULL;
}

static weft_status refuse_unknown(const char *id, const char *backend_name) {
    struct suggestion suggestion = {.wanted = backend_name};
    suggestion_consider(&suggestion, "auto");
    for (size_t i = 0; i < COUNT_OF(backends); i++)
        if (backends[i].table)
            suggestion_consider(&suggestion, backends[i].name);
    if (suggestion.best)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "no such device '%s'; did you mean '%s'?", id,
                    suggestion.best);
    return FAIL(WEFT_ERROR_UNAVAILABLE, "no such device '%s': use %s", id, known_ids);
}

static weft_status open_named(const char *id, weft_device **out_device) {
    char name[32];
    size_t length = strcspn(id, ":");
    snprintf(name, sizeof name, "%.*s", (int)MIN(length, sizeof name - 1), id);
    const char *which = id[length] ? id + length + 1 : "";
    bool ends_in_colon = id[length] && !*which;
    for (size_t i = 0; i < COUNT_OF(backends) && !ends_in_colon; i++) {
        if (strcmp(name, backends[i].name) != 0)
            continue;
        if (!backends[i].table)
            return FAIL(WEFT_ERROR_UNAVAILABLE,
                        "no such device '%s': weft %s has no %s backend; use %s", id,
                        weft_version(), name, known_ids);
        return device_open_backend(backends[i].table, which, out_device);
    }
    return refuse_unknown(id, name);
}

/* A listed device may still refuse to open, when another process has filled or claimed it. */
static weft_status open_best(weft_device **out_device) {
    weft_device_list *list;
    TRY(weft_device_list_create(&list));
    weft_status status = WEFT_ERROR_UNAVAILABLE;
    for (uint32_t i = 0; i < list->survey.devices.count && status != WEFT_OK; i++)
        status = open_named(list->survey.devices.items[i].id, out_device);
    weft_device_list_release(list);
    return status;
}

weft_status weft_device_open(const char *id, weft_device **out_device) {
    REQUIRE(out_device);
    *out_device = NULL;
    const char *wanted = id ? id : process_variable("WEFT_DEVICE");
    if (!wanted || !strcmp(wanted, "auto"))
        return open_best(out_device);
    weft_status status = open_named(wanted, out_device);
    if (status != WEFT_OK && !id)
        error_set("WEFT_DEVICE: %s", weft_last_error());
    return status;
}
