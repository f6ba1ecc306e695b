/* The IR as text, for people. */
#include "compiler/ir/ir.h"

#include "base/number.h"
#include "base/text.h"
#include "compiler/ir/fold.h"

#include <inttypes.h>

static const char *const input_names[IR_INPUT_COUNT] = {
    "global_id.x",   "global_id.y",    "global_id.z", "local_id.x",    "local_id.y",
    "local_id.z",    "group_id.x",     "group_id.y",  "group_id.z",    "group_count.x",
    "group_count.y", "group_count.z",  "local_index", "subgroup_lane", "subgroup_size",
    "subgroup_id",   "subgroup_count", "gang_lane",   "gang_active",
};

const char *const ir_atomic_names[IR_ATOMIC_COUNT] = {
    "load", "store", "exchange", "compare_exchange", "add", "min", "max", "and", "or", "xor",
};

static void print_value(struct text *out, const struct ir_kernel *kernel, ir_value value) {
    const struct ir_inst *inst = ir_at(kernel, value);
    uint64_t bits = inst->immediate;
    if (inst->op != IR_CONSTANT)
        text_format(out, " %%%u", value);
    else if (inst->type == WEFT_BOOL)
        text_put(out, bits ? " true" : " false");
    else if (dtype_is_float(inst->type))
        text_format(out, " %s",
                    number_format(ir_bits_to_float(inst->type, bits), inst->type).string);
    else if (dtype_is_signed(inst->type))
        text_format(out, " %" PRId64, ir_bits_to_integer(inst->type, bits));
    else
        text_format(out, " %" PRIu64, bits);
}

static void print_immediate(struct text *out, const struct ir_inst *inst) {
    unsigned immediate = (unsigned)inst->immediate;
    switch (inst->op) {
    case IR_INPUT:
        text_format(out, " %s", input_names[immediate]);
        break;
    case IR_LENGTH:
    case IR_ADDRESS:
    case IR_OFFSET:
    case IR_DECLARE:
        text_format(out, " @%u", immediate);
        break;
    case IR_GET:
    case IR_SET:
        text_format(out, " $%u", immediate);
        break;
    case IR_ATOMIC:
        text_format(out, " %s", ir_atomic_names[immediate]);
        break;
    case IR_REDUCE:
    case IR_INCLUSIVE_SCAN:
    case IR_EXCLUSIVE_SCAN:
        text_format(out, " %s", ir_ops[immediate].name);
        break;
    case IR_EXIT:
        text_format(out, " %%%u", immediate);
        break;
    case IR_EXTRACT:
    case IR_FIELD:
        text_format(out, " #%u", immediate);
        break;
    default:
        if (immediate && ir_is(inst, IR_ACCESS))
            text_format(out, " stride=%u", immediate);
    }
}

static void print_inst(struct text *out, const struct ir_kernel *kernel, ir_value id) {
    const struct ir_inst *inst = ir_at(kernel, id);
    bool named = inst->op == IR_BLOCK || inst->op == IR_LOOP || inst->op == IR_ATOMIC ||
                 !ir_is(inst, IR_EFFECT | IR_CONTROL);
    if (named)
        text_format(out, "%%%u = ", id);
    text_put(out, ir_ops[inst->op].name);
    if (inst->type)
        text_format(out, ".%s", weft_dtype_name(inst->type));
    if (inst->width)
        text_format(out, "x%u", inst->width);
    print_immediate(out, inst);
    for (unsigned i = 0; i < IR_MAX_ARGS; i++)
        if (inst->args[i])
            print_value(out, kernel, inst->args[i]);
    text_put(out, "\n");
}

const char *ir_print(struct arena *arena, const struct ir_kernel *kernel) {
    static const char *const spaces[] = {"storage", "uniform", "workgroup", "private", "constant"};
    enum { DEEPEST_INDENT = 40 };
    struct text out = {.arena = arena};
    const uint32_t *size = kernel->entry.workgroup_size;
    text_format(&out, "kernel %s, workgroup %u x %u x %u%s\n",
                kernel->entry.name ? kernel->entry.name : "", size[0], size[1], size[2],
                kernel->precise ? ", precise" : "");
    LIST_FOR (i, &kernel->variables) {
        const struct ir_variable *variable = &kernel->variables.items[i];
        text_format(&out, "@%u = %s %s: %s\n", i, spaces[variable->space],
                    variable->name ? variable->name : "_", variable->type->name);
    }
    int depth = 0;
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (inst->op == IR_NONE || inst->op == IR_CONSTANT)
            continue;
        depth -= inst->op == IR_END || inst->op == IR_ELSE;
        text_format(&out, "%*s", 2 * MIN(depth, DEEPEST_INDENT), "");
        print_inst(&out, kernel, id);
        depth += ir_is(inst, IR_OPENS) || inst->op == IR_ELSE;
    }
    return text_string(&out);
}
