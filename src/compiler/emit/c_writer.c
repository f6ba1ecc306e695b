#include "compiler/emit/c_writer.h"

#include "base/number.h"
#include "compiler/ir/fold.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Signed arithmetic goes through unsigned, where C lets it wrap. */
static const struct c_spelling plain_c[] = {
    {IR_ADD, C_SIGNED, "($T)(($U)$0 + ($U)$1)"},
    {IR_SUB, C_SIGNED, "($T)(($U)$0 - ($U)$1)"},
    {IR_MUL, C_SIGNED, "($T)(($U)$0 * ($U)$1)"},
    {IR_NEG, C_INTEGERS, "($T)(0 - ($U)$0)"},
    {IR_SHL, C_SIGNED, "($T)(($U)$0 << $1)"},
    {IR_ABS, C_SIGNED, "$0 < 0 ? ($T)(0 - ($U)$0) : $0"},
    {IR_ABS, C_INTEGERS, "$0"},
    {IR_MIN, C_INTEGERS, "$0 < $1 ? $0 : $1"},
    {IR_MAX, C_INTEGERS, "$0 > $1 ? $0 : $1"},
    {IR_ADD, C_ANY, "$0 + $1"},
    {IR_SUB, C_ANY, "$0 - $1"},
    {IR_MUL, C_ANY, "$0 * $1"},
    {IR_DIV, C_ANY, "$0 / $1"},
    {IR_REM, C_ANY, "$0 % $1"},
    {IR_NEG, C_ANY, "-$0"},
    {IR_AND, C_ANY, "$0 & $1"},
    {IR_OR, C_ANY, "$0 | $1"},
    {IR_XOR, C_ANY, "$0 ^ $1"},
    {IR_NOT, C_BOOL, "!$0"},
    {IR_NOT, C_ANY, "~$0"},
    {IR_SHL, C_ANY, "$0 << $1"},
    {IR_SHR, C_ANY, "$0 >> $1"},
    {IR_EQ, C_ANY, "$0 == $1"},
    {IR_NE, C_ANY, "$0 != $1"},
    {IR_LT, C_ANY, "$0 < $1"},
    {IR_LE, C_ANY, "$0 <= $1"},
    {IR_SELECT, C_ANY, "$0 ? $1 : $2"},
    {IR_CONVERT, C_ANY, "($T)$0"},
};

void c_writer_init(struct c_writer *w, struct arena *arena, const struct ir_kernel *kernel,
                   const struct c_dialect *dialect) {
    *w = (struct c_writer){{.arena = arena}, kernel, dialect};
    w->is_target = ARENA_ARRAY(arena, bool, kernel->insts.count);
    IR_FOR (id, kernel)
        if (ir_at(kernel, id)->op == IR_EXIT)
            w->is_target[ir_at(kernel, id)->immediate] = true;
}

void c_line(struct c_writer *w, const char *format, ...) {
    static const char indent[] = "                                ";
    w->depth -= format[0] == '}';
    text_append(&w->out, indent, MIN(2 * (size_t)w->depth, sizeof indent - 1));
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&w->out, format, arguments);
    va_end(arguments);
    w->depth += w->out.size && w->out.bytes[w->out.size - 1] == '{';
    text_put(&w->out, "\n");
}

const char *c_type(weft_dtype type) {
    return type == WEFT_BOOL ? "b32" : weft_dtype_name(type);
}

static const char *unsigned_literal(struct arena *arena, weft_dtype type, uint64_t bits) {
    return arena_format(arena, dtype_bits(type) == 64 ? "(u64)%" PRIu64 "ul" : "%" PRIu64 "u",
                        bits);
}

static const char *float_literal(struct arena *arena, weft_dtype type, uint64_t bits) {
    double value = ir_bits_to_float(type, bits);
    if (!isfinite(value))
        return arena_format(arena, "%s_from_bits(%s)", c_type(type),
                            unsigned_literal(arena, type, bits));
    struct number_text number = number_format(value, type);
    return arena_format(arena, signbit(value) ? "(%s%s%s)" : "%s%s%s", number.string,
                        strpbrk(number.string, ".e") ? "" : ".0", type == WEFT_F32 ? "f" : "");
}

