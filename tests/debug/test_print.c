/* debugPrintf on every device. */
#include "base/common.h"
#include "support/buffers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRINTING(size, body) BUFFER("array<u32>") KERNEL(size, body)

static char *take_prints(weft_device *device, uint64_t dropped) {
    char *text;
    uint64_t got;
    assert_ok(weft_device_read_prints(device, &text, &got));
    assert_int_equal(got, dropped);
    return text;
}

static void assert_prints(const char *source, const char *wanted) {
    uint32_t words[] = {7, 0xfffffff3, float_bits(1.5f), 0};
    run_source(source, GROUPS(1), words, sizeof words);
    char *text = take_prints(test_device, 0);
    assert_string_equal(text, wanted);
    weft_free(text);
}

static void values_are_shown_as_their_formats_say(void **state) {
    (void)state;
    assert_prints("enable f16;" PRINTING(
                      "1", "let n = o[0]; let m = i32(o[1]); let x = bitcast<f32>(o[2]);"
                           "debugPrintf(\"%u %d %d [%-4i|%04X|%+.2d] %d\", n, m, o[1], m, 255 * n, "
                           "m / -13, n > 1);"
                           "debugPrintf(\"%f %.1e %8.3f %g\\n\", x, x * 100, f16(x), 0.25);"
                           "debugPrintf(\"(%v3f) (%u)\", vec3(x, 2, -x), vec2(n, 0));"
                           "debugPrintf(\"100%% \\\"λ\\\"\\t\\\\\"); debugPrintf(\"\");"),
                  "7 -13 4294967283 [-13 |06F9|+01] 1\n"
                  "1.500000 1.5e+02    1.500 0.25\n"
                  "(1.500000, 2.000000, -1.500000) (7, 0)\n"
                  "100% \"λ\"\t\\\n\n");
}

static void a_nan_has_no_sign(void **state) {
    (void)state;
    assert_prints(PRINTING("1", "debugPrintf(\"%f\", bitcast<f32>(o[1]));"), "nan\n");
}

static void wide_values_keep_their_bits(void **state) {
    (void)state;
    need_features(WEFT_FEATURE_F64 | WEFT_FEATURE_I64);
    assert_prints(
        PRINTING(
            "1",
            "let n = o[0];"
            "debugPrintf(\"%ld %lu %.17g\", i64(i32(o[1])) << 40, ~u64(n), f64(n) + 0x1p-40lf);"),
        "-14293651161088 18446744073709551608 7.0000000000009095\n");
}

static void a_format_never_reaches_emitted_code(void **state) {
    (void)state;
    const char *const targets[] = {"cuda", "opencl", "c", "wgsl"};
    weft_module *module;
    assert_ok(
        weft_module_create(PRINTING("1", "debugPrintf(\"secret %u\", o[0]);"), NULL, &module));
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        char *code;
        assert_ok(weft_module_translate(module, targets[i], NULL, &code, NULL));
        assert_null(strstr(code, "secret"));
        weft_free(code);
    }
    weft_module_release(module);
}

static void each_invocation_keeps_its_order_in_batches(void **state) {
    (void)state;
    weft_kernel *kernel = kernel_on(
        test_device,
        PRINTING(
            "64",
            "for (var i = 0u; i < id.x % 3; i++) { debugPrintf(\"%u:%u\", id.x, i + o[3]); }"));
    weft_kernel *end = kernel_on(test_device, PRINTING("1", "debugPrintf(\"end\");"));
    assert_int_equal(weft_kernel_get_info(end)->entry->binding_count, 0);
    const uint32_t counts[] = {2, 1, 1, 0};
    weft_buffer *buffer = zeroed_buffer(test_device, sizeof counts);
    weft_batch *batch;
    assert_ok(weft_buffer_write(buffer, 0, counts, sizeof counts));
    assert_ok(weft_batch_create(test_device, NULL, &batch));
    assert_ok(weft_batch_dispatch_indirect(batch, kernel, BOUND(buffer), buffer, 0));
    assert_ok(weft_batch_dispatch(batch, end, NULL, 0, GROUPS(1)));
    for (int round = 0; round < 2; round++) {
        unsigned printed[128] = {0}, id, turn;
        assert_ok(weft_batch_submit(batch, NULL));
        char *text = take_prints(test_device, 0), *line = text;
        for (; *line != 'e'; line = strchr(line, '\n') + 1) {
            id = (unsigned)strtoul(line, &line, 10);
            turn = (unsigned)strtoul(line + 1, &line, 10);
            assert_int_equal(turn, printed[id]++);
        }
        assert_string_equal(line, "end\n");
        for (id = 0; id < 128; id++)
            assert_int_equal(printed[id], id % 3);
        weft_free(text);
    }
    weft_batch_release(batch);
    weft_buffer_release(buffer);
    weft_kernel_release(kernel);
    weft_kernel_release(end);
}

