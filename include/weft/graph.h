/* Tensor graphs: described once, compiled for a device, and run many times.
 *
 *     weft_graph *graph;
 *     weft_tensor x, w, y;
 *     weft_graph_create(&graph);
 *     weft_graph_input(graph, "x", WEFT_F32, 2, (uint64_t[]){8, 384}, &x);
 *     weft_graph_constant(graph, &weights, &w);
 *     weft_graph_call(graph, "matmul", (weft_tensor[]){x, w}, 2, NULL, &y);
 *     weft_graph_call(graph, "gelu", &y, 1, NULL, &y);
 *     weft_graph_output(graph, "y", y);
 *     weft_graph_compile(graph, NULL, NULL, &program);
 *     weft_program_run(program, &input, 1, &output, 1); */
#ifndef WEFT_GRAPH_H
#define WEFT_GRAPH_H

#include "array.h"
#include "job.h"
#include "kernel.h"

/* One thread at a time may use a graph. A call that is refused leaves it usable. */
typedef struct weft_graph weft_graph;

/* A value in one graph: an array of any dtype, with up to WEFT_MAX_TENSOR_RANK axes. */
typedef uint64_t weft_tensor;

enum { WEFT_MAX_TENSOR_RANK = 8 };

WEFT_API weft_status weft_graph_create(weft_graph **out_graph);
WEFT_API void weft_graph_release(weft_graph *graph);

/* Names are copied. Those of inputs differ, and so do those of outputs. */
WEFT_API weft_status weft_graph_input(weft_graph *graph, const char *name, weft_dtype dtype,
                                      uint32_t rank, const uint64_t *shape,
                                      weft_tensor *out_tensor);
WEFT_API weft_status weft_graph_output(weft_graph *graph, const char *name, weft_tensor tensor);

/* Copies a host array, or takes a plain number, which has the precision of the tensors it meets. */
WEFT_API weft_status weft_graph_constant(weft_graph *graph, const weft_array *array,
                                         weft_tensor *out_tensor);

/* Each operation reads the fields that are listed for it below. Lists are copied. A negative axis
 * counts from the last. */
typedef struct weft_op_options {
    size_t struct_size;
    const char *name; /* of the node, in errors and reports; default: its operation and number */
    const int32_t *axes;
    size_t axis_count;
    const int64_t *shape; /* of the result */
    size_t rank;
    const int64_t *starts, *ends, *steps; /* one for each of `axes` */
    const int64_t *before, *after;        /* likewise */
    const char *equation;
    double epsilon; /* default 1e-5 */
    double base;    /* default 10000 */
    weft_dtype dtype;
    int32_t ddof, decimals;
    uint32_t stride, dilation, groups; /* default 1 */
    uint32_t padding;
    bool keepdims, transpose_a, transpose_b, interleaved, approximate, accumulate;
} weft_op_options;

/* Adds an operation, and infers its type and shape by NumPy 2's rules. Operands in [] may be left
 * off the end. Where one axis is wanted, `axes` has one item, or none for the default.
 *
 *   any function of formulas   operators by NumPy's names, such as "add"; decimals
 *   any reduction of formulas  x: axes (default all), keepdims, ddof
 *   relu, silu, sigmoid        x
 *   gelu                       x: approximate (by tanh)
 *   cast                       x: dtype
 *   matmul                     a, b: transpose_a, transpose_b (of the last two axes)
 *   einsum                     any number: equation
 *   softmax                    x: an axis (default -1)
 *   layer_norm, rms_norm       x, [scale, [bias]]: axes (default -1), epsilon
 *   batch_norm                 x, mean, variance, [scale, [bias]]: an axis (default 1), epsilon
 *   rotary                     x (..., tokens, width), [positions, which broadcast to
 *                              (..., tokens); default 0, 1, ...]: base, interleaved (or else the
 *                              halves pair up)
 *   conv1d                     x (batch, channels, length), weights (outputs, channels / groups,
 *                              taps), [bias]: stride, padding, dilation, groups
 *   gather                     x, indices: an axis (default 0); as numpy.take()
 *   scatter                    x, indices, updates (which broadcast to the shape that gather
 *                              gives): an axis (default 0), accumulate. Updates apply in the order
 *                              of the indices.
 *   concat                     any number: an axis (default 0)
 *   slice                      x: axes (NULL: the first axis_count), starts, ends, steps; as in
 *                              Python, and NULL is Python's default
 *   pad                        x, [value; default 0]: axes (as for slice), before, after
 *   reshape                    x: shape, in which one size may be -1
 *   transpose                  x: axes (default: reversed)
 *   broadcast                  x: shape
 *
 * A negative index counts from the end. One that is still out of range gathers 0 and scatters
 * nothing. */