const char *c_literal(struct c_writer *w, weft_dtype type, uint64_t bits) {
    struct arena *arena = w->out.arena;
    if (type == WEFT_BOOL)
        return bits ? "1" : "0";
    if (dtype_is_float(type))
        return float_literal(arena, type, bits);
    const char *number = unsigned_literal(arena, type, bits);
    return dtype_is_signed(type) ? arena_format(arena, "(%s)%s", c_type(type), number) : number;
}

const char *c_value(struct c_writer *w, ir_value value) {
    const struct ir_inst *inst = ir_at(w->kernel, value);
    return inst->op == IR_CONSTANT ? c_literal(w, inst->type, inst->immediate)
                                   : arena_format(w->out.arena, "v%u", value);
}

const char *c_space(const struct c_writer *w, ir_value pointer) {
    const struct ir_variable *root =
        &w->kernel->variables.items[ir_pointer_root(w->kernel, pointer)];
    const char *space = w->dialect->spaces[root->by_value ? IR_SPACE_PRIVATE : root->space];
    return space ? space : "";
}

const char *c_fill(struct c_writer *w, const char *text, const struct ir_inst *inst) {
    struct text out = {.arena = w->out.arena};
    weft_dtype first = ir_at(w->kernel, inst->args[0])->type;
    for (const char *mark; (mark = strchr(text, '$')); text = mark + 2) {
        text_append(&out, text, (size_t)(mark - text));
        switch (mark[1]) {
        case 'T':
            text_put(&out, c_type(inst->type));
            break;
        case 'A':
            text_put(&out, c_type(first));
            break;
        case 'U':
            text_put(&out, c_type(dtype_unsigned(first ? first : inst->type)));
            break;
        case 'N':
            text_put(&out, ir_ops[inst->op].name);
            break;
        case 'S':
            text_put(&out, c_space(w, inst->args[0]));
            break;
        case 'f':
            text_put(&out, first == WEFT_F32 ? "f" : "");
            break;
        default:
            text_put(&out, c_value(w, inst->args[mark[1] - '0']));
        }
    }
    text_put(&out, text);
    return text_string(&out);
}

const char *c_find_spelling(const struct c_writer *w, struct c_spellings spellings, unsigned op,
                            weft_dtype type) {
    unsigned excluded = w->kernel->precise ? C_RELAXED : C_PRECISE;
    for (size_t i = 0; i < spellings.count; i++) {
        const struct c_spelling *row = &spellings.rows[i];
        if (row->op == op && row->types & TYPE_BIT(type) && row->when != excluded)
            return row->text;
    }
    return NULL;
}

static const char *bitcast_spelling(weft_dtype to, weft_dtype from) {
    return dtype_is_float(to)     ? "$T_from_bits(($U)$0)"
           : dtype_is_float(from) ? "($T)$A_to_bits($0)"
                                  : "($T)$0";
}

const char *c_expression(struct c_writer *w, const struct ir_inst *inst) {
    weft_dtype first = ir_at(w->kernel, inst->args[0])->type;
    const struct c_spellings tables[] = {w->dialect->own, w->dialect->shared, C_SPELLINGS(plain_c)};
    const char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(tables) && !text; i++)
        text = c_find_spelling(w, tables[i], inst->op, first);
    if (!text && inst->op == IR_BITCAST)
        text = bitcast_spelling(inst->type, first);
    return text ? c_fill(w, text, inst) : NULL;
}

void c_control(struct c_writer *w, ir_value id) {
    const struct ir_inst *inst = ir_at(w->kernel, id);
    switch (inst->op) {
    case IR_IF:
        c_line(w, "if (%s) {", c_value(w, inst->args[0]));
        break;
    case IR_ELSE:
        c_line(w, "} else {");
        break;
    case IR_BLOCK:
        c_line(w, "{");
        break;
    case IR_LOOP:
        c_line(w, "for (;;) {");
        break;
    case IR_EXIT:
        c_line(w, "goto e%u;", (unsigned)inst->immediate);
        break;
    default:
        c_line(w, "}");
        if (w->is_target[inst->immediate])
            c_line(w, "e%u:;", (unsigned)inst->immediate);
    }
}
