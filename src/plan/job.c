#include "plan/job.h"

#include "base/clock.h"
#include "base/error.h"
#include "plan/report.h"
#include "plan/units.h"
#include "runtime/runtime.h"

static void enter(struct job *job) {
    job->device = job->options.plan ? NULL : job->placement.device;
    job->limits = &job->placement.limits;
    job->on_cpu = job->placement.side == SIDE_CPU;
    job->written_unit = NULL;
    job_begin_stage(job, job->work->label, 0, 1);
}

weft_status job_describe(struct job *job, const struct work *step) {
    const struct placement *placement = &job->placement;
    struct report *report = plan_report(job->options.plan);
    bool moves = !job->on_cpu;
    uint64_t memory = step->memory || step->chunks ? step->memory : moves ? work_moved(step) : 0;
    uint64_t budget = MAX(job->limits->budget, 1);
    uint64_t chunks = step->chunks ? step->chunks : MAX(divide_up(memory, budget), 1);
    struct forecast forecast = placement_forecast(placement, job->work, step);
    struct sentence reason = placement_explain(placement, job->work);
    if (step->note)
        reason = sentence_format("%s; %s", reason.string, step->note);
    weft_step_info info = {
        .label = step->label,
        .decision = placement_decision(placement, chunks),
        .device = placement->info->id,
        .reason = reason.string,
        .workgroups = step->workgroups,
        .chunks = chunks,
        .uploaded = moves ? step->input_bytes : 0,
        .downloaded = moves ? step->output_bytes : 0,
        .memory = step->chunks ? memory : MIN(memory, budget),
        .seconds = forecast.seconds,
        .setup_seconds = forecast.compile + (report->info.gpu_steps ? 0 : forecast.start),
    };
    return report_add(report, &info);
}

void job_begin_stage(struct job *job, const char *label, double from, double to) {
    job->label = label;
    job->stage_from = from;
    job->stage_to = to;
}

weft_status job_progress(struct job *job, double fraction) {
    if (!job->options.progress)
        return WEFT_OK;
    weft_progress progress = {job->label, job->placement.info->id,
                              job->stage_from + fraction * (job->stage_to - job->stage_from)};
    if (job->options.progress(job->options.context, &progress))
        return WEFT_OK;
    return FAIL(WEFT_ERROR_CANCELLED, "%s: cancelled", job->label);
}

void job_wrote(struct job *job, uint64_t count, uint64_t total, const char *unit) {
    job->written = count;
    job->to_write = total;
    job->written_unit = unit;
}

static bool can_fall_back(const struct job *job, weft_status status) {
    bool blames_device = status == WEFT_ERROR_DEVICE || status == WEFT_ERROR_MEMORY ||
                         status == WEFT_ERROR_UNSUPPORTED || status == WEFT_ERROR_UNAVAILABLE ||
                         status == WEFT_ERROR_INTERNAL;
    return blames_device && !job->written_unit && job->placement.side == SIDE_GPU &&
           job->placement.reason > REASON_HOME;
}

static weft_status attempt(struct job *job, const struct job_methods *methods, void *context) {
    const struct placement *placement = &job->placement;
    bool timed = placement_wants_time(placement, job->work);
    double start = timed ? clock_seconds() : 0;
    enter(job);
    uint64_t allowance = device_begin_allowance(job->device, job->options.budget);
    weft_status status = methods->run(job, context);
    device_end_allowance(job->device, allowance);
    double seconds = timed ? clock_seconds() - start : 0;
    if (status == WEFT_OK)
        placement_learn(placement, job->work, seconds);
    else if (can_fall_back(job, status))
        placement_learn_failure(placement, job->work, seconds);
    return status;
}

static weft_status fall_back(struct job *job, const struct job_methods *methods, void *context) {
    struct sentence message =
        sentence_format("%s: running on the CPU, since %s failed: %s", job->work->label,
                        job->placement.info->id, weft_last_error());
    TRY(place_on_cpu(&job->options, job->work, REASON_GPU_FAILED, &job->placement));
    if (job->options.notice)
        job->options.notice(job->options.context, message.string);
    return attempt(job, methods, context);
}

weft_status job_run(const weft_job_options *options, const struct work *work,
                    const struct job_methods *methods, void *context) {
    struct job job; /* left unset, since zeroing it shows in a small job's time */
    job.work = work;
    TRY(options_read(&job.options, sizeof job.options, options));
    TRY(place(&job.options, work, &job.placement));
    if (job.options.plan) {
        enter(&job);
        return methods->describe ? methods->describe(&job, context) : job_describe(&job, work);
    }
    weft_status status = attempt(&job, methods, context);
    if (can_fall_back(&job, status))
        status = fall_back(&job, methods, context);
    /* A fault in a kernel's source is shown as it is, with its line and caret. */
    if (status != WEFT_OK && job.written_unit && !weft_last_diagnostic())
        error_set("%s; the first %s of %s %s were written", weft_last_error(),
                  in_digits(job.written).string, in_digits(job.to_write).string, job.written_unit);
    return status;
}
