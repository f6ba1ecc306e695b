/* Lattices, atoms and meshes, as the science bindings hand them to each other. */
#ifndef PYTHON_SPACE_H
#define PYTHON_SPACE_H

#include "job.h"

DEFINE_HANDLE(cube)
DEFINE_HANDLE(mesh)

struct atoms {
    const weft_atom *items;
    size_t count;
};

/* "O&" converters: to a weft_lattice from a Lattice, and to a struct atoms from the bytes that
 * Atoms packs, which must outlive it. */
int to_lattice(PyObject *lattice, void *out_lattice);
int to_atoms(PyObject *packed, void *out_atoms);

/* The fields of a Lattice, and the bytes of an Atoms. */
PyObject *lattice_fields(const weft_lattice *lattice);
PyObject *atoms_pack(const weft_atom *atoms, size_t count);

/* The elements of an array that the package has made consecutive and aligned, or NULL for None. */
static inline const void *elements_of(PyObject *array) {
    return array == Py_None ? NULL : PyArray_DATA((PyArrayObject *)array);
}

static inline size_t count_of(PyObject *array) {
    return array == Py_None ? 0 : (size_t)PyArray_SIZE((PyArrayObject *)array);
}

/* Text from a file, which may not be UTF-8. */
PyObject *file_text(const char *text);

#endif
