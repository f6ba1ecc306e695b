#include "graph/compile/simplify.h"

#include <string.h>

/* Larger constants are weights, which take long to compare and are rarely given twice. */
enum { LARGEST_SHARED_DATA = 64 << 10 };

struct simplifier {
    struct tensors copy;
    struct hash_index index;
    bool shares;
};

bool *tensors_find_constants(struct arena *arena, const struct tensors *tensors) {
    bool *constant = ARENA_ARRAY(arena, bool, tensors->all.count);
    LIST_FOR (id, &tensors->all) {
        const struct tensor *t = tensors->all.items[id];
        constant[id] = t->kind != TENSOR_INPUT && t->kind != TENSOR_DISPATCH && !t->is_changed;
        for (uint32_t i = 0; i < t->operand_count; i++)
            constant[id] &= constant[t->operands[i]->id];
    }
    return constant;
}

static bool *find_needed(struct arena *arena, const struct tensors *tensors) {
    bool *needed = ARENA_ARRAY(arena, bool, tensors->all.count);
    LIST_FOR (i, &tensors->inputs)
        needed[tensors->inputs.items[i].tensor->id] = true;
    LIST_FOR (i, &tensors->outputs)
        needed[tensors->outputs.items[i].tensor->id] = true;
    for (uint32_t id = tensors->all.count; id--;) {
        const struct tensor *t = tensors->all.items[id];
        for (uint32_t i = 0; needed[id] && i < t->operand_count; i++)
            needed[t->operands[i]->id] = true;
    }
    return needed;
}

static bool can_share(const struct tensor *t) {
    if (t->kind == TENSOR_DATA)
        return tensor_size(t) <= LARGEST_SHARED_DATA;
    return t->kind != TENSOR_INPUT && t->kind != TENSOR_DISPATCH && !t->is_changed;
}

static uint64_t hash_tensor(const struct tensor *t) {
    uint64_t hash = hash_mix(hash_bytes(&t->view, sizeof t->view), t->payload);
    hash = hash_mix(hash_mix(hash, t->kind << 8 | t->dtype), (uint64_t)t->op << 32 | t->axis);
    for (uint32_t i = 0; i < t->operand_count; i++)
        hash = hash_mix(hash, t->operands[i]->id);
    return t->kind == TENSOR_DATA ? hash_mix(hash, hash_bytes(t->data, tensor_size(t))) : hash;
}

static bool are_equal(const struct tensor *a, const struct tensor *b) {
    bool equal = a->kind == b->kind && a->dtype == b->dtype && a->op == b->op &&
                 a->axis == b->axis && a->payload == b->payload &&
                 a->operand_count == b->operand_count &&
                 !memcmp(&a->view, &b->view, sizeof a->view);
    for (uint32_t i = 0; equal && i < a->operand_count; i++)
        equal = a->operands[i] == b->operands[i];
    return equal && (a->kind != TENSOR_DATA || !memcmp(a->data, b->data, tensor_size(a)));
}

static const struct tensor *add(struct simplifier *s, struct tensor tensor) {
    if (!s->shares || !can_share(&tensor))
        return tensors_add(&s->copy, tensor);
    uint64_t hash = hash_tensor(&tensor);
    struct hash_probe probe = hash_probe(&s->index, hash);
    for (uint32_t id; (id = hash_next(&probe));)
        if (are_equal(s->copy.all.items[id - 1], &tensor))
            return s->copy.all.items[id - 1];
    hash_insert(s->copy.arena, &s->index, hash, s->copy.all.count + 1);
    return tensors_add(&s->copy, tensor);
}

static const struct tensor *derive(struct simplifier *s, const struct tensor *x,
                                   struct tensor tensor) {
    tensor.operand_count = 1;
    tensor.operands = &x;
    tensor.label = x->label;
    return add(s, tensor);
}

/* The elements of a view of the factor's base, consecutive and in that type. */
static const struct tensor *stored(struct simplifier *s, const struct tensor *factor,
                                   struct view view, weft_dtype dtype) {
    struct view packed = view_packed(&view);
    const struct tensor *x =
        derive(s, tensor_base(factor), (struct tensor){TENSOR_VIEW, factor->dtype, view});
    return derive(s, x,
                  dtype == x->dtype ? (struct tensor){TENSOR_COPY, dtype, packed}
                                    : (struct tensor){TENSOR_TERM, dtype, packed, OP_CAST});
}

