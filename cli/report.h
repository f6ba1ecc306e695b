/* How the tool ends when something is wrong, and memory that lasts as long as the command. */
#ifndef WEFT_CLI_REPORT_H
#define WEFT_CLI_REPORT_H

#include <weft/weft.h>

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))

/* Each prints its message and ends the process: with status 1, and with 2 for wrong usage. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE(1, 2);

/* Names the command whose help fail_usage() points to. */
void set_usage_command(const char *name);

/* Fails with the library's message unless `status` is WEFT_OK. */
void require(weft_status status);

/* Fails if anything printed so far could not be written. */
void flush_output(void);

/* Zeroed memory, or a failure. It is never freed. */
void *allocate(uint64_t count, size_t size);

/* Moves memory from allocate(), or NULL, to a larger block whose new part is zero. */
void *enlarge(void *memory, uint64_t old_size, uint64_t new_size);

char *format_text(const char *format, ...) PRINTF_LIKE(1, 2);

/* The ending for a message about the unknown name `wanted`. Start with "", and pass each known name
 * with the ending so far. */
const char *suggest(const char *ending, const char *wanted, const char *known);

/* Since an arbitrary moment. */
double seconds_now(void);

#endif
