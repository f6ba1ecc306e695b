/* Holds weft's declarations of the HIP runtime and hipRTC against AMD's headers. */
#include "backend/hip/runtime.h"
#include "support/test.h"

#ifdef HAVE_HIP_HEADERS
#define __HIP_PLATFORM_AMD__ /* NOLINT(bugprone-reserved-identifier): AMD's name */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

/* The types that are declared as NVIDIA spells them become AMD's, which must be passed alike. */
_Static_assert(sizeof(gpu_address) == sizeof(hipDeviceptr_t), "an address is a pointer");
_Static_assert(sizeof(hipUUID) == 16, "the size of a UUID");
#define gpu_address hipDeviceptr_t
#define gpu_stream hipStream_t
#define gpu_module hipModule_t
#define gpu_function hipFunction_t
#define gpu_event hipEvent_t
#define gpu_graph hipGraph_t
#define gpu_node hipGraphNode_t
#define gpu_replay hipGraphExec_t
#define gpu_word int
#define gpu_uuid hipUUID
#define rtc_program hiprtcProgram
#if HIP_VERSION_MAJOR < 7
#define gpu_source void *
#define rtc_strings const char **
#endif

static void check_graph_nodes(void) {
    assert_int_equal(sizeof(struct hip_launch), sizeof(hip_launch_node));
    assert_same_place(struct hip_launch, threads, hip_launch_node, blockDim);
    assert_same_place(struct hip_launch, function, hip_launch_node, func);
    assert_same_place(struct hip_launch, groups, hip_launch_node, gridDim);
    assert_same_place(struct hip_launch, parameters, hip_launch_node, kernelParams);

    assert_int_equal(sizeof(struct hip_fill), sizeof(hip_fill_node));
    assert_same_place(struct hip_fill, element_size, hip_fill_node, elementSize);
    assert_same_place(struct hip_fill, height, hip_fill_node, height);
    assert_same_place(struct hip_fill, pitch, hip_fill_node, pitch);
    assert_same_place(struct hip_fill, value, hip_fill_node, value);
    assert_same_place(struct hip_fill, width, hip_fill_node, width);
}

static void declarations_match_the_headers(void **state) {
    (void)state;
#define X(name, cuda_name, header_name, value) assert_int_equal(name, header_name);
    GPU_CONSTANTS(X)
#undef X
#define X(name, cuda_name, cuda_value, header_name, value) assert_int_equal(value, header_name);
    GPU_ATTRIBUTES(X)
#undef X
#define X(name, header_name, value) assert_int_equal(name, header_name);
    HIP_CONSTANTS(X)
#undef X
#define X(name, value) assert_int_equal(value, HIPRTC_##name);
    RTC_CONSTANTS(X)
#undef X

#define X(member, cuda_name, suffix, name, ...) assert_same_type(name, gpu_result(__VA_ARGS__));
    GPU_FUNCTIONS(X)
#undef X
#define X(member, name, result, ...) assert_same_type(name, result(__VA_ARGS__));
    HIP_FUNCTIONS(X)
#undef X
#define X(member, nvrtc_name, name, result, ...) assert_same_type(name, result(__VA_ARGS__));
    RTC_FUNCTIONS(X)
#undef X

    const struct hip_layout layouts[] = {HIP_5_LAYOUT, HIP_6_LAYOUT};
    const struct hip_layout *layout = &layouts[HIP_VERSION_MAJOR >= 6];
    assert_same_type(hipGetDeviceProperties, gpu_result(hipDeviceProp_t *, int));
    assert_string_equal(EXPANDED(hipGetDeviceProperties), layout->symbol);
    assert_int_equal(offsetof(hipDeviceProp_t, gcnArchName), layout->architecture_offset);
    assert_true(sizeof(hipDeviceProp_t) <= HIP_PROPERTIES_ROOM);
    check_graph_nodes();
}
#else
static void declarations_match_the_headers(void **state) {
    (void)state;
    skip_because("HIP's headers (Debian's libamdhip64-dev) were not found when the build was "
                 "configured");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(declarations_match_the_headers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
