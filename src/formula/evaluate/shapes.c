/* The shape of each term, by NumPy's rules for broadcasting and reductions. */
#include "formula/evaluate/program.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

/* Makes `*out_shape` the program's own object for that shape. */
static weft_status intern(struct program *program, const weft_array *shape, const char *input,
                          const weft_array **out_shape) {
    struct named_shape *named = program->distinct_shapes, *end = named + program->shape_count;
    while (named < end && !array_same_shape(&named->array, shape))
        named++;
    *out_shape = &named->array;
    if (named < end)
        return WEFT_OK;
    if (program->shape_count == program->shape_room)
        return FAIL(WEFT_ERROR_UNSUPPORTED, "the formula's terms have more than %u distinct shapes",
                    program->shape_room);
    program->shape_count++;
    named->input = input;
    named->array.dtype = WEFT_U8;
    return weft_array_set_shape(&named->array, shape->rank, shape->shape);
}

struct description {
    char string[128 + sizeof(struct shape_text)];
};

static struct description describe(const weft_array *shape) {
    const char *input = ((const struct named_shape *)shape)->input;
    struct description text;
    snprintf(text.string, sizeof text.string, input ? "'%.100s' has %s" : "%s has %s",
             input ? input : "a term", array_shape_text(shape).string);
    return text;
}

static weft_status broadcast(struct program *program, const weft_array *a, const weft_array *b,
                             const weft_array **out_shape) {
    weft_array both;
    both.rank = MAX(a->rank, b->rank);
    for (uint32_t back = 1; back <= both.rank; back++) {
        uint64_t first = back <= a->rank ? a->shape[a->rank - back] : 1;
        uint64_t second = back <= b->rank ? b->shape[b->rank - back] : 1;
        if (first != second && first != 1 && second != 1)
            return FAIL(WEFT_ERROR_ARGUMENT, "the shapes do not match: %s and %s",
                        describe(a).string, describe(b).string);
        both.shape[both.rank - back] = first == 1 ? second : first;
    }
    return intern(program, &both, NULL, out_shape);
}

uint32_t program_reduced_axes(const struct program *program, const struct node *node) {
    uint32_t rank = program->shapes[node->operands[0]]->rank;
    int axis = node->reduction.axis;
    if (!node->reduction.has_axis || !rank)
        return (uint32_t)(((uint64_t)1 << rank) - 1);
    return 1u << (axis < 0 ? axis + (int)rank : axis);
}

static weft_status check_axis(const struct program *program, const struct node *node) {
    const weft_array *operand = program->shapes[node->operands[0]];
    int axis = node->reduction.axis, rank = (int)MAX(operand->rank, 1);
    if (node->reduction.has_axis && (axis >= rank || axis < -rank))
        return FAIL(WEFT_ERROR_ARGUMENT, "axis %d is out of range for a reduction over shape %s",
                    axis, array_shape_text(operand).string);
    return WEFT_OK;
}

static weft_status reduce(struct program *program, const struct node *node,
                          const weft_array **out_shape) {
    const weft_array *operand = program->shapes[node->operands[0]];
    uint32_t reduced = program_reduced_axes(program, node);
    if (op_table[node->op].needs_elements && !count_along(operand->shape, operand->rank, reduced))
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "'%s' has no value for no elements, and its operand has shape %s",
                    op_table[node->op].name, array_shape_text(operand).string);
    weft_array result;
    result.rank = 0;
    for (uint32_t axis = 0; axis < operand->rank; axis++)
        if (!has_axis(reduced, axis) || node->reduction.keepdims)
            result.shape[result.rank++] = has_axis(reduced, axis) ? 1 : operand->shape[axis];
    return intern(program, &result, NULL, out_shape);
}

static weft_status find_shape(struct program *program, const struct node *node,
                              const weft_array **shape) {
    const weft_array *scalar = *shape = &program->distinct_shapes[0].array;
    if (node->op == OP_INPUT)
        return intern(program, program->call->inputs[node->payload],
                      call_input_name(program->call, node->payload), shape);
    if (node->op == OP_COUNT || op_is_reduction(node->op)) {
        TRY(check_axis(program, node));
        return node->op == OP_COUNT ? WEFT_OK : reduce(program, node, shape);
    }
    for (unsigned i = 0; i < op_arity(node->op); i++) {
        const weft_array *other = program->shapes[node->operands[i]];
        if (*shape == scalar)
            *shape = other;
        else if (other != scalar && other != *shape)
            TRY(broadcast(program, *shape, other, shape));
    }
    return WEFT_OK;
}

weft_status program_find_shapes(struct program *program) {
    program->shape_count = 1;
    LIST_FOR (id, &program->dag->nodes)
        TRY(find_shape(program, dag_node(program->dag, id), &program->shapes[id]));
    return WEFT_OK;
}
