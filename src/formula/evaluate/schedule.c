/* Splitting a call into passes: the reductions level by level, the checks, the outputs, and copies
 * of those outputs that had to wait until the inputs were read. */
#include "formula/evaluate/overlap.h"
#include "formula/evaluate/program.h"

#include "base/error.h"

static weft_status add_temporary(struct program *program, uint32_t id,
                                 const weft_array **out_array) {
    weft_array *array = &program->temporaries[program->temporary_count++];
    *out_array = array;
    *array = (weft_array){dag_node(program->dag, id)->dtype};
    return weft_array_set_shape(array, program->shapes[id]->rank, program->shapes[id]->shape);
}

static weft_status add_pass(struct program *program, enum body_kind kind, uint32_t roots,
                            struct pass pass) {
    TRY(program_body(program, kind, roots, &pass.body));
    program->passes[program->pass_count++] = pass;
    return WEFT_OK;
}

static void list_targets(struct program *program) {
    const struct typed_formula *typed = program->typed;
    struct target *target = program->targets;
    for (uint32_t i = 0; i < typed->output_count; i++) {
        const weft_array *array = &program->call->outputs[i].array;
        *target++ =
            (struct target){typed->outputs[i].node, array, array, !weft_array_get_count(array)};
    }
    for (uint32_t i = 0; i < typed->check_count; i++) {
        weft_array *array = &program->check_arrays[i];
        *array = (weft_array){WEFT_BOOL, .data = &program->check_values[i]};
        *target++ = (struct target){typed->checks[i].node, array, array};
    }
}

/* Whether writing the array may change an input. `in_step` says that each element is written by the
 * thread that is last to read it. */
static bool disturbs_inputs(const struct program *program, const weft_array *array, bool in_step) {
    LIST_FOR (i, &program->inputs) {
        const weft_array *input = program->places[program->inputs.items[i]];
        if (input && may_overlap(input, array) && !(in_step && same_elements(input, array)))
            return true;
    }
    return false;
}

/* The one target that a reduction can be written straight to, or NULL. No output changes before the
 * checks have passed. */
static struct target *sole_target(const struct program *program, uint32_t id) {
    struct target *found = NULL;
    for (uint32_t i = 0; i < program->target_count; i++) {
        struct target *target = &program->targets[i];
        if (target->node != id)
            continue;
        if (found || (program->typed->check_count && i < program->typed->output_count))
            return NULL;
        found = target;
    }
    return found && !program->is_operand[id] && !disturbs_inputs(program, found->array, false)
               ? found
               : NULL;
}

static weft_status place_reduction(struct program *program, uint32_t id) {
    struct target *target = sole_target(program, id);
    if (!target)
        return add_temporary(program, id, &program->places[id]);
    target->scheduled = true;
    program->places[id] = target->array;
    return WEFT_OK;
}

static struct pass pass_of(const struct program *program, uint32_t reduction) {
    const struct node *node = dag_node(program->dag, reduction);
    return (struct pass){.shape = program->shapes[node->operands[0]],
                         .reduced = program_reduced_axes(program, node)};
}

/* Takes along the later reductions of its level that run over the same axes of the same shape. */
static weft_status schedule_reduction(struct program *program, uint32_t position) {
    const uint32_t *ids = program->reductions.items;
    struct pass pass = pass_of(program, ids[position]);
    uint32_t count = 0;
    for (uint32_t i = position; i < program->reductions.count && count < BODY_MAX_REDUCTIONS &&
                                program->levels[ids[i]] == program->levels[ids[position]];
         i++) {
        struct pass other = pass_of(program, ids[i]);
        if (program->places[ids[i]] || other.shape != pass.shape || other.reduced != pass.reduced)
            continue;
        TRY(place_reduction(program, ids[i]));
        program->roots[count++] = ids[i];
    }
    return add_pass(program, BODY_REDUCE, count, pass);
}

/* One pass for each shape among the targets from `first` to `end` that are left. */
static weft_status schedule_targets(struct program *program, enum body_kind kind, uint32_t first,
                                    uint32_t end, uint32_t *ordered) {
    for (; first < end; first++) {
        if (program->targets[first].scheduled)
            continue;
        struct pass pass = {.shape = program->shapes[program->targets[first].node],
                            .first_target = *ordered};
        for (uint32_t i = first; i < end; i++) {
            struct target *target = &program->targets[i];
            if (target->scheduled || program->shapes[target->node] != pass.shape)
                continue;
            target->scheduled = true;
            program->roots[*ordered - pass.first_target] = target->node;
            program->order[(*ordered)++] = i;
        }
        TRY(add_pass(program, kind, *ordered - pass.first_target, pass));
    }
    return WEFT_OK;
}

static weft_status schedule_outputs(struct program *program, uint32_t *ordered) {
    uint32_t outputs = program->typed->output_count, first = *ordered;
    TRY(schedule_targets(program, BODY_MAP, 0, outputs, ordered));
    for (uint32_t at = first; at < *ordered; at++) {
        struct target *target = &program->targets[program->order[at]];
        bool in_last_pass = at >= program->passes[program->pass_count - 1].first_target;
        if (!disturbs_inputs(program, target->array, in_last_pass))
            continue;
        TRY(add_temporary(program, target->node, &target->first));
        target->scheduled = false;
    }
    return schedule_targets(program, BODY_COPY, 0, outputs, ordered);
}

weft_status program_schedule(struct program *program) {
    uint32_t ordered = 0;
    program->pass_count = program->temporary_count = 0;
    list_targets(program);
    LIST_FOR (i, &program->inputs) {
        const struct node *node = dag_node(program->dag, program->inputs.items[i]);
        program->places[program->inputs.items[i]] =
            node->varies ? program->call->inputs[node->payload] : NULL;
    }
    LIST_FOR (i, &program->reductions)
        program->places[program->reductions.items[i]] = NULL;
    LIST_FOR (i, &program->reductions)
        if (!program->places[program->reductions.items[i]])
            TRY(schedule_reduction(program, i));
    TRY(schedule_targets(program, BODY_MAP, program->typed->output_count, program->target_count,
                         &ordered));
    program->checked_after = program->pass_count;
    return schedule_outputs(program, &ordered);
}