WEFT_API weft_status weft_graph_call(weft_graph *graph, const char *operation,
                                     const weft_tensor *operands, size_t operand_count,
                                     const weft_op_options *options, weft_tensor *out_tensor);

/* Cuts a tensor along an axis into `count` parts of these sizes, or with NULL of equal sizes. */
WEFT_API weft_status weft_graph_split(weft_graph *graph, weft_tensor tensor, int32_t axis,
                                      const uint64_t *sizes, size_t count, weft_tensor *out_parts);

/* A WGSL variable, and the tensor whose elements it starts with, in C order. */
typedef struct weft_tensor_argument {
    const char *name;
    weft_tensor tensor;
} weft_tensor_argument;

/* Adds a dispatch of the caller's own kernel; the graph keeps the module alive. Each binding that
 * the entry point uses needs an argument. For each argument, `out_tensors` gets what the variable
 * holds afterwards. The tensors that were given do not change, so for a variable that is only
 * written, give a zero that is broadcast to the shape. */
WEFT_API weft_status weft_graph_dispatch(weft_graph *graph, weft_module *module,
                                         const weft_kernel_options *options,
                                         const weft_tensor_argument *arguments,
                                         size_t argument_count, weft_grid groups,
                                         weft_tensor *out_tensors);

/* Sets the tensor's dtype and shape, with the strides of consecutive elements and no memory. A
 * plain number has WEFT_ARRAY_NUMBER. */
WEFT_API weft_status weft_graph_describe(const weft_graph *graph, weft_tensor tensor,
                                         weft_array *out_array);

/* A graph compiled for a device, with all its memory. One thread at a time may use it. */
typedef struct weft_program weft_program;

typedef struct weft_program_options {
    size_t struct_size;
    bool unoptimized;  /* without the passes: nothing is folded, shared or fused */
    bool own_products; /* weft's kernels for matrix products, even if there is a vendor's library */
    /* Stores f32 constants that feed matrix products as f16, if the device has f16. Sums stay f32.
     */
    bool half_weights;
} weft_program_options;

/* Chooses the device, plans the memory, holds it against the budget, and blocks while the kernels
 * compile. The program does not depend on the graph. With a plan in `job`, it adds a step to that
 * and gives no program. */
WEFT_API weft_status weft_graph_compile(weft_graph *graph, const weft_program_options *options,
                                        const weft_job_options *job, weft_program **out_program);

/* Safe while the program is still running. */
WEFT_API void weft_program_release(weft_program *program);

/* Runs the graph, and neither compiles nor allocates after the first time. Operands have their
 * tensor's dtype and shape. In host memory they may have any strides; in a buffer of the program's
 * device they are consecutive. An input that is not given keeps its value from the last run. The
 * outputs are any of the graph's, by name or with NULL for the last.
 *
 * Host arrays are no longer in use when the call returns. If no output is on the host, it may
 * return before the work has finished; later reads and dispatches on the device see its result. */
WEFT_API weft_status weft_program_run(weft_program *program, const weft_operand *inputs,
                                      size_t input_count, const weft_operand *outputs,
                                      size_t output_count);

/* One launch, or one call of a vendor's library. */
typedef struct weft_program_step {
    const char *kind;   /* "map", "rows", "product", "scatter", "dispatch", ... */
    const char *nodes;  /* the names of those that it computes, with ", " between */
    const char *wgsl;   /* NULL if it is not a kernel that weft wrote */
    const char *method; /* of a product: "cuBLAS", "OpenBLAS", or which of weft's own; else NULL */
    double seconds;     /* 0 until weft_program_measure() */
} weft_program_step;

typedef struct weft_program_info {
    weft_device *device;
    size_t input_count, output_count;
    const weft_operand *const *inputs, *const *outputs; /* as weft_graph_describe() gives them */
    size_t step_count;
    const weft_program_step *const *steps;
    size_t kernel_count;         /* distinct ones */
    uint64_t peak_bytes;         /* all that it holds: constants, inputs and outputs too */
    uint64_t intermediate_bytes; /* the blocks for intermediates */
    uint64_t live_bytes;         /* the largest set of intermediates that is live at once */
} weft_program_info;

/* Valid while the program lives. */
WEFT_API const weft_program_info *weft_program_get_info(const weft_program *program);

/* Runs the steps one by one on the last run's inputs, and sets each one's `seconds`. Blocks. */
WEFT_API weft_status weft_program_measure(weft_program *program);

#endif
