/* What a message says, and where it points. */
#include "support/wgsl.h"

static void a_fault_has_its_place(void **state) {
    (void)state;
    weft_module *module;
    const char *source = "const α = 1;\r\nconst β = α + γδ;";
    assert_fails(
        weft_module_create(source, WEFT_OPTIONS(weft_module_options, .name = "a.wgsl"), &module),
        WEFT_ERROR_SOURCE, "a.wgsl:2:15: error: unknown name 'γδ'");
    const weft_diagnostic *diagnostic = weft_last_diagnostic();
    assert_int_equal(diagnostic->offset, 31);
    assert_int_equal(diagnostic->length, 4);
    assert_contains(diagnostic->text, "\nconst β = α + γδ;\n              ^~");
}

static void a_nul_is_refused(void **state) {
    (void)state;
    weft_module *module;
    assert_fails(
        weft_module_create("// \0\n", WEFT_OPTIONS(weft_module_options, .length = 5), &module),
        WEFT_ERROR_SOURCE, "1:4: error: the source holds a NUL");
}

static void misspellings_get_a_suggestion(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {MAIN("let counter = 1; _ = conuter;"), "did you mean 'counter'?"},
        {MAIN("workgroupBarier();"), "did you mean 'workgroupBarrier'?"},
        {"var<workgrup> a: u32;", "did you mean 'workgroup'?"},
        {"struct S { length: u32 } const a = S().lenght;", "did you mean 'length'?"},
        {"@workgroupsize(1) fn f() {}", "did you mean 'workgroup_size'?"},
        {"struct S { @builtin(global_invocation_idx) a: vec3u }",
         "did you mean 'global_invocation_id'?"},
        {"enable subgroup;", "did you mean 'subgroups'?"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void messages_say_what_would_do(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const a = mix(vec2f(), 1, 1);", "candidate: mix(vecN<S>, vecN<S>, S) -> vecN<S>"},
        {"const a = 1u + 1i;", "takes (u32, i32)"},
        {"const a = vec3f(1, 2);", "cannot construct 'vec3f' from (abstract-int, abstract-int)"},
        {"const a = 1\nconst b = 2;", "1:12: error: expected ';'"},
        {"const a = 1;\nconst a = 2;", "1:7: note: the first declaration is here"},
        {"var<workgroup> a: atomic<u32>;" MAIN("_ = a;"), "use atomicLoad(&a)"},
        {"@group(0) @binding(0) var<storage> a: array<u32>;" MAIN("_ = arrayLength(a);"),
         "did you mean '&a'?"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void the_entry_point_must_be_clear(void **state) {
    (void)state;
    const char *two = MAIN("") "@compute @workgroup_size(1) fn second() {}";
    assert_fails(try_kernel(two, NULL), WEFT_ERROR_ARGUMENT, "name one of: main, second");
    assert_fails(try_kernel(two, WEFT_OPTIONS(weft_kernel_options, .entry = "secnod")),
                 WEFT_ERROR_ARGUMENT, "did you mean 'second'?");
    assert_ok(try_kernel(two, WEFT_OPTIONS(weft_kernel_options, .entry = "second")));
    assert_fails(try_kernel("@fragment fn f() {}", NULL), WEFT_ERROR_ARGUMENT, "no compute entry");
}

static void only_a_kernel_that_uses_a_texture_is_refused(void **state) {
    (void)state;
#define TEXTURE "@group(0) @binding(0) var t: texture_1d<f32>; fn f() { _ = textureNumLevels(t); }"
    assert_ok(try_kernel(TEXTURE "@fragment fn g() { f(); }" MAIN(""), NULL));
    assert_fails(try_kernel(TEXTURE MAIN("f();"), NULL), WEFT_ERROR_UNSUPPORTED,
                 "1:27: error: 'main' uses 't'");
}

static void overrides_are_checked(void **state) {
    (void)state;
    const char *source =
        "@id(7) override count: u32; override unused: f32; override share = 12 / count;"
        "var<workgroup> a: array<u32, share>;" MAIN("a[2] = lid << count;");
    static const struct {
        weft_constant constant;
        weft_status status;
        const char *message;
    } cases[] = {
        {{"count", 4}, WEFT_OK, ""},
        {{"7", 4}, WEFT_OK, ""},
        {{"cuont", 4}, WEFT_ERROR_ARGUMENT, "did you mean 'count'?"},
        {{"share", 4}, WEFT_ERROR_ARGUMENT, "'count' has no default"},
        {{"count", -1}, WEFT_ERROR_ARGUMENT, "cannot hold -1"},
        {{"count", 1.5}, WEFT_ERROR_ARGUMENT, "cannot hold 1.5"},
        {{"unused", 1e39}, WEFT_ERROR_ARGUMENT, "cannot hold 1e+39"},
        {{"count", 0}, WEFT_ERROR_SOURCE, "1:73: error: integer division by zero"},
        {{"count", 6}, WEFT_ERROR_SOURCE, "index 2 is out of bounds"},
        {{"count", 13}, WEFT_ERROR_SOURCE, "must be at least 1"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        weft_kernel_options options = {sizeof options, NULL, &cases[i].constant, 1};
        assert_fails(try_kernel(source, &options), cases[i].status, cases[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_has_its_place),
        cmocka_unit_test(a_nul_is_refused),
        cmocka_unit_test(misspellings_get_a_suggestion),
        cmocka_unit_test(messages_say_what_would_do),
        cmocka_unit_test(the_entry_point_must_be_clear),
        cmocka_unit_test(only_a_kernel_that_uses_a_texture_is_refused),
        cmocka_unit_test(overrides_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
