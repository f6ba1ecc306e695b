/* What is particular to Vulkan. A real driver runs underneath, with some of its functions wrapped
 * to count calls or to fail. With the argument "without-barriers", it makes the hazard that
 * test_vulkan_layers.py expects the validation layers to find. */
#include "support/test.h"

#include <stdlib.h>

#ifdef HAVE_VULKAN_HEADERS
#include "backend/vulkan/device.h"
#include "base/memory.h"
#include "runtime/objects.h"

#include <stdio.h>
#include <string.h>

enum { WORDS = 64, BYTES = WORDS * sizeof(uint32_t), MIB = 1 << 20 };

static weft_device *device;
static struct vulkan_device *native;
static struct vulkan_calls real;
static weft_kernel *add;
static struct { unsigned barriers, blocks, driver_objects, host_allocations; } seen;
static bool drops_barriers;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_memory_alloc(size_t size), *__wrap_memory_alloc(size_t size);
void *__real_memory_zeroed(size_t size), *__wrap_memory_zeroed(size_t size);

void *__wrap_memory_alloc(size_t size) {
    seen.host_allocations++;
    return __real_memory_alloc(size);
}

void *__wrap_memory_zeroed(size_t size) {
    seen.host_allocations++;
    return __real_memory_zeroed(size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void count_barrier(VkCommandBuffer commands, VkPipelineStageFlags from,
                          VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t count,
                          const VkMemoryBarrier *barriers, uint32_t buffer_count,
                          const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                          const VkImageMemoryBarrier *images) {
    seen.barriers += to != VK_PIPELINE_STAGE_HOST_BIT;
    if (!drops_barriers)
        real.CmdPipelineBarrier(commands, from, to, flags, count, barriers, buffer_count, buffers,
                                image_count, images);
}

static uint64_t largest_block; /* that the driver seems to have room for */

static VkResult count_block(VkDevice handle, const VkMemoryAllocateInfo *info,
                            const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    if (info->allocationSize > largest_block)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    seen.blocks++;
    seen.driver_objects++;
    return real.AllocateMemory(handle, info, allocator, memory);
}

static void count_freed_block(VkDevice handle, VkDeviceMemory memory,
                              const VkAllocationCallbacks *allocator) {
    seen.blocks -= memory != VK_NULL_HANDLE;
    real.FreeMemory(handle, memory, allocator);
}

static VkResult count_commands(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                               VkCommandBuffer *commands) {
    seen.driver_objects++;
    return real.AllocateCommandBuffers(handle, info, commands);
}

static weft_kernel *make_kernel(const char *source) {
    weft_module *module;
    weft_kernel *kernel;
    assert_ok(weft_module_create(source, NULL, &module));
    assert_ok(kernel_create_by_value(device, module, NULL, &kernel));
    weft_module_release(module);
    return kernel;
}

static int open_device(void **state) {
    (void)state;
    assert_ok(weft_device_open("vulkan", &device));
    native = (struct vulkan_device *)device->native;
    real = native->vk;
    native->vk.CmdPipelineBarrier = count_barrier;
    native->vk.AllocateMemory = count_block;
    native->vk.FreeMemory = count_freed_block;
    native->vk.AllocateCommandBuffers = count_commands;
    largest_block = UINT64_MAX;
    memset(&seen, 0, sizeof seen);
    add = make_kernel("@group(0) @binding(0) var<storage> x: array<u32>;\n"
                      "@group(0) @binding(1) var<storage, read_write> y: array<u32>;\n"
                      "@compute @workgroup_size(64)\n"
                      "fn main(@builtin(local_invocation_index) i: u32) { y[i] += x[i] + 1; }");
    return 0;
}

static int close_device(void **state) {
    (void)state;
    weft_kernel_release(add);
    weft_device_release(device);
    assert_int_equal(seen.blocks + 1, 0); /* the staging block is older than the count */
    return 0;
}

#define device_test(test) cmocka_unit_test_setup_teardown(test, open_device, close_device)

static weft_buffer *make_buffer(const void *data, uint64_t size) {
    weft_buffer *buffer;
    assert_ok(
        weft_buffer_create(device, size, WEFT_OPTIONS(weft_buffer_options, .data = data), &buffer));
    return buffer;
}

static weft_status run_add(weft_buffer *x, weft_buffer *y) {
    const weft_argument arguments[] = {{"x", x, 0, BYTES}, {"y", y, 0, BYTES}};
    return weft_kernel_dispatch(add, arguments, 2, (weft_grid){1, 1, 1});
}

static uint32_t word_at(weft_buffer *buffer, uint64_t offset) {
    uint32_t word;
    assert_ok(weft_buffer_read(buffer, offset, &word, sizeof word));
    return word;
}

static struct backend_range slice(const weft_buffer *buffer, uint64_t index) {
    return (struct backend_range){&buffer->memory, NULL, index * BYTES, BYTES};
}

static struct command add_command(const struct backend_range *bindings) {
    static const uint32_t lengths[] = {WORDS, WORDS};
    return (struct command){
        COMMAND_DISPATCH,
        .dispatch = {add->native, bindings, lengths, {0}, {1, 1, 1}, {1, 1, 1}, &add->entry}};
}

static unsigned barriers_among(const struct command *commands, size_t count) {
    assert_ok(weft_device_wait(device));
    seen.barriers = 0;
    assert_ok(vulkan_backend.submit(device->native, commands, count));
    return seen.barriers;
}

/* There are more steps than the descriptor pool of one batch has room for. */
static void barriers_come_only_between_dependent_commands(void **state) {
    (void)state;
    enum { STEPS = 600 };
    static struct backend_range ranges[STEPS][2];
    static struct command commands[STEPS];
    weft_buffer *buffer = make_buffer(NULL, (STEPS + 1) * BYTES);
    for (uint64_t i = 0; i < STEPS; i++) {
        ranges[i][0] = slice(buffer, 0);
        ranges[i][1] = slice(buffer, i + 1);
        commands[i] = add_command(ranges[i]);
    }
    assert_int_equal(barriers_among(commands, STEPS), 0);
    for (uint64_t i = 0; i < STEPS; i++)
        ranges[i][0] = slice(buffer, i);
    assert_int_equal(barriers_among(commands, STEPS), STEPS - 1);
    assert_int_equal(word_at(buffer, STEPS * BYTES), 2 * STEPS);
    weft_buffer_release(buffer);
}

static void all_kinds_of_command_keep_their_order(void **state) {
    (void)state;
    uint32_t given[WORDS] = {7}, early[WORDS], late[WORDS];
    weft_buffer *buffer = make_buffer(NULL, 3 * BYTES);
    const struct backend_range ranges[] = {slice(buffer, 0), slice(buffer, 1)};
    const struct command commands[] = {
        add_command(ranges),
        {COMMAND_COPY, .copy = {ranges[0], {.host = given, .size = BYTES}}},
        add_command(ranges),
        {COMMAND_COPY, .copy = {slice(buffer, 2), ranges[1]}},
        {COMMAND_ZERO, .zero = ranges[1]},
        add_command(ranges),
        {COMMAND_COPY, .copy = {{.host = early, .size = BYTES}, slice(buffer, 2)}},
        {COMMAND_COPY, .copy = {{.host = late, .size = BYTES}, ranges[1]}},
    };
    assert_true(barriers_among(commands, COUNT_OF(commands)) >= 5);
    assert_true(early[0] == 9 && early[1] == 2 && late[0] == 8 && late[1] == 1);
    weft_buffer_release(buffer);
}

static void transfers_go_round_the_staging_ring(void **state) {
    (void)state;
    enum { SIZE = 2 * VULKAN_STAGING_BYTES + 12345, PART = 100001, PARTS = SIZE / PART };
    static struct command commands[PARTS];
    unsigned char *sent = malloc(2 * (size_t)SIZE), *got = sent + SIZE;
    assert_non_null(sent);
    for (uint32_t i = 0; i < SIZE; i++)
        sent[i] = (unsigned char)(i ^ i >> 8 ^ i >> 16);
    weft_buffer *buffer = make_buffer(sent, SIZE);
    assert_ok(weft_buffer_read(buffer, 0, got, SIZE));
    assert_true(!memcmp(got, sent, SIZE));
    for (uint64_t i = 0; i < PARTS; i++)
        commands[i] =
            (struct command){COMMAND_COPY, .copy = {{&buffer->memory, NULL, i * PART, PART},
                                                    {NULL, sent, i * PART + 3, PART}}};
    assert_int_equal(barriers_among(commands, PARTS), 0);
    assert_ok(weft_buffer_read(buffer, 0, got, SIZE));
    assert_true(!memcmp(got, sent + 3, (size_t)PARTS * PART));
    weft_buffer_release(buffer);
    free(sent);
}

static void buffers_share_blocks_and_give_them_back(void **state) {
    (void)state;
    enum { SLOTS = 200, TURNS = 1000, LARGEST = 200000 };
    static unsigned char bytes[LARGEST];
    weft_buffer *buffers[SLOTS] = {0};
    uint64_t seed = 5;
    for (unsigned turn = 0; turn < TURNS; turn++) {
        uint64_t slot = test_random(&seed) % SLOTS, size = 4 + test_random(&seed) % (LARGEST - 4);
        weft_buffer_release(buffers[slot]);
        memset(bytes, (int)slot, size);
        buffers[slot] = make_buffer(bytes, size);
    }
    assert_in_range(seen.blocks, 2, 5);
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        if (!buffers[slot])
            continue;
        assert_int_equal(word_at(buffers[slot], 0), slot * 0x01010101u);
        assert_int_equal(word_at(buffers[slot], buffers[slot]->size - 4), slot * 0x01010101u);
        weft_buffer_release(buffers[slot]);
    }
    assert_int_equal(seen.blocks, 1);
}

static void what_is_released_in_flight_lasts_until_it_is_done(void **state) {
    (void)state;
    weft_buffer *total = make_buffer(NULL, BYTES), *large = NULL;
    for (uint32_t step = 0; step < 100; step++) {
        weft_buffer *x = make_buffer((uint32_t[WORDS]){step}, BYTES);
        assert_ok(run_add(x, total));
        weft_buffer_release(x);
    }
    for (int i = 0; i < 8; i++) {
        assert_ok(buffer_create_uninitialised(device, 100 * MIB, &large));
        assert_ok(run_add(total, large));
        weft_buffer_release(large);
        assert_in_range(seen.blocks, 1, 2);
    }
    weft_kernel_release(add);
    add = NULL;
    assert_ok(weft_device_wait(device));
    assert_true(seen.blocks == 1 && !native->retired_kernels);
    assert_int_equal(word_at(total, 0), 100 * 101 / 2);
    weft_buffer_release(total);
}

static void repeated_dispatches_allocate_nothing(void **state) {
    (void)state;
    bool slow = device->info.kind == WEFT_DEVICE_SOFTWARE && !getenv("WEFT_TEST_THOROUGH");
    uint32_t count = slow ? 2000 : 100000;
    weft_buffer *x = make_buffer(NULL, BYTES), *y = make_buffer(NULL, BYTES);
    for (uint32_t i = 0; i < count; i++) {
        if (i == 2 * VULKAN_BATCHES)
            seen.host_allocations = seen.driver_objects = 0;
        assert_ok(run_add(x, y));
    }
    assert_int_equal(word_at(y, 0), count);
    assert_int_equal(seen.host_allocations + seen.driver_objects, 0);
    weft_buffer_release(x);
    weft_buffer_release(y);
}

static void short_memory_is_a_status_and_passes(void **state) {
    (void)state;
    weft_buffer *buffer;
    largest_block = MIB;
    assert_fails(weft_buffer_create(device, MIB + 1, NULL, &buffer), WEFT_ERROR_MEMORY,
                 "bytes on vulkan:0: vkAllocateMemory failed: out of device memory");
    buffer = make_buffer(NULL, MIB / 2);
    assert_int_equal(word_at(buffer, 0), 0);
    weft_buffer_release(buffer);
    native->adapter.max_allocation = MIB;
    assert_fails(weft_buffer_create(device, MIB + 1, NULL, &buffer), WEFT_ERROR_MEMORY,
                 "the driver allows 1048576 in one allocation");
}

/* Sums what every invocation finds of a uniform `p`, which must hold the words 1, 2, 3 and on. */
static void assert_by_value(const char *type, const char *term, bool pushed, uint32_t expected) {
    char source[512];
    uint32_t words[256];
    for (uint32_t i = 0; i < COUNT_OF(words); i++)
        words[i] = i + 1;
    snprintf(source, sizeof source,
             "enable f16; struct P { first: u32, @align(16) rest: %s }\n"
             "@group(0) @binding(0) var<uniform> p: P;\n"
             "@group(0) @binding(1) var<storage, read_write> sum: atomic<u32>;\n"
             "@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {\n"
             "    atomicAdd(&sum, p.first * %s); }",
             type, term);
    weft_kernel *kernel = make_kernel(source);
    assert_int_equal(((struct vulkan_kernel *)kernel->native)->code.pushes_arguments, pushed);
    const struct kernel_operand operands[] = {{.host = words, .size = sizeof words},
                                              {make_buffer(NULL, 4), .size = 4}};
    for (words[0] = 1; words[0] <= 2; words[0]++)
        assert_ok(kernel_launch(kernel, operands, (weft_grid){1, 1, 1}));
    assert_int_equal(word_at(operands[1].buffer, 0), 3 * expected);
    weft_buffer_release(operands[1].buffer);
    weft_kernel_release(kernel);
}

static void values_that_cannot_be_pushed_travel_in_a_buffer(void **state) {
    (void)state;
    assert_by_value("vec4u", "p.rest[i]", true, 5 + 6 + 7 + 8);
    assert_by_value("array<vec4u, 60>", "p.rest[56 + i].x", false, 229 + 233 + 237 + 241);
    assert_by_value("vec2h", "bitcast<u32>(p.rest)", false, 4 * 5);
}

static void a_load_outlasts_a_loop_that_others_are_still_in(void **state) {
    (void)state;
    weft_kernel_release(add);
    add = make_kernel("@group(0) @binding(0) var<storage> x: array<u32>;\n"
                      "@group(0) @binding(1) var<storage, read_write> y: array<u32>;\n"
                      "@compute @workgroup_size(4)\n"
                      "fn main(@builtin(local_invocation_index) i: u32) {\n"
                      "    var last = 1u; var n = y[i];\n"
                      "    loop { last = x[i]; n++; if n > i { break; } }\n"
                      "    y[i] = last; }");
    weft_buffer *x = make_buffer((uint32_t[WORDS]){5, 6, 7, 8}, BYTES),
                *y = make_buffer(NULL, BYTES);
    assert_ok(run_add(x, y));
    for (uint32_t i = 0; i < 4; i++)
        assert_int_equal(word_at(y, 4 * i), 5 + i);
    weft_buffer_release(x);
    weft_buffer_release(y);
}

static VkResult lose_at_submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                               VkFence fence) {
    (void)queue, (void)count, (void)infos, (void)fence;
    return VK_ERROR_DEVICE_LOST;
}

