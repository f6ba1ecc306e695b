/* What it costs to compile and to dispatch. Every kernel adds 1 to words of its buffers. */
#include "profile.h"

#include <time.h>
#include <unistd.h>

enum { MOST_BUFFERS = 8, MOST_DISPATCHES = 256, USUAL_THREADS = 64 };

static const double microseconds = 1e6;

static const char *source_of(uint32_t threads, unsigned buffers, uint32_t increment) {
    const char *variables = "", *body = "";
    for (unsigned i = 0; i < buffers; i++) {
        variables =
            format_text("%s@group(0) @binding(%u) var<storage, read_write> %c: array<u32>;\n",
                        variables, i, 'a' + i);
        body = format_text("%s%c[id.x] += %uu;\n", body, 'a' + i, increment);
    }
    return format_text("%s@compute @workgroup_size(%u)\n"
                       "fn main(@builtin(global_invocation_id) id: vec3u) {\n%s}\n",
                       variables, threads, body);
}

static weft_kernel *compile(weft_device *device, const char *name, const char *source) {
    weft_module *module;
    weft_kernel *kernel;
    require(weft_module_create(source, WEFT_OPTIONS(weft_module_options, .name = name), &module));
    require(weft_kernel_create(device, module, NULL, &kernel));
    weft_module_release(module);
    return kernel;
}

static double seconds_to_compile(weft_device *device, const char *name, const char *source) {
    double start = seconds_now();
    weft_kernel_release(compile(device, name, source));
    return seconds_now() - start;
}

/* No cache has seen the constant, and no cache in memory has seen the second name. The first turn
 * also loads the compiler. */
void profile_compilation(weft_device *device, struct sheet *sheet) {
    enum { TURNS = 3 };
    double *least = sheet_add_row(sheet, 0);
    uint32_t constant = (uint32_t)time(NULL) * 2654435761u + (uint32_t)getpid() * TURNS;
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        const char *source = source_of(USUAL_THREADS, 1, constant + turn);
        const char *const names[] = {"cold", "warm", "warm"};
        for (int i = 0; i < 3; i++) {
            double taken = microseconds * seconds_to_compile(device, names[i], source);
            least[i] = turn && least[i] < taken ? least[i] : taken;
        }
    }
}

struct launch {
    weft_device *device;
    weft_kernel *kernel;
    weft_argument arguments[MOST_BUFFERS];
    unsigned buffer_count;
    weft_grid groups;
};

static void launch_and_wait(void *context) {
    const struct launch *launch = context;
    require(weft_kernel_dispatch(launch->kernel, launch->arguments, launch->buffer_count,
                                 launch->groups));
    require(weft_device_wait(launch->device));
}

static void add_launch(weft_device *device, double *value, uint32_t threads, uint32_t groups,
                       unsigned buffers) {
    struct launch launch = {device, compile(device, NULL, source_of(threads, buffers, 1)),
                            .buffer_count = buffers, .groups = {groups, 1, 1}};
    for (unsigned i = 0; i < buffers; i++)
        launch.arguments[i] = (weft_argument){
            format_text("%c", 'a' + i), profile_buffer(device, 4 * (uint64_t)threads * groups)};
    *value = microseconds * median_seconds(launch_and_wait, &launch);
    for (unsigned i = 0; i < buffers; i++)
        weft_buffer_release(launch.arguments[i].buffer);
    weft_kernel_release(launch.kernel);
}

void profile_one_dispatch(weft_device *device, struct sheet *sheet) {
    add_launch(device, sheet_add_row(sheet, 0), USUAL_THREADS, 1, 1);
}

static uint32_t most_threads(const weft_device *device) {
    uint32_t limit = weft_device_get_info(device)->max_workgroup_threads;
    return limit < 1024 ? limit : 1024;
}

void profile_threads(weft_device *device, struct sheet *sheet) {
    for (uint32_t threads = 1; threads <= most_threads(device); threads *= 2)
        add_launch(device, sheet_add_row(sheet, threads), threads, 1, 1);
}

void profile_workgroup_sizes(weft_device *device, struct sheet *sheet) {
    for (uint32_t threads = 64; threads <= most_threads(device); threads *= 2)
        add_launch(device, sheet_add_row(sheet, threads), threads, (1u << 20) / threads, 1);
}

void profile_bindings(weft_device *device, struct sheet *sheet) {
    uint32_t limit = weft_device_get_info(device)->max_bindings;
    for (unsigned buffers = 1; buffers <= MOST_BUFFERS && buffers <= limit; buffers++)
        add_launch(device, sheet_add_row(sheet, buffers), USUAL_THREADS, 1, buffers);
}

struct series {
    weft_device *device;
    weft_kernel *kernel;
    weft_argument arguments[MOST_DISPATCHES]; /* one for each dispatch */
    unsigned count;
    weft_batch *recorded;
};

static const weft_grid one_group = {1, 1, 1};

static void run_singly(void *context) {
    const struct series *series = context;
    for (unsigned i = 0; i < series->count; i++)
        require(weft_kernel_dispatch(series->kernel, &series->arguments[i], 1, one_group));
    require(weft_device_wait(series->device));
}

static weft_batch *record(const struct series *series) {
    weft_batch *batch;
    require(weft_batch_create(series->device, NULL, &batch));
    for (unsigned i = 0; i < series->count; i++)
        require(weft_batch_dispatch(batch, series->kernel, &series->arguments[i], 1, one_group));
    return batch;
}

static void replay(void *context) {
    const struct series *series = context;
    require(weft_batch_submit(series->recorded, NULL));
    require(weft_device_wait(series->device));
}

static void record_and_run(void *context) {
    struct series *series = context;
    series->recorded = record(series);
    replay(series);
    weft_batch_release(series->recorded);
}

static void profile_series(weft_device *device, struct sheet *sheet, unsigned buffers) {
    struct series series = {device, compile(device, NULL, source_of(USUAL_THREADS, 1, 1))};
    for (unsigned i = 0; i < MOST_DISPATCHES; i++)
        series.arguments[i] =
            i < buffers ? (weft_argument){"a", profile_buffer(device, 4 * (uint64_t)USUAL_THREADS)}
                        : series.arguments[0];
    for (series.count = 1; series.count <= MOST_DISPATCHES; series.count *= 4) {
        double *each = sheet_add_row(sheet, series.count), scale = microseconds / series.count;
        each[0] = scale * median_seconds(run_singly, &series);
        each[1] = scale * median_seconds(record_and_run, &series);
        series.recorded = record(&series);
        each[2] = scale * median_seconds(replay, &series);
        weft_batch_release(series.recorded);
    }
    for (unsigned i = 0; i < buffers; i++)
        weft_buffer_release(series.arguments[i].buffer);
    weft_kernel_release(series.kernel);
}

void profile_dependent(weft_device *device, struct sheet *sheet) {
    profile_series(device, sheet, 1);
}

void profile_independent(weft_device *device, struct sheet *sheet) {
    profile_series(device, sheet, MOST_DISPATCHES);
}
