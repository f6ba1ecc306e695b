/* Laying a launch's elements over threads. */
#include "formula/sweep/launch.h"

enum {
    WORKGROUP_THREADS = 256,
    /* A CPU's lanes run along x, so a shorter axis is flattened with the next, for a division each.
     */
    LONG_AXIS = 64,
    /* A batch repeats the body for each element, and holds all its loads in registers. Beyond
     * these, arithmetic hides the cost of narrow loads anyway. */
    BATCH_MAX_TERMS = 256,
    BATCH_MAX_ARRAYS = 16,
    MOST_COSTLY_COPIES = 32,
    BATCH = 8,
    /* The elements that one thread reduces. Some drivers end a loop after 65,535 turns. */
    MOST_DEPTH = 4096
};

static uint32_t power_of_two_below(uint64_t value) {
    return (uint32_t)1 << (63 - __builtin_clzll(MIN(value, UINT32_MAX) | 1));
}

static uint32_t count_of_part(const struct launch *launch, enum part part) {
    const struct form *form = launch->body->form;
    return (uint32_t)count_along(launch->domain.extents + form_first_axis(form, part),
                                 form->ranks[part], ALL_AXES);
}

static void take_x_axes(struct launch *launch, uint32_t rank) {
    struct form *form = launch->body->form;
    form->ranks[PART_X] = (uint8_t)rank;
    form->ranks[PART_Y] = (uint8_t)(launch->kept_rank - rank);
}

static void take_long_x(struct launch *launch) {
    uint32_t rank = 0;
    for (uint64_t width = 1;
         rank < launch->kept_rank && width < (rank > 1 ? WORKGROUP_THREADS : LONG_AXIS);)
        width *= launch->domain.extents[launch->kept_rank - ++rank];
    take_x_axes(launch, rank);
}

static bool takes_vectors(const struct launch *launch, const weft_array *array, uint32_t lanes) {
    uint32_t last = launch->domain.rank - 1;
    uint64_t size = weft_dtype_size(array->dtype), misfit = launch_address(array);
    for (uint32_t axis = 0; axis < last; axis++)
        misfit |= (uint64_t)array->strides[axis];
    return array->strides[last] == (int64_t)size && (misfit & (lanes * size - 1)) == 0 &&
           array_is_native(array, last);
}

static uint32_t vector_lanes(const struct launch *launch, uint32_t arrays) {
    size_t widest = sizeof(float);
    for (uint32_t i = 0; i < arrays; i++)
        widest = MAX(widest, weft_dtype_size(launch->arrays[i].dtype));
    uint32_t lanes = VECTOR_BYTES / (uint32_t)widest;
    return launch->domain.extents[launch->domain.rank - 1] >= lanes ? lanes : 1;
}

static bool is_small(const struct body *body) {
    return body->terms.count <= BATCH_MAX_TERMS &&
           body->inputs.count + body->root_count <= BATCH_MAX_ARRAYS;
}

/* Plain arithmetic moves memory fastest with one vector for each thread. Costly functions leave the
 * memory idle unless a second is in flight, which pays until their inlined copies grow too many. */
static void shape_gpu_map(struct launch *launch) {
    const struct body *body = launch->body;
    struct form *form = body->form;
    take_x_axes(launch, launch->kept_rank);
    uint32_t lanes = vector_lanes(launch, form->array_count);
    bool fits =
        is_small(body) && lanes > 1 &&
        (launch->kept_rank == 1 || launch->domain.extents[launch->kept_rank - 1] % lanes == 0);
    for (uint32_t i = form->source_count; fits && i < form->array_count; i++)
        fits = takes_vectors(launch, &launch->arrays[i], lanes);
    if (!fits)
        return;
    form->lanes = form->batch = (uint8_t)lanes;
    if (body->costly_terms && 2 * body->costly_terms * lanes <= MOST_COSTLY_COPIES) {
        form->batch *= 2;
        form->threads = MAX(form->threads / 2, 1);
    }
}

static uint32_t reduction_batch(const struct launch *launch) {
    const struct body *body = launch->body;
    if (launch->from_states || !is_small(body))
        return 1;
    return MIN(power_of_two_below(MOST_COSTLY_COPIES / 2 / MAX(body->costly_terms, 1)), BATCH);
}

