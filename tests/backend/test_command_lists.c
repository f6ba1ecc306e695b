/* The contract of backend.h, on the backends that record commands: Vulkan and WebGPU. */
#include "support/table.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SLOT = 256, MIB = 1 << 20 };

/* The second is too large for push constants. */
#define STEP(type, term)                                                                           \
    "@group(0) @binding(0) var<uniform> step: " type ";\n"                                         \
    "@group(0) @binding(1) var<storage, read_write> word: u32;\n"                                  \
    "@compute @workgroup_size(1) fn main() { word = 3 * word + " term "; }"
static const char *const steps[] = {STEP("u32", "step"), STEP("array<vec4u, 32>", "step[0].x")};

/* Random commands, and the same work on the host. The last memory is staging. */
enum { MEMORIES = 3, BYTES = 4 * SLOT, LONGEST = 24 };
static struct {
    uint64_t seed;
    struct backend_memory *memories[MEMORIES];
    unsigned char bytes[MEMORIES][BYTES];
    struct table_kernel *kernels[COUNT_OF(steps)];
    struct command commands[2 * LONGEST];
    struct backend_range ranges[LONGEST][2];
    uint32_t values[LONGEST][128];
} model;

static uint64_t below(uint64_t bound) {
    return test_random(&model.seed) % bound;
}

static unsigned char *modelled(const struct backend_range *range) {
    size_t index = 0;
    while (model.memories[index] != range->memory)
        index++;
    return model.bytes[index] + range->offset;
}

static struct command random_copy(uint64_t to, uint64_t from) {
    uint64_t unit = below(2) ? 4 : 1, half = BYTES / 2;
    uint64_t size = unit * (1 + below(below(2) ? 3 : 60)), side = below(2);
    return (struct command){
        COMMAND_COPY,
        .copy = {range_of(model.memories[to], side * half + unit * below(60), size),
                 range_of(model.memories[from], !side * half + unit * below(60), size)}};
}

static struct command random_command(enum queue queue, size_t index) {
    enum { STAGING = MEMORIES - 1 };
    uint64_t chosen = below(STAGING), kind = queue == QUEUE_COMPUTE ? below(7) : queue;
    struct backend_range *ranges = model.ranges[index];
    if (kind == QUEUE_UPLOAD)
        return random_copy(chosen, STAGING);
    if (kind == QUEUE_DOWNLOAD)
        return random_copy(STAGING, chosen);
    if (kind == 0)
        return random_copy(chosen, below(STAGING));
    if (kind == 3)
        return (struct command){COMMAND_FILL, .fill = {range_of(model.memories[chosen],
                                                                4 * below(200), 4 + 4 * below(20)),
                                                       (uint32_t)(below(2) * below(UINT32_MAX))}};
    model.values[index][0] = (uint32_t)below(3);
    ranges[0] = (struct backend_range){.host = model.values[index], .size = sizeof *model.values};
    ranges[1] = range_of(model.memories[chosen], SLOT * below(2), 4);
    return table_dispatch(model.kernels[below(COUNT_OF(steps))], ranges);
}

static void run_on_model(const struct command *command) {
    if (command->kind == COMMAND_COPY) {
        memcpy(modelled(&command->copy.to), modelled(&command->copy.from), command->copy.to.size);
    } else if (command->kind == COMMAND_FILL) {
        for (uint64_t at = 0; at < command->fill.range.size; at += 4)
            memcpy(modelled(&command->fill.range) + at, &command->fill.word, 4);
    } else if (command->kind == COMMAND_DISPATCH) {
        const struct backend_range *ranges = command->dispatch.bindings;
        uint32_t word;
        memcpy(&word, modelled(&ranges[1]), 4);
        word = 3 * word + *(const uint32_t *)ranges[0].host;
        memcpy(modelled(&ranges[1]), &word, 4);
    }
}

static void submit_modelled(struct submission submission) {
    assert_ok(table_submit(submission));
    for (size_t i = 0; i < submission.count; i++)
        run_on_model(&submission.commands[i]);
}

static struct submission random_submission(enum queue queue) {
    size_t count = below(LONGEST + 1);
    for (size_t i = 0; i < count; i++) {
        model.commands[2 * i] = random_command(queue, i);
        model.commands[2 * i + 1] = (struct command){COMMAND_BARRIER};
    }
    return (struct submission){queue, .commands = model.commands,
                               .count = count ? 2 * count - 1 : 0};
}

static void start_model(void) {
    model.seed = 11;
    for (size_t i = 0; i < sizeof model.bytes; i++)
        model.bytes[i / BYTES][i % BYTES] = (unsigned char)below(256);
    for (size_t i = 0; i < MEMORIES - 1; i++)
        model.memories[i] = table_memory_with(model.bytes[i], BYTES);
    model.memories[MEMORIES - 1] = table_alloc(MEMORY_STAGING, BYTES);
    memcpy(model.memories[MEMORIES - 1]->host, model.bytes[MEMORIES - 1], BYTES);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        model.kernels[i] = table_compile(steps[i]);
}

