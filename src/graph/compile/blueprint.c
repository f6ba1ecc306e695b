#include "graph/compile/blueprint.h"

#include "graph/compile/simplify.h"

static void list_touched(struct blueprint *bp, struct graph_step *step) {
    if (step->product) {
        for (uint32_t i = 0; i < step->product->array_count; i++)
            LIST_PUSH(bp->arena, &step->touched, step->product->owners[i]);
        return;
    }
    LIST_FOR (i, &step->group->bound)
        if (step->group->bound.items[i]->kind != TENSOR_DISPATCH)
            LIST_PUSH(bp->arena, &step->touched, tensor_owner(step->group->bound.items[i]));
}

static void list_steps(struct blueprint *bp) {
    uint32_t count = bp->tensors.all.count, *nodes = ARENA_ARRAY(bp->arena, uint32_t, count);
    bool *absorbed = ARENA_ARRAY(bp->arena, bool, count);
    LIST_FOR (id, &bp->tensors.all) {
        const struct tensor *t = bp->tensors.all.items[id];
        struct graph_step step = {bp->fates[id].group};
        if (!step.group || step.group->root != t || t->kind == TENSOR_CHANGED)
            continue;
        step.is_folded = bp->constant[id] && !bp->options.unoptimized;
        if (tensor_fuses(t))
            step.fused = fused_create(bp->arena, step.group, bp->fates, nodes);
        if (step.fused && !bp->options.unoptimized)
            step_absorb_product(bp, &step);
        if (step.product)
            absorbed[step.product->group->root->id] = true;
        LIST_PUSH(bp->arena, &bp->steps, step);
    }
    count = 0;
    LIST_FOR (i, &bp->steps)
        if (!absorbed[bp->steps.items[i].group->root->id])
            bp->steps.items[count++] = bp->steps.items[i];
    bp->steps.count = count;
}

void blueprint_draw(struct blueprint *bp, const struct tensors *graph) {
    const struct limits *limits = bp->target.limits;
    struct kernel_target target = blueprint_kernel_target(bp);
    bool optimises = !bp->options.unoptimized;
    bool halves = bp->options.half_weights && limits->features & WEFT_FEATURE_F16;
    bp->tensors = tensors_simplify(bp->arena, graph, NULL, optimises, halves);
    if (optimises) {
        struct tensors sunk = tensors_sink_views(&bp->tensors);
        bp->tensors = tensors_simplify(bp->arena, &sunk, &bp->target, true, false);
    }
    bp->constant = tensors_find_constants(bp->arena, &bp->tensors);
    bp->fates = tensors_fuse(&bp->tensors, bp->constant, optimises ? limits->max_bindings : 0);
    list_steps(bp);
    LIST_FOR (i, &bp->steps) {
        struct graph_step *step = &bp->steps.items[i];
        if (step->group->root->kind == TENSOR_PRODUCT)
            step_start_product(bp, step);
        if (step->product && bp->target.device)
            step_plan_product(bp, step);
        else if (step->fused && !step->product)
            step->scratch_size = fused_scratch_size(&target, step->fused);
        list_touched(bp, step);
    }
    blueprint_place_memory(bp);
}

static void count_operations(struct work *work, const struct tensor *t) {
    bool wide = dtype_bits(t->dtype) == 64;
    double count = (double)tensor_count(t->kind == TENSOR_REDUCE ? t->operands[0] : t);
    enum operation_kind kind = OPERATION_SIMPLE;
    if (t->kind == TENSOR_PRODUCT)
        count *= (double)t->operands[0]->view.shape[t->view.rank - 1];
    else if (t->kind == TENSOR_TERM && op_table[t->op].costly)
        kind = OPERATION_FUNCTION;
    work->operations[kind + wide] += count;
}

static void add_step_work(struct work *work, const struct graph_step *step) {
    if (!step->product)
        work->needs.bindings = MAX(work->needs.bindings, step->touched.count);
    LIST_FOR (i, &step->touched) {
        uint64_t size = tensor_size(step->touched.items[i]);
        work->needs.binding_size = MAX(work->needs.binding_size, size);
        work->traffic += step->is_folded ? 0 : size;
    }
    if (step->is_folded || step->is_idle)
        return;
    work->launches++;
    LIST_FOR (i, &step->group->members)
        count_operations(work, step->group->members.items[i]);
    if (step->product && step->product->group != step->group)
        count_operations(work, step->product->group->root);
}

struct work blueprint_work(const struct blueprint *bp) {
    const struct tensors *tensors = &bp->tensors;
    struct work work = {"graph", .rough = true};
    LIST_FOR (id, &tensors->all) {
        const struct tensor *t = tensors->all.items[id];
        if (dtype_bits(t->dtype) == 64 && t->kind != TENSOR_INPUT && tensor_count(t))
            work.needs.features |= t->dtype == WEFT_F64 ? WEFT_FEATURE_F64 : WEFT_FEATURE_I64;
        for (uint32_t i = 0; i < t->operand_count; i++)
            if (dtype_bits(t->operands[i]->dtype) == 64)
                work.needs.features |=
                    t->operands[i]->dtype == WEFT_F64 ? WEFT_FEATURE_F64 : WEFT_FEATURE_I64;
    }
    LIST_FOR (i, &tensors->inputs)
        work.input_bytes += tensor_size(tensors->inputs.items[i].tensor);
    LIST_FOR (i, &tensors->outputs)
        work.output_bytes += tensor_size(tensors->outputs.items[i].tensor);
    LIST_FOR (i, &bp->steps)
        add_step_work(&work, &bp->steps.items[i]);
    work.memory = work.needs.memory =
        bp->heaps[HEAP_KEPT].extent +
        MAX(bp->heaps[HEAP_FOLDING].extent, bp->heaps[HEAP_INTERMEDIATE].extent);
    return work;
}