static void set_spread(struct launch *launch, enum spread kind, uint64_t threads) {
    launch->body->form->spread = (uint8_t)(threads > 1 ? kind : SPREAD_NONE);
    launch->counts.spread = (uint32_t)MAX(threads, 1);
}

/* A few adjacent results would leave most lanes idle, so these take several rows at once. */
static void spread_over_rows(struct launch *launch, uint64_t kept) {
    set_spread(launch, SPREAD_OUTER,
               MIN(WORKGROUP_THREADS / kept, launch->counts.count / (2 * BATCH)));
}

static void shape_gpu_reduction(struct launch *launch, const struct limits *limits) {
    struct form *form = launch->body->form;
    take_x_axes(launch, launch->kept_rank);
    if (!launch->reduces_inner) {
        spread_over_rows(launch, count_of_part(launch, PART_X));
        return;
    }
    while (form->threads > 1 && sizeof(uint32_t) * form->threads * launch->body->state_words >
                                    limits->max_workgroup_memory)
        form->threads /= 2;
    set_spread(launch, SPREAD_INNER,
               MIN(power_of_two_below(launch->counts.count / BATCH), form->threads));
    form->joins = form->spread != SPREAD_NONE;
    if (form->ranks[PART_REDUCED] != 1)
        return;
    uint32_t lanes = vector_lanes(launch, form->source_count);
    for (uint32_t i = 0; lanes <= form->batch && i < form->source_count; i++)
        if (takes_vectors(launch, &launch->arrays[i], lanes))
            form->lanes = (uint8_t)lanes;
}

static void shape_cpu_reduction(struct launch *launch) {
    struct form *form = launch->body->form;
    uint64_t count = launch->counts.count,
             kept = domain_count(&launch->domain, ~launch->domain.reduced);
    uint64_t inner = launch->kept_rank ? launch->domain.extents[launch->kept_rank - 1] : 1;
    if (launch->reduces_inner && (count >= WORKGROUP_THREADS || kept < LONG_AXIS)) {
        take_x_axes(launch, 0);
        uint32_t threads = MIN(power_of_two_below(count / (2 * BATCH)), WORKGROUP_THREADS);
        set_spread(launch, SPREAD_INNER, threads);
    } else if (!launch->reduces_inner && inner < LONG_AXIS &&
               inner * count >= 8 * BATCH * LONG_AXIS) {
        take_x_axes(launch, 1);
        spread_over_rows(launch, inner);
    } else {
        take_long_x(launch);
    }
    /* Compiled code would take one vector of threads through a whole block before the next, and so
     * walk memory with a long stride. */
    uint64_t width = (uint64_t)count_of_part(launch, PART_X) * launch->counts.spread;
    bool adjacent = !launch->reduces_inner || form->spread == SPREAD_INNER;
    form->in_lockstep =
        adjacent && form->batch > 1 && 4 * width >= 3 * WORKGROUP_THREADS && count > 2 * BATCH;
    form->threads = form->in_lockstep ? WORKGROUP_THREADS : 1;
}

/* There are enough blocks to fill the device, but none so short that its states cost much. */
static void cut_blocks(struct launch *launch, const struct sweeper *sweeper) {
    struct launch_counts *counts = &launch->counts;
    struct form *form = launch->body->form;
    uint64_t threads = (uint64_t)launch->height * counts->width;
    uint64_t wanted = sweeper->as_gpu ? 1 << 20 : 1 << 15;
    if (!form->joins)
        wanted = MIN(wanted,
                     sweep_state_room(sweeper) / 4 / sizeof(uint32_t) / launch->body->state_words);
    uint64_t depth = divide_up(counts->count, counts->spread * MAX(wanted / threads, 1));
    depth = round_up(MIN(MAX(depth, sweeper->as_gpu ? 32 : 64), MOST_DEPTH), BATCH);
    counts->span = (uint32_t)depth * counts->spread;
    counts->blocks = (uint32_t)MAX(divide_up(counts->count, counts->span), 1);
    launch->height *= counts->blocks;
    if (counts->blocks > 1 || (counts->spread > 1 && !form->joins))
        launch->states = (uint64_t)launch->height * (form->joins ? counts->kept : counts->width);
    form->sink = launch->states ? SINK_STATES : launch->carries ? SINK_CARRIED : SINK_OUTPUTS;
    form->array_count =
        (uint16_t)(launch->states ? form->source_count + 1 : form->array_count + launch->carries);
}

