#include "arguments.h"
#include "json.h"

#include <inttypes.h>
#include <stdio.h>

static const char *kind_name(weft_device_kind kind) {
    return kind == WEFT_DEVICE_CPU            ? "cpu"
           : kind == WEFT_DEVICE_DISCRETE_GPU ? "discrete gpu"
                                              : "integrated gpu";
}

static void print_lines(const weft_device_list *list) {
    const weft_device_info *device;
    for (size_t i = 0; (device = weft_device_list_get(list, i)); i++)
        printf("%-11s %s (%s), %" PRIu32 " %s, %.1f GiB\n", device->id, device->name,
               device->capability, device->compute_units,
               device->kind == WEFT_DEVICE_CPU ? "threads" : "compute units",
               (double)device->memory / (1 << 30));
    const weft_missing_backend *missing;
    for (size_t i = 0; (missing = weft_device_list_get_missing(list, i)); i++)
        printf("%-11s unavailable: %s\n", missing->backend, missing->reason);
}

static void print_device(struct json *json, const weft_device_info *device) {
    json_open(json, NULL, '{');
    json_string(json, "id", device->id);
    json_string(json, "backend", device->backend);
    json_string(json, "name", device->name);
    json_string(json, "capability", device->capability);
    json_string(json, "kind", kind_name(device->kind));
    json_number(json, "compute_units", device->compute_units);
    json_number(json, "memory", device->memory);
    json_number(json, "subgroup_size", device->subgroup_size);
    json_number(json, "max_workgroup_threads", device->max_workgroup_threads);
    json_number(json, "max_workgroup_memory", device->max_workgroup_memory);
    json_number(json, "max_binding_size", device->max_binding_size);
    json_number(json, "binding_alignment", device->binding_alignment);
    json_close(json, '}');
}

static void print_json(const weft_device_list *list) {
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_open(&json, "devices", '[');
    const weft_device_info *device;
    for (size_t i = 0; (device = weft_device_list_get(list, i)); i++)
        print_device(&json, device);
    json_close(&json, ']');
    json_open(&json, "unavailable", '[');
    const weft_missing_backend *missing;
    for (size_t i = 0; (missing = weft_device_list_get_missing(list, i)); i++) {
        json_open(&json, NULL, '{');
        json_string(&json, "backend", missing->backend);
        json_string(&json, "reason", missing->reason);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
}

static void list_devices(const struct arguments *arguments) {
    weft_device_list *list;
    require(weft_device_list_create(&list));
    if (option_value(arguments, OPTION_JSON))
        print_json(list);
    else
        print_lines(list);
    weft_device_list_release(list);
}

const struct command devices_command = {
    .name = "devices",
    .summary = "List this machine's devices, best first",
    .usage = "[--json]",
    .details = "Each line starts with what --device takes. A backend that cannot be used here is "
               "listed\nwith the reason.\n",
    .example = "weft devices --json",
    .options = TAKES(JSON),
    .run = list_devices,
};
