/* The builder's shorthands, one for each kind of instruction. */
#include "compiler/ir/builder.h"

#include "compiler/ir/fold.h"

bool ir_constant_bits(const struct ir_builder *b, ir_value value, uint64_t *bits) {
    const struct ir_inst *inst = ir_at(b->kernel, value);
    *bits = inst->immediate;
    return inst->op == IR_CONSTANT;
}

ir_value ir_constant(struct ir_builder *b, weft_dtype type, uint64_t bits) {
    return ir_emit(b, (struct ir_inst){IR_CONSTANT, type, .immediate = bits});
}

ir_value ir_integer(struct ir_builder *b, weft_dtype type, int64_t value) {
    return dtype_is_float(type) ? ir_float(b, type, (double)value)
                                : ir_constant(b, type, ir_bits_from_integer(type, value));
}

ir_value ir_float(struct ir_builder *b, weft_dtype type, double value) {
    return ir_constant(b, type, ir_bits_from_float(type, value));
}

ir_value ir_u32(struct ir_builder *b, uint32_t value) {
    return ir_constant(b, WEFT_U32, value);
}

ir_value ir_bool(struct ir_builder *b, bool value) {
    return ir_constant(b, WEFT_BOOL, value);
}

ir_value ir_input(struct ir_builder *b, unsigned input) {
    return ir_emit(b, (struct ir_inst){IR_INPUT, WEFT_U32, .immediate = input});
}

ir_value ir_length(struct ir_builder *b, uint32_t variable) {
    return ir_emit(b, (struct ir_inst){IR_LENGTH, WEFT_U32, .immediate = variable});
}

ir_value ir_unary(struct ir_builder *b, enum ir_op op, ir_value x) {
    weft_dtype type = op == IR_PACK_HALF     ? WEFT_U32
                      : op == IR_UNPACK_HALF ? WEFT_F32
                                             : ir_type_of(b, x);
    return ir_emit(b, (struct ir_inst){op, type, .args = {x}});
}

ir_value ir_binary(struct ir_builder *b, enum ir_op op, ir_value x, ir_value y) {
    weft_dtype type = ir_ops[op].traits & IR_COMPARES ? WEFT_BOOL : ir_type_of(b, x);
    return ir_emit(b, (struct ir_inst){op, type, .args = {x, y}});
}

ir_value ir_fma(struct ir_builder *b, ir_value x, ir_value y, ir_value addend) {
    return ir_emit(b, (struct ir_inst){IR_FMA, ir_type_of(b, x), .args = {x, y, addend}});
}

ir_value ir_select(struct ir_builder *b, ir_value condition, ir_value if_true, ir_value if_false) {
    weft_dtype type = ir_type_of(b, if_true);
    return ir_emit(b, (struct ir_inst){IR_SELECT, type, .args = {condition, if_true, if_false}});
}

ir_value ir_convert(struct ir_builder *b, weft_dtype type, ir_value x) {
    return ir_emit(b, (struct ir_inst){IR_CONVERT, type, .args = {x}});
}

ir_value ir_bitcast(struct ir_builder *b, weft_dtype type, ir_value x) {
    return ir_emit(b, (struct ir_inst){IR_BITCAST, type, .args = {x}});
}

ir_value ir_extract(struct ir_builder *b, ir_value vector, unsigned component) {
    weft_dtype type = ir_type_of(b, vector);
    return ir_emit(b, (struct ir_inst){IR_EXTRACT, type, .args = {vector}, .immediate = component});
}

ir_value ir_get(struct ir_builder *b, uint32_t local) {
    return ir_emit(b, (struct ir_inst){IR_GET, b->kernel->locals.items[local], .immediate = local});
}

void ir_set(struct ir_builder *b, uint32_t local, ir_value value) {
    ir_emit(b, (struct ir_inst){IR_SET, ir_type_of(b, value), .args = {value}, .immediate = local});
}

static const weft_type *pointee_of(const struct ir_builder *b, ir_value pointer) {
    return ir_at(b->kernel, pointer)->pointee;
}

ir_value ir_address(struct ir_builder *b, uint32_t variable) {
    const weft_type *type = b->kernel->variables.items[variable].type;
    return ir_emit(b, (struct ir_inst){IR_ADDRESS, .immediate = variable, .pointee = type});
}

