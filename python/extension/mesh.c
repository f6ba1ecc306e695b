/* Isosurfaces, and their arrays, files and pictures. */
#include "space.h"

static PyObject *mesh_extract(PyObject *module, PyObject *arguments) {
    PyObject *given, *levels, *placed, *keywords;
    weft_lattice lattice;
    int inside;
    if (!PyArg_ParseTuple(arguments, "OOOiO!", &given, &levels, &placed, &inside, &PyDict_Type,
                          &keywords) ||
        (placed != Py_None && !to_lattice(placed, &lattice)))
        return NULL;
    weft_isosurface_options options = {sizeof options, placed == Py_None ? NULL : &lattice, inside};
    const double *values = elements_of(levels);
    size_t count = count_of(levels);
    struct job job;
    weft_array field;
    weft_mesh *mesh;
    PyObject *result = NULL;
    if (job_begin(&job, keywords) && job_input(&job, "field", given, &field) &&
        CHECK_WITHOUT_GIL(
            weft_isosurface_extract(&field, values, count, &options, &job.options, &mesh)))
        result = mesh ? mesh_wrap(mesh) : Py_NewRef(Py_None);
    return job_end(&job, result);
}

static PyObject *triples(weft_dtype dtype, const void *data, uint64_t count, PyObject *owner) {
    weft_array array = weft_array_on_host(dtype, data, 0);
    return check(weft_array_set_shape(&array, 2, (uint64_t[]){count, 3}))
               ? host_array_create(&array, owner)
               : NULL;
}

static PyObject *mesh_surfaces(PyObject *module, PyObject *owner) {
    weft_mesh *mesh;
    const weft_surface *s;
    PyObject *surfaces = to_mesh(owner, &mesh) ? PyList_New(0) : NULL;
    for (size_t i = 0; surfaces && (s = weft_mesh_get_surface(mesh, i)); i++)
        list_add(&surfaces,
                 Py_BuildValue("dNNN", s->level,
                               triples(WEFT_F32, s->positions, s->vertex_count, owner),
                               triples(WEFT_F32, s->normals, s->vertex_count, owner),
                               triples(WEFT_U32, s->triangles, s->triangle_count, owner)));
    return surfaces;
}

static PyObject *mesh_measure(PyObject *module, PyObject *arguments) {
    weft_mesh *mesh;
    uint64_t index;
    double area, volume;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_mesh, &mesh, to_count, &index) ||
        !CHECK_WITHOUT_GIL(weft_mesh_measure(mesh, index, &area, &volume)))
        return NULL;
    return Py_BuildValue("dd", area, volume);
}

/* From the tuple that _mesh.py makes, which must outlive the options. */
static int to_picture(PyObject *fields, void *out_options) {
    weft_picture_options *to = out_options;
    *to = (weft_picture_options){sizeof *to};
    struct atoms atoms;
    PyObject *colors;
    int transparent;
    if (!PyArg_ParseTuple(fields, "O&Od(ddd)(ddd)p", to_atoms, &atoms, &colors, &to->opacity,
                          &to->view[0], &to->view[1], &to->view[2], &to->up[0], &to->up[1],
                          &to->up[2], &transparent))
        return false;
    to->atoms = atoms.items;
    to->atom_count = atoms.count;
    to->colors = elements_of(colors);
    to->color_count = count_of(colors);
    to->transparent = transparent;
    return true;
}

static PyObject *mesh_draw(PyObject *module, PyObject *arguments) {
    weft_mesh *mesh;
    weft_picture_options look;
    PyArrayObject *host;
    weft_array pixels;
    return none_if(PyArg_ParseTuple(arguments, "O&O&O!", to_mesh, &mesh, to_picture, &look,
                                    &PyArray_Type, &host) &&
                   host_array_describe(host, &pixels) &&
                   CHECK_WITHOUT_GIL(weft_mesh_draw(mesh, &look, &pixels)));
}

static PyObject *mesh_save(PyObject *module, PyObject *arguments) {
    weft_mesh *mesh;
    weft_picture_options look;
    const char *path;
    return none_if(PyArg_ParseTuple(arguments, "O&O&y(ii)", to_mesh, &mesh, to_picture, &look,
                                    &path, &look.width, &look.height) &&
                   CHECK_WITHOUT_GIL(weft_mesh_save(mesh, path, WEFT_MESH_BY_EXTENSION, &look)));
}

PyMethodDef mesh_functions[] = {
    {"mesh_extract", mesh_extract, METH_VARARGS}, {"mesh_surfaces", mesh_surfaces, METH_O},
    {"mesh_measure", mesh_measure, METH_VARARGS}, {"mesh_draw", mesh_draw, METH_VARARGS},
    {"mesh_save", mesh_save, METH_VARARGS},       {NULL},
};
