/* Tokens' kinds, interned identifiers, and the names that WGSL predeclares. */
#ifndef WEFT_WGSL_NAMES_H
#define WEFT_WGSL_NAMES_H

#include "base/hash.h"
#include "base/source.h"

enum wgsl_token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_RESERVED,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_COMPOUND_ASSIGN,
#define KEYWORD(NAME, text) TOKEN_##NAME,
#define SYMBOL KEYWORD
#include "compiler/wgsl/tokens.def"
#undef KEYWORD
#undef SYMBOL
    TOKEN_KIND_COUNT
};

/* NULL for a kind with no fixed spelling. */
const char *wgsl_token_text(enum wgsl_token_kind kind);

enum wgsl_predeclared_kind {
    PREDECLARED_SHAPE, /* a scalar, vector or matrix; without a scalar, a generator of them */
    PREDECLARED_ARRAY,
    PREDECLARED_ATOMIC,
    PREDECLARED_POINTER,
    PREDECLARED_SAMPLER, /* value: whether it compares */
    PREDECLARED_TEXTURE, /* value: a wgsl_texture */
    PREDECLARED_SPACE,   /* value: a wgsl_space */
    PREDECLARED_ACCESS,  /* value: a wgsl_access */
    PREDECLARED_FORMAT   /* scalar: the type of a texel's channels */
};

/* A type, a type generator or an enumerant. */
struct wgsl_predeclared {
    const char *text;
    uint8_t kind, value, scalar, rows, columns;
};

/* One spelling. Equal spellings in a module are the same object. */
struct wgsl_name {
    const char *text;
    uint32_t length;
    uint8_t token;          /* TOKEN_NAME, TOKEN_RESERVED or a keyword */
    struct wgsl_decl *decl; /* what it denotes in the current scope; after parsing, the module's */
    /* What it denotes without a declaration, once wgsl_resolve() has met it so. */
    const struct wgsl_predeclared *predeclared;
    const struct wgsl_builtin *builtin;
};

/* All zero is empty. */
struct wgsl_names {
    struct hash_index index;
    LIST(struct wgsl_name *) all;
};

struct wgsl_name *wgsl_intern(struct arena *arena, struct wgsl_names *names, const char *text,
                              uint32_t length);

/* The first row with that name in a sorted table whose rows begin with their name, or NULL. */
const void *wgsl_find_row(const void *table, size_t count, size_t row_size, const char *name);
#define WGSL_FIND_ROW(table, name) wgsl_find_row(table, COUNT_OF(table), sizeof *(table), name)

const struct wgsl_predeclared *wgsl_find_predeclared(const char *name);
void wgsl_suggest_predeclared(struct suggestion *suggestion);

bool wgsl_is_identifier_start(uint32_t code_point);
bool wgsl_is_identifier_part(uint32_t code_point);

#endif
