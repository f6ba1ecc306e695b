/* NVRTC, NVIDIA's run-time compiler: finding it, and compiling through the disk cache. A test holds
 * the declarations against NVIDIA's header. */
#ifndef WEFT_BACKEND_CUDA_NVRTC_H
#define WEFT_BACKEND_CUDA_NVRTC_H

#include "base/arena.h"

struct _nvrtcProgram; /* NOLINT(bugprone-reserved-identifier): NVIDIA's name */
typedef struct _nvrtcProgram *rtc_program;
typedef unsigned rtc_result;

/* X(our name, the header's name, value) */
#define RTC_CONSTANTS(X)                                                                           \
    X(RTC_SUCCESS, NVRTC_SUCCESS, 0)                                                               \
    X(RTC_OUT_OF_MEMORY, NVRTC_ERROR_OUT_OF_MEMORY, 1)                                             \
    X(RTC_COMPILATION, NVRTC_ERROR_COMPILATION, 6)

/* X(member, symbol, result, parameters) */
/* clang-format off */
#define RTC_FUNCTIONS(X)                                                                           \
    X(error_string, nvrtcGetErrorString, const char *, rtc_result)                                 \
    X(get_version, nvrtcVersion, rtc_result, int *, int *)                                         \
    X(architecture_count, nvrtcGetNumSupportedArchs, rtc_result, int *)                            \
    X(architectures, nvrtcGetSupportedArchs, rtc_result, int *)                                    \
    X(create, nvrtcCreateProgram, rtc_result, rtc_program *, const char *, const char *, int,      \
      const char *const *, const char *const *)                                                    \
    X(destroy, nvrtcDestroyProgram, rtc_result, rtc_program *)                                     \
    X(compile, nvrtcCompileProgram, rtc_result, rtc_program, int, const char *const *)             \
    X(log_size, nvrtcGetProgramLogSize, rtc_result, rtc_program, size_t *)                         \
    X(log, nvrtcGetProgramLog, rtc_result, rtc_program, char *)                                    \
    X(binary_size, nvrtcGetCUBINSize, rtc_result, rtc_program, size_t *)                           \
    X(binary, nvrtcGetCUBIN, rtc_result, rtc_program, char *)                                      \
    X(assembly_size, nvrtcGetPTXSize, rtc_result, rtc_program, size_t *)                           \
    X(assembly, nvrtcGetPTX, rtc_result, rtc_program, char *)
/* clang-format on */

enum {
#define X(name, header_name, value) name = (value),
    RTC_CONSTANTS(X)
#undef X
};

/* A compiler that is set up for one kind of GPU. Threads can share it, and it needs no closing. */
struct nvrtc {
#define X(member, name, result, ...) result (*(member))(__VA_ARGS__);
    RTC_FUNCTIONS(X)
#undef X
    int version; /* as 1000 * major + 10 * minor */
    int target;  /* the architecture that it compiles for, as 10 * major + minor */
    bool native; /* whether that is the GPU's own; if not, the driver translates PTX for an older */
};

/* Loads the library that $WEFT_NVRTC names, or else the newest one on this machine whose code a
 * driver of that version runs on a GPU of that architecture. WEFT_ERROR_UNAVAILABLE if none. */
weft_status nvrtc_load(struct nvrtc *nvrtc, int driver_version, int architecture);

/* CUBIN or PTX, in an arena. */
struct nvrtc_image {
    const char *bytes;
    size_t size;
    bool cached; /* it came from the disk cache */
};

/* Runs under arena_run(). */
struct nvrtc_image nvrtc_compile(struct arena *arena, const struct nvrtc *nvrtc,
                                 const char *source);

#endif
