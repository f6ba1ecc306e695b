/* Matching a call or an operator against the signatures of builtins.def. */
#include "compiler/wgsl/check.h"

#include "base/text.h"

#include <string.h>

/* What a signature's variables stand for. Each is 0 until an argument settles it. */
struct match {
    unsigned scalar, width, rows, columns;
    bool concrete; /* S cannot stay abstract */
    const struct wgsl_type *content;
};

static bool settle(unsigned *variable, unsigned value) {
    if (!*variable)
        *variable = value;
    return *variable == value;
}

static bool unify_scalar(struct match *match, unsigned scalar) {
    match->scalar = match->scalar ? wgsl_common_scalar(match->scalar, scalar) : scalar;
    return match->scalar != 0;
}

static bool match_pointer(struct match *match, char letter, const struct wgsl_type *type) {
    if (type->kind != TYPE_POINTER)
        return false;
    const struct wgsl_type *content = type->element;
    match->content = content->kind == TYPE_ATOMIC ? content->element : content;
    if (letter == 'A')
        return content->kind == TYPE_ATOMIC && unify_scalar(match, content->scalar);
    if (letter == 'L')
        return content->kind == TYPE_ARRAY && content->holds & HOLDS_RUNTIME_ARRAY;
    return type->variant == SPACE_WORKGROUP && wgsl_is_constructible(match->content);
}

static bool match_matrix(struct match *match, char letter, const struct wgsl_type *type) {
    if (type->kind != TYPE_MATRIX || !unify_scalar(match, type->scalar))
        return false;
    if (letter == 'K')
        return settle(&match->columns, type->rows) && settle(&match->width, type->columns);
    return settle(&match->rows, type->rows) && settle(&match->columns, type->columns) &&
           (letter == 'M' || type->rows == type->columns);
}

/* A parameter whose scalar is not S. */
static bool match_fixed(struct match *match, char letter, const struct wgsl_type *type) {
    unsigned scalar = type->scalar;
    if (letter >= 'a' ? type->rows != 1 : !settle(&match->width, type->rows))
        return false;
    if (letter == 'b' || letter == 'B')
        return scalar == WEFT_BOOL;
    match->concrete |= letter == 'I' && scalar == WEFT_I32;
    return scalar == ABSTRACT_INT || (scalar == WEFT_U32 && letter != 'I') ||
           (scalar == WEFT_I32 && (letter == 'I' || letter == 'n'));
}

static bool match_size(struct match *match, char letter, unsigned rows) {
    switch (letter) {
    case 'S':
        return rows == 1;
    case 'T':
        return settle(&match->width, rows);
    case 'V':
        return rows > 1 && settle(&match->width, rows);
    case 'C':
        return settle(&match->columns, rows);
    case 'R':
        return settle(&match->rows, rows);
    default:
        return rows == (unsigned)(letter - '0');
    }
}

static bool match_argument(struct match *match, char letter, const struct wgsl_type *type) {
    bool is_vector_or_scalar = type->columns == 1;
    switch (letter) {
    case '>':
        return false;
    case 'A':
    case 'L':
    case 'P':
        return match_pointer(match, letter, type);
    case 'M':
    case 'Q':
    case 'K':
        return match_matrix(match, letter, type);
    case 'b':
    case 'u':
    case 'n':
    case 'B':
    case 'U':
    case 'I':
        return is_vector_or_scalar && match_fixed(match, letter, type);
    default:
        return is_vector_or_scalar && match_size(match, letter, type->rows) &&
               unify_scalar(match, type->scalar);
    }
}

/* Takes for S the best of `scalars` that the arguments convert to. */
static bool choose_scalar(struct match *match, unsigned scalars) {
    static const uint8_t by_rank[] = {ABSTRACT_INT, WEFT_I32, WEFT_U32, ABSTRACT_FLOAT, WEFT_F32};
    if (match->concrete)
        scalars &= ~(ONLY(ABSTRACT_INT) | ONLY(ABSTRACT_FLOAT));
    if (!scalars || scalars & ONLY(match->scalar))
        return true;
    unsigned given = match->scalar ? match->scalar : ABSTRACT_INT;
    for (size_t i = 0; i < COUNT_OF(by_rank); i++)
        if (scalars & ONLY(by_rank[i]) && wgsl_common_scalar(given, by_rank[i]) == by_rank[i]) {
            match->scalar = by_rank[i];
            return true;
        }
    return false;
}

static const struct wgsl_type *result_type(struct wgsl_types *types, const struct match *match,
                                           char letter) {
    unsigned scalar = match->scalar, width = match->width;
    switch (letter) {
    case '-':
        return NULL;
    case 'P':
        return match->content;
    case 'T':
    case 'V':
        return wgsl_shape(types, scalar, width, 1);
    case 'B':
        return wgsl_shape(types, WEFT_BOOL, width, 1);
    case 'b':
    case 'u':
        return wgsl_scalar_type(types, letter == 'b' ? WEFT_BOOL : WEFT_U32);
    case 'S':
        return wgsl_scalar_type(types, scalar);
    case 'C':
    case 'R':
        return wgsl_shape(types, scalar, letter == 'C' ? match->columns : match->rows, 1);
    case 'M':
    case 'J':
        return wgsl_shape(types, scalar, match->rows, letter == 'M' ? match->columns : width);
    case 'W':
        return wgsl_shape(types, scalar, match->columns, match->rows);
    case 'F':
    case 'D':
        return wgsl_result_struct(types, letter == 'F' ? RESULT_FREXP : RESULT_MODF,
                                  wgsl_shape(types, scalar, width, 1));
    case 'X':
        return wgsl_result_struct(types, RESULT_EXCHANGE, match->content);
    default:
        return wgsl_shape(types, scalar, (unsigned)(letter - '0'), 1);
    }
}

