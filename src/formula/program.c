#include "formula/program.h"

#include "base/dtype.h"

#include <string.h>

/* Vector access repeats the formula for each row that a thread has, and holds all its loads in
 * registers. Beyond these, arithmetic hides the cost of narrow loads anyway. */
enum { VECTOR_MAX_NODES = 256, VECTOR_MAX_ARRAYS = 16 };

enum { WORKGROUP_THREADS = 256, MOST_COSTLY_COPIES = 32 };

static struct node node_at(const struct dag *dag, uint32_t id) {
    return dag->nodes.items[id];
}

static void type_nodes(struct program *program, const struct input_type *types) {
    const struct expression *expression = program->expression;
    struct arena *arena = program->dag.arena;
    if (expression->info.has_reductions)
        arena_fail(arena, WEFT_ERROR_UNSUPPORTED, "reductions cannot be evaluated");
    struct typed_formula *typed = typed_formula_create(
        arena, expression, &(struct typed_request){types, &expression->value, 1});
    weft_dtype dtype = WEFT_DTYPE_NONE;
    program->dag = typed->dag;
    LIST_FOR (id, &typed->dag.nodes) {
        struct node node = node_at(&typed->dag, id);
        if (node.op == OP_INPUT)
            dtype = promote(dtype, node.dtype);
        if (node.op == OP_INPUT && node.varies)
            LIST_PUSH(arena, &program->arrays,
                      (struct program_array){(uint32_t)node.payload, node.dtype});
    }
    dtype = dtype ? dtype : WEFT_F64;
    program->root = typed->outputs->node;
    if (typed->outputs->dtype != dtype)
        program->root = dag_add(
            &program->dag, (struct node){OP_CAST, (uint8_t)dtype, .operands = {program->root}});
    LIST_PUSH(arena, &program->arrays, (struct program_array){expression->inputs.count, dtype});
}

static unsigned count_costly(const struct program *program) {
    unsigned count = 0;
    LIST_FOR (id, &program->dag.nodes) {
        const struct node *node = &program->dag.nodes.items[id];
        count += node->dtype && op_table[node->op].costly;
    }
    return count;
}

/* Plain arithmetic moves memory fastest with one vector for each thread. Costly functions leave the
 * memory idle unless a second is in flight, which pays until their inlined copies grow too many. */
static void shape_vectors(struct program *program) {
    size_t widest = weft_dtype_size(LIST_LAST(&program->arrays).dtype);
    program->lanes =
        widest == sizeof(float) ? VECTOR_BYTES / sizeof(float) : VECTOR_BYTES / sizeof(double);
    unsigned costly = count_costly(program);
    if (costly && 2 * costly * program->lanes <= MOST_COSTLY_COPIES) {
        program->vectors = 2;
        program->threads /= 2;
    }
}

static void choose_access(struct program *program, enum access wanted) {
    bool small =
        program->dag.nodes.count <= VECTOR_MAX_NODES && program->arrays.count <= VECTOR_MAX_ARRAYS;
    program->access = wanted == ACCESS_VECTOR && !small ? ACCESS_SHIFTED : wanted;
    program->lanes = program->vectors = 1;
    program->threads = WORKGROUP_THREADS;
    if (program->access == ACCESS_VECTOR)
        shape_vectors(program);
    program->rows_per_workgroup = program->threads * program->vectors * program->lanes;
}

static bool is_parameter(struct node node) {
    return node.op == OP_PARAMETER || (node.op == OP_INPUT && node.dtype && !node.varies);
}

static void lay_out_uniform(struct program *program) {
    const struct dag *dag = &program->dag;
    uint32_t shifts = has_shifts(program->access) ? program->arrays.count : 0;
    uint64_t end = sizeof(uint32_t) * (1 + shifts);
    LIST_FOR (id, &dag->nodes) {
        struct node node = node_at(dag, id);
        if (!is_parameter(node))
            continue;
        if (program->parameters.count == FORMULA_MAX_PARAMETERS)
            arena_fail(dag->arena, WEFT_ERROR_UNSUPPORTED,
                       "more than %d distinct scalar terms meet the formula's arrays",
                       FORMULA_MAX_PARAMETERS);
        uint64_t offset = round_up(end, MAX(weft_dtype_size(node.dtype), sizeof(uint32_t)));
        LIST_PUSH(dag->arena, &program->parameters, (struct parameter){id, (uint32_t)offset});
        end = offset + weft_dtype_size(node.dtype);
    }
    program->uniform_size = (uint32_t)round_up(end, VECTOR_BYTES);
}

static void list_pools(struct program *program) {
    bool listed[DTYPE_COUNT] = {0};
    for (uint32_t i = 0; i + 1 < program->arrays.count; i++) {
        weft_dtype dtype = program->arrays.items[i].dtype;
        if (!listed[dtype])
            LIST_PUSH(program->dag.arena, &program->pools, dtype);
        listed[dtype] = true;
    }
}

struct program *program_create(struct arena *arena, const struct expression *expression,
                               const struct input_type *types, enum access access) {
    struct program *program = ARENA_NEW(arena, struct program);
    program->expression = expression;
    program->dag.arena = arena;
    type_nodes(program, types);
    choose_access(program, access);
    if (access == ACCESS_POOLED)
        list_pools(program);
    lay_out_uniform(program);
    return program;
}

void program_pack_parameters(const struct program *program, const struct number *values,
                             char *uniform) {
    LIST_FOR (i, &program->parameters) {
        struct parameter parameter = program->parameters.items[i];
        memcpy(uniform + parameter.offset, &values[parameter.node].element,
               weft_dtype_size(node_at(&program->dag, parameter.node).dtype));
    }
}
