#include "support/wgsl.h"

#include <string.h>

static bool gets_verdict(struct wgsl_case test, bool strict) {
    weft_module *module;
    const char *said = NULL;
    bool valid =
        weft_module_create(test.source, WEFT_OPTIONS(weft_module_options, .strict = strict),
                           &module) == WEFT_OK;
    if (!valid)
        said = weft_last_error();
    else if (weft_module_get_info(module)->warning_count)
        said = weft_module_get_info(module)->warnings[0]->text;
    bool right = test.error ? !valid && strstr(said, test.error) : !said;
    if (!right)
        print_error("%s\nwanted%s: %s\ngot: %s\n\n", test.source, strict ? " when strict" : "",
                    test.error ? test.error : "no diagnostic", said ? said : "no diagnostic");
    if (valid)
        weft_module_release(module);
    return right;
}

void check_wgsl_cases(enum wgsl_mode mode, const struct wgsl_case *cases, size_t count) {
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += (mode & WGSL_DEFAULT && !gets_verdict(cases[i], false)) ||
                 (mode & WGSL_STRICT && !gets_verdict(cases[i], true));
    assert_int_equal(wrong, 0);
}

weft_module *valid_module(const char *source) {
    weft_module *module;
    assert_ok(weft_module_create(source, NULL, &module));
    return module;
}

weft_status try_kernel(const char *source, const weft_kernel_options *options) {
    weft_module *module;
    weft_status status = weft_module_create(source, NULL, &module);
    if (status != WEFT_OK)
        return status;
    char *code = NULL;
    status = weft_module_translate(module, "ir", options, &code, NULL);
    weft_free(code);
    weft_module_release(module);
    return status;
}
