/* Matrix products by OpenBLAS, on weft's own threads. A test holds the declarations against its
 * header. */
#ifndef WEFT_BACKEND_CPU_OPENBLAS_H
#define WEFT_BACKEND_CPU_OPENBLAS_H

#include "backend/backend.h"

enum { BY_ROWS = 101, NOT_TRANSPOSED = 111, IS_TRANSPOSED = 112, ON_PTHREADS = 1 };

/* Of cblas_sgemm() and its kin, whose integers have 32 bits or 64 by the library's build. */
#define GEMM_PARAMETERS(real, integer)                                                             \
    unsigned, unsigned, unsigned, integer, integer, integer, real, const real *, integer,          \
        const real *, integer, real, real *, integer

#define GEMV_PARAMETERS(real, integer)                                                             \
    unsigned, unsigned, integer, integer, real, const real *, integer, const real *, integer,      \
        real, real *, integer

/* X(member, name, result, parameters) */
#define OPENBLAS_FUNCTIONS(X)                                                                      \
    X(get_parallel, openblas_get_parallel, int, void)                                              \
    X(get_threads, openblas_get_num_threads, int, void)                                            \
    X(set_threads, openblas_set_num_threads, void, int)                                            \
    X(get_config, openblas_get_config, char *, void)

/* Loads it, once in a process. NULL if there is none that will do. */
const struct product_library *openblas_load(void);

void openblas_multiply(const struct command *command);

#endif
