/* Invocations that work together: barriers, atomics and subgroups. */
#include "support/run.h"

#include <string.h>

static void a_tiled_product_of_odd_size_is_right(void **state) {
    (void)state;
    enum { N = 37 };
    static uint32_t m[3][N][N];
    uint64_t seed = 1;
    for (size_t i = 0; i < 2 * N * N; i++)
        m[i / N / N][i / N % N][i % N] = (uint32_t)test_random(&seed);
    run_source(
        BUFFER("array<array<array<u32, 37>, 37>, 3>") "var<workgroup> a: array<array<u32, 8>, 8>; "
                                                      "var<workgroup> b: array<array<u32, 8>, "
                                                      "8>;" KERNEL(
                                                          "8, 8",
                                                          "var sum = 0u; for (var t = 0u; t < 37; "
                                                          "t += 8) {"
                                                          "a[inner.y][inner.x] = o[0][id.y][t + "
                                                          "inner.x];"
                                                          "b[inner.y][inner.x] = o[1][t + "
                                                          "inner.y][id.x]; workgroupBarrier();"
                                                          "for (var k = 0u; k < 8; k++) { sum += "
                                                          "a[inner.y][k] * b[k][inner.x]; }"
                                                          "workgroupBarrier(); } o[2][id.y][id.x] "
                                                          "= sum;"),
        (weft_grid){5, 5, 1}, m, sizeof m);
    for (size_t i = 0; i < N * N; i++) {
        uint32_t sum = 0;
        for (size_t k = 0; k < N; k++)
            sum += m[0][i / N][k] * m[1][k][i % N];
        assert_int_equal(m[2][i / N][i % N], sum);
    }
}

static void an_index_of_workgroup_memory_may_wrap_round(void **state) {
    (void)state;
    uint32_t words[] = {UINT32_MAX - 1, 0, 0, 0};
    assert_run_gives(BUFFER("array<u32>") "var<workgroup> w: array<u32, 4>;" KERNEL(
                         "4", "w[lid] = 10 + lid; let at = o[0] + lid;"
                              "workgroupBarrier(); storageBarrier(); o[lid] = w[at + 3];"),
                     GROUPS(1), words, 11, 12, 13, 0);
}

static void private_arrays_outlive_a_barrier(void **state) {
    (void)state;
    uint32_t words[100] = {0};
    run_source(BUFFER("array<u32>")
                   KERNEL("50", "var own: array<u32, 3>; own[lid % 3] = id.x; workgroupBarrier();"
                                "o[id.x] = own[0] + 2 * own[1] + 3 * own[2];"),
               GROUPS(2), words, sizeof words);
    for (uint32_t i = 0; i < 100; i++)
        assert_int_equal(words[i], i * (1 + i % 50 % 3));
}

static void a_loop_may_end_on_a_value_that_the_group_shares(void **state) {
    (void)state;
    uint32_t words[] = {3, 0, 9, 0};
    assert_run_gives(
        BUFFER("array<vec2u>") "var<workgroup> left: u32; var<workgroup> sum: atomic<u32>;" KERNEL(
            "40", "if lid == 0 { left = o[group.x].x; }"
                  "while workgroupUniformLoad(&left) > 0 { atomicAdd(&sum, lid); if lid == 39 { "
                  "left--; } }"
                  "if lid == 0 { o[group.x].y = atomicLoad(&sum); }"),
        GROUPS(2), words, 3, 3 * 780, 9, 9 * 780);
}

/* WGSL calls this non-uniform, but GPUs run it, and many shaders do it. */
static void invocations_may_return_before_a_barrier(void **state) {
    (void)state;
    weft_module *module;
    weft_kernel *kernel;
    assert_ok(weft_module_create(
        BUFFER("array<u32>") "var<workgroup> tile: array<u32, 64>;" KERNEL(
            "64", "if id.x >= 85 { return; } tile[lid] = o[id.x]; workgroupBarrier();"
                  "o[id.x] = tile[lid ^ 17];"),
        NULL, &module));
    assert_ok(weft_kernel_create(test_device, module, NULL, &kernel));
    weft_module_release(module);
    uint32_t words[192];
    for (uint32_t i = 0; i < 192; i++)
        words[i] = i;
    run_kernel_on(test_device, kernel, GROUPS(3), words, sizeof words);
    weft_kernel_release(kernel);
    for (uint32_t i = 0; i < 192; i++)
        assert_int_equal(words[i], i >= 85 ? i : (i ^ 17) < 85 ? i ^ 17 : 0);
}

