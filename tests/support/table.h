/* One device, driven through its backend's table with no runtime in between. */
#ifndef WEFT_TESTS_TABLE_H
#define WEFT_TESTS_TABLE_H

#include "backend/backend.h"
#include "support/test.h"

extern struct table {
    const struct backend *backend;
    struct backend_device *device;
    weft_device_info info;
    struct backend_limits limits;
    struct tickets submitted;
} table;

/* Whether the backend has a device. If not, reports `tests` as skipped. */
bool table_has_device(const struct backend *backend, const char *tests);

/* A cmocka set-up and tear-down for `table.backend`. The latter frees all memory and kernels. */
int table_open(void **state);
int table_close(void **state);

#define table_test(test) cmocka_unit_test_setup_teardown(test, table_open, table_close)

struct backend_memory *table_alloc(enum memory_kind kind, uint64_t size);
void table_free(struct backend_memory *memory);

/* Device memory that holds `data`, or zeros. */
struct backend_memory *table_memory_with(const void *data, uint64_t size);

static inline struct backend_range range_of(const struct backend_memory *memory, uint64_t offset,
                                            uint64_t size) {
    return (struct backend_range){memory, NULL, offset, size};
}

/* Its uniforms are passed by value. */
struct table_kernel {
    struct arena arena;
    weft_module *module;
    struct ir_kernel *ir;
    struct backend_kernel *native;
};

struct table_kernel *table_compile(const char *source);
void table_drop(struct table_kernel *kernel);

/* Of one workgroup. The kernel has at most 4 bindings, and no runtime-sized array. */
struct command table_dispatch(const struct table_kernel *kernel,
                              const struct backend_range *bindings);

/* With the next ticket, after all work on the other queues. */
weft_status table_submit(struct submission submission);

#define table_run(...)                                                                             \
    table_submit((struct submission){.commands = &(struct command){__VA_ARGS__}, .count = 1})

weft_status table_wait(void);

void table_read(const struct backend_memory *memory, uint64_t offset, void *data, uint64_t size);
uint32_t table_word(const struct backend_memory *memory, uint64_t offset);

#endif
