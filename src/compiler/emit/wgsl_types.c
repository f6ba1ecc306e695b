/* Types and constants in WGSL. */
#include "base/number.h"
#include "compiler/emit/wgsl_writer.h"
#include "compiler/ir/fold.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *wgsl_value_type(struct wgsl_writer *w, weft_dtype type, unsigned width) {
    const char *scalar = weft_dtype_name(type);
    w->has_f16 |= type == WEFT_F16;
    return width ? arena_format(w->arena, "vec%u<%s>", width, scalar) : scalar;
}

/* Sizes alone fix every offset, since the source's alignments were at least the natural ones. */
static void declare_struct(struct wgsl_writer *w, const weft_type *type, uint32_t number) {
    struct text fields = {.arena = w->arena};
    for (uint32_t i = 0; i < type->count; i++) {
        const weft_field *field = type->fields[i];
        uint64_t end = i + 1 < type->count ? type->fields[i + 1]->offset : type->size;
        bool runtime_sized = field->type->kind == WEFT_TYPE_ARRAY && !field->type->count;
        text_put(&fields, "  ");
        if (!runtime_sized && end - field->offset != field->type->size)
            text_format(&fields, "@size(%" PRIu64 ") ", end - field->offset);
        text_format(&fields, "_f%u: %s,\n", i, wgsl_memory_type(w, field->type));
    }
    text_format(&w->declarations, "struct _S%u {\n%s}\n\n", number, text_string(&fields));
}

static uint32_t struct_number(struct wgsl_writer *w, const weft_type *type) {
    uint64_t hash = hash_mix(0, (uintptr_t)type);
    struct hash_probe probe = hash_probe(&w->struct_numbers, hash);
    for (uint32_t number; (number = hash_next(&probe));)
        if (w->structs.items[number - 1] == type)
            return number;
    LIST_PUSH(w->arena, &w->structs, type);
    uint32_t number = w->structs.count;
    hash_insert(w->arena, &w->struct_numbers, hash, number);
    declare_struct(w, type, number);
    return number;
}

const char *wgsl_memory_type(struct wgsl_writer *w, const weft_type *type) {
    unsigned count = (unsigned)type->count;
    switch (type->kind) {
    case WEFT_TYPE_SCALAR:
        return wgsl_value_type(w, type->dtype, 0);
    case WEFT_TYPE_VECTOR:
        return wgsl_value_type(w, type->dtype, count);
    case WEFT_TYPE_ATOMIC:
        return arena_format(w->arena, "atomic<%s>",
                            weft_dtype_name(type->dtype == WEFT_F32 ? WEFT_U32 : type->dtype));
    case WEFT_TYPE_MATRIX:
        return arena_format(w->arena, "mat%ux%u<%s>", count, (unsigned)type->element->count,
                            wgsl_value_type(w, type->dtype, 0));
    case WEFT_TYPE_STRUCT:
        return arena_format(w->arena, "_S%u", struct_number(w, type));
    default: {
        const char *element = wgsl_memory_type(w, type->element);
        return count ? arena_format(w->arena, "array<%s, %u>", element, count)
                     : arena_format(w->arena, "array<%s>", element);
    }
    }
}

static const char *suffix(weft_dtype type) {
    static const char *const suffixes[DTYPE_COUNT] = {
        [WEFT_I32] = "i", [WEFT_U32] = "u", [WEFT_I64] = "li", [WEFT_U64] = "lu",
        [WEFT_F16] = "h", [WEFT_F32] = "f", [WEFT_F64] = "lf",
    };
    return suffixes[type];
}

const char *wgsl_opaque_float(struct wgsl_writer *w, weft_dtype type, const char *bits) {
    w->has_opaque_zero = true;
    return arena_format(w->arena,
                        type == WEFT_F64 ? "bitcast<f64>(%s ^ u64(" WGSL_OPAQUE_ZERO "))"
                                         : "bitcast<f32>(%s ^ " WGSL_OPAQUE_ZERO ")",
                        bits);
}

/* A compiler may read a literal as a double first, and refuses one past the type's range. */
static struct number_text float_digits(weft_dtype type, double value) {
    struct number_text shortest = number_format(value, type == WEFT_F32 ? WEFT_F32 : WEFT_F64);
    double read = number_parse(shortest.string, NULL);
    bool safe = type != WEFT_F32 || (fabs(read) <= FLT_MAX && (float)read == value);
    return safe ? shortest : number_format(value, WEFT_F64);
}

/* WGSL refuses a constant expression that is not finite. */
static const char *float_literal(struct wgsl_writer *w, weft_dtype type, uint64_t bits) {
    double value = ir_bits_to_float(type, bits);
    if (!isfinite(value) && type == WEFT_F16)
        return arena_format(w->arena, "f16(%s)",
                            float_literal(w, WEFT_F32, ir_bits_from_float(WEFT_F32, value)));
    if (!isfinite(value))
        return wgsl_opaque_float(w, type, wgsl_literal(w, dtype_unsigned(type), bits));
    struct number_text digits = float_digits(type, value);
    return arena_format(w->arena, signbit(value) ? "(%s%s%s)" : "%s%s%s", digits.string,
                        strpbrk(digits.string, ".e") ? "" : ".0", suffix(type));
}

const char *wgsl_literal(struct wgsl_writer *w, weft_dtype type, uint64_t bits) {
    if (type == WEFT_BOOL)
        return bits ? "true" : "false";
    if (dtype_is_float(type))
        return float_literal(w, type, bits);
    int64_t value = ir_bits_to_integer(type, bits);
    if (!dtype_is_signed(type) || value >= 0)
        return arena_format(w->arena, "%" PRIu64 "%s", bits, suffix(type));
    /* The least integer is the negation of no literal. */
    if (bits == (uint64_t)1 << (dtype_bits(type) - 1))
        return arena_format(w->arena, "(%" PRId64 "%s - 1)", value + 1, suffix(type));
    return arena_format(w->arena, "(%" PRId64 "%s)", value, suffix(type));
}

static void write_table(struct wgsl_writer *w, struct text *out, const weft_type *type,
                        const unsigned char *bytes) {
    enum { IN_A_LINE = 8 };
    if (type->kind == WEFT_TYPE_SCALAR) {
        uint64_t bits = 0;
        for (unsigned i = 0; i < type->size; i++)
            bits |= (uint64_t)bytes[i] << 8 * i;
        text_put(out, wgsl_literal(w, type->dtype, bits));
        return;
    }
    text_format(out, "%s(", wgsl_memory_type(w, type));
    for (uint64_t i = 0; i < type->count; i++) {
        text_put(out, !i ? "" : i % IN_A_LINE ? ", " : ",\n    ");
        if (type->kind == WEFT_TYPE_STRUCT)
            write_table(w, out, type->fields[i]->type, bytes + type->fields[i]->offset);
        else
            write_table(w, out, type->element, bytes + i * type->stride);
    }
    text_put(out, ")");
}

const char *wgsl_table(struct wgsl_writer *w, const weft_type *type, const void *bytes) {
    struct text out = {.arena = w->arena};
    write_table(w, &out, type, bytes);
    return text_string(&out);
}
