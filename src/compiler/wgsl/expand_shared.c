/* Builtins that reach memory or other invocations, which only a running kernel can evaluate. */
#include "compiler/wgsl/expand.h"

static ir_value argument(const struct wgsl_call *c, unsigned index) {
    return index < c->m->expr->count ? wgsl_to_ir(c->m, c->in[index].at[0]) : 0;
}

void wgsl_expand_array_length(struct wgsl_call *c) {
    struct ir_builder *b = c->m->b;
    c->out[0] = wgsl_from_ir(c->m, ir_length(b, ir_pointer_root(b->kernel, argument(c, 0))));
}

void wgsl_expand_barrier(struct wgsl_call *c) {
    ir_barrier(c->m->b, row_op(c->m));
}

void wgsl_expand_atomic(struct wgsl_call *c) {
    ir_value old = ir_atomic(c->m->b, row_op(c->m), argument(c, 0), argument(c, 1), 0);
    c->out[0] = wgsl_from_ir(c->m, old);
}

void wgsl_expand_atomic_sub(struct wgsl_call *c) {
    c->in[1].at[0] = unary(c->m, IR_NEG, c->in[1].at[0]);
    wgsl_expand_atomic(c);
}

void wgsl_expand_compare_exchange(struct wgsl_call *c) {
    ir_value expected = argument(c, 1), value = argument(c, 2);
    ir_value old = ir_atomic(c->m->b, IR_ATOMIC_COMPARE_EXCHANGE, argument(c, 0), value, expected);
    c->out[0] = wgsl_from_ir(c->m, old);
    c->out[1] = binary(c->m, IR_EQ, c->out[0], c->in[1].at[0]);
}

static scalar across_lanes(machine *m, enum ir_op op, scalar x, uint32_t operand) {
    return wgsl_from_ir(m, ir_subgroup(m->b, op, wgsl_to_ir(m, x), operand));
}

static scalar own_lane(machine *m) {
    return wgsl_from_ir(m, ir_input(m->b, IR_SUBGROUP_LANE));
}

static scalar shuffle(machine *m, scalar x, scalar lane) {
    return across_lanes(m, IR_SHUFFLE, x, wgsl_to_ir(m, bitcast(m, WEFT_U32, lane)));
}

scalar wgsl_expand_reduce(machine *m, const scalar *x) {
    return across_lanes(m, IR_REDUCE, x[0], row_op(m));
}

scalar wgsl_expand_inclusive_scan(machine *m, const scalar *x) {
    return across_lanes(m, IR_INCLUSIVE_SCAN, x[0], row_op(m));
}

scalar wgsl_expand_exclusive_scan(machine *m, const scalar *x) {
    return across_lanes(m, IR_EXCLUSIVE_SCAN, x[0], row_op(m));
}

scalar wgsl_expand_vote(machine *m, const scalar *x) {
    return with(m, IR_NE, across_lanes(m, IR_REDUCE, convert(m, WEFT_U32, x[0]), row_op(m)), 0);
}

void wgsl_expand_ballot(struct wgsl_call *c) {
    struct ir_builder *b = c->m->b;
    ir_value words =
        ir_subgroup(b, IR_BALLOT, c->m->expr->count ? argument(c, 0) : ir_bool(b, true), 0);
    for (unsigned i = 0; i < 4; i++)
        c->out[i] = wgsl_from_ir(c->m, ir_extract(b, words, i));
}

scalar wgsl_expand_first(machine *m, const scalar *x) {
    return across_lanes(m, IR_FIRST, x[0], 0);
}

void wgsl_expand_elect(struct wgsl_call *c) {
    scalar lane = own_lane(c->m);
    c->out[0] = binary(c->m, IR_EQ, lane, wgsl_expand_first(c->m, &lane));
}

scalar wgsl_expand_shuffle(machine *m, const scalar *x) {
    return shuffle(m, x[0], x[1]);
}

scalar wgsl_expand_shuffle_by(machine *m, const scalar *x) {
    return shuffle(m, x[0], binary(m, row_op(m), own_lane(m), x[1]));
}

scalar wgsl_expand_quad_broadcast(machine *m, const scalar *x) {
    scalar first_of_quad = with(m, IR_AND, own_lane(m), ~3);
    return shuffle(m, x[0], binary(m, IR_OR, first_of_quad, bitcast(m, WEFT_U32, x[1])));
}

scalar wgsl_expand_quad_swap(machine *m, const scalar *x) {
    return shuffle(m, x[0], with(m, IR_XOR, own_lane(m), row_op(m)));
}
