/* SPIR-V 1.5 for Vulkan 1.2: what a device tells the compiler, and how to launch the result. */
#ifndef WEFT_COMPILER_SPIRV_CODE_H
#define WEFT_COMPILER_SPIRV_CODE_H

#include "base/common.h"

#define SPIRV_KERNEL_NAME "main"

/* What the code may use besides the kernel's `device_features`. */
struct spirv_target {
    uint32_t max_push_bytes;
    /* Buffers past this many are reached by their device address. One more descriptor may be
     * needed, for the arguments. */
    uint32_t max_descriptors;
    bool float_atomics;    /* load, store, exchange and add of f32, in buffers and workgroups */
    bool half_conversions; /* f16 values, whose float controls below are apart from f32's */
    bool is_llvmpipe;

    /* The float controls on offer, each as the sum of the widths that have it: 16, 32 and 64. */
    uint8_t keeps_specials, keeps_subnormals, rounds_to_nearest;
    uint8_t cannot_flush; /* the widths whose subnormals are safe with no control */
};

enum spirv_passing { SPIRV_STORAGE_BUFFER, SPIRV_UNIFORM_BUFFER, SPIRV_BY_ADDRESS, SPIRV_BY_VALUE };

static inline bool spirv_is_descriptor(enum spirv_passing passing) {
    return passing <= SPIRV_UNIFORM_BUFFER;
}

/* Offsets are in bytes, within the arguments. */
struct spirv_binding {
    enum spirv_passing passing;
    uint32_t offset, size;  /* of its 64-bit address, or of its value */
    uint32_t length_offset; /* of its ir_runtime_length(), a u32; 0 if its type has none */
};

/* The arguments start with the first workgroup of the launch, and the counts of the whole grid.
 * Their bytes that nothing here names must be zero. */
enum { SPIRV_BASE_OFFSET = 0, SPIRV_GRID_OFFSET = 12, SPIRV_FIXED_BYTES = 24 };

/* Workgroups are one-dimensional. The descriptors are in set 0, numbered from 0 in the order of
 * the bindings that have one, and their ranges must be rounded up to 16 bytes. The arguments are
 * push constants, or else a storage buffer with the next number. */
struct spirv_code {
    const uint32_t *words;
    size_t word_count;
    const struct spirv_binding *bindings; /* one for each of the entry's */
    uint32_t descriptor_count;            /* without that of the arguments */
    uint32_t argument_bytes;
    bool pushes_arguments;
    uint64_t workgroup_bytes; /* which emulation may have raised */
};

#endif
