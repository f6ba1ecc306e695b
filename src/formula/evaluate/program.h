/* A formula for one set of input types and outputs, with the tables that each call fills in. */
#ifndef WEFT_EVALUATE_PROGRAM_H
#define WEFT_EVALUATE_PROGRAM_H

#include "formula/evaluate/repeat.h"
#include "plan/stream.h"

/* A value that must end up in an array: an output, or a check. */
struct target {
    uint32_t node;
    const weft_array *array;
    /* Where it is written first: the array, or a temporary if that would disturb an input. */
    const weft_array *first;
    bool scheduled;
};

/* One sweep over the data. */
struct pass {
    struct body *body;
    const weft_array *shape; /* of its domain */
    uint32_t reduced;        /* axes */
    uint32_t first_target;   /* in `order`, unless it reduces: one for each root */
};

/* How an array gets to the device in a pass. */
enum route {
    ROUTE_DIRECT,   /* the device reaches it where it is */
    ROUTE_STREAMED, /* a chunk at a time */
    ROUTE_HELD      /* it is small, and a whole copy is on the device */
};

struct program {
    struct arena arena;
    const struct call *call;
    const struct input_type *types;
    const uint32_t *requested;
    const struct typed_formula *typed;
    const struct dag *dag;
    LIST(uint32_t) inputs;     /* the nodes of arrays and scalars */
    LIST(uint32_t) reductions; /* by level */
    uint16_t *levels;          /* for each node: the most reductions that lead to it */
    bool *is_operand;          /* for each node */
    bool has_numbers;
    bool has_sampled_power; /* so it fits only some values of its numbers */
    LIST(struct body *) bodies;
    struct history history;

    /* The rest belongs to the latest call. These have an entry for each node: */
    const weft_array **shapes; /* equal ones are one object, of which only the shape is set */
    struct number *values;     /* of those that the host works out */
    const weft_array **places; /* of inputs and reductions */

    struct named_shape {
        weft_array array;
        const char *input; /* that has it, or NULL */
    } * distinct_shapes;
    uint32_t shape_count, shape_room;

    struct target *targets; /* the outputs, then the checks */
    uint32_t target_count;
    uint32_t *order; /* of the targets in the passes */
    uint32_t *roots; /* room for a pass's */
    weft_array *check_arrays;
    uint8_t *check_values;
    struct pass *passes;
    uint32_t pass_count, checked_after; /* the passes before the checks are known */
    weft_array *temporaries;
    uint32_t temporary_count;

    struct repeat repeat;

    /* For each array of the pass that is running. */
    weft_array *views, *slab_views, *reachable;
    enum route *routes;
    struct stream_array *streamed;
    uint32_t *streamed_index;
};

weft_status program_create(const struct call *call, bool narrow, struct program **out_program);

/* Accepts NULL. */
void program_release(struct program *program);

bool program_fits(const struct program *program, const struct call *call);

/* Finds or makes the body for `count` of program->roots. */
weft_status program_body(struct program *program, enum body_kind kind, uint32_t count,
                         struct body **out_body);

/* Sets the shape of each node, from those of the call's inputs. */
weft_status program_find_shapes(struct program *program);

/* The axes of its operand that a reduction or a count runs over. Its shape has been found. */
uint32_t program_reduced_axes(const struct program *program, const struct node *node);

/* Sets the values of the numbers, the scalars and the counts. */
weft_status program_find_values(struct program *program);

/* Sets the passes, the places and the temporaries' shapes. The outputs have been checked. */
weft_status program_schedule(struct program *program);

#endif
