/* Running one group of tests on every kind of device. */
#ifndef WEFT_TESTS_DEVICES_H
#define WEFT_TESTS_DEVICES_H

#include "support/test.h"

/* The device that the running group is on. */
extern weft_device *test_device;

/* The id that it was opened by, such as "cpu:interp" or "cuda:0". */
extern const char *test_device_id;

/* Runs an array of cmocka tests once on each of cpu:interp, cpu:native and every GPU, and returns
 * the exit status for main(). What this machine lacks is named as skipped, with the reason.
 *
 * $WEFT_TEST_DEVICES, a list of ids with commas, replaces that choice, and then a device that does
 * not open is a failure. */
#define run_on_each_device(tests) run_group_on_each_device(tests, sizeof(tests) / sizeof *(tests))

int run_group_on_each_device(const struct CMUnitTest *tests, size_t count);

#endif
