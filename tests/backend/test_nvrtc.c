/* Finds NVRTC and compiles the emitted CUDA with it. No GPU is needed. */
#include "base/file.h"
#include "base/path.h"
#include "compiler/compiler.h"
#include "support/folder.h"
#include "support/nvrtc.h"

#include <stdlib.h>
#include <string.h>

enum { OLDEST_IN_EVERY_RELEASE = 75, HOPPER = 90, FUTURE = 990 };

static const char empty_kernel[] = "extern \"C\" __global__ void " GPU_KERNEL_NAME "() {}";

struct job {
    struct arena arena;
    struct rtc nvrtc;
    const char *source;
    struct rtc_image image;
};

static void run_job(void *context) {
    struct job *job = context;
    job->image = rtc_compile(&job->arena, &job->nvrtc, job->source);
}

/* Returns whether the image came from the cache. */
static bool assert_compiles(const char *source, int architecture, const char *mark) {
    struct job job = {.nvrtc = nvrtc_or_skip(architecture), .source = source};
    assert_ok(arena_run(&job.arena, run_job, &job));
    assert_non_null(memmem(job.image.bytes, job.image.size, mark, strlen(mark)));
    assert_non_null(
        memmem(job.image.bytes, job.image.size, GPU_KERNEL_NAME, strlen(GPU_KERNEL_NAME)));
    arena_free(&job.arena);
    return job.image.cached;
}

static void images_are_cached_by_source_and_architecture(void **state) {
    (void)state;
    assert_false(assert_compiles(empty_kernel, HOPPER, "\177ELF"));
    assert_true(assert_compiles(empty_kernel, HOPPER, "\177ELF"));
    assert_false(assert_compiles(empty_kernel, OLDEST_IN_EVERY_RELEASE, "\177ELF"));
    assert_false(assert_compiles("__global__ void " GPU_KERNEL_NAME "() {}", HOPPER, "\177ELF"));
}

static void a_gpu_newer_than_the_compiler_gets_ptx(void **state) {
    (void)state;
    assert_contains(nvrtc_or_skip(FUTURE).note, "older than this GPU");
    assert_compiles(empty_kernel, FUTURE, ".target sm_");
}

static void a_failure_carries_the_log(void **state) {
    (void)state;
    struct job job = {.nvrtc = nvrtc_or_skip(HOPPER), .source = "int x = no_such_name;"};
    assert_fails(arena_run(&job.arena, run_job, &job), WEFT_ERROR_INTERNAL, "no_such_name");
    arena_free(&job.arena);
}

static void an_unsuitable_compiler_is_refused_with_the_reason(void **state) {
    (void)state;
    struct rtc nvrtc = nvrtc_or_skip(HOPPER);
    assert_fails(nvrtc_load(&nvrtc, ANY_DRIVER_VERSION, 20), WEFT_ERROR_UNAVAILABLE,
                 "cannot compile for sm_20");
    setenv("WEFT_NVRTC", "./absent.so", 1);
    assert_fails(nvrtc_load(&nvrtc, ANY_DRIVER_VERSION, HOPPER), WEFT_ERROR_UNAVAILABLE,
                 "WEFT_NVRTC names no usable NVRTC library: ./absent.so");
    unsetenv("WEFT_NVRTC");
}

static void assert_module_compiles(const char *wgsl) {
    weft_module *module;
    assert_ok(weft_module_create(wgsl, NULL, &module));
    const weft_module_info *info = weft_module_get_info(module);
    assert_int_not_equal(info->entry_count, 0);
    for (size_t i = 0; i < info->entry_count; i++) {
        weft_kernel_options options = {sizeof options, info->entries[i]->name};
        for (int turn = 0; turn < 2; turn++, options.unchecked = true) {
            char *cuda;
            assert_ok(weft_module_translate(module, "cuda", &options, &cuda, NULL));
            assert_compiles(cuda, turn ? HOPPER : OLDEST_IN_EVERY_RELEASE, "\177ELF");
            weft_free(cuda);
        }
    }
    weft_module_release(module);
}

static bool compile_file(const char *path, void *count) {
    struct file_contents wgsl;
    print_message("%s\n", path);
    assert_ok(file_read(path, &wgsl));
    assert_module_compiles(wgsl.bytes);
    file_release(&wgsl);
    ++*(int *)count;
    return false;
}

static void every_shader_of_the_project_compiles(void **state) {
    (void)state;
    nvrtc_or_skip(HOPPER);
    const char *patterns[] = {"tests/backend/*.wgsl", "bench/shaders/*.wgsl",
                              "bench/shaders/*/*.wgsl", "examples/*.wgsl"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        int count = 0;
        path_search(PROJECT_FOLDER, patterns[i], compile_file, &count);
        assert_int_not_equal(count, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(images_are_cached_by_source_and_architecture),
        test_in_folder(a_gpu_newer_than_the_compiler_gets_ptx),
        test_in_folder(a_failure_carries_the_log),
        test_in_folder(an_unsuitable_compiler_is_refused_with_the_reason),
        test_in_folder(every_shader_of_the_project_compiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
