/* A pass's arrays, as seen from its domain. */
#include "formula/evaluate/pass.h"

static uint32_t node_of(const struct body *body, uint32_t index) {
    return index < body->inputs.count ? body->inputs.items[index]
                                      : body->roots[index - body->inputs.count];
}

weft_dtype pass_dtype(const struct pass *pass, uint32_t index) {
    return dag_node(pass->body->dag, node_of(pass->body, index))->dtype;
}

const weft_array *pass_array(const struct program *program, const struct pass *pass,
                             uint32_t index) {
    const struct body *body = pass->body;
    const uint32_t *order = program->order + pass->first_target;
    if (index >= body->inputs.count && body->kind != BODY_REDUCE) {
        const struct target *target = &program->targets[order[index - body->inputs.count]];
        return body->kind == BODY_COPY ? target->array : target->first;
    }
    if (body->kind != BODY_COPY)
        return program->places[node_of(body, index)];
    while (program->targets[*order].node != node_of(body, index))
        order++;
    return program->targets[*order].first;
}

bool program_owns(const struct program *program, const weft_array *array) {
    return (uintptr_t)array - (uintptr_t)program->temporaries <
               program->temporary_count * sizeof *array ||
           (uintptr_t)array - (uintptr_t)program->check_arrays <
               program->typed->check_count * sizeof *array;
}

/* Only a host array's view has `data`, even in a plan, whose arrays need no memory. */
static void locate(const struct program *program, const weft_array *array, weft_array *view) {
    static double anywhere;
    array_copy_place(view, array);
    if (view->buffer)
        view->buffer = buffer_root(view->buffer, &view->offset);
    else if (!view->data && !program_owns(program, array))
        view->data = &anywhere;
}

/* The array's axes are the domain's last ones, not counting those in `skipped`. */
static void align_axes(const weft_array *array, const struct domain *domain, uint32_t skipped,
                       weft_array *view) {
    uint32_t own = array->rank;
    for (uint32_t axis = domain->rank; axis--;) {
        bool has_it = own && !has_axis(skipped, axis);
        own -= has_it;
        view->strides[axis] = has_it && array->shape[own] > 1 ? array->strides[own] : 0;
    }
}

void pass_arrange(struct program *program, const struct pass *pass, struct domain *domain) {
    const struct body *body = pass->body;
    bool counts_places = false;
    domain->rank = pass->shape->rank;
    domain->reduced = pass->reduced;
    memcpy(domain->extents, pass->shape->shape, domain->rank * sizeof *domain->extents);
    for (uint32_t i = 0; i < pass_array_count(pass); i++) {
        const weft_array *array = pass_array(program, pass, i);
        bool lacks_reduced = i >= body->inputs.count && array->rank < domain->rank;
        locate(program, array, &program->views[i]);
        align_axes(array, domain, lacks_reduced ? domain->reduced : 0, &program->views[i]);
    }
    for (uint32_t i = 0; body->reducers && i < body->root_count; i++)
        counts_places |= reducer_counts_places(&body->reducers[i]);
    domain_arrange(domain, program->views, pass_array_count(pass), counts_places);
}
