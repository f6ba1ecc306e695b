#include "compiler/wgsl/names.h"

#include "compiler/wgsl/types.h"

#include <string.h>

static const struct keyword {
    const char *text;
    uint8_t token;
} keywords[] = {
#define KEYWORD(NAME, text) {text, TOKEN_##NAME},
#define SYMBOL(NAME, text)
#include "compiler/wgsl/tokens.def"
#undef KEYWORD
#undef SYMBOL
};

/* clang-format off */
static const char *const reserved_words[] = {
    "NULL", "Self", "abstract", "active", "alignas", "alignof", "as", "asm", "asm_fragment",
    "async", "attribute", "auto", "await", "become", "cast", "catch", "class", "co_await",
    "co_return", "co_yield", "coherent", "column_major", "common", "compile", "compile_fragment",
    "concept", "const_cast", "consteval", "constexpr", "constinit", "crate", "debugger", "decltype",
    "delete", "demote", "demote_to_helper", "do", "dynamic_cast", "enum", "explicit", "export",
    "extends", "extern", "external", "fallthrough", "filter", "final", "finally", "friend", "from",
    "fxgroup", "get", "goto", "groupshared", "highp", "impl", "implements", "import", "inline",
    "instanceof", "interface", "layout", "lowp", "macro", "macro_rules", "match", "mediump", "meta",
    "mod", "module", "move", "mut", "mutable", "namespace", "new", "nil", "noexcept", "noinline",
    "nointerpolation", "non_coherent", "noncoherent", "noperspective", "null", "nullptr", "of",
    "operator", "package", "packoffset", "partition", "pass", "patch", "pixelfragment", "precise",
    "precision", "premerge", "priv", "protected", "pub", "public", "readonly", "ref", "regardless",
    "register", "reinterpret_cast", "require", "resource", "restrict", "self", "set", "shared",
    "sizeof", "smooth", "snorm", "static", "static_assert", "static_cast", "std", "subroutine",
    "super", "target", "template", "this", "thread_local", "throw", "trait", "try", "type",
    "typedef", "typeid", "typename", "typeof", "union", "unless", "unorm", "unsafe", "unsized",
    "use", "using", "varying", "virtual", "volatile", "wgsl", "where", "with", "writeonly", "yield",
};
/* clang-format on */

static const struct wgsl_predeclared predeclared[] = {
#define SHAPE(name, scalar, rows, columns) {name, PREDECLARED_SHAPE, 0, scalar, rows, columns},
#define NAMED(name, kind, value) {name, PREDECLARED_##kind, value},
#define FORMAT(name, scalar) {name, PREDECLARED_FORMAT, 0, scalar},
#include "compiler/wgsl/predeclared.def"
};

const char *wgsl_token_text(enum wgsl_token_kind kind) {
    static const char *const texts[TOKEN_KIND_COUNT] = {
#define KEYWORD(NAME, text) [TOKEN_##NAME] = (text),
#define SYMBOL KEYWORD
#include "compiler/wgsl/tokens.def"
    };
    return texts[kind];
}

static int compare_row(const void *table, size_t offset, const char *name) {
    const char *text;
    memcpy(&text, (const char *)table + offset, sizeof text);
    int first = (unsigned char)text[0] - (unsigned char)name[0];
    return first ? first : strcmp(text, name);
}

const void *wgsl_find_row(const void *table, size_t count, size_t row_size, const char *name) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_row(table, middle * row_size, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < count && compare_row(table, low * row_size, name) == 0;
    return found ? (const char *)table + low * row_size : NULL;
}

static enum wgsl_token_kind classify(const char *text) {
    const struct keyword *keyword = WGSL_FIND_ROW(keywords, text);
    if (keyword)
        return keyword->token;
    return WGSL_FIND_ROW(reserved_words, text) ? TOKEN_RESERVED : TOKEN_NAME;
}

struct wgsl_name *wgsl_intern(struct arena *arena, struct wgsl_names *names, const char *text,
                              uint32_t length) {
    uint64_t hash = hash_bytes(text, length);
    struct hash_probe probe = hash_probe(&names->index, hash);
    for (uint32_t id; (id = hash_next(&probe));) {
        struct wgsl_name *known = names->all.items[id - 1];
        if (known->length == length && memcmp(known->text, text, length) == 0)
            return known;
    }
    struct wgsl_name *name = ARENA_NEW(arena, struct wgsl_name);
    name->text = arena_copy(arena, text, length);
    name->length = length;
    name->token = (uint8_t)classify(name->text);
    LIST_PUSH(arena, &names->all, name);
    hash_insert(arena, &names->index, hash, names->all.count);
    return name;
}

const struct wgsl_predeclared *wgsl_find_predeclared(const char *name) {
    return WGSL_FIND_ROW(predeclared, name);
}

void wgsl_suggest_predeclared(struct suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(predeclared); i++)
        suggestion_consider(suggestion, predeclared[i].text);
}
