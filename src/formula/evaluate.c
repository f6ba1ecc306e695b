#include "formula/evaluate.h"

#include "base/error.h"
#include "formula/order.h"

#include <string.h>

enum {
    /* Of all staged arrays together: within a CPU's cache, and enough to keep a GPU's bus busy. */
    CPU_CHUNK_BYTES = 2 << 20,
    GPU_CHUNK_BYTES = 64 << 20,
    /* Chunks have a multiple of this many rows, so that each is aligned as the first is. */
    ROW_MULTIPLE = 64
};

/* One array's part of a launch: well within 32-bit offsets. */
static const uint64_t largest_range = (uint64_t)1 << 31;

/* A call on its way through one kernel. */
struct run {
    const struct evaluator *evaluator;
    struct workspace *workspace;
    const struct program *program;
    weft_kernel *kernel;
    bool on_gpu;
    uint64_t rows, chunk_rows;
};

static bool uses_gpu(const struct evaluator *evaluator) {
    return evaluator->tuning.as_gpu || !device_is_cpu(evaluator->device);
}

static uint64_t binding_alignment(const struct evaluator *evaluator) {
    return MAX(weft_device_get_info(evaluator->device)->binding_alignment, VECTOR_BYTES);
}

/* Only host arrays can be pooled, since they are staged side by side in any case. */
static bool needs_pools(const struct evaluator *evaluator) {
    const struct call *call = &evaluator->workspace->call;
    uint32_t bindings = 2; /* the uniform and the output */
    LIST_FOR (index, &call->expression->inputs) {
        if (call_has_rows(call, index) && call->arrays[index]->buffer)
            return false;
        bindings += call_has_rows(call, index);
    }
    uint32_t limit = evaluator->tuning.max_bindings;
    return bindings > (limit ? limit : weft_device_get_info(evaluator->device)->max_bindings);
}

enum access evaluator_access(const struct evaluator *evaluator) {
    const struct call *call = &evaluator->workspace->call;
    if (!uses_gpu(evaluator))
        return ACCESS_PLAIN;
    if (needs_pools(evaluator))
        return ACCESS_POOLED;
    for (uint32_t index = 0; index <= call_output_index(call); index++)
        if (call_has_rows(call, index) &&
            call->arrays[index]->offset % binding_alignment(evaluator))
            return ACCESS_SHIFTED;
    return ACCESS_VECTOR;
}

static weft_status read_scalar(const weft_array *array, uint64_t *element) {
    uint64_t stored;
    weft_array on_host;
    if (array->buffer) {
        TRY(weft_buffer_read(array->buffer, array->offset, &stored, weft_dtype_size(array->dtype)));
        on_host = (weft_array){array->dtype, array->flags, .data = &stored};
        array = &on_host;
    }
    array_gather(array, 0, 1, element);
    return WEFT_OK;
}

static weft_status prepare_uniform(const struct run *run) {
    struct workspace *workspace = run->workspace;
    const struct call *call = &workspace->call;
    const struct program *program = run->program;
    TRY(scratch_reserve(&workspace->node_values, program->dag.nodes.count * sizeof(struct number)));
    struct number *values = workspace->node_values.bytes;
    TRY(numbers_evaluate(&program->dag, call->arrays, values));
    LIST_FOR (i, &program->parameters) {
        uint32_t id = program->parameters.items[i].node;
        const struct node *node = dag_node(&program->dag, id);
        if (node->op == OP_INPUT)
            TRY(read_scalar(call->arrays[node->payload], &values[id].element));
    }
    TRY(scratch_reserve(&workspace->uniform, program->uniform_size));
    memset(workspace->uniform.bytes, 0, program->uniform_size);
    program_pack_parameters(program, values, workspace->uniform.bytes);
    return WEFT_OK;
}

/* Arrays on a device cannot be rearranged, so one of them sets the order if there is any. */
static const weft_array *leading_array(const struct call *call) {
    LIST_FOR (index, &call->expression->inputs)
        if (call_has_rows(call, index) && call->arrays[index]->buffer)
            return call->arrays[index];
    return call->arrays[call_output_index(call)];
}

static bool is_aligned(const weft_array *array) {
    return (array->offset + (uintptr_t)array->data) % weft_dtype_size(array->dtype) == 0;
}

static weft_status refuse_device_layout(const struct call *call, uint32_t index) {
    return call_blame(call, index,
                      FAIL(WEFT_ERROR_UNSUPPORTED,
                           "arrays on a device must have consecutive, aligned elements in this "
                           "machine's byte order, and their axes in one order"));
}

static weft_status prepare_streams(const struct run *run) {
    const struct call *call = &run->workspace->call;
    struct row_order order = order_of(leading_array(call));
    LIST_FOR (i, &run->program->arrays) {
        uint32_t index = run->program->arrays.items[i].input;
        struct stream *stream = &run->workspace->streams[i];
        order_view(&order, call->arrays[index], &stream->view);
        stream->packed = array_is_packed(&stream->view) && is_aligned(&stream->view);
        if (stream->view.buffer && !stream->packed)
            return refuse_device_layout(call, index);
    }
    return WEFT_OK;
}

