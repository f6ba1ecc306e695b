#include "support/run.h"

#include "support/wgsl.h"

#include <string.h>

weft_kernel *kernel_on(weft_device *device, const char *source) {
    weft_module *module = valid_module(source);
    weft_kernel *kernel;
    assert_ok(weft_kernel_create(device, module, NULL, &kernel));
    weft_module_release(module);
    return kernel;
}

void run_kernel_on(weft_device *device, weft_kernel *kernel, weft_grid groups, void *data,
                   size_t size) {
    weft_buffer *buffer;
    assert_ok(
        weft_buffer_create(device, size, WEFT_OPTIONS(weft_buffer_options, .data = data), &buffer));
    assert_ok(weft_kernel_dispatch(kernel, &(weft_argument){"o", buffer}, 1, groups));
    assert_ok(weft_buffer_read(buffer, 0, data, size));
    weft_buffer_release(buffer);
}

void run_source(const char *source, weft_grid groups, void *data, size_t size) {
    weft_kernel *kernel = kernel_on(test_device, source);
    run_kernel_on(test_device, kernel, groups, data, size);
    weft_kernel_release(kernel);
}

void check_words(const void *got, const uint32_t *wanted, size_t count, const char *file,
                 int line) {
    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, (const char *)got + 4 * i, sizeof word);
        if (word != wanted[i]) {
            print_error("word %zu is %u (%#x), expected %u (%#x)\n", i, word, word, wanted[i],
                        wanted[i]);
            _fail(file, line);
        }
    }
}

uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
