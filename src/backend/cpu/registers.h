/* Gives the values and locals of a gang kernel the interpreter's registers. Few registers, reused
 * soon, keep a gang's work in the first-level cache. */
#ifndef WEFT_CPU_REGISTERS_H
#define WEFT_CPU_REGISTERS_H

#include "compiler/lanes/gang_kernel.h"

enum register_class { REGISTER_CONSTANT, REGISTER_UNIFORM, REGISTER_NARROW, REGISTER_WIDE };

struct register_info {
    enum register_class class;
    ir_value constant; /* a constant or the gang's lane numbers; 0 for zeros */
};

struct register_plan {
    LIST(struct register_info) registers; /* the first holds zeros */
    /* For each instruction, the register of its result; for a set, of its local. A bitcast or get
     * that needs no step has its operand's or its local's. */
    uint32_t *of_value;
    uint32_t *of_local;
    bool *in_place; /* for each load and set; see struct step */
};

struct register_plan plan_registers(struct arena *arena, const struct gang_kernel *gang);

#endif
