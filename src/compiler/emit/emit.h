/* The emitters. Each takes a kernel that compiler.c has prepared for it. */
#ifndef WEFT_EMIT_EMIT_H
#define WEFT_EMIT_EMIT_H

#include "compiler/compiler.h"

const char *emit_cuda(struct arena *arena, const struct ir_kernel *kernel);

struct host_code emit_host(struct arena *arena, const struct gang_kernel *gang_kernel,
                           unsigned vector_bytes);

#endif
