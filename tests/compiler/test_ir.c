/* The IR's builder, folder and verifier, and what the passes make of small kernels. */
#include "compiler/compiler.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/fold.h"
#include "support/run.h"
#include "support/wgsl.h"

#include <math.h>
#include <string.h>

static struct arena arena;
static struct ir_builder b;

static int start(void **state) {
    (void)state;
    arena = (struct arena){0};
    return 0;
}

static int finish(void **state) {
    (void)state;
    arena_free(&arena);
    return 0;
}

static void build_and_verify(void *context) {
    static const struct source source = {"test", ""};
    ir_builder_init(&b, &arena, &source);
    (*(void (**)(void))context)();
    ir_verify(&arena, b.kernel, "the test");
}

static weft_status verify(void (*build)(void)) {
    return arena_run(&arena, build_and_verify, &build);
}

static void share_within_regions(void) {
    ir_value x = ir_input(&b, IR_GLOBAL_ID), y = ir_input(&b, IR_GLOBAL_ID + 1);
    ir_value sum = ir_binary(&b, IR_ADD, x, y), below = ir_binary(&b, IR_LT, x, y);
    ir_if(&b, below);
    assert_int_equal(ir_binary(&b, IR_ADD, y, x), sum);
    assert_int_equal(ir_binary(&b, IR_LE, y, x), ir_bool(&b, false));
    ir_value inside = ir_binary(&b, IR_MUL, x, y);
    ir_end(&b);
    assert_int_not_equal(ir_binary(&b, IR_MUL, x, y), inside);
    assert_int_equal(ir_binary(&b, IR_LT, x, y), below);

    ir_value real = ir_convert(&b, WEFT_F32, x);
    assert_int_not_equal(ir_binary(&b, IR_ADD, real, ir_float(&b, WEFT_F32, 0)), real);
    assert_int_equal(ir_at(b.kernel, ir_binary(&b, IR_DIV, real, ir_float(&b, WEFT_F32, 3)))->op,
                     IR_DIV);
}

static void the_builder_shares_only_what_is_equal_and_visible(void **state) {
    (void)state;
    assert_ok(verify(share_within_regions));
}

static void use_after_region(void) {
    ir_block(&b);
    ir_value inside = ir_input(&b, IR_GLOBAL_ID);
    ir_end(&b);
    ir_unary(&b, IR_NOT, inside);
}

static void mix_types(void) {
    ir_binary(&b, IR_ADD, ir_input(&b, IR_GLOBAL_ID), ir_float(&b, WEFT_F32, 1));
}

static void get_before_set(void) {
    ir_get(&b, ir_add_local(&b, WEFT_U32));
}

static void exit_closed_block(void) {
    ir_value closed = ir_block(&b);
    ir_end(&b);
    ir_block(&b);
    ir_exit(&b, closed);
    ir_end(&b);
}

static void leave_open(void) {
    ir_loop(&b);
}

static void the_verifier_names_the_broken_rule(void **state) {
    (void)state;
    assert_fails(verify(use_after_region), WEFT_ERROR_INTERNAL, "cannot see");
    assert_fails(verify(mix_types), WEFT_ERROR_INTERNAL, "(add) has an operand of the wrong type");
    assert_fails(verify(get_before_set), WEFT_ERROR_INTERNAL, "first set");
    assert_fails(verify(exit_closed_block), WEFT_ERROR_INTERNAL, "not inside its target");
    assert_fails(verify(leave_open), WEFT_ERROR_INTERNAL, "no end");
}

static void every_half_converts_back_and_ties_go_to_even(void **state) {
    (void)state;
    for (uint16_t bits = 0; bits < 0x7c00; bits++) {
        double value = half_to_double(bits);
        double middle = bits == 0x7bff ? 65520 : (value + half_to_double(bits + 1)) / 2;
        assert_int_equal(half_from_double(-value), bits | 0x8000);
        assert_int_equal(half_from_double(middle), bits + bits % 2);
        assert_int_equal(half_from_double(nextafter(middle, 0)), bits);
    }
    assert_true(half_to_double(0x3c00) == 1 && half_to_double(1) == 0x1p-24);
}

