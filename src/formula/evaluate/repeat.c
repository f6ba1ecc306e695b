#include "formula/evaluate/repeat.h"

#include "formula/evaluate/overlap.h"
#include "formula/evaluate/pass.h"

static const weft_array *array_at(const struct program *program, uint32_t index) {
    const struct body *body = program->passes[0].body;
    if (index < body->inputs.count)
        return program->call->inputs[dag_node(program->dag, body->inputs.items[index])->payload];
    return &program->call->outputs[index - body->inputs.count].array;
}

static bool is_one_plain_launch(const struct program *program, const struct sweeper *sweeper) {
    const struct pass *pass = &program->passes[0];
    if (sweeper->launches != 1 || program->pass_count != 1 || pass->body->kind != BODY_MAP ||
        program->typed->check_count || pass->body->root_count != program->target_count)
        return false;
    /* A CPU's buffer may be the same memory as a host array, or as another buffer. */
    bool on_cpu = device_is_cpu(sweeper->device);
    for (uint32_t i = 0; i < pass_array_count(pass); i++) {
        const weft_array *array = array_at(program, i);
        if (pass->body->form->arrays[i].binding != 1 + i || array->flags ||
            (on_cpu && array->buffer))
            return false;
    }
    return true;
}

/* Of the first element, in its buffer's root or in the host's address space. */
static uint64_t address_of(const weft_array *array, weft_buffer **root) {
    uint64_t address = array->offset;
    *root = array->buffer ? buffer_root(array->buffer, &address) : NULL;
    return address + (uintptr_t)array->data;
}

static uint64_t start_of(const struct kernel_operand *operand) {
    return (uintptr_t)operand->host + operand->offset;
}

void repeat_remember(struct program *program, const struct sweeper *sweeper,
                     const struct work *work) {
    if (!is_one_plain_launch(program, sweeper))
        return;
    struct repeat *repeat = &program->repeat;
    const struct pass *pass = &program->passes[0];
    repeat->device = device_serial(sweeper->device);
    repeat->kernel = sweeper->kernel;
    repeat->grid = sweeper->grid;
    repeat->alignment = sweep_alignment(sweeper);
    repeat->work = *work;
    for (uint32_t i = 0; i < program->target_count; i++)
        description_copy(&repeat->outputs[i], &program->call->outputs[i].array);
    for (uint32_t i = 0; i < pass_array_count(pass); i++) {
        weft_buffer *root;
        repeat->leads[i] =
            address_of(array_at(program, i), &root) - start_of(&pass->body->operands[1 + i]);
    }
}

static bool rebind(const struct repeat *repeat, const weft_array *array, uint64_t lead,
                   struct kernel_operand *operand) {
    uint64_t start = address_of(array, &operand->buffer) - lead;
    if (!array->buffer) {
        operand->host = address_plus(NULL, start);
        return array->data && !array->offset && !(start & (weft_dtype_size(array->dtype) - 1));
    }
    operand->offset = start;
    return weft_buffer_get_device(array->buffer) == repeat->work.home &&
           !(start & (repeat->alignment - 1)) && array_check_memory(array) == WEFT_OK &&
           start + operand->size <= buffer_reach(operand->buffer);
}

static bool operands_overlap(const struct kernel_operand *a, const struct kernel_operand *b) {
    uint64_t a_base = a->buffer ? buffer_address(a->buffer) : 0;
    uint64_t b_base = b->buffer ? buffer_address(b->buffer) : 0;
    return (a->buffer == b->buffer || (a_base && b_base)) &&
           ranges_overlap(a_base + start_of(a), a->size, b_base + start_of(b), b->size);
}

static bool is_written_safely(const struct program *program, uint32_t output) {
    const struct body *body = program->passes[0].body;
    const struct kernel_operand *operands = body->operands + 1, *own = &operands[output];
    for (uint32_t i = 0; i < output; i++)
        if (operands_overlap(&operands[i], own) &&
            !(i < body->inputs.count &&
              same_elements(array_at(program, i), array_at(program, output))))
            return false;
    return true;
}

bool repeat_bind(struct program *program) {
    const struct repeat *repeat = &program->repeat;
    const struct call *call = program->call;
    if (!repeat->device)
        return false;
    for (uint32_t i = 0; i < program->target_count; i++)
        if (!description_equal(&repeat->outputs[i], &call->outputs[i].array))
            return false;
    LIST_FOR (i, &program->inputs) {
        const struct node *node = dag_node(program->dag, program->inputs.items[i]);
        if (!node->varies && array_check_memory(call->inputs[node->payload]) != WEFT_OK)
            return false;
    }
    const struct pass *pass = &program->passes[0];
    for (uint32_t i = 0; i < pass_array_count(pass); i++)
        if (!rebind(repeat, array_at(program, i), repeat->leads[i], &pass->body->operands[1 + i]) ||
            (i >= pass->body->inputs.count && !is_written_safely(program, i)))
            return false;
    return true;
}

weft_status repeat_launch(const struct program *program) {
    const struct pass *pass = &program->passes[0];
    pass_set_parameters(program, pass);
    return kernel_launch(program->repeat.kernel, pass->body->operands, program->repeat.grid);
}
