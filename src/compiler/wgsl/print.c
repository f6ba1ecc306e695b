/* debugPrintf: checking a call against its format, and lowering it. */
#include "compiler/wgsl/check.h"
#include "compiler/wgsl/expand.h"
#include "compiler/wgsl/lower.h"

#include <string.h>

static void check_argument(struct wgsl_checker *c, struct wgsl_expr *e, struct print_piece *piece) {
    const struct wgsl_type *type = wgsl_concretize(c, e);
    bool wants_float = strchr("fFeEgG", piece->letter);
    bool fits = wgsl_is_shape(type) && type->columns == 1 &&
                dtype_is_float(wgsl_dtype(type->scalar)) == wants_float &&
                (!piece->components || piece->components == type->rows);
    if (!fits)
        WGSL_FAIL(c->job, e->span, "'%.*s' takes %s%s, not '%s'", (int)piece->span.length,
                  c->job->source->text + piece->span.start,
                  wants_float ? "a float" : "an integer or a bool",
                  piece->components ? " vector of that length" : ", or a vector of them",
                  wgsl_type_name(e));
    weft_dtype dtype = wgsl_dtype(type->scalar);
    piece->components = type->rows;
    piece->dtype = dtype == WEFT_F16 ? WEFT_F32 : dtype_bits(dtype) < 32 ? WEFT_U32 : dtype;
}

void wgsl_check_print(struct wgsl_checker *c, struct wgsl_expr *e) {
    wgsl_use_extension(c->job, e->callee->span, "debugPrintf");
    if (!e->count || e->args[0]->kind != EXPR_STRING || e->args[0]->parenthesized)
        WGSL_FAIL(c->job, e->count ? e->args[0]->span : e->span,
                  "debugPrintf starts with a format in quotes");
    struct print_format *format = e->args[0]->format =
        ARENA_NEW(c->job->arena, struct print_format);
    *format = print_format_parse(c->job->arena, c->job->source, e->args[0]->span);
    if (format->count != e->count)
        WGSL_FAIL(c->job, e->span, "the format has %u conversion%s, and there %s %u value%s",
                  format->count - 1, format->count == 2 ? "" : "s", e->count == 2 ? "is" : "are",
                  e->count - 1, e->count == 2 ? "" : "s");
    for (uint32_t i = 1; i < e->count; i++) {
        wgsl_check_value(c, e->args[i]);
        check_argument(c, e->args[i], &format->pieces[i - 1]);
    }
    e->kind = EXPR_BUILTIN;
    e->builtin = e->callee->name->builtin;
    e->phase = PHASE_RUNTIME;
    e->costly = true;
    c->module->prints = true;
}

/* Returns how many words it takes. */
static unsigned to_words(struct ir_builder *b, ir_value value, weft_dtype dtype, ir_value *words) {
    value = ir_convert(b, dtype, value);
    if (dtype_bits(dtype) == 32) {
        words[0] = ir_bitcast(b, WEFT_U32, value);
        return 1;
    }
    value = ir_bitcast(b, WEFT_U64, value);
    words[0] = ir_convert(b, WEFT_U32, value);
    words[1] = ir_convert(b, WEFT_U32, ir_binary(b, IR_SHR, value, ir_integer(b, WEFT_U64, 32)));
    return 2;
}

void wgsl_lower_print(struct wgsl_lowerer *l, const struct wgsl_expr *e) {
    struct ir_builder *b = &l->b;
    struct print_format format = *e->args[0]->format;
    ir_value *words = ARENA_ARRAY(l->job->arena, ir_value, print_format_words(format));
    uint32_t count = 0;
    for (uint32_t i = 1; i < e->count; i++) {
        const struct wgsl_expr *argument = e->args[i];
        const struct wgsl_value *value = wgsl_lower_value(l, argument);
        struct wgsl_machine m = {l->job, b, argument};
        for (unsigned k = 0; k < argument->type->rows; k++)
            count += to_words(b, wgsl_to_ir(&m, wgsl_component(argument->type, value, k)),
                              format.pieces[i - 1].dtype, &words[count]);
    }
    wgsl_step(l, e->span);
    LIST_PUSH(b->arena, &b->kernel->prints, format);
    ir_value message =
        ir_emit(b, (struct ir_inst){IR_PRINT, WEFT_U32, .immediate = b->kernel->prints.count - 1});
    for (uint32_t i = 0; i < count; i++)
        ir_emit(b, (struct ir_inst){IR_PRINT_WORD, .args = {message, words[i]}, .immediate = i});
}
