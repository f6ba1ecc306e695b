/* Each element of the result belongs to one thread, which goes through the indices in their order.
 * So repeated indices give the same bits on every run and every device. */
#include "graph/kernel/source.h"

#include <inttypes.h>

enum { WORKGROUP_SIZE = 64, MOST_SHARES = 64, ENOUGH_THREADS = 4096 };

struct graph_kernel write_scatter(struct arena *arena, const struct kernel_target *target,
                                  const struct tensor *scatter) {
    const struct tensor *indices = scatter->operands[1], *updates = scatter->operands[2];
    const struct view *from = &updates->view;
    uint64_t size = scatter->view.shape[scatter->axis], inner = from->shape[2];
    uint64_t lines = from->shape[0] * inner; /* along the axis */
    uint64_t shares = target->as_gpu ? MIN(divide_up(ENOUGH_THREADS, lines), MOST_SHARES) : 1;
    uint32_t threads = MIN(WORKGROUP_SIZE, target->limits->max_workgroup_threads);
    struct view update = {
        2, {from->shape[0], inner}, {from->strides[0], from->strides[2]}, from->offset};
    struct view start = {2, {from->shape[0], inner}, {(int64_t)(size * inner), 1}};
    struct kernel_source source = kernel_source_start(arena, rows_flat(1, 1)), *s = &source;

    bind_tensor(s, tensor_owner(scatter), true);
    add_line(s, "@compute @workgroup_size(%u)", threads);
    add_line(s, "fn main(@builtin(global_invocation_id) id: vec3u) {");
    add_line(s, "if id.x >= %" PRIu64 "u { return; }", lines * shares);
    add_line(s, "let line = id.x / %" PRIu64 "u;", shares);
    add_line(s, "for (var turn = 0u; turn < %" PRIu64 "u; turn++) {", from->shape[1]);
    add_index_check(s, indices, place_at(s, &indices->view, "turn"), size);
    add_line(s, "if picked %% %" PRIu64 "u == id.x %% %" PRIu64 "u {", shares, shares);
    add_line(s, "let place = picked * %" PRIu64 "u + (%s);", inner, place_at(s, &start, "line"));
    add_line(s, "let source = turn * %" PRIu32 "u + (%s);", (uint32_t)from->strides[1],
             place_at(s, &update, "line"));
    add_line(s, "let update = %s;", read_element(s, updates, "source"));
    if (scatter->op) {
        add_line(s, "let old = %s;", read_element(s, scatter, "place"));
        add_line(s, "let sum = %s;",
                 node_wgsl_operation(&s->helpers, scatter->op, scatter->dtype,
                                     (const char *[MAX_OPERANDS]){"old", "update"}));
    }
    add_store(s, scatter, "place", scatter->op ? "sum" : "update");
    while (s->depth)
        add_line(s, "}");
    return kernel_source_finish(s, divide_up(lines * shares, threads), 1);
}
