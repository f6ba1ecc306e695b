/* Molecules, and their orbitals and densities. */
#include "space.h"

DEFINE_HANDLE(molecule)

static PyObject *molecule_open(PyObject *module, PyObject *arguments) {
    const char *path;
    weft_molden_options options = {sizeof options};
    weft_molecule *molecule;
    if (!PyArg_ParseTuple(arguments, "yz", &path, &options.convention) ||
        !CHECK_WITHOUT_GIL(weft_molden_open(path, &options, &molecule)))
        return NULL;
    return molecule_wrap(molecule);
}

static bool read_shell(PyObject *fields, weft_shell *shell) {
    PyObject *exponents, *coefficients;
    if (!PyArg_ParseTuple(fields, "iiOO", &shell->atom, &shell->angular_momentum, &exponents,
                          &coefficients))
        return false;
    shell->exponents = elements_of(exponents);
    shell->coefficients = elements_of(coefficients);
    shell->primitive_count = (uint32_t)count_of(exponents);
    return true;
}

static bool read_orbital(PyObject *fields, weft_orbital *orbital) {
    *orbital = (weft_orbital){.symmetry = ""};
    return PyArg_ParseTuple(fields, "ddi", &orbital->energy, &orbital->occupation, &orbital->spin);
}

static PyObject *molecule_create(PyObject *module, PyObject *arguments) {
    struct atoms atoms;
    PyObject *shell_list, *orbital_list;
    PyArrayObject *coefficients;
    int cartesian;
    if (!PyArg_ParseTuple(arguments, "O&O!pO!O!", to_atoms, &atoms, &PyList_Type, &shell_list,
                          &cartesian, &PyList_Type, &orbital_list, &PyArray_Type, &coefficients))
        return NULL;
    Py_ssize_t shell_count = PyList_Size(shell_list), orbital_count = PyList_Size(orbital_list);
    weft_shell *shells = PyMem_New(weft_shell, shell_count);
    weft_orbital *orbitals = PyMem_New(weft_orbital, orbital_count);
    bool read = (shells && orbitals) || PyErr_NoMemory();
    for (Py_ssize_t i = 0; read && i < shell_count; i++)
        read = read_shell(PyList_GetItem(shell_list, i), &shells[i]);
    for (Py_ssize_t i = 0; read && i < orbital_count; i++)
        read = read_orbital(PyList_GetItem(orbital_list, i), &orbitals[i]);
    weft_molecule_description description = {
        sizeof description,
        .atoms = atoms.items,
        .atom_count = atoms.count,
        .shells = shells,
        .shell_count = (size_t)shell_count,
        .cartesian = cartesian,
        .orbitals = orbitals,
        .orbital_count = (size_t)orbital_count,
        .coefficients = PyArray_DATA(coefficients),
        .function_count = (size_t)PyArray_DIM(coefficients, 1),
    };
    weft_molecule *molecule;
    bool made = read && CHECK_WITHOUT_GIL(weft_molecule_create(&description, &molecule));
    PyMem_Free(shells);
    PyMem_Free(orbitals);
    return made ? molecule_wrap(molecule) : NULL;
}

static PyObject *molecule_info(PyObject *module, PyObject *handle) {
    weft_molecule *molecule;
    if (!to_molecule(handle, &molecule))
        return NULL;
    const weft_molecule_info *info = weft_molecule_get_info(molecule);
    PyObject *orbitals = PyList_New(0);
    for (size_t i = 0; orbitals && i < info->orbital_count; i++) {
        const weft_orbital *orbital = &info->orbitals[i];
        list_add(&orbitals, Py_BuildValue("ddiN", orbital->energy, orbital->occupation,
                                          (int)orbital->spin, file_text(orbital->symmetry)));
    }
    return Py_BuildValue("NN{sN sK ss ss sd}", atoms_pack(info->atoms, info->atom_count), orbitals,
                         "title", file_text(info->title), COUNT_FIELD(info, function_count),
                         FIELD(info, convention), FIELD(info, convention_note),
                         FIELD(info, overlap_error));
}

static PyObject *molecule_find(PyObject *module, PyObject *arguments) {
    weft_molecule *molecule;
    const char *name;
    int spin;
    size_t index;
    if (!PyArg_ParseTuple(arguments, "O&si", to_molecule, &molecule, &name, &spin) ||
        !check(weft_molecule_find_orbital(molecule, name, spin, &index)))
        return NULL;
    return PyLong_FromSize_t(index);
}

struct field {
    weft_molecule *molecule;
    weft_orbital_options options;
};

