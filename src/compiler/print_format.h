/* The format strings of debugPrintf, which are checked with the module and applied on the host. No
 * part of one reaches emitted code, or C's printf. */
#ifndef WEFT_COMPILER_PRINT_FORMAT_H
#define WEFT_COMPILER_PRINT_FORMAT_H

#include "base/source.h"
#include "base/text.h"

/* Literal text, and then a conversion unless `letter` is 0. */
struct print_piece {
    const char *text;
    char letter;
    char flags[6];
    int width, precision; /* -1 if absent */
    uint8_t components;   /* that a `v` asks for, or 0; once it is checked, those of its value */
    uint8_t dtype;        /* once it is checked, of its value: a bool, or of 32 or 64 bits */
    struct span span;
};

/* The last piece, and no other, has no conversion. */
struct print_format {
    struct print_piece *pieces;
    uint32_t count;
};

/* Parses a string literal, quotes and all. Fails through the arena. */
struct print_format print_format_parse(struct arena *arena, const struct source *source,
                                       struct span literal);

struct print_format print_format_copy(struct arena *arena, struct print_format format);
bool print_format_equals(struct print_format a, struct print_format b);

/* The u32 that its values take. */
uint32_t print_format_words(struct print_format format);

/* Appends one message, as a line. */
void print_format_apply(struct text *out, struct print_format format, const uint32_t *words);

/* The words of the buffer that kernels print to. A message is its format's id plus 1, then its
 * values; a 0 in place of an id ends them early. */
enum { PRINT_WORDS_TAKEN, PRINT_MESSAGES_DROPPED, PRINT_FIRST_MESSAGE };

#endif
