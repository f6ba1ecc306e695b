#include "base/source.h"

#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum { SHOWN_BEFORE = 100, SHOWN_AFTER = 100 }; /* bytes of a long line around the caret */

unsigned source_line_break(const char *text) {
    const unsigned char *at = (const unsigned char *)text;
    if (at[0] == '\r' && at[1] == '\n')
        return 2;
    if (at[0] >= '\n' && at[0] <= '\r')
        return 1;
    if (at[0] == 0xc2 && at[1] == 0x85)
        return 2;
    return at[0] == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9) ? 3 : 0;
}

static bool is_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}

unsigned utf8_decode(const char *text, uint32_t *code_point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char first = (unsigned char)text[0];
    *code_point = first;
    if (first < 0x80)
        return 1;
    if (first < 0xc0 || first >= 0xf8)
        return 0;
    unsigned size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    uint32_t value = first & (0x7fu >> size);
    for (unsigned i = 1; i < size; i++) {
        if (!is_continuation(text[i]))
            return 0;
        value = value << 6 | (text[i] & 0x3f);
    }
    if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    *code_point = value;
    return size;
}

/* Appends the line around `span` and a caret line. Bytes that are not text show as '?'. */
static void show_line(struct text *out, const struct source *source, uint32_t line_start,
                      struct span span) {
    const char *text = source->text;
    struct text caret = {.arena = out->arena};
    uint32_t at = line_start;
    if (span.start - line_start > SHOWN_BEFORE) {
        for (at = span.start - SHOWN_BEFORE; at < span.start && is_continuation(text[at]);)
            at++;
        text_put(out, "...");
        text_put(&caret, "   ");
    }
    while (at < source->size && !source_line_break(text + at) && at < span.start + SHOWN_AFTER) {
        uint32_t point;
        unsigned size = utf8_decode(text + at, &point);
        bool control = (point < ' ' && point != '\t') || (point >= 0x7f && point < 0xa0);
        text_append(out, size && !control ? text + at : "?", size && !control ? size : 1);
        if (at < span.start)
            text_put(&caret, point == '\t' ? "\t" : " ");
        else if (at - span.start < span.length)
            text_put(&caret, at == span.start ? "^" : "~");
        at += MAX(size, 1);
    }
    if (at < source->size && !source_line_break(text + at))
        text_put(out, "...");
    text_format(out, "\n%s%s", text_string(&caret), strchr(text_string(&caret), '^') ? "" : "^");
}

const weft_diagnostic *source_diagnose(struct arena *arena, const struct source *source,
                                       struct span span, weft_severity severity,
                                       const char *message) {
    span.start = MIN(span.start, source->size);
    uint64_t line = source->lines_before + 1;
    uint32_t column = 1, line_start = 0;
    for (uint32_t at = 0; at < span.start;) {
        unsigned size = source_line_break(source->text + at);
        if (size && at + size <= span.start) {
            line_start = at += size;
            line++;
            column = 1;
        } else {
            column += !is_continuation(source->text[at++]);
        }
    }
    size_t first_line = strcspn(message, "\n");
    weft_diagnostic *diagnostic = ARENA_NEW(arena, weft_diagnostic);
    *diagnostic = (weft_diagnostic){
        .severity = severity,
        .file = source->name,
        .line = line,
        .column = column,
        .offset = span.start,
        .length = span.length,
        .message = arena_copy(arena, message, first_line),
        .notes = arena_format(arena, "%s", message[first_line] ? message + first_line + 1 : ""),
    };
    const char *label = severity == WEFT_SEVERITY_ERROR     ? "error"
                        : severity == WEFT_SEVERITY_WARNING ? "warning"
                                                            : "info";
    struct text text = {.arena = arena};
    text_format(&text, "%s:%" PRIu64 ":%u: %s: %s\n", source->name, line, column, label,
                diagnostic->message);
    show_line(&text, source, line_start, span);
    text_put(&text, message + first_line);
    diagnostic->text = text_string(&text);
    return diagnostic;
}

void source_fail(struct arena *arena, const struct source *source, struct span span,
                 const char *format, ...) {
    struct text message = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    error_set_diagnostic(
        source_diagnose(arena, source, span, WEFT_SEVERITY_ERROR, text_string(&message)));
    arena_leave(arena, WEFT_ERROR_SOURCE);
}

enum { LONGEST_COMPARED = 63 };

/* Edits between two names, where swapping neighbours is one edit. */
static unsigned edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_size; i++)
        for (size_t j = 0; j <= b_size; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    return cost[a_size][b_size];
}

void suggestion_consider(struct suggestion *suggestion, const char *name) {
    size_t wanted_size = strlen(suggestion->wanted), size = strlen(name);
    size_t longer = MAX(wanted_size, size), allowed = longer / 3;
    if (longer > LONGEST_COMPARED || longer - MIN(wanted_size, size) > allowed)
        return;
    unsigned distance = edit_distance(suggestion->wanted, wanted_size, name, size);
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
