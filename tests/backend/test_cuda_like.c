/* The CUDA and HIP backends' use of their drivers, watched through fake ones. */
#include "fake_cuda.h"
#include "runtime/objects.h"
#include "support/folder.h"
#include "support/nvrtc.h"

#include <stdlib.h>
#include <string.h>

enum { TILE_BYTES = 64 << 10 };

static const char source[] =
    "@group(0) @binding(0) var<storage, read_write> data: array<u32>;\n"
    "@group(0) @binding(1) var<uniform> at: u32;\n"
    "var<workgroup> tile: array<u32, 16384>;\n"
    "@compute @workgroup_size(8, 4) fn main() { tile[data[0]] = 1; data[0] = tile[at]; }\n";

static struct vendor {
    const char *id, *out_of_memory;
    bool is_hip;
} cuda = {"cuda:1", "out of memory (CUDA_ERROR_OUT_OF_MEMORY)", false},
  hip = {"hip:1", "out of memory (hipErrorOutOfMemory)", true};

static const struct vendor *vendor;

static void take_vendor(void **state) {
    vendor = *state;
    if (!vendor->is_hip)
        nvrtc_or_skip(90);
}

/* The fake names a call as CUDA does. */
static const char *vendors_name(const char *call) {
#define X(member, cuda_name, suffix, hip_name, ...)                                                \
    if (vendor->is_hip && !strcmp(#cuda_name, call))                                               \
        return #hip_name;
    GPU_FUNCTIONS(X)
#undef X
    return call;
}

struct objects {
    weft_device *device;
    weft_module *module;
    weft_kernel *kernel;
    weft_buffer *buffer;
};

static weft_status use_the_gpu(struct objects *it) {
    uint32_t at = 7, got = 0;
    TRY(weft_device_open(vendor->id, &it->device));
    TRY(weft_module_create(source, NULL, &it->module));
    TRY(kernel_create_by_value(it->device, it->module, NULL, &it->kernel));
    TRY(weft_buffer_create(it->device, 64, NULL, &it->buffer));
    uint32_t written = 5;
    TRY(weft_buffer_write(it->buffer, 4, &written, 4));
    written = 6;
    TRY(weft_buffer_read(it->buffer, 4, &got, 4));
    assert_int_equal(got, written - 1);
    const struct kernel_operand operands[] = {{it->buffer, NULL, 16, 40}, {NULL, &at, 0, 4}};
    return kernel_launch(it->kernel, operands, (weft_grid){2, 70000, 3});
}

static void release(struct objects *it) {
    weft_device_release(it->device);
    weft_module_release(it->module);
    weft_kernel_release(it->kernel);
    weft_buffer_release(it->buffer);
}

static void assert_left_clean(void) {
    assert_int_equal(fake_cuda.live, 0);
    assert_int_equal(fake_cuda.depth, 0);
    assert_int_equal(fake_cuda.abuses, 0);
}

static void gpus_are_ranked_and_unusable_ones_explained(void **state) {
    (void)state;
    nvrtc_or_skip(90);
    weft_device_list *list;
    assert_ok(
        weft_device_list_create(WEFT_OPTIONS(weft_device_options, .backends = "cuda,cpu"), &list));
    assert_string_equal(weft_device_list_get(list, 0)->id, "cuda:2");
    assert_string_equal(weft_device_list_get(list, 1)->capability, "sm_90");
    assert_string_equal(weft_device_list_get(list, 2)->backend, "cpu");
    assert_contains(weft_device_list_get_missing(list, 0)->reason, "Fake GPU 0 is sm_50");
    weft_device_list_release(list);
    weft_device *device;
    assert_fails(weft_device_open("cuda:3", &device), WEFT_ERROR_UNAVAILABLE, "last one is cuda:2");
    assert_left_clean();
}

static void amd_gpus_are_described(void **state) {
    (void)state;
    weft_device_list *list;
    assert_ok(weft_device_list_create(WEFT_OPTIONS(weft_device_options, .backends = "hip"), &list));
    const weft_device_info *best = weft_device_list_get(list, 0);
    assert_string_equal(best->id, "hip:2");
    assert_string_equal(best->capability, "gfx90a");
    assert_string_equal(best->uuid, "02020202020202020202020202020202");
    assert_int_equal(best->free_memory, 1 << 30);
    assert_int_equal(best->compute_units, 20);
    assert_string_equal(weft_device_list_get(list, 2)->capability, "gfx1030");
    weft_device_list_release(list);
    weft_device *device;
    assert_ok(weft_device_open("hip:1", &device));
    assert_true((uint64_t)device->limits.max_groups[0] * 1024 <= UINT32_MAX);
    weft_device_release(device);
    assert_left_clean();
}

static bool auto_is_the_cpu(const char *why_not) {
    weft_device *device;
    weft_device_options options = {sizeof options, vendor->is_hip ? "hip,cpu" : "cuda,cpu"};
    bool right = weft_device_open(vendor->id, &device) == WEFT_ERROR_UNAVAILABLE &&
                 strstr(weft_last_error(), why_not) &&
                 weft_device_open_with("auto", &options, &device) == WEFT_OK &&
                 device_is_cpu(device);
    weft_device_release(device);
    return right;
}

static void a_gpu_with_no_compiler_is_passed_over(void **state) {
    (void)state;
    vendor = &cuda;
    setenv("WEFT_NVRTC", "/no/such/libnvrtc.so", 1);
    bool right = auto_is_the_cpu("Fake GPU 1 cannot be used: WEFT_NVRTC");
    unsetenv("WEFT_NVRTC");
    assert_true(right);
}

static void a_launch_follows_the_emitters_contract(void **state) {
    take_vendor(state);
    fake_cuda.shared_allowed = 0;
    struct objects it = {0};
    assert_ok(use_the_gpu(&it));
    assert_memory_equal(fake_cuda.groups, ((unsigned[]){2, 70000 - 65535, 3}), 12);
    assert_memory_equal(fake_cuda.hidden, ((uint32_t[]){0, 65535, 0, 2, 70000, 3, 10, 0}), 32);
    assert_int_equal(fake_cuda.threads, 32);
    assert_int_equal(fake_cuda.dynamic_shared, vendor->is_hip ? 0 : TILE_BYTES);
    assert_int_equal(fake_cuda.shared_allowed, fake_cuda.dynamic_shared);
    assert_int_equal(fake_cuda.pointer, it.buffer->memory.handle + 16);
    assert_int_equal(fake_cuda.by_value, 7);
    release(&it);
    assert_left_clean();
}

static void each_failure_of_the_driver_is_named_and_leaks_nothing(void **state) {
    take_vendor(state);
    int failures = 0;
    for (bool failed = true; failed; failures += failed) {
        fake_cuda = (struct fake_cuda){.failing_call = failures + 1};
        struct objects it = {0};
        weft_status status = use_the_gpu(&it);
        release(&it);
        assert_left_clean();
        failed = fake_cuda.failed;
        if (!failed) {
            assert_ok(status);
            continue;
        }
        assert_fails(status, WEFT_ERROR_MEMORY, vendors_name(fake_cuda.failed));
        assert_contains(weft_last_error(), vendor->out_of_memory);
    }
    fake_cuda.failing_call = 0;
    assert_true(failures > 20);
}

static bool is_refused_without_a_call(void *context) {
    struct objects *it = context;
    struct fake_cuda before = fake_cuda;
    bool right = weft_device_wait(it->device) == WEFT_ERROR_DEVICE && auto_is_the_cpu("forked");
    release(it);
    return right && fake_cuda.calls == before.calls && fake_cuda.live == before.live;
}

static void a_forked_child_never_calls_the_driver(void **state) {
    take_vendor(state);
    struct objects it = {0};
    assert_ok(use_the_gpu(&it));
    assert_child_succeeds(child_start(is_refused_without_a_call, &it));
    release(&it);
    assert_left_clean();
}

int main(void) {
#define ON_BOTH(test)                                                                              \
    {#test " on CUDA", test, NULL, NULL, &cuda}, {                                                 \
#test " on HIP", test, NULL, NULL, &hip                                                    \
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_are_ranked_and_unusable_ones_explained),
        cmocka_unit_test(amd_gpus_are_described),
        cmocka_unit_test(a_gpu_with_no_compiler_is_passed_over),
        ON_BOTH(a_launch_follows_the_emitters_contract),
        ON_BOTH(each_failure_of_the_driver_is_named_and_leaks_nothing),
        ON_BOTH(a_forked_child_never_calls_the_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
