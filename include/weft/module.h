/* WGSL modules: checking, reflection and translation. No device is needed. */
#ifndef WEFT_MODULE_H
#define WEFT_MODULE_H

#include "core.h"

typedef struct weft_module weft_module;

typedef struct weft_module_options {
    size_t struct_size;
    const char *name; /* the file name in diagnostics; default "<wgsl>" */
    size_t length;    /* the source's bytes; default: up to its NUL */
    bool strict;      /* accept only what a browser takes: no extensions, WebGPU's default limits */
} weft_module_options;

typedef enum weft_type_kind {
    WEFT_TYPE_SCALAR = 1,
    WEFT_TYPE_ATOMIC = 2,
    WEFT_TYPE_VECTOR = 3,
    WEFT_TYPE_MATRIX = 4,
    WEFT_TYPE_ARRAY = 5,
    WEFT_TYPE_STRUCT = 6
} weft_type_kind;

typedef struct weft_type weft_type;

typedef struct weft_field {
    const char *name;
    uint64_t offset;
    const weft_type *type;
} weft_field;

/* A type and its layout in memory. */
struct weft_type {
    weft_type_kind kind;
    weft_dtype dtype; /* the one scalar type that it consists of, or none if it mixes several */
    const char *name; /* as WGSL spells it */
    uint64_t size;    /* in bytes; a runtime-sized array counts as one element */
    uint64_t align;
    uint64_t count;                  /* components, columns, elements or fields; 0: runtime-sized */
    uint64_t stride;                 /* bytes between components, columns or elements */
    const weft_type *element;        /* of a vector, matrix (its column) or array */
    const weft_field *const *fields; /* of a struct */
};

/* A storage or uniform variable. */
typedef struct weft_binding {
    const char *name;
    uint32_t group, binding;
    bool uniform;
    bool writable;
    const weft_type *type; /* a buffer bound here holds type->size bytes at least */
} weft_binding;

typedef struct weft_entry {
    const char *name;
    uint32_t workgroup_size[3]; /* 0 where it needs an override that has no default */
    size_t binding_count;
    const weft_binding *const *bindings; /* those that it uses, in the order of the source */
} weft_entry;

typedef struct weft_override {
    const char *name;
    int32_t id; /* its @id, or -1 */
    weft_dtype dtype;
    bool has_default;
} weft_override;

typedef struct weft_module_info {
    size_t entry_count;
    const weft_entry *const *entries; /* the compute entry points */
    size_t binding_count;
    const weft_binding *const *bindings;
    size_t override_count;
    const weft_override *const *overrides;
    size_t warning_count;
    const weft_diagnostic *const *warnings;
    bool prints; /* it calls debugPrintf: see weft_device_read_prints() */
} weft_module_info;

/* A value for an `override`, named as in the source or by its @id in decimal. */
typedef struct weft_constant {
    const char *name;
    double value;
} weft_constant;

/* Which kernel to make of a module. */
typedef struct weft_kernel_options {
    size_t struct_size;
    const char *entry; /* default: the only compute entry point */
    const weft_constant *constants;
    size_t constant_count;
    bool unchecked; /* leave out bounds checks: an index out of range is then undefined behaviour */
} weft_kernel_options;

/* Parses and validates WGSL. The source is copied. */
WEFT_API weft_status weft_module_create(const char *source, const weft_module_options *options,
                                        weft_module **out_module);

WEFT_API void weft_module_release(weft_module *module);

/* Valid while the module lives. */
WEFT_API const weft_module_info *weft_module_get_info(const weft_module *module);

/* Translates one kernel for `target`: "spirv", "cuda", "hip", "opencl", "wgsl", "c" or "ir". The
 * caller gives *out_code to weft_free(). It is followed by a NUL, which *out_size (optional) does
 * not count. SPIR-V is binary, so its size is needed. */
WEFT_API weft_status weft_module_translate(const weft_module *module, const char *target,
                                           const weft_kernel_options *options, char **out_code,
                                           size_t *out_size);

#endif
