#include "plan/stage.h"

#include "plan/shared.h"
#include "plan/units.h"

/* What a streamed step holds to hear of stray accesses, and for its uniforms. */
enum { STREAM_EXTRAS = 4 << 10 };

static const struct step *step_at(const struct stage *stage, uint32_t index) {
    return stage->plan->steps.items[index];
}

bool stage_can_redo(const struct stage *stage, const struct data *data) {
    return !data->given.output && !data_has_contents(data, stage->first);
}

bool stage_sends_back(const struct stage *stage, const struct data *data) {
    return data->changed && data_is_needed(data, stage->end);
}

static uint64_t footprint(const struct data *data) {
    return data->given.buffer ? 0 : buffer_footprint(data->given.size);
}

/* The least that its transfers are left. */
static uint64_t staging_for(uint64_t bytes) {
    return MIN(bytes / 64, (uint64_t)4 << 20);
}

/* A walk through a stage's steps, as they run whole on a GPU. */
struct walk {
    const struct stage *stage;
    uint64_t held;
};

static struct walk walk_begin(const struct stage *stage) {
    for (uint32_t index = stage->first; index < stage->end; index++)
        for (uint32_t i = 0; i < step_at(stage, index)->argument_count; i++) {
            struct data *data = data_of(stage->plan, &step_at(stage, index)->arguments[i]);
            data->counted = data->changed = false;
        }
    return (struct walk){stage};
}

static struct work walk_step(struct walk *walk, uint32_t index) {
    const struct stage *stage = walk->stage;
    const struct step *step = step_at(stage, index);
    struct work work = {step->label, .needs = step->needs, .workgroups = step_workgroups(step)};
    for (uint32_t i = 0; i < step->argument_count; i++) {
        struct data *data = data_of(stage->plan, &step->arguments[i]);
        work.traffic += data->given.size;
        work.needs.binding_size = MAX(work.needs.binding_size, data->given.size);
        data->changed |= step->arguments[i].written;
        if (data->counted || data->given.buffer)
            continue;
        data->counted = true;
        walk->held += footprint(data);
        work.input_bytes += data_has_contents(data, index) ? data->given.size : 0;
    }
    work.memory = work.needs.memory = walk->held + staging_for(walk->held);
    for (uint32_t i = 0; i < step->argument_count; i++) {
        struct data *data = data_of(stage->plan, &step->arguments[i]);
        if (!data->counted || step->arguments[i].next_user < stage->end)
            continue;
        data->counted = false;
        if (stage_sends_back(stage, data))
            work.output_bytes += data->given.size;
        else
            walk->held -= footprint(data);
    }
    return work;
}

static void add_needs(struct needs *needs, const struct needs *more) {
    needs->features |= more->features;
    needs->workgroup_threads = MAX(needs->workgroup_threads, more->workgroup_threads);
    needs->bindings = MAX(needs->bindings, more->bindings);
    needs->workgroup_memory = MAX(needs->workgroup_memory, more->workgroup_memory);
    needs->binding_size = MAX(needs->binding_size, more->binding_size);
    needs->memory = MAX(needs->memory, more->memory);
}

/* All but its operations. */
static struct work whole_work(const struct stage *stage) {
    struct work work = {.launches = stage->end - stage->first};
    struct walk walk = walk_begin(stage);
    for (uint32_t index = stage->first; index < stage->end; index++) {
        struct work step = walk_step(&walk, index);
        add_needs(&work.needs, &step.needs);
        work.input_bytes += step.input_bytes;
        work.output_bytes += step.output_bytes;
        work.traffic += step.traffic;
    }
    return work;
}

static bool fits_whole(const struct stage *stage, const struct limits *limits) {
    struct work work = whole_work(stage);
    return !limits_check(limits, &work.needs).kind;
}

