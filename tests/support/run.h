/* Running a kernel whose one binding is a writable buffer named `o`. */
#ifndef WEFT_TESTS_RUN_H
#define WEFT_TESTS_RUN_H

#include "support/devices.h"

/* The start of a module whose buffer has that type. */
#define BUFFER(type) "@group(0) @binding(0) var<storage, read_write> o: " type ";\n"

/* An entry point with `id`, `lid`, `inner`, `group` and `groups`. */
#define KERNEL(size, body)                                                                         \
    "@compute @workgroup_size(" size ") fn main(@builtin(global_invocation_id) id: vec3u,"         \
    "@builtin(local_invocation_index) lid: u32, @builtin(local_invocation_id) inner: vec3u,"       \
    "@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u) {\n" body "}"

#define GROUPS(x) ((weft_grid){x, 1, 1})

weft_kernel *kernel_on(weft_device *device, const char *source);

/* `data` is the buffer's first contents, and gets its last. */
void run_kernel_on(weft_device *device, weft_kernel *kernel, weft_grid groups, void *data,
                   size_t size);

/* Both, on test_device. */
void run_source(const char *source, weft_grid groups, void *data, size_t size);

/* Runs it on an array of 32-bit words, and compares them all with those that follow. */
#define assert_run_gives(source, groups, words, ...)                                               \
    do {                                                                                           \
        run_source(source, groups, words, sizeof(words));                                          \
        _Static_assert(sizeof(words) == sizeof((uint32_t[]){__VA_ARGS__}), "one for each word");   \
        assert_words_equal(words, ((uint32_t[]){__VA_ARGS__}), sizeof(words) / 4);                 \
    } while (0)

#define assert_words_equal(got, wanted, count) check_words(got, wanted, count, __FILE__, __LINE__)
void check_words(const void *got, const uint32_t *wanted, size_t count, const char *file, int line);

uint32_t float_bits(float value);

/* Leaves the test unless test_device has all the weft_feature flags. */
#define need_features(flags)                                                                       \
    do {                                                                                           \
        if (~weft_device_get_info(test_device)->features & (flags))                                \
            skip_because("the device lacks one of " #flags);                                       \
    } while (0)

#endif
