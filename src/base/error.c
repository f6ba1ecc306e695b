#include "base/error.h"

#include <stdio.h>
#include <string.h>

enum { TEXT_SIZE = 4096, PART_SIZE = 1024 };

/* Fixed in size, so that recording an error cannot fail. */
static _Thread_local struct {
    char text[TEXT_SIZE];
    char file[PART_SIZE], message[PART_SIZE], notes[2 * PART_SIZE];
    weft_diagnostic diagnostic;
    bool has_diagnostic;
} last;

/* Cuts before a whole code point where `text` does not fit. */
static const char *keep(char *room, size_t size, const char *text) {
    size_t length = strlen(text);
    if (length >= size) {
        length = size - 1;
        while (length > 0 && (text[length] & 0xc0) == 0x80)
            length--;
    }
    memmove(room, text, length);
    room[length] = '\0';
    return room;
}

void error_set_list(const char *format, va_list arguments) {
    char text[TEXT_SIZE + 1];
    vsnprintf(text, sizeof text, format, arguments);
    keep(last.text, sizeof last.text, text);
    last.has_diagnostic = false;
}

void error_set(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(format, arguments);
    va_end(arguments);
}

void error_set_diagnostic(const weft_diagnostic *diagnostic) {
    weft_diagnostic copy = *diagnostic;
    copy.file = keep(last.file, sizeof last.file, copy.file);
    copy.message = keep(last.message, sizeof last.message, copy.message);
    copy.notes = keep(last.notes, sizeof last.notes, copy.notes);
    copy.text = keep(last.text, sizeof last.text, copy.text);
    last.diagnostic = copy;
    last.has_diagnostic = true;
}

const char *weft_last_error(void) {
    return last.text;
}

const weft_diagnostic *weft_last_diagnostic(void) {
    return last.has_diagnostic ? &last.diagnostic : NULL;
}

weft_status struct_size_check(size_t size) {
    enum { LARGEST_PLAUSIBLE = 4096 };
    if (size < sizeof size || size > LARGEST_PLAUSIBLE)
        return FAIL(WEFT_ERROR_ARGUMENT, "the struct_size is %zu: set it to the struct's sizeof",
                    size);
    return WEFT_OK;
}

weft_status options_read(void *own, size_t own_size, const void *given) {
    memset(own, 0, own_size);
    if (!given)
        return WEFT_OK;
    size_t size;
    memcpy(&size, given, sizeof size);
    TRY(struct_size_check(size));
    for (size_t at = own_size; at < size; at++)
        if (((const char *)given)[at])
            return FAIL(WEFT_ERROR_UNSUPPORTED, "the options set a field that weft %s lacks",
                        weft_version());
    memcpy(own, given, MIN(size, own_size));
    return WEFT_OK;
}
