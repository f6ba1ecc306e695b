/* The interpreter's subgroup operations. A subgroup is a run of neighbouring lanes. */
#include "backend/cpu/machine.h"
#include "compiler/ir/fold.h"
#include "compiler/lanes/gang_kernel.h"

#include <string.h>

enum { MASK_ARG = 2 };

struct subgroup {
    const struct step *step;
    uint32_t size;
    uint64_t active; /* a bit for each lane */
    uint64_t values[LARGEST_SUBGROUP], sources[LARGEST_SUBGROUP], results[LARGEST_SUBGROUP];
};

static uint64_t read_lane(const struct step *step, const struct machine *m, unsigned arg,
                          size_t size, uint32_t lane) {
    const char *at = m->regs[step->args[arg]].at + step->varies[arg] * size * lane;
    uint32_t narrow;
    uint64_t wide;
    memcpy(size == sizeof wide ? (void *)&wide : &narrow, at, size == sizeof wide ? 8 : 4);
    return size == sizeof wide ? wide : narrow;
}

static const struct step *each_subgroup(const struct step *step, struct machine *m,
                                        void (*apply)(struct subgroup *group)) {
    size_t size = register_bits(step->type) / 8;
    struct subgroup group = {step, m->inputs[IR_SUBGROUP_SIZE]};
    for (uint32_t first = 0; first < m->lanes; first += group.size) {
        uint32_t count = MIN(m->lanes - first, group.size);
        group.active = 0;
        for (uint32_t i = 0; i < count; i++) {
            group.values[i] = read_lane(step, m, 0, size, first + i);
            group.sources[i] = read_lane(step, m, 1, 4, first + i);
            group.active |= (read_lane(step, m, MASK_ARG, 4, first + i) & 1) << i;
        }
        if (group.active)
            apply(&group);
        char *to = claim(m, step->result) + first * size;
        for (uint32_t i = 0; i < count; i++, to += size) {
            uint32_t narrow = (uint32_t)group.results[i];
            memcpy(to, size == 8 ? (void *)&group.results[i] : &narrow, size == 8 ? 8 : 4);
        }
    }
    return step + 1;
}

static void give_all(struct subgroup *group, uint64_t value) {
    for (unsigned i = 0; i < group->size; i++)
        group->results[i] = value;
}

static void ballot(struct subgroup *group) {
    uint64_t votes = 0;
    for (unsigned i = 0; i < group->size; i++)
        votes |= (group->values[i] & 1) << i;
    give_all(group, (uint32_t)((votes & group->active) >> 32 * group->step->detail));
}

static void shuffle(struct subgroup *group) {
    for (unsigned i = 0; i < group->size; i++)
        group->results[i] = group->values[group->sources[i] % group->size];
}

static void first(struct subgroup *group) {
    give_all(group, group->values[__builtin_ctzll(group->active)]);
}

/* Leaves in each result the combination of the active lanes below it, and returns that of all. */
static uint64_t combine_in_order(struct subgroup *group) {
    enum ir_op op = (enum ir_op)group->step->detail;
    weft_dtype type = group->step->type;
    uint64_t total = ir_identity(op, type);
    for (unsigned i = 0; i < group->size; i++) {
        group->results[i] = total;
        if (group->active >> i & 1)
            total = ir_fold(op, type, type, (uint64_t[]){total, group->values[i]});
    }
    return total;
}

static void reduce(struct subgroup *group) {
    give_all(group, combine_in_order(group));
}

static void exclusive_scan(struct subgroup *group) {
    combine_in_order(group);
}

static void inclusive_scan(struct subgroup *group) {
    uint64_t total = combine_in_order(group);
    memmove(group->results, group->results + 1, (group->size - 1) * sizeof total);
    group->results[group->size - 1] = total;
}

#define SUBGROUP_OPS(X)                                                                            \
    X(BALLOT, ballot)                                                                              \
    X(SHUFFLE, shuffle)                                                                            \
    X(FIRST, first)                                                                                \
    X(REDUCE, reduce)                                                                              \
    X(INCLUSIVE_SCAN, inclusive_scan)                                                              \
    X(EXCLUSIVE_SCAN, exclusive_scan)

#define DEFINE_STEP(OP, name)                                                                      \
    static const struct step *step_##name(const struct step *step, struct machine *m) {            \
        return each_subgroup(step, m, name);                                                       \
    }
SUBGROUP_OPS(DEFINE_STEP)

step_function *find_subgroup_step(enum ir_op op) {
#define FIND_STEP(OP, name) [IR_##OP - IR_BALLOT] = step_##name,
    static step_function *const steps[] = {SUBGROUP_OPS(FIND_STEP)};
    return steps[op - IR_BALLOT];
}
