/* Holds weft's declarations of the driver API and NVRTC against NVIDIA's headers. */
#include "backend/cuda/driver.h"
#include "backend/cuda/nvrtc.h"
#include "support/test.h"

#ifdef HAVE_CUDA_HEADERS
#include <cuda.h>
#include <nvrtc.h>

#define EXPANDED(name) #name
#define assert_same_type(a, b) assert_true(__builtin_types_compatible_p(__typeof__(a), b))

static void declarations_match_the_headers(void **state) {
    (void)state;
#define X(name, header_name, value) assert_int_equal(name, header_name);
    GPU_CONSTANTS(X)
    RTC_CONSTANTS(X)
#undef X

    /* The header's macros choose the version of each function that its declaration describes. */
#define X(member, name, suffix, ...)                                                               \
    assert_same_type(name, gpu_result(__VA_ARGS__));                                               \
    assert_string_equal(EXPANDED(name), #name suffix);
    GPU_FUNCTIONS(X)
#undef X

#define X(member, name, result, ...) assert_same_type(name, result(__VA_ARGS__));
    RTC_FUNCTIONS(X)
#undef X
}
#else
static void declarations_match_the_headers(void **state) {
    (void)state;
    skip_because("cuda.h and nvrtc.h were not found when the build was configured");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(declarations_match_the_headers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
