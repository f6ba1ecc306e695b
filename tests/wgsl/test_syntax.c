/* Tokens, grammar and scopes. */
#include "support/wgsl.h"

#include "compiler/wgsl/builtins.h"

static void blanks_and_comments(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"/* a /* b */ c */ const a = 1; // d"},
        {"/* a /* b */ const a = 1;", "no closing"},
        {"// a\xe2\x80\xa8 const b = c;", "unknown name 'c'"},
        {"const\xe2\x80\x8e a\xc2\x85= 1;"},
        {"const a = 1; // \xff", "not valid UTF-8"},
        {"const a = 1; #", "'#' has no meaning"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void identifiers(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const Δέλτα = 1; const 朝焼け = Δέλτα; const _a1 = 2;"},
        {"const a·b = 1;"},
        {"const ·b = 1;", "U+00B7"},
        {"const 😀 = 1;", "U+1F600"},
        {"const __a = 1;", "two underscores"},
        {"const _ = 1;", "expected a name"},
        {"const typedef = 1;", "reserved word 'typedef'"},
        {"struct S { loop: u32 }", "keyword 'loop'"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void numbers(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const_assert 0x1f == 31 && 0X1P+4f == 16 && 0x.8 == .5 && 1e1 == 10. && 01.5 == 1.5;"},
        {"const_assert 4294967295u == 0xffffffff && 0x1.fp0 == 1.9375;"},
        {"const a = 012;", "leading zero"},
        {"const a = 1e;", "not a valid number"},
        {"const a = 0x;", "not a valid number"},
        {"const a = 1.5u;", "not a valid number"},
        {"const a = 2147483648i;", "cannot be represented as 'i32'"},
        {"const a = 0x1.0000001p0f;", "cannot be represented as 'f32'"},
        {"const a = 1e400;", "cannot be represented"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void template_lists(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"alias A = array<vec2<u32>,1<<1>; var<private> a: array<vec2<u32>,2>= A();"},
        {"alias A = array<u32, select(1, 2, 3 > 2)>; const_assert A(4, 5)[1] == 5;"},
        {"const a = 1; const b = 2; const_assert a<b || b>a;"},
        {"const a = 1; const b = 2; const_assert all(vec2(a<=b, b>=a));"},
        {"const a = 1; const b = vec2(a<2, 3>(a));", "cannot be called"},
        {"alias A = vec2<>;", "expected a template argument"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void precedence(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const_assert 2 + 3 * 4 - 6 / 2 % 2 == 13 && 1 << 2 < 5 && (1 | 2 | 4) == 7 && 5--2 == "
         "7;"},
        {"const a = 1 & 2 | 3;", "'|' after '&' needs parentheses"},
        {"const a = true && false || true;", "'||' after '&&' needs parentheses"},
        {"const a = 1 + 2 << 3;", "needs parentheses"},
        {"const a = 1 < 2 == true;", "needs parentheses"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void statements_and_attributes(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {";" MAIN(";; {} for (;;) { break; } switch lid { case 1, default,: {} }") ";"},
        {MAIN("if lid > 0 return;"), "expected '{'"},
        {MAIN("lid;"), "expected an assignment or a call"},
        {MAIN("loop { break if true; }"), "last statement of a continuing block"},
        {MAIN("loop { continuing { break if true; _ = 1; } }"),
         "last statement of a continuing block"},
        {MAIN("@must_use {}"), "not valid on this statement"},
        {MAIN("@diagnostic(off, a.b) let a = 1;"), "not valid on this statement"},
        {"@group(0, 1) @binding(0) var<uniform> a: u32;", "takes 1 argument, not 2"},
        {"@compute @compute fn f() {}", "given twice"},
        {"const a = 1; enable f16;", "before every declaration"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void scopes(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const a = f32(b); const b = c.x; const c = S(1); struct S { x: T } alias T = u32;"},
        {"fn f(f32: f32) -> f32 { let g = f32; { let g = g + 1; } return g; }"},
        {"fn min(a: u32) -> u32 { return a; } const read = 1;" MAIN("_ = min(read);")},
        {MAIN("for (var i = 0; i < 2; i++) { let i = 1.5; }")},
        {MAIN("loop { let a = 1; continuing { let a = a; break if a > 0; } }")},
        {"fn f(a: u32) { let a = 1; }", "already declared"},
        {MAIN("{ let a = 1; } _ = a;"), "not in scope"},
        {MAIN("let a = a;"), "not in scope"},
        {"fn f() { g(); } fn g() { f(); }", "is recursive: f -> g -> f"},
        {"struct S { a: array<S, 2> }", "depends on itself"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void every_name_in_the_sorted_tables_is_found(void **state) {
    (void)state;
    static const char *const predeclared[] = {
#define SHAPE(name, ...) name,
#define NAMED SHAPE
#define FORMAT SHAPE
#include "compiler/wgsl/predeclared.def"
    };
    static const char *const builtins[] = {
#define EACH SHAPE
#define WHOLE SHAPE
#define CHECKED_ONLY SHAPE
#include "compiler/wgsl/builtins.def"
    };
    for (size_t i = 0; i < COUNT_OF(predeclared); i++)
        assert_non_null(wgsl_find_predeclared(predeclared[i]));
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        assert_non_null(wgsl_find_builtin(builtins[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blanks_and_comments),
        cmocka_unit_test(identifiers),
        cmocka_unit_test(numbers),
        cmocka_unit_test(template_lists),
        cmocka_unit_test(precedence),
        cmocka_unit_test(statements_and_attributes),
        cmocka_unit_test(scopes),
        cmocka_unit_test(every_name_in_the_sorted_tables_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
