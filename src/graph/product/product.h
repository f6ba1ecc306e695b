/* Batched matrix products of strided arrays, by weft's own kernels or by a vendor's library.
 *
 * A product is planned from shapes, strides and types alone, and recorded once it has memory. */
#ifndef WEFT_GRAPH_PRODUCT_PRODUCT_H
#define WEFT_GRAPH_PRODUCT_PRODUCT_H

#include "base/arena.h"
#include "plan/limits.h"
#include "weft/array.h"
#include "weft/batch.h"

/* The arrays of a product, in order. The epilogue's operands follow from PRODUCT_OPERANDS on. */
enum { PRODUCT_A, PRODUCT_B, PRODUCT_RESULT, PRODUCT_OPERANDS };
enum { PRODUCT_MOST_OPERANDS = 8, PRODUCT_MOST_KERNELS = 2 };

/* result[..., i, j] = epilogue(the sum over l of a[..., i, l] * b[..., l, j], operands[..., i, j])
 *
 * All arrays have one rank, of 2 or more, and the same leading sizes: an axis is broadcast by a
 * stride of 0, and transposed by swapping. Sizes may be 0. Offsets and strides are multiples of the
 * element's size, and strides may be negative. The result's elements are distinct and overlap no
 * other array, except that it may be an operand, element for element.
 *
 * `a` and `b` each have the type `dtype`, or f16 when that is f32. Without an epilogue the same
 * goes for the result. f16 needs no feature of the device. */
struct product {
    weft_dtype dtype; /* of the sums: f32, f64, i32, u32, i64 or u64. Integers wrap. */
    const weft_array *arrays;
    uint32_t operand_count;

    /* NULL, or declarations for a module that enables weft_precise, among them
     *
     *   fn epilogue(sum: S, operand_0: T0, operand_1: T1, ...) -> R
     *
     * in the register types of formula/node_wgsl.h, for `dtype`, the operands and the result, which
     * may have any types. Every other name starts with "op_" or "epilogue_". */
    const char *epilogue;

    /* 0, or what product_panel() gave. Then `b` is one matrix, described as if in consecutive rows,
     * but cut into panels of this many columns that lie one after another, each by rows. */
    uint32_t panel;
};

struct product_target {
    weft_device *device;
    const struct limits *limits; /* that the kernels and bindings keep to */
    bool as_gpu;                 /* use the kernels that suit a GPU, even on a CPU */
    bool own_kernels;            /* use no vendor's library. Also WEFT_BLAS=0. */
};

struct product_plan {
    const char *method;    /* for reports: "cuBLAS", "OpenBLAS", "tiles 64 x 64", "vector" */
    uint64_t scratch_size; /* in bytes; in use only during the product's own steps */
    uint32_t step_count;   /* how many steps product_record() adds to a batch */
    uint32_t kernel_count;
    const char *kernels[PRODUCT_MOST_KERNELS]; /* their WGSL */
    const struct product_recipe *recipe;
};

/* The panels in which a constant `b` of k by n is best kept, for products with `rows` results in a
 * column, all batches counted. 0: in rows. */
uint32_t product_panel(const struct product_target *target, weft_dtype dtype, uint64_t rows,
                       uint64_t k, uint64_t n);

/* Whether the fastest method takes the epilogue into its kernel. If not, plan the product without
 * it, and run it as a kernel of its own. Reads `operand_count` but not the epilogue's text, and
 * assumes that there is one. */
bool product_fuses(const struct product_target *target, const struct product *product);

/* Compiles nothing and takes no memory of the device. Of each array's place it reads only the
 * offset's remainder by 16. Runs under arena_run(); the plan lives in the arena, and points to
 * nothing of `product`. Fails with WEFT_ERROR_UNSUPPORTED for what is past the limits. */
const struct product_plan *product_plan(struct arena *arena, const struct product_target *target,
                                        const struct product *product);

/* Compiles one of a plan's kernels into the device's cache, as product_record() otherwise does.
 * Several threads may call it at once. The caller releases the kernel. */
weft_status product_compile(const struct product_plan *plan, uint32_t index,
                            weft_kernel **out_kernel);

/* A byte in a buffer. */
struct product_place {
    weft_buffer *buffer;
    uint64_t offset;
};

/* Adds the product's steps to a batch of the plan's device. `places` has each array's first
 * element, with the remainder by 16 that was planned, counted in buffer_root(). `scratch` is at a
 * multiple of 256 bytes, and is not read if the plan needs none. */
weft_status product_record(const struct product_plan *plan, weft_batch *batch,
                           const struct product_place *places, struct product_place scratch);

#endif
