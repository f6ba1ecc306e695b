#include "base/pool.h"
#include "graph/program.h"

#include <stdatomic.h>
#include <string.h>

uint32_t kernel_set_add(struct kernel_set *set, struct wanted_kernel kernel) {
    struct arena *arena = &set->program->arena;
    size_t length = strlen(kernel.wgsl);
    uint64_t hash = hash_bytes(kernel.wgsl, length);
    struct hash_probe probe = hash_probe(&set->index, hash);
    for (uint32_t id; (id = hash_next(&probe));)
        if (!strcmp(set->wanted.items[id - 1].wgsl, kernel.wgsl))
            return id - 1;
    kernel.wgsl = arena_copy(arena, kernel.wgsl, length);
    LIST_PUSH(arena, &set->wanted, kernel);
    hash_insert(arena, &set->index, hash, set->wanted.count);
    return set->wanted.count - 1;
}

struct compilation {
    const struct kernel_set *set;
    weft_kernel **kernels;
    _Atomic uint32_t next;
};

static weft_status compile_one(const struct compilation *c, uint32_t number) {
    const struct wanted_kernel *wanted = &c->set->wanted.items[number];
    if (wanted->product)
        return product_compile(wanted->product, wanted->index, &c->kernels[number]);
    return kernel_create_from_text(c->set->program->info.device, "<graph>", wanted->wgsl,
                                   WEFT_OPTIONS(weft_kernel_options, .unchecked = true),
                                   &c->kernels[number]);
}

static void compile_some(void *context, unsigned worker) {
    struct compilation *c = context;
    (void)worker;
    for (uint32_t number; (number = atomic_fetch_add(&c->next, 1)) < c->set->wanted.count;)
        if (compile_one(c, number) != WEFT_OK)
            return;
}

void kernel_set_compile(struct kernel_set *set) {
    weft_program *program = set->program;
    uint32_t first = program->kernels.count, count = set->wanted.count;
    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++)
        LIST_PUSH(&program->arena, &program->kernels, NULL);
    struct compilation c = {set, program->kernels.items + first};
    pool_run(MIN(pool_size(), count), compile_some, &c);
    /* A failure is repeated here, since its message was left for another thread. */
    for (uint32_t i = 0; i < count; i++) {
        if (!c.kernels[i])
            program_try(program, compile_one(&c, i));
        set->wanted.items[i].kernel = c.kernels[i];
    }
}
