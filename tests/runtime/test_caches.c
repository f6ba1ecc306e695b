/* The caches of modules and kernels in memory. */
#include "compiler/module_cache.h"
#include "runtime/objects.h"
#include "support/buffers.h"
#include "support/simulated_gpu.h"

#include <stdio.h>

static const char source[] =
    BUFFER("array<f32>") "override value: f32 = 1; override other: f32 = 0;"
                         "@compute @workgroup_size(1) fn first() { o[0] = value + 10 * other; o[1] "
                         "= value; }"
                         "@compute @workgroup_size(1) fn second() { o[0] = -value; }";

static weft_module *module_of(const char *text, const weft_module_options *options) {
    weft_module *module;
    assert_ok(weft_module_create(text, options, &module));
    return module;
}

static void a_module_is_shared_only_if_all_is_the_same(void **state) {
    (void)state;
    weft_module *modules[] = {
        module_of("const a = 1;", NULL),
        module_of("const a = 2;", NULL),
        module_of("const a = 1;", WEFT_OPTIONS(weft_module_options, .name = "a.wgsl")),
        module_of("const a = 1;", WEFT_OPTIONS(weft_module_options, .strict = true)),
        module_of("const a = 1;", WEFT_OPTIONS(weft_module_options, .length = 12)),
    };
    for (size_t i = 1; i < COUNT_OF(modules); i++)
        assert_true((modules[i] == modules[0]) == (i == 4));
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        weft_module_release(modules[i]);
}

static void old_modules_are_let_go(void **state) {
    (void)state;
    weft_module *first = module_of("const first = 0;", NULL);
    assert_int_equal(first->references, 2);
    for (int i = 0; i < MODULES_KEPT; i++) {
        char text[32];
        snprintf(text, sizeof text, "const a = %d;", 1000 + i);
        weft_module_release(module_of(text, NULL));
    }
    assert_int_equal(first->references, 1);
    weft_module_release(first);
}

static weft_kernel *kernel_with(weft_device *device, const char *entry, const char *name,
                                double value, bool unchecked) {
    weft_module *module = module_of(source, NULL);
    weft_kernel *kernel;
    const weft_kernel_options options = {sizeof options, entry, &(weft_constant){name, value}, 1,
                                         unchecked};
    assert_ok(weft_kernel_create(device, module, &options, &kernel));
    weft_module_release(module);
    return kernel;
}

static uint32_t result_of(weft_device *device, weft_kernel *kernel, int index) {
    uint32_t words[2] = {0};
    run_kernel_on(device, kernel, GROUPS(1), words, sizeof words);
    weft_kernel_release(kernel);
    return words[index];
}

static void each_recipe_runs_its_own_code(void **state) {
    (void)state;
    weft_device *device;
    assert_ok(simulated_gpu_open(0, &device));
    simulation.compilations = 0;
    for (int round = 0; round < 2; round++) {
        assert_int_equal(result_of(device, kernel_with(device, "first", "value", 2, 0), 0),
                         float_bits(2));
        assert_int_equal(result_of(device, kernel_with(device, "first", "value", 2, 1), 0),
                         float_bits(2));
        assert_int_equal(result_of(device, kernel_with(device, "first", "other", 2, 0), 0),
                         float_bits(21));
        assert_int_equal(result_of(device, kernel_with(device, "second", "value", 2, 0), 0),
                         float_bits(-2));
        assert_int_equal(result_of(device, kernel_with(device, "first", "value", 0.0, 0), 1), 0);
        assert_int_equal(result_of(device, kernel_with(device, "first", "value", -0.0, 0), 1),
                         float_bits(-0.0f));
        assert_int_equal(simulation.compilations, 6);
    }
    weft_device_release(device);
    assert_int_equal(simulation.live_objects, 0);
}

static void idle_kernels_are_bounded_and_outlive_their_work(void **state) {
    (void)state;
    enum { COUNT = KERNELS_KEPT + 20 };
    weft_device *device;
    assert_ok(simulated_gpu_open(0, &device));
    weft_buffer *buffer = zeroed_buffer(device, (uint64_t)256 * COUNT);
    for (uint64_t i = 0; i < COUNT; i++) {
        weft_kernel *kernel = kernel_with(device, "first", "value", (double)i, false);
        assert_ok(
            weft_kernel_dispatch(kernel, &(weft_argument){"o", buffer, 256 * i, 8}, 1, GROUPS(1)));
        weft_kernel_release(kernel);
    }
    assert_int_equal(device->kernels.idle_count, KERNELS_KEPT);
    for (uint64_t i = 0; i < COUNT; i++)
        assert_int_equal(word_at(buffer, 64 * i), float_bits((float)i));
    weft_buffer_release(buffer);
    assert_ok(weft_device_trim(device));
    assert_int_equal(simulation.live_objects, 1);
    weft_device_release(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_is_shared_only_if_all_is_the_same),
        cmocka_unit_test(old_modules_are_let_go),
        cmocka_unit_test(each_recipe_runs_its_own_code),
        cmocka_unit_test(idle_kernels_are_bounded_and_outlive_their_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
