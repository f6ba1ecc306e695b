/* NVRTC, for tests that compile CUDA with no GPU. */
#ifndef WEFT_TESTS_NVRTC_H
#define WEFT_TESTS_NVRTC_H

#include "backend/cuda/nvrtc.h"

/* Later than any driver, so that every release of NVRTC will do. */
enum { ANY_DRIVER_VERSION = 20000 };

/* Skips the test if there is no NVRTC, or fails it if $WEFT_TEST_NEEDS_NVRTC is set. */
struct rtc nvrtc_or_skip(int architecture);

#endif
