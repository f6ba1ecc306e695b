/* What a kernel computes for each element: part of a typed DAG. It keeps the kernels made from it,
 * and room to launch them, so one thread at a time may use it. */
#ifndef WEFT_SWEEP_BODY_H
#define WEFT_SWEEP_BODY_H

#include "formula/sweep/form.h"
#include "formula/sweep/reducers.h"
#include "plan/work.h"
#include "runtime/runtime.h"
#include "weft/array.h"

#include <string.h>

enum body_kind {
    BODY_MAP,    /* stores its roots */
    BODY_REDUCE, /* its roots are reductions */
    BODY_COPY    /* reads its roots from arrays, and stores them */
};

enum { BODY_MAX_REDUCTIONS = 8, BODY_KEPT_KERNELS = 16 };

struct body_parameter {
    uint32_t node;
    uint32_t offset, size; /* in the uniform */
};

struct body {
    const struct dag *dag;
    enum body_kind kind;
    const uint32_t *roots;
    uint32_t root_count;
    struct reducer *reducers; /* for each root, or NULL */
    uint32_t state_words;     /* of all the reducers */

    /* Varying inputs and earlier reductions come from arrays, and what the host knows from the
     * uniform. Each list is in the order of the nodes. */
    LIST(uint32_t) inputs;
    LIST(struct body_parameter) parameters;
    LIST(uint32_t) terms;
    uint32_t parameter_bytes;

    uint32_t costly_terms;
    uint32_t features; /* the weft_feature flags that its types need */
    double operations[OPERATION_KINDS];

    struct body_kernel {
        uint64_t device; /* its serial */
        struct form *form;
        weft_kernel *kernel;
    } kernels[BODY_KEPT_KERNELS]; /* the latest first, then zeros */
    uint64_t compilations;

    struct form *form;
    weft_array *arrays;
    struct kernel_operand *operands;
    char *uniform;
};

/* Fails through the arena, which must outlive it, as the DAG must. */
struct body *body_create(struct arena *arena, const struct dag *dag, enum body_kind kind,
                         const uint32_t *roots, uint32_t root_count);

/* Releases what it holds outside its arena. */
void body_release(struct body *body);

/* Finds or compiles the kernel of body->form, which lives until the next call. */
weft_status body_kernel(struct body *body, weft_device *device, weft_kernel **out_kernel);

/* `element` has the bits of the parameter's dtype, and zeros above them. */
static inline void body_set_parameter(struct body *body, uint32_t index, uint64_t element) {
    struct body_parameter parameter = body->parameters.items[index];
    uint32_t word = (uint32_t)element;
    if (parameter.size == sizeof word)
        memcpy(body->uniform + parameter.offset, &word, sizeof word);
    else
        memcpy(body->uniform + parameter.offset, &element, sizeof element);
}

/* The node whose value a root stores or reduces. */
static inline uint32_t body_value(const struct body *body, uint32_t root) {
    return body->reducers ? body->reducers[root].operand : body->roots[root];
}

#endif
