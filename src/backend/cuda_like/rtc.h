/* What NVRTC and hipRTC, the vendors' run-time compilers, have in common, and compiling with either
 * through the disk cache. Tests hold the declarations against their headers. */
#ifndef WEFT_BACKEND_CUDA_LIKE_RTC_H
#define WEFT_BACKEND_CUDA_LIKE_RTC_H

#include "base/arena.h"

struct _nvrtcProgram; /* NOLINT(bugprone-reserved-identifier): NVIDIA's name */
typedef struct _nvrtcProgram *rtc_program;
typedef const char *const *rtc_strings;
typedef unsigned rtc_result;

/* X(name, value). Ours begin with RTC_, and the vendors' with NVRTC_ and HIPRTC_. */
#define RTC_CONSTANTS(X) X(SUCCESS, 0) X(ERROR_OUT_OF_MEMORY, 1) X(ERROR_COMPILATION, 6)

/* X(member, NVRTC's name, hipRTC's name, result, parameters) */
/* clang-format off */
#define RTC_FUNCTIONS(X)                                                                           \
    X(error_string, nvrtcGetErrorString, hiprtcGetErrorString, const char *, rtc_result)           \
    X(create, nvrtcCreateProgram, hiprtcCreateProgram, rtc_result,                                 \
      rtc_program *, const char *, const char *, int, rtc_strings, rtc_strings)                    \
    X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, rtc_result, rtc_program *)               \
    X(compile, nvrtcCompileProgram, hiprtcCompileProgram, rtc_result,                              \
      rtc_program, int, rtc_strings)                                                               \
    X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, rtc_result,                       \
      rtc_program, size_t *)                                                                       \
    X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, rtc_result, rtc_program, char *)               \
    X(output_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, rtc_result, rtc_program, size_t *)        \
    X(output, nvrtcGetCUBIN, hiprtcGetCode, rtc_result, rtc_program, char *)
/* clang-format on */

enum {
#define X(name, value) RTC_##name = (value),
    RTC_CONSTANTS(X)
#undef X
};

/* A compiler that is set up for one kind of GPU. Threads can share it, and it needs no closing. */
struct rtc {
#define X(member, nvrtc_name, hiprtc_name, result, ...) result (*(member))(__VA_ARGS__);
    RTC_FUNCTIONS(X)
#undef X
    const char *title; /* "NVRTC" */
    int version;
    char architecture[96];
    const char *note; /* NULL, or why its kernels miss the fastest path */
};

/* What the driver loads as a module, in an arena. */
struct rtc_image {
    const char *bytes;
    size_t size;
    bool cached; /* it came from the disk cache */
};

/* Runs under arena_run(). */
struct rtc_image rtc_compile(struct arena *arena, const struct rtc *rtc, const char *source);

#endif