ir_value ir_field(struct ir_builder *b, ir_value pointer, uint32_t field) {
    const weft_type *type = pointee_of(b, pointer)->fields[field]->type;
    return ir_emit(
        b, (struct ir_inst){IR_FIELD, .args = {pointer}, .immediate = field, .pointee = type});
}

ir_value ir_element(struct ir_builder *b, ir_value pointer, ir_value index) {
    const weft_type *type = pointee_of(b, pointer)->element;
    return ir_emit(b, (struct ir_inst){IR_ELEMENT, .args = {pointer, index}, .pointee = type});
}

static struct ir_inst access(struct ir_builder *b, enum ir_op op, ir_value pointer) {
    const weft_type *type = pointee_of(b, pointer);
    uint8_t width = type->kind == WEFT_TYPE_VECTOR ? (uint8_t)type->count : 0;
    return (struct ir_inst){op, type->dtype, width, {pointer, ir_bool(b, true)}};
}

ir_value ir_element_count(struct ir_builder *b, ir_value pointer) {
    uint32_t count = (uint32_t)ir_at(b->kernel, pointer)->pointee->count;
    return count ? ir_u32(b, count) : ir_length(b, ir_pointer_root(b->kernel, pointer));
}

void ir_load(struct ir_builder *b, ir_value pointer, ir_value *components) {
    struct ir_inst load = access(b, IR_LOAD, pointer);
    ir_value loaded = ir_emit(b, load);
    components[0] = loaded;
    for (unsigned i = 0; i < load.width; i++)
        components[i] = ir_extract(b, loaded, i);
}

void ir_store(struct ir_builder *b, ir_value pointer, const ir_value *components) {
    struct ir_inst store = access(b, IR_STORE, pointer);
    struct ir_inst vector = {IR_VECTOR, store.type, store.width};
    for (unsigned i = 0; i < store.width; i++)
        vector.args[i] = components[i];
    store.args[IR_VALUE_ARG] = store.width ? ir_emit(b, vector) : components[0];
    ir_emit(b, store);
}

ir_value ir_atomic(struct ir_builder *b, enum ir_atomic kind, ir_value pointer, ir_value value,
                   ir_value expected) {
    struct ir_inst atomic = access(b, IR_ATOMIC, pointer);
    atomic.args[IR_VALUE_ARG] = value;
    atomic.args[IR_EXPECTED_ARG] = expected;
    atomic.immediate = kind;
    return ir_emit(b, atomic);
}

void ir_declare(struct ir_builder *b, uint32_t variable) {
    ir_emit(b, (struct ir_inst){IR_DECLARE, .immediate = variable});
}

void ir_barrier(struct ir_builder *b, unsigned fences) {
    ir_emit(b, (struct ir_inst){IR_BARRIER, .immediate = fences});
}

ir_value ir_subgroup(struct ir_builder *b, enum ir_op op, ir_value value, uint32_t operand) {
    struct ir_inst inst = {op, ir_type_of(b, value), .args = {value}};
    if (op == IR_BALLOT) {
        inst.type = WEFT_U32;
        inst.width = 4;
    } else if (op == IR_SHUFFLE) {
        inst.args[1] = operand;
    } else if (op != IR_FIRST) {
        inst.immediate = operand;
    }
    return ir_emit(b, inst);
}

void ir_exit_if(struct ir_builder *b, ir_value condition, ir_value target) {
    ir_if(b, condition);
    ir_exit(b, target);
    ir_end(b);
}

struct ir_counted_loop ir_count(struct ir_builder *b, ir_value first, ir_value limit,
                                uint32_t step) {
    struct ir_counted_loop loop = {.step = ir_u32(b, step), .counter = ir_add_local(b, WEFT_U32)};
    ir_set(b, loop.counter, first);
    ir_value target = ir_loop(b);
    loop.index = ir_get(b, loop.counter);
    ir_exit_if(b, ir_binary(b, IR_LE, limit, loop.index), target);
    return loop;
}

void ir_end_count(struct ir_builder *b, struct ir_counted_loop loop) {
    ir_set(b, loop.counter, ir_binary(b, IR_ADD, loop.index, loop.step));
    ir_end(b);
}
