/* One instruction of a gang kernel as host C, in terms of the headers in lanes/. */
#ifndef WEFT_EMIT_HOST_OPS_H
#define WEFT_EMIT_HOST_OPS_H

#include "compiler/compiler.h"
#include "compiler/emit/c_writer.h"

/* The code round these instructions provides `launch`, `first_lane` and `active`, `id_0` to `id_2`,
 * and for each variable its start `m` and whether it is streamed, `s`. */
struct host_writer {
    struct c_writer w;
    struct arena *arena;
    const struct gang_kernel *gang;
    /* Beside each vector of bools v stands w, whether all of it is true. For these, w takes no
     * vector instruction. */
    bool *whole_is_scalar;
};

void host_writer_init(struct host_writer *h, struct arena *arena, const struct gang_kernel *gang);

const char *host_type(struct host_writer *h, weft_dtype type, struct shape shape);

/* Defines a value from an expression of its type. */
void host_define(struct host_writer *h, ir_value id, const char *expression);

void host_inst(struct host_writer *h, ir_value id);

#endif
