/* The options of `weft run` that debug a kernel on the CPU. */
#ifndef WEFT_CLI_DEBUG_H
#define WEFT_CLI_DEBUG_H

#include "arguments.h"
#include "json.h"

#define DEBUG_OPTIONS (TAKES(SANITIZE) | TAKES(TIMEOUT) | TAKES(SUBGROUP_SIZE) | TAKES(JSON))

/* The device that they ask for, or NULL if none of them is given. */
weft_device *open_debugging_device(const struct arguments *arguments);

/* With --sanitize, prints what the device has found: on standard error or, with --json, on standard
 * output. Returns whether there were errors. */
bool report_findings(const struct arguments *arguments, weft_device *device);

#endif