static void conversions_fold_with_one_rounding(void **state) {
    (void)state;
    uint64_t above_a_tie = ((uint64_t)1 << 60) + ((uint64_t)1 << 36) + 1;
    assert_int_equal(ir_fold(IR_CONVERT, WEFT_F32, WEFT_U64, &above_a_tie),
                     float_bits(0x1.000002p60f));
    uint64_t huge = ir_bits_from_float(WEFT_F64, 1e300);
    assert_int_equal(ir_fold(IR_CONVERT, WEFT_I32, WEFT_F64, &huge), INT32_MAX);
    assert_int_equal(ir_fold(IR_CONVERT, WEFT_U64, WEFT_F64, &huge), UINT64_MAX - 2047);
}

static char *translate(const char *target, const char *source, bool unchecked) {
    weft_module *module = valid_module(source);
    char *code;
    assert_ok(weft_module_translate(
        module, target, WEFT_OPTIONS(weft_kernel_options, .unchecked = unchecked), &code, NULL));
    weft_module_release(module);
    return code;
}

/* Counts in the kernel's own function, after any prelude. */
static unsigned occurrences(const char *target, const char *source, const char *word) {
    char *code = translate(target, source, false);
    const char *at = strstr(code, "weft_kernel");
    unsigned count = 0;
    for (at = at ? at : code; (at = strstr(at, word)); at++)
        count++;
    weft_free(code);
    return count;
}

static void bounds_that_are_known_are_not_checked_again(void **state) {
    (void)state;
    static const char unknown[] = BUFFER("array<u32>") KERNEL("64", "o[id.x] = 1;");
    assert_int_equal(occurrences("ir", unknown, "lt."), 1);
    assert_int_equal(occurrences("ir",
                                 BUFFER("array<u32>") KERNEL(
                                     "64", "if id.x >= arrayLength(&o) { return; } o[id.x] = 1;"),
                                 " true 1"),
                     1);
    assert_int_equal(
        occurrences("ir", BUFFER("array<u32, 128>") KERNEL("64", "o[lid * 2 + 1] = o[id.x % 128];"),
                    "lt."),
        0);
    assert_int_equal(
        occurrences("ir", BUFFER("array<u32, 128>") KERNEL("64", "o[lid * 2 + 2] = 1;"), "lt."), 1);
    char *unchecked = translate("ir", unknown, true);
    assert_null(strstr(unchecked, "lt."));
    weft_free(unchecked);
}

static void variables_with_fixed_indices_leave_memory(void **state) {
    (void)state;
    static const char source[] = BUFFER("array<f32>") KERNEL(
        "1",
        "var m: array<vec3f, 9>; m[4].y = o[0]; var unused = sin(o[2]); o[1] = m[4].y + m[8].x;");
    assert_int_equal(occurrences("ir", source, "load."), 1);
    assert_int_equal(occurrences("ir", source, "store."), 1);
    assert_int_equal(occurrences("ir", source, "sin"), 0);
}

static void a_cpu_sees_neighbouring_and_uniform_indices(void **state) {
    (void)state;
    static const char strided[] = BUFFER("array<f32>")
        KERNEL("64", "var sum = 0.0; for (var i = id.x; i < 9999; i += groups.x * 64) {"
                     "for (var k = 0u; k < 5; k++) { sum += o[i + k] * o[k]; } } o[id.x] = sum;");
    assert_int_equal(occurrences("c", strided, "load32"), 1);
    assert_int_equal(occurrences("c", strided, "peek32"), 1);
    assert_int_equal(occurrences("c", strided, "gather"), 0);
    assert_int_equal(
        occurrences("c", BUFFER("array<u32>") KERNEL("64", "o[id.x] = o[o[id.x]];"), "gather"), 1);
}

static void no_name_of_the_users_reaches_the_next_compiler(void **state) {
    (void)state;
    static const char source[] = "@group(0) @binding(0) var<storage, read_write> telltale: u32;"
                                 "@compute @workgroup_size(1) fn telltale_main() { telltale = 1; }";
    for (const char *const *target = (const char *const[]){"c", "cuda", NULL}; *target; target++) {
        char *code = translate(*target, source, false);
        assert_null(strstr(code, "telltale"));
        weft_free(code);
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)
    const struct CMUnitTest tests[] = {
        TEST(the_builder_shares_only_what_is_equal_and_visible),
        TEST(the_verifier_names_the_broken_rule),
        TEST(every_half_converts_back_and_ties_go_to_even),
        TEST(conversions_fold_with_one_rounding),
        TEST(bounds_that_are_known_are_not_checked_again),
        TEST(variables_with_fixed_indices_leave_memory),
        TEST(a_cpu_sees_neighbouring_and_uniform_indices),
        TEST(no_name_of_the_users_reaches_the_next_compiler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
