/* Lines of a table's file, and messages that show a place in one. */
#include "io/table/table.h"

#include "base/error.h"
#include "base/source.h"
#include "base/text.h"

#include <string.h>

struct line {
    uint64_t number;
    const char *start;
};

/* The line of that number or the one that holds `place`, whichever comes first. */
static struct line walk_lines(const weft_table *table, uint64_t number, const char *place) {
    enum { DROP_EVERY = 4 << 20 };
    struct line line = {1, table->start};
    for (const char *dropped = line.start; line.number < number && line.start < table->end;) {
        const char *next = next_line(line.start, table->end);
        if (place && (next > place || (next[-1] != '\n' && next[-1] != '\r')))
            break;
        line = (struct line){line.number + 1, next};
        if (next - dropped >= DROP_EVERY) {
            table_drop_text(table, dropped, next);
            dropped = next;
        }
    }
    return line;
}

uint64_t table_line_of(const weft_table *table, const char *at) {
    return walk_lines(table, UINT64_MAX, at).number;
}

const char *table_find_line(const weft_table *table, uint64_t line) {
    return walk_lines(table, line, NULL).start;
}

struct fault {
    struct arena arena;
    const weft_table *table;
    struct cell place;
    const char *format;
    va_list arguments;
};

/* Appends text as UTF-8, with a '?' for what would end the line or the string early. */
static uint32_t append_visible(struct text *line, const char *start, const char *end) {
    char *copy = arena_alloc(line->arena, (size_t)(end - start) + 1, 3);
    char *copy_end = copy_as_utf8(copy, start, (size_t)(end - start));
    for (char *at = copy; at < copy_end; at++)
        memset(at, '?', *at ? source_line_break(at) : 1);
    text_append(line, copy, (size_t)(copy_end - copy));
    return (uint32_t)line->size;
}

/* The first boundary between characters from `at`, were the text UTF-8. */
static const char *character_start(const char *at, const char *end) {
    for (int i = 0; i < 3 && at < end && (*at & 0xc0) == 0x80; i++)
        at++;
    return at;
}

static void diagnose(void *context) {
    enum { MOST_BEFORE = 16 << 20, MOST_AFTER = 256 };
    struct fault *fault = context;
    const weft_table *table = fault->table;
    const char *at = fault->place.start;
    struct line line = walk_lines(table, UINT64_MAX, at);
    const char *start = at - MIN(at - line.start, MOST_BEFORE), *end = at;
    while (end < table->end && end - at < MOST_AFTER && *end != '\n' && *end != '\r')
        end++;
    end = character_start(end, table->end);

    struct text shown = {&fault->arena}, message = {&fault->arena};
    const char *place_end = MIN(fault->place.end, end);
    struct span span = {append_visible(&shown, start, at)};
    span.length = append_visible(&shown, at, place_end) - span.start;
    uint32_t size = append_visible(&shown, place_end, end);
    text_format_list(&message, fault->format, fault->arguments);
    struct source source = {table->path, text_string(&shown), size, line.number - 1};
    weft_diagnostic diagnostic =
        *source_diagnose(&fault->arena, &source, span, WEFT_SEVERITY_ERROR, text_string(&message));
    diagnostic.offset = (uint64_t)(at - table->contents.bytes);
    diagnostic.length = cell_size(fault->place);
    error_set_diagnostic(&diagnostic);
}

weft_status table_fail(const weft_table *table, struct cell place, const char *format, ...) {
    struct fault fault = {.table = table, .place = place, .format = format};
    va_start(fault.arguments, format);
    weft_status status = arena_run(&fault.arena, diagnose, &fault);
    va_end(fault.arguments);
    arena_free(&fault.arena);
    return status == WEFT_OK ? WEFT_ERROR_FILE : status;
}

struct excerpt cell_excerpt(struct cell cell) {
    enum { MOST_BYTES = 36 };
    struct excerpt excerpt = {""};
    const char *end = character_start(cell.start + MIN(cell_size(cell), MOST_BYTES), cell.end);
    char *copy_end = copy_as_utf8(excerpt.string, cell.start, (size_t)(end - cell.start));
    for (char *at = excerpt.string; at < copy_end; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    if (end < cell.end)
        memcpy(copy_end, "...", sizeof "...");
    return excerpt;
}
