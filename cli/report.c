#include "report.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { EXIT_USAGE = 2 };

static const char *usage_command;

/* Without exit handlers: handles are still open, and a driver may be in a failed state. */
static _Noreturn void leave(int status) {
    fflush(NULL);
    _Exit(status);
}

static void print_error(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
static void print_error(const char *format, va_list arguments) {
    fputs("weft: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
    leave(EXIT_FAILURE);
}

void fail_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
    fprintf(stderr, "See 'weft %s%s--help'.\n", usage_command ? usage_command : "",
            usage_command ? " " : "");
    leave(EXIT_USAGE);
}

void set_usage_command(const char *name) {
    usage_command = name;
}

void require(weft_status status) {
    if (status == WEFT_OK)
        return;
    if (!weft_last_diagnostic())
        fail("%s", weft_last_error());
    fprintf(stderr, "%s\n", weft_last_diagnostic()->text);
    leave(EXIT_FAILURE);
}

void flush_output(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write to standard output: %s", strerror(errno));
}

/* Blocks stay on a list, so that leak checkers report only the library's memory. */
static struct block {
    struct block *previous;
    max_align_t bytes[];
} * blocks;

void *allocate(uint64_t count, size_t size) {
    const uint64_t largest = (uint64_t)1 << (sizeof(size_t) > 4 ? 39 : 31);
    struct block *block = count < largest / size ? calloc(1, sizeof *block + count * size) : NULL;
    if (!block)
        fail("out of host memory: %.0f bytes are needed", (double)count * (double)size);
    block->previous = blocks;
    blocks = block;
    return block->bytes;
}

void *enlarge(void *memory, uint64_t old_size, uint64_t new_size) {
    void *larger = allocate(new_size, 1);
    if (!memory)
        return larger;
    memcpy(larger, memory, old_size);
    struct block **link = &blocks;
    while ((void *)(*link)->bytes != memory)
        link = &(*link)->previous;
    struct block *old = *link;
    *link = old->previous;
    free(old);
    return larger;
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = allocate(size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

/* Whether one letter was added, dropped, changed, or swapped with its neighbour. */
static bool one_slip_apart(const char *a, const char *b) {
    while (*a && *a == *b)
        a++, b++;
    if ((*a && !strcmp(a + 1, b)) || (*b && !strcmp(a, b + 1)))
        return true;
    if (!*a || !*b)
        return false;
    return !strcmp(a + 1, b + 1) || (a[0] == b[1] && a[1] == b[0] && !strcmp(a + 2, b + 2));
}

const char *suggest(const char *ending, const char *wanted, const char *known) {
    if (*ending || strlen(known) < 3 || !one_slip_apart(wanted, known))
        return ending;
    return format_text("; did you mean '%s'?", known);
}

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