/* For a product whose right factor is constant. */
static uint32_t panel_for(const struct product_target *target, const struct tensor *product) {
    const struct view *b = &product->operands[1]->view;
    for (uint64_t axis = 0; axis < b->rank; axis++)
        if ((b->shape[axis] > 1 && b->strides[axis]) != (axis + 2 >= b->rank))
            return 0;
    uint64_t k = b->shape[b->rank - 2], n = b->shape[b->rank - 1];
    return product_panel(target, product->dtype, tensor_count(product) / MAX(n, 1), k, n);
}

static const struct tensor *in_panels(struct simplifier *s, const struct tensor *factor,
                                      weft_dtype dtype, uint32_t panel) {
    struct view given = factor->view, panels = {.offset = given.offset};
    uint64_t rows = given.rank - 2, columns = rows + 1;
    view_push(&panels, given.shape[columns] / panel, given.strides[columns] * panel);
    view_push(&panels, given.shape[rows], given.strides[rows]);
    view_push(&panels, panel, given.strides[columns]);
    given.offset = 0;
    given.strides[rows] = (int64_t)given.shape[columns];
    given.strides[columns] = 1;
    return derive(s, stored(s, factor, panels, dtype), (struct tensor){TENSOR_VIEW, dtype, given});
}

/* A product's constant factor in the type that it is to be kept in, and with consecutive rows,
 * which products read fastest. What is broadcast stays so. */
static const struct tensor *prepared(struct simplifier *s, const struct tensor *factor,
                                     weft_dtype dtype) {
    const struct view *given = &factor->view;
    int64_t column_stride = given->strides[given->rank - 1];
    if (dtype == factor->dtype && (column_stride == 0 || column_stride == 1))
        return factor;
    struct view distinct = *given;
    for (uint64_t axis = 0; axis < given->rank; axis++)
        distinct.shape[axis] = given->strides[axis] ? given->shape[axis] : 1;
    struct view packed = view_packed(&distinct), spread = {0};
    for (uint64_t axis = 0; axis < given->rank; axis++)
        view_push(&spread, given->shape[axis], given->strides[axis] ? packed.strides[axis] : 0);
    return derive(s, stored(s, factor, distinct, dtype),
                  (struct tensor){TENSOR_VIEW, dtype, spread});
}

static void order_operands(const struct tensor *t, const struct tensor **operands) {
    bool commutes = t->kind == TENSOR_TERM && (t->op == OP_ADD || t->op == OP_MULTIPLY);
    if (commutes && operands[0]->id > operands[1]->id) {
        const struct tensor *later = operands[0];
        operands[0] = operands[1];
        operands[1] = later;
    }
}

struct tensors tensors_simplify(struct arena *arena, const struct tensors *original,
                                const struct product_target *target, bool shares, bool halves) {
    struct simplifier s = {{arena}, .shares = shares};
    const bool *needed = find_needed(arena, original);
    const bool *constant = tensors_find_constants(arena, original);
    const struct tensor **copies = ARENA_ARRAY(arena, const struct tensor *, original->all.count);
    LIST_FOR (id, &original->all) {
        if (!needed[id])
            continue;
        struct tensor t = *original->all.items[id];
        const struct tensor **operands = ARENA_ARRAY(arena, const struct tensor *, t.operand_count);
        for (uint32_t i = 0; i < t.operand_count; i++) {
            operands[i] = copies[t.operands[i]->id];
            weft_dtype own = operands[i]->dtype, kept = halves && own == WEFT_F32 ? WEFT_F16 : own;
            if (t.kind != TENSOR_PRODUCT || constant[id] || !constant[t.operands[i]->id])
                continue;
            t.payload = target && i == 1 ? panel_for(target, &t) : 0;
            if (t.payload)
                operands[i] = in_panels(&s, operands[i], kept, (uint32_t)t.payload);
            else if (shares || kept != own)
                operands[i] = prepared(&s, operands[i], kept);
        }
        order_operands(&t, operands);
        t.operands = operands;
        copies[id] = add(&s, t);
    }
    tensors_copy_ports(&s.copy, original, copies);
    return s.copy;
}
