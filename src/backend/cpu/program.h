/* A kernel as the interpreter runs it. */
#ifndef WEFT_CPU_PROGRAM_H
#define WEFT_CPU_PROGRAM_H

#include "backend/cpu/instruction_set.h"
#include "compiler/lanes/gang_kernel.h"

struct program {
    const struct step *steps;
    const struct step *finish; /* to run once after the last gang */
    /* For each register, its constant, or else where its home is in scratch memory. */
    const struct program_register {
        const char *constant;
        uint64_t home;
    } * registers;
    uint32_t register_count;
    uint64_t registers_at; /* where the struct regs are in scratch memory */
    uint64_t scratch_bytes;
    const char *all_true, *all_false;
    const char *tables;
    struct gang_layout layout; /* with the lanes that it runs at once */
    uint32_t threads, workgroup_bytes, subgroup_size;
};

/* The program lives in `kept`. `arena` is for the work, and both must be running. */
struct program assemble_program(struct arena *kept, struct arena *arena,
                                const struct ir_kernel *cpu_kernel,
                                const struct instruction_set *set);

/* Does what a launch_function does. */
void run_program(const struct program *program, const struct launch *launch, char *scratch,
                 const unsigned first[3], unsigned count, struct watcher *watcher);

#endif