static enum step step_of(const struct launch *launch, const weft_array *array, size_t unit,
                         enum part part) {
    const struct form *form = launch->body->form;
    uint32_t first = form_first_axis(form, part);
    int64_t packed = (int64_t)unit;
    bool moves = false, is_packed = true;
    for (uint32_t axis = first + form->ranks[part]; axis-- > first;) {
        moves |= array->strides[axis] != 0;
        is_packed &= array->strides[axis] == packed;
        packed *= (int64_t)launch->domain.extents[axis];
    }
    return !moves ? STEP_NONE : is_packed ? STEP_UNIT : STEP_ANY;
}

static bool is_folded(const struct launch *launch, const weft_array *array,
                      const struct array_form *own) {
    const struct form *form = launch->body->form;
    return form->spread == SPREAD_OUTER && form->ranks[PART_REDUCED] == 1 &&
           own->steps[PART_X] == STEP_UNIT &&
           array->strides[launch->kept_rank] ==
               (int64_t)(launch->counts.kept * array_form_unit(own));
}

static enum array_kind kind_of(const struct launch *launch, uint32_t index) {
    const struct body *body = launch->body;
    uint32_t root = index - launch->source_count;
    if (index < launch->source_count ? launch->from_states
                                     : launch->states || root == body->root_count)
        return ARRAY_STATES;
    if (index >= launch->source_count && body->reducers)
        return reducer_gives_words(&body->reducers[root]) ? ARRAY_WORD_PAIRS : ARRAY_ELEMENTS;
    uint32_t lanes = body->form->lanes;
    return lanes > 1 && takes_vectors(launch, &launch->arrays[index], lanes) ? ARRAY_VECTORS
                                                                             : ARRAY_ELEMENTS;
}

static void describe_arrays(struct launch *launch) {
    struct form *form = launch->body->form;
    for (uint32_t i = 0; i < form->array_count; i++) {
        struct array_form *own = &form->arrays[i];
        *own = (struct array_form){.dtype = WEFT_U32,
                                   .kind = (uint8_t)kind_of(launch, i),
                                   .written = i >= form->source_count};
        if (launch->states && own->written)
            continue;
        own->dtype = (uint8_t)launch->arrays[i].dtype;
        own->by_byte = !array_is_native(&launch->arrays[i], launch->domain.rank);
        own->swapped = own->by_byte && launch->arrays[i].flags & WEFT_ARRAY_SWAPPED;
        for (enum part part = 0; part < PARTS; part++)
            own->steps[part] =
                (uint8_t)step_of(launch, &launch->arrays[i], array_form_unit(own), part);
        if (is_folded(launch, &launch->arrays[i], own))
            own->steps[PART_REDUCED] = STEP_FOLDED;
    }
}

void launch_shape(struct launch *launch, const struct sweeper *sweeper) {
    const struct body *body = launch->body;
    struct form *form = body->form;
    struct launch_counts *counts = &launch->counts;
    launch->kept_rank = domain_kept_rank(&launch->domain);
    *form = (struct form){
        .array_count = (uint16_t)(launch->source_count + body->root_count),
        .source_count = (uint16_t)launch->source_count,
        .threads = (uint16_t)(sweeper->as_gpu
                                  ? MIN(power_of_two_below(sweeper->limits->max_workgroup_threads),
                                        WORKGROUP_THREADS)
                                  : 1),
        .ranks[PART_REDUCED] = (uint8_t)(launch->domain.rank - launch->kept_rank),
        .lanes = 1,
        .batch = (uint8_t)(body->reducers ? reduction_batch(launch) : 1),
        .from_states = launch->from_states,
    };
    counts->count = (uint32_t)domain_count(&launch->domain, launch->domain.reduced);
    counts->spread = 1;
    launch->states = 0;
    if (body->reducers && sweeper->as_gpu)
        shape_gpu_reduction(launch, sweeper->limits);
    else if (body->reducers)
        shape_cpu_reduction(launch);
    else if (sweeper->as_gpu)
        shape_gpu_map(launch);
    else
        take_long_x(launch);
    counts->kept = count_of_part(launch, PART_X);
    counts->width = counts->kept * counts->spread;
    launch->height = count_of_part(launch, PART_Y);
    if (body->reducers)
        cut_blocks(launch, sweeper);
    describe_arrays(launch);
}
