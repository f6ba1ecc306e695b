/* Placing a graph on a device, and a program's life. */
#include "graph/program.h"

#include "base/error.h"
#include "base/memory.h"
#include "plan/job.h"
#include "plan/units.h"

/* A graph is compiled to be run often, so "auto" weighs this many runs against starting a GPU. */
enum { EXPECTED_RUNS = 100 };

struct request {
    const weft_graph *graph;
    weft_program_options options;
    weft_program *program;
    struct job *job;
    struct work one_run; /* as far as it is known before a device is chosen */
};

/* Draws in a branch of the program's arena. Without a device, as for a GPU. */
static struct blueprint draw(struct request *r, weft_device *device, bool as_gpu) {
    weft_program *program = r->program;
    struct blueprint bp = {arena_branch(&program->arena),
                           &program->arena,
                           {device, &program->limits, as_gpu, r->options.own_products},
                           r->options};
    blueprint_draw(&bp, &r->graph->tensors);
    return bp;
}

static void estimate(void *context) {
    struct request *r = context;
    r->one_run = blueprint_work((struct blueprint[]){draw(r, NULL, true)});
}

static void check_fit(const struct request *r, const struct blueprint *bp) {
    weft_program *program = r->program;
    const char *device = weft_device_get_info(program->info.device)->id;
    struct work work = blueprint_work(bp);
    struct shortfall shortfall = limits_check(&program->limits, &work.needs);
    if (shortfall.kind)
        arena_leave(&program->arena, shortfall_refuse(shortfall, work.label, device));
    LIST_FOR (id, &bp->tensors.all) {
        const struct tensor *t = bp->tensors.all.items[id];
        if (tensor_count(t) > INT32_MAX)
            arena_fail(&program->arena, WEFT_ERROR_UNSUPPORTED,
                       "graph: '%s' has %s elements, and a kernel can number only 2^31", t->label,
                       in_digits(tensor_count(t)).string);
    }
}

static void assemble(void *context) {
    struct request *r = context;
    struct blueprint bp = draw(r, r->job->device, !r->job->on_cpu);
    check_fit(r, &bp);
    program_try(r->program, job_progress(r->job, 0));
    program_assemble(r->program, &bp);
    program_try(r->program, job_progress(r->job, 1));
    arena_free(bp.arena);
}

static weft_status compile_on(struct job *job, void *context) {
    struct request *r = context;
    weft_program *program = r->program = memory_zeroed(sizeof *program);
    if (!program)
        return FAIL_MEMORY();
    r->job = job;
    device_retain(job->device);
    program->info.device = job->device;
    program->limits = *job->limits;
    /* Under "auto" the budget is the GPU's, and the CPU is where what exceeds it goes. */
    if (job->on_cpu && job->placement.reason > REASON_HOME)
        program->limits.budget = device_room(job->device);
    weft_status status = arena_run(&program->arena, assemble, r);
    if (status != WEFT_OK) {
        weft_program_release(program);
        r->program = NULL;
    }
    return status;
}

static weft_status describe(struct job *job, void *context) {
    struct work step = ((struct request *)context)->one_run;
    step.chunks = 1;
    return job_describe(job, &step);
}

static weft_status estimate_work(struct request *r, const weft_job_options *given) {
    weft_job_options options;
    weft_program sketch = {0};
    TRY(options_read(&options, sizeof options, given));
    TRY(placement_limits(&options, NULL, &sketch.limits));
    r->program = &sketch;
    weft_status status = arena_run(&sketch.arena, estimate, r);
    r->program = NULL;
    arena_free(&sketch.arena);
    return status;
}

static struct work repeated(struct work work, uint32_t runs) {
    enum { USUAL_KERNELS = 16 }; /* distinct ones, however many layers repeat them */
    work.kernels = MIN(work.launches, USUAL_KERNELS);
    work.input_bytes *= runs;
    work.output_bytes *= runs;
    work.traffic *= runs;
    work.launches *= runs;
    work.waits = runs;
    for (int kind = 0; kind < OPERATION_KINDS; kind++)
        work.operations[kind] *= runs;
    return work;
}

weft_status weft_graph_compile(weft_graph *graph, const weft_program_options *options,
                               const weft_job_options *job, weft_program **out_program) {
    REQUIRE(out_program);
    *out_program = NULL;
    REQUIRE(graph);
    struct request r = {graph};
    TRY(options_read(&r.options, sizeof r.options, options));
    if (!graph->tensors.outputs.count)
        return FAIL(WEFT_ERROR_ARGUMENT, "the graph has no output");
    TRY(estimate_work(&r, job));
    struct work work = repeated(r.one_run, EXPECTED_RUNS);
    TRY(job_run(job, &work, &(struct job_methods){compile_on, describe}, &r));
    *out_program = r.program;
    return WEFT_OK;
}

static void free_ports(struct program_ports *ports) {
    for (size_t i = 0; i < ports->count; i++)
        memory_free(ports->items[i].packed);
}

void weft_program_release(weft_program *program) {
    if (!program)
        return;
    weft_batch_release(program->batch);
    LIST_FOR (i, &program->kernels)
        weft_kernel_release(program->kernels.items[i]);
    for (enum heap heap = 0; heap < HEAP_COUNT; heap++)
        LIST_FOR (i, &program->blocks[heap])
            weft_buffer_release(program->blocks[heap].items[i]);
    free_ports(&program->inputs);
    free_ports(&program->outputs);
    weft_device_release(program->info.device);
    arena_free(&program->arena);
    memory_free(program);
}

const weft_program_info *weft_program_get_info(const weft_program *program) {
    return program ? &program->info : NULL;
}
