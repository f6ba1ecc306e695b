#include "formula/evaluate/program.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum { MOST_SHAPES = 256 };

static void find_levels(struct program *program) {
    const struct dag *dag = program->dag;
    LIST_FOR (id, &dag->nodes) {
        const struct node *node = dag_node(dag, id);
        for (unsigned i = 0; node->op != OP_COUNT && i < op_arity(node->op); i++) {
            program->levels[id] = MAX(program->levels[id], program->levels[node->operands[i]]);
            program->is_operand[node->operands[i]] = true;
        }
        program->levels[id] += op_is_reduction(node->op);
        program->has_numbers |= !node->dtype;
        program->has_sampled_power |= number_is_sampled_power(node);
        if (node->op == OP_INPUT && node->dtype)
            LIST_PUSH(&program->arena, &program->inputs, id);
    }
}

static void list_reductions(struct program *program) {
    LIST_FOR (id, &program->dag->nodes) {
        if (!op_is_reduction(dag_node(program->dag, id)->op))
            continue;
        uint32_t at = program->reductions.count;
        LIST_PUSH(&program->arena, &program->reductions, id);
        uint32_t *ids = program->reductions.items;
        for (; at && program->levels[ids[at - 1]] > program->levels[id]; at--)
            ids[at] = ids[at - 1];
        ids[at] = id;
    }
}

static void allocate_tables(struct program *program) {
    struct arena *arena = &program->arena;
    size_t nodes = program->dag->nodes.count, reductions = program->reductions.count;
    size_t checks = program->typed->check_count, targets = program->typed->output_count + checks;
    size_t arrays = program->inputs.count + reductions + 2 * targets;
    program->shapes = ARENA_ARRAY(arena, const weft_array *, nodes);
    program->values = ARENA_ARRAY(arena, struct number, nodes);
    program->places = ARENA_ARRAY(arena, const weft_array *, nodes);
    program->shape_room = (uint32_t)MIN(nodes + 1, MOST_SHAPES);
    program->distinct_shapes = ARENA_ARRAY(arena, struct named_shape, program->shape_room);
    program->target_count = (uint32_t)targets;
    program->targets = ARENA_ARRAY(arena, struct target, targets);
    program->order = ARENA_ARRAY(arena, uint32_t, 2 * targets);
    program->roots = ARENA_ARRAY(arena, uint32_t, MAX(targets, BODY_MAX_REDUCTIONS));
    program->check_arrays = ARENA_ARRAY(arena, weft_array, checks);
    program->check_values = ARENA_ARRAY(arena, uint8_t, checks);
    program->passes = ARENA_ARRAY(arena, struct pass, reductions + 2 * targets);
    program->temporaries = ARENA_ARRAY(arena, weft_array, reductions + targets);
    program->repeat.outputs = ARENA_ARRAY(arena, weft_array, targets);
    program->repeat.leads = ARENA_ARRAY(arena, uint64_t, arrays);
    program->views = ARENA_ARRAY(arena, weft_array, arrays);
    program->slab_views = ARENA_ARRAY(arena, weft_array, arrays);
    program->reachable = ARENA_ARRAY(arena, weft_array, arrays);
    program->routes = ARENA_ARRAY(arena, enum route, arrays);
    program->streamed = ARENA_ARRAY(arena, struct stream_array, arrays);
    program->streamed_index = ARENA_ARRAY(arena, uint32_t, arrays);
}

struct creation {
    struct program *program;
    bool narrow;
};

static void fill_program(void *context) {
    const struct creation *creation = context;
    struct program *program = creation->program;
    struct arena *arena = &program->arena;
    const struct call *call = program->call;
    call_require_inputs(arena, call);
    program->types =
        arena_copy(arena, call->types, call->expression->inputs.count * sizeof *call->types);
    program->requested =
        arena_copy(arena, call->requested, call->output_count * sizeof *call->requested);
    struct typed_request request = {call->types, call->requested, call->output_count,
                                    creation->narrow, call->inputs};
    program->typed = typed_formula_create(arena, call->expression, &request);
    program->dag = &program->typed->dag;
    program->levels = ARENA_ARRAY(arena, uint16_t, program->dag->nodes.count);
    program->is_operand = ARENA_ARRAY(arena, bool, program->dag->nodes.count);
    find_levels(program);
    list_reductions(program);
    allocate_tables(program);
}

