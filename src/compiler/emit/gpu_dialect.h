/* What tells CUDA, HIP and OpenCL C apart, for the one emitter that writes them all.
 *
 * Besides what c_writer.h asks for, a prelude defines u16, and usize, which holds an address.
 * In the patterns below, $0 and so on stand for what the comment lists, in that order. */
#ifndef WEFT_EMIT_GPU_DIALECT_H
#define WEFT_EMIT_GPU_DIALECT_H

#include "compiler/emit/c_writer.h"

struct gpu_dialect {
    const char *prelude;
    const char *no_contraction; /* follows it in a precise kernel, unless the spellings see to it */
    struct c_dialect c;
    const char *library_call; /* a function of floats: a c_spelling's text, less the operands */

    const char *head;          /* of the kernel, up to its parameters: threads, name */
    const char *buffer;        /* a parameter: "const " or nothing, `unaliased` or nothing, name */
    const char *by_value;      /* a parameter: name, bytes */
    const char *by_value_type; /* declares its type beforehand, where that is needed */
    const char *unaliased;
    bool takes_offsets; /* a buffer's parameter points to its start, and not to the bound range */
    const char *local_index, *group_id[3];
    /* From IR_SUBGROUP_LANE on, or NULL where pass_expand_inputs() has computed them. */
    const char *subgroup_inputs[4];

    /* Memory is declared as bytes, aligned to 16, and accessed by type. */
    const char *storage; /* a variable: name, bytes */
    const char *table;   /* a constant one: name, bytes, their values */
    const char *shared;  /* what precedes a workgroup's variable */
    /* Past this, the workgroup's memory is CUDA's dynamic kind. 0 for no limit. */
    uint32_t static_shared_limit;
    const char *vector;      /* a type: scalar, 2 or 4 */
    const char *make_vector; /* type, components */
    const char *zero;        /* initialises a scalar or a vector */

    /* Each row's `op` is an ir_atomic, and its `types` are those of the value. */
    struct c_spellings atomics;

    const char *barrier, *storage_barrier;
    /* One that some invocations may miss, or NULL if none is left by the time code is emitted. */
    const char *partial_barrier;

    /* Subgroup operations. With `masks_lanes`, they are told which lanes take part. */
    bool masks_lanes;
    const char *ballot, *first; /* mask, value */
    const char *shuffle;        /* mask, value, lane */
    /* mask, value, the IR's name for the operation and for how it combines, type, identity, and
     * x and y combined */
    const char *combine;
};

extern const struct gpu_dialect cuda_dialect, hip_dialect, opencl_dialect;

#endif
