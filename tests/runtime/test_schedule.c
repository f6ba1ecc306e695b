/* The waves of a batch, against the definition worked out pair by pair. */
#include "runtime/schedule.h"
#include "support/test.h"

enum { MOST_STEPS = 3000 };

static struct step steps[MOST_STEPS];
static uint32_t count;
static const uint32_t *waves;
static struct arena arena;
static struct backend_memory memory;
static weft_buffer roots[3];

static void add(struct use first, struct use second) {
    steps[count] =
        (struct step){.uses = steps[count].room, .use_count = 2, .room = {first, second}};
    count++;
}

static void schedule(void *context) {
    (void)context;
    waves = schedule_waves(&arena, steps, count);
}

static bool clash(const struct step *a, const struct step *b) {
    for (const struct use *x = a->uses; x < a->uses + 2; x++)
        for (const struct use *y = b->uses; y < b->uses + 2; y++)
            if (x->root && x->root == y->root && (x->writes || y->writes) &&
                x->offset < y->offset + y->size && y->offset < x->offset + x->size)
                return true;
    return false;
}

/* Returns the number of waves. */
static uint32_t check(bool earliest) {
    uint32_t last = 0;
    assert_ok(arena_run(&arena, schedule, NULL));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t least = 0;
        for (uint32_t j = 0; j < i; j++)
            least = clash(&steps[j], &steps[i]) ? MAX(least, waves[j] + 1) : least;
        assert_true(earliest ? waves[i] == least : waves[i] >= least && waves[i] <= i);
        last = MAX(last, waves[i]);
    }
    arena_free(&arena);
    count = 0;
    return last + 1;
}

static struct use random_use(uint64_t *seed, uint64_t places) {
    return (struct use){&roots[test_random(seed) % 3], test_random(seed) % places,
                        1 + test_random(seed) % 4, test_random(seed) % 2};
}

static void steps_go_in_the_earliest_wave(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        while (count < 80) {
            struct use first = random_use(&seed, 4 + round);
            add(first, random_use(&seed, 4 + round));
        }
        check(true);
    }
}

static void slices_and_a_shared_input_make_one_wave(void **state) {
    (void)state;
    while (count < MOST_STEPS)
        add((struct use){&roots[0], 256 * (uint64_t)count, 256, true},
            (struct use){&roots[1], 0, 16});
    assert_int_equal(check(true), 1);
}

static void too_many_ranges_stay_in_order(void **state) {
    (void)state;
    for (uint64_t seed = 2; count < MOST_STEPS;) {
        struct use first = random_use(&seed, 100000);
        add(first, random_use(&seed, 100000));
    }
    assert_true(check(false) < 50);
}

static void memory_that_is_adopted_twice_is_one(void **state) {
    (void)state;
    static char bytes[64];
    struct backend_memory whole = {MEMORY_WRAPPED, 64, .host = bytes};
    struct backend_memory half = {MEMORY_WRAPPED, 32, .host = bytes + 32};
    weft_buffer first = {.memory = &whole}, second = {.memory = &half};
    add((struct use){&second, 0, 4, true}, (struct use){0});
    add((struct use){&first, 0, 4, true}, (struct use){0});
    add((struct use){&first, 32, 4, false}, (struct use){0});
    assert_ok(arena_run(&arena, schedule, NULL));
    assert_memory_equal(waves, ((uint32_t[]){0, 0, 1}), 3 * sizeof *waves);
    arena_free(&arena);
    count = 0;
}

int main(void) {
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        roots[i] = (weft_buffer){.memory = &memory, .slab = (struct slab *)&memory};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_go_in_the_earliest_wave),
        cmocka_unit_test(slices_and_a_shared_input_make_one_wave),
        cmocka_unit_test(too_many_ranges_stay_in_order),
        cmocka_unit_test(memory_that_is_adopted_twice_is_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
