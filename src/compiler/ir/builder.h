/* Appends instructions to a kernel. It folds constants, simplifies, shares repeated pure values,
 * and drops what follows an exit, so a result may be a constant or an earlier instruction. */
#ifndef WEFT_IR_BUILDER_H
#define WEFT_IR_BUILDER_H

#include "base/hash.h"
#include "compiler/ir/ir.h"

/* Past this, building fails with an error at the current span. */
enum { IR_MAX_INSTRUCTIONS = 1 << 20 };

/* What the builder knows of an instruction. An arm is named by its opener or else; 0 is the top. */
struct ir_knowledge {
    ir_value arm;      /* the one that holds it */
    ir_value fact_arm; /* if `has_fact`, a bool equals `fact` while this arm is open */
    uint32_t greatest; /* no u32 result is above this */
    bool has_fact, fact;
    bool closed; /* of an arm */
};

struct ir_open_region {
    ir_value opener, arm;
    ir_value exit; /* the first one of the arm itself */
};

struct ir_builder {
    struct arena *arena;
    struct ir_kernel *kernel;
    struct span span; /* given to each new instruction */
    struct hash_index shared;
    LIST(struct ir_open_region) open;
    LIST(struct ir_knowledge) known;
};

/* Starts an empty kernel. */
void ir_builder_init(struct ir_builder *b, struct arena *arena, const struct source *source);

uint32_t ir_add_variable(struct ir_builder *b, struct ir_variable variable);
uint32_t ir_add_local(struct ir_builder *b, weft_dtype type);

/* Appends anything but control flow. The functions below fill in `inst` for each kind. */
ir_value ir_emit(struct ir_builder *b, struct ir_inst inst);

static inline weft_dtype ir_type_of(const struct ir_builder *b, ir_value value) {
    return ir_at(b->kernel, value)->type;
}

/* Whether `value` is a constant, and if so its bits. */
bool ir_constant_bits(const struct ir_builder *b, ir_value value, uint64_t *bits);

ir_value ir_constant(struct ir_builder *b, weft_dtype type, uint64_t bits);
ir_value ir_integer(struct ir_builder *b, weft_dtype type, int64_t value); /* of any type */
ir_value ir_float(struct ir_builder *b, weft_dtype type, double value);
ir_value ir_u32(struct ir_builder *b, uint32_t value);
ir_value ir_bool(struct ir_builder *b, bool value);
ir_value ir_input(struct ir_builder *b, unsigned input);
ir_value ir_length(struct ir_builder *b, uint32_t variable);

ir_value ir_unary(struct ir_builder *b, enum ir_op op, ir_value x);
ir_value ir_binary(struct ir_builder *b, enum ir_op op, ir_value x, ir_value y);
ir_value ir_fma(struct ir_builder *b, ir_value x, ir_value y, ir_value addend);
ir_value ir_select(struct ir_builder *b, ir_value condition, ir_value if_true, ir_value if_false);
ir_value ir_convert(struct ir_builder *b, weft_dtype type, ir_value x);
ir_value ir_bitcast(struct ir_builder *b, weft_dtype type, ir_value x);
ir_value ir_extract(struct ir_builder *b, ir_value vector, unsigned component);

ir_value ir_get(struct ir_builder *b, uint32_t local);
void ir_set(struct ir_builder *b, uint32_t local, ir_value value);

ir_value ir_address(struct ir_builder *b, uint32_t variable);
ir_value ir_field(struct ir_builder *b, ir_value pointer, uint32_t field);
/* Of an array, matrix or vector. The bounds pass guards the accesses through it. */
ir_value ir_element(struct ir_builder *b, ir_value pointer, ir_value index);

/* The elements of what `pointer` points to, as a u32. */
ir_value ir_element_count(struct ir_builder *b, ir_value pointer);

/* These move a whole scalar or vector, as one value for each component. */
void ir_load(struct ir_builder *b, ir_value pointer, ir_value *components);
void ir_store(struct ir_builder *b, ir_value pointer, const ir_value *components);

/* `value` and `expected` are 0 where the kind has none. */
ir_value ir_atomic(struct ir_builder *b, enum ir_atomic kind, ir_value pointer, ir_value value,
                   ir_value expected);
void ir_declare(struct ir_builder *b, uint32_t variable);
void ir_barrier(struct ir_builder *b, unsigned fences);

/* `operand` is a shuffle's lane, or the ir_op that a reduction or scan combines with. */
ir_value ir_subgroup(struct ir_builder *b, enum ir_op op, ir_value value, uint32_t operand);

void ir_if(struct ir_builder *b, ir_value condition);
void ir_else(struct ir_builder *b);
ir_value ir_block(struct ir_builder *b);
ir_value ir_loop(struct ir_builder *b);
void ir_end(struct ir_builder *b);
void ir_exit(struct ir_builder *b, ir_value target);
void ir_exit_if(struct ir_builder *b, ir_value condition, ir_value target);

/* Whether an instruction added now can use `value`. */
bool ir_is_visible(const struct ir_builder *b, ir_value value);

/* Whether the current arm has ended in an exit. */
bool ir_has_exited(const struct ir_builder *b);

/* A loop over u32 values from `first` up to `limit`, which it does not reach. */
struct ir_counted_loop {
    ir_value index, step;
    uint32_t counter;
};

struct ir_counted_loop ir_count(struct ir_builder *b, ir_value first, ir_value limit,
                                uint32_t step);
void ir_end_count(struct ir_builder *b, struct ir_counted_loop loop);

#endif
