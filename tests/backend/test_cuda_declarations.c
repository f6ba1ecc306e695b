/* Holds weft's declarations of the driver API, NVRTC and NVML against NVIDIA's headers. */
#include "backend/cuda/driver.h"
#include "backend/cuda/nvml.h"
#include "backend/cuda/nvrtc.h"
#include "support/test.h"

#ifdef HAVE_CUDA_HEADERS
#include <cuda.h>
#include <nvrtc.h>

static void declarations_match_the_headers(void **state) {
    (void)state;
#define X(name, header_name, hip_name, value) assert_int_equal(name, header_name);
    GPU_CONSTANTS(X)
#undef X
#define X(name, header_name, value, ...) assert_int_equal(value, header_name);
    GPU_ATTRIBUTES(X)
    CUDA_CONSTANTS(X)
#undef X
#define X(name, value) assert_int_equal(value, NVRTC_##name);
    RTC_CONSTANTS(X)
#undef X

    /* The header's macros choose the version of each function that its declaration describes. */
#define X(member, name, suffix, hip_name, ...)                                                     \
    assert_same_type(name, gpu_result(__VA_ARGS__));                                               \
    assert_string_equal(EXPANDED(name), #name suffix);
    GPU_FUNCTIONS(X)
    CUDA_FUNCTIONS(X)
#undef X

#define X(member, name, hiprtc_name, result, ...) assert_same_type(name, result(__VA_ARGS__));
    RTC_FUNCTIONS(X)
    NVRTC_FUNCTIONS(X)
#undef X
}
#else
static void declarations_match_the_headers(void **state) {
    (void)state;
    skip_because("cuda.h and nvrtc.h were not found when the build was configured");
}
#endif

#ifdef HAVE_NVML_HEADER
#include <nvml.h>

static void nvml_matches_its_header(void **state) {
    (void)state;
#define X(member, name, ...) assert_same_type(name, unsigned(__VA_ARGS__));
    NVML_FUNCTIONS(X)
#undef X
    assert_int_equal(NVML_SUCCESS, 0);
    assert_int_equal(sizeof(struct nvml_figures), sizeof(nvmlMemory_t));
    assert_int_equal(offsetof(struct nvml_figures, free), offsetof(nvmlMemory_t, free));
}
#else
static void nvml_matches_its_header(void **state) {
    (void)state;
    skip_because("nvml.h was not found when the build was configured");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(declarations_match_the_headers),
                                       cmocka_unit_test(nvml_matches_its_header)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