/* The scalar that an abstract argument takes. */
static unsigned parameter_scalar(const struct match *match, char letter) {
    if (letter == 'I' && match->scalar == ABSTRACT_FLOAT)
        return ABSTRACT_INT;
    if (letter == 'I' || letter == 'n')
        return WEFT_I32;
    return letter == 'u' || letter == 'U' ? WEFT_U32 : match->scalar;
}

static bool match_row(struct wgsl_checker *c, struct wgsl_expr *e, const struct wgsl_builtin *row) {
    struct match match = {0};
    for (uint32_t i = 0; i < e->count; i++) {
        if (!match_argument(&match, row->signature[i], e->args[i]->type))
            return false;
        match.concrete |= e->args[i]->phase != PHASE_CONST;
    }
    if (row->signature[e->count] != '>' || !choose_scalar(&match, row->scalars))
        return false;
    for (uint32_t i = 0; i < e->count; i++) {
        const struct wgsl_type *type = e->args[i]->type;
        if (!(type->holds & HOLDS_ABSTRACT))
            continue;
        unsigned scalar = parameter_scalar(&match, row->signature[i]);
        wgsl_coerce(c, e->args[i], wgsl_shape(&c->types, scalar, type->rows, type->columns),
                    "the argument");
    }
    e->type = result_type(&c->types, &match, row->signature[e->count + 1]);
    return true;
}

const char *wgsl_argument_types(struct wgsl_checker *c, const struct wgsl_expr *e) {
    enum { MOST_SHOWN = 16 };
    struct text text = {.arena = c->job->arena};
    for (uint32_t i = 0; i < MIN(e->count, MOST_SHOWN); i++)
        text_format(&text, "%s%s", i ? ", " : "", wgsl_type_name(e->args[i]));
    return arena_format(c->job->arena, "(%s%s)", text_string(&text),
                        e->count > MOST_SHOWN ? ", ..." : "");
}

static const char *spell_letter(char letter) {
    /* clang-format off */
    static const char *const spellings[128] = {
        ['S'] = "S", ['T'] = "T", ['V'] = "vecN<S>", ['2'] = "vec2<S>", ['3'] = "vec3<S>",
        ['4'] = "vec4<S>", ['b'] = "bool", ['u'] = "u32", ['f'] = "f32", ['n'] = "i32|u32",
        ['B'] = "bool|vecN<bool>", ['U'] = "u32|vecN<u32>", ['I'] = "i32|vecN<i32>",
        ['M'] = "matCxR<S>", ['Q'] = "matCxC<S>", ['W'] = "matRxC<S>", ['C'] = "vecC<S>",
        ['R'] = "vecR<S>", ['K'] = "matNxC<S>", ['J'] = "matNxR<S>", ['F'] = "{fract, exp}",
        ['D'] = "{fract, whole}", ['X'] = "{old_value, exchanged}", ['A'] = "ptr<_, atomic<S>>",
        ['L'] = "ptr<storage, array<E>>", ['P'] = "ptr<workgroup, E>", ['t'] = "texture",
        ['s'] = "sampler", ['z'] = "sampler_comparison", ['c'] = "coordinates",
        ['p'] = "whole coordinates", ['a'] = "[layer]", ['k'] = "channel", ['o'] = "[offset]",
        ['x'] = "texel", ['d'] = "dimensions"};
    /* clang-format on */
    return spellings[(unsigned char)letter];
}

static void describe_row(const struct wgsl_checker *c, struct text *text,
                         const struct wgsl_builtin *row) {
    const char *letter = row->signature, *separator = ", where S is ";
    text_format(text, "\ncandidate: %s(", row->name);
    for (; *letter != '>'; letter++)
        text_format(text, "%s%s", letter == row->signature ? "" : ", ", spell_letter(*letter));
    text_put(text, ")");
    if (letter[1] != '-')
        text_format(text, " -> %s", letter[1] == 'P' ? "E" : spell_letter(letter[1]));
    for (unsigned scalar = 0; scalar < DTYPE_COUNT; scalar++) {
        bool refused = c->job->strict && weft_dtype_size(scalar) == 8;
        if (row->scalars & ONLY(scalar) && !refused) {
            text_format(text, "%s%s", separator, wgsl_scalar_name(scalar));
            separator = "|";
        }
    }
    if (strchr(row->signature, 'T'))
        text_put(text, " and T is S or vecN<S>");
}

static _Noreturn void fail_overload(struct wgsl_checker *c, const struct wgsl_expr *e,
                                    const struct wgsl_builtin *first) {
    bool is_operator = e->kind != EXPR_BUILTIN;
    const char *name = is_operator ? wgsl_token_text(e->op) : e->callee->name->text;
    struct text candidates = {.arena = c->job->arena};
    for (const struct wgsl_builtin *row = first; row; row = wgsl_next_overload(row))
        if (!is_operator || strcspn(row->signature, ">") == e->count)
            describe_row(c, &candidates, row);
    WGSL_FAIL(c->job, e->span, "no overload of %s'%s' takes %s%s", is_operator ? "operator " : "",
              name, wgsl_argument_types(c, e), text_string(&candidates));
}

void wgsl_resolve_overload(struct wgsl_checker *c, struct wgsl_expr *e,
                           const struct wgsl_builtin *first) {
    for (const struct wgsl_builtin *row = first; row; row = wgsl_next_overload(row))
        if (row->flags & BUILTIN_TEXTURE ? wgsl_match_texture_call(c, e, row)
                                         : match_row(c, e, row)) {
            e->builtin = row;
            return;
        }
    fail_overload(c, e, first);
}