static bool is_staged(const struct run *run, const struct stream *stream) {
    return !stream->view.buffer && (run->on_gpu || !stream->packed);
}

static uint64_t choose_chunk_rows(const struct run *run) {
    const struct evaluator *evaluator = run->evaluator;
    uint64_t staged_row_size = 0;
    LIST_FOR (i, &run->program->arrays)
        if (is_staged(run, &run->workspace->streams[i]))
            staged_row_size += weft_dtype_size(run->workspace->streams[i].view.dtype);
    uint64_t range = MIN(weft_device_get_info(evaluator->device)->max_binding_size, largest_range);
    uint64_t rows = (range - binding_alignment(evaluator)) / sizeof(double);
    if (staged_row_size)
        rows = MIN(rows, (run->on_gpu ? GPU_CHUNK_BYTES : CPU_CHUNK_BYTES) / staged_row_size);
    if (evaluator->tuning.max_rows)
        rows = MIN(rows, evaluator->tuning.max_rows);
    uint64_t multiple = MAX(ROW_MULTIPLE, binding_alignment(evaluator) / sizeof(float));
    return MIN(MAX(rows - rows % multiple, multiple), round_up(run->rows, multiple));
}

/* A GPU has a slot in its staging buffer for each host array, and the host needs room to pack one
 * array at a time. A CPU has its slots in host memory. */
static weft_status prepare_staging(const struct run *run) {
    struct workspace *workspace = run->workspace;
    uint64_t slots_size = 0, packing_size = 0;
    LIST_FOR (i, &run->program->arrays) {
        struct stream *stream = &workspace->streams[i];
        uint64_t size = run->chunk_rows * weft_dtype_size(stream->view.dtype);
        stream->slot = slots_size;
        slots_size += is_staged(run, stream) ? size : 0;
        packing_size = stream->packed ? packing_size : MAX(packing_size, size);
    }
    if (run->on_gpu && slots_size)
        TRY(buffer_reserve(&workspace->device_staging, run->evaluator->device, slots_size));
    return scratch_reserve(&workspace->staging, run->on_gpu ? packing_size : slots_size);
}

/* Rows that one launch takes. */
struct chunk {
    uint64_t first, rows;
};

/* Where the chunk's rows are consecutive in host memory. */
static char *host_rows(const struct run *run, const struct stream *stream, struct chunk chunk) {
    if (stream->packed)
        return (char *)stream->view.data + chunk.first * weft_dtype_size(stream->view.dtype);
    return (char *)run->workspace->staging.bytes + (run->on_gpu ? 0 : stream->slot);
}

static weft_status stage_in(const struct run *run, const struct stream *stream,
                            struct chunk chunk) {
    char *rows = host_rows(run, stream, chunk);
    if (!stream->packed)
        array_gather(&stream->view, chunk.first, chunk.rows, rows);
    if (!run->on_gpu)
        return WEFT_OK;
    return weft_buffer_write(run->workspace->device_staging, stream->slot, rows,
                             chunk.rows * weft_dtype_size(stream->view.dtype));
}

static weft_status stage_out(const struct run *run, const struct stream *stream,
                             struct chunk chunk) {
    char *rows = host_rows(run, stream, chunk);
    if (run->on_gpu)
        TRY(weft_buffer_read(run->workspace->device_staging, stream->slot, rows,
                             chunk.rows * weft_dtype_size(stream->view.dtype)));
    if (!stream->packed)
        array_scatter(&stream->view, chunk.first, chunk.rows, rows);
    return WEFT_OK;
}

static void set_uniform_word(const struct run *run, uint32_t index, uint64_t value) {
    ((uint32_t *)run->workspace->uniform.bytes)[index] = (uint32_t)value;
}

static struct kernel_operand bind_array(const struct run *run, uint32_t array, struct chunk chunk) {
    const struct stream *stream = &run->workspace->streams[array];
    const weft_array *view = &stream->view;
    size_t size = weft_dtype_size(view->dtype);
    /* The last vector may reach past the rows, at most into the buffer's padding. */
    struct kernel_operand operand = {.size = round_up(chunk.rows, run->program->lanes) * size};
    if (view->buffer) {
        operand.buffer = view->buffer;
        operand.offset = view->offset + chunk.first * size;
    } else if (run->on_gpu) {
        operand.buffer = run->workspace->device_staging;
        operand.offset = stream->slot;
    } else {
        operand.host = host_rows(run, stream, chunk);
    }
    if (has_shifts(run->program->access)) {
        uint64_t shift = operand.offset % binding_alignment(run->evaluator);
        operand.offset -= shift;
        operand.size += shift;
        set_uniform_word(run, 1 + array, shift / size);
    }
    return operand;
}

