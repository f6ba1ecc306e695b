/* All that a kernel's text depends on besides its body. Sizes, strides and addresses are not in it:
 * they come in the uniform.
 *
 * A launch's axes fall into three parts, in this order: those that the grid's y numbers, those that
 * its x numbers, and the reduced ones, which each thread loops over. */
#ifndef WEFT_SWEEP_FORM_H
#define WEFT_SWEEP_FORM_H

#include "base/common.h"

enum part { PART_Y, PART_X, PART_REDUCED, PARTS };

/* How an array's index follows the flat index of a part. A CPU loads whole vectors only where it
 * knows this beforehand. */
enum step {
    STEP_NONE,
    STEP_UNIT,
    STEP_ANY,   /* by a stride for each axis */
    STEP_FOLDED /* of a reduced axis: by all of x, so that under SPREAD_OUTER threads are adjacent
                 */
};

/* How the threads that share one result lie along x. */
enum spread {
    SPREAD_NONE,
    SPREAD_INNER, /* next to each other */
    SPREAD_OUTER  /* all of the x part apart */
};

enum sink {
    SINK_OUTPUTS,
    SINK_STATES, /* one for each thread, or each result of a workgroup, for a later launch to join
                  */
    SINK_CARRIED /* the outputs once the last elements have come, and until then states */
};

enum array_kind {
    ARRAY_ELEMENTS,
    ARRAY_VECTORS,
    ARRAY_WORD_PAIRS, /* 64-bit integers that are written as two words */
    ARRAY_STATES      /* of the reducers: u32 words, with a plane for each */
};

struct array_form {
    uint16_t binding; /* arrays may share one */
    uint8_t dtype, kind;
    uint8_t steps[PARTS];
    bool written;
    /* Its elements are not aligned, or are swapped, so it is indexed and moved by the byte. */
    bool by_byte, swapped;
};

/* The bytes that its indices and strides count. */
static inline size_t array_form_unit(const struct array_form *array) {
    return array->by_byte ? 1 : weft_dtype_size(array->dtype);
}

/* It has no padding, so it compares as bytes. */
struct form {
    uint16_t array_count;
    uint16_t source_count; /* the arrays are the sources, the outputs, and then states to write */
    uint16_t threads;      /* in a workgroup */
    uint8_t ranks[PARTS];
    uint8_t lanes; /* elements in a vector */
    uint8_t batch; /* elements that a thread loads before it computes; a multiple of `lanes` */
    uint8_t spread, sink;
    bool from_states; /* the one source holds states */
    bool in_lockstep; /* a workgroup finishes each batch before any thread starts the next */
    bool joins;       /* a workgroup joins the states of its threads */
    struct array_form arrays[];
};

static inline size_t form_size(uint32_t array_count) {
    return sizeof(struct form) + array_count * sizeof(struct array_form);
}

static inline uint32_t form_first_axis(const struct form *form, enum part part) {
    return (part > PART_Y ? form->ranks[PART_Y] : 0) + (part > PART_X ? form->ranks[PART_X] : 0);
}

/* The uniform has the body's parameters unless the source holds states, then these words, then the
 * extents of each part's axes but its first, then for each array its first element's index and the
 * strides of the parts that it takes with STEP_ANY. */
struct launch_counts {
    uint32_t width; /* the threads along x, or a map's elements */
    /* The rest is only a reduction's. */
    uint32_t kept;                  /* the elements of the x part */
    uint32_t spread, count;         /* the threads that share a block, and the reduced elements */
    uint32_t blocks, span;          /* how many cut those, and the elements in each */
    uint32_t first_low, first_high; /* the reduced elements that earlier launches took */
    uint32_t source_plane, sink_plane;
    uint32_t finishes;
};

#endif
