/* What a cell holds, as far as the cell alone can tell. */
#ifndef WEFT_IO_TABLE_VALUE_H
#define WEFT_IO_TABLE_VALUE_H

#include "io/table/row.h"

enum trait {
    /* A cell has one of these, */
    TRAIT_TEXT,
    TRAIT_MISSING,
    TRAIT_BOOL,
    TRAIT_INTEGER,
    TRAIT_REAL,
    TRAIT_DOUBTFUL_POINT, /* as in 1.234, which is a real or an integer with its thousands marked */
    TRAIT_DOUBTFUL_COMMA,
    /* and any of these. */
    TRAIT_NEEDS_POINT, /* it is a number only with this decimal mark, like 1.5 and 1,000,000 */
    TRAIT_NEEDS_COMMA,
    TRAIT_NEGATIVE,
    TRAIT_PAST_I64,
    TRAIT_PAST_F64, /* an integer that f64 would round */
    TRAIT_COUNT
};

#define TRAIT(name) (1u << TRAIT_##name)

enum {
    TRAITS_DOUBTFUL = TRAIT(DOUBTFUL_POINT) | TRAIT(DOUBTFUL_COMMA),
    TRAITS_OF_MARKS = TRAIT(NEEDS_POINT) | TRAIT(NEEDS_COMMA),
    TRAITS_OF_NUMBERS = TRAIT(INTEGER) | TRAIT(REAL) | TRAITS_DOUBTFUL
};

static inline unsigned trait_of_mark(char mark) {
    return mark == '.' ? TRAIT(NEEDS_POINT) : mark == ',' ? TRAIT(NEEDS_COMMA) : 0;
}

struct value {
    unsigned traits;
    uint64_t integer; /* in two's complement; for a doubtful cell, with its mark as a separator */
    double real;
};

struct value value_of_cell(struct cell cell);

/* Whether the cell is `text`, but for the case of ASCII letters. */
bool cell_resembles(struct cell cell, const char *text);

#endif
