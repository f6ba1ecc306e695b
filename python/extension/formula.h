/* The base of Formula. */
#ifndef PYTHON_FORMULA_H
#define PYTHON_FORMULA_H

#include "core.h"

struct formula {
    PyObject ob_base;
    weft_formula *handle;
    weft_dtype precision;
    PyObject *inputs; /* a tuple of the names, as keys to look up */
};

extern PyTypeObject *formula_type;
extern PyMethodDef formula_methods[]; /* in evaluate.c */

/* A new reference to the formula of that text, from a bounded cache. */
PyObject *formula_cached(PyObject *text, weft_dtype precision);

#endif
