/* The tokens of a formula. */
#ifndef WEFT_FORMULA_LEXER_H
#define WEFT_FORMULA_LEXER_H

#include "base/source.h"

enum term_kind { TERM_END, TERM_NUMBER, TERM_NAME, TERM_SYMBOL };

struct term_token {
    enum term_kind kind;
    struct span span;
    double number;
};

/* The first token at or after byte `at`. Fails through the arena. */
struct term_token formula_next_token(struct arena *arena, const struct source *source, uint32_t at);

#endif
