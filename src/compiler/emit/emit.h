/* The emitters. Each takes a kernel that compiler.c has prepared for it. */
#ifndef WEFT_EMIT_EMIT_H
#define WEFT_EMIT_EMIT_H

#include "compiler/compiler.h"
#include "compiler/emit/gpu_dialect.h"

const char *emit_gpu(struct arena *arena, const struct ir_kernel *kernel,
                     const struct gpu_dialect *dialect);

/* With no `bindings`, the text is for a browser. */
const char *emit_wgsl(struct arena *arena, const struct ir_kernel *kernel,
                      const enum webgpu_binding *bindings);

struct spirv_code emit_spirv(struct arena *arena, const struct ir_kernel *kernel,
                             const struct spirv_target *target);

struct host_code emit_host(struct arena *arena, const struct gang_kernel *gang_kernel,
                           unsigned vector_bytes);

#endif
