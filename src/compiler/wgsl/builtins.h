/* The operators and builtin functions. builtins.def and operators.def hold a row for each. */
#ifndef WEFT_WGSL_BUILTINS_H
#define WEFT_WGSL_BUILTINS_H

#include "compiler/wgsl/sets.h"
#include "compiler/wgsl/value.h"

enum wgsl_builtin_flags {
    BUILTIN_RUNTIME = 1 << 0,     /* never a const-expression */
    BUILTIN_DISCARDABLE = 1 << 1, /* it can be called as a statement */
    BUILTIN_READS = 1 << 2,       /* through its pointer */
    BUILTIN_WRITES = 1 << 3,
    BUILTIN_BARRIER = 1 << 4,
    BUILTIN_DERIVATIVE = 1 << 5,
    BUILTIN_SUBGROUP = 1 << 6,
    BUILTIN_AGREES = 1 << 7,       /* all of a subgroup get the same result */
    BUILTIN_UNIFORM_LAST = 1 << 8, /* its last argument must be uniform too */
    BUILTIN_TEXTURE = 1 << 9,
    BUILTIN_EXTENSION = 1 << 10, /* refused when strict */
    BUILTIN_PRECISE = 1 << 11,   /* only with `enable weft_precise` */
    BUILTIN_PRINTS = 1 << 12     /* see print.c */
};

/* What a builtin demands of those arguments that are known before the kernel runs. */
enum wgsl_rule {
    RULE_NONE,
    RULE_DIVISOR,
    RULE_SHIFT,
    RULE_ORDERED_BOUNDS,
    RULE_DISTINCT_EDGES,
    RULE_BIT_RANGE,
    RULE_EXPONENT,
    RULE_LANE,
    RULE_CONST_LANE,
    RULE_QUAD_LANE
};

struct wgsl_call {
    const struct wgsl_machine *m;
    struct wgsl_operand in[4];
    struct wgsl_scalar out[MOST_COMPONENTS];
};

/* An expansion of one component, in which a scalar argument stands for each of a vector's. */
typedef struct wgsl_scalar wgsl_each(const struct wgsl_machine *m, const struct wgsl_scalar *x);
typedef void wgsl_whole(struct wgsl_call *call);

/* A family of overloads. Those of one name are consecutive rows. */
struct wgsl_builtin {
    const char *name;
    const char *signature; /* see builtins.def */
    uint16_t scalars;      /* a bit for each scalar that S can be */
    wgsl_each *each;
    wgsl_whole *whole;
    uint32_t op; /* for the expansion; for a texture function, a bit for each texture it takes */
    uint16_t flags;
    uint8_t rule;
};

#define EACH(name, signature, scalars, expansion, ...) wgsl_each wgsl_expand_##expansion;
#define WHOLE(name, signature, scalars, expansion, ...) wgsl_whole wgsl_expand_##expansion;
#define CHECKED_ONLY(...)
#define OPERATOR(token, ...) __VA_ARGS__
#include "compiler/wgsl/builtins.def"
#include "compiler/wgsl/operators.def"
#undef EACH
#undef WHOLE
#undef CHECKED_ONLY
#undef OPERATOR

/* The first row, or NULL. */
const struct wgsl_builtin *wgsl_find_builtin(const char *name);
const struct wgsl_builtin *wgsl_find_operator(enum wgsl_token_kind token);

/* The next row of the same name, or NULL. */
const struct wgsl_builtin *wgsl_next_overload(const struct wgsl_builtin *row);
void wgsl_suggest_builtin(struct suggestion *suggestion);

/* Applies the rule of an operator or builtin to the arguments that are known in `phase`. */
void wgsl_check_rule(struct wgsl_job *job, const struct wgsl_expr *e,
                     const struct wgsl_value *const *arguments, enum wgsl_phase phase);

/* Refuses a known index outside `count` parts, or a negative one if `count` is 0. */
void wgsl_check_index(struct wgsl_job *job, const struct wgsl_expr *index,
                      const struct wgsl_value *value, uint64_t count);

/* The value of an array's count or a workgroup's size, which must be positive. */
uint32_t wgsl_check_count(struct wgsl_job *job, const struct wgsl_expr *count,
                          const struct wgsl_value *value);

#endif
