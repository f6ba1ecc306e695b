/* libFuzzer target: any text is refused with its place, or becomes WGSL that the compiler accepts.
 *
 * The first byte chooses the kernel's form and the inputs' types, and the rest is the formula. */
#include "formula/formula.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expect(bool condition) {
    if (!condition) {
        fprintf(stderr, "%s\n", weft_last_error());
        abort();
    }
}

static weft_array make_array(unsigned kind) {
    static const double zeros[4];
    if (kind == 0)
        return weft_array_number(0.5);
    weft_array array = weft_array_on_host(kind % 2 ? WEFT_F32 : WEFT_F64, zeros, 4);
    array.rank = kind > 2;
    return array;
}

static void compile(const struct call *call, enum access access) {
    char *wgsl, *code;
    weft_status status = call_to_wgsl(call, access, &wgsl);
    if (status == WEFT_ERROR_UNSUPPORTED)
        return;
    expect(status == WEFT_OK);
    weft_module *module;
    expect(weft_module_create(wgsl, NULL, &module) == WEFT_OK);
    expect(weft_module_get_info(module)->warning_count == 0);
    expect(weft_module_translate(module, "ir", NULL, &code, NULL) == WEFT_OK);
    weft_free(code);
    weft_module_release(module);
    weft_free(wgsl);
}

static void exercise(weft_formula *formula, unsigned choice) {
    static weft_operand inputs[FORMULA_MAX_INPUTS];
    const weft_formula_info *info = weft_formula_get_info(formula);
    size_t count = 0;
    for (size_t i = 0; i < info->input_count; i++) {
        unsigned kind = (unsigned)(choice / 3 + i * (choice / 21)) % 7;
        if (!info->inputs[i]->has_default || kind == 6)
            inputs[count++] = (weft_operand){info->inputs[i]->name, make_array(kind)};
    }
    struct workspace *workspace;
    expect(workspace_create(&formula->expression, &workspace) == WEFT_OK);
    expect(call_bind_inputs(&workspace->call, inputs, count) == WEFT_OK);
    compile(&workspace->call, (enum access)(choice % 3));
    workspace_release(workspace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    weft_formula *formula;
    weft_status status = weft_formula_create(
        (const char *)data + 1, WEFT_OPTIONS(weft_formula_options, .length = size - 1), &formula);
    if (status == WEFT_OK)
        exercise(formula, data[0]);
    else
        expect(status == WEFT_ERROR_SOURCE && weft_last_diagnostic()->offset < size);
    weft_formula_release(formula);
    return 0;
}
