#include "base/text.h"

#include <stdio.h>
#include <string.h>

static void reserve(struct text *text, size_t more) {
    if (text->size + more < text->capacity)
        return;
    size_t capacity = MAX(text->size + more + 1, MAX(2 * text->capacity, 64));
    char *bytes = arena_alloc(text->arena, capacity, 1);
    if (text->size)
        memcpy(bytes, text->bytes, text->size);
    text->bytes = bytes;
    text->capacity = capacity;
}

void text_append(struct text *text, const char *bytes, size_t size) {
    reserve(text, size);
    if (size)
        memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->bytes[text->size] = '\0';
}

void text_put(struct text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_format_list(struct text *text, const char *format, va_list arguments) {
    reserve(text, 0);
    va_list again;
    va_copy(again, arguments);
    size_t room = text->capacity - text->size;
    int written = vsnprintf(text->bytes + text->size, room, format, again);
    va_end(again);
    size_t size = (size_t)MAX(written, 0);
    if (size >= room) {
        reserve(text, size);
        vsnprintf(text->bytes + text->size, size + 1, format, arguments);
    }
    text->size += size;
}

void text_format(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

const char *arena_format(struct arena *arena, const char *format, ...) {
    struct text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return text_string(&text);
}