/* From the tuple that OrbitalField keeps. */
static int to_field(PyObject *fields, void *out_field) {
    struct field *field = out_field;
    weft_orbital_options *options = &field->options;
    *options = (weft_orbital_options){sizeof *options};
    PyObject *indices;
    if (!PyArg_ParseTuple(fields, "O&iOd", to_molecule, &field->molecule, &options->quantity,
                          &indices, &options->cutoff))
        return false;
    options->orbitals = elements_of(indices);
    options->orbital_count = count_of(indices);
    return true;
}

static PyObject *orbital_fit(PyObject *module, PyObject *arguments) {
    struct field field;
    weft_lattice_options box = {sizeof box};
    weft_lattice lattice;
    if (!PyArg_ParseTuple(arguments, "O&O&ddd", to_field, &field, to_count, &box.count,
                          &box.spacing, &box.padding, &box.level) ||
        !CHECK_WITHOUT_GIL(
            weft_orbital_fit_lattice(field.molecule, &field.options, &box, &lattice)))
        return NULL;
    return lattice_fields(&lattice);
}

/* `out`, or else a new array of the precision, with an axis of `fields` unless that is 0. */
static PyObject *bind_values(struct job *job, PyObject *out, weft_dtype precision, uint64_t fields,
                             uint32_t rank, const uint64_t *counts, weft_array *values) {
    if (out != Py_None)
        return job_output(job, "out", out, values) ? Py_NewRef(out) : NULL;
    uint64_t shape[4] = {fields};
    memcpy(shape + 1, counts, rank * sizeof *counts);
    *values = (weft_array){precision};
    return check(weft_array_set_shape(values, rank + !!fields, shape + !fields))
               ? job_new_array(job, values)
               : NULL;
}

static PyObject *orbital_evaluate(PyObject *module, PyObject *arguments) {
    struct field field;
    weft_lattice lattice;
    uint64_t fields;
    PyObject *out, *keywords, *result = NULL;
    weft_dtype *precision = &field.options.dtype;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&OO!", to_field, &field, to_precision, precision,
                          to_lattice, &lattice, to_count, &fields, &out, &PyDict_Type, &keywords))
        return NULL;
    struct job job;
    weft_array values;
    if (job_begin(&job, keywords))
        result = bind_values(&job, out, *precision ? *precision : WEFT_F32, fields, 3,
                             lattice.counts, &values);
    if (result && !CHECK_WITHOUT_GIL(weft_orbital_evaluate(field.molecule, &field.options, &lattice,
                                                           &values, &job.options)))
        Py_CLEAR(result);
    return job_end(&job, result);
}

static PyObject *orbital_evaluate_at(PyObject *module, PyObject *arguments) {
    struct field field;
    uint64_t fields;
    PyObject *given, *out, *keywords, *result = NULL;
    weft_dtype *precision = &field.options.dtype;
    if (!PyArg_ParseTuple(arguments, "O&O&OO&OO!", to_field, &field, to_precision, precision,
                          &given, to_count, &fields, &out, &PyDict_Type, &keywords))
        return NULL;
    struct job job;
    weft_array points, values;
    if (job_begin(&job, keywords) && job_input(&job, "points", given, &points))
        result = bind_values(&job, out, *precision ? *precision : WEFT_F64, fields, !!points.rank,
                             points.shape, &values);
    if (result && !CHECK_WITHOUT_GIL(weft_orbital_evaluate_at(field.molecule, &field.options,
                                                              &points, &values, &job.options)))
        Py_CLEAR(result);
    return job_end(&job, result);
}

static PyObject *orbital_lobes(PyObject *module, PyObject *arguments) {
    struct field field;
    weft_lattice lattice;
    double level;
    PyObject *keywords, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&dO!", to_field, &field, to_precision,
                          &field.options.dtype, to_lattice, &lattice, &level, &PyDict_Type,
                          &keywords))
        return NULL;
    struct job job;
    weft_mesh *mesh;
    if (job_begin(&job, keywords) &&
        CHECK_WITHOUT_GIL(weft_orbital_extract_lobes(field.molecule, &field.options, &lattice,
                                                     level, &job.options, &mesh)))
        result = mesh ? mesh_wrap(mesh) : Py_NewRef(Py_None);
    return job_end(&job, result);
}

PyMethodDef molecule_functions[] = {
    {"molecule_open", molecule_open, METH_VARARGS},
    {"molecule_create", molecule_create, METH_VARARGS},
    {"molecule_info", molecule_info, METH_O},
    {"molecule_find", molecule_find, METH_VARARGS},
    {"orbital_fit", orbital_fit, METH_VARARGS},
    {"orbital_evaluate", orbital_evaluate, METH_VARARGS},
    {"orbital_evaluate_at", orbital_evaluate_at, METH_VARARGS},
    {"orbital_lobes", orbital_lobes, METH_VARARGS},
    {NULL},
};
