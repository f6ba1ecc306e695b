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
#define run_on_each_device(tests)                                                                  \
    run_group_on_each_device(tests, sizeof(tests) / sizeof *(tests), false)

/* The same, and on the simulated GPU, which shows work that is not ordered. */
#define run_on_each_device_and_simulated(tests)                                                    \
    run_group_on_each_device(tests, sizeof(tests) / sizeof *(tests), true)

int run_group_on_each_device(const struct CMUnitTest *tests, size_t count, bool simulated);

/* Takes any `test_device_id`. A budget of 0 is the default. */
weft_status test_device_open(const char *id, uint64_t budget, weft_device **out_device);

#endif
