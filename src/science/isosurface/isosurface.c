/* Isosurfaces as a job: its checks, and what the planner is told. */
#include "science/isosurface/isosurface.h"

#include "base/error.h"
#include "base/number.h"
#include "science/isosurface/frame.h"
#include "science/isosurface/marching.h"
#include "science/mesh/mesh.h"

#include <stdio.h>

enum { MAX_LEVELS = 1024 };

struct extraction {
    const struct field_source *field;
    const struct isosurface_request *request;
    weft_mesh *mesh;
};

static uint64_t count_points(const weft_lattice *lattice) {
    return lattice->counts[0] * lattice->counts[1] * lattice->counts[2];
}

/* One level's part. Its vertices are guessed as those of a ball that all but fills the grid. */
static struct work level_work(const struct field_source *field, size_t level_count) {
    const uint64_t points = count_points(&field->lattice), words = divide_up(points, BAND_ROWS);
    const uint64_t vertices = (uint64_t)(2 * pow((double)points, 2.0 / 3));
    struct work work = {
        .output_bytes = 4 * vertices * ITEM_SIZE,
        .traffic = points * weft_dtype_size(field->dtype) / level_count + 24 * words,
        .launches = MARCHING_KERNELS,
        .waits = 4,
        .workgroups = 4 * divide_up(words, GROUP_THREADS) + 3 * divide_up(vertices, GROUP_THREADS),
    };
    work.traffic += 2 * work.output_bytes;
    work.operations[OPERATION_SIMPLE] = 6 * (double)points + 4000 * (double)vertices;
    return work;
}

static void add_work(struct work *sum, const struct work *part, uint32_t times) {
    sum->output_bytes += times * part->output_bytes;
    sum->traffic += times * part->traffic;
    sum->launches += times * part->launches;
    sum->waits += times * part->waits;
    for (int kind = 0; kind < OPERATION_KINDS; kind++)
        sum->operations[kind] += times * part->operations[kind];
}

static weft_status describe(struct job *job, void *context) {
    const struct extraction *extraction = context;
    const struct field_source *field = extraction->field;
    const struct isosurface_request *request = extraction->request;
    const struct cut cut = cut_field(field, request->level_count, job);
    struct work source = field->work, step = level_work(field, request->level_count);
    source.chunks = step.chunks = divide_up(field->lattice.counts[0], cut.planes);
    source.memory = step.memory = cut.memory;
    if (source.label)
        TRY(job_describe(job, &source));
    for (size_t i = 0; i < request->level_count; i++) {
        char label[64];
        snprintf(label, sizeof label, "isosurface at %s",
                 number_format(request->levels[i], WEFT_F64).string);
        step.label = label;
        step.kernels = i ? 0 : MARCHING_KERNELS;
        step.input_bytes = i || source.label ? 0 : source.input_bytes;
        TRY(job_describe(job, &step));
    }
    return WEFT_OK;
}

static weft_status run(struct job *job, void *context) {
    struct extraction *extraction = context;
    const struct field_source *field = extraction->field;
    const struct isosurface_request *request = extraction->request;
    weft_mesh *mesh;
    TRY(mesh_create(request->levels, request->level_count, &mesh));
    weft_status status = field->begin ? field->begin(field->context, job) : WEFT_OK;
    if (status == WEFT_OK)
        status = march(job, field, request, mesh);
    if (field->end)
        field->end(field->context);
    if (status == WEFT_OK)
        extraction->mesh = mesh;
    else
        weft_mesh_release(mesh);
    return status;
}

static weft_status check_request(const struct isosurface_request *request) {
    if (!request->levels || !request->level_count || request->level_count > MAX_LEVELS)
        return FAIL(WEFT_ERROR_ARGUMENT, "an isosurface needs from 1 to %d levels, not %zu",
                    MAX_LEVELS, request->levels ? request->level_count : 0);
    for (size_t i = 0; i < request->level_count; i++)
        if (!isfinite(request->levels[i]))
            return FAIL(WEFT_ERROR_ARGUMENT, "the level of an isosurface must be finite, not %s",
                        number_format(request->levels[i], WEFT_F64).string);
    if ((unsigned)request->inside > WEFT_INSIDE_BELOW)
        return FAIL(WEFT_ERROR_ARGUMENT, "%d is no weft_inside", (int)request->inside);
    return WEFT_OK;
}

/* A lattice with no cell needs no device, and adds no step to a plan. */
static weft_status run_empty(const struct isosurface_request *request,
                             const weft_job_options *options, weft_mesh **out_mesh) {
    weft_job_options own;
    TRY(options_read(&own, sizeof own, options));
    return own.plan ? WEFT_OK : mesh_create(request->levels, request->level_count, out_mesh);
}

weft_status isosurface_run(const struct field_source *field,
                           const struct isosurface_request *request,
                           const weft_job_options *options, weft_mesh **out_mesh) {
    *out_mesh = NULL;
    TRY(check_request(request));
    const uint64_t *counts = field->lattice.counts;
    if (counts[0] < 2 || counts[1] < 2 || counts[2] < 2)
        return run_empty(request, options, out_mesh);
    TRY(frame_check(&field->lattice));
    struct work work = field->work;
    TRY(cut_needs(field, request->level_count, &work.needs));
    struct work each = level_work(field, request->level_count);
    add_work(&work, &each, (uint32_t)request->level_count);
    work.label = "isosurface";
    work.rough = true;
    work.kernels += MARCHING_KERNELS;
    work.memory = work.needs.memory;
    if (!field->resident.buffer)
        work.memory += count_points(&field->lattice) * weft_dtype_size(field->dtype);
    struct extraction extraction = {field, request};
    TRY(job_run(options, &work, &(struct job_methods){run, describe}, &extraction));
    *out_mesh = extraction.mesh;
    return WEFT_OK;
}
