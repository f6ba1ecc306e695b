/* Running a test on the fake CUDA driver, and again on the fake HIP runtime. */
#ifndef WEFT_TESTS_FAKE_VENDORS_H
#define WEFT_TESTS_FAKE_VENDORS_H

#include "backend/backend.h"
#include "fake_cuda.h"
#include "support/nvrtc.h"
#include "support/test.h"

static struct vendor {
    const struct backend *backend;
    const char *id, *out_of_memory;
    bool is_hip;
} cuda = {&cuda_backend, "cuda:1", "out of memory (CUDA_ERROR_OUT_OF_MEMORY)", false},
  hip = {&hip_backend, "hip:1", "out of memory (hipErrorOutOfMemory)", true};

static const struct vendor *vendor;

/* clang-format off */
#define ON_BOTH(test)                                                                              \
    {#test " on CUDA", test, NULL, NULL, &cuda}, {#test " on HIP", test, NULL, NULL, &hip}
/* clang-format on */

static inline void take_vendor(void **state) {
    vendor = *state;
    fake_cuda = (struct fake_cuda){0};
    if (!vendor->is_hip)
        nvrtc_or_skip(90);
}

static inline void assert_left_clean(void) {
    assert_int_equal(fake_cuda.live, 0);
    assert_int_equal(fake_current, FAKE_NO_GPU);
    assert_int_equal(fake_cuda.abuses, 0);
    assert_int_equal(fake_cuda.races, 0);
}

#endif
