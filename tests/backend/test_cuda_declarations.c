/* Holds weft's declarations of the driver API, NVRTC and NVML against NVIDIA's headers. */
#include "backend/cuda/driver.h"
#include "backend/cuda/nvml.h"
#include "backend/cuda/nvrtc.h"
#include "support/test.h"

#ifdef HAVE_CUDA_HEADERS
#include <cuda.h>
#include <nvrtc.h>

/* Its second version has the same type, and came only with CUDA 12.8. */
#ifdef cuEventElapsedTime
extern __typeof__(cuEventElapsedTime) elapsed_time;
#undef cuEventElapsedTime
extern __typeof__(elapsed_time) cuEventElapsedTime;
#endif

static void check_graph_nodes(void) {
    assert_int_equal(sizeof(struct cuda_launch), sizeof(cuda_launch_node));
    assert_same_place(struct cuda_launch, groups, cuda_launch_node, gridDimX);
    assert_same_place(struct cuda_launch, threads, cuda_launch_node, blockDimX);
    assert_same_place(struct cuda_launch, dynamic_shared, cuda_launch_node, sharedMemBytes);
    assert_same_place(struct cuda_launch, parameters, cuda_launch_node, kernelParams);

    assert_int_equal(sizeof(struct cuda_copy), sizeof(cuda_copy_node));
    assert_same_place(struct cuda_copy, from.memory_type, cuda_copy_node, srcMemoryType);
    assert_same_place(struct cuda_copy, from.address, cuda_copy_node, srcDevice);
    assert_same_place(struct cuda_copy, to.memory_type, cuda_copy_node, dstMemoryType);
    assert_same_place(struct cuda_copy, to.address, cuda_copy_node, dstDevice);
    assert_same_place(struct cuda_copy, width, cuda_copy_node, WidthInBytes);

    assert_int_equal(sizeof(struct cuda_fill), sizeof(cuda_fill_node));
    assert_same_place(struct cuda_fill, value, cuda_fill_node, value);
    assert_same_place(struct cuda_fill, element_size, cuda_fill_node, elementSize);
    assert_same_place(struct cuda_fill, width, cuda_fill_node, width);
    assert_same_place(struct cuda_fill, height, cuda_fill_node, height);
}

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
    check_graph_nodes();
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
