#include "graph/kernel/tiling.h"

enum {
    GPU_WORKGROUP = 256,
    GPU_THREADS = 1 << 16, /* that keep a large GPU busy */
    SECTOR_ELEMENTS = 8,   /* neighbours that a GPU fetches together */
    CPU_LANES = 16,        /* the widest vector */
    MOST_UNROLLED = 1024,  /* turns times nodes */
    MOST_HELD = 32,        /* elements in one thread's registers */
    LOOP_BATCH = 8,
    MAP_BATCH = 4,
    PART_WIDTH = 8192,
    MOST_PARTS = 1024,
    LARGEST_STATE = 16 /* bytes */
};

static uint64_t innermost_run(const struct tensor *t) {
    struct view simple = view_simplified(&t->view);
    return t->kind == TENSOR_LITERAL ? 0 : simple.rank ? simple.shape[simple.rank - 1] : 1;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* On a CPU, a row is as far as all loads step evenly, so that a vector's lanes need no division. */
static struct rows rows_of_map(const struct kernel_target *target, const struct fused *fused) {
    uint64_t count = tensor_count(fused->group->root), width = count;
    for (uint32_t i = 0; !target->as_gpu && i < fused->loads.count; i++) {
        const struct tensor *t = fused->loads.items[i].tensor;
        width = common_divisor(width, fused->loads.items[i].picks && t->view.rank
                                          ? t->view.shape[t->view.rank - 1]
                                          : innermost_run(t));
    }
    return width >= CPU_LANES / 2 ? rows_flat(count / width, width) : rows_flat(1, count);
}

static uint32_t most_threads(const struct kernel_target *target, const struct fused *fused) {
    uint64_t bytes = 1, threads = GPU_WORKGROUP;
    LIST_FOR (id, &fused->dag.nodes)
        bytes += op_is_reduction(dag_node(&fused->dag, id)->op) ? LARGEST_STATE : 0;
    while (threads > 1 && (threads > target->limits->max_workgroup_threads ||
                           threads * bytes > target->limits->max_workgroup_memory))
        threads /= 2;
    return (uint32_t)threads;
}

/* Fewer lanes leave less to join, so a row gets more only while the GPU is idle, or while its
 * elements are too many for their registers. */
static uint32_t gpu_lanes(const struct tiling *t, uint64_t width, uint32_t most) {
    uint32_t lanes = 1;
    if (t->rows_inner)
        most /= (uint32_t)MIN(MIN(t->rows.count, SECTOR_ELEMENTS), most);
    while (lanes * 2 <= most && lanes * 4ull <= width &&
           (t->rows.count * t->parts * lanes < GPU_THREADS ||
            (!t->rows_inner && (lanes < SECTOR_ELEMENTS || width > lanes * 16ull))))
        lanes *= 2;
    return lanes;
}

static uint32_t cpu_lanes(const struct tiling *t, uint64_t width, uint32_t most) {
    bool across_rows = (t->rows_inner && t->rows.count >= CPU_LANES / 2) || width < CPU_LANES;
    return across_rows ? 1 : MIN(CPU_LANES, most);
}

static uint32_t most_turns(const struct fused *fused) {
    return MIN(MAX(MOST_UNROLLED / fused->dag.nodes.count, 1), MOST_HELD);
}

/* A GPU's memory is kept busy only if each thread has several loads in flight. */
static struct tiling tiling_of_map(const struct kernel_target *target, const struct fused *fused,
                                   uint32_t most) {
    struct tiling t = {rows_of_map(target, fused), .parts = 1, .stacked = 1};
    bool is_large = target->as_gpu && t.rows.width >= (uint64_t)MAP_BATCH * GPU_THREADS;
    t.lanes = target->as_gpu ? most : MIN(CPU_LANES, most);
    t.turns = t.batch = is_large ? MIN(MAP_BATCH, most_turns(fused)) : 1;
    return t;
}

struct tiling tiling_for(const struct kernel_target *target, const struct fused *fused) {
    uint32_t most = most_threads(target, fused);
    if (!fused->group->has_rows)
        return tiling_of_map(target, fused, most);
    struct tiling t = {fused->group->rows, .parts = 1};
    if (rows_are_long(&t.rows))
        t.parts = MIN(t.rows.width / PART_WIDTH, MOST_PARTS);
    uint64_t width = divide_up(t.rows.width, t.parts);
    t.rows_inner = !(t.rows.columns >> (t.rows.run_count - 1));
    t.lanes = (target->as_gpu ? gpu_lanes : cpu_lanes)(&t, width, most);
    t.turns = divide_up(width, t.lanes);
    t.rows_inner = t.lanes == 1 || (t.rows_inner && target->as_gpu);
    t.stacked = target->as_gpu ? most / t.lanes : t.lanes == 1 ? MIN(CPU_LANES, most) : 1;
    while (t.lanes > 1 && t.rows.count % t.stacked)
        t.stacked--;
    t.batch = t.turns <= most_turns(fused) ? (uint32_t)t.turns : MIN(most_turns(fused), LOOP_BATCH);
    t.turns = round_up(t.turns, t.batch);
    return t;
}
