#include "formula/lexer.h"

#include "base/number.h"

#include <string.h>

struct code_range {
    uint32_t first, last;
};

static bool in_ranges(uint32_t point, const struct code_range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (point >= ranges[i].first && point <= ranges[i].last)
            return true;
    return false;
}

/* With the spaces that come along when text is pasted from a document. */
static bool is_space(uint32_t point) {
    static const struct code_range spaces[] = {
        {'\t', '\r'},     {' ', ' '},       {0xa0, 0xa0},
        {0x2000, 0x200a}, {0x202f, 0x202f}, {0xfeff, 0xfeff},
    };
    return in_ranges(point, spaces, COUNT_OF(spaces));
}

/* The blocks of Unicode that hold scripts, without those of punctuation, superscripts and
 * mathematical signs: x² and a×b are not names. */
static bool is_letter(uint32_t point) {
    static const struct code_range letters[] = {
        {'a', 'z'},       {'A', 'Z'},       {'_', '_'},         {0xb5, 0xb5},
        {0xc0, 0xd6},     {0xd8, 0xf6},     {0xf8, 0x167f},     {0x1681, 0x1fff},
        {0x2080, 0x2089}, {0x2090, 0x209c}, {0x2100, 0x214f},   {0x2c00, 0x2dff},
        {0x3040, 0xd7ff}, {0xf900, 0xfdcf}, {0x10000, 0x1efff}, {0x20000, 0x323af},
    };
    return in_ranges(point, letters, COUNT_OF(letters));
}

static bool is_digit(uint32_t point) {
    return point >= '0' && point <= '9';
}

static bool is_name_part(uint32_t point) {
    return is_letter(point) || is_digit(point);
}

static uint32_t skip(const char *text, uint32_t at, bool (*belongs)(uint32_t point)) {
    uint32_t point;
    for (unsigned size; (size = utf8_decode(text + at, &point)) && belongs(point);)
        at += size;
    return at;
}

static uint32_t skip_number(const char *text, uint32_t at) {
    at = skip(text, at, is_digit);
    if (text[at] == '.')
        at = skip(text, at + 1, is_digit);
    if (text[at] != 'e' && text[at] != 'E')
        return at;
    uint32_t digits = at + 1 + (text[at + 1] == '+' || text[at + 1] == '-');
    return is_digit((uint8_t)text[digits]) ? skip(text, digits, is_digit) : at;
}

static struct term_token read_number(struct arena *arena, const struct source *source,
                                     uint32_t start) {
    const char *text = source->text;
    uint32_t end = skip_number(text, start);
    uint32_t joined = skip(text, end + (text[end] == '.'), is_name_part);
    if (joined != end)
        source_fail(arena, source, (struct span){start, joined - start}, "'%.*s' is not a number%s",
                    (int)MIN(joined - start, 60), text + start,
                    text[end] == '.' ? "" : "; a product needs '*', as in 2*x");
    return (struct term_token){TERM_NUMBER, {start, end - start}, number_parse(text + start, NULL)};
}

static _Noreturn void refuse_character(struct arena *arena, const struct source *source,
                                       uint32_t at) {
    uint32_t point;
    struct span span = {at, utf8_decode(source->text + at, &point)};
    if (!span.length)
        source_fail(arena, source, (struct span){at, 1}, "the formula is not valid UTF-8");
    if (point > ' ' && point <= '~')
        source_fail(arena, source, span, "unexpected '%c'; the operators are + - * / %% ^ **",
                    (char)point);
    source_fail(arena, source, span,
                "unexpected character U+%04X; the operators are + - * / %% ^ **", (unsigned)point);
}

struct term_token formula_next_token(struct arena *arena, const struct source *source,
                                     uint32_t at) {
    const char *text = source->text;
    uint32_t start = skip(text, at, is_space);
    if (start == source->size)
        return (struct term_token){TERM_END, {at, 0}};
    if (is_digit((uint8_t)text[start + (text[start] == '.')]))
        return read_number(arena, source, start);
    uint32_t end = skip(text, start, is_name_part);
    if (end != start)
        return (struct term_token){TERM_NAME, {start, end - start}};
    if (!text[start] || !strchr("+-*/%^(),", text[start]))
        refuse_character(arena, source, start);
    if (text[start] == '/' && text[start + 1] == '/')
        source_fail(arena, source, (struct span){start, 2},
                    "there is no '//' operator; floor(a / b) comes closest");
    return (struct term_token){TERM_SYMBOL,
                               {start, text[start] == '*' && text[start + 1] == '*' ? 2 : 1}};
}
