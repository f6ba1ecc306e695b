/* NumPy's .npy format: a magic string, a version, a Python dict as text, then the elements. */
#ifndef WEFT_IO_NPY_H
#define WEFT_IO_NPY_H

#include "io/array.h"

/* Describes the array in the `size` bytes of a whole file. Messages do not name the file. */
weft_status npy_parse(const char *bytes, size_t size, weft_array *array);

struct npy_header {
    char bytes[sizeof(struct shape_text) + 192];
    size_t size;
};

/* What goes before the array's elements when they are consecutive, in this machine's byte order. */
struct npy_header npy_make_header(const weft_array *array, bool fortran_order);

/* Those of consecutive elements, with the first axis innermost. */
void npy_set_fortran_strides(weft_array *array);

#endif
