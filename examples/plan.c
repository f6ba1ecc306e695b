/* Two steps of one's own through the planner: prints where they would run, and runs them.
 *
 *     plan [LIMITS]      such as webgpu, or max_binding_size=1MiB */
#include <weft/weft.h>

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 22 };

static const char source[] =
    "@group(0) @binding(0) var<storage> x: array<f32>;\n"
    "@group(0) @binding(1) var<storage, read_write> smooth_x: array<f32>;\n"
    "@group(0) @binding(2) var<storage, read_write> peaks: atomic<u32>;\n"
    "@compute @workgroup_size(256) fn blur(@builtin(global_invocation_id) id: vec3u) {\n"
    "    let i = id.x;\n"
    "    smooth_x[i] = (x[max(i, 1) - 1] + 2 * x[i] + x[min(i + 1, arrayLength(&x) - 1)]) / 4;\n"
    "}\n"
    "@compute @workgroup_size(256) fn count(@builtin(global_invocation_id) id: vec3u) {\n"
    "    let i = id.x;\n"
    "    if i == 0 || i == arrayLength(&smooth_x) - 1 { return; }\n"
    "    if smooth_x[i] > max(smooth_x[i - 1], smooth_x[i + 1]) { atomicAdd(&peaks, 1); }\n"
    "}\n";

static void check(weft_status status) {
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s\n", weft_last_error());
    exit(EXIT_FAILURE);
}

static void add_step(weft_plan *plan, weft_module *module, const char *entry,
                     const weft_step_argument *splits, size_t split_count) {
    check(weft_plan_add_step(
        plan, WEFT_OPTIONS(weft_step, .module = module, .threads = {COUNT, 1, 1},
                           .kernel = WEFT_OPTIONS(weft_kernel_options, .entry = entry),
                           .arguments = splits, .argument_count = split_count)));
}

int main(int argc, char **argv) {
    static float x[COUNT];
    uint32_t peaks;
    for (int i = 0; i < COUNT; i++)
        x[i] = i % 1024 == 512 ? 1 : 0;

    weft_limits limits = {sizeof limits};
    check(weft_limits_parse(argc > 1 ? argv[1] : "", &limits));
    const weft_job_options options = {sizeof options, .limits = argc > 1 ? &limits : NULL};

    weft_module *module;
    weft_plan *plan;
    check(weft_module_create(source, NULL, &module));
    check(weft_plan_create(&plan));
    check(weft_plan_set_data(
        plan, "x", WEFT_OPTIONS(weft_data, .size = sizeof x, .input = true, .memory = x)));
    check(weft_plan_set_data(plan, "smooth_x", WEFT_OPTIONS(weft_data, .size = sizeof x)));
    check(weft_plan_set_data(
        plan, "peaks",
        WEFT_OPTIONS(weft_data, .size = sizeof peaks, .output = true, .memory = &peaks)));
    /* Each thread has one element of these, and reads its neighbours, so they can go in chunks. */
    const weft_step_argument blur[] = {{"x", .per_thread = 1, .halo = 1},
                                       {"smooth_x", .per_thread = 1}};
    const weft_step_argument count[] = {{"smooth_x", .per_thread = 1, .halo = 1}};
    add_step(plan, module, "blur", blur, 2);
    add_step(plan, module, "count", count, 1);

    char *table;
    check(weft_plan_decide(plan, &options));
    check(weft_plan_format(plan, &table));
    check(weft_plan_run(plan, &options));
    printf("%s\n%u peaks\n", table, peaks);
    weft_free(table);
    weft_plan_release(plan);
    weft_module_release(module);
    return peaks == COUNT / 1024 ? EXIT_SUCCESS : EXIT_FAILURE;
}
