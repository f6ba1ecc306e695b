/* The one plan: a field's slabs go from the orbital kernels to marching cubes on the device. */
#include "base/error.h"
#include "science/isosurface/isosurface.h"
#include "science/orbital/evaluator.h"

#include <math.h>

static weft_status begin(void *context, struct job *job) {
    return evaluator_begin(context, job);
}

static weft_status fill(void *context, struct job *job, struct planes planes, weft_buffer *values) {
    (void)job;
    const struct evaluator *evaluator = context;
    uint64_t plane = evaluator->lattice.counts[1] * evaluator->lattice.counts[2];
    uint64_t size = planes.count * plane * weft_dtype_size(evaluator->expansion.dtype);
    struct rows rows = {planes.first, planes.count, .values = {values, .size = size},
                        .stride = plane};
    return evaluator_launch(evaluator, &rows);
}

static void end(void *context) {
    evaluator_end(context);
}

static weft_status extract(struct evaluator *evaluator, double level, const weft_job_options *job,
                           weft_mesh **out_mesh) {
    const struct expansion *expansion = &evaluator->expansion;
    if (expansion_field_count(expansion) != 1)
        return FAIL(WEFT_ERROR_ARGUMENT, "a mesh holds the lobes of one orbital, not of %u",
                    expansion_field_count(expansion));
    struct field_source source = {
        .lattice = evaluator->lattice,
        .dtype = expansion->dtype,
        .work = evaluator->work,
        .context = evaluator,
        .begin = begin,
        .fill = fill,
        .end = end,
    };
    struct isosurface_request request = {(double[]){level, -level}, expansion->is_signed ? 2 : 1};
    return isosurface_run(&source, &request, job, out_mesh);
}

weft_status weft_orbital_extract_lobes(const weft_molecule *molecule,
                                       const weft_orbital_options *options,
                                       const weft_lattice *lattice, double level,
                                       const weft_job_options *job, weft_mesh **out_mesh) {
    REQUIRE(out_mesh);
    *out_mesh = NULL;
    REQUIRE(molecule);
    REQUIRE(lattice);
    if (!(level > 0 && isfinite(level)))
        return FAIL(WEFT_ERROR_ARGUMENT, "the level of the lobes must be a number above 0");
    struct evaluator evaluator;
    weft_status status = evaluator_init(&evaluator, molecule, options, WEFT_DTYPE_NONE, lattice, 0);
    if (status == WEFT_OK)
        status = extract(&evaluator, level, job, out_mesh);
    evaluator_free(&evaluator);
    return status;
}
