#include "formula/program.h"

#include "base/dtype.h"

#include <string.h>

/* Vector access repeats the formula for each row that a thread has, and holds all its loads in
 * registers. Beyond these, arithmetic hides the cost of narrow loads anyway. */
enum { VECTOR_MAX_NODES = 256, VECTOR_MAX_ARRAYS = 16 };

enum { WORKGROUP_THREADS = 256, MOST_COSTLY_COPIES = 32 };

weft_dtype promote(weft_dtype a, weft_dtype b) {
    return weft_dtype_size(a) >= weft_dtype_size(b) ? a : b;
}

static struct node node_at(const struct dag *dag, uint32_t id) {
    return dag->nodes.items[id];
}

static double round_to(weft_dtype dtype, double value) {
    return dtype == WEFT_F32 ? (float)value : value;
}

static uint32_t cast(struct dag *dag, uint32_t id, weft_dtype dtype) {
    struct node node = node_at(dag, id);
    if (node.dtype == dtype)
        return id;
    if (node.op == OP_CONSTANT)
        return dag_add_constant(dag, dtype, round_to(dtype, node_constant(&node)));
    return dag_add(dag, (struct node){OP_CAST, (uint8_t)dtype, node.varies, {id}});
}

/* The operands have one dtype. An operation that takes only one ignores `second`. */
static uint32_t combine(struct dag *dag, unsigned op, uint32_t first, uint32_t second) {
    bool binary = op_arity(op) == 2;
    struct node a = node_at(dag, first), b = binary ? node_at(dag, second) : a;
    if (!a.dtype && a.op == OP_CONSTANT && b.op == OP_CONSTANT)
        return dag_add_constant(dag, WEFT_DTYPE_NONE,
                                op_apply(op, node_constant(&a), node_constant(&b)));
    return dag_add(
        dag,
        (struct node){(uint16_t)op, a.dtype, a.varies || b.varies, {first, binary ? second : 0}});
}

static uint32_t square(struct dag *dag, uint32_t id) {
    return combine(dag, OP_MULTIPLY, id, id);
}

static uint32_t reciprocal(struct dag *dag, uint32_t id) {
    return combine(dag, OP_DIVIDE, dag_add_constant(dag, node_at(dag, id).dtype, 1), id);
}

/* NumPy itself computes the powers 0.5, 1, 2 and -1 in these ways. The others round at most three
 * times, and no step leaves the type's range unless the result does. */
static uint32_t power(struct dag *dag, uint32_t base, uint32_t exponent) {
    weft_dtype dtype = node_at(dag, base).dtype;
    struct node node = node_at(dag, exponent);
    if (node.op != OP_CONSTANT)
        return combine(dag, node.varies ? OP_POWER : OP_POWER_OF_SCALAR, base,
                       cast(dag, exponent, dtype));
    double value = round_to(dtype, node_constant(&node));
    return value == 0.5  ? combine(dag, OP_SQRT, base, 0)
           : value == 1  ? base
           : value == 2  ? square(dag, base)
           : value == 3  ? combine(dag, OP_MULTIPLY, square(dag, base), base)
           : value == 4  ? square(dag, square(dag, base))
           : value == -1 ? reciprocal(dag, base)
           : value == -2 ? square(dag, reciprocal(dag, base))
                         : combine(dag, OP_POWER, base, cast(dag, exponent, dtype));
}

static uint32_t type_input(struct program *program, uint32_t index, struct input_type type) {
    struct dag *dag = &program->dag;
    if (type.role == ROLE_DEFAULT)
        return dag_add_constant(dag, WEFT_DTYPE_NONE,
                                program->expression->inputs.items[index].default_value);
    if (type.role == ROLE_ARRAY)
        LIST_PUSH(dag->arena, &program->arrays, (struct program_array){index, type.dtype});
    return dag_add(dag,
                   (struct node){OP_INPUT, type.dtype, type.role == ROLE_ARRAY, .payload = index});
}

/* `typed` has the program's node for each earlier node of the expression. */
static uint32_t type_operation(struct dag *dag, const struct node *node, const uint32_t *typed) {
    uint32_t first = typed[node->operands[0]];
    if (op_arity(node->op) == 1)
        return combine(dag, node->op, first, 0);
    uint32_t second = typed[node->operands[1]];
    weft_dtype dtype = promote(node_at(dag, first).dtype, node_at(dag, second).dtype);
    first = cast(dag, first, dtype);
    if (node->op == OP_POWER && dtype)
        return power(dag, first, second);
    return combine(dag, node->op, first, cast(dag, second, dtype));
}

static void type_nodes(struct program *program, const struct input_type *types) {
    const struct expression *expression = program->expression;
    struct dag *dag = &program->dag;
    uint32_t *typed = ARENA_ARRAY(dag->arena, uint32_t, expression->dag.nodes.count);
    LIST_FOR (id, &expression->dag.nodes) {
        const struct node *node = &expression->dag.nodes.items[id];
        typed[id] = node->op == OP_CONSTANT ? dag_add(dag, *node)
                    : node->op == OP_INPUT
                        ? type_input(program, (uint32_t)node->payload, types[node->payload])
                        : type_operation(dag, node, typed);
    }
    uint32_t root = typed[expression->root];
    weft_dtype dtype = node_at(dag, root).dtype ? node_at(dag, root).dtype : WEFT_F64;
    program->root = cast(dag, root, dtype);
    LIST_PUSH(dag->arena, &program->arrays,
              (struct program_array){expression->inputs.count, dtype});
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

static bool is_parameter(const struct dag *dag, struct node node) {
    if (node.op == OP_CAST)
        return !node_at(dag, node.operands[0]).dtype;
    return node.op == OP_INPUT && node.dtype && !node.varies;
}

static void lay_out_uniform(struct program *program) {
    const struct dag *dag = &program->dag;
    uint32_t shifts = has_shifts(program->access) ? program->arrays.count : 0;
    uint64_t end = sizeof(uint32_t) * (1 + shifts);
    LIST_FOR (id, &dag->nodes) {
        struct node node = node_at(dag, id);
        if (!is_parameter(dag, node))
            continue;
        if (program->parameters.count == FORMULA_MAX_PARAMETERS)
            arena_fail(dag->arena, WEFT_ERROR_UNSUPPORTED,
                       "more than %d distinct scalar terms meet the formula's arrays",
                       FORMULA_MAX_PARAMETERS);
        uint64_t offset = round_up(end, weft_dtype_size(node.dtype));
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

void program_pack_parameters(const struct program *program, const double *scalars, double *scratch,
                             char *uniform) {
    uint32_t id = 0;
    LIST_FOR (i, &program->parameters) {
        struct parameter parameter = program->parameters.items[i];
        for (; id <= parameter.node; id++) {
            const struct node *node = &program->dag.nodes.items[id];
            if (node->dtype && id != parameter.node)
                scratch[id] = 0;
            else if (node->op == OP_INPUT)
                scratch[id] = scalars[node->payload];
            else if (node->op == OP_CONSTANT)
                scratch[id] = node_constant(node);
            else
                scratch[id] =
                    op_apply(node->op, scratch[node->operands[0]], scratch[node->operands[1]]);
        }
        double wide = scratch[parameter.node];
        float narrow = (float)wide;
        if (node_at(&program->dag, parameter.node).dtype == WEFT_F32)
            memcpy(uniform + parameter.offset, &narrow, sizeof narrow);
        else
            memcpy(uniform + parameter.offset, &wide, sizeof wide);
    }
}
