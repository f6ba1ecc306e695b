/* An array as the field of an isosurface. */
#include "io/array.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/file.h"
#include "science/isosurface/isosurface.h"
#include "weft/formula.h"

#include <inttypes.h>
#include <string.h>

enum { LEAST_STAGING = 32 << 10, MOST_STAGING = 16 << 20 };

struct array_field {
    const weft_array *array;
    weft_dtype dtype;      /* of the slabs */
    bool as_it_is;         /* it has that type, and consecutive, aligned elements */
    uint64_t staging;      /* the bytes of the budget through which planes pass */
    weft_formula *convert; /* for any other array */
};

/* f32 wherever that holds every value exactly. */
static weft_dtype slab_dtype(weft_dtype dtype) {
    return dtype == WEFT_F32 || weft_dtype_size(dtype) < sizeof(float) ? WEFT_F32 : WEFT_F64;
}

static weft_array take_planes(const weft_array *array, struct planes planes) {
    weft_array part = *array;
    int64_t offset = (int64_t)planes.first * array->strides[0];
    part.shape[0] = planes.count;
    if (part.buffer)
        part.offset += (uint64_t)offset;
    else
        part.data = (char *)part.data + offset;
    return part;
}

static weft_status begin(void *context, struct job *job) {
    struct array_field *field = context;
    (void)job;
    TRY(array_check_memory(field->array));
    if (field->as_it_is)
        return WEFT_OK;
    return weft_formula_create(field->dtype == WEFT_F64 ? "f64(x)" : "f32(x)", NULL,
                               &field->convert);
}

/* Waiting after each part keeps the runtime's staging within the job's share. */
static weft_status upload(weft_buffer *values, const char *data, uint64_t size, uint64_t staging) {
    for (uint64_t done = 0; done < size; done += staging) {
        TRY(weft_buffer_write(values, done, data + done, MIN(staging, size - done)));
        TRY(buffer_wait(values));
    }
    return WEFT_OK;
}

static weft_status fill(void *context, struct job *job, struct planes planes, weft_buffer *values) {
    const struct array_field *field = context;
    weft_operand input = {"x", take_planes(field->array, planes)};
    uint64_t count = weft_array_get_count(&input.array);
    if (field->as_it_is)
        return upload(values, input.array.data, count * weft_dtype_size(field->dtype),
                      field->staging);
    weft_operand output = {NULL, weft_array_on_device(field->dtype, values, count)};
    TRY(weft_array_set_shape(&output.array, 3, input.array.shape));
    return weft_formula_evaluate(field->convert, &input, 1, &output, 1,
                                 WEFT_OPTIONS(weft_job_options, .device = job->device,
                                              .budget = field->staging,
                                              .limits = job->options.limits));
}

static void passed(void *context, struct planes planes) {
    const struct array_field *field = context;
    weft_array part = take_planes(field->array, planes);
    struct byte_range extent = array_extent(&part);
    if (!part.buffer && part.flags & WEFT_ARRAY_MAPPED)
        file_drop_pages((char *)part.data + extent.start, (size_t)(extent.end - extent.start));
}

static void end(void *context) {
    struct array_field *field = context;
    weft_formula_release(field->convert);
    field->convert = NULL;
}

static weft_status read_lattice(const weft_array *array, const weft_lattice *given,
                                weft_lattice *lattice) {
    TRY(array_check_description(array));
    if (array->rank != 3)
        return FAIL(WEFT_ERROR_ARGUMENT, "a field has three axes, but this one has the shape %s",
                    array_shape_text(array).string);
    const uint64_t *shape = array->shape;
    *lattice = given ? *given
                     : (weft_lattice){.steps = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                      .counts = {shape[0], shape[1], shape[2]}};
    if (memcmp(lattice->counts, shape, sizeof lattice->counts) != 0)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the field has the shape %s, but its lattice (%" PRIu64 ", %" PRIu64
                    ", %" PRIu64 ")",
                    array_shape_text(array).string, lattice->counts[0], lattice->counts[1],
                    lattice->counts[2]);
    return WEFT_OK;
}

static void describe_field(const weft_array *array, struct array_field *field,
                           struct field_source *source) {
    static struct history histories[2][2];
    const weft_dtype dtype = slab_dtype(array->dtype);
    const uint64_t count = weft_array_get_count(array), size = count * weft_dtype_size(dtype);
    uint64_t start = array->buffer ? array->offset : (uintptr_t)array->data;
    weft_buffer *root = array->buffer ? buffer_root(array->buffer, &start) : NULL;
    *field = (struct array_field){array, dtype,
                                  array->dtype == dtype && array_is_packed(array) &&
                                      start % weft_dtype_size(dtype) == 0};
    /* About four planes, and a power of two, as the runtime's pieces are. */
    if (!field->as_it_is || !array->buffer) {
        field->staging = LEAST_STAGING;
        while (field->staging < MOST_STAGING &&
               field->staging < 4 * (size / MAX(array->shape[0], 1)))
            field->staging *= 2;
    }
    source->dtype = dtype;
    source->work = (struct work){
        .home = array->buffer ? weft_buffer_get_device(array->buffer) : NULL,
        .history = &histories[dtype == WEFT_F64][field->as_it_is],
        .needs.memory = field->staging,
        .input_bytes = array->buffer ? 0 : count * weft_dtype_size(array->dtype),
        .traffic = field->as_it_is ? 0 : 2 * size,
    };
    if (field->as_it_is && array->buffer)
        source->resident = (struct kernel_operand){root, .offset = start};
    else if (field->as_it_is)
        source->resident.host = array->data;
}

weft_status weft_isosurface_extract(const weft_array *field, const double *levels,
                                    size_t level_count, const weft_isosurface_options *options,
                                    const weft_job_options *job, weft_mesh **out_mesh) {
    REQUIRE(out_mesh);
    *out_mesh = NULL;
    REQUIRE(field);
    weft_isosurface_options own;
    TRY(options_read(&own, sizeof own, options));
    struct array_field context;
    struct field_source source = {
        .context = &context, .begin = begin, .fill = fill, .passed = passed, .end = end};
    TRY(read_lattice(field, own.lattice, &source.lattice));
    describe_field(field, &context, &source);
    return isosurface_run(&source, &(struct isosurface_request){levels, level_count, own.inside},
                          job, out_mesh);
}
