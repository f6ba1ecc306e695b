/* What lowering must preserve, seen by running kernels. */
#include "support/run.h"
#include "support/wgsl.h"

#include <stdio.h>

/* Runs two workgroups of `size` on a buffer `o` that starts as 0, 1, 2 ..., which also gives the
 * kernel numbers that cannot be folded, and compares the start of the buffer. */
#define assert_leaves(size, globals, body, ...)                                                    \
    check_run(size, globals, body, (const uint32_t[]){__VA_ARGS__},                                \
              sizeof((const uint32_t[]){__VA_ARGS__}))

enum { WORDS = 64 };

static void check_run(const char *size, const char *globals, const char *body,
                      const uint32_t *wanted, size_t bytes) {
    char source[2048];
    snprintf(source, sizeof source,
             "%s @group(0) @binding(0) var<storage, read_write> o: array<u32>;"
             "@compute @workgroup_size(%s) fn main(@builtin(global_invocation_index) i: u32,"
             "@builtin(workgroup_index) group: u32) { %s }",
             globals, size, body);
    uint32_t words[WORDS];
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i;
    run_source(source, (weft_grid){1, 2, 1}, words, sizeof words);
    assert_words_equal(words, wanted, bytes / sizeof *wanted);
}

#define ONCE "if i > 0 { return; }"

static void indices_are_linear_across_the_grid(void **state) {
    (void)state;
    assert_leaves("2, 2", "", "o[i] += 10 * group;", 0, 1, 2, 3, 14, 15, 16, 17, 8);
}

static void operands_run_in_order_and_only_when_needed(void **state) {
    (void)state;
    assert_leaves("1", "var<private> n = 0u; fn next() -> u32 { n++; return n; }",
                  ONCE "o[next()] += next() * 10 + next(); _ = o[9] == 0 && next() > 0;"
                       "_ = o[9] == 0 || next() > 0; o[0] = n;",
                  4, 24);
}

static void control_flow_reaches_its_targets(void **state) {
    (void)state;
    assert_leaves(
        "1",
        "fn find(x: u32) -> vec2u { for (var k = 0u; k < 9; k++) {"
        "switch k { case 1, 2 { continue; } default { if k < x { break; } return vec2(k, 1); } } }"
        "return vec2(); }",
        ONCE "var k = 0u; var total = 0u;"
             "loop { let step = k + 1; var t = 0u; t++; total += t;"
             "if k == 1 { continue; } else if k == 3 { total += 100; } else { total += 10; }"
             "continuing { k += step; break if k > o[7]; } }"
             "o[0] = total; o[1] = find(o[1]).x; o[2] = find(o[20]).y;",
        124, 3, 0);
}

static void array_values_are_copies(void **state) {
    (void)state;
    assert_leaves(
        "1",
        "alias Big = array<vec3u, 40>; var<workgroup> w: Big;"
        "fn changed(a: Big, k: u32) -> Big { if k > 50 { return a; } var b = a; b[k].y += 5; "
        "return b; }",
        ONCE "w[o[33]].y = 1; let before = w; w = changed(w, o[33]);"
             "var small = array(o[4], o[5]); let kept = small; small = array(small[1], small[0]);"
             "o[2] = kept[o[1]] * 10 + small[o[1]]; o[0] = before[o[33]].y; o[1] = w[33].y;",
        1, 6, 54);
}

static void an_index_out_of_range_gives_zero(void **state) {
    (void)state;
    assert_leaves("1", "const table = array(array(7u, 8), array(9u, 10));",
                  ONCE "let one = o[1]; o[0] = table[one][one]; o[1] = table[-i32(one)][0];"
                       "o[2] = vec2(5u, 6)[o[2]]; o[3] = o[(1lu << 32) + u64(o[4])];"
                       "o[4] = u32(mat2x2(1, 2, 3, 4)[one].y);",
                  10, 0, 0, 0, 4);
}

static void a_swizzle_can_be_assigned(void **state) {
    (void)state;
    assert_leaves("1", "",
                  ONCE
                  "var v = vec4(o[1], o[2], o[3], o[4]); v.wx = v.xw; v.zyx.xy *= 10; v.yz[0]++;"
                  "for (var k = 0; k < 4; k++) { o[k] = v[k]; }",
                  4, 21, 30, 1);
}

static void wide_numbers_keep_their_bits(void **state) {
    (void)state;
    assert_leaves("1", "",
                  ONCE "let big = u64(o[3]) << 40; let x = f64(o[1]) + 0x1p-40;"
                       "o[0] = u32(firstLeadingBit(big)); o[1] = bitcast<vec2u>(x).x;"
                       "o[2] = u32(frexp(ldexp(x, -1060 * i32(o[2]) / 2)).exp + 2000);"
                       "o[3] = u32(extractBits(-i64(big), 40, o[8]));",
                  41, 4096, 941, 0xfffffffd);
}

static void wide_and_float_atomics_add_up(void **state) {
    (void)state;
    need_features(WEFT_FEATURE_I64_ATOMICS);
    assert_leaves(
        "8", "var<workgroup> f: atomic<f32>; var<workgroup> n: atomic<u64>;",
        "atomicSub(&f, 0.5); atomicAdd(&n, 1lu << 31);"
        "o[group] = u32(-workgroupUniformLoad(&f)) * 100 + u32(workgroupUniformLoad(&n) >> 32);",
        404, 404);
}

static void precise_remainder_is_exact(void **state) {
    (void)state;
    assert_leaves(
        "1", "enable weft_precise;",
        ONCE "o[0] = u32(1e8f % f32(o[3])); o[1] = bitcast<u32>(copysign(f32(o[2]), -f32(o[0])));",
        1, 0xc0000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indices_are_linear_across_the_grid),
        cmocka_unit_test(operands_run_in_order_and_only_when_needed),
        cmocka_unit_test(control_flow_reaches_its_targets),
        cmocka_unit_test(array_values_are_copies),
        cmocka_unit_test(an_index_out_of_range_gives_zero),
        cmocka_unit_test(a_swizzle_can_be_assigned),
        cmocka_unit_test(wide_numbers_keep_their_bits),
        cmocka_unit_test(wide_and_float_atomics_add_up),
        cmocka_unit_test(precise_remainder_is_exact),
    };
    return run_on_each_device(tests);
}
