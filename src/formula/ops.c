#include "formula/ops.h"

#include "base/dtype.h"

#include <math.h>
#include <string.h>

#define ALSO(names) .aliases = names
#define NUMBERS(wgsl) .real = (wgsl), .integer = (wgsl)
#define NOT_FLOATS(wgsl) .integer = (wgsl), .truth = (wgsl)
#define ALL_TYPES(wgsl) NUMBERS(wgsl), .truth = (wgsl)
#define TESTS .tests = true
#define EXACT .exact = true
#define COSTLY .costly = true
#define REDUCTION RULE_REDUCTION, .options = OPTION_AXIS | OPTION_KEEPDIMS
#define SPREAD RULE_REDUCTION, .options = (OPTION_AXIS | OPTION_KEEPDIMS | OPTION_DDOF)

const struct op_info op_table[OP_END] = {
#define OP(NAME, function, ...) [OP_##NAME] = {function, .arity = __VA_ARGS__},
#define LIBM_OP(NAME, function, ...)                                                               \
    OP(NAME, #function, 1, RULE_FLOAT, .real = #function "($0)", COSTLY, __VA_ARGS__)
#include "formula/ops.def"
};

/* Besides weft's own names for the types. */
static const char *const cast_aliases[DTYPE_COUNT] = {
    [WEFT_I8] = "int8",     [WEFT_U8] = "uint8",          [WEFT_I16] = "int16",
    [WEFT_U16] = "uint16",  [WEFT_I32] = "int32",         [WEFT_U32] = "uint32",
    [WEFT_U64] = "uint64",  [WEFT_I64] = "int64 int",     [WEFT_F16] = "float16",
    [WEFT_F32] = "float32", [WEFT_F64] = "float64 float",
};

static const char *next_word(const char *word) {
    const char *space = strchr(word, ' ');
    return space ? space + 1 : NULL;
}

static bool lists(const char *words, const char *name) {
    size_t size = strlen(name);
    for (const char *word = words; word; word = next_word(word))
        if (strcspn(word, " ") == size && !memcmp(word, name, size))
            return true;
    return false;
}

unsigned op_find_function(const char *name) {
    for (unsigned op = 0; op < OP_END; op++)
        if (lists(op_table[op].name, name) || lists(op_table[op].aliases, name))
            return op;
    return op_find_cast(name) ? OP_CAST : 0;
}

weft_dtype op_find_cast(const char *name) {
    for (weft_dtype dtype = WEFT_BOOL; (int)dtype < DTYPE_COUNT; dtype++)
        if (lists(weft_dtype_name(dtype), name) || lists(cast_aliases[dtype], name))
            return dtype;
    return WEFT_DTYPE_NONE;
}

static void consider_each(struct arena *arena, struct suggestion *suggestion, const char *words) {
    for (const char *word = words; word; word = next_word(word))
        suggestion_consider(suggestion, arena_copy(arena, word, strcspn(word, " ")));
}

const char *op_suggest(struct arena *arena, const char *name) {
    if (!strcmp(name, "ln"))
        return op_table[OP_LOG].name;
    struct suggestion suggestion = {.wanted = name};
    for (unsigned op = 0; op < OP_END; op++) {
        consider_each(arena, &suggestion, op_table[op].name);
        consider_each(arena, &suggestion, op_table[op].aliases);
    }
    for (weft_dtype dtype = WEFT_BOOL; (int)dtype < DTYPE_COUNT; dtype++) {
        consider_each(arena, &suggestion, weft_dtype_name(dtype));
        consider_each(arena, &suggestion, cast_aliases[dtype]);
    }
    return suggestion.best;
}

bool op_find_constant(const char *name, double *out_value) {
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"e", M_E}, {"inf", INFINITY}, {"nan", NAN}};
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (!strcmp(name, constants[i].name)) {
            *out_value = constants[i].value;
            return true;
        }
    return false;
}
