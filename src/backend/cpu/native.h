/* Machine code for a kernel, from the system's C compiler or the disk cache. */
#ifndef WEFT_CPU_NATIVE_H
#define WEFT_CPU_NATIVE_H

#include "backend/cpu/instruction_set.h"
#include "base/path.h"
#include "base/process.h"
#include "compiler/compiler.h"

/* $WEFT_CC, or the first of cc, gcc and clang on $PATH. */
weft_status native_find_compiler(struct path *compiler);

/* All zero, apart from `set` and `code`, is one that has done nothing yet. */
struct native {
    const struct instruction_set *set;
    struct host_code code;
    struct native_build *build; /* while it is looked for or compiled */
    void *library;
    launch_function *function; /* once it is loaded */
};

/* The three steps, in order. Any of them may set `function`, and after a failure or that, no other
 * may follow. */
weft_status native_look_up(struct native *native);
weft_status native_start(struct native *native);
weft_status native_finish(struct native *native);

/* In place of native_start(). Then native_finish() does not wait for the compiler, and may be
 * called again and again, or never. */
weft_status native_start_unattended(struct native *native);

/* Also stops a compiler that still runs. */
void native_release(struct native *native);

#endif
