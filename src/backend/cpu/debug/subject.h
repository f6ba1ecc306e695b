/* What the debugger keeps of a kernel that it watches. */
#ifndef WEFT_CPU_SUBJECT_H
#define WEFT_CPU_SUBJECT_H

#include "compiler/ir/ir.h"

struct watched_variable {
    const weft_type *type;
    enum ir_space space;
    bool can_race; /* it is written, and not by atomics alone */
    unsigned cell_shift;
};

struct subject {
    const struct source *source;
    const char *entry;
    const struct ir_probe *probes;
    uint32_t probe_count;
    const struct watched_variable *variables; /* those of IR_PROBE_ACCESS are filled in */
    uint32_t variable_count, binding_count;
};

/* Copies what does not lie in the kernel's module. */
struct subject *subject_create(struct arena *arena, const struct ir_kernel *kernel);

#endif
