/* Uniformity analysis and diagnostic filters. */
#include "support/wgsl.h"

#define SYNC "workgroupBarrier();"
#define BUFFERS "@group(0) @binding(0) var<storage> fixed: u32; var<workgroup> changing: u32;"

static void control_flow(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {MAIN("if lid > 0 { _ = 1; }" SYNC)},
        {MAIN("if lid > 0 {" SYNC "}"), "uniform control flow"},
        {MAIN("if lid > 0 { return; }" SYNC), "uniform control flow"},
        {MAIN("if false { return; } else if lid > 0 { _ = 1; }" SYNC)},
        {MAIN("switch lid { case 1 { break; } default {} }" SYNC)},
        {MAIN("for (var i = 0u; i < lid; i++) {}" SYNC)},
        {MAIN("loop {" SYNC "if lid > 0 { break; } }"), "uniform control flow"},
        {MAIN("loop {" SYNC "continuing { break if lid > 0; } }"), "uniform control flow"},
        {MAIN("loop { if lid > 0 { return; } break; }" SYNC), "uniform control flow"},
        {MAIN("return; if lid > 0 {" SYNC "}")},
        {"fn f() -> bool { " SYNC "return true; }" MAIN("_ = lid > 0 && f();"),
         "uniform control flow"},
    };
    check_wgsl(WGSL_STRICT, cases);
}

static void variables(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {BUFFERS MAIN("if fixed > 0 && workgroupUniformLoad(&changing) > 0 {" SYNC "}")},
        {BUFFERS MAIN("if changing > 0 {" SYNC "}"), "uniform control flow"},
        {MAIN("var a = lid; a = 1; if a > 0 {" SYNC "}")},
        {MAIN("var a = vec2(lid); a.x = 1; if a.x > 0 {" SYNC "}"), "uniform control flow"},
        {MAIN("var a = 0; if lid > 0 { a = 1; } if a > 0 {" SYNC "}"), "uniform control flow"},
        {MAIN("var a = lid; if true { a = 1; } else { a = 2; } if a > 0 {" SYNC "}")},
        {MAIN("var a = lid; if true { a = 1; } if a > 0 {" SYNC "}"), "uniform control flow"},
        {MAIN("var a = 0u; var b = 0u; loop { if b > 0 {" SYNC
              "} b = a; a = lid; if true { break; } }"),
         "uniform control flow"},
        {MAIN("var a = 0u; loop { a = lid; if true { break; } a = 0; } if a > 0 {" SYNC "}"),
         "uniform control flow"},
        {MAIN("var a = 0u; loop { if a > 0 {" SYNC "} a = lid; break; }")},
        {MAIN("var a: array<u32, 4>; let p = &a[lid]; *p = 1; if a[0] > 0 {" SYNC "}"),
         "uniform control flow"},
        {"var<workgroup> a: array<u32, 4>;" MAIN("_ = workgroupUniformLoad(&a[lid]);"),
         "argument to be uniform"},
    };
    check_wgsl(WGSL_STRICT, cases);
}

static void calls(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"fn f(a: u32, b: u32) -> u32 { return b; }" MAIN("if f(lid, 1) > 0 {" SYNC "}")},
        {"fn f(a: u32, b: u32) -> u32 { return a; }" MAIN("if f(lid, 1) > 0 {" SYNC "}"),
         "uniform control flow"},
        {"fn f(a: u32) { if a > 0 { " SYNC "} }" MAIN("f(1); f(lid);"), "this call leads to it"},
        {"fn f(p: ptr<function, u32>) { *p = 1; }" MAIN("var a = lid; f(&a); if a > 0 {" SYNC "}")},
        {"fn f(p: ptr<function, u32>, v: u32) { *p = v; }" MAIN(
             "var a = 0u; f(&a, lid); if a > 0 {" SYNC "}"),
         "uniform control flow"},
        {"fn f(p: ptr<function, u32>) {}" MAIN("var a = 0u; if lid > 0 { f(&a); } if a > 0 {" SYNC
                                               "}"),
         "uniform control flow"},
        {"fn f(p: ptr<function, u32>) { if *p > 0 { " SYNC "} }" MAIN("var a = lid; f(&a);"),
         "uniform control flow"},
        {"fn f(p: ptr<function, u32>) { *p = 1; }" MAIN(
             "var a = array(lid, lid); f(&a[0]); if a[1] > 0 {" SYNC "}"),
         "uniform control flow"},
    };
    check_wgsl(WGSL_STRICT, cases);
}

static void subgroups_and_filters(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"enable subgroups; @compute @workgroup_size(64) fn f(@builtin(subgroup_id) id: u32) { if "
         "subgroupAny(id > 0) { _ = subgroupAdd(1); } }"},
        {"enable subgroups; @compute @workgroup_size(64) fn f(@builtin(subgroup_id) id: u32) { if "
         "id > 0 { " SYNC "} }",
         "uniform control flow"},
        {"enable subgroups;" MAIN("_ = subgroupShuffleXor(1, lid);"), "argument to be uniform"},
        {"enable subgroups; diagnostic(off, subgroup_uniformity);" MAIN(
            "if lid > 0 { _ = subgroupAdd(1); }")},
        {"enable subgroups;" MAIN(
             "@diagnostic(off, subgroup_uniformity) {} if lid > 0 { _ = subgroupAdd(1); }"),
         "uniform control flow"},
        {"@fragment fn f(@location(0) a: f32) { if a > 0 @diagnostic(off, derivative_uniformity) { "
         "_ = dpdx(a); } }"},
        {"@fragment fn f(@location(0) a: f32) { if a > 0 { _ = dpdx(a); } }",
         "uniform control flow"},
        {"diagnostic(off, a.b); diagnostic(off, a.b);"},
        {"diagnostic(off, a.b); diagnostic(info, a.b);", "already has a filter"},
    };
    check_wgsl(WGSL_STRICT, cases);
}

static void a_filter_can_ask_for_an_error(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"diagnostic(error, subgroup_uniformity);" MAIN("if lid > 0 { _ = subgroupAdd(1); }"),
         "uniform control flow"},
    };
    check_wgsl(WGSL_DEFAULT, cases);
}

static void by_default_it_warns(void **state) {
    (void)state;
    weft_module *module = valid_module(MAIN("\nif lid < 2 {\n  " SYNC "}"));
    const weft_module_info *info = weft_module_get_info(module);
    assert_int_equal(info->warning_count, 1);
    assert_int_equal(info->warnings[0]->severity, WEFT_SEVERITY_WARNING);
    assert_int_equal(info->warnings[0]->line, 3);
    assert_int_equal(info->warnings[0]->column, 3);
    assert_contains(info->warnings[0]->notes, "'lid', which differs between invocations");
    weft_module_release(module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_flow),
        cmocka_unit_test(variables),
        cmocka_unit_test(calls),
        cmocka_unit_test(subgroups_and_filters),
        cmocka_unit_test(a_filter_can_ask_for_an_error),
        cmocka_unit_test(by_default_it_warns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