static void assert_as_modelled(void) {
    unsigned char got[BYTES];
    for (size_t i = 0; i < MEMORIES - 1; i++) {
        table_read(model.memories[i], 0, got, BYTES);
        assert_memory_equal(got, model.bytes[i], BYTES);
    }
    assert_memory_equal(model.memories[MEMORIES - 1]->host, model.bytes[MEMORIES - 1], BYTES);
}

/* Vulkan keeps a timeline for each queue even where the device has only one. */
static void random_commands_do_what_the_host_does(void **state) {
    (void)state;
    start_model();
    for (unsigned turn = 1; turn <= 120; turn++) {
        bool transfers = table.backend == &vulkan_backend && below(2);
        submit_modelled(random_submission(transfers ? 1 + below(2) : QUEUE_COMPUTE));
        if (turn <= 20 || turn % 100 == 20)
            assert_as_modelled();
    }
}

static void baked_commands_keep_their_arguments_among_other_work(void **state) {
    (void)state;
    start_model();
    for (unsigned turn = 0; turn < 8; turn++) {
        struct submission replay = random_submission(QUEUE_COMPUTE);
        assert_ok(table.backend->bake(table.device, replay.commands, replay.count, &replay.baked));
        for (uint32_t other = 100; other < 103; other++) {
            submit_modelled(replay);
            submit_modelled(replay);
            const struct backend_range ranges[] = {{.host = &other, .size = 4},
                                                   range_of(model.memories[0], 0, 4)};
            const struct command between = table_dispatch(model.kernels[0], ranges);
            submit_modelled((struct submission){.commands = &between, .count = 1});
        }
        assert_as_modelled();
        if (turn == 7) {
            table_free(model.memories[0]);
            table_drop(model.kernels[0]);
        }
        table.backend->drop_baked(table.device, replay.baked);
    }
}

/* There are more steps than WebGPU's cache has groups. */
static void each_of_many_independent_steps_gets_its_own_arguments(void **state) {
    (void)state;
    enum { STEPS = 600 };
    static uint32_t values[STEPS][128], got[STEPS][SLOT / 4];
    static struct backend_range ranges[STEPS][2];
    static struct command commands[STEPS];
    const struct table_kernel *kernel = table_compile(steps[1]);
    const struct backend_memory *memory = table_memory_with(NULL, sizeof got);
    for (uint32_t i = 0; i < STEPS; i++) {
        values[i][0] = i;
        ranges[i][0] = (struct backend_range){.host = values[i], .size = sizeof *values};
        ranges[i][1] = range_of(memory, (uint64_t)i * SLOT, 4);
        commands[i] = table_dispatch(kernel, ranges[i]);
    }
    struct submission submission = {.commands = commands, .count = STEPS};
    assert_ok(table_submit(submission));
    assert_ok(table.backend->bake(table.device, commands, STEPS, &submission.baked));
    assert_ok(table_submit(submission));
    table_read(memory, 0, got, sizeof got);
    table.backend->drop_baked(table.device, submission.baked);
    for (uint32_t i = 0; i < STEPS; i++)
        assert_int_equal(got[i][0], 4 * i);
}

/* New memory and a new kernel may get the addresses of the old. */
static void a_repeated_dispatch_follows_what_it_names(void **state) {
    (void)state;
    for (uint32_t turn = 0; turn < 4; turn++) {
        struct table_kernel *kernel = table_compile(turn % 2 ? STEP("u32", "step + 1") : steps[0]);
        for (uint32_t round = 0; round < 4; round++) {
            uint32_t step = round / 2;
            struct backend_memory *memory = table_memory_with(&turn, 4);
            const struct backend_range ranges[] = {{.host = &step, .size = 4},
                                                   range_of(memory, 0, 4)};
            const struct command command = table_dispatch(kernel, ranges);
            uint32_t expected = turn;
            for (unsigned i = 0; i < 5; i++, expected = 3 * expected + step + turn % 2) {
                assert_ok(table_submit((struct submission){.commands = &command, .count = 1}));
                assert_ok(table_wait());
            }
            assert_int_equal(table_word(memory, 0), expected);
            table_free(memory);
        }
        table_drop(kernel);
    }
}

/* The sizes pass those of the pieces in which WebGPU fills, copies and reads. */
static void large_ranges_are_filled_and_copied_whole(void **state) {
    (void)state;
    enum { SIZE = 33 * MIB, COPIED = 4 * MIB + 7, TO = 20 * MIB + 2 };
    unsigned char *wanted = malloc(2 * (size_t)SIZE), *got = wanted + SIZE;
    assert_non_null(wanted);
    struct backend_memory *memory = table_alloc(MEMORY_DEVICE, SIZE),
                          *staging = table_alloc(MEMORY_STAGING, COPIED);
    for (uint32_t i = 0; i < COPIED; i++)
        ((unsigned char *)staging->host)[i] = (unsigned char)(i ^ i >> 8 ^ i >> 16);
    memset(wanted, 0x5a, SIZE);
    memcpy(wanted + 1, staging->host, COPIED);
    memcpy(wanted + TO, staging->host, COPIED);
    const struct backend_range first = range_of(memory, 1, COPIED);
    assert_ok(table_run(COMMAND_FILL, .fill = {range_of(memory, 0, SIZE), 0x5a5a5a5a}));
    assert_ok(table_run(COMMAND_COPY, .copy = {first, range_of(staging, 0, COPIED)}));
    assert_ok(table_run(COMMAND_COPY, .copy = {range_of(memory, TO, COPIED), first}));
    table_read(memory, 0, got, SIZE);
    assert_true(!memcmp(got, wanted, SIZE));
    free(wanted);
}