static bool can_stream(const struct stage *stage) {
    const struct step *step = step_at(stage, stage->first);
    bool splits = false;
    for (uint32_t i = 0; i < step->argument_count; i++)
        splits |= argument_splits(stage->plan, &step->arguments[i]);
    return splits && stage->end == stage->first + 1 && step_workgroups(step);
}

bool stage_is_streamed(const struct stage *stage, const struct job *job) {
    return can_stream(stage) && !fits_whole(stage, job->limits);
}

struct stream stage_stream(const struct stage *stage, const struct job *job) {
    const struct step *step = step_at(stage, stage->first);
    struct stream stream = {step->grid[step->axis], .row_name = "rows of workgroups",
                            .reserved = STREAM_EXTRAS, .arrays = step->arrays,
                            .scratch_output = true};
    for (uint32_t i = 0; i < step->argument_count; i++) {
        const struct argument *argument = &step->arguments[i];
        const struct data *data = data_of(stage->plan, argument);
        if (!argument_splits(stage->plan, argument)) {
            stream.reserved += footprint(data) + staging_for(footprint(data));
            continue;
        }
        uint64_t length = data->given.size / argument->stride;
        stream.scratch_output &= !argument->written || stage_can_redo(stage, data);
        stream.arrays[stream.array_count++] = (struct stream_array){
            .row_size = MIN(argument->per_group, length) * argument->stride,
            .read = data_has_contents(data, stage->first),
            .written = argument->written && data_is_needed(data, stage->end),
            .host = (void *)data, /* stands for the memory that running finds */
            .mapped = data->given.mapped,
            .size = length * argument->stride,
            .halo = MIN(argument->halo, length) * argument->stride,
        };
    }
    if (job && job->on_cpu)
        stream.reserved = 0;
    return stream;
}

static void lower_to_chunks(const struct stage *stage, struct needs *needs) {
    const struct step *step = step_at(stage, stage->first);
    struct stream stream = stage_stream(stage, NULL);
    const struct stream_array *array = stream.arrays;
    needs->binding_size = 0;
    for (uint32_t i = 0; i < step->argument_count; i++) {
        uint64_t size = data_of(stage->plan, &step->arguments[i])->given.size;
        if (argument_splits(stage->plan, &step->arguments[i])) {
            size = MIN(size, array->row_size + 2 * array->halo);
            array++;
        }
        needs->binding_size = MAX(needs->binding_size, size);
    }
    needs->memory = MIN(needs->memory, stream_least_memory(&stream));
}

/* The end of the steps that shared data and like hints tie to the stage's first. */
static uint32_t end_of_kin(const struct stage *stage) {
    bool prefers_cpu = step_at(stage, stage->first)->prefers_cpu;
    uint32_t end = stage->first;
    for (uint32_t reach = end; end <= reach && step_at(stage, end)->prefers_cpu == prefers_cpu;
         end++)
        for (uint32_t i = 0; i < step_at(stage, end)->argument_count; i++)
            reach = MAX(reach, data_of(stage->plan, &step_at(stage, end)->arguments[i])->last_user);
    return end;
}

static uint32_t end_that_fits(struct stage stage, const struct limits *limits) {
    uint32_t fits = stage.first + 1, most = end_of_kin(&stage);
    for (stage.end = most; fits < most; stage.end = most - (most - fits) / 2) {
        if (fits_whole(&stage, limits))
            fits = stage.end;
        else
            most = stage.end - 1;
    }
    return fits;
}

static uint32_t count_kernels(const struct stage *stage) {
    uint32_t count = 0;
    for (uint32_t index = stage->first; index < stage->end; index++) {
        const struct step *step = step_at(stage, index);
        uint32_t earlier = stage->first;
        while (step_at(stage, earlier)->ir->entry.name != step->ir->entry.name)
            earlier++;
        count += earlier == index;
    }
    return count;
}

