#include "backend/hazards.h"
#include "support/test.h"

static struct backend_memory memories[HAZARDS_REMEMBERED + 2];
static struct hazards hazards;

static int start(void **state) {
    (void)state;
    hazards_clear(&hazards);
    return 0;
}

static struct backend_range part(size_t memory, uint64_t offset, uint64_t size) {
    return (struct backend_range){&memories[memory], NULL, offset, size};
}

static bool copy(struct backend_range to, struct backend_range from) {
    return hazards_add(&hazards, &(struct command){COMMAND_COPY, .copy = {to, from}});
}

static bool writes(struct backend_range to) {
    return copy(to, (struct backend_range){.size = to.size});
}

static bool reads(struct backend_range from) {
    return copy((struct backend_range){.size = from.size}, from);
}

static void only_a_write_makes_a_hazard(void **state) {
    (void)state;
    assert_false(reads(part(0, 0, 64)));
    assert_false(reads(part(0, 0, 64)));
    assert_true(writes(part(0, 0, 64)));
    assert_true(hazards_add(&hazards, &(struct command){COMMAND_ZERO, .zero = part(0, 0, 64)}));
    assert_true(reads(part(0, 0, 64)));
    assert_false(reads(part(0, 0, 64)));
}

static void one_shared_byte_is_enough(void **state) {
    (void)state;
    assert_false(writes(part(0, 64, 64)));
    assert_false(writes(part(1, 64, 64)));
    assert_false(reads(part(0, 0, 64)));
    assert_false(reads(part(0, 128, 64)));
    assert_true(reads(part(0, 127, 1)));
    assert_false(reads(part(1, 64, 64))); /* that barrier served for all */
}

static void a_dispatch_writes_its_writable_bindings(void **state) {
    (void)state;
    const weft_binding input = {"input"}, output = {"output", .writable = true};
    const weft_entry entry = {.binding_count = 2, (const weft_binding *[]){&input, &output}};
    struct backend_range ranges[] = {part(0, 0, 64), part(0, 0, 64)};
    const struct command command = {COMMAND_DISPATCH,
                                    .dispatch = {.bindings = ranges, .entry = &entry}};
    assert_false(hazards_add(&hazards, &command)); /* in place, it does not wait for itself */
    ranges[1] = part(1, 0, 64);
    assert_true(hazards_add(&hazards, &command));
    ranges[1] = part(2, 0, 64);
    assert_false(hazards_add(&hazards, &command));
    assert_true(reads(part(1, 0, 64)));
}

static void slices_of_one_buffer_take_no_room(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 1000; i++)
        assert_false(copy(part(0, 64 * i, 64), part(1, 0, 64)));
    assert_true(reads(part(0, 640, 1)));
}

static void what_is_forgotten_counts_as_a_hazard(void **state) {
    (void)state;
    for (size_t i = 0; i <= HAZARDS_REMEMBERED; i++)
        assert_false(writes(part(i, 0, 64)));
    assert_true(reads(part(HAZARDS_REMEMBERED, 0, 64)));
    assert_false(writes(part(0, 0, 64)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(only_a_write_makes_a_hazard, start),
        cmocka_unit_test_setup(one_shared_byte_is_enough, start),
        cmocka_unit_test_setup(a_dispatch_writes_its_writable_bindings, start),
        cmocka_unit_test_setup(slices_of_one_buffer_take_no_room, start),
        cmocka_unit_test_setup(what_is_forgotten_counts_as_a_hazard, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