static VkResult lose_at_poll(VkDevice handle, VkSemaphore semaphore, uint64_t *value) {
    (void)handle, (void)semaphore;
    *value = 0;
    return VK_ERROR_DEVICE_LOST;
}

static void assert_lost(weft_buffer *x, weft_buffer *y) {
    uint32_t word;
    weft_buffer *another;
    assert_fails(weft_device_wait(device), WEFT_ERROR_DEVICE, "the device was lost");
    assert_fails(run_add(x, y), WEFT_ERROR_DEVICE, "open the device anew");
    assert_fails(weft_buffer_read(y, 0, &word, sizeof word), WEFT_ERROR_DEVICE, "was lost");
    assert_fails(weft_buffer_create(device, 4, NULL, &another), WEFT_ERROR_DEVICE, "was lost");
    weft_buffer_release(x);
    weft_buffer_release(y);
}

static void a_loss_at_submission_is_a_lasting_status(void **state) {
    (void)state;
    weft_buffer *x = make_buffer(NULL, BYTES), *y = make_buffer(NULL, BYTES);
    native->vk.QueueSubmit = lose_at_submit;
    assert_fails(run_add(x, y), WEFT_ERROR_DEVICE, "vkQueueSubmit failed: the device was lost");
    native->vk.QueueSubmit = real.QueueSubmit;
    assert_lost(x, y);
}

