/* Calls of texture functions, whose parameters follow from the texture's type. */
#include "compiler/wgsl/check.h"

enum { MOST_PARAMETERS = 7, LEAST_OFFSET = -8, GREATEST_OFFSET = 7 };

static unsigned dimensions(unsigned kind) {
    return kind & LINES ? 1 : kind & VOLUMES ? 3 : 2;
}

/* The type that a letter asks of an argument that has the type `given`, or of the result. */
static const struct wgsl_type *letter_type(struct wgsl_types *types, char letter,
                                           const struct wgsl_type *texture,
                                           const struct wgsl_type *given) {
    unsigned kind = ONLY(texture->variant), axes = kind & CUBES ? 3 : dimensions(kind);
    unsigned integer = given->scalar == WEFT_U32 ? WEFT_U32 : WEFT_I32;
    bool is_depth = kind & (DEPTH | ONLY(TEXTURE_DEPTH_MULTISAMPLED_2D));
    switch (letter) {
    case '-':
        return NULL;
    case 't':
        return texture;
    case 's':
    case 'z':
        return given->kind == TYPE_SAMPLER && given->variant == (letter == 'z') ? given : NULL;
    case 'c':
    case 'f':
        return wgsl_shape(types, WEFT_F32, letter == 'c' ? axes : 1, 1);
    case 'p':
    case 'o':
        return wgsl_shape(types, letter == 'p' ? integer : WEFT_I32, axes, 1);
    case 'd':
    case 'u':
        return wgsl_shape(types, WEFT_U32, letter == 'd' ? dimensions(kind) : 1, 1);
    case '4':
    case 'x':
        return wgsl_shape(types, texture->scalar, letter == 'x' && is_depth ? 1 : 4, 1);
    default:
        return wgsl_scalar_type(types, integer);
    }
}

static void check_constant_range(struct wgsl_checker *c, const struct wgsl_expr *e, int least,
                                 int greatest, const char *what) {
    wgsl_need_phase(c, e, PHASE_CONST, what);
    for (unsigned i = 0; i < e->type->rows; i++) {
        int64_t value = wgsl_to_integer(wgsl_component(e->type, e->value, i));
        if (value < least || value > greatest)
            WGSL_FAIL(c->job, e->span, "%s must be from %d to %d", what, least, greatest);
    }
}

static bool takes_texture(const struct wgsl_builtin *row, const struct wgsl_type *texture) {
    return texture->kind == TYPE_TEXTURE && row->op & ONLY(texture->variant) &&
           row->scalars & ONLY(texture->scalar) &&
           (!(row->flags & BUILTIN_READS) || texture->access & ACCESS_READ) &&
           (!(row->flags & BUILTIN_WRITES) || texture->access & ACCESS_WRITE);
}

bool wgsl_match_texture_call(struct wgsl_checker *c, struct wgsl_expr *e,
                             const struct wgsl_builtin *row) {
    const char *letter = row->signature;
    unsigned texture_index = *letter == 'k';
    if (e->count <= texture_index || !takes_texture(row, e->args[texture_index]->type))
        return false;
    const struct wgsl_type *texture = e->args[texture_index]->type, *wanted[MOST_PARAMETERS];
    unsigned kind = ONLY(texture->variant), count = 0;
    char letters[MOST_PARAMETERS];
    for (; *letter != '>'; letter++) {
        if ((*letter == 'a' && !(kind & ARRAYED)) ||
            (*letter == 'o' && (kind & (CUBES | LINES) || count == e->count)))
            continue;
        if (count == e->count)
            return false;
        const struct wgsl_type *given = e->args[count]->type;
        wanted[count] = letter_type(&c->types, *letter, texture, given);
        if (!wanted[count] || !wgsl_converts(&c->types, given, wanted[count]))
            return false;
        letters[count++] = *letter;
    }
    if (count != e->count)
        return false;
    for (unsigned i = 0; i < count; i++) {
        wgsl_coerce(c, e->args[i], wanted[i], "the argument");
        if (letters[i] == 'k')
            check_constant_range(c, e->args[i], 0, 3, "the channel");
        else if (letters[i] == 'o')
            check_constant_range(c, e->args[i], LEAST_OFFSET, GREATEST_OFFSET, "the offset");
    }
    e->type = letter_type(&c->types, letter[1], texture, texture);
    return true;
}
