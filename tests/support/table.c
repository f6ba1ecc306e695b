#include "support/table.h"

#include "compiler/compiler.h"
#include "support/wgsl.h"

#include <math.h>
#include <string.h>

struct table table;

/* Those that are free are all zero. */
static struct backend_memory memories[16];
static struct table_kernel kernels[8];

bool table_has_device(const struct backend *backend, const char *tests) {
    table.backend = backend;
    if (backend->open("", &table.device, &table.info, &table.limits) != WEFT_OK) {
        test_report_skip(tests, weft_last_error());
        return false;
    }
    backend->close(table.device);
    return true;
}

int table_open(void **state) {
    (void)state;
    table = (struct table){table.backend};
    assert_ok(table.backend->open("", &table.device, &table.info, &table.limits));
    return 0;
}

int table_close(void **state) {
    (void)state;
    (void)table_wait(); /* some tests leave the device failed */
    for (size_t i = 0; i < COUNT_OF(memories); i++)
        if (memories[i].size)
            table_free(&memories[i]);
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (kernels[i].module)
            table_drop(&kernels[i]);
    table.backend->close(table.device);
    return 0;
}

struct backend_memory *table_alloc(enum memory_kind kind, uint64_t size) {
    struct backend_memory *memory = memories;
    while (memory->size)
        assert_true(++memory < memories + COUNT_OF(memories));
    *memory = (struct backend_memory){kind, round_up(size, 16)};
    assert_ok(table.backend->alloc(table.device, memory));
    return memory;
}

void table_free(struct backend_memory *memory) {
    table.backend->free(table.device, memory);
    *memory = (struct backend_memory){0};
}

struct backend_memory *table_memory_with(const void *data, uint64_t size) {
    struct backend_memory *memory = table_alloc(MEMORY_DEVICE, size),
                          *staging = table_alloc(MEMORY_STAGING, size);
    memset(staging->host, 0, staging->size);
    if (data)
        memcpy(staging->host, data, size);
    assert_ok(table_run(COMMAND_COPY, .copy = {range_of(memory, 0, memory->size),
                                               range_of(staging, 0, memory->size)}));
    assert_ok(table_wait());
    table_free(staging);
    return memory;
}

static void lower(void *context) {
    struct table_kernel *kernel = context;
    kernel->ir = compile_kernel(&kernel->arena, kernel->module, &(weft_kernel_options){0});
    kernel->ir->device_features = table.info.features;
    for (size_t i = 0; i < kernel->ir->entry.binding_count; i++) {
        struct ir_variable *variable = &kernel->ir->variables.items[i];
        variable->by_value = variable->space == IR_SPACE_UNIFORM;
    }
}

struct table_kernel *table_compile(const char *source) {
    struct table_kernel *kernel = kernels;
    while (kernel->module)
        assert_true(++kernel < kernels + COUNT_OF(kernels));
    const char *note;
    kernel->module = valid_module(source);
    assert_ok(arena_run(&kernel->arena, lower, kernel));
    assert_ok(table.backend->compile(table.device, kernel->ir, &kernel->native, &note));
    return kernel;
}

void table_drop(struct table_kernel *kernel) {
    if (kernel->native)
        table.backend->drop_kernel(table.device, kernel->native);
    arena_free(&kernel->arena);
    weft_module_release(kernel->module);
    *kernel = (struct table_kernel){0};
}

struct command table_dispatch(const struct table_kernel *kernel,
                              const struct backend_range *bindings) {
    static const uint32_t lengths[4];
    return (struct command){
        COMMAND_DISPATCH,
        .dispatch = {
            kernel->native, bindings, lengths, {0}, {1, 1, 1}, {1, 1, 1}, &kernel->ir->entry}};
}

weft_status table_submit(struct submission submission) {
    submission.after = table.submitted;
    submission.after.of[submission.queue] = 0;
    submission.ticket = table.submitted.of[submission.queue] + 1;
    TRY(table.backend->submit(table.device, &submission));
    table.submitted.of[submission.queue]++;
    return WEFT_OK;
}

weft_status table_wait(void) {
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++) {
        uint64_t ticket = table.submitted.of[queue];
        if (ticket)
            TRY(table.backend->wait(table.device, queue, &ticket, INFINITY));
    }
    return WEFT_OK;
}

void table_read(const struct backend_memory *memory, uint64_t offset, void *data, uint64_t size) {
    struct backend_memory *staging = table_alloc(MEMORY_STAGING, size);
    assert_ok(table_run(COMMAND_COPY,
                        .copy = {range_of(staging, 0, size), range_of(memory, offset, size)}));
    assert_ok(table_wait());
    memcpy(data, staging->host, size);
    table_free(staging);
}

uint32_t table_word(const struct backend_memory *memory, uint64_t offset) {
    uint32_t word;
    table_read(memory, offset, &word, sizeof word);
    return word;
}