static void a_loss_in_flight_is_a_lasting_status(void **state) {
    (void)state;
    weft_buffer *x = make_buffer(NULL, BYTES), *y = make_buffer(NULL, BYTES);
    assert_ok(run_add(x, y));
    native->vk.GetSemaphoreCounterValue = lose_at_poll;
    assert_lost(x, y);
}

static void wrong_names_are_refused(void **state) {
    (void)state;
    weft_device *other;
    assert_fails(weft_device_open("vulkan:64", &other), WEFT_ERROR_UNAVAILABLE, "the last one is");
    setenv("WEFT_VULKAN_WITHOUT", "mapping,map", 1);
    assert_fails(weft_device_open("vulkan", &other), WEFT_ERROR_ARGUMENT, "names 'map', which is");
}

int main(int argc, char **argv) {
    const struct CMUnitTest hazard[] = {device_test(all_kinds_of_command_keep_their_order)};
    const struct CMUnitTest tests[] = {
        device_test(barriers_come_only_between_dependent_commands),
        device_test(all_kinds_of_command_keep_their_order),
        device_test(transfers_go_round_the_staging_ring),
        device_test(buffers_share_blocks_and_give_them_back),
        device_test(what_is_released_in_flight_lasts_until_it_is_done),
        device_test(repeated_dispatches_allocate_nothing),
        device_test(short_memory_is_a_status_and_passes),
        device_test(values_that_cannot_be_pushed_travel_in_a_buffer),
        device_test(a_load_outlasts_a_loop_that_others_are_still_in),
        device_test(a_loss_at_submission_is_a_lasting_status),
        device_test(a_loss_in_flight_is_a_lasting_status),
        cmocka_unit_test(wrong_names_are_refused),
    };
    if (weft_device_open("vulkan", &device) == WEFT_ERROR_UNAVAILABLE) {
        test_report_skip("backend_vulkan", weft_last_error());
        return getenv("WEFT_TEST_NEEDS_VULKAN") ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    weft_device_release(device);
    drops_barriers = argc > 1 && !strcmp(argv[1], "without-barriers");
    if (drops_barriers)
        return cmocka_run_group_tests(hazard, NULL, NULL);
    int failures = cmocka_run_group_tests_name("as offered", tests, NULL, NULL);
    setenv("WEFT_VULKAN_WITHOUT", "mapping,push-descriptors,addresses", 1);
    return failures + cmocka_run_group_tests_name("with the least", tests, NULL, NULL);
}
#else
int main(void) {
    test_report_skip("backend_vulkan", "it needs Vulkan's headers and a linker with --wrap");
    return getenv("WEFT_TEST_NEEDS_VULKAN") ? EXIT_FAILURE : EXIT_SUCCESS;
}
#endif
