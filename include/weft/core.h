/* Statuses, messages and scalar types. */
#ifndef WEFT_CORE_H
#define WEFT_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define WEFT_VISIBLE __attribute__((visibility("default")))
#else
#define WEFT_VISIBLE
#endif

#ifdef __cplusplus
#define WEFT_API extern "C" WEFT_VISIBLE
#else
#define WEFT_API WEFT_VISIBLE
#endif

/* A pointer to an options struct with its size filled in, for C callers:
 *
 *     weft_module_create(text, WEFT_OPTIONS(weft_module_options, .strict = true), &module); */
#define WEFT_OPTIONS(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})

typedef enum weft_status {
    WEFT_OK = 0,
    WEFT_ERROR_ARGUMENT = 1,    /* the call's arguments are wrong, or do not fit each other */
    WEFT_ERROR_SOURCE = 2,      /* a fault in WGSL or a formula: see weft_last_diagnostic() */
    WEFT_ERROR_UNAVAILABLE = 3, /* no such device, driver or compiler on this machine */
    WEFT_ERROR_UNSUPPORTED = 4, /* valid work that this device or this release cannot do */
    WEFT_ERROR_MEMORY = 5,      /* out of host or device memory */
    WEFT_ERROR_FILE = 6,        /* a file cannot be read or written, or is malformed */
    WEFT_ERROR_DEVICE = 7,      /* a driver call or a run failed */
    WEFT_ERROR_INTERNAL = 8,    /* a bug in weft */
    WEFT_ERROR_TIMEOUT = 9,     /* the work has not finished yet */
    WEFT_ERROR_CANCELLED = 10   /* the caller asked a job to stop */
} weft_status;

typedef enum weft_dtype {
    WEFT_DTYPE_NONE = 0,
    WEFT_BOOL = 1,
    WEFT_I8 = 2,
    WEFT_U8 = 3,
    WEFT_I16 = 4,
    WEFT_U16 = 5,
    WEFT_I32 = 6,
    WEFT_U32 = 7,
    WEFT_I64 = 8,
    WEFT_U64 = 9,
    WEFT_F16 = 10,
    WEFT_F32 = 11,
    WEFT_F64 = 12
} weft_dtype;

typedef enum weft_severity {
    WEFT_SEVERITY_ERROR = 1,
    WEFT_SEVERITY_WARNING = 2,
    WEFT_SEVERITY_INFO = 3
} weft_severity;

/* A finding at a place in source text. */
typedef struct weft_diagnostic {
    weft_severity severity;
    const char *file;
    uint64_t line, column;   /* from 1; the column counts code points */
    uint64_t offset, length; /* in bytes */
    const char *message;     /* one line */
    const char *notes;       /* further lines, such as candidate overloads; may be empty */
    const char *text;        /* for people: FILE:LINE:COL: ..., the line, a caret, the notes */
} weft_diagnostic;

/* The library's version, as "MAJOR.MINOR.PATCH". */
WEFT_API const char *weft_version(void);

/* Why this thread's latest failed call failed. Never NULL; valid until the thread's next call. */
WEFT_API const char *weft_last_error(void);

/* The same failure as data, or NULL if it has no place in source text. Valid as long. */
WEFT_API const weft_diagnostic *weft_last_diagnostic(void);

/* "f32" and so on, or NULL for a value that is no type. */
WEFT_API const char *weft_dtype_name(weft_dtype dtype);

/* The bytes of one array element, or 0 for a value that is no type. */
WEFT_API size_t weft_dtype_size(weft_dtype dtype);

/* Frees text that the library handed over to the caller. Accepts NULL. */
WEFT_API void weft_free(void *memory);

#endif
