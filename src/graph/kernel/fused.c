#include "graph/kernel/fused.h"

struct translator {
    struct fused *fused;
    const struct fate *fates;
    uint32_t *nodes;
};

static struct terminal terminal_for(const struct group *group, const struct tensor *t) {
    return (struct terminal){t, .per_row = group->has_rows && tensor_count(t) == group->rows.count};
}

static uint32_t load(struct fused *fused, const struct tensor *t, bool picks) {
    LIST_FOR (i, &fused->loads)
        if (fused->loads.items[i].tensor == t)
            return fused->loads.items[i].node;
    struct terminal load = terminal_for(fused->group, t);
    load.picks = picks;
    load.node = dag_add(&fused->dag, (struct node){OP_INPUT, (uint8_t)t->dtype, !load.per_row,
                                                   .payload = fused->loads.count});
    LIST_PUSH(fused->dag.arena, &fused->loads, load);
    return load.node;
}

static uint32_t operand_node(struct translator *tr, const struct tensor *t) {
    if (t->kind == TENSOR_LITERAL)
        return dag_add(&tr->fused->dag,
                       (struct node){OP_CONSTANT, (uint8_t)t->dtype, .payload = t->payload});
    uint32_t base = tensor_base(t)->id;
    return tr->fates[base].group == tr->fused->group ? tr->nodes[base] : load(tr->fused, t, false);
}

static uint32_t member_node(struct translator *tr, const struct tensor *t) {
    if (t->kind == TENSOR_GATHER || t->kind == TENSOR_CONCAT)
        return load(tr->fused, t, true);
    if (t->kind == TENSOR_COPY)
        return operand_node(tr, t->operands[0]);
    struct node node = {(uint16_t)t->op, (uint8_t)t->dtype};
    for (uint32_t i = 0; i < t->operand_count; i++) {
        node.operands[i] = operand_node(tr, t->operands[i]);
        node.varies |=
            t->kind == TENSOR_TERM && dag_node(&tr->fused->dag, node.operands[i])->varies;
    }
    return dag_add(&tr->fused->dag, node);
}

const struct fused *fused_create(struct arena *arena, const struct group *group,
                                 const struct fate *fates, uint32_t *nodes) {
    struct fused *fused = ARENA_NEW(arena, struct fused);
    struct translator tr = {fused, fates, nodes};
    *fused = (struct fused){group, {arena}};
    for (uint32_t i = group->members.count; i--;) {
        struct terminal store = terminal_for(group, group->members.items[i]);
        store.node = nodes[store.tensor->id] = member_node(&tr, store.tensor);
        if (fates[store.tensor->id].is_stored)
            LIST_PUSH(arena, &fused->stores, store);
    }
    return fused;
}

bool fused_can_overwrite(const struct fused *fused, const struct terminal *store,
                         const struct tensor *source) {
    bool safe = !store->per_row && tensor_count(source) == tensor_count(store->tensor) &&
                dtype_bits(source->dtype) == dtype_bits(store->tensor->dtype) &&
                dtype_bits(source->dtype) >= 32; /* narrower elements may share words */
    for (uint32_t i = 0; safe && i < fused->loads.count; i++) {
        const struct terminal *load = &fused->loads.items[i];
        for (uint32_t j = 0; load->picks && j < load->tensor->operand_count; j++)
            safe &= tensor_owner(load->tensor->operands[j]) != source;
        safe &= tensor_owner(load->tensor) != source || tensor_is_whole(load->tensor);
    }
    return safe;
}