static void a_full_buffer_says_how_many_it_dropped(void **state) {
    (void)state;
    weft_device *device;
    /* The buffer is then under 16 KiB, and a message takes 12 bytes. */
    assert_ok(test_device_open(test_device_id, 256 * KIB, &device));
    weft_kernel *kernel = kernel_on(device, PRINTING("64", "debugPrintf(\"%u%u\", o[0], 2);"));
    for (uint32_t round = 0, word = 1; round < 2; round++) {
        char *text;
        uint64_t dropped, groups = round ? 1 : 100;
        run_kernel_on(device, kernel, GROUPS((uint32_t)groups), &word, sizeof word);
        assert_ok(weft_device_read_prints(device, &text, &dropped));
        assert_true(round ? !dropped : dropped > 5000 && dropped < 5500);
        assert_int_equal(strlen(text) / 3 + dropped, 64 * groups);
        for (const char *line = text; *line; line += 3)
            assert_memory_equal(line, "12\n", 3);
        weft_free(text);
    }
    weft_kernel_release(kernel);
    weft_device_release(device);
}

static void wrong_calls_are_refused_at_their_place(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"debugPrintf(\"%d\", 1.5);", "1.5", "'%d' takes an integer or a bool"},
        {"debugPrintf(\"%f\", o[0]);", "o[0]", "takes a float, or a vector of them, not 'u32'"},
        {"debugPrintf(\"%v2u\", id);", "id)", "vector of that length"},
        {"debugPrintf(\"%f\", mat2x2f());", "mat2x2f", "not 'mat2x2<f32>'"},
        {"debugPrintf(\"%d %d\", 1);", "debugPrintf", "has 2 conversions, and there is 1 value"},
        {"debugPrintf(\"%s\", 1);", "%s", "a conversion is"},
        {"debugPrintf(\"%n\", 1);", "%n", "a conversion is"},
        {"debugPrintf(\"50%\");", "%\"", "a conversion is"},
        {"debugPrintf(\"%9999d\", 1);", "%999", "at most 200"},
        {"debugPrintf(\"\\q\");", "\\q", "escapes"},
        {"debugPrintf(\"open);", "\"open", "does not end"},
        {"debugPrintf(1);", "1)", "starts with a format"},
        {"debugPrintf((\"a\"));", "(\"a", "starts with a format"},
        {"debugPrintf();", "debugPrintf", "starts with a format"},
        {"let text = \"a\";", "\"a", "no strings"},
        {"debugPrintf(\"%d\", \"a\");", "\"a", "no strings"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char source[1024];
        weft_module *module;
        snprintf(source, sizeof source, PRINTING("1", "%s"), cases[i][0]);
        assert_fails(weft_module_create(source, NULL, &module), WEFT_ERROR_SOURCE, cases[i][2]);
        assert_memory_equal(source + weft_last_diagnostic()->offset, cases[i][1],
                            strlen(cases[i][1]));
    }
    weft_module *module;
    assert_fails(weft_module_create(PRINTING("1", "debugPrintf(\"a\");"),
                                    WEFT_OPTIONS(weft_module_options, .strict = true), &module),
                 WEFT_ERROR_SOURCE, "debugPrintf");
}

int main(void) {
    const struct CMUnitTest on_each_device[] = {
        cmocka_unit_test(values_are_shown_as_their_formats_say),
        cmocka_unit_test(a_nan_has_no_sign),
        cmocka_unit_test(wide_values_keep_their_bits),
        cmocka_unit_test(each_invocation_keeps_its_order_in_batches),
        cmocka_unit_test(a_full_buffer_says_how_many_it_dropped),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_format_never_reaches_emitted_code),
        cmocka_unit_test(wrong_calls_are_refused_at_their_place),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return run_on_each_device_and_simulated(on_each_device) || failures;
}
