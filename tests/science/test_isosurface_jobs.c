/* Isosurfaces as jobs: plans, cancellation, and what is refused. */
#include "science/isosurface/isosurface.h"
#include "science/surfaces.h"
#include "support/simulated_gpu.h"

static const double levels[] = {0.5, -0.5};

#define ON_CPU(...) WEFT_OPTIONS(weft_job_options, .device_id = "cpu:interp", __VA_ARGS__)

static void a_plan_has_a_step_for_each_level_and_needs_no_values(void **state) {
    (void)state;
    weft_array field = {WEFT_F32};
    assert_ok(weft_array_set_shape(&field, 3, (uint64_t[]){1024, 1024, 1024}));
    weft_plan *plan;
    weft_mesh *mesh;
    assert_ok(weft_plan_create(&plan));
    assert_ok(weft_isosurface_extract(&field, levels, 2, NULL,
                                      ON_CPU(.plan = plan, .budget = 1 << 28), &mesh));
    assert_null(mesh);
    const weft_plan_info *info = weft_plan_get_info(plan);
    assert_int_equal(info->step_count, 2);
    assert_string_equal(info->steps[1]->label, "isosurface at -0.5");
    assert_true(info->steps[0]->chunks >= 16 && info->steps[0]->workgroups > 0);
    assert_in_range(info->peak_memory, 1, 1 << 28);
    weft_plan_release(plan);
    assert_fails(weft_isosurface_extract(&field, levels, 2, NULL, ON_CPU(), &mesh),
                 WEFT_ERROR_ARGUMENT, "memory");
}

struct copier {
    const weft_array *field;
    unsigned slabs, fail_at, begun, ended;
};

static weft_status begin(void *context, struct job *job) {
    (void)job;
    ((struct copier *)context)->begun++;
    return WEFT_OK;
}

static weft_status fill(void *context, struct job *job, struct planes planes, weft_buffer *values) {
    struct copier *copier = context;
    assert_true(weft_buffer_get_size(values) < job->limits->budget);
    if (++copier->slabs == copier->fail_at)
        return WEFT_ERROR_FILE;
    return weft_buffer_write(values, 0, value_at(copier->field, planes.first, 0, 0),
                             planes.count * (uint64_t)copier->field->strides[0]);
}

static void end(void *context) {
    ((struct copier *)context)->ended++;
}

static bool stop_half_way(void *context, const weft_progress *progress) {
    (void)context;
    return progress->fraction < 0.5;
}

static void a_source_is_asked_for_slabs_and_always_ended(void **state) {
    (void)state;
    weft_array field = random_field(1, 50, 40, 30, false);
    thin_out(&field, 40);
    struct copier copier = {&field};
    const struct field_source source = {
        {.steps = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, .counts = {50, 40, 30}},
        WEFT_F32,
        .context = &copier,
        .begin = begin,
        .fill = fill,
        .end = end};
    const struct isosurface_request request = {levels, 2};
    weft_mesh *mesh, *whole;
    assert_ok(weft_isosurface_extract(&field, levels, 2, NULL, ON_CPU(), &whole));
    assert_ok(isosurface_run(&source, &request, ON_CPU(.budget = 80000), &mesh));
    assert_true(copier.slabs > 3);
    assert_same_mesh(mesh, whole);
    weft_mesh_release(mesh);
    assert_fails(isosurface_run(&source, &request,
                                ON_CPU(.budget = 80000, .progress = stop_half_way), &mesh),
                 WEFT_ERROR_CANCELLED, "cancelled");
    copier.fail_at = copier.slabs + 2;
    assert_int_equal(isosurface_run(&source, &request, ON_CPU(.budget = 80000), &mesh),
                     WEFT_ERROR_FILE);
    assert_null(mesh);
    assert_true(copier.begun == 3 && copier.ended == 3);
    assert_fails(isosurface_run(&source, &request, ON_CPU(.budget = 1000), &mesh),
                 WEFT_ERROR_MEMORY, "budget");
    weft_mesh_release(whole);
    free(field.data);
}

