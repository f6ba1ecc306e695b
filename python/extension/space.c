/* Lattices, atoms, and the cube files that hold both. */
#include "space.h"

_Static_assert(sizeof(weft_atom) == 40 && offsetof(weft_atom, element) == 32, "as in _space.py");

#define STEPS_AND_ORIGIN "((ddd)(ddd)(ddd))(ddd)"
/* The argument may start with & or a cast, so it takes no parentheses. */
#define TRIPLE(array) array[0], array[1], array[2] // NOLINT(bugprone-macro-parentheses)

int to_lattice(PyObject *lattice, void *out_lattice) {
    weft_lattice *to = out_lattice;
    PyObject *fields = package_call("weft._space", "lattice_fields", "(O)", lattice);
    bool parsed =
        fields &&
        PyArg_ParseTuple(fields, "(O&O&O&)" STEPS_AND_ORIGIN, to_count, &to->counts[0], to_count,
                         &to->counts[1], to_count, &to->counts[2], TRIPLE(&to->steps[0]),
                         TRIPLE(&to->steps[1]), TRIPLE(&to->steps[2]), TRIPLE(&to->origin));
    Py_XDECREF(fields);
    return parsed;
}

PyObject *lattice_fields(const weft_lattice *lattice) {
    return Py_BuildValue("(KKK)" STEPS_AND_ORIGIN, TRIPLE((unsigned long long)lattice->counts),
                         TRIPLE(lattice->steps[0]), TRIPLE(lattice->steps[1]),
                         TRIPLE(lattice->steps[2]), TRIPLE(lattice->origin));
}

int to_atoms(PyObject *packed, void *out_atoms) {
    char *bytes;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(packed, &bytes, &size) < 0)
        return false;
    *(struct atoms *)out_atoms = (struct atoms){(void *)bytes, (size_t)size / sizeof(weft_atom)};
    return true;
}

PyObject *atoms_pack(const weft_atom *atoms, size_t count) {
    return PyBytes_FromStringAndSize((const char *)atoms, (Py_ssize_t)(count * sizeof *atoms));
}

PyObject *file_text(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *cube_fields(const weft_cube_info *info, PyObject *owner) {
    PyObject *orbitals = PyList_New(0);
    for (size_t i = 0; orbitals && info->orbitals && i < info->field_count; i++)
        list_add(&orbitals, PyLong_FromUnsignedLongLong(info->orbitals[i]));
    weft_array values = info->values;
    return Py_BuildValue("NNNNNN", host_array_create(&values, owner),
                         lattice_fields(&info->lattice), atoms_pack(info->atoms, info->atom_count),
                         file_text(info->title), file_text(info->comment), orbitals);
}

static PyObject *cube_open(PyObject *module, PyObject *arguments) {
    const char *path;
    weft_cube *cube;
    if (!PyArg_ParseTuple(arguments, "y", &path) || !CHECK_WITHOUT_GIL(weft_cube_open(path, &cube)))
        return NULL;
    PyObject *owner = cube_wrap(cube);
    PyObject *fields = owner ? cube_fields(weft_cube_get_info(cube), owner) : NULL;
    Py_XDECREF(owner);
    return fields;
}

static PyObject *cube_save(PyObject *module, PyObject *arguments) {
    const char *path;
    PyObject *given, *orbitals;
    weft_lattice lattice;
    struct atoms atoms;
    weft_cube_description cube = {sizeof cube, .lattice = &lattice};
    if (!PyArg_ParseTuple(arguments, "yOO&O&ssO", &path, &given, to_lattice, &lattice, to_atoms,
                          &atoms, &cube.title, &cube.comment, &orbitals))
        return NULL;
    cube.atoms = atoms.items;
    cube.atom_count = atoms.count;
    cube.orbitals = elements_of(orbitals);
    struct job job;
    weft_array values;
    return job_end(&job,
                   none_if(job_begin(&job, NULL) && job_input(&job, "values", given, &values) &&
                           CHECK_WITHOUT_GIL(weft_cube_save(path, &cube, &values))));
}

PyMethodDef space_functions[] = {
    {"cube_open", cube_open, METH_VARARGS},
    {"cube_save", cube_save, METH_VARARGS},
    {NULL},
};
