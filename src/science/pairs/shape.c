#include "science/pairs/shape.h"

#include "io/array.h"
#include "science/pairs/sum.h"

enum {
    FEWEST_THREADS = 32,
    MOST_THREADS = LARGEST_BLOCK / 4,
    /* Up to here a thread holds four rows, so that the tile is read a quarter as often. */
    LIGHT_OPERATIONS = 64,
    LIGHT_QUADS = 2,
    MATRIX_TILE = 32,
    TILE_MEMORY = 8 << 10,
    /* Some drivers end an invocation's loops after 65,535 turns in all, those inside the formula's
     * functions included. */
    LONGEST_STRIP = 16384,
    TURNS_IN_A_FUNCTION = 16,
    HISTORIES = 31
};

static double operations_a_pair(const struct term *term) {
    static const double weights[OPERATION_KINDS] = {1, 2, 8, 20, 25, 80};
    double all = 0;
    for (unsigned kind = 0; kind < OPERATION_KINDS; kind++)
        all += weights[kind] * term->operations[kind];
    return all;
}

static uint64_t tiled_record_size(const struct problem *problem, weft_dtype real) {
    bool sums = problem->options.reduce != WEFT_REDUCE_NONE;
    return points_record_size(sums ? &problem->columns : &problem->rows, real);
}

static struct workgroup choose_workgroup(const struct limits *limits, const struct problem *problem,
                                         const struct term *term) {
    bool sums = problem->options.reduce != WEFT_REDUCE_NONE;
    uint64_t across = sums ? problem->rows.count : problem->columns.count;
    uint64_t size = weft_dtype_size(term->real), record = tiled_record_size(problem, term->real);
    bool few = across <= MOST_THREADS || limits->max_workgroup_threads < MOST_THREADS ||
               limits->max_workgroup_memory < MOST_THREADS * size + record;
    bool light = !term->costly_nodes && operations_a_pair(term) <= LIGHT_OPERATIONS &&
                 points_quads(&problem->rows) <= LIGHT_QUADS;
    struct workgroup workgroup = {few ? FEWEST_THREADS : MOST_THREADS,
                                  sums && light && !few ? 4 : 1};
    uint64_t room = MIN(TILE_MEMORY, limits->max_workgroup_memory - workgroup.threads * size);
    workgroup.tile = sums ? workgroup.threads : MATRIX_TILE;
    while (workgroup.tile > 1 && workgroup.tile * record > room)
        workgroup.tile /= 2;
    return workgroup;
}

/* Short strips keep every part of a device busy to the end, and long ones leave less to join. */
static uint64_t choose_strip(const struct job *job, const struct demand *demand, bool total,
                             const struct term *term, uint64_t tile) {
    uint64_t wanted_groups = job->on_cpu ? 1024 : total ? 32768 : 16384;
    uint64_t strips = divide_up(wanted_groups, MAX(divide_up(demand->rows, demand->block), 1));
    uint64_t room = MIN(job->limits->budget / 8, job->limits->max_binding_size);
    uint64_t longest = MIN(LONGEST_STRIP / (1 + TURNS_IN_A_FUNCTION * term->costly_nodes),
                           room / demand->column_size);
    uint64_t wanted = MAX(divide_up(divide_up(demand->columns, strips), tile), 4);
    return MAX(MIN(wanted, longest / tile), 1) * tile;
}

/* A launch is short enough for progress and for a display's watchdog. */
static uint64_t most_pairs(const struct job *job, const struct term *term) {
    const weft_device_info *info = job->placement.info;
    bool is_gpu = info->kind != WEFT_DEVICE_CPU && info->kind != WEFT_DEVICE_SOFTWARE;
    double operations = !is_gpu                                  ? 1e9 * MAX(info->compute_units, 1)
                        : info->kind == WEFT_DEVICE_DISCRETE_GPU ? 4e11
                                                                 : 5e10;
    return (uint64_t)(operations / operations_a_pair(term));
}

struct shape shape_choose(const struct job *job, const struct problem *problem,
                          const struct term *term, const weft_array *result) {
    uint64_t size = weft_dtype_size(term->real);
    struct workgroup workgroup = choose_workgroup(job->limits, problem, term);
    struct demand demand = {
        problem->rows.count,
        problem->columns.count,
        points_record_size(&problem->rows, term->real),
        points_record_size(&problem->columns, term->real),
        .block = 1,
        .strip = 1,
        .cell_size = size,
        .most_pairs = most_pairs(job, term),
    };
    if (problem->options.reduce == WEFT_REDUCE_NONE) {
        demand.in_place = array_is_packed(result) && (uintptr_t)result->data % size == 0;
        return (struct shape){workgroup, demand};
    }
    bool total = problem->options.reduce == WEFT_REDUCE_ALL;
    demand.block = (uint64_t)workgroup.threads * workgroup.held;
    demand.strip = choose_strip(job, &demand, total, term, workgroup.tile);
    demand.same_records = problem->one_set && points_same_slots(&problem->rows, &problem->columns);
    demand.cell_size = total ? size : demand.block * size;
    demand.waiting_size = total ? 0 : demand.block * sizeof(struct sum);
    return (struct shape){workgroup, demand};
}

weft_grid shape_groups(const struct shape *shape, weft_reduce reduce, uint64_t rows,
                       uint64_t columns) {
    bool sums = reduce != WEFT_REDUCE_NONE;
    return (weft_grid){
        (uint32_t)divide_up(columns, sums ? shape->demand.strip : shape->workgroup.threads),
        (uint32_t)divide_up(rows, sums ? shape->demand.block : shape->workgroup.tile), 1};
}

/* The runtime's cache keeps the kernels. Two that share a history only blur its estimates. */
static struct history *history_of(const struct problem *problem, const struct term *term) {
    static struct history histories[HISTORIES];
    const struct source *source = &problem->expression->source;
    uint64_t hash = hash_mix(hash_bytes(source->text, source->size), term->real);
    return &histories[hash_mix(hash, problem->options.reduce) % HISTORIES];
}

/* A block of rows with their sums, and a tile of columns, each also as staging. */
static uint64_t least_memory(uint64_t row_size, uint64_t column_size) {
    struct stream_array block = {LARGEST_BLOCK * row_size, .read = true};
    return stream_least_memory(
        &(struct stream){1, .reserved = 2 * buffer_footprint(MOST_THREADS * column_size),
                         .arrays = &block, .array_count = 1});
}

struct work shape_work(const struct problem *problem, const struct term *term,
                       const weft_array *result) {
    static const char *const labels[] = {"pair matrix", "pair sums", "pair total"};
    uint64_t row = points_record_size(&problem->rows, term->real);
    uint64_t column = points_record_size(&problem->columns, term->real);
    struct work work = {
        .label = labels[problem->options.reduce],
        .history = history_of(problem, term),
        .needs = {.features = term->features,
                  .workgroup_threads = FEWEST_THREADS,
                  .bindings = BINDINGS - BINDING_ROWS,
                  .memory = least_memory(row + weft_dtype_size(term->real), column),
                  .workgroup_memory = FEWEST_THREADS * weft_dtype_size(term->real) +
                                      tiled_record_size(problem, term->real)},
        .input_bytes = problem->rows.count * row + problem->columns.count * column,
        .output_bytes = array_packed_size(result),
    };
    double pairs = (double)problem->rows.count * (double)problem->columns.count;
    if (problem->options.once && problem->options.reduce != WEFT_REDUCE_NONE)
        pairs /= 2;
    for (unsigned kind = 0; kind < OPERATION_KINDS; kind++)
        work.operations[kind] = pairs * term->operations[kind];
    return work;
}