static void a_gpu_keeps_to_a_budget(void **state) {
    (void)state;
    weft_array field = random_field(2, 64, 32, 20, false);
    thin_out(&field, 40);
    weft_mesh *whole, *mesh;
    assert_ok(weft_isosurface_extract(&field, levels, 2, NULL, ON_CPU(), &whole));
    for (uint64_t budget = 120000; budget < 500000; budget *= 2) {
        weft_job_options job = {sizeof job, .budget = budget};
        assert_ok(simulated_gpu_open(0, &job.device));
        assert_ok(weft_isosurface_extract(&field, levels, 2, NULL, &job, &mesh));
        assert_same_mesh(mesh, whole);
        weft_mesh_release(mesh);
        weft_memory_usage usage = {sizeof usage};
        assert_ok(weft_device_get_usage(job.device, &usage));
        assert_int_equal(usage.used, 0);
        assert_in_range(usage.peak, 1, budget);
        assert_ok(weft_plan_create(&job.plan));
        assert_ok(weft_isosurface_extract(&field, levels, 2, NULL, &job, &mesh));
        assert_in_range(weft_plan_get_info(job.plan)->peak_memory, 1, budget);
        weft_plan_release(job.plan);
        /* The device's own budget is one that the runtime enforces. */
        assert_ok(weft_device_set_budget(job.device, budget));
        assert_ok(weft_isosurface_extract(
            &field, levels, 2, NULL, WEFT_OPTIONS(weft_job_options, .device = job.device), &mesh));
        assert_same_mesh(mesh, whole);
        weft_mesh_release(mesh);
        weft_device_release(job.device);
    }
    weft_mesh_release(whole);
    free(field.data);
}

static void a_failure_at_any_call_gives_an_error_or_the_right_mesh(void **state) {
    (void)state;
    weft_array field = random_field(3, 5, 6, 7, false);
    weft_mesh *whole, *mesh;
    assert_ok(weft_isosurface_extract(&field, levels, 1, NULL, ON_CPU(), &whole));
    for (uint64_t call = 1, calls = 1; call <= calls; call++) {
        weft_job_options job = {sizeof job};
        assert_ok(simulated_gpu_open(0, &job.device));
        simulation.calls = 0;
        simulation.failing_call = call;
        simulation.failure = call % 2 ? WEFT_ERROR_MEMORY : WEFT_ERROR_DEVICE;
        if (weft_isosurface_extract(&field, levels, 1, NULL, &job, &mesh) == WEFT_OK)
            assert_same_mesh(mesh, whole);
        else
            assert_null(mesh);
        calls = simulation.calls + (simulation.calls >= call);
        simulation.failing_call = 0;
        weft_mesh_release(mesh);
        weft_device_release(job.device);
        assert_int_equal(simulation.live_objects, 0);
    }
    weft_mesh_release(whole);
    free(field.data);
}

static void assert_refused(const weft_array *field, double level, const weft_lattice *lattice,
                           const char *fragment) {
    weft_mesh *mesh;
    assert_fails(weft_isosurface_extract(field, &level, 1,
                                         WEFT_OPTIONS(weft_isosurface_options, .lattice = lattice),
                                         ON_CPU(), &mesh),
                 WEFT_ERROR_ARGUMENT, fragment);
    assert_null(mesh);
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    weft_array field = new_field(WEFT_F32, 2, 3, 4), flat = field;
    flat.rank = 2;
    assert_refused(&flat, 0, NULL, "three axes, but this one has the shape (2, 3)");
    assert_refused(&field, NAN, NULL, "must be finite, not nan");
    weft_lattice lattice = {.steps = {{1, 0, 0}, {0, 1, 0}, {1, 1, 0}}, .counts = {2, 3, 5}};
    assert_refused(&field, 0, &lattice, "(2, 3, 4), but its lattice (2, 3, 5)");
    lattice.counts[2] = 4;
    assert_refused(&field, 0, &lattice, "lie in one plane");
    lattice.origin[1] = NAN;
    assert_refused(&field, 0, &lattice, "not all finite");
    weft_mesh *mesh;
    assert_fails(weft_isosurface_extract(&field, levels, 0, NULL, ON_CPU(), &mesh),
                 WEFT_ERROR_ARGUMENT, "levels");
    weft_array vast = {WEFT_F32, .rank = 3, .data = field.data, .shape = {2, 1 << 20, 1 << 20}};
    assert_fails(weft_isosurface_extract(&vast, levels, 1, NULL, ON_CPU(), &mesh),
                 WEFT_ERROR_UNSUPPORTED, "too large");
    free(field.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_has_a_step_for_each_level_and_needs_no_values),
        cmocka_unit_test(a_source_is_asked_for_slabs_and_always_ended),
        cmocka_unit_test(a_gpu_keeps_to_a_budget),
        cmocka_unit_test(a_failure_at_any_call_gives_an_error_or_the_right_mesh),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
