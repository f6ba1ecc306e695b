/* Stands in for each backend whose headers were not there when weft was built. */
#include "backend/backend.h"
#include "base/error.h"

#define ABSENT_BACKEND(id, package)                                                                \
    static weft_status id##_open(const char *which, struct backend_device **device,                \
                                 weft_device_info *info, struct backend_limits *limits) {          \
        (void)which, (void)device, (void)info, (void)limits;                                       \
        return FAIL(WEFT_ERROR_UNAVAILABLE, "weft was built without the headers of " #id           \
                                            "; install " package " and build it again");           \
    }                                                                                              \
    static void id##_query(struct backend_survey *survey) {                                        \
        id##_open("", NULL, NULL, NULL);                                                           \
        survey_add_missing(survey, #id);                                                           \
    }                                                                                              \
    const struct backend id##_backend = {#id, id##_query, id##_open};

#ifndef WEFT_HAS_VULKAN
ABSENT_BACKEND(vulkan, "them (Debian's libvulkan-dev)")
#endif

#ifndef WEFT_HAS_OPENCL
ABSENT_BACKEND(opencl, "them (Debian's opencl-c-headers)")
#endif

#ifndef WEFT_HAS_WEBGPU
ABSENT_BACKEND(webgpu, "those of wgpu-native 27 (conda-forge's wgpu-native and webgpu-headers)")
#endif
