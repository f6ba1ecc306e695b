/* Offsets from lifetimes. */
#include "graph/compile/packing.h"
#include "support/test.h"

enum { MOST_PIECES = 400 };

struct trial {
    struct arena arena;
    struct piece pieces[MOST_PIECES];
    uint32_t count;
    uint64_t block_size;
    struct packing packing;
};

static void pack(void *context) {
    struct trial *trial = context;
    struct piece *order[MOST_PIECES];
    for (uint32_t i = 0; i < trial->count; i++)
        order[i] = &trial->pieces[i];
    trial->packing = pack_pieces(&trial->arena, order, trial->count, trial->block_size);
}

/* As in a graph, each step makes a piece, and most pieces die young. */
static void pack_random(struct trial *trial, uint64_t seed, uint64_t block_size) {
    *trial = (struct trial){.count = 1 + test_random(&seed) % MOST_PIECES, block_size};
    for (uint32_t i = 0; i < trial->count; i++) {
        uint64_t longest = test_random(&seed) % 8 ? 4 : 60;
        uint64_t size = (1 + test_random(&seed) % 7) << test_random(&seed) % 6;
        trial->pieces[i] =
            (struct piece){64 * size, i, i + (uint32_t)(test_random(&seed) % longest)};
    }
    assert_ok(arena_run(&trial->arena, pack, trial));
    arena_free(&trial->arena);
}

static void assert_sound(const struct trial *trial) {
    uint64_t most_live = 0;
    for (const struct piece *a = trial->pieces; a < trial->pieces + trial->count; a++) {
        uint64_t live = 0;
        assert_true(a->address + a->size <= trial->packing.extent);
        assert_true(a->address % trial->block_size + a->size <= trial->block_size);
        for (const struct piece *b = trial->pieces; b < trial->pieces + trial->count; b++) {
            bool meet = b->first <= a->first && a->first <= b->last;
            live += meet ? b->size : 0;
            assert_false(a != b && meet &&
                         ranges_overlap(a->address, a->size, b->address, b->size));
        }
        most_live = MAX(most_live, live);
    }
    assert_int_equal(trial->packing.live, most_live);
}

static void pieces_stay_apart_and_near_the_least_memory(void **state) {
    struct trial trial;
    (void)state;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        pack_random(&trial, seed, 1u << 30);
        assert_sound(&trial);
        assert_in_range(trial.packing.extent, trial.packing.live, trial.packing.live * 11 / 10);
    }
}

static void no_piece_crosses_the_end_of_a_block(void **state) {
    struct trial trial;
    (void)state;
    for (uint64_t seed = 1; seed <= 5; seed++) {
        pack_random(&trial, seed, 16384);
        assert_sound(&trial);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_stay_apart_and_near_the_least_memory),
        cmocka_unit_test(no_piece_crosses_the_end_of_a_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
