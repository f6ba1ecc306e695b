/* Matrix products as steps, with the map that follows them as an epilogue where it can be. */
#include "graph/compile/blueprint.h"

static void add_array(struct product_step *step, const struct tensor *t, struct view view) {
    step->owners[step->array_count] = tensor_owner(t);
    step->views[step->array_count++] = view;
}

static struct product_step with_factors(const struct blueprint *bp, const struct tensor *product) {
    struct product_step step = {bp->fates[product->id].group};
    add_array(&step, product->operands[0], product->operands[0]->view);
    add_array(&step, product->operands[1], product->operands[1]->view);
    return step;
}

void step_start_product(struct blueprint *bp, struct graph_step *step) {
    struct product_step alone = with_factors(bp, step->group->root);
    add_array(&alone, step->group->root, step->group->root->view);
    step->product = arena_copy(bp->arena, &alone, sizeof alone);
}

/* Takes a view of the map's elements to the product's axes. `sum` is how the map reads the product:
 * whole, or with its axes in another order. */
static bool along_product(const struct tensor *sum, const struct view *view, struct view *out) {
    const struct view *product = &tensor_base(sum)->view;
    struct view seen;
    if (tensor_is_whole(sum))
        return view_reshape(view, product, out);
    if (sum->view.offset || tensor_count(sum) != view_count(product) ||
        !view_reshape(view, &sum->view, &seen))
        return false;
    *out = (struct view){.offset = view->offset};
    for (uint64_t axis = 0; axis < product->rank; axis++) {
        uint64_t size = product->shape[axis], at = 0;
        while (at < seen.rank &&
               (seen.shape[at] != size || sum->view.strides[at] != product->strides[axis]))
            at++;
        if (size > 1 && at == seen.rank)
            return false;
        view_push(out, size, size > 1 ? seen.strides[at] : 0);
    }
    return true;
}

static bool add_along(struct product_step *step, const struct tensor *sum, const struct tensor *t) {
    struct view view;
    if (!along_product(sum, &t->view, &view))
        return false;
    add_array(step, t, view);
    return true;
}

static struct product describe(const struct product_step *step, weft_array *arrays) {
    for (uint32_t i = 0; i < step->array_count; i++)
        arrays[i] = view_to_array(&step->views[i], step->owners[i]->dtype);
    const struct tensor *root = step->group->root;
    return (struct product){root->dtype, arrays, step->array_count - PRODUCT_OPERANDS,
                            .panel = (uint32_t)root->payload};
}

/* Whether the map only moves the product's elements, which the product's strides can do. */
static bool only_moves(const struct fused *fused) {
    return fused->dag.nodes.count == 1;
}

static bool is_only_user(const struct blueprint *bp, const struct fused *fused, uint32_t load) {
    const struct tensor *product = tensor_base(fused->loads.items[load].tensor);
    uint32_t uses = 0;
    LIST_FOR (i, &fused->group->members) {
        const struct tensor *member = fused->group->members.items[i];
        for (uint32_t j = 0; j < member->operand_count; j++)
            uses += member->operands[j] == fused->loads.items[load].tensor;
    }
    return !bp->fates[product->id].is_output && uses == bp->fates[product->id].use_count;
}

static bool absorb(struct blueprint *bp, struct graph_step *step, uint32_t load) {
    const struct fused *fused = step->fused;
    const struct tensor *sum = fused->loads.items[load].tensor, *product = tensor_base(sum);
    if (product->kind != TENSOR_PRODUCT || bp->constant[product->id] != step->is_folded ||
        !is_only_user(bp, fused, load))
        return false;
    struct product_step joined = with_factors(bp, product);
    bool fits = add_along(&joined, sum, fused->stores.items[0].tensor);
    LIST_FOR (i, &fused->loads)
        fits = fits && (i == load || add_along(&joined, sum, fused->loads.items[i].tensor));
    if (fits && bp->target.device && !only_moves(fused)) {
        weft_array arrays[COUNT_OF(joined.owners)];
        struct product described = describe(&joined, arrays);
        fits = product_fuses(&bp->target, &described);
    }
    joined.sum = load;
    if (fits)
        step->product = arena_copy(bp->arena, &joined, sizeof joined);
    return fits;
}

void step_absorb_product(struct blueprint *bp, struct graph_step *step) {
    const struct fused *fused = step->fused;
    bool suits = !step->group->has_rows && fused->stores.count == 1 &&
                 fused->loads.count <= PRODUCT_MOST_OPERANDS + 1 &&
                 fused->loads.count - 1 + PRODUCT_OPERANDS <= bp->target.limits->max_bindings;
    LIST_FOR (i, &fused->loads)
        suits &= !fused->loads.items[i].picks;
    for (uint32_t load = fused->loads.count; suits && load--;)
        if (absorb(bp, step, load))
            return;
}

void step_plan_product(struct blueprint *bp, struct graph_step *step) {
    weft_array arrays[COUNT_OF(step->product->owners)];
    struct product described = describe(step->product, arrays);
    if (step->fused && !only_moves(step->fused))
        described.epilogue = write_epilogue(bp->arena, step->fused, step->product->sum);
    step->product->plan = product_plan(bp->lasting, &bp->target, &described);
    step->scratch_size = step->product->plan->scratch_size;
}
