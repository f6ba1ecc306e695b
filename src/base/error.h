/* The calling thread's last error. */
#ifndef WEFT_BASE_ERROR_H
#define WEFT_BASE_ERROR_H

#include "base/common.h"

#include <stdarg.h>

/* Records a message. Its arguments may include weft_last_error(). */
void error_set(const char *format, ...) PRINTF_LIKE(1, 2);
void error_set_list(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* Records a copy of a diagnostic, whose text becomes the message. */
void error_set_diagnostic(const weft_diagnostic *diagnostic);

/* Records a message and yields `status`. A macro, so that analysers see which status it is. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (status))
#define FAIL_MEMORY() FAIL(WEFT_ERROR_MEMORY, "out of host memory")

/* Returns from a public function that was given NULL for `argument`. */
#define REQUIRE(argument)                                                                          \
    do {                                                                                           \
        if (!(argument))                                                                           \
            return FAIL(WEFT_ERROR_ARGUMENT, "%s: `%s` is NULL", __func__, #argument);             \
    } while (0)

/* Fails for a `struct_size` that the caller cannot have set. */
weft_status struct_size_check(size_t size);

/* Copies a caller's options struct, which may be NULL, older or newer, into the library's own. */
weft_status options_read(void *own, size_t own_size, const void *given);

#endif
