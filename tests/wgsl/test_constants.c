/* Abstract numbers and constant evaluation. */
#include "support/wgsl.h"

static void abstract_numbers(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const_assert 1 << 40 == 1099511627776 && -8 >> 100 == -1 && 0 << 100 == 0 && 7 / 2 == "
         "3;"},
        {"const_assert 7 / 2.0 == 3.5 && 16777217.0 - 16777216.0 == 1 && f32(16777217) == "
         "16777216;"},
        {"const a = array(vec2(1, 2), vec2(3.5, 4)); const b: array<vec2f, 2> = a; const_assert "
         "b[1].x == 3.5;"},
        {MAIN("let a: u32 = select(1u, 2, lid > 0); let b: i32 = 1 << lid; let c: f32 = array(1, "
              "2.0)[lid];")},
        {MAIN("let a: u32 = 1 << lid;"), "must be 'u32', not 'i32'"},
        {MAIN("var a = modf(1.5); a = modf(2.5f); let b: i32 = frexp(2.0).exp;")},
        {"const a = 9223372036854775807 + 1;", "overflows"},
        {"const a = dot(vec2(1 << 62), vec2(1));", "overflows"},
        {"const a: u32 = -1;", "-1 cannot be represented as 'u32'"},
        {"const a = vec2i(vec2(1, 1 << 31));", "cannot be represented as 'i32'"},
        {"const a = 1u + 1.0;", "no overload of operator '+'"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void concrete_integers_wrap(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const_assert 0u - 1 == 0xffffffff && 2147483647i + 1 == -2147483648 && u32(-1i) == "
         "0xffffffff;"},
        {"const_assert -13i % 5 == -3 && -5.5 % 2 == -1.5 && abs(i32(-2147483648)) < 0;"},
        {"const_assert i32(5e9f) == 2147483520 && u32(-4f) == 0 && u32(4294967295.0) == "
         "0xffffffff;"},
        {"const a = 1i << 31;", "overflows 'i32'"},
        {"const a = 0x80000000u << 1;", "overflows 'u32'"},
        {"const a = i32(-2147483648) / -1;", "overflows"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void builtins(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const_assert all(cross(vec3(1, 2, 3), vec3(4, 5, 6)) == vec3(-3, 6, -3)) && "
         "length(vec2(3, 4)) == 5;"},
        {"const_assert determinant(mat3x3(2, 0, 1, 1, 3, 2, 1, 1, 4)) == 18;"},
        {"const m = mat2x3(1, 2, 3, 4, 5, 6); const_assert (m * vec2(1, 10)).z == 63 && "
         "(transpose(m) * m)[1].y == 77;"},
        {"const_assert extractBits(-256i, 4, 8) == -16 && insertBits(0u, 0xff, 28, 4) == "
         "0xf0000000;"},
        {"const_assert firstLeadingBit(-1i) == -1 && firstLeadingBit(-9i) == 3 && "
         "firstTrailingBit(8u) == 3;"},
        {"const_assert ldexp(1.0, -1074) == 0x1p-1074 && frexp(0x1p-1074).exp == -1073;"},
        {"const_assert pack4x8snorm(vec4(-1, 1, 0, 0.5)) == 0x40007f81 && unpack4xI8(0x80u).x == "
         "-128;"},
        {"enable f16; const_assert bitcast<u32>(vec2h(1, -2)) == 0xc0003c00;"},
        {"const_assert round(2.5) == 2 && sign(-3) == -1 && smoothstep(2, 0, 0.5) == 0.84375;"},
        {"const_assert all(refract(vec2(1, 0), vec2(0, 1), 2) == vec2());"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void results_must_be_finite(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const a = sqrt(-1);", "not a number"},
        {"const a = log(0);", "infinite"},
        {"const a = exp(100f);", "infinite as 'f32'"},
        {"const a = normalize(vec2f());", "not a number"},
        {"const a = bitcast<f32>(0x7f800000);", "infinite"},
        {"const a = quantizeToF16(1e5);", "cannot be represented as 'f16'"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void known_arguments_are_checked_beside_unknown_ones(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {MAIN("_ = lid / 0;"), "division by zero"},
        {MAIN("var a = vec2(lid); a >>= vec2(1, 32);"), "cannot shift 'u32' by 32"},
        {MAIN("_ = clamp(lid, 2, 1);"), "above its high bound"},
        {MAIN("_ = extractBits(lid, 30, 3);"), "past the 32 bits"},
        {MAIN("_ = ldexp(f32(lid), 129);"), "at most 128"},
        {MAIN("var a: array<u32, 2>; _ = a[2];"), "out of bounds"},
        {"enable subgroups;" MAIN("_ = subgroupShuffle(lid, -1);"), "from 0 to 127"},
        {"enable subgroups;" MAIN("_ = quadBroadcast(lid, lid);"), "must be a const-expression"},
        {MAIN("let zero = 0u; _ = lid / zero; _ = f32(lid) / 0;")},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void a_short_circuit_is_typed_but_not_evaluated(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const_assert true || 1 / 0 > i32(1 << 40);"},
        {"const_assert !(false && array(1)[5] == sqrt(-1));"},
        {"const a = true && 1 / 0 > 0;", "division by zero"},
        {"const a = false && 1;", "no overload"},
        {"const a = false && array<u32, 1 / 0>()[0] > 0;", "division by zero"},
    };
    check_wgsl(WGSL_BOTH, cases);
}

static void wide_numbers(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"const_assert 0xfffffffffffffffflu + 1 == 0 && -1li >> 63 == -1 && countOneBits(~0lu) == "
         "64;"},
        {"const_assert 0.1lf + 0.2 != 0.3 && f64(0.1f) != 0.1 && bitcast<u64>(1lf) == "
         "0x3ff0000000000000;"},
        {"const_assert all(bitcast<vec2u>(0x100000002lu) == vec2(2, 1));"},
        {"const a = u64(-1);", "cannot be represented as 'u64'"},
        {"const a = 1lf + 1f;", "no overload"},
        {"const a: f32 = 3.4028235e38; const_assert a == 0x1.fffffep127f;"},
    };
    check_wgsl(WGSL_DEFAULT, cases);
}

static void precise_constants(void **state) {
    (void)state;
    static const struct wgsl_case cases[] = {
        {"enable weft_precise; const nan = bitcast<f32>(0x7fc00000u); const_assert nan != nan;"},
        {"enable weft_precise; const_assert bitcast<f64>(0x7ff0000000000000lu) == 1lf / 0;"},
        {"enable weft_precise; const_assert 1e8f % 3 == 1 && fmod(-13.0, 5) == -3 && copysign(2f, "
         "-0f) == -2;"},
        {"enable weft_precise; const a = 1 / 0;", "division by zero"},
        {"const a = fmod(1, 2);", "needs 'enable weft_precise;'"},
    };
    check_wgsl(WGSL_DEFAULT, cases);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(abstract_numbers),
        cmocka_unit_test(concrete_integers_wrap),
        cmocka_unit_test(builtins),
        cmocka_unit_test(results_must_be_finite),
        cmocka_unit_test(known_arguments_are_checked_beside_unknown_ones),
        cmocka_unit_test(a_short_circuit_is_typed_but_not_evaluated),
        cmocka_unit_test(wide_numbers),
        cmocka_unit_test(precise_constants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
