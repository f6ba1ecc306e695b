#include "formula/sweep/body.h"

#include "base/error.h"
#include "base/memory.h"
#include "formula/sweep/writer.h"

#include <string.h>

enum { MOST_PARAMETERS = 1000 };

static void add_parameter(struct arena *arena, struct body *body, uint32_t id) {
    if (body->parameters.count == MOST_PARAMETERS)
        arena_fail(arena, WEFT_ERROR_UNSUPPORTED,
                   "more than %d distinct scalar terms meet the formula's arrays", MOST_PARAMETERS);
    uint32_t size = MAX((uint32_t)weft_dtype_size(dag_node(body->dag, id)->dtype), 4);
    uint32_t offset = (uint32_t)round_up(body->parameter_bytes, size);
    LIST_PUSH(arena, &body->parameters, (struct body_parameter){id, offset, size});
    body->parameter_bytes = offset + size;
}

static bool is_input(const struct body *body, const struct node *node) {
    return body->kind == BODY_COPY || op_is_reduction(node->op) ||
           (node->op == OP_INPUT && node->varies);
}

static bool is_parameter(const struct node *node) {
    return node->op == OP_INPUT || node->op == OP_PARAMETER || node->op == OP_COUNT;
}

static void add_term(struct arena *arena, struct body *body, uint32_t id) {
    const struct node *node = dag_node(body->dag, id);
    bool costly = op_table[node->op].costly;
    enum operation_kind kind = node->op == OP_DIVIDE || node->op == OP_SQRT ? OPERATION_DIVIDE
                               : costly                                     ? OPERATION_FUNCTION
                                                                            : OPERATION_SIMPLE;
    LIST_PUSH(arena, &body->terms, id);
    body->costly_terms += costly;
    body->operations[kind + (dtype_bits(node->dtype) == 64)] += node->op != OP_CONSTANT;
}

static void list_nodes(struct arena *arena, struct body *body) {
    uint32_t count = body->dag->nodes.count;
    bool *needed = ARENA_ARRAY(arena, bool, count);
    for (uint32_t i = 0; i < body->root_count; i++)
        needed[body_value(body, i)] = true;
    for (uint32_t id = count; id--;) {
        const struct node *node = dag_node(body->dag, id);
        if (needed[id] && !is_input(body, node) && !is_parameter(node))
            for (unsigned i = 0; i < op_arity(node->op); i++)
                needed[node->operands[i]] = true;
    }
    for (uint32_t id = 0; id < count; id++) {
        const struct node *node = dag_node(body->dag, id);
        if (!needed[id])
            continue;
        if (dtype_bits(node->dtype) == 64)
            body->features |= node->dtype == WEFT_F64 ? WEFT_FEATURE_F64 : WEFT_FEATURE_I64;
        if (is_input(body, node))
            LIST_PUSH(arena, &body->inputs, id);
        else if (is_parameter(node))
            add_parameter(arena, body, id);
        else
            add_term(arena, body, id);
    }
}

static void choose_reducers(struct arena *arena, struct body *body) {
    body->reducers = ARENA_ARRAY(arena, struct reducer, body->root_count);
    for (uint32_t i = 0; i < body->root_count; i++) {
        struct reducer reducer = body->reducers[i] = reducer_for(body->dag, body->roots[i]);
        body->state_words += reducer_words(&reducer);
        body->operations[OPERATION_SIMPLE + (dtype_bits(reducer.dtype) == 64)] += 2;
    }
}

struct body *body_create(struct arena *arena, const struct dag *dag, enum body_kind kind,
                         const uint32_t *roots, uint32_t root_count) {
    struct body *body = ARENA_NEW(arena, struct body);
    body->dag = dag;
    body->kind = kind;
    body->roots = arena_copy(arena, roots, root_count * sizeof *roots);
    body->root_count = root_count;
    if (kind == BODY_REDUCE)
        choose_reducers(arena, body);
    list_nodes(arena, body);
    /* A reduction also reads and writes states. */
    uint32_t arrays = body->inputs.count + root_count + 2;
    body->form = arena_alloc(arena, 1, form_size(arrays));
    body->arrays = ARENA_ARRAY(arena, weft_array, arrays);
    body->operands = ARENA_ARRAY(arena, struct kernel_operand, arrays + 1);
    size_t words = (arrays + 1) * (size_t)(WEFT_MAX_RANK + 1);
    body->uniform = ARENA_ARRAY(arena, char,
                                body->parameter_bytes + sizeof(struct launch_counts) + 4 * words +
                                    BUFFER_PADDING);
    return body;
}

static void drop_kernel(struct body_kernel *kept) {
    weft_kernel_release(kept->kernel);
    memory_free(kept->form);
}

void body_release(struct body *body) {
    for (size_t i = 0; i < BODY_KEPT_KERNELS; i++)
        drop_kernel(&body->kernels[i]);
}

struct translation {
    struct arena arena;
    const struct body *body;
    const char *wgsl;
};

static void translate(void *context) {
    struct translation *job = context;
    job->wgsl = write_kernel(&job->arena, job->body, NULL);
}

static weft_status compile(const struct body *body, weft_device *device, weft_kernel **out_kernel) {
    struct translation job = {.body = body};
    weft_module *module = NULL;
    weft_status status = arena_run(&job.arena, translate, &job);
    if (status == WEFT_OK)
        status = weft_module_create(
            job.wgsl, WEFT_OPTIONS(weft_module_options, .name = "<formula's WGSL>"), &module);
    arena_free(&job.arena);
    /* Every launch is sized from arrays that have been checked against their memory. */
    if (status == WEFT_OK)
        status = kernel_create_by_value(
            device, module, WEFT_OPTIONS(weft_kernel_options, .unchecked = true), out_kernel);
    weft_module_release(module);
    return status;
}

static weft_status replace(struct body *body, weft_device *device, struct body_kernel *kept) {
    struct body_kernel made = {
        device_serial(device),
        (struct form *)memory_copy(body->form, form_size(body->form->array_count))};
    weft_status status = made.form ? compile(body, device, &made.kernel) : FAIL_MEMORY();
    drop_kernel(status == WEFT_OK ? kept : &made);
    TRY(status);
    *kept = made;
    body->compilations++;
    return WEFT_OK;
}

static bool matches(const struct body_kernel *kept, uint64_t device, const struct form *form) {
    return kept->device == device && kept->form->array_count == form->array_count &&
           !memcmp(kept->form, form, form_size(form->array_count));
}

weft_status body_kernel(struct body *body, weft_device *device, weft_kernel **out_kernel) {
    uint64_t serial = device_serial(device);
    size_t slot = 0;
    while (slot < BODY_KEPT_KERNELS && !matches(&body->kernels[slot], serial, body->form))
        slot++;
    if (slot == BODY_KEPT_KERNELS)
        TRY(replace(body, device, &body->kernels[--slot]));
    struct body_kernel found = body->kernels[slot];
    for (; slot; slot--)
        body->kernels[slot] = body->kernels[slot - 1];
    body->kernels[0] = found;
    *out_kernel = found.kernel;
    return WEFT_OK;
}
