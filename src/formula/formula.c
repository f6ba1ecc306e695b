/* The public functions of formulas. */
#include "formula/formula.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

/* The formula starts with a source that is still the caller's. */
static void parse(void *context) {
    weft_formula *formula = context;
    struct arena *arena = &formula->arena;
    struct expression *expression = &formula->expression;
    struct source *source = &expression->source;
    source->name = arena_copy(arena, source->name, strlen(source->name));
    source->text = arena_copy(arena, source->text, source->size);
    if (source->size > FORMULA_MAX_BYTES)
        source_fail(arena, source, (struct span){0}, "the formula is longer than %d bytes",
                    FORMULA_MAX_BYTES);
    expression_parse(arena, expression);
}

weft_status weft_formula_create(const char *text, const weft_formula_options *options,
                                weft_formula **out_formula) {
    REQUIRE(out_formula);
    *out_formula = NULL;
    REQUIRE(text);
    weft_formula_options own;
    TRY(options_read(&own, sizeof own, options));
    weft_formula *formula = memory_zeroed(sizeof *formula);
    if (!formula)
        return FAIL_MEMORY();
    kernel_cache_init(&formula->kernels);
    mutex_init(&formula->idle_lock);
    size_t size = own.length ? own.length : strlen(text);
    formula->expression.source = (struct source){own.name ? own.name : "<formula>", text,
                                                 (uint32_t)MIN(size, FORMULA_MAX_BYTES + 1)};
    weft_status status = arena_run(&formula->arena, parse, formula);
    if (status == WEFT_OK)
        *out_formula = formula;
    else
        weft_formula_release(formula);
    return status;
}

void weft_formula_release(weft_formula *formula) {
    if (!formula)
        return;
    workspace_release(formula->idle);
    kernel_cache_free(&formula->kernels);
    mutex_destroy(&formula->idle_lock);
    arena_free(&formula->arena);
    memory_free(formula);
}

const weft_formula_info *weft_formula_get_info(const weft_formula *formula) {
    return formula ? &formula->expression.info : NULL;
}

/* The arguments that describing, evaluating and translating share. */
struct request {
    const weft_operand *inputs;
    size_t input_count;
    const weft_operand *outputs;
    size_t output_count;
    const weft_job_options *options;
    void *result;
};

static weft_status take_workspace(weft_formula *formula, struct workspace **out_workspace) {
    mutex_lock(&formula->idle_lock);
    struct workspace *workspace = *out_workspace = formula->idle;
    if (workspace)
        formula->idle = workspace->next;
    mutex_unlock(&formula->idle_lock);
    return workspace ? WEFT_OK : workspace_create(&formula->expression, out_workspace);
}

static void return_workspace(weft_formula *formula, struct workspace *workspace) {
    workspace_trim(workspace);
    mutex_lock(&formula->idle_lock);
    workspace->next = formula->idle;
    formula->idle = workspace;
    mutex_unlock(&formula->idle_lock);
}

/* Runs `action` with the inputs bound. The evaluator holds a reference to its device, if it has
 * one. */
static weft_status serve(weft_formula *formula, const struct request *request,
                         weft_status (*action)(struct evaluator *, const struct request *)) {
    if (!formula)
        return FAIL(WEFT_ERROR_ARGUMENT, "the formula is NULL");
    weft_job_options options;
    TRY(options_read(&options, sizeof options, request->options));
    TRY(call_check_output_names(request->outputs, request->output_count));
    struct evaluator evaluator = {options.device, formula->tuning, &formula->kernels};
    TRY(take_workspace(formula, &evaluator.workspace));
    if (evaluator.device)
        device_retain(evaluator.device);
    weft_status status =
        call_bind_inputs(&evaluator.workspace->call, request->inputs, request->input_count);
    if (status == WEFT_OK)
        status = action(&evaluator, request);
    weft_device_release(evaluator.device);
    return_workspace(formula, evaluator.workspace);
    return status;
}

static weft_status settle_device(struct evaluator *evaluator) {
    weft_device *home = evaluator->device;
    TRY(call_find_device(&evaluator->workspace->call, &home));
    if (!home)
        return formula_default_device(&evaluator->device);
    if (!evaluator->device)
        device_retain(home);
    evaluator->device = home;
    return WEFT_OK;
}

static weft_status describe(struct evaluator *evaluator, const struct request *request) {
    const struct call *call = &evaluator->workspace->call;
    weft_array result = {.dtype = call->dtype};
    if (call->shaped)
        TRY(weft_array_set_shape(&result, call->shaped->rank, call->shaped->shape));
    ((weft_operand *)request->result)->array = result;
    return WEFT_OK;
}

static weft_status evaluate(struct evaluator *evaluator, const struct request *request) {
    TRY(call_bind_output(&evaluator->workspace->call, &request->outputs->array));
    TRY(call_check_memory(&evaluator->workspace->call));
    TRY(settle_device(evaluator));
    return evaluator_run(evaluator);
}

static weft_status translate(struct evaluator *evaluator, const struct request *request) {
    TRY(call_bind_output(&evaluator->workspace->call, &request->outputs->array));
    TRY(settle_device(evaluator));
    return call_to_wgsl(&evaluator->workspace->call, evaluator_access(evaluator), request->result);
}

weft_status weft_formula_describe(weft_formula *formula, const weft_operand *inputs,
                                  size_t input_count, weft_operand *outputs, size_t output_count,
                                  const weft_job_options *options) {
    struct request request = {inputs, input_count, outputs, output_count, options, outputs};
    return serve(formula, &request, describe);
}

weft_status weft_formula_evaluate(weft_formula *formula, const weft_operand *inputs,
                                  size_t input_count, const weft_operand *outputs,
                                  size_t output_count, const weft_job_options *options) {
    struct request request = {inputs, input_count, outputs, output_count, options};
    return serve(formula, &request, evaluate);
}

weft_status weft_formula_translate(weft_formula *formula, const weft_operand *inputs,
                                   size_t input_count, const weft_operand *outputs,
                                   size_t output_count, const weft_job_options *options,
                                   char **out_wgsl) {
    REQUIRE(out_wgsl);
    *out_wgsl = NULL;
    struct request request = {inputs, input_count, outputs, output_count, options, out_wgsl};
    return serve(formula, &request, translate);
}
