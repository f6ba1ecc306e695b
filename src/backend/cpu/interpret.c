/* Runs a program over part of a grid. */
#include "backend/cpu/debug/watch.h"

#include <string.h>

static void run_gang(const struct program *program, struct machine *m, uint32_t active) {
    m->inputs[IR_GANG_ACTIVE] = active;
    m->lanes = (uint32_t)round_up(active, LANE_MULTIPLE);
    for (const struct step *step = program->steps; step;)
        step = step->run(step, m);
}

void run_program(const struct program *program, const struct launch *launch, char *scratch,
                 const unsigned first[3], unsigned count, struct watcher *watcher) {
    struct machine m = {
        .regs = (struct reg *)(void *)(scratch + program->registers_at),
        .launch = launch,
        .scratch = scratch,
        .all_true = program->all_true,
        .all_false = program->all_false,
        .watcher = watcher,
        .inputs[IR_SUBGROUP_SIZE] = program->subgroup_size,
    };
    for (uint32_t i = 0; i < program->register_count; i++)
        m.regs[i] =
            (struct reg){program->registers[i].constant, scratch + program->registers[i].home};
    uint32_t *id = &m.inputs[program->layout.flat ? IR_GLOBAL_ID : IR_GROUP_ID];
    memcpy(id, first, 3 * sizeof *id);
    memcpy(&m.inputs[IR_GROUP_COUNT], launch->group_count, sizeof launch->group_count);

    for (uint32_t units = 1; count; count -= units, id[program->layout.axis] += units) {
        if (watcher && !watch_gang(watcher, &m))
            break;
        if (program->layout.flat) {
            /* An odd end is a gang of its own, so that the one before it needs no mask. */
            units = MIN(count, program->layout.lanes);
            units -= units > LANE_MULTIPLE ? units % LANE_MULTIPLE : 0;
            run_gang(program, &m, units);
        } else {
            memset(scratch, 0, program->workgroup_bytes);
            run_gang(program, &m, program->threads);
        }
    }
    program->finish->run(program->finish, &m);
}
