/* The options of `weft run` that debug a kernel. */
#ifndef WEFT_CLI_DEBUG_H
#define WEFT_CLI_DEBUG_H

#include "arguments.h"
#include "json.h"

#define DEBUG_OPTIONS                                                                              \
    (TAKES(SANITIZE) | TAKES(TIMEOUT) | TAKES(SUBGROUP_SIZE) | TAKES(PRINT_SIZE) | TAKES(JSON))

/* The device that they ask for, or that a module which prints must be read from. Otherwise NULL. */
weft_device *open_debugging_device(const struct arguments *arguments, const weft_module *module);

/* After a run that ended with `status`, shows what the kernel printed and, with --sanitize, what
 * the device has found: on standard error or, with --json, on standard output. Returns whether it
 * found errors. Accepts NULL for the device, and keeps the run's last error. */
bool report_debugging(const struct arguments *arguments, weft_device *device, weft_status status);

#endif
