/* What batches and pipelines need of kernels. */
#ifndef PYTHON_KERNEL_H
#define PYTHON_KERNEL_H

#include "arrays.h"

DEFINE_HANDLE(module)
DEFINE_HANDLE(kernel)

/* "O&" converters. Those that allocate free again if a later argument fails. */

/* From a tuple of three counts. */
int to_grid(PyObject *counts, void *out_grid);

/* From the tuple (entry, unchecked, ((override, value), ...)), whose text it borrows. The caller
 * gives the options' `constants` to PyMem_Free(). */
int to_kernel_options(PyObject *choices, void *out_options);

struct dispatch_arguments {
    weft_argument *items; /* the caller gives it to PyMem_Free() */
    size_t count;
};

/* From a dict of DeviceArrays, which it borrows. */
int to_dispatch_arguments(PyObject *arrays, void *out_arguments);

#endif
