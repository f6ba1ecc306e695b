/* The public functions that take a formula's operands. */
#include "base/error.h"
#include "base/memory.h"
#include "formula/evaluate/overlap.h"
#include "formula/evaluate/run.h"
#include "formula/formula.h"
#include "weft/plan.h"

/* The arguments that describing, evaluating and translating share. */
struct request {
    weft_formula *formula;
    const weft_operand *inputs;
    size_t input_count;
    const weft_operand *outputs;
    size_t output_count;
    const weft_job_options *given_options;
    void *result;
    weft_job_options options;
    struct program *program; /* with its shapes found */
};

static weft_status bind(struct request *request, struct workspace *workspace) {
    TRY(call_bind(&workspace->call, request->inputs, request->input_count, request->outputs,
                  request->output_count));
    TRY(workspace_program(workspace, request->formula->narrow, &request->program));
    return program_find_shapes(request->program);
}

static weft_status serve(struct request *request, weft_status (*action)(struct request *)) {
    weft_formula *formula = request->formula;
    if (!formula)
        return FAIL(WEFT_ERROR_ARGUMENT, "the formula is NULL");
    TRY(options_read(&request->options, sizeof request->options, request->given_options));
    request->options.struct_size = sizeof request->options;
    struct workspace *workspace;
    TRY(workspace_take(&formula->workspaces, &formula->expression, &workspace));
    weft_status status = bind(request, workspace);
    if (status == WEFT_OK)
        status = action(request);
    workspace_return(&formula->workspaces, workspace);
    return status;
}

static weft_status describe(struct request *request) {
    const struct program *program = request->program;
    for (uint32_t i = 0; i < program->typed->output_count; i++) {
        const weft_array *shape = program->shapes[program->typed->outputs[i].node];
        weft_array *result = &((weft_operand *)request->result)[i].array;
        *result = (weft_array){program->typed->outputs[i].dtype};
        TRY(weft_array_set_shape(result, shape->rank, shape->shape));
    }
    return WEFT_OK;
}

static weft_status check_device_layout(const weft_array *array) {
    uint64_t misfit = array->offset;
    buffer_root(array->buffer, &misfit);
    for (uint32_t axis = 0; axis < array->rank; axis++)
        misfit |= array->shape[axis] > 1 ? (uint64_t)array->strides[axis] : 0;
    size_t size = weft_dtype_size(array->dtype);
    if (misfit % size || (array->flags & WEFT_ARRAY_SWAPPED && size > 1))
        return FAIL(
            WEFT_ERROR_UNSUPPORTED,
            "an array on a device must have aligned elements, in this machine's byte order");
    return WEFT_OK;
}

/* `*home` is the device of the options or of the operands so far, or NULL. */
static weft_status check_memory(const struct request *request, const weft_array *array,
                                weft_device **home) {
    if (!request->options.plan || array->buffer)
        TRY(array_check_memory(array));
    if (!array->buffer)
        return WEFT_OK;
    weft_device *own = weft_buffer_get_device(array->buffer),
                *other = *home ? *home : request->options.device;
    if (other && other != own)
        return FAIL(
            WEFT_ERROR_ARGUMENT,
            "its buffer belongs to another device handle (%s) than the one that evaluates (%s)",
            weft_device_get_info(own)->id, weft_device_get_info(other)->id);
    *home = own;
    return check_device_layout(array);
}

static weft_status check_output(const struct request *request, uint32_t index, weft_device **home) {
    const weft_array *output = &request->outputs[index].array;
    struct typed_output typed = request->program->typed->outputs[index];
    const weft_array *shape = request->program->shapes[typed.node];
    TRY(array_check_description(output));
    if (output->flags & WEFT_ARRAY_NUMBER)
        return FAIL(WEFT_ERROR_ARGUMENT, "a number cannot be written: give an array of rank 0");
    if (!array_same_shape(output, shape))
        return FAIL(WEFT_ERROR_ARGUMENT, "it has shape %s, but the result has shape %s",
                    array_shape_text(output).string, array_shape_text(shape).string);
    if (output->dtype != typed.dtype)
        return FAIL(WEFT_ERROR_ARGUMENT, "it holds %s, but the result is %s",
                    weft_dtype_name(output->dtype), weft_dtype_name(typed.dtype));
    TRY(check_memory(request, output, home));
    if (!weft_array_get_count(output))
        return WEFT_OK;
    if (overlaps_itself(output))
        return FAIL(WEFT_ERROR_ARGUMENT, "its strides let its elements overlap");
    for (uint32_t i = 0; (output->data || output->buffer) && i < index; i++)
        if (same_elements(output, &request->outputs[i].array))
            return FAIL(WEFT_ERROR_ARGUMENT, "it is the same memory as another output");
    return WEFT_OK;
}

static weft_status prepare(const struct request *request, struct run *run) {
    struct program *program = request->program;
    const struct call *call = program->call;
    *run = (struct run){program, .as_gpu = request->formula->as_gpu};
    LIST_FOR (i, &program->inputs) {
        uint32_t index = (uint32_t)dag_node(program->dag, program->inputs.items[i])->payload;
        TRY(call_blame_input(call, index, check_memory(request, call->inputs[index], &run->home)));
    }
    for (uint32_t i = 0; i < call->output_count; i++)
        TRY(call_blame_output(call, i, check_output(request, i, &run->home)));
    TRY(program_find_values(program));
    return program_schedule(program);
}

static weft_status evaluate(struct request *request) {
    struct run run;
    TRY(prepare(request, &run));
    return run_job(&run, &request->options);
}

static weft_status translate(struct request *request) {
    struct arena arena = {0};
    struct text wgsl = {.arena = &arena};
    struct run run;
    TRY(weft_plan_create(&request->options.plan));
    weft_status status = prepare(request, &run);
    run.wgsl = &wgsl;
    if (status == WEFT_OK)
        status = run_job(&run, &request->options);
    char **out_wgsl = request->result;
    if (status == WEFT_OK && !(*out_wgsl = memory_copy(text_string(&wgsl), wgsl.size)))
        status = FAIL_MEMORY();
    weft_plan_release(request->options.plan);
    arena_free(&arena);
    return status;
}

weft_status weft_formula_describe(weft_formula *formula, const weft_operand *inputs,
                                  size_t input_count, weft_operand *outputs, size_t output_count,
                                  const weft_job_options *options) {
    struct request request = {formula,      inputs,  input_count, outputs,
                              output_count, options, outputs};
    return serve(&request, describe);
}

weft_status weft_formula_evaluate(weft_formula *formula, const weft_operand *inputs,
                                  size_t input_count, const weft_operand *outputs,
                                  size_t output_count, const weft_job_options *options) {
    struct request request = {formula, inputs, input_count, outputs, output_count, options};
    return serve(&request, evaluate);
}

weft_status weft_formula_translate(weft_formula *formula, const weft_operand *inputs,
                                   size_t input_count, const weft_operand *outputs,
                                   size_t output_count, const weft_job_options *options,
                                   char **out_wgsl) {
    REQUIRE(out_wgsl);
    *out_wgsl = NULL;
    struct request request = {formula,      inputs,  input_count, outputs,
                              output_count, options, out_wgsl};
    return serve(&request, translate);
}
