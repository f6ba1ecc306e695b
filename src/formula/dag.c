#include "formula/dag.h"

#include <string.h>

_Static_assert(sizeof(struct reduction) == sizeof(uint64_t), "a reduction fills a payload");

static uint64_t node_hash(const struct node *node) {
    uint64_t hash = hash_mix(node->op | (uint64_t)node->dtype << 16, 0);
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        hash = hash_mix(hash, node->operands[i]);
    return hash_mix(hash_mix(hash, node->payload), 0);
}

static bool node_equal(const struct node *a, const struct node *b) {
    return a->op == b->op && a->dtype == b->dtype && a->payload == b->payload &&
           !memcmp(a->operands, b->operands, sizeof a->operands);
}

uint32_t dag_add(struct dag *dag, struct node node) {
    if ((node.op == OP_ADD || node.op == OP_MULTIPLY) && node.operands[0] > node.operands[1]) {
        uint32_t later = node.operands[0];
        node.operands[0] = node.operands[1];
        node.operands[1] = later;
    }
    uint64_t hash = node_hash(&node);
    struct hash_probe probe = hash_probe(&dag->index, hash);
    for (uint32_t entry; (entry = hash_next(&probe));)
        if (node_equal(&dag->nodes.items[entry - 1], &node))
            return entry - 1;
    LIST_PUSH(dag->arena, &dag->nodes, node);
    hash_insert(dag->arena, &dag->index, hash, dag->nodes.count);
    return dag->nodes.count - 1;
}

void dag_mark_operands(const struct dag *dag, bool *marked) {
    for (uint32_t id = dag->nodes.count; id--;) {
        const struct node *node = dag_node(dag, id);
        for (unsigned i = 0; marked[id] && i < op_arity(node->op); i++)
            marked[node->operands[i]] = true;
    }
}
