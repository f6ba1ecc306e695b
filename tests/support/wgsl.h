/* Tables of WGSL modules, each with the verdict that it must get. */
#ifndef WEFT_TESTS_WGSL_H
#define WEFT_TESTS_WGSL_H

#include "support/test.h"

/* A module whose entry point has that body, and `lid` for the invocation's index. */
#define MAIN(body)                                                                                 \
    "@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lid: u32) {" body "}"

struct wgsl_case {
    const char *source;
    const char *error; /* a part of the message; NULL if the module is valid */
};

enum wgsl_mode { WGSL_DEFAULT = 1, WGSL_STRICT = 2, WGSL_BOTH = 3 };

/* A valid module must also give no warning. */
#define check_wgsl(mode, cases) check_wgsl_cases(mode, cases, sizeof(cases) / sizeof *(cases))

void check_wgsl_cases(enum wgsl_mode mode, const struct wgsl_case *cases, size_t count);

/* A module that must be valid. */
weft_module *valid_module(const char *source);

/* Checks a module and lowers its kernel, and gives the status of the first step that fails. */
weft_status try_kernel(const char *source, const weft_kernel_options *options);

#endif