static void each_atomic_add_gets_a_ticket_of_its_own(void **state) {
    (void)state;
    enum { THREADS = 64 * 2000, TAKERS = THREADS / 4 * 3 };
    static uint32_t words[1 + THREADS];
    memset(words, 0, sizeof words);
    run_source(BUFFER("array<atomic<u32>>")
                   KERNEL("64", "if id.x % 4 != 1 { atomicAdd(&o[1 + atomicAdd(&o[0], 1)], 1); }"),
               GROUPS(2000), words, sizeof words);
    assert_int_equal(words[0], TAKERS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(words[1 + i], i < TAKERS);
}

static void contended_atomics_lose_nothing(void **state) {
    (void)state;
    uint32_t words[] = {0, 0, 0, 0, UINT32_MAX, 0, 0};
    assert_run_gives(
        "struct S { low: atomic<i32>, high: atomic<u32>, any: atomic<u32>, odd: atomic<u32>,"
        "all: atomic<u32>, swapped: atomic<u32>, real: atomic<f32> }" BUFFER("S") KERNEL(
            "16",
            "atomicMin(&o.low, -i32(id.x)); atomicMax(&o.high, id.x); atomicOr(&o.any, id.x);"
            "atomicXor(&o.odd, id.x + 1); atomicAnd(&o.all, ~id.x); atomicAdd(&o.real, 0.5);"
            "var seen = 0u; loop { let r = atomicCompareExchangeWeak(&o.swapped, seen, seen + 2);"
            "if r.exchanged { break; } seen = r.old_value; }"),
        GROUPS(64), words, 0u - 1023, 1023, 1023, 1024, ~1023u, 2048, float_bits(512));
}

/* Subgroup sizes differ, so each invocation reports its lane, and where its subgroup starts. */
static void subgroups_combine_their_active_invocations(void **state) {
    (void)state;
    need_features(WEFT_FEATURE_SUBGROUPS);
    enum { THREADS = 128 };
    struct {
        uint32_t first, lane, sum, before, votes, greatest, neighbour, odd_sum;
    } got[THREADS] = {{0}};
    run_source("enable subgroups; diagnostic(off, subgroup_uniformity);" BUFFER(
                   "array<array<u32, 8>>") "@compute @workgroup_size(128) fn "
                                           "main(@builtin(local_invocation_index) i: u32,"
                                           "@builtin(subgroup_invocation_id) lane: u32) {"
                                           "let votes = dot(countOneBits(subgroupBallot(i % 3 == "
                                           "0)), vec4u(1));"
                                           "o[i] = array(subgroupBroadcastFirst(i), lane, "
                                           "subgroupAdd(i), subgroupExclusiveAdd(i), votes,"
                                           "u32(subgroupMax(f32(i))), subgroupShuffleXor(i, 1), 0);"
                                           "if i % 2 == 1 { o[i][7] = subgroupAdd(i); } }",
               GROUPS(1), got, sizeof got);
    for (uint32_t i = 0; i < THREADS; i++) {
        uint32_t sum = 0, before = 0, votes = 0, greatest = 0, neighbour = 0, odd_sum = 0;
        for (uint32_t j = 0; j < THREADS; j++) {
            if (got[j].first != got[i].first)
                continue;
            sum += j;
            before += got[j].lane < got[i].lane ? j : 0;
            votes += j % 3 == 0;
            greatest = j;
            neighbour += got[j].lane == (got[i].lane ^ 1) ? j : 0;
            odd_sum += i % 2 && j % 2 ? j : 0;
        }
        uint32_t wanted[] = {sum, before, votes, greatest, neighbour, odd_sum};
        assert_words_equal((char *)&got[i] + 8, wanted, 6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tiled_product_of_odd_size_is_right),
        cmocka_unit_test(an_index_of_workgroup_memory_may_wrap_round),
        cmocka_unit_test(private_arrays_outlive_a_barrier),
        cmocka_unit_test(a_loop_may_end_on_a_value_that_the_group_shares),
        cmocka_unit_test(invocations_may_return_before_a_barrier),
        cmocka_unit_test(each_atomic_add_gets_a_ticket_of_its_own),
        cmocka_unit_test(contended_atomics_lose_nothing),
        cmocka_unit_test(subgroups_combine_their_active_invocations),
    };
    return run_on_each_device(tests);
}
