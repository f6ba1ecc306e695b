/* From the outputs back, each tensor joins the first to run of the groups that use it, if that one
 * reads it element for element or row for row. The others read it from memory. So groups never form
 * a cycle, nothing is computed twice, and each edge is looked at once. */
#include "graph/compile/fuse.h"

#include <string.h>

/* Drivers and C compilers take more than linear time over a long kernel. */
enum { MOST_MEMBERS = 128, MOST_BOUND = 24 };

struct edge {
    const struct tensor *user, *operand; /* the operand is the tensor, or a view of it */
    struct edge *next;
};

struct fuser {
    struct arena *arena;
    const bool *constant;
    uint32_t most_bindings;
    /* For each tensor: */
    struct fate *fates;
    struct edge **uses;
    const struct rows **rows; /* of a reduction that it is made from, value for value */
};

static void find_rows(struct fuser *f, const struct tensor *t) {
    if (t->kind == TENSOR_REDUCE) {
        struct rows rows = rows_of(&t->operands[0]->view, t->axis);
        f->rows[t->id] = arena_copy(f->arena, &rows, sizeof rows);
    }
    bool passes = t->kind == TENSOR_TERM || t->kind == TENSOR_COPY;
    for (uint32_t i = 0; passes && !f->rows[t->id] && i < t->operand_count; i++)
        if (tensor_is_whole(t->operands[i]))
            f->rows[t->id] = f->rows[tensor_base(t->operands[i])->id];
}

static void note_uses(struct fuser *f, const struct tensor *t) {
    for (uint32_t i = 0; t->kind != TENSOR_VIEW && i < t->operand_count; i++) {
        uint32_t id = tensor_base(t->operands[i])->id;
        struct edge edge = {t, t->operands[i], f->uses[id]};
        f->uses[id] = arena_copy(f->arena, &edge, sizeof edge);
        f->fates[id].use_count++;
    }
}

static struct group *first_user(const struct fuser *f, const struct tensor *t) {
    struct group *first = NULL;
    for (const struct edge *use = f->uses[t->id]; use; use = use->next) {
        struct group *group = f->fates[use->user->id].group;
        if (!first || group->root->id < first->root->id)
            first = group;
    }
    return first;
}

/* Whether a view gives each element the value of its row. */
static bool spreads_over(const struct view *view, const struct rows *rows) {
    struct view of_row, of_column;
    return view_count(view) == rows->count * rows->width &&
           rows_split(rows, view, &of_row, &of_column) && view_is_identity(&of_row) &&
           of_column.rank == 1 && !of_column.strides[0];
}

/* Whether the group can compute t for all its uses there. Sets *out_rows if that takes rows. */
static bool suits(const struct fuser *f, const struct group *group, const struct tensor *t,
                  const struct rows **out_rows) {
    const struct rows *rows = f->rows[t->id];
    bool needs_rows = t->kind == TENSOR_REDUCE;
    for (const struct edge *use = f->uses[t->id]; use; use = use->next) {
        if (f->fates[use->user->id].group != group)
            continue;
        if (use->user->kind > TENSOR_REDUCE)
            return false;
        if (tensor_is_whole(use->operand))
            continue;
        if (!rows || !spreads_over(&use->operand->view, rows))
            return false;
        needs_rows = true;
    }
    *out_rows = needs_rows ? rows : NULL;
    return !needs_rows || (!rows_are_long(rows) &&
                           (!group->has_rows || !memcmp(&group->rows, rows, sizeof *rows)));
}

static uint32_t place_among_bound(const struct group *group, const struct tensor *t) {
    uint32_t place = 0;
    while (place < group->bound.count && group->bound.items[place] != t)
        place++;
    return place;
}

static bool is_unbound(const struct group *group, const struct tensor *operand) {
    return operand->kind != TENSOR_LITERAL &&
           place_among_bound(group, tensor_base(operand)) == group->bound.count;
}

static bool has_room(const struct fuser *f, const struct group *group, const struct tensor *t,
                     bool is_stored) {
    uint32_t bindings = group->bound.count - !is_stored;
    for (uint32_t i = 0; i < t->operand_count; i++)
        bindings += is_unbound(group, t->operands[i]) && (!i || t->operands[i] != t->operands[0]);
    return group->members.count < MOST_MEMBERS && bindings <= f->most_bindings;
}

static void enter(struct fuser *f, struct group *group, const struct tensor *t,
                  const struct rows *rows, bool is_stored) {
    f->fates[t->id].group = group;
    f->fates[t->id].is_stored = is_stored;
    LIST_PUSH(f->arena, &group->members, t);
    if (rows) {
        group->has_rows = true;
        group->rows = *rows;
    }
    if (!is_stored) {
        uint32_t place = place_among_bound(group, t);
        group->bound.items[place] = group->bound.items[--group->bound.count];
    }
    for (uint32_t i = 0; i < t->operand_count; i++)
        if (is_unbound(group, t->operands[i]))
            LIST_PUSH(f->arena, &group->bound, tensor_base(t->operands[i]));
}

static bool join_user(struct fuser *f, const struct tensor *t) {
    struct group *group = first_user(f, t);
    const struct rows *rows;
    if (!f->most_bindings || !group || !tensor_fuses(t) ||
        f->constant[t->id] != f->constant[group->root->id] || !suits(f, group, t, &rows))
        return false;
    bool is_stored = f->fates[t->id].is_output;
    for (const struct edge *use = f->uses[t->id]; use; use = use->next)
        is_stored |= f->fates[use->user->id].group != group;
    if (!has_room(f, group, t, is_stored))
        return false;
    enter(f, group, t, rows, is_stored);
    return true;
}

static void start_group(struct fuser *f, const struct tensor *t) {
    struct group *group = ARENA_NEW(f->arena, struct group);
    group->root = t;
    LIST_PUSH(f->arena, &group->bound, t);
    enter(f, group, t, t->kind == TENSOR_REDUCE ? f->rows[t->id] : NULL, true);
}

struct fate *tensors_fuse(const struct tensors *tensors, const bool *constant,
                          uint32_t most_bindings) {
    struct arena *arena = tensors->arena;
    uint32_t count = tensors->all.count;
    struct fuser f = {arena,
                      constant,
                      MIN(most_bindings, MOST_BOUND),
                      ARENA_ARRAY(arena, struct fate, count),
                      ARENA_ARRAY(arena, struct edge *, count),
                      ARENA_ARRAY(arena, const struct rows *, count)};
    LIST_FOR (i, &tensors->outputs)
        f.fates[tensors->outputs.items[i].tensor->id].is_output = true;
    LIST_FOR (id, &tensors->all) {
        find_rows(&f, tensors->all.items[id]);
        note_uses(&f, tensors->all.items[id]);
    }
    for (uint32_t id = count; id--;) {
        const struct tensor *t = tensors->all.items[id];
        if (t->kind > TENSOR_VIEW && !join_user(&f, t))
            start_group(&f, t);
    }
    return f.fates;
}
