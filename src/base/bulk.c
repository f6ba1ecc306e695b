#include "base/bulk.h"

#include "base/pool.h"

#include <stdatomic.h>
#include <string.h>

/* A piece takes about as long as waking a thread. More threads than this gain no bandwidth. */
enum { PIECE_BYTES = 128 << 10, MOST_THREADS = 16 };

struct bulk {
    char *to;
    const char *from; /* NULL for a fill */
    uint32_t word;
    size_t size;
    atomic_size_t next;
};

static void do_piece(const struct bulk *bulk, size_t start, size_t size) {
    uint32_t word = bulk->word;
    char *to = bulk->to + start;
    if (bulk->from)
        memcpy(to, bulk->from + start, size);
    else if (word == (word & 0xff) * 0x01010101u)
        memset(to, (int)(word & 0xff), size);
    else
        for (size_t i = 0; i < size / sizeof word; i++)
            ((uint32_t *)to)[i] = word;
}

static void work(void *context, unsigned worker) {
    struct bulk *bulk = context;
    (void)worker;
    for (size_t start; (start = atomic_fetch_add(&bulk->next, PIECE_BYTES)) < bulk->size;)
        do_piece(bulk, start, MIN(bulk->size - start, PIECE_BYTES));
}

static void run(struct bulk *bulk) {
    size_t threads = MIN(bulk->size / PIECE_BYTES / 2, MOST_THREADS);
    if (threads < 2)
        do_piece(bulk, 0, bulk->size);
    else
        pool_run((unsigned)threads, work, bulk);
}

void bulk_copy(void *to, const void *from, size_t size) {
    run(&(struct bulk){to, from, .size = size});
}

void bulk_fill(void *to, uint32_t word, size_t size) {
    run(&(struct bulk){to, .word = word, .size = size});
}
