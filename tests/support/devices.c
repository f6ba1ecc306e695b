#include "support/devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

weft_device *test_device;
const char *test_device_id;

struct group {
    const struct CMUnitTest *tests;
    size_t count;
    int failures;
};

static void run_on(struct group *group, const char *id, bool required) {
    weft_status status = weft_device_open(id, &test_device);
    if (status == WEFT_ERROR_UNAVAILABLE && !required) {
        test_report_skip(id, weft_last_error());
    } else if (status != WEFT_OK) {
        print_error("[  FAILED  ] %s: %s\n", id, weft_last_error());
        group->failures++;
    } else {
        print_message("[  DEVICE  ] %s\n", id);
        test_device_id = id;
        group->failures += _cmocka_run_group_tests(id, group->tests, group->count, NULL, NULL) != 0;
        weft_device_release(test_device);
    }
}

static void run_on_chosen(struct group *group, const char *chosen) {
    char ids[256];
    snprintf(ids, sizeof ids, "%s", chosen);
    for (char *rest, *id = strtok_r(ids, ",", &rest); id; id = strtok_r(NULL, ",", &rest))
        run_on(group, id, true);
}

static void run_on_present(struct group *group) {
    run_on(group, "cpu:interp", true);
    run_on(group, "cpu:native", false);
    weft_device_list *list;
    group->failures += weft_device_list_create(NULL, &list) != WEFT_OK;
    const weft_device_info *info;
    for (size_t i = 0; (info = weft_device_list_get(list, i)); i++)
        if (info->kind != WEFT_DEVICE_CPU)
            run_on(group, info->id, true);
    const weft_missing_backend *missing;
    for (size_t i = 0; (missing = weft_device_list_get_missing(list, i)); i++)
        test_report_skip(missing->backend, missing->reason);
    weft_device_list_release(list);
}

int run_group_on_each_device(const struct CMUnitTest *tests, size_t count) {
    struct group group = {tests, count};
    const char *chosen = getenv("WEFT_TEST_DEVICES");
    if (chosen && *chosen)
        run_on_chosen(&group, chosen);
    else
        run_on_present(&group);
    return group.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