/* A long chain of arithmetic. Old lavapipes end a loop after 65,535 turns. */
static struct command slow_command(void) {
    static struct backend_range range;
    range = range_of(table_memory_with(NULL, 4), 0, 4);
    return table_dispatch(
        table_compile("@group(0) @binding(0) var<storage, read_write> word: atomic<u32>;\n"
                      "@compute @workgroup_size(1) fn main() {\n"
                      "    var x = atomicLoad(&word);\n"
                      "    for (var i = 0u; i < 60000; i++) { x = x * x + i; }\n"
                      "    atomicAdd(&word, x); }"),
        &range);
}

static void *wait_for_all(void *status) {
    *(weft_status *)status = table_wait();
    return NULL;
}

static void a_wait_times_out_while_another_thread_blocks(void **state) {
    (void)state;
    enum { MOST = 4096 };
    static struct command commands[2 * MOST];
    commands[0] = slow_command();
    for (size_t i = 1; i < COUNT_OF(commands); i++)
        commands[i] = i % 2 ? (struct command){COMMAND_BARRIER} : commands[0];
    weft_status polled = WEFT_OK, timed = WEFT_OK, blocked;
    /* This thread may be held up for as long as any fixed amount of work takes. */
    for (size_t count = 64; count <= MOST && timed == WEFT_OK; count *= 2) {
        assert_ok(table_submit((struct submission){.commands = commands, .count = 2 * count - 1}));
        uint64_t last = table.submitted.of[QUEUE_COMPUTE], ticket = last;
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, wait_for_all, &blocked), 0);
        polled = table.backend->wait(table.device, QUEUE_COMPUTE, &ticket, 0);
        timed = table.backend->wait(table.device, QUEUE_COMPUTE, &ticket, 3e-3);
        pthread_join(thread, NULL);
        assert_int_equal(blocked, WEFT_OK);
        ticket = 1;
        assert_ok(table.backend->wait(table.device, QUEUE_COMPUTE, &ticket, 0));
        assert_int_equal(ticket, last);
    }
    assert_true(polled == WEFT_ERROR_TIMEOUT && timed == WEFT_ERROR_TIMEOUT);
}

static void timestamps_rise_and_can_be_taken_again(void **state) {
    (void)state;
    if (!(table.info.features & WEFT_FEATURE_TIMESTAMPS))
        skip_because("the device has no timestamps");
    const struct backend_memory *stamps = table_alloc(MEMORY_TIMESTAMPS, 5000);
    const struct command commands[] = {{COMMAND_TIMESTAMP, .timestamp = {stamps, 0}},
                                       slow_command(),
                                       {COMMAND_TIMESTAMP, .timestamp = {stamps, 1}}};
    double seconds[3];
    for (unsigned turn = 0; turn < 2; turn++) {
        enum queue last = table.limits.transfer_queues ? QUEUE_UPLOAD + turn : QUEUE_COMPUTE;
        const struct command alone = {COMMAND_TIMESTAMP, .timestamp = {stamps, 2}};
        assert_ok(table_submit((struct submission){.commands = commands, .count = 3}));
        assert_ok(table_submit((struct submission){last, .commands = &alone, .count = 1}));
        assert_ok(table_wait());
        assert_ok(table.backend->timestamps(table.device, stamps, 3, seconds));
        assert_true(seconds[1] <= seconds[2]);
        assert_true(seconds[1] - seconds[0] > 10e-6 && seconds[1] - seconds[0] < 60);
    }
}

int main(void) {
    const struct backend *const backends[] = {&vulkan_backend, &webgpu_backend};
    const struct CMUnitTest tests[] = {
        table_test(random_commands_do_what_the_host_does),
        table_test(baked_commands_keep_their_arguments_among_other_work),
        table_test(each_of_many_independent_steps_gets_its_own_arguments),
        table_test(a_repeated_dispatch_follows_what_it_names),
        table_test(large_ranges_are_filled_and_copied_whole),
        table_test(a_wait_times_out_while_another_thread_blocks),
        table_test(timestamps_rise_and_can_be_taken_again),
    };
    const char *allowed = getenv("WEFT_BACKENDS");
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        const char *name = backends[i]->name;
        if ((!allowed || strstr(allowed, name)) && table_has_device(backends[i], name))
            failures += cmocka_run_group_tests_name(name, tests, NULL, NULL);
    }
    return failures;
}