void stage_form(struct stage *stage, const struct limits *limits) {
    struct step *first = stage->plan->steps.items[stage->first];
    stage->end = end_that_fits(*stage, limits);
    struct work *work = &stage->work;
    *work = whole_work(stage);
    if (can_stream(stage))
        lower_to_chunks(stage, &work->needs);
    for (uint32_t index = stage->first; index < stage->end; index++)
        step_count_operations(stage->plan, step_at(stage, index), work);
    work->label = first->label;
    work->history = &first->history;
    work->prefers_cpu = first->prefers_cpu;
    work->rough = true;
    work->kernels = count_kernels(stage);
}

uint64_t launches_under(const struct limits *limits, const uint32_t groups[3]) {
    double launches = 1;
    for (int axis = 0; axis < 3; axis++)
        launches *= (double)divide_up(groups[axis], limits->max_groups);
    return (uint64_t)MIN(MAX(launches, 1), 0x1p63);
}

/* The CPU holds only what is not the caller's to use in place. */
static uint64_t memory_on_host(const struct stage *stage, const struct step *step) {
    uint64_t size = 0;
    for (uint32_t i = 0; i < step->argument_count; i++) {
        const struct data *data = data_of(stage->plan, &step->arguments[i]);
        bool is_copied = !data->given.input || data->first_writer < stage->end;
        size += !data->given.buffer && !data->given.output && is_copied ? data->given.size : 0;
    }
    return size;
}

static weft_status describe_chunks(struct job *job, const struct stage *stage, struct work *work) {
    const struct step *step = step_at(stage, stage->first);
    struct stream stream = stage_stream(stage, job);
    struct stream_shape shape;
    TRY(stream_measure(job, &stream, &shape));
    uint32_t groups[3] = {step->grid[0], step->grid[1], step->grid[2]};
    groups[step->axis] = (uint32_t)MIN(shape.chunk_rows, stream.rows);
    work->chunks = shape.chunks * launches_under(job->limits, groups);
    work->memory = shape.memory;
    for (uint32_t i = 0; i < stream.array_count; i++)
        work->input_bytes += stream.arrays[i].read * 2 * stream.arrays[i].halo * (shape.chunks - 1);
    return WEFT_OK;
}

static struct sentence explain_chunks(const struct job *job, const struct work *whole) {
    struct shortfall shortfall = limits_check(job->limits, &whole->needs);
    if (!shortfall.kind)
        return sentence_format("a launch has at most %s workgroups along an axis",
                               in_digits(job->limits->max_groups).string);
    return sentence_format("whole, it %s",
                           shortfall_explain(shortfall, job->placement.info->id).string);
}

/* The interpreter has a kernel at once, and knows then whether it will ever be native code. */
static weft_status describe_on_cpu(struct job *job, const struct stage *stage,
                                   const struct step *step, struct work *work) {
    weft_device *cpu;
    weft_kernel *kernel;
    TRY(shared_device("cpu", &cpu));
    TRY(weft_kernel_create(cpu, step->module, &step->options, &kernel));
    work->note = work->note ? work->note : weft_kernel_get_info(kernel)->note;
    work->memory = memory_on_host(stage, step);
    weft_status status = job_describe(job, work);
    weft_kernel_release(kernel);
    return status;
}

weft_status stage_describe(struct job *job, void *context) {
    const struct stage *stage = context;
    bool streamed = stage_is_streamed(stage, job);
    struct walk walk = walk_begin(stage);
    for (uint32_t index = stage->first; index < stage->end; index++) {
        const struct step *step = step_at(stage, index);
        struct work work = walk_step(&walk, index);
        step_count_operations(stage->plan, step, &work);
        work.chunks = launches_under(job->limits, step->grid);
        struct sentence note = explain_chunks(job, &work);
        work.note = streamed || work.chunks > 1 ? note.string : NULL;
        if (streamed)
            TRY(describe_chunks(job, stage, &work));
        work.launches = (uint32_t)MIN(work.chunks, UINT32_MAX);
        TRY(job->on_cpu ? describe_on_cpu(job, stage, step, &work) : job_describe(job, &work));
    }
    return WEFT_OK;
}