/* Each pool is all the inputs' slots, which come before the output's. */
static void bind_pools(const struct run *run, struct kernel_operand *operands) {
    const struct stream *streams = run->workspace->streams;
    uint32_t output = run->program->arrays.count - 1, pools = run->program->pools.count;
    for (uint32_t i = 0; i < output; i++)
        set_uniform_word(run, 1 + i, streams[i].slot / weft_dtype_size(streams[i].view.dtype));
    for (uint32_t i = 0; i < pools; i++)
        operands[i] =
            (struct kernel_operand){run->workspace->device_staging, .size = streams[output].slot};
    operands[pools] = operands[output];
}

static weft_status bind_uniform(const struct run *run, struct kernel_operand *operand) {
    struct workspace *workspace = run->workspace;
    uint64_t size = run->program->uniform_size;
    *operand = (struct kernel_operand){.host = workspace->uniform.bytes, .size = size};
    if (kernel_is_by_value(run->kernel, 0))
        return WEFT_OK;
    TRY(buffer_reserve(&workspace->device_uniform, run->evaluator->device, size));
    *operand = (struct kernel_operand){.buffer = workspace->device_uniform, .size = size};
    return weft_buffer_write(operand->buffer, 0, workspace->uniform.bytes, size);
}

static weft_status run_chunk(const struct run *run, struct chunk chunk) {
    const struct stream *streams = run->workspace->streams;
    struct kernel_operand *operands = run->workspace->operands;
    uint32_t output = run->program->arrays.count - 1;
    for (uint32_t i = 0; i <= output; i++) {
        if (i != output && is_staged(run, &streams[i]))
            TRY(stage_in(run, &streams[i], chunk));
        operands[1 + i] = bind_array(run, i, chunk);
    }
    if (run->program->access == ACCESS_POOLED)
        bind_pools(run, operands + 1);
    set_uniform_word(run, 0, chunk.rows);
    TRY(bind_uniform(run, &operands[0]));
    uint32_t groups = (uint32_t)divide_up(chunk.rows, run->program->rows_per_workgroup);
    TRY(kernel_launch(run->kernel, operands, (weft_grid){groups, 1, 1}));
    return is_staged(run, &streams[output]) ? stage_out(run, &streams[output], chunk) : WEFT_OK;
}

static weft_status run_rows(struct run *run) {
    TRY(prepare_uniform(run));
    TRY(prepare_streams(run));
    run->chunk_rows = choose_chunk_rows(run);
    TRY(prepare_staging(run));
    for (uint64_t first = 0; first < run->rows; first += run->chunk_rows)
        TRY(run_chunk(run, (struct chunk){first, MIN(run->chunk_rows, run->rows - first)}));
    return WEFT_OK;
}

static weft_status run_straight(const struct evaluator *evaluator, uint64_t rows) {
    struct formula_kernel *kernel;
    TRY(kernel_cache_get(evaluator->kernels, &evaluator->workspace->call, evaluator->device,
                         evaluator_access(evaluator), &kernel));
    struct run run = {evaluator,      evaluator->workspace, kernel->program,
                      kernel->kernel, uses_gpu(evaluator),  rows};
    weft_status status = run_rows(&run);
    formula_kernel_release(kernel);
    return status;
}

/* Computes the whole result before any of the output changes. */
static weft_status run_by_copy(const struct evaluator *evaluator, uint64_t rows) {
    struct workspace *workspace = evaluator->workspace;
    struct call *call = &workspace->call;
    const weft_array *output = call->arrays[call_output_index(call)];
    struct row_order order = order_of(output);
    weft_array view, result = *output;
    order_view(&order, output, &view);
    if (output->buffer && !array_is_packed(&view))
        return refuse_device_layout(call, call_output_index(call));
    uint64_t size = weft_dtype_size(output->dtype);
    for (uint32_t i = order.rank; i--; size *= view.shape[i])
        result.strides[order.axes[i]] = (int64_t)size;
    TRY(scratch_reserve(&workspace->result, size));
    result.flags = 0;
    result.data = workspace->result.bytes;
    result.buffer = NULL;
    result.offset = 0;

    call->arrays[call_output_index(call)] = &result;
    weft_status status = run_straight(evaluator, rows);
    call->arrays[call_output_index(call)] = output;
    TRY(status);
    if (output->buffer)
        return weft_buffer_write(output->buffer, output->offset, result.data, size);
    array_scatter(&view, 0, rows, result.data);
    return WEFT_OK;
}

weft_status evaluator_run(const struct evaluator *evaluator) {
    const struct call *call = &evaluator->workspace->call;
    const weft_array *output = call->arrays[call_output_index(call)];
    uint64_t rows = weft_array_get_count(output);
    if (!rows)
        return WEFT_OK;
    if (overlaps_itself(output))
        return FAIL(WEFT_ERROR_ARGUMENT, "the output: its strides let its elements overlap");
    return output_disturbs_inputs(call) ? run_by_copy(evaluator, rows)
                                        : run_straight(evaluator, rows);
}
