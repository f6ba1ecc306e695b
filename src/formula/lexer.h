/* The tokens of a formula. */
#ifndef WEFT_FORMULA_LEXER_H
#define WEFT_FORMULA_LEXER_H

#include "formula/numbers.h"

enum term_kind { TERM_END, TERM_NUMBER, TERM_NAME, TERM_SYMBOL };

struct term_token {
    enum term_kind kind;
    struct span span;
    const char *name; /* without its backticks; also a symbol's or keyword's spelling */
    struct number number;
    bool starts_line;
};

/* The first token at or after byte `at`. Fails through the arena. */
struct term_token formula_next_token(struct arena *arena, const struct source *source, uint32_t at);

/* Whether a formula can hold the name at all, and whether it can without backticks. */
bool formula_name_is_valid(const char *name);
bool formula_name_is_bare(const char *name);

#endif
