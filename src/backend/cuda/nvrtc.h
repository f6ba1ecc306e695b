/* NVRTC, NVIDIA's run-time compiler. A test holds the declarations against NVIDIA's header. */
#ifndef WEFT_BACKEND_CUDA_NVRTC_H
#define WEFT_BACKEND_CUDA_NVRTC_H

#include "backend/cuda_like/rtc.h"

/* In the form of RTC_FUNCTIONS, with no name for hipRTC. */
/* clang-format off */
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(get_version, nvrtcVersion, , rtc_result, int *, int *)                                       \
    X(architecture_count, nvrtcGetNumSupportedArchs, , rtc_result, int *)                          \
    X(architectures, nvrtcGetSupportedArchs, , rtc_result, int *)                                  \
    X(assembly_size, nvrtcGetPTXSize, , rtc_result, rtc_program, size_t *)                         \
    X(assembly, nvrtcGetPTX, , rtc_result, rtc_program, char *)
/* clang-format on */

/* Loads the library that $WEFT_NVRTC names, or else the newest one on this machine whose code a
 * driver of that version runs on a GPU of that architecture. WEFT_ERROR_UNAVAILABLE if none.
 * Versions are 1000 * major + 10 * minor, and architectures 10 * major + minor. */
weft_status nvrtc_load(struct rtc *rtc, int driver_version, int architecture);

#endif