weft_status program_create(const struct call *call, bool narrow, struct program **out_program) {
    struct creation creation = {memory_zeroed(sizeof *creation.program), narrow};
    if (!creation.program)
        return FAIL_MEMORY();
    creation.program->call = call;
    weft_status status = arena_run(&creation.program->arena, fill_program, &creation);
    if (status == WEFT_OK)
        *out_program = creation.program;
    else
        program_release(creation.program);
    return status;
}

void program_release(struct program *program) {
    if (!program)
        return;
    LIST_FOR (i, &program->bodies)
        body_release(program->bodies.items[i]);
    arena_free(&program->arena);
    memory_free(program);
}

bool program_fits(const struct program *program, const struct call *call) {
    return program->typed->output_count == call->output_count &&
           !memcmp(program->requested, call->requested,
                   call->output_count * sizeof *call->requested) &&
           !memcmp(program->types, call->types,
                   call->expression->inputs.count * sizeof *call->types) &&
           (!program->has_sampled_power ||
            numbers_keep_kinds(program->dag, call->inputs, program->values));
}

struct body_request {
    struct program *program;
    enum body_kind kind;
    uint32_t count;
};

static void add_body(void *context) {
    const struct body_request *request = context;
    struct program *program = request->program;
    struct body *body =
        body_create(&program->arena, program->dag, request->kind, program->roots, request->count);
    LIST_PUSH(&program->arena, &program->bodies, body);
}

weft_status program_body(struct program *program, enum body_kind kind, uint32_t count,
                         struct body **out_body) {
    LIST_FOR (i, &program->bodies) {
        struct body *body = *out_body = program->bodies.items[i];
        if (body->kind == kind && body->root_count == count &&
            !memcmp(body->roots, program->roots, count * sizeof *body->roots))
            return WEFT_OK;
    }
    TRY(arena_run(&program->arena, add_body, &(struct body_request){program, kind, count}));
    *out_body = LIST_LAST(&program->bodies);
    return WEFT_OK;
}

static uint64_t element_of(const weft_array *scalar) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } element = {.u64 = 0};
    if (scalar->data) /* a plan needs no memory */
        array_gather(scalar, 0, 1, &element);
    size_t size = weft_dtype_size(scalar->dtype);
    return size == 1 ? element.u8 : size == 2 ? element.u16 : size == 4 ? element.u32 : element.u64;
}

static weft_status find_scalar(struct program *program, uint32_t id) {
    const struct node *node = dag_node(program->dag, id);
    const weft_array *scalar = program->call->inputs[node->payload];
    uint64_t *element = &program->values[id].element;
    *element = element_of(scalar);
    if (scalar->dtype == node->dtype)
        return WEFT_OK;
    return number_to_element(number_from_element(scalar->dtype, *element), node->dtype, false,
                             element);
}

static weft_status find_count(struct program *program, uint32_t id) {
    const struct node *node = dag_node(program->dag, id);
    const weft_array *shape = program->shapes[node->operands[0]];
    wide_integer count =
        count_along(shape->shape, shape->rank, program_reduced_axes(program, node));
    return number_to_element(number_integer(MAX(count - node->reduction.ddof, 0)), node->dtype,
                             false, &program->values[id].element);
}

weft_status program_find_values(struct program *program) {
    if (program->has_numbers)
        TRY(numbers_evaluate(program->dag, program->call->inputs, program->values));
    LIST_FOR (i, &program->inputs)
        if (!dag_node(program->dag, program->inputs.items[i])->varies)
            TRY(find_scalar(program, program->inputs.items[i]));
    for (uint32_t id = 0; program->reductions.count && id < program->dag->nodes.count; id++)
        if (dag_node(program->dag, id)->op == OP_COUNT)
            TRY(find_count(program, id));
    return WEFT_OK;
}
